/* timing.c: the length of the run and of its step. */
#include "rapidity/constants.h"
#include "setup.h"

enum { MAX_STEP, STOP_TIME, CFL, CONST_DT };
static const rp_key keys[] = {
    [MAX_STEP] = {"max_step", RP_KEY_INTEGER, .range = RP_AT_LEAST(0), .may_change = true,
                  .help = "The number of steps. Set this, stop_time or both."},
    [STOP_TIME] = {"stop_time", RP_KEY_REAL, "s", .range = RP_AT_LEAST(0), .may_change = true,
                   .help = "The run ends with the first step that comes within 0.001 dt of this time."},
    [CFL] = {"warpx.cfl", RP_KEY_REAL, .fallback = "0.999", .range = RP_POSITIVE,
             .help = "The time step, as a share of the solver's stability limit; at most 1."},
    [CONST_DT] = {"warpx.const_dt", RP_KEY_REAL, "s", .range = RP_POSITIVE,
                  .help = "The time step, in place of warpx.cfl; at most the solver's stability limit."},
};
const rp_key_table rp_time_keys = RP_KEY_TABLE("Time", keys);

void rp_read_duration(rp_deck *deck, rp_plan *plan)
{
    const bool timed = rp_deck_has(deck, &keys[STOP_TIME], NULL);
    const bool counted = rp_deck_has(deck, &keys[MAX_STEP], NULL);
    plan->stop_time = timed ? rp_deck_real(deck, &keys[STOP_TIME], NULL) : INFINITY;
    plan->max_step = counted || !timed ? rp_deck_integer(deck, &keys[MAX_STEP], NULL) : INT64_MAX;
}

static double stability_limit(const rp_grid *grid, rp_solver solver)
{
    double finest = INFINITY, inverse_squares = 0.0;
    for (int axis = 0; axis < grid->dims; axis++) {
        finest = fmin(finest, grid->spacing[axis]);
        inverse_squares += 1.0 / (grid->spacing[axis] * grid->spacing[axis]);
    }
    return solver == RP_SOLVER_CKC ? finest / RP_LIGHT_SPEED : 1.0 / (sqrt(inverse_squares) * RP_LIGHT_SPEED);
}

void rp_read_time_step(rp_deck *deck, rp_plasma_config *config, bool limit_known)
{
    /* A deck that computes the limit for itself may round it otherwise. */
    const double rounding = 1e-14;
    /* Fields are scaled by the step, and squared. */
    const double shortest = 1e-100;

    const bool fixed = rp_deck_has(deck, &keys[CONST_DT], NULL);
    const rp_key *key = &keys[fixed ? CONST_DT : CFL];
    const double value = rp_deck_real(deck, key, NULL);
    if (!limit_known || !rp_deck_is_sound(deck, key, NULL))
        return;
    const double limit = stability_limit(&config->grid, config->solver);
    config->dt = fixed ? value : value * limit;
    if (config->dt > limit * (1.0 + rounding))
        rp_deck_refuse(
            deck, key, NULL,
            "the time step of %.6g s is %.15g times the %s solver's stability limit; use at most %.15g",
            config->dt, config->dt / limit, config->solver == RP_SOLVER_CKC ? "CKC" : "Yee",
            fixed ? limit : 1.0);
    else if (config->dt < shortest)
        rp_deck_refuse(deck, key, NULL, "the time step of %g s is below the least of %g s", config->dt,
                       shortest);
}
