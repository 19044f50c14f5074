/* timers.h: wall time by stage. Stages do not nest, so their times add up to the run's. */
#pragma once
#include "rapidity/base.h"

enum { RP_MAX_STAGES = 24 };

/* Starts zeroed. */
typedef struct {
    const char *names[RP_MAX_STAGES]; /* in order of first use; borrowed, so pass literals */
    double seconds[RP_MAX_STAGES];
    int count;
    const char *running; /* NULL between stages */
    double started;
} rp_timers;

RP_BEGIN_C

void rp_timers_add(rp_timers *timers, const char *name, double seconds);
/* Ends the running stage, if any, and starts `name` unless it is NULL. */
void rp_timers_switch(rp_timers *timers, const char *name);

RP_END_C
