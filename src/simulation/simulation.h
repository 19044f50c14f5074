/* simulation.h: the inside of an rp_simulation, shared by the files that implement rapidity.h. Rank 0 alone
 * prints and looks after the folders. */
#pragma once
#include "balance.h"
#include "caller.h"
#include "checkpoints.h"
#include "health.h"
#include "monitor.h"
#include "paths.h"
#include "restart.h"

#include <time.h>

/* What the run may do to its folders. */
typedef enum {
    RP_READING,  /* the input may yet be refused, and nothing may be written */
    RP_BUILDING, /* the state is being allocated; the folders still belong to the earlier run */
    RP_LOCKED,   /* rank 0 keeps other runs out of the folders, which still hold the earlier results */
    RP_WRITING,  /* the folders are this run's, and it has a status.json */
} rp_run_phase;

typedef struct {
    rp_hook hook;
    rp_callback *function;
    void *context;
} rp_hooked_callback;

struct rp_simulation {
    rp_caller caller;
    rp_job job;
    rp_comm comm;
    rp_run run;
    void *state; /* the mode's; a load balance replaces it */

    rp_run_phase phase;
    bool is_started, has_begun_steps, is_finished;
    rp_status status; /* of the run as a whole; once it is a failure, no step follows */
    char *error_text; /* for rp_simulation_error; may be NULL */
    FILE *nowhere;    /* stands in for a stream that the caller has left NULL */

    struct timespec opened; /* on the clock of files' dates */
    rp_report report;
    rp_folder_lock lock;
    rp_restart restart;
    rp_monitor monitor;
    rp_balancer balancer;
    rp_autosaver autosaver;
    rp_noted_findings noted;
    double status_written; /* by rp_now */
    bool wrote_files;      /* the last step wrote more than rows of tables */
    int64_t *table_bytes;  /* [output] on rank 0: the length of a table when it was last seen */

    rp_hooked_callback *callbacks;
    int callback_count;
    rp_hook running_hook;  /* RP_HOOK_COUNT outside callbacks */
    struct rp_view *views; /* see views.c */
};

static inline bool rp_is_root(const rp_simulation *self)
{
    return self->comm.rank == 0;
}

/* Collective. Gives all ranks the run's error, if any rank has one. */
static inline rp_status rp_agree(rp_simulation *self)
{
    return rp_comm_agree(&self->comm, &self->run.error);
}

static inline bool rp_is_last_step(const rp_simulation *self)
{
    return rp_plan_ends(&self->job.plan, self->run.step, self->run.time);
}

/* ---- simulation.c: the ends of a public function. ---- */

/* Sets the error's text, and returns RP_REFUSED. The simulation, which may be NULL, is otherwise unchanged.
 */
RP_PRINTF(2) rp_result rp_refuse_call(rp_simulation *self, const char *format, ...);
/* Returns RP_SUCCESS if the simulation has started, and has neither failed nor been finished. */
rp_result rp_require_running(rp_simulation *self);
/* Like rp_require_running, for a call that no callback may make. */
rp_result rp_require_idle(rp_simulation *self);
/* Leaves the library. A failure becomes that of the run, and gives the error's text. */
rp_result rp_end_call(rp_simulation *self, rp_status status);

/* ---- start.c, step.c, output.c and finish.c. All are collective unless they say otherwise. ---- */

/* Takes the run from its deck to a state in folders of its own. */
rp_status rp_start_run(rp_simulation *self);
/* Not collective. Asks the mode when a run that ends by itself will end. */
void rp_update_stop_time(rp_simulation *self);
/* Writes the output that is due before the first step, unless that has been done. */
rp_status rp_begin_steps(rp_simulation *self);

/* Not collective. Notes how long the tables are, so that their removal during the run can be noticed. */
void rp_measure_tables(rp_simulation *self);
rp_status rp_write_due_outputs(rp_simulation *self);
/* Writes the rows of tables that wait in memory: all, or only if they are due. */
rp_status rp_flush_rows(rp_simulation *self, bool at_once);
/* Writes the checkpoint that the monitor asks for, and records a stop. */
rp_status rp_apply_decision(rp_simulation *self, rp_decision decision);

/* ---- callbacks.c and views.c ---- */

/* Collective. A callback that fails leaves its failure in the run's error, on all ranks. */
rp_status rp_run_callbacks(rp_simulation *self, rp_hook hook);
/* Frees the views and the copies of particles that the caller has been given. */
void rp_drop_views(rp_simulation *self);
