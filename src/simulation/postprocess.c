/* postprocess.c: writing the derived outputs again, from the files of an earlier run. */
#include "results.h"

#include <stdlib.h>

/* Returns a plan with only the derived outputs. Release its outputs with free. */
static rp_plan derived_part(const rp_plan *plan)
{
    rp_output *outputs = rp_allocate(plan->output_count, sizeof *outputs);
    rp_plan derived = {.outputs = outputs, .own = plan->own};
    for (int i = 0; i < plan->output_count; i++)
        if (plan->outputs[i].is_derived)
            outputs[derived.output_count++] = plan->outputs[i];
    return derived;
}

static void update_request(const rp_job *job, rp_error *error)
{
    RP_SCOPED char *before = rp_status_request(&job->plan, error);
    if (!before)
        return;
    RP_SCOPED char *now = rp_request_after_postprocessing(job, before);
    rp_status_set_request(&job->plan, now, error);
}

/* A finished run without a request is of version 0.1.0, and had the grid of that version's defaults. */
static void take_runs_defaults(rp_job *job, rp_error *error)
{
    RP_SCOPED char *request = rp_status_request(&job->plan, error);
    if (!request && rp_status_read(&job->plan, error).is_finished)
        rp_job_keep_defaults(job, "");
}

rp_status rp_postprocess(rp_job *job, rp_error *error)
{
    take_runs_defaults(job, error);
    if (rp_job_print_errors(job) != RP_OK)
        return rp_fail(error, RP_BAD_INPUT, "the deck is not that of the run that has finished here.");
    const rp_plan derived = derived_part(&job->plan);
    rp_folder_lock lock = {0};
    if (derived.output_count == 0)
        rp_fail(error, RP_BAD_INPUT,
                "there is nothing to work out from the files of %s. That takes a relativity run with "
                "waves.radii.",
                job->options.deck_path);
    else if (job->mode->check_postprocessing(job->config, error) != RP_OK)
        error->status = RP_BAD_INPUT;
    else if (rp_paths_lock(&derived, &lock, error) == RP_OK &&
             rp_back_up_tables(&derived, job->log, error) == RP_OK &&
             job->mode->postprocess(job->config, job->log, error) == RP_OK)
        update_request(job, error);
    for (int i = 0; i < derived.output_count && error->status == RP_OK; i++)
        fprintf(job->log, "Wrote %s\n", derived.outputs[i].path);
    rp_paths_unlock(&lock, error->status == RP_BAD_INPUT);
    free((void *)derived.outputs);
    return error->status;
}
