/* checkpoints.c: writing a run's checkpoints: those of the deck, those at a stop, and the automatic ones. */
#include "simulation.h"

#include "rapidity/table.h"

#include <stdlib.h>
#include <sys/statvfs.h>

static bool is_due(const rp_plan *plan, const rp_checkpoint_series *series, int64_t step, double time)
{
    return rp_intervals_contain(&series->intervals, step) ||
           (series->at_end && rp_plan_ends(plan, step, time));
}

bool rp_checkpoint_is_due(const rp_plan *plan, int64_t step, double time)
{
    for (int i = 0; i < plan->checkpoint_count; i++)
        if (is_due(plan, &plan->checkpoints[i], step, time))
            return true;
    return false;
}

/* Collective. Automatic checkpoints are not subject to rapidity.keep_checkpoints. */
static void save_to(rp_simulation *self, const rp_checkpoint_series *series,
                    const rp_checkpoint_header *header, const rp_state *state, rp_error *error)
{
    RP_SCOPED char *path = rp_series_path(series, header->step);
    if (rp_checkpoint_write(&self->comm, path, header, state, error) == RP_OK) {
        rp_report_checkpoint(&self->report, path, header->step);
        if (rp_is_root(self)) {
            rp_status_update(&self->report);
            if (self->job.batch.kept_checkpoints > 0 && series != &self->job.automatic)
                rp_series_prune(&self->job, series, header->step, self->job.batch.kept_checkpoints, NULL);
            rp_series_prune_automatic(&self->job, header->step);
        }
    }
}

/* Collective. Only rank 0's header gets the deck and the offsets of the outputs. */
static rp_checkpoint_header make_header(const rp_job *job, const rp_report *report, rp_error *error)
{
    const rp_run *run = report->run;
    rp_checkpoint_header header = {.step = run->step,
                                   .planned_steps = rp_plan_steps(&job->plan),
                                   .initial_particles = report->initial_particles,
                                   .time = run->time,
                                   .lineage = report->lineage,
                                   .settings = job->settings};
    if (run->comm->rank == 0) {
        rp_row_buffer_flush(run->row_buffer, run->log, error);
        header.deck = rp_deck_flatten(job->deck);
        /* A restart may have written dumps at the step of its checkpoint. */
        header.outputs =
            rp_offsets_record(&job->plan, run->step, run->time, report->checkpoint_step - 1, error);
    }
    return header;
}

static void release_header(const rp_checkpoint_header *header)
{
    free((void *)header->outputs);
    free((void *)header->deck);
}

static void save_due_series(rp_simulation *self)
{
    const rp_plan *plan = &self->job.plan;
    rp_run *run = &self->run;
    const rp_checkpoint_header header = make_header(&self->job, &self->report, &run->error);
    if (rp_agree(self) == RP_OK) {
        const rp_state *state = self->job.mode->state(self->state);
        for (int i = 0; i < plan->checkpoint_count && run->error.status == RP_OK; i++)
            if (is_due(plan, &plan->checkpoints[i], run->step, run->time))
                save_to(self, &plan->checkpoints[i], &header, state, &run->error);
        if (!rp_checkpoint_is_due(plan, run->step, run->time))
            save_to(self, rp_series_for_stops(plan), &header, state, &run->error);
    }
    release_header(&header);
}

void rp_report_without_automatic(rp_simulation *self)
{
    if (!rp_series_is_automatic(&self->job, self->report.checkpoint))
        return;
    rp_error ignored = {0}; /* the status then names no checkpoint, and --resume still finds them */
    RP_SCOPED_SAVED_LIST list = rp_series_find(&self->job, &ignored);
    rp_report_checkpoint(&self->report, "", -1);
    for (int64_t i = list.count - 1; i >= 0; i--)
        if (!rp_series_is_automatic(&self->job, list.items[i].path))
            rp_report_checkpoint(&self->report, list.items[i].path, list.items[i].step);
}

/* Collective. Returns a checkpoint's bytes, with a generous allowance for HDF5's own records. */
static double bytes_of(const rp_comm *comm, const rp_state *state)
{
    double words = 0.0;
    for (const rp_patch_item *item = state->patch_items; item < state->patch_items + state->patch_item_count;
         item++)
        for (int patch = 0; patch < state->mesh->patch_count; patch++)
            words += 1.0 + (double)item->count(item->context, patch) * item->width;
    rp_comm_sum_reals(comm, &words, 1);
    for (int i = 0; i < state->shared_count; i++)
        words += (double)state->shared[i].count;
    return 1.05 * sizeof(double) * words + 0x1p20;
}

static double free_bytes_beside(const rp_checkpoint_series *series)
{
    RP_SCOPED char *first = rp_series_path(series, 0), *folder = rp_folder_of(first);
    struct statvfs disk;
    const bool is_known = statvfs(folder, &disk) == 0 && disk.f_blocks > 0;
    return is_known ? (double)disk.f_bavail * (double)disk.f_frsize : INFINITY;
}

/* For rank 0. Fails if the disk has no room for an automatic checkpoint; not every file system can reserve
 * space, and there a full disk would end the run. If the run's output fits only without an automatic
 * checkpoint, this also removes the previous one. */
static void check_room(rp_simulation *self, double bytes, rp_error *problem)
{
    const rp_job *job = &self->job;
    if (!self->output_sizes)
        self->output_sizes = rp_forecast_sizes(job, self->nowhere);
    const double output = rp_bytes_to_come(job, self->output_sizes, self->run.step),
                 room = free_bytes_beside(&job->automatic),
                 room_without = room + (rp_series_is_automatic(job, self->report.checkpoint) ? bytes : 0.0);
    if (bytes <= room_without && output <= room_without && output > room_without - bytes) {
        rp_report_without_automatic(self);
        rp_status_update(&self->report);
        rp_series_prune_automatic(job, INT64_MAX);
        rp_fail(problem, RP_FAILED, "the run's output needs the room that is left on the disk.");
    } else if (room < bytes) {
        rp_fail(problem, RP_FAILED, "it needs %.3g GB, and the disk has %.3g GB left.", 1e-9 * bytes,
                1e-9 * room);
    }
}

static void save_automatic(rp_simulation *self)
{
    const rp_state *state = self->job.mode->state(self->state);
    const double bytes = bytes_of(&self->comm, state);
    rp_error problem = {0};
    if (rp_is_root(self))
        check_room(self, bytes, &problem);
    if (rp_comm_agree(&self->comm, &problem) == RP_OK) {
        const rp_checkpoint_header header = make_header(&self->job, &self->report, &problem);
        if (rp_comm_agree(&self->comm, &problem) == RP_OK)
            save_to(self, &self->job.automatic, &header, state, &problem);
        release_header(&header);
    }
    if (problem.status != RP_OK && !self->noted.skipped_autosave && rp_is_root(self)) {
        fprintf(self->run.log, "Note: the run goes on without an automatic checkpoint at step %lld: %s\n",
                (long long)self->run.step, problem.message);
        fflush(self->run.log);
    }
    self->noted.skipped_autosave = problem.status != RP_OK;
}

rp_status rp_save(rp_simulation *self, bool is_automatic)
{
    if (self->report.checkpoint_step == self->run.step)
        return RP_OK;
    const double started = rp_now();
    rp_run_stage(&self->run, RP_STAGE_OUTPUT);
    if (self->job.mode->check_finite(self->state) != RP_OK)
        return self->run.error.status;
    if (is_automatic)
        save_automatic(self);
    else
        save_due_series(self);
    rp_monitor_note_saving(&self->monitor, rp_now() - started,
                           self->report.checkpoint_step == self->run.step);
    return is_automatic ? RP_OK : self->run.error.status;
}
