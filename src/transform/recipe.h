/* recipe.h: what a transform's spec asks for each column of a frame. */
#ifndef LIN_TRANSFORM_RECIPE_H
#define LIN_TRANSFORM_RECIPE_H

#include "data/frame.h"

/* Between the two halves of a cell of metadata: a token and its code, or a bin's ends. */
#define LIN_ENTRY_DOT "·"

typedef enum lin_coding {
    LIN_CODING_PASS,
    LIN_CODING_RECODE,
    LIN_CODING_HASH,
    LIN_CODING_BIN,
    LIN_CODING_WORDS,
    LIN_CODING_EMBEDDING
} lin_coding;

typedef enum lin_imputing {
    LIN_IMPUTE_NOTHING,
    LIN_IMPUTE_MEAN,
    LIN_IMPUTE_MODE,
    LIN_IMPUTE_CONSTANT
} lin_imputing;

typedef struct lin_column_recipe {
    lin_coding coding;
    bool dummy, omit;
    int64_t bins;
    bool equal_heights;
    lin_imputing imputing;
    const char *constant;
} lin_column_recipe;

typedef struct lin_frame_recipe {
    struct json_object *spec; /* owns the constants */
    bool by_ids;
    int64_t hash_range;
    lin_column_recipe *columns;
} lin_frame_recipe;

/* Only the frame's names matter. Free the recipe whether or not this succeeds. */
LIN_CHECKED lin_status lin_frame_recipe_parse(const char *spec, const lin_frame *frame,
                                              lin_frame_recipe *out, lin_error *err);
void lin_frame_recipe_free(lin_frame_recipe *recipe);

/* The column of that name, with or without quotes, or -1. */
int64_t lin_find_column(const lin_frame *frame, const char *name);

#endif
