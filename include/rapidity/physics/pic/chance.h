/* chance.h: the random number that decides whether a rare process in a strong field befalls a particle. It
 * is cheap, so a launcher can leave out, in SIMD vectors, the particles whose fields are too weak for it. */
#pragma once
#include "rapidity/math/bits.h"

/* Tier k has the variates from 2^-(k + 1) to 2^-k. */
enum { RP_CHANCE_TIERS = 53 };

/* A uniform number in (0, 1): number `id` of the SplitMix64 sequence that starts at `salt`. */
RP_HD rp_real rp_chance_variate(rp_bits id, uint64_t salt)
{
    return rp_variate_from_bits(rp_scramble_lanes(id * RP_GOLDEN_STEP + salt), 12, 52);
}
