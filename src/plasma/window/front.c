/* front.c: what the new cells hold at the front of a window that is slower than light.
 *
 * Fields get there first, so an empty cell would cut them off. That turns a wave into noise, and leaves a
 * charge wherever E has a normal component. Instead the first cell of a PML comes in with the field that it
 * has, on top of the deck's, and the normal E in the layer is continued by Gauss's law. That needs a plane
 * without charge, so a few cells of vacuum before the layer keep the particles' shapes away from it.
 *
 * Any other face gets the normal E only in 1D. Elsewhere it would feed the waves that run along the face. */
#include "plasma/boundaries/boundaries.h"

#include <stdlib.h>

enum { COPY, REPLACE, SPREAD, GAUSS_TASKS = SPREAD + 2 };

struct rp_window_front {
    rp_face_task gauss[GAUSS_TASKS];
    rp_face_task adding[6]; /* [component] the deck's field, from the spare */
    double *spare;          /* one component, in device memory */
};

static const rp_place spare = {RP_IN_SPARE, 0, 0};

static int front_of(const rp_plasma_config *config)
{
    return config->window.velocity > 0.0;
}

static int normal_of(const rp_plasma_config *config)
{
    return rp_component_along(config->grid.dims, config->window.axis);
}

static bool has_layer(const rp_plasma_config *config)
{
    return config->faces[config->window.axis][front_of(config)] == RP_FACE_PML;
}

bool rp_front_passes(const rp_plasma_config *config, int component)
{
    return config->window.continues_fields && has_layer(config) && component < 6;
}

/* Of a component, from `from` cells ahead of its last undamped plane until `to`, and in no other layer. */
static rp_box planes(const rp_plasma_config *config, int component, int64_t from, int64_t to)
{
    const int axis = config->window.axis, front = front_of(config);
    rp_grid_region region = rp_undamped_region(config);
    region.reach[axis][front] = 2 * (int64_t)config->window.lead;
    rp_box box = rp_region_points(&config->grid, region, component);
    const int64_t last = front ? box.hi[axis] - 1 : box.lo[axis];
    box.lo[axis] = front ? last + from : last - to + 1;
    box.hi[axis] = box.lo[axis] + to - from;
    return box;
}

/* The same points of the field, or those a cell further back. */
static rp_place behind(const rp_plasma *plasma, rp_place place)
{
    const int stride = plasma->level.mesh->layout.stride[plasma->config->window.axis];
    place.offset = front_of(plasma->config) ? -stride : stride;
    return place;
}

/* out = kept * out + weight * in. */
static rp_face_task plan_sum(const rp_plasma *plasma, rp_box points, rp_place out, double kept, rp_place in,
                             double weight)
{
    const rp_box_rule rule = {.within = points, .out = out, .in = in, .pattern = {.weight = {kept, weight}}};
    return rp_face_task_create(plasma, RP_BOX_COMBINE, &rule, 1, 0, 0);
}

/* Takes the flux that leaves along another axis, at the node behind each point, from the normal E. */
static rp_face_task plan_spreading(const rp_plasma *plasma, rp_box points, int across)
{
    const rp_plasma_config *config = plasma->config;
    const int axis = config->window.axis, front = front_of(config),
              *stride = plasma->level.mesh->layout.stride;
    const double ratio = plasma->model.courant[across] / plasma->model.courant[axis];
    const rp_box_rule rule = {
        .within = points,
        .out = {RP_IN_FIELDS, normal_of(config), 0},
        .in = {RP_IN_FIELDS, rp_component_along(config->grid.dims, across), front ? 0 : stride[axis]},
        .pattern = {.step = {-stride[across]}, .weight = {front ? ratio : -ratio}}};
    return rp_face_task_create(plasma, RP_BOX_DIFFERENCE, &rule, 1, 0, 0);
}

/* Each point takes the flux of the one behind it, less what leaves sideways. That frees the first node of
 * charge, and moves any that rests in a layer on by a cell, so that it keeps its depth. */
static void plan_gauss_law(const rp_plasma *plasma, rp_face_task *tasks)
{
    const rp_plasma_config *config = plasma->config;
    const int normal = normal_of(config);
    const rp_place field = {RP_IN_FIELDS, normal, 0};
    if (!has_layer(config)) {
        tasks[COPY] = plan_sum(plasma, planes(config, normal, 0, 1), field, 1.0, behind(plasma, field), 1.0);
        return;
    }
    const rp_box points = planes(config, normal, 1, config->pml.cells + 1);
    tasks[COPY] = plan_sum(plasma, points, spare, 0.0, behind(plasma, field), 1.0);
    tasks[REPLACE] = plan_sum(plasma, points, field, 0.0, spare, 1.0);
    for (int axis = 0, count = 0; axis < config->grid.dims; axis++)
        if (axis != config->window.axis)
            tasks[SPREAD + count++] = plan_spreading(plasma, points, axis);
}

/* A layer lacks the deck's field. A flux that was copied from the domain has that of its old cell too. */
static rp_face_task plan_adding(const rp_plasma *plasma, int c)
{
    const rp_plasma_config *config = plasma->config;
    const rp_place field = {RP_IN_FIELDS, c, 0};
    if (!config->initial[c].function.length && config->initial[c].constant == 0.0)
        return (rp_face_task){0};
    if (has_layer(config))
        return plan_sum(plasma, planes(config, c, 1 - rp_window_largest_shift(config), 1), field, 1.0, spare,
                        1.0);
    if (c == normal_of(config) && config->window.continues_flux)
        return plan_sum(plasma, planes(config, c, 0, 1), field, 1.0, behind(plasma, spare), -1.0);
    return (rp_face_task){0};
}

void rp_window_front_create(rp_plasma *plasma)
{
    if (!plasma->config->window.continues_fields)
        return;
    struct rp_window_front *self = plasma->window_front = rp_allocate(1, sizeof *self);
    self->spare = rp_field_allocate(plasma, 1);
    if (plasma->config->window.continues_flux)
        plan_gauss_law(plasma, self->gauss);
    for (int c = 0; c < 6; c++)
        self->adding[c] = plan_adding(plasma, c);
}

void rp_window_front_destroy(const rp_plasma *plasma)
{
    struct rp_window_front *self = plasma->window_front;
    if (!self)
        return;
    for (int task = 0; task < GAUSS_TASKS; task++)
        rp_face_task_destroy(plasma, &self->gauss[task]);
    for (int c = 0; c < 6; c++)
        rp_face_task_destroy(plasma, &self->adding[c]);
    plasma->run->device->release(plasma->run->device, self->spare);
    free(self);
}

/* Each is applied alone, since it may read what the one before writes at a neighbour. */
static void run_task(const rp_plasma *plasma, rp_face_task *task)
{
    task->op.out = task->out == RP_IN_SPARE ? plasma->window_front->spare : plasma->level.fields;
    task->op.in = task->in == RP_IN_SPARE ? plasma->window_front->spare : plasma->level.fields;
    if (task->op.list.count)
        plasma->kernels->apply(plasma->level.pic, &(rp_field_op){.boxes = &task->op}, 1);
}

/* The spectral solver's shifts differ in length, so a part of the planned planes may get nothing. */
static void sample_aside(const rp_plasma *plasma, int c, int shift)
{
    const rp_plasma_config *config = plasma->config;
    const int largest = rp_window_largest_shift(config);
    double *values = plasma->window_front->spare;
    if (abs(shift) < largest)
        rp_fill(plasma, values, 0.0, planes(config, c, 1 - largest, 1));
    rp_sample_initial_into(
        plasma, c, has_layer(config) ? planes(config, c, 1 - abs(shift), 1) : planes(config, c, -1, 0),
        values);
}

void rp_window_continue_front(const rp_plasma *plasma, int shift)
{
    struct rp_window_front *self = plasma->window_front;
    if (!self)
        return;
    for (int task = 0; task < GAUSS_TASKS; task++)
        run_task(plasma, &self->gauss[task]);
    for (int c = 0; c < 6; c++)
        if (self->adding[c].op.list.count) {
            sample_aside(plasma, c, shift);
            run_task(plasma, &self->adding[c]);
        }
    rp_exchange_run(plasma->level.field_exchange, plasma->level.fields, plasma->level.fields);
}
