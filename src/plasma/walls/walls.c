/* walls.c: absorbing, reflecting and thermal walls. A particle has deposited its whole step by the time it
 * gets here, and what fell beyond a wall that keeps it has been folded back as its path now is. */
#include "walls.h"

#include "plasma/health/health.h"
#include "rapidity/constants.h"
#include "rapidity/random.h"

#include <string.h>

enum { INSIDE = -1 };
typedef enum { CHANCE, THERMAL_MOMENTUM, DRAW_KINDS } draw_kind;

bool rp_any_wall_keeps_particles(const rp_plasma_config *config)
{
    bool any = false;
    for (int face = 0; face < 2 * config->grid.dims; face++)
        any = any || rp_wall_keeps_particles(config->walls.kind[face / 2][face % 2]);
    return any;
}

bool rp_walls_need_escaped(const rp_plasma_config *config)
{
    bool any =
        rp_any_wall_keeps_particles(config) || rp_any_wall_carries_charge(config) || rp_walls_do_work(config);
    for (int index = 0; index < config->species_count; index++) {
        const rp_species_walls *species = &config->walls.species[index];
        for (int face = 0; face < 2 * config->grid.dims; face++)
            any = any || species->saved[face / 2][face % 2] || species->reflection[face / 2][face % 2].length;
    }
    return any;
}

/* Antennas come after the deck's species, and have no keys of their own. */
static const rp_species_walls *walls_of(const rp_plasma *plasma, const rp_escaped_particle *escaped)
{
    static const rp_species_walls plain = {0};
    const int species = escaped->particle->species;
    return species < plasma->config->species_count ? &plasma->config->walls.species[species] : &plain;
}

static double *fraction_of(const rp_escaped_particle *escaped, int axis)
{
    return &rp_attributes_of(escaped->particle)[RP_FRACTION + axis];
}

static double *momentum_along(const rp_plasma *plasma, const rp_escaped_particle *escaped, int axis)
{
    return &rp_attributes_of(
        escaped->particle)[RP_MOMENTUM + rp_component_along(plasma->level.mesh->grid.dims, axis)];
}

/* 0 or 1 for the wall beyond which the particle is, or INSIDE. */
static int side_of(const rp_plasma *plasma, const rp_escaped_particle *escaped, int axis)
{
    int64_t bin = escaped->bin[axis];
    if (rp_keep_in_domain(&plasma->level.mesh->grid, plasma->model.order, axis, &bin,
                          *fraction_of(escaped, axis)))
        return INSIDE;
    return bin > 0;
}

static uint64_t use_of(const rp_plasma *plasma, int axis, draw_kind kind)
{
    return rp_stream_counter(RP_STREAM_WALLS, (plasma->run->step * 3 + axis) * DRAW_KINDS + kind);
}

static bool absorbs(const rp_plasma *plasma, const rp_escaped_particle *escaped, int axis, int side)
{
    const rp_expression chance = walls_of(plasma, escaped)->reflection[axis][side];
    if (rp_wall_keeps_particles(plasma->config->walls.kind[axis][side]))
        return false;
    if (!chance.length)
        return true;
    const double outward = (side ? RP_LIGHT_SPEED : -RP_LIGHT_SPEED) * *momentum_along(plasma, escaped, axis);
    const rp_draws draws =
        rp_uniform(plasma->config->seed, rp_id_of(escaped->particle), use_of(plasma, axis, CHANCE));
    return !(draws.value[0] <= rp_evaluate(chance, &outward));
}

/* In proportion to the time since the particle crossed the wall. */
static double time_beyond(const rp_plasma *plasma, const rp_escaped_particle *escaped, int axis, int side)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const double cells = (double)(escaped->bin[axis] - side * grid->cells[axis]) +
                         *fraction_of(escaped, axis) - rp_bin_shift(plasma->model.order);
    const double speed = fabs(*momentum_along(plasma, escaped, axis));
    return speed > 0.0 ? fabs(cells) * grid->spacing[axis] / speed : INFINITY;
}

/* The axis of a wall that absorbs the particle, or -1. At an edge it is the first to be crossed of those that
 * save it, so that no particle is written twice. */
static int absorbing_axis(const rp_plasma *plasma, const rp_escaped_particle *escaped)
{
    int first = -1;
    double longest = -INFINITY;
    for (int axis = 0; axis < plasma->level.mesh->grid.dims; axis++) {
        const int side = side_of(plasma, escaped, axis);
        if (side == INSIDE || !absorbs(plasma, escaped, axis, side))
            continue;
        const double time =
            walls_of(plasma, escaped)->saved[axis][side] ? time_beyond(plasma, escaped, axis, side) : -1.0;
        first = time > longest ? axis : first;
        longest = fmax(longest, time);
    }
    return first;
}

static void mirror_position(const rp_plasma *plasma, rp_escaped_particle *escaped, int axis, int side)
{
    const int64_t wall = side * plasma->level.mesh->grid.cells[axis];
    const double shift = rp_bin_shift(plasma->model.order);
    double *fraction = fraction_of(escaped, axis);
    *fraction = 2.0 * shift - *fraction;
    escaped->bin[axis] = 2 * wall - escaped->bin[axis] + rp_normalise_fraction(fraction);
    /* The high wall itself is outside, and is its own image. */
    if (side && escaped->bin[axis] == wall && *fraction == shift) {
        *fraction -= 0x1p-53;
        escaped->bin[axis] += rp_normalise_fraction(fraction);
    }
}

/* The flux of a Gaussian gas into the domain: Gaussian along the wall, and Rayleigh across it. */
static void thermalise(const rp_plasma *plasma, const rp_escaped_particle *escaped, int axis, int side)
{
    const double spread = walls_of(plasma, escaped)->thermal_spread;
    const rp_draws draws =
        rp_normal(plasma->config->seed, rp_id_of(escaped->particle), use_of(plasma, axis, THERMAL_MOMENTUM));
    rp_book_particle(plasma, RP_BY_WALLS, escaped->particle, -1.0);
    *momentum_along(plasma, escaped, axis) =
        (side ? -spread : spread) * hypot(draws.value[0], draws.value[1]);
    *momentum_along(plasma, escaped, (axis + 1) % 3) = spread * draws.value[2];
    *momentum_along(plasma, escaped, (axis + 2) % 3) = spread * draws.value[3];
    rp_book_particle(plasma, RP_BY_WALLS, escaped->particle, 1.0);
}

/* What a window merely leaves behind is still there, and keeps its field. */
static bool crosses_carrying_wall(const rp_plasma *plasma, const rp_escaped_particle *escaped, int axis,
                                  int side)
{
    rp_escaped_particle unshifted = *escaped;
    unshifted.bin[plasma->config->window.axis] += escaped->shift;
    return plasma->config->walls.carries_charge[axis][side] && side_of(plasma, &unshifted, axis) == side;
}

/* At an edge, through the face that it crossed first. */
static void carry_out(const rp_plasma *plasma, const rp_escaped_particle *escaped)
{
    int first = -1;
    double longest = -INFINITY;
    for (int axis = 0; axis < plasma->level.mesh->grid.dims; axis++) {
        const int side = side_of(plasma, escaped, axis);
        if (side == INSIDE || !crosses_carrying_wall(plasma, escaped, axis, side))
            continue;
        const double time = time_beyond(plasma, escaped, axis, side);
        first = time > longest ? axis : first;
        longest = fmax(longest, time);
    }
    if (first >= 0)
        rp_carry_out(plasma, escaped, first, side_of(plasma, escaped, first), 1.0);
}

/* An absorbing wall has not folded the deposits of a particle that it reflects by chance, so the charge is
 * carried out from one place and back in to the other. */
static void send_back(const rp_plasma *plasma, rp_escaped_particle *escaped)
{
    const rp_walls_config *walls = &plasma->config->walls;
    unsigned reversed = 0;
    for (int axis = 0; axis < plasma->level.mesh->grid.dims; axis++)
        /* More than once only where a window's shift is longer than the domain. */
        for (int side = 0; (side = side_of(plasma, escaped, axis)) != INSIDE;) {
            const bool jumps = crosses_carrying_wall(plasma, escaped, axis, side);
            if (jumps)
                rp_carry_out(plasma, escaped, axis, side, 1.0);
            mirror_position(plasma, escaped, axis, side);
            if (jumps)
                rp_carry_out(plasma, escaped, axis, side, -1.0);
            if (walls->kind[axis][side] == RP_WALL_THERMAL)
                thermalise(plasma, escaped, axis, side);
            else
                reversed ^= 1U << axis;
        }
    for (int axis = 0; axis < 3; axis++)
        if (walls->reverses_all_momenta ? reversed != 0 : reversed >> axis & 1U)
            *momentum_along(plasma, escaped, axis) *= -1.0;
    rp_place_particle(escaped->particle, &plasma->level.mesh->grid, escaped->bin);
}

static rp_escaped_particle escaped_of(const rp_plasma *plasma, rp_packed_particle *particle, int shift)
{
    const rp_box patch = rp_patch_box(&plasma->level.mesh->grid, particle->patch);
    rp_escaped_particle escaped = {particle, {0}, shift};
    for (int axis = 0; axis < 3; axis++)
        escaped.bin[axis] = patch.lo[axis] + particle->bin[axis];
    return escaped;
}

/* One that the window has merely reached has not crossed the wall, and counts as neutralised. */
void rp_carry_in(const rp_plasma *plasma, rp_packed_particle *particle, int side, int shift)
{
    const int axis = plasma->config->window.axis;
    const rp_escaped_particle escaped = escaped_of(plasma, particle, shift);
    rp_escaped_particle unshifted = escaped;
    unshifted.bin[axis] += shift;
    if (plasma->config->walls.carries_charge[axis][side] && side_of(plasma, &unshifted, axis) == INSIDE)
        rp_carry_out(plasma, &escaped, axis, side, -1.0);
}

/* Returns false if the particle is absorbed. */
static bool meet_walls(rp_plasma *plasma, rp_packed_particle *particle, int shift)
{
    rp_escaped_particle escaped = escaped_of(plasma, particle, shift);
    const int axis = absorbing_axis(plasma, &escaped);
    if (axis < 0) {
        send_back(plasma, &escaped);
        return true;
    }
    const int side = side_of(plasma, &escaped, axis);
    rp_book_absorption(plasma, particle, axis, side);
    if (walls_of(plasma, &escaped)->saved[axis][side])
        rp_scrape(plasma, &escaped, axis, side);
    carry_out(plasma, &escaped);
    plasma->absorbed[particle->species]++;
    return false;
}

void rp_apply_particle_walls(rp_plasma *plasma, int shift)
{
    rp_particle_buffer *departures = &plasma->level.departures;
    if (!plasma->model.returns_escaped)
        return;
    int64_t kept = 0;
    for (int64_t i = 0; i < departures->count; i++)
        if (meet_walls(plasma, rp_particle_at(departures, i), shift))
            memmove(rp_particle_at(departures, kept++), rp_particle_at(departures, i), departures->size);
    departures->count = kept;
    if (plasma->carrier)
        rp_deposit_carried(plasma);
}
