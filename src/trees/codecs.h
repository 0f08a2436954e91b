/* codecs.h: how cuts, bins and trees are saved in the cache folder. */
#ifndef LIN_TREES_CODECS_H
#define LIN_TREES_CODECS_H

#include "cache/pack.h"

extern const lin_codec lin_cuts_codec, lin_bins_codec, lin_bin_tree_codec;
/* Those three, and a NULL. */
extern const lin_codec *const lin_tree_codecs[];

#endif
