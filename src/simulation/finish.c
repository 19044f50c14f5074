/* finish.c: the end of a run, whether it has succeeded or failed: the last rows, the status and the times. */
#include "simulation.h"

#include "rapidity/table.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GRACE_SECONDS = 5, STAGE_NAME_SIZE = 64 };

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

static rp_status end_steps(rp_simulation *self)
{
    rp_status status = self->status == RP_OK ? rp_begin_steps(self) : self->status;
    if (status == RP_OK && !self->report.stop_reason[0] && !rp_is_last_step(self))
        status = rp_apply_decision(self, (rp_decision){.stop_reason = "the library's caller"});
    if (status == RP_OK)
        status = rp_flush_rows(self, true);
    else /* the rows that lead up to a failure are wanted too, but their own failure must not hide it */
        rp_row_buffer_flush(self->run.row_buffer, self->run.log, &(rp_error){0});
    rp_run_stage(&self->run, NULL);
    average_timers(&self->comm, &self->run.timers);
    return status == RP_OK ? RP_OK : RP_FAILED;
}

static bool is_newer_than(const char *path, struct timespec moment)
{
    struct stat file;
    return stat(path, &file) == 0 &&
           (file.st_mtim.tv_sec != moment.tv_sec ? file.st_mtim.tv_sec > moment.tv_sec
                                                 : file.st_mtim.tv_nsec > moment.tv_nsec);
}

/* A run that fails before its first step must not leave the earlier run's "finished" in status.json, so this
 * moves the earlier results aside. Any number of ranks may call it. Returns whether this rank may write. */
static bool make_room_for_status(rp_simulation *self)
{
    const rp_plan *plan = &self->job.plan;
    rp_error ignored = {0};
    if (self->phase == RP_BUILDING && (is_newer_than(plan->own.status, self->opened) ||
                                       rp_paths_lock(plan, &self->lock, &ignored) != RP_OK))
        return false;
    return self->phase == RP_WRITING ||
           rp_back_up_results(&self->job, &self->lock, &self->restart.from, &ignored) == RP_OK ||
           access(plan->own.status, F_OK) != 0;
}

/* Several ranks may fail at once. The first to end ends the others, so those that cannot write the status
 * wait for the one that can. */
void rp_simulation_report_fatal(rp_simulation *self, const char *message)
{
    if (!self || !message)
        return;
    if (self->phase == RP_WRITING)
        rp_status_await_turn(&self->report, GRACE_SECONDS);
    rp_error error = {0};
    rp_fail(&error, RP_FAILED, "%s", message);
    rp_log_error(&self->job, &error);
    if (self->phase == RP_READING)
        return;
    if (make_room_for_status(self))
        rp_status_end(&self->report, message, &error);
    else
        sleep(GRACE_SECONDS);
    fflush(self->run.log);
}

/* For rank 0. A finished run removes its automatic checkpoint only once its output is on the disk, and its
 * status says that it has finished. */
static void record_success(rp_simulation *self, rp_error *error)
{
    const rp_plan *plan = &self->job.plan;
    const bool has_finished = !self->report.stop_reason[0];
    if (has_finished && rp_series_is_automatic(&self->job, self->report.checkpoint)) {
        free(
            rp_offsets_record(plan, self->run.step, self->run.time, self->report.checkpoint_step - 1, error));
        if (error->status != RP_OK)
            return;
        rp_report_without_automatic(self);
    }
    rp_status_end(&self->report, NULL, error);
    if (has_finished && error->status == RP_OK)
        rp_series_prune_automatic(&self->job, INT64_MAX);
}

static rp_status finish(rp_simulation *self)
{
    rp_error *error = &self->run.error;
    rp_status status = self->phase == RP_WRITING ? end_steps(self) : self->status;
    if (self->phase == RP_WRITING && status == RP_OK) {
        if (rp_is_root(self))
            record_success(self, error);
        status = rp_agree(self);
        if (rp_is_root(self) && status == RP_OK)
            rp_log_times(&self->report);
    }
    if (rp_is_root(self) && status == RP_FAILED && self->phase != RP_READING && make_room_for_status(self))
        rp_status_end(&self->report, error->message, &(rp_error){0});
    if (rp_is_root(self))
        rp_log_error(&self->job, error);
    rp_paths_unlock(&self->lock, status == RP_BAD_INPUT);
    return status;
}

rp_result rp_simulation_finish(rp_simulation *self)
{
    if (!self || !self->is_started || self->running_hook != RP_HOOK_COUNT)
        return rp_require_idle(self);
    if (self->is_finished)
        return (rp_result)self->status;
    rp_enter_library(&self->caller);
    const rp_status status = finish(self);
    self->is_finished = true;
    return rp_end_call(self, status);
}
