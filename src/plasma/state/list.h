/* list.h: the plasma mode's list of state. Each part of the mode adds its own items. */
#pragma once
#include "plasma/plasma.h"

/* The context of a patch item. */
typedef struct {
    rp_plasma *plasma;
    int index, part; /* whatever tells it from the other items with the same functions */
} rp_item_context;

/* Consecutive patches of one species, as the back end has handed them over. */
typedef struct {
    int64_t *before; /* [local patch + 1] the particles in earlier patches */
    int first, end;  /* local patches */
    rp_particle_buffer buffer;
} rp_particle_batch_cache;

typedef struct rp_plasma_state {
    rp_state state;
    rp_shared_item *shared;
    rp_patch_item *patch_items;
    int64_t shared_capacity, patch_item_capacity;
    double *work;
    rp_particle_batch_cache *particles; /* [the model's species] */
} rp_plasma_state;

/* What is known only between create_empty and resume. */
typedef struct rp_restoring {
    bool *is_arranged; /* [local patch] */
    double **rims;     /* [local patch] see fields.c */
    int64_t *rim_counts;
} rp_restoring;

/* ---- list.c ---- */

/* Collective. See rp_mode. */
const rp_state *rp_list_state(rp_plasma *plasma);
/* The mesh and the work alone. */
const rp_state *rp_list_work(rp_plasma *plasma);
void rp_forget_list(rp_plasma *plasma);
void rp_start_restoring(rp_plasma *plasma);
void rp_end_restoring(rp_plasma *plasma);

/* Both take over the item's name, which is from rp_format. */
void rp_add_shared(rp_plasma *plasma, rp_shared_item item);
void rp_add_patch_item(rp_plasma *plasma, rp_patch_item item, int index, int part);

/* ---- fields.c and particles.c ---- */

void rp_list_fields(rp_plasma *plasma);
void rp_release_fields(const rp_plasma *plasma, int patch);
/* Collective. Gives the restored fields their ghosts. */
void rp_resume_fields(rp_plasma *plasma);
void rp_list_particles(rp_plasma *plasma);
