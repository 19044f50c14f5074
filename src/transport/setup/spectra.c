/* spectra.c: a source's spectrum as a table, in the deck or in a file. */
#include "rapidity/settings.h"
#include "rows.h"
#include "setup.h"

enum { KIND, ENERGIES, WEIGHTS, FILE_NAME, UNIT };
enum { LINES, BINS, DENSITY };
enum { MOST_ROWS = 1000000 };

static const rp_key keys[] = {
    [KIND] = {"source.spectrum_kind", RP_KEY_CHOICE, .choices = "lines bins density",
              .help = "What a table holds: the intensities of lines, the particles in bins, or values of "
                      "dN/dE between which it is linear."},
    [ENERGIES] = {"source.spectrum_energies_MeV", RP_KEY_REALS, "MeV", .range = RP_BETWEEN(0, RP_MOST_ENERGY),
                  .help = "In place of `source.energy_MeV`: the table's energies, or the edges of its bins."},
    [WEIGHTS] = {"source.spectrum_weights", RP_KEY_REALS, .range = RP_BETWEEN(0, 1e100),
                 .help = "The table's values, in any unit."},
    [FILE_NAME] = {"source.spectrum_file", RP_KEY_TEXT,
                   .help = "In place of the two lists: a text file with an energy and a value on each line, "
                           "or for bins two edges and a value."},
    [UNIT] = {"source.spectrum_unit", RP_KEY_CHOICE, .choices = "MeV keV",
              .help = "The unit of the energies in `source.spectrum_file`."},
};
const rp_key_table rp_spectrum_keys = RP_KEY_TABLE("Transport: tabulated spectra", keys);

typedef struct {
    int kind;
    rp_spectrum_piece *pieces;
    int64_t count, capacity, rows;
    double last_energy, last_value, energy_sum;
    rp_error error;
} table;

/* The part below the least energy is cut off. */
static void add_piece(table *self, double lo, double hi, double at_lo, double at_hi)
{
    if (hi < RP_LEAST_ENERGY)
        return;
    if (lo < RP_LEAST_ENERGY) {
        at_lo = rp_between(at_lo, at_hi, (RP_LEAST_ENERGY - lo) / (hi - lo));
        lo = RP_LEAST_ENERGY;
    }
    const double weight = 0.5 * (at_lo + at_hi) * (self->kind == LINES ? 1.0 : hi - lo);
    if (weight <= 0.0)
        return;
    const rp_spectrum_piece piece = {lo, hi, at_lo / (at_lo + at_hi),
                                     weight + (self->count ? self->pieces[self->count - 1].sum : 0.0)};
    self->energy_sum += weight * rp_between(lo, hi, (2.0 - piece.lower_share) / 3.0);
    RP_APPEND(self->pieces, self->count, self->capacity, piece);
}

/* `lo` and `hi` differ only for a bin. */
static void add_row(table *self, double lo, double hi, double value)
{
    self->rows++;
    if (lo < 0.0 || hi > RP_MOST_ENERGY || value < 0.0 || value > 1e100)
        rp_fail(&self->error, RP_BAD_INPUT,
                "has a value of %g at %g MeV. Values run from 0 to 1e100, and energies from 0 to %g MeV",
                value, hi, RP_MOST_ENERGY);
    else if (self->kind != LINES && (lo < self->last_energy || (self->kind == BINS && hi - lo < 1e-12)))
        rp_fail(&self->error, RP_BAD_INPUT, "has energies that neither ascend nor descend, at %g MeV", lo);
    else if (self->kind == LINES)
        add_piece(self, lo, lo, value, value);
    else if (self->kind == BINS)
        add_piece(self, lo, hi, value / (hi - lo), value / (hi - lo));
    else if (self->rows > 1)
        add_piece(self, self->last_energy, lo, self->last_value, value);
    self->last_energy = hi;
    self->last_value = value;
}

/* The energies of successive rows lie `stride` apart, and so do their values. */
static void add_rows(table *self, const double *energies, const double *values, int64_t count, int stride,
                     double unit)
{
    const int is_binned = self->kind == BINS;
    const bool descends = count > 1 && energies[0] > energies[(count - 1) * stride];
    for (int64_t i = 0; i < count && self->error.status == RP_OK; i++) {
        const int64_t at = (descends ? count - 1 - i : i) * stride;
        const double first = energies[at] / unit, second = energies[at + is_binned] / unit;
        add_row(self, descends ? fmin(first, second) : first, descends ? fmax(first, second) : second,
                values[at]);
    }
}

static void read_file(rp_deck *deck, table *self)
{
    static const char *const units[] = {"MeV", "keV", "eV", "GeV", NULL};
    const char *path = rp_deck_path(deck, &keys[FILE_NAME], NULL);
    const int unit = rp_deck_choice(deck, &keys[UNIT], NULL), columns = self->kind == BINS ? 3 : 2;
    rp_deck_name_input(deck, &keys[FILE_NAME], NULL, path);
    rp_rows rows = rp_read_rows(path, columns, MOST_ROWS, &self->error);
    if (rp_deck_is_valid(deck, &keys[UNIT], NULL))
        rp_check_heading_unit(&rows, units, units[unit], &self->error);
    static const char *const values[] = {"weight", "fluence", "counts", "intensity"};
    for (int i = 0; i < RP_LENGTH(values); i++)
        rp_check_heading_order(&rows, (const char *const[]){"energy", values[i], NULL},
                               "the energies and then the weight", &self->error);
    if (rows.count > 0)
        add_rows(self, rows.values, rows.values + columns - 1, rows.count, columns, unit ? 1e3 : 1.0);
    rp_release_rows(&rows);
}

/* Returns false if the deck has refused either list. */
static bool read_lists(rp_deck *deck, table *self)
{
    int count = 0, given = 0;
    const double *energies = rp_deck_list(deck, &keys[ENERGIES], NULL, &count),
                 *weights = rp_deck_list(deck, &keys[WEIGHTS], NULL, &given);
    const int is_binned = self->kind == BINS;
    if (!rp_deck_is_valid(deck, &keys[ENERGIES], NULL) || !rp_deck_is_valid(deck, &keys[WEIGHTS], NULL))
        return false;
    if (count != given + is_binned)
        rp_fail(&self->error, RP_BAD_INPUT, "has %d energies, and %d weights need %d", count, given,
                given + is_binned);
    else
        add_rows(self, energies, weights, given, 1, 1.0);
    return true;
}

bool rp_read_spectrum_table(rp_deck *deck, rp_source_config *source)
{
    const bool is_file = rp_deck_has(deck, &keys[FILE_NAME], NULL);
    if (!is_file && !rp_deck_has(deck, &keys[ENERGIES], NULL))
        return false;
    table self = {.kind = rp_deck_choice(deck, &keys[KIND], NULL)};
    if (is_file)
        read_file(deck, &self);
    else if (!read_lists(deck, &self))
        return true;
    source->pieces = rp_deck_keep(deck, self.pieces);
    if (self.count == 0)
        rp_fail(&self.error, RP_BAD_INPUT, "has no particles from %g MeV on", RP_LEAST_ENERGY);
    if (self.count == 0 || self.error.status != RP_OK) {
        if (rp_deck_is_valid(deck, &keys[KIND], NULL))
            rp_deck_refuse(deck, &keys[is_file ? FILE_NAME : ENERGIES], NULL, "%s", self.error.message);
        return true;
    }
    source->piece_count = (int)self.count;
    source->mean_energy = self.energy_sum / self.pieces[self.count - 1].sum;
    for (int i = 0; i < source->piece_count; i++)
        source->most_energy = fmax(source->most_energy, self.pieces[i].hi);
    return true;
}
