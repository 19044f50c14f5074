/* routes.h: moving values between patches and blocks, which are dense arrays with a layout of their own. */
#pragma once
#include "rapidity/parallel.h"

typedef struct {
    rp_box box; /* global points; it may reach past the domain */
    int rank;
    int64_t offset; /* of its first point, in each component of its rank's buffer */
    int stride[3];
} rp_block;

static inline int64_t rp_block_index(const rp_block *block, const int64_t point[3])
{
    int64_t index = block->offset;
    for (int axis = 0; axis < 3; axis++)
        index += (point[axis] - block->box.lo[axis]) * block->stride[axis];
    return index;
}

/* The points of a block that lie in `part`, as a block in the same memory. */
static inline rp_block rp_part_of_block(const rp_block *block, rp_box part)
{
    rp_block inner = *block;
    inner.box = rp_box_intersection(part, block->box);
    inner.offset = rp_block_index(block, inner.box.lo);
    return inner;
}

typedef struct {
    int sender, receiver;
    /* Moves that add to the same points have the same group, and are added in the order in which they are
     * listed. */
    int64_t group;
    int64_t number;
    rp_transfer transfer;
} rp_move;

/* Every rank lists the same moves in the same order, and keeps those that concern it. Offsets need to be
 * right only on the rank that they refer to. Starts zeroed but for `rank`. */
typedef struct {
    int rank;
    rp_move *items;
    int64_t count, capacity, listed;
} rp_moves;

/* One component of a field that moves between patches and blocks. `in_patches` and `in_blocks` are its
 * offsets in the two arrays. */
typedef struct {
    const rp_mesh *mesh;
    rp_symmetry symmetry;
    int64_t in_patches, in_blocks;
    int64_t group; /* for sums: a number that differs between components */
    /* For sums: a block's values behind a mirror are added to the points of which they are images. */
    bool folds;
} rp_route;

/* Fills a block with copies and images of the owned points in `valid`, and the rest of it with zeros. */
void rp_route_to_block(rp_moves *moves, const rp_route *route, rp_box valid, const rp_block *block);
/* Fills a part of a block with zeros. */
void rp_route_zeros(rp_moves *moves, const rp_route *route, const rp_block *block, rp_box part);
/* Takes a part of a block to the patches that own those points or their periodic images. */
void rp_route_from_block(rp_moves *moves, const rp_route *route, const rp_block *block, rp_box part);
/* Takes the points and ghosts of one patch that lie in `part` to their own places in a block, times `sign`.
 */
void rp_route_patch(rp_moves *moves, const rp_route *route, int64_t patch, rp_box part, int sign,
                    const rp_block *block);
/* Copies from one block to another, where they overlap. */
void rp_route_between(rp_moves *moves, const rp_block *from, const rp_block *to);

/* Makes an exchange of the moves, and frees their list. The exchange runs from one array to another, to which
 * it adds if `adds`, and which it overwrites otherwise. */
rp_exchange *rp_exchange_of_moves(const rp_comm *comm, rp_device *device, rp_moves *moves, bool adds);
