/* z4c.h: the CPU's kernels for the relativity mode. */
#pragma once
#include "rapidity/relativity.h"

extern const rp_z4c_kernels rp_cpu_z4c_kernels;

void rp_cpu_advance_z4c(rp_cell_blocks blocks, const rp_z4c_sweep *sweep);
void rp_cpu_find_constraints(rp_cell_blocks blocks, const rp_z4c_sweep *sweep);
void rp_cpu_transfer_level(const rp_level_transfer *op);
