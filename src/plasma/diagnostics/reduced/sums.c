/* sums.c: sums, extrema and histograms over the whole domain, from the kernels' results on each rank. */
#include "reduced.h"

#include "rapidity/device_copies.h"

#include <stdlib.h>
#include <string.h>

enum { BINS_PER_MESSAGE = 1 << 16 };

/* Each patch's terms reach all ranks as they are, and are then combined in patch order. Frees `local`. */
static void combine_patches(const rp_plasma *plasma, rp_terms terms, double *local, double *results)
{
    const rp_mesh *mesh = plasma->level.mesh;
    const int64_t patches = rp_patch_count(&mesh->grid);
    double *all = rp_allocate(patches * terms.count, sizeof *all);
    for (int64_t patch = 0; patch < mesh->patch_count; patch++)
        memcpy(all + mesh->patches[patch] * terms.count, local + patch * terms.count,
               terms.count * sizeof *all);
    rp_comm_sum_reals(plasma->run->comm, all, patches * terms.count);
    for (int term = 0; term < terms.count; term++) {
        results[term] = rp_empty_term(terms);
        for (int64_t patch = 0; patch < patches; patch++)
            results[term] = rp_combine_terms(terms, results[term], all[patch * terms.count + term]);
    }
    free(all);
    free(local);
}

void rp_reduce_cells(const rp_plasma *plasma, const rp_cell_reduction *reduction, double *results)
{
    const rp_terms terms = rp_cell_terms(reduction->kind);
    double *local = rp_allocate((int64_t)plasma->level.mesh->patch_count * terms.count, sizeof *local);
    plasma->kernels->reduce_cells(plasma->level.pic, reduction, local);
    combine_patches(plasma, terms, local, results);
}

void rp_reduce_particles(const rp_plasma *plasma, int species, const rp_kick *kick,
                         const rp_particle_reduction *reduction, double *results)
{
    const rp_terms terms = rp_particle_terms(reduction->kind);
    double *local = rp_allocate((int64_t)plasma->level.mesh->patch_count * terms.count, sizeof *local);
    rp_particle_reduction of_species = *reduction;
    of_species.rest_energy = rp_rest_energy(plasma->config->species[species].massless);
    plasma->kernels->reduce_particles(plasma->level.pic, species, kick, &of_species, local);
    combine_patches(plasma, terms, local, results);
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

static bool reads_momentum(const rp_histogram *histogram)
{
    const rp_expression functions[] = {histogram->axes[0].function, histogram->axes[1].function,
                                       histogram->filter, histogram->value};
    bool reads = false;
    for (int index = 0; index < RP_LENGTH(functions); index++)
        reads = reads || rp_reads_arguments(functions[index], 4, 7);
    return reads;
}

/* Adds this rank's particles to the bins of one histogram after another. */
static void bin_particles(const rp_plasma *plasma, int species, const rp_kick *kick,
                          const rp_histogram *histograms, int count, rp_exact_sum *bins)
{
    rp_device_copies copies = {.device = plasma->run->device};
    rp_histogram *items = rp_allocate(count, sizeof *items);
    for (int index = 0; index < count; index++) {
        rp_histogram *one = &items[index];
        *one = histograms[index];
        rp_expression *const functions[] = {&one->axes[0].function, &one->axes[1].function, &one->filter,
                                            &one->value};
        for (int i = 0; i < RP_LENGTH(functions); i++)
            *functions[i] = rp_expression_on_device(&copies, *functions[i]);
    }
    const rp_histograms arguments = {rp_array_on_device(&copies, items, count, sizeof *items), count};
    rp_particle_op op = rp_particle_op_of(plasma, RP_OP_BIN, species, &arguments);
    op.kick = *kick;
    op.sums = bins;
    op.sum_count = rp_bins_of_histograms(histograms, count);
    plasma->kernels->run_ops(plasma->level.pic, &op, 1);
    rp_release_device_copies(&copies);
    free(items);
}

void rp_fill_histograms(const rp_plasma *plasma, int species, const rp_histogram *histograms, int count,
                        double **bins)
{
    rp_kick kick = {.time = plasma->run->time};
    for (int index = 0; index < count; index++)
        if (reads_momentum(&histograms[index]))
            kick = rp_output_kick(plasma);
    const int64_t total = rp_bins_of_histograms(histograms, count);
    rp_exact_sum *sums = rp_allocate(total, sizeof *sums);
    bin_particles(plasma, species, &kick, histograms, count, sums);
    for (int64_t done = 0; done < total && plasma->run->comm->size > 1; done += BINS_PER_MESSAGE)
        rp_comm_sum_exactly(plasma->run->comm, sums + done, rp_min(BINS_PER_MESSAGE, total - done));

    const rp_exact_sum *next = sums;
    for (int index = 0; index < count; index++) {
        const int size = rp_histogram_size(&histograms[index]);
        bins[index] = rp_allocate(size, sizeof(double));
        for (int bin = 0; bin < size; bin++)
            bins[index][bin] = rp_exact_sum_value(next++);
    }
    free(sums);
}

/* The sum is a histogram without axes, which has one bin. */
double rp_sum_over_particles(const rp_plasma *plasma, int species, rp_expression formula)
{
    double *bins = NULL;
    rp_fill_histograms(plasma, species, &(rp_histogram){.axes[0].count = 1, .value = formula}, 1, &bins);
    const double sum = bins[0];
    free(bins);
    return sum;
}
