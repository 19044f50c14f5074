/* self_fields.c: the fields with which a coasting beam starts, for any faces and any solver.
 *
 * An absorbing face has a wall at the end of its padding. Along an axis with two such faces the potential is
 * the mean of two solutions: one with a conductor below and a mirror above, and one the other way round.
 * Their nearest images cancel (Smith, J. Comput. Phys. 15, 492, 1974), which is exact in one dimension. A
 * last correction makes Gauss's law hold with the solver's own derivative. */
#include "poisson.h"

static const double at_rest[3] = {0.0, 0.0, 0.0};

/* A speed below this share of c along an axis is left out, so that noise makes no beam oblique. */
static const double least_oblique_speed = 0.02;
/* An oblique beam takes about 14 gamma solves, and the grid cannot hold a flatter field than this one. */
static const double greatest_oblique_gamma = 30.0;

enum { CONDUCTOR = -1, MIRROR = 1 };
enum { MOST_CORRECTIONS = 24 };

typedef struct {
    const rp_plasma *plasma;
    rp_work_space charge;
    double *potential;
    double *wanted; /* the divergence of E that Gauss's law asks for */
} fitting;

static bool is_front(const rp_plasma_config *config, int axis, int side)
{
    return config->motion.velocity != 0.0 && axis == config->motion.axis && side != config->motion.rear;
}

/* The kind of wall that a face must have, or 0 if either will do. New cells have no field, so no flux may
 * leave through the front of a moving grid: the shifts would bring its charge into the domain. */
static int fixed_parity(const rp_plasma_config *config, int axis, int side)
{
    const rp_face face = config->faces[axis][side];
    if (face == RP_FACE_PMC || is_front(config, axis, side))
        return MIRROR;
    return face == RP_FACE_PEC ? CONDUCTOR : 0;
}

/* Bit a is set if both ends of the grid axis a are absorbing. */
static unsigned free_axes(const rp_plasma_config *config)
{
    unsigned axes = 0;
    for (int axis = 0; axis < config->grid.dims; axis++)
        if (!config->grid.periodic[axis] && !fixed_parity(config, axis, 0) && !fixed_parity(config, axis, 1))
            axes |= 1U << axis;
    return axes;
}

/* The bits of `swapped` choose between the two solutions of the free axes. The iteration for an oblique beam
 * needs a potential of 0 at every absorbing face. */
static rp_poisson *poisson_for(const rp_plasma *plasma, unsigned swapped, bool is_oblique)
{
    const rp_plasma_config *config = plasma->config;
    rp_poisson_walls walls = {{{0}}, {{0}}};
    RP_EACH_FACE(axis, side, config) {
        const int own = fixed_parity(config, axis, side), opposite = fixed_parity(config, axis, !side);
        const int chosen = side == (int)(swapped >> axis & 1U) ? CONDUCTOR : MIRROR;
        const bool absorbs = config->faces[axis][side] > RP_FACE_PMC;
        if (config->grid.periodic[axis])
            continue;
        walls.parity[axis][side] = absorbs && is_oblique ? CONDUCTOR
                                   : own                 ? own
                                   : opposite            ? -opposite
                                                         : chosen;
        walls.beyond[axis][side] = absorbs ? (int)rp_max(rp_padding(config, axis, side), 1) : 0;
    }
    return rp_poisson_create_between(plasma, &walls);
}

/* Returns whether the velocity is oblique to the grid's axes. */
static bool find_velocity(const rp_plasma *plasma, int species, double beta[3])
{
    const int dims = plasma->level.mesh->grid.dims;
    if (plasma->species[species].pushed)
        rp_mean_velocity(plasma, species, beta);
    int moving = 0;
    for (int axis = 0; axis < dims; axis++) {
        double *speed = &beta[rp_component_along(dims, axis)];
        *speed = fabs(*speed) < least_oblique_speed ? 0.0 : *speed;
        moving += *speed != 0.0;
    }
    const double limit = sqrt(1.0 - 1.0 / (greatest_oblique_gamma * greatest_oblique_gamma));
    const double share = moving > 1 ? fmin(limit / rp_length_of(beta), 1.0) : 1.0;
    for (int c = 0; c < 3; c++)
        beta[c] *= share;
    return moving > 1;
}

static void add_scaled(const rp_plasma *plasma, double *sum, const double *term, double weight, int ghosts)
{
    rp_apply_stencil(plasma, &(rp_stencil){{{sum, 1.0}, {term, weight}}, 2}, sum,
                     rp_even_margin(plasma, ghosts, ghosts));
}

static void clear_outside(const rp_plasma *plasma, double *values, rp_box kept)
{
    for (int axis = 0; axis < plasma->level.mesh->grid.dims; axis++) {
        rp_box below = rp_unbounded_box(), above = below;
        below.hi[axis] = kept.lo[axis];
        above.lo[axis] = kept.hi[axis];
        rp_fill(plasma, values, 0.0, below);
        rp_fill(plasma, values, 0.0, above);
    }
}

/* The points that get the field. In a layer only the normal E does, so that no charge is left on its surface.
 * Any other component would lie in the wrong one of its split parts, and last for ever. */
static rp_box filled_points(const rp_plasma_config *config, int component)
{
    rp_grid_region region = rp_solved_region(config);
    RP_EACH_FACE(axis, side, config) {
        const rp_face kind = config->faces[axis][side];
        if (kind == RP_FACE_PML && component != rp_component_along(config->grid.dims, axis))
            region.reach[axis][side] = rp_undamped_region(config).reach[axis][side];
        else if (kind == RP_FACE_PML || kind == RP_FACE_DAMPED)
            region.reach[axis][side] -= 1;
    }
    return rp_region_points(&config->grid, region, component);
}

/* The nodes that have filled points on every side. */
static rp_box inner_nodes(const rp_plasma_config *config)
{
    rp_grid_region region = rp_undamped_region(config);
    RP_EACH_FACE(axis, side, config) {
        const rp_face kind = config->faces[axis][side];
        if (kind != RP_FACE_PERIODIC && kind != RP_FACE_PMC && kind != RP_FACE_PML)
            region.reach[axis][side] = -1;
    }
    return rp_region_points(&config->grid, region, RP_F);
}

static void add_field_of_potential(const fitting *self, const double beta[3])
{
    const rp_plasma *plasma = self->plasma;
    for (int c = 0; c < 6; c++) {
        rp_stencil stencil = {0};
        rp_add_field_of_potential(&stencil, plasma, self->potential, beta, c);
        if (stencil.count == 0)
            continue;
        rp_apply_stencil(plasma, &stencil, self->charge.spare, (rp_margin){0});
        clear_outside(plasma, self->charge.spare, filled_points(plasma->config, c));
        add_scaled(plasma, rp_field_component(plasma, c).values, self->charge.spare, 1.0, 0);
    }
    rp_exchange_run(plasma->level.field_exchange, plasma->level.fields, plasma->level.fields);
}

static void add_field_of_species(fitting *self, int species)
{
    const rp_plasma *plasma = self->plasma;
    double beta[3] = {0.0, 0.0, 0.0};
    const bool is_oblique = find_velocity(plasma, species, beta);
    const unsigned axes = is_oblique ? 0 : free_axes(plasma->config);
    rp_charge_density(plasma, species, &self->charge);
    add_scaled(plasma, self->wanted, self->charge.result, 1.0 / plasma->units.charge, 0);
    rp_clear_components(plasma, self->potential, 1);
    for (unsigned swapped = 0; swapped <= axes; swapped++) {
        if (swapped & ~axes)
            continue;
        rp_poisson *poisson = poisson_for(plasma, swapped, is_oblique);
        rp_clear_components(plasma, self->charge.spare, 1);
        rp_poisson_solve(poisson, beta, 1.0 / plasma->units.charge, self->charge.result, self->charge.spare);
        rp_poisson_destroy(poisson);
        add_scaled(plasma, self->potential, self->charge.spare, ldexp(1.0, -__builtin_popcount(axes)), 1);
    }
    add_field_of_potential(self, beta);
}

static void find_divergence(const rp_plasma *plasma, double *out)
{
    if (plasma->config->solver->divergence_of_e) {
        plasma->config->solver->divergence_of_e(plasma, out);
        return;
    }
    rp_stencil stencil = {0};
    rp_add_divergence(&stencil, plasma, false, 1.0);
    rp_apply_stencil(plasma, &stencil, out, (rp_margin){0});
}

/* Richardson's iteration, with the Yee grid's Laplacian standing in for the solver's. On a staggered grid the
 * spectral derivative is 1 to pi / 2 times the Yee grid's, which sets the best weight. */
static void correct_divergence(const fitting *self)
{
    const rp_plasma *plasma = self->plasma;
    const bool is_collocated = plasma->level.mesh->grid.is_collocated;
    const bool is_spectral = plasma->config->solver->is_spectral;
    const double weight = is_spectral && !is_collocated ? 2.0 / (1.0 + 0.5 * RP_PI) : 1.0;
    double *excess = self->charge.result, last_size = INFINITY;
    rp_poisson *poisson = poisson_for(plasma, 0, false);
    for (int turn = 0; turn < (is_spectral || is_collocated ? MOST_CORRECTIONS : 1); turn++) {
        find_divergence(plasma, excess);
        add_scaled(plasma, excess, self->wanted, -1.0, 0);
        clear_outside(plasma, excess, inner_nodes(plasma->config));
        const double size = rp_sum_of_squares(plasma, (rp_component){excess, 0});
        if (!(size <= 1.01 * last_size))
            break;
        last_size = size;
        rp_clear_components(plasma, self->potential, 1);
        rp_poisson_solve(poisson, at_rest, -weight, excess, self->potential);
        add_field_of_potential(self, at_rest);
    }
    rp_poisson_destroy(poisson);
}

bool rp_starts_with_fitted_fields(const rp_plasma_config *config)
{
    for (int species = 0; species < config->species_count; species++)
        if (config->species[species].has_fitted_fields)
            return true;
    return false;
}

void rp_add_fitted_fields(const rp_plasma *plasma)
{
    fitting self = {plasma, rp_work_space_create(plasma), rp_field_allocate(plasma, 1),
                    rp_field_allocate(plasma, 1)};
    find_divergence(plasma, self.wanted);
    for (int species = 0; species < plasma->config->species_count; species++)
        if (plasma->config->species[species].has_fitted_fields)
            add_field_of_species(&self, species);
    correct_divergence(&self);
    rp_work_space_destroy(plasma, &self.charge);
    plasma->run->device->release(plasma->run->device, self.potential);
    plasma->run->device->release(plasma->run->device, self.wanted);
}
