/* step.c: one batch. It is run in passes, and in each pass a rank takes a range of consecutive primaries. */
#include "simulation.h"

/* A pass should take a CPU this long, since the ranks meet, and a run can stop, only between passes. */
static const double pass_seconds = 0.5;
enum { FIRST_PER_THREAD = 4, LEAST_PER_THREAD = 16 };

static int64_t start_of(int sample)
{
    const int octave = (int)rp_max(sample / RP_SAMPLES_PER_OCTAVE - 1, 0);
    return (int64_t)(sample - octave * RP_SAMPLES_PER_OCTAVE) << octave;
}

static int64_t threads_of(const rp_transport *self)
{
    return (int64_t)self->config->machine.ranks * self->config->machine.threads;
}

/* Each sample in a pass needs a slot of its own, and all need the same quantum. A GPU takes as many primaries
 * as it can, so that its lanes stay busy. */
static int64_t size_of_pass(const rp_transport *self, int64_t end)
{
    const rp_machine machine = self->config->machine;
    const int64_t done = self->count.done, most = machine.ranks * rp_primaries_at_once(self->config, machine);
    const int64_t timely =
        machine.has_gpus ? most : rp_max(self->pass_size, FIRST_PER_THREAD * threads_of(self));
    end = done < RP_FINE_PRIMARIES ? rp_min(end, RP_FINE_PRIMARIES) : end;
    const int last = (int)rp_min(rp_sample_of(done) + self->slots - 1, rp_sample_of(end));
    return rp_min(rp_min(end, start_of(last + 1)) - done, rp_min(timely, most));
}

/* Collective. Passes start small and grow, since the cost of a primary is not known in advance. */
static void time_pass(rp_transport *self, int64_t size, double seconds)
{
    rp_comm_max_reals(self->run->comm, &seconds, 1);
    const double timely =
        fmax((double)size * pass_seconds / seconds, LEAST_PER_THREAD * (double)threads_of(self));
    self->pass_size = (int64_t)fmin(timely, (double)rp_max(2 * size, self->pass_size));
}

/* Follows this rank's share of the next primaries, and takes their events and escaping particles. */
static void follow(rp_transport *self, int64_t size)
{
    const rp_transport_config *config = self->config;
    const rp_comm *comm = self->run->comm;
    const int64_t first = size * comm->rank / comm->size, end = size * (comm->rank + 1) / comm->size;
    RP_SCOPED rp_primary *primaries = rp_allocate_aligned(end - first, sizeof *primaries);
    const rp_batch batch = {.primaries = primaries,
                            .count = (int)(end - first),
                            .slots = self->slots,
                            .first_id = self->count.done + first,
                            .typical_energy = config->source.event_energy,
                            .lanes = config->lanes,
                            .queue_room = config->queue_room,
                            .is_timed = config->is_profiled};
    rp_run_stage(self->run, "tracks");
#pragma omp parallel for
    for (int i = 0; i < batch.count; i++)
        primaries[i] = rp_make_primary(config, batch.first_id + i);
    self->results.escape_count = 0;
    rp_start_events(self, &batch);
    if (batch.count > 0)
        self->run->device->transport->run(&self->world, &batch, &self->results);
    rp_run_stage(self->run, "scores");
    rp_take_events(self, &batch);
    rp_escapes_add(self->escapes, self->results.escapes, self->results.escape_count, batch.first_id);
}

/* Collective. The open sample's mesh tallies stay on the device until they could overflow. */
static void score(rp_transport *self, int64_t size)
{
    const int64_t end = self->count.done + size;
    for (int sample = rp_sample_of(self->count.done); start_of(sample) < end; sample++) {
        rp_take_bins(self, sample);
        if (start_of(sample + 1) > end)
            break;
        rp_collect_meshes(self, sample);
        rp_close_meshes(self, rp_close_groups(self, sample));
    }
    self->uncollected += rp_divide_up(size, self->run->comm->size);
    self->count.done = end;
    self->world.quanta = rp_quanta_at(self->config, end);
    rp_escapes_end_pass(self->escapes);
}

static rp_status take_pass(rp_transport *self, int64_t size)
{
    if (self->uncollected + rp_divide_up(size, self->run->comm->size) > rp_tally_capacity(self->config))
        rp_collect_meshes(self, rp_sample_of(self->count.done));
    const double started = rp_now();
    follow(self, size);
    time_pass(self, size, rp_now() - started);
    if (rp_check_field(self) == RP_OK)
        score(self, size);
    return self->run->error.status;
}

rp_status rp_transport_step(void *simulation)
{
    rp_transport *self = simulation;
    const rp_transport_config *config = self->config;
    rp_run *run = self->run;
    const int64_t end =
        rp_min(config->primaries, (self->count.done / config->batch_size + 1) * config->batch_size);
    while (self->count.done < end) {
        RP_TRY(take_pass(self, size_of_pass(self, end)));
        if (self->count.done < end && run->is_interrupted(run->client))
            break;
    }
    if (self->count.done == config->primaries)
        rp_collect_meshes(self, rp_sample_of(self->count.done));
    rp_update_groups(self);
    run->time = (double)self->count.done;
    return RP_OK;
}
