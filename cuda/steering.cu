/* steering.cu: moving particles one by one, and depositing the steps that they have made. */
#include "kick.cuh"

#include "rapidity/physics/pic/trace.h"

static __global__ void steer(const __grid_constant__ rp_tiling tiling, rp_store store,
                             const __grid_constant__ rp_steering steering)
{
    const rp_particle particle = store.visit(rp_thread_number());
    if (!particle.exists)
        return;
    const rp_site site = rp_site_of(tiling, particle.cell);
    const int64_t bin[3] = {rp_global_bin(tiling, site, 0), rp_global_bin(tiling, site, 1),
                            rp_global_bin(tiling, site, 2)};
    const double u[3] = {particle[RP_MOMENTUM], particle[RP_MOMENTUM + 1], particle[RP_MOMENTUM + 2]};
    double fractions[3];
    rp_read_fractions(tiling.grid.dims, particle, fractions);
    rp_steer(&steering, &tiling.grid, tiling.order, bin, u, fractions);
    for (int axis = 0; axis < tiling.grid.dims; axis++)
        particle[RP_FRACTION + axis] = fractions[axis];
}

void rp_cuda_steer(rp_pic *pic, int species, const rp_steering *steering)
{
    const rp_store &store = rp_cuda_sorted(pic, species);
    rp_launch(steer, store.visits, pic->tiling, store, *steering);
}

static __global__ void RP_KICKING_BOUNDS deposit_traced(const __grid_constant__ kick_setup setup,
                                                        rp_store store,
                                                        const __grid_constant__ rp_trace trace)
{
    const rp_particle particle = store.visit(rp_thread_number());
    if (!particle.exists)
        return;
    const rp_site site = rp_site_of(setup.tiling, particle.cell);
    double fractions[3], position[3];
    rp_locate(setup.tiling, site, particle, fractions, position);
    const rp_vec3 momentum = momentum_after(setup, site, particle);
    const double u[3] = {momentum.x, momentum.y, momentum.z};
    rp_trace_particle(&trace, rp_stencil_start(setup.tiling, site), fractions, u,
                      particle.charged_weight(setup.level));
}

void rp_cuda_deposit_traced(rp_pic *pic, int species, const rp_kick *kick, const rp_trace *trace)
{
    const rp_store &store = rp_cuda_sorted(pic, species);
    rp_launch(deposit_traced, store.visits, setup_of(pic, species, kick), store, *trace);
}
