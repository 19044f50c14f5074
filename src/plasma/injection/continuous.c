/* continuous.c: continuous injection of the plasma that a moving window runs into.
 *
 * The deck describes that plasma at t = 0. Ahead of the window it coasts at its mean velocity. It is made in
 * whole layers of its drifting lattice, on the steps on which WarpX makes them. */
#include "plasma/health/health.h"
#include "sources.h"

#include <stdlib.h>

enum { PARTICLES_WORTH_THREADS = 1000 };

/* Whether a particle that is within this many cells of a wall is inside depends on how its steps were
 * rounded. */
static const double doubt = 1e-9;

static double direction_of(const rp_plasma_config *config)
{
    return config->motion.rear ? -1.0 : 1.0;
}

bool rp_drift_varies(const rp_source *source)
{
    return rp_profile_varies(source, RP_MEAN) || rp_profile_varies(source, RP_MEAN + 1) ||
           rp_profile_varies(source, RP_MEAN + 2);
}

/* A drift that varies has no lattice that follows it. As in WarpX, the lattice then moves along the window's
 * axis, while the window does, with the velocity where the front meets that axis. */
static void drift_front(rp_source *source)
{
    const rp_plasma_config *config = source->run_config;
    const rp_grid *grid = &config->grid;
    const bool varies = rp_drift_varies(source);
    rp_front *front = &source->front;
    double position[3] = {0.0, 0.0, 0.0}, beta[3] = {0.0, 0.0, 0.0};
    position[rp_component_along(grid->dims, config->motion.axis)] = front->position;
    if (!varies || rp_motion_is_active(source->plasma))
        rp_drift_velocity(source, source->plasma->run->time, position, beta);
    for (int axis = 0; axis < grid->dims; axis++) {
        const bool is_along = axis == config->motion.axis;
        const double distance = is_along || !varies
                                    ? RP_LIGHT_SPEED * beta[rp_component_along(grid->dims, axis)] * config->dt
                                    : 0.0;
        front->position += is_along ? distance : 0.0;
        front->drift[axis] += (distance - config->grid_velocity[axis] * config->dt) / grid->spacing[axis];
    }
}

static double rearmost(double direction, double a, double b)
{
    return direction > 0.0 ? fmin(a, b) : fmax(a, b);
}

/* Where the low or the high wall is on the source's lattice. */
static double wall_on_lattice(const rp_source *source, int side)
{
    const rp_mesh *mesh = source->plasma->level.mesh;
    const int axis = source->run_config->motion.axis;
    return (double)(mesh->window_offset + side * mesh->grid.cells[axis]) - source->front.drift[axis];
}

/* Returns whether there is a stretch of the lattice to fill, from the old front->filled to the new. Plasma
 * that drifts out through the leading wall between two shifts is made again when the window has caught up. */
static bool advance_front(rp_source *source, int shift, double *old_filled)
{
    const rp_plasma *plasma = source->plasma;
    rp_front *front = &source->front;
    const int axis = plasma->config->motion.axis;
    const double direction = direction_of(plasma->config);
    drift_front(source);
    const bool escapes = direction * front->drift[axis] > 0.0 && !rp_drift_varies(source);
    const double wall = wall_on_lattice(source, direction > 0.0);
    if (escapes)
        front->filled = rearmost(direction, front->filled, wall + direction * doubt);
    if (shift == 0)
        return false;
    rp_advance_front(plasma, front);
    const double end = escapes ? rearmost(direction, front->face, wall - direction * doubt) : front->face;
    if (direction * (end - front->filled) <= 0.0)
        return false;
    *old_filled = front->filled;
    front->filled = end;
    return true;
}

/* The filling of the lattice between two places, which may come in either order. */
static rp_filling filling_of(const rp_source *source, double one_end, double other_end)
{
    const rp_plasma *plasma = source->plasma;
    const rp_grid *grid = &plasma->level.mesh->grid;
    const int along = plasma->config->motion.axis;
    rp_filling filling = {source,
                          {.hi = {grid->cells[0], grid->cells[1], grid->cells[2]}},
                          plasma->loader->next_id,
                          plasma->run->time + plasma->config->dt,
                          .axis = along,
                          .from = fmin(one_end, other_end),
                          .to = fmax(one_end, other_end),
                          .traces = rp_drift_varies(source)};
    for (int axis = 0; axis < grid->dims; axis++) {
        filling.part[axis] = source->front.drift[axis];
        filling.whole[axis] = rp_normalise_fraction(&filling.part[axis]) -
                              (axis == along ? plasma->level.mesh->window_offset : 0);
        if (!grid->periodic[axis]) {
            filling.cells.lo[axis] -= filling.whole[axis] + (filling.part[axis] > 0.0);
            filling.cells.hi[axis] -= filling.whole[axis];
        }
    }
    rp_box stretch = rp_unbounded_box();
    stretch.lo[along] = (int64_t)floor(filling.from);
    stretch.hi[along] = (int64_t)ceil(filling.to);
    filling.cells = rp_box_intersection(filling.cells, stretch);
    return filling;
}

static void fill_own_patches(const rp_filling *filling, int64_t sites, rp_particle_buffer *arrivals)
{
    const rp_mesh *mesh = filling->source->plasma->level.mesh;
    const rp_grid *grid = &mesh->grid;
    const int axis = filling->axis;
    const int64_t first = rp_column_of(grid, axis, filling->cells.lo[axis] + filling->whole[axis]);
    const int64_t last = rp_column_of(grid, axis, filling->cells.hi[axis] + filling->whole[axis] + 1);
    int64_t columns[3] = {grid->patches[0], grid->patches[1], grid->patches[2]};
    columns[axis] = last + 1 - first;
    const int64_t count = columns[0] * columns[1] * columns[2];
#pragma omp parallel if (count > 1 && sites > PARTICLES_WORTH_THREADS)
    {
        rp_particle_buffer made = {.size = arrivals->size};
#pragma omp for schedule(dynamic) nowait
        for (int64_t i = 0; i < count; i++) {
            int64_t column[3] = {i % columns[0], i / columns[0] % columns[1], i / columns[0] / columns[1]};
            column[axis] += first;
            const int64_t patch = rp_patch_id(grid, column);
            if (mesh->owner[patch] == mesh->rank) {
                const rp_box bins = rp_patch_box(grid, patch);
                rp_fill_bins(filling, &bins, &made);
            }
        }
#pragma omp critical(rp_injection)
        rp_buffer_append(arrivals, &made);
        free(made.data);
    }
}

static void inject(const rp_filling *filling, rp_particle_buffer *arrivals)
{
    const int64_t sites = rp_particles_per_cell(filling->source->config) * rp_box_volume(filling->cells);
    filling->source->plasma->loader->next_id += sites;
    rp_prepare_filling(filling);
    fill_own_patches(filling, sites, arrivals);
}

/* Lets in the thermal flux through one end. A cell there is filled in every step, so each filling gets random
 * numbers of its own. */
static void let_in(const rp_source *source, int side, int shift, rp_particle_buffer *arrivals)
{
    const rp_plasma *plasma = source->plasma;
    const rp_influx influx = {side ? -1.0 : 1.0, wall_on_lattice(source, side), shift};
    const double reach = fmin(rp_influx_reach(source, &influx),
                              (double)plasma->level.mesh->grid.cells[plasma->config->motion.axis]);
    if (!(reach > 0.0) || !rp_is_open_to(plasma->config, source->species, side))
        return;
    rp_source renewed = *source;
    renewed.random_key.v[0] += (uint64_t)(2 * (plasma->run->step + 1) + side) * RP_GOLDEN_STEP;
    rp_filling filling = filling_of(&renewed, influx.wall, influx.wall + influx.inward * reach);
    filling.influx = &influx;
    const int64_t first = arrivals->count;
    inject(&filling, arrivals);
    for (int64_t i = first; i < arrivals->count; i++)
        rp_carry_in(plasma, rp_particle_at(arrivals, i), side);
}

/* Keeps the window full of a warm plasma up to both walls. A window that has just stopped may still lack its
 * last layer. */
static void inject_warm(rp_source *source, int shift, rp_particle_buffer *arrivals)
{
    const double direction = direction_of(source->run_config);
    const int leading = direction > 0.0;
    rp_front *front = &source->front;
    const double old_wall = wall_on_lattice(source, leading) - shift;
    drift_front(source);
    rp_advance_front(source->plasma, front);
    const double end = rearmost(direction, old_wall, wall_on_lattice(source, leading));
    if (direction * (end - front->filled) > doubt) {
        const rp_filling filling = filling_of(source, front->filled, end);
        inject(&filling, arrivals);
    }
    front->filled = wall_on_lattice(source, leading);
    for (int side = 0; side < 2; side++)
        let_in(source, side, shift, arrivals);
}

static bool has_influx_now(const rp_source *source)
{
    return rp_motion_is_active(source->plasma) ? source->config->has_influx
                                               : source->config->has_influx_at_rest;
}

static void end_injection(rp_plasma *plasma, int64_t count)
{
    plasma->injected += count;
    if (plasma->run->error.status == RP_BAD_INPUT) /* but the run has begun, and written its results */
        plasma->run->error.status = RP_FAILED;
}

void rp_inject_thermal_flux(rp_plasma *plasma)
{
    rp_particle_buffer *arrivals = &plasma->level.arrivals;
    const rp_loader *loader = plasma->loader;
    const int64_t before = arrivals->count;
    for (rp_source *source = loader->sources; source < loader->sources + loader->source_count; source++)
        if (has_influx_now(source)) {
            rp_run_stage(plasma->run, "injection");
            inject_warm(source, plasma->shift, arrivals);
        }
    end_injection(plasma, arrivals->count - before);
}

void rp_continue_injection(rp_plasma *plasma)
{
    if (!plasma->config->motion.shifts)
        return;
    rp_run_stage(plasma->run, "injection");
    rp_particle_buffer *arrivals = &plasma->level.arrivals;
    const rp_loader *loader = plasma->loader;
    const int64_t before = arrivals->count;
    for (rp_source *source = loader->sources; source < loader->sources + loader->source_count; source++) {
        double old_filled = 0.0;
        if (!source->config->continuous || has_influx_now(source) ||
            !advance_front(source, plasma->shift, &old_filled))
            continue;
        const rp_filling filling = filling_of(source, old_filled, source->front.filled);
        inject(&filling, arrivals);
    }
    end_injection(plasma, arrivals->count - before);
    rp_tally_new_particles(plasma, RP_ENERGY_INJECTION, arrivals);
}
