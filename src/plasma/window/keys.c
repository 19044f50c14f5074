/* keys.c: the moving window's keys. */
#include "front.h"

enum { MOVES, DIRECTION, SPEED, FIRST_STEP, END_STEP, SHIFTS_CURRENT };
static const rp_key keys[] = {
    [MOVES] = {"warpx.do_moving_window", RP_KEY_SWITCH, .default_value = "0",
               .help = "The domain moves, by whole cells."},
    [DIRECTION] = {"warpx.moving_window_dir", RP_KEY_CHOICE, .choices = "x y z",
                   .help = "The axis along which the window moves. It may not be periodic."},
    [SPEED] = {"warpx.moving_window_v", RP_KEY_REAL, "c",
               .help = "The window's velocity in the lab, of either sign."},
    [FIRST_STEP] = {"warpx.start_moving_window_step", RP_KEY_INTEGER, .default_value = "0",
                    .help = "The first step in which the window moves."},
    [END_STEP] = {"warpx.end_moving_window_step", RP_KEY_INTEGER, .default_value = "-1",
                  .help = "The step at which the window stops; never if negative."},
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
        config->motion.axis = axis;
}

void rp_read_window(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_plasma_config *config = reader->config;
    rp_grid_motion *motion = &config->motion;
    motion->shifts = rp_deck_switch(deck, &keys[MOVES], NULL);
    if (!motion->shifts)
        return;
    read_axis(deck, config, reader->periodicity_known);
    const double speed = rp_deck_real(deck, &keys[SPEED], NULL);
    if (fabs(speed) > RP_FASTEST_GRID)
        rp_deck_refuse(deck, &keys[SPEED], NULL, "is in units of c, and may be at most %d in size",
                       RP_FASTEST_GRID);
    motion->velocity = motion->lab_velocity = speed * RP_LIGHT_SPEED;
    motion->rear = motion->velocity < 0.0;
    motion->first_step = rp_deck_integer(deck, &keys[FIRST_STEP], NULL);
    const int64_t end = rp_deck_integer(deck, &keys[END_STEP], NULL);
    motion->end_step = end < 0 ? INT64_MAX : end;
}

void rp_read_window_shifts(rp_config_reader *reader)
{
    rp_plasma_config *config = reader->config;
    const int axis = config->motion.axis;
    if (!config->motion.shifts || !rp_is_electromagnetic(config))
        return;
    const double cells =
        fabs(config->motion.velocity - config->grid_velocity[axis]) * config->dt / config->grid.spacing[axis];
    /* Rounding can hold a shift back for a step, even where a step is a whole number of cells. Only a step
     * that is refused reaches the upper limit. */
    config->motion.largest_shift = 1 + (int)fmin(cells + 1e-6, 1e6);
    rp_read_slow_window(reader);
}

void rp_read_dumped_current(rp_config_reader *reader)
{
    rp_plasma_config *config = reader->config;
    if (config->motion.largest_shift && rp_model_species_count(config) > 0 && reader->dumps_current)
        config->motion.shifts_current = rp_read_safe_switch(reader->deck, &keys[SHIFTS_CURRENT], NULL);
}

void rp_note_window(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
    const rp_face *ends = config->faces[config->motion.axis];
    if (!config->motion.shifts || !rp_is_electromagnetic(config))
        return;
    bool is_parsed = false;
    for (int c = 0; c < 6; c++)
        is_parsed = is_parsed || config->initial[c].function.length;
    rp_note_difference(deck, is_parsed, "a window's new cells take the parsed initial field");
    if (rp_waves_can_overtake(config) && (ends[0] != RP_FACE_PML || ends[1] != RP_FACE_PML))
        rp_deck_note(deck, "the window is slower than light, and only pml faces at its ends let fields pass "
                           "unharmed. Waves that reach the others come back as noise, which stops the run.");
}
