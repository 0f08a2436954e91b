#include "base/machine.h"

#include "base/status.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* Not through stdio, which allocates, and so would lose a limit just when memory is short. */
static void read_start(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    for (ssize_t got; file >= 0 && (got = read(file, text + length, size - 1 - length)) > 0;)
        length += (size_t)got;
    text[length] = '\0';
    if (file >= 0) (void)close(file);
}

/* Copies what follows `prefix` on the first line of the file that starts with it. */
static bool find_line(const char *path, const char *prefix, char *rest, size_t size)
{
    char text[4 * PATH_MAX], *unread = NULL;
    read_start(path, text, sizeof text);
    for (char *line = strtok_r(text, "\n", &unread); line; line = strtok_r(NULL, "\n", &unread))
        if (strncmp(line, prefix, strlen(prefix)) == 0)
            return (size_t)snprintf(rest, size, "%s", line + strlen(prefix)) < size;
    return false;
}

/* A number, or the ratio of two. "max", -1 and a missing file all mean that there is no limit. */
static double read_limit(const char *path, const char *prefix)
{
    char text[64], *end = NULL;
    if (!find_line(path, prefix, text, sizeof text)) return INFINITY;
    long long limit = strtoll(text, &end, 10), period = strtoll(end, NULL, 10);
    return limit > 0 ? (double)limit / (double)LIN_MAX(period, 1) : INFINITY;
}

/* The tightest value of a cgroup v2 file, from this process's group up to the root. */
static double cgroup_limit(const char *name)
{
    char group[PATH_MAX] = "", path[PATH_MAX + 64];
    (void)find_line("/proc/self/cgroup", "0::", group, sizeof group);
    double tightest = INFINITY;
    for (;;) {
        (void)snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", group, name);
        tightest = fmin(tightest, read_limit(path, ""));
        char *parent_end = strrchr(group, '/');
        if (!parent_end) return tightest;
        *parent_end = '\0';
    }
}

int lin_machine_cores(void)
{
    cpu_set_t allowed;
    double cores =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : get_nprocs();
    cores = fmin(cores, cgroup_limit("cpu.max"));
    double v1_quota = read_limit("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "");
    if (isfinite(v1_quota))
        cores = fmin(cores, v1_quota / read_limit("/sys/fs/cgroup/cpu/cpu.cfs_period_us", ""));
    return (int)fmax(1, ceil(cores));
}

size_t lin_machine_free_memory(void)
{
    double bytes = (double)lin_machine_total_memory();
    bytes = fmin(bytes, read_limit("/proc/meminfo", "MemAvailable:") * 1024);
    bytes = fmin(bytes, cgroup_limit("memory.max"));
    return (size_t)fmin(bytes, read_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes", ""));
}

size_t lin_machine_total_memory(void)
{
    struct sysinfo system;
    if (sysinfo(&system) != 0) return SIZE_MAX / 2;
    return ((size_t)system.totalram + system.totalswap) * system.mem_unit;
}
