/* rank_orders.h: what rank 0 tells another rank, and what it hears back.
 *
 * The other ranks speak only when asked, and decide nothing, so no two can wait for each other.
 * A failure is kept, and is the answer to every later order. */
#ifndef LIN_ENGINE_RANK_ORDERS_H
#define LIN_ENGINE_RANK_ORDERS_H

#include "engine/rank_share.h"

typedef enum lin_order_kind {
    LIN_ORDER_DROP,
    LIN_ORDER_PUT,     /* a band of a new shard, top first. Its cells follow */
    LIN_ORDER_GET,     /* answered, and then the window's cells follow */
    LIN_ORDER_COMPUTE, /* a program follows. Answered */
    LIN_ORDER_READ,    /* a path and its options follow, each ending in a NUL. Answered */
    LIN_ORDER_END      /* a lin_error follows: how the script ended */
} lin_order_kind;

typedef struct lin_order {
    lin_order_kind kind;
    int slot;
    lin_window window;
    int64_t rows; /* of the whole shard that is put, or the whole matrix that is read */
    lin_progress progress;
    size_t bytes; /* that follow */
} lin_order;

/* A lin_error follows one that failed. */
typedef struct lin_answer {
    bool failed, used_device;
    lin_key content; /* of the rows that were read */
} lin_answer;

/* rank_read.c: carries out LIN_ORDER_READ. */
LIN_CHECKED lin_status lin_read_as_ordered(lin_engine *engine, const lin_order *order,
                                           const char *words, lin_result *out, lin_error *err);

/* rank_team.c: all ranks call it before the first order, with what opening their share came to. */
LIN_CHECKED lin_status lin_greet_ranks(lin_engine *engine, lin_status opened, lin_error *err);

#endif
