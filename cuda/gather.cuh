/* gather.cuh: interpolating Ex .. Bz to particles, with the stencil fixed at compile time. */
#pragma once
#include "motion.cuh"

/* Serves `batch` particles of one cell at once, so that each field value is read once for all of them. */
template <int dims, int order, rp_gather gather, int batch> class rp_interpolator
{
  public:
    RP_DEVICE void set_fractions(int particle, const double fractions[dims])
    {
        RP_UNROLLED(axis, dims) {
            rp_shape(order, fractions[axis], weights[particle][axis][0]);
            rp_staggered_shape(order, gather, fractions[axis], weights[particle][axis][1]);
        }
    }

    /* Adds to felt[particle][component]. `start` is Ex at the node from which stencils are counted. */
    RP_DEVICE void add_fields(const double *start, const rp_strides &strides, bool lacks_b,
                              double felt[batch][6]) const
    {
        add_component<0>(start, strides, felt);
        add_component<1>(start, strides, felt);
        add_component<2>(start, strides, felt);
        if (lacks_b)
            return;
        add_component<3>(start, strides, felt);
        add_component<4>(start, strides, felt);
        add_component<5>(start, strides, felt);
    }

  private:
    double weights[batch][dims][2][RP_MAX_STENCIL]; /* [particle][axis][staggered][point] */

    template <int component>
    RP_DEVICE void add_component(const double *start, const rp_strides &strides, double felt[batch][6]) const
    {
        double sums[batch];
        sum_along<component, dims - 1>(start + component * strides.component, strides, sums);
        RP_UNROLLED(particle, batch)
            felt[particle][component] += sums[particle];
    }

    /* The weighted sum over the axes up to `axis`. */
    template <int component, int axis>
    RP_DEVICE void sum_along(const double *start, const rp_strides &strides, double sums[batch]) const
    {
        if constexpr (axis < 0) {
            const double value = *start;
            RP_UNROLLED(particle, batch)
                sums[particle] = value;
        } else {
            const bool staggered = rp_is_staggered(dims, component, axis);
            const int first = staggered ? rp_staggered_first(gather) : 0;
            const int points = staggered ? rp_staggered_points(order, gather) : order + 1;
            RP_UNROLLED(point, points) {
                double inner[batch];
                sum_along<component, axis - 1>(start + (ptrdiff_t)(first + point) * strides.axis[axis],
                                               strides, inner);
                RP_UNROLLED(particle, batch) {
                    const double term = weights[particle][axis][staggered][point] * inner[particle];
                    sums[particle] = point == 0 ? term : sums[particle] + term;
                }
            }
        }
    }
};
