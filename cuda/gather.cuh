/* gather.cuh: interpolating Ex .. Bz to a particle, with the stencil fixed at compile time. */
#pragma once
#include "motion.cuh"

#include <cuda_pipeline_primitives.h>

template <int dims, int order, rp_gather gather> class rp_interpolator
{
  public:
    RP_DEVICE explicit rp_interpolator(const double fractions[3])
    {
        RP_UNROLLED(axis, dims) {
            rp_shape(order, fractions[axis], weights[axis][0]);
            rp_staggered_shape(order, gather, fractions[axis], weights[axis][1]);
        }
    }

    /* Adds the fields to `gathered`. `start` is Ex at the node from which stencils are counted. */
    RP_DEVICE void add_fields(const double *start, const rp_strides &strides, bool lacks_b,
                              double gathered[6]) const
    {
        add_components<0, 1, 2>(start, strides, gathered);
        if (!lacks_b)
            add_components<3, 4, 5>(start, strides, gathered);
    }

  private:
    double weights[dims][2][RP_MAX_STENCIL]; /* [axis][staggered][point] */

    template <int... component>
    RP_DEVICE void add_components(const double *start, const rp_strides &strides, double gathered[6]) const
    {
        ((gathered[component] +=
          sum_along<component, dims - 1>(start + component * strides.component, strides)),
         ...);
    }

    /* The weighted sum over the axes up to `axis`. */
    template <int component, int axis>
    RP_DEVICE double sum_along(const double *start, const rp_strides &strides) const
    {
        if constexpr (axis < 0) {
            return *start;
        } else {
            const bool staggered = rp_is_staggered(dims, component, axis);
            const int first = staggered ? rp_staggered_first(gather) : 0;
            const int points = staggered ? rp_staggered_points(order, gather) : order + 1;
            double sum = 0.0;
            RP_UNROLLED(point, points) {
                const double *next = start + (ptrdiff_t)(first + point) * strides.axis[axis];
                const double term =
                    weights[axis][staggered][point] * sum_along<component, axis - 1>(next, strides);
                sum = point == 0 ? term : sum + term;
            }
            return sum;
        }
    }
};

/* The fields that the particles of a tile gather from, in shared memory. */
template <int dims, int order, rp_gather gather> class rp_field_tile
{
    static constexpr int below = order / 2 + (gather == RP_GATHER_STAGGERED ? 1 : 0), above = (order + 1) / 2;
    static constexpr int group = rp_group_side(order), banks = 16;
    /* Of the last two axes, the one that needs less padding varies faster. */
    static constexpr int inner = dims == 3 && group < 4 ? 2 : 1, outer = 3 - inner;

    RP_HD constexpr int side(int axis)
    {
        return axis < dims ? rp_cuda_tile_side(dims, order, axis) + below + above : 1;
    }

    /* The padding puts consecutive cells in consecutive banks of shared memory. */
    RP_HD constexpr int padded(int axis, int least)
    {
        const int wanted = axis == 1 ? group : group * group;
        return axis < dims ? least + (banks + wanted - least % banks) % banks : least;
    }

    RP_HD constexpr int stride(int axis)
    {
        const int inner_stride = padded(inner, 6 * side(0));
        return axis == 0 ? 1 : axis == inner ? inner_stride : padded(outer, inner_stride * side(inner));
    }

  public:
    RP_HD constexpr int bytes()
    {
        return stride(outer) * side(outer) * (int)sizeof(double);
    }

    RP_HD constexpr rp_strides strides()
    {
        return {{stride(0), stride(1), stride(2)}, side(0)};
    }

    /* The counterpart of rp_stencil_start. */
    static RP_DEVICE const double *stencil_start(uint32_t cell)
    {
        int index = 0;
        RP_UNROLLED(axis, dims)
            index += (rp_offset_in_tile(dims, order, axis, cell) + below - order / 2) * stride(axis);
        return rp_shared_memory + index;
    }

    /* The block copies what the patch's bins can reach, in 3D only between the first and the last occupied
     * group. `groups` is the tile's entry in tile_groups. */
    static RP_DEVICE void start_loading(const rp_tiling &tiling, rp_site corner, uint32_t groups,
                                        const double *fields, bool lacks_b)
    {
        const int *points = tiling.patches[corner.patch].points;
        const int width = points[0] - corner.bin[0] + below + above,
                  height = points[1] - corner.bin[1] + below + above;
        const int first_plane = dims == 3 ? (__ffs((int)groups) - 1) / 2 : 0;
        const int end_plane = dims == 3 ? (RP_WARP + 1 - __clz((int)groups)) / 2 + below + above : 1;
        const double *start = fields + rp_field_index(&tiling.layout, corner.patch, corner.bin[0] - below,
                                                      corner.bin[1] - below, corner.bin[2] - below);
        constexpr int plane = side(0) * side(1);
        for (int point = first_plane * plane + (int)threadIdx.x; point < end_plane * plane;
             point += RP_BLOCK) {
            const int i = point % side(0), j = point / side(0) % side(1), k = point / plane;
            if (i >= width || j >= height)
                continue;
            const double *from = start + (i + j * tiling.layout.stride[1] + k * tiling.layout.stride[2]);
            RP_UNROLLED(c, 6)
                if (c < 3 || !lacks_b)
                    __pipeline_memcpy_async(
                        &rp_shared_memory[i + c * side(0) + j * stride(1) + k * stride(2)],
                        from + c * tiling.layout.component_stride, sizeof(double));
        }
        __pipeline_commit();
    }

    static RP_DEVICE void finish_loading()
    {
        __pipeline_wait_prior(0);
        __syncthreads();
    }
};
