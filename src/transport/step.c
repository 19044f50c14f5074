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

/* Follows this rank's share of the next `size` primaries, which belong to the open batch. */
static void follow(rp_transport *self, int64_t size)
{
    const rp_transport_config *config = self->config;
    rp_run *run = self->run;
    const int64_t first = self->open.primaries + size * run->comm->rank / run->comm->size,
                  end = self->open.primaries + size * (run->comm->rank + 1) / run->comm->size;
    const int64_t at_once =
        rp_min(rp_primaries_at_once(config, run->device->is_host, run->comm->threads), end - first);
    rp_primary *primaries = rp_allocate(at_once, sizeof *primaries);
    rp_batch batch = {.primaries = primaries,
                      .first_id = self->count.done - self->open.primaries,
                      .typical_energy = config->source.event_energy,
                      .lanes = config->lanes,
                      .queue_room = config->queue_room,
                      .is_timed = config->is_profiled};
    for (batch.first = (int)first; batch.first < end; batch.first += batch.count) {
        rp_run_stage(run, "tracks");
        batch.count = (int)rp_min(at_once, end - batch.first);
#pragma omp parallel for
        for (int i = 0; i < batch.count; i++)
            primaries[i] = rp_make_primary(config, batch.first_id + batch.first + i);
        rp_start_events(self, &batch);
        run->device->transport->run(&self->world, &batch, &self->results);
        rp_run_stage(run, "scores");
        rp_finish_events(self, &batch);
        rp_escapes_add(self->escapes, &self->results, batch.first_id);
    }
    free(primaries);
}

/* The first step of a run that is extended also completes the batch before it. */
rp_status rp_transport_step(void *simulation)
{
    rp_transport *self = simulation;
    const int64_t batch_size = self->config->batch_size;
    const int64_t end = rp_min(self->config->primaries, (self->run->step + 1) * batch_size);
    while (self->count.done < end) {
        const int64_t size = rp_min(end - self->count.done, batch_size - self->count.done % batch_size);
        follow(self, size);
        if (rp_check_field(self) != RP_OK)
            return self->run->error.status;
        self->count.done += size;
        self->open.primaries += size;
        rp_run_stage(self->run, "scores");
        rp_gather_tallies(self);
        rp_escapes_end_batch(self->escapes);
    }
    return RP_OK;
}
