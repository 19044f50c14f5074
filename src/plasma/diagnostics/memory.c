/* memory.c: the buffers of dumps, tables, snapshots and checkpoints, for the memory estimate. */
#include "coasting.h"
#include "plasma/diagnostics/reduced/config.h"
#include "plasma/walls/walls.h"

#include "rapidity/math/exact_sum.h"
#include "rapidity/physics/pic/probe.h"

/* Where MPI-IO gathers the ranks' parts of a file. */
static const double gathering_bytes = 32.0 * RP_MIB;
/* While a species is written, the C library keeps a share of the buffers that are freed, up to a limit. */
static const double retained_share = 0.25, retained_bytes = 32.0 * RP_MIB;
/* The batches of a dump: see diagnostics/dump_particles.c and io/hdf_cells.c. */
static const double batch_particles = 1 << 19, batch_cells = 1 << 20;

/* The work space of the most demanding field; see diagnostics/derived_fields.h. */
static rp_memory_need of_plotted_fields(const rp_memory_inputs *run, const rp_diagnostic_config *diagnostic)
{
    int components = 0;
    for (const rp_plotted_field *field = diagnostic->fields;
         field < diagnostic->fields + diagnostic->field_count; field++)
        components =
            (int)rp_max(components, field->kind == RP_PLOT_CURRENT && !rp_is_electromagnetic(run->config) ? 8
                                    : field->kind == RP_PLOT_TEMPERATURE                                  ? 4
                                                                         : 2 + field->averages);
    if (components == 0)
        return (rp_memory_need){0};
    const double packed = fmin(run->component, batch_cells * sizeof(double));
    const rp_memory_need need = {components * run->component + packed, components * run->component,
                                 run->component + packed};
    return rp_add_needs(need, rp_exchange_need(run, rp_estimated_deposit_halo(run, 1)));
}

static rp_memory_need of_plotted_species(const rp_memory_inputs *run, const rp_plotted_species *plotted)
{
    double held = 0.0, in_patch = 0.0;
    for (int i = 0; run->estimate && i < run->loader->source_count; i++)
        if (run->loader->sources[i].species == plotted->species) {
            held += rp_local_particles(run, i);
            in_patch += run->estimate->sources[i].most_in_patch;
        }
    const double batch = fmin(held, fmax(batch_particles, in_patch));
    const double written = batch * plotted->fraction / (double)plotted->stride;
    int fields = 0;
    for (int c = 0; c < RP_LENGTH(plotted->fields); c++)
        fields += plotted->fields[c];
    const double probed = fields ? written * (sizeof(rp_probe_site) + 6 * sizeof(double)) : 0.0;
    const int columns = RP_COLUMN_COUNT + 1 + run->config->species[plotted->species].attribute_count + fields;
    const double buffers = batch * run->record + written * columns * sizeof(double);
    return rp_add_needs(rp_on_host(buffers + retained_share * fmin(buffers, retained_bytes) + probed),
                        (rp_memory_need){0.0, 1.5 * batch * run->record + probed, 0.0});
}

/* Only what a window leaves behind can be foreseen. It falls to the ranks at the window's rear. */
static rp_memory_need of_scraped(const rp_memory_inputs *run, int output)
{
    const rp_plasma_config *config = run->config;
    const rp_diagnostic_config *diagnostic = &config->diagnostics[output];
    const rp_intervals *intervals = &config->outputs[output].intervals;
    const double steps = fmax(config->duration / config->dt, 1.0);
    double waited = steps, particles = 0.0;
    for (int i = 0; i < intervals->count; i++)
        if (intervals->slices[i].period > 0 && (double)intervals->slices[i].stop >= steps)
            waited = fmin(waited, (double)rp_max(intervals->slices[i].period, intervals->slices[i].start));
    const double lengths = fabs(rp_window_travel(config)) / (double)config->grid.cells[config->motion.axis];
    for (int i = 0; run->estimate && i < run->loader->source_count; i++)
        for (int plotted = 0; plotted < diagnostic->species_count; plotted++) {
            const int species = diagnostic->species[plotted].species;
            if (run->loader->sources[i].species == species &&
                rp_fills_cells(run->loader->sources[i].config) &&
                rp_walls_of(config, species)->saved[config->motion.axis][config->motion.rear])
                particles += fmin(run->estimate->sources[i].most * lengths * waited / steps,
                                  run->estimate->sources[i].initial + run->estimate->sources[i].injected);
        }
    const double at_rear = pow(run->ranks, 1.0 - 1.0 / config->grid.dims);
    return rp_on_host(particles * fmin(1.0, 2.0 / at_rear) * (2.0 * run->record + 24.0 * sizeof(double)));
}

/* Rank 0 holds a row's numbers and their text; that is copied as it grows. */
static double row_bytes(const rp_diagnostic_config *diagnostic, double values)
{
    return values * (sizeof(double) + 2.0 * (diagnostic->precision + 8.0));
}

/* Those of a species are filled together, and by each thread apart; see src/cpu/reductions.c. */
static rp_memory_need of_histogram(const rp_memory_inputs *run, const rp_diagnostic_config *diagnostic)
{
    const rp_reduced_config *table = diagnostic->reduced;
    const double own = rp_histogram_size(&table->histogram);
    double bins = 0.0;
    for (int output = 0; output < run->config->diagnostic_count; output++) {
        const rp_reduced_config *other = run->config->diagnostics[output].reduced;
        if (other && rp_is_histogram(other->type) && other->species == table->species)
            bins += rp_histogram_size(&other->histogram);
    }
    bins = fmin(bins, fmax(own, 0x1p22));
    const double copies = fmin(run->threads, ceil(0x1p23 / bins));
    const rp_memory_need filling = {bins * (copies * sizeof(rp_exact_sum) + 8.0), 1.5 * bins * 8.0,
                                    bins * (sizeof(rp_exact_sum) + 16.0)};
    return rp_add_needs(
        filling, rp_on_host(table->type == RP_TABLE_HISTOGRAM ? row_bytes(diagnostic, 3.0 * own) : 0.0));
}

/* Adds what a table keeps to `lasting`, and returns what it needs for a moment. */
static rp_memory_need of_table(const rp_memory_inputs *run, const rp_diagnostic_config *diagnostic,
                               rp_memory_need *lasting)
{
    const rp_reduced_config *table = diagnostic->reduced;
    if (table->type == RP_TABLE_PROBE) {
        const double points = (double)table->probe.counts[0] * (double)table->probe.counts[1];
        const double site = sizeof(rp_probe_site), quantities = 7.0 * sizeof(double);
        *lasting = rp_add_needs(
            *lasting, rp_on_host(points * (site + sizeof(int64_t) + table->probe.integrates * quantities)));
        return rp_add_needs(rp_on_host(row_bytes(diagnostic, 12.0 * points)),
                            (rp_memory_need){0.0, points * (site + quantities), 0.0});
    }
    if (rp_is_histogram(table->type))
        return of_histogram(run, diagnostic);
    if (table->type == RP_TABLE_BALANCE_COSTS) /* eight columns for a patch, each with a name */
        return rp_on_host(row_bytes(diagnostic, 3.0 * 8.0 * (double)rp_patch_count(&run->config->grid)));
    if (table->type == RP_TABLE_RHO_MAXIMUM)
        return rp_add_needs(rp_on_device(2.0 * run->component),
                            rp_exchange_need(run, rp_estimated_deposit_halo(run, 1)));
    return (rp_memory_need){0};
}

/* A component of a snapshot at a time, and batches of its rows on their way; see snapshots/assembly.c. */
static rp_memory_need of_snapshots(const rp_memory_inputs *run, const rp_diagnostic_config *diagnostic)
{
    const int dims = run->config->grid.dims;
    double cells = diagnostic->field_count ? (double)diagnostic->slice_count / run->ranks : 0.0;
    for (int axis = 0; axis < dims - 1; axis++)
        cells *= (double)(diagnostic->region.cells.hi[axis] - diagnostic->region.cells.lo[axis]);
    return rp_add_needs(rp_on_host((cells + fmin(cells, batch_cells)) * sizeof(double) + 4.0 * RP_MIB),
                        rp_on_device(2.0 * run->component));
}

rp_memory_need rp_output_need(const rp_memory_inputs *run, int output, rp_memory_need *lasting)
{
    const rp_diagnostic_config *diagnostic = &run->config->diagnostics[output];
    if (diagnostic->reduced)
        return of_table(run, diagnostic, lasting);
    if (diagnostic->kind == RP_DIAGNOSTIC_SCRAPING) {
        *lasting = rp_add_needs(*lasting, of_scraped(run, output));
        return (rp_memory_need){0};
    }
    if (diagnostic->kind == RP_DIAGNOSTIC_SNAPSHOTS)
        return of_snapshots(run, diagnostic);
    rp_memory_need need = of_plotted_fields(run, diagnostic);
    if (run->ranks > 1 && diagnostic->field_count)
        need = rp_add_needs(need, rp_on_host(fmin(gathering_bytes, run->ranks * run->component)));
    for (int i = 0; i < diagnostic->species_count; i++)
        need = rp_larger_need(need, of_plotted_species(run, &diagnostic->species[i]));
    return need;
}
