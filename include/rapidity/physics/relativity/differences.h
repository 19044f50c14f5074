/* differences.h: finite differences of order 4 or 6, in units of the spacing. */
#pragma once
#include "rapidity/math/real.h"
#include "rapidity/relativity.h"

/* odd[n - 1] = f(n) - f(-n) and even[n - 1] = f(n) + f(-n) - 2 f(0). The compiler drops unused entries. */
typedef struct {
    rp_real odd[4], even[4];
} rp_differences;

RP_HD void rp_set_differences(rp_differences *along, int n, rp_real above, rp_real below,
                              rp_real twice_centre)
{
    along->odd[n] = above - below;
    along->even[n] = above + below - twice_centre;
}

RP_HD rp_differences rp_differences_at(int order, const double *at, int stride)
{
    rp_differences found = {{rp_splat(0.0)}, {rp_splat(0.0)}};
    const rp_real centre = rp_load_lanes(at);
    RP_UNROLLED(n, 4) {
        const int offset = (n + 1) * stride;
        if (n < rp_z4c_ghosts(order))
            rp_set_differences(&found, n, rp_load_lanes(at + offset), rp_load_lanes(at - offset),
                               2.0 * centre);
    }
    return found;
}

/* The centred stencils below are divided by their first weight, which callers merge with 1 / spacing. */
RP_HD double rp_first_scale(int order)
{
    return order == 4 ? 2.0 / 3.0 : 0.75;
}

RP_HD double rp_second_scale(int order)
{
    return order == 4 ? 4.0 / 3.0 : 1.5;
}

RP_HD rp_real rp_first_difference(int order, const rp_real odd[4])
{
    return order == 4 ? odd[0] - 0.125 * odd[1] : odd[0] - 0.2 * odd[1] + (1.0 / 45.0) * odd[2];
}

RP_HD rp_real rp_second_difference(int order, const rp_real even[4])
{
    return order == 4 ? even[0] - 0.0625 * even[1] : even[0] - 0.1 * even[1] + (1.0 / 135.0) * even[2];
}

RP_HD rp_real rp_first_difference_at(int order, const double *at, int stride)
{
    const rp_differences along = rp_differences_at(order, at, stride);
    return rp_first_difference(order, along.odd);
}

/* Upwind advection, lopsided by one point, is beta times an odd stencil plus |beta| times an even one. The
 * even stencil is that of Kreiss-Oliger dissipation, so one weight serves both terms. */
typedef struct {
    rp_real odd, even;
} rp_advection_weights;

RP_HD rp_advection_weights rp_advection_along(int order, rp_real shift, double dissipation,
                                              double inverse_spacing)
{
    const double odd = order == 4 ? 21.0 / 24.0 : 104.0 / 120.0,
                 even = order == 4 ? 15.0 / 24.0 : 56.0 / 120.0;
    const double damping = dissipation * (order == 4 ? 15.0 / 64.0 : 56.0 / 256.0);
    const rp_advection_weights weights = {odd * inverse_spacing * shift,
                                          even * inverse_spacing * rp_magnitude(shift) +
                                              damping * inverse_spacing};
    return weights;
}

RP_HD rp_real rp_advection(int order, const rp_differences *along, rp_advection_weights weights)
{
    const rp_real *odd = along->odd, *even = along->even;
    if (order == 4)
        return weights.odd * (odd[0] - (6.0 / 21.0) * odd[1] + (1.0 / 21.0) * odd[2]) +
               weights.even * (even[0] - (6.0 / 15.0) * even[1] + (1.0 / 15.0) * even[2]);
    return weights.odd *
               (odd[0] - (32.0 / 104.0) * odd[1] + (8.0 / 104.0) * odd[2] - (1.0 / 104.0) * odd[3]) +
           weights.even * (even[0] - 0.5 * even[1] + (8.0 / 56.0) * even[2] - (1.0 / 56.0) * even[3]);
}
