/* keys.c: the moving window's keys. */
#include "plasma/configure.h"
#include "rapidity/constants.h"

enum { MOVES, DIRECTION, SPEED, FIRST_STEP, END_STEP, SHIFTS_CURRENT };
static const rp_key keys[] = {
    [MOVES] = {"warpx.do_moving_window", RP_KEY_SWITCH, .default_value = "0",
               .help = "The domain moves, by whole cells."},
    [DIRECTION] = {"warpx.moving_window_dir", RP_KEY_CHOICE, .choices = "x y z",
                   .help = "The axis along which it moves, which may not be periodic."},
    [SPEED] = {"warpx.moving_window_v", RP_KEY_REAL, "c", .help = "Its velocity in the lab, of either sign."},
    [FIRST_STEP] = {"warpx.start_moving_window_step", RP_KEY_INTEGER, .default_value = "0",
                    .help = "The first step in which it moves."},
    [END_STEP] = {"warpx.end_moving_window_step", RP_KEY_INTEGER, .default_value = "-1",
                  .help = "The first step in which it no longer moves; never if negative."},
    [SHIFTS_CURRENT] = {"rapidity.shift_dumped_current", RP_KEY_SWITCH, .default_value = "0",
                        .safe_default = "1", .may_change = true,
                        .reason =
                            "a dump on a step that shifts the window would show j displaced by the shift",
                        .help = "A dump's j moves with the window's shift, as E and B do."},
};
const rp_key_table rp_window_keys = RP_KEY_TABLE("Moving window", keys);

static void read_axis(rp_deck *deck, rp_plasma_config *config, bool periodicity_known)
{
    const rp_grid *grid = &config->grid;
    const int direction = rp_read_choice(deck, &keys[DIRECTION], NULL);
    if (direction < 0 || grid->dims == 0)
        return;
    int axis = 0;
    while (axis < grid->dims && rp_component_along(grid->dims, axis) != direction)
        axis++;
    if (axis == grid->dims)
        rp_deck_refuse(deck, &keys[DIRECTION], NULL, "a %dD run has no %c axis", grid->dims,
                       "xyz"[direction]);
    else if (periodicity_known && grid->periodic[axis])
        rp_deck_refuse(deck, &keys[DIRECTION], NULL,
                       "a window cannot move along %c, which is periodic; use pec or pml there",
                       "xyz"[direction]);
    else
        config->window.axis = axis;
}

bool rp_window_is_slow(const rp_plasma_config *config)
{
    const double speed = fabs(config->window.velocity) / RP_LIGHT_SPEED;
    return speed > 0.0 && speed < 0.3;
}

bool rp_window_outruns_fields(const rp_plasma_config *config)
{
    const rp_window_config *window = &config->window;
    return window->moves && fabs(window->velocity) >= 0.99 * RP_LIGHT_SPEED && window->first_step <= 1 &&
           window->end_step == INT64_MAX;
}

void rp_read_window(rp_deck *deck, rp_plasma_config *config, bool periodicity_known)
{
    rp_window_config *window = &config->window;
    window->moves = rp_deck_switch(deck, &keys[MOVES], NULL);
    if (!window->moves)
        return;
    read_axis(deck, config, periodicity_known);
    const double speed = rp_deck_real(deck, &keys[SPEED], NULL);
    if (fabs(speed) > RP_FASTEST_WINDOW)
        rp_deck_refuse(deck, &keys[SPEED], NULL, "is in units of c, and may be at most %d in size",
                       RP_FASTEST_WINDOW);
    window->velocity = window->lab_velocity = speed * RP_LIGHT_SPEED;
    window->first_step = rp_deck_integer(deck, &keys[FIRST_STEP], NULL);
    const int64_t end = rp_deck_integer(deck, &keys[END_STEP], NULL);
    window->end_step = end < 0 ? INT64_MAX : end;
}

void rp_read_dumped_current(rp_deck *deck, rp_plasma_config *config)
{
    if (!config->window.moves || !rp_is_electromagnetic(config) || rp_model_species_count(config) == 0)
        return;
    for (const rp_diagnostic_config *output = config->diagnostics;
         output < config->diagnostics + config->diagnostic_count; output++)
        for (int i = 0; output->kind == RP_DIAGNOSTIC_FULL && i < output->field_count; i++)
            if (output->fields[i].kind == RP_PLOT_CURRENT) {
                rp_deck_choose_default(deck, &keys[SHIFTS_CURRENT], NULL);
                config->window.shifts_current = rp_deck_switch(deck, &keys[SHIFTS_CURRENT], NULL);
                return;
            }
}
