/* level_transfer.h: prolongation and restriction, as three passes of interpolation, one along each axis.
 *
 * Prolongation also interpolates in time, between five stored time levels of the coarse step. Reading those
 * is its largest cost, so they are stored after the first pass, which halves a thin slab. */
#pragma once
#include "rapidity/math/real.h"

enum {
    RP_WIDEST_STENCIL = 6,
    RP_TIME_LEVELS = 5,
    /* The most points that a job's source, or the result of its first or second pass, may have. */
    RP_CPU_TRANSFER_ROOM = 12288,
    RP_GPU_TRANSFER_ROOM = 1536,
    RP_LONGEST_TRANSFER_ROW = 128, /* of a job's result */
};

/* One box of the result. Stencils are centred, unless the source ends too soon. */
typedef struct {
    int64_t from, to;
    int64_t stored, stored_stride; /* where a time level has the first pass's result, and its components */
    int from_stride[3], to_stride[3];
    int from_size[3], to_size[3];
    int first[3]; /* fine cells from the start of the source to that of the result */
    int axes[3];  /* in the order of the passes */
} rp_transfer_job;

typedef enum {
    RP_RESTRICT,     /* all three passes, from `from` to `to` */
    RP_STORE_COARSE, /* the first pass, from `from` to `stored` */
    RP_PROLONG,      /* the other two, from the time levels that start at `stored` to `to` */
} rp_transfer_kind;

typedef struct rp_level_transfer {
    rp_transfer_kind kind;
    const rp_transfer_job *jobs; /* in device memory */
    int job_count, components;
    int width;                                                /* of the stencils: 5 or 6 */
    double weights[2 * RP_WIDEST_STENCIL][RP_WIDEST_STENCIL]; /* [fine cells from the stencil's start] */
    const double *from;
    double *stored, *to;
    int64_t from_component_stride, to_component_stride, time_stride;
    int time_levels; /* how many are read */
    double mix[RP_TIME_LEVELS - 1];
} rp_level_transfer;

/* Returns the first source point of the result's point i along an axis, and finds its row of weights. */
RP_HD int rp_transfer_stencil(const rp_level_transfer *op, const rp_transfer_job *job, int axis, int i,
                              int *row)
{
    const bool refines = op->kind != RP_RESTRICT;
    const int width = op->width, fine = job->first[axis] + (refines ? i : 2 * i);
    const int centred = refines ? (fine + 1 - width % 2) / 2 - width / 2 : fine - 2;
    const int start = (int)rp_max(0, rp_min(centred, job->from_size[axis] - width));
    *row = fine - (refines ? 2 * start : start);
    return start;
}

/* Returns level 0 plus the sum of mix[n - 1] * (level n - level 0), for n below `levels`. */
RP_HD rp_real rp_interpolate_in_time(const rp_level_transfer *op, int levels, const double *at)
{
    const rp_real start = rp_load_lanes(at);
    rp_real change = rp_splat(0.0);
    RP_UNROLLED(n, RP_TIME_LEVELS - 1)
        if (n + 1 < levels)
            change += op->mix[n] * (rp_load_lanes(at + (n + 1) * op->time_stride) - start);
    return start + change;
}
