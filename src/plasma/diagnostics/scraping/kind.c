/* kind.c: the descriptor of a BoundaryScraping diagnostic: its keys, its memory and its files. */
#include "lists.h"
#include "plasma/injection/injection.h"

#include "rapidity/series_keys.h"

static void configure(void *self, rp_config_reader *reader)
{
    rp_series *series = self;
    const char *name = series->diagnostic.output->name;
    rp_read_series(reader, series, rp_deck_has(reader->deck, &rp_series_key[RP_SERIES_INTERVALS], name));
    series->region = rp_whole_domain(&reader->config->grid);
    rp_read_plotted_species(reader, series, false);
    bool saves_any = false;
    for (int i = 0; i < series->species_count; i++)
        saves_any =
            rp_read_saved_faces(reader->deck, reader->config, series->species[i].species) || saves_any;
    if (!saves_any)
        rp_deck_note(reader->deck,
                     "%s will stay empty, since none of its species has save_particles_at_* set for an "
                     "absorbing face.",
                     name);
}

/* The share of the run for which particles wait at most. */
static double waiting_share(const rp_plasma_config *config, const rp_intervals *intervals)
{
    const double steps = fmax(config->duration / config->dt, 1.0);
    double longest = steps;
    for (int i = 0; i < intervals->count; i++)
        if (intervals->slices[i].period > 0 && (double)intervals->slices[i].stop >= steps)
            longest = fmin(longest, (double)rp_max(intervals->slices[i].period, intervals->slices[i].start));
    return longest / steps;
}

/* Only the particles that a moving grid leaves behind can be foreseen. They fall to the ranks at its rear,
 * which hold each in a list and in a message, and then as columns. */
static void memory(const void *self, const rp_memory_inputs *run, rp_memory_tally *tally)
{
    const rp_series *series = self;
    const rp_plasma_config *config = run->config;
    const double lengths = fabs(rp_grid_travel(config)) / (double)config->grid.cells[config->motion.axis] *
                           waiting_share(config, &series->diagnostic.output->intervals);
    double particles = 0.0;
    for (int i = 0; run->estimate && i < run->loader->source_count; i++) {
        const rp_source *source = &run->loader->sources[i];
        const rp_source_count *count = &run->estimate->sources[i];
        for (int plotted = 0; plotted < series->species_count; plotted++)
            if (source->species == series->species[plotted].species && rp_fills_cells(source->config) &&
                is_saved(config, source->species, 2 * config->motion.axis + config->motion.rear))
                particles += fmin(count->most * lengths, count->initial + count->injected);
    }
    const double rear_ranks = pow(run->ranks, 1.0 - 1.0 / config->grid.dims);
    const double bytes = 2.0 * run->record + (2 * FURTHER_ATTRIBUTES + SCRAPED_COLUMNS) * sizeof(double);
    rp_add_lasting(tally, rp_on_host(particles * fmin(1.0, 2.0 / rear_ranks) * bytes));
}

/* A face gets a file at each dump before which it has saved a particle. */
static double files_of_face(const rp_plasma_config *config, const rp_series *series,
                            const rp_scraped_guess *guess)
{
    const rp_intervals *intervals = &series->diagnostic.output->intervals;
    const double between =
        rp_intervals_count(intervals, false, (int64_t)fmin(guess->last_time / config->dt, 0x1p62)) -
        rp_intervals_count(intervals, false, (int64_t)fmin(guess->first_time / config->dt, 0x1p62));
    return fmin(between + 1.0, ceil(guess->particles));
}

/* The bytes of a face's file beside its rows; 0 if the face saves none of the output's species. */
static double file_overhead(const rp_plasma_config *config, const rp_series *series, int face)
{
    double bytes = 0.0;
    for (int i = 0; i < series->species_count; i++)
        if (is_saved(config, series->species[i].species, face))
            bytes +=
                rp_species_overhead(config, rp_column_count(config, &series->species[i]) + SCRAPED_COLUMNS);
    return bytes > 0.0 ? RP_HDF5_FILE_BYTES + bytes : 0.0;
}

/* The size of all files together. Its bound is that every particle is saved, at every face and dump. */
static rp_output_size total_size(const void *self, const rp_memory_inputs *run)
{
    const rp_series *series = self;
    const rp_plasma_config *config = run->config;
    rp_output_size size = {.is_total = true, .is_guess = true};
    rp_scraped_guess faces[FACES] = {{0}}, bound = {.last_time = config->duration};
    for (const rp_plotted_species *plotted = series->species;
         plotted < series->species + series->species_count; plotted++)
        for (int i = 0; i < run->loader->source_count; i++) {
            if (run->loader->sources[i].species != plotted->species)
                continue;
            const rp_source_count *count = &run->estimate->sources[i];
            const double rows =
                (count->initial + count->injected) * plotted->fraction / (double)plotted->stride;
            const double row_bytes =
                (double)(rp_column_count(config, plotted) + SCRAPED_COLUMNS) * sizeof(double);
            size.bytes += rp_guess_scraped(&run->loader->sources[i], plotted, rows, faces) * row_bytes;
            size.most_bytes += rows * row_bytes;
            bound.particles += rows;
        }
    for (int face = 0; face < 2 * config->grid.dims; face++) {
        size.bytes += files_of_face(config, series, &faces[face]) * file_overhead(config, series, face);
        size.most_bytes += files_of_face(config, series, &bound) * file_overhead(config, series, face);
    }
    return size;
}

const rp_diagnostic_kind rp_scraping_kind = {sizeof(rp_series), configure,       NULL, memory,
                                             total_size,        rp_write_scraped};
