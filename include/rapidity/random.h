/* random.h: counter-based random numbers (Philox; Salmon et al., SC 2011). A draw depends on the seed, on
 * what it is for and on its number, and never on the rank or thread that makes it. */
#pragma once
#include "rapidity/base.h"
#include "rapidity/constants.h"

#include <Random123/philox.h>
#include <math.h>

#define RP_GOLDEN_STEP UINT64_C(0x9e3779b97f4a7c15)

/* A one-to-one hash of 64 bits: the finaliser of SplitMix64 (Steele, Lea and Flood, OOPSLA 2014), whose state
 * advances by RP_GOLDEN_STEP. */
RP_HD uint64_t rp_scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

typedef struct {
    double value[4];
} rp_draws;

/* Four independent numbers in (0, 1). */
RP_HD rp_draws rp_draw(philox4x64_key_t key, philox4x64_ctr_t counter)
{
    const philox4x64_ctr_t bits = philox4x64(counter, key);
    rp_draws draws;
    RP_UNROLLED(i, 4)
        draws.value[i] = ((double)(int64_t)(bits.v[i] >> 12) + 0.5) * 0x1p-52;
    return draws;
}

/* Turns four uniform numbers into standard normal ones, by the Box-Muller transform. */
RP_HD rp_draws rp_to_normal(rp_draws draws)
{
    for (int i = 0; i < 4; i += 2) {
        const double radius = sqrt(-2.0 * log(draws.value[i]));
        const double angle = 2.0 * RP_PI * draws.value[i + 1];
        draws.value[i] = radius * cos(angle);
        draws.value[i + 1] = radius * sin(angle);
    }
    return draws;
}

/* `subject` is what the numbers are for, such as a particle's id, and `use` tells that subject's draws
 * apart. */
RP_HD rp_draws rp_uniform(uint64_t seed, uint64_t subject, uint64_t use)
{
    const philox4x64_ctr_t counter = {{subject, use, 0, 0}};
    const philox4x64_key_t key = {{seed, 0}};
    return rp_draw(key, counter);
}

RP_HD rp_draws rp_normal(uint64_t seed, uint64_t subject, uint64_t use)
{
    return rp_to_normal(rp_uniform(seed, subject, use));
}
