/* peak.c: one core's arithmetic rate and bandwidth, from which docs/performance.md derives its floors. */
#define RP_VECTORISED
#include "rapidity/math/real.h"
#include "rapidity/timers.h"

#include <stdio.h>
#include <stdlib.h>

/* More independent sums than any core needs to hide the latency, and far more memory than its caches hold. */
enum { SUMS = 12, PASSES = 50000000, VECTORS = (512 << 20) / sizeof(rp_real), REPEATS = 5 };

static volatile double sink = 0.5;

static double flops_per_second(void)
{
    rp_real sums[SUMS];
    const rp_real factor = rp_splat(sink), term = rp_splat(sink);
    RP_UNROLLED(n, SUMS)
        sums[n] = rp_splat(sink);
    const double start = rp_now();
    for (int pass = 0; pass < PASSES; pass++)
        RP_UNROLLED(n, SUMS)
            sums[n] = sums[n] * factor + term;
    RP_UNROLLED(n, SUMS)
        sink = 0.5 * sums[n][0];
    return 2.0 * RP_LANES * SUMS * PASSES / (rp_now() - start);
}

/* Particles and fields are updated in place, so this reads and writes each byte. */
static double bytes_per_second(rp_real *values)
{
    const double start = rp_now();
    for (int64_t i = 0; i < VECTORS; i++)
        values[i] += 1.0;
    sink = 0.5 + 0.0 * values[VECTORS / 2][0];
    return 2.0 * VECTORS * sizeof *values / (rp_now() - start);
}

int main(void)
{
    rp_real *values = rp_allocate_aligned(VECTORS, sizeof *values);
    for (int64_t i = 0; i < VECTORS; i++)
        values[i] = rp_splat(0.0);
    double flops = 0.0, bytes = 0.0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        flops = fmax(flops, flops_per_second());
        bytes = fmax(bytes, bytes_per_second(values));
    }
    printf("One core, %d lanes of doubles: %.1f GFLOP/s, and %.1f GB/s read and written in place.\n",
           RP_LANES, 1e-9 * flops, 1e-9 * bytes);
    free(values);
    return 0;
}
