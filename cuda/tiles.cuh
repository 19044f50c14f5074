/* tiles.cuh: a rank's patches, cut into tiles of one block's worth of cells.
 *
 * A cell here is a bin (shape.h) with a number on this rank: tile * RP_BLOCK + thread. A tile that overhangs
 * its patch has cells that stay empty. The cells of one warp form a row. */
#pragma once
#include "runtime.cuh"

/* 128, 16 x 8 or 8 x 4 x 4 cells. A row spans every axis but the last, which the deposition relies on. */
RP_HD constexpr int rp_tile_bits(int dims, int axis)
{
    if (axis >= dims)
        return 0;
    if (dims == 1)
        return 7;
    return (dims == 2 ? 3 : 2) + (axis == 0 ? 1 : 0);
}

RP_HD constexpr int rp_tile_side(int dims, int axis)
{
    return 1 << rp_tile_bits(dims, axis);
}

/* The offset along an axis of a thread's cell in its tile. */
RP_HD constexpr int rp_tile_offset(int dims, int axis, int thread)
{
    const int lower_bits = (axis > 0 ? rp_tile_bits(dims, 0) : 0) + (axis > 1 ? rp_tile_bits(dims, 1) : 0);
    return (thread >> lower_bits) & (rp_tile_side(dims, axis) - 1);
}

/* Along a moving window's axis a patch's tiles form a ring that is fixed in space, so that a particle keeps
 * its cell number as the patch slides by. Tiles then overhang the patch at both ends. */
struct rp_local_patch {
    int64_t id;
    int64_t first_point[3];
    int points[3];
    int tiles[3];
    int turned[3];  /* the place of the patch's first bin in the ring, in bins */
    int first_tile; /* its tiles follow one another, fastest along axis 0 */
};

/* A bin, counted from the first point of a local patch. */
struct rp_site {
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
    int shift[3];           /* of the window, while a step places its particles; else 0 */
    const rp_site *corners; /* [tile] its first bin, before any turn of the ring */
    const int *local_index; /* [patch id] -1 for another rank's */
};

RP_HD rp_site rp_site_in_tile(int dims, rp_site corner, int thread)
{
    RP_UNROLLED(axis, 3)
        corner.bin[axis] += rp_tile_offset(dims, axis, thread);
    return corner;
}

/* A tile's first bin, from its entry in `corners`. */
RP_HD rp_site rp_turned_corner(int dims, const rp_local_patch &patch, rp_site corner)
{
    RP_UNROLLED(axis, 3) {
        const int side = rp_tile_side(dims, axis), bin = corner.bin[axis] - patch.turned[axis];
        corner.bin[axis] = bin > -side ? bin : bin + patch.tiles[axis] * side;
    }
    return corner;
}

RP_DEVICE rp_site rp_corner_of(const rp_tiling &tiling, int64_t tile)
{
    const rp_site corner = tiling.corners[tile];
    return rp_turned_corner(tiling.grid.dims, tiling.patches[corner.patch], corner);
}

RP_DEVICE rp_site rp_site_of(const rp_tiling &tiling, int64_t cell)
{
    return rp_site_in_tile(tiling.grid.dims, rp_corner_of(tiling, cell / RP_BLOCK), (int)(cell % RP_BLOCK));
}

/* `bin` is in the patch as it is after the step's shift. */
RP_DEVICE int64_t rp_cell_at(const rp_tiling &tiling, int patch, const int bin[3])
{
    const int dims = tiling.grid.dims;
    const rp_local_patch &local = tiling.patches[patch];
    int tile = 0, thread = 0;
    RP_UNROLLED(from_last, 3) {
        const int axis = 2 - from_last, side = rp_tile_side(dims, axis), ring = local.tiles[axis] * side;
        int place = bin[axis] + tiling.shift[axis] + local.turned[axis];
        while (place < 0 || place >= ring)
            place += place < 0 ? ring : -ring;
        tile = tile * local.tiles[axis] + (place >> rp_tile_bits(dims, axis));
        thread = thread * side + (place & (side - 1));
    }
    return (int64_t)(local.first_tile + tile) * RP_BLOCK + thread;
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

/* A tile's part of a field in shared memory, with a halo of `below` and `above` points along each axis. It is
 * [k][j][component][i], [component][k][j][i] or [k][j][i][component], in the order of rp_tile_order. */
template <int dims, int components, int below, int above, rp_tile_order tile_order = RP_TILE_BY_ROW>
struct rp_window {
    RP_HD constexpr int side(int axis)
    {
        return axis < dims ? rp_tile_side(dims, axis) + below + above : 1;
    }

    /* An odd one puts neighbouring points in different banks. */
    RP_HD constexpr int point_stride()
    {
        return tile_order == RP_TILE_BY_POINT ? components | 1 : 1;
    }

    /* In 3D a half-warp reads two lines of 8 doubles. A pitch of 8 modulo 16 puts them in different banks. */
    RP_HD constexpr int pitch()
    {
        if (tile_order != RP_TILE_BY_ROW)
            return side(0) * point_stride();
        return dims == 3 ? (components * side(0) + 7) / 16 * 16 + 8 : components * side(0);
    }

    RP_HD constexpr int size()
    {
        const int rows = side(1) * side(2);
        return pitch() * (tile_order == RP_TILE_BY_COMPONENT ? components * rows : rows);
    }

    RP_HD constexpr int bytes()
    {
        return size() * (int)sizeof(double);
    }

    RP_HD constexpr rp_strides strides()
    {
        if (tile_order == RP_TILE_BY_POINT)
            return {{point_stride(), pitch(), pitch() * side(1)}, 1};
        return {{1, pitch(), pitch() * side(1)},
                tile_order == RP_TILE_BY_ROW ? side(0) : size() / components};
    }

    /* The counterpart of rp_stencil_start, for the cell of a thread. */
    static RP_DEVICE double *stencil_start(int order, int thread)
    {
        int index = 0;
        RP_UNROLLED(axis, dims)
            index += (rp_tile_offset(dims, axis, thread) + below - order / 2) * strides().axis[axis];
        return rp_shared_memory + index;
    }

    /* The block calls visit(value in the window, component, index in a component of the field) for each
     * point that the patch's bins can reach. */
    template <class Visit> static RP_DEVICE void sweep(const rp_tiling &tiling, rp_site corner, Visit visit)
    {
        int end[3];
        RP_UNROLLED(axis, 3)
            end[axis] = tiling.patches[corner.patch].points[axis] - corner.bin[axis] + below + above;
        const int64_t start = rp_field_index(&tiling.layout, corner.patch, corner.bin[0] - below,
                                             corner.bin[1] - below, corner.bin[2] - below);
        for (int point = (int)threadIdx.x; point < side(0) * side(1) * side(2); point += RP_BLOCK) {
            const int i = point % side(0), line = point / side(0), j = line % side(1), k = line / side(1);
            if (i >= end[0] || j >= end[1] || k >= end[2] || i < -corner.bin[0] || j < -corner.bin[1] ||
                k < -corner.bin[2])
                continue;
            const int in_patch = i + j * tiling.layout.stride[1] + k * tiling.layout.stride[2];
            RP_UNROLLED(component, components) {
                const int in_tile =
                    line * pitch() + component * (int)strides().component + i * strides().axis[0];
                visit(rp_shared_memory[in_tile], component, start + in_patch);
            }
        }
    }
};
