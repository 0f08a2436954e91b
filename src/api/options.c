#include "api/options.h"

#include "base/number.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { MOST_THREADS = 1024, MOST_ORDINAL = 1023 };

lin_status lin_options_new(lin_options **out, lin_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out) return lin_fail_memory(err);
    **out = LIN_DEFAULT_OPTIONS;
    return LIN_OK;
}

void lin_options_free(lin_options *options)
{
    if (options) lin_text_free(&options->unused);
    free(options);
}

void lin_options_set_communicator(lin_options *options, int64_t communicator)
{
    options->has_communicator = true;
    options->communicator = communicator;
}

void lin_options_set_output(lin_options *options, lin_output_fn *output, void *user)
{
    options->settings.output = output;
    options->settings.output_user = user;
}

/* ---- Kinds of value. Each leaves *out alone unless the whole text is good. ------------------ */

static bool parse_switch(const char *text, bool *out)
{
    bool on = strcasecmp(text, "true") == 0;
    if (!on && strcasecmp(text, "false") != 0) return false;
    *out = on;
    return true;
}

static bool parse_count(const char *begin, const char *end, int least, int most, int *out)
{
    int64_t count = 0;
    if (!lin_parse_integer(begin, end, &count) || count < least || count > most) return false;
    *out = (int)count;
    return true;
}

/* "512M", "1.5G", "2GiB" or plain bytes. Units are powers of 1024. */
static bool parse_size(const char *text, size_t *out)
{
    static const char units[] = "KMGT";
    const char *unit = text + strspn(text, "0123456789.");
    double bytes = 0;
    if (!lin_parse_double(text, unit, &bytes)) return false;
    const char *power = *unit ? strchr(units, toupper((unsigned char)*unit)) : NULL;
    if (power) {
        bytes = ldexp(bytes, 10 * (int)(power - units + 1));
        unit += unit[1] == 'i' ? 2 : 1;
    }
    if ((*unit && strcasecmp(unit, "B") != 0) || !(bytes >= 1 && bytes < 0x1p62)) return false;
    *out = (size_t)bytes;
    return true;
}

/* The index of the text among NULL-ended names, or -1. */
static int parse_choice(const char *text, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (strcasecmp(text, names[i]) == 0) return i;
    return -1;
}

static void note_unused(lin_options *options, const char *what)
{
    lin_text_printf(&options->unused, "%s%s", options->unused.length ? ", " : "", what);
}

/* "0", "0,2" or "0-3". */
static bool parse_gpus(lin_options *options, const char *text)
{
    int ordinals[LIN_MOST_DEVICES], count = 0;
    for (char before = ','; before; text++) {
        const char *end = text + strspn(text, "0123456789");
        int last = 0;
        if (!strchr(",-", *end) || !parse_count(text, end, 0, MOST_ORDINAL, &last)) return false;
        int first = before == '-' ? ordinals[count - 1] + 1 : last;
        if (first > last || last - first >= LIN_MOST_DEVICES - count) return false;
        while (first <= last)
            ordinals[count++] = first++;
        before = *end;
        text = end;
    }
    memcpy(options->settings.device_ordinals, ordinals, (size_t)count * sizeof *ordinals);
    options->settings.device_count = count;
    return true;
}

/* ---- Keys ---------------------------------------------------------------------------------- */

static bool set_device(lin_options *options, const char *value)
{
    static const char *const names[] = {[LIN_DEVICE_AUTO] = "auto",
                                        [LIN_DEVICE_NEVER] = "cpu",
                                        [LIN_DEVICE_PREFER] = "prefer-cuda",
                                        [LIN_DEVICE_ALWAYS] = "cuda",
                                        NULL};
    int choice = parse_choice(value, names);
    if (strncmp(value, "cuda:", 5) == 0 && parse_gpus(options, value + 5))
        choice = LIN_DEVICE_ALWAYS;
    if (choice >= 0) options->settings.device = (lin_device_choice)choice;
    return choice >= 0;
}

/* The list is of GPUs to choose from, not of shards. */
static bool set_available_gpus(lin_options *options, const char *value)
{
    if (strcmp(value, "-1") == 0) return true;
    if (!parse_gpus(options, value)) return false;
    options->settings.device_count = 1;
    return true;
}

static bool set_threads(lin_options *options, const char *value)
{
    return parse_count(value, value + strlen(value), 1, MOST_THREADS, &options->settings.threads);
}

static bool set_cache_policy(lin_options *options, const char *value)
{
    static const char *const names[] = {[LIN_POLICY_COST_AND_SIZE] = "costnsize",
                                        [LIN_POLICY_LEAST_RECENT] = "lru",
                                        [LIN_POLICY_HEIGHT] = "dagheight",
                                        NULL};
    int choice = parse_choice(value, names);
    if (choice >= 0) options->settings.cache_policy = (lin_cache_policy)choice;
    return choice >= 0;
}

static bool set_cache_folder(lin_options *options, const char *value)
{
    size_t size = strlen(value) + 1;
    if (size > sizeof options->settings.cache_folder) return false;
    memcpy(options->settings.cache_folder, value, size);
    return true;
}

static bool set_heavy_hitters(lin_options *options, const char *value)
{
    return parse_count(value, value + strlen(value), 0, INT32_MAX, &options->heavy_hitters);
}

static bool set_eviction(lin_options *options, const char *value)
{
    static const char *const names[] = {[LIN_EVICT_FEWEST] = "min_evict",
                                        [LIN_EVICT_LEAST_RECENT] = "lru",
                                        [LIN_EVICT_LEAST_FREQUENT] = "lfu",
                                        NULL};
    static const char *const only_in_systemds[] = {"mru", "align_memory", NULL};
    if (parse_choice(value, only_in_systemds) >= 0) {
        note_unused(options, "this sysds.gpu.eviction.policy");
        return true;
    }
    int choice = parse_choice(value, names);
    if (choice >= 0) options->settings.eviction = (lin_eviction)choice;
    return choice >= 0;
}

static bool set_device_share(lin_options *options, const char *value)
{
    double share = 0;
    if (!lin_parse_double(value, value + strlen(value), &share) || !(share > 0 && share <= 1))
        return false;
    options->settings.device_share = share;
    return true;
}

static bool set_precision(lin_options *options, const char *value)
{
    static const char *const names[] = {"double", "single", NULL};
    int choice = parse_choice(value, names);
    if (choice >= 0) options->settings.single_precision = choice == 1;
    return choice >= 0;
}

static bool set_builtin_path(lin_options *options, const char *value)
{
    struct stat found;
    size_t size = strlen(value) + 1;
    if (size > LIN_PATH_SIZE || stat(value, &found) != 0 || !S_ISDIR(found.st_mode)) return false;
    memcpy(options->settings.builtin_path, value, size);
    return true;
}

/* A key has a function of its own, or names the switch or the size that it sets. */
typedef struct key_row {
    const char *key, *expected;
    bool (*set)(lin_options *options, const char *value);
    enum { BY_FUNCTION, SWITCH, OFF_SWITCH, SIZE } kind;
    size_t offset;
} key_row;

#define SWITCH_KEY(key, member)                                                                    \
    {                                                                                              \
        (key), "true or false", NULL, SWITCH, offsetof(lin_settings, member)                       \
    }
#define OFF_KEY(key, member)                                                                       \
    {                                                                                              \
        (key), "true or false", NULL, OFF_SWITCH, offsetof(lin_settings, member)                   \
    }
#define SIZE_KEY(key, member)                                                                      \
    {                                                                                              \
        (key), "a size such as 512M or 2G", NULL, SIZE, offsetof(lin_settings, member)             \
    }

static const key_row keys[] = {
    {.key = "device", "auto, cpu, cuda, cuda:N or prefer-cuda", set_device},
    {.key = "threads", "a number from 1 to 1024", set_threads},
    SIZE_KEY("memory", host_budget),
    SIZE_KEY("gpu-memory", device_budget),
    SIZE_KEY("cache-memory", cache_budget),
    {.key = "cache-policy", "costnsize, lru or dagheight", set_cache_policy},
    {.key = "cache-dir", "a path of under 4096 bytes", set_cache_folder},
    SIZE_KEY("cache-dir-size", cache_folder_budget),
    SIZE_KEY("shard-size", shard_bytes),
    OFF_KEY("reuse", no_reuse),
    OFF_KEY("partial-reuse", no_partial_reuse),
    OFF_KEY("rewrites", no_rewrites),
    OFF_KEY("fusion", no_fusion),
    OFF_KEY("sparse", no_sparse),
    SWITCH_KEY("eager-fusion", eager_fusion),
    OFF_KEY("cuda-graphs", no_graphs),
    SWITCH_KEY("trace", trace),
    SWITCH_KEY("compact-traces", compact_traces),
    {.key = "builtin-path", "a folder of SystemDS's scripts", set_builtin_path},
    SWITCH_KEY("explain", explain),
    SWITCH_KEY("stats", timed),
    {.key = "heavy-hitters", "a count", set_heavy_hitters},

    {.key = "sysds.floating.point.precision", "double or single", set_precision},
    {.key = "sysds.gpu.availableGPUs", "-1, or GPUs such as 0, 0,2 or 0-3", set_available_gpus},
    {.key = "sysds.gpu.eviction.policy", "min_evict, lru or lfu", set_eviction},
    {.key = "sysds.gpu.memory.util.factor", "a number above 0, up to 1", set_device_share},
    SWITCH_KEY("sysds.gpu.eager.cudaFree", eager_release),
    SWITCH_KEY("sysds.gpu.sync.postProcess", wait_for_kernels),
    SWITCH_KEY("sysds.gpu.place.rulebased", rule_based),
};

static bool set_by_row(lin_options *options, const key_row *row, const char *value)
{
    void *member = (char *)&options->settings + row->offset;
    if (row->kind == BY_FUNCTION) return row->set(options, value);
    if (row->kind == SIZE) return parse_size(value, member);
    bool on = false;
    if (!parse_switch(value, &on)) return false;
    *(bool *)member = on != (row->kind == OFF_SWITCH);
    return true;
}

/* SystemDS's keys, at the values that describe what Lineal does anyway. */
static bool holds_already(const char *key, const char *value)
{
    static const char *const facts[][2] = {{"sysds.defaultblocksize", "1000"},
                                           {"sysds.gpu.memory.allocator", "cuda"},
                                           {"sysds.cp.parallel.ops", "true"},
                                           {"sysds.cp.parallel.io", "true"}};
    for (size_t i = 0; i < LIN_COUNT(facts); i++)
        if (strcmp(key, facts[i][0]) == 0 && strcasecmp(value, facts[i][1]) == 0) return true;
    return false;
}

lin_status lin_options_set(lin_options *options, const char *key, const char *value, lin_error *err)
{
    for (const key_row *row = keys; row < keys + LIN_COUNT(keys); row++) {
        if (strcmp(key, row->key) != 0) continue;
        if (set_by_row(options, row, value)) return lin_text_status(&options->unused, err);
        return lin_fail(err, LIN_ERR_ARGUMENT, "%s must be %s, not '%.64s'", key, row->expected,
                        value);
    }
    if (strncmp(key, "sysds.", 6) != 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "there is no option '%.64s'", key);
    if (!holds_already(key, value)) note_unused(options, key);
    return lin_text_status(&options->unused, err);
}
