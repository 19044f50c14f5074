/* runaway.c: the decision whether the energy has run away, and the likely cause.
 *
 * A false stop is worse than a late one. So the allowed energy includes all that may have come in, and
 * deducts nothing that has left. A physical instability only converts energy, and stays within it. */
#include "balance.h"

/* The multiple of the allowed energy at which a run is stopped. */
static const double runaway_gain = 10.0;
/* The largest k T / (m c^2) that grid heating gives a cold plasma: some keV for electrons. */
static const double hottest_noise = 0.01;
/* Samples can miss a short drive, so a run with an unbounded source must exceed the limit this often. */
static const double excesses_if_driven = 3.0;

/* Open faces and a moving window can bring in only the deck's own fields. Any other inflow through them
 * is an instability. */
static bool has_fields_outside(const rp_plasma_config *config)
{
    return rp_has_initial_field(config, 0) || rp_has_initial_field(config, 3) || config->has_potentials;
}

static bool moves_potentials(const rp_plasma_config *config)
{
    return rp_walls_do_work(config) && config->motion.shifts;
}

/* The work of potentials that move with a window is not measured. Its bound is that every particle has
 * fallen through all of them. */
static double most_fall(const rp_plasma *plasma, const rp_energy_check *check)
{
    double volts = 0.0;
    for (int face = 0; face < 2 * plasma->config->grid.dims; face++)
        volts += fabs(rp_wall_potential(plasma->config, face / 2, face % 2, plasma->run->time));
    return moves_potentials(plasma->config) ? check->charge * volts : 0.0;
}

double rp_allowed_energy(const rp_plasma *plasma, const rp_energy_check *check,
                         const double energies[RP_ENERGY_TERMS])
{
    const rp_plasma_config *config = plasma->config;
    const rp_saved_balance *saved = &rp_balance_of(plasma)->saved;
    const double steps = (plasma->run->time - saved->start_time) / config->dt;
    double allowed = saved->initial_energy + saved->excess_sum + most_fall(plasma, check);
    for (int term = 0; term < RP_ENERGY_TERMS; term++)
        if (term != RP_ENERGY_FILTER &&
            ((term != RP_ENERGY_OPEN_FACES && term != RP_ENERGY_WINDOW) || has_fields_outside(config)))
            allowed += fmax(energies[term], 0.0);
    allowed += steps * (fabs(check->power[RP_ENERGY_APPLIED_FIELDS]) +
                        fabs(check->power[RP_ENERGY_PRESCRIBED_MOTION]));
    RP_CALL_MODULES(bound_energy, plasma, plasma->run->time - saved->start_time, &allowed);
    return allowed;
}

bool rp_balance_is_complete(const rp_plasma_config *config)
{
    return !rp_health_config_of(config)->has_unmeasured_source && !moves_potentials(config);
}

/* Whether a source of energy is only sampled, and has no bound. */
static bool is_driven(const rp_plasma_config *config)
{
    bool any = rp_has_applied_e(config) || rp_walls_do_work(config) ||
               (has_fields_outside(config) && (config->motion.shifts || rp_has_absorbing_face(config)));
    for (int species = 0; species < config->species_count; species++)
        any = any || rp_has_prescribed_motion(config, species);
    return any || rp_health_config_of(config)->has_unbounded_source;
}

/* Whether the solver creates the field of a charge that appears, or that leaves an insulating wall. */
static bool makes_fields_of_charges(const rp_plasma_config *config)
{
    if (rp_is_electromagnetic(config))
        return config->cleans_e || config->spectral.updates_with_charge;
    return config->motion.shifts || config->solver->is_relativistic || rp_has_face(config, RP_FACE_PMC) ||
           config->is_in_free_space;
}

/* The energy that a plasma may gain numerically. The grid heats it until its Debye length is about a
 * cell, at k T = m (omega_p dx)^2. Created fields have the same bound, with the domain in place of dx. */
static double noise_energy(const rp_plasma *plasma, const rp_energy_check *check)
{
    const rp_grid *grid = &plasma->config->grid;
    const bool is_wide = makes_fields_of_charges(plasma->config);
    double length = 0.0;
    for (int axis = 0; axis < grid->dims; axis++)
        length = fmax(length, grid->spacing[axis] * (is_wide ? (double)grid->cells[axis] : 1.0));
    const double speed = check->omega_dt * length / plasma->config->dt;
    return check->light_mass *
           fmin(speed * speed, is_wide ? INFINITY : hottest_noise * RP_LIGHT_SPEED * RP_LIGHT_SPEED);
}

static const char *likely_cause(const rp_plasma *plasma, const rp_energy_check *check)
{
    const rp_plasma_config *config = plasma->config;
    if (check->omega_dt >= 0.75 * RP_UNSTABLE_OMEGA_DT)
        return "The step is too long for the plasma frequency. Use smaller cells, a shorter step or a lower "
               "density, to bring omega_p dt below 0.5";
    if (check->particles > check->fields)
        return "The likely cause is heating by the grid, whose cells are wider than the Debye length. Use "
               "smaller cells, more particles or a higher algo.particle_shape";
    if (check->omega_dt > 0.0)
        return "The likely cause is the field solver, which a plasma makes unstable near its limit, or faces "
               "that are unstable with it. Lower warpx.cfl, keep warpx.use_filter on, or try other faces";
    if (config->motion.shifts)
        return "The likely cause is the field solver with this window and these faces. Lower warpx.cfl, or "
               "use another solver or other faces";
    return "The likely cause is the field solver with these faces. Lower warpx.cfl, or use other faces";
}

static void report(const rp_plasma *plasma, const rp_energy_check *check, double allowed, const char *what,
                   char *finding)
{
    rp_health_find(
        finding,
        "%s: the fields and the particles hold %.3g J, and at most %.3g J was there or has been put in. "
        "The largest omega_p dt is %.3g. %s.",
        what, check->fields + check->particles, allowed, check->omega_dt, likely_cause(plasma, check));
}

void rp_judge_energy(rp_plasma *plasma, const rp_energy_check *check, double allowed, bool is_regular)
{
    const rp_plasma_config *config = plasma->config;
    rp_saved_balance *saved = &rp_balance_of(plasma)->saved;
    rp_health *health = &plasma->run->health;
    const double energy = check->fields + check->particles;
    if (check->omega_dt >= RP_UNSTABLE_OMEGA_DT * sqrt(check->thermal_gamma))
        rp_health_find(
            health->doubt,
            "omega_p dt has reached %.3g where the plasma is densest, and its oscillation is unstable from "
            "2. Use smaller cells or a shorter step.",
            check->omega_dt);
    if (rp_health_config_of(config)->has_unmeasured_source || !rp_has_solver(config) ||
        !(energy > RP_SUSPICIOUS_GAIN * allowed))
        return;
    /* A step that is too long heats the plasma within a few steps, and then no further. */
    const bool is_closed = !is_driven(config) && !makes_fields_of_charges(config);
    const bool is_unstable =
        check->omega_dt >= RP_UNSTABLE_OMEGA_DT && (is_closed || energy > runaway_gain * allowed);
    if (!is_unstable && energy <= runaway_gain * allowed + noise_energy(plasma, check)) {
        if (allowed > 0.0 && is_closed)
            report(plasma, check, allowed, "the energy is not conserved", health->doubt);
    } else if (is_unstable || !is_driven(config) || saved->excesses + 1.0 >= excesses_if_driven) {
        report(plasma, check, allowed, "the energy has run away", health->runaway);
    } else if (is_regular) {
        saved->excesses++;
        saved->excess_sum += energy;
    }
}
