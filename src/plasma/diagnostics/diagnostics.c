/* diagnostics.c: the list of a deck's diagnostics. Each is read, sized and written by its kind. */
#include "diagnostic.h"

#include "rapidity/series_keys.h"

enum { REDUCED_NAMES, SYNCHRONISE };
static const rp_key keys[] = {
    [REDUCED_NAMES] = {"warpx.reduced_diags_names", RP_KEY_NAMES,
                       .help = "The tables, named with letters, digits, _ and -."},
    [SYNCHRONISE] = {"warpx.synchronize_velocity_for_diagnostics", RP_KEY_SWITCH, .default_value = "1",
                     .help = "Write momenta at the time of the positions, not half a step earlier."},
};
static const rp_key_table table = RP_OUTPUT_KEY_TABLE("Output", keys);

static const rp_diagnostic_kind *const series_kinds[] = {&rp_full_kind, &rp_scraping_kind,
                                                         &rp_back_transformed_kind};
const rp_key rp_diagnostic_type_key = {
    "<diag>.diag_type",
    RP_KEY_CHOICE,
    .choices = "Full BoundaryScraping BackTransformed",
    .defines_prefix = true,
    .unsupported = "TimeAveraged",
    .help = "Fields and live particles; absorbed particles; or the lab's view of a boosted frame."};
static const rp_key_table type_table = {"Fields and particles in openPMD", &rp_diagnostic_type_key, 1,
                                        .may_change = true};

/* For each patch of the grid, writing takes tables of counts, offsets and bounds on every rank. */
static const double bytes_per_patch = 150.0;

extern const rp_plasma_module rp_diagnostics_module;

const rp_diagnostics_config *rp_diagnostics_of(const rp_plasma_config *config)
{
    return rp_module_config(config, &rp_diagnostics_module);
}

const void *rp_next_diagnostic(const rp_plasma_config *config, const rp_diagnostic_kind *kind,
                               const void *previous)
{
    const rp_diagnostics_config *all = rp_diagnostics_of(config);
    for (int i = previous ? ((const rp_diagnostic *)previous)->index + 1 : 0; i < all->count; i++)
        if (all->items[i]->kind == kind)
            return all->items[i];
    return NULL;
}

int rp_find_output_species(const rp_config_reader *reader, const rp_key *key, const char *prefix,
                           const char *word)
{
    const int count = reader->config->species_count;
    const int species = rp_index_of_name(word, count, reader->species_names);
    if (species < 0 && reader->species_known)
        rp_deck_refuse_word(reader->deck, key, prefix, word, "among particles.species_names", count,
                            reader->species_names);
    return species;
}

static void read_diagnostic(rp_config_reader *reader, const rp_diagnostic_kind *kind, const char *name)
{
    rp_diagnostics_config *all = rp_module_config(reader->config, &rp_diagnostics_module);
    rp_diagnostic *diagnostic = rp_deck_array(reader->deck, 1, kind->size);
    *diagnostic = (rp_diagnostic){kind, all->count, .output = &reader->plan->outputs[all->count]};
    diagnostic->output->name = name;
    all->items[all->count++] = diagnostic;
    reader->plan->output_count = all->count;
    kind->configure(diagnostic, reader);
}

static void configure(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_diagnostics_config *all = rp_module_config(reader->config, &rp_diagnostics_module);
    int series_count = 0, reduced_count = 0;
    const char **series = rp_read_series_names(deck, &rp_diagnostic_type_key, reader->plan, &series_count);
    const char **reduced = rp_read_prefixes(deck, &keys[REDUCED_NAMES], "<reduced>", "_-", &reduced_count);
    all->items = rp_deck_array(deck, series_count + reduced_count, sizeof(rp_diagnostic *));
    reader->plan->outputs = rp_deck_array(deck, series_count + reduced_count, sizeof(rp_output));

    for (int i = 0; i < series_count; i++) {
        const int type = rp_read_choice(deck, &rp_diagnostic_type_key, series[i]);
        if (type >= 0)
            read_diagnostic(reader, series_kinds[type], series[i]);
    }
    for (int i = 0; i < reduced_count; i++)
        read_diagnostic(reader, &rp_reduced_kind, reduced[i]);

    bool wants_other_format = false;
    for (int i = 0; i < all->count; i++)
        wants_other_format = wants_other_format || all->items[i]->wants_other_format;
    if (wants_other_format)
        rp_note_other_format(deck);
    all->synchronises_momenta = rp_deck_switch(deck, &keys[SYNCHRONISE], NULL);
    all->author = series_count > 0 ? rp_read_author(deck) : NULL;
}

static void note(rp_config_reader *reader)
{
    const rp_diagnostics_config *all = rp_diagnostics_of(reader->config);
    for (int i = 0; i < all->count; i++)
        if (all->items[i]->kind->note)
            all->items[i]->kind->note(all->items[i], reader);
}

static void memory(const rp_memory_inputs *run, rp_memory_tally *tally)
{
    const rp_diagnostics_config *all = rp_diagnostics_of(run->config);
    if (all->count > 0)
        rp_add_lasting(tally, rp_on_host(bytes_per_patch * (double)rp_patch_count(&run->config->grid)));
    for (int i = 0; i < all->count; i++) {
        all->items[i]->kind->memory(all->items[i], run, tally);
        tally->uses_hdf5 = tally->uses_hdf5 || !all->items[i]->output->is_table;
    }
}

static void forecast_files(const rp_memory_inputs *run, rp_forecast *forecast)
{
    const rp_diagnostics_config *all = rp_diagnostics_of(run->config);
    for (int i = 0; i < all->count; i++)
        forecast->outputs[i] = all->items[i]->kind->file_size(all->items[i], run);
}

rp_status rp_write_output(rp_plasma *plasma, int output)
{
    const rp_diagnostic *diagnostic = rp_diagnostics_of(plasma->config)->items[output];
    return diagnostic->kind->write(diagnostic, plasma);
}

rp_kick rp_output_kick(const rp_plasma *plasma)
{
    const bool pushes = plasma->run->step > 0 && rp_diagnostics_of(plasma->config)->synchronises_momenta;
    return (rp_kick){rp_gather_fields(plasma), plasma->run->time, pushes ? 0.5 : 0.0, RP_WHOLE_PUSH};
}

const rp_plasma_module rp_diagnostics_module = {
    .keys = RP_KEY_TABLES(&table, &type_table),
    .config_size = sizeof(rp_diagnostics_config),
    .configure = {[RP_AFTER_PATCHES] = configure, [RP_AFTER_ALL] = note},
    .memory = memory,
    .forecast = forecast_files};
