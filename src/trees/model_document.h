/* model_document.h: JSON and UBJSON, read and written through one interface.
 *
 * A model is millions of numbers in arrays. These stay packed here, where json-c would make an
 * object of each; and json-c has no UBJSON. */
#ifndef LIN_TREES_MODEL_DOCUMENT_H
#define LIN_TREES_MODEL_DOCUMENT_H

#include "base/text.h"

typedef enum lin_doc_kind {
    LIN_DOC_NULL,
    LIN_DOC_NUMBER, /* or a Boolean */
    LIN_DOC_STRING,
    LIN_DOC_NUMBERS, /* an array of nothing but numbers, or an empty one */
    LIN_DOC_ARRAY,
    LIN_DOC_OBJECT
} lin_doc_kind;

typedef struct lin_doc {
    lin_doc_kind kind;
    char *key; /* of an object's member */
    size_t count;
    double number;
    char *string;
    double *numbers;
    struct lin_doc *items; /* an object's are in the order of their keys, which differ */
} lin_doc;

/* Tells the two encodings apart. Free `out` on failure too. */
LIN_CHECKED lin_status lin_doc_parse(const char *bytes, size_t size, lin_doc *out, lin_error *err);
void lin_doc_free(lin_doc *doc);
/* NULL if `object` is NULL or lacks the member. */
const lin_doc *lin_doc_get(const lin_doc *object, const char *key);

typedef struct lin_emitter {
    lin_text *out;
    bool binary;
    bool after_value;
} lin_emitter;

/* UBJSON's markers. */
typedef enum lin_emitted_type {
    LIN_EMIT_INT8 = 'i',
    LIN_EMIT_UINT8 = 'U',
    LIN_EMIT_INT32 = 'l',
    LIN_EMIT_INT64 = 'L',
    LIN_EMIT_FLOAT = 'd',
    LIN_EMIT_UNTYPED = 0 /* integers, each with its own marker */
} lin_emitted_type;

/* `key` is NULL for an item of an array. */
void lin_emit_object(lin_emitter *emitter, const char *key);
void lin_emit_object_end(lin_emitter *emitter);
void lin_emit_array(lin_emitter *emitter, const char *key, size_t count);
void lin_emit_array_end(lin_emitter *emitter);
void lin_emit_string(lin_emitter *emitter, const char *key, const char *value);
void lin_emit_integer(lin_emitter *emitter, const char *key, int64_t value);
void lin_emit_numbers(lin_emitter *emitter, const char *key, lin_emitted_type type,
                      const double *values, size_t count);

enum { LIN_FLOAT_TEXT_SIZE = 24 };
/* Valid JSON that reads back as `value`, which is not NaN, such as 1.5E-2. Returns its length. */
size_t lin_format_float(float value, char text[LIN_FLOAT_TEXT_SIZE]);

#endif
