/* run.h: one program's use of the engine.
 *
 * A front end adds nodes to the run's graph, which costs next to nothing, and asks for values when
 * it must. A scalar derived from a matrix is a 1 x 1 node.
 *
 * Ownership: no function here takes the caller's references; each `out` is a new one.
 * Threads: a run belongs to one thread.
 * Failure: work may fail long after it was added; lin_run_fault then says where it was written. */
#ifndef LIN_ENGINE_RUN_H
#define LIN_ENGINE_RUN_H

#include "engine/engine.h"
#include "graph/node.h"
#include "io/files.h"

typedef struct lin_run lin_run;

/* Fails under LIN_DEVICE_ALWAYS if there is no GPU. */
LIN_CHECKED lin_status lin_run_new(lin_engine *engine, lin_run **out, lin_error *err);
/* A run for another thread, which is cancelled whenever `lead` is. */
LIN_CHECKED lin_status lin_run_new_worker(lin_run *lead, lin_run **out, lin_error *err);
/* Release its nodes first. */
void lin_run_free(lin_run *run);
lin_engine *lin_run_engine(lin_run *run);
lin_graph *lin_run_graph(lin_run *run);

/* ---- Adding work --------------------------------------------------------------------------- */

/* lin_graph_apply, but an operator whose shape only running can tell is run at once. */
LIN_CHECKED lin_status lin_run_apply(lin_run *run, const lin_operation *operation, lin_node **out,
                                     lin_error *err);
/* A copy of the caller's cells. */
LIN_CHECKED lin_status lin_run_array(lin_run *run, const lin_array *array, lin_position where,
                                     lin_node **out, lin_error *err);
/* The same in two steps, for a copy that is made before there is a run. */
LIN_CHECKED lin_status lin_matrix_from_array(lin_engine *engine, const lin_array *array,
                                             lin_position where, lin_value **out, lin_error *err);
LIN_CHECKED lin_status lin_run_matrix(lin_run *run, lin_value *matrix, lin_position where,
                                      lin_node **out, lin_error *err);
/* For a matrix whose cells the caller has hashed to `content`. */
LIN_CHECKED lin_status lin_run_hashed_matrix(lin_run *run, lin_value *matrix, lin_key content,
                                             lin_position where, lin_node **out, lin_error *err);
/* The matrix in a file, read now. */
LIN_CHECKED lin_status lin_run_read(lin_run *run, const lin_file *file, lin_position where,
                                    lin_node **out, lin_error *err);
/* Passes doubts about a file to the user. */
lin_warner lin_run_warner(const lin_run *run);

/* ---- Asking for values --------------------------------------------------------------------- */

/* Gives the nodes values, wherever those are best kept. Nodes may repeat, or be finished. */
LIN_CHECKED lin_status lin_run_evaluate(lin_run *run, lin_node *const *nodes, size_t count,
                                        lin_error *err);
/* The cell of a 1 x 1 node. */
LIN_CHECKED lin_status lin_run_number(lin_run *run, lin_node *node, double *out, lin_error *err);

/* A node's cells on the host, to be read. It may outlive the node and the run. */
typedef struct lin_cells {
    lin_tile tile;
    lin_buffer *owner;
} lin_cells;

LIN_CHECKED lin_status lin_run_cells(lin_run *run, lin_node *node, lin_cells *out, lin_error *err);
/* Accepts `{0}`. */
void lin_cells_release(lin_cells *cells);

/* ---- Side effects -------------------------------------------------------------------------- */

/* Runs the live work that can fail. Call it before each side effect, so that none happens that an
 * earlier fault should have prevented. */
LIN_CHECKED lin_status lin_run_settle(lin_run *run, lin_error *err);
/* Waits until the device has done all that it was given. */
LIN_CHECKED lin_status lin_run_wait(lin_run *run, lin_error *err);

/* Both settle first, and leave a trace beside the file if traces are on. */
LIN_CHECKED lin_status lin_run_write(lin_run *run, lin_node *node, const lin_file *file,
                                     lin_position where, lin_error *err);
/* `source` is the node that the scalar came from, or NULL. */
LIN_CHECKED lin_status lin_run_write_scalar(lin_run *run, const lin_scalar *scalar,
                                            const lin_node *source, const lin_file *file,
                                            lin_error *err);

/* ---- Results that are not nodes ------------------------------------------------------------ */

/* What one function has had kept since its last hit. Start from `{0}`. */
typedef struct lin_gamble {
    size_t kept;
    double bytes;
} lin_gamble;

/* Whether the cache should be given the results of a call, by the rules for an operator's.
 * `work` is in modelled seconds. */
bool lin_run_admits_call(lin_run *run, lin_gamble *gamble, lin_key call, double bytes, double work);

/* ---- Progress ------------------------------------------------------------------------------ */

/* How many more times the statements now being run will be, counting all the loops around them:
 * 0 outside a loop. Call it as each trip begins. It is a hint to placement and the cache, so a
 * guess will do.
 * `loop_length` is all the trips of the innermost loop. */
void lin_run_set_trips_left(lin_run *run, double trips, double loop_length);
/* The modelled host seconds of all that the run has computed, or been spared by hits. */
double lin_run_work(const lin_run *run);
/* LIN_ERR_CANCELLED once the run has been cancelled. Cheap. */
LIN_CHECKED lin_status lin_run_check_cancel(lin_run *run, lin_error *err);
/* Where the operator that failed was written; LIN_NOWHERE if none has. */
lin_position lin_run_fault(const lin_run *run);

#endif
