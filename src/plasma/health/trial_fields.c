/* trial_fields.c: fields that the run does not keep, but that some terms of the energy balance need. */
#include "balance.h"

enum { NODAL_ARRAYS = 6, TOTAL_ARRAYS = 7, SPARE_ARRAYS = 3 };

/* The filter's term costs as much as a step and swings about zero, so rare samples of it would mislead. */
bool rp_measures_filter(const rp_plasma_config *config)
{
    const int *passes = config->filter_passes;
    return rp_samples_every_step(config) && rp_has_solver(config) && passes[0] + passes[1] + passes[2] > 0;
}

static void smooth_e(const rp_plasma *trial, rp_exchange *exchange, int axis, double *spare)
{
    rp_device *device = trial->run->device;
    rp_field_op ops[3];
    rp_exchange_run(exchange, trial->level.fields, trial->level.fields);
    device->copy(device, spare, trial->level.fields, rp_field_bytes(trial, 3));
    for (int c = 0; c < 3; c++) {
        ops[c] = rp_op_on(trial, RP_OP_SMOOTH, rp_component_of(trial, trial->level.fields, c),
                          rp_component_of(trial, spare, c));
        ops[c].step[0] = trial->level.mesh->layout.stride[axis];
    }
    trial->kernels->apply(trial->level.pic, ops, 3);
}

int rp_trial_arrays(const rp_plasma_config *config)
{
    return rp_field_count(config) + (config->field_centring[0] ? NODAL_ARRAYS : 0) +
           (rp_has_background(config) ? TOTAL_ARRAYS : 0) + (rp_measures_filter(config) ? SPARE_ARRAYS : 0);
}

static rp_plasma copy_of(const rp_plasma *plasma)
{
    const int count = rp_field_count(plasma->config);
    rp_plasma trial = *plasma;
    trial.level.fields = rp_field_allocate(plasma, count);
    trial.level.nodal_fields = plasma->level.nodal_fields ? rp_field_allocate(plasma, NODAL_ARRAYS) : NULL;
    trial.level.total_fields = plasma->level.total_fields ? rp_field_allocate(plasma, TOTAL_ARRAYS) : NULL;
    rp_start_total_fields(&trial);
    plasma->run->device->copy(plasma->run->device, trial.level.fields, plasma->level.fields,
                              rp_field_bytes(plasma, count));
    return trial;
}

/* The filter sees image charges beyond a wall, even where the particles gather no field from there. */
static rp_exchange *exchange_with_images(const rp_plasma *plasma)
{
    rp_halo halo = {.component_count = 3, .below = 1, .above = 1};
    for (int c = 0; c < 3; c++)
        halo.components[c] = rp_field_symmetry(plasma->config, c);
    return rp_exchange_of(plasma, halo);
}

rp_plasma rp_trial_with_filtered_e(const rp_plasma *plasma)
{
    rp_exchange *exchange = exchange_with_images(plasma);
    const rp_plasma trial = copy_of(plasma);
    double *spare = rp_field_allocate(plasma, SPARE_ARRAYS);
    for (int axis = 0; axis < plasma->level.mesh->grid.dims; axis++)
        for (int pass = 0; pass < plasma->config->filter_passes[axis]; pass++)
            smooth_e(&trial, exchange, axis, spare);
    rp_exchange_destroy(exchange);
    rp_exchange_run(trial.level.field_exchange, trial.level.fields, trial.level.fields);
    plasma->run->device->release(plasma->run->device, spare);
    rp_update_gather_fields(&trial);
    return trial;
}

/* Replaces the trial's field E' by times * E - E'. */
static void subtract_from(const rp_plasma *plasma, double times, const rp_plasma *trial)
{
    const int ghosts = plasma->level.mesh->layout.ghosts;
    for (int c = 0; c < 3; c++) {
        double *own = rp_component_of(plasma, trial->level.fields, c);
        const rp_stencil difference = {
            {{own, -1.0}, {rp_component_of(plasma, plasma->level.fields, c), times}}, 2};
        rp_apply_stencil(plasma, &difference, own, rp_even_margin(plasma, ghosts, ghosts));
    }
}

rp_plasma rp_trial_without_external_e(const rp_plasma *plasma)
{
    const rp_plasma trial = copy_of(plasma);
    for (int c = 0; c < 3; c++)
        rp_sample_initial_into(&trial, c, rp_unbounded_box(), rp_field_component(&trial, c).values);
    subtract_from(plasma, 1.0, &trial);
    rp_exchange_run(trial.level.field_exchange, trial.level.fields, trial.level.fields);
    rp_update_gather_fields(&trial);
    return trial;
}

void rp_reflect_trial(const rp_plasma *plasma, const rp_plasma *trial)
{
    subtract_from(plasma, 2.0, trial);
    rp_update_gather_fields(trial);
}

void rp_release_trial(const rp_plasma *trial)
{
    rp_device *device = trial->run->device;
    device->release(device, trial->level.fields);
    device->release(device, trial->level.nodal_fields);
    device->release(device, trial->level.total_fields);
}

/* Adds the charge on the nodes first <= node < end along an axis. */
static void add_charge(const rp_plasma *plasma, const rp_work_space *space, int axis, int64_t first,
                       int64_t end, double scale, rp_exact_sum *sum)
{
    rp_cell_reduction nodes = {RP_CELLS_INTEGRAL, rp_balance_of(plasma)->cells,
                               .components = {{space->result, 1U << axis}}, .units = {1.0}};
    nodes.cells.lo[axis] = first;
    nodes.cells.hi[axis] = end;
    rp_add_cell_sum(plasma, &nodes, scale * plasma->units.cell_volume, sum);
}

/* A wall without image charges keeps all the charge. The result is what the nodes between the real walls
 * lack of that. */
void rp_add_charge_in_wall(const rp_plasma *plasma, int axis, int side, double scale, rp_exact_sum *sum)
{
    const int64_t cells = plasma->level.mesh->grid.cells[axis], wall = side * cells;
    rp_plasma_config config = *plasma->config;
    rp_plasma trial = *plasma;
    config.faces[axis][side] = RP_FACE_PMC;
    trial.config = &config;
    trial.level.density_exchange = NULL;
    rp_work_space space = rp_work_space_create(plasma);
    rp_charge_density(&trial, -1, &space);
    add_charge(plasma, &space, axis, 1, cells, scale, sum);
    add_charge(plasma, &space, axis, wall, wall + 1, 0.5 * scale, sum);
    rp_charge_density(plasma, -1, &space);
    add_charge(plasma, &space, axis, 1, cells, -scale, sum);
    rp_work_space_destroy(plasma, &space);
}
