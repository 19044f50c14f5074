/* z4c_cells.c: the kernels of the relativity mode that take one cell or point at a time. */
#include "rapidity/physics/relativity/z4c_cells.h"
#include "z4c.h"

static void sommerfeld(rp_cell_blocks blocks, const rp_z4c_sweep *sweep)
{
#pragma omp parallel if (blocks.count > 0)
    for (const rp_cell_block *block = blocks.items; block < blocks.items + blocks.count; block++) {
#pragma omp for collapse(2) nowait
        for (int k = 0; k < block->size[2]; k++)
            for (int j = 0; j < block->size[1]; j++)
                for (int i = 0; i < block->size[0]; i++)
                    rp_sommerfeld_cell(sweep, block, (const int[]){i, j, k});
    }
}

static int64_t start_of_row(const rp_cell_block *block, int row)
{
    return rp_index_in_block(block, (const int[]){0, row % block->size[1], row / block->size[1]});
}

static void add_norms(rp_cell_blocks blocks, const rp_z4c_sweep *sweep, double least_chi, double volume,
                      rp_z4c_norms *norms)
{
    for (const rp_cell_block *block = blocks.items; block < blocks.items + blocks.count; block++)
        for (int row = 0; row < block->size[1] * block->size[2]; row++) {
            const int64_t first = start_of_row(block, row);
            for (int64_t index = first; index < first + block->size[0]; index++) {
                if (sweep->start[RP_CHI * sweep->component_stride + index] < least_chi)
                    continue;
                double terms[RP_NORMS];
                norms->largest = fmax(norms->largest, rp_norm_terms(sweep, index, terms));
                for (int n = 0; n < RP_NORMS; n++)
                    rp_exact_sum_add(&norms->sums[n], volume * terms[n]);
            }
        }
}

static bool is_finite(rp_cell_blocks blocks, const rp_z4c_sweep *sweep)
{
    int faults = 0;
    for (const rp_cell_block *block = blocks.items; block < blocks.items + blocks.count; block++)
        for (int variable = 0; variable < RP_Z4C_VARIABLES; variable++)
            for (int row = 0; row < block->size[1] * block->size[2]; row++) {
                const double *values =
                    sweep->start + variable * sweep->component_stride + start_of_row(block, row);
                for (int i = 0; i < block->size[0]; i++)
                    faults |= !isfinite(values[i]);
            }
    return !faults;
}

static void interpolate(const rp_jet_stencil *stencils, int64_t count, rp_jet *jets)
{
#pragma omp parallel for if (count > 8)
    for (int64_t point = 0; point < count; point++)
        for (int variable = 0; variable < RP_Z4C_VARIABLES; variable++)
            jets[point * RP_Z4C_VARIABLES + variable] = rp_interpolate_jet(&stencils[point], variable);
}

static void blend(const rp_blend *given)
{
    const rp_blend op = *given; /* a local copy, which the stores cannot alias */
#pragma omp parallel for simd
    for (int64_t i = 0; i < op.count; i++)
        op.to[i] = rp_blended(&op, i);
}

const rp_z4c_kernels rp_cpu_z4c_kernels = {
    rp_cpu_advance_z4c, sommerfeld, rp_cpu_find_constraints, add_norms, is_finite, interpolate, blend};
