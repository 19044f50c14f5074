/* steering.cu: moving particles one by one, and depositing the steps that they have made. */
#include "kick.cuh"

#include "rapidity/physics/pic/generic_deposit.h"

static __global__ void move_as_prescribed(const __grid_constant__ rp_tiling tiling, rp_store store,
                                          const __grid_constant__ rp_prescribed_motion motion)
{
    const rp_particle_ref particle = store.visit(rp_thread_number());
    if (!particle.exists)
        return;
    const rp_site site = rp_site_of(tiling, particle.cell);
    const int64_t bin[3] = {rp_global_bin(tiling, site, 0), rp_global_bin(tiling, site, 1),
                            rp_global_bin(tiling, site, 2)};
    const double u[3] = {particle[RP_MOMENTUM], particle[RP_MOMENTUM + 1], particle[RP_MOMENTUM + 2]};
    double fractions[3];
    rp_read_fractions(tiling.grid.dims, particle, fractions);
    rp_apply_motion(&motion, &tiling.grid, tiling.order, bin, u, fractions);
    for (int axis = 0; axis < tiling.grid.dims; axis++)
        particle[RP_FRACTION + axis] = fractions[axis];
}

void rp_cuda_move_as_prescribed(rp_pic *pic, int species, const rp_prescribed_motion *motion)
{
    const rp_store &store = rp_cuda_sorted(pic, species);
    rp_launch(move_as_prescribed, store.visits, pic->tiling, store, *motion);
}

static __global__ void RP_KICKING_BOUNDS deposit_generic(const __grid_constant__ kick_setup setup,
                                                         rp_store store,
                                                         const __grid_constant__ rp_generic_deposit generic)
{
    const rp_particle_ref particle = store.visit(rp_thread_number());
    if (!particle.exists)
        return;
    const rp_site site = rp_site_of(setup.tiling, particle.cell);
    double fractions[3], position[3];
    rp_find_position(setup.tiling, site, particle, fractions, position);
    const rp_vec3 momentum = momentum_after(setup, site, particle);
    const double u[3] = {momentum.x, momentum.y, momentum.z};
    rp_deposit_particle(&generic, rp_stencil_start(setup.tiling, site), fractions, u,
                        particle.charged_weight(setup.charge_attribute));
}

void rp_cuda_deposit_generic(rp_pic *pic, int species, const rp_kick *kick, const rp_generic_deposit *generic)
{
    const rp_store &store = rp_cuda_sorted(pic, species);
    rp_launch(deposit_generic, store.visits, setup_of(pic, species, kick), store, *generic);
}
