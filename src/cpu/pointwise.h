/* pointwise.h: kernels for one place at a time. Include it after cpu.h or view.h, if with it. */
#pragma once
#include "rapidity/physics/pic/pairing.h"
#include "rapidity/pic.h"

void rp_cpu_probe(rp_pic *pic, const struct rp_probe *probe, double *values);
/* See physics/pic/conservation.h. */
void rp_cpu_conserve(const rp_collision *collision, rp_collider *all, const double (*before)[3],
                     const rp_cell_group *cell);
/* See physics/pic/generic_deposit.h. */
void rp_cpu_deposit_particle(const rp_generic_deposit *generic, int64_t start, const double fractions[3],
                             const double u[3], double weight);
