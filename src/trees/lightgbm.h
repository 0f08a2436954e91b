/* lightgbm.h: what the reader and the writer of LightGBM's text share. */
#ifndef LIN_TREES_LIGHTGBM_H
#define LIN_TREES_LIGHTGBM_H

/* The bits of decision_type. With neither of the last two, NaN is read as 0. */
enum {
    LIN_LIGHTGBM_CATEGORICAL = 1,
    LIN_LIGHTGBM_DEFAULT_LEFT = 2,
    LIN_LIGHTGBM_ZERO_MISSING = 4,
    LIN_LIGHTGBM_NAN_MISSING = 8
};

#endif
