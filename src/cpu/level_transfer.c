/* level_transfer.c: prolongation and restriction, one component of a job at a time, with vectors along x. */
#define RP_VECTORISED
#include "z4c.h"

enum {
    PER_LINE = 8,                                 /* doubles */
    ROWS_AT_ONCE = 4,                             /* independent sums, which hide the latency of each */
    MOST_TAPS = 2 * RP_LANES + RP_WIDEST_STENCIL, /* source points of one vector of the result */
};

typedef struct {
    double *values;
    int64_t row_stride, plane_stride;
} array;

/* Memory that the next component will need, and that a pass fetches bit by bit while it computes. */
typedef struct {
    const double *next, *end;
    int64_t time_stride;
    int time_levels;
} lookahead;

static array dense_array(double *values, const int size[3])
{
    return (array){values, size[0], (int64_t)size[0] * size[1]};
}

RP_HD void fetch_ahead(lookahead *ahead)
{
    if (ahead->next >= ahead->end)
        return;
    RP_UNROLLED(level, RP_TIME_LEVELS)
        if (level < ahead->time_levels)
            __builtin_prefetch(ahead->next + level * ahead->time_stride, 0, 2);
    ahead->next += PER_LINE;
}

/* One pass, whose result has `size`. The result's next component is `next_component` further on. */
typedef struct {
    const rp_level_transfer *op;
    const rp_transfer_job *job;
    int axis, size[3];
    array from, to;
    int64_t next_component;
} pass;

/* Along y or z, all points of a row have the same stencil. Rows are read up to a vector past their ends. */
RP_HD void pass_across_rows(const pass *given, int width, lookahead *given_ahead)
{
    const pass p = *given; /* which no store can change */
    lookahead ahead = *given_ahead;
    const bool is_along_y = p.axis == 1;
    const bool is_flat = !is_along_y && p.from.row_stride == p.size[0] && p.to.row_stride == p.size[0];
    const int length = is_flat ? p.size[0] * p.size[1] : p.size[0], rows = is_flat ? 1 : p.size[3 - p.axis];
    const int64_t from_step = is_along_y ? p.from.row_stride : p.from.plane_stride,
                  from_row = is_along_y ? p.from.plane_stride : p.from.row_stride,
                  to_step = is_along_y ? p.to.row_stride : p.to.plane_stride,
                  to_row = is_along_y ? p.to.plane_stride : p.to.row_stride;
    for (int place = 0; place < p.size[p.axis]; place++) {
        int stencil = 0;
        const double *from =
            p.from.values + rp_transfer_stencil(p.op, p.job, p.axis, place, &stencil) * from_step;
        double *to = p.to.values + place * to_step;
        rp_real weights[RP_WIDEST_STENCIL];
        RP_UNROLLED(n, width)
            weights[n] = rp_splat(p.op->weights[stencil][n]);
        for (int row = 0; row < rows; row++, from += from_row, to += to_row)
            for (int i = 0; i < length; i += RP_LANES) {
                rp_real sum = rp_splat(0.0);
                RP_UNROLLED(n, width)
                    sum += weights[n] * rp_load_lanes(from + i + n * from_step);
                rp_store_lanes(to + i, sum, length - i);
                __builtin_prefetch(to + i + p.next_component, 1, 2);
                fetch_ahead(&ahead);
            }
    }
    *given_ahead = ahead;
}

/* Along x, a vector of the result is a banded matrix times a few points of the source's row. The matrix's
 * zeros change no bit of a sum. */
typedef struct {
    int start, taps;
    rp_real columns[MOST_TAPS];
} band;

static void find_band(const rp_level_transfer *op, const rp_transfer_job *job, int first, band *found)
{
    int stencil = 0;
    *found = (band){.start = rp_transfer_stencil(op, job, 0, first, &stencil)};
    for (int lane = 0; lane < RP_LANES && first + lane < job->to_size[0]; lane++) {
        const int start = rp_transfer_stencil(op, job, 0, first + lane, &stencil) - found->start;
        for (int n = 0; n < op->width; n++)
            RP_LANE(found->columns[start + n], lane) = op->weights[stencil][n];
        found->taps = start + op->width;
    }
}

static void pass_along_rows(const pass *given, const band *bands, lookahead *given_ahead)
{
    const pass p = *given;
    lookahead ahead = *given_ahead;
    for (int64_t k = 0; k < p.size[2]; k++)
        for (int j = 0; j < p.size[1]; j += ROWS_AT_ONCE) {
            const double *from[ROWS_AT_ONCE];
            double *to[ROWS_AT_ONCE];
            RP_UNROLLED(n, ROWS_AT_ONCE) {
                const int64_t row = rp_min(j + n, p.size[1] - 1);
                from[n] = p.from.values + row * p.from.row_stride + k * p.from.plane_stride;
                to[n] = p.to.values + row * p.to.row_stride + k * p.to.plane_stride;
            }
            for (int i = 0; i < p.size[0]; i += RP_LANES) {
                const band *matrix = &bands[i / RP_LANES];
                rp_real sums[ROWS_AT_ONCE] = {0};
                for (int tap = 0; tap < matrix->taps; tap++)
                    RP_UNROLLED(n, ROWS_AT_ONCE)
                        sums[n] += matrix->columns[tap] * from[n][matrix->start + tap];
                RP_UNROLLED(n, ROWS_AT_ONCE) {
                    rp_store_lanes(to[n] + i, sums[n], p.size[0] - i);
                    __builtin_prefetch(to[n] + i + p.next_component, 1, 2);
                    fetch_ahead(&ahead);
                }
            }
        }
    *given_ahead = ahead;
}

RP_HD void mix_time_levels(const rp_level_transfer *op, int levels, const double *stored, int64_t count,
                           double *restrict to)
{
    for (int64_t i = 0; i < count; i += RP_LANES)
        rp_store_lanes(to + i, rp_interpolate_in_time(op, levels, stored + i), RP_LANES);
}

typedef struct {
    _Alignas(64) double even[RP_CPU_TRANSFER_ROOM + PER_LINE], odd[RP_CPU_TRANSFER_ROOM + PER_LINE];
    band bands[RP_LONGEST_TRANSFER_ROW / RP_LANES];
} workspace;

static void run_pass(const pass *p, const workspace *work, lookahead *ahead)
{
    if (p->axis == 0)
        pass_along_rows(p, work->bands, ahead);
    else if (p->op->width == 5)
        pass_across_rows(p, 5, ahead);
    else
        pass_across_rows(p, RP_WIDEST_STENCIL, ahead);
}

static void run_component(const rp_level_transfer *op, const rp_transfer_job *job, int64_t component,
                          workspace *work)
{
    pass p = {op, job, job->axes[0], .size = {job->from_size[0], job->from_size[1], job->from_size[2]}};
    p.size[p.axis] = job->to_size[p.axis];
    p.to = dense_array(work->odd, p.size);
    lookahead ahead = {0};
    if (op->kind == RP_PROLONG) {
        const double *stored = op->stored + job->stored + component * job->stored_stride;
        if (op->time_levels == RP_TIME_LEVELS)
            mix_time_levels(op, RP_TIME_LEVELS, stored, job->stored_stride, work->odd);
        else
            mix_time_levels(op, op->time_levels, stored, job->stored_stride, work->odd);
        ahead = (lookahead){stored + job->stored_stride, stored + 2 * job->stored_stride, op->time_stride,
                            op->time_levels};
    } else {
        p.from = (array){(double *)op->from + job->from + component * op->from_component_stride,
                         job->from_stride[1], job->from_stride[2]};
        if (op->kind == RP_STORE_COARSE) {
            p.to.values = op->stored + job->stored + component * job->stored_stride;
            p.next_component = job->stored_stride;
        }
        run_pass(&p, work, &ahead);
    }
    for (int turn = 1; turn < 3 && op->kind != RP_STORE_COARSE; turn++) {
        p.axis = job->axes[turn];
        p.size[p.axis] = job->to_size[p.axis];
        p.from = p.to;
        p.to = turn == 1 ? dense_array(work->even, p.size)
                         : (array){op->to + job->to + component * op->to_component_stride, job->to_stride[1],
                                   job->to_stride[2]};
        p.next_component = turn == 1 ? 0 : op->to_component_stride;
        run_pass(&p, work, &ahead);
    }
}

void rp_cpu_transfer_level(const rp_level_transfer *op)
{
#pragma omp parallel if (op->job_count > 0)
    {
        workspace work;
        for (const rp_transfer_job *job = op->jobs; job < op->jobs + op->job_count; job++) {
            for (int i = 0; i < job->to_size[0]; i += RP_LANES)
                find_band(op, job, i, &work.bands[i / RP_LANES]);
#pragma omp for schedule(static) nowait
            for (int component = 0; component < op->components; component++)
                run_component(op, job, component, &work);
        }
    }
}
