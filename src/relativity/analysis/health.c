/* health.c: the watch on the constraints and the horizons. */
#include "analysis.h"

enum { PERIOD = 64 }; /* steps */

/* H is a sum of second derivatives, so H dx^2 is about 1 where the fields change by their own size from one
 * cell to the next. A resolved run stays orders of magnitude below this root mean square over a level. */
static const double largest_violation = 0.1;
/* Of a horizon's irreducible mass, which can only grow (Hawking, Phys. Rev. Lett. 26, 1344, 1971). */
static const double doubtful_loss = 0.05, largest_loss = 0.25;

void rp_spacetime_watch(void *simulation, const rp_census *census, bool is_last)
{
    static const char *const names[] = {"violation", "level"};
    rp_spacetime *self = simulation;
    rp_run *run = self->run;
    const bool is_regular = run->step % PERIOD == 0;
    (void)census;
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

void rp_judge_horizon(const rp_spacetime *self, const char *name, double mass, double *largest)
{
    rp_health *health = &self->run->health;
    *largest = fmax(*largest, mass);
    const double loss = 1.0 - mass / *largest;
    if (loss > doubtful_loss)
        rp_health_find(
            loss > largest_loss ? health->runaway : health->doubt,
            "the horizon of %s has lost %.3g%% of its irreducible mass, which can only grow. The likely "
            "cause is cells that are too wide for the hole. Add a level, or make the cells smaller.",
            name, 100.0 * loss);
}
