/* real.h: the number type of pointwise physics. It is a double, or a SIMD vector (simd.h) in a file that
 * defines RP_VECTORISED first. Code on rp_real may not branch on a value: it selects by mask. */
#pragma once
#include "rapidity/base.h"

#include <math.h>

#ifdef RP_VECTORISED
#include "rapidity/math/simd.h"
#else

#define RP_LANES 1
#define RP_LANE(vector, lane) (&(vector))[((void)(lane), 0)]
typedef double rp_scalar; /* of one lane */
typedef double rp_real;
typedef bool rp_mask;

RP_HD rp_real rp_splat(double value)
{
    return value;
}

RP_HD rp_real rp_sqrt(rp_real value)
{
    return sqrt(value);
}

RP_HD rp_real rp_inverse_sqrt(rp_real value)
{
    return 1.0 / sqrt(value);
}

RP_HD rp_real rp_select(rp_mask mask, rp_real if_set, rp_real otherwise)
{
    return mask ? if_set : otherwise;
}

RP_HD rp_real rp_load_lanes(const double *from)
{
    return *from;
}

RP_HD void rp_store_lanes(double *to, rp_real value, int lanes)
{
    (void)lanes;
    *to = value;
}

RP_HD rp_mask rp_not(rp_mask mask)
{
    return !mask;
}

RP_HD bool rp_any(rp_mask mask)
{
    return mask;
}

RP_HD rp_real rp_load_floats(const float *from)
{
    return *from;
}

RP_HD void rp_store_floats(float *to, rp_real values)
{
    *to = (float)values;
}

RP_HD void rp_transpose(const rp_real rows[1])
{
    (void)rows;
}

RP_HD unsigned rp_mask_bits(rp_mask mask)
{
    return mask;
}

RP_HD double rp_least_lane(rp_real values)
{
    return values;
}

RP_HD rp_real rp_magnitude(rp_real value)
{
    return fabs(value);
}

RP_HD rp_real rp_sign(rp_real value)
{
    return copysign(1.0, value);
}
#endif

/* The minimum and maximum of plain doubles, also where rp_real is a vector. They return b if either is NaN.
 * fmin and fmax treat NaN otherwise, which makes them calls on the CPU. */
RP_HD double rp_lesser(double a, double b)
{
    return a < b ? a : b;
}

RP_HD double rp_greater(double a, double b)
{
    return a > b ? a : b;
}

/* The maximum and minimum in each lane. A NaN in `value` stays. */
RP_HD rp_real rp_larger(rp_real value, rp_real least)
{
#ifdef RP_PACKED
    return RP_PACKED(max)(least, value);
#else
    return rp_select(value < least, least, value);
#endif
}

RP_HD rp_real rp_smaller(rp_real value, rp_real most)
{
#ifdef RP_PACKED
    return RP_PACKED(min)(most, value);
#else
    return rp_select(value > most, most, value);
#endif
}
