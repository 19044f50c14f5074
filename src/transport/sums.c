/* sums.c: from the integer tallies of batches to means and their errors. */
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
    self->first_total = rp_allocate(geometry->count, sizeof(int));
    self->total_count = 1;
    for (int index = 0; index < geometry->count; index++) {
        self->first_total[index] = self->config->bin_count + self->total_count;
        self->total_count +=
            1 + (geometry->volumes[index].solid == RP_LAYERS ? geometry->configs[index].material_count : 0);
    }
    self->groups = rp_allocate(rp_words_of_sums(self->config->bin_count + self->total_count), sizeof(double));
    self->whole_groups =
        rp_allocate(rp_words_of_sums(self->config->bin_count + self->total_count), sizeof(double));
    self->open.bins = rp_allocate((int64_t)RP_MOST_GROUPS * self->config->bin_count, sizeof(int64_t));
    self->open.doses = rp_allocate(self->config->dose_count, sizeof(int64_t));
    self->batches = rp_allocate(rp_words_of_sums(self->config->dose_count), sizeof(double));
    if (self->config->detector_count > 0)
        self->pulses = rp_allocate((int64_t)RP_MOST_GROUPS * self->config->bin_count, sizeof *self->pulses);
}

static void add_sample(rp_sums *sums, struct rp_moments *moments, const int64_t *tallies, int64_t count,
                       int64_t weight_tally, double quanta)
{
    const double weight = (double)weight_tally / quanta;
    sums->samples++;
    sums->weight += weight;
    sums->squared_weight += weight * weight;
    for (int64_t i = 0; i < count; i++) {
        const double value = (double)tallies[i] / quanta;
        moments[i].sum += value;
        moments[i].squares += value * value;
        moments[i].products += value * weight;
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
    add_sample(self->groups, self->groups->at, row, bin_count + self->total_count, bins[RP_BIN_WEIGHT],
               self->world.quanta);
}

/* Adds those of the host too, if there are any, and clears both. */
static void take_tallies(const rp_run *run, int64_t *tallies, int64_t *of_host, int64_t count, int64_t *sums)
{
    if (count == 0)
        return;
    int64_t *copy = rp_allocate(count, sizeof *copy);
    run->device->download(run->device, copy, tallies, (size_t)count * sizeof *copy);
    run->device->zero(run->device, tallies, (size_t)count * sizeof *copy);
    for (int64_t i = 0; of_host && i < count; i++) {
        copy[i] += of_host[i];
        of_host[i] = 0;
    }
    rp_comm_sum_integers(run->comm, copy, count);
    for (int64_t i = 0; i < count; i++)
        sums[i] += copy[i];
    free(copy);
}

static size_t bytes_of_groups(const rp_transport *self)
{
    return (size_t)rp_words_of_sums(self->config->bin_count + self->total_count) * sizeof(double);
}

void rp_update_groups(rp_transport *self)
{
    const int64_t bin_count = self->config->bin_count;
    int64_t *row = rp_allocate(bin_count + self->total_count, sizeof *row);
    memcpy(self->groups, self->whole_groups, bytes_of_groups(self));
    self->open.weight = 0;
    for (int64_t group = 0; group < rp_min(self->open.primaries, RP_MOST_GROUPS); group++) {
        add_group(self, self->open.bins + group * bin_count, row);
        self->open.weight += row[RP_BIN_WEIGHT];
    }
    free(row);
}

void rp_gather_tallies(rp_transport *self, int batch)
{
    const rp_transport_config *config = self->config;
    const int64_t bins = rp_min(self->open.primaries, RP_MOST_GROUPS) * config->bin_count;
    take_tallies(self->run, self->world.bins + (int64_t)batch * RP_MOST_GROUPS * config->bin_count,
                 self->pulses, bins, self->open.bins);
    take_tallies(self->run, self->world.doses + (int64_t)batch * config->dose_count, NULL, config->dose_count,
                 self->open.doses);
    rp_update_groups(self);
    if (self->count.done % config->batch_size != 0)
        return;
    memcpy(self->whole_groups, self->groups, bytes_of_groups(self));
    add_sample(self->batches, self->batches->at, self->open.doses, config->dose_count, self->open.weight,
               self->world.quanta);
    memset(self->open.bins, 0, (size_t)bins * sizeof *self->open.bins);
    memset(self->open.doses, 0, (size_t)config->dose_count * sizeof *self->open.doses);
    self->open.primaries = 0;
}

static rp_estimate estimate_from(const rp_sums *sums, const struct rp_moments *own)
{
    const double mean = own->sum / sums->weight,
                 squares = own->squares - 2.0 * mean * own->products + mean * mean * sums->squared_weight;
    return (rp_estimate){mean,
                         sums->samples > 1.0
                             ? sqrt(fmax(squares, 0.0) * sums->samples / (sums->samples - 1.0)) / sums->weight
                             : NAN};
}

rp_estimate rp_estimate_of(const rp_sums *sums, int64_t index)
{
    return estimate_from(sums, &sums->at[index]);
}

rp_estimate rp_dose_estimate(const rp_transport *self, int64_t cell)
{
    rp_sums sums = *self->batches;
    struct rp_moments own = self->batches->at[cell];
    if (self->open.primaries > 0)
        add_sample(&sums, &own, &self->open.doses[cell], 1, self->open.weight, self->world.quanta);
    return estimate_from(&sums, &own);
}

double rp_shot_weight(const rp_transport *self)
{
    return self->config->source.shot_weight > 0.0 ? self->config->source.shot_weight
                                                  : (double)self->count.done;
}
