/* health.c: the module, when the energy is checked, and the row of status.json that a check gives. */
#include "balance.h"

static const rp_key keys[] = {
    {"rapidity.energy_balance_period", RP_KEY_INTEGER, .default_value = "512", .range = RP_AT_LEAST(1),
     .may_change = true,
     .help = "The steps between full checks of the energy balance and of omega_p dt. With 1, every term is "
             "measured in every step, which makes the run a few times slower."}};
const rp_key_table rp_health_keys = RP_KEY_TABLE(NULL, keys);

enum { CHECKS_PER_PERIOD = 4, SAMPLES_PER_PERIOD = 16 };

/* With up to this many cells and particles, a thorough check costs less than starting the program. */
static const int64_t small_run = 1 << 15;
/* If the uncertainty exceeds this share of the energy, the error of the balance is unknown. */
static const double largest_uncertainty = 0.1;

/* The figures of status.json, with the terms in the middle. */
enum { FIELDS, PARTICLES, INITIAL, FIRST_TERM };
enum { UNEXPLAINED = FIRST_TERM + RP_ENERGY_TERMS, UNCERTAINTY, ERROR, OMEGA_DT, FIGURES };
static const char *const names[] = {
    "fields",    "particles", "initial",     "lasers",      "open_faces",     "window",
    "injection", "processes", "walls",       "potentials",  "applied_fields", "prescribed_motion",
    "radiation", "filter",    "unexplained", "uncertainty", "error",          "omega_p_dt"};
_Static_assert(RP_LENGTH(names) == FIGURES, "each figure has a name");

void rp_restart_balance(const rp_plasma *plasma)
{
    rp_balance_of(plasma)->saved.has_started = -1.0;
    rp_balance_of(plasma)->cached_step = -1;
}

static void start(const rp_plasma *plasma, const rp_energy_check *check)
{
    rp_saved_balance *saved = &rp_balance_of(plasma)->saved;
    if (saved->has_started < 0.0)
        rp_clear_tallies(plasma);
    *saved = (rp_saved_balance){.has_started = 1.0,
                                .initial_energy = check->fields + check->particles,
                                .start_time = plasma->run->time,
                                .initial_walls = check->walls,
                                .window_offset = (double)plasma->level.mesh->window_offset,
                                .power_step = (double)plasma->run->step};
    for (int term = 0; term < RP_ENERGY_TERMS; term++)
        saved->power[term] = check->power[term];
}

/* The time integral of a volume term's power, by the trapezoidal rule. */
static double work_until_now(const rp_plasma *plasma, const rp_energy_check *check, int term)
{
    const rp_saved_balance *saved = &rp_balance_of(plasma)->saved;
    return saved->work[term] +
           0.5 * (saved->power[term] + check->power[term]) * ((double)plasma->run->step - saved->power_step);
}

/* The uncertainty of those integrals, if the power may have had either sample's value between the two. */
static double uncertainty_until_now(const rp_plasma *plasma, const rp_energy_check *check)
{
    const rp_saved_balance *saved = &rp_balance_of(plasma)->saved;
    const double unseen = fmax((double)plasma->run->step - saved->power_step - 1.0, 0.0);
    double uncertainty = saved->uncertainty;
    for (int term = 0; term < RP_ENERGY_TERMS; term++)
        uncertainty +=
            0.5 * unseen * fabs(check->power[term] - (check->is_thorough ? saved->power[term] : 0.0));
    return uncertainty;
}

static void remember_work(const rp_plasma *plasma, const rp_energy_check *check)
{
    rp_saved_balance *saved = &rp_balance_of(plasma)->saved;
    saved->uncertainty = uncertainty_until_now(plasma, check);
    for (int term = 0; term < RP_ENERGY_TERMS; term++) {
        saved->work[term] = work_until_now(plasma, check, term);
        saved->power[term] = check->power[term];
    }
    saved->power_step = (double)plasma->run->step;
}

static double supplied_energy(const rp_health_row *row)
{
    double supplied = row->figures[INITIAL];
    for (int term = 0; term < RP_ENERGY_TERMS; term++)
        supplied += fmax(row->figures[FIRST_TERM + term], 0.0);
    return supplied;
}

static rp_health_row row_of(const rp_plasma *plasma, const rp_energy_check *check)
{
    const rp_saved_balance *saved = &rp_balance_of(plasma)->saved;
    rp_health_row row = {(double)plasma->run->step,
                         plasma->run->time,
                         {[FIELDS] = check->fields,
                          [PARTICLES] = check->particles,
                          [INITIAL] = saved->initial_energy,
                          [UNCERTAINTY] = uncertainty_until_now(plasma, check),
                          [OMEGA_DT] = check->omega_dt}};
    double *energies = row.figures + FIRST_TERM;
    double expected = saved->initial_energy;
    rp_sum_tallies(plasma, energies);
    energies[RP_ENERGY_POTENTIALS] += check->walls - saved->initial_walls;
    for (int term = 0; term < RP_ENERGY_TERMS; term++) {
        energies[term] += work_until_now(plasma, check, term);
        expected += energies[term];
    }
    const double energy = check->fields + check->particles;
    const double unexplained = rp_balance_is_complete(plasma->config) ? energy - expected : NAN;
    const double scale = fmax(supplied_energy(&row), energy);
    const bool is_known = row.figures[UNCERTAINTY] <= largest_uncertainty * scale;
    row.figures[UNEXPLAINED] = unexplained;
    if (unexplained != 0.0)
        row.figures[ERROR] = is_known ? unexplained / scale : NAN;
    return row;
}

static bool has_volume_terms(const rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    bool any = rp_has_applied_e(config);
    for (int species = 0; species < config->species_count; species++)
        any = any || plasma->species[species].radiation != 0.0 || rp_has_prescribed_motion(config, species);
    return any;
}

/* A check is regular if every run of the deck makes it, wherever the run ends or restarts. Only regular
 * checks change the saved balance, so a restarted run has the same balance. */
void rp_plasma_check_health(void *simulation, const rp_census *census, bool is_last)
{
    rp_plasma *plasma = simulation;
    rp_run *run = plasma->run;
    const int64_t period = rp_health_config_of(plasma->config)->period;
    const double has_started = rp_balance_of(plasma)->saved.has_started;
    const bool starts = has_started <= 0.0;
    const bool is_new = run->health.figure_count == 0; /* this process has made no check yet */
    const bool is_due = run->step % rp_max(period / CHECKS_PER_PERIOD, 1) == 0 || run->step % period == 0;
    if (has_started != 0.0 && !is_new && !is_due && !is_last)
        return;
    const bool is_regular = starts || (is_due && !is_new);
    const bool is_small = census->cells + census->particles <= small_run;
    const bool is_period_end = !starts && run->step % period == 0;
    /* The first and the last check are thorough only where that is needed, or adds little to the run. */
    const bool is_thorough = is_period_end ||
                             (starts && (run->step > 0 || is_small || has_volume_terms(plasma))) ||
                             (is_last && !is_regular && (is_small || run->step > period));
    if (!is_new)
        rp_run_stage(run, "health");
    run->health.figure_count = FIGURES;
    run->health.names = names;

    rp_energy_check check = rp_check_energy(plasma, is_thorough);
    if (starts)
        start(plasma, &check);
    rp_health_row row = row_of(plasma, &check);
    double allowed = rp_allowed_energy(plasma, &check, row.figures + FIRST_TERM);
    if (!is_thorough && check.fields + check.particles > RP_SUSPICIOUS_GAIN * allowed) {
        check = rp_check_energy(plasma, true);
        row = row_of(plasma, &check);
        allowed = rp_allowed_energy(plasma, &check, row.figures + FIRST_TERM);
    }
    if (is_period_end)
        remember_work(plasma, &check);
    rp_health_record(&run->health, &row, is_regular);
    if (is_regular)
        rp_balance_of(plasma)->saved.particle_energy = check.particles;
    if (check.is_thorough && (starts || !is_new))
        rp_judge_energy(plasma, &check, allowed, is_regular);
    if (!is_new)
        RP_CALL_MODULES(judge_health, plasma, supplied_energy(&row));
}

static void configure(rp_config_reader *reader)
{
    rp_health_config *balance = rp_health_config_of(reader->config);
    balance->period = rp_max(rp_deck_integer(reader->deck, &keys[0], NULL), 1);
    for (int axis = 0; axis < 3; axis++)
        balance->faces[axis].coarse = rp_max(balance->period / SAMPLES_PER_PERIOD, 1);
}

/* Particle ops sum the energy that they bring or take, for the species that the balance counts. */
static void set_model(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    for (int species = 0; species < config->species_count; species++)
        if (rp_is_in_balance(config, species))
            plasma->species[species].rest_energy_in_balance = rp_rest_energy_in_joules(config, species);
}

const rp_plasma_module rp_health_module = {.config_size = sizeof(rp_health_config),
                                           .configure[RP_BEFORE_DURATION] = configure,
                                           .memory = rp_balance_memory,
                                           .state_size = sizeof(rp_energy_balance),
                                           .set_model = set_model,
                                           .create = rp_balance_create,
                                           .list_state = rp_list_balance,
                                           .destroy = rp_balance_destroy,
                                           .begin_step = rp_sample_before_step,
                                           .particle_absorbed = rp_tally_absorption,
                                           .after_solve = rp_sample_before_shift,
                                           .end_step = rp_sample_after_step};
