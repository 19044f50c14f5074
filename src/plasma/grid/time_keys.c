/* time_keys.c: the length of the run and of its step. */
#include "plasma/module.h"

enum { MAX_STEP, STOP_TIME, CFL, CONST_DT };
static const rp_key keys[] = {
    [MAX_STEP] = {"max_step", RP_KEY_INTEGER, .range = RP_AT_LEAST(0), .may_change = true,
                  .is_procedural = true, .help = "The number of steps. Set this, stop_time or both."},
    [STOP_TIME] = {"stop_time", RP_KEY_REAL, "s", .range = RP_AT_LEAST(0), .may_change = true,
                   .is_procedural = true,
                   .help = "The run ends with the first step that comes within 0.001 dt of this time."},
    [CFL] = {"warpx.cfl", RP_KEY_REAL, .default_value = "0.999", .range = RP_POSITIVE, .safe_default = "0.98",
             .reason = "nearer to its limit, CKC is unstable under a slow window",
             .help = "The time step, as a share of the solver's stability limit, or of light's time across a "
                     "cell with psatd; at most 1."},
    [CONST_DT] = {"warpx.const_dt", RP_KEY_REAL, "s", .range = RP_POSITIVE,
                  .help = "The time step, in place of warpx.cfl. An electrostatic run needs it."},
};
const rp_key_table rp_time_keys = RP_KEY_TABLE("Time", keys);

void rp_read_duration(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_plasma_config *config = reader->config;
    const int64_t least = reader->least_steps;
    const bool timed = rp_deck_has(deck, &keys[STOP_TIME], NULL);
    config->stop_time = timed ? rp_deck_real(deck, &keys[STOP_TIME], NULL) : INFINITY;
    if (reader->fixed_steps >= 0)
        config->max_step = reader->fixed_steps;
    else if (rp_deck_has(deck, &keys[MAX_STEP], NULL) || (!timed && least < 0))
        config->max_step = rp_deck_integer(deck, &keys[MAX_STEP], NULL);
    else
        config->max_step = timed ? INT64_MAX : least;
    config->max_step = rp_max(config->max_step, least);
    config->stop_time = fmax(config->stop_time, (double)least * config->dt);
    config->duration = fmin((double)config->max_step * config->dt, config->stop_time);
}

double rp_unit_time_step(const rp_plasma_config *config)
{
    const rp_grid *grid = &config->grid;
    double finest = INFINITY, inverse_squares = 0.0;
    for (int axis = 0; axis < grid->dims; axis++) {
        finest = fmin(finest, grid->spacing[axis]);
        inverse_squares += 1.0 / (grid->spacing[axis] * grid->spacing[axis]);
    }
    return rp_is_yee(config) ? 1.0 / (sqrt(inverse_squares) * RP_LIGHT_SPEED) : finest / RP_LIGHT_SPEED;
}

/* The longest allowed step, in units of rp_unit_time_step. Where no current is deposited, the limit only
 * keeps a move countable in cells. */
static double longest_step(const rp_plasma_config *config)
{
    if (!rp_is_electromagnetic(config))
        return 1e9;
    return config->solver->is_spectral && rp_model_species_count(config) == 0 ? 100.0 : 1.0;
}

const rp_key *rp_key_of_time_step(rp_deck *deck, const rp_plasma_config *config)
{
    return &keys[rp_deck_has(deck, &keys[CONST_DT], NULL) || config->solver->is_electrostatic ? CONST_DT
                                                                                              : CFL];
}

static const char *describe_limit(const rp_plasma_config *config)
{
    if (config->solver->is_finite_difference)
        return "stability limit";
    return longest_step(config) == 1.0 ? "limit, which keeps a particle from crossing more than a cell"
                                       : "limit";
}

void rp_read_time_step(rp_deck *deck, rp_plasma_config *config, bool limit_known)
{
    /* A deck that computes the limit for itself may round it otherwise. */
    const double rounding = 1e-14;
    /* The fields are scaled by the step and squared, which must not underflow. */
    const double shortest = 1e-100;

    const rp_key *key = rp_key_of_time_step(deck, config);
    const bool fixed = key == &keys[CONST_DT];
    const double value = rp_deck_real(deck, key, NULL);
    if (!limit_known || !rp_deck_is_valid(deck, key, NULL))
        return;
    const double unit = rp_unit_time_step(config), limit = unit * longest_step(config);
    config->dt = fixed ? value : value * unit;
    if (config->dt > limit * (1.0 + rounding))
        rp_deck_refuse(
            deck, key, NULL, "the time step of %.6g s is %.15g times the %s solver's %s; use at most %.15g",
            config->dt, config->dt / limit, rp_has_solver(config) ? rp_solver_name(config) : "particle",
            describe_limit(config), fixed ? limit : longest_step(config));
    else if (config->dt < shortest)
        rp_deck_refuse(deck, key, NULL, "the time step of %g s is below the least of %g s", config->dt,
                       shortest);
}
