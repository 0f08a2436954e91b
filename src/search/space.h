/* space.h: the values that a search may try, and the candidates that it lists or draws from them.
 */
#ifndef LIN_SEARCH_SPACE_H
#define LIN_SEARCH_SPACE_H

#include "base/text.h"
#include "base/vector.h"
#include "trees/params_text.h"

typedef struct lin_axis {
    char *key;
    char **values; /* each a value, a range (LOW..HIGH or LOW..HIGH:log), or NULL for the base's */
    size_t count;
    bool starts_grid;
} lin_axis;

/* One or more grids. Start from `{.base = lin_tree_params_default()}`. */
typedef struct lin_space {
    lin_tree_params base; /* not finished */
    LIN_VECTOR(lin_axis) axes;
    bool grid_ended; /* the next axis starts another */
} lin_space;

bool lin_is_range(const char *value);
/* Checks and copies the values. A failure changes nothing. */
LIN_CHECKED lin_status lin_space_vary(lin_space *space, const char *key, const char *const *values,
                                      size_t count, lin_error *err);
void lin_space_free(lin_space *space);

typedef struct lin_candidate {
    lin_tree_params params; /* finished */
    size_t count;           /* of the keys that vary and have a value */
    char **keys, **values;
} lin_candidate;

typedef LIN_VECTOR(lin_candidate) lin_candidates;

/* With no `draws`, every point of each grid, its last key changing fastest. Draws repeat no point,
 * unless there are ranges or over 2^31 points. Free *out on failure too. */
LIN_CHECKED lin_status lin_list_candidates(const lin_space *space, int draws, uint64_t seed,
                                           const lin_table *table, lin_candidates *out,
                                           lin_error *err);
void lin_candidates_free(lin_candidates *candidates);

/* Puts the candidate's values before the message, and yields the status. */
lin_status lin_blame_candidate(const lin_candidate *candidate, lin_status status, lin_error *err);

#endif
