/* codecs.h: how cuts, bins and trees are saved in the cache folder. */
#ifndef LIN_TREES_CODECS_H
#define LIN_TREES_CODECS_H

#include "cache/pack.h"
#include "data/table.h"

extern const lin_codec lin_cuts_codec, lin_bins_codec, lin_bin_tree_codec;
/* Those three, and a NULL. */
extern const lin_codec *const lin_tree_codecs[];

void lin_pack_column(lin_packer *packer, const lin_column *column);
/* Into a zeroed column, whose strings the caller frees on failure too. */
void lin_unpack_column(lin_unpacker *from, lin_column *column);

#endif
