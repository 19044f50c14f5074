/* motion.cuh: the step of one particle, as the push and the deposition both see it. */
#pragma once
#include "store.cuh"

/* v / c along the grid axes, followed by the axes that the grid lacks. All three are NaN if gamma is not
 * finite. */
template <int dims> RP_DEVICE void rp_grid_velocity(double rest_energy, rp_vec3 u, double velocity[3])
{
    const double gamma_squared = rest_energy * rest_energy + rp_dot(u, u);
    const rp_vec3 v = rp_scale(isfinite(gamma_squared) ? rsqrt(gamma_squared) : (double)NAN, u);
    const double components[3] = {v.x, v.y, v.z};
    RP_UNROLLED(axis, 3)
        velocity[axis] = components[rp_component_along(dims, axis)];
}
