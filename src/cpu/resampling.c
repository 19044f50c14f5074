/* resampling.c: interpolation between levels. A point's components lie side by side in the scratch arrays,
 * so that the passes fill the vectors however thin the box is. */
#define RP_VECTORISED
#include "rapidity/physics/real.h"
#include "z4c.h"

enum { VECTORS = RP_MOST_RESAMPLED / RP_LANES };

typedef union {
    rp_real vectors[VECTORS];
    double components[RP_MOST_RESAMPLED];
} point;

/* It reads up to a vector past the end of a row. */
RP_HD void load_source(const rp_resampling *op, const rp_resampling_job *job, int moments, point *points)
{
    const int *size = job->from_size;
    for (int group = 0; group * RP_LANES < op->components; group++)
        for (int row = 0; row < size[1] * size[2]; row++) {
            const double *from = op->from + job->from + (int64_t)(row % size[1]) * job->from_stride[1] +
                                 (int64_t)(row / size[1]) * job->from_stride[2];
            for (int i = 0; i < size[0]; i += RP_LANES) {
                rp_real square[RP_LANES];
                RP_UNROLLED(lane, RP_LANES) {
                    const int64_t component = rp_min(group * RP_LANES + lane, op->components - 1);
                    square[lane] = rp_mixed_moments(op, moments, from + component * op->from_component_stride + i);
                }
                rp_transpose(square);
                RP_UNROLLED(lane, RP_LANES) /* the next row overwrites any that are too many */
                    points[row * size[0] + i + lane].vectors[group] = square[lane];
            }
        }
}

RP_HD void interpolate(int width, const double *weights, const point *from, int64_t stride, point *to)
{
    RP_UNROLLED(vector, VECTORS) {
        rp_real sum = weights[0] * from->vectors[vector];
        RP_UNROLLED(n, width - 1)
            sum += weights[n + 1] * from[(n + 1) * stride].vectors[vector];
        to->vectors[vector] = sum;
    }
}

/* One pass, which changes `size`. The last one has no `to`, and writes the result. */
RP_HD void run_pass(const rp_resampling *op, const rp_resampling_job *job, bool refines, int axis, int size[3],
                    const point *from, point *to)
{
    const int stride[3] = {1, size[0], size[0] * size[1]};
    size[axis] = job->to_size[axis];
    for (int k = 0; k < size[2]; k++)
        for (int j = 0; j < size[1]; j++)
            for (int i = 0; i < size[0]; i++) {
                const int place = axis == 0 ? i : axis == 1 ? j : k;
                int row = 0;
                const int start = rp_resampling_stencil(refines, job->first[axis], job->from_size[axis], place, &row);
                const int first = i + j * stride[1] + k * stride[2] + (start - place) * stride[axis];
                point result;
                interpolate(rp_resampling_width(refines), op->weights[row], from + first, stride[axis], to ? to++ : &result);
                double *cell = op->to + job->to + i + (int64_t)j * job->to_stride[1] + (int64_t)k * job->to_stride[2];
                for (int component = 0; !to && component < op->components; component++)
                    cell[component * op->to_component_stride] = result.components[component];
            }
}

RP_HD void run_job(const rp_resampling *op, const rp_resampling_job *job, bool refines)
{
    point even[RP_RESAMPLING_ROOM + RP_LANES], odd[RP_RESAMPLING_ROOM];
    if (op->moments == 1)
        load_source(op, job, 1, even);
    else
        load_source(op, job, RP_MOST_MOMENTS, even);
    int size[3] = {job->from_size[0], job->from_size[1], job->from_size[2]};
    run_pass(op, job, refines, job->axes[0], size, even, odd);
    run_pass(op, job, refines, job->axes[1], size, odd, even);
    run_pass(op, job, refines, job->axes[2], size, even, NULL);
}

void rp_cpu_resample(const rp_resampling *op)
{
#pragma omp parallel for schedule(dynamic) if (op->job_count > 1)
    for (int job = 0; job < op->job_count; job++) {
        if (op->refines)
            run_job(op, &op->jobs[job], true);
        else
            run_job(op, &op->jobs[job], false);
    }
}
