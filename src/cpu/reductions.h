/* reductions.h: the entries of rp_pic_kernels for reduced diagnostics. Include it after cpu.h, if with it. */
#pragma once
#include "rapidity/pic.h"

void rp_cpu_reduce_cells(rp_pic *pic, const struct rp_cell_reduction *reduction, double *results);
void rp_cpu_reduce_particles(rp_pic *pic, int species, const rp_kick *kick,
                             const struct rp_particle_reduction *reduction, double *results);
void rp_cpu_bin_particles(rp_pic *pic, int species, const rp_kick *kick,
                          const struct rp_histogram *histograms, int count, struct rp_exact_sum *bins);
