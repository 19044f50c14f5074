/* work.c: what a patch's step costs, counted in the steps of one point of the fields. */
#include "plasma/module.h"

/* The extra work of a point in an absorbing layer. */
static const double points_per_layer_point = 2.0;
/* The work of a particle, below 3D and in 3D, by shape order. It is rounded from the CPU's stage times on the
 * decks of inputs/bench. */
static const double points_per_particle[2][RP_MAX_ORDER] = {{0.7, 1.0, 1.5, 2.0}, {1.0, 1.5, 2.5, 4.0}};
/* Ghosts cost about as much as owned points. Their true number depends on the diagnostics. */
static const int usual_ghosts = 3;

double rp_patch_points(const rp_grid *grid, int64_t patch)
{
    return (double)rp_box_volume(rp_patch_box(grid, patch));
}

double rp_particles_from_work(const rp_plasma_config *config, int64_t patch, double work)
{
    return fmax(work - rp_patch_work(config, patch, 0.0), 0.0) /
           points_per_particle[config->grid.dims == 3][config->order - 1];
}

double rp_patch_work(const rp_plasma_config *config, int64_t patch, double particles)
{
    const rp_grid *grid = &config->grid;
    const double points =
        (double)rp_box_volume(rp_patch_with_ghosts(grid, patch, usual_ghosts, usual_ghosts));
    return points + points_per_particle[grid->dims == 3][config->order - 1] * particles +
           points_per_layer_point * (double)rp_layer_points(config, patch);
}

double *rp_count_patch_particles(const rp_plasma *plasma, bool only_stepped)
{
    const int patches = plasma->level.mesh->patch_count;
    double *totals = rp_allocate(patches, sizeof *totals);
    RP_SCOPED int64_t *counts = rp_allocate(patches, sizeof *counts);
    for (int species = 0; species < plasma->model.species_count; species++) {
        if (only_stepped && !plasma->model.species[species].pushed && !plasma->config->motion.shifts)
            continue;
        plasma->kernels->count(plasma->level.pic, species, counts);
        for (int patch = 0; patch < patches; patch++)
            totals[patch] += (double)counts[patch];
    }
    return totals;
}

double *rp_count_work(const rp_plasma *plasma)
{
    double *work = rp_count_patch_particles(plasma, true);
    for (int patch = 0; patch < plasma->level.mesh->patch_count; patch++)
        work[patch] = rp_patch_work(plasma->config, plasma->level.mesh->patches[patch], work[patch]);
    return work;
}
