/* footprint.cuh: the current or the charge of one particle on the points around it (see current.h).
 *
 * A component is named by the grid axis `along` which it points; axes past dims take the remaining ones. The
 * charge is a last component, whose flux is the shape itself. */
#pragma once
#include "motion.cuh"

enum rp_deposit_source {
    RP_ESIRKEPOV_CURRENT = RP_DEPOSIT_ESIRKEPOV,
    RP_DIRECT_CURRENT = RP_DEPOSIT_DIRECT,
    RP_CHARGE,
};

struct rp_deposit_setup {
    double *components[3]; /* by axis */
    double courant[3], drift[3];
    rp_deposit_style style;
    /* The deposit of a unit weight along each axis: Esirkepov's `charge` of current.h, the current at the
     * speed of light for direct deposition, or the charge. */
    double scale[3];
    const double *charge_states; /* by place, or NULL */
    bool moves; /* the current is that of the step just made, and the charge is where the next one ends */
};

template <int dims, int order, rp_deposit_source source> struct rp_footprint {
    static constexpr int first_component = source == RP_CHARGE ? 2 : 0;
    static constexpr bool has_spread = source == RP_ESIRKEPOV_CURRENT && dims > 1;

    rp_current_factors factors[3];
    int start[3]; /* of their points, from the node at which the bin's stencils start */

    RP_HD constexpr int points(int axis)
    {
        return axis < dims ? order + 2 : 1;
    }

    /* A gap in the store deposits nothing. Nor does a particle whose motion is not finite, which the step
     * reports. */
    RP_DEVICE rp_footprint(const rp_deposit_setup &setup, const rp_particle_state &particle)
        : factors(), start()
    {
        double velocity[3] = {}, weight = particle.weight;
        if (source != RP_CHARGE || setup.moves)
            rp_grid_velocity<dims>(rp_rest_energy(false), particle.momentum, velocity);
        const bool counts = particle.place != RP_NOBODY && isfinite(velocity[0]);
        if (setup.charge_states && counts)
            weight *= setup.charge_states[particle.place];
        RP_UNROLLED(axis, 3)
            set_axis(setup, axis, counts ? particle.fractions[axis] : 0.0, counts ? velocity[axis] : 0.0,
                     counts ? setup.scale[axis] * weight : 0.0);
    }

    /* Whether the footprint reaches at most one point beyond its bin's stencil, as it does in any step of
     * under a cell. */
    RP_DEVICE bool is_near() const
    {
        bool holds = true;
        RP_UNROLLED(axis, dims) {
            if (source == RP_DIRECT_CURRENT)
                holds = holds && (start[axis] >= -1 || factors[axis].flux[0] == 0.0);
            else if (source == RP_CHARGE)
                holds = holds && start[axis] >= -1 && start[axis] <= 1;
        }
        return holds;
    }

    /* Adds the footprint to the grid atomically. `node` is the index of the node at which the bin's stencils
     * start. */
    RP_DEVICE void scatter(const rp_deposit_setup &setup, int64_t node, const rp_strides &strides) const
    {
        RP_UNROLLED(axis, dims)
            node += (int64_t)start[axis] * strides.axis[axis];
        if constexpr (first_component == 0) {
            scatter_component<0>(setup.components[0] + node, strides);
            scatter_component<1>(setup.components[1] + node, strides);
        }
        scatter_component<2>(setup.components[2] + node, strides);
    }

  private:
    RP_DEVICE void set_axis(const rp_deposit_setup &setup, int axis, double fraction, double velocity,
                            double charge)
    {
        rp_current_factors &own = factors[axis];
        const double move = setup.courant[axis] * velocity;
        if (axis >= dims) {
            own.mean[0] = 1.0;
            own.flux[0] = source == RP_CHARGE ? charge : charge * velocity;
            return;
        }
        if constexpr (source == RP_ESIRKEPOV_CURRENT) {
            start[axis] = fraction < 0.0 ? -1 : 0;
            rp_esirkepov_across_bins(order, setup.style, fraction - move, fraction, charge, &own);
            /* Without a crossing, the last flux is only round-off. */
            own.flux[order] = own.mean[order + 1] == 0.0 ? 0.0 : own.flux[order];
        } else if constexpr (source == RP_DIRECT_CURRENT) {
            const double middle = fraction - 0.5 * (move - setup.drift[axis]);
            const int bins = (middle >= 1.0 ? 1 : 0) - (middle < 0.0 ? 1 : 0);
            start[axis] = bins - 1;
            rp_direct_factors(order, setup.style, middle - bins, charge * velocity, &own);
            RP_UNROLLED(i, order + 1)
                own.mean[order + 1 - i] = own.mean[order - i];
            own.mean[0] = 0.0;
        } else {
            const double end = setup.moves ? (fraction - setup.drift[axis]) + move : fraction;
            const double bins = fmin(fmax(floor(end), -2.0), 2.0);
            start[axis] = (int)bins;
            rp_shape(order, end - bins, own.mean);
            RP_UNROLLED(i, order + 1)
                own.flux[i] = charge * own.mean[i];
        }
    }

    template <int along> RP_DEVICE double at(int i, int j, int k) const
    {
        constexpr int b = (along + 1) % 3, c = (along + 2) % 3;
        const int point[3] = {i, j, k};
        double across = factors[b].mean[point[b]] * factors[c].mean[point[c]];
        if constexpr (has_spread && b < dims && c < dims)
            across += factors[b].spread[point[b]] * factors[c].spread[point[c]];
        return factors[along].flux[point[along]] * across;
    }

    /* The factors are rotated through their first element, so that the loops can stay rolled without indexing
     * registers at run time. */
    template <int along> RP_DEVICE void scatter_component(double *first, const rp_strides &strides) const
    {
        rp_footprint turned = *this;
        RP_ROLLED
        for (int k = 0; k < points(2); k++, turned.template turn<2>()) {
            RP_ROLLED
            for (int j = 0; j < points(1); j++, turned.template turn<1>()) {
                RP_UNROLLED(i, points(0))
                    rp_add_unless_zero(first + (i + j * strides.axis[1] + k * strides.axis[2]),
                                       turned.template at<along>(i, 0, 0));
            }
        }
    }

    template <int axis> RP_DEVICE void turn()
    {
        const rp_current_factors before = factors[axis];
        RP_UNROLLED(i, points(axis)) {
            factors[axis].flux[i] = before.flux[(i + 1) % points(axis)];
            factors[axis].mean[i] = before.mean[(i + 1) % points(axis)];
            factors[axis].spread[i] = before.spread[(i + 1) % points(axis)];
        }
    }
};
