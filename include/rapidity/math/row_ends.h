/* row_ends.h: loads and stores of real or complex numbers from a row that may end within the vector.
 *
 * `count` is the number of entries that are left in the row, and is positive. Nothing past them is touched,
 * and their lanes load as zero. In memory a complex number is its real part followed by its imaginary part.
 */
#pragma once
#include "rapidity/math/complex.h"

RP_HD rp_real rp_load_reals(const double *from, int count)
{
    if (RP_LANES == 1 || count >= RP_LANES)
        return rp_load_lanes(from);
#if RP_LANES == 8
    return _mm512_maskz_loadu_pd((__mmask8)((1U << count) - 1), from);
#elif RP_LANES == 4
    return _mm256_maskload_pd(from, (__m256i)(rp_lane_numbers() < count));
#else
    rp_real first = rp_splat(0.0);
    RP_LANE(first, 0) = *from;
    return first;
#endif
}

#if RP_LANES == 1
RP_HD rp_complex rp_load_complex(const double *from, int count)
{
    (void)count;
    return rp_complex_of(from[0], from[1]);
}

RP_HD void rp_store_complex(double *to, rp_complex number, int count)
{
    (void)count;
    to[0] = number.re;
    to[1] = number.im;
}
#else

/* The lanes of two vectors that part their entries into even and odd ones, and that interleave them again. */
RP_HD rp_complex rp_load_complex(const double *from, int count)
{
    const rp_real low = rp_load_reals(from, 2 * count);
    const rp_real high =
        2 * count > RP_LANES ? rp_load_reals(from + RP_LANES, 2 * count - RP_LANES) : rp_splat(0.0);
    const rp_mask even = 2 * rp_lane_numbers();
    return rp_complex_of(rp_permute(low, high, even), rp_permute(low, high, even + 1));
}

RP_HD void rp_store_complex(double *to, rp_complex number, int count)
{
    const rp_mask pairs = (rp_lane_numbers() >> 1) + (rp_lane_numbers() & 1) * RP_LANES;
    rp_store_lanes(to, rp_permute(number.re, number.im, pairs), 2 * count);
    if (2 * count > RP_LANES)
        rp_store_lanes(to + RP_LANES, rp_permute(number.re, number.im, pairs + RP_LANES / 2),
                       2 * count - RP_LANES);
}
#endif
