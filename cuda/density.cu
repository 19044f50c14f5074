/* density.cu: counts of particles, and their charge. */
#include "motion.cuh"
#include "pic.cuh"

static __global__ void count_per_patch(rp_tiling tiling, rp_store store, rp_counter *counts)
{
    const rp_span span = store.span(rp_thread_number());
    rp_add_by_warp(counts, tiling.corners[span.cell / RP_BLOCK].patch, (rp_counter)span.count);
}

void rp_cuda_count(rp_pic *pic, int species, int64_t *counts)
{
    const rp_store &store = pic->species[species].store;
    const int64_t patches = pic->tiling.patch_count;
    rp_counter *sums = rp_cuda_zeroed_scratch<rp_counter>(pic, patches);
    rp_launch(count_per_patch, store.span_count(), pic->tiling, store, sums);
    rp_cuda_copy(counts, sums, (size_t)patches * sizeof *counts, cudaMemcpyDeviceToHost);
}

namespace
{

struct charge_setup {
    double *density;
    double scale;
    double courant[3], drift[3];
    int level;
    bool ahead;
};

/* One particle's shape, on `planes` planes from `first_plane` on. */
template <int dims, int order, int planes> struct charge_shape {
    double along[order + 1], lines[order + 1], across[planes];
    int offset = 0; /* from the stencil of its bin */

    /* Motion that is not finite has no charge; the step reports it. */
    RP_DEVICE charge_shape(const charge_setup &setup, const rp_strides &strides, rp_particle particle,
                           int first_plane)
    {
        double velocity[3] = {0.0, 0.0, 0.0}, weights[3][order + 1] = {{1.0}, {1.0}, {1.0}};
        if (setup.ahead)
            rp_grid_velocity<dims>(rp_rest_energy(false), particle.momentum(), velocity);
        const bool is_finite = isfinite(velocity[0]);
        RP_UNROLLED(axis, dims) {
            double fraction = is_finite ? particle[RP_FRACTION + axis] : 0.0;
            if (setup.ahead && is_finite) {
                fraction = (fraction - setup.drift[axis]) + setup.courant[axis] * velocity[axis];
                const double bins = fmin(fmax(floor(fraction), -2.0), 2.0);
                fraction -= bins;
                offset += (int)bins * strides.axis[axis];
            }
            rp_shape(order, fraction, weights[axis]);
        }
        const double charge = is_finite ? setup.scale * particle.charged_weight(setup.level) : 0.0;
        RP_UNROLLED(k, planes)
            across[k] = 0.0;
        RP_UNROLLED(i, order + 1) {
            along[i] = charge * weights[0][i];
            lines[i] = weights[1][i];
            RP_UNROLLED(k, planes)
                across[k] = i == first_plane + k ? weights[2][i] : across[k];
        }
    }
};

/* A thread sums the particles of its cell in registers, and so touches each point once. A loose particle has
 * a thread of its own, which is the plain atomic deposit. Wide stencils take a pass for each plane. */
template <int dims, int order>
__global__ void deposit_charge(rp_tiling tiling, rp_store store, charge_setup setup)
{
    constexpr int lines = dims > 1 ? order + 1 : 1, all_planes = dims > 2 ? order + 1 : 1;
    constexpr int planes = order > 2 ? 1 : all_planes;
    const rp_span span = store.span(rp_thread_number());
    if (span.count == 0)
        return;
    const rp_strides strides = rp_strides_of(tiling.layout);
    double *start = setup.density + rp_stencil_start(tiling, rp_site_of(tiling, span.cell));
    RP_ROLLED for (int first_plane = 0; first_plane < all_planes;
                   first_plane += planes, start += strides.axis[2])
    {
        double sums[planes][lines][order + 1] = {};
        RP_ROLLED for (int slot = 0; slot < span.count; slot++)
        {
            const charge_shape<dims, order, planes> shape(setup, strides, span[slot], first_plane);
            RP_UNROLLED(k, planes)
                RP_UNROLLED(j, lines)
                    RP_UNROLLED(i, order + 1) {
                        const double term = shape.across[k] * shape.lines[j] * shape.along[i];
                        if (shape.offset == 0)
                            sums[k][j][i] += term;
                        else
                            atomicAdd(&start[shape.offset + i + j * strides.axis[1] + k * strides.axis[2]],
                                      term);
                    }
        }
        RP_UNROLLED(k, planes)
            RP_UNROLLED(j, lines)
                RP_UNROLLED(i, order + 1)
                    if (sums[k][j][i] != 0.0)
                        atomicAdd(&start[i + j * strides.axis[1] + k * strides.axis[2]], sums[k][j][i]);
    }
}

template <int dims, int order, int /*scheme*/> struct charge_variant {
    static void launch(const rp_tiling &tiling, const rp_store &store, const charge_setup &setup)
    {
        rp_launch(deposit_charge<dims, order>, store.span_count(), tiling, store, setup);
    }
};

} // namespace

void rp_cuda_deposit_charge(rp_pic *pic, const double *scales, bool ahead, double *density)
{
    const rp_pic_model *model = pic->model;
    charge_setup setup = {};
    setup.density = density;
    for (int axis = 0; axis < 3; axis++) {
        setup.courant[axis] = model->courant[axis];
        setup.drift[axis] = model->drift[axis];
    }
    for (int species = 0; species < model->species_count; species++) {
        setup.scale = scales[species];
        setup.level = model->species[species].level;
        setup.ahead = ahead && model->species[species].pushed;
        if (setup.scale != 0.0)
            rp_launch_variant<charge_variant, 0>(pic->tiling, 0, pic->species[species].store, setup);
    }
}
