/* health.c: checks during a run on the constraints, the horizons and the time of merger. */
#include "../merger.h"
#include "surface.h"

enum { PERIOD = 64 }; /* steps */

/* The limit on a level's root mean square of H dx^2. H is a sum of second derivatives, so H dx^2 is about 1
 * if the fields change by their own size from cell to cell. A resolved run stays far below the limit. */
static const double largest_violation = 0.1;
/* The tolerated loss of spin, and of area, which can only grow (Hawking, PRL 26, 1344, 1971). */
static const double largest_loss = 0.01;
/* The tolerated loss of area of a distorted horizon, which is measured less accurately. */
static const double gross_loss = 0.4;

static void await_merger(const rp_spacetime *self)
{
    const rp_data_config *data = &self->config->data;
    if (self->config->ends_by_itself && self->tracks.have_merged == 0.0 &&
        self->run->time > rp_latest_merger(data))
        rp_health_find(
            self->run->health.runaway,
            "the holes have not merged, though that was expected at about t = %.0f M. Their orbit may be "
            "eccentric or unbound. To go on, set stop_time.",
            rp_merger_time(data));
}

void rp_spacetime_check_health(void *simulation, const rp_census *census, bool is_last)
{
    static const char *const names[] = {"violation", "level"};
    rp_spacetime *self = simulation;
    rp_run *run = self->run;
    const bool is_regular = run->step % PERIOD == 0;
    (void)census;
    await_merger(self);
    if (self->level_count == 0 || run->step < PERIOD || !(is_regular || is_last))
        return;
    rp_run_stage(run, "health");
    double worst = 0.0;
    int worst_level = 0;
    for (int level = 0; level < self->level_count; level++) {
        const double spacing = rp_least_spacing(&self->levels[level].level.space);
        const double violation = rp_hamiltonian_norm(self, level) * spacing * spacing;
        worst_level = violation > worst ? level : worst_level;
        worst = fmax(worst, violation);
    }
    run->health.figure_count = RP_LENGTH(names);
    run->health.names = names;
    rp_health_record(&run->health, &(rp_health_row){(double)run->step, run->time, {worst, worst_level}},
                     is_regular);
    if (worst > largest_violation)
        rp_health_find(
            run->health.runaway,
            "the constraints have run away: on level %d the root mean square of H dx^2 is %.3g, so its "
            "fields no longer solve Einstein's equations. The likely cause is a step that is too long, "
            "cells that are too wide, or too little dissipation.",
            worst_level, worst);
}

static void report_loss(const rp_spacetime *self, const char *name, double loss, const char *what)
{
    rp_health_find(
        self->run->health.runaway,
        "the horizon of %s has lost %.3g%% of its %s. The likely cause is cells that are too wide for the "
        "hole. Make them smaller%s.",
        name, 100.0 * loss, what, self->config->model.order == 4 ? ", or set relativity.order = 6" : "");
}

/* Checks for a loss of spin. Tides change a spin by far less than the limit until the last orbit. The limit
 * grows with the momentum, since flat-space rotations are not Killing vectors of a moving horizon. Small
 * spins are compared with S = M^2 / 2. */
static void check_spin(const rp_spacetime *self, const rp_puncture *hole, const rp_horizon *found)
{
    const double first = sqrt(rp_dot3(hole->spin, hole->spin)),
                 squared_mass = hole->horizon_mass * hole->horizon_mass;
    const double lost = first - sqrt(rp_dot3(found->spin, found->spin));
    const double allowed = largest_loss + 0.1 * rp_dot3(hole->momentum, hole->momentum) / squared_mass;
    if (lost > allowed * fmax(first, 0.5 * squared_mass))
        report_loss(self, hole->name, lost / first, "spin");
}

/* No horizon can weigh more than the whole spacetime (Penrose, Ann. N. Y. Acad. Sci. 224, 125, 1973). */
static void check_remnant_mass(const rp_spacetime *self, const rp_horizon *found)
{
    const double mass = rp_christodoulou_mass(found), energy = self->masses.energy;
    if (energy > 0.0 && mass > (1.0 + largest_loss) * energy)
        rp_health_find(self->run->health.runaway,
                       "the merged hole has a mass of %.4g M, above the ADM energy of %.4g M. The likely "
                       "cause is cells that are too wide for the holes. Make them smaller.",
                       mass, energy);
}

void rp_check_horizon(const rp_spacetime *self, const rp_puncture *hole, const rp_horizon *found,
                      double *largest_mass)
{
    const rp_data_config *data = &self->config->data;
    const bool is_alone =
        !hole || data->puncture_count == 1 ||
        rp_distance(self->tracks.positions[0], self->tracks.positions[1]) > 4.0 * rp_total_mass(data);
    const bool is_round = found->largest_radius < 1.25 * found->least_radius, is_calm = is_alone && is_round;
    const double mass = rp_irreducible_mass(found);
    /* A horizon starts small in these coordinates, so its early measurements are the least accurate. */
    if (self->run->time < 10.0 * (hole ? hole->horizon_mass : rp_total_mass(data)))
        return;
    if (is_round)
        *largest_mass = fmax(*largest_mass, mass);
    const double loss = mass < *largest_mass ? 1.0 - pow(mass / *largest_mass, 2.0) : 0.0;
    if (loss > (is_calm ? largest_loss : gross_loss))
        report_loss(self, hole ? hole->name : "the merged hole", loss, "area, which can only grow");
    if (!hole && is_calm)
        check_remnant_mass(self, found);
    if (hole && is_calm)
        check_spin(self, hole, found);
}
