/* value.h: what a variable holds.
 *
 * Names that start with dml_ are private to this layer.
 * Ownership: a value holds one reference to its node or object. Copy it with dml_value_copy. */
#ifndef LIN_DML_VALUE_H
#define LIN_DML_VALUE_H

#include "base/number.h"
#include "data/frame.h"
#include "dml/limits.h"
#include "graph/node.h"

typedef enum dml_type {
    DML_NOTHING, /* an unassigned variable, or an index that was left out */
    DML_BOOLEAN,
    DML_INTEGER,
    DML_DOUBLE,
    DML_MATRIX,
    DML_STRING, /* from here on, a value is a counted object */
    DML_LIST,
    DML_FRAME,
    DML_ANY /* only in declarations */
} dml_type;

/* Only a sole owner changes one. The count is atomic because a program's constants may serve
 * several threads. */
typedef struct dml_string {
    atomic_size_t owners;
    size_t length, room; /* neither counts the NUL */
    char text[];
} dml_string;

typedef struct dml_list dml_list;

/* A matrix is a node. A double or a boolean that derives from a matrix is a 1 x 1 node too, until
 * something needs the number. A scalar without a node is called plain. */
typedef struct dml_value {
    dml_type type;
    lin_node *node;
    union {
        int64_t boolean; /* 0 or 1 */
        int64_t integer;
        double real;
        dml_string *string;
        dml_list *list;
        lin_frame *frame;
    };
    const char *label; /* for messages: the variable that it was just loaded from, or NULL */
} dml_value;

/* Values are made and moved member by member. Copied as one block, a value that was just written
 * in parts stalls the processor, and a scalar loop does little else. */
static inline dml_value dml_value_of(dml_type type, lin_node *node, int64_t bits, const char *label)
{
    dml_value value;
    value.type = type;
    value.node = node;
    value.integer = bits;
    value.label = label;
    return value;
}

/* Overwrites, and changes no count. */
static inline void dml_value_put(dml_value *place, dml_value value)
{
    place->type = value.type;
    place->node = value.node;
    place->integer = value.integer;
    place->label = value.label;
}

static inline dml_value dml_nothing(void)
{
    return dml_value_of(DML_NOTHING, NULL, 0, NULL);
}

static inline dml_value dml_boolean(bool boolean)
{
    return dml_value_of(DML_BOOLEAN, NULL, boolean, NULL);
}

static inline dml_value dml_integer(int64_t integer)
{
    return dml_value_of(DML_INTEGER, NULL, integer, NULL);
}

static inline dml_value dml_double(double real)
{
    return dml_value_of(DML_DOUBLE, NULL, (lin_param){.real = real}.integer, NULL);
}

/* Both take over the caller's reference. */
static inline dml_value dml_matrix(lin_node *node)
{
    return dml_value_of(DML_MATRIX, node, 0, NULL);
}

static inline dml_value dml_frame(lin_frame *frame)
{
    return (dml_value){.type = DML_FRAME, .frame = frame};
}

LIN_CHECKED lin_status dml_string_new(const char *text, dml_value *out, lin_error *err);
/* Makes `string` one that goes on with `text`, which may lie in it only if it has another owner.
 * A sole owner's grows in place, so that a loop can build a long one. */
LIN_CHECKED lin_status dml_string_extend(dml_value *string, const char *text, lin_error *err);

static inline bool dml_is_scalar(dml_type type)
{
    return type == DML_STRING || (type >= DML_BOOLEAN && type <= DML_DOUBLE);
}

/* For the two functions that follow. */
void dml_object_retain(const dml_value *value);
void dml_object_release(const dml_value *value);

static inline dml_value dml_value_copy(const dml_value *value)
{
    if (value->node) lin_node_retain(value->node);
    if (value->type >= DML_STRING) dml_object_retain(value);
    return dml_value_of(value->type, value->node, value->integer, value->label);
}

/* Moves a value out, and leaves nothing. */
static inline dml_value dml_value_take(dml_value *value)
{
    dml_value taken = dml_value_of(value->type, value->node, value->integer, value->label);
    dml_value_put(value, dml_nothing());
    return taken;
}

static inline void dml_value_clear(dml_value *value)
{
    if (value->node) lin_node_release(value->node);
    if (value->type >= DML_STRING) dml_object_release(value);
    dml_value_put(value, dml_nothing());
}

/* Of a plain boolean, integer or double. */
static inline double dml_value_number(const dml_value *value)
{
    return value->type == DML_DOUBLE ? value->real : (double)value->integer;
}

/* Of a matrix or a frame. A list counts as a column. */
lin_shape dml_shape_of(const dml_value *value);

/* Toward zero, as Java does it: NaN gives 0, and what is out of range gives the nearest end. */
int64_t dml_truncate(double real);

/* A plain scalar as print() shows it. The result may point into `buffer`. */
const char *dml_value_text(const dml_value *value, char buffer[LIN_NUMBER_TEXT_SIZE]);
/* "a string", "an integer". */
const char *dml_type_name(dml_type type);

/* The key of `first` followed by the value, which need not be finished. */
lin_key dml_hash_value(lin_key first, const dml_value *value);

/* Copies a string. */
LIN_CHECKED lin_status dml_value_from_scalar(const lin_scalar *scalar, dml_value *out,
                                             lin_error *err);
/* Of a plain scalar. Borrows a string. */
lin_scalar dml_value_to_scalar(const dml_value *value);

#endif
