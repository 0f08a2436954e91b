/* fused_sizes.h: the sizes on which a fused program's layout and its GPU kernel must agree. */
#ifndef LIN_GRAPH_FUSED_SIZES_H
#define LIN_GRAPH_FUSED_SIZES_H

enum {
    LIN_FUSED_THREADS = 128, /* of a block */
    LIN_FUSED_THIN = 8,      /* a product with no side this narrow is tiled */
    LIN_FUSED_TILED_LANES = 4
};

#define LIN_ROUND_UP(count, unit) (((count) + (unit)-1) / (unit) * (unit))
#define LIN_IS_TILED(first, second) ((first) > LIN_FUSED_THIN && (second) > LIN_FUSED_THIN)
/* Between the rows of a staged operand. It keeps a warp's accesses in different banks. */
#define LIN_STAGING_PITCH(width) (LIN_ROUND_UP(width, 16) + 4)

#endif
