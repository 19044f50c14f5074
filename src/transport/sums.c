/* sums.c: from the integer tallies of batches to means and their errors. */
#include "simulation.h"

#include <stdlib.h>

int64_t rp_words_of_sums(int64_t count)
{
    return (int64_t)((sizeof(rp_sums) + (size_t)count * sizeof(struct rp_moments)) / sizeof(double));
}

void rp_create_sums(rp_transport *self)
{
    const rp_geometry *geometry = &self->config->geometry;
    self->first_total = rp_allocate(geometry->count, sizeof(int));
    self->total_count = 1;
    for (int index = 0; index < geometry->count; index++) {
        self->first_total[index] = self->config->bin_count + self->total_count;
        self->total_count +=
            1 + (geometry->volumes[index].solid == RP_LAYERS ? geometry->configs[index].material_count : 0);
    }
    self->groups = rp_allocate(rp_words_of_sums(self->config->bin_count + self->total_count), sizeof(double));
    self->batches = rp_allocate(rp_words_of_sums(self->config->dose_count), sizeof(double));
    if (self->config->detector_count > 0)
        self->pulses = rp_allocate((int64_t)RP_MOST_GROUPS * self->config->bin_count, sizeof *self->pulses);
}

static void add_sample(rp_sums *sums, const int64_t *tallies, int64_t count, int64_t weight_tally,
                       double quanta)
{
    const double weight = (double)weight_tally / quanta;
    sums->samples++;
    sums->weight += weight;
    sums->squared_weight += weight * weight;
    for (int64_t i = 0; i < count; i++) {
        const double value = (double)tallies[i] / quanta;
        sums->at[i].sum += value;
        sums->at[i].squares += value * value;
        sums->at[i].products += value * weight;
    }
}

/* The layers of a shower are correlated, so the error of their total needs a tally of its own. */
static void add_group(rp_transport *self, const int64_t *bins, int64_t *row)
{
    const rp_geometry *geometry = &self->config->geometry;
    const int bin_count = self->config->bin_count;
    for (int i = 0; i < bin_count + self->total_count; i++)
        row[i] = i < bin_count ? bins[i] : 0;
    for (int index = 0; index < geometry->count; index++) {
        const rp_volume *volume = &geometry->volumes[index];
        for (int layer = 0; layer < rp_bins_of(volume); layer++) {
            const int64_t tally = bins[volume->first_bin + layer];
            row[bin_count] += tally;
            row[self->first_total[index]] += tally;
            if (volume->solid == RP_LAYERS)
                row[self->first_total[index] + 1 + layer % geometry->configs[index].material_count] += tally;
        }
    }
    add_sample(self->groups, row, bin_count + self->total_count, bins[RP_BIN_WEIGHT], self->world.quanta);
}

/* Adds those of the host, if there are any, and clears both. Release the result with free. */
static int64_t *take_tallies(const rp_run *run, int64_t *tallies, int64_t *of_host, int64_t count)
{
    int64_t *copy = rp_allocate(count, sizeof *copy);
    if (count > 0) {
        run->device->download(run->device, copy, tallies, (size_t)count * sizeof *copy);
        run->device->zero(run->device, tallies, (size_t)count * sizeof *copy);
        for (int64_t i = 0; of_host && i < count; i++) {
            copy[i] += of_host[i];
            of_host[i] = 0;
        }
        rp_comm_sum_integers(run->comm, copy, count);
    }
    return copy;
}

void rp_gather_tallies(rp_transport *self, int groups)
{
    const int64_t bin_count = self->config->bin_count;
    int64_t *bins = take_tallies(self->run, self->world.bins, self->pulses, groups * bin_count),
            *doses = take_tallies(self->run, self->world.doses, NULL, self->config->dose_count);
    int64_t *row = rp_allocate(bin_count + self->total_count, sizeof *row), weight = 0;
    for (int group = 0; group < groups; group++) {
        add_group(self, bins + group * bin_count, row);
        weight += row[RP_BIN_WEIGHT];
    }
    add_sample(self->batches, doses, self->config->dose_count, weight, self->world.quanta);
    free(row);
    free(doses);
    free(bins);
}

rp_estimate rp_estimate_of(const rp_sums *sums, int64_t index)
{
    const struct rp_moments *own = &sums->at[index];
    const double mean = own->sum / sums->weight,
                 squares = own->squares - 2.0 * mean * own->products + mean * mean * sums->squared_weight;
    return (rp_estimate){mean,
                         sums->samples > 1.0
                             ? sqrt(fmax(squares, 0.0) * sums->samples / (sums->samples - 1.0)) / sums->weight
                             : NAN};
}

double rp_shot_weight(const rp_transport *self)
{
    return self->config->source.shot_weight > 0.0 ? self->config->source.shot_weight
                                                  : (double)self->count.done;
}
