/* motion.c: a grid that moves, by whole cells or with a Galilean drift, and what lies ahead of it. */
#include "plasma/module.h"

void rp_move_grid(rp_plasma *plasma)
{
    const int shift = plasma->shift;
    rp_grid *grid = &plasma->level.mesh->grid;
    for (int axis = 0; axis < grid->dims; axis++) {
        const double drift = plasma->config->grid_velocity[axis] * plasma->config->dt;
        grid->lo[axis] += drift;
        grid->hi[axis] += drift;
    }
    const int axis = plasma->config->motion.axis;
    const double spacing = rp_present_spacing(grid, axis);
    grid->lo[axis] = fma(shift, spacing, grid->lo[axis]);
    grid->hi[axis] = fma(shift, spacing, grid->hi[axis]);
    plasma->level.mesh->window_offset += shift;
}

bool rp_motion_is_active(const rp_plasma *plasma)
{
    const rp_grid_motion *motion = &plasma->config->motion;
    return plasma->run->step + 1 >= motion->first_step && plasma->run->step + 1 < motion->end_step;
}

double rp_grid_travel(const rp_plasma_config *config)
{
    const rp_grid_motion *motion = &config->motion;
    if (!config->motion.shifts)
        return 0.0;
    const double time = fmin(config->duration, (double)(motion->end_step - 1) * config->dt) -
                        (double)rp_max(motion->first_step - 1, 0) * config->dt;
    return trunc(motion->velocity * fmax(time, 0.0) / config->grid.spacing[config->motion.axis]);
}

rp_front rp_first_front(const rp_plasma_config *config)
{
    const rp_grid *grid = &config->grid;
    const int axis = config->motion.axis;
    const bool rises = !config->motion.rear;
    const double face = rises ? (double)grid->cells[axis] : 0.0;
    return (rp_front){.face = face, .position = rises ? grid->hi[axis] : grid->lo[axis], .filled = face};
}

/* For plasma at rest the number of layers is whole but for rounding, so it takes WarpX's arithmetic to make
 * each layer on the same step. */
void rp_advance_front(const rp_plasma *plasma, rp_front *front)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const int axis = plasma->config->motion.axis;
    const double direction = plasma->config->motion.rear ? -1.0 : 1.0;
    const double spacing = rp_present_spacing(grid, axis);
    const double room = direction > 0.0 ? grid->hi[axis] - front->position : front->position - grid->lo[axis];
    const double layers = direction * fmax(floor(room / spacing), 0.0);
    const volatile double distance = layers * spacing; /* rounded before it is added */
    front->position += distance;
    front->face += layers;
}

double *rp_shown_current(const rp_plasma *plasma, int component, double *room)
{
    const rp_plasma_config *config = plasma->config;
    const int largest = config->motion.largest_shift;
    const int64_t shift = rp_max(rp_min(plasma->last_shift, largest), -largest);
    double *current = rp_component_of(plasma, plasma->level.current, component);
    if (!config->motion.shifts_current || shift == 0)
        return current;
    const rp_halo halo = {.component_count = 1,
                          .components = {rp_deposit_symmetry(config, component)},
                          .below = (int)rp_max(-shift, 0),
                          .above = 1 + (int)rp_max(shift, 0)};
    rp_exchange *exchange = rp_exchange_of(plasma, halo);
    plasma->run->device->copy(plasma->run->device, room, current, rp_field_bytes(plasma, 1));
    rp_exchange_run(exchange, room, room);
    rp_exchange_destroy(exchange);
    return room + shift * plasma->level.mesh->layout.stride[config->motion.axis];
}
