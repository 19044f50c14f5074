/* draws.c: a source's random numbers, or the evenly spread ones of a quiet start. */
#include "sources.h"

/* Kronecker's sequences: each index adds the fractional part of the root of its own prime, in units of 2^-64.
 * So any row of cells, and any layer, samples all eight numbers evenly. The seed shifts them. */
static rp_draws spread_evenly(const rp_source *source, const rp_subject *subject, uint64_t use)
{
    static const double primes[3][2][4] = {{{7, 11, 13, 17}, {2, 3, 5, 19}},
                                           {{41, 43, 47, 53}, {23, 29, 31, 37}},
                                           {{73, 79, 83, 89}, {59, 61, 67, 71}}};
    const uint64_t along_row =
        (uint64_t)subject->cell[0] * (uint64_t)rp_particles_per_cell(source->config) + subject->site;
    const philox4x64_ctr_t apart_from_sites = {{use, 0, 0, UINT64_MAX}};
    const philox4x64_ctr_t shifts = philox4x64(apart_from_sites, source->random_key);
    rp_draws draws;
    for (int i = 0; i < 4; i++) {
        uint64_t turns = shifts.v[i];
        for (int axis = 0; axis < 3; axis++) {
            const double root = sqrt(primes[axis][use][i]);
            turns += (axis ? (uint64_t)subject->cell[axis] : along_row) *
                     (uint64_t)((root - floor(root)) * 0x1p64);
        }
        draws.value[i] = ((double)(turns >> 12) + 0.5) * 0x1p-52;
    }
    return draws;
}

/* The inverse of the normal distribution, by Abramowitz and Stegun's 26.2.22 and then Halley's method. Unlike
 * the Box-Muller transform, it keeps evenly spread numbers evenly spread. */
static double normal_quantile(double share)
{
    const double tail = fmin(share, 1.0 - share), t = sqrt(-2.0 * log(tail));
    double x = t - (2.30753 + 0.27061 * t) / (1.0 + t * (0.99229 + 0.04481 * t));
    for (int turn = 0; turn < 2; turn++) {
        const double step = (0.5 * erfc(x / sqrt(2.0)) - tail) * sqrt(2.0 * RP_PI) * exp(0.5 * x * x);
        x += step / (1.0 - 0.5 * x * step);
    }
    return share < 0.5 ? -x : x;
}

rp_draws rp_source_draw(const rp_source *source, const rp_subject *subject, uint64_t use)
{
    if (source->config->is_quiet && use <= RP_DRAW_MOMENTUM)
        return spread_evenly(source, subject, use);
    const philox4x64_ctr_t counter = {{(uint64_t)subject->cell[0], (uint64_t)subject->cell[1],
                                       (uint64_t)subject->cell[2], subject->site | use << 32}};
    return rp_draw(source->random_key, counter);
}

rp_draws rp_source_normal(const rp_source *source, const rp_subject *subject, uint64_t use)
{
    rp_draws draws = rp_source_draw(source, subject, use);
    if (!source->config->is_quiet)
        return rp_to_normal(draws);
    for (int i = 0; i < 3; i++)
        draws.value[i] = normal_quantile(draws.value[i]);
    return draws;
}
