/* view.h: what a visitor sees of a tile's particles: blocks of doubles, whatever precision they are stored
 * in. */
#pragma once
#include "positions.h"

/* Lanes that `live` leaves out hold no particle. */
struct rp_block_view {
    const rp_tile *tile;
    rp_real *attributes; /* a visitor may change the momentum and the fractions */
    void *stored;        /* the first lane's particle in the tile itself */
    rp_mask bins, live;
    rp_vec3 momentum;      /* after the kick */
    const rp_real *fields; /* Ex .. Bz at the particles, after RP_NO_PUSH */
};

/* readers.c. The first finds the momenta that a visitor sees. `fields` has Ex .. Bz for each block, times the
 * particles' charge states, if the visit kicks. */
void rp_cpu_find_momenta(const rp_tile_visit *visit, int count, rp_real *const *blocks, const rp_real *fields,
                         rp_vec3 *momenta);
void rp_cpu_pack_particle(const rp_pic *pic, const rp_block_view *block, int lane, int species,
                          rp_packed_particle *packed);

/* singles.c: writes the lanes of an attribute that a visitor has changed back to a block of floats. */
void rp_cpu_store_attribute(const rp_block_view *view, int dims, int attribute);

/* The lanes' cells along a grid axis, counted from the tile's corner; see rp_cell_of_bin. A comparison gives
 * -1 where it holds. */
RP_HD rp_mask rp_cells_in_tile(const rp_tile_axis *along, const rp_block_view *block, int axis)
{
    return (block->bins >> along->first_bit & (along->side - 1)) +
           (block->attributes[RP_FRACTION + axis] < along->shift);
}

/* The lanes' (x, y, z) in m. */
RP_HD void rp_find_positions(const rp_pic *pic, const rp_block_view *block, rp_real positions[3])
{
    const int dims = pic->mesh->grid.dims;
    positions[0] = positions[1] = rp_splat(0.0);
    for (int axis = 0; axis < dims; axis++) {
        const rp_tile_axis along = rp_tile_axis_of(pic, block->tile, axis);
        positions[rp_component_along(dims, axis)] =
            rp_coordinates_along(&along, block->bins, block->attributes[RP_FRACTION + axis]);
    }
}

RP_HD uint64_t rp_id_in_lane(const rp_real *attributes, int lane)
{
    return (uint64_t)((rp_mask)attributes[RP_ID])[lane];
}

/* The address of a particle, for rp_store_momentum. It is valid until particles are moved, added or
 * removed. */
RP_HD void *rp_origin_of(const rp_pic *pic, const rp_block_view *block, int lane)
{
    return (char *)block->stored + lane * (pic->model->is_single ? sizeof(float) : sizeof(double));
}

RP_HD void rp_store_momentum(const rp_pic *pic, void *origin, const double u[3])
{
    RP_UNROLLED(c, 3)
        if (pic->model->is_single)
            ((float *)origin)[(int64_t)(RP_MOMENTUM + c) * RP_SINGLE_LANES] = (float)u[c];
        else
            ((double *)origin)[(int64_t)(RP_MOMENTUM + c) * RP_LANES] = u[c];
}
