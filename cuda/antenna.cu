/* antenna.cu: setting the momenta of a laser antenna's particles. */
#include "pic.cuh"

#include "rapidity/physics/antenna.h"

static __global__ void drive_antenna(const __grid_constant__ rp_tiling tiling, rp_store store,
                                     const __grid_constant__ rp_antenna antenna)
{
    const rp_span span = store.span(rp_thread_number());
    const rp_site site = rp_site_of(tiling, span.cell);
    for (int slot = 0; slot < span.count; slot++) {
        int64_t bin[3] = {0, 0, 0};
        double fractions[3] = {0.0, 0.0, 0.0}, position[3];
        for (int axis = 0; axis < tiling.grid.dims; axis++) {
            bin[axis] = rp_global_bin(tiling, site, axis);
            fractions[axis] = span[slot][RP_FRACTION + axis];
        }
        rp_particle_position(&tiling.grid, tiling.order, bin, fractions, position);
        double u[3];
        rp_antenna_momentum(&antenna, position, span[slot][RP_WEIGHT], u);
        for (int c = 0; c < 3; c++)
            span[slot][RP_MOMENTUM + c] = u[c];
    }
}

void rp_cuda_drive_antenna(rp_pic *pic, int species, const rp_antenna *antenna)
{
    const rp_store &store = pic->species[species].store;
    rp_launch(drive_antenna, store.span_count(), pic->tiling, store, *antenna);
}
