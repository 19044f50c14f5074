/* fields.c: the tables that reduce fields over the domain. */
#include "plasma/diagnostics/derived_fields.h"
#include "shared.h"

#include "rapidity/constants.h"

static rp_component felt_component(const rp_plasma *plasma, int c)
{
    return (rp_component){rp_component_of(plasma, rp_gather_fields(plasma), c),
                          rp_gather_staggering(plasma, c)};
}

static rp_cell_reduction over_domain(const rp_plasma *plasma, rp_cell_terms_kind kind)
{
    const int64_t *cells = plasma->level.mesh->grid.cells;
    return (rp_cell_reduction){.kind = kind, .cells.hi = {cells[0], cells[1], cells[2]}};
}

static rp_cell_reduction of_fields(const rp_plasma *plasma, rp_cell_terms_kind kind)
{
    rp_cell_reduction reduction = over_domain(plasma, kind);
    for (int c = 0; c < 6; c++) {
        reduction.components[c] = felt_component(plasma, c);
        reduction.units[c] = plasma->units.field[c];
    }
    return reduction;
}

void rp_field_energy_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    (void)table;
    double energy[2] = {0.0, 0.0};
    for (int c = 0; c < 6; c++) {
        const double unit = plasma->units.field[c];
        energy[c / 3] += 0.5 * (c < 3 ? RP_EPSILON0 : 1.0 / RP_MU0) * unit * unit *
                         plasma->units.cell_volume * rp_sum_of_squares(plasma, felt_component(plasma, c));
    }
    rp_row_add(row, energy[0] + energy[1], "total_lev0(J)");
    rp_row_add(row, energy[0], "E_lev0(J)");
    rp_row_add(row, energy[1], "B_lev0(J)");
}

void rp_field_momentum_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    (void)table;
    const rp_cell_reduction reduction = of_fields(plasma, RP_CELLS_CROSS);
    double sums[RP_MAX_TERMS];
    rp_reduce_cells(plasma, &reduction, sums);
    for (int c = 0; c < 3; c++)
        rp_row_add(row, RP_EPSILON0 * plasma->units.cell_volume * sums[c], "momentum_%c_lev0(kg*m/s)",
                   "xyz"[c]);
}

void rp_field_maximum_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    static const char *const names[8] = {"Ex", "Ey", "Ez", "|E|", "Bx", "By", "Bz", "|B|"};
    (void)table;
    const rp_cell_reduction reduction = of_fields(plasma, RP_CELLS_PEAKS);
    double peaks[RP_MAX_TERMS];
    rp_reduce_cells(plasma, &reduction, peaks);
    for (int term = 0; term < 8; term++)
        rp_row_add(row, term % 4 == 3 ? sqrt(peaks[term]) : peaks[term], "max_%s_lev0(%s)", names[term],
                   term < 4 ? "V/m" : "T");
}

void rp_field_reduction_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    const rp_reduced_config *config = table->config;
    rp_cell_reduction reduction =
        of_fields(plasma, config->reduction == RP_REDUCE_INTEGRAL ? RP_CELLS_INTEGRAL : RP_CELLS_RANGE);
    reduction.function = config->function;
    for (int c = 0; c < 3 && plasma->level.current; c++) {
        reduction.components[6 + c] = (rp_component){rp_component_of(plasma, plasma->level.current, c),
                                                     rp_yee_symmetry(&plasma->level.mesh->grid, c).staggered};
        reduction.units[6 + c] = plasma->units.current;
    }
    for (int c = 0; c < RP_MAX_CENTRED; c++)
        if (!rp_reads_arguments(config->function, 3 + c, 4 + c))
            reduction.components[c].values = NULL;
    double terms[RP_MAX_TERMS];
    rp_reduce_cells(plasma, &reduction, terms);
    if (config->reduction == RP_REDUCE_INTEGRAL)
        rp_row_add(row, plasma->units.cell_volume * terms[0], "Sum of %s (SI units)", config->labels[0]);
    else if (config->reduction == RP_REDUCE_MAXIMUM)
        rp_row_add(row, terms[0], "Maximum of %s (SI units)", config->labels[0]);
    else
        rp_row_add(row, -terms[1], "Minimum of %s (SI units)", config->labels[0]);
}

/* The largest charge density, and the largest of its negative. */
static void find_charge_range(const rp_plasma *plasma, int only_species, rp_work_space *space, double *range)
{
    rp_charge_density(plasma, only_species, space);
    rp_cell_reduction reduction = over_domain(plasma, RP_CELLS_RANGE);
    reduction.components[0].values = space->result;
    reduction.units[0] = 1.0;
    rp_reduce_cells(plasma, &reduction, range);
}

void rp_rho_maximum_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    (void)table;
    rp_work_space space = rp_work_space_create(plasma);
    double range[RP_MAX_TERMS];
    find_charge_range(plasma, -1, &space, range);
    rp_row_add(row, range[0], "max_rho_lev0(C/m^3)");
    rp_row_add(row, -range[1], "min_rho_lev0(C/m^3)");
    for (int species = 0; species < plasma->config->species_count; species++) {
        const rp_species_config *kind = &plasma->config->species[species];
        if (kind->charge == 0.0)
            continue;
        find_charge_range(plasma, species, &space, range);
        rp_row_add(row, fmax(range[0], range[1]), "max_%s_|rho|_lev0(C/m^3)", kind->name);
    }
    rp_work_space_destroy(plasma, &space);
}
