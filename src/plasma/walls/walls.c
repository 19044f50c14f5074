/* walls.c: absorbing, reflecting and thermal walls. A particle has deposited its whole step by the time it
 * gets here, and what fell beyond a wall that keeps it has been folded back as its path now is. */
#include "carrying.h"

#include "plasma/health/health.h"
#include "rapidity/random.h"

#include <stdlib.h>
#include <string.h>

enum { INSIDE = -1 };
typedef enum { CHANCE, THERMAL_MOMENTUM, DRAW_KINDS } draw_kind;

static double *fraction_of(const rp_escaped_particle *particle, int axis)
{
    return &rp_attributes_of(particle->packed)[RP_FRACTION + axis];
}

static double *momentum_along(const rp_plasma *plasma, const rp_escaped_particle *particle, int axis)
{
    return &rp_attributes_of(
        particle->packed)[RP_MOMENTUM + rp_component_along(plasma->level.mesh->grid.dims, axis)];
}

/* Returns the side of the wall beyond which the particle is, or INSIDE. */
static int side_of(const rp_plasma *plasma, const rp_escaped_particle *particle, int axis)
{
    int64_t bin = particle->bin[axis];
    if (rp_keep_in_domain(&plasma->level.mesh->grid, plasma->model.order, axis, &bin,
                          *fraction_of(particle, axis)))
        return INSIDE;
    return bin > 0;
}

static uint64_t use_of(const rp_plasma *plasma, int axis, draw_kind kind)
{
    return rp_stream_counter(RP_STREAM_WALLS, (plasma->run->step * 3 + axis) * DRAW_KINDS + kind);
}

static bool absorbs(const rp_plasma *plasma, const rp_escaped_particle *particle, int axis, int side)
{
    const rp_expression chance =
        rp_walls_of(plasma->config, particle->packed->species)->reflection[axis][side];
    if (rp_wall_keeps_particles(plasma->config->walls.kind[axis][side]))
        return false;
    if (!chance.length)
        return true;
    const double outward =
        (side ? RP_LIGHT_SPEED : -RP_LIGHT_SPEED) * *momentum_along(plasma, particle, axis);
    const rp_draws draws =
        rp_uniform(plasma->config->seed, rp_id_of(particle->packed), use_of(plasma, axis, CHANCE));
    return !(draws.value[0] <= rp_evaluate(chance, &outward));
}

/* A number in proportion to the time since the particle crossed the wall. */
static double time_beyond(const rp_plasma *plasma, const rp_escaped_particle *particle, int axis, int side)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const double cells = (double)(particle->bin[axis] - side * grid->cells[axis]) +
                         *fraction_of(particle, axis) - rp_bin_shift(plasma->model.order);
    const double speed = fabs(*momentum_along(plasma, particle, axis));
    return speed > 0.0 ? fabs(cells) * grid->spacing[axis] / speed : INFINITY;
}

/* How long ago a particle has crossed a face; -INFINITY if that face does not count. */
typedef double crossing_time(const rp_plasma *plasma, const rp_escaped_particle *particle, int axis,
                             int side);

/* The axis of the face that the particle has crossed first, or -1 if none counts. */
static int first_crossed(const rp_plasma *plasma, const rp_escaped_particle *particle, crossing_time *time_of)
{
    int first = -1;
    double longest = -INFINITY;
    for (int axis = 0; axis < plasma->level.mesh->grid.dims; axis++) {
        const int side = side_of(plasma, particle, axis);
        const double time = side == INSIDE ? -INFINITY : time_of(plasma, particle, axis, side);
        first = time > longest ? axis : first;
        longest = fmax(longest, time);
    }
    return first;
}

/* At an edge, the walls that save the particle come first. Only one absorbs it, so it is written once. */
static double time_absorbed(const rp_plasma *plasma, const rp_escaped_particle *particle, int axis, int side)
{
    if (!absorbs(plasma, particle, axis, side))
        return -INFINITY;
    const bool is_saved = rp_walls_of(plasma->config, particle->packed->species)->saved[axis][side];
    return is_saved ? time_beyond(plasma, particle, axis, side) : -1.0;
}

static void mirror_position(const rp_plasma *plasma, rp_escaped_particle *particle, int axis, int side)
{
    const int64_t wall = side * plasma->level.mesh->grid.cells[axis];
    const double shift = rp_bin_shift(plasma->model.order);
    double *fraction = fraction_of(particle, axis);
    *fraction = 2.0 * shift - *fraction;
    particle->bin[axis] = 2 * wall - particle->bin[axis] + rp_normalise_fraction(fraction);
    /* The high wall itself is outside, and is its own image. */
    if (side && particle->bin[axis] == wall && *fraction == shift) {
        *fraction -= 0x1p-53;
        particle->bin[axis] += rp_normalise_fraction(fraction);
    }
}

/* Draws a momentum from the flux of a Gaussian gas into the domain: Gaussian along the wall, and Rayleigh
 * across it. */
static void thermalise(const rp_plasma *plasma, const rp_escaped_particle *particle, int axis, int side)
{
    const double spread = rp_walls_of(plasma->config, particle->packed->species)->thermal_spread;
    const rp_draws draws =
        rp_normal(plasma->config->seed, rp_id_of(particle->packed), use_of(plasma, axis, THERMAL_MOMENTUM));
    rp_tally_particle(plasma, RP_ENERGY_WALLS, particle->packed, -1.0);
    *momentum_along(plasma, particle, axis) =
        (side ? -spread : spread) * hypot(draws.value[0], draws.value[1]);
    *momentum_along(plasma, particle, (axis + 1) % 3) = spread * draws.value[2];
    *momentum_along(plasma, particle, (axis + 2) % 3) = spread * draws.value[3];
    rp_tally_particle(plasma, RP_ENERGY_WALLS, particle->packed, 1.0);
}

/* A particle that a shift of the grid merely leaves behind has not crossed the wall, and keeps its field. */
static bool crosses_carrying_wall(const rp_plasma *plasma, const rp_escaped_particle *particle, int axis,
                                  int side)
{
    rp_escaped_particle unshifted = *particle;
    unshifted.bin[plasma->config->motion.axis] += plasma->shift;
    return plasma->config->walls.carries_charge[axis][side] && side_of(plasma, &unshifted, axis) == side;
}

static double time_carried(const rp_plasma *plasma, const rp_escaped_particle *particle, int axis, int side)
{
    return crosses_carrying_wall(plasma, particle, axis, side) ? time_beyond(plasma, particle, axis, side)
                                                               : -INFINITY;
}

/* Reflects or thermalises a particle. An absorbing wall has not folded back the deposits of a particle that
 * it reflects by chance, so that charge is carried out from the old place and back in to the new. */
static void send_back(const rp_plasma *plasma, rp_escaped_particle *particle)
{
    const rp_walls_config *walls = &plasma->config->walls;
    unsigned reversed = 0;
    for (int axis = 0; axis < plasma->level.mesh->grid.dims; axis++)
        /* This repeats only where a shift of the grid is longer than the domain. */
        for (int side = side_of(plasma, particle, axis); side != INSIDE;
             side = side_of(plasma, particle, axis)) {
            const bool jumps = crosses_carrying_wall(plasma, particle, axis, side);
            if (jumps)
                rp_carry_out(plasma, particle, axis, side, 1.0);
            mirror_position(plasma, particle, axis, side);
            if (jumps)
                rp_carry_out(plasma, particle, axis, side, -1.0);
            if (walls->kind[axis][side] == RP_WALL_THERMAL)
                thermalise(plasma, particle, axis, side);
            else
                reversed ^= 1U << axis;
        }
    for (int axis = 0; axis < 3; axis++)
        if (walls->reverses_all_momenta ? reversed != 0 : reversed >> axis & 1U)
            *momentum_along(plasma, particle, axis) *= -1.0;
    rp_place_particle(particle->packed, &plasma->level.mesh->grid, particle->bin);
}

static rp_escaped_particle with_global_bin(const rp_plasma *plasma, rp_packed_particle *packed)
{
    const rp_box patch = rp_patch_box(&plasma->level.mesh->grid, packed->patch);
    rp_escaped_particle particle = {packed, {0}};
    for (int axis = 0; axis < 3; axis++)
        particle.bin[axis] = patch.lo[axis] + packed->bin[axis];
    return particle;
}

/* A particle that the moving grid has merely reached has not crossed the wall, and counts as neutralised. */
void rp_carry_in(const rp_plasma *plasma, rp_packed_particle *packed, int side)
{
    const int axis = plasma->config->motion.axis;
    const rp_escaped_particle particle = with_global_bin(plasma, packed);
    rp_escaped_particle unshifted = particle;
    unshifted.bin[axis] += plasma->shift;
    if (plasma->config->walls.carries_charge[axis][side] && side_of(plasma, &unshifted, axis) == INSIDE)
        rp_carry_out(plasma, &particle, axis, side, -1.0);
}

/* Returns false if the particle is absorbed. */
static bool meet_walls(rp_plasma *plasma, rp_packed_particle *packed)
{
    rp_escaped_particle particle = with_global_bin(plasma, packed);
    const int axis = first_crossed(plasma, &particle, time_absorbed);
    if (axis < 0) {
        send_back(plasma, &particle);
        return true;
    }
    const int side = side_of(plasma, &particle, axis);
    RP_CALL_MODULES(particle_absorbed, plasma, packed, particle.bin, axis, side);
    const int way_out = first_crossed(plasma, &particle, time_carried);
    if (way_out >= 0)
        rp_carry_out(plasma, &particle, way_out, side_of(plasma, &particle, way_out), 1.0);
    plasma->absorbed[packed->species]++;
    return false;
}

void rp_apply_particle_walls(rp_plasma *plasma)
{
    rp_particle_buffer *departures = &plasma->level.departures;
    if (!plasma->model.returns_escaped)
        return;
    int64_t kept = 0;
    for (int64_t i = 0; i < departures->count; i++)
        if (meet_walls(plasma, rp_particle_at(departures, i)))
            memmove(rp_particle_at(departures, kept++), rp_particle_at(departures, i), departures->size);
    departures->count = kept;
    if (rp_any_wall_carries_charge(plasma->config))
        rp_deposit_carried(plasma);
}

/* Otherwise the back end drops a particle that leaves the domain, and only counts it. */
static bool needs_escaped_particles(const rp_plasma_config *config)
{
    bool any =
        rp_any_wall_keeps_particles(config) || rp_any_wall_carries_charge(config) || rp_walls_do_work(config);
    for (int index = 0; index < config->species_count; index++) {
        const rp_species_walls *species = rp_walls_of(config, index);
        RP_EACH_FACE(axis, side, config)
            any = any || species->saved[axis][side] || species->reflection[axis][side].length;
    }
    return any;
}

static void set_model(rp_plasma *plasma)
{
    plasma->model.returns_escaped = needs_escaped_particles(plasma->config);
}

static void create(rp_plasma *plasma)
{
    rp_carrier *carrier = rp_module_state(plasma, &rp_walls_module);
    carrier->noted.size = plasma->level.departures.size;
}

static void destroy(rp_plasma *plasma)
{
    const rp_carrier *carrier = rp_module_state(plasma, &rp_walls_module);
    plasma->run->device->release(plasma->run->device, carrier->buffer);
    free(carrier->noted.data);
}

const rp_plasma_module rp_walls_module = {.keys = RP_KEY_TABLES(&rp_particle_wall_keys),
                                          .species_config_size = sizeof(rp_species_walls),
                                          .state_size = sizeof(rp_carrier),
                                          .set_model = set_model,
                                          .create = create,
                                          .destroy = destroy};
