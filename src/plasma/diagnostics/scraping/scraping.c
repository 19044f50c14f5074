/* scraping.c: BoundaryScraping output. Absorbed particles wait in host memory until their output is due. */
#include "plasma/diagnostics/full/full.h"
#include "plasma/injection/injection.h"
#include "plasma/walls/walls.h"

#include "rapidity/series_keys.h"

#include <stdlib.h>
#include <string.h>

enum { FACES = 6 };
/* What a scraped particle has after the model's attributes. All but the position are columns of their own. */
enum { POSITION = 0, STEP = 3, TIME_IN_STEP, TIME, NORMAL, FURTHER_ATTRIBUTES = NORMAL + 3 };

enum { SCRAPED_COLUMNS = FURTHER_ATTRIBUTES - STEP };

static bool is_saved(const rp_plasma_config *config, int species, int face)
{
    return rp_walls_of(config, species)->saved[face / 2][face % 2];
}

/* The module's state: for each of its outputs, a list for each plotted species and face. */
typedef struct {
    rp_particle_buffer **lists; /* [output][plotted species * FACES + face] */
} scraping_state;

extern const rp_plasma_module rp_scraping_module;

static size_t scraped_size(const rp_plasma *plasma)
{
    return rp_packed_size(plasma->model.attribute_count + FURTHER_ATTRIBUTES);
}

static rp_particle_buffer *list_of(const rp_plasma *plasma, const rp_series *series, int face, int plotted)
{
    const scraping_state *state = rp_module_state(plasma, &rp_scraping_module);
    return &state->lists[series->diagnostic.index][plotted * FACES + face];
}

static void keep(const rp_plasma *plasma, const rp_packed_particle *absorbed, const int64_t bin[3], int axis,
                 int side, rp_particle_buffer *list)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    rp_packed_particle *particle = rp_buffer_extend(list, 1);
    memset(particle, 0, list->size);
    memcpy(particle, absorbed, rp_packed_size(plasma->model.attribute_count));
    double *attributes = rp_attributes_of(particle), *further = attributes + plasma->model.attribute_count;
    rp_particle_position(grid, plasma->model.order, bin, &attributes[RP_FRACTION], &further[POSITION]);
    further[STEP] = (double)(plasma->run->step + 1);
    further[TIME] = plasma->run->time + plasma->config->dt;
    further[NORMAL + rp_component_along(grid->dims, axis)] = side ? -1.0 : 1.0;
}

static void particle_absorbed(rp_plasma *plasma, const rp_packed_particle *absorbed, const int64_t bin[3],
                              int axis, int side)
{
    if (!is_saved(plasma->config, absorbed->species, 2 * axis + side))
        return;
    RP_EACH_DIAGNOSTIC(rp_series, series, plasma->config, &rp_scraping_kind)
        for (int i = 0; i < series->species_count; i++)
            if (series->species[i].species == absorbed->species)
                keep(plasma, absorbed, bin, axis, side, list_of(plasma, series, 2 * axis + side, i));
}

/* Collective. Sends each waiting particle to the owner of the patch where it met the wall, so that it can
 * move with that patch. On the way, its `species` holds the number of its list. */
static void send_to_owners(rp_plasma *plasma, const rp_series *series)
{
    const rp_comm *comm = plasma->run->comm;
    rp_particle_buffer leaving = {.size = scraped_size(plasma)};
    for (int number = 0; number < FACES * series->species_count; number++) {
        rp_particle_buffer *list = list_of(plasma, series, number % FACES, number / FACES);
        int64_t kept = 0;
        for (int64_t i = 0; i < list->count; i++) {
            const rp_packed_particle *particle = rp_particle_at(list, i);
            const bool stays = plasma->level.mesh->owner[particle->patch] == comm->rank;
            rp_packed_particle *copy = stays ? rp_particle_at(list, kept++) : rp_buffer_extend(&leaving, 1);
            memmove(copy, particle, list->size);
            copy->species = stays ? copy->species : number;
        }
        list->count = kept;
    }
    /* The two sums also keep this round apart from those of the steps. */
    int64_t total = leaving.count;
    rp_comm_sum_integers(comm, &total, 1);
    if (total > 0) {
        rp_migration *migration = rp_migration_create(comm, plasma->level.mesh, leaving.size);
        rp_migration_start(migration, &leaving);
        const rp_particle_buffer *arrived = rp_migration_finish(migration, &(bool){false});
        for (int64_t i = 0; i < arrived->count; i++) {
            const int number = rp_particle_at(arrived, i)->species;
            rp_packed_particle *copy =
                rp_buffer_extend(list_of(plasma, series, number % FACES, number / FACES), 1);
            memcpy(copy, rp_particle_at(arrived, i), arrived->size);
            copy->species = series->species[number / FACES].species;
        }
        rp_migration_destroy(migration);
        rp_comm_sum_integers(comm, &total, 1);
    }
    free(leaving.data);
}

static rp_particle_buffer part_of_list(void *context, int64_t first, int64_t count)
{
    const rp_particle_buffer *list = context;
    return (rp_particle_buffer){list->size, count, count, count ? (char *)rp_particle_at(list, first) : NULL};
}

static void dump_list(const rp_plasma *plasma, const rp_plotted_species *plotted, rp_particle_buffer *list,
                      rp_dump *dump)
{
    const int further = plasma->model.attribute_count;
    const rp_list_column columns[SCRAPED_COLUMNS] = {
        {{"stepScraped", .is_integer = true}, further + STEP},
        {{"deltaTimeScraped", .dimension.time = 1}, further + TIME_IN_STEP},
        {{"timeScraped", .dimension.time = 1}, further + TIME},
        {{.record = "nx"}, further + NORMAL},
        {{.record = "ny"}, further + NORMAL + 1},
        {{.record = "nz"}, further + NORMAL + 2}};
    if (list->count) /* threads hand them over in any order */
        qsort(list->data, (size_t)list->count, list->size, rp_compare_ids);
    const rp_list_format format = {further + POSITION, RP_LENGTH(columns), columns};
    rp_filter_particle_list(plasma, plotted, &format, plasma->run->time, plasma->run->step, list);
    rp_dump_particle_list(plasma, plotted, &format, &(rp_list_reader){list->count, part_of_list, list}, dump);
    list->count = 0;
}

/* As in WarpX, a face that has absorbed nothing since its last file gets none. */
static rp_status write_face(rp_plasma *plasma, const rp_series *series, int face)
{
    int64_t count = 0;
    for (int i = 0; i < series->species_count; i++)
        count += list_of(plasma, series, face, i)->count;
    rp_comm_sum_integers(plasma->run->comm, &count, 1);
    if (count == 0)
        return RP_OK;
    RP_SCOPED char *folder =
        rp_format("%s/" RP_FACE_SERIES_PREFIX "%c%s", series->diagnostic.output->path,
                  rp_axis_name(plasma->level.mesh->grid.dims, face / 2), face % 2 ? "hi" : "lo");
    rp_dump *dump = rp_open_series_file(
        plasma, series, plasma->level.mesh,
        (rp_dump_spec){.folder = folder, .step = plasma->run->step, .time = plasma->run->time});
    for (int i = 0; i < series->species_count; i++)
        if (is_saved(plasma->config, series->species[i].species, face))
            dump_list(plasma, &series->species[i], list_of(plasma, series, face, i), dump);
    return rp_dump_close(dump, &plasma->run->error);
}

static rp_status write_faces(const void *series, rp_plasma *plasma)
{
    rp_status status = RP_OK;
    send_to_owners(plasma, series);
    for (int face = 0; face < 2 * plasma->level.mesh->grid.dims && status == RP_OK; face++)
        status = write_face(plasma, series, face);
    return status;
}

static int compare_patches(const void *first, const void *second)
{
    const int64_t a = ((const rp_packed_particle *)first)->patch,
                  b = ((const rp_packed_particle *)second)->patch;
    return a == b ? rp_compare_ids(first, second) : (a > b) - (a < b);
}

/* The first particle of a patch, or of a later one, in a list that is sorted by patch. */
static int64_t first_from(const rp_particle_buffer *list, int64_t patch)
{
    int64_t low = 0, high = list->count;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (rp_particle_at(list, middle)->patch < patch)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const rp_series *series_of(const rp_item_context *item)
{
    return (const rp_series *)rp_diagnostics_of(item->plasma->config)->items[item->index];
}

/* Copies a patch's rows of a checkpoint, each the face and then the attributes. Returns their number, and
 * with NULL only counts them. */
static int64_t copy_rows(const rp_item_context *item, int patch, double *rows)
{
    const int attributes = item->plasma->model.attribute_count + FURTHER_ATTRIBUTES;
    const int64_t id = item->plasma->level.mesh->patches[patch];
    int64_t count = 0;
    for (int face = 0; face < FACES; face++) {
        const rp_particle_buffer *list = list_of(item->plasma, series_of(item), face, item->part);
        const int64_t first = first_from(list, id), end = first_from(list, id + 1);
        for (int64_t i = first; rows && i < end; i++, rows += 1 + attributes) {
            rows[0] = face;
            memcpy(rows + 1, rp_attributes_of(rp_particle_at(list, i)), attributes * sizeof *rows);
        }
        count += end - first;
    }
    return count;
}

static int64_t count_waiting(void *context, int patch)
{
    return copy_rows(context, patch, NULL);
}

static void save_waiting(void *context, int patch, void *rows)
{
    copy_rows(context, patch, rows);
}

static bool restore_waiting(void *context, int patch, const void *rows, int64_t count)
{
    const rp_item_context *item = context;
    rp_plasma *plasma = item->plasma;
    const int attributes = plasma->model.attribute_count + FURTHER_ATTRIBUTES;
    const int species = series_of(item)->species[item->part].species;
    for (const double *row = rows; count > 0; count--, row += 1 + attributes) {
        if (!(row[0] >= 0.0 && row[0] < 2.0 * plasma->level.mesh->grid.dims))
            return false;
        const int face = (int)row[0];
        if (!is_saved(plasma->config, species, face))
            continue;
        rp_packed_particle *particle =
            rp_buffer_extend(list_of(plasma, series_of(item), face, item->part), 1);
        *particle = (rp_packed_particle){.patch = plasma->level.mesh->patches[patch], .species = species};
        memcpy(rp_attributes_of(particle), row + 1, attributes * sizeof *row);
    }
    return true;
}

static void list_species(rp_plasma *plasma, const rp_series *series, int plotted)
{
    const rp_plasma_config *config = plasma->config;
    for (int face = 0; face < FACES; face++) {
        const rp_particle_buffer *list = list_of(plasma, series, face, plotted);
        if (list->count)
            qsort(list->data, (size_t)list->count, list->size, compare_patches);
    }
    const rp_patch_item item = {
        .name = rp_format("scraped/%s/%s", series->diagnostic.output->name,
                          config->species[series->species[plotted].species].name),
        .width = 1 + plasma->model.attribute_count + FURTHER_ATTRIBUTES,
        .columns = "face, the attributes of a live particle, x y z, step, time in the step, time, nx ny nz",
        .is_optional = true,
        .count = count_waiting,
        .save = save_waiting,
        .restore = restore_waiting};
    rp_add_patch_item(plasma, item, series->diagnostic.index, plotted);
}

static void list_state(rp_plasma *plasma)
{
    RP_EACH_DIAGNOSTIC(rp_series, series, plasma->config, &rp_scraping_kind) {
        send_to_owners(plasma, series);
        for (int plotted = 0; plotted < series->species_count; plotted++)
            list_species(plasma, series, plotted);
    }
}

static void create(rp_plasma *plasma)
{
    scraping_state *state = rp_module_state(plasma, &rp_scraping_module);
    state->lists = rp_allocate(rp_diagnostics_of(plasma->config)->count, sizeof(rp_particle_buffer *));
    RP_EACH_DIAGNOSTIC(rp_series, series, plasma->config, &rp_scraping_kind) {
        rp_particle_buffer *lists = rp_allocate((int64_t)FACES * series->species_count, sizeof *lists);
        for (int i = 0; i < FACES * series->species_count; i++)
            lists[i].size = scraped_size(plasma);
        state->lists[series->diagnostic.index] = lists;
    }
}

static void destroy(rp_plasma *plasma)
{
    const scraping_state *state = rp_module_state(plasma, &rp_scraping_module);
    RP_EACH_DIAGNOSTIC(rp_series, series, plasma->config, &rp_scraping_kind) {
        for (int i = 0; i < FACES * series->species_count; i++)
            free(state->lists[series->diagnostic.index][i].data);
        free(state->lists[series->diagnostic.index]);
    }
    free(state->lists);
}

static void advise(const rp_plasma_config *config, rp_deck *deck)
{
    RP_EACH_DIAGNOSTIC(rp_series, series, config, &rp_scraping_kind)
        rp_deck_note(deck,
                     "absorbed particles wait in host memory until %s is written. The estimate of memory "
                     "counts only those that a window leaves behind.",
                     series->diagnostic.output->name);
}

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

const rp_diagnostic_kind rp_scraping_kind = {sizeof(rp_series), configure,  NULL, memory,
                                             total_size,        write_faces};

const rp_plasma_module rp_scraping_module = {.advise = advise,
                                             .state_size = sizeof(scraping_state),
                                             .create = create,
                                             .list_state = list_state,
                                             .destroy = destroy,
                                             .particle_absorbed = particle_absorbed};
