/* loader.c: the sources of a run, and its particles at step 0. */
#include "keys.h"

#include <stdlib.h>

static void open_beam_file(rp_source *source)
{
    const rp_plasma_config *config = source->run_config;
    rp_beam_info info;
    rp_error error = {0};
    source->file = rp_beam_file_open(source->config->path, config->species[source->species].name,
                                     config->grid.dims, &info, &error);
    if (!source->file)
        rp_source_fail(source, source->config->count_key, "%s", error.message);
}

static void open_files(rp_source *source)
{
    rp_open_profiles(source);
    if (source->config->path)
        open_beam_file(source);
    if (source->config->type->is_gaussian_beam && source->error->status == RP_OK)
        rp_cover_profiles(source, source->config->lo, source->config->hi, (double[]){0.0, 0.0, 0.0});
}

rp_loader *rp_loader_create(const rp_plasma_config *config, const rp_comm *comm, rp_error *error,
                            bool is_restored)
{
    rp_loader *loader = rp_allocate(1, sizeof *loader);
    *loader = (rp_loader){config, .next_id = 1};
    int64_t capacity = 0;
    for (int species = 0; species < config->species_count; species++)
        for (int index = 0; index < config->species[species].source_count; index++) {
            rp_source source = {
                config,
                &config->species[species].sources[index],
                species,
                error,
                comm,
                .random_key = {{config->seed, (uint64_t)(species + 1) << 32 | (uint64_t)index}},
                .front = rp_first_front(config)};
            if (!is_restored || source.config->continuous)
                open_files(&source);
            RP_APPEND(loader->sources, loader->source_count, capacity, source);
        }
    return loader;
}

static void list_state(rp_plasma *plasma)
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

/* Reserves an id for each site of all cells, or for each place of a list. */
static rp_filling claim_ids(rp_loader *loader, const rp_source *source)
{
    const int64_t *cells = loader->config->grid.cells;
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

static void create(rp_plasma *plasma)
{
    for (int i = 0; i < plasma->loader->source_count; i++)
        plasma->loader->sources[i].plasma = plasma;
}

/* A rank keeps one box of each profile's file, around all of its patches. Listed particles wait, with an
 * index of three words, while the CPU has not yet touched the pages of the current or of their store. */
static void memory(const rp_memory_inputs *run, rp_memory_tally *tally)
{
    const rp_grid *grid = &run->config->grid;
    double lo[3], hi[3], points = 0.0;
    rp_grid_position(grid, (double[]){0.0, 0.0, 0.0}, lo);
    rp_grid_position(grid, (double[]){(double)grid->cells[0], (double)grid->cells[1], (double)grid->cells[2]},
                     hi);
    for (int i = 0; i < run->loader->source_count; i++) {
        const rp_source *source = &run->loader->sources[i];
        points += rp_profile_points(source, lo, hi);
        tally->uses_hdf5 |= source->file || rp_reads_profiles(source);
    }
    const double share = fmin(1.0, 3.0 * run->share->patches / (double)rp_patch_count(grid));
    rp_add_lasting(tally, rp_on_host(points * share * sizeof(double)));
    const double waiting = run->share->listed * (run->record + 3 * sizeof(int64_t));
    const double untouched = run->share->listed * run->particle + 6.0 * run->component;
    rp_add_passing(tally, (rp_memory_need){fmax(waiting - untouched, 0.0), 0.0, waiting});
}

const rp_plasma_module rp_injection_module = {.keys = RP_KEY_TABLES(&rp_loading_keys, &rp_thin_layer_keys,
                                                                    &rp_thermal_flux_keys, &rp_beam_keys,
                                                                    &rp_momentum_keys),
                                              .configure = {[RP_BEFORE_SCHEMES] = rp_read_thin_layers,
                                                            [RP_AFTER_TIME_STEP] = rp_read_thermal_flux,
                                                            [RP_AFTER_ALL] = rp_note_source_differences},
                                              .memory = memory,
                                              .create = create,
                                              .list_state = list_state,
                                              .after_push = rp_inject_thermal_flux,
                                              .inject = rp_continue_injection};
