/* rank_job.h: operators that pass over the same rows, run on the ranks that have those rows.
 *
 * The largest sharded operand says which rank takes which rows, and what the others lack there is
 * sent. A mapped result stays where it is made. The parts of a folded one are joined on rank 0, in
 * the order of the ranks. */
#ifndef LIN_ENGINE_RANK_JOB_H
#define LIN_ENGINE_RANK_JOB_H

#include "engine/rank_team.h"
#include "graph/fused.h"

enum {
    LIN_JOB_OPERATIONS = LIN_FUSED_INSTRUCTIONS + LIN_FUSED_RESULTS,
    LIN_JOB_OPERANDS = LIN_JOB_OPERATIONS * LIN_MAX_INPUTS
};

typedef enum lin_cut {
    LIN_UNCUT,      /* each rank gets all of it */
    LIN_CUT_ROWS,   /* a rank gets its own rows */
    LIN_CUT_COLUMNS /* it gets the columns that have its rows' numbers */
} lin_cut;

typedef struct lin_job_operand {
    lin_value *value; /* borrowed and dense, or NULL for a literal */
    double literal;
    lin_cut cut;
    int64_t first_row; /* of the job's, where an operand that has fewer rows begins */
    bool dies;         /* with the job, and no other operand is the same value */
} lin_job_operand;

typedef struct lin_job_operation {
    const lin_op *op;
    lin_param params[LIN_MAX_PARAMS];
    int inputs[LIN_MAX_INPUTS]; /* an operand, or the complement of an earlier operation */
    lin_split split;
    int64_t rows, cols;
    lin_key key;
    lin_position where;
    bool is_result;
} lin_job_operation;

/* An assignment is alone in its job, and runs only on the ranks that it touches. */
typedef struct lin_job {
    int64_t rows;
    lin_progress progress;
    int operand_count, operation_count;
    lin_job_operand operands[LIN_JOB_OPERANDS];
    lin_job_operation operations[LIN_JOB_OPERATIONS];
} lin_job;

/* How many ranks took part. */
typedef struct lin_turnout {
    int ranks, devices;
} lin_turnout;

/* `results` gets a reference for each, in their order. The caller releases them after a failure
 * too, when a dying operand may have been overwritten. */
LIN_CHECKED lin_status lin_job_run(lin_team *team, const lin_job *job, lin_value **results,
                                   lin_turnout *turnout, lin_error *err);
/* Replaces a dense matrix by a copy whose rows are dealt out evenly. */
LIN_CHECKED lin_status lin_deal_rows(lin_team *team, lin_value **matrix, lin_position where,
                                     lin_error *err);
/* The same, but each row goes to the rank that has most of it. */
LIN_CHECKED lin_status lin_join_rows(lin_team *team, lin_value **matrix, lin_position where,
                                     lin_error *err);

/* ---- For rank_job.c and rank_program.c ----------------------------------------------------- */

/* Rows that one rank takes. */
typedef struct lin_stretch {
    int64_t first, end;
    int rank;
} lin_stretch;

typedef LIN_VECTOR(lin_stretch) lin_layout; /* in the order of the rows, without gaps */

/* One rank's part of a job. It works on its stretches as on one matrix. */
typedef struct lin_assignment {
    int64_t rows; /* 0 if it has no part */
    LIN_VECTOR(lin_instruction) program;
    LIN_VECTOR(lin_value *) sent;          /* shards that last as long as the job */
    lin_value *results[LIN_FUSED_RESULTS]; /* the shards that it is to make */
} lin_assignment;

/* Sends the rank what it lacks, and writes its program. */
LIN_CHECKED lin_status lin_write_assignment(lin_team *team, const lin_job *job,
                                            const lin_layout *layout, int rank, lin_assignment *out,
                                            lin_error *err);

#endif
