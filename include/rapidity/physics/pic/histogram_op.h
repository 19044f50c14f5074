/* histogram_op.h: the bin of a histogram into which a particle falls, and what it adds there. */
#pragma once
#include "rapidity/physics/pic/particle_ops.h"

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

/* Returns -1 for a particle that is in no bin. The functions' code is on the device. */
RP_HD int rp_histogram_bin(const rp_histogram *histogram, const double arguments[8], double *value)
{
    if (histogram->filter.length && rp_evaluate(histogram->filter, arguments) == 0.0)
        return -1;
    int bin = 0;
    for (int index = histogram->dims - 1; index >= 0; index--) {
        const rp_histogram_axis *axis = &histogram->axes[index];
        const double place = (rp_evaluate(axis->function, arguments) - axis->least) / axis->width;
        if (!(place >= 0.0 && place < axis->count))
            return -1;
        bin = bin * axis->count + (int)place;
    }
    *value = histogram->counts_particles ? 1.0 : arguments[7];
    if (histogram->value.length)
        *value = rp_evaluate(histogram->value, arguments);
    return bin;
}

/* The launch's sums are the bins of one histogram after another. */
typedef struct {
    const rp_histogram *items;
    int count;
} rp_histograms;

RP_HD void rp_bin_particle(const rp_histograms *histograms, const rp_op_particle *particle)
{
    const double *x = particle->position, *u = particle->u;
    const double arguments[8] = {particle->time, x[0], x[1], x[2], u[0], u[1], u[2], particle->weight};
    int64_t first = 0;
    for (int index = 0; index < histograms->count; index++) {
        double value = 0.0;
        const int bin = rp_histogram_bin(&histograms->items[index], arguments, &value);
        if (bin >= 0)
            rp_add_to_sum(particle, first + bin, value);
        first += rp_histogram_size(&histograms->items[index]);
    }
}
