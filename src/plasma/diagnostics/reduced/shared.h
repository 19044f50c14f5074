/* shared.h: what the files of this folder share. Functions that take a plasma are collective. */
#pragma once
#include "config.h"
#include "reduced.h"

#include "rapidity/physics/pic/reductions.h"

/* The sites of a probe that are on this rank. */
typedef struct {
    struct rp_probe_site *sites;
    int64_t *numbers; /* of their points */
    int64_t count;
} rp_local_sites;

typedef struct {
    const rp_diagnostic_config *diagnostic;
    const rp_reduced_config *config; /* NULL for an output that is no table */
    /* The only state that outlasts a step: the sums over time of a flux or a probe. A probe's are spread
     * over the ranks, with zeros where another rank holds the number. */
    double *integrals;

    double power[6]; /* the flux as last measured */
    rp_local_sites sites;
    double *bins; /* a histogram that is filled but not yet written, or NULL */
} rp_table_state;

typedef struct {
    int64_t step; /* for which they hold, or -1 */
    double terms[RP_TOTAL_WEIGHT + 1];
} rp_species_totals;

struct rp_tables {
    rp_table_state *states;    /* [output] */
    rp_species_totals *totals; /* [species] */
};

/* ---- tables.c ---- */

/* Columns after the step and the time. Starts zeroed. */
typedef struct {
    char **names;
    double *values;
    int64_t count, name_capacity, value_capacity;
} rp_row;

RP_PRINTF(3) void rp_row_add(rp_row *row, double value, const char *format, ...);
/* For results that all ranks share. If one is not finite, fails unless the state is: a function may be
 * undefined, and an empty species has no extrema. */
RP_MUST_CHECK rp_status rp_vet_values(const rp_plasma *plasma, const rp_reduced_config *table,
                                      const double *values, int64_t count);

/* ---- reduce.c: results over the whole domain, with the same bits on any rank count. ---- */

void rp_reduce_cells(const rp_plasma *plasma, const rp_cell_reduction *reduction, double *results);
void rp_reduce_particles(const rp_plasma *plasma, int species, const rp_kick *kick,
                         const rp_particle_reduction *reduction, double *results);

/* ---- One row a step: fields.c, flux.c, particles.c, beam.c, histograms.c and balance.c. ---- */

typedef void rp_row_filler(const rp_plasma *plasma, rp_table_state *table, rp_row *row);
rp_row_filler rp_field_energy_row, rp_field_momentum_row, rp_field_maximum_row, rp_field_reduction_row,
    rp_rho_maximum_row, rp_flux_row, rp_particle_energy_row, rp_particle_momentum_row, rp_particle_number_row,
    rp_extrema_row, rp_beam_row, rp_histogram_row, rp_balance_costs_row, rp_balance_efficiency_row;

void rp_flux_measure(const rp_plasma *plasma, rp_table_state *table);
void rp_flux_integrate(const rp_plasma *plasma, rp_table_state *table);
RP_MUST_CHECK rp_status rp_write_histogram_2d(const rp_plasma *plasma, rp_table_state *table);

/* ---- probes.c ---- */

int64_t rp_probe_integral_count(const rp_table_state *table);
/* Takes each point's integrals to the rank that holds it. */
void rp_probe_resume(const rp_plasma *plasma, rp_table_state *table);
void rp_probe_integrate(const rp_plasma *plasma, rp_table_state *table, int64_t step);
RP_MUST_CHECK rp_status rp_write_probe(const rp_plasma *plasma, rp_table_state *table);
