/* histograms.c: ParticleHistogram, which is a table, and ParticleHistogram2D, which is an openPMD series. */

#include "types.h"

#include "rapidity/math/exact_sum.h"
#include "rapidity/openpmd_histogram.h"
#include "rapidity/pic_sizes.h"

enum { MOST_COLUMNS = 1 << 20, MOST_BINS = 1 << 24 };
enum { FUNCTION, COUNT, LEAST, MOST, AXIS_KEYS };

/* clang-format off */
#define KEYS_OF_AXIS(ending, arguments, most_bins, start) \
    {"<reduced>.histogram_function" ending arguments, RP_KEY_FUNCTION, \
     .help = start "the quantity that is binned, with u = gamma v / c."}, \
    {"<reduced>.bin_number" ending, RP_KEY_INTEGER, .range = RP_BETWEEN(1, most_bins), \
     .help = start "the number of bins."}, \
    {"<reduced>.bin_min" ending, RP_KEY_REAL, .help = start "the first bin's low edge."}, \
    {"<reduced>.bin_max" ending, RP_KEY_REAL, .help = start "the last bin's high edge."}
/* clang-format on */

enum { ONLY_AXIS, FILTER = AXIS_KEYS, NORMALISATION, ABSCISSA, ORDINATE = ABSCISSA + AXIS_KEYS };
enum { FILTER_2D = ORDINATE + AXIS_KEYS, VALUE, BACKEND, DIGITS };
static const rp_key keys[] = {
    [ONLY_AXIS] = KEYS_OF_AXIS("", "(t,x,y,z,ux,uy,uz)", MOST_COLUMNS, "1D: "),
    [FILTER] = {"<reduced>.filter_function(t,x,y,z,ux,uy,uz)", RP_KEY_FUNCTION,
                .help = "1D: particles for which it is 0 are left out."},
    [NORMALISATION] =
        {"<reduced>.normalization", RP_KEY_CHOICE, .default_value = "default",
         .choices = "default unity_particle_weight max_to_unity area_to_unity",
         .help = "1D: sum the weights, count macroparticles, or scale the sums to a peak or an area of 1."},
    [ABSCISSA] = KEYS_OF_AXIS("_abs", "(t,x,y,z,ux,uy,uz,w)", MOST_BINS, "2D, abscissa: "),
    [ORDINATE] = KEYS_OF_AXIS("_ord", "(t,x,y,z,ux,uy,uz,w)", MOST_BINS, "2D, ordinate: "),
    [FILTER_2D] = {"<reduced>.filter_function(t,x,y,z,ux,uy,uz,w)", RP_KEY_FUNCTION,
                   .help = "2D: particles for which it is 0 are left out."},
    [VALUE] = {"<reduced>.value_function(t,x,y,z,ux,uy,uz,w)", RP_KEY_FUNCTION,
               .help = "2D: what a particle adds to its bin; by default its weight."},
    [BACKEND] = {"<reduced>.openpmd_backend", RP_KEY_CHOICE, .default_value = "h5",
                 .choices = "h5|default bp bp4 bp5 json toml", .help = "2D: every value gives HDF5 files."},
    [DIGITS] = {"<reduced>.file_min_digits", RP_KEY_INTEGER, .default_value = "6", .range = RP_BETWEEN(0, 32),
                .help = "2D: the digits to which the step is padded in a file's name."},
};

typedef struct {
    rp_histogram histogram;
    const char *labels[2], *filter_label;                            /* the deck's text of the functions */
    enum { AS_SUMMED, COUNTED, UNIT_PEAK, UNIT_AREA } normalisation; /* in the order of the key's choices */
    int min_digits;
} histogram_settings;

/* Returns the function's text. */
static const char *read_axis(rp_deck *deck, const char *prefix, const rp_key *of_axis,
                             rp_histogram_axis *axis)
{
    axis->function = rp_deck_function(deck, &of_axis[FUNCTION], prefix);
    axis->count = (int)rp_max(1, rp_deck_integer(deck, &of_axis[COUNT], prefix));
    axis->least = rp_deck_real(deck, &of_axis[LEAST], prefix);
    axis->width = (rp_deck_real(deck, &of_axis[MOST], prefix) - axis->least) / axis->count;
    if (!(axis->width > 0.0 && isfinite(axis->width)) && rp_deck_is_valid(deck, &of_axis[LEAST], prefix) &&
        rp_deck_is_valid(deck, &of_axis[MOST], prefix))
        rp_deck_refuse(deck, &of_axis[MOST], prefix,
                       "must be above the first bin's low edge, %g, by a finite amount", axis->least);
    return rp_function_label(deck, &of_axis[FUNCTION], prefix);
}

static void read_filter(rp_deck *deck, const rp_key *key, const char *prefix, histogram_settings *settings)
{
    settings->filter_label = "";
    if (rp_deck_has(deck, key, prefix)) {
        settings->histogram.filter = rp_deck_function(deck, key, prefix);
        settings->filter_label = rp_function_label(deck, key, prefix);
    }
}

static void configure_1d(rp_reduced *self, rp_config_reader *reader)
{
    histogram_settings *settings = self->settings;
    self->histogram = &settings->histogram;
    settings->histogram.dims = 1;
    read_filter(reader->deck, &keys[FILTER], self->name, settings);
    settings->labels[0] = read_axis(reader->deck, self->name, &keys[ONLY_AXIS], &settings->histogram.axes[0]);
    settings->normalisation = rp_deck_choice(reader->deck, &keys[NORMALISATION], self->name);
    settings->histogram.counts_particles = settings->normalisation == COUNTED;
}

static void configure_2d(rp_reduced *self, rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    histogram_settings *settings = self->settings;
    rp_histogram *histogram = &settings->histogram;
    self->histogram = histogram;
    histogram->dims = 2;
    read_filter(deck, &keys[FILTER_2D], self->name, settings);
    settings->labels[0] = read_axis(deck, self->name, &keys[ABSCISSA], &histogram->axes[0]);
    settings->labels[1] = read_axis(deck, self->name, &keys[ORDINATE], &histogram->axes[1]);
    if ((int64_t)histogram->axes[0].count * histogram->axes[1].count > MOST_BINS)
        rp_deck_refuse(deck, &keys[ORDINATE + COUNT], self->name,
                       "makes %d x %d bins, and a histogram may have %d", histogram->axes[0].count,
                       histogram->axes[1].count, MOST_BINS);
    if (rp_deck_has(deck, &keys[VALUE], self->name))
        histogram->value = rp_deck_function(deck, &keys[VALUE], self->name);
    settings->min_digits = (int)rp_deck_integer(deck, &keys[DIGITS], self->name);
    self->diagnostic.wants_other_format = rp_deck_choice(deck, &keys[BACKEND], self->name) != 0;
}

/* On the CPU each thread fills bins of its own. */
static rp_memory_need memory(const rp_reduced *self, const rp_memory_inputs *run, rp_memory_tally *tally)
{
    (void)tally;
    double bins = 0.0;
    RP_EACH_DIAGNOSTIC(rp_reduced, other, run->config, &rp_reduced_kind)
        bins += other->histogram && other->species == self->species ? rp_histogram_size(other->histogram) : 0;
    bins = fmin(bins, fmax(rp_histogram_size(self->histogram), RP_BINS_PER_PASS));
    const double copies = fmin(run->threads, ceil(RP_CPU_THREAD_SUMS / bins));
    return (rp_memory_need){.on_cpu = bins * (copies * sizeof(rp_exact_sum) + sizeof(double)),
                            .on_gpu = 1.5 * bins * sizeof(double),
                            .beside_it = bins * (sizeof(rp_exact_sum) + 2 * sizeof(double))};
}

static void columns_1d(rp_reduced *self)
{
    const rp_histogram_axis *axis = &self->histogram->axes[0];
    for (int bin = 0; bin < axis->count; bin++)
        rp_add_column(self, "bin%d=%f()", bin + 1, axis->least + axis->width * (bin + 0.5));
}

static void row_1d(rp_reduced *self, double *values)
{
    const histogram_settings *settings = self->settings;
    const rp_histogram_axis *axis = &settings->histogram.axes[0];
    RP_SCOPED double *bins = rp_take_histogram(self);
    if (!bins)
        return;
    double norm = 0.0;
    for (int bin = 0; bin < axis->count; bin++) {
        if (settings->normalisation == UNIT_PEAK)
            norm = fmax(norm, bins[bin]);
        else if (settings->normalisation == UNIT_AREA)
            norm += bins[bin] * axis->width;
    }
    for (int bin = 0; bin < axis->count; bin++)
        values[bin] = norm > 0.0 ? bins[bin] / norm : bins[bin];
}

const rp_reduced_type rp_histogram_type = {.keys = RP_OUTPUT_KEY_TABLE("Histograms", keys),
                                           .has_species = true,
                                           .settings_size = sizeof(histogram_settings),
                                           .configure = configure_1d,
                                           .columns = columns_1d,
                                           .row = row_1d,
                                           .memory = memory};

static rp_status write_2d(rp_reduced *self)
{
    const histogram_settings *settings = self->settings;
    rp_run *run = self->plasma->run;
    const rp_dump_spec series = {.folder = self->diagnostic.output->path,
                                 .min_digits = settings->min_digits,
                                 .author = rp_diagnostics_of(self->config)->author,
                                 .step = run->step,
                                 .time = run->time,
                                 .dt = self->config->dt};
    rp_histogram_spec spec = {.filter = settings->filter_label};
    for (int index = 0; index < 2; index++) {
        const rp_histogram_axis *axis = &settings->histogram.axes[index];
        spec.functions[index] = settings->labels[index];
        spec.bin_count[index] = axis->count;
        spec.least[index] = axis->least;
        spec.width[index] = axis->width;
    }
    RP_SCOPED double *bins = rp_take_histogram(self);
    if (!bins)
        return run->error.status;
    return rp_dump_histogram(run->comm, &series, &spec, bins, &run->error);
}

static double bytes_2d(const rp_reduced *self, double bytes_per_row)
{
    (void)bytes_per_row;
    return RP_HDF5_FILE_BYTES + RP_HDF5_DATASET_BYTES +
           sizeof(double) * (double)rp_histogram_size(self->histogram);
}

static void note_2d(const rp_reduced *self, rp_deck *deck)
{
    rp_note_difference(deck, !self->histogram->value.length, "%s sums the weights", self->name);
}

const rp_reduced_type rp_histogram_2d_type = {.has_species = true,
                                              .settings_size = sizeof(histogram_settings),
                                              .configure = configure_2d,
                                              .note = note_2d,
                                              .memory = memory,
                                              .write = write_2d,
                                              .bytes_per_write = bytes_2d};
