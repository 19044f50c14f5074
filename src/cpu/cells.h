/* cells.h: the particles that collide in a tile's cells, copied out and listed by cell and species. */
#pragma once
#include "view.h"

#include "rapidity/physics/pic/pairing.h"

/* The sort looks at so many top bits of a key first, since AVX2 compares only signed integers. Vectors may
 * read so many entries past the end of a list. */
enum { RP_SORT_KEY_BITS = 31, RP_LIST_PADDING = 32 };

/* A thread's work space, which starts zeroed. All its arrays but `groups` have an entry for each collider. */
typedef struct {
    int count, own_count; /* ghost particles follow the tile's own */
    int64_t capacity;
    rp_collider *colliders; /* a place is an address from rp_origin_of, or that of a ghost's attributes */
    double (*before)[3];
    /* These two hold the groups' members, and the top bits of their keys, group after group. */
    int *members;
    uint32_t *keys;
    /* These two hold each collider's group and key at first, and later serve the sort. */
    int *spare_numbers;
    uint32_t *spare_keys;
    rp_cell_group *groups; /* [cell][species] */
    int64_t group_count;
} rp_cell_lists;

int64_t rp_count_colliders(const rp_tile *tile, const rp_collisions *collisions);
/* `ghosts` are the ghost particles in the tile's cells. */
void rp_list_cells(const rp_pic *pic, const rp_tile *tile, const rp_collisions *collisions,
                   rp_packed_particle *const *ghosts, int64_t ghost_count, rp_cell_lists *lists);
/* Sorts a group's members by their keys. Threads may sort different groups at once. */
void rp_sort_by_key(const rp_cell_lists *lists, const rp_cell_group *group);
void rp_return_momenta(const rp_pic *pic, const rp_cell_lists *lists);
void rp_release_cell_lists(const rp_cell_lists *lists);
