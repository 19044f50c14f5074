/* forecast.c: the particles, the memory and the output of a run, found by one process without a device. */
#include "plasma/boost/boost.h"
#include "plasma/diagnostics/coasting.h"
#include "plasma/walls/walls.h"

#include "plasma/diagnostics/back_transformed/back_transformed.h"
#include "plasma/diagnostics/reduced/config.h"

#include <stdlib.h>
#include <string.h>

/* The particles of a larger grid are counted in blocks of patches, so that the time stays short. */
enum { MOST_BLOCKS = 1 << 15, BLOCKS_PER_RANK = 32 };

/* What HDF5 adds to a file, and to each dataset in it. */
static const double file_bytes = 8e3, dataset_bytes = 1.5e3;

static void merge_patches(rp_grid *grid, int ranks)
{
    while (rp_patch_count(grid) > rp_max(MOST_BLOCKS, (int64_t)BLOCKS_PER_RANK * ranks)) {
        int most = 0;
        for (int axis = 1; axis < 3; axis++)
            most = grid->patches[axis] > grid->patches[most] ? axis : most;
        if (grid->patch_size[most] > INT32_MAX / 2)
            return;
        grid->patch_size[most] *= 2;
        grid->patches[most] = rp_divide_up(grid->patches[most], 2);
    }
}

static rp_source_count count_species(const rp_loader *loader, const rp_particle_estimate *estimate,
                                     int species)
{
    rp_source_count sum = {0};
    for (int i = 0; i < loader->source_count; i++)
        if (loader->sources[i].species == species) {
            sum.initial += estimate->sources[i].initial;
            sum.injected += estimate->sources[i].injected;
            sum.mean += estimate->sources[i].mean;
            sum.most += estimate->sources[i].most;
        }
    return sum;
}

void rp_note_empty_species(const rp_loader *loader, const rp_particle_estimate *estimate, FILE *stream)
{
    const rp_plasma_config *config = loader->config;
    for (int species = 0; species < config->species_count; species++) {
        const rp_source_count count = count_species(loader, estimate, species);
        if (count.most + count.injected == 0.0 && config->species[species].source_count > 0)
            fprintf(stream, "Note: no particle of %s was found. Check its bounds and its density.\n",
                    config->species[species].name);
    }
}

static void describe_particles(const rp_loader *loader, const rp_particle_estimate *estimate,
                               rp_forecast *forecast)
{
    const rp_plasma_config *config = loader->config;
    for (int species = 0; species < config->species_count; species++) {
        const rp_source_count count = count_species(loader, estimate, species);
        forecast->particles += count.initial;
        fprintf(forecast->facts, "%-10s %s: %.0f", species == 0 ? "Particles:" : "",
                config->species[species].name, count.initial);
        if (count.injected > 0.0)
            fprintf(forecast->facts, " at the start, %.0f injected, up to %.0f at a time", count.injected,
                    count.most);
        fputc('\n', forecast->facts);
    }
    rp_note_empty_species(loader, estimate, forecast->notes);
}

/* Raises the forecast's memory to that of the fullest rank. */
static void share_out(const rp_plasma_config *config, const rp_loader *loader,
                      const rp_particle_estimate *estimate, rp_forecast *forecast)
{
    int *owner = rp_first_owners(loader->config, estimate, forecast->ranks);
    rp_share *shares = rp_shares_of(loader, estimate, owner, &config->grid, forecast->ranks);
    for (int rank = 0; rank < forecast->ranks; rank++) {
        if (rank > 0 && shares[rank].patches == 0.0)
            continue;
        forecast->memory =
            rp_larger_need(forecast->memory, rp_memory_of(config, loader, estimate, &shares[rank],
                                                          forecast->ranks, forecast->threads));
    }
    free(shares);
    free(owner);
}

/* Tries the patches on the ranks that start with them, and on those to which the load balance may move them
 * as the grid moves on. */
static void find_memory(const rp_plasma_config *config, const rp_loader *loader,
                        const rp_particle_estimate *estimate, rp_forecast *forecast)
{
    share_out(config, loader, estimate, forecast);
    for (int place = 0; forecast->ranks > 1 && estimate->place_count > 1 && place < estimate->place_count;
         place++) {
        rp_particle_estimate moment = *estimate;
        moment.place_count = 1;
        moment.particles += place * estimate->patch_count;
        share_out(config, loader, &moment, forecast);
    }
}

static double cells_of(const rp_region *region)
{
    double cells = 1.0;
    for (int axis = 0; axis < 3; axis++)
        cells *= (double)(region->cells.hi[axis] - region->cells.lo[axis]) / (double)region->ratio[axis];
    return cells;
}

/* The id, and no position along an axis that the grid lacks. */
static int columns_of(const rp_plasma_config *config, const rp_plotted_species *plotted)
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

/* What a species takes in a file, beside its rows. */
static double species_bytes(const rp_plasma_config *config, int columns)
{
    enum { PATCH_COLUMNS = 8, OTHER_RECORDS = 10 };
    return sizeof(double) * PATCH_COLUMNS * (double)rp_patch_count(&config->grid) +
           dataset_bytes * (columns + OTHER_RECORDS);
}

static double thinning_of(const rp_plotted_species *plotted)
{
    return plotted->fraction / (double)plotted->stride;
}

/* A snapshot has a shorter stretch of a plasma than the boosted domain, through which that streams. */
static void add_dumped_species(const rp_loader *loader, const rp_particle_estimate *estimate, int output,
                               const rp_plotted_species *plotted, rp_output_size *size)
{
    const rp_plasma_config *config = loader->config;
    const rp_diagnostic_config *diagnostic = &config->diagnostics[output];
    const bool selects = plotted->filter.length || diagnostic->crops_particles;
    size->is_guess = size->is_guess || selects;
    for (int i = 0; i < loader->source_count; i++) {
        const rp_source *source = &loader->sources[i];
        if (source->species != plotted->species)
            continue;
        const double shortening = diagnostic->snapshots && rp_fills_cells(source->config)
                                      ? fmin(rp_domain_stretch(config) / source->config->stretch, 1.0)
                                      : 1.0;
        const double bytes = estimate->sources[i].mean * shortening * thinning_of(plotted) * sizeof(double) *
                             columns_of(config, plotted);
        size->most_bytes += bytes;
        size->bytes += bytes * (selects ? rp_guess_dumped_share(source, output, plotted) : 1.0);
    }
}

static rp_output_size size_of_dump(const rp_plasma_config *config, const rp_loader *loader,
                                   const rp_particle_estimate *estimate, int output)
{
    const rp_diagnostic_config *diagnostic = &config->diagnostics[output];
    const rp_box *cells = &diagnostic->region.cells;
    const int last = config->grid.dims - 1;
    const double slices = diagnostic->snapshots
                              ? (double)diagnostic->slice_count / (double)(cells->hi[last] - cells->lo[last])
                              : 1.0;
    double bytes = file_bytes;
    for (const rp_plotted_field *field = diagnostic->fields;
         field < diagnostic->fields + diagnostic->field_count; field++)
        bytes += dataset_bytes + sizeof(double) * slices *
                                     cells_of(field->is_raw ? &diagnostic->raw_region : &diagnostic->region);
    for (int i = 0; i < diagnostic->species_count; i++)
        bytes += species_bytes(config, columns_of(config, &diagnostic->species[i]));
    rp_output_size size = {bytes, .is_counted = diagnostic->snapshots, .most_bytes = bytes};
    for (int i = 0; i < diagnostic->species_count; i++)
        add_dumped_species(loader, estimate, output, &diagnostic->species[i], &size);
    return size;
}

/* A face gets a file at each dump before which it has saved a particle. */
static double files_of_face(const rp_plasma_config *config, int output, const rp_scraped_guess *guess)
{
    const rp_intervals *intervals = &config->outputs[output].intervals;
    const double between =
        rp_intervals_count(intervals, false, (int64_t)fmin(guess->last_time / config->dt, 0x1p62)) -
        rp_intervals_count(intervals, false, (int64_t)fmin(guess->first_time / config->dt, 0x1p62));
    return fmin(between + 1.0, ceil(guess->particles));
}

enum { SCRAPED_COLUMNS = 6 };

/* Of a face's file, beside its rows; 0 if the face saves none of the output's species. */
static double scraped_file_bytes(const rp_plasma_config *config, const rp_diagnostic_config *diagnostic,
                                 int face)
{
    double bytes = 0.0;
    for (int i = 0; i < diagnostic->species_count; i++)
        if (rp_walls_of(config, diagnostic->species[i].species)->saved[face / 2][face % 2])
            bytes += species_bytes(config, columns_of(config, &diagnostic->species[i]) + SCRAPED_COLUMNS);
    return bytes > 0.0 ? file_bytes + bytes : 0.0;
}

/* Of all its files together. */
static rp_output_size size_of_scraped(const rp_plasma_config *config, const rp_loader *loader,
                                      const rp_particle_estimate *estimate, int output)
{
    const rp_diagnostic_config *diagnostic = &config->diagnostics[output];
    rp_output_size size = {.is_total = true, .is_guess = true};
    rp_scraped_guess faces[6] = {{0}}, always = {.last_time = config->duration};
    for (const rp_plotted_species *plotted = diagnostic->species;
         plotted < diagnostic->species + diagnostic->species_count; plotted++)
        for (int i = 0; i < loader->source_count; i++) {
            if (loader->sources[i].species != plotted->species)
                continue;
            const double rows =
                (estimate->sources[i].initial + estimate->sources[i].injected) * thinning_of(plotted);
            const double row_bytes = (double)(columns_of(config, plotted) + SCRAPED_COLUMNS) * sizeof(double);
            size.bytes += rp_guess_scraped(&loader->sources[i], plotted, rows, faces) * row_bytes;
            size.most_bytes += rows * row_bytes;
            always.particles += rows;
        }
    for (int face = 0; face < 2 * config->grid.dims; face++) {
        const double bytes = scraped_file_bytes(config, diagnostic, face);
        size.bytes += files_of_face(config, output, &faces[face]) * bytes;
        size.most_bytes += files_of_face(config, output, &always) * bytes;
    }
    return size;
}

/* After the step and the time. */
static double table_columns(const rp_plasma_config *config, const rp_reduced_config *table)
{
    const int groups = config->species_count + 1;
    const double columns[] = {[RP_TABLE_FIELD_ENERGY] = 3,
                              [RP_TABLE_FIELD_MOMENTUM] = 3,
                              [RP_TABLE_FIELD_MAXIMUM] = 8,
                              [RP_TABLE_FIELD_REDUCTION] = 1,
                              [RP_TABLE_POYNTING_FLUX] = 4 * config->grid.dims,
                              [RP_TABLE_PROBE] = 10,
                              [RP_TABLE_RHO_MAXIMUM] = groups + 1,
                              [RP_TABLE_PARTICLE_ENERGY] = 2 * groups,
                              [RP_TABLE_PARTICLE_MOMENTUM] = 6 * groups,
                              [RP_TABLE_PARTICLE_NUMBER] = 2 * groups,
                              [RP_TABLE_EXTREMA] = 16,
                              [RP_TABLE_BEAM] = 22,
                              [RP_TABLE_HISTOGRAM] = table->histogram.axes[0].count,
                              [RP_TABLE_TIMESTEP] = 1,
                              [RP_TABLE_BALANCE_COSTS] = 8.0 * (double)rp_patch_count(&config->grid),
                              [RP_TABLE_BALANCE_EFFICIENCY] = 1};
    return columns[table->type];
}

static rp_output_size size_of_table(const rp_plasma_config *config, const rp_diagnostic_config *diagnostic)
{
    const rp_reduced_config *table = diagnostic->reduced;
    if (table->type == RP_TABLE_HISTOGRAM_2D)
        return (rp_output_size){.bytes =
                                    file_bytes + dataset_bytes + 8.0 * rp_histogram_size(&table->histogram)};
    const double rows =
        table->type == RP_TABLE_PROBE ? (double)table->probe.counts[0] * (double)table->probe.counts[1] : 1.0;
    /* "-1." before the digits, with a sign every other time, and "e+00" after them. */
    const double number = diagnostic->precision + 6.5 + (double)strlen(diagnostic->separator);
    const double step = log10(config->duration / config->dt + 1.0) + 2.0;
    return (rp_output_size){.bytes = rows * (step + number * (1 + table_columns(config, table)))};
}

static void size_outputs(const rp_plasma_config *config, const rp_loader *loader,
                         const rp_particle_estimate *estimate, rp_forecast *forecast)
{
    for (int output = 0; output < config->diagnostic_count; output++) {
        const rp_diagnostic_config *diagnostic = &config->diagnostics[output];
        forecast->outputs[output] = diagnostic->reduced ? size_of_table(config, diagnostic)
                                    : diagnostic->kind == RP_DIAGNOSTIC_SCRAPING
                                        ? size_of_scraped(config, loader, estimate, output)
                                        : size_of_dump(config, loader, estimate, output);
        for (int number = 0; number < diagnostic->snapshot_count; number++)
            forecast->outputs[output].files +=
                rp_is_snapshot_written(config, output, number, rp_final_step(config));
    }
}

/* The loader's patches may be blocks of the run's, which have fewer ghosts. */
static double saved_field_words(const rp_plasma_config *config, const rp_plasma_config *in_blocks)
{
    const bool is_small = rp_patch_count(&config->grid) <= 8 * (int64_t)MOST_BLOCKS;
    const rp_plasma_config *counted = is_small ? config : in_blocks;
    rp_pic_level level = {0};
    rp_register_fields(counted, &level);
    double words = 0.0;
    for (int64_t patch = 0; patch < rp_patch_count(&counted->grid); patch++)
        words += rp_saved_field_words(counted, &level, patch);
    free(level.registry);
    return words;
}

/* The mean over the run of what has been gathered of unfinished snapshots. Beside its fields, a cell's row
 * has two words that say where it belongs. */
static double unfinished_snapshot_bytes(const rp_plasma_config *config,
                                        const rp_diagnostic_config *diagnostic, double snapshot_bytes)
{
    enum { MOMENTS = 32 };
    double snapshots = 0.0;
    for (int moment = 0; moment < MOMENTS; moment++) {
        const int64_t step = (int64_t)((moment + 0.5) / MOMENTS * (double)rp_final_step(config));
        for (int number = 0; number < diagnostic->snapshot_count; number++)
            if (step < diagnostic->snapshots[number].last_step)
                snapshots += fmax(0.0, 1.0 - (double)rp_missing_slices(diagnostic, number, step) /
                                                 (double)diagnostic->slice_count);
    }
    const double overhead = diagnostic->field_count ? 1.0 + 2.0 / diagnostic->field_count : 1.0;
    return snapshots / MOMENTS * overhead * snapshot_bytes;
}

static rp_output_size size_of_checkpoint(const rp_plasma_config *config, const rp_loader *loader,
                                         const rp_particle_estimate *estimate)
{
    enum { OTHER_DATASETS = 11 };
    double words = saved_field_words(config, loader->config);
    for (int species = 0; species < config->species_count; species++)
        words += count_species(loader, estimate, species).mean * (1 + rp_attribute_count(config));
    return (rp_output_size){.bytes = file_bytes + dataset_bytes * (OTHER_DATASETS + config->species_count) +
                                     sizeof(rp_history) + sizeof(double) * words};
}

rp_status rp_plasma_forecast(const void *config, rp_forecast *forecast, rp_error *error)
{
    rp_plasma_config in_blocks = *(const rp_plasma_config *)config;
    const rp_grid *grid = &in_blocks.grid;
    forecast->cells = grid->cells[0] * grid->cells[1] * grid->cells[2];
    forecast->patches = rp_patch_count(grid);
    merge_patches(&in_blocks.grid, forecast->ranks);

    const rp_comm alone = {.size = 1, .node_size = 1, .threads = 1};
    rp_loader *loader = rp_loader_create(&in_blocks, &alone, error, false);
    if (error->status == RP_OK) {
        const rp_particle_estimate estimate = rp_estimate_particles(loader);
        for (int i = 0; i < loader->source_count; i++)
            estimate.sources[i].most_in_patch *= (double)estimate.patch_count / (double)forecast->patches;
        describe_particles(loader, &estimate, forecast);
        rp_describe_resolution(loader, forecast);
        rp_plasma_config saving = *(const rp_plasma_config *)config;
        rp_forecast while_saving = *forecast;
        saving.saves = true;
        find_memory(&saving, loader, &estimate, &while_saving);
        forecast->saving_memory = while_saving.memory;
        find_memory(config, loader, &estimate, forecast);
        size_outputs(config, loader, &estimate, forecast);
        forecast->checkpoint = size_of_checkpoint(config, loader, &estimate);
        const rp_memory_inputs inputs = {config, loader, .estimate = &estimate};
        RP_CALL_MODULES(forecast, &inputs, forecast);
        for (int i = 0; i < in_blocks.diagnostic_count; i++)
            forecast->checkpoint.bytes +=
                unfinished_snapshot_bytes(config, &in_blocks.diagnostics[i], forecast->outputs[i].bytes);
        rp_release_estimate(&estimate);
    }
    rp_loader_destroy(loader);
    return error->status;
}
