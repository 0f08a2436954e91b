/* transform.h: between frames and matrices of features, as SystemDS's transform builtins go.
 *
 * Metadata is a frame of strings with a column for each of the data's, laid out as SystemDS has it.
 * It is learnt from one frame, and a coder then applies it to any. */
#ifndef LIN_TRANSFORM_TRANSFORM_H
#define LIN_TRANSFORM_TRANSFORM_H

#include "data/builder.h"
#include "data/names.h"
#include "transform/pattern.h"
#include "transform/recipe.h"

/* learn.c */
LIN_CHECKED lin_status lin_transform_learn(const char *spec, const lin_frame *data,
                                           lin_frame **metadata, lin_error *err);
/* metadata_folder.c: from the files that SystemML's transform() left. */
LIN_CHECKED lin_status lin_transform_read_metadata(const char *spec, const char *path,
                                                   const char *separator, lin_frame **metadata,
                                                   lin_error *err);

/* ---- Words: words.c ------------------------------------------------------------------------ */

/* The runs of letters in a text, in lower case. Start from `{0}`. */
typedef struct lin_words {
    lin_spans list; /* until the next call */
    lin_text lowered;
    lin_pattern *gaps;
} lin_words;

LIN_CHECKED lin_status lin_words_find(lin_words *words, const char *text, lin_error *err);
void lin_words_free(lin_words *words);

/* ---- Coders: coder.c ----------------------------------------------------------------------- */

typedef struct lin_bin {
    double low, high;
} lin_bin;

typedef struct lin_column_coder {
    const lin_column_recipe *recipe;
    lin_names tokens;
    LIN_VECTOR(int32_t) codes; /* by token */
    LIN_VECTOR(lin_bin) bins;
    int64_t range;        /* the largest code */
    double stand_in;      /* for a missing code; NaN unless it is imputed */
    int64_t first, width; /* its columns in the matrix */
} lin_column_coder;

typedef struct lin_coder {
    lin_frame_recipe recipe;
    int64_t cols, width; /* of the frame and of the matrix */
    lin_column_coder *columns;
    lin_tile embedding; /* borrowed: a row for each code */
} lin_coder;

/* For frames with the names of `like`. `embedding` may be NULL.
 * Free the coder whether or not this succeeds. */
LIN_CHECKED lin_status lin_coder_init(lin_coder *coder, const char *spec, const lin_frame *like,
                                      const lin_frame *metadata, const lin_tile *embedding,
                                      lin_error *err);
void lin_coder_free(lin_coder *coder);

/* encode.c: the matrix has a row for each that is not omitted. */
LIN_CHECKED lin_status lin_coder_encode(const lin_coder *coder, const lin_frame *data,
                                        const lin_builder *builder, lin_value **out,
                                        lin_error *err);
/* decode.c */
LIN_CHECKED lin_status lin_coder_decode(const lin_coder *coder, const lin_frame *metadata,
                                        const lin_tile *matrix, lin_frame **out, lin_error *err);

/* The text of a cell, or NULL if it is missing or empty. */
static inline const char *lin_token_at(const lin_frame *data, int64_t row, int64_t col,
                                       char buffer[LIN_NUMBER_TEXT_SIZE])
{
    const char *text = lin_frame_text(data, row, col, buffer);
    return text && *text ? text : NULL;
}

/* lin_frame_number, with advice if it fails. */
LIN_CHECKED lin_status lin_feature_at(const lin_frame *data, int64_t row, int64_t col, double *out,
                                      lin_error *err);

#endif
