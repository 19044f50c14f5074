/* electrostatic.c: fields from potentials. In the lab frame all charge shares one. Else each species has its
 * own, found in the frame of its mean velocity (Vay, Phys. Plasmas 15, 056701, 2008). */
#include "poisson.h"

#include <stdlib.h>

static const double at_rest[3] = {0.0, 0.0, 0.0};

/* The div B, in units of B per cell, above which B is projected. Round-off stays far below it, and the error
 * of sampling an oblique wave far above. */
static const double divergence_tolerance = 1e-10;

typedef struct {
    rp_poisson *poisson;
    rp_work_space charge;
    double *potential;
    double *walls;           /* their potentials, and zero inside the domain; NULL if they have none */
    double *external;        /* the deck's Ex .. Bz; NULL until they are needed */
    int64_t external_offset; /* of the window, when those were sampled */
} electrostatics;

static electrostatics prepare(const rp_plasma *plasma)
{
    return (electrostatics){rp_poisson_create(plasma, RP_F), rp_work_space_create(plasma),
                            plasma->level.potential ? plasma->level.potential : rp_field_allocate(plasma, 1),
                            .walls = plasma->config->has_potentials ? rp_field_allocate(plasma, 1) : NULL};
}

static void release(const rp_plasma *plasma, const electrostatics *self)
{
    rp_device *device = plasma->run->device;
    rp_poisson_destroy(self->poisson);
    rp_work_space_destroy(plasma, &self->charge);
    if (self->potential != plasma->level.potential)
        device->release(device, self->potential);
    device->release(device, self->walls);
    device->release(device, self->external);
}

void rp_add_field_of_potential(rp_stencil *stencil, const rp_plasma *plasma, double *potential,
                               const double beta[3], int component)
{
    const int dims = plasma->level.mesh->grid.dims, a = component % 3;
    for (int axis = 0; axis < dims && axis < 3; axis++) {
        const int b = rp_component_along(dims, axis);
        const double magnetic = b == a ? 0.0 : b == (a + 1) % 3 ? beta[(a + 2) % 3] : -beta[(a + 1) % 3];
        rp_add_derivative(stencil, plasma, (rp_component){potential, 0},
                          rp_field_component(plasma, component).staggered, axis,
                          component < 3 ? beta[a] * beta[b] - (a == b) : magnetic);
    }
}

/* Sets the fields to those of a potential, or `adds` those to them. */
static void apply_potential(const rp_plasma *plasma, double *potential, const double beta[3], bool adds)
{
    for (int c = 0; c < 6; c++) {
        const rp_component field = rp_field_component(plasma, c);
        rp_stencil stencil = {{{field.values, 1.0}}, adds};
        rp_add_field_of_potential(&stencil, plasma, potential, beta, c);
        if (stencil.count > adds)
            rp_apply_stencil(plasma, &stencil, field.values, (rp_margin){0});
    }
}

/* Fills in the walls' potentials. Beyond a wall the value is twice the wall's, which makes the whole
 * potential odd about the wall's value. At an edge the later axis counts. */
static void set_walls(const rp_plasma *plasma, double *walls, double time)
{
    const rp_plasma_config *config = plasma->config;
    RP_EACH_FACE(axis, side, config) {
        const rp_profile *profile = &config->potentials[axis][side];
        if (config->faces[axis][side] != RP_FACE_PEC)
            continue;
        const double volts = rp_profile_value(profile, &time);
        if (!isfinite(volts))
            rp_fail(&plasma->run->error, time > 0.0 ? RP_FAILED : RP_BAD_INPUT, "%s: it is %g at t = %g s",
                    profile->key, volts, time);
        rp_box on_wall = rp_unbounded_box(), beyond = on_wall;
        on_wall.lo[axis] = beyond.hi[axis] = side * config->grid.cells[axis];
        on_wall.hi[axis] = on_wall.lo[axis] + 1;
        if (side) {
            beyond = rp_unbounded_box();
            beyond.lo[axis] = on_wall.hi[axis];
        }
        rp_fill(plasma, walls, volts / plasma->units.potential, on_wall);
        rp_fill(plasma, walls, 2.0 * volts / plasma->units.potential, beyond);
    }
}

/* Solves for the potential of the charge in the work space. A wall at a potential acts as a charge next to
 * it. */
static void solve_at_rest(const rp_plasma *plasma, const electrostatics *self, double time)
{
    double *charge = self->charge.result;
    if (!self->walls) {
        rp_poisson_solve(self->poisson, at_rest, 1.0 / plasma->units.charge, charge, self->potential);
        return;
    }
    set_walls(plasma, self->walls, time);
    rp_stencil source = {{{charge, 1.0 / plasma->units.charge}}, 1};
    for (int face = 0; face < 2 * plasma->level.mesh->grid.dims; face++) {
        const int64_t stride = plasma->level.mesh->layout.stride[face / 2];
        rp_add_tap(&source, self->walls + (face % 2 ? stride : -stride),
                   plasma->model.courant[face / 2] * plasma->model.courant[face / 2]);
    }
    rp_apply_stencil(plasma, &source, charge, (rp_margin){0});
    rp_poisson_solve(self->poisson, at_rest, 1.0, charge, self->potential);
    const int ghosts = plasma->level.mesh->layout.ghosts;
    rp_apply_stencil(plasma, &(rp_stencil){{{self->potential, 1.0}, {self->walls, 1.0}}, 2}, self->potential,
                     rp_even_margin(plasma, ghosts, ghosts));
}

static void add_fields_of_each(const rp_plasma *plasma, electrostatics *self, bool of_all, double time)
{
    for (int species = 0; species < plasma->config->species_count; species++) {
        const rp_species_config *kind = &plasma->config->species[species];
        if (!kind->deposits || !(of_all || kind->has_self_fields))
            continue;
        double beta[3];
        rp_mean_velocity(plasma, species, beta);
        rp_charge_density(plasma, species, &self->charge);
        rp_poisson_solve(self->poisson, beta, 1.0 / plasma->units.charge, self->charge.result,
                         self->potential);
        apply_potential(plasma, self->potential, beta, true);
    }
    if (self->walls) {
        rp_clear_components(plasma, self->charge.result, 1);
        solve_at_rest(plasma, self, time);
        apply_potential(plasma, self->potential, at_rest, true);
    }
}

bool rp_starts_with_self_fields(const rp_plasma_config *config)
{
    bool any = config->has_potentials;
    for (int species = 0; species < config->species_count; species++)
        any = any || config->species[species].has_self_fields;
    return any && rp_is_electromagnetic(config);
}

void rp_add_self_fields(rp_plasma *plasma)
{
    electrostatics self = prepare(plasma);
    add_fields_of_each(plasma, &self, false, 0.0);
    release(plasma, &self);
}

static bool is_divergent(const rp_plasma *plasma, rp_component divergence)
{
    const double *courant = plasma->model.courant, finest = fmax(courant[0], fmax(courant[1], courant[2]));
    double squares = 0.0;
    for (int c = 3; c < 6; c++)
        squares += rp_sum_of_squares(plasma, rp_field_component(plasma, c));
    return sqrt(rp_sum_of_squares(plasma, divergence)) > divergence_tolerance * finest * sqrt(squares);
}

void rp_project_b(rp_plasma *plasma)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const rp_component potential = {rp_field_allocate(plasma, 1), rp_yee_symmetry(grid, RP_G).staggered};
    rp_stencil divergence = {0};
    rp_add_divergence(&divergence, plasma, true, 1.0);
    rp_apply_stencil(plasma, &divergence, potential.values, (rp_margin){0});
    if (is_divergent(plasma, potential)) {
        rp_poisson *poisson = rp_poisson_create(plasma, RP_G);
        rp_poisson_solve(poisson, at_rest, 1.0, potential.values, potential.values);
        rp_poisson_destroy(poisson);
        for (int axis = 0; axis < grid->dims; axis++) {
            const rp_component b = rp_field_component(plasma, 3 + rp_component_along(grid->dims, axis));
            rp_stencil stencil = {{{b.values, 1.0}}, 1};
            rp_add_derivative(&stencil, plasma, potential, b.staggered, axis, 1.0);
            rp_apply_stencil(plasma, &stencil, b.values, (rp_margin){0});
        }
    }
    plasma->run->device->release(plasma->run->device, potential.values);
}

static void create(rp_plasma *plasma)
{
    electrostatics *self = plasma->solver_state = rp_allocate(1, sizeof *self);
    if (rp_has_solver(plasma->config))
        *self = prepare(plasma);
}

static void destroy(rp_plasma *plasma)
{
    release(plasma, plasma->solver_state);
    free(plasma->solver_state);
}

static bool has_external_fields(const rp_plasma_config *config)
{
    return rp_has_initial_field(config, 0) || rp_has_initial_field(config, 3);
}

static void start_from_external_fields(rp_plasma *plasma, electrostatics *self)
{
    rp_device *device = plasma->run->device;
    if (self->external && self->external_offset == plasma->level.mesh->window_offset) {
        device->copy(device, plasma->level.fields, self->external, rp_field_bytes(plasma, 6));
        return;
    }
    rp_clear_components(plasma, plasma->level.fields, 6);
    rp_sample_initial_fields(plasma);
    self->external = self->external ? self->external : rp_field_allocate(plasma, 6);
    self->external_offset = plasma->level.mesh->window_offset;
    device->copy(device, self->external, plasma->level.fields, rp_field_bytes(plasma, 6));
}

static void solve(rp_plasma *plasma, double time)
{
    const rp_plasma_config *config = plasma->config;
    electrostatics *self = plasma->solver_state;
    const bool is_in_step = time > plasma->run->time;
    if (config->solver->has_potential) {
        if (is_in_step)
            rp_run_stage(plasma->run, "charge deposit");
        rp_charge_density(plasma, -1, &self->charge);
    }
    if (is_in_step)
        rp_run_stage(plasma->run, "field solve");
    if (has_external_fields(config))
        start_from_external_fields(plasma, self);
    else if (config->solver->is_relativistic)
        rp_clear_components(plasma, plasma->level.fields, 6);
    if (config->solver->is_relativistic) {
        add_fields_of_each(plasma, self, true, time);
    } else if (config->solver->has_potential) {
        solve_at_rest(plasma, self, time);
        apply_potential(plasma, self->potential, at_rest, has_external_fields(config));
    }
}

/* A solve needs two arrays for the charge, the potential, and the slabs of the transforms. On several ranks
 * the slabs are held twice, and their messages count too. */
double rp_self_field_doubles(const rp_plasma_config *config, int ranks, double points)
{
    const rp_grid *grid = &config->grid;
    const double widening = config->is_in_free_space ? 2.0 : 1.0;
    double slabs = ranks == 1 ? widening : 2.0 * widening + 4.0, holders = grid->dims > 1 ? ranks : 1.0;
    for (int axis = 0; axis < grid->dims; axis++) {
        slabs *= widening * (double)grid->cells[axis];
        holders = axis >= grid->dims - 2 ? fmin(holders, widening * (double)grid->cells[axis]) : holders;
    }
    const int more = config->is_in_free_space || !config->solver->has_potential ? 2 : 0;
    return (2 + !config->solver->has_potential + config->has_potentials + more) * points + slabs / holders;
}

static double doubles(const rp_plasma_config *config, int ranks, double points)
{
    return (!rp_has_solver(config) ? 0.0 : rp_self_field_doubles(config, ranks, points)) +
           (has_external_fields(config) ? 6.0 * points : 0.0);
}

#define STATIC_FIELDS .margin = 1, .create = create, .destroy = destroy, .solve = solve, .doubles = doubles
const rp_field_solver rp_no_solver = {"no field", STATIC_FIELDS};
const rp_field_solver rp_lab_frame_solver = {"electrostatic", .is_electrostatic = true, .has_potential = true,
                                             STATIC_FIELDS};
const rp_field_solver rp_relativistic_solver = {"relativistic electrostatic", .is_electrostatic = true,
                                                .is_relativistic = true, STATIC_FIELDS};
