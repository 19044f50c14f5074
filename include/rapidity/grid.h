/* grid.h: the global grid, its lattice of patches, and the memory layout of a field. Plain values, which
 * kernels on either back end take by copy.
 *
 * Arrays of three run over GRID axes: (x, y, z) in 3D, (x, z) in 2D and (z) in 1D. Axes past `dims` have
 * one point. Vector components are always (x, y, z); rp_component_along maps the one to the other. */
#pragma once
#include "rapidity/base.h"

/* Indices lo <= i < hi. */
typedef struct {
    int64_t lo[3], hi[3];
} rp_box;

/* A loop of `int64_t point[3]` over a box, with axis 0 running fastest. */
#define RP_EACH_POINT(point, box)                                                                            \
    for (int64_t point[3] = {0, 0, (box).lo[2]}; (point)[2] < (box).hi[2]; (point)[2]++)                     \
        for ((point)[1] = (box).lo[1]; (point)[1] < (box).hi[1]; (point)[1]++)                               \
            for ((point)[0] = (box).lo[0]; (point)[0] < (box).hi[0]; (point)[0]++)

/* Point i is the cell i and its low node, counted from the domain's low corner. An axis between walls has one
 * point more than it has cells, for the node on the high wall; the last patch along the axis holds it.
 * Patches also cover the padding, where there are fields but no particles, so their points may be negative.
 */
typedef struct {
    int dims;
    bool periodic[3];   /* true past dims */
    bool is_collocated; /* every component of a field sits on the nodes */
    int64_t cells[3];
    int pad[3][2];                   /* cells beyond the low and the high wall, for absorbing boundaries */
    double lo[3], hi[3], spacing[3]; /* m; 0, 1 and 1 past dims */
    int patch_size[3];               /* cells; the last patch along an axis may have fewer */
    int64_t patches[3];              /* the lattice; a patch's id runs fastest along axis 0 */
} rp_grid;

/* All of a rank's fields have the same shape: [component][local patch][k][j][i], each patch with room for
 * the largest and for `ghosts` more points on each side of each axis below dims. Strides count doubles. */
typedef struct {
    int ghosts;
    int stride[3];  /* per grid axis; stride[0] is 1, and strides past dims are 0 */
    int64_t origin; /* of a patch's first owned point, from the start of its storage */
    int64_t patch_stride;
    int64_t component_stride;
} rp_layout;

/* The vector component that points along a grid axis; axes past dims take the remaining ones. */
RP_HD int rp_component_along(int dims, int axis)
{
    if (dims == 1)
        return axis == 0 ? 2 : axis - 1;
    return dims == 2 && axis > 0 ? 3 - axis : axis;
}

/* Along an axis, without the padding. */
RP_HD int64_t rp_grid_points(const rp_grid *grid, int axis)
{
    return grid->cells[axis] + (grid->periodic[axis] ? 0 : 1);
}

RP_HD int64_t rp_patch_count(const rp_grid *grid)
{
    return grid->patches[0] * grid->patches[1] * grid->patches[2];
}

RP_HD int64_t rp_patch_id(const rp_grid *grid, const int64_t column[3])
{
    return column[0] + grid->patches[0] * (column[1] + grid->patches[1] * column[2]);
}

/* A column is a patch's place in the lattice along one axis. This one holds `point`, or is the nearest to it.
 */
RP_HD int64_t rp_column_of(const rp_grid *grid, int axis, int64_t point)
{
    return rp_min(rp_max(point + grid->pad[axis][0], 0) / grid->patch_size[axis], grid->patches[axis] - 1);
}

/* The first point of a column; the column after the last gives the end of the points. */
RP_HD int64_t rp_column_start(const rp_grid *grid, int axis, int64_t column)
{
    return column == grid->patches[axis] ? rp_grid_points(grid, axis) + grid->pad[axis][1]
                                         : column * grid->patch_size[axis] - grid->pad[axis][0];
}

/* The points that a patch owns. */
RP_HD rp_box rp_patch_box(const rp_grid *grid, int64_t patch)
{
    rp_box box;
    RP_UNROLLED(axis, 3) {
        const int64_t column = patch % grid->patches[axis];
        patch /= grid->patches[axis];
        box.lo[axis] = rp_column_start(grid, axis, column);
        box.hi[axis] = rp_column_start(grid, axis, column + 1);
    }
    return box;
}

RP_HD rp_box rp_box_intersection(rp_box a, rp_box b)
{
    RP_UNROLLED(axis, 3) {
        a.lo[axis] = rp_max(a.lo[axis], b.lo[axis]);
        a.hi[axis] = rp_max(a.lo[axis], rp_min(a.hi[axis], b.hi[axis]));
    }
    return a;
}

/* Holds every point and ghost of any grid. */
RP_HD rp_box rp_unbounded_box(void)
{
    const int64_t far = INT64_MAX / 2;
    const rp_box box = {{-far, -far, -far}, {far, far, far}};
    return box;
}

RP_HD bool rp_box_holds(const rp_box *box, const int64_t point[3])
{
    bool inside = true;
    RP_UNROLLED(axis, 3)
        inside = inside && point[axis] >= box->lo[axis] && point[axis] < box->hi[axis];
    return inside;
}

/* Where a component keeps the point (i, j, k), counted from the first that the local patch owns. */
RP_HD int64_t rp_field_index(const rp_layout *layout, int patch, int i, int j, int k)
{
    return patch * layout->patch_stride + layout->origin + i + (int64_t)j * layout->stride[1] +
           (int64_t)k * layout->stride[2];
}

/* Turns coordinates along the grid axes, in cells from the low corner, into (x, y, z) in m.
 * A missing axis is at 0. */
RP_HD void rp_grid_position(const rp_grid *grid, const double cells[3], double position[3])
{
    RP_UNROLLED(component, 3) {
        position[component] = 0.0;
        RP_UNROLLED(axis, 3)
            if (axis < grid->dims && rp_component_along(grid->dims, axis) == component)
                position[component] = grid->lo[axis] + cells[axis] * grid->spacing[axis];
    }
}

RP_HD int64_t rp_box_volume(rp_box box)
{
    return (box.hi[0] - box.lo[0]) * (box.hi[1] - box.lo[1]) * (box.hi[2] - box.lo[2]);
}
