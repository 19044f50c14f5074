/* module.c: the diagnostics' hooks. */
#include "coasting.h"
#include "diagnostics.h"
#include "plasma/configure.h"
#include "plasma/diagnostics/back_transformed/back_transformed.h"
#include "plasma/diagnostics/reduced/config.h"
#include "plasma/diagnostics/reduced/reduced.h"
#include "plasma/walls/walls.h"

static void configure(rp_config_reader *reader)
{
    rp_plasma_config *config = reader->config;
    rp_read_diagnostics(reader->deck, config, reader->plan, reader->species_known);
    reader->plan->output_count = config->diagnostic_count;
    reader->plan->outputs = config->outputs;
    if (rp_has_snapshots(config))
        config->sums_density_each_step = config->saves_spooled_rows = true;
    for (const rp_diagnostic_config *output = config->diagnostics;
         output < config->diagnostics + config->diagnostic_count; output++) {
        if (output->kind == RP_DIAGNOSTIC_SNAPSHOTS)
            reader->output_steps = rp_max(reader->output_steps, output->filling_steps);
        for (int i = 0; output->kind == RP_DIAGNOSTIC_FULL && i < output->field_count; i++)
            reader->dumps_current |= output->fields[i].kind == RP_PLOT_CURRENT;
    }
}

static void note(rp_config_reader *reader)
{
    rp_note_unfinished_snapshots(reader->deck, reader->config);
    rp_note_particle_differences(reader->deck, reader->config);
}

static void memory(const rp_memory_inputs *run, rp_memory_tally *tally)
{
    for (int output = 0; output < run->config->diagnostic_count; output++) {
        const rp_reduced_config *table = run->config->diagnostics[output].reduced;
        rp_add_passing(tally, rp_output_need(run, output, &tally->lasting));
        tally->uses_hdf5 |= !table || table->type == RP_TABLE_HISTOGRAM_2D;
    }
}

static void create(rp_plasma *plasma)
{
    rp_prepare_snapshots(plasma);
    if (plasma->restoring)
        rp_tables_create_empty(plasma);
}

static void list_state(rp_plasma *plasma)
{
    rp_list_tables(plasma);
    rp_list_scraped(plasma);
    rp_list_snapshots(plasma);
}

static void resume(rp_plasma *plasma)
{
    rp_tables_resume(plasma);
}

static void destroy(rp_plasma *plasma)
{
    rp_tables_destroy(plasma);
    rp_scraped_destroy(plasma);
}

static void begin_step(rp_plasma *plasma)
{
    if (plasma->run->step == 0)
        rp_take_first_slices(plasma);
}

static void before_push(rp_plasma *plasma)
{
    rp_catch_crossing_particles(plasma, &plasma->kick);
}

static void end_step(rp_plasma *plasma)
{
    rp_take_slices(plasma, plasma->shift);
    rp_tables_integrate_step(plasma);
}

rp_status rp_write_output(rp_plasma *plasma, int output)
{
    const rp_diagnostic_config *diagnostic = &plasma->config->diagnostics[output];
    if (diagnostic->kind == RP_DIAGNOSTIC_SCRAPING)
        return rp_write_scraped(plasma, output);
    if (diagnostic->kind == RP_DIAGNOSTIC_SNAPSHOTS)
        return rp_write_snapshots(plasma, output);
    if (diagnostic->kind == RP_DIAGNOSTIC_FULL)
        return rp_write_dump(plasma, diagnostic);
    return rp_write_table(plasma, output);
}

const rp_plasma_module rp_diagnostics_module = {
    .keys = RP_KEY_TABLES(&rp_diagnostic_keys, &rp_full_diagnostic_keys, &rp_plotted_field_keys,
                          &rp_plotted_region_keys, &rp_snapshot_keys, &rp_reduced_diagnostic_keys,
                          &rp_probe_keys, &rp_histogram_keys),
    .configure = {[RP_AFTER_PATCHES] = configure, [RP_AFTER_ALL] = note},
    .memory = memory,
    .particle_absorbed = rp_scrape,
    .create = create,
    .start = rp_tables_create,
    .list_state = list_state,
    .resume = resume,
    .destroy = destroy,
    .begin_step = begin_step,
    .before_push = before_push,
    .end_step = end_step};
