/* partition.c: sharing out the work, and refusing a run that cannot fit before any of it is allocated. */
#include "plasma/injection/injection.h"

#include <stdlib.h>
#include <string.h>

/* A hard lower bound of a rank's bytes: E on its patches, B too if that is advanced, and the particles that
 * the run starts with. Those are counted by sampling, hence the allowance. */
static double least_bytes(const rp_plasma_config *config, const rp_particle_estimate *estimate,
                          const int *owner, const rp_share *share, int rank)
{
    const double sampling_allowance = 0.9;
    const rp_layout layout = rp_layout_of(&config->grid, rp_plasma_ghosts(config), 1);
    const double field_words =
        (rp_is_electromagnetic(config) ? 6.0 : 3.0) * share->patches * (double)layout.patch_stride;
    const double particle_words =
        rp_attribute_count(config) - (config->is_single ? 0.5 * (3 + config->grid.dims) : 0.0);
    double particles = 0.0;
    for (int64_t patch = 0; estimate && patch < estimate->patch_count; patch++)
        particles += owner[patch] == rank ? estimate->particles[patch] : 0.0;
    return sizeof(double) * (field_words + sampling_allowance * particles * particle_words);
}

/* A rank's share of the grid alone. This takes no time that grows with the grid, which may be far too
 * large. */
static rp_share even_share(const rp_plasma_config *config, int ranks)
{
    const rp_grid *grid = &config->grid;
    const double patches = floor((double)rp_patch_count(grid) / ranks);
    const int64_t middle =
        rp_patch_id(grid, (int64_t[]){grid->patches[0] / 2, grid->patches[1] / 2, grid->patches[2] / 2});
    rp_pic_level level = {0};
    rp_register_fields(config, &level);
    const double doubles = rp_field_doubles_of_patch(
        config, &level, rp_layout_of(grid, rp_plasma_ghosts(config), 1).patch_stride, middle);
    free(level.registry);
    return (rp_share){patches, .field_bytes = patches * doubles * sizeof(double)};
}

/* Collective. `estimate` and `owner` are NULL for the grid alone. */
static rp_status check_fit(const rp_loader *loader, rp_run *run, const rp_particle_estimate *estimate,
                           const int *owner, const char *key)
{
    const rp_plasma_config *config = loader->config;
    const rp_comm *comm = run->comm;
    RP_SCOPED rp_share *shares =
        estimate ? rp_shares_of(loader, estimate, owner, &config->grid, comm->size) : NULL;
    const rp_share share = shares ? shares[comm->rank] : even_share(config, comm->size);
    const rp_memory_need need = rp_memory_of(config, loader, estimate, &share, comm->size, comm->threads);
    return rp_check_memory(run, need, least_bytes(config, estimate, owner, &share, comm->rank), key,
                           estimate ? "particles or cells" : "cells");
}

/* Each patch counts with the most particles that it will hold, since a moving grid may start empty. */
int *rp_first_owners(const rp_plasma_config *config, const rp_particle_estimate *estimate, int ranks)
{
    RP_SCOPED double *work = rp_allocate(estimate->patch_count, sizeof *work);
    for (int64_t patch = 0; patch < estimate->patch_count; patch++) {
        double particles = 0.0;
        for (int place = 0; place < estimate->place_count; place++)
            particles = fmax(particles, estimate->particles[place * estimate->patch_count + patch]);
        work[patch] = rp_patch_work(config, patch, particles);
    }
    return rp_partition(&config->grid, work, ranks);
}

static const char *key_of_largest_source(const rp_loader *loader, const rp_particle_estimate *estimate)
{
    const char *key = loader->config->cells_key;
    double most = 0.0;
    for (int i = 0; i < loader->source_count; i++) {
        key = estimate->sources[i].most > most ? loader->sources[i].config->count_key : key;
        most = fmax(most, estimate->sources[i].most);
    }
    return key;
}

rp_mesh *rp_plan_mesh(const rp_loader *loader, rp_run *run)
{
    const rp_plasma_config *config = loader->config;
    const rp_comm *comm = run->comm;
    if (check_fit(loader, run, NULL, NULL, config->cells_key) != RP_OK)
        return NULL;

    const rp_particle_estimate estimate = rp_estimate_particles(loader);
    if (comm->rank == 0 && run->error.status == RP_OK)
        rp_note_empty_species(loader, &estimate, run->log);
    int *owner = rp_first_owners(config, &estimate, comm->size);
    const rp_status status =
        check_fit(loader, run, &estimate, owner, key_of_largest_source(loader, &estimate));
    rp_release_estimate(&estimate);
    if (status == RP_OK)
        return rp_mesh_create(&config->grid, rp_plasma_ghosts(config), owner, comm->rank);
    free(owner);
    return NULL;
}

/* About how many particles a checkpoint has for a patch. */
static double saved_particles(const rp_plasma_config *config, const rp_pic_level *level,
                              const rp_saved_layout *saved, int64_t patch)
{
    if (config->saves_spooled_rows)
        return rp_particles_from_work(config, patch, saved->work[patch]);
    const double words = saved->bytes[patch] / sizeof(double) - rp_saved_field_words(config, level, patch);
    return fmax(words, 0.0) / (1 + rp_attribute_count(config));
}

/* A checkpoint does not tell the sources apart, so each gets a share by its size in the deck. */
static rp_status check_saved_fit(const rp_loader *loader, rp_run *run, const rp_saved_layout *saved,
                                 const int *owner)
{
    const rp_plasma_config *config = loader->config;
    const int64_t *cells = config->grid.cells, patches = rp_patch_count(&config->grid);
    const rp_particle_estimate estimate = {1, patches, rp_allocate(patches, sizeof(double)),
                                           rp_allocate(patches, sizeof(double)),
                                           rp_allocate(loader->source_count, sizeof(rp_source_count))};
    rp_pic_level level = {0};
    rp_register_fields(config, &level);
    double all = 1.0, listed = 0.0, most_in_patch = 0.0;
    for (int i = 0; i < loader->source_count; i++) {
        const rp_source_spec *source = loader->sources[i].config;
        estimate.sources[i].most = rp_fills_cells(source) ? (double)(cells[0] * cells[1] * cells[2]) *
                                                                (double)rp_particles_per_cell(source)
                                                          : (double)source->listed;
        all += estimate.sources[i].most;
        listed += rp_fills_cells(source) ? 0.0 : estimate.sources[i].most;
    }
    for (int64_t patch = 0; patch < patches; patch++) {
        estimate.particles[patch] = saved_particles(config, &level, saved, patch);
        estimate.listed[patch] = estimate.particles[patch] * listed / all;
        most_in_patch = fmax(most_in_patch, estimate.particles[patch]);
    }
    for (int i = 0; i < loader->source_count; i++)
        estimate.sources[i].most_in_patch = most_in_patch * estimate.sources[i].most / all;
    const rp_status status = check_fit(loader, run, &estimate, owner, config->cells_key);
    free(level.registry);
    rp_release_estimate(&estimate);
    return status;
}

rp_mesh *rp_plan_saved_mesh(const rp_loader *loader, const rp_saved_layout *saved, rp_run *run)
{
    const rp_plasma_config *config = loader->config;
    const size_t owner_bytes = (size_t)saved->patch_count * sizeof(int);
    int *owner = saved->owner ? memcpy(rp_allocate(1, owner_bytes), saved->owner, owner_bytes)
                              : rp_partition(&config->grid, saved->work, run->comm->size);
    if (saved->owner || check_saved_fit(loader, run, saved, owner) == RP_OK)
        return rp_mesh_create(&config->grid, rp_plasma_ghosts(config), owner, run->comm->rank);
    free(owner);
    return NULL;
}
