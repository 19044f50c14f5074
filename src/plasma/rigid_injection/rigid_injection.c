/* rigid_injection.c: which particles do not move as their momenta say, and how they do.
 *
 * A rigid beam (Vay et al., Phys. Plasmas 18, 123103, 2011) keeps its shape until it reaches a plane of the
 * lab, so that a deck can give it as it is there. */
#include "plasma/plasma.h"

#include "rapidity/physics/pic/reductions.h"

#include <stdlib.h>

void rp_mean_velocity(const rp_plasma *plasma, int species, double beta[3])
{
    const rp_particle_reduction reduction = {
        .kind = RP_PARTICLES_VELOCITIES, .rest_energy = rp_rest_energy(plasma->species[species].massless)};
    const int terms = rp_particle_terms(reduction.kind).count, patches = plasma->level.mesh->patch_count;
    double *results = rp_allocate((int64_t)patches * terms, sizeof *results),
           *column = rp_allocate(patches, sizeof *column);
    double sums[RP_MAX_TERMS] = {0.0};
    plasma->kernels->reduce_particles(plasma->level.pic, species, &(rp_kick){0}, &reduction, results);
    for (int term = 0; term < terms; term++) {
        for (int patch = 0; patch < patches; patch++)
            column[patch] = results[patch * terms + term];
        sums[term] = rp_sum_over_patches(plasma->run->comm, plasma->level.mesh, column);
    }
    for (int c = 0; c < 3; c++)
        beta[c] = sums[c] / fmax(sums[3], 1.0);
    free(column);
    free(results);
}

void rp_set_injection_planes(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    const double contraction = rp_is_boosted(config) ? config->boost.gamma : 1.0;
    for (int species = 0; species < config->species_count; species++) {
        const rp_rigid_config *rigid = &config->species[species].rigid;
        plasma->species[species].injection_plane = (rp_injection_plane){
            rigid->is_rigid, rigid->plane / contraction, -config->boost.beta * RP_LIGHT_SPEED,
            (plasma->mean_speeds[species] + config->boost.beta) * RP_LIGHT_SPEED * config->dt};
    }
}

static rp_prescribed_motion motion_of(const rp_plasma *plasma, int species, rp_motion_kind kind)
{
    const rp_plasma_config *config = plasma->config;
    return (rp_prescribed_motion){.kind = kind,
                                  .plane = rp_injection_plane_z(&plasma->species[species].injection_plane,
                                                                plasma->run->time + config->dt),
                                  .mean_speed = plasma->mean_speeds[species],
                                  .beta = config->boost.beta,
                                  .rest_energy = rp_rest_energy(plasma->species[species].massless),
                                  .light_step = RP_LIGHT_SPEED * config->dt};
}

void rp_start_rigid_beams(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    bool any_moved = false;
    for (int species = 0; species < config->species_count; species++) {
        const rp_rigid_config *rigid = &config->species[species].rigid;
        if (!rigid->is_rigid || rigid->motion != RP_MOTION_RIGID)
            continue;
        double beta[3];
        rp_mean_velocity(plasma, species, beta);
        plasma->mean_speeds[species] = beta[2];
        if (rp_is_boosted(config)) {
            const rp_prescribed_motion remap = motion_of(plasma, species, RP_MOTION_REMAP);
            plasma->kernels->move_as_prescribed(plasma->level.pic, species, &remap);
            any_moved = true;
        }
    }
    rp_set_injection_planes(plasma);
    if (any_moved)
        rp_sort_moved_particles(plasma);
}

bool rp_find_prescribed_motion(const rp_plasma *plasma, int species, rp_prescribed_motion *motion)
{
    const rp_plasma_config *config = plasma->config;
    const rp_grid *grid = &plasma->level.mesh->grid;
    const bool is_antenna = species >= config->species_count, is_pushed = plasma->species[species].pushed;
    *motion = motion_of(plasma, species,
                        is_antenna  ? RP_MOTION_ANTENNA
                        : is_pushed ? config->species[species].rigid.motion
                                    : RP_MOTION_NONE);
    for (int axis = 0; axis < grid->dims; axis++)
        motion->drift[axis] = plasma->model.drift[axis];
    if (is_antenna)
        return rp_is_boosted(config);
    if (!is_pushed)
        return rp_is_galilean(config);
    return plasma->species[species].injection_plane.exists && motion->plane >= grid->lo[grid->dims - 1];
}
