/* status.h: diags/status.json, which tells scripts how a run stands. Nothing here is collective. */
#pragma once
#include "rapidity/mode.h"

/* What the status and the log report. */
typedef struct {
    const rp_run *run;
    const rp_plan *plan;
    rp_census census; /* the latest */
    int64_t initial_particles;
    double particle_steps; /* the particles of each step so far, added up */
} rp_report;

/* Each returns 0 or an errno. The first write also sets disk space aside for the last. */
RP_MUST_CHECK int rp_status_begin(const rp_report *report);

/* Does nothing once any rank has ended the status. A failure leaves the previous status in place. */
void rp_status_update(const rp_report *report);

/* Says finished, or failed if there is a `failure`. If several ranks call it, the first one speaks. */
int rp_status_end(const rp_report *report, const char *failure);

/* Whether the run that wrote the present file had this output. */
bool rp_status_lists_output(const char *name, const char *path);
