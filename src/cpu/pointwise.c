/* pointwise.c: kernels that work on plain doubles. This file must not include cpu.h, which makes rp_real a
 * vector. */
#include "pointwise.h"

#include "rapidity/physics/pic/conservation.h"
#include "rapidity/physics/pic/probe.h"

enum { SITES_WORTH_THREADS = 256 };

RP_HD void probe_site(const rp_probe *probe, int dims, int order, int64_t site, double *values)
{
    for (int64_t number = 6 * site; number < 6 * site + 6; number++)
        values[number] = rp_probe_value(probe, dims, order, number);
}

/* Linear interpolation is the commonest, and a constant shape makes it several times as fast. */
void rp_cpu_probe(rp_pic *pic, const rp_probe *probe, double *values)
{
    (void)pic;
#pragma omp parallel for schedule(static) if (probe->count > SITES_WORTH_THREADS)
    for (int64_t site = 0; site < probe->count; site++) {
        if (probe->order != 1)
            probe_site(probe, probe->dims, probe->order, site, values);
        else if (probe->dims == 1)
            probe_site(probe, 1, 1, site, values);
        else if (probe->dims == 2)
            probe_site(probe, 2, 1, site, values);
        else
            probe_site(probe, 3, 1, site, values);
    }
}

void rp_cpu_restore_energy(const rp_collision *collision, rp_collider *all, const rp_cell_group *cell,
                           const double (*before)[3], const rp_cell_totals *totals, const double energies[2])
{
    rp_restore_energy(collision, all, cell, before, totals, energies);
}
