/* variates.c: functions of a batch of random numbers, on SIMD vectors. */
#define RP_VECTORISED
#include "variates.h"

#include "rapidity/constants.h"
#include "rapidity/math/elementary.h"

/* Fills the last vector with a number that every function here can take. */
static void pad(int count, rp_batch_column values)
{
    for (int n = count; n % RP_LANES != 0; n++)
        values[n] = 0.5;
}

void rp_take_logarithms(int count, rp_batch_column values)
{
    pad(count, values);
    for (int n = 0; n < count; n += RP_LANES)
        rp_store_lanes(&values[n], rp_log(rp_load_lanes(&values[n])), RP_LANES);
}

void rp_find_phasors(int count, rp_batch_column turns, rp_batch_column cosines, rp_batch_column sines)
{
    pad(count, turns);
    for (int n = 0; n < count; n += RP_LANES) {
        const rp_phasor phasor = rp_phasor_of(2.0 * RP_PI * rp_load_lanes(&turns[n]));
        rp_store_lanes(&cosines[n], phasor.cosine, RP_LANES);
        rp_store_lanes(&sines[n], phasor.sine, RP_LANES);
    }
}

void rp_make_normal(int count, rp_batch_column draws[4])
{
    for (int pair = 0; pair < 4; pair += 2) {
        double *first = draws[pair], *second = draws[pair + 1];
        rp_batch_column cosines, sines;
        rp_take_logarithms(count, first);
        rp_find_phasors(count, second, cosines, sines);
        for (int n = 0; n < count; n += RP_LANES) {
            const rp_real radius = rp_sqrt(-2.0 * rp_load_lanes(&first[n]));
            rp_store_lanes(&first[n], radius * rp_load_lanes(&cosines[n]), RP_LANES);
            rp_store_lanes(&second[n], radius * rp_load_lanes(&sines[n]), RP_LANES);
        }
    }
}

/* By Abramowitz and Stegun's 26.2.22, and then Halley's method. */
static rp_real normal_quantile(rp_real share)
{
    const rp_real tail = rp_smaller(share, 1.0 - share), t = rp_sqrt(-2.0 * rp_log(tail));
    rp_real x = t - (2.30753 + 0.27061 * t) / (1.0 + t * (0.99229 + 0.04481 * t));
    for (int turn = 0; turn < 2; turn++) {
        const rp_real step = (0.5 * rp_erfc(x / sqrt(2.0)) - tail) * sqrt(2.0 * RP_PI) * rp_exp(0.5 * x * x);
        x += step / (1.0 - 0.5 * x * step);
    }
    return rp_select(share < 0.5, -x, x);
}

void rp_take_normal_quantiles(int count, rp_batch_column shares)
{
    pad(count, shares);
    for (int n = 0; n < count; n += RP_LANES)
        rp_store_lanes(&shares[n], normal_quantile(rp_load_lanes(&shares[n])), RP_LANES);
}
