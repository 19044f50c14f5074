/* tiles.cuh: a rank's patches, cut into tiles of 16 groups of cells.
 *
 * A cell here is a bin (shape.h) with a number on this rank, whose bits are [tile][group: 4][y: 2][x: 2]. A
 * group is a square of cells whose current fits in 8 x 8 points; see deposit.cu. In 3D a tile's groups are
 * stacked along the last axis, and in 2D they form a square. Numbers stay unused where a group is narrower
 * than 4 cells, or a tile overhangs its patch. */
#pragma once
#include "runtime.cuh"

#include "rapidity/pic_sizes.h"

RP_HD constexpr int rp_offset_in_group(int axis, uint32_t cell)
{
    return axis < 2 ? (int)(cell >> 2 * axis & 3U) : 0;
}

RP_HD constexpr int rp_offset_in_tile(int dims, int order, int axis, uint32_t cell)
{
    const int group = (int)(cell / 16 % RP_TILE_GROUPS);
    if (axis == 2)
        return dims == 3 ? group : 0;
    const int groups_before = dims == 2 ? group >> 2 * axis & 3 : dims == 1 && axis == 0 ? group : 0;
    return groups_before * rp_group_side(order) + rp_offset_in_group(axis, cell);
}

struct rp_local_patch {
    int64_t id;
    int64_t first_point[3];
    int points[3];
    int tiles[3];
    int first_tile; /* its tiles follow one another fastest along axis 2, and then along axis 0 */
};

/* A bin, counted from the first point of a local patch. */
struct __align__(16) rp_site
{
    int patch;
    int bin[3];
};

/* What kernels know of the mesh. The arrays are in device memory. */
struct rp_tiling {
    rp_grid grid;
    rp_layout layout;
    int order;
    int patch_count, tile_count;
    const rp_local_patch *patches;
    const rp_site *corners; /* [tile] its first bin */
    const int *local_index; /* [patch id] -1 for another rank's */
};

RP_HD rp_site rp_site_in_tile(int dims, int order, rp_site corner, uint32_t cell)
{
    RP_UNROLLED(axis, 3)
        corner.bin[axis] += rp_offset_in_tile(dims, order, axis, cell);
    return corner;
}

RP_DEVICE rp_site rp_site_of(const rp_tiling &tiling, uint32_t cell)
{
    return rp_site_in_tile(tiling.grid.dims, tiling.order, tiling.corners[cell / RP_TILE_CELLS], cell);
}

RP_DEVICE uint32_t rp_cell_number(const rp_tiling &tiling, int patch, const int bin[3])
{
    const rp_local_patch &local = tiling.patches[patch];
    const uint32_t side = rp_group_side(tiling.order);
    const uint32_t across = bin[0] / side, up = bin[1] / side, layer = bin[2];
    const uint32_t in_group = (bin[1] - up * side) * 4 + (bin[0] - across * side);
    uint32_t group = across; /* among those of the patch */
    if (tiling.grid.dims == 2)
        group = (up / 4 * local.tiles[0] + across / 4) * RP_TILE_GROUPS + up % 4 * 4 + across % 4;
    else if (tiling.grid.dims == 3)
        group = (up * local.tiles[0] + across) * local.tiles[2] * RP_TILE_GROUPS + layer;
    return (uint32_t)local.first_tile * RP_TILE_CELLS + group * 16 + in_group;
}

RP_DEVICE int64_t rp_global_bin(const rp_tiling &tiling, const rp_site &site, int axis)
{
    return tiling.patches[site.patch].first_point[axis] + site.bin[axis];
}

/* Where a field keeps the node from which the stencils of a bin are counted. */
RP_DEVICE int64_t rp_stencil_start(const rp_tiling &tiling, const rp_site &site)
{
    const int back = tiling.order / 2;
    return rp_field_index(&tiling.layout, site.patch, site.bin[0] - back, site.bin[1] - back,
                          site.bin[2] - back);
}

/* Distances, in doubles, between the values of a field in global or shared memory. */
struct rp_strides {
    int axis[3];
    int64_t component;
};

RP_DEVICE rp_strides rp_strides_of(const rp_layout &layout)
{
    return {{1, layout.stride[1], layout.stride[2]}, layout.component_stride};
}
