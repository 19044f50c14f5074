/* pointwise.c: kernels for one place at a time. It leaves out cpu.h, so that its numbers are no vectors. */
#include "pointwise.h"

#include "rapidity/physics/pic/conservation.h"
#include "rapidity/physics/pic/generic_deposit.h"

enum { SITES_WORTH_THREADS = 256 };

void rp_cpu_probe(rp_pic *pic, const rp_probe *probe, double *values)
{
    (void)pic;
#pragma omp parallel for schedule(static) if (probe->count > SITES_WORTH_THREADS)
    for (int64_t number = 0; number < 6 * probe->count; number++)
        values[number] = rp_probe_value(probe, number);
}

void rp_cpu_deposit_particle(const rp_generic_deposit *generic, int64_t start, const double fractions[3],
                             const double u[3], double weight)
{
    rp_deposit_particle(generic, start, fractions, u, weight);
}

void rp_cpu_conserve(const rp_collision *collision, rp_collider *all, const double (*before)[3],
                     const rp_cell_group *cell)
{
    rp_conserve_in_cell(collision, all, before, cell);
}
