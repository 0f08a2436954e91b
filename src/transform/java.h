/* java.h: a Java lambda as a tree of typed expressions, and its evaluation.
 *
 * Ownership: a lambda owns its nodes and all strings that evaluation makes, until java_forget. */
#ifndef LIN_TRANSFORM_JAVA_H
#define LIN_TRANSFORM_JAVA_H

#include "base/number.h"
#include "transform/pattern.h"

/* Letters, so that a string can list a function's parameters. */
typedef enum java_type {
    JAVA_BOOLEAN = 'Z',
    JAVA_CHAR = 'C',
    JAVA_INT = 'I',
    JAVA_LONG = 'J',
    JAVA_FLOAT = 'F',
    JAVA_DOUBLE = 'D',
    JAVA_STRING = 'S',
    JAVA_ARRAY = 'A', /* of strings */
    JAVA_NULL = 'N',
    /* Parameters that take text: of a string or a character, and of anything but an array. */
    JAVA_LETTERS = 'L',
    JAVA_PRINTED = 'T'
} java_type;

typedef struct java_value {
    union {
        int64_t integer; /* booleans and characters too */
        double real;
        const char *text; /* or NULL */
        const char **items;
    };
    int64_t count; /* of an array's items */
} java_value;

typedef struct java_lambda java_lambda;
typedef struct java_node java_node;

/* A call in progress. The first argument of a method is its receiver, and no string is NULL. */
typedef struct java_call {
    java_lambda *lambda;
    java_node *node;
    const java_value *given;
    java_value result;
} java_call;

typedef struct java_function {
    const char *name; /* "Math.abs", or ".length" for a method */
    const char *parameters;
    java_type result;
    lin_status (*run)(
        java_call *call); /* NULL if the result is `real` of the argument, or itself */
    double (*real)(double);
} java_function;

enum { JAVA_MOST_ARGUMENTS = 3 };

/* Each row's overloads follow it, narrowest first. Ends in a row without a name. */
extern const java_function java_functions[];

typedef enum java_form {
    JAVA_CONSTANT,
    JAVA_PARAMETER,  /* number constant.integer */
    JAVA_CONVERSION, /* to the node's type */
    JAVA_UNARY,
    JAVA_BINARY, /* both operands have one type */
    JAVA_CHOICE,
    JAVA_ITEM,
    JAVA_NEW_ARRAY,
    JAVA_CALL
} java_form;

struct java_node {
    java_form form;
    java_type type;
    int height;
    java_node *operands, *next; /* the first of its own, and the one after itself */
    java_value constant;
    const char *symbol;
    const java_function *function;
    lin_pattern *pattern; /* the last that the call compiled */
};

struct java_lambda {
    java_node *body;
    int arity;
    LIN_VECTOR(java_node *) nodes;
    LIN_VECTOR(void *) made;
    size_t constants; /* how many of `made` belong to the tree */
    lin_error *err;
};

/* java_parse.c. Free the lambda whether or not this succeeds. */
LIN_CHECKED lin_status java_parse(const char *source, java_type parameters, java_lambda *out,
                                  lin_error *err);
void java_free(java_lambda *lambda);

/* ---- java_evaluate.c ----------------------------------------------------------------------- */

LIN_CHECKED lin_status java_evaluate(java_lambda *lambda, java_node *node,
                                     const java_value *arguments, java_value *out);
/* Frees what evaluation has made. */
void java_forget(java_lambda *lambda);

/* Zeroed memory that the lambda owns, or NULL with the error set. */
void *java_allocate(java_lambda *lambda, size_t size);
LIN_CHECKED lin_status java_string(java_lambda *lambda, lin_span text, const char **out);
/* The same, and frees the text whatever `status` is. */
LIN_CHECKED lin_status java_take_text(java_lambda *lambda, lin_text *text, lin_status status,
                                      const char **out);
/* A cast to int or long. */
int64_t java_truncate(double real, java_type type);

static inline bool java_is_real(java_type type)
{
    return type == JAVA_FLOAT || type == JAVA_DOUBLE;
}

#endif
