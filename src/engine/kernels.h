/* kernels.h: calling a back end, and bringing blocks to the side where it runs. */
#ifndef LIN_ENGINE_KERNELS_H
#define LIN_ENGINE_KERNELS_H

#include "data/blocking.h"
#include "engine/state.h"

/* SIZE_MAX for a device that will not be used, or whose size is not yet known. */
size_t lin_engine_budget(const lin_engine *engine, lin_side side);
lin_blocking lin_engine_blocking(const lin_engine *engine);
/* The part of an operator's bytes that cannot stay on the devices, and so travels on every pass. */
double lin_bytes_past_device(const lin_engine *engine, double bytes);
/* Modelled, at the engine's own rates, and with those bytes' travel. */
double lin_seconds_on(const lin_engine *engine, lin_side side, lin_cost cost);

/* One operator's work on one side. Kernels add the time that was not their own. */
typedef struct lin_task {
    lin_engine *engine;
    lin_side side;
    lin_position where;
    double started, library_seconds, compile_seconds;
    const lin_event_part *parts; /* of a fused kernel, for a report; or NULL */
    int part_count;
} lin_task;

lin_task lin_task_begin(lin_engine *engine, lin_side side, lin_position where);
/* Records the task as an operator. `cost` says whether a device is worth waiting for. */
LIN_CHECKED lin_status lin_task_end(lin_task *task, const char *opcode, lin_cost cost,
                                    lin_error *err);
/* Fails, giving the size, if the side cannot hold that much at once. */
LIN_CHECKED lin_status lin_task_check_room(const lin_task *task, double bytes, lin_error *err);
/* Whether pinning the buffer would give an address on another shard's device. */
bool lin_task_is_foreign(const lin_task *task, const lin_buffer *buffer);
/* Records that its result took the place of an input. */
void lin_task_note_in_place(const lin_task *task);

/* `call` has its variant, tiles and params; the rest is filled in here. */
LIN_CHECKED lin_status lin_task_call(lin_task *task, const char *kernel, const lin_call *call,
                                     lin_error *err);

/* A block, pinned. Release accepts `{0}`. */
typedef struct lin_loan {
    lin_tile tile;
    lin_buffer *buffer;
    lin_side side;
} lin_loan;

/* If the block is a small part of a buffer on the other side, only that part is sent. */
LIN_CHECKED lin_status lin_task_borrow(lin_task *task, const lin_block *block, lin_loan *out,
                                       lin_error *err);
/* The same for a matrix of at most one block. */
LIN_CHECKED lin_status lin_task_borrow_whole(lin_task *task, const lin_value *matrix, lin_loan *out,
                                             lin_error *err);
/* A block of a result, which must not be foreign. */
LIN_CHECKED lin_status lin_task_hold(const lin_task *task, const lin_block *block,
                                     lin_access access, lin_loan *out, lin_error *err);
/* Contiguous cells that hold garbage, and last as long as the loan. */
LIN_CHECKED lin_status lin_task_scratch(const lin_task *task, int64_t rows, int64_t cols,
                                        lin_loan *out, lin_error *err);
void lin_loan_release(lin_loan *loan);

/* A `from` with one cell is stretched. */
LIN_CHECKED lin_status lin_task_copy(lin_task *task, lin_tile from, lin_tile to, lin_error *err);
/* Copies a matrix's blocks into their places in `to`. */
LIN_CHECKED lin_status lin_task_copy_blocks(lin_task *task, const lin_value *matrix, lin_tile to,
                                            lin_error *err);
/* A copy of the matrix in one contiguous block, recorded as an operator of its own. */
LIN_CHECKED lin_status lin_gather(lin_engine *engine, const lin_value *matrix, lin_side side,
                                  lin_position where, lin_value **out, lin_error *err);
/* Gives a block, which only the caller sees, a copy of its cells in a buffer of its own. */
LIN_CHECKED lin_status lin_block_detach(lin_engine *engine, lin_block *block, lin_side side,
                                        lin_position where, lin_error *err);

#endif
