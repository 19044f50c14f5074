#include "saving.h"

#include "ledger.h"
#include "rapidity/checkpoint.h"
#include "series.h"

#include <stdlib.h>

static bool is_due(const rp_plan *plan, const rp_checkpoint_series *series, int64_t step, double time)
{
    return rp_intervals_contain(&series->intervals, step) ||
           (series->at_end && rp_plan_ends(plan, step, time));
}

bool rp_saving_is_due(const rp_plan *plan, int64_t step, double time)
{
    for (int i = 0; i < plan->checkpoint_count; i++)
        if (is_due(plan, &plan->checkpoints[i], step, time))
            return true;
    return false;
}

static void save_to(const rp_job *job, const rp_checkpoint_series *series, const rp_checkpoint_header *header,
                    const rp_state *state, rp_run *run, rp_report *report)
{
    char *path = rp_series_path(series, run->step);
    if (rp_checkpoint_write(run->comm, path, header, state, &run->error) == RP_OK) {
        rp_report_checkpoint(report, path, run->step);
        if (run->comm->rank == 0) {
            rp_status_update(report);
            rp_series_prune(&job->plan, series, run->step, job->unattended.kept_checkpoints);
        }
    }
    free(path);
}

rp_status rp_save(const rp_job *job, rp_run *run, void *simulation, rp_report *report)
{
    const rp_plan *plan = &job->plan;
    rp_run_stage(run, RP_STAGE_OUTPUT);
    if (job->mode->check_finite(simulation) != RP_OK)
        return run->error.status;
    char *deck = NULL, *ledger = NULL;
    if (run->comm->rank == 0) {
        deck = rp_deck_flatten(job->deck);
        /* A restart may have written dumps at the step of its checkpoint. */
        ledger = rp_ledger_draw_up(plan, run->step, run->time, report->checkpoint_step - 1, &run->error);
    }
    const rp_checkpoint_header header = {.step = run->step,
                                         .planned_steps = rp_plan_steps(plan),
                                         .initial_particles = report->initial_particles,
                                         .time = run->time,
                                         .lineage = report->lineage,
                                         .deck = deck,
                                         .settings = job->settings,
                                         .outputs = ledger};
    if (rp_comm_agree(run->comm, &run->error) == RP_OK) {
        const rp_state *state = job->mode->state(simulation);
        for (int i = 0; i < plan->checkpoint_count && run->error.status == RP_OK; i++)
            if (is_due(plan, &plan->checkpoints[i], run->step, run->time))
                save_to(job, &plan->checkpoints[i], &header, state, run, report);
        if (!rp_saving_is_due(plan, run->step, run->time))
            save_to(job, rp_series_for_stops(plan), &header, state, run, report);
    }
    free(ledger);
    free(deck);
    return run->error.status;
}
