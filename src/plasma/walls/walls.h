/* walls.h: particles that have crossed a wall. They are few, so the back ends hand them to the host with the
 * departures, unless all walls simply absorb. */
#pragma once
#include "plasma/module.h"

/* What the walls do to one species. Arrays run over [grid axis][low, high]. */
typedef struct {
    double thermal_spread; /* of u = gamma v / c, behind a thermal wall */
    /* The chance that an absorbing wall reflects, from the outward gamma v in m/s; of length 0 for none. */
    rp_expression reflection[3][2];
    bool saved[3][2]; /* for BoundaryScraping output */
} rp_species_walls;

extern const rp_plasma_module rp_walls_module;

static inline const rp_species_walls *rp_walls_of(const rp_plasma_config *config, int species)
{
    return rp_module_species_config(config, &rp_walls_module, species);
}

extern const rp_key_table rp_particle_wall_keys;
void rp_read_particle_walls(rp_config_reader *reader);
/* Once the solver's schemes and the absorbing layers are known. */
void rp_read_carried_charge(rp_deck *deck, rp_plasma_config *config);
/* For an output that wants a species' absorbed particles. Returns false if no face saves them. */
bool rp_read_saved_faces(rp_deck *deck, rp_plasma_config *config, int species);
const rp_key *rp_key_of_particle_walls(int side);

/* Collective. Sends the departures that are beyond a wall back into the domain, or removes them. The grid
 * must have moved, and the deposits not yet been summed. */
void rp_apply_particle_walls(rp_plasma *plasma);
/* Before that, for a new particle that has come in through an end of a moving grid: notes its current. */
void rp_carry_in(const rp_plasma *plasma, rp_packed_particle *packed, int side);
