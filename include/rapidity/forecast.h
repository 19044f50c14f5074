/* forecast.h: what a run will take, worked out from its deck alone. */
#pragma once
#include "rapidity/base.h"

#include <stdio.h>

/* The peak bytes of one rank. */
typedef struct {
    double on_cpu;            /* with the CPU back end */
    double on_gpu, beside_it; /* with the CUDA back end: on the device, and on the host */
} rp_memory_need;

/* In the order of the choices of rapidity.memory_check. */
typedef enum { RP_FIT_BOUND, RP_FIT_ESTIMATE, RP_FIT_NOTHING } rp_memory_check;

typedef struct {
    double bytes;    /* of one write, on average */
    bool is_total;   /* of all writes together */
    bool is_counted; /* `files` gives the number of files, since the intervals do not */
    int64_t files;
    bool is_guess;     /* the true size may be far more or far less */
    double most_bytes; /* for a guess that has a bound; or 0 */
} rp_output_size;

/* The library fills in the first three members, and supplies `outputs` and the streams. */
typedef struct {
    int ranks, threads;
    int64_t steps;
    int64_t cells, patches;
    int levels;
    double particles;             /* at step 0 */
    rp_memory_need memory;        /* of the fullest rank */
    rp_memory_need saving_memory; /* the same while a checkpoint is written; zero if `memory` covers that */
    rp_output_size *outputs;      /* [the plan's output], with its companions */
    rp_output_size checkpoint;    /* of one checkpoint */
    FILE *facts;                  /* for the mode's own lines, as the log has them: "Particles: ..." */
    FILE *notes;                  /* for lines of advice: "Note: ..." */
    bool is_check;                /* --check asks, and has time for more than the sizes */
} rp_forecast;
