/* deflection.h: turning a direction by a given angle, towards a random side. */
#pragma once
#include "rapidity/constants.h"
#include "rapidity/math/vec3.h"

/* The change of a unit vector that is deflected by an angle theta, where turn = 1 - cos theta. The azimuth
 * comes from series for the sine and cosine of half of it, which are good to 1e-4 and then normalised. The
 * orthonormal basis is that of Duff et al. (J. Comput. Graph. Tech. 6, 1, 2017). */
RP_HD rp_vec3 rp_turn_of_unit(rp_vec3 unit, rp_real turn, rp_real azimuth_variate)
{
    const rp_real x = RP_PI * (azimuth_variate - 0.5), xx = x * x;
    const rp_real s = x * (1.0 + xx * (-1.0 / 6.0 + xx * (1.0 / 120.0 - xx * (1.0 / 5040.0))));
    const rp_real c = 1.0 + xx * (-0.5 + xx * (1.0 / 24.0 + xx * (-1.0 / 720.0 + xx * (1.0 / 40320.0))));
    const rp_real sign = rp_sign(unit.z), norm = s * s + c * c;
    const rp_real inverse = 1.0 / (norm * (sign + unit.z));
    const rp_real sine = rp_sqrt(turn * (2.0 - turn)) * inverse * (sign + unit.z);
    const rp_real u = sine * (c * c - s * s), v = sine * 2.0 * s * c, along = u * unit.x + v * unit.y;
    const rp_real lost = turn + along * inverse * norm * sign;
    const rp_vec3 change = {u - lost * unit.x, v - lost * unit.y, -turn * unit.z - sign * along};
    return change;
}
