/* histogram_keys.c: the keys of ParticleHistogram and ParticleHistogram2D. */
#include "keys.h"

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
                 .choices = "h5|default bp bp4 bp5 json toml", .help = "2D: each gives HDF5."},
    [DIGITS] = {"<reduced>.file_min_digits", RP_KEY_INTEGER, .default_value = "6", .range = RP_BETWEEN(0, 32),
                .help = "2D: the digits to which the step is padded in a file's name."},
};
const rp_key_table rp_histogram_keys = RP_OUTPUT_KEY_TABLE("Histograms", keys);

/* Returns the function's text. */
static const char *read_axis(rp_deck *deck, const char *table, const rp_key *of_axis, rp_histogram_axis *axis)
{
    axis->function = rp_deck_function(deck, &of_axis[FUNCTION], table);
    axis->count = (int)rp_max(1, rp_deck_integer(deck, &of_axis[COUNT], table));
    axis->least = rp_deck_real(deck, &of_axis[LEAST], table);
    axis->width = (rp_deck_real(deck, &of_axis[MOST], table) - axis->least) / axis->count;
    if (!(axis->width > 0.0 && isfinite(axis->width)) && rp_deck_is_valid(deck, &of_axis[LEAST], table) &&
        rp_deck_is_valid(deck, &of_axis[MOST], table))
        rp_deck_refuse(deck, &of_axis[MOST], table,
                       "must be above the first bin's low edge, %g, by a finite amount", axis->least);
    return rp_function_label(deck, &of_axis[FUNCTION], table);
}

void rp_read_histogram(rp_deck *deck, const char *table, rp_reduced_config *reduced)
{
    rp_histogram *histogram = &reduced->histogram;
    histogram->dims = reduced->type == RP_TABLE_HISTOGRAM ? 1 : 2;
    const rp_key *filter = &keys[histogram->dims == 1 ? FILTER : FILTER_2D];
    reduced->filter_label = "";
    if (rp_deck_has(deck, filter, table)) {
        histogram->filter = rp_deck_function(deck, filter, table);
        reduced->filter_label = rp_function_label(deck, filter, table);
    }
    if (histogram->dims == 1) {
        reduced->labels[0] = read_axis(deck, table, &keys[ONLY_AXIS], &histogram->axes[0]);
        reduced->normalisation = rp_deck_choice(deck, &keys[NORMALISATION], table);
        histogram->counts_particles = reduced->normalisation == RP_BINS_COUNTED;
        return;
    }
    reduced->labels[0] = read_axis(deck, table, &keys[ABSCISSA], &histogram->axes[0]);
    reduced->labels[1] = read_axis(deck, table, &keys[ORDINATE], &histogram->axes[1]);
    if ((int64_t)histogram->axes[0].count * histogram->axes[1].count > MOST_BINS)
        rp_deck_refuse(deck, &keys[ORDINATE + COUNT], table,
                       "makes %d x %d bins, and a histogram may have %d", histogram->axes[0].count,
                       histogram->axes[1].count, MOST_BINS);
    if (rp_deck_has(deck, &keys[VALUE], table))
        histogram->value = rp_deck_function(deck, &keys[VALUE], table);
}

void rp_read_histogram_series(rp_output_reader *reader, const char *table, rp_diagnostic_config *diagnostic)
{
    diagnostic->min_digits = (int)rp_deck_integer(reader->deck, &keys[DIGITS], table);
    if (rp_deck_choice(reader->deck, &keys[BACKEND], table) != 0)
        reader->format_replaced = true;
}
