/* positions.h: rp_particle_position for a vector of particles of one tile, in double precision. */
#pragma once
#include "cpu.h"

#include "rapidity/math/bits.h"

/* What turns a tile's bin numbers and fractions into coordinates along one grid axis. */
typedef struct {
    int first_bit, side; /* of the bin number */
    double corner, shift, lo, spacing;
    double period; /* in cells; 0 unless the axis is periodic */
} rp_tile_axis;

RP_HD rp_tile_axis rp_tile_axis_of(const rp_pic *pic, const rp_tile *tile, int axis)
{
    const rp_grid *grid = &pic->mesh->grid;
    const int bins_below = (axis > 0 ? pic->tile_side[0] : 1) * (axis > 1 ? pic->tile_side[1] : 1);
    return (rp_tile_axis){.first_bit = __builtin_ctz((unsigned)bins_below),
                          .side = pic->tile_side[axis],
                          .corner = (double)tile->corner[axis],
                          .shift = rp_bin_shift(pic->model->order),
                          .lo = grid->lo[axis],
                          .spacing = grid->spacing[axis],
                          .period = grid->periodic[axis] ? (double)grid->cells[axis] : 0.0};
}

/* In m. Grid axis a is the coordinate rp_component_along(dims, a). */
RP_HD rp_real rp_coordinates_along(const rp_tile_axis *along, rp_mask bins, rp_real fractions)
{
    const rp_mask in_tile = bins >> along->first_bit & (along->side - 1);
    const rp_real bin = rp_real_of_whole((rp_bits)in_tile) + along->corner;
    const rp_real part = fractions - along->shift;
    const rp_real whole = rp_select(bin + part < 0.0, bin + along->period, bin);
    return along->lo + (whole + part) * along->spacing;
}

/* Bit c is set if the grid lacks coordinate c of (x, y, z), which is then 0. */
RP_HD unsigned rp_missing_coordinates(const rp_grid *grid)
{
    unsigned missing = 7;
    for (int axis = 0; axis < grid->dims; axis++)
        missing &= ~(1U << rp_component_along(grid->dims, axis));
    return missing;
}
