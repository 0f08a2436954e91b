/* frame_binary.h: frames in SystemDS's binary format. A record is a block of rows, and its key is
 * the first of them, from 1.
 *
 *   block  = rows:i32 cols:i32 plain:u8 column...
 *   column = type:i8 [name:text distinct:i64 imputed:text] [array]
 *   text   = bytes:u16 and Java's variant of UTF-8
 *
 * A plain block has no names. A column has no array if its type is negative or it has no rows. */
#ifndef LIN_IO_FRAME_BINARY_H
#define LIN_IO_FRAME_BINARY_H

#include "data/frame.h"
#include "io/sequence_file.h"
#include "io/spec.h"

/* An array starts with one of these. */
typedef enum lin_array_layout {
    LIN_ARRAY_STRING,  /* size-in-memory:i64 text...; an empty one is missing */
    LIN_ARRAY_BOOLEAN, /* u8... */
    LIN_ARRAY_BITS,    /* bits:i32 words:i32 i64..., from the lowest bit on */
    LIN_ARRAY_INT32,
    LIN_ARRAY_INT64,
    LIN_ARRAY_FP32,
    LIN_ARRAY_FP64,
    LIN_ARRAY_CHARACTER, /* u16... */
    LIN_ARRAY_RAGGED,    /* rows:i32 filled:i32 array; the other rows are missing */
    LIN_ARRAY_OPTIONAL,  /* array array; the second says which cells are present */
    LIN_ARRAY_DICTIONARY,
    LIN_ARRAY_HASH64,
    LIN_ARRAY_HASH32
} lin_array_layout;

typedef struct lin_column_coding {
    int type; /* the column's byte */
    lin_array_layout layout;
} lin_column_coding;

lin_column_coding lin_column_coding_of(lin_frame_type type);
/* 0 unless each cell takes as many whole bytes. */
int lin_array_cell_bytes(lin_array_layout layout);

LIN_CHECKED lin_status lin_read_binary_frame(const lin_source *source, const lin_spec *spec,
                                             size_t room, lin_frame **out, lin_error *err);
LIN_CHECKED lin_status lin_put_frame_binary(const lin_frame *frame, lin_output *output,
                                            lin_error *err);

#endif
