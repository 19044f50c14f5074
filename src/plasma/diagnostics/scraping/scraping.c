/* scraping.c: BoundaryScraping output. Absorbed particles wait in host memory until their output is due. */
#include "plasma/diagnostics/diagnostics.h"
#include "plasma/walls/walls.h"

#include <stdlib.h>
#include <string.h>

enum { FACES = 6 };
/* What a kept particle has after the model's attributes. */
enum { POSITION = 0, STEP = 3, TIME_IN_STEP, TIME, NORMAL, FURTHER_ATTRIBUTES = NORMAL + 3 };

static size_t kept_size(const rp_plasma *plasma)
{
    return rp_packed_size(plasma->model.attribute_count + FURTHER_ATTRIBUTES);
}

/* Of one output, face and species that it writes. */
static rp_particle_buffer *list_of(rp_plasma *plasma, int output, int face, int plotted)
{
    const rp_plasma_config *config = plasma->config;
    if (!plasma->scraped)
        plasma->scraped = rp_allocate(config->diagnostic_count, sizeof(rp_particle_buffer *));
    if (!plasma->scraped[output])
        plasma->scraped[output] = rp_allocate((int64_t)FACES * config->diagnostics[output].species_count,
                                              sizeof(rp_particle_buffer));
    rp_particle_buffer *list = &plasma->scraped[output][plotted * FACES + face];
    list->size = kept_size(plasma);
    return list;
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

void rp_scrape(rp_plasma *plasma, const rp_packed_particle *absorbed, const int64_t bin[3], int axis,
               int side)
{
    if (!rp_walls_of(plasma->config, absorbed->species)->saved[axis][side])
        return;
    for (int output = 0; output < plasma->config->diagnostic_count; output++) {
        const rp_diagnostic_config *diagnostic = &plasma->config->diagnostics[output];
        for (int i = 0; diagnostic->kind == RP_DIAGNOSTIC_SCRAPING && i < diagnostic->species_count; i++)
            if (diagnostic->species[i].species == absorbed->species)
                keep(plasma, absorbed, bin, axis, side, list_of(plasma, output, 2 * axis + side, i));
    }
}

static int compare_ids(const void *first, const void *second)
{
    const uint64_t a = rp_id_of(first), b = rp_id_of(second);
    return (a > b) - (a < b);
}

/* Collective. Takes an output's particles to the ranks that own the patches where they met the wall, so that
 * they move with those. On the way, a record's species is the number of its list. */
static void send_to_owners(rp_plasma *plasma, int output)
{
    const rp_comm *comm = plasma->run->comm;
    const rp_diagnostic_config *diagnostic = &plasma->config->diagnostics[output];
    rp_particle_buffer leaving = {.size = kept_size(plasma)};
    for (int number = 0; number < FACES * diagnostic->species_count; number++) {
        rp_particle_buffer *list = list_of(plasma, output, number % FACES, number / FACES);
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
                rp_buffer_extend(list_of(plasma, output, number % FACES, number / FACES), 1);
            memcpy(copy, rp_particle_at(arrived, i), arrived->size);
            copy->species = diagnostic->species[number / FACES].species;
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
    const rp_record_column columns[] = {{{"stepScraped", .is_integer = true}, further + STEP},
                                        {{"deltaTimeScraped", .dimension.time = 1}, further + TIME_IN_STEP},
                                        {{"timeScraped", .dimension.time = 1}, further + TIME},
                                        {{.record = "nx"}, further + NORMAL},
                                        {{.record = "ny"}, further + NORMAL + 1},
                                        {{.record = "nz"}, further + NORMAL + 2}};
    if (list->count) /* threads hand them over in any order */
        qsort(list->data, (size_t)list->count, list->size, compare_ids);
    const rp_record_format format = {further + POSITION, RP_LENGTH(columns), columns};
    rp_filter_particle_list(plasma, plotted, &format, plasma->run->time, plasma->run->step, list);
    rp_dump_particle_list(plasma, plotted, &format, &(rp_record_source){list->count, part_of_list, list},
                          dump);
    list->count = 0;
}

/* As in WarpX, a face that has absorbed nothing since its last file gets none. */
static rp_status write_face(rp_plasma *plasma, int output, int face)
{
    const rp_diagnostic_config *diagnostic = &plasma->config->diagnostics[output];
    int64_t count = 0;
    for (int i = 0; i < diagnostic->species_count; i++)
        count += list_of(plasma, output, face, i)->count;
    rp_comm_sum_integers(plasma->run->comm, &count, 1);
    if (count == 0)
        return RP_OK;
    char *folder = rp_format("%s/" RP_FACE_SERIES_PREFIX "%c%s", diagnostic->path,
                             rp_axis_name(plasma->level.mesh->grid.dims, face / 2), face % 2 ? "hi" : "lo");
    rp_dump *dump = rp_open_plasma_dump(plasma, diagnostic, folder);
    for (int i = 0; i < diagnostic->species_count; i++)
        if (rp_walls_of(plasma->config, diagnostic->species[i].species)->saved[face / 2][face % 2])
            dump_list(plasma, &diagnostic->species[i], list_of(plasma, output, face, i), dump);
    const rp_status status = rp_dump_close(dump, &plasma->run->error);
    free(folder);
    return status;
}

rp_status rp_write_scraped(rp_plasma *plasma, int output)
{
    rp_status status = RP_OK;
    send_to_owners(plasma, output);
    for (int face = 0; face < 2 * plasma->level.mesh->grid.dims && status == RP_OK; face++)
        status = write_face(plasma, output, face);
    return status;
}

static int compare_patches(const void *first, const void *second)
{
    const int64_t a = ((const rp_packed_particle *)first)->patch,
                  b = ((const rp_packed_particle *)second)->patch;
    return a == b ? compare_ids(first, second) : (a > b) - (a < b);
}

/* In a list that is sorted by patch. */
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

/* A row is the face and the attributes. Returns their number; with NULL it only counts them. */
static int64_t copy_rows(const rp_item_context *item, int patch, double *rows)
{
    const int attributes = item->plasma->model.attribute_count + FURTHER_ATTRIBUTES;
    const int64_t id = item->plasma->level.mesh->patches[patch];
    int64_t count = 0;
    for (int face = 0; face < FACES; face++) {
        const rp_particle_buffer *list = list_of(item->plasma, item->index, face, item->part);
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
    const int species = plasma->config->diagnostics[item->index].species[item->part].species;
    for (const double *row = rows; count > 0; count--, row += 1 + attributes) {
        if (!(row[0] >= 0.0 && row[0] < 2.0 * plasma->level.mesh->grid.dims))
            return false;
        const int face = (int)row[0];
        if (!rp_walls_of(plasma->config, species)->saved[face / 2][face % 2])
            continue;
        rp_packed_particle *particle = rp_buffer_extend(list_of(plasma, item->index, face, item->part), 1);
        *particle = (rp_packed_particle){.patch = plasma->level.mesh->patches[patch], .species = species};
        memcpy(rp_attributes_of(particle), row + 1, attributes * sizeof *row);
    }
    return true;
}

static void list_species(rp_plasma *plasma, int output, int plotted)
{
    const rp_plasma_config *config = plasma->config;
    for (int face = 0; face < FACES; face++) {
        const rp_particle_buffer *list = list_of(plasma, output, face, plotted);
        if (list->count)
            qsort(list->data, (size_t)list->count, list->size, compare_patches);
    }
    const rp_patch_item item = {
        .name = rp_format("scraped/%s/%s", config->outputs[output].name,
                          config->species[config->diagnostics[output].species[plotted].species].name),
        .width = 1 + plasma->model.attribute_count + FURTHER_ATTRIBUTES,
        .columns = "face, the attributes of a live particle, x y z, step, time in the step, time, nx ny nz",
        .is_optional = true,
        .count = count_waiting,
        .save = save_waiting,
        .restore = restore_waiting};
    rp_add_patch_item(plasma, item, output, plotted);
}

void rp_list_scraped(rp_plasma *plasma)
{
    for (int output = 0; output < plasma->config->diagnostic_count; output++) {
        if (plasma->config->diagnostics[output].kind != RP_DIAGNOSTIC_SCRAPING)
            continue;
        send_to_owners(plasma, output);
        for (int plotted = 0; plotted < plasma->config->diagnostics[output].species_count; plotted++)
            list_species(plasma, output, plotted);
    }
}

void rp_scraped_destroy(rp_plasma *plasma)
{
    for (int output = 0; plasma->scraped && output < plasma->config->diagnostic_count; output++) {
        rp_particle_buffer *lists = plasma->scraped[output];
        for (int i = 0; lists && i < FACES * plasma->config->diagnostics[output].species_count; i++)
            free(lists[i].data);
        free(lists);
    }
    free(plasma->scraped);
}
