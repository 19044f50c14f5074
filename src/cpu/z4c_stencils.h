/* z4c_stencils.h: loading the points of a stencil into vectors, each once and with few pointers. */
#pragma once
#include "rapidity/physics/relativity/differences.h"

/* Hides where a value came from. Otherwise gcc loads it again for each use, which nearly doubles the loads.
 */
RP_HD rp_real rp_in_register(rp_real value)
{
#ifdef RP_INTRINSIC
    __asm__("" : "+v"(value));
#endif
    return value;
}

/* The differences up to `reach` points away along y or z. Two pointers walk outwards, since one for each
 * point would spill. */
RP_HD rp_differences rp_differences_across(int reach, const double *at, int64_t stride, rp_real twice_centre)
{
    rp_differences found = {0};
    const double *above = at, *below = at;
    RP_UNROLLED(n, reach) {
        above += stride;
        below -= stride;
        __asm__("" : "+r"(above), "+r"(below));
        rp_set_differences(&found, n, rp_in_register(rp_load_lanes(above)),
                           rp_in_register(rp_load_lanes(below)), twice_centre);
    }
    return found;
}

/* The same along x. It may read a whole vector on either side: with 8 lanes every shifted load straddles two
 * cache lines, so the points are shifted in registers. */
RP_HD rp_differences rp_differences_along_x(int reach, const double *at, rp_real twice_centre)
{
    rp_differences found = {0};
#if RP_LANES == 8
    const __m512i low = (__m512i)rp_in_register(rp_load_lanes(at - RP_LANES)),
                  middle = (__m512i)rp_load_lanes(at), high = (__m512i)rp_load_lanes(at + RP_LANES);
    const __m512i above[] = {_mm512_alignr_epi64(high, middle, 1), _mm512_alignr_epi64(high, middle, 2),
                             _mm512_alignr_epi64(high, middle, 3), _mm512_alignr_epi64(high, middle, 4)};
    const __m512i below[] = {_mm512_alignr_epi64(middle, low, 7), _mm512_alignr_epi64(middle, low, 6),
                             _mm512_alignr_epi64(middle, low, 5), _mm512_alignr_epi64(middle, low, 4)};
    RP_UNROLLED(n, reach)
        rp_set_differences(&found, n, (rp_real)above[n], (rp_real)below[n], twice_centre);
#else
    RP_UNROLLED(n, reach)
        rp_set_differences(&found, n, rp_in_register(rp_load_lanes(at + n + 1)),
                           rp_in_register(rp_load_lanes(at - n - 1)), twice_centre);
#endif
    return found;
}

RP_HD rp_real rp_first_difference_across(int order, const double *at, int64_t stride)
{
    const rp_differences along = rp_differences_across(order / 2, at, stride, rp_splat(0.0));
    return rp_first_difference(order, along.odd);
}

RP_HD rp_real rp_first_difference_along_x(int order, const double *at)
{
    const rp_differences along = rp_differences_along_x(order / 2, at, rp_splat(0.0));
    return rp_first_difference(order, along.odd);
}
