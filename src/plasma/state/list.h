/* list.h: the storage of the list of state. */
#pragma once
#include "plasma/module.h"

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
    rp_pool pool;                       /* of the items' names and contexts, the work and `particles` */
    rp_particle_batch_cache *particles; /* [the model's species] */
} rp_plasma_state;

/* What a restart keeps of a patch between create_empty and resume. */
typedef struct rp_restored_patch {
    bool is_arranged;
    double *edges; /* the rows of the edge points; see fields.c */
    int64_t edge_count;
} rp_restored_patch;

/* Gives back the host memory of one patch's fields. */
void rp_release_patch_fields(const rp_plasma *plasma, int patch);
