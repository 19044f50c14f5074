/* species.h: the kinds of particle, their attributes, their schemes and their push. */
#pragma once
#include "plasma/check/check.h"

/* ---- keys.c ---- */

void rp_read_species(rp_config_reader *reader);
void rp_read_seed(rp_config_reader *reader);
/* Returns the index of the deck's species that a `word` of a key names. Refuses the key, and returns -1, if
 * there is none. */
int rp_find_species(const rp_config_reader *reader, const rp_key *key, const char *prefix, const char *word);
/* Adds a species that is not the deck's, and returns its index. It is pushed and sorted like any other, but
 * no output shows it, and it is taken to fill few cells. */
int rp_add_species(rp_config_reader *reader, rp_species_config species);
/* Whether the deck gives both, so that no file is asked for them. */
bool rp_has_charge_and_mass(rp_deck *deck, const char *species);

/* ---- attributes.c ---- */

/* Gives the particles of reader->species one more value, which output and checkpoints then have. Returns its
 * index among the species' own attributes, which is also its index in an op's rp_op_particle.attributes. Call
 * it at RP_BEFORE_CHARGE or RP_AFTER_CHARGE. */
int rp_add_attribute(rp_config_reader *reader, rp_attribute attribute);
/* A packed particle's (x, y, z) in m. */
void rp_packed_position(const rp_grid *grid, int order, const rp_packed_particle *particle,
                        double position[3]);
void rp_read_attributes(rp_config_reader *reader);
/* Returns its place among species->attributes, or -1. */
int rp_find_attribute(const rp_species_config *species, const char *name);
/* Gives the buffer's particles from `first` on, which are of one species and have all else, the initial
 * values of its attributes. `grid` is the mesh's at `time`. Any thread may call it; a value that is not
 * finite sets the run's error. */
void rp_set_own_attributes(const rp_plasma *plasma, const rp_grid *grid, double time,
                           const rp_particle_buffer *buffer, int64_t first);
/* Fails the run with a message that names the attribute's key, if there is a bad value. */
void rp_refuse_attribute(const rp_plasma *plasma, const rp_bad_attribute *bad);

/* ---- ops.c: particle ops; see physics/pic/particle_ops.h. None of these is collective. ---- */

/* A launch of an op on one species at the present time, with the op's own random numbers for this step. */
rp_particle_op rp_particle_op_of(const rp_plasma *plasma, rp_particle_op_kind kind, int species,
                                 const void *arguments);
/* As a launch's kick, this gives the op the fields at its particle. */
rp_kick rp_gather_only(const rp_plasma *plasma);
/* Runs ops of the role RP_PROCESS. It counts their products as injected, and adds the kinetic energy that
 * they bring or take to the energy balance, in the term that status.json calls "processes". */
void rp_run_processes(rp_plasma *plasma, rp_particle_op *ops, int count);
/* Runs an op of any other role that needs no sums. `kick` may be NULL. */
void rp_run_particle_op(const rp_plasma *plasma, rp_particle_op_kind kind, int species, const void *arguments,
                        const rp_kick *kick);

/* ---- schemes.c ---- */

void rp_read_particle_schemes(rp_deck *deck, rp_plasma_config *config);
bool rp_deposits_directly(rp_deck *deck, bool by_default);
/* Whether one of the deck's species deposits a current. */
bool rp_has_moving_charge(const rp_plasma_config *config);
/* Whether a boosted frame makes a plasma stream fast enough for the numerical Cherenkov instability. */
bool rp_risks_cherenkov(const rp_plasma_config *config);

/* ---- model.c and memory.c ---- */

/* The kernels' model, and the level's empty store of particles. */
void rp_create_particles(rp_plasma *plasma);
void rp_destroy_particles(rp_plasma *plasma);
int64_t rp_count_on_rank(const rp_plasma *plasma, int species);
void rp_particle_memory(const rp_memory_inputs *run, rp_memory_tally *tally);

/* ---- push.c ---- */

/* Sets plasma->kick and resets plasma->pushes. The first step also takes the momenta back by dt / 2. */
void rp_begin_push(rp_plasma *plasma);
/* Does at once a part of this step's push for one species; plasma->pushes must then name the rest. */
void rp_push_momenta(const rp_plasma *plasma, int species, rp_push_part part);
/* Gathers, pushes, moves and deposits all species, and fills level.departures. */
void rp_push_and_deposit(rp_plasma *plasma);
/* A prescribed motion of that kind, with what follows from the run filled in. */
rp_prescribed_motion rp_motion_of(const rp_plasma *plasma, int species, rp_motion_kind kind);
/* Collective. Sorts particles that have been moved between steps into their bins. Those that the move has put
 * outside the domain are dropped, and do not count as absorbed. */
void rp_sort_moved_particles(rp_plasma *plasma);
/* Collective. The mean of v / c over a species' macroparticles, whatever their weights. */
void rp_mean_velocity(const rp_plasma *plasma, int species, double beta[3]);
