/* simd.h: rp_real as a vector of the CPU's native width: of doubles, or of floats in a file that is compiled
 * with RP_SINGLE. Include it through real.h. */
#pragma once
#include "rapidity/base.h"
#include "rapidity/math/lanes.h"

#include <math.h>

#if RP_DOUBLE_LANES == 8
#define RP_INTRINSIC(name) _mm512_##name
#elif RP_DOUBLE_LANES == 4
#define RP_INTRINSIC(name) _mm256_##name
#endif
#ifdef RP_INTRINSIC
#include <immintrin.h>
#ifdef RP_SINGLE
#define RP_PACKED(name) RP_INTRINSIC(name##_ps)
#else
#define RP_PACKED(name) RP_INTRINSIC(name##_pd)
#endif
#endif

#ifdef RP_SINGLE
#define RP_LANES RP_SINGLE_LANES
typedef float rp_scalar;
typedef int32_t rp_integer;
#else
#define RP_LANES RP_DOUBLE_LANES
typedef double rp_scalar;
typedef int64_t rp_integer;
#endif

#define RP_LANE(vector, lane) (vector)[lane]
typedef rp_scalar rp_real __attribute__((vector_size(RP_LANES * sizeof(rp_scalar))));
typedef rp_scalar rp_unaligned __attribute__((vector_size(sizeof(rp_real)), aligned(sizeof(rp_scalar))));
/* What a comparison gives: all bits set in a lane where it holds. Also serves as a vector of integers. */
typedef rp_integer rp_mask __attribute__((vector_size(sizeof(rp_real))));

RP_HD rp_real rp_splat(double value)
{
    return (rp_scalar)value - (rp_real){0};
}

RP_HD rp_real rp_sqrt(rp_real value)
{
#ifdef RP_PACKED
    return RP_PACKED(sqrt)(value);
#else
    RP_UNROLLED(lane, RP_LANES)
        value[lane] = (rp_scalar)sqrt(value[lane]);
    return value;
#endif
}

RP_HD rp_real rp_select(rp_mask mask, rp_real if_set, rp_real otherwise)
{
    return (rp_real)(((rp_mask)if_set & mask) | ((rp_mask)otherwise & ~mask));
}

/* shifted[i] = the vector that starts at values + i, for i < count <= 6. It may read 2 * RP_LANES values.
 * Nearly every unaligned load of 64 bytes straddles two cache lines, so there shifts are cheaper. */
RP_HD void rp_load_shifted(const rp_scalar *values, int count, rp_real *shifted)
{
    RP_UNROLLED(i, count)
        shifted[i] = *(const rp_unaligned *)(values + i);
#if RP_DOUBLE_LANES == 8
    if (count > 2) {
        enum { WORDS = sizeof(rp_scalar) / 4 };
        const __m512i low = (__m512i)shifted[0];
        const __m512i high =
            (count - 1) * WORDS <= 8
                ? _mm512_castsi256_si512(_mm256_loadu_si256((const __m256i *)(values + RP_LANES)))
                : _mm512_loadu_si512(values + RP_LANES);
        const __m512i all[] = {low,
                               _mm512_alignr_epi32(high, low, 1 * WORDS),
                               _mm512_alignr_epi32(high, low, 2 * WORDS),
                               _mm512_alignr_epi32(high, low, 3 * WORDS),
                               _mm512_alignr_epi32(high, low, 4 * WORDS),
                               _mm512_alignr_epi32(high, low, 5 * WORDS)};
        RP_UNROLLED(i, count)
            shifted[i] = (rp_real)all[i];
    }
#endif
}

/* Bit l is lane l of the mask. */
RP_HD unsigned rp_mask_bits(rp_mask mask)
{
#if !defined(RP_INTRINSIC)
    unsigned bits = 0;
    RP_UNROLLED(lane, RP_LANES)
        bits |= (unsigned)mask[lane] & 1U << lane;
    return bits;
#elif RP_LANES == 16
    return _mm512_movepi32_mask((__m512i)mask);
#elif RP_DOUBLE_LANES == 8
    return _mm512_movepi64_mask((__m512i)mask);
#elif defined(RP_SINGLE)
    return (unsigned)_mm256_movemask_ps((__m256)mask);
#else
    return (unsigned)_mm256_movemask_pd((__m256d)mask);
#endif
}

/* 0, 1, 2, ... */
RP_HD rp_mask rp_lane_numbers(void)
{
    rp_mask numbers = {0};
    RP_UNROLLED(lane, RP_LANES)
        numbers[lane] = lane;
    return numbers;
}

#ifndef RP_SINGLE
#include "rapidity/math/simd_doubles.h"
#endif
