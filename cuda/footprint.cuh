/* footprint.cuh: the current of one particle on the points around it (see current.h).
 *
 * A component is named by the grid axis `along` which it points; axes past dims take the remaining ones. */
#pragma once
#include "motion.cuh"

struct rp_deposit_setup {
    double *current;
    double courant[3], drift[3];
    rp_deposit_style style;
    /* Per unit of weight and per axis: Esirkepov's `charge`, or else the current at the speed of light. */
    double scale[3];
    int level;
};

/* A particle after its move. Its earlier position is traced back from this. */
template <int dims> struct rp_moved_particle {
    rp_vec3 momentum;
    double weight;
    double fractions[dims];

    RP_DEVICE rp_moved_particle(rp_particle particle, int level)
        : momentum(particle.momentum()), weight(particle.charged_weight(level))
    {
        RP_UNROLLED(axis, dims)
            fractions[axis] = particle[RP_FRACTION + axis];
    }
};

/* Without `may_cross` the particle must have stayed in its bin, and the stencil is the same for all such. */
template <int dims, int order, rp_deposit deposit, bool may_cross> class rp_footprint
{
  public:
    RP_HD constexpr int points(int along, int axis)
    {
        if (axis >= dims)
            return 1;
        if (deposit == RP_DEPOSIT_DIRECT)
            return order + (axis == along ? 2 : 1);
        return order + (axis == along ? 0 : 1) + (may_cross ? 1 : 0);
    }

    /* The first point along an axis, from the node at which the bin's stencils start, but for `shift`. */
    RP_HD constexpr int first_point(int along, int axis)
    {
        return deposit == RP_DEPOSIT_DIRECT && axis == along && axis < dims ? -1 : 0;
    }

    RP_DEVICE rp_footprint(const rp_deposit_setup &setup, const rp_moved_particle<dims> &particle)
    {
        double velocity[3];
        rp_grid_velocity<dims>(rp_rest_energy(false), particle.momentum, velocity);
        RP_UNROLLED(axis, 3) {
            const double charge = setup.scale[axis] * particle.weight;
            shift[axis] = 0;
            if (axis < dims) {
                set_axis(setup, axis, particle.fractions[axis], velocity[axis], charge);
            } else {
                factors[axis].mean[0] = 1.0;
                factors[axis].flux[0] = charge * velocity[axis];
            }
        }
    }

    template <int along> RP_DEVICE double at(int i, int j, int k) const
    {
        constexpr int b = (along + 1) % 3, c = (along + 2) % 3;
        const int point[3] = {i, j, k};
        double across = factors[b].mean[point[b]] * factors[c].mean[point[c]];
        if constexpr (deposit == RP_DEPOSIT_ESIRKEPOV && b < dims && c < dims)
            across += factors[b].spread[point[b]] * factors[c].spread[point[c]];
        return factors[along].flux[point[along]] * across;
    }

    /* Adds one component atomically. `start` is its value at the node at which the bin's stencils start. */
    template <int along> RP_DEVICE void scatter(double *start, const rp_strides &strides) const
    {
        RP_UNROLLED(axis, dims)
            start += (ptrdiff_t)(shift[axis] + first_point(along, axis)) * strides.axis[axis];
        rp_footprint rest = *this;
        RP_ROLLED
        for (int k = 0; k < points(along, 2); k++) {
            RP_UNROLLED(j, points(along, 1)) {
                RP_UNROLLED(i, points(along, 0)) {
                    const double term = rest.template at<along>(i, j, 0);
                    if (term != 0.0)
                        atomicAdd(start + (i + j * strides.axis[1] + k * strides.axis[2]), term);
                }
            }
            rest.template drop_first_plane<along>();
        }
    }

  private:
    rp_current_factors factors[3];
    int shift[3]; /* of the whole stencil: -1, 0 or 1, whatever the fractions are */

    RP_DEVICE void set_axis(const rp_deposit_setup &setup, int axis, double to, double velocity,
                            double charge)
    {
        const double courant = setup.courant[axis];
        if constexpr (deposit == RP_DEPOSIT_DIRECT) {
            const double middle = to - 0.5 * (courant * velocity - setup.drift[axis]);
            if (may_cross)
                shift[axis] = (middle >= 1.0 ? 1 : 0) - (middle < 0.0 ? 1 : 0);
            rp_direct_factors(order, setup.style, middle - shift[axis], charge * velocity, &factors[axis]);
        } else if constexpr (may_cross) {
            shift[axis] = to < 0.0 ? -1 : 0;
            rp_esirkepov_across_bins(order, setup.style, to - courant * velocity, to, charge, &factors[axis]);
        } else {
            rp_esirkepov_within_bin(order, setup.style, to - courant * velocity, to, charge, &factors[axis]);
        }
    }

    /* Lets a loop over planes stay rolled without indexing registers at run time. */
    template <int along> RP_DEVICE void drop_first_plane()
    {
        rp_current_factors &last = factors[2];
        RP_UNROLLED(k, points(along, 2) - 1) {
            if (along == 2) {
                last.flux[k] = last.flux[k + 1];
            } else {
                last.mean[k] = last.mean[k + 1];
                if (deposit == RP_DEPOSIT_ESIRKEPOV)
                    last.spread[k] = last.spread[k + 1];
            }
        }
    }
};
