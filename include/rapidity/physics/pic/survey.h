/* survey.h: all that output asks of a species in one pass: reductions, histograms, and moments per cell.
 *
 * Most of a pass's time goes into the half push of the momenta, so the diagnostics of a step share one. */
#pragma once
#include "rapidity/math/exact_sum.h"
#include "rapidity/physics/pic/reductions.h"

/* ---- Histograms. ---- */

/* Bin i holds least + i * width <= function < least + (i + 1) * width. */
typedef struct {
    rp_expression function;
    int count;
    double least, width;
} rp_histogram_axis;

/* Its functions are of (t, x, y, z, ux, uy, uz, w). Bins run fastest along the first axis. */
typedef struct rp_histogram {
    int dims; /* 1 or 2; or 0 for a plain sum, with axes[0].count = 1 */
    rp_histogram_axis axes[2];
    rp_expression filter;  /* if there is one, particles for which it is 0 are left out */
    rp_expression value;   /* if there is none, the weight */
    bool counts_particles; /* each adds 1, whatever its weight */
} rp_histogram;

RP_HD int rp_histogram_size(const rp_histogram *histogram)
{
    return histogram->axes[0].count * (histogram->dims > 1 ? histogram->axes[1].count : 1);
}

RP_HD int64_t rp_bins_of_histograms(const rp_histogram *histograms, int count)
{
    int64_t bins = 0;
    for (int index = 0; index < count; index++)
        bins += rp_histogram_size(&histograms[index]);
    return bins;
}

/* Turns a value of the axis' function into a place, whose whole part is its bin. Returns whether the axis has
 * that bin. */
RP_HD rp_mask rp_place_on_axis(const rp_histogram_axis *axis, rp_real *value)
{
    *value = (*value - axis->least) / axis->width;
    return (*value >= 0.0) & (*value < (double)axis->count);
}

/* What a particle adds to its bin. `value` is that of the histogram's function, if it has one. */
RP_HD rp_real rp_histogram_term(const rp_histogram *histogram, rp_real weight, rp_real value)
{
    if (histogram->value.length)
        return value;
    return histogram->counts_particles ? rp_splat(1.0) : weight;
}

/* ---- Moments: sums over each cell's particles, for fields such as the temperature. ---- */

/* What a particle of weight w adds to its cell. */
typedef enum {
    RP_MOMENT_COUNT,    /* 1 */
    RP_MOMENT_WEIGHT,   /* w */
    RP_MOMENT_FUNCTION, /* w times the function */
    RP_MOMENT_MOMENTUM, /* w u, for one component of u */
    RP_MOMENT_SPREAD,   /* w |u - the cell's mean|^2 */
} rp_moment_kind;

/* The functions are of (x, y, z, ux, uy, uz). */
typedef struct rp_moment {
    rp_moment_kind kind;
    rp_expression function;
    rp_expression filter; /* if there is one, particles for which it is 0 add nothing */
    int component;
    const double *means[3]; /* fields with one ghost below */
    double *sums;           /* the field to add to; a particle's cell may be a ghost of it */
} rp_moment;

RP_HD bool rp_moment_reads_momenta(const rp_moment *moment)
{
    return moment->kind > RP_MOMENT_WEIGHT || moment->filter.length > 0;
}

/* |u - mean|^2. The mean is subtracted particle by particle, or rounding would swamp a cold beam's spread. */
RP_HD rp_real rp_squared_spread(rp_vec3 u, rp_vec3 mean)
{
    const rp_vec3 apart = {u.x - mean.x, u.y - mean.y, u.z - mean.z};
    return rp_dot(apart, apart);
}

/* `value` is the function, the component of u or the squared spread, if the kind has one of them. */
RP_HD rp_real rp_moment_term(rp_moment_kind kind, rp_real weight, rp_real value)
{
    if (kind == RP_MOMENT_COUNT)
        return rp_splat(1.0);
    return kind == RP_MOMENT_WEIGHT ? weight : weight * value;
}

/* ---- The pass. ---- */

enum { RP_MOST_REDUCTIONS = 3, RP_MOST_MOMENTS = 16 };

/* All that it points to is in host memory, except for the moments' fields. No result depends on what else the
 * survey holds. */
typedef struct rp_survey {
    int reduction_count;
    rp_particle_reduction reductions[RP_MOST_REDUCTIONS]; /* none is RP_PARTICLES_POWER */
    double *terms[RP_MOST_REDUCTIONS];                    /* per patch */
    int histogram_count;
    const rp_histogram *histograms;
    rp_exact_sum *bins; /* of one histogram after another, to add to */
    int moment_count;   /* up to RP_MOST_MOMENTS */
    const rp_moment *moments;
} rp_survey;
