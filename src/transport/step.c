/* step.c: one batch. Each rank takes a run of its primaries. */
#include "simulation.h"

#include <stdlib.h>

/* A CPU gains nothing from more, and the escaping particles wait in memory meanwhile. */
int64_t rp_primaries_at_once(const rp_transport_config *config, bool on_host, int threads)
{
    const int64_t useful =
        on_host ? threads * (int64_t)fmin(fmax(2e6 / config->source.event_energy, 64.0), 4096.0) : 1 << 20;
    return rp_min(useful, rp_events_at_once(config));
}

/* A GPU spends most of a small batch on its last few tracks. The limits keep a run of the kernels to a few
 * seconds, and its tallies to 256 MB. */
int rp_batches_at_once(const rp_transport_config *config, bool on_host, int ranks)
{
    const double most_energy = 2e8, most_tallies = 0x1p25;
    const int wanted = config->batches_at_once ? config->batches_at_once
                       : on_host               ? 1
                                               : RP_MOST_BATCHES_AT_ONCE;
    const double primaries = ranks * fmin((double)rp_primaries_at_once(config, false, 1),
                                          most_energy / config->source.event_energy);
    const double fitting =
        fmin(fmin(primaries, 0x1p30) / (double)config->batch_size,
             most_tallies / ((double)RP_MOST_GROUPS * config->bin_count + config->dose_count));
    return (int)fmax(fmin(fitting, (double)rp_min(wanted, config->steps)), 1.0);
}

/* This rank's share of the next `size` primaries, without the primaries themselves. */
static rp_batch share_of(const rp_transport *self, int64_t size)
{
    const rp_transport_config *config = self->config;
    const rp_comm *comm = self->run->comm;
    const int64_t first = size * comm->rank / comm->size, end = size * (comm->rank + 1) / comm->size;
    return (rp_batch){.count = (int)(end - first),
                      .first = (int)(self->open.primaries + first),
                      .size = (int)config->batch_size,
                      .first_id = self->count.done - self->open.primaries,
                      .typical_energy = config->source.event_energy,
                      .lanes = config->lanes,
                      .queue_room = config->queue_room,
                      .is_timed = config->is_profiled};
}

/* Gives the batch its primaries; release them with free. */
static void run_kernels(rp_transport *self, rp_batch *batch)
{
    rp_run_stage(self->run, "tracks");
    rp_primary *primaries = rp_allocate(batch->count, sizeof *primaries);
#pragma omp parallel for
    for (int i = 0; i < batch->count; i++)
        primaries[i] = rp_make_primary(self->config, batch->first_id + batch->first + i);
    batch->primaries = primaries;
    self->results.escape_count = 0;
    rp_start_events(self, batch);
    if (batch->count > 0)
        self->run->device->transport->run(&self->world, batch, &self->results);
    rp_run_stage(self->run, "scores");
}

/* The primaries belong to the open batch. */
static void follow_in_parts(rp_transport *self, int64_t size)
{
    const int64_t at_once =
        rp_primaries_at_once(self->config, self->run->device->is_host, self->run->comm->threads);
    rp_batch part = share_of(self, size);
    for (const int end = part.first + part.count; part.first < end; part.first += part.count) {
        part.count = (int)rp_min(at_once, end - part.first);
        run_kernels(self, &part);
        rp_take_events(self, &part);
        rp_escapes_add(self->escapes, self->results.escapes, self->results.escape_count, part.first_id);
        free((void *)part.primaries);
    }
}

static void follow_ahead(rp_transport *self, int count)
{
    const rp_transport_config *config = self->config;
    free((void *)self->ahead.share.primaries);
    self->ahead.share =
        share_of(self, rp_min(count * config->batch_size, config->primaries - self->count.done));
    self->ahead.count = count;
    self->ahead.taken = 0;
    self->ahead.escapes_taken = 0;
    run_kernels(self, &self->ahead.share);
}

/* Takes the events and the escapes of the next batch that was followed ahead, and returns its place. */
static int take_ahead(rp_transport *self)
{
    const rp_batch *share = &self->ahead.share;
    const int batch = self->ahead.taken++, last = share->first + share->count;
    const int64_t start = (int64_t)batch * share->size, end = start + share->size;
    rp_batch part = *share;
    part.first = (int)rp_min(rp_max(start, share->first), last);
    part.count = (int)rp_max(rp_min(end, last) - part.first, 0);
    part.primaries += part.first - share->first;
    rp_take_events(self, &part);
    rp_escape *escapes = self->results.escapes;
    const int64_t first = self->ahead.escapes_taken;
    for (int64_t i = first; i < self->results.escape_count; i++)
        if (escapes[i].primary < end) {
            const rp_escape own = escapes[i];
            escapes[i] = escapes[self->ahead.escapes_taken];
            escapes[self->ahead.escapes_taken++] = own;
        }
    if (self->ahead.escapes_taken > first)
        rp_escapes_add(self->escapes, escapes + first, self->ahead.escapes_taken - first, share->first_id);
    return batch;
}

/* Follows the next `size` primaries, and returns the place of their batch among the device's tallies. */
static int follow(rp_transport *self, int64_t size)
{
    const rp_transport_config *config = self->config;
    const int count = rp_batches_at_once(config, self->run->device->is_host, self->run->comm->size);
    if (self->ahead.taken == self->ahead.count && count > 1 && self->open.primaries == 0)
        follow_ahead(self, count);
    if (self->ahead.taken < self->ahead.count)
        return take_ahead(self);
    follow_in_parts(self, size);
    return 0;
}

/* The first step of a run that is extended also completes the batch before it. */
rp_status rp_transport_step(void *simulation)
{
    rp_transport *self = simulation;
    const int64_t batch_size = self->config->batch_size;
    const int64_t end = rp_min(self->config->primaries, (self->run->step + 1) * batch_size);
    while (self->count.done < end) {
        const int64_t size = rp_min(end - self->count.done, batch_size - self->count.done % batch_size);
        const int batch = follow(self, size);
        if (rp_check_field(self) != RP_OK)
            return self->run->error.status;
        self->count.done += size;
        self->open.primaries += size;
        rp_run_stage(self->run, "scores");
        rp_gather_tallies(self, batch);
        rp_escapes_end_batch(self->escapes);
    }
    return RP_OK;
}
