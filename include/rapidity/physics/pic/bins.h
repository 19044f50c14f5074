/* bins.h: a particle's place on the global grid. Bins are defined in shape.h; bin i belongs to the patch
 * that owns point i. */
#pragma once
#include "rapidity/grid.h"
#include "rapidity/physics/pic/shape.h"

/* The floor and ceiling bound the fractions of a bin that lie in the domain: with an even shape order, walls
 * cut their bins in half. The ceiling is 0 for a bin that is wholly beyond a wall. */
RP_HD double rp_bin_floor(const rp_grid *grid, int order, int axis, int64_t bin)
{
    return !grid->periodic[axis] && bin == 0 ? rp_bin_shift(order) : 0.0;
}

RP_HD double rp_bin_ceiling(const rp_grid *grid, int order, int axis, int64_t bin)
{
    if (grid->periodic[axis] || (bin >= 0 && bin < grid->cells[axis]))
        return 1.0;
    return bin == grid->cells[axis] ? rp_bin_shift(order) : 0.0;
}

/* Brings a finite fraction back into [0, 1), and returns the number of bins that this moves. */
RP_HD int64_t rp_normalise_fraction(double *fraction)
{
    const double bins = floor(*fraction);
    const double rest = *fraction - bins;
    const bool rounded_up = rest >= 1.0; /* from a tiny negative fraction */
    *fraction = rounded_up ? 0.0 : rest;
    return (int64_t)bins + (rounded_up ? 1 : 0);
}

/* Wraps a global bin around a periodic axis. Returns false if the particle has left through a wall. */
RP_HD bool rp_keep_in_domain(const rp_grid *grid, int order, int axis, int64_t *bin, double fraction)
{
    const int64_t cells = grid->cells[axis];
    if (grid->periodic[axis]) {
        if (*bin < 0 || *bin >= cells)
            *bin = rp_wrap(*bin, cells);
        return true;
    }
    return fraction >= rp_bin_floor(grid, order, axis, *bin) &&
           fraction < rp_bin_ceiling(grid, order, axis, *bin);
}

/* The cell that holds a particle; -1 stands for the last of a periodic axis. */
RP_HD int64_t rp_cell_of_bin(int order, int64_t bin, double fraction)
{
    return fraction < rp_bin_shift(order) ? bin - 1 : bin;
}

RP_HD int64_t rp_wrapped_cell(const rp_grid *grid, int order, int axis, int64_t bin, double fraction)
{
    const int64_t cell = rp_cell_of_bin(order, bin, fraction);
    return cell < 0 ? grid->cells[axis] - 1 : cell;
}

/* A particle's (x, y, z) in m, wrapped around periodic axes. Entries of `bin` and `fraction` past dims are
 * not read. */
RP_HD void rp_particle_position(const rp_grid *grid, int order, const int64_t *bin, const double *fraction,
                                double position[3])
{
    double cells[3] = {0.0, 0.0, 0.0};
    RP_UNROLLED(axis, 3) {
        if (axis < grid->dims) {
            const bool wraps = grid->periodic[axis] && rp_cell_of_bin(order, bin[axis], fraction[axis]) < 0;
            const int64_t whole = wraps ? grid->cells[axis] : bin[axis];
            cells[axis] = (double)whole + (fraction[axis] - rp_bin_shift(order));
        }
    }
    rp_grid_position(grid, cells, position);
}
