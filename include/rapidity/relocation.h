/* relocation.h: carrying a mode's state from one simulation to another whose patches lie on other ranks. */
#pragma once
#include "rapidity/comm.h"
#include "rapidity/state.h"

/* A rank's state, in host memory. */
typedef struct rp_relocation rp_relocation;

/* Returns the bytes that a local patch takes along when it moves. */
double rp_patch_bytes(const rp_state *state, int patch);

/* Collective. Saves the state, releasing each patch as it goes, and sends the patches to `owner` [patch id].
 * The simulation is then fit only to be destroyed. */
rp_relocation *rp_relocation_start(const rp_comm *comm, const rp_state *state, const int *owner);

/* Restores an empty simulation of the same deck, whose patches have their new owners, and frees the
 * relocation. Returns false if an item refuses its rows. With a NULL state it only frees the relocation. */
bool rp_relocation_finish(rp_relocation *relocation, const rp_state *state);
