/* draws.c: a source's random numbers, or the evenly spread ones of a quiet start. */
#include "sources.h"

/* Kronecker's sequences: each index adds the fractional part of the root of its own prime, in units of 2^-64.
 * So any row of cells, and any layer, samples all eight numbers evenly. The seed shifts them. */
RP_HD rp_draws spread_evenly(const rp_source *source, const rp_subject *subject, uint64_t use)
{
    static const double primes[3][2][4] = {{{7, 11, 13, 17}, {2, 3, 5, 19}},
                                           {{41, 43, 47, 53}, {23, 29, 31, 37}},
                                           {{73, 79, 83, 89}, {59, 61, 67, 71}}};
    const uint64_t along_row =
        (uint64_t)subject->cell[0] * (uint64_t)rp_particles_per_cell(source->config) + subject->site;
    const philox4x64_ctr_t apart_from_sites = {{use, 0, 0, UINT64_MAX}};
    const philox4x64_ctr_t shifts = philox4x64(apart_from_sites, source->random_key);
    rp_draws draws;
    RP_UNROLLED(i, 4) {
        uint64_t turns = shifts.v[i];
        RP_UNROLLED(axis, 3) {
            const double root = sqrt(primes[axis][use][i]);
            turns += (axis ? (uint64_t)subject->cell[axis] : along_row) *
                     (uint64_t)((root - floor(root)) * 0x1p64);
        }
        draws.value[i] = ((double)(turns >> 12) + 0.5) * 0x1p-52;
    }
    return draws;
}

RP_HD rp_draws draw(const rp_source *source, const rp_subject *subject, uint64_t use)
{
    /* With a literal use, the compiler works the roots out. */
    if (source->config->is_quiet && use == RP_DRAW_POSITION)
        return spread_evenly(source, subject, RP_DRAW_POSITION);
    if (source->config->is_quiet && use == RP_DRAW_MOMENTUM)
        return spread_evenly(source, subject, RP_DRAW_MOMENTUM);
    const philox4x64_ctr_t counter = {{(uint64_t)subject->cell[0], (uint64_t)subject->cell[1],
                                       (uint64_t)subject->cell[2], subject->site | use << 32}};
    return rp_draw(source->random_key, counter);
}

rp_draws rp_source_draw(const rp_source *source, const rp_subject *subject, uint64_t use)
{
    return draw(source, subject, use);
}

void rp_draw_uniform(const rp_source *source, const rp_subject *subjects, int count, uint64_t use,
                     rp_batch_column draws[4])
{
    for (int n = 0; n < count; n++) {
        const rp_draws own = draw(source, &subjects[n], use);
        RP_UNROLLED(i, 4)
            draws[i][n] = own.value[i];
    }
}

void rp_draw_normal(const rp_source *source, const rp_subject *subjects, int count, uint64_t use,
                    rp_batch_column draws[4])
{
    rp_draw_uniform(source, subjects, count, use, draws);
    if (!source->config->is_quiet)
        rp_make_normal(count, draws);
    for (int i = 0; source->config->is_quiet && i < 3; i++)
        rp_take_normal_quantiles(count, draws[i]);
}
