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
typedef uint32_t rp_word;
#else
#define RP_LANES RP_DOUBLE_LANES
typedef double rp_scalar;
typedef int64_t rp_integer;
typedef uint64_t rp_word;
#endif

#define RP_LANE(vector, lane) (vector)[lane]
typedef rp_scalar rp_real __attribute__((vector_size(RP_LANES * sizeof(rp_scalar))));
typedef rp_scalar rp_unaligned __attribute__((vector_size(sizeof(rp_real)), aligned(sizeof(rp_scalar))));
/* What a comparison gives: all bits set in a lane where it holds. Also serves as a vector of integers. */
typedef rp_integer rp_mask __attribute__((vector_size(sizeof(rp_real))));
typedef rp_word rp_words __attribute__((vector_size(sizeof(rp_real))));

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

/* Good to one unit in the last place, for a finite positive value. With AVX-512, refining the estimate of 14
 * bits by the series of (1 - e)^(-1/2) takes a third of the time of a root and a division. */
RP_HD rp_real rp_inverse_sqrt(rp_real value)
{
#if RP_DOUBLE_LANES == 8
    const rp_real estimate = RP_PACKED(rsqrt14)(value), e = 1.0 - value * estimate * estimate;
    const rp_real series =
        sizeof(rp_scalar) == sizeof(float) ? 0.5 + 0.375 * e : 0.5 + e * (0.375 + 0.3125 * e);
    return estimate + estimate * e * series;
#else
    return 1.0 / rp_sqrt(value);
#endif
}

RP_HD rp_real rp_select(rp_mask mask, rp_real if_set, rp_real otherwise)
{
#if RP_DOUBLE_LANES == 8 /* gcc 12 would take two instructions, one after the other */
    if (!__builtin_constant_p(if_set[0]) && !__builtin_constant_p(otherwise[0]))
        return (rp_real)_mm512_ternarylogic_epi64((__m512i)mask, (__m512i)if_set, (__m512i)otherwise, 0xCA);
#endif
    return (rp_real)(((rp_mask)if_set & mask) | ((rp_mask)otherwise & ~mask));
}

RP_HD rp_real rp_floor(rp_real value)
{
#if RP_DOUBLE_LANES == 8
    return RP_PACKED(roundscale)(value, _MM_FROUND_FLOOR);
#elif defined(RP_PACKED)
    return RP_PACKED(round)(value, _MM_FROUND_FLOOR);
#else
    RP_UNROLLED(lane, RP_LANES)
        value[lane] = (rp_scalar)floor(value[lane]);
    return value;
#endif
}

/* Converts whole numbers below 2^22 to integers. Adding the offset leaves them in the low bits. */
RP_HD rp_mask rp_whole_numbers(rp_real value)
{
    const rp_real offset = rp_splat(sizeof(rp_scalar) == sizeof(float) ? 0x1.8p23 : 0x1.8p52);
    return (rp_mask)((rp_words)(value + offset) - (rp_words)offset);
}

/* 0, 1, 2, ... */
RP_HD rp_mask rp_lane_numbers(void)
{
    rp_mask numbers = {0};
    RP_UNROLLED(lane, RP_LANES)
        numbers[lane] = lane;
    return numbers;
}

/* Lane l of the result is lane places[l] of `low`, or of `high` if that place is past the last lane. */
RP_HD rp_real rp_permute(rp_real low, rp_real high, rp_mask places)
{
#ifdef __clang__
    rp_real result = {0};
    RP_UNROLLED(lane, RP_LANES)
        result[lane] = (places[lane] < RP_LANES ? low : high)[places[lane] % RP_LANES];
    return result;
#else
    return __builtin_shuffle(low, high, places);
#endif
}

/* Transposes the square matrices that lie side by side in `count` rows, by swapping their off-diagonal blocks
 * of side 1, 2, 4 and 8 in turn. */
RP_HD void rp_transpose_squares(rp_real *rows, int count)
{
    RP_UNROLLED(level, __builtin_ctz((unsigned)count)) {
        const int side = 1 << level;
        const rp_mask lanes = rp_lane_numbers(), low = lanes + (((lanes & side) != 0) & (RP_LANES - side));
        RP_UNROLLED(row, count)
            if (!(row & side)) {
                const rp_real a = rows[row], b = rows[row + side];
                rows[row] = rp_permute(a, b, low);
                rows[row + side] = rp_permute(a, b, low + side);
            }
    }
}

RP_HD void rp_transpose(rp_real rows[RP_LANES])
{
    rp_transpose_squares(rows, RP_LANES);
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

#ifndef RP_SINGLE
#include "rapidity/math/simd_doubles.h"
#endif
