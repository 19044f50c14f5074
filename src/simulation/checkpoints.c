/* checkpoints.c: writing a run's checkpoints: those of the deck, those at a stop, and the automatic ones. */
#include "checkpoints.h"

#include "check.h"
#include "offsets.h"
#include "rapidity/checkpoint.h"
#include "rapidity/files.h"
#include "rapidity/table.h"
#include "series.h"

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

/* Collective. `kept` is as for rp_series_prune. */
static void save_to(const rp_job *job, const rp_checkpoint_series *series, int64_t kept,
                    const rp_checkpoint_header *header, const rp_state *state, rp_report *report,
                    rp_error *error)
{
    const rp_comm *comm = report->run->comm;
    char *path = rp_series_path(series, header->step);
    if (rp_checkpoint_write(comm, path, header, state, error) == RP_OK) {
        rp_report_checkpoint(report, path, header->step);
        if (comm->rank == 0) {
            rp_status_update(report);
            rp_series_prune(job, series, header->step, kept);
            rp_series_prune_automatic(job, header->step);
        }
    }
    free(path);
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

rp_status rp_save(const rp_job *job, rp_run *run, void *simulation, rp_report *report)
{
    const rp_plan *plan = &job->plan;
    const int64_t kept = job->batch.kept_checkpoints;
    rp_error *error = &run->error;
    rp_run_stage(run, RP_STAGE_OUTPUT);
    if (job->mode->check_finite(simulation) != RP_OK)
        return error->status;
    const rp_checkpoint_header header = make_header(job, report, error);
    if (rp_comm_agree(run->comm, error) == RP_OK) {
        const rp_state *state = job->mode->state(simulation);
        for (int i = 0; i < plan->checkpoint_count && error->status == RP_OK; i++)
            if (is_due(plan, &plan->checkpoints[i], run->step, run->time))
                save_to(job, &plan->checkpoints[i], kept, &header, state, report, error);
        if (!rp_checkpoint_is_due(plan, run->step, run->time))
            save_to(job, rp_series_for_stops(plan), kept, &header, state, report, error);
    }
    release_header(&header);
    return error->status;
}

void rp_report_without_automatic(const rp_job *job, rp_report *report)
{
    if (!rp_series_is_automatic(&job->plan, report->checkpoint))
        return;
    rp_error ignored = {0}; /* the status then names no checkpoint, and --resume still finds them */
    rp_saved_list list = rp_series_find(&job->plan, &ignored);
    rp_report_checkpoint(report, "", -1);
    for (int64_t i = list.count - 1; i >= 0; i--)
        if (!rp_series_is_automatic(&job->plan, list.items[i].path))
            rp_report_checkpoint(report, list.items[i].path, list.items[i].step);
    rp_saved_release(&list);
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
    char *first = rp_series_path(series, 0), *folder = rp_folder_of(first);
    struct statvfs disk;
    const bool is_known = statvfs(folder, &disk) == 0 && disk.f_blocks > 0;
    free(folder);
    free(first);
    return is_known ? (double)disk.f_bavail * (double)disk.f_frsize : INFINITY;
}

/* For rank 0. Fails if the disk has no room for an automatic checkpoint; not every file system can reserve
 * space, and there a full disk would end the run. If the run's output fits only without an automatic
 * checkpoint, this also removes the previous one. */
static void check_room(rp_autosaver *saver, const rp_job *job, const rp_checkpoint_series *series,
                       double bytes, rp_report *report, rp_error *problem)
{
    if (!saver->sizes)
        saver->sizes = rp_forecast_sizes(job);
    const double output = rp_bytes_to_come(job, saver->sizes, report->run->step),
                 room = free_bytes_beside(series),
                 room_without = room + (rp_series_is_automatic(&job->plan, report->checkpoint) ? bytes : 0.0);
    if (bytes <= room_without && output <= room_without && output > room_without - bytes) {
        rp_report_without_automatic(job, report);
        rp_status_update(report);
        rp_series_prune_automatic(job, INT64_MAX);
        rp_fail(problem, RP_FAILED, "the run's output needs the room that is left on the disk.");
    } else if (room < bytes) {
        rp_fail(problem, RP_FAILED, "it needs %.3g GB, and the disk has %.3g GB left.", 1e-9 * bytes,
                1e-9 * room);
    }
}

rp_status rp_autosave(rp_autosaver *saver, const rp_job *job, rp_run *run, void *simulation,
                      rp_report *report)
{
    rp_run_stage(run, RP_STAGE_OUTPUT);
    if (job->mode->check_finite(simulation) != RP_OK)
        return run->error.status;
    const rp_checkpoint_series series = rp_series_automatic(&job->plan);
    const rp_state *state = job->mode->state(simulation);
    const double bytes = bytes_of(run->comm, state);
    rp_error problem = {0};
    if (run->comm->rank == 0)
        check_room(saver, job, &series, bytes, report, &problem);
    if (rp_comm_agree(run->comm, &problem) == RP_OK) {
        const rp_checkpoint_header header = make_header(job, report, &problem);
        if (rp_comm_agree(run->comm, &problem) == RP_OK)
            save_to(job, &series, 0, &header, state, report, &problem);
        release_header(&header);
    }
    if (problem.status != RP_OK && !saver->has_complained && run->comm->rank == 0) {
        fprintf(run->log, "Note: the run goes on without an automatic checkpoint at step %lld: %s\n",
                (long long)run->step, problem.message);
        fflush(run->log);
    }
    saver->has_complained = problem.status != RP_OK;
    free((void *)series.prefix);
    return RP_OK;
}
