/* memory_limits.c: how much host memory a run may use, and how much it holds. */
#include "rapidity/base.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Returns the number in one of the first two columns of a small file, or 0 if there is none. */
static double read_number(const char *path, int column)
{
    char line[128] = "", *rest = line;
    FILE *file = fopen(path, "r");
    if (!file)
        return 0.0;
    const double first = fgets(line, sizeof line, file) ? strtod(line, &rest) : 0.0;
    fclose(file);
    return column == 0 ? first : strtod(rest, NULL);
}

/* Slurm and containers set the limit on a control group above the process's own. Shortens `group`. */
static double lowest_limit(const char *root, char *group, const char *name)
{
    double lowest = INFINITY;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        RP_SCOPED char *path = rp_format("%s%s/%s", root, group, name);
        const double limit = read_number(path, 0); /* "max" reads as 0 */
        lowest = limit > 0.0 ? fmin(lowest, limit) : lowest;
    }
    return lowest;
}

double rp_node_memory(void)
{
    const long pages = sysconf(_SC_PHYS_PAGES);
    double bytes = pages > 0 ? (double)pages * (double)sysconf(_SC_PAGESIZE) : INFINITY;
    FILE *groups = fopen("/proc/self/cgroup", "r");
    if (!groups)
        return bytes;
    char line[4096], group[sizeof line];
    while (fgets(line, sizeof line, groups)) {
        if (sscanf(line, "0::%4095s", group) == 1)
            bytes = fmin(bytes, lowest_limit("/sys/fs/cgroup", group, "memory.max"));
        else if (sscanf(line, "%*d:memory:%4095s", group) == 1)
            bytes = fmin(bytes, lowest_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
    fclose(groups);
    return bytes;
}

double rp_process_memory(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    return (double)limit.rlim_cur;
}

double rp_resident_memory(void)
{
    return read_number("/proc/self/statm", 1) * (double)sysconf(_SC_PAGESIZE);
}
