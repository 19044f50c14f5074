/* window.c: the moving window. A shift costs one layer of each patch, not a copy of it.
 *
 * All patches of a field lie in one allocation, so sliding its pointer by one stride shifts every patch at
 * once: a patch's new last ghosts take the memory of the next one's old first ghosts. The exchange just
 * before has filled enough ghosts ahead for that. The back ends do the like for their tiles. */
#include "plasma/plasma.h"

#include <stdlib.h>

/* Room to slide in: this share of a field, or this many shifts. When it is used up the field moves back. */
enum { SLACK_SHARE = 16, LEAST_SLACK_SHIFTS = 4 };
enum { PRIMED_CELLS = 4 };

int rp_window_largest_shift(const rp_plasma_config *config)
{
    const rp_window_config *window = &config->window;
    if (!window->moves || !rp_is_electromagnetic(config))
        return 0;
    /* Rounding can hold a shift back for a step, even where a step is a whole number of cells. */
    return 1 + (int)(fabs(window->velocity - config->grid_velocity[window->axis]) * config->dt /
                         config->grid.spacing[window->axis] +
                     1e-6);
}

/* In doubles. */
static int64_t slack(const rp_plasma *plasma)
{
    const rp_layout *layout = &plasma->level.mesh->layout;
    const int64_t stride = layout->stride[plasma->config->window.axis];
    const int64_t least = stride * LEAST_SLACK_SHIFTS * rp_window_largest_shift(plasma->config);
    return least ? rp_max(least, rp_field_count(plasma->config) * layout->component_stride / SLACK_SHARE) : 0;
}

static int64_t start_of_slide(const rp_plasma *plasma)
{
    return plasma->config->window.velocity < 0.0 ? slack(plasma) : 0;
}

void rp_window_start(rp_plasma *plasma)
{
    const rp_window_config *window = &plasma->config->window;
    plasma->level.mesh->window_axis = window->moves ? window->axis : -1;
    plasma->window =
        (rp_window){.position = plasma->level.mesh->grid.lo[window->axis], .slid = start_of_slide(plasma)};
}

double *rp_sliding_allocate(const rp_plasma *plasma, int64_t doubles)
{
    rp_device *device = plasma->run->device;
    double *storage = device->allocate(device, (size_t)(doubles + slack(plasma)) * sizeof(double));
    return storage + plasma->window.slid;
}

void rp_sliding_release(const rp_plasma *plasma, double *field)
{
    plasma->run->device->release(plasma->run->device, field ? field - plasma->window.slid : NULL);
}

/* Rounding decides on which step a shift falls, so the window rounds as a WarpX that is built with fused
 * multiply-adds does, and takes the spacing from the bounds as they are now. */
static double rounded_spacing(const rp_grid *grid, int axis)
{
    return (grid->hi[axis] - grid->lo[axis]) / (double)grid->cells[axis];
}

bool rp_window_is_active(const rp_plasma *plasma)
{
    const rp_window_config *window = &plasma->config->window;
    const int64_t step = plasma->run->step + 1;
    return window->moves && step >= window->first_step && step < window->end_step;
}

/* A window that waits stays with a Galilean grid. */
int rp_window_advance(rp_plasma *plasma)
{
    const rp_window_config *window = &plasma->config->window;
    const rp_grid *grid = &plasma->level.mesh->grid;
    const double drift = plasma->config->grid_velocity[window->axis] * plasma->config->dt;
    if (!rp_window_is_active(plasma)) {
        plasma->window.position += drift;
        return 0;
    }
    plasma->window.position = fma(window->velocity, plasma->config->dt, plasma->window.position);
    return (int)((plasma->window.position - (grid->lo[window->axis] + drift)) /
                 rounded_spacing(grid, window->axis));
}

void rp_move_mesh(rp_plasma *plasma, int shift)
{
    rp_grid *grid = &plasma->level.mesh->grid;
    for (int axis = 0; axis < grid->dims; axis++) {
        const double drift = plasma->config->grid_velocity[axis] * plasma->config->dt;
        grid->lo[axis] += drift;
        grid->hi[axis] += drift;
    }
    const int axis = plasma->config->window.axis;
    const double spacing = rounded_spacing(grid, axis);
    grid->lo[axis] = fma(shift, spacing, grid->lo[axis]);
    grid->hi[axis] = fma(shift, spacing, grid->hi[axis]);
    plasma->level.mesh->window_offset += shift;
}

/* In pieces that do not overlap, starting at the end that moves into free room. */
static void move_field(const rp_plasma *plasma, double *field, int64_t length, int64_t distance)
{
    rp_device *device = plasma->run->device;
    const int64_t piece = llabs(distance);
    for (int64_t done = 0; distance && done < length; done += piece) {
        const int64_t count = rp_min(piece, length - done);
        double *start = field + (distance < 0 ? done : length - done - count);
        device->copy(device, start + distance, start, (size_t)count * sizeof(double));
    }
}

/* A field that ended at the front would radiate short waves into the window. So the deck's goes on for some
 * cells into the layer there, further than the noise of that end can come before the next shift. */
static bool primes_layer(const rp_plasma_config *config, int component)
{
    const rp_window_config *window = &config->window;
    return component < 6 && config->initial[component].function.length && !rp_waves_can_overtake(window) &&
           config->faces[window->axis][window->velocity > 0.0] == RP_FACE_PML && !config->pml.in_domain &&
           config->pml.cells > PRIMED_CELLS;
}

/* The points of a component that have come in from beyond the domain's front, except those in a PML. */
static rp_box fresh_points(const rp_plasma *plasma, int component, int shift)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const int axis = plasma->config->window.axis;
    rp_box fresh = rp_unbounded_box();
    if (shift > 0)
        fresh.lo[axis] =
            rp_grid_points(grid, axis) - (rp_yee_symmetry(grid, component).staggered >> axis & 1U) - shift;
    else
        fresh.hi[axis] = -shift;
    rp_box reached = rp_undamped_points(plasma->config, component);
    if (primes_layer(plasma->config, component))
        *(shift > 0 ? &reached.hi[axis] : &reached.lo[axis]) += shift > 0 ? PRIMED_CELLS : -PRIMED_CELLS;
    return rp_box_intersection(fresh, reached);
}

/* Walls are not imposed again: as in WarpX, the next step starts from the shifted values at both ends. */
void rp_window_shift_fields(rp_plasma *plasma, int shift)
{
    double **const sliding[] = {&plasma->level.fields, &plasma->split};
    const int64_t lengths[] = {rp_field_count(plasma->config) * plasma->level.mesh->layout.component_stride,
                               rp_split_length(plasma)};
    const int64_t step = (int64_t)shift * plasma->level.mesh->layout.stride[plasma->config->window.axis];
    const int64_t wanted = plasma->window.slid + step;
    const int64_t back =
        wanted < 0 || wanted > slack(plasma) ? start_of_slide(plasma) - plasma->window.slid : 0;
    rp_open_faces_before_shift(plasma);
    for (int field = 0; field < RP_LENGTH(sliding); field++)
        if (*sliding[field]) {
            move_field(plasma, *sliding[field], lengths[field], back);
            *sliding[field] += back + step;
        }
    plasma->window.slid += back + step;
    rp_open_faces_after_shift(plasma);
    for (int c = 0; c < rp_field_count(plasma->config); c++)
        if (!rp_front_passes(plasma->config, c))
            rp_sample_initial_field(plasma, c, fresh_points(plasma, c, shift));
    rp_window_continue_front(plasma, shift);
}

double *rp_shown_current(const rp_plasma *plasma, int component, double *room)
{
    const rp_plasma_config *config = plasma->config;
    const int largest = rp_window_largest_shift(config);
    const int64_t shift = rp_max(rp_min(plasma->window.last_shift, largest), -largest);
    double *current = rp_component_of(plasma, plasma->level.current, component);
    if (!config->window.shifts_current || shift == 0)
        return current;
    const rp_halo halo = {.component_count = 1,
                          .components = {rp_deposit_symmetry(config, component)},
                          .below = (int)rp_max(-shift, 0),
                          .above = 1 + (int)rp_max(shift, 0)};
    rp_exchange *exchange =
        rp_exchange_create(plasma->run->comm, plasma->run->device, plasma->level.mesh, &halo);
    plasma->run->device->copy(plasma->run->device, room, current, rp_field_bytes(plasma, 1));
    rp_exchange_run(exchange, room, room);
    rp_exchange_destroy(exchange);
    return room + shift * plasma->level.mesh->layout.stride[config->window.axis];
}
