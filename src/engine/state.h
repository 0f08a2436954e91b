/* state.h: the insides of an engine and of a run, for this folder alone. */
#ifndef LIN_ENGINE_STATE_H
#define LIN_ENGINE_STATE_H

#include "base/vector.h"
#include "cache/sightings.h"
#include "data/sparse.h"
#include "engine/run.h"

#include <pthread.h>

/* What a device's libraries and kernels may take of it, outside the budget. */
enum { LIN_LIBRARY_BYTES = 256 << 20 };

typedef enum lin_device_state {
    LIN_DEVICE_UNTRIED,
    LIN_DEVICE_READY,
    LIN_DEVICE_ABSENT
} lin_device_state;

typedef struct lin_team lin_team;

struct lin_engine {
    lin_engine *root;  /* itself, unless it is a lane, which borrows the root's threads and log */
    lin_engine *trunk; /* of a branch, which borrows its memory, cache and device; else NULL */
    lin_engine *shards[LIN_MOST_DEVICES]; /* lanes, made when first wanted; 0 is unused */
    lin_settings settings;
    lin_registry registry;
    lin_threads *threads;
    lin_events *events;
    lin_memory *memory;
    lin_cache *cache;
    lin_folder *folder;  /* or NULL; a lane or a branch borrows it */
    atomic_uint cancels; /* a run is cancelled once this differs from what it saw at its start */

    lin_backend backends[LIN_SIDES];
    lin_plugin_open_fn *open_device;
    pthread_mutex_t device_mutex; /* held to start the device, and to queue a kernel on it */
    _Atomic lin_device_state device_state;
    lin_error device_error; /* why it is absent */
    size_t device_budget;

    lin_sightings sightings;
    lin_team *team; /* on rank 0, while it leads others through a script; else NULL */
};

/* Whose sightings and device_mutex count. */
static inline lin_engine *lin_trunk_of(lin_engine *engine)
{
    return engine->trunk ? engine->trunk : engine;
}

/* One operator at one place in the script, over all the times it is reached. */
typedef struct lin_site lin_site;
struct lin_site {
    const lin_op *op; /* NULL in a free slot */
    lin_position where;
    uint64_t runs, first_trip;
    double host_seconds;            /* of those runs */
    size_t kept, kept_bytes;        /* results given to the cache since its last hit */
    unsigned passed_over;           /* small new results in a row that the cache was not given */
    unsigned programs;              /* fused ones that end here, and that a device has compiled */
    unsigned explained;             /* a bit for each outcome that -explain has shown */
    uint32_t groups_shown[3];       /* and the hashes of the first groups that ended here */
    uint64_t fused_runs[LIN_SIDES]; /* that the log has not been told of */
    lin_site *next_tallied;
};

static inline bool lin_site_is(const lin_site *site, const lin_node *node)
{
    return site->op == node->op && site->where.file == node->where.file &&
           site->where.line == node->where.line && site->where.column == node->where.column;
}

/* Such a site's results are not worth a look in the cache, or a thought, unless one is seen again.
 */
enum { LIN_BARREN_RUNS = 64 };

static inline bool lin_is_barren(const lin_site *site)
{
    return site->passed_over >= LIN_BARREN_RUNS;
}

/* Events that the log has not been told of. */
typedef struct lin_tallies {
    lin_tally misses[LIN_SIDES], fused[LIN_SIDES], rewrites, plans_replayed, graphs_launched;
    lin_site *sites; /* those with fused runs */
} lin_tallies;

enum { LIN_SITE_SLOTS = 4096 };

/* How a sum was ordered. The manners above these are those of fused kernels. */
enum { LIN_ANY_MANNER = -1, LIN_OWN_KERNEL = 0 };

/* A pending node that must be computed, and what has been decided about it. */
typedef struct lin_step {
    lin_node *node;
    lin_site *site;
    lin_cost cost;
    uint64_t order;      /* its node's serial, or that of the earliest node that it was made for */
    size_t consumers;    /* uses by later steps */
    bool held;           /* something other than those steps wants its value */
    double planned_work; /* its own, and a share of all the steps beneath it */
    double unsaved_work; /* as in lin_result */
    bool saved;          /* in the cache folder, as far as can be told */
    bool seen;           /* it was computed before, on `seen_on` */
    bool seen_earlier;   /* or a run that shared the cache folder computed it there */
    lin_side seen_on;
    int manner; /* in which it must be summed there, to round as it did */

    bool meets_sparse; /* an input or its result is sparse */
    bool runs_sparse;  /* it runs its operator's sparse form */

    double host_seconds;
    double device_work; /* as node->work, for a step that runs there */
    bool feeds_new_work, may_recur;
    bool cache_wants;                /* enough to store it in the middle of a group */
    bool unstored;                   /* it lives in a fused kernel's registers alone */
    bool admitted;                   /* to the cache */
    bool is_doubtful;                /* many results of its site have been kept in vain */
    double fused_seconds[LIN_SIDES]; /* its share of the group that it would join there, or 0 */
    bool ends_new_program;           /* that group is one that the device has yet to compile */

    bool on_ranks, is_sharded; /* it runs on the shards; its result is expected to stay there */

    lin_side side;
    const char *reason;
    bool precedes_trip;        /* it is left over from before this trip of a loop */
    bool follows_loop;         /* it is sure to be new work in every trip */
    bool wanted_on[LIN_SIDES]; /* by its consumers, or by the caller */
    double repeats;            /* how often such a step is expected from now on */
    double moving;             /* seconds to send the results of its repeats across */
    double seconds[LIN_SIDES]; /* of the step alone */
    double total[LIN_SIDES];   /* of its repeats on that side, and the best for all beneath it */
} lin_step;

typedef struct lin_group lin_group;
typedef struct lin_grouping lin_grouping;

/* What runs next: a step, or a group whose members are counted from that step. */
typedef struct lin_turn {
    lin_step *step;
    lin_group *group;
} lin_turn;

/* The seconds that a result would have spared so far, had it been made and kept. */
typedef struct lin_rent {
    lin_key key;
    double paid;
} lin_rent;

typedef struct lin_visit {
    lin_node *node;
    int next_input;
    lin_site *site;
    bool seen;
    lin_sighting before;
} lin_visit;

struct lin_run {
    lin_engine *engine;
    lin_graph *graph;
    unsigned cancels;
    bool replaying; /* its nodes are the lines of a trace: in a good order, and no two alike */
    double trips_left, loop_length;
    uint64_t trip;          /* counts those of all loops */
    uint64_t trip_serial;   /* of the last node written before this trip */
    uint64_t device_plan;   /* marks the last plan that was placed wholly on the device */
    double forgone_seconds; /* that the GPU would have saved so far, had it been started */
    double work;
    lin_position fault;
    char turnout[48]; /* the ranks that ran the last step, for -explain */

    /* The operators that rewrites look for or make. */
    struct {
        const lin_op *transpose, *product, *crossprod, *tcrossprod, *gram, *fill, *zeros, *rand;
        const lin_op *slice, *rbind, *cbind, *copy, *pick, *diagonal, *one_hot, *take_rows;
        const lin_op *add, *multiply, *min, *max, *sum, *row_sums, *col_sums, *row_index_max;
    } ops;
    lin_rent rents[64]; /* by key; a new one may push an old one out */

    LIN_VECTOR(lin_step) plan; /* inputs before their consumers */
    bool plan_updates;         /* a step of it assigns into a matrix */
    bool plan_is_barren;       /* all its steps are new, and come from barren sites */
    bool plan_is_stale;        /* another run has made a part of it, so it must be made again */
    bool plan_is_replay;       /* an earlier plan had its outline */
    LIN_VECTOR(lin_turn) turns;
    LIN_VECTOR(lin_visit) path;
    struct {
        lin_grouping *groupings[256]; /* of earlier plans, by key */
        size_t bytes;
        bool tiles_refused;           /* by the device */
        LIN_VECTOR(lin_key) compiled; /* the programs that the device has been given */
    } fusion;
    lin_tallies tallies;
    lin_site sites[LIN_SITE_SLOTS];
};

/* The step that computes an input, or NULL if the input has its value already. */
static inline lin_step *lin_step_of(lin_run *run, const lin_node *node)
{
    return node->step ? &run->plan.items[node->step - 1] : NULL;
}

/* Whether its bits depend on where and how it is made. */
static inline bool lin_may_round_apart(const lin_run *run, const lin_node *node)
{
    return (node->op->flags & LIN_OP_ROUNDS) || run->engine->settings.single_precision;
}

/* Whether a sighting is kept of it. Even without reuse, a node must round as it did before. */
static inline bool lin_is_remembered(const lin_run *run, const lin_node *node)
{
    return !run->engine->settings.no_reuse || lin_may_round_apart(run, node);
}

/* Whether it was written before this trip of a loop began. */
static inline bool lin_is_early(const lin_run *run, const lin_node *node)
{
    return node->serial <= run->trip_serial;
}

static inline double lin_node_bytes(const lin_node *node)
{
    return node->is_sparse ? lin_sparse_bytes(node->shape.rows, (double)node->shape.nonzeros)
                           : lin_shape_cells(node->shape) * sizeof(double);
}

#endif
