/* health.h: the energy balance of a plasma, and the watch for a runaway. None of it changes the simulation.
 * docs/health.md says what is exact, what is sampled and what is only bounded. */
#pragma once
#include "plasma/module.h"

/* The ways by which energy enters the fields and the particles; what leaves counts as negative. */
typedef enum {
    RP_BY_LASERS,
    RP_BY_OPEN_FACES,
    RP_BY_WINDOW,
    RP_BY_INJECTION,
    RP_BY_IONISATION,
    RP_BY_WALLS,
    RP_BY_POTENTIALS,
    RP_BY_APPLIED_FIELDS,
    RP_BY_PRESCRIBED_MOTION,
    RP_BY_RADIATION,
    RP_BY_FILTER,
    RP_WAYS
} rp_way;

/* ---- accounts.c ---- */

/* Once there is a mesh. */
void rp_accounts_create(rp_plasma *plasma);
void rp_accounts_destroy(rp_plasma *plasma);
void rp_list_accounts(rp_plasma *plasma); /* collective */

/* For a particle that joins (1) or leaves (-1) the plasma on this rank, and for many that join it. */
void rp_book_particle(const rp_plasma *plasma, rp_way way, const rp_packed_particle *particle, double sign);
void rp_book_arrivals(const rp_plasma *plasma, rp_way way, const rp_particle_buffer *particles);
/* For a particle that a face absorbs. */
void rp_book_absorption(const rp_plasma *plasma, const rp_packed_particle *particle, int axis, int side);

/* ---- surfaces.c: the moments of a step at which what crosses a surface is sampled. They need other ranks
 * only if every step is audited. */

void rp_audit_before_step(rp_plasma *plasma);
void rp_audit_before_shift(const rp_plasma *plasma, int shift); /* in every step, once the ghosts are set */
void rp_audit_after_step(const rp_plasma *plasma, int shift);

/* ---- volume.c ---- */

/* Between steps. Takes this rank's sums for a look at the present step, which then needs no pass of its own.
 * They also show that most values are sound; where the next two return false, that is not known. */
void rp_keep_sums(const rp_plasma *plasma);
bool rp_kept_fields_are_below(const rp_plasma *plasma, double largest); /* in SI units */
bool rp_kept_species_is_finite(const rp_plasma *plasma, int species);

/* ---- watch.c ---- */

/* See rp_mode. */
void rp_plasma_watch(void *simulation, const rp_census *census, bool is_last);

/* Whether the charge that the walls absorb must be known, since they are held at potentials. */
static inline bool rp_walls_do_work(const rp_plasma_config *config)
{
    return config->has_potentials && config->solver->is_electrostatic;
}
