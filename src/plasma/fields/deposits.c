/* deposits.c: summing, centring and filtering what the particles have left on the grid. */
#include "plasma/module.h"

#include "rapidity/physics/pic/deposit_op.h"

/* Makes the op for the next pass of the filter, or returns false if none is left. A pass is along one axis on
 * the CPU, whose cache holds a patch between the ops, and along all axes at once on a GPU. */
static bool take_filter_pass(const rp_plasma *plasma, int remaining[3], rp_field_op *op)
{
    const int most_axes = plasma->run->device->is_host ? 1 : 3;
    int axes = 0, steps[3] = {0, 0, 0};
    for (int axis = 0; axis < 3 && axes < most_axes; axis++)
        if (remaining[axis] > 0) {
            remaining[axis]--;
            steps[axes++] = plasma->level.mesh->layout.stride[axis];
        }
    *op = rp_op_on(plasma, axes > 1 ? RP_OP_SMOOTH_BOX : RP_OP_SMOOTH, NULL, NULL);
    for (int axis = 0; axis < 3; axis++) {
        op->step[axis] = steps[axis];
        op->below[axis] = op->above[axis] = remaining[axis];
    }
    rp_op_grow(plasma, op, plasma->config->solver->margin - 1, 1);
    return axes > 0;
}

int rp_filter_ops(const rp_plasma *plasma, int components, double **field, double **spare, rp_field_op *ops)
{
    const int *passes = plasma->config->filter_passes;
    double *const arrays[2] = {*field, *spare};
    int count = 0, done = 0;
    for (int component = 0; component < components; component++) {
        int remaining[3] = {passes[0], passes[1], passes[2]};
        done = 0;
        for (rp_field_op op; take_filter_pass(plasma, remaining, &op); done++) {
            op.in = rp_component_of(plasma, arrays[done % 2], component);
            op.out = rp_component_of(plasma, arrays[1 - done % 2], component);
            op.component = component;
            ops[count++] = op;
        }
    }
    *field = arrays[done % 2];
    *spare = arrays[1 - done % 2];
    return count;
}

void rp_filter(const rp_plasma *plasma, int components, double **field, double **spare)
{
    rp_field_op ops[RP_MAX_FILTER_OPS];
    const int count = rp_filter_ops(plasma, components, field, spare, ops);
    if (count > 0)
        plasma->kernels->apply(plasma->level.pic, ops, count);
}

/* Interpolates the current from the nodes to the Yee grid, with the ghosts that the filter reads. */
static void centre_current(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    rp_margin margin = rp_even_margin(plasma, config->solver->margin - 1, 1);
    for (int axis = 0; axis < config->grid.dims; axis++) {
        margin.below[axis] += config->filter_passes[axis];
        margin.above[axis] += config->filter_passes[axis];
    }
    double *on_nodes = plasma->level.current;
    plasma->level.current = plasma->level.current_buffer;
    plasma->level.current_buffer = on_nodes;
    for (int axis = 0; axis < 3; axis++) {
        const int c = rp_component_along(config->grid.dims, axis);
        rp_stencil stencil = {0};
        if (axis < config->grid.dims)
            rp_add_centring(&stencil, plasma, rp_component_of(plasma, on_nodes, c), axis,
                            config->current_centring[axis]);
        else
            rp_add_tap(&stencil, rp_component_of(plasma, on_nodes, c), 1.0);
        rp_apply_stencil(plasma, &stencil, rp_component_of(plasma, plasma->level.current, c), margin);
    }
}

void rp_sum_current(rp_plasma *plasma)
{
    rp_run_stage(plasma->run, "current sum");
    const rp_pic_level *level = &plasma->level;
    rp_find_occupied_current(plasma);
    rp_exchange_start_sparse(level->current_exchange, level->current, level->current_buffer,
                             level->current_occupancy);
    rp_exchange_finish(level->current_exchange);
    rp_widen_occupied_current(plasma,
                              plasma->config->filter_passes[2] + plasma->config->current_centring[2] / 2);
    if (plasma->config->current_centring[0])
        centre_current(plasma);
}

void rp_sum_charges(rp_plasma *plasma)
{
    rp_run_stage(plasma->run, "charge sum");
    rp_exchange_run(plasma->level.charge_exchange, plasma->level.charges, plasma->level.charge_buffer);
    rp_filter(plasma, 2, &plasma->level.charges, &plasma->level.charge_buffer);
}

rp_generic_deposit rp_generic_deposit_of(const rp_plasma *plasma)
{
    const rp_pic_model *model = &plasma->model;
    rp_generic_deposit generic = {plasma->level.mesh->grid.dims,
                                  model->order,
                                  plasma->level.mesh->layout,
                                  model->deposit,
                                  model->style,
                                  .steps = 1.0};
    for (int axis = 0; axis < 3; axis++) {
        generic.courant[axis] = model->courant[axis];
        generic.drift[axis] = model->drift[axis];
    }
    return generic;
}

double rp_charge_scale(const rp_plasma *plasma, int species)
{
    return plasma->config->species[species].deposits ? plasma->species[species].current : 0.0;
}

rp_work_space rp_work_space_create(const rp_plasma *plasma)
{
    return (rp_work_space){rp_field_allocate(plasma, 1), rp_field_allocate(plasma, 1)};
}

void rp_work_space_destroy(const rp_plasma *plasma, const rp_work_space *space)
{
    plasma->run->device->release(plasma->run->device, space->result);
    plasma->run->device->release(plasma->run->device, space->spare);
}

/* Image charges make the density odd at a conducting wall. */
void rp_charge_density_from(const rp_plasma *plasma, int only_species, const bool *layers,
                            rp_work_space *space)
{
    const rp_plasma_config *config = plasma->config;
    if (plasma->model.species_count == 0) {
        rp_clear_components(plasma, space->result, 1);
        return;
    }
    RP_SCOPED double *scales = rp_allocate(plasma->model.species_count, sizeof *scales);
    for (int species = 0; species < plasma->model.species_count; species++)
        if (only_species < 0 ? rp_charge_scale(plasma, species) != 0.0 : species == only_species)
            scales[species] = config->species[species].charge / plasma->units.cell_volume;
    rp_clear_components(plasma, space->spare, 1);
    plasma->kernels->deposit_charge(plasma->level.pic, scales, false, layers, space->spare);
    rp_exchange *passing =
        plasma->level.density_exchange ? NULL : rp_exchange_of(plasma, rp_deposit_halo(config, 1));
    rp_exchange_run(passing ? passing : plasma->level.density_exchange, space->result, space->spare);
    rp_exchange_destroy(passing);
    rp_filter(plasma, 1, &space->result, &space->spare);
}

void rp_charge_density(const rp_plasma *plasma, int only_species, rp_work_space *space)
{
    rp_charge_density_from(plasma, only_species, NULL, space);
}
