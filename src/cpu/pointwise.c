/* pointwise.c: kernels that work on plain doubles. This file must not include cpu.h, which makes rp_real a
 * vector. */
#include "pointwise.h"

#include "rapidity/physics/pic/conservation.h"
#include "rapidity/physics/pic/probe.h"

enum { SITES_WORTH_THREADS = 256 };

void rp_cpu_probe(rp_pic *pic, const rp_probe *probe, double *values)
{
    (void)pic;
#pragma omp parallel for schedule(static) if (probe->count > SITES_WORTH_THREADS)
    for (int64_t number = 0; number < 6 * probe->count; number++)
        values[number] = rp_probe_value(probe, number);
}

void rp_cpu_conserve(const rp_collision *collision, rp_collider *all, const double (*before)[3],
                     const rp_cell_group *cell)
{
    rp_conserve_in_cell(collision, all, before, cell);
}
