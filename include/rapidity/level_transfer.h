/* resampling.h: interpolation to a grid of half or twice the spacing, one axis after another. */
#pragma once
#include "rapidity/math/real.h"

enum {
    RP_WIDEST_STENCIL = 6,

    RP_MOST_MOMENTS = 5,
    RP_MOST_RESAMPLED = 24,    /* components */
    RP_RESAMPLING_ROOM = 1536, /* points of a job's source, and of its first two passes */
};

/* Stencils are centred, unless the source ends too soon. */
typedef struct {
    int64_t from, to;
    int from_stride[3], to_stride[3];
    int from_size[3], to_size[3];
    int first[3]; /* fine cells from the start of the source to that of the result */
    int axes[3];  /* in the order of the passes */
} rp_resampling_job;

typedef struct rp_resampling {
    const rp_resampling_job *jobs; /* in device memory */
    int job_count, components;
    bool refines;
    int width;                                                /* of the stencils: 5 or 6 */
    double weights[2 * RP_WIDEST_STENCIL][RP_WIDEST_STENCIL]; /* [fine cells from the stencil's start] */
    const double *from;
    double *to;
    int64_t from_component_stride, to_component_stride, moment_stride;
    int moments;
    double mix[RP_MOST_MOMENTS - 1];
    /* NULL on a GPU, and for a restriction. Else scratch: RP_MOST_RESAMPLED values for each point of `from`.
     */
    double *mixed;
} rp_resampling;

/* Returns the first source point of the result's point i along an axis, and finds its row of weights. */
RP_HD int rp_resampling_stencil(bool refines, int width, int first, int from_size, int i, int *row)
{
    const int fine = first + (refines ? i : 2 * i), last = from_size - width;
    const int start =
        (int)rp_max(0, rp_min(refines ? (fine + 1 - width % 2) / 2 - width / 2 : fine - 2, last));
    *row = fine - (refines ? 2 * start : start);
    return start;
}

/* `moments` is 1 or RP_MOST_MOMENTS. */
RP_HD rp_real rp_mixed_moments(const rp_resampling *op, int moments, const double *at)
{
    const rp_real start = rp_load_lanes(at);
    rp_real change = rp_splat(0.0);
    RP_UNROLLED(n, RP_MOST_MOMENTS - 1)
        if (moments > 1)
            change += op->mix[n] * (rp_load_lanes(at + (n + 1) * op->moment_stride) - start);
    return start + change;
}
