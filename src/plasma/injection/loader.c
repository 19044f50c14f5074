/* loader.c: the sources of a run, and its particles at step 0. */
#include "injection.h"
#include "plasma/state/list.h"

#include <stdlib.h>
#include <string.h>

static void open_beam_file(rp_source *source)
{
    const rp_plasma_config *config = source->plasma->config;
    rp_beam_info info;
    rp_error error = {0};
    source->file = rp_beam_file_open(source->config->path, config->species[source->species].name,
                                     config->grid.dims, &info, &error);
    if (!source->file)
        rp_source_fail(source, source->config->count_key, "%s", error.message);
}

static rp_source open_source(const rp_plasma *plasma, int species, int index, bool is_restored)
{
    const rp_plasma_config *config = plasma->config;
    rp_source source = {.plasma = plasma,
                        .config = &config->species[species].sources[index],
                        .species = species,
                        .random_key = {{config->seed, (uint64_t)(species + 1) << 32 | (uint64_t)index}},
                        .front = rp_first_front(config)};
    if (is_restored && !(source.config->continuous && rp_fills_cells(source.config)))
        return source;
    rp_open_profiles(&source);
    if (source.config->loading == RP_LOAD_FILE)
        open_beam_file(&source);
    if (source.config->loading == RP_LOAD_BEAM && plasma->run->error.status == RP_OK)
        rp_cover_profiles(&source, source.config->lo, source.config->hi, (double[]){0.0, 0.0, 0.0});
    return source;
}

rp_status rp_loader_create(rp_plasma *plasma, bool is_restored)
{
    const rp_plasma_config *config = plasma->config;
    rp_loader *loader = plasma->loader = rp_allocate(1, sizeof *loader);
    *loader = (rp_loader){.plasma = plasma, .next_id = 1};
    int64_t capacity = 0;
    for (int species = 0; species < config->species_count; species++)
        for (int index = 0; index < config->species[species].source_count; index++) {
            loader->sources =
                rp_reserve(loader->sources, &capacity, loader->source_count + 1, sizeof(rp_source));
            loader->sources[loader->source_count++] = open_source(plasma, species, index, is_restored);
        }
    return rp_comm_agree(plasma->run->comm, &plasma->run->error);
}

void rp_list_loader(rp_plasma *plasma)
{
    rp_loader *loader = plasma->loader;
    rp_add_shared(plasma, (rp_shared_item){rp_format("next_id"), &loader->next_id, 1, .is_integer = true});
    for (rp_source *source = loader->sources; source < loader->sources + loader->source_count; source++) {
        const rp_species_config *species = &plasma->config->species[source->species];
        if (source->config->continuous)
            rp_add_shared(plasma,
                          (rp_shared_item){rp_format("fronts/%s/%d", species->name,
                                                     (int)(source->config - species->sources)),
                                           &source->front, .count = sizeof(rp_front) / sizeof(double)});
    }
}

void rp_loader_destroy(rp_loader *loader)
{
    if (!loader)
        return;
    for (int i = 0; i < loader->source_count; i++) {
        rp_close_profiles(&loader->sources[i]);
        rp_beam_file_close(loader->sources[i].file);
    }
    free(loader->sources);
    free(loader);
}

typedef struct {
    const rp_loader *loader;
    rp_filling *fillings; /* [source] */
} first_load;

static void make_particles(void *context, int species, const rp_box *bins, rp_particle_buffer *particles)
{
    const first_load *load = context;
    for (int i = 0; i < load->loader->source_count; i++) {
        const rp_source *source = &load->loader->sources[i];
        if (source->species == species && rp_fills_cells(source->config))
            rp_fill_bins(&load->fillings[i], bins, particles);
        else if (source->species == species)
            rp_take_listed(source, bins, particles);
    }
}

/* Ids number the sites of all cells, or the places of a list. */
static rp_filling claim_ids(rp_loader *loader, const rp_source *source)
{
    const int64_t *cells = loader->plasma->config->grid.cells;
    const rp_filling filling = {source, {.hi = {cells[0], cells[1], cells[2]}}, loader->next_id, .axis = -1};
    int64_t ids = source->config->listed;
    if ((rp_fills_cells(source->config) &&
         __builtin_mul_overflow(cells[0] * cells[1] * cells[2], rp_particles_per_cell(source->config),
                                &ids)) ||
        __builtin_add_overflow(loader->next_id, ids, &loader->next_id))
        rp_source_fail(source, source->config->count_key, "there are too many particles for 64-bit ids");
    return filling;
}

rp_status rp_load_particles(rp_plasma *plasma)
{
    rp_loader *loader = plasma->loader;
    first_load load = {loader, rp_allocate(loader->source_count, sizeof(rp_filling))};
    for (int i = 0; i < loader->source_count; i++) {
        rp_source *source = &loader->sources[i];
        load.fillings[i] = claim_ids(loader, source);
        if (rp_fills_cells(source->config))
            rp_prepare_filling(&load.fillings[i]);
        else
            rp_distribute_list(source, load.fillings[i].first_id);
    }
    if (plasma->run->error.status == RP_OK)
        plasma->kernels->load(plasma->level.pic, make_particles, &load);
    for (int i = 0; i < loader->source_count; i++)
        rp_release_list(&loader->sources[i].list);
    free(load.fillings);
    return rp_comm_agree(plasma->run->comm, &plasma->run->error);
}
