/* kick.cuh: the generic gather, and a push of one particle's momentum alone.
 *
 * The stencil is a run-time choice here, and applied functions are evaluated, so kernels that use this have a
 * stack frame. The step's own push uses it only if there are applied functions. */
#pragma once
#include "motion.cuh"
#include "pic.cuh"
#include "rapidity/physics/pic/radiation.h"

/* For a kernel that calls the functions below, ptxas would take every register and leave few warps. With
 * these bounds it takes 96. */
#define RP_KICKING_BOUNDS __launch_bounds__(320, 2)

struct kick_setup {
    rp_tiling tiling;
    const double *fields; /* NULL if the species does not gather */
    rp_applied_fields applied;
    rp_injection_plane injection_plane;
    double time, steps;
    double kick, radiation;
    int charge_attribute;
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
    setup.injection_plane = kind.injection_plane;
    setup.time = kick->time;
    setup.steps = kick->steps;
    setup.kick = kind.kick * kick->steps;
    setup.radiation = kick->steps != 0.0 ? kind.radiation / kick->steps : 0.0;
    setup.limits_radiation = pic->model->limits_radiation;
    setup.charge_attribute = kind.charge_attribute;
    setup.part = kick->part;
    setup.gather = pic->model->gather;
    setup.pusher = pic->model->pusher;
    setup.acts = kind.pushed && kick->steps != 0.0;
    return setup;
}

RP_DEVICE void rp_find_position(const rp_tiling &tiling, const rp_site &site, rp_particle_ref particle,
                                double fractions[3], double position[3])
{
    int64_t bin[3];
    RP_UNROLLED(axis, 3)
        bin[axis] = rp_global_bin(tiling, site, axis);
    rp_read_fractions(tiling.grid.dims, particle, fractions);
    rp_particle_position(&tiling.grid, tiling.order, bin, fractions, position);
}

/* The weights along one axis. They stay in registers, since every loop over them is unrolled or calls
 * turn(). */
template <int order> struct axis_stencil {
    double weights[order + 2] = {1.0};
    int first = 0, points = 1;

    RP_DEVICE axis_stencil(int dims, rp_gather scheme, int component, int axis, double fraction)
    {
        if (axis > 0 && axis >= dims)
            return;
        const rp_gather gather = rp_is_staggered(dims, component, axis) ? scheme : RP_GATHER_NODAL;
        if (gather == RP_GATHER_GALERKIN)
            rp_staggered_shape(order, RP_GATHER_GALERKIN, fraction, weights);
        else if (gather == RP_GATHER_STAGGERED)
            rp_staggered_shape(order, RP_GATHER_STAGGERED, fraction, weights);
        else
            rp_shape(order, fraction, weights);
        first = rp_staggered_first(gather);
        points = rp_staggered_points(order, gather);
    }

    RP_DEVICE void turn()
    {
        RP_UNROLLED(i, order + 1)
            weights[i] = weights[i + 1];
    }
};

/* If this were inlined, the compiler would find the weights of all components first, and they would spill. */
template <int order>
__device__ __noinline__ double gather_component(int dims, rp_gather gather, int component,
                                                const double *start, int line_stride, int plane_stride,
                                                rp_vec3 fractions)
{
    const axis_stencil<order> x(dims, gather, component, 0, fractions.x),
        y(dims, gather, component, 1, fractions.y);
    axis_stencil<order> z(dims, gather, component, 2, fractions.z);
    start += x.first + y.first * line_stride + z.first * plane_stride;
    double sum = 0.0;
    RP_ROLLED
    for (int k = 0; k < z.points; k++, z.turn(), start += plane_stride) {
        double of_plane = 0.0;
        RP_UNROLLED(j, order + 2) {
            /* A line beyond the stencil has a weight of 0, so it may read the first line instead. */
            const double *line = start + (j < y.points ? j * line_stride : 0);
            double of_line = 0.0;
            RP_UNROLLED(i, order + 2)
                if ((i < order || i < x.points) && (j <= order || j < y.points))
                    of_line += x.weights[i] * __ldg(line + i);
            of_plane += y.weights[j] * of_line;
        }
        sum += z.weights[0] * of_plane;
    }
    return sum;
}

RP_DEVICE void gather_fields(const kick_setup &setup, const rp_site &site, rp_particle_ref particle,
                             double position[3], double gathered[6])
{
    const rp_tiling &tiling = setup.tiling;
    double fractions[3];
    rp_find_position(tiling, site, particle, fractions, position);
    rp_applied_at(&setup.applied, position, setup.time, gathered);
    RP_ROLLED
    for (int c = 0; c < 6; c++) {
        gathered[c] += setup.applied.constant[c];
        if (!setup.fields)
            continue;
        const double *start =
            setup.fields + c * tiling.layout.component_stride + rp_stencil_start(tiling, site);
#define GATHER_AT(order)                                                                                     \
    gather_component<order>(tiling.grid.dims, setup.gather, c, start, tiling.layout.stride[1],               \
                            tiling.layout.stride[2], {fractions[0], fractions[1], fractions[2]})
        gathered[c] += tiling.order == 1   ? GATHER_AT(1)
                       : tiling.order == 2 ? GATHER_AT(2)
                       : tiling.order == 3 ? GATHER_AT(3)
                                           : GATHER_AT(4);
#undef GATHER_AT
    }
}

inline __device__ __noinline__ rp_vec3 momentum_after(const kick_setup &setup, const rp_site &site,
                                                      rp_particle_ref particle)
{
    if (!setup.acts)
        return particle.momentum();
    double position[3], gathered[6];
    gather_fields(setup, site, particle, position, gathered);
    const double share =
        setup.injection_plane.exists
            ? rp_share_past_plane(&setup.injection_plane, setup.time, setup.steps, position[2])
            : 1.0;
    const double kick =
        share * setup.kick * (setup.charge_attribute ? particle[setup.charge_attribute] : 1.0);
    return rp_push_and_radiate(setup.pusher, setup.part, setup.radiation, setup.limits_radiation,
                               particle.momentum(), rp_scale(kick, {gathered[0], gathered[1], gathered[2]}),
                               rp_scale(kick, {gathered[3], gathered[4], gathered[5]}));
}
