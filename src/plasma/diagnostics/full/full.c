/* full.c: the Full diagnostic, which writes the fields and the live particles of one step. */
#include "parts.h"
#include "plasma/boost/boost.h"
#include "plasma/health/health.h"
#include "plasma/injection/injection.h"

#include "rapidity/series_keys.h"

#include <malloc.h>
#include <string.h>

void rp_read_series(const rp_config_reader *reader, rp_series *series, bool has_intervals)
{
    rp_deck *deck = reader->deck;
    rp_output *output = series->diagnostic.output;
    series->min_digits = (int)rp_deck_integer(deck, &rp_series_key[RP_SERIES_DIGITS], output->name);
    if (has_intervals)
        output->intervals = rp_deck_intervals(deck, &rp_series_key[RP_SERIES_INTERVALS], output->name);
    output->at_end = rp_deck_switch(deck, &rp_series_key[RP_SERIES_AT_END], output->name);
    series->diagnostic.wants_other_format = rp_asks_for_other_format(deck, output->name);
    rp_set_output_path(reader, &series->diagnostic, rp_read_prefix(deck, output->name),
                       &rp_series_key[RP_SERIES_PREFIX]);
}

static bool has_field(const rp_series *series, const char *start)
{
    for (int i = 0; i < series->field_count; i++)
        if (strncmp(rp_quantity_name(&series->fields[i]), start, strlen(start)) == 0)
            return true;
    return false;
}

bool rp_dumps_field(const rp_plasma_config *config, const char *start)
{
    RP_EACH_DIAGNOSTIC(rp_series, series, config, &rp_full_kind)
        if (has_field(series, start))
            return true;
    return false;
}

static void configure(void *self, rp_config_reader *reader)
{
    rp_series *series = self;
    rp_read_series(reader, series, true);
    rp_read_plotted_region(reader, series);
    rp_read_plotted_fields(reader, series, false);
    if (rp_writes_particles(reader, series, series->crops_particles))
        rp_read_plotted_species(reader, series, true);
    reader->dumps_current = reader->dumps_current || has_field(series, "j");
}

static void note(const void *self, const rp_config_reader *reader)
{
    const rp_series *series = self;
    const rp_grid_motion *motion = &reader->config->motion;
    bool gathers_fields = false;
    for (int i = 0; i < series->species_count; i++)
        for (int c = 0; c < 6; c++)
            gathers_fields = gathers_fields || series->species[i].fields[c];
    const bool is_partial = series->crops_particles || series->region.ratio[motion->axis] > 1;
    rp_note_difference(reader->deck, series->field_count > 0 && is_partial && motion->shifts,
                       "%s has the gridGlobalOffset at which its values are",
                       series->diagnostic.output->name);
    rp_note_difference(reader->deck, gathers_fields && reader->config->order == 2,
                       "%s has the fields that particles gather, also at the sides of WarpX's boxes",
                       series->diagnostic.output->name);
}

static bool has_moments_of_momenta(const rp_series *series, int species)
{
    for (const rp_plotted_field *field = series->fields; field < series->fields + series->field_count;
         field++)
        if (field->species == species && rp_is_moment(field) && rp_moment_kind_of(field) != RP_MOMENT_COUNT)
            return true;
    return false;
}

/* Writes a species if the series has it, and checks that it is finite as far as the file shows it. */
static rp_status finish_species(const rp_plasma *plasma, const rp_series *series, int species, rp_dump *dump)
{
    for (int i = 0; i < series->species_count; i++)
        if (series->species[i].species == species)
            return rp_dump_live_species(plasma, &series->species[i],
                                        series->crops_particles ? &series->region.cells : NULL, dump);
    return has_moments_of_momenta(series, species) ? rp_check_shown_species(plasma, species)
                                                   : rp_check_species_finite(plasma, species, (rp_kick){0});
}

/* The particles are checked last, since the passes that write them and their moments then serve for that. */
static rp_status write_dump(const void *self, rp_plasma *plasma)
{
    const rp_series *series = self;
    rp_run *run = plasma->run;
    RP_TRY(rp_check_fields_finite(plasma));
    const rp_dump_spec spec = {
        .folder = series->diagnostic.output->path, .step = run->step, .time = run->time};
    rp_dump *dump = rp_open_series_file(plasma, series, plasma->level.mesh, spec);
    rp_dump_fields(plasma, series, dump);
    /* The C library may still hold the buffers of large fields, which would add to the particles' peak. */
    if (series->species_count > 0 && (double)rp_field_bytes(plasma, 1) > RP_MIB)
        malloc_trim(0);
    for (int species = 0; species < plasma->config->species_count; species++)
        if (finish_species(plasma, series, species, dump) != RP_OK) {
            rp_dump_discard(dump);
            return run->error.status;
        }
    return rp_dump_close(dump, &run->error);
}

static void memory(const void *self, const rp_memory_inputs *run, rp_memory_tally *tally)
{
    const rp_series *series = self;
    rp_add_passing(tally, rp_need_of_fields(run, series));
    for (int i = 0; i < series->species_count; i++)
        rp_add_passing(tally, rp_need_of_species(run, &series->species[i]));
}

static double cells_of(const rp_region *region)
{
    double cells = 1.0;
    for (int axis = 0; axis < 3; axis++)
        cells *= (double)(region->cells.hi[axis] - region->cells.lo[axis]) / (double)region->ratio[axis];
    return cells;
}

/* The id is always written, and a position along an axis that the grid lacks never. */
int rp_column_count(const rp_plasma_config *config, const rp_plotted_species *plotted)
{
    int columns = 1 + config->species[plotted->species].attribute_count;
    for (int axis = 0; axis < config->grid.dims; axis++)
        columns += plotted->wanted[RP_COLUMN_POSITION + rp_component_along(config->grid.dims, axis)];
    for (int column = RP_COLUMN_MOMENTUM; column < RP_COLUMN_COUNT; column++)
        columns += plotted->wanted[column];
    for (int c = 0; c < RP_LENGTH(plotted->fields); c++)
        columns += plotted->fields[c];
    return columns;
}

double rp_species_overhead(const rp_plasma_config *config, int columns)
{
    enum { PATCH_COLUMNS = 8, OTHER_RECORDS = 10 };
    return sizeof(double) * PATCH_COLUMNS * (double)rp_patch_count(&config->grid) +
           (double)RP_HDF5_DATASET_BYTES * (columns + OTHER_RECORDS);
}

/* A snapshot in the lab holds a shorter stretch of a plasma than the boosted domain does. */
static void add_species(const rp_memory_inputs *run, const rp_series *series,
                        const rp_plotted_species *plotted, bool is_in_lab, rp_output_size *size)
{
    const int columns = rp_column_count(run->config, plotted);
    const bool selects = plotted->filter.length || series->crops_particles;
    size->is_guess = size->is_guess || selects;
    size->bytes += rp_species_overhead(run->config, columns);
    size->most_bytes += rp_species_overhead(run->config, columns);
    for (int i = 0; i < run->loader->source_count; i++) {
        const rp_source *source = &run->loader->sources[i];
        if (source->species != plotted->species)
            continue;
        double rows = run->estimate->sources[i].mean * plotted->fraction / (double)plotted->stride;
        if (is_in_lab && rp_fills_cells(source->config))
            rows *= fmin(rp_domain_stretch(run->config) / source->config->stretch, 1.0);
        const double bytes = rows * sizeof(double) * columns;
        size->most_bytes += bytes;
        size->bytes += bytes * (selects ? rp_guess_dumped_share(source, series, plotted, is_in_lab) : 1.0);
    }
}

rp_output_size rp_size_of_dump(const rp_memory_inputs *run, const rp_series *series, bool is_in_lab,
                               double z_factor)
{
    double bytes = RP_HDF5_FILE_BYTES;
    for (int i = 0; i < series->field_count; i++) {
        const rp_region *region = series->fields[i].is_raw ? &series->raw_region : &series->region;
        bytes += RP_HDF5_DATASET_BYTES + sizeof(double) * z_factor * cells_of(region);
    }
    rp_output_size size = {bytes, .most_bytes = bytes};
    for (int i = 0; i < series->species_count; i++)
        add_species(run, series, &series->species[i], is_in_lab, &size);
    return size;
}

static rp_output_size file_size(const void *self, const rp_memory_inputs *run)
{
    return rp_size_of_dump(run, self, false, 1.0);
}

const rp_diagnostic_kind rp_full_kind = {sizeof(rp_series), configure, note, memory, file_size, write_dump};

const rp_plasma_module rp_full_module = {
    .keys = RP_KEY_TABLES(&rp_plotted_species_keys, &rp_plotted_field_keys, &rp_plotted_region_keys)};
