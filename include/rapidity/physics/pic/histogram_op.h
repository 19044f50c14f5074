/* histogram_op.h: the histograms of survey.h as a particle op, for a back end that has no survey. */
#pragma once
#include "rapidity/physics/pic/particle_ops.h"
#include "rapidity/physics/pic/survey.h"

/* Returns -1 for a particle that is in no bin. The functions' code is on the device. */
RP_HD int rp_histogram_bin(const rp_histogram *histogram, const double arguments[8], double *value)
{
    if (histogram->filter.length && rp_evaluate(histogram->filter, arguments) == 0.0)
        return -1;
    int bin = 0;
    for (int index = histogram->dims - 1; index >= 0; index--) {
        const rp_histogram_axis *axis = &histogram->axes[index];
        double place = rp_evaluate(axis->function, arguments);
        if (!rp_place_on_axis(axis, &place))
            return -1;
        bin = bin * axis->count + (int)place;
    }
    *value = rp_histogram_term(histogram, arguments[7], rp_evaluate(histogram->value, arguments));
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
