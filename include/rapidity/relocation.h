/* relocation.h: carrying a mode's state from one simulation to another whose patches lie on other ranks. */
#pragma once
#include "rapidity/comm.h"
#include "rapidity/state.h"

/* A rank's state, in host memory. */
typedef struct rp_relocation rp_relocation;

/* The bytes of a local patch's rows in all items but those that stay. */
double rp_patch_bytes(const rp_state *state, int patch);

/* Collective. Saves the state, releasing each patch as it goes, and sends the patches to `owner` [patch id].
 * The simulation is then fit only to be destroyed. */
rp_relocation *rp_relocation_start(const rp_comm *comm, const rp_state *state, const int *owner);

/* Restores an empty simulation of the same deck, with those owners, and frees the relocation. Returns false
 * if an item refuses its rows. With a NULL state it only frees. */
bool rp_relocation_finish(rp_relocation *relocation, const rp_state *state);
