/* histograms.c: ParticleHistogram and ParticleHistogram2D. */
#include "shared.h"

#include "rapidity/math/exact_sum.h"
#include "rapidity/openpmd_histogram.h"

#include <stdlib.h>
#include <string.h>

/* Further histograms join a pass until it has this many bins; ranks add up bins in pieces of the other size.
 */
enum { BINS_PER_PASS = 1 << 22, BINS_PER_MESSAGE = 1 << 16 };

static bool reads_momentum(const rp_histogram *histogram)
{
    const rp_expression functions[] = {histogram->axes[0].function, histogram->axes[1].function,
                                       histogram->filter, histogram->value};
    bool reads = false;
    for (int index = 0; index < RP_LENGTH(functions); index++)
        reads = reads || rp_reads_arguments(functions[index], 4, 7);
    return reads;
}

/* Lists `first`, and later histograms of its species that are due at this step. Returns their number. */
static int list_pass(const rp_plasma *plasma, rp_table_state *first, rp_table_state **pass)
{
    int count = 1;
    pass[0] = first;
    int64_t bins = rp_histogram_size(&first->config->histogram);
    for (int64_t output = first - plasma->tables->states + 1; output < plasma->config->diagnostic_count;
         output++) {
        rp_table_state *table = &plasma->tables->states[output];
        const rp_reduced_config *config = table->config;
        if (config && rp_is_histogram(config->type) && config->species == first->config->species &&
            !table->bins &&
            rp_intervals_contain(&plasma->config->outputs[output].intervals, plasma->run->step) &&
            bins + rp_histogram_size(&config->histogram) <= BINS_PER_PASS) {
            pass[count++] = table;
            bins += rp_histogram_size(&config->histogram);
        }
    }
    return count;
}

static void fill_bins(const rp_plasma *plasma, rp_table_state *const *pass, int count)
{
    rp_histogram *histograms = rp_allocate(count, sizeof *histograms);
    rp_kick kick = rp_output_kick(plasma);
    bool needs_kick = false;
    for (int index = 0; index < count; index++) {
        histograms[index] = pass[index]->config->histogram;
        needs_kick = needs_kick || reads_momentum(&histograms[index]);
    }
    kick.steps = needs_kick ? kick.steps : 0.0;
    const int64_t total = rp_bins_of_histograms(histograms, count);
    rp_exact_sum *sums = rp_allocate(total, sizeof *sums);
    plasma->kernels->bin_particles(plasma->level.pic, pass[0]->config->species, &kick, histograms, count,
                                   sums);
    for (int64_t done = 0; done < total && plasma->run->comm->size > 1; done += BINS_PER_MESSAGE)
        rp_comm_sum_exactly(plasma->run->comm, sums + done, rp_min(BINS_PER_MESSAGE, total - done));

    const rp_exact_sum *next = sums;
    for (int index = 0; index < count; index++) {
        const int size = rp_histogram_size(&histograms[index]);
        pass[index]->bins = rp_allocate(size, sizeof(double));
        for (int bin = 0; bin < size; bin++)
            pass[index]->bins[bin] = rp_exact_sum_value(next++);
    }
    free(sums);
    free(histograms);
}

/* Release the result with free. */
static double *take_bins(const rp_plasma *plasma, rp_table_state *table)
{
    if (!table->bins) {
        rp_table_state **pass = rp_allocate(plasma->config->diagnostic_count, sizeof(rp_table_state *));
        fill_bins(plasma, pass, list_pass(plasma, table, pass));
        free(pass);
    }
    double *bins = table->bins;
    table->bins = NULL;
    return bins;
}

void rp_histogram_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    const rp_histogram_axis *axis = &table->config->histogram.axes[0];
    double *bins = take_bins(plasma, table), norm = 0.0;
    for (int bin = 0; bin < axis->count; bin++) {
        if (table->config->normalisation == RP_BINS_OF_UNIT_PEAK)
            norm = fmax(norm, bins[bin]);
        else if (table->config->normalisation == RP_BINS_OF_UNIT_AREA)
            norm += bins[bin] * axis->width;
    }
    for (int bin = 0; bin < axis->count; bin++)
        rp_row_add(row, norm > 0.0 ? bins[bin] / norm : bins[bin], "bin%d=%f()", bin + 1,
                   axis->least + axis->width * (bin + 0.5));
    free(bins);
}

rp_status rp_write_histogram_2d(const rp_plasma *plasma, rp_table_state *table)
{
    rp_run *run = plasma->run;
    const rp_dump_spec series = {.folder = table->diagnostic->path,
                                 .min_digits = table->diagnostic->min_digits,
                                 .author = plasma->config->author,
                                 .step = run->step,
                                 .time = run->time,
                                 .dt = plasma->config->dt};
    rp_histogram_spec spec = {.filter = table->config->filter_label};
    for (int index = 0; index < 2; index++) {
        const rp_histogram_axis *axis = &table->config->histogram.axes[index];
        spec.functions[index] = table->config->labels[index];
        spec.bin_count[index] = axis->count;
        spec.least[index] = axis->least;
        spec.width[index] = axis->width;
    }
    double *bins = take_bins(plasma, table);
    const rp_status status = rp_dump_histogram(run->comm, &series, &spec, bins, &run->error);
    free(bins);
    return status;
}
