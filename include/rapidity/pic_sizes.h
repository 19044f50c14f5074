/* pic_sizes.h: the shapes and sizes of the back ends' particle stores. The back ends are built from these,
 * and the memory forecast reads them, which needs no device. */
#pragma once
#include "rapidity/base.h"
#include "rapidity/math/lanes.h"

#include <math.h>

/* ---- The CPU; see src/cpu/particle_tile.h. ---- */

/* A tile's side in bins along a grid axis. It is a power of two, and at least as long as the deposit's reach
 * below and above together, so tiles that are not neighbours never write the same point. */
#define RP_TILE_SIDE(lanes, dims, axis)                                                                      \
    ((axis) >= (dims) ? 1                                                                                    \
     : (dims) == 3    ? ((axis) == 0 && (lanes) > 8 ? (lanes) : 8)                                           \
     : (dims) == 1    ? 64                                                                                   \
     : (axis) == 0    ? 32                                                                                   \
                      : 16)

enum {
    /* What each species takes in each tile apart from its particles: a count per bin and a start per row. */
    RP_CPU_TILE_BYTES =
        56 + 4 * (RP_BINS_FOR(RP_SINGLE_LANES) + RP_BINS_FOR(RP_DOUBLE_LANES) / RP_DOUBLE_LANES + 2),
    /* The threads that fill sums of their own, such as a histogram's bins, hold about this many at most. */
    RP_CPU_THREAD_SUMS = 1 << 23,
};

RP_HD int rp_cpu_tile_side(bool is_single, int dims, int axis)
{
    return RP_TILE_SIDE(is_single ? RP_SINGLE_LANES : RP_DOUBLE_LANES, dims, axis);
}

/* The 32-bit words of a particle in single precision. Only its momentum and fractions are floats. */
RP_HD int rp_single_words(int dims, int attributes)
{
    return 2 * attributes - 3 - dims;
}

/* `attributes` counts all of a species' attributes, from the momentum to its own. */
RP_HD int rp_cpu_particle_bytes(bool is_single, int dims, int attributes)
{
    return is_single ? 4 * rp_single_words(dims, attributes) : 8 * attributes;
}

/* The slots allocated per particle, fitted to measurements. Rows have empty lanes, lists have room to grow,
 * and the heap gets gaps as tiles fill and empty. `disorder` runs from 0 for equal counts in all cells to 1
 * for Poisson's distribution, and `streaming` is the v / c of particles that keep filling tiles and leaving
 * them empty. */
RP_HD double rp_cpu_slots_per_particle(double per_cell, double disorder, double streaming)
{
    return 1.1 + disorder * (0.15 + 0.55 / sqrt(per_cell)) + 0.8 * streaming;
}

/* ---- A GPU; see cuda/tiles.cuh and cuda/store.cuh. ---- */

enum {
    RP_GROUP_POINTS = 8, /* the current of a group of cells fits in a square of this side */
    RP_TILE_GROUPS = 16,
    RP_TILE_CELLS = 16 * RP_TILE_GROUPS,
    RP_CUDA_GROWTH_DIVISOR = 5, /* full columns grow by their length over this */
    RP_CUDA_GAP_DIVISOR = 16,   /* unless more than their length over this is gaps, which are closed first */
    RP_CUDA_LOAD_BATCH = 1 << 15,   /* particles that a host thread makes before it sends them */
    RP_CUDA_OUTPUT_BATCH = 1 << 22, /* particles that are packed on the device before they are fetched */
};

/* CUDA's kernels use the next two in constant expressions. */
#ifdef __cplusplus
#define RP_CONSTEXPR constexpr
#else
#define RP_CONSTEXPR
#endif

/* A group's side in cells. A particle that leaves its cell deposits on order + 3 points. */
RP_HD RP_CONSTEXPR int rp_group_side(int order)
{
    return order < 2 ? 4 : RP_GROUP_POINTS + 1 - (order + 3);
}

RP_HD RP_CONSTEXPR int rp_cuda_tile_side(int dims, int order, int axis)
{
    if (axis >= dims)
        return 1;
    if (axis == 2)
        return RP_TILE_GROUPS;
    return rp_group_side(order) * (dims == 1 ? RP_TILE_GROUPS : dims == 2 ? 4 : 1);
}

/* Whether the sorted list of a well-filled species pads each cell to an even count; see cuda/sort.cu. */
RP_HD bool rp_cuda_pads_cells(int dims, int order)
{
    return dims == 3 && order > 1;
}

/* A tile's corner and the sort's count per cell, and for each species two entries and its list's padding. */
RP_HD int rp_cuda_tile_bytes(int dims, int order, int species_count)
{
    const int side = rp_group_side(order);
    const int padding = rp_cuda_pads_cells(dims, order) ? 4 * RP_TILE_GROUPS * side * side : 0;
    return 16 + (species_count ? 4 * RP_TILE_CELLS : 0) + species_count * (8 + padding);
}

/* A particle's attributes, its cell, its entry in the sorted list and in the spare column, and room to grow.
 */
RP_HD double rp_cuda_particle_bytes(int attributes)
{
    return (8.0 * attributes + 4.0 + 4.0 + 8.0) * (1.0 + 1.0 / RP_CUDA_GROWTH_DIVISOR);
}
