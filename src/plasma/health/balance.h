/* balance.h: the private parts of the energy balance. Energies are in J. A function that takes a `scale` and
 * a `sum` adds this rank's share of its result, times the scale, to the sum. */
#pragma once
#include "health.h"

#include "rapidity/physics/pic/reductions.h"

/* The leapfrog is unstable from this omega_p dt on (Birdsall and Langdon, Plasma Physics via Computer
 * Simulation, 1985). */
#define RP_UNSTABLE_OMEGA_DT 2.0
/* An energy above this multiple of the allowed energy calls for a thorough check. */
#define RP_SUSPICIOUS_GAIN 2.0

/* What one check hands on to the next. It is the same on every rank, and checkpoints hold it as doubles. */
typedef struct {
    double has_started;     /* 0 until the first check, and -1 after rp_restart_balance */
    double initial_energy;  /* of the fields and the particles, at the first check */
    double particle_energy; /* at the last regular check */
    double start_time;      /* s */
    double initial_walls;   /* the walls' sum of potential times charge, at the first check */
    double window_offset;   /* cells, at the last shift that was sampled */
    /* The volume terms: the step of their last sample, their power then in J per step, and their integral. */
    double power_step, power[RP_ENERGY_TERMS], work[RP_ENERGY_TERMS];
    double uncertainty;          /* of that integral, since the power may change between samples */
    double excesses, excess_sum; /* how often too much energy has been tolerated, and how much */
} rp_saved_balance;

/* After the terms, the tallies hold the energy that the kernels have dropped of each species. */
enum { RP_TALLY_ABSORBED = RP_ENERGY_REFLECTED + 2 };

/* The module's state. */
typedef struct {
    rp_exact_sum *local, *global; /* this rank's new tallies, and the earlier ones summed over the ranks */
    rp_saved_balance saved;
    rp_box cells;        /* the control volume, whose field energy is balanced */
    bool is_open[3][2];  /* [grid axis][low, high] whether energy can cross that face of the control volume */
    double shift_weight; /* the shifts that the present one stands for; 0 if it is not sampled */
    rp_exact_sum *cached; /* see rp_cache_energy_sums; NULL until then */
    int64_t cached_step;
    rp_exchange *density_exchange; /* NULL until it is needed */
} rp_energy_balance;

static inline rp_energy_balance *rp_balance_of(const rp_plasma *plasma)
{
    return rp_module_state(plasma, &rp_health_module);
}

/* The result of a check. A thorough one costs a few steps, and only it measures the last five members. */
typedef struct {
    double fields, particles, walls; /* `walls` is the sum of potential times charge */
    double charge;                   /* C: the most that all particles can carry, without signs */
    bool is_thorough;
    double power[RP_ENERGY_TERMS]; /* J per step; a quick check repeats the last values */
    double omega_dt;               /* the largest omega_p dt, with the inertia of drift but not of heat */
    double thermal_gamma;          /* the largest ratio of a species' mean gamma to that of its drift */
    double light_mass;             /* kg: of all particles, if each were as light as the lightest */
} rp_energy_check;

/* tallies.c */
double rp_rest_energy_in_joules(const rp_plasma_config *config, int species);
void rp_balance_create(rp_plasma *plasma);
void rp_balance_destroy(rp_plasma *plasma);
void rp_list_balance(rp_plasma *plasma);
void rp_clear_tallies(const rp_plasma *plasma);
void rp_tally_absorption(rp_plasma *plasma, const rp_packed_particle *particle, const int64_t bin[3],
                         int axis, int side);
void rp_sum_tallies(const rp_plasma *plasma, double energies[RP_ENERGY_TERMS]); /* collective */

/* integrals.c */
void rp_add_cell_sum(const rp_plasma *plasma, const rp_cell_reduction *reduction, double scale,
                     rp_exact_sum *sum);
void rp_add_particle_sums(const rp_plasma *plasma, int species, const rp_kick *kick,
                          rp_particle_terms_kind kind, double scale, rp_exact_sum *sums);
bool rp_is_domain(const rp_grid *grid, rp_box cells);
void rp_add_field_energy(const rp_plasma *plasma, rp_box cells, double scale, rp_exact_sum *sum);
/* The work that the grid's E would do in a step on those particles of a species that do not gather it. */
void rp_add_ungathered_work(const rp_plasma *plasma, int species, double time, double scale,
                            rp_exact_sum *sum);
double rp_unit_of_work(const rp_plasma *plasma, int species); /* J per step, for RP_PARTICLES_POWER */

/* trial_fields.c. A trial is a shallow copy of the plasma with an E of its own. Making one is collective. */
bool rp_measures_filter(const rp_plasma_config *config);
/* E is filtered as the current is. That field pays for the work on the particles. */
rp_plasma rp_trial_with_filtered_e(const rp_plasma *plasma);
/* E lacks the part that the deck of an electrostatic run adds on the grid. */
rp_plasma rp_trial_without_external_e(const rp_plasma *plasma);
/* Replaces the trial's field E' by 2 E - E'. */
void rp_reflect_trial(const rp_plasma *plasma, const rp_plasma *trial);
void rp_release_trial(const rp_plasma *trial);
int rp_trial_arrays(const rp_plasma_config *config); /* of one component, that a trial allocates */
/* The charge, in C, of the parts of live particles' shapes that reach onto a conductor. */
void rp_add_charge_in_wall(const rp_plasma *plasma, int axis, int side, double scale, rp_exact_sum *sum);

/* surface_terms.c */
void rp_plan_control_volume(const rp_plasma *plasma, rp_energy_balance *balance);
void rp_sample_before_step(rp_plasma *plasma);
void rp_sample_before_shift(rp_plasma *plasma);
void rp_sample_after_step(rp_plasma *plasma);
void rp_add_energy_of_walls(const rp_plasma *plasma, rp_exact_sum *sum);
double rp_wall_potential(const rp_plasma_config *config, int axis, int side, double time); /* V */

/* volume_terms.c. A quick check takes the momenta as they are, half a step early. It is collective. */
rp_energy_check rp_check_energy(rp_plasma *plasma, bool is_thorough);
/* Takes this rank's sums for a quick check of the present step. They also prove most values finite, which
 * saves that search a pass. Where the next two return false, the sums prove nothing. */
void rp_cache_energy_sums(const rp_plasma *plasma);
bool rp_cached_fields_are_below(const rp_plasma *plasma, double largest); /* in SI units */
bool rp_cached_species_is_finite(const rp_plasma *plasma, int species);
/* Whether a species carries a current that its own kinetic energy does not pay for. */
bool rp_has_prescribed_motion(const rp_plasma_config *config, int species);

void rp_balance_memory(const rp_memory_inputs *run, rp_memory_tally *tally);

/* runaway.c. The most energy that the plasma can rightly hold, given the terms of the balance. */
double rp_allowed_energy(const rp_plasma *plasma, const rp_energy_check *check,
                         const double energies[RP_ENERGY_TERMS]);
/* Sets the run's findings from a thorough check. Only a regular check changes the saved balance. */
void rp_judge_energy(rp_plasma *plasma, const rp_energy_check *check, double allowed, bool is_regular);
bool rp_balance_is_complete(const rp_plasma_config *config); /* whether every source is measured */
