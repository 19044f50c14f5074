/* pointwise.h: kernels that work on plain doubles. A file that also includes cpu.h or view.h must include
 * that first. */
#pragma once
#include "rapidity/physics/pic/cell_sums.h"
#include "rapidity/pic.h"

void rp_cpu_probe(rp_pic *pic, const struct rp_probe *probe, double *values);
/* See physics/pic/conservation.h. */
void rp_cpu_restore_energy(const rp_collision *collision, rp_collider *all, const rp_cell_group *cell,
                           const double (*before)[3], const rp_cell_totals *totals, const double energies[2]);
