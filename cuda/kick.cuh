/* kick.cuh: a push of one particle's momentum alone.
 *
 * The stencil is a run-time choice here, and applied functions are evaluated, so kernels that use this have a
 * stack frame. They run outside the step, unless there are such functions. */
#pragma once
#include "motion.cuh"
#include "pic.cuh"
#include "rapidity/physics/probe.h"
#include "rapidity/physics/radiation.h"

struct kick_setup {
    rp_tiling tiling;
    const double *fields; /* NULL if the species does not gather */
    rp_applied_fields applied;
    rp_gate gate;
    double time, steps;
    double kick, radiation;
    int level;
    rp_push_part part;
    rp_gather gather;
    rp_pusher pusher;
    bool acts, limits_radiation;
};

inline kick_setup setup_of(const rp_pic *pic, int species, const rp_kick *kick)
{
    const rp_pic_species &kind = pic->model->species[species];
    kick_setup setup = {};
    setup.tiling = pic->tiling;
    setup.fields = kind.gathers || kick->part == RP_NO_PUSH ? kick->fields : nullptr;
    setup.applied = pic->model->applied;
    for (int component = 0; component < 6; component++)
        setup.applied.function[component] = pic->applied[component];
    setup.gate = kind.gate;
    setup.time = kick->time;
    setup.steps = kick->steps;
    setup.kick = kind.kick * kick->steps;
    setup.radiation = kick->steps != 0.0 ? kind.radiation / kick->steps : 0.0;
    setup.limits_radiation = pic->model->limits_radiation;
    setup.level = kind.level;
    setup.part = kick->part;
    setup.gather = pic->model->gather;
    setup.pusher = pic->model->pusher;
    setup.acts = kind.pushed && kick->steps != 0.0;
    return setup;
}

RP_DEVICE void rp_locate(const rp_tiling &tiling, const rp_site &site, rp_particle particle,
                         double fractions[3], double position[3])
{
    int64_t bin[3];
    RP_UNROLLED(axis, 3) {
        bin[axis] = rp_global_bin(tiling, site, axis);
        fractions[axis] = axis < tiling.grid.dims ? particle[RP_FRACTION + axis] : 0.0;
    }
    rp_particle_position(&tiling.grid, tiling.order, bin, fractions, position);
}

RP_DEVICE double gather_component(const kick_setup &setup, int component, const rp_site &site,
                                  const double fractions[3])
{
    const rp_tiling &tiling = setup.tiling;
    unsigned staggered = 0;
    for (int axis = 0; axis < tiling.grid.dims; axis++)
        staggered |= (unsigned)rp_is_staggered(tiling.grid.dims, component, axis) << axis;
    return rp_interpolate(
        setup.fields + component * tiling.layout.component_stride + rp_stencil_start(tiling, site),
        tiling.layout.stride, tiling.grid.dims, tiling.order, setup.gather, staggered, fractions);
}

RP_DEVICE void find_felt_fields(const kick_setup &setup, const rp_site &site, rp_particle particle,
                                double position[3], double felt[6])
{
    double fractions[3];
    rp_locate(setup.tiling, site, particle, fractions, position);
    rp_applied_at(&setup.applied, position, setup.time, felt);
    RP_ROLLED for (int component = 0; component < 6; component++)
    {
        felt[component] += setup.applied.constant[component];
        if (setup.fields)
            felt[component] += gather_component(setup, component, site, fractions);
    }
}

inline __device__ __noinline__ rp_vec3 momentum_after(const kick_setup &setup, const rp_site &site,
                                                      rp_particle particle)
{
    if (!setup.acts)
        return particle.momentum();
    double position[3], felt[6];
    find_felt_fields(setup, site, particle, position, felt);
    const double share =
        setup.gate.exists ? rp_gate_share(&setup.gate, setup.time, setup.steps, position[2]) : 1.0;
    const double kick = share * setup.kick * (setup.level ? particle[setup.level] : 1.0);
    return rp_push_and_radiate(setup.pusher, setup.part, setup.radiation, setup.limits_radiation,
                               particle.momentum(), rp_scale(kick, {felt[0], felt[1], felt[2]}),
                               rp_scale(kick, {felt[3], felt[4], felt[5]}));
}
