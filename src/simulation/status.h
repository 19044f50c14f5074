/* status.h: diags/status.json, which tells scripts how a run stands. Nothing here is collective. */
#pragma once
#include "rapidity/mode.h"

#include <limits.h>

/* What the status and the log report. */
typedef struct {
    const rp_run *run;
    const rp_plan *plan;
    rp_census census; /* the latest */
    int64_t initial_particles;
    int64_t first_step;                /* from which this run started */
    double particle_steps, cell_steps; /* the particles and the cells of each step since then, added up */
    uint64_t lineage;                  /* the checksum of the fixed keys with which step 0 began */
    /* The checksum of the deck's fixed keys. It is the lineage, unless a restart has retuned a key. */
    uint64_t settings_sum;
    char *request;             /* see rp_request_of */
    char checkpoint[PATH_MAX]; /* the path of the newest, or empty */
    int64_t checkpoint_step;   /* -1 without one */
    char stop_reason[32];      /* empty unless the run has stopped before its end */
} rp_report;

void rp_report_checkpoint(rp_report *report, const char *path, int64_t step);

/* Writes the first status, and sets disk space aside for the last. */
void rp_status_begin(const rp_report *report, rp_error *error);

/* Does nothing once any rank has ended the status. A failure leaves the previous status in place. */
void rp_status_update(const rp_report *report);

/* These write the last status: "finished" or "stopped", and "failed". */
void rp_status_end(const rp_report *report, rp_error *error);
void rp_status_fail(const rp_report *report, const char *failure);

/* For a rank that fails alone, before rp_status_fail. The first such rank returns at once. The others wait
 * here for up to `seconds`, during which the first ends them. */
void rp_status_await_turn(const rp_report *report, double seconds);

/* Whether the run that wrote the present file had this output. */
bool rp_status_lists_output(const rp_plan *plan, const char *name, const char *path, rp_error *error);

/* What the present file says. A file that is not JSON, as a power cut may leave it, counts as absent. */
typedef struct {
    bool exists, is_running, is_finished;
    int64_t step, steps;
    double time;
    uint64_t lineage, settings_sum;
    char checkpoint[PATH_MAX];
    int64_t checkpoint_step;
} rp_past_status;

rp_past_status rp_status_read(const rp_plan *plan, rp_error *error);

/* Returns the request that a finished run met, or NULL. Release it with free. */
char *rp_status_request(const rp_plan *plan, rp_error *error);
void rp_status_set_request(const rp_plan *plan, const char *request, rp_error *error);
