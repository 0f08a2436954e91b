/* groups.h: the kernels that bring equal cells together.
 *
 *   kernel          inputs              params               result
 *   table_size      A, B, W                                  1 x 2: the largest A and B. Fails for
 *                                                            one below 1
 *   table           A, B, W             rows, cols           adds each W to cell [A, B] of its
 * zeros one_hot         y                   cols                 1 at [i, y[i]], and 0 elsewhere
 *   aggregate       X, groups, weights  lin_aggregate_param  a row for each group
 *   count_distinct  X                                        one count, or one for each lin_line
 *   unique          X                   lin_line, length     those values, and then zeros
 *   class_meet      A, B                                     labels above sizes, as rowClassMeet
 *
 * B, W and `weights` may be single cells. A table passes over a triple that has a NaN, and over
 * what lies outside it. All NaNs are one value, and so are both zeros. */
#ifndef LIN_GRAPH_GROUPS_H
#define LIN_GRAPH_GROUPS_H

typedef enum lin_aggregate_param { LIN_AGGREGATE_FN, LIN_AGGREGATE_GROUPS } lin_aggregate_param;

typedef enum lin_group_fn {
    LIN_GROUP_COUNT,
    LIN_GROUP_SUM,
    LIN_GROUP_MEAN,
    LIN_GROUP_MIN,
    LIN_GROUP_MAX,
    LIN_GROUP_VARIANCE,
    LIN_GROUP_MOMENT_2,
    LIN_GROUP_MOMENT_3,
    LIN_GROUP_MOMENT_4,
    LIN_GROUP_FNS
} lin_group_fn;

/* The cells among which values are told apart. */
typedef enum lin_line { LIN_LINE_ALL, LIN_LINE_ROW, LIN_LINE_COLUMN, LIN_LINES } lin_line;

#endif
