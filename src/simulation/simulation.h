/* simulation.h: the inside of an rp_simulation, shared by the files that implement rapidity.h. Rank 0 alone
 * prints and looks after the folders. */
#pragma once
#include "results.h"

#include <fenv.h>
#include <locale.h>
#include <time.h>

/* ---- caller.c ---- */

/* The settings of the caller's threads, which the library replaces by its own for the length of each call:
 * the floating-point mode, the number of OpenMP threads, and the locale. */
typedef struct {
    int threads;      /* the library's; 0 while it works on the calling thread alone */
    locale_t locale;  /* the library's, in which numbers have a decimal point */
    bool shares_mode; /* all of the caller's threads were last seen in the library's mode */
    int saved_threads;
    locale_t saved_locale;
    fenv_t *saved_modes; /* [thread] */
} rp_caller;

rp_caller rp_caller_create(void);
void rp_caller_release(rp_caller *caller);

/* From now on, the library works with the number of threads that the caller has now. Back ends size their
 * buffers by that number. Call this outside the next two. */
void rp_caller_fix_threads(rp_caller *caller);

/* These alternate, and do not nest. */
void rp_enter_library(rp_caller *caller);
void rp_leave_library(rp_caller *caller);

/* ---- monitor.c: signals and the wall clock, on which all ranks act at the same step. ---- */

typedef struct {
    const rp_comm *comm;
    const rp_job *job;
    const rp_census *census; /* the latest */
    uint64_t signals;        /* a bit for each that has arrived and has not been acted on */
    /* This rank's clock at the start, at the last poll and at the last checkpoint. */
    double began, polled, saved;
    double stepping;            /* its clock before the first step */
    int stride, steps_unpolled; /* steps from one poll to the next, and since the last */
    double longest_stretch;     /* s between two polls, without checkpoints */
    double seconds_per_unit;    /* the slowest checkpoint's, for each cell or particle */
    double saving_seconds;      /* of the longest checkpoint; 0 before the first */
    double last_saving_seconds; /* of the latest checkpoint; 0 before the first */
} rp_monitor;

typedef struct {
    bool saves;
    bool autosaves;       /* an automatic checkpoint is due, and no other */
    char stop_reason[32]; /* empty if the run goes on */
} rp_decision;

/* Starts the clocks for the first step. */
void rp_monitor_begin_steps(rp_monitor *monitor);

/* Collective. Before the first step only a signal stops a run, so that under a wall-time limit it always
 * advances. */
rp_decision rp_monitor_poll_first(rp_monitor *monitor);

/* Collective; call it after each step and its output. Several short steps share one reduction, unless
 * `was_slow` says that this step has written files. `progress` is the share of this run's steps that are
 * done. */
rp_decision rp_monitor_poll(rp_monitor *monitor, bool was_slow, double progress);

/* Collective, within a step that can end early. If it returns true, the step should end, and the next poll
 * will ask for a checkpoint or a stop. The time between two such calls counts as a step's. */
bool rp_monitor_peek(rp_monitor *monitor);

/* Records the seconds that a checkpoint has just taken. If it was not written, the next is tried after the
 * same interval. */
void rp_monitor_note_saving(rp_monitor *monitor, double seconds, bool was_written);

/* ---- The simulation ---- */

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
    int64_t last_balance_review;  /* the step at which the ranks last compared their work */
    double lost_steps;            /* the time, in steps, that their present imbalance has cost so far */
    rp_output_size *output_sizes; /* of rp_forecast_sizes, once an automatic checkpoint has needed them */
    struct {
        bool runaway, doubt, skipped_autosave;
    } noted;               /* what the log has noted already */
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

/* ---- checkpoints.c and balance.c ---- */

bool rp_checkpoint_is_due(const rp_plan *plan, int64_t step, double time);
/* Collective; call it after the step's output. Unless this step has a checkpoint, it writes one to each
 * series that is due, or if none is, to the series for stops. It enters them in the status, and removes old
 * ones. A state that is not finite is a failure, and is not written. An automatic checkpoint replaces the
 * last one. If the disk has no room for that, or it cannot be written, the log says so and the run goes on.
 */
RP_MUST_CHECK rp_status rp_save(rp_simulation *self, bool is_automatic);
/* For rank 0, before the automatic checkpoints are removed: makes the report name the newest other one. */
void rp_report_without_automatic(rp_simulation *self);

/* Collective, between two steps. Moves patches between ranks by the work that the mode counts, and then
 * replaces the mode's state by an equal one. */
RP_MUST_CHECK rp_status rp_balance(rp_simulation *self);

/* ---- callbacks.c and views.c ---- */

/* Collective. A callback that fails leaves its failure in the run's error, on all ranks. */
rp_status rp_run_callbacks(rp_simulation *self, rp_hook hook);
/* Frees the views and the copies of particles that the caller has been given. */
void rp_drop_views(rp_simulation *self);

/* ---- log.c: what a run prints. Call these on one rank, unless they say otherwise. ---- */

/* This and RP_STAGE_OUTPUT are the stages that are no part of a step. */
#define RP_STAGE_START_UP "start-up"

/* Collective. Prints the version, the back end, the ranks and threads, and which rank has which GPU. */
void rp_log_machine(const rp_run *run);

void rp_log_plan(const rp_job *job);
void rp_log_census(const rp_census *census, int ranks, FILE *log);

/* Prints how the run has ended, and the table of times. The clock must be stopped. */
void rp_log_times(const rp_report *report);

/* Prints the error, if there is one, after all that the log holds. */
void rp_log_error(const rp_job *job, const rp_error *error);

/* ---- check.c: --check, which needs neither MPI nor a device, and writes no file. ---- */

/* Takes a job from rp_job_begin. It prints the deck's errors; others go to `error`. */
rp_status rp_check_job(rp_job *job, int ranks, int threads, rp_error *error);

/* Returns the forecast size of each of the plan's outputs, and then of a checkpoint. The forecast's text goes
 * to `nowhere`. Release the sizes with free. */
rp_output_size *rp_forecast_sizes(const rp_job *job, FILE *nowhere);

/* Returns the bytes that the output and the deck's checkpoints will add to the disk after `step`. `sizes` are
 * those of rp_forecast_sizes. */
double rp_bytes_to_come(const rp_job *job, const rp_output_size *sizes, int64_t step);
