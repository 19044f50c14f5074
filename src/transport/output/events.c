/* events.c: what each primary, with all its secondaries, has left in the channels of the detectors. */
#include "../simulation.h"

static double energy_of(const rp_world *world, const rp_hit_tally *tally)
{
    return (double)tally->energy / world->hit_quanta;
}

static const rp_hit_tally *tally_of(const rp_transport *self, const rp_hit_tally *event,
                                    const rp_detector *detector, int channel)
{
    return &event[self->config->channel_of_bin[detector->bins[channel]]];
}

/* `group` indexes the groups of all slots together. */
static void add_pulse(rp_transport *self, const rp_detector *detector, const rp_hit_tally *event,
                      int64_t group, double weight)
{
    double energy = 0.0;
    for (int channel = 0; channel < detector->channel_count; channel++)
        energy += energy_of(&self->world, tally_of(self, event, detector, channel));
    const rp_exit_score *axis = &detector->histogram;
    if (energy == 0.0 || energy < axis->least_energy)
        return;
    const double place = ((axis->is_logarithmic ? log(energy) : energy) - axis->lowest) * axis->bins_per_unit;
    if (place >= 0.0 && place < axis->bin_count)
        self->pulses[group * self->config->bin_count + axis->first_bin + (int)place] +=
            llrint(RP_COUNT_SCALE * weight * self->world.quanta);
}

static rp_kept_row hit_of(const rp_world *world, const rp_hit_tally *tally, int channel, double weight,
                          int64_t primary)
{
    rp_kept_row hit = {.weight = weight, .primary = (double)primary};
    for (int i = 0; i < 3; i++)
        hit.position[i] = RP_HIT_REACH * (double)tally->moments[i] / (double)tally->energy;
    hit.values[0] = RP_MEV * energy_of(world, tally);
    hit.values[1] = rp_light_path_of(tally->earliness) / RP_LIGHT_SPEED;
    hit.values[2] = channel;
    return hit;
}

static void keep_hits(rp_transport *self, int index, const rp_batch *batch, const rp_hit_tally *tallies)
{
    const rp_detector *detector = &self->config->detectors[index];
    for (int event = 0; event < batch->count; event++)
        for (int channel = 0; channel < detector->channel_count; channel++) {
            const rp_hit_tally *tally =
                tally_of(self, tallies + (int64_t)event * self->config->channel_count, detector, channel);
            if (tally->energy == 0 || energy_of(&self->world, tally) < detector->histogram.least_energy)
                continue;
            rp_escapes_keep(self->escapes, rp_stream_of_hits(self->config, index),
                            hit_of(&self->world, tally, channel, batch->primaries[event].weight,
                                   batch->first_id + event));
        }
}

void rp_start_events(rp_transport *self, const rp_batch *batch)
{
    rp_device *device = self->run->device;
    const int64_t count = (int64_t)batch->count * self->config->channel_count;
    if (count > self->hit_capacity) {
        device->release(device, self->world.hits);
        self->world.hits = device->allocate(device, (size_t)count * sizeof(rp_hit_tally));
        self->hit_capacity = count;
    } else if (count > 0) {
        device->zero(device, self->world.hits, (size_t)count * sizeof(rp_hit_tally));
    }
}

void rp_take_events(rp_transport *self, const rp_batch *batch)
{
    const rp_transport_config *config = self->config;
    rp_device *device = self->run->device;
    if (!self->world.hits || batch->count == 0)
        return;
    const int64_t count = (int64_t)batch->count * config->channel_count;
    RP_SCOPED rp_hit_tally *tallies = rp_allocate(count, sizeof *tallies);
    device->download(device, tallies, self->world.hits, (size_t)count * sizeof *tallies);
    for (int index = 0; index < config->detector_count; index++) {
        const rp_detector *detector = &config->detectors[index];
        if (detector->histogram.bin_count == 0)
            keep_hits(self, index, batch, tallies);
        for (int event = 0; event < batch->count && detector->histogram.bin_count > 0; event++) {
            const int64_t primary = batch->first_id + event, slot = rp_sample_of(primary) % batch->slots;
            add_pulse(self, detector, tallies + (int64_t)event * config->channel_count,
                      slot * RP_MOST_GROUPS + rp_group_of(primary), batch->primaries[event].weight);
        }
    }
}
