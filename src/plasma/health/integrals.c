/* integrals.c: sums over cells and particles, with the same bits on any rank count. */
#include "balance.h"

#include <stdlib.h>

/* Adds up `terms`, which are indexed [local patch][term], and frees them. */
static void add_patches(const rp_plasma *plasma, double *terms, int count, double scale, rp_exact_sum *sums)
{
    for (int64_t i = 0; i < (int64_t)plasma->level.mesh->patch_count * count; i++)
        if (terms[i] != 0.0)
            rp_exact_sum_add(&sums[i % count], scale * terms[i]);
    free(terms);
}

void rp_add_cell_sum(const rp_plasma *plasma, const rp_cell_reduction *reduction, double scale,
                     rp_exact_sum *sum)
{
    double *terms = rp_allocate(plasma->level.mesh->patch_count, sizeof *terms);
    plasma->kernels->reduce_cells(plasma->level.pic, reduction, terms);
    add_patches(plasma, terms, 1, scale, sum);
}

/* A sample between two steps stands for half of each, and in the earlier step the control volume lay
 * further back. Returns the mean lag, in m. */
static double lag_of_cells(const rp_plasma *plasma, int axis)
{
    const rp_plasma_config *config = plasma->config;
    const bool moves = axis == config->motion.axis && rp_motion_is_active(plasma);
    return moves ? 0.5 * (config->motion.velocity - config->grid_velocity[axis]) * config->dt : 0.0;
}

void rp_add_particle_sums(const rp_plasma *plasma, int species, const rp_kick *kick,
                          rp_particle_terms_kind kind, double scale, rp_exact_sum *sums)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const rp_energy_balance *balance = rp_balance_of(plasma);
    rp_particle_reduction reduction = {.kind = kind,
                                       .rest_energy = rp_rest_energy(plasma->species[species].massless),
                                       .lo = {-INFINITY, -INFINITY, -INFINITY},
                                       .hi = {INFINITY, INFINITY, INFINITY}};
    for (int c = 0; c < 3; c++)
        reduction.background[c] = plasma->config->background[c] / plasma->units.field[c];
    for (int axis = 0; axis < grid->dims; axis++) {
        const int c = rp_component_along(grid->dims, axis);
        const double origin = grid->lo[axis] - lag_of_cells(plasma, axis);
        if (balance->cells.lo[axis] > 0)
            reduction.lo[c] = origin + (double)balance->cells.lo[axis] * grid->spacing[axis];
        if (balance->cells.hi[axis] < grid->cells[axis])
            reduction.hi[c] = origin + (double)balance->cells.hi[axis] * grid->spacing[axis];
    }
    const int count = rp_particle_terms(kind).count;
    double *terms = rp_allocate((int64_t)plasma->level.mesh->patch_count * count, sizeof *terms);
    plasma->kernels->reduce_particles(plasma->level.pic, species, kick, &reduction, terms);
    add_patches(plasma, terms, count, scale, sums);
}

rp_cell_reduction rp_poynting_flux(const rp_plasma *plasma, double *fields, rp_box cells, int axis,
                                   int64_t node)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    rp_cell_reduction reduction = {.kind = RP_CELLS_FLUX, .cells = cells, .axis = axis};
    reduction.cells.lo[axis] = node;
    reduction.cells.hi[axis] = node + 1;
    const int normal = rp_component_along(grid->dims, axis), next = (normal + 1) % 3, last = (normal + 2) % 3;
    const int factors[4] = {next, 3 + last, last, 3 + next};
    for (int place = 0; place < 4; place++) {
        const int c = factors[place];
        reduction.components[place] =
            (rp_component){rp_component_of(plasma, fields, c), rp_yee_symmetry(grid, c).staggered};
        reduction.units[place] = plasma->units.field[c];
    }
    return reduction;
}

bool rp_is_domain(const rp_grid *grid, rp_box cells)
{
    for (int axis = 0; axis < 3; axis++)
        if (cells.lo[axis] != 0 || cells.hi[axis] != grid->cells[axis])
            return false;
    return true;
}

/* Sums the squares of those components of E and B that are staggered along none of the bits of `axes`. */
static void add_squares(const rp_plasma *plasma, rp_box cells, unsigned axes, double scale, rp_exact_sum *sum)
{
    rp_cell_reduction squares = {.kind = RP_CELLS_SQUARES, .cells = cells};
    for (int c = 0; c < 6; c++) {
        squares.components[c] = rp_field_component(plasma, c);
        squares.units[c] = squares.components[c].staggered & axes ? 0.0 : 1.0;
    }
    rp_add_cell_sum(plasma, &squares, scale, sum);
}

/* Corrects the sum so that the nodes on both ends of an axis count by half, as they do in the Poynting
 * flux. The difference would otherwise add up from shift to shift. */
static void halve_ends(const rp_plasma *plasma, rp_box cells, int axis, double scale, rp_exact_sum *sum)
{
    for (int side = 0; side < 2; side++) {
        rp_box plane = cells;
        plane.lo[axis] = side ? cells.hi[axis] : cells.lo[axis];
        plane.hi[axis] = plane.lo[axis] + 1;
        add_squares(plasma, plane, 1U << axis, (side ? 0.5 : -0.5) * scale, sum);
    }
}

/* The energy epsilon0 (E^2 + c^2 B^2) / 2. A point on a wall counts by half, unless the result is to be
 * compared with the energy in layers of cells. */
static void add_plain_energy(const rp_plasma *plasma, rp_box cells, double scale, rp_exact_sum *sum)
{
    const double unit = plasma->units.field[0];
    scale *= 0.5 * RP_EPSILON0 * unit * unit * plasma->units.cell_volume;
    if (rp_is_domain(&plasma->level.mesh->grid, cells) && plasma->config->motion.largest_shift == 0) {
        for (int c = 0; c < (plasma->model.lacks_b ? 3 : 6); c++) {
            double *terms = rp_allocate(plasma->level.mesh->patch_count, sizeof *terms);
            plasma->kernels->sum_squares(plasma->level.pic, rp_field_component(plasma, c), terms);
            add_patches(plasma, terms, 1, scale, sum);
        }
        return;
    }
    add_squares(plasma, cells, 0, scale, sum);
    for (int axis = 0; axis < plasma->level.mesh->grid.dims; axis++) {
        const bool shifts = axis == plasma->config->motion.axis && plasma->config->motion.largest_shift > 0;
        if (shifts || (rp_samples_every_step(plasma->config) && !plasma->level.mesh->grid.periodic[axis]))
            halve_ends(plasma, cells, axis, scale, sum);
    }
}

/* The leapfrog conserves B(t - dt/2) . B(t + dt/2), which is B(t)^2 less the square of the change of B in
 * half a step. */
static void add_leapfrog_term(const rp_plasma *plasma, rp_box cells, double scale, rp_exact_sum *sum)
{
    rp_plasma change = *plasma;
    change.level.fields = rp_field_allocate(plasma, 6);
    rp_field_op faraday = rp_faraday_op(plasma);
    faraday.out = rp_component_of(plasma, change.level.fields, 3);
    plasma->kernels->apply(plasma->level.pic, &faraday, 1);
    add_plain_energy(&change, cells, -scale, sum);
    plasma->run->device->release(plasma->run->device, change.level.fields);
}

void rp_add_field_energy(const rp_plasma *plasma, rp_box cells, double scale, rp_exact_sum *sum)
{
    add_plain_energy(plasma, cells, scale, sum);
    if (rp_samples_every_step(plasma->config) && plasma->config->solver->is_finite_difference)
        add_leapfrog_term(plasma, cells, scale, sum);
}

double rp_unit_of_work(const rp_plasma *plasma, int species)
{
    const rp_plasma_config *config = plasma->config;
    const double charge = species < config->species_count ? config->species[species].charge : 1.0;
    return charge * plasma->units.field[0] * RP_LIGHT_SPEED * config->dt;
}

void rp_add_ungathered_work(const rp_plasma *plasma, int species, double time, double scale,
                            rp_exact_sum *sum)
{
    rp_exact_sum terms[RP_POWER_TERMS] = {0};
    rp_add_particle_sums(plasma, species, &(rp_kick){rp_gather_fields(plasma), time, 1.0, RP_NO_PUSH},
                         RP_PARTICLES_POWER, scale * rp_unit_of_work(plasma, species), terms);
    rp_exact_sum_merge(sum, terms[RP_UNFELT_POWER]);
}
