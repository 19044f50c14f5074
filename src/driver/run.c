/* run.c: a run from start to end. Rank 0 alone prints and looks after the folders. */
#include "run.h"

#include "backend.h"
#include "balance.h"
#include "earlier.h"
#include "fatal.h"
#include "finished.h"
#include "health.h"
#include "launcher.h"
#include "ledger.h"
#include "log.h"
#include "paths.h"
#include "postprocess.h"
#include "progress.h"
#include "ranks.h"
#include "rapidity/table.h"
#include "restart.h"
#include "saving.h"
#include "series.h"
#include "watch.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { CENSUS_PERIOD = 32, FINITE_PERIOD = 100, GRACE_SECONDS = 5, STAGE_NAME_SIZE = 64 };

static const double status_pause = 5.0; /* s */

typedef enum {
    READING,  /* the input may yet be refused, and nothing may be written */
    BUILDING, /* the state is being allocated; the folders still belong to the earlier run */
    CLAIMED,  /* rank 0 keeps other runs out of the folders, which still hold the earlier results */
    WRITING,  /* the folders are this run's, and it has a status */
} run_phase;

typedef struct {
    run_phase phase;
    struct timespec began;
    bool on_terminal;
    rp_comm comm;
    rp_job job;
    rp_run run;
    rp_report report;
    rp_claim claim;
    rp_restart restart;
    rp_watch watch;
    rp_autosaver autosaver;
    rp_noted_findings noted;
    bool wrote_files;     /* in the last step, beyond rows of tables */
    int64_t *table_bytes; /* [output] on rank 0: the length of a table when it was last seen */
    void *simulation;
} session;

static bool leads(const session *self)
{
    return self->comm.rank == 0;
}

static rp_status agree(session *self)
{
    return rp_comm_agree(&self->comm, &self->run.error);
}

/* Ranks may read different things: a file system that is not shared, or a deck that is being edited. */
static rp_status accept_deck(session *self)
{
    const bool valid = rp_deck_error_count(self->job.deck) == 0;
    double from_last = valid ? 0 : self->comm.size - self->comm.rank;
    rp_comm_max_reals(&self->comm, &from_last, 1);
    if (from_last == self->comm.size - self->comm.rank) {
        if (!leads(self))
            fprintf(stderr, "rapidity: error: rank 0 accepts the deck, but rank %d does not:\n",
                    self->comm.rank);
        rp_deck_print_errors(self->job.deck, stderr);
    }
    if (from_last > 0)
        return RP_BAD_INPUT;
    uint64_t fingerprint = rp_job_fingerprint(&self->job);
    rp_comm_broadcast(&self->comm, &fingerprint, sizeof fingerprint);
    if (fingerprint != rp_job_fingerprint(&self->job))
        rp_fail(&self->run.error, RP_BAD_INPUT, "rank %d and rank 0 read different decks from %s.",
                self->comm.rank, self->job.path);
    rp_backend_check_ranks(&self->comm, self->job.backend, &self->run.error);
    if (leads(self) && rp_paths_check(&self->job.plan, &self->run.error) == RP_OK)
        rp_earlier_check_inputs(&self->job, &self->run.error);
    return agree(self);
}

static rp_status choose_start(session *self)
{
    const rp_restart *restart = &self->restart;
    int64_t threads = self->comm.threads;
    rp_comm_sum_integers(&self->comm, &threads, 1);
    self->job.machine = (rp_machine){self->comm.size, (int)(threads / self->comm.size), false};
    if (rp_restart_choose(&self->restart, &self->job, &self->comm, &self->run.error) != RP_OK)
        return self->run.error.status;
    self->report.lineage = restart->lineage;
    self->report.settings_sum = rp_settings_checksum(self->job.settings);
    self->report.request = rp_request_of(&self->job);
    self->report.first_step = restart->from.step;
    self->report.initial_particles = restart->initial_particles;
    if (restart->from.path)
        rp_report_checkpoint(&self->report, restart->from.path, restart->from.step);
    if (restart->is_finished && leads(self))
        rp_restart_log(restart, &self->job);
    rp_status verdict = leads(self) && !restart->is_finished ? rp_job_judge(&self->job) : RP_OK;
    rp_comm_broadcast(&self->comm, &verdict, sizeof verdict);
    return verdict;
}

static void fail_on_status(int failure, rp_error *error)
{
    if (failure)
        rp_fail(error, RP_FAILED, "cannot write " RP_STATUS_PATH ": %s.", strerror(failure));
}

static void take_over_folders(session *self, rp_error *error)
{
    if (rp_earlier_move_aside(&self->job, &self->claim, &self->restart.from, error) == RP_OK)
        fail_on_status(rp_status_begin(&self->report), error);
}

static rp_status start_writing(session *self)
{
    const rp_plan *plan = &self->job.plan;
    rp_error *error = &self->run.error;
    if (leads(self))
        rp_paths_claim(plan, &self->claim, error);
    if (agree(self) != RP_OK)
        return error->status;
    self->phase = CLAIMED;
    rp_paths_check_shared(plan, self->comm.rank, error);
    if (agree(self) != RP_OK)
        return error->status;
    if (leads(self))
        take_over_folders(self, error);
    fflush(stdout);
    if (agree(self) == RP_OK)
        self->phase = WRITING;
    return error->status;
}

static void update_end(session *self)
{
    if (self->job.plan.ends_by_itself)
        self->job.plan.stop_time = self->job.mode->end_time(self->simulation);
}

static rp_status build(session *self)
{
    const rp_mode *mode = self->job.mode;
    rp_error remark = {0};
    self->phase = BUILDING;
    if (rp_backend_open(&self->run, self->job.backend, &remark) != RP_OK)
        return self->run.error.status;
    self->job.machine.has_gpus = !self->run.device->is_host;
    rp_job_pace(&self->job, self->restart.from.step, self->restart.time);
    rp_run_stage(&self->run, RP_STAGE_START_UP);
    rp_log_machine(&self->run);
    if (leads(self)) {
        if (remark.status != RP_OK)
            printf("Note: %s\n", remark.message);
        rp_log_plan(&self->job);
        rp_restart_log(&self->restart, &self->job);
        fflush(stdout);
    }
    const bool restarts = self->restart.from.path != NULL;
    const rp_status status =
        restarts ? rp_restart_restore(&self->restart, &self->job, &self->run, &self->simulation)
                 : mode->create(self->job.config, &self->run, &self->simulation);
    if (status != RP_OK)
        return status;
    update_end(self);
    self->report.census = mode->census(self->simulation);
    if (!restarts)
        self->report.initial_particles = self->report.census.particles;
    if (leads(self)) {
        rp_log_census(&self->report.census, self->comm.size);
        rp_deck_print_notes(self->job.deck, stdout);
    }
    return RP_OK;
}

static bool is_last_step(const session *self)
{
    return rp_plan_ends(&self->job.plan, self->run.step, self->run.time);
}

/* Unless this step has its checkpoint already. */
static rp_status save(session *self)
{
    if (self->report.checkpoint_step == self->run.step)
        return RP_OK;
    const double started = rp_now();
    const rp_status status = rp_save(&self->job, &self->run, self->simulation, &self->report);
    rp_watch_saved(&self->watch, &self->report.census, rp_now() - started);
    return status;
}

/* Looks at a table that only grows. A file that cannot be looked at is left for the write to report. */
static bool has_shrunk(session *self, int index)
{
    const rp_output *output = &self->job.plan.outputs[index];
    struct stat file = {0};
    if (!leads(self) || !output->is_table || output->is_rewritten || output->holds_rows ||
        (stat(output->path, &file) != 0 && errno != ENOENT))
        return false;
    const int64_t before = self->table_bytes[index];
    self->table_bytes[index] = file.st_size;
    return file.st_size < before;
}

static rp_status write_held_rows(session *self, bool at_once)
{
    if (at_once || rp_held_rows_are_due(self->run.held_rows))
        rp_write_held_rows(self->run.held_rows, self->run.log, &self->run.error);
    return agree(self);
}

/* A table may also be removed while its row is being made. */
static rp_status write_output(session *self, int index)
{
    const rp_output *output = &self->job.plan.outputs[index];
    if (output->is_derived && !output->is_companion && write_held_rows(self, true) != RP_OK)
        return RP_FAILED;
    const bool was_lost = has_shrunk(self, index);
    const rp_status status = self->job.mode->write(self->simulation, index);
    if (status == RP_OK && (has_shrunk(self, index) || was_lost))
        printf("Note: %s starts anew at step %lld, since it was removed or cut short during the run.\n",
               output->path, (long long)self->run.step);
    return status == RP_OK && output->holds_rows && !output->is_companion ? write_held_rows(self, false)
                                                                          : status;
}

/* A checkpoint comes last, and so vouches for all output up to its step. */
static rp_status write_due_outputs(session *self)
{
    const rp_plan *plan = &self->job.plan;
    const rp_run *run = &self->run;
    rp_status status = RP_OK;
    self->wrote_files = false;
    for (int i = 0; i < plan->output_count && status == RP_OK; i++) {
        if (run->step == self->report.first_step
                ? rp_restart_writes(&self->restart, &self->job, i)
                : rp_output_is_due(plan, &plan->outputs[i], run->step, run->time)) {
            rp_run_stage(&self->run, RP_STAGE_OUTPUT);
            status = write_output(self, i);
            self->wrote_files = self->wrote_files || !plan->outputs[i].is_table;
        }
    }
    if (status != RP_OK || !rp_saving_is_due(plan, run->step, run->time))
        return status;
    self->wrote_files = true;
    return save(self);
}

static rp_status autosave(session *self)
{
    const double started = rp_now();
    const rp_status status =
        rp_autosave(&self->autosaver, &self->job, &self->run, self->simulation, &self->report);
    if (self->report.checkpoint_step == self->run.step)
        rp_watch_saved(&self->watch, &self->report.census, rp_now() - started);
    else
        rp_watch_skipped(&self->watch, rp_now() - started);
    return status;
}

static rp_status heed(session *self, rp_verdict verdict)
{
    if (verdict.autosaves && self->report.checkpoint_step != self->run.step)
        return autosave(self);
    const rp_status status = verdict.saves ? save(self) : RP_OK;
    if (status == RP_OK && verdict.stop_reason[0]) {
        snprintf(self->report.stop_reason, sizeof self->report.stop_reason, "%s", verdict.stop_reason);
        self->report.census = self->job.mode->census(self->simulation);
    }
    return status;
}

static rp_status heed_signals_and_clock(session *self)
{
    const int64_t first = self->report.first_step;
    const double progress =
        (double)(self->run.step - first) / (double)rp_max(rp_plan_steps(&self->job.plan) - first, 1);
    return heed(self, rp_watch_look(&self->watch, &self->report.census, self->wrote_files, progress));
}

static bool is_interrupted(void *context)
{
    session *self = context;
    return rp_watch_peek(&self->watch, &self->report.census);
}

static rp_status take_step(session *self)
{
    const double before = self->run.time;
    const rp_status status = self->job.mode->step(self->simulation);
    if (status != RP_OK)
        return status;
    self->run.step++;
    if (self->job.mode->pace) {
        rp_job_pace(&self->job, self->run.step, self->run.time);
        self->report.particle_steps += self->run.time - before;
    } else {
        self->run.time += self->job.plan.dt;
        self->report.particle_steps += (double)self->report.census.particles;
    }
    update_end(self);
    self->report.cell_steps += (double)(self->report.census.cells + self->report.census.substep_cells);
    if (self->run.step % CENSUS_PERIOD == 0 || is_last_step(self))
        self->report.census = self->job.mode->census(self->simulation);
    if ((self->run.step % FINITE_PERIOD == 0 || is_last_step(self)) &&
        self->job.mode->check_finite(self->simulation) != RP_OK)
        return self->run.error.status;
    rp_health_watch(&self->job, &self->run, self->simulation, &self->report.census);
    if (write_due_outputs(self) != RP_OK)
        return RP_FAILED;
    return rp_health_act(&self->job, &self->run, self->simulation, &self->report, &self->noted);
}

/* One rank's times mislead if it mostly waits for others. Stages are matched by name to those of rank 0. */
static void average_timers(const rp_comm *comm, rp_timers *timers)
{
    char names[RP_MAX_STAGES][STAGE_NAME_SIZE] = {""};
    for (int stage = 0; stage < timers->count; stage++)
        snprintf(names[stage], STAGE_NAME_SIZE, "%s", timers->names[stage]);
    rp_comm_broadcast(comm, names, sizeof names);
    double means[RP_MAX_STAGES] = {0.0};
    for (int stage = 0; stage < RP_MAX_STAGES; stage++)
        for (int own = 0; own < timers->count; own++)
            if (strncmp(names[stage], timers->names[own], STAGE_NAME_SIZE - 1) == 0)
                means[stage] = timers->seconds[own] / comm->size;
    rp_comm_sum_reals(comm, means, RP_MAX_STAGES);
    if (comm->rank == 0)
        memcpy(timers->seconds, means, sizeof means);
}

static rp_status advance(session *self)
{
    self->table_bytes = rp_allocate(self->job.plan.output_count, sizeof *self->table_bytes);
    for (int i = 0; i < self->job.plan.output_count; i++)
        has_shrunk(self, i);
    rp_health_watch(&self->job, &self->run, self->simulation, &self->report.census);
    rp_watch_begin_steps(&self->watch); /* the first output shows how long later ones take */
    rp_status status = write_due_outputs(self);
    if (status == RP_OK && !is_last_step(self))
        status = heed(self, rp_watch_look_first(&self->watch, &self->report.census));
    rp_progress progress =
        rp_progress_start(self->run.step, rp_plan_steps(&self->job.plan), self->on_terminal);
    double status_written = rp_now();
    rp_balancer balancer = {.last_review = self->run.step};
    while (status == RP_OK && !is_last_step(self) && !self->report.stop_reason[0]) {
        status = rp_balance(&balancer, &self->job, &self->run, &self->simulation);
        if (status == RP_OK)
            status = take_step(self);
        if (status == RP_OK && !is_last_step(self))
            status = heed_signals_and_clock(self);
        if (status != RP_OK || !leads(self))
            continue;
        progress.steps = rp_max(rp_plan_steps(&self->job.plan), 1);
        if (self->job.shows_progress)
            rp_progress_show(&progress, self->run.step, self->run.time, rp_time_unit(&self->job.plan));
        if (rp_now() - status_written >= status_pause) {
            rp_status_update(&self->report);
            status_written = rp_now();
        }
    }
    rp_progress_end(&progress);
    if (status == RP_OK) /* the rows that lead up to a failure are wanted too, but its message comes first */
        status = write_held_rows(self, true);
    else
        rp_write_held_rows(self->run.held_rows, self->run.log, &(rp_error){0});
    rp_run_stage(&self->run, NULL);
    average_timers(&self->comm, &self->run.timers);
    return status == RP_OK ? RP_OK : RP_FAILED; /* too late to call it bad input */
}

static bool status_is_newer_than(struct timespec moment)
{
    struct stat file;
    return stat(RP_STATUS_PATH, &file) == 0 &&
           (file.st_mtim.tv_sec != moment.tv_sec ? file.st_mtim.tv_sec > moment.tv_sec
                                                 : file.st_mtim.tv_nsec > moment.tv_nsec);
}

/* For any one rank, or several. A run that fails before its first step must not leave the earlier run's
 * "finished". Returns whether this rank may write the status. */
static bool make_room_for_status(session *self)
{
    rp_error ignored = {0};
    if (self->phase == BUILDING && (status_is_newer_than(self->began) ||
                                    rp_paths_claim(&self->job.plan, &self->claim, &ignored) != RP_OK))
        return false;
    return self->phase == WRITING ||
           rp_earlier_move_aside(&self->job, &self->claim, &self->restart.from, &ignored) == RP_OK ||
           access(RP_STATUS_PATH, F_OK) != 0;
}

/* Several ranks may give up at once. The first to end ends the others, so those that cannot write wait for
 * it. */
static void give_up(void *context, const char *reason)
{
    session *self = context;
    if (self->phase == WRITING)
        rp_status_await_turn(&self->report, GRACE_SECONDS);
    rp_error error = {0};
    rp_fail(&error, RP_FAILED, "%s", reason);
    rp_log_error(&error);
    if (self->phase == READING)
        return;
    if (make_room_for_status(self))
        rp_status_end(&self->report, reason);
    else
        sleep(GRACE_SECONDS);
    fflush(stdout);
}

/* For rank 0. A finished run gives up its automatic checkpoint only once its output is on the disk, and its
 * status says that it has finished. */
static void end_status(session *self, rp_error *error)
{
    const rp_plan *plan = &self->job.plan;
    const bool has_finished = !self->report.stop_reason[0];
    if (has_finished && rp_series_is_automatic(plan, self->report.checkpoint)) {
        free(
            rp_ledger_draw_up(plan, self->run.step, self->run.time, self->report.checkpoint_step - 1, error));
        if (error->status != RP_OK)
            return;
        rp_report_without_automatic(&self->job, &self->report);
    }
    fail_on_status(rp_status_end(&self->report, NULL), error);
    if (has_finished && error->status == RP_OK)
        rp_series_prune_automatic(plan, INT64_MAX, self->job.unattended.restart);
}

static rp_status conclude(session *self, rp_status status)
{
    rp_error *error = &self->run.error;
    const bool has_run = status == RP_OK && !self->restart.is_finished;
    if (has_run) {
        if (leads(self))
            end_status(self, error);
        status = agree(self);
    }
    if (leads(self) && has_run && status == RP_OK)
        rp_log_times(&self->report);
    if (leads(self) && status == RP_FAILED && self->phase != READING && make_room_for_status(self))
        rp_status_end(&self->report, error->message);
    if (leads(self))
        rp_log_error(error);
    rp_paths_release(&self->claim, status == RP_BAD_INPUT);
    return status;
}

static void start_session(session *self, int word_count, char *const words[])
{
    rp_fatal_catch(give_up, self);
    rp_timers_switch(&self->run.timers, RP_STAGE_START_UP);
    clock_gettime(CLOCK_REALTIME, &self->began);
    self->on_terminal = rp_launcher_shows_terminal();
    self->job = rp_job_begin(word_count, words);
    rp_watch_catch(&self->job.unattended);
    self->comm = rp_backend_start_ranks(self->job.backend);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then reported like a full disk */
    self->run.comm = &self->comm;
    self->run.log = stdout;
    self->run.is_interrupted = is_interrupted;
    self->run.driver = self;
    self->report = (rp_report){.run = &self->run, .plan = &self->job.plan, .checkpoint_step = -1};
}

static rp_status simulate(session *self)
{
    rp_status status = build(self);
    if (status == RP_OK)
        status = start_writing(self);
    return status == RP_OK ? advance(self) : status;
}

static rp_status postprocess(session *self)
{
    if (leads(self))
        rp_postprocess(&self->job, &self->run.error);
    return agree(self);
}

rp_status rp_run_deck(int word_count, char *const words[], bool resumes)
{
    const double began = rp_now();
    rp_watch_catch_early();
    session *self = &(session){0};
    start_session(self, word_count, words);
    rp_job_complete(&self->job, resumes);
    self->comm.files = self->job.unattended.files;
    self->run.memory_check = self->job.unattended.memory_check;
    self->watch = rp_watch_start(&self->comm, &self->job.unattended, began);
    rp_status status = accept_deck(self);
    if (status == RP_OK)
        status = choose_start(self);
    if (status == RP_OK && !self->restart.is_finished)
        status = simulate(self);
    else if (status == RP_OK && self->restart.postprocesses)
        status = postprocess(self);
    status = conclude(self, status);
    rp_fatal_release();
    self->job.mode->destroy(self->simulation);
    rp_spool_destroy(self->run.spool);
    rp_held_rows_destroy(self->run.held_rows);
    if (self->run.device)
        self->run.device->destroy(self->run.device);
    free(self->autosaver.sizes);
    free(self->table_bytes);
    free(self->report.request);
    rp_restart_release(&self->restart);
    rp_job_release(&self->job);
    rp_comm_release(&self->comm);
    rp_ranks_stop();
    return status;
}
