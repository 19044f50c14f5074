/* sums.c: from the integer tallies of the bins to means and their errors. */
#include "simulation.h"

#include <stdlib.h>
#include <string.h>

int64_t rp_words_of_sums(int64_t count)
{
    return (int64_t)((sizeof(rp_sums) + (size_t)count * sizeof(struct rp_moments)) / sizeof(double));
}

void rp_create_sums(rp_transport *self)
{
    const rp_geometry *geometry = &self->config->geometry;
    self->first_total = rp_allocate_in(&self->pool, geometry->count, sizeof(int));
    self->total_count = 1;
    for (int index = 0; index < geometry->count; index++) {
        self->first_total[index] = self->config->bin_count + self->total_count;
        self->total_count +=
            1 + (geometry->volumes[index].solid == RP_LAYERS ? geometry->configs[index].material_count : 0);
    }
    const int64_t words = rp_words_of_sums(self->config->bin_count + self->total_count);
    self->groups = rp_allocate_in(&self->pool, words, sizeof(double));
    self->whole_groups = rp_allocate_in(&self->pool, words, sizeof(double));
    const int64_t bins = (int64_t)RP_MOST_GROUPS * self->config->bin_count;
    self->open_bins = rp_allocate_in(&self->pool, bins, sizeof *self->open_bins);
    self->whole_samples = rp_allocate_in(&self->pool, rp_words_of_sums(0), sizeof(double));
    if (self->config->detector_count > 0)
        self->pulses = rp_allocate_in(&self->pool, self->slots * bins, sizeof *self->pulses);
}

/* The number of bins in all groups of a sample. Short samples have fewer groups. */
static int64_t bins_of(const rp_transport *self, int sample)
{
    int64_t groups = 1;
    for (; sample >= 2 * RP_SAMPLES_PER_OCTAVE && groups < RP_MOST_GROUPS; sample -= RP_SAMPLES_PER_OCTAVE)
        groups *= 2;
    return groups * self->config->bin_count;
}

static void move_tallies(int64_t *tallies, int64_t count, rp_wide_tally *sums)
{
    for (int64_t i = 0; i < count; i++)
        if (tallies[i] != 0) {
            rp_add_to_wide(&sums[i], tallies[i]);
            tallies[i] = 0;
        }
}

void rp_take_bins(rp_transport *self, int sample)
{
    rp_device *device = self->run->device;
    const int64_t count = bins_of(self, sample),
                  first = (int64_t)(sample % self->slots) * RP_MOST_GROUPS * self->config->bin_count;
    if (self->pulses)
        move_tallies(self->pulses + first, count, self->open_bins);
    if (device->is_host) {
        move_tallies(self->world.bins + first, count, self->open_bins);
        return;
    }
    RP_SCOPED int64_t *copy = rp_allocate_aligned(count, sizeof *copy);
    device->download(device, copy, self->world.bins + first, (size_t)count * sizeof *copy);
    device->zero(device, self->world.bins + first, (size_t)count * sizeof *copy);
    move_tallies(copy, count, self->open_bins);
}

/* The layers of a shower are correlated, so the error of their total needs a tally of its own. */
static void add_totals(const rp_transport *self, double *row)
{
    const rp_geometry *geometry = &self->config->geometry;
    const int bin_count = self->config->bin_count;
    memset(row + bin_count, 0, (size_t)self->total_count * sizeof *row);
    for (int index = 0; index < geometry->count; index++) {
        const rp_volume *volume = &geometry->volumes[index];
        for (int layer = 0; layer < rp_bins_of(volume); layer++) {
            const double tally = row[volume->first_bin + layer];
            row[bin_count] += tally;
            row[self->first_total[index]] += tally;
            if (volume->solid == RP_LAYERS)
                row[self->first_total[index] + 1 + layer % geometry->configs[index].material_count] += tally;
        }
    }
}

/* Collective. Sums the terms over the ranks in place, and adds the groups that have primaries. Returns their
 * weight. */
static double add_groups(const rp_transport *self, rp_wide_tally *terms, int64_t count, rp_sums *sums)
{
    const int bin_count = self->config->bin_count;
    const double quantum = 1.0 / self->world.quanta;
    double *row = rp_allocate(bin_count + self->total_count, sizeof *row), weight = 0.0;
    rp_comm_sum_integers(self->run->comm, (int64_t *)terms, 2 * count);
    for (const rp_wide_tally *group = terms; group < terms + count; group += bin_count) {
        if (rp_value_of_wide(group[RP_BIN_WEIGHT]) == 0.0 && rp_value_of_wide(group[RP_BIN_INCIDENT]) == 0.0)
            continue;
        for (int i = 0; i < bin_count; i++)
            row[i] = quantum * rp_value_of_wide(group[i]);
        add_totals(self, row);
        rp_count_sample(sums, row[RP_BIN_WEIGHT]);
        for (int i = 0; i < bin_count + self->total_count; i++)
            rp_add_to_moments(&sums->at[i], row[i], row[RP_BIN_WEIGHT]);
        weight += row[RP_BIN_WEIGHT];
    }
    free(row);
    return weight;
}

double rp_close_groups(rp_transport *self, int sample)
{
    const int64_t count = bins_of(self, sample);
    const double weight = add_groups(self, self->open_bins, count, self->whole_groups);
    memset(self->open_bins, 0, (size_t)count * sizeof *self->open_bins);
    return weight;
}

void rp_update_groups(rp_transport *self)
{
    const int64_t count = bins_of(self, rp_sample_of(self->count.done));
    RP_SCOPED rp_wide_tally *terms = rp_allocate_aligned(count, sizeof *terms);
    memcpy(terms, self->open_bins, (size_t)count * sizeof *terms);
    memcpy(self->groups, self->whole_groups,
           (size_t)rp_words_of_sums(self->config->bin_count + self->total_count) * sizeof(double));
    self->open_weight = add_groups(self, terms, count, self->groups);
}

/* Dividing by W^2 - sum w^2 is Bessel's correction, for samples of unequal weights w with the sum W. */
rp_estimate rp_estimate_from(const rp_sums *sums, const struct rp_moments *own)
{
    const double mean = own->sum / sums->weight,
                 squares = own->squares - 2.0 * mean * own->products + mean * mean * sums->squared_weight,
                 spread = sums->weight * sums->weight - sums->squared_weight;
    return (rp_estimate){mean, sums->samples > 1.0 && spread > 0.0 ? sqrt(fmax(squares, 0.0) / spread) : NAN};
}

rp_estimate rp_estimate_of(const rp_transport *self, int bin)
{
    return rp_estimate_from(self->groups, &self->groups->at[bin]);
}

double rp_shot_weight(const rp_transport *self)
{
    return self->config->source.shot_weight > 0.0 ? self->config->source.shot_weight
                                                  : (double)self->count.done;
}
