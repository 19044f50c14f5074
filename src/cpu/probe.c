/* probe.c: the fields at given places. It leaves out cpu.h, so that its numbers are no vectors. */
#include "rapidity/physics/probe.h"

#include "reductions.h"

enum { SITES_WORTH_THREADS = 256 };

void rp_cpu_probe(rp_pic *pic, const rp_probe *probe, double *values)
{
    (void)pic;
#pragma omp parallel for schedule(static) if (probe->count > SITES_WORTH_THREADS)
    for (int64_t number = 0; number < 6 * probe->count; number++)
        values[number] = rp_probe_value(probe, number);
}
