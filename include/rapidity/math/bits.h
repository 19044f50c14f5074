/* bits.h: 64 random bits in each lane of an rp_real. Not for single precision. */
#pragma once
#include "rapidity/math/real.h"
#include "rapidity/random.h"

#ifdef RP_VECTORISED
typedef uint64_t rp_bits __attribute__((vector_size(sizeof(rp_real))));

/* For a number below 2^52. AVX2 cannot convert 64-bit integers, so it goes into the mantissa of 2^52. */
RP_HD rp_real rp_real_of_whole(rp_bits number)
{
    return (rp_real)(number | (rp_bits)rp_splat(0x1p52)) - 0x1p52;
}
#else
typedef uint64_t rp_bits;

RP_HD rp_real rp_real_of_whole(rp_bits number)
{
    return (double)number;
}
#endif

RP_HD rp_bits rp_scramble_lanes(rp_bits bits)
{
    RP_UNROLLED(lane, RP_LANES)
        RP_LANE(bits, lane) = rp_scramble(RP_LANE(bits, lane));
    return bits;
}

/* A uniform number in (0, 1), from `width` of the bits, starting at bit `first`. */
RP_HD rp_real rp_variate_from_bits(rp_bits bits, int first, int width)
{
    const uint64_t range = UINT64_C(1) << width;
    return (rp_real_of_whole(bits >> first & (range - 1)) + 0.5) * (1.0 / (double)range);
}
