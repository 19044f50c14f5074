/* memory_limits.c: how much host memory a run may use. */
#include "rapidity/base.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static double read_limit(const char *path)
{
    char text[32] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        return INFINITY;
    const double bytes = fgets(text, sizeof text, file) ? strtod(text, NULL) : 0.0;
    fclose(file);
    return bytes > 0.0 ? bytes : INFINITY; /* "max" reads as 0 */
}

/* Slurm and containers set the limit on a control group above the process's own. Shortens `group`. */
static double lowest_limit(const char *root, char *group, const char *name)
{
    double lowest = INFINITY;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        char *path = rp_format("%s%s/%s", root, group, name);
        lowest = fmin(lowest, read_limit(path));
        free(path);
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
