/* shared.h: what the files of the energy balance share. Energies are in J. */
#pragma once
#include "health.h"

#include "rapidity/physics/pic/reductions.h"

/* Words for a checkpoint, the same on every rank. All are 0 until the first look. */
typedef struct {
    double has_started;
    double initial;       /* the energy at the first look */
    double particles;     /* their energy at the last regular look */
    double start_time;    /* s */
    double initial_walls; /* see rp_energy_of_walls */
    double window_offset; /* when the window was last audited */
    /* The ways that act throughout the volume: their power in J per step when it was last measured, and their
     * energy until then. */
    double power_step, power[RP_WAYS], work[RP_WAYS];
    double uncertainty;       /* of that energy, since the power may change between samples */
    double strikes, forgiven; /* see verdict.c */
} rp_carried;

/* The steps that are audited: one in `fine` before the step `until`, and one in `coarse` from there on. */
typedef struct {
    int64_t fine, until, coarse;
} rp_schedule;

/* The sums after those of the ways. The first two are what a slow window's low and high end have sent back.
 * Then come rp_absorbed_energies, for each of the model's species. */
enum { RP_RETURNED = RP_WAYS, RP_FIRST_ABSORBED = RP_RETURNED + 2 };

struct rp_accounts {
    /* This rank's, and the sum over all ranks of those before. Their bits do not depend on the order of the
     * terms. */
    rp_exact_sum *own, *gathered;
    rp_carried carried;
    rp_box cells;                   /* whose fields count */
    bool is_open[3][2];             /* [grid axis][low, high]: whether energy can cross that face of them */
    rp_schedule antennas, faces[3]; /* [grid axis] */
    double shift_weight;            /* of the present step's shift; 0 if it is not audited */
    rp_exact_sum *kept;             /* see rp_keep_sums; NULL until then */
    int64_t kept_step;
    rp_exchange *density_exchange; /* NULL until needed */
};

/* ---- accounts.c ---- */

/* Whether its energy counts. A species that leaves the fields as they are cannot make them run away. */
bool rp_is_in_balance(const rp_plasma_config *config, int species);
double rp_rest_energy_in_joules(const rp_plasma_config *config, int species);
/* Collective. Sets [way] to all that has been booked. */
void rp_sum_accounts(const rp_plasma *plasma, double energies[RP_WAYS]);

/* ---- measures.c. Each adds `scale` times this rank's share to a sum. ---- */

void rp_add_cell_terms(const rp_plasma *plasma, const rp_cell_reduction *reduction, double scale,
                       rp_exact_sum *sum);
/* These go to [term]. */
void rp_add_particle_terms(const rp_plasma *plasma, int species, const rp_kick *kick,
                           rp_particle_terms_kind kind, double scale, rp_exact_sum *sums);
bool rp_is_domain(const rp_grid *grid, rp_box cells);
void rp_add_field_energy(const rp_plasma *plasma, rp_box cells, double scale, rp_exact_sum *sum);
/* The work in a step of the grid's fields on the part of one of the model's species that does not feel them.
 */
void rp_add_unfelt_work(const rp_plasma *plasma, int species, double time, double scale, rp_exact_sum *sum);
/* J in a step, per unit of RP_PARTICLES_POWER. */
double rp_unit_of_work(const rp_plasma *plasma, int species);

/* ---- views.c ---- */

/* It costs as much as a step and swings about zero, so rare samples of it would do more harm than good. */
bool rp_measures_filter(const rp_plasma_config *config);
/* Collective. The plasma with an E that has been through the filter of the current. That is the field which
 * pays for a particle's work. */
rp_plasma rp_smoothed_view(const rp_plasma *plasma);
/* Collective. An electrostatic plasma without the E that the deck adds on the grid. */
rp_plasma rp_own_field_view(const rp_plasma *plasma);
/* Gives the view the E that differs from the plasma's by as much the other way. */
void rp_reflect_view(const rp_plasma *plasma, const rp_plasma *view);
void rp_release_view(const rp_plasma *view);
/* Collective. Adds this rank's share of the charge, in C, that the shapes of live particles put on a
 * conductor.
 */
void rp_add_charge_in_wall(const rp_plasma *plasma, int axis, int side, double scale, rp_exact_sum *sum);

/* ---- surfaces.c ---- */

/* Sets the accounts' cells, faces and schedules. */
void rp_plan_surfaces(rp_plasma *plasma);
/* Adds this rank's share of the sum over the walls of potential times charge. */
void rp_add_energy_of_walls(const rp_plasma *plasma, rp_exact_sum *sum);
double rp_wall_potential(const rp_plasma_config *config, int axis, int side, double time); /* V */

/* ---- volume.c. All are collective. ---- */

typedef struct {
    double fields, particles, walls;
    bool is_thorough; /* only then does it find the rest; the powers are otherwise the last that were carried
                       */
    double power[RP_WAYS]; /* J per step */
    double phase;          /* the largest omega_p dt; a drift slows the oscillation, but heat is left out */
    double heat;           /* the largest ratio of a species' mean gamma to that of its drift */
    double light_mass;     /* kg: of all particles, if each were as light as the lightest */
    double charge;         /* C: the most that all particles can have, without signs */
} rp_look;

/* A thorough one costs a few steps. The other takes the momenta as they are, half a step early. */
rp_look rp_take_look(rp_plasma *plasma, bool is_thorough);
/* Whether a species has a current that its own energy does not pay for. */
bool rp_is_prescribed(const rp_plasma_config *config, int species);
/* Whether an electrostatic run has an initial E on the grid, which counts as applied. */
bool rp_has_external_e(const rp_plasma_config *config);
bool rp_has_applied_e(const rp_plasma_config *config);

/* ---- window_ends.c ---- */

/* From the layer of cells at that end of those that count, for so many steps. */
void rp_audit_window_end(const rp_plasma *plasma, int side, rp_box layer, double steps);
/* Sets the findings of the run's health. `supplied` is the initial energy and all that has come in. */
void rp_judge_window_ends(const rp_plasma *plasma, double supplied);

/* ---- verdict.c ---- */

/* The most energy that the plasma can rightly have, from what has come in by each way. */
double rp_allowed_energy(const rp_plasma *plasma, const rp_look *look, const double energies[RP_WAYS]);
/* From a thorough look, it sets the findings of the run's health. Only a regular one leaves a trace in the
 * state.
 */
void rp_judge_energy(rp_plasma *plasma, const rp_look *look, double allowed, bool is_regular);
/* False if energy can come in by a way that is not measured at all. */
bool rp_has_balance(const rp_plasma_config *config);

/* More than this many times the allowed energy calls for a thorough look. */
#define RP_SUSPICIOUS_GAIN 2.0
