/* settings.h: all that a user can choose about the engine. */
#ifndef LIN_ENGINE_SETTINGS_H
#define LIN_ENGINE_SETTINGS_H

#include "base/ranks.h"
#include "cache/cache.h"
#include "lineal/types.h"
#include "memory/memory.h"

typedef enum lin_device_choice {
    LIN_DEVICE_AUTO,   /* the cost model decides */
    LIN_DEVICE_NEVER,  /* --device cpu */
    LIN_DEVICE_PREFER, /* -gpu: all that fits, and a warning if there is no GPU */
    LIN_DEVICE_ALWAYS  /* -gpu force: all that fits, and an error if there is no GPU */
} lin_device_choice;

enum { LIN_MOST_DEVICES = 16, LIN_PATH_SIZE = 4096 };

/* Zero is the default of every member. */
typedef struct lin_settings {
    lin_device_choice device;
    int device_ordinals[LIN_MOST_DEVICES]; /* one for each shard of rows; they may repeat */
    int device_count;
    bool single_precision; /* of the device's arithmetic in scripts */
    bool rule_based;       /* SystemDS's three placement rules, in place of the cost model */
    bool wait_for_kernels; /* after every device operator */

    lin_ranks *ranks;     /* that run this job together, borrowed; NULL when alone, and in a lane */
    bool takes_local_gpu; /* none was named, so the rank's place on its machine chooses */

    int threads;
    size_t host_budget, device_budget, cache_budget;
    size_t
        cache_disk_budget; /* beyond the cache's own; a share of the disk if that is the default */
    double device_share;   /* of its free memory, when there is no device_budget */
    lin_eviction eviction;
    bool eager_release;

    size_t shard_bytes; /* from which a script's matrix is shared among ranks */

    bool no_reuse;
    bool no_rewrites, no_fusion, no_partial_reuse, no_sparse;
    bool eager_fusion; /* on a device too, whether or not it repays compiling */
    bool no_graphs;    /* a device's launches are never recorded */
    bool trace;
    bool compact_traces; /* a loop's body is written once */
    char cache_folder[LIN_PATH_SIZE];
    size_t cache_folder_budget;
    lin_cache_policy cache_policy;

    char builtin_path[LIN_PATH_SIZE]; /* of SystemDS's scripts, or empty */

    bool explain;
    bool timed; /* someone will read the statistics, so operators are timed */
    lin_output_fn *output;
    void *output_user;
} lin_settings;

#endif
