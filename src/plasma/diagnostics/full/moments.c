/* moments.c: the deposits of the particles that only output needs. */
#include "parts.h"

#include "rapidity/device_copies.h"
#include "rapidity/physics/pic/deposit_op.h"
#include "rapidity/physics/pic/moment_op.h"

static void sum_deposits(const rp_plasma *plasma, const rp_halo *halo, double *sums, const double *deposits)
{
    rp_exchange *exchange = rp_exchange_of(plasma, *halo);
    rp_exchange_run(exchange, sums, deposits);
    rp_exchange_destroy(exchange);
}

double *rp_present_current(const rp_plasma *plasma)
{
    double *current = rp_field_allocate(plasma, 3);
    if (plasma->model.species_count == 0)
        return current;
    const rp_kick kick = rp_output_kick(plasma);
    rp_generic_deposit generic = rp_generic_deposit_of(plasma);
    generic.steps = 0.0;
    generic.current = rp_field_allocate(plasma, 3);
    for (int species = 0; species < plasma->model.species_count; species++) {
        generic.current_scale = rp_charge_scale(plasma, species);
        if (generic.current_scale != 0.0 && plasma->species[species].pushed)
            rp_run_particle_op(plasma, RP_OP_DEPOSIT, species, &generic, &kick);
    }
    const rp_halo halo = rp_deposit_halo(plasma->config, 3);
    sum_deposits(plasma, &halo, current, generic.current);
    rp_filter(plasma, 3, &current, &generic.current);
    plasma->run->device->release(plasma->run->device, generic.current);
    return current;
}

/* Sums deposits that sit in the cells, into those and one ghost on each side. */
static void sum_in_cells(const rp_plasma *plasma, double *sums, const double *deposits)
{
    const rp_halo halo = {.component_count = 1,
                          .components = {{.staggered = (1U << plasma->level.mesh->grid.dims) - 1}},
                          .below = 1,
                          .above = 1,
                          .sums = true,
                          .reach_below = 1};
    sum_deposits(plasma, &halo, sums, deposits);
}

static void deposit_moment(const rp_plasma *plasma, int species, const rp_moment *moment, double *deposits)
{
    const bool needs_momenta = moment->kind > RP_MOMENT_WEIGHT || moment->filter.length > 0;
    const rp_kick kick = needs_momenta ? rp_output_kick(plasma) : (rp_kick){0};
    rp_device_copies copies = {.device = plasma->run->device};
    rp_moment on_device = *moment;
    on_device.function = rp_expression_on_device(&copies, moment->function);
    on_device.filter = rp_expression_on_device(&copies, moment->filter);
    on_device.sums = deposits;
    rp_run_particle_op(plasma, RP_OP_DEPOSIT_MOMENT, species, &on_device, &kick);
    rp_release_device_copies(&copies);
}

static void sum_moment(const rp_plasma *plasma, int species, rp_moment moment, double *sums, double *spare)
{
    rp_clear_components(plasma, spare, 1);
    deposit_moment(plasma, species, &moment, spare);
    sum_in_cells(plasma, sums, spare);
}

static void divide(const rp_plasma *plasma, double *sums, const double *weights)
{
    rp_field_op op = rp_op_on(plasma, RP_OP_QUOTIENT, sums, weights);
    rp_op_grow(plasma, &op, 1, 1);
    plasma->kernels->apply(plasma->level.pic, &op, 1);
}

void rp_macroparticles_per_cell(const rp_plasma *plasma, int only_species, const rp_work_space *space)
{
    rp_clear_components(plasma, space->spare, 1);
    for (int species = 0; species < plasma->model.species_count; species++)
        if (only_species < 0 || species == only_species)
            deposit_moment(plasma, species, &(rp_moment){.kind = RP_MOMENT_COUNT}, space->spare);
    sum_in_cells(plasma, space->result, space->spare);
}

void rp_particle_moment(const rp_plasma *plasma, const rp_plotted_field *field, const rp_work_space *space)
{
    rp_moment moment = {.kind = RP_MOMENT_FUNCTION, .function = field->function, .filter = field->filter};
    sum_moment(plasma, field->species, moment, space->result, space->spare);
    if (!field->averages)
        return;
    double *weights = rp_field_allocate(plasma, 1);
    moment.kind = RP_MOMENT_WEIGHT;
    sum_moment(plasma, field->species, moment, weights, space->spare);
    divide(plasma, space->result, weights);
    plasma->run->device->release(plasma->run->device, weights);
}

/* The mean is subtracted particle by particle, or rounding would swamp a cold beam's spread. */
void rp_momentum_variance(const rp_plasma *plasma, int species, const rp_work_space *space)
{
    double *weights = rp_field_allocate(plasma, 1), *spreads = rp_field_allocate(plasma, 1);
    double *means = space->result;
    sum_moment(plasma, species, (rp_moment){.kind = RP_MOMENT_WEIGHT}, weights, space->spare);
    for (int c = 0; c < 3; c++) {
        sum_moment(plasma, species, (rp_moment){.kind = RP_MOMENT_MOMENTUM, .component = c}, means,
                   space->spare);
        divide(plasma, means, weights);
        deposit_moment(plasma, species,
                       &(rp_moment){.kind = RP_MOMENT_SPREAD, .component = c, .means = means}, spreads);
    }
    sum_in_cells(plasma, space->result, spreads);
    divide(plasma, space->result, weights);
    plasma->run->device->release(plasma->run->device, weights);
    plasma->run->device->release(plasma->run->device, spreads);
}
