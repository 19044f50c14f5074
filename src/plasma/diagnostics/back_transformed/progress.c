/* progress.c: how far the snapshots have come at a step. */
#include "back_transformed.h"

int64_t rp_final_step(const rp_plasma_config *config)
{
    const double by_time = fmax(ceil(config->stop_time / config->dt - 1e-3), 0.0);
    return by_time < (double)config->max_step ? (int64_t)by_time : config->max_step;
}

/* Slices that only round up its length lie behind the window, and stay empty in any case. */
int64_t rp_missing_slices(const rp_diagnostic_config *diagnostic, int number, int64_t step)
{
    const rp_snapshot *snapshot = &diagnostic->snapshots[number];
    if (step >= snapshot->last_step || step * diagnostic->slices_per_step >= snapshot->exit_tick)
        return 0;
    return rp_min(snapshot->last_tick - step * diagnostic->slices_per_step, diagnostic->slice_count);
}

bool rp_is_snapshot_written(const rp_plasma_config *config, int output, int number, int64_t final_step)
{
    const rp_diagnostic_config *diagnostic = &config->diagnostics[output];
    if (final_step == 0)
        return false;
    return final_step >= diagnostic->snapshots[number].last_step ||
           (config->outputs[output].at_end &&
            rp_missing_slices(diagnostic, number, final_step) < diagnostic->slice_count);
}
