/* routes.c: listing the moves between patches and blocks. */
#include "rapidity/routes.h"

#include <stdlib.h>

static void add_move(rp_moves *moves, rp_move move)
{
    move.number = moves->listed++;
    if (move.sender != moves->rank && move.receiver != moves->rank)
        return;
    RP_APPEND(moves->items, moves->count, moves->capacity, move);
}

static int64_t storage_of(const rp_route *route, int64_t patch)
{
    return route->in_patches + route->mesh->local_index[patch] * route->mesh->layout.patch_stride;
}

void rp_route_to_block(rp_moves *moves, const rp_route *route, rp_box valid, const rp_block *block)
{
    rp_overlaps overlaps = {0};
    rp_halo_originals(route->mesh, route->symmetry, valid, block->box, block->stride, &overlaps);
    for (const rp_overlap *part = overlaps.items; part < overlaps.items + overlaps.count; part++) {
        const bool is_zero = part->transfer.sign == 0;
        rp_move move = {is_zero ? block->rank : route->mesh->owner[part->source], block->rank,
                        .group = moves->listed, .transfer = part->transfer};
        move.transfer.from = is_zero ? 0 : move.transfer.from + storage_of(route, part->source);
        move.transfer.to += route->in_blocks + block->offset;
        add_move(moves, move);
    }
    free(overlaps.items);
}

void rp_route_zeros(rp_moves *moves, const rp_route *route, const rp_block *block, rp_box part)
{
    part = rp_box_intersection(part, block->box);
    rp_move move = {block->rank, block->rank,
                    .transfer = {.to = route->in_blocks + rp_block_index(block, part.lo)}};
    for (int axis = 0; axis < 3; axis++) {
        move.transfer.to_stride[axis] = block->stride[axis];
        move.transfer.size[axis] = (int)(part.hi[axis] - part.lo[axis]);
        if (move.transfer.size[axis] == 0)
            return;
    }
    add_move(moves, move);
}

/* Returns the transfer of the same points in the opposite direction. A transfer may read backwards, but
 * always writes forwards. */
static rp_transfer reversed(rp_transfer transfer)
{
    rp_transfer back = transfer;
    back.from = transfer.to;
    back.to = transfer.from;
    for (int axis = 0; axis < 3; axis++) {
        const int direction = transfer.from_stride[axis] < 0 ? -1 : 1;
        const int64_t skipped = direction < 0 ? transfer.size[axis] - 1 : 0;
        back.from += skipped * transfer.to_stride[axis];
        back.to += skipped * transfer.from_stride[axis];
        back.from_stride[axis] = direction * transfer.to_stride[axis];
        back.to_stride[axis] = direction * transfer.from_stride[axis];
    }
    return back;
}

void rp_route_from_block(rp_moves *moves, const rp_route *route, const rp_block *block, rp_box part)
{
    const rp_symmetry no_mirrors = {.staggered = route->symmetry.staggered};
    part = rp_box_intersection(part, block->box);
    rp_overlaps overlaps = {0};
    rp_halo_originals(route->mesh, route->folds ? route->symmetry : no_mirrors, rp_unbounded_box(), part,
                      block->stride, &overlaps);
    for (const rp_overlap *each = overlaps.items; each < overlaps.items + overlaps.count; each++) {
        if (each->transfer.sign == 0)
            continue;
        rp_move move = {block->rank, route->mesh->owner[each->source],
                        each->source * RP_MAX_HALO_COMPONENTS + route->group,
                        .transfer = reversed(each->transfer)};
        move.transfer.from += route->in_blocks + rp_block_index(block, part.lo);
        move.transfer.to += storage_of(route, each->source);
        add_move(moves, move);
    }
    free(overlaps.items);
}

static void add_overlap(rp_moves *moves, const rp_block *from, const rp_block *to, rp_box part, int sign,
                        int64_t group)
{
    part = rp_box_intersection(part, to->box);
    rp_move move = {
        from->rank, to->rank, group,
        .transfer = {.from = rp_block_index(from, part.lo), .to = rp_block_index(to, part.lo), .sign = sign}};
    for (int axis = 0; axis < 3; axis++) {
        move.transfer.from_stride[axis] = from->stride[axis];
        move.transfer.to_stride[axis] = to->stride[axis];
        move.transfer.size[axis] = (int)(part.hi[axis] - part.lo[axis]);
        if (move.transfer.size[axis] == 0)
            return;
    }
    add_move(moves, move);
}

void rp_route_patch(rp_moves *moves, const rp_route *route, int64_t patch, rp_box part, int sign,
                    const rp_block *block)
{
    const rp_mesh *mesh = route->mesh;
    const int *stride = mesh->layout.stride;
    const rp_block from = {rp_patch_box(&mesh->grid, patch),
                           mesh->owner[patch],
                           storage_of(route, patch) + mesh->layout.origin,
                           {stride[0], stride[1], stride[2]}};
    rp_block to = *block;
    to.offset += route->in_blocks;
    add_overlap(moves, &from, &to, part, sign, block->offset * RP_MAX_HALO_COMPONENTS + route->group);
}

void rp_route_between(rp_moves *moves, const rp_block *from, const rp_block *to)
{
    add_overlap(moves, from, to, from->box, 1, 0);
}
