/* window.c: the moving window. It decides when the grid shifts, and what the new cells hold. */
#include "front.h"

/* How far the deck's field is continued into the layer ahead. */
enum { PRIMED_CELLS = 4 };

static rp_window_state *state_of(const rp_plasma *plasma)
{
    return rp_module_state(plasma, &rp_window_module);
}

/* Rounding decides on which step a shift falls, so this rounds as a WarpX that is built with fused
 * multiply-adds does. A window that waits stays with a Galilean grid. */
static void begin_step(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    if (!config->motion.shifts)
        return;
    rp_window_state *self = state_of(plasma);
    const rp_grid *grid = &plasma->level.mesh->grid;
    const int axis = config->motion.axis;
    const double drift = config->grid_velocity[axis] * config->dt;
    if (rp_motion_is_active(plasma)) {
        self->position = fma(config->motion.velocity, config->dt, self->position);
        plasma->shift = (int)((self->position - (grid->lo[axis] + drift)) / rp_present_spacing(grid, axis));
    } else {
        self->position += drift;
        plasma->shift = 0;
    }
}

/* A field that ended at the front would radiate short waves into the window. So the deck's goes on for some
 * cells into the layer there, further than the noise of that end can come before the next shift. */
static bool primes_layer(const rp_plasma_config *config, int component)
{
    const rp_face_layer *layer = &config->layers[config->motion.axis][rp_front_side(config)];
    return component < 6 && config->initial[component].function.length && !rp_waves_can_overtake(config) &&
           rp_has_layer_ahead(config) && !layer->in_domain && layer->cells > PRIMED_CELLS;
}

/* The points of a component that have come in from beyond the domain's front, except those in a PML. */
static rp_box fresh_points(const rp_plasma *plasma, int component, int shift)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const int axis = plasma->config->motion.axis;
    rp_box fresh = rp_unbounded_box();
    if (shift > 0)
        fresh.lo[axis] =
            rp_grid_points(grid, axis) - (rp_yee_symmetry(grid, component).staggered >> axis & 1U) - shift;
    else
        fresh.hi[axis] = -shift;
    rp_box reached = rp_undamped_points(plasma->config, component);
    if (primes_layer(plasma->config, component)) {
        reached.hi[axis] += shift > 0 ? PRIMED_CELLS : 0;
        reached.lo[axis] -= shift > 0 ? 0 : PRIMED_CELLS;
    }
    return rp_box_intersection(fresh, reached);
}

/* The walls are not imposed again: as in WarpX, the next step starts from the shifted values at both ends. */
static void after_shift(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    const bool continues = config->motion.continues_fields;
    /* A front that continues E and B keeps what the shift has brought in from the layer ahead. */
    for (int c = continues && rp_has_layer_ahead(config) ? 6 : 0; c < rp_field_count(config); c++)
        rp_sample_initial_into(plasma, c, fresh_points(plasma, c, plasma->shift),
                               rp_field_component(plasma, c).values);
    if (continues)
        rp_continue_front(plasma, state_of(plasma)->front);
}

static void create(rp_plasma *plasma)
{
    state_of(plasma)->position = plasma->level.mesh->grid.lo[plasma->config->motion.axis];
    if (plasma->config->motion.continues_fields)
        rp_plan_front(plasma, state_of(plasma)->front);
}

static void list_state(rp_plasma *plasma)
{
    rp_window_state *self = state_of(plasma);
    rp_mesh *mesh = plasma->level.mesh;
    const int axis = plasma->config->motion.axis;
    if (!plasma->config->motion.shifts)
        return;
    rp_add_shared(plasma, (rp_shared_item){rp_format("window/position"), &self->position, .count = 1});
    rp_add_shared(plasma, (rp_shared_item){rp_format("window/lo"), &mesh->grid.lo[axis], .count = 1});
    rp_add_shared(plasma, (rp_shared_item){rp_format("window/hi"), &mesh->grid.hi[axis], .count = 1});
    rp_add_shared(plasma,
                  (rp_shared_item){rp_format("window/offset"), &mesh->window_offset, 1, .is_integer = true});
    rp_add_shared(plasma, (rp_shared_item){rp_format("window/last_shift"), &plasma->last_shift, 1,
                                           .is_integer = true, .is_optional = true});
}

const rp_plasma_module rp_window_module = {.keys = RP_KEY_TABLES(&rp_window_keys, &rp_window_front_keys),
                                           .config_size = sizeof(rp_window_config),
                                           .configure = {[RP_AFTER_GRID] = rp_read_window,
                                                         [RP_AFTER_SCHEMES] = rp_read_window_layers,
                                                         [RP_AFTER_TIME_STEP] = rp_read_window_shifts,
                                                         [RP_BEFORE_DURATION] = rp_read_dumped_current,
                                                         [RP_AFTER_ALL] = rp_note_window},
                                           .advise = rp_report_field_ahead,
                                           .add_fields = rp_add_front_field,
                                           .state_size = sizeof(rp_window_state),
                                           .create = create,
                                           .list_state = list_state,
                                           .begin_step = begin_step,
                                           .after_shift = after_shift,
                                           .sample_face = rp_sample_reflection,
                                           .judge_health = rp_judge_reflections};
