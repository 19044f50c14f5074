/* estimate.h: what the terms of the memory estimate share. */
#pragma once
#include "memory.h"

#define RP_MIB 1048576.0

typedef struct {
    const rp_plasma_config *config;
    const rp_loader *loader;
    const rp_particle_estimate *estimate;
    const rp_share *share;
    int ranks, threads;
    double component;        /* bytes of one component of a field */
    double particle, record; /* bytes of one, in a back end and outside */
} rp_memory_inputs;

static inline rp_memory_need rp_add_needs(rp_memory_need a, rp_memory_need b)
{
    return (rp_memory_need){a.on_cpu + b.on_cpu, a.on_gpu + b.on_gpu, a.beside_it + b.beside_it};
}

static inline rp_memory_need rp_on_host(double bytes)
{
    return (rp_memory_need){bytes, 0.0, bytes};
}

static inline rp_memory_need rp_on_device(double bytes)
{
    return (rp_memory_need){bytes, bytes, 0.0};
}

/* On a GPU it has a copy on the host. */
static inline rp_memory_need rp_staged(double bytes)
{
    return (rp_memory_need){bytes, bytes, bytes};
}

/* ---- memory.c ---- */

/* An exchange's list of boxes, its draft of that, and its messages each way. */
rp_memory_need rp_exchange_need(const rp_memory_inputs *run, rp_halo halo);
rp_halo rp_estimated_deposit_halo(const rp_memory_inputs *run, int components);
/* Of a source's particles, those on this rank: beams and plasma are each taken to be mixed evenly. */
double rp_local_particles(const rp_memory_inputs *run, int source);

/* ---- output_memory.c ---- */

/* Adds what an output keeps to `lasting`, and returns what it needs while it is written. */
rp_memory_need rp_output_need(const rp_memory_inputs *run, int output, rp_memory_need *lasting);
rp_memory_need rp_checkpoint_need(const rp_memory_inputs *run);
