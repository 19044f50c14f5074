/* flux.c: FieldPoyntingFlux, the power that leaves through each face of the domain. */
#include "shared.h"

#include "rapidity/constants.h"

rp_cell_reduction rp_flux_through(const rp_plasma *plasma, double *fields, rp_box cells, int axis,
                                  int64_t node)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    rp_cell_reduction reduction = {.kind = RP_CELLS_FLUX, .cells = cells, .axis = axis};
    reduction.cells.lo[axis] = node;
    reduction.cells.hi[axis] = node + 1;
    const int normal = rp_component_along(grid->dims, axis), next = (normal + 1) % 3, last = (normal + 2) % 3;
    const int factors[4] = {next, 3 + last, last, 3 + next};
    for (int place = 0; place < 4; place++) {
        const int c = factors[place];
        reduction.components[place] =
            (rp_component){rp_component_of(plasma, fields, c), rp_yee_symmetry(grid, c).staggered};
        reduction.units[place] = plasma->units.field[c];
    }
    return reduction;
}

/* W. */
static double power_through(const rp_plasma *plasma, int axis, int64_t node)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const rp_box domain = {.hi = {grid->cells[0], grid->cells[1], grid->cells[2]}};
    const rp_cell_reduction reduction = rp_flux_through(plasma, rp_total_fields(plasma), domain, axis, node);
    double sum[RP_MAX_TERMS];
    rp_reduce_cells(plasma, &reduction, sum);
    return sum[0] / RP_MU0 * plasma->units.cell_volume / grid->spacing[axis];
}

/* Faces run over the axes, first on the low side and then on the high one. */
void rp_flux_measure(const rp_plasma *plasma, rp_table_state *table)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    for (int axis = 0; axis < grid->dims; axis++) {
        table->power[axis] = -power_through(plasma, axis, 0);
        table->power[grid->dims + axis] =
            grid->periodic[axis] ? -table->power[axis] : power_through(plasma, axis, grid->cells[axis]);
    }
}

void rp_flux_integrate(const rp_plasma *plasma, rp_table_state *table)
{
    rp_flux_measure(plasma, table);
    for (int face = 0; face < 2 * plasma->level.mesh->grid.dims; face++)
        table->integrals[face] += plasma->config->dt * table->power[face];
}

void rp_flux_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    const int dims = plasma->level.mesh->grid.dims;
    for (int face = 0; face < 2 * dims; face++)
        rp_row_add(row, table->power[face], "outward_power_%s_%c(W)", face < dims ? "lo" : "hi",
                   rp_axis_name(dims, face % dims));
    for (int face = 0; face < 2 * dims; face++)
        rp_row_add(row, table->integrals[face], "integrated_energy_loss_%s_%c(J)", face < dims ? "lo" : "hi",
                   rp_axis_name(dims, face % dims));
}
