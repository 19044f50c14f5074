/* timers.c: the clock, and wall time by stage. */
#include "rapidity/timers.h"

#include <string.h>
#include <time.h>

double rp_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int stage_index(rp_timers *timers, const char *name)
{
    for (int stage = 0; stage < timers->count; stage++)
        if (strcmp(timers->names[stage], name) == 0)
            return stage;
    if (timers->count == RP_MAX_STAGES)
        rp_die("more than %d timed stages", RP_MAX_STAGES);
    timers->names[timers->count] = name;
    return timers->count++;
}

void rp_timers_add(rp_timers *timers, const char *name, double seconds)
{
    timers->seconds[stage_index(timers, name)] += seconds;
}

void rp_timers_switch(rp_timers *timers, const char *name)
{
    const double now = rp_now();
    if (timers->running)
        rp_timers_add(timers, timers->running, now - timers->started);
    timers->running = name;
    timers->started = now;
}
