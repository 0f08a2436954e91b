/* source_share.h: divides the text behind a path among ranks, in order and by its bytes.
 *
 * A plain file is cut between records. One that is packed or must be converted goes whole. */
#ifndef LIN_IO_SOURCE_SHARE_H
#define LIN_IO_SOURCE_SHARE_H

#include "base/ranks.h"
#include "io/sheet.h"

/* Refuses a pipe, without opening it. */
LIN_CHECKED lin_status lin_check_shareable(const char *path, lin_error *err);

/* A collective that moves the feed to this rank's share, which may be empty. `sheet` tells records
 * and headers, or is NULL if every line is a record. */
LIN_CHECKED lin_status lin_feed_take_share(lin_feed *feed, lin_ranks *ranks, const lin_sheet *sheet,
                                           lin_error *err);

#endif
