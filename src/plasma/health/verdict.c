/* verdict.c: whether the energy has run away, and why.
 *
 * A false stop is worse than a late one. So nothing that leaves the plasma is held against it, and all that
 * may have come in is granted. A physical instability only moves energy about, and never comes near the
 * limits. */
#include "advice.h"
#include "plasma/collisions/collisions.h"
#include "plasma/lasers/lasers.h"
#include "shared.h"

/* Times the allowed energy. */
static const double runaway_gain = 10.0;
/* Over c^2. The grid may heat a cold plasma, but not beyond some keV for electrons. */
static const double hottest_noise = 0.01;
/* Samples can miss a short drive. Where nothing else bounds it, the energy must run away this many times
 * over. */
static const double strikes_if_driven = 3.0;

/* An antenna radiates epsilon0 c E^2 / 2 to each side. This holds however short its pulse is. */
static double most_laser_energy(const rp_plasma *plasma, const rp_laser_config *laser)
{
    const rp_grid *grid = &plasma->config->grid;
    double time = plasma->run->time - plasma->accounts->carried.start_time, area = 0.0;
    for (int axis = 0; axis < grid->dims; axis++) {
        double face = fabs(laser->direction[rp_component_along(grid->dims, axis)]);
        for (int other = 0; other < grid->dims; other++)
            face *= other == axis ? 1.0 : grid->spacing[other] * (double)grid->cells[other];
        area += face;
    }
    if (laser->kind == RP_PULSE_GAUSSIAN) {
        time = fmin(time, sqrt(0.5 * RP_PI) * rp_gaussian_duration(laser));
        area = fmin(area, pow(sqrt(0.5 * RP_PI) * laser->gaussian.waist, grid->dims - 1));
    }
    return RP_EPSILON0 * RP_LIGHT_SPEED * laser->peak_field * laser->peak_field * area * time;
}

/* Absorbing faces and a window bring in no field but the deck's. If they seem to, they are the instability.
 */
static bool has_fields_outside(const rp_plasma_config *config)
{
    return rp_has_initial_field(config, 0) || rp_has_initial_field(config, 3) || config->has_potentials;
}

static bool moves_potentials(const rp_plasma_config *config)
{
    return rp_walls_do_work(config) && config->motion.shifts;
}

/* The work of a window that takes its potentials along is not measured. It is granted that each particle has
 * fallen through all of them. */
static double most_fall(const rp_plasma *plasma, const rp_look *look)
{
    double volts = 0.0;
    for (int face = 0; face < 2 * plasma->config->grid.dims; face++)
        volts += fabs(rp_wall_potential(plasma->config, face / 2, face % 2, plasma->run->time));
    return moves_potentials(plasma->config) ? look->charge * volts : 0.0;
}

double rp_allowed_energy(const rp_plasma *plasma, const rp_look *look, const double energies[RP_WAYS])
{
    const rp_plasma_config *config = plasma->config;
    const rp_carried *carried = &plasma->accounts->carried;
    const double steps = (plasma->run->time - carried->start_time) / config->dt;
    double allowed = carried->initial + carried->forgiven + most_fall(plasma, look);
    for (int way = 0; way < RP_WAYS; way++)
        if (way != RP_BY_FILTER &&
            ((way != RP_BY_OPEN_FACES && way != RP_BY_WINDOW) || has_fields_outside(config)))
            allowed += fmax(energies[way], 0.0);
    allowed += steps * (fabs(look->power[RP_BY_APPLIED_FIELDS]) + fabs(look->power[RP_BY_PRESCRIBED_MOTION]));
    for (int laser = 0; laser < rp_laser_count(config); laser++)
        allowed += most_laser_energy(plasma, &rp_lasers_of(config)[laser]);
    return allowed;
}

/* Whether all that comes in is measured, or at least bounded. */
static bool has_verdict(const rp_plasma_config *config)
{
    for (int one = 0; one < config->species_count; one++)
        for (int other = 0; other < one; other++)
            if (rp_is_in_balance(config, one) != rp_is_in_balance(config, other) &&
                rp_collide_together(config, one, other))
                return false;
    return true;
}

bool rp_has_balance(const rp_plasma_config *config)
{
    return has_verdict(config) && !moves_potentials(config);
}

/* Whether energy comes in by a way that is sampled and has no bound. */
static bool is_driven(const rp_plasma_config *config)
{
    bool any = rp_has_applied_e(config) || rp_walls_do_work(config) ||
               (has_fields_outside(config) && (config->motion.shifts || rp_has_absorbing_face(config)));
    for (int species = 0; species < config->species_count; species++)
        any = any || rp_is_prescribed(config, species);
    for (int laser = 0; laser < rp_laser_count(config); laser++)
        any = any || rp_lasers_of(config)[laser].kind != RP_PULSE_GAUSSIAN;
    return any;
}

/* Whether the solver gives a charge its field when that appears, or moves away from a wall that is no
 * conductor.
 */
static bool makes_fields_of_charges(const rp_plasma_config *config)
{
    if (rp_is_electromagnetic(config))
        return config->cleans_e || config->spectral.updates_with_charge;
    return config->motion.shifts || config->solver->is_relativistic || rp_has_face(config, RP_FACE_PMC) ||
           config->is_in_free_space;
}

/* What a plasma may gain from nothing. The grid heats it until its Debye length is about a cell, which is k T
 * = m (omega_p dx)^2. The field of a charge has at most the same with the whole domain for the cell. */
static double noise_energy(const rp_plasma *plasma, const rp_look *look)
{
    const rp_grid *grid = &plasma->config->grid;
    const bool is_wide = makes_fields_of_charges(plasma->config);
    double length = 0.0;
    for (int axis = 0; axis < grid->dims; axis++)
        length = fmax(length, grid->spacing[axis] * (is_wide ? (double)grid->cells[axis] : 1.0));
    const double speed = look->phase * length / plasma->config->dt;
    return look->light_mass *
           fmin(speed * speed, is_wide ? INFINITY : hottest_noise * RP_LIGHT_SPEED * RP_LIGHT_SPEED);
}

static const char *likely_cause(const rp_plasma *plasma, const rp_look *look)
{
    const rp_plasma_config *config = plasma->config;
    if (look->phase >= 0.75 * RP_UNSTABLE_PHASE)
        return "The step is too long for the plasma frequency. Use smaller cells, a shorter step or a lower "
               "density, "
               "to bring omega_p dt below 0.5";
    if (look->particles > look->fields)
        return "The likely cause is heating by the grid, whose cells are wider than the Debye length. Use "
               "smaller "
               "cells, more particles or a higher algo.particle_shape";
    if (look->phase > 0.0)
        return "The likely cause is the field solver, which a plasma makes unstable near its limit, or faces "
               "that "
               "are unstable with it. Lower warpx.cfl, keep warpx.use_filter on, or try other faces";
    return config->motion.shifts
               ? "The likely cause is the field solver with this window and these faces. Lower warpx.cfl, or "
                 "use "
                 "another solver or other faces"
               : "The likely cause is the field solver with these faces. Lower warpx.cfl, or use other faces";
}

static void report(const rp_plasma *plasma, const rp_look *look, double allowed, const char *what,
                   char *finding)
{
    rp_health_find(
        finding,
        "%s: the fields and the particles hold %.3g J, and at most %.3g J was there or has been put in. "
        "The largest omega_p dt is %.3g. %s.",
        what, look->fields + look->particles, allowed, look->phase, likely_cause(plasma, look));
}

void rp_judge_energy(rp_plasma *plasma, const rp_look *look, double allowed, bool is_regular)
{
    const rp_plasma_config *config = plasma->config;
    rp_carried *carried = &plasma->accounts->carried;
    rp_health *health = &plasma->run->health;
    const double energy = look->fields + look->particles;
    if (look->phase >= RP_UNSTABLE_PHASE * sqrt(look->heat))
        rp_health_find(
            health->doubt,
            "omega_p dt has reached %.3g where the plasma is densest, and its oscillation is unstable from "
            "2. Use smaller cells or a shorter step.",
            look->phase);
    if (!has_verdict(config) || !rp_has_solver(config) || !(energy > RP_SUSPICIOUS_GAIN * allowed))
        return;
    /* A step that is too long heats the plasma within a few steps, and then no further. */
    const bool is_closed = !is_driven(config) && !makes_fields_of_charges(config);
    const bool is_unstable =
        look->phase >= RP_UNSTABLE_PHASE && (is_closed || energy > runaway_gain * allowed);
    if (!is_unstable && energy <= runaway_gain * allowed + noise_energy(plasma, look)) {
        if (allowed > 0.0 && is_closed)
            report(plasma, look, allowed, "the energy is not conserved", health->doubt);
    } else if (is_unstable || !is_driven(config) || carried->strikes + 1.0 >= strikes_if_driven) {
        report(plasma, look, allowed, "the energy has run away", health->runaway);
    } else if (is_regular) {
        carried->strikes++;
        carried->forgiven += energy;
    }
}
