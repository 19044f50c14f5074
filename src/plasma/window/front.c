/* front.c: what the new cells hold at the front of a window that is slower than light.
 *
 * Waves overtake that front, so an empty new cell would cut them off. That turns a wave into noise, and
 * leaves a charge wherever E has a normal component. Instead the first cell of a PML comes in with the field
 * that it has, on top of the deck's, and the normal E in the layer is continued by Gauss's law. That needs a
 * plane without charge, so a few cells of vacuum before the layer keep the particles' shapes away from it.
 *
 * Any other face gets the normal E only in 1D. Elsewhere it would feed the waves that run along the face. */
#include "front.h"

#include <stdlib.h>

#define SPARE_FIELD "window_front"
static const rp_operand spare = {SPARE_FIELD, 0, 0};

static int normal_of(const rp_plasma_config *config)
{
    return rp_component_along(config->grid.dims, config->motion.axis);
}

/* The planes of a component from `from` until `to` cells ahead of its last undamped one, outside other
 * layers. */
static rp_box planes(const rp_plasma_config *config, int component, int64_t from, int64_t to)
{
    const int axis = config->motion.axis, front = rp_front_side(config);
    rp_grid_region region = rp_undamped_region(config);
    region.reach[axis][front] = 2 * (int64_t)config->layers[axis][front].gap;
    rp_box box = rp_region_points(&config->grid, region, component);
    const int64_t last = front ? box.hi[axis] - 1 : box.lo[axis];
    box.lo[axis] = front ? last + from : last - to + 1;
    box.hi[axis] = box.lo[axis] + to - from;
    return box;
}

/* The same operand, one cell further back. */
static rp_operand behind(const rp_plasma *plasma, rp_operand place)
{
    const int stride = plasma->level.mesh->layout.stride[plasma->config->motion.axis];
    place.offset = rp_front_side(plasma->config) ? -stride : stride;
    return place;
}

/* Plans the op out = kept * out + weight * in. */
static rp_boundary_op plan_sum(const rp_plasma *plasma, rp_box points, rp_operand out, double kept,
                               rp_operand in, double weight)
{
    const rp_boundary_rule rule = {
        .within = points, .out = out, .in = in, .pattern = {.weight = {kept, weight}}};
    return rp_boundary_op_create(plasma, RP_BOX_COMBINE, &rule, 1, 0, 0);
}

/* Plans the op that subtracts from the normal E the flux that leaves along another axis, at the node
 * behind. */
static rp_boundary_op plan_spreading(const rp_plasma *plasma, rp_box points, int across)
{
    const rp_plasma_config *config = plasma->config;
    const int axis = config->motion.axis, front = rp_front_side(config),
              *stride = plasma->level.mesh->layout.stride;
    const double ratio = plasma->model.courant[across] / plasma->model.courant[axis];
    const rp_boundary_rule rule = {
        .within = points,
        .out = {RP_YEE_FIELD, normal_of(config), 0},
        .in = {RP_YEE_FIELD, rp_component_along(config->grid.dims, across), front ? 0 : stride[axis]},
        .pattern = {.step = {-stride[across]}, .weight = {front ? ratio : -ratio}}};
    return rp_boundary_op_create(plasma, RP_BOX_DIFFERENCE, &rule, 1, 0, 0);
}

/* Each point takes the flux of the one behind it, less what leaves sideways. That frees the first node of
 * charge, and moves any that rests in a layer on by a cell, so that it keeps its depth. */
static void plan_gauss_law(const rp_plasma *plasma, rp_boundary_op *ops)
{
    const rp_plasma_config *config = plasma->config;
    const int normal = normal_of(config);
    const rp_operand field = {RP_YEE_FIELD, normal, 0};
    if (!rp_has_layer_ahead(config)) {
        ops[RP_COPY_FLUX] =
            plan_sum(plasma, planes(config, normal, 0, 1), field, 1.0, behind(plasma, field), 1.0);
        return;
    }
    const rp_box points =
        planes(config, normal, 1, config->layers[config->motion.axis][rp_front_side(config)].cells + 1);
    ops[RP_COPY_FLUX] = plan_sum(plasma, points, spare, 0.0, behind(plasma, field), 1.0);
    ops[RP_REPLACE_FLUX] = plan_sum(plasma, points, field, 0.0, spare, 1.0);
    for (int axis = 0, count = 0; axis < config->grid.dims; axis++)
        if (axis != config->motion.axis)
            ops[RP_SPREAD_FLUX + count++] = plan_spreading(plasma, points, axis);
}

/* Plans the op that adds the deck's initial field, which a layer lacks. Without a layer, the flux that was
 * copied from the domain has the deck's field of its old cell, which the op subtracts. */
static rp_boundary_op plan_adding(const rp_plasma *plasma, int c)
{
    const rp_plasma_config *config = plasma->config;
    const rp_operand field = {RP_YEE_FIELD, c, 0};
    if (rp_profile_is_zero(&config->initial[c]))
        return (rp_boundary_op){0};
    if (rp_has_layer_ahead(config))
        return plan_sum(plasma, planes(config, c, 1 - config->motion.largest_shift, 1), field, 1.0, spare,
                        1.0);
    if (c == normal_of(config) && rp_window_of(config)->continues_flux)
        return plan_sum(plasma, planes(config, c, 0, 1), field, 1.0, behind(plasma, spare), -1.0);
    return (rp_boundary_op){0};
}

void rp_add_front_field(const rp_plasma_config *config, rp_pic_level *level)
{
    if (config->motion.continues_fields)
        rp_add_field(level, NULL, (rp_field_info){SPARE_FIELD, .components = 1});
}

void rp_plan_front(const rp_plasma *plasma, rp_boundary_op *ops)
{
    if (rp_window_of(plasma->config)->continues_flux)
        plan_gauss_law(plasma, ops);
    for (int c = 0; c < 6; c++)
        ops[RP_ADD_INITIAL + c] = plan_adding(plasma, c);
}

/* Samples the deck's field into the spare array. The spectral solver's shifts differ in length, so some of
 * the planned planes may get zeros. */
static void sample_aside(const rp_plasma *plasma, int c, int shift)
{
    const rp_plasma_config *config = plasma->config;
    const int largest = config->motion.largest_shift;
    double *values = *rp_field_named(&plasma->level, SPARE_FIELD)->values;
    if (abs(shift) < largest)
        rp_fill(plasma, values, 0.0, planes(config, c, 1 - largest, 1));
    rp_sample_initial_into(
        plasma, c,
        rp_has_layer_ahead(config) ? planes(config, c, 1 - abs(shift), 1) : planes(config, c, -1, 0), values);
}

/* Each op runs alone, since it may read what the one before has written at a neighbour. */
void rp_continue_front(const rp_plasma *plasma, rp_boundary_op *ops)
{
    for (int i = 0; i < RP_FRONT_OPS; i++) {
        if (i >= RP_ADD_INITIAL && ops[i].op.list.count)
            sample_aside(plasma, i - RP_ADD_INITIAL, plasma->shift);
        rp_run_boundary_ops(plasma, ops, RP_BIT(i));
    }
    rp_exchange_run(plasma->level.field_exchange, plasma->level.fields, plasma->level.fields);
}
