/* budget.c: sharing out the work, and refusing a run that cannot fit before any of it is allocated. */
#include "plasma.h"

#include <stdlib.h>
#include <string.h>

/* Bins are not all full. A GPU's rows are wider, and it holds a species twice while it re-plans them. */
static const double host_particle_overhead = 1.25, gpu_particle_overhead = 3.0;
/* While a beam is loaded, the host also holds it as records, with an index. */
static const double listed_overhead = 3.0;
/* Every rank keeps a few numbers for each patch of the whole grid. */
static const double table_bytes_per_patch = 32.0;
/* Each species keeps a count for every bin. */
static const double species_bytes_per_point = 5.0;
/* A patch in a PML lists some 50 boxes of it, and its profiles. */
static const double pieces_bytes_per_patch = 20000.0;

/* The work space of the most demanding output; see diagnostics/derived_fields.h. */
static int output_components(const rp_plasma_config *config)
{
    int64_t most = config->diagnostic_count ? 2 : 0;
    for (int i = 0; i < config->diagnostic_count; i++)
        for (int field = 0; field < config->diagnostics[i].field_count; field++) {
            const rp_plotted_field *plotted = &config->diagnostics[i].fields[field];
            most = rp_max(most, plotted->kind == RP_PLOT_TEMPERATURE ? 4 : 2 + plotted->averages);
        }
    return (int)most;
}

static double field_bytes_per_patch(const rp_plasma_config *config)
{
    const rp_grid *grid = &config->grid;
    const int ghosts = rp_plasma_ghosts(config);
    const int species = rp_model_species_count(config);
    const int exchanged = 6 + (species ? 3 : 0);
    const int components =
        6 + (config->gather == RP_GATHER_NODAL ? 6 : 0) + (species ? 6 : 0) + output_components(config);
    double points = 1.0, stored = 1.0, neighbours = 1.0;
    for (int axis = 0; axis < grid->dims; axis++) {
        points *= grid->patch_size[axis];
        stored *= grid->patch_size[axis] + 2.0 * ghosts + !grid->periodic[axis];
        neighbours *= 1.0 + 2.0 * (double)rp_divide_up(ghosts, grid->patch_size[axis]);
    }
    return stored * components * sizeof(double) + points * species * species_bytes_per_point +
           neighbours * exchanged * 2.0 * sizeof(rp_transfer);
}

/* What this rank's patches in a PML hold beside their fields. */
static double split_bytes(const rp_plasma_config *config, const rp_mesh *mesh)
{
    double bytes = 0.0;
    for (int patch = 0; patch < mesh->patch_count; patch++)
        if (rp_layer_points(config, mesh->patches[patch]) > 0)
            bytes += 6.0 * (double)mesh->layout.patch_stride * sizeof(double) + pieces_bytes_per_patch;
    return bytes;
}

/* Collective. `bytes` is what this rank needs on its device. */
static rp_status check_fit(const rp_plasma_config *config, rp_run *run, double bytes, const char *key,
                           const char *what)
{
    const bool on_host = run->device->is_host;
    const double tables = table_bytes_per_patch * (double)rp_patch_count(&config->grid);
    const double own = tables + (on_host ? bytes : 0.0);
    const struct {
        double needed, available;
        const char *where;
    } pools[] = {
        {on_host ? 0.0 : bytes, (double)run->device->free_bytes(run->device), "on a GPU"},
        {rp_comm_sum_on_node(run->comm, own), rp_node_memory(), "on a node"},
        {own, rp_process_memory(), "in a process (see ulimit -v)"},
    };
    for (int pool = 0; pool < RP_LENGTH(pools); pool++)
        if (pools[pool].needed > pools[pool].available)
            rp_fail(&run->error, RP_BAD_INPUT,
                    "%s: too large for memory: the run needs %.3g GB %s that has %.3g GB. Use more nodes, or "
                    "fewer %s.",
                    key, 1e-9 * pools[pool].needed, pools[pool].where, 1e-9 * pools[pool].available, what);
    return rp_comm_agree(run->comm, &run->error);
}

static int *share_out(const rp_plasma_config *config, const double *particles, int ranks)
{
    const rp_grid *grid = &config->grid;
    double *work = rp_allocate(rp_patch_count(grid), sizeof *work);
    for (int64_t patch = 0; patch < rp_patch_count(grid); patch++)
        work[patch] = rp_patch_work(config, patch, particles[patch]);
    int *owner = rp_partition(grid, work, ranks);
    free(work);
    return owner;
}

rp_mesh *rp_plan_mesh(const rp_plasma_config *config, rp_loader *loader, rp_run *run)
{
    const rp_grid *grid = &config->grid;
    const double per_patch = field_bytes_per_patch(config);
    const double even_share = per_patch * (double)rp_patch_count(grid) / run->comm->size;
    if (check_fit(config, run, even_share, config->cells_key, "cells") != RP_OK)
        return NULL;

    double *particles = rp_allocate(rp_patch_count(grid), sizeof *particles);
    double *listed = rp_allocate(rp_patch_count(grid), sizeof *listed);
    const char *key = rp_estimate_particles(loader, particles, listed);
    rp_mesh *mesh = rp_mesh_create(grid, rp_plasma_ghosts(config),
                                   share_out(config, particles, run->comm->size), run->comm->rank);
    const double particle_overhead = run->device->is_host ? host_particle_overhead : gpu_particle_overhead;
    double bytes = per_patch * mesh->patch_count;
    for (const int64_t *patch = mesh->patches; patch < mesh->patches + mesh->patch_count; patch++)
        bytes += (particles[*patch] * particle_overhead +
                  (run->device->is_host ? listed[*patch] * listed_overhead : 0.0)) *
                 rp_attribute_count(config) * sizeof(double);
    free(listed);
    bytes += split_bytes(config, mesh);
    free(particles);
    if (check_fit(config, run, bytes, key ? key : config->cells_key, "particles or cells") == RP_OK)
        return mesh;
    rp_mesh_destroy(mesh);
    return NULL;
}

rp_mesh *rp_plan_saved_mesh(const rp_plasma_config *config, const rp_saved_layout *saved, rp_run *run)
{
    const rp_grid *grid = &config->grid;
    const size_t owner_bytes = (size_t)saved->patch_count * sizeof(int);
    int *owner = saved->owner ? memcpy(rp_allocate(1, owner_bytes), saved->owner, owner_bytes)
                              : rp_partition(grid, saved->work, run->comm->size);
    rp_mesh *mesh = rp_mesh_create(grid, rp_plasma_ghosts(config), owner, run->comm->rank);
    if (saved->owner)
        return mesh;
    double bytes = field_bytes_per_patch(config) * mesh->patch_count + split_bytes(config, mesh);
    for (int patch = 0; patch < mesh->patch_count; patch++)
        bytes += rp_saved_particles(config, mesh->patches[patch], saved->bytes[mesh->patches[patch]]) *
                 (run->device->is_host ? host_particle_overhead : gpu_particle_overhead) *
                 rp_attribute_count(config) * sizeof(double);
    if (check_fit(config, run, bytes, config->cells_key, "particles or cells") == RP_OK)
        return mesh;
    rp_mesh_destroy(mesh);
    return NULL;
}
