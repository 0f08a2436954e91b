/* program.h: a script compiled to code for a stack machine.
 *
 * The parser emits the code in one pass. The checker then resolves its names, and the liveness
 * pass marks where each variable dies. The code is flat, so nothing after the parser recurses.
 *
 * Ownership: the program owns all that it points to, except the job's text and names.
 * Threads: a compiled function never changes, but an eval may add files and functions. While the
 *   program runs, hold its lock to use those two lists. */
#ifndef LIN_DML_PROGRAM_H
#define LIN_DML_PROGRAM_H

#include "base/vector.h"
#include "data/names.h"
#include "dml/dml.h"
#include "dml/value.h"
#include "graph/cell_math.h"

#include <pthread.h>

typedef struct dml_builtin dml_builtin;
typedef struct dml_function dml_function;

/* Each line gives the operand, then the stack before and after, with its top on the right. */
typedef enum dml_opcode {
    DML_CONSTANT, /* constant     -- value */
    DML_ARGUMENT, /* name         -- $name           the checker makes it a constant */
    DML_LOAD,     /* variable     -- value */
    DML_EXISTS,   /* variable     -- boolean         whether it has a value */
    DML_STORE,    /* variable     value -- */
    DML_CONVERT,  /* parameter    value -- value     to the declared type */

    DML_CELLWISE, /* fn           a [b] -- fn(a, b) */
    DML_ADD_TO,   /*              a b -- a + b     of `a += b` */
    DML_PRODUCT,  /*              a b -- a %*% b */
    DML_SLICE,    /*              range X -- X[range]        a range is DML_RANGE values */
    DML_ASSIGN,   /*              range source X -- X with X[range] replaced */
    DML_RERANGE,  /*              range -- range range */

    DML_CALL,   /* call         arguments -- results */
    DML_RETURN, /*              results -- */
    DML_JUMP,   /* jump         -- */
    DML_BRANCH, /* jump         condition --       jumps if it is false */

    DML_FOR,         /*              from to step --    opens a counted loop */
    DML_SET_CHECK,   /*              boolean --         the option check= of a parfor */
    DML_SET_WORKERS, /*              integer --         its option par= */
    DML_PARFOR,      /* parfor       --                 may run all the trips of the counted loop */
    DML_WHILE,       /*              --                 opens a loop of unknown length */
    DML_MORE,        /*              -- boolean         whether the counted loop has trips left */
    DML_TRIP,        /*              --                 starts a trip */
    DML_COUNTER,     /*              -- integer         the counter of this trip */
    DML_FLUSH,       /* flush        --                 evaluates what the last trip left pending */
    DML_END_LOOP     /*              --                 closes the loop */
} dml_opcode;

/* The bounds of an index, in the order of lin_range_param. Those left out are DML_NOTHING. */
enum { DML_RANGE = 4 };

/* A function's variables are numbered from 0. These lists of them are in order. */
typedef struct dml_slots {
    const uint32_t *items;
    size_t count;
} dml_slots;

/* An input or a result of a function, or an input of a builtin. */
typedef struct dml_parameter {
    const char *name;
    dml_type type;
    bool optional;
    bool keeps_fraction; /* an integer result that stays a double if it is not whole */
    uint32_t slot;
    lin_position where;
} dml_parameter;

enum { DML_UNBOUND = -1 };

typedef struct dml_argument {
    const char *name; /* or NULL */
    int parameter;    /* from the checker; DML_UNBOUND for a builtin's further arguments */
    lin_position where;
} dml_argument;

typedef struct dml_call {
    const char *name;
    LIN_VECTOR(dml_argument) arguments;
    size_t wanted; /* how many of the results the caller keeps */

    /* From the checker: one of these two, unless the callee is lacking. */
    const dml_function *function;
    const dml_builtin *builtin;
    const lin_op *op; /* the one that the builtin's row names */
} dml_call;

typedef struct dml_parfor {
    size_t first, end; /* the loop's code */
    uint32_t counter;

    /* From the liveness pass. */
    dml_slots needed;      /* what the body may read before it assigns it */
    dml_slots results;     /* assigned in the text before it and in the body, and live */
    bool leaks;            /* something else that the body assigns is read after the loop */
    bool counter_outlives; /* and so is the counter */
} dml_parfor;

typedef struct dml_instruction {
    dml_opcode opcode;
    lin_position where;
    union {
        dml_value constant;
        const char *name;
        dml_parameter parameter;
        lin_cell_fn fn;
        dml_call *call;
        dml_parfor *parfor;
        struct {
            uint32_t slot;
            bool dies; /* nothing reads it after this */
        } variable;
        struct {
            size_t target;
            dml_slots dead_if_true, dead_if_false;
        } jump;
        struct {
            size_t first, end; /* the loop's code */
            dml_slots carried; /* assigned there, and live here */
        } flush;
    };
} dml_instruction;

/* A file's top-level statements are a function too, without a name. */
struct dml_function {
    const char *name;
    size_t index; /* among the program's functions */
    lin_position where;
    LIN_VECTOR(dml_parameter) parameters, results;
    lin_names variables; /* their codes are their slots */
    LIN_VECTOR(dml_instruction) code;
    dml_slots dead_on_entry;
    lin_key key;   /* of its code, and of all that it may call */
    bool iterates; /* it may come to a loop, or to a recursion */
};

static inline size_t dml_variable_count(const dml_function *function)
{
    return function->variables.list.count;
}

static inline const char *dml_variable_name(const dml_function *function, size_t slot)
{
    return function->variables.list.items[slot];
}

/* Names that stand for indices. Start from `{0}`. */
typedef struct dml_directory {
    lin_names names;
    LIN_VECTOR(uint32_t) indices; /* by the names' codes */
} dml_directory;

typedef struct dml_file {
    const char *name;
    const char *identity; /* its real path; NULL for the main script */
    const char *text;     /* after any byte order mark, and not always NUL-terminated */
    size_t length;
    bool embedded; /* it is one of stdlib/ */
    dml_directory functions;
    dml_directory imports; /* the files of source("path") as name */
} dml_file;

typedef struct dml_program {
    const lin_dml_job *job;
    const lin_registry *registry;
    const char *builtin_path; /* may be empty */
    LIN_VECTOR(dml_file) files;
    /* The first is the main script. The job's inputs are its parameters, the outputs its results.
     */
    LIN_VECTOR(dml_function *) functions;
    LIN_VECTOR(dml_call *) calls;
    LIN_VECTOR(void *) blocks;
    size_t files_parsed, functions_compiled;

    pthread_mutex_t lock;
    lin_error broken; /* why an eval could not compile more, if one could not */
} dml_program;

/* Takes the files that are new through the four passes that follow. */
LIN_CHECKED lin_status dml_compile(dml_program *program, lin_error *err);
LIN_CHECKED lin_status dml_parse(dml_program *program, lin_error *err);
LIN_CHECKED lin_status dml_check(dml_program *program, lin_error *err);
LIN_CHECKED lin_status dml_mark_deaths(dml_program *program, lin_error *err);
LIN_CHECKED lin_status dml_identify_functions(dml_program *program, lin_error *err);
void dml_program_free(dml_program *program);

/* What these make lasts as long as the program. They return NULL when memory has run out. */
void *dml_allocate(dml_program *program, size_t size); /* zeroed */
char *dml_copy_text(dml_program *program, const char *text, size_t length);
dml_string *dml_unescape(dml_program *program, const char *text, size_t length);
dml_function *dml_add_function(dml_program *program);
dml_call *dml_add_call(dml_program *program);

/* Borrows the text and the names. */
LIN_CHECKED lin_status dml_add_file(dml_program *program, dml_file file, lin_error *err);
/* The file that `path` leads to, read now unless the program has it already. */
LIN_CHECKED lin_status dml_load_file(dml_program *program, const char *path, uint32_t *file,
                                     lin_error *err);

/* For a name that is new to it. */
LIN_CHECKED lin_status dml_directory_add(dml_directory *directory, const char *name, size_t index,
                                         lin_error *err);

/* Each returns NULL for a stranger. */
const uint32_t *dml_directory_find(const dml_directory *directory, const char *name, size_t length);
const dml_function *dml_find_function(const dml_program *program, uint32_t file, const char *name);
const char *dml_find_argument(const dml_program *program, const char *name);

#endif
