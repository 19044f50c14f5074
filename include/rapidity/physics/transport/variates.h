/* variates.h: a track's random numbers, which depend only on the seed, its id and its count of draws. */
#pragma once
#include "rapidity/physics/transport/track_lanes.h"
#include "rapidity/random.h"

/* Seven rounds pass BigCrush (Salmon et al., SC 2011). */
enum { RP_PHILOX_ROUNDS = 7 };

/* Four words of 32 bits. */
typedef struct {
    rp_words at[4];
} rp_random_bits;

#ifdef RP_VECTORISED

/* The 64-bit product of the low 32 bits of each operand. */
RP_HD rp_words rp_wide_product(rp_words words, uint64_t factor)
{
#if RP_LANES == 8
    return (rp_words)_mm512_mul_epu32((__m512i)words, _mm512_set1_epi64((long long)factor));
#elif defined(__AVX2__)
    return (rp_words)_mm256_mul_epu32((__m256i)words, _mm256_set1_epi64x((long long)factor));
#else
    return (words & UINT32_MAX) * factor;
#endif
}

/* Random123's philox4x32, rewritten for vectors. The high halves of the words are masked only at the end. */
RP_HD rp_random_bits rp_philox(uint64_t seed, rp_words id, rp_words draws)
{
    rp_random_bits bits = {{id, id >> 32, draws, {0}}};
    RP_UNROLLED(round, RP_PHILOX_ROUNDS) {
        const rp_words low = rp_wide_product(bits.at[0], PHILOX_M4x32_0),
                       high = rp_wide_product(bits.at[2], PHILOX_M4x32_1);
        bits =
            (rp_random_bits){{high >> 32 ^ bits.at[1] ^ (seed + (uint64_t)round * PHILOX_W32_0), high,
                              low >> 32 ^ bits.at[3] ^ ((seed >> 32) + (uint64_t)round * PHILOX_W32_1), low}};
    }
    RP_UNROLLED(i, 4)
        bits.at[i] &= UINT32_MAX;
    return bits;
}

#else

RP_HD rp_random_bits rp_philox(uint64_t seed, rp_words id, rp_words draws)
{
    const philox4x32_ctr_t counter = {{(uint32_t)id, (uint32_t)(id >> 32), (uint32_t)draws, 0}};
    const philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
    const philox4x32_ctr_t drawn = philox4x32_R(RP_PHILOX_ROUNDS, counter, key);
    const rp_random_bits bits = {{drawn.v[0], drawn.v[1], drawn.v[2], drawn.v[3]}};
    return bits;
}

#endif

/* The bits of the draw that comes `later` after the next one. The count of draws does not advance. */
RP_HD rp_random_bits rp_bits_ahead(const rp_world *world, rp_track_lanes tracks, int later)
{
    rp_words ids = rp_words_of(rp_splat(0.0)), draws = ids;
    RP_EACH_LANE(lane) {
        RP_LANE(ids, lane) = rp_track_in(tracks, lane)->id;
        RP_LANE(draws, lane) = rp_track_in(tracks, lane)->draws;
    }
    return rp_philox(world->seed, ids, draws + (uint64_t)later);
}

RP_HD void rp_count_draws(rp_track_lanes tracks, int count)
{
    RP_EACH_LANE(lane)
        rp_track_in(tracks, lane)->draws += (uint32_t)count;
}

RP_HD rp_real rp_variate_of(rp_words bits, int count)
{
    return (rp_value_of(bits) + 0.5) * (1.0 / (double)(INT64_C(1) << count));
}

/* Uniform variates xi in (0, 1). `coarse` has two of 16 bits, made from the same bits as at[3]. */
typedef struct {
    rp_real at[4], coarse[2];
} rp_variates;

RP_HD rp_variates rp_variates_of(rp_random_bits bits)
{
    rp_variates xi;
    RP_UNROLLED(i, 4)
        xi.at[i] = rp_variate_of(bits.at[i], 32);
    xi.coarse[0] = rp_variate_of(bits.at[3] >> 16, 16);
    xi.coarse[1] = rp_variate_of(bits.at[3] & 0xffffU, 16);
    return xi;
}

RP_HD rp_variates rp_next_variates(const rp_world *world, rp_track_lanes tracks)
{
    const rp_variates xi = rp_variates_of(rp_bits_ahead(world, tracks, 0));
    rp_count_draws(tracks, 1);
    return xi;
}

RP_HD void rp_next_two_variates(const rp_world *world, rp_track_lanes tracks, rp_variates xi[2])
{
    const rp_random_bits first = rp_bits_ahead(world, tracks, 0), second = rp_bits_ahead(world, tracks, 1);
    rp_count_draws(tracks, 2);
    xi[0] = rp_variates_of(first);
    xi[1] = rp_variates_of(second);
}

/* A path in mean free paths: -log(xi) to 1e-7, as 2 atanh(s) of a mantissa within a factor sqrt(2) of 1. */
RP_HD rp_real rp_free_paths(rp_real xi)
{
    const rp_words halvings = (UINT64_C(0x3ff6a09e667f3bcd) - rp_words_of(xi)) >> 52;
    const rp_real mantissa = rp_real_of(rp_words_of(xi) + (halvings << 52));
    const rp_real s = (1.0 - mantissa) / (1.0 + mantissa), ss = s * s;
    return 0.6931471805599453 * rp_value_of(halvings) +
           s * (2.0 + ss * (2.0 / 3.0 + ss * (0.4 + ss * (2.0 / 7.0))));
}
