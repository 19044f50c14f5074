/* resampling.c: interpolation between levels. A point's components lie side by side in the scratch arrays,
 * so that the passes fill the vectors however thin the box is. */
#define RP_VECTORISED
#include "rapidity/math/real.h"
#include "z4c.h"

enum { VECTORS = RP_MOST_RESAMPLED / RP_LANES, MIXED_AT_ONCE = 256, PER_LINE = 8 };

typedef struct {
    rp_real vectors[VECTORS];
} point;

/* Mixes the moments of whole cache lines of the source. Left to the jobs, which overlap and have short rows,
 * this would take most of their time. */
RP_HD void mix_points(const rp_resampling *op, int moments, int64_t first, int count)
{
    rp_real lines[RP_MOST_RESAMPLED][MIXED_AT_ONCE / RP_LANES + 1];
    for (int64_t component = 0; component < op->components; component++) {
        const double *from = op->from + component * op->from_component_stride + first;
        for (int64_t i = 0; i < count; i += PER_LINE) {
            RP_UNROLLED(moment, moments)
                __builtin_prefetch(from + i + moment * op->moment_stride + op->from_component_stride);
            RP_UNROLLED(part, PER_LINE / RP_LANES)
                lines[component][i / RP_LANES + part] =
                    rp_mixed_moments(op, moments, from + i + (int64_t)part * RP_LANES);
        }
    }
    point *to = (point *)op->mixed + first;
    for (int i = 0; i < count; i += RP_LANES)
        RP_UNROLLED(group, VECTORS) {
            rp_real square[RP_LANES];
            RP_UNROLLED(lane, RP_LANES)
                square[lane] = lines[rp_min(group * RP_LANES + lane, op->components - 1)][i / RP_LANES];
            rp_transpose(square);
            RP_UNROLLED(lane, RP_LANES)
                to[i + lane].vectors[group] = square[lane];
        }
}

/* A plane of RP_LANES components, whose rows are read up to a vector past their ends. Too many streams are
 * open for the hardware to fetch ahead. */
RP_HD void load_plane(const rp_resampling *op, const rp_resampling_job *job, int group, const double *plane,
                      point *points)
{
    const int *size = job->from_size;
    for (int64_t j = 0; j < size[1]; j++)
        for (int i = 0; i < size[0]; i += RP_LANES) {
            rp_real square[RP_LANES];
            RP_UNROLLED(lane, RP_LANES) {
                const int64_t component = rp_min(group * RP_LANES + lane, op->components - 1);
                const double *at =
                    plane + component * op->from_component_stride + j * job->from_stride[1] + i;
                square[lane] = rp_load_lanes(at);
                __builtin_prefetch(at + job->from_stride[2]);
            }
            rp_transpose(square);
            RP_UNROLLED(lane, RP_LANES) /* the next row overwrites any that are too many */
                points[j * size[0] + i + lane].vectors[group] = square[lane];
        }
}

RP_HD void load_source(const rp_resampling *op, const rp_resampling_job *job, point *points)
{
    for (int group = 0; group * RP_LANES < op->components; group++)
        for (int64_t k = 0; k < job->from_size[2]; k++)
            load_plane(op, job, group, op->from + job->from + k * job->from_stride[2],
                       points + k * job->from_size[0] * job->from_size[1]);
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

typedef struct {
    const point *points;
    int stride[3];
} point_box;

RP_HD point_box dense_box(const point *points, const int size[3])
{
    return (point_box){points, {1, size[0], size[0] * size[1]}};
}

/* The cells of a row of a pass's result, from `first` on. */
RP_HD void interpolate_row(const rp_resampling *op, const rp_resampling_job *job, int width, int axis,
                           const int first[3], int count, point_box source, point *to)
{
    const int *stride = source.stride;
    const point *from = source.points + (first[0] + first[1] * stride[1] + first[2] * stride[2]);
    int row = 0, start = rp_resampling_stencil(op->refines, width, job->first[axis], job->from_size[axis],
                                               first[axis], &row);
    for (int i = 0; i < count; i++) {
        if (axis == 0)
            start = rp_resampling_stencil(op->refines, width, job->first[0], job->from_size[0], first[0] + i,
                                          &row) -
                    i;
        interpolate(width, op->weights[row], from + i + (int64_t)(start - first[axis]) * stride[axis],
                    stride[axis], to + i);
    }
}

static inline void store_cells(const rp_resampling *op, const point cells[RP_LANES], int count, double *to,
                               int64_t ahead)
{
    const int64_t stride = op->to_component_stride;
    for (int group = 0, components = op->components; group * RP_LANES < components; group++) {
        rp_real square[RP_LANES];
        RP_UNROLLED(lane, RP_LANES)
            square[lane] = cells[lane].vectors[group];
        rp_transpose(square);
        RP_UNROLLED(lane, RP_LANES)
            if (group * RP_LANES + lane < components) {
                __builtin_prefetch(to + (group * RP_LANES + lane) * stride + ahead, 1);
                rp_store_lanes(to + (group * RP_LANES + lane) * stride, square[lane], count);
            }
    }
}

/* One pass, which changes `size`. The last one has no `to`, and writes the result. */
RP_HD void run_pass(const rp_resampling *op, const rp_resampling_job *job, int width, int axis, int size[3],
                    point_box from, point *to)
{
    size[axis] = job->to_size[axis];
    point cells[RP_LANES] = {0};
    for (int k = 0; k < size[2]; k++)
        for (int j = 0; j < size[1]; j++) {
            if (to) {
                interpolate_row(op, job, width, axis, (const int[]){0, j, k}, size[0], from,
                                to + (int64_t)(k * size[1] + j) * size[0]);
                continue;
            }
            double *row = op->to + job->to + (int64_t)j * job->to_stride[1] + (int64_t)k * job->to_stride[2];
            for (int i = 0; i < size[0]; i += RP_LANES) {
                const int count = (int)rp_min(RP_LANES, size[0] - i);
                interpolate_row(op, job, width, axis, (const int[]){i, j, k}, count, from, cells);
                store_cells(op, cells, count, row + i, job->to_stride[2]);
            }
        }
}

RP_HD void run_job(const rp_resampling *op, const rp_resampling_job *job, int width)
{
    point even[RP_RESAMPLING_ROOM + RP_LANES], odd[RP_RESAMPLING_ROOM];
    int size[3] = {job->from_size[0], job->from_size[1], job->from_size[2]};
    point_box source = dense_box(even, size);
    if (op->mixed)
        source =
            (point_box){(const point *)op->mixed + job->from, {1, job->from_stride[1], job->from_stride[2]}};
    else
        load_source(op, job, even);
    run_pass(op, job, width, job->axes[0], size, source, odd);
    run_pass(op, job, width, job->axes[1], size, dense_box(odd, size), even);
    run_pass(op, job, width, job->axes[2], size, dense_box(even, size), NULL);
}

/* All threads call it. */
static void mix_source(const rp_resampling *op)
{
#pragma omp for schedule(static)
    for (int64_t first = 0; first < op->from_component_stride; first += MIXED_AT_ONCE) {
        const int count = (int)rp_min(MIXED_AT_ONCE, op->from_component_stride - first);
        if (op->moments == 1)
            mix_points(op, 1, first, count);
        else
            mix_points(op, RP_MOST_MOMENTS, first, count);
    }
}

void rp_cpu_resample(const rp_resampling *op)
{
#pragma omp parallel if (op->job_count > 1)
    {
        if (op->mixed)
            mix_source(op);
#pragma omp for schedule(dynamic)
        for (int job = 0; job < op->job_count; job++) {
            if (op->width == 5)
                run_job(op, &op->jobs[job], 5);
            else
                run_job(op, &op->jobs[job], 6);
        }
    }
}
