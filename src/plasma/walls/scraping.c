/* scraping.c: BoundaryScraping output. Absorbed particles wait in host memory until their output is due. */
#include "../diagnostics/diagnostics.h"
#include "walls.h"

#include <stdlib.h>
#include <string.h>

enum { FACES = 6 };
/* What a kept particle has after the model's attributes. */
enum { POSITION = 0, STEP = 3, TIME_IN_STEP, TIME, NORMAL, FURTHER_ATTRIBUTES = NORMAL + 3 };

/* Of one output, face and species that it writes. */
static rp_records *list_of(rp_plasma *plasma, int output, int face, int plotted)
{
    const rp_plasma_config *config = plasma->config;
    if (!plasma->scraped)
        plasma->scraped = rp_allocate(config->diagnostic_count, sizeof(rp_records *));
    if (!plasma->scraped[output])
        plasma->scraped[output] =
            rp_allocate((int64_t)FACES * config->diagnostics[output].species_count, sizeof(rp_records));
    rp_records *list = &plasma->scraped[output][plotted * FACES + face];
    list->size = rp_record_size(plasma->model.attribute_count + FURTHER_ATTRIBUTES);
    return list;
}

static void keep(const rp_plasma *plasma, const rp_stray *stray, int axis, int side, rp_records *list)
{
    const rp_grid *grid = &plasma->mesh->grid;
    rp_record *record = rp_records_extend(list, 1);
    memset(record, 0, list->size);
    memcpy(record, stray->record, rp_record_size(plasma->model.attribute_count));
    double *attributes = rp_record_attributes(record), *further = attributes + plasma->model.attribute_count;
    rp_particle_position(grid, plasma->model.order, stray->bin, &attributes[RP_FRACTION], &further[POSITION]);
    further[STEP] = (double)(plasma->run->step + 1);
    further[TIME] = plasma->run->time + plasma->config->dt;
    further[NORMAL + rp_component_along(grid->dims, axis)] = side ? -1.0 : 1.0;
}

void rp_scrape(rp_plasma *plasma, const rp_stray *stray, int axis, int side)
{
    for (int output = 0; output < plasma->config->diagnostic_count; output++) {
        const rp_diagnostic_config *diagnostic = &plasma->config->diagnostics[output];
        for (int i = 0; diagnostic->kind == RP_DIAGNOSTIC_SCRAPING && i < diagnostic->species_count; i++)
            if (diagnostic->species[i].species == stray->record->species)
                keep(plasma, stray, axis, side, list_of(plasma, output, 2 * axis + side, i));
    }
}

static int compare_ids(const void *first, const void *second)
{
    uint64_t a = 0, b = 0;
    memcpy(&a, &rp_record_attributes(first)[RP_ID], sizeof a);
    memcpy(&b, &rp_record_attributes(second)[RP_ID], sizeof b);
    return (a > b) - (a < b);
}

static void dump_list(const rp_plasma *plasma, const rp_plotted_species *plotted, rp_records *list,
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
    rp_dump_particle_list(plasma, plotted,
                          &(rp_record_format){further + POSITION, RP_LENGTH(columns), columns}, list, dump);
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
    char *folder =
        rp_format("%s/" RP_FACE_SERIES_PREFIX "%c%s", diagnostic->path,
                  "xyz"[rp_component_along(plasma->mesh->grid.dims, face / 2)], face % 2 ? "hi" : "lo");
    rp_dump *dump = rp_open_plasma_dump(plasma, diagnostic, folder);
    for (int i = 0; i < diagnostic->species_count; i++)
        if (plasma->config->walls.species[diagnostic->species[i].species].saved[face / 2][face % 2])
            dump_list(plasma, &diagnostic->species[i], list_of(plasma, output, face, i), dump);
    const rp_status status = rp_dump_close(dump, &plasma->run->error);
    free(folder);
    return status;
}

rp_status rp_write_scraped(rp_plasma *plasma, int output)
{
    rp_status status = RP_OK;
    for (int face = 0; face < 2 * plasma->mesh->grid.dims && status == RP_OK; face++)
        status = write_face(plasma, output, face);
    return status;
}

void rp_scraped_destroy(rp_plasma *plasma)
{
    for (int output = 0; plasma->scraped && output < plasma->config->diagnostic_count; output++) {
        rp_records *lists = plasma->scraped[output];
        for (int i = 0; lists && i < FACES * plasma->config->diagnostics[output].species_count; i++)
            free(lists[i].data);
        free(lists);
    }
    free(plasma->scraped);
}
