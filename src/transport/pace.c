/* pace.c: how many primaries make a batch, and how many are followed at once. No result depends on either. */
#include "simulation.h"

enum { USUAL_BATCHES = 16, MOST_PRIMARIES = 1 << 20, LEAST_PER_THREAD = 64 };

/* The limit on the hit tallies of the primaries that a rank follows at once. */
enum { MOST_HIT_BYTES = 1 << 26 };

static int64_t primaries_of_energy(const rp_transport_config *config, double energy, int64_t least,
                                   int64_t most)
{
    return (int64_t)fmin(fmax(energy / config->source.event_energy, (double)least), (double)most);
}

/* This much energy takes a GPU a few seconds. */
int64_t rp_tally_capacity(const rp_transport_config *config)
{
    return primaries_of_energy(config, 2e8, 1, MOST_PRIMARIES);
}

/* A CPU gains nothing from larger passes, during which the stored rows would pile up in memory. */
int64_t rp_primaries_at_once(const rp_transport_config *config, rp_machine machine)
{
    const int64_t per_thread =
        primaries_of_energy(config, 2e6, LEAST_PER_THREAD, rp_spool_folder(config) ? 1 << 13 : 1 << 16);
    const int64_t hit_bytes = config->channel_count * (int64_t)sizeof(rp_hit_tally);
    const int64_t useful = machine.has_gpus ? INT64_MAX : machine.threads * per_thread;
    const int64_t fitting = hit_bytes > 0 ? rp_max(MOST_HIT_BYTES / hit_bytes, 1) : INT64_MAX;
    return rp_min(rp_min(useful, fitting), rp_tally_capacity(config));
}

double rp_bytes_of_slot(const rp_transport_config *config)
{
    return sizeof(int64_t) * ((double)RP_MOST_GROUPS * config->bin_count + config->dose_count);
}

/* The first samples are short, and it takes many of them to fill a GPU. */
int rp_slot_count(const rp_transport_config *config, bool has_gpus)
{
    const double fitting = (has_gpus ? 0x1p30 : 0x1p25) / rp_bytes_of_slot(config);
    const int64_t useful = rp_min(rp_sample_of(config->primaries - 1) + 1, RP_MOST_SLOTS);
    return (int)fmax(fmin(fitting, (double)useful), 1.0);
}

/* A batch takes a few minutes at most, since automatic checkpoints come between batches. With several threads
 * it must be long enough to hide the wait for its slowest track. */
int64_t rp_batch_size(const rp_transport_config *config, rp_machine machine)
{
    if (config->asked_batch_size > 0)
        return config->asked_batch_size;
    const int64_t threads = (int64_t)machine.ranks * machine.threads;
    const int64_t filling = machine.has_gpus ? machine.ranks * rp_primaries_at_once(config, machine)
                                             : LEAST_PER_THREAD * (threads - 1);
    const int64_t most = machine.has_gpus ? USUAL_BATCHES * filling
                                          : threads * primaries_of_energy(config, 1e8, 1, MOST_PRIMARIES);
    return rp_min(rp_max(rp_divide_up(config->primaries, USUAL_BATCHES), filling), most);
}

/* Batches end at multiples of their size. An interrupted batch counts as one step, and its rest as
 * another. */
void rp_transport_pace(void *config, rp_machine machine, int64_t step, double time, rp_plan *plan)
{
    rp_transport_config *own = config;
    const int64_t done = llround(time);
    own->machine = machine;
    own->batch_size = rp_batch_size(own, machine);
    const int64_t left = rp_divide_up(own->primaries, own->batch_size) - done / own->batch_size;
    own->steps = done < own->primaries ? step + left : done == own->primaries ? step : step - 1;
    plan->max_step = own->steps;
    plan->dt = (double)own->primaries / (double)rp_max(rp_max(own->steps, step), 1);
}
