/* state.h: the list of all that outlasts a step, for checkpoints and for patches that change rank. A module
 * adds its items in its `list_state`; rapidity/state.h says what an item is. */
#pragma once
#include "plasma/plasma.h"

/* What the functions of a patch item get as their context. */
typedef struct {
    rp_plasma *plasma;
    int index, part; /* whatever tells the item from others with the same functions */
} rp_item_context;

/* Both take over the item's name, which must be from rp_format. */
void rp_add_shared(rp_plasma *plasma, rp_shared_item item);
void rp_add_patch_item(rp_plasma *plasma, rp_patch_item item, int index, int part);

/* ---- For the core. ---- */

/* Collective. See rp_mode's `state` and `work`. */
const rp_state *rp_list_state(void *simulation);
const rp_state *rp_list_work(void *simulation);
void rp_forget_list(rp_plasma *plasma);
void rp_start_restoring(rp_plasma *plasma);
void rp_end_restoring(rp_plasma *plasma);

void rp_list_fields(rp_plasma *plasma);
void rp_list_particles(rp_plasma *plasma);
/* Collective. Gives the restored fields their ghosts. */
void rp_resume_fields(rp_plasma *plasma);
