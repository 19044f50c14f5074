/* walls.h: particles that have crossed a wall. They are few, so the back ends hand them to the host with the
 * departures, unless all walls simply absorb. */
#pragma once
#include "plasma/plasma.h"

/* A particle beyond one or more walls. */
typedef struct {
    rp_packed_particle *particle;
    int64_t bin[3]; /* global; the record's own is not kept up to date */
    int shift;      /* cells that the window has moved since the particle deposited */
} rp_escaped_particle;

/* ---- walls.c ---- */

bool rp_any_wall_keeps_particles(const rp_plasma_config *config);
bool rp_walls_need_escaped(const rp_plasma_config *config);
/* Sends the strays among the departures back into the domain, or removes them. Call it once the mesh is
 * where the step leaves it, `shift` cells on, and before the deposits are summed. Collective. */
void rp_apply_particle_walls(rp_plasma *plasma, int shift);
/* Notes the current of a new particle that has come in through an end of the window. Call it before that. */
void rp_carry_in(const rp_plasma *plasma, rp_packed_particle *particle, int side, int shift);

/* ---- carrying.c ---- */

bool rp_any_wall_carries_charge(const rp_plasma_config *config);
void rp_carrier_create(rp_plasma *plasma);
void rp_carrier_destroy(const rp_plasma *plasma);
/* Notes the current that takes `share` of a particle's charge from its place out through a face. */
void rp_carry_out(const rp_plasma *plasma, const rp_escaped_particle *escaped, int axis, int side,
                  double share);
/* Collective. Adds what has been noted to the step's deposits. */
void rp_deposit_carried(const rp_plasma *plasma);

/* ---- scraping.c ---- */

/* Keeps a particle that a face has absorbed for each output that wants it. */
void rp_scrape(rp_plasma *plasma, const rp_escaped_particle *escaped, int axis, int side);
/* Collective. Writes what that output has kept, and forgets it. */
RP_MUST_CHECK rp_status rp_write_scraped(rp_plasma *plasma, int output);
/* Collective. Adds the particles that wait to the list of state. */
void rp_list_scraped(rp_plasma *plasma);
void rp_scraped_destroy(rp_plasma *plasma);
