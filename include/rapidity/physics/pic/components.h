/* components.h: where the points of a field's component lie, and what they stand for. */
#pragma once
#include "rapidity/grid.h"
#include "rapidity/math/expression.h"

#include <math.h>

/* Whether the Yee grid puts one of Ex .. Bz half a cell up along a grid axis. E is staggered along its own
 * axis, and B along the other two. */
RP_HD bool rp_is_staggered(int dims, int component, int axis)
{
    return (rp_component_along(dims, axis) == component % 3) == (component < 3);
}

/* One component of a field, with bit a of `staggered` set if it sits half a cell up along GRID axis a. */
typedef struct {
    double *values; /* in device memory */
    unsigned staggered;
} rp_component;

/* Where a component's global `point`, which may be a ghost, lies along an axis, in cells from the corner. */
RP_HD double rp_place_of_point(const rp_grid *grid, unsigned staggered, int axis, int64_t point)
{
    const int64_t index = grid->periodic[axis] ? rp_wrap(point, grid->cells[axis]) : point;
    return (double)index + (staggered >> axis & 1U ? 0.5 : 0.0);
}

/* Beyond a wall, where a function need not be defined, a value that is not finite counts as 0. */
RP_HD double rp_sampled_value(const rp_grid *grid, unsigned staggered, const int64_t point[3], double value)
{
    if (isfinite(value))
        return value;
    bool outside = false;
    RP_UNROLLED(axis, 3) {
        const double place = rp_place_of_point(grid, staggered, axis, point[axis]);
        outside = outside || place < 0.0 || place > (double)grid->cells[axis];
    }
    return outside ? 0.0 : value;
}

RP_HD void rp_position_of_point(const rp_grid *grid, unsigned staggered, const int64_t point[3],
                                double position[3])
{
    double cells[3];
    RP_UNROLLED(axis, 3)
        cells[axis] = rp_place_of_point(grid, staggered, axis, point[axis]);
    rp_grid_position(grid, cells, position);
}

/* A function of (x, y, z) at a component's global point. */
RP_HD double rp_sample_at(const rp_grid *grid, rp_expression function, unsigned staggered,
                          const int64_t point[3])
{
    double position[3];
    rp_position_of_point(grid, staggered, point, position);
    return rp_sampled_value(grid, staggered, point, rp_evaluate(function, position));
}

/* The share of a cell's volume that an owned point stands for along one axis. */
RP_HD double rp_volume_share(const rp_grid *grid, unsigned staggered, int axis, int64_t point)
{
    if (grid->periodic[axis])
        return 1.0;
    if (point < 0 || point > grid->cells[axis])
        return 0.0;
    if (staggered >> axis & 1U)
        return point < grid->cells[axis] ? 1.0 : 0.0;
    return point == 0 || point == grid->cells[axis] ? 0.5 : 1.0;
}
