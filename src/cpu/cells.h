/* cells.h: the particles that collide in a tile's cells, copied out and listed by cell and species. */
#pragma once
#include "view.h"

#include "rapidity/physics/pic/pairing.h"

enum { RP_MOST_CELLS = RP_BINS_FOR(RP_SINGLE_LANES) }; /* in a tile */

/* A thread's work space, which starts zeroed. The arrays from `colliders` to `keys` have an entry for each
 * collider. */
typedef struct {
    int count;
    int64_t capacity;
    rp_collider *colliders;
    struct rp_origin {
        void *particle; /* a ghost particle's attributes, or an address from rp_origin_of */
        int group;
        bool is_ghost;
    } * origins;
    double (*before)[3];
    int *members, *bucketed;
    int64_t *keys;
    rp_cell_group *groups; /* [cell][species] */
    int64_t group_count;
    int *bucket_ends;
} rp_cell_lists;

/* `ghosts` are the ghost particles in the tile's cells. */
void rp_list_cells(const rp_pic *pic, const rp_tile *tile, const rp_collisions *collisions,
                   rp_packed_particle *const *ghosts, int64_t ghost_count, rp_cell_lists *lists);
void rp_return_momenta(const rp_pic *pic, const rp_cell_lists *lists);
void rp_release_cell_lists(const rp_cell_lists *lists);
