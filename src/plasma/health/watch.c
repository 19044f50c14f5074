/* watch.c: when the plasma is looked at, and the row of the balance that a look gives. */
#include "plasma/radiation_reaction/radiation_reaction.h"
#include "shared.h"

enum { LOOKS_PER_PERIOD = 4 };

/* Cells and particles, of which a thorough look is as nothing beside the program's start. */
static const int64_t small_run = 1 << 15;
/* Of the energy. Beyond it the samples say nothing of the error. */
static const double largest_uncertainty = 0.1;

enum {
    FIELDS,
    PARTICLES,
    INITIAL,
    FIRST_WAY,
    UNEXPLAINED = FIRST_WAY + RP_WAYS,
    UNCERTAINTY,
    ERROR,
    PHASE,
    FIGURES
};
static const char *const names[FIGURES] = {[FIELDS] = "fields",
                                           [PARTICLES] = "particles",
                                           [INITIAL] = "initial",
                                           [FIRST_WAY + RP_BY_LASERS] = "lasers",
                                           [FIRST_WAY + RP_BY_OPEN_FACES] = "open_faces",
                                           [FIRST_WAY + RP_BY_WINDOW] = "window",
                                           [FIRST_WAY + RP_BY_INJECTION] = "injection",
                                           [FIRST_WAY + RP_BY_IONISATION] = "ionisation",
                                           [FIRST_WAY + RP_BY_WALLS] = "walls",
                                           [FIRST_WAY + RP_BY_POTENTIALS] = "potentials",
                                           [FIRST_WAY + RP_BY_APPLIED_FIELDS] = "applied_fields",
                                           [FIRST_WAY + RP_BY_PRESCRIBED_MOTION] = "prescribed_motion",
                                           [FIRST_WAY + RP_BY_RADIATION] = "radiation",
                                           [FIRST_WAY + RP_BY_FILTER] = "filter",
                                           [UNEXPLAINED] = "unexplained",
                                           [UNCERTAINTY] = "uncertainty",
                                           [ERROR] = "error",
                                           [PHASE] = "omega_p_dt"};

static void start(const rp_plasma *plasma, const rp_look *look)
{
    rp_carried *carried = &plasma->accounts->carried;
    *carried = (rp_carried){.has_started = 1.0,
                            .initial = look->fields + look->particles,
                            .start_time = plasma->run->time,
                            .initial_walls = look->walls,
                            .window_offset = (double)plasma->level.mesh->window_offset,
                            .power_step = (double)plasma->run->step};
    for (int way = 0; way < RP_WAYS; way++)
        carried->power[way] = look->power[way];
}

/* By the trapezoidal rule. */
static double work_until_now(const rp_plasma *plasma, const rp_look *look, int way)
{
    const rp_carried *carried = &plasma->accounts->carried;
    return carried->work[way] +
           0.5 * (carried->power[way] + look->power[way]) * ((double)plasma->run->step - carried->power_step);
}

/* Of that rule, if the power may have had either value in the steps between. */
static double uncertainty_until_now(const rp_plasma *plasma, const rp_look *look)
{
    const rp_carried *carried = &plasma->accounts->carried;
    const double unseen = fmax((double)plasma->run->step - carried->power_step - 1.0, 0.0);
    double uncertainty = carried->uncertainty;
    for (int way = 0; way < RP_WAYS; way++)
        uncertainty +=
            0.5 * unseen *
            (!look->is_thorough ? fabs(look->power[way]) : fabs(look->power[way] - carried->power[way]));
    return uncertainty;
}

static void carry_work(const rp_plasma *plasma, const rp_look *look)
{
    rp_carried *carried = &plasma->accounts->carried;
    carried->uncertainty = uncertainty_until_now(plasma, look);
    for (int way = 0; way < RP_WAYS; way++) {
        carried->work[way] = work_until_now(plasma, look, way);
        carried->power[way] = look->power[way];
    }
    carried->power_step = (double)plasma->run->step;
}

static double supplied_energy(const rp_health_row *row)
{
    double supplied = row->figures[INITIAL];
    for (int way = 0; way < RP_WAYS; way++)
        supplied += fmax(row->figures[FIRST_WAY + way], 0.0);
    return supplied;
}

static rp_health_row row_of(const rp_plasma *plasma, const rp_look *look)
{
    const rp_carried *carried = &plasma->accounts->carried;
    rp_health_row row = {(double)plasma->run->step,
                         plasma->run->time,
                         {[FIELDS] = look->fields,
                          [PARTICLES] = look->particles,
                          [INITIAL] = carried->initial,
                          [UNCERTAINTY] = uncertainty_until_now(plasma, look),
                          [PHASE] = look->phase}};
    double *energies = row.figures + FIRST_WAY, expected = carried->initial;
    rp_sum_accounts(plasma, energies);
    energies[RP_BY_POTENTIALS] += look->walls - carried->initial_walls;
    for (int way = 0; way < RP_WAYS; way++) {
        energies[way] += work_until_now(plasma, look, way);
        expected += energies[way];
    }
    const double energy = look->fields + look->particles;
    const double unexplained = row.figures[UNEXPLAINED] =
        rp_has_balance(plasma->config) ? energy - expected : NAN;
    const double scale = fmax(supplied_energy(&row), energy);
    const bool is_known = row.figures[UNCERTAINTY] <= largest_uncertainty * scale;
    row.figures[ERROR] = unexplained == 0.0 ? 0.0 : is_known ? unexplained / scale : NAN;
    return row;
}

static bool has_powers(const rp_plasma_config *config)
{
    bool any = rp_has_applied_e(config);
    for (int species = 0; species < config->species_count; species++)
        any = any || rp_radiates(config, species) || rp_is_prescribed(config, species);
    return any;
}

/* Only regular looks leave a trace in the state, so a run that ends and is continued has the same balance. */
void rp_plasma_watch(void *simulation, const rp_census *census, bool is_last)
{
    rp_plasma *plasma = simulation;
    rp_run *run = plasma->run;
    const int64_t period = plasma->config->balance_period;
    const bool starts = plasma->accounts->carried.has_started == 0.0, is_new = run->health.figure_count == 0;
    const bool is_due = run->step % rp_max(period / LOOKS_PER_PERIOD, 1) == 0 || run->step % period == 0;
    if (!starts && !is_new && !is_due && !is_last)
        return;
    const bool is_regular = starts || (is_due && !is_new);
    const bool is_small = census->cells + census->particles <= small_run;
    const bool carries = !starts && run->step % period == 0;
    const bool is_thorough = carries ||
                             (starts && (run->step > 0 || is_small || has_powers(plasma->config))) ||
                             (is_last && !is_regular && (is_small || run->step > period));
    if (!is_new)
        rp_run_stage(run, "health");
    run->health.figure_count = FIGURES;
    run->health.names = names;

    rp_look look = rp_take_look(plasma, is_thorough);
    if (starts)
        start(plasma, &look);
    rp_health_row row = row_of(plasma, &look);
    double allowed = rp_allowed_energy(plasma, &look, row.figures + FIRST_WAY);
    if (!is_thorough && look.fields + look.particles > RP_SUSPICIOUS_GAIN * allowed) {
        look = rp_take_look(plasma, true);
        row = row_of(plasma, &look);
        allowed = rp_allowed_energy(plasma, &look, row.figures + FIRST_WAY);
    }
    if (carries)
        carry_work(plasma, &look);
    rp_health_record(&run->health, &row, is_regular);
    if (is_regular)
        plasma->accounts->carried.particles = look.particles;
    if (look.is_thorough && (starts || !is_new))
        rp_judge_energy(plasma, &look, allowed, is_regular);
    if (!is_new)
        rp_judge_window_ends(plasma, supplied_energy(&row));
}
