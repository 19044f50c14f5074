/* antenna.cu: setting the momenta of a laser antenna's particles. */
#include "kick.cuh"

#include "rapidity/physics/pic/antenna.h"

static __global__ void drive_antenna(const __grid_constant__ rp_tiling tiling, rp_store store,
                                     const __grid_constant__ rp_antenna antenna)
{
    const rp_particle_ref particle = store.visit(rp_thread_number());
    if (!particle.exists)
        return;
    double fractions[3], position[3];
    rp_find_position(tiling, rp_site_of(tiling, particle.cell), particle, fractions, position);
    double u[3];
    rp_antenna_momentum(&antenna, position, particle[RP_WEIGHT], u);
    for (int c = 0; c < 3; c++)
        particle[RP_MOMENTUM + c] = u[c];
}

void rp_cuda_drive_antenna(rp_pic *pic, int species, const rp_antenna *antenna)
{
    const rp_store &store = rp_cuda_sorted(pic, species);
    rp_launch(drive_antenna, store.visits, pic->tiling, store, *antenna);
}
