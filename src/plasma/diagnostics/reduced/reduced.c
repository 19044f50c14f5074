/* reduced.c: the tables' state, and the way from a type to its file. */
#include "plasma/health/finite.h"
#include "shared.h"

#include "rapidity/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void integrate(const rp_plasma *plasma, int64_t step)
{
    for (int output = 0; output < plasma->config->diagnostic_count; output++) {
        rp_table_state *table = &plasma->tables->states[output];
        if (!table->integrals)
            continue;
        if (step > 0)
            rp_run_stage(plasma->run, RP_STAGE_OUTPUT);
        if (table->config->type == RP_TABLE_PROBE)
            rp_probe_integrate(plasma, table, step);
        else
            rp_flux_integrate(plasma, table);
    }
}

static int64_t integral_count(const rp_plasma *plasma, const rp_table_state *table)
{
    if (table->config && table->config->type == RP_TABLE_POYNTING_FLUX)
        return 2 * (int64_t)plasma->level.mesh->grid.dims;
    return table->config && table->config->probe.integrates ? rp_probe_integral_count(table) : 0;
}

void rp_tables_create_empty(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    struct rp_tables *tables = plasma->tables = rp_allocate(1, sizeof *tables);
    tables->states = rp_allocate(config->diagnostic_count, sizeof *tables->states);
    tables->totals = rp_allocate(config->species_count, sizeof *tables->totals);
    for (int output = 0; output < config->diagnostic_count; output++) {
        tables->states[output].diagnostic = &config->diagnostics[output];
        tables->states[output].config = config->diagnostics[output].reduced;
        const int64_t count = integral_count(plasma, &tables->states[output]);
        tables->states[output].integrals = count ? rp_allocate(count, sizeof(double)) : NULL;
    }
    for (int species = 0; species < config->species_count; species++)
        tables->totals[species].step = -1;
}

void rp_tables_create(rp_plasma *plasma)
{
    rp_tables_create_empty(plasma);
    integrate(plasma, 0); /* as in WarpX, the initial fields count for a whole step */
}

void rp_list_tables(rp_plasma *plasma)
{
    for (int output = 0; output < plasma->config->diagnostic_count; output++) {
        const rp_table_state *table = &plasma->tables->states[output];
        if (!table->integrals)
            continue;
        const bool is_probe = table->config->type == RP_TABLE_PROBE;
        rp_add_shared(plasma, (rp_shared_item){rp_format("%s/%s", is_probe ? "probes" : "fluxes",
                                                         plasma->config->outputs[output].name),
                                               table->integrals, integral_count(plasma, table),
                                               .adds_up = is_probe, .is_optional = true});
    }
}

void rp_tables_resume(const rp_plasma *plasma)
{
    for (int output = 0; output < plasma->config->diagnostic_count; output++) {
        rp_table_state *table = &plasma->tables->states[output];
        if (table->integrals && table->config->type == RP_TABLE_PROBE)
            rp_probe_resume(plasma, table);
        else if (table->integrals)
            rp_flux_measure(plasma, table);
    }
}

void rp_tables_destroy(rp_plasma *plasma)
{
    if (!plasma->tables)
        return;
    for (int output = 0; output < plasma->config->diagnostic_count; output++) {
        const rp_table_state *table = &plasma->tables->states[output];
        free(table->integrals);
        free(table->sites.sites);
        free(table->sites.numbers);
        free(table->bins);
    }
    free(plasma->tables->states);
    free(plasma->tables->totals);
    free(plasma->tables);
}

void rp_tables_integrate_step(const rp_plasma *plasma)
{
    integrate(plasma, plasma->run->step + 1);
}

void rp_row_add(rp_row *row, double value, const char *format, ...)
{
    row->names = rp_reserve(row->names, &row->name_capacity, row->count + 1, sizeof *row->names);
    row->values = rp_reserve(row->values, &row->value_capacity, row->count + 1, sizeof *row->values);
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&row->names[row->count], format, arguments) < 0)
        rp_die("out of memory for the header of a table");
    va_end(arguments);
    row->values[row->count++] = value + 0.0; /* no -0, whose sign would depend on the ranks */
}

static void timestep_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    (void)table;
    rp_row_add(row, plasma->config->dt, "timestep[0](s)");
}

static rp_row_filler *const fillers[] = {
    [RP_TABLE_FIELD_ENERGY] = rp_field_energy_row,
    [RP_TABLE_FIELD_MOMENTUM] = rp_field_momentum_row,
    [RP_TABLE_FIELD_MAXIMUM] = rp_field_maximum_row,
    [RP_TABLE_FIELD_REDUCTION] = rp_field_reduction_row,
    [RP_TABLE_POYNTING_FLUX] = rp_flux_row,
    [RP_TABLE_RHO_MAXIMUM] = rp_rho_maximum_row,
    [RP_TABLE_PARTICLE_ENERGY] = rp_particle_energy_row,
    [RP_TABLE_PARTICLE_MOMENTUM] = rp_particle_momentum_row,
    [RP_TABLE_PARTICLE_NUMBER] = rp_particle_number_row,
    [RP_TABLE_EXTREMA] = rp_extrema_row,
    [RP_TABLE_BEAM] = rp_beam_row,
    [RP_TABLE_HISTOGRAM] = rp_histogram_row,
    [RP_TABLE_TIMESTEP] = timestep_row,
    [RP_TABLE_BALANCE_COSTS] = rp_balance_costs_row,
    [RP_TABLE_BALANCE_EFFICIENCY] = rp_balance_efficiency_row,
};

rp_status rp_vet_values(const rp_plasma *plasma, const rp_reduced_config *table, const double *values,
                        int64_t count)
{
    const bool of_one_species = table->type == RP_TABLE_EXTREMA || table->type == RP_TABLE_BEAM;
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return of_one_species ? rp_check_species_finite(plasma, table->species)
                                  : rp_check_finite_as_shown(plasma);
    return RP_OK;
}

rp_status rp_write_table(const rp_plasma *plasma, int output)
{
    rp_table_state *table = &plasma->tables->states[output];
    /* A histogram would leave out a particle that is not finite. One search serves a pass of several. */
    if (rp_is_histogram(table->config->type) && !table->bins &&
        rp_check_species_finite(plasma, table->config->species) != RP_OK)
        return plasma->run->error.status;
    if (table->config->type == RP_TABLE_PROBE)
        return rp_write_probe(plasma, table);
    if (table->config->type == RP_TABLE_HISTOGRAM_2D)
        return rp_write_histogram_2d(plasma, table);

    rp_row row = {0};
    fillers[table->config->type](plasma, table, &row);
    rp_run *run = plasma->run;
    const rp_diagnostic_config *diagnostic = table->diagnostic;
    const rp_table file = {diagnostic->path, diagnostic->separator, diagnostic->precision, (int)row.count,
                           .columns = (const char *const *)row.names};
    rp_status status = rp_vet_values(plasma, table->config, row.values, row.count);
    if (status == RP_OK)
        status = rp_table_append(run->comm, &file, run->step, run->time, 1, row.values, &run->error);
    for (int64_t column = 0; column < row.count; column++)
        free(row.names[column]);
    free(row.names);
    free(row.values);
    return status;
}
