/* back_transformed.c: the module, how far the snapshots have come at a step, and their forecast. */
#include "btd.h"

static int64_t final_step(const rp_plasma_config *config)
{
    const double by_time = fmax(ceil(config->stop_time / config->dt - 1e-3), 0.0);
    return by_time < (double)config->max_step ? (int64_t)by_time : config->max_step;
}

/* The slices that only round up a snapshot's length lie behind the domain, and stay empty in any case. */
int64_t rp_missing_slices(const rp_btd *btd, int number, int64_t step)
{
    const rp_snapshot *snapshot = &btd->snapshots[number];
    if (step >= snapshot->last_step || step * btd->slices_per_step >= snapshot->exit_tick)
        return 0;
    return rp_min(snapshot->last_tick - step * btd->slices_per_step, btd->slice_count);
}

bool rp_is_snapshot_written(const rp_btd *btd, int number, int64_t final_step)
{
    if (final_step == 0)
        return false;
    return final_step >= btd->snapshots[number].last_step ||
           (btd->series.diagnostic.output->at_end &&
            rp_missing_slices(btd, number, final_step) < btd->slice_count);
}

static void note(const void *self, const rp_config_reader *reader)
{
    const rp_btd *btd = self;
    const int64_t steps = final_step(reader->config);
    int written = 0, partial = 0;
    for (int number = 0; number < btd->snapshot_count; number++)
        if (rp_is_snapshot_written(btd, number, steps)) {
            written++;
            partial += rp_missing_slices(btd, number, steps) > 0;
        }
    if (written - partial < btd->snapshot_count)
        rp_deck_note(
            reader->deck,
            "the snapshots of %s need %lld steps, but the run has %lld: of %d, %d will be incomplete "
            "and %d missing. Set warpx.compute_max_step_from_btd = 1 to fill them all.",
            btd->series.diagnostic.output->name, (long long)btd->filling_steps, (long long)steps,
            btd->snapshot_count, partial, btd->snapshot_count - written);
    rp_note_difference(reader->deck, btd->series.field_count > 0,
                       "%s centres its slices where they are taken, and has rho and jz at the rear from "
                       "after the window's shift",
                       btd->series.diagnostic.output->name);
}

/* Assembly holds one field of a snapshot and its packed copy, and a batch of rows in about 32 words each. The
 * work space for the charge density is kept from step to step, and all diagnostics share it. */
static void memory(const void *self, const rp_memory_inputs *run, rp_memory_tally *tally)
{
    const rp_btd *btd = self;
    const double slices = btd->series.field_count ? (double)btd->slice_count / run->ranks : 0.0;
    const double cells = slices * (double)rp_cells_per_slice(run->config, btd);
    const double words = cells + fmin(cells, RP_DUMP_ROUND_CELLS) + 32.0 * RP_ASSEMBLY_ROWS;
    rp_add_passing(tally, rp_on_host(words * sizeof(double)));
    if (self == rp_next_diagnostic(run->config, &rp_back_transformed_kind, NULL))
        rp_add_lasting(tally, rp_on_device(RP_WORK_SPACE_ARRAYS * run->component));
}

static rp_output_size file_size(const void *self, const rp_memory_inputs *run)
{
    const rp_btd *btd = self;
    const rp_box *cells = &btd->series.region.cells;
    const int z = run->config->grid.dims - 1;
    rp_output_size size = rp_size_of_dump(run, &btd->series, true,
                                          (double)btd->slice_count / (double)(cells->hi[z] - cells->lo[z]));
    size.is_counted = true;
    for (int number = 0; number < btd->snapshot_count; number++)
        size.files += rp_is_snapshot_written(btd, number, final_step(run->config));
    return size;
}

const rp_diagnostic_kind rp_back_transformed_kind = {sizeof(rp_btd), rp_configure_btd, note,
                                                     memory,         file_size,        rp_write_snapshots};

/* A checkpoint holds the filled parts of the unfinished snapshots. This adds their mean over the run. */
static void forecast_checkpoint(const rp_memory_inputs *run, rp_forecast *forecast)
{
    enum { SAMPLED_STEPS = 32, HEAD_WORDS = sizeof(rp_cell_row) / sizeof(double) };
    RP_EACH_DIAGNOSTIC(rp_btd, btd, run->config, &rp_back_transformed_kind) {
        double snapshots = 0.0;
        for (int i = 0; i < SAMPLED_STEPS; i++) {
            const int64_t step = (int64_t)((i + 0.5) / SAMPLED_STEPS * (double)final_step(run->config));
            for (int number = 0; number < btd->snapshot_count; number++)
                if (step < btd->snapshots[number].last_step)
                    snapshots += fmax(0.0, 1.0 - (double)rp_missing_slices(btd, number, step) /
                                                     (double)btd->slice_count);
        }
        const int fields = btd->series.field_count;
        const double overhead = fields ? 1.0 + (double)HEAD_WORDS / fields : 1.0;
        forecast->checkpoint.bytes +=
            snapshots / SAMPLED_STEPS * overhead * forecast->outputs[btd->series.diagnostic.index].bytes;
    }
}

/* The spool belongs to the run, since it outlasts a move of the patches. */
static void create(rp_plasma *plasma)
{
    rp_run *run = plasma->run;
    const rp_diagnostic *first = rp_next_diagnostic(plasma->config, &rp_back_transformed_kind, NULL);
    if (plasma->level.mesh->patch_count == 0) { /* any rows have left with the last patches */
        rp_spool_destroy(run->spool);
        run->spool = NULL;
    }
    if (first && !run->spool)
        run->spool = rp_spool_create(first->output->path);
}

static void destroy(rp_plasma *plasma)
{
    rp_work_space_destroy(plasma, rp_btd_charge(plasma));
}

const rp_plasma_module rp_back_transformed_module = {.keys = RP_KEY_TABLES(&rp_btd_keys),
                                                     .forecast = forecast_checkpoint,
                                                     .state_size = sizeof(rp_work_space),
                                                     .create = create,
                                                     .destroy = destroy,
                                                     .list_state = rp_list_snapshots,
                                                     .begin_step = rp_capture_initial_fields,
                                                     .before_push = rp_capture_particles,
                                                     .end_step = rp_capture_fields};
