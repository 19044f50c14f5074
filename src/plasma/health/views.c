/* views.c: the terms of the balance that need fields which the run does not keep. Each works on a shallow
 * copy of the plasma. */
#include "plasma/diagnostics/derived_fields.h"
#include "shared.h"

bool rp_measures_filter(const rp_plasma_config *config)
{
    const int *passes = config->filter_passes;
    return config->balance_period == 1 && rp_has_solver(config) && passes[0] + passes[1] + passes[2] > 0;
}

static void smooth_e(const rp_plasma *view, rp_exchange *exchange, int axis, double *spare)
{
    rp_device *device = view->run->device;
    rp_field_op ops[3];
    rp_exchange_run(exchange, view->level.fields, view->level.fields);
    device->copy(device, spare, view->level.fields, rp_field_bytes(view, 3));
    for (int c = 0; c < 3; c++) {
        ops[c] = rp_op_on(view, RP_OP_SMOOTH, rp_component_of(view, view->level.fields, c),
                          rp_component_of(view, spare, c));
        ops[c].step[0] = view->level.mesh->layout.stride[axis];
    }
    view->kernels->apply(view->level.pic, ops, 3);
}

static rp_plasma copy_of(const rp_plasma *plasma)
{
    const int count = rp_field_count(plasma->config);
    rp_plasma view = *plasma;
    view.level.fields = rp_field_allocate(plasma, count);
    view.level.nodal_fields = plasma->level.nodal_fields ? rp_field_allocate(plasma, 6) : NULL;
    view.level.total_fields = plasma->level.total_fields ? rp_field_allocate(plasma, 7) : NULL;
    rp_start_total_fields(&view);
    plasma->run->device->copy(plasma->run->device, view.level.fields, plasma->level.fields,
                              rp_field_bytes(plasma, count));
    return view;
}

/* The filter sees image charges beyond a wall, even where the particles gather no field from there. */
static rp_exchange *exchange_with_images(const rp_plasma *plasma)
{
    rp_halo halo = {.component_count = 3, .below = 1, .above = 1};
    for (int c = 0; c < 3; c++)
        halo.components[c] = rp_field_symmetry(plasma->config, c);
    return rp_exchange_create(plasma->run->comm, plasma->run->device, plasma->level.mesh, &halo);
}

rp_plasma rp_smoothed_view(const rp_plasma *plasma)
{
    rp_exchange *exchange = exchange_with_images(plasma);
    const rp_plasma view = copy_of(plasma);
    double *spare = rp_field_allocate(plasma, 3);
    for (int axis = 0; axis < plasma->level.mesh->grid.dims; axis++)
        for (int pass = 0; pass < plasma->config->filter_passes[axis]; pass++)
            smooth_e(&view, exchange, axis, spare);
    rp_exchange_destroy(exchange);
    rp_exchange_run(view.level.field_exchange, view.level.fields, view.level.fields);
    plasma->run->device->release(plasma->run->device, spare);
    rp_update_gather_fields(&view);
    return view;
}

/* Makes the view's E that many times the plasma's, less its own. */
static void subtract_from(const rp_plasma *plasma, double times, const rp_plasma *view)
{
    const int ghosts = plasma->level.mesh->layout.ghosts;
    for (int c = 0; c < 3; c++) {
        double *own = rp_component_of(plasma, view->level.fields, c);
        const rp_stencil difference = {
            {{own, -1.0}, {rp_component_of(plasma, plasma->level.fields, c), times}}, 2};
        rp_apply_stencil(plasma, &difference, own, rp_even_margin(plasma, ghosts, ghosts));
    }
}

rp_plasma rp_own_field_view(const rp_plasma *plasma)
{
    const rp_plasma view = copy_of(plasma);
    for (int c = 0; c < 3; c++)
        rp_sample_initial_field(&view, c, rp_unbounded_box());
    subtract_from(plasma, 1.0, &view);
    rp_exchange_run(view.level.field_exchange, view.level.fields, view.level.fields);
    rp_update_gather_fields(&view);
    return view;
}

void rp_reflect_view(const rp_plasma *plasma, const rp_plasma *view)
{
    subtract_from(plasma, 2.0, view);
    rp_update_gather_fields(view);
}

void rp_release_view(const rp_plasma *view)
{
    rp_device *device = view->run->device;
    device->release(device, view->level.fields);
    device->release(device, view->level.nodal_fields);
    device->release(device, view->level.total_fields);
}

/* Of the nodes from `first` until before `end` along an axis. */
static void add_charge(const rp_plasma *plasma, const rp_work_space *space, int axis, int64_t first,
                       int64_t end, double scale, rp_exact_sum *sum)
{
    rp_cell_reduction nodes = {RP_CELLS_INTEGRAL, plasma->accounts->cells,
                               .components = {{space->result, 1U << axis}}, .units = {1.0}};
    nodes.cells.lo[axis] = first;
    nodes.cells.hi[axis] = end;
    rp_add_cell_terms(plasma, &nodes, scale * plasma->units.cell_volume, sum);
}

/* It is what the nodes between the walls lack of all the charge, which a wall without image charges keeps. */
void rp_add_charge_in_wall(const rp_plasma *plasma, int axis, int side, double scale, rp_exact_sum *sum)
{
    const int64_t cells = plasma->level.mesh->grid.cells[axis], wall = side * cells;
    rp_plasma_config config = *plasma->config;
    rp_plasma view = *plasma;
    config.faces[axis][side] = RP_FACE_PMC;
    view.config = &config;
    view.level.density_exchange = NULL;
    rp_work_space space = rp_work_space_create(plasma);
    rp_charge_density(&view, -1, &space);
    add_charge(plasma, &space, axis, 1, cells, scale, sum);
    add_charge(plasma, &space, axis, wall, wall + 1, 0.5 * scale, sum);
    rp_charge_density(plasma, -1, &space);
    add_charge(plasma, &space, axis, 1, cells, -scale, sum);
    rp_work_space_destroy(plasma, &space);
}
