/* health.h: the checks that stop a run which has gone wrong: the energy balance, and the search for values
 * that are not finite. They never change the simulation. docs/health.md says which terms are exact. */
#pragma once
#include "plasma/module.h"

/* The terms of the energy balance, in the order of status.json. Energy that leaves is negative. */
typedef enum {
    RP_ENERGY_LASERS,
    RP_ENERGY_OPEN_FACES,
    RP_ENERGY_WINDOW,
    RP_ENERGY_INJECTION,
    RP_ENERGY_PROCESSES,
    RP_ENERGY_WALLS,
    RP_ENERGY_POTENTIALS,
    RP_ENERGY_APPLIED_FIELDS,
    RP_ENERGY_PRESCRIBED_MOTION,
    RP_ENERGY_RADIATION,
    RP_ENERGY_FILTER,
    RP_ENERGY_TERMS,
    RP_ENERGY_REFLECTED = RP_ENERGY_TERMS /* no terms: what the two ends of a moving grid send back */
} rp_energy_term;

/* One step in `fine` is sampled before the step `until`, and one in `coarse` from then on. */
typedef struct {
    int64_t fine, until, coarse;
} rp_sampling;

/* The module's configuration. Other modules may change all but the period, at RP_AFTER_ALL. */
typedef struct {
    int64_t period;             /* steps between thorough checks */
    rp_sampling faces[3];       /* [grid axis] */
    bool has_unbounded_source;  /* one that is only sampled, and has no `bound_energy` */
    bool has_unmeasured_source; /* so that there is no balance */
} rp_health_config;

extern const rp_plasma_module rp_health_module;

static inline rp_health_config *rp_health_config_of(const rp_plasma_config *config)
{
    return rp_module_config(config, &rp_health_module);
}

static inline bool rp_samples_every_step(const rp_plasma_config *config)
{
    return rp_health_config_of(config)->period == 1;
}

/* For a module's `sample_face`. */
typedef struct rp_face_sample {
    int axis, side;
    rp_box layer;           /* the last cells on that side whose energy is balanced */
    double steps;           /* that the sample stands for */
    double particle_energy; /* J per cell, on average over the domain */
} rp_face_sample;

/* The number of steps that the present one stands for, or 0 if it is not sampled. */
double rp_weight_of_step(const rp_plasma *plasma, const rp_sampling *sampling);
/* A species that does not act on the fields cannot make them run away, and is left out of the balance. */
bool rp_is_in_balance(const rp_plasma_config *config, int species);
bool rp_has_applied_e(const rp_plasma_config *config);

/* Adds to a term the kinetic energy of a particle that is made (sign 1) or removed (-1) on this rank. */
void rp_tally_particle(const rp_plasma *plasma, rp_energy_term term, const rp_packed_particle *particle,
                       double sign);
void rp_tally_new_particles(const rp_plasma *plasma, rp_energy_term term,
                            const rp_particle_buffer *particles);
/* Adds to a term an energy in J that has been summed on this rank. */
void rp_tally_energy(const rp_plasma *plasma, rp_energy_term term, rp_exact_sum energy);

/* Adds the work in so many steps of a species whose current is imposed, against the fields at `time`.
 * `filter_gain` estimates what the current filter leaves of it, and is used unless every step is sampled. */
void rp_tally_imposed_work(const rp_plasma *plasma, rp_energy_term term, int species, double time,
                           double steps, double filter_gain);
/* A term's sum over all ranks, as of the last check. */
double rp_tallied_energy(const rp_plasma *plasma, rp_energy_term term);

/* For a change of the state whose energy is not known. The next check that is due starts the balance anew. */
void rp_restart_balance(const rp_plasma *plasma);

/* Whether conductors at given potentials do work, so that each absorbed particle must be tallied. */
static inline bool rp_walls_do_work(const rp_plasma_config *config)
{
    return config->has_potentials && config->solver->is_electrostatic;
}

/* The reduction that sums E x B along `axis` over the plane of nodes number `node`, within `cells`. */
struct rp_cell_reduction rp_poynting_flux(const rp_plasma *plasma, double *fields, rp_box cells, int axis,
                                          int64_t node);

/* Collective. These fail if a value is infinite or not a number, and name the quantity and the place. They
 * see the momenta after `kick`. The first searches the current, the fields and all species. */
RP_MUST_CHECK rp_status rp_check_finite(const rp_plasma *plasma, rp_kick kick);
RP_MUST_CHECK rp_status rp_check_fields_finite(const rp_plasma *plasma); /* the current too */
RP_MUST_CHECK rp_status rp_check_species_finite(const rp_plasma *plasma, int species, rp_kick kick);

/* The entries `advise`, `check_health` and `check_finite` of rp_mode. */
void rp_plasma_advise(const void *config, const rp_plan *plan, rp_deck *deck);
void rp_plasma_check_health(void *simulation, const rp_census *census, bool is_last);
RP_MUST_CHECK rp_status rp_plasma_check_finite(void *simulation);

extern const rp_key_table rp_health_keys; /* continues the table of the time step */
