/* sums.c: sums, extrema and histograms over the whole domain, from the kernels' results on each rank. */
#include "reduced.h"

#include <stdlib.h>
#include <string.h>

enum { BINS_PER_MESSAGE = 1 << 16 };

/* Each patch's terms reach all ranks as they are, and are then combined in patch order. */
void rp_combine_patches(const rp_plasma *plasma, rp_terms terms, double *local, double *results)
{
    const rp_mesh *mesh = plasma->level.mesh;
    const int64_t patches = rp_patch_count(&mesh->grid);
    RP_SCOPED double *all = rp_allocate(patches * terms.count, sizeof *all);
    for (int64_t patch = 0; patch < mesh->patch_count; patch++)
        memcpy(all + mesh->patches[patch] * terms.count, local + patch * terms.count,
               terms.count * sizeof *all);
    rp_comm_sum_reals(plasma->run->comm, all, patches * terms.count);
    for (int term = 0; term < terms.count; term++) {
        results[term] = rp_empty_term(terms);
        for (int64_t patch = 0; patch < patches; patch++)
            results[term] = rp_combine_terms(terms, results[term], all[patch * terms.count + term]);
    }
    free(local);
}

void rp_reduce_cells(const rp_plasma *plasma, const rp_cell_reduction *reduction, double *results)
{
    const rp_terms terms = rp_cell_terms(reduction->kind);
    double *local = rp_allocate((int64_t)plasma->level.mesh->patch_count * terms.count, sizeof *local);
    plasma->kernels->reduce_cells(plasma->level.pic, reduction, local);
    rp_combine_patches(plasma, terms, local, results);
}

void rp_reduce_particles(const rp_plasma *plasma, int species, const rp_kick *kick,
                         const rp_particle_reduction *reduction, double *results)
{
    const rp_terms terms = rp_particle_terms(reduction->kind);
    double *local = rp_allocate((int64_t)plasma->level.mesh->patch_count * terms.count, sizeof *local);
    rp_particle_reduction of_species = *reduction;
    of_species.rest_energy = rp_rest_energy(plasma->config->species[species].massless);
    plasma->kernels->reduce_particles(plasma->level.pic, species, kick, &of_species, local);
    rp_combine_patches(plasma, terms, local, results);
}

rp_cell_reduction rp_reduction_of_fields(const rp_plasma *plasma, rp_cell_terms_kind kind)
{
    rp_cell_reduction reduction = {.kind = kind, .cells = rp_whole_domain(&plasma->level.mesh->grid).cells};
    for (int c = 0; c < 6; c++) {
        reduction.components[c] = rp_shown_component(plasma, c);
        reduction.units[c] = plasma->units.field[c];
    }
    return reduction;
}

rp_cell_reduction rp_reduction_of_formula(const rp_plasma *plasma, rp_cell_terms_kind kind,
                                          rp_expression formula)
{
    rp_cell_reduction reduction = rp_reduction_of_fields(plasma, kind);
    reduction.function = formula;
    for (int c = 0; c < 3 && plasma->level.current; c++) {
        reduction.components[6 + c] = (rp_component){rp_component_of(plasma, plasma->level.current, c),
                                                     rp_yee_symmetry(&plasma->level.mesh->grid, c).staggered};
        reduction.units[6 + c] = plasma->units.current;
    }
    for (int c = 0; c < RP_MAX_CENTRED; c++)
        if (!rp_reads_arguments(formula, 3 + c, 4 + c))
            reduction.components[c].values = NULL;
    return reduction;
}

double rp_integrate_over_cells(const rp_plasma *plasma, rp_expression formula)
{
    const rp_cell_reduction reduction = rp_reduction_of_formula(plasma, RP_CELLS_INTEGRAL, formula);
    double sum[RP_MAX_TERMS];
    rp_reduce_cells(plasma, &reduction, sum);
    return plasma->units.cell_volume * sum[0];
}

double *rp_sum_bins(const rp_plasma *plasma, rp_exact_sum *local, int64_t count)
{
    for (int64_t done = 0; done < count && plasma->run->comm->size > 1; done += BINS_PER_MESSAGE)
        rp_comm_sum_exactly(plasma->run->comm, local + done, rp_min(BINS_PER_MESSAGE, count - done));
    double *bins = rp_allocate(count, sizeof *bins);
    for (int64_t bin = 0; bin < count; bin++)
        bins[bin] = rp_exact_sum_value(&local[bin]);
    return bins;
}

/* The sum is a histogram without axes, which has one bin. */
double rp_sum_over_particles(const rp_plasma *plasma, int species, rp_expression formula)
{
    const rp_kick kick =
        rp_reads_arguments(formula, 4, 7) ? rp_output_kick(plasma) : (rp_kick){.time = plasma->run->time};
    const rp_histogram one_bin = {.axes[0].count = 1, .value = formula};
    rp_exact_sum sum = {0};
    rp_run_survey(plasma, species, &kick,
                  &(rp_survey){.histogram_count = 1, .histograms = &one_bin, .bins = &sum});
    rp_comm_sum_exactly(plasma->run->comm, &sum, 1);
    return rp_exact_sum_value(&sum);
}
