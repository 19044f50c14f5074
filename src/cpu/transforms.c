/* transforms.c: the transforms of dense arrays on the CPU.
 *
 * A transform takes one axis after another, in chunks of as many lines as a vector has lanes. A chunk is
 * copied into a small buffer with one line in each lane, which also avoids strides that thrash the cache. In
 * one dimension there are no lines to put side by side, and FFTW takes each as it lies. In more, a Fourier
 * transform leaves its last axis to mode_sweeps.c. */
#include "lane_fft.h"
#include "spectral.h"

#include "rapidity/fftw.h"
#include "rapidity/threads.h"

#include <stdlib.h>
#include <string.h>

enum { DOUBLES_WORTH_THREADS = 4096, ARRAYS_PER_THREAD = 3, FETCHED_AHEAD = 2 * RP_LANES - 1 };

/* The transform along one axis. */
typedef struct {
    int length, period; /* entries of a line, and of its complex transform */
    int64_t stride;     /* doubles between the entries; along axis 0, between the rows */
    int64_t lines;      /* of a plane, or along axis 2 of an array */
    rp_lane_fft *fft;
    double (*roots)[2];                     /* for real rows of even length: exp(-2 pi i k / length) */
    double (*before[2])[2], (*after[2])[2]; /* for a real basis: its phases, backward and forward */
} pass;

struct rp_transform {
    rp_transform_spec spec;
    fftw_plan row_plans[2]; /* in one dimension: backward, forward */
    pass passes[3];
    rp_complex *buffers; /* [thread] the lines under transform, then a chunk of rows */
    int64_t lines_length, buffer_length;
};

static bool is_left_to_ops(const rp_transform_spec *spec, int axis)
{
    return spec->is_fourier && axis == rp_max(spec->dims - 1, 1);
}

static fftw_r2r_kind kind_of(rp_basis basis)
{
    static const fftw_r2r_kind kinds[2][2][2] = {
        {{FFTW_REDFT00, FFTW_REDFT01}, {FFTW_REDFT10, FFTW_REDFT11}},
        {{FFTW_RODFT00, FFTW_RODFT01}, {FFTW_RODFT10, FFTW_RODFT11}}};
    return basis.is_periodic ? FFTW_DHT
                             : kinds[basis.is_sine][basis.first_point == 0.5][basis.first_mode == 0.5];
}

/* The plan is estimated, never timed, so that it is the same in every run. */
static fftw_plan plan_row(const rp_transform_spec *spec, bool forward)
{
    const int length = (int)spec->size[0];
    double *row = rp_allocate_aligned(rp_padded_row(length), sizeof *row);
    fftw_plan plan = NULL;
    if (!spec->is_fourier)
        plan = fftw_plan_r2r_1d(length, row, row,
                                kind_of(forward ? spec->bases[0] : rp_inverse_basis(spec->bases[0])),
                                FFTW_ESTIMATE | FFTW_UNALIGNED);
    else if (forward)
        plan = fftw_plan_dft_r2c_1d(length, row, (fftw_complex *)row, FFTW_ESTIMATE);
    else
        plan = fftw_plan_dft_c2r_1d(length, (fftw_complex *)row, row, FFTW_ESTIMATE);
    free(row);
    return rp_checked_plan(plan, length);
}

static void tabulate_phases(pass *along, rp_basis basis)
{
    for (int forward = 0; forward < 2; forward++) {
        const rp_basis own = forward ? basis : rp_inverse_basis(basis);
        along->before[forward] = rp_allocate(along->length, sizeof(double[2]));
        along->after[forward] = rp_allocate(along->length, sizeof(double[2]));
        for (int n = 0; n < along->length; n++) {
            rp_factor_of_point(&own, n, along->before[forward][n]);
            rp_weights_of_mode(&own, n, along->after[forward][n]);
        }
    }
}

static pass plan_pass(const rp_transform_spec *spec, int axis)
{
    const int length = (int)spec->size[axis];
    pass along = {length, length, rp_transform_stride(spec, axis ? axis : 1), .lines = spec->size[1]};
    if (axis > 0)
        along.lines = along.stride / (spec->is_fourier ? 2 : 1);
    if (!spec->is_fourier) {
        along.period = (int)rp_basis_period(spec->bases[axis]);
        tabulate_phases(&along, spec->bases[axis]);
    } else if (axis == 0 && length % 2 == 0) {
        along.period = length / 2;
        along.roots = rp_allocate(along.period, sizeof *along.roots);
        for (int k = 0; k < along.period; k++)
            rp_root_of_unity(k, length, along.roots[k]);
    }
    along.fft = rp_lane_fft_create(along.period);
    return along;
}

rp_transform *rp_cpu_plan_transform(const rp_transform_spec *spec)
{
    rp_transform *transform = rp_allocate(1, sizeof *transform);
    transform->spec = *spec;
    if (spec->dims == 1) {
        for (int forward = 0; forward < 2; forward++)
            transform->row_plans[forward] = plan_row(spec, forward);
        transform->passes[1].fft = rp_lane_fft_create(1);
        return transform;
    }
    for (int axis = spec->first_axis; axis < spec->end_axis; axis++) {
        transform->passes[axis] = plan_pass(spec, axis);
        if (!is_left_to_ops(spec, axis))
            transform->lines_length =
                rp_max(transform->lines_length, transform->passes[axis].period + RP_LANES);
    }
    transform->buffer_length = transform->lines_length + transform->passes[0].length / 2 + RP_LANES;
    transform->buffers =
        rp_allocate_aligned(transform->buffer_length * omp_get_max_threads(), sizeof(rp_complex));
    return transform;
}

void rp_cpu_destroy_transform(rp_transform *transform)
{
    if (!transform)
        return;
    for (int forward = 0; transform->spec.dims == 1 && forward < 2; forward++)
        fftw_destroy_plan(transform->row_plans[forward]);
    for (const pass *along = transform->passes; along < transform->passes + 3; along++) {
        rp_lane_fft_destroy(along->fft);
        free(along->roots);
        for (int forward = 0; forward < 2; forward++) {
            free(along->before[forward]);
            free(along->after[forward]);
        }
    }
    free(transform->buffers);
    free(transform);
}

const rp_lane_fft *rp_cpu_last_fft(const rp_transform *transform)
{
    return transform->passes[rp_max(transform->spec.dims - 1, 1)].fft;
}

/* ---- One chunk. ---- */

/* Lanes without a row of their own repeat the last row, and so write the same results to it. */
RP_HD double *row_of(rp_line_chunk rows, int lane)
{
    return rows.first + rp_min(lane, rows.count - 1) * rows.stride;
}

/* Sets vectors[i] to entry i of each row. It writes a whole number of squares. */
static void load_rows(rp_line_chunk rows, int length, rp_real *vectors)
{
    for (int i = 0; i < length; i += RP_LANES) {
        rp_real square[RP_LANES];
        RP_UNROLLED(lane, RP_LANES) {
            square[lane] = rp_load_reals(row_of(rows, lane) + i, length - i);
            __builtin_prefetch(row_of(rows, lane) + RP_LANES * rows.stride + i, 1, 2);
        }
        rp_transpose(square);
        RP_UNROLLED(lane, RP_LANES)
            vectors[i + lane] = square[lane];
    }
}

/* Undoes load_rows. If there are `places`, the vectors are in pairs, which lie there. */
RP_HD void store_rows(rp_line_chunk rows, int length, const rp_real *vectors, const int *places)
{
    for (int i = 0; i < length; i += RP_LANES) {
        rp_real square[RP_LANES];
        RP_UNROLLED(lane, RP_LANES)
            square[lane] =
                vectors[places ? 2 * places[rp_min(i + lane / 2 * 2, length - 2) / 2] + lane % 2 : i + lane];
        rp_transpose(square);
        RP_UNROLLED(lane, RP_LANES)
            rp_store_lanes(row_of(rows, lane) + i, square[lane], length - i);
    }
}

/* A real row goes through a complex transform of half its length, with its even points as the real parts and
 * its odd points as the imaginary ones. This turns two opposite results of that into two modes of the row, or
 * back: a + conj b and a - conj b belong to the even and the odd points, and `root` shifts the odd ones. */
RP_HD void mix_opposites(rp_complex a, rp_complex b, const double root[2], bool forward, rp_complex *to_a,
                         rp_complex *to_b)
{
    const double scale = forward ? 0.5 : 1.0;
    const rp_complex turn = rp_complex_splat(scale * root[1], forward ? -scale * root[0] : root[0]);
    const rp_complex even = rp_scaled(rp_splat(scale), rp_plus(a, rp_conjugate(b)));
    const rp_complex odd = rp_times(turn, rp_minus(a, rp_conjugate(b)));
    *to_a = rp_plus(even, odd);
    *to_b = rp_complex_of(even.re - odd.re, odd.im - even.im);
}

static void even_rows_to_modes(const pass *along, rp_line_chunk rows, rp_complex *lines, rp_complex *modes)
{
    const int half = along->period, *places = rp_lane_fft_places(along->fft, true);
    load_rows(rows, 2 * half, &lines->re);
    rp_lane_fft_run(along->fft, lines);
    for (int k = 0; 2 * k <= half; k++)
        mix_opposites(lines[places[k]], lines[places[k ? half - k : 0]], along->roots[k], true, &modes[k],
                      &modes[half - k]);
    store_rows(rows, 2 * half + 2, &modes->re, NULL);
}

/* The first and the last mode are their own opposites, so only their real parts count. */
static void modes_to_even_rows(const pass *along, rp_line_chunk rows, rp_complex *lines)
{
    const int half = along->period;
    load_rows(rows, 2 * half + 2, &lines->re);
    lines[0].im = lines[half].im = rp_splat(0.0);
    for (int k = 0; 2 * k <= half; k++)
        mix_opposites(lines[k], lines[half - k], along->roots[k], false, &lines[k], &lines[half - k]);
    rp_lane_fft_run(along->fft, lines);
    store_rows(rows, 2 * half, &lines->re, rp_lane_fft_places(along->fft, false));
}

static void odd_rows_to_modes(const pass *along, rp_line_chunk rows, rp_complex *lines, rp_real *points)
{
    load_rows(rows, along->length, points);
    for (int n = 0; n < along->length; n++)
        lines[n] = rp_complex_of(points[n], rp_splat(0.0));
    rp_lane_fft_run(along->fft, lines);
    store_rows(rows, along->length + 1, &lines->re, rp_lane_fft_places(along->fft, true));
}

static void modes_to_odd_rows(const pass *along, rp_line_chunk rows, rp_complex *lines, rp_real *points)
{
    const int *places = rp_lane_fft_places(along->fft, false);
    load_rows(rows, along->length + 1, &lines->re);
    for (int k = 1; 2 * k < along->length; k++)
        lines[along->length - k] = rp_conjugate(lines[k]);
    rp_lane_fft_run(along->fft, lines);
    for (int n = 0; n < along->length; n++)
        points[n] = lines[places[n]].re;
    store_rows(rows, along->length, points, NULL);
}

static void transform_complex_lines(const pass *along, bool forward, rp_line_chunk part, rp_complex *lines)
{
    rp_load_lines(part, along->length, lines);
    if (rp_lines_are_zero(lines, along->length))
        return;
    rp_lane_fft_run(along->fft, lines);
    rp_store_lines(part, along->length, lines, rp_lane_fft_places(along->fft, forward));
}

static void transform_real_lines(const pass *along, bool forward, rp_line_chunk part, rp_complex *lines)
{
    const int length = along->length, *places = rp_lane_fft_places(along->fft, true);
    double(*before)[2] = along->before[forward], (*after)[2] = along->after[forward];
    for (int n = 0; n < length; n++) {
        lines[n] = rp_scaled(rp_load_reals(part.first + n * part.stride, part.count),
                             rp_complex_splat(before[n][0], before[n][1]));
        __builtin_prefetch(part.first + n * part.stride + FETCHED_AHEAD, 1, 2);
    }
    if (rp_lines_are_zero(lines, length))
        return;
    memset(lines + length, 0, (size_t)(along->period - length) * sizeof *lines);
    rp_lane_fft_run(along->fft, lines);
    for (int n = 0; n < length; n++)
        rp_store_lanes(part.first + n * part.stride,
                       after[n][0] * lines[places[n]].re + after[n][1] * lines[places[n]].im, part.count);
}

/* Zeros, such as the current where there are no particles, are their own transform. Returns whether the rows
 * hold nothing else, and if so clears their padding too. */
static bool skip_zeros(rp_line_chunk rows, int length, bool forward)
{
    const int width = forward ? length : (int)rows.stride;
    for (const double *row = rows.first; row < rows.first + rows.count * rows.stride; row += rows.stride) {
        rp_mask found = {0};
        for (int i = 0; i < width; i += RP_LANES)
            found |= rp_load_reals(row + i, width - i) != 0.0;
        if (rp_any(found))
            return false;
    }
    for (int row = 1; width < rows.stride && row <= rows.count; row++)
        rows.first[row * rows.stride - 2] = rows.first[row * rows.stride - 1] = 0.0;
    return true;
}

static void transform_rows(const rp_transform *transform, bool forward, rp_line_chunk rows, rp_complex *lines)
{
    const pass *along = &transform->passes[0];
    rp_complex *spare = lines + transform->lines_length;
    if (skip_zeros(rows, along->length, forward))
        return;
    if (!transform->spec.is_fourier) {
        load_rows(rows, along->length, &spare->re);
        transform_real_lines(along, forward, (rp_line_chunk){(double *)spare, RP_LANES, RP_LANES}, lines);
        store_rows(rows, along->length, &spare->re, NULL);
    } else if (along->length % 2) {
        (forward ? odd_rows_to_modes : modes_to_odd_rows)(along, rows, lines, &spare->re);
    } else if (forward) {
        even_rows_to_modes(along, rows, lines, spare);
    } else {
        modes_to_even_rows(along, rows, lines);
    }
}

/* ---- Whole arrays. ---- */

static void wait_for(rp_team threads)
{
    if (threads.size > 1) {
#pragma omp barrier
    }
}

/* Transforms a plane along axis 0 or 1, or an array along axis 2, if the transform includes that axis. */
static void run_pass(const rp_transform *transform, int axis, bool forward, double *data, rp_team threads)
{
    const pass *along = &transform->passes[axis];
    if (!along->fft || is_left_to_ops(&transform->spec, axis))
        return;
    rp_complex *lines = transform->buffers + omp_get_thread_num() * transform->buffer_length;
    const int64_t chunks = rp_divide_up(along->lines, RP_LANES);
    const int64_t end = chunks * (threads.own + 1) / threads.size * RP_LANES;
    for (int64_t line = chunks * threads.own / threads.size * RP_LANES; line < end; line += RP_LANES) {
        const int count = (int)rp_min(along->lines - line, RP_LANES);
        if (axis == 0)
            transform_rows(transform, forward,
                           (rp_line_chunk){data + line * along->stride, along->stride, count}, lines);
        else if (!transform->spec.is_fourier)
            transform_real_lines(along, forward, (rp_line_chunk){data + line, along->stride, count}, lines);
        else
            transform_complex_lines(along, forward, (rp_line_chunk){data + 2 * line, along->stride, count},
                                    lines);
    }
    wait_for(threads);
}

/* Each plane takes both of its axes while it is in the cache. The threads share the planes, or the only one.
 */
static void transform_planes(const rp_transform *transform, bool forward, double *array, rp_team threads)
{
    const int64_t planes = transform->spec.size[2], stride = rp_transform_stride(&transform->spec, 2);
    const rp_team alone = {0, 1}, across = planes > 1 ? threads : alone,
                  within = planes > 1 ? alone : threads;
    const int64_t end = planes * (across.own + 1) / across.size;
    for (int64_t plane = planes * across.own / across.size; plane < end; plane++)
        for (int turn = 0; turn < 2; turn++)
            run_pass(transform, forward ? turn : 1 - turn, forward, array + plane * stride, within);
    wait_for(across);
}

static void transform_lone_row(const rp_transform *transform, bool forward, double *row)
{
    const rp_transform_spec *spec = &transform->spec;
    if (skip_zeros((rp_line_chunk){row, rp_transform_stride(spec, 1), 1}, (int)spec->size[0], forward))
        return;
    if (!spec->is_fourier)
        fftw_execute_r2r(transform->row_plans[forward], row, row);
    else if (forward)
        fftw_execute_dft_r2c(transform->row_plans[forward], row, (fftw_complex *)row);
    else
        fftw_execute_dft_c2r(transform->row_plans[forward], (fftw_complex *)row, row);
}

static void transform_array(const rp_transform *transform, bool forward, double *array, rp_team threads)
{
    if (transform->spec.dims == 1) {
        transform_lone_row(transform, forward, array);
    } else if (forward) {
        transform_planes(transform, forward, array, threads);
        run_pass(transform, 2, forward, array, threads);
    } else {
        run_pass(transform, 2, forward, array, threads);
        transform_planes(transform, forward, array, threads);
    }
}

typedef struct {
    const rp_transform *transform;
    bool forward;
    double *data;
    int64_t arrays, component_stride;
} transform_job;

/* Each thread takes whole arrays if there are enough of them. Otherwise all share each array. */
static void transform_share(const void *context, rp_team threads)
{
    const transform_job *job = context;
    const rp_transform_spec *spec = &job->transform->spec;
    const bool is_shared = job->arrays < (int64_t)ARRAYS_PER_THREAD * threads.size && spec->dims > 1;
    const rp_team alone = {0, 1}, across = is_shared ? alone : threads;
    for (int64_t index = job->arrays * across.own / across.size;
         index < job->arrays * (across.own + 1) / across.size; index++)
        transform_array(job->transform, job->forward,
                        job->data + index / spec->count * job->component_stride +
                            index % spec->count * rp_transform_stride(spec, 3),
                        is_shared ? threads : alone);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the job writes to it. */
void rp_cpu_run_transform(const rp_transform *transform, bool forward, double *data, int components,
                          int64_t component_stride)
{
    const rp_transform_spec *spec = &transform->spec;
    const transform_job job = {transform, forward, data, spec->count * components, component_stride};
    if (!is_left_to_ops(spec, spec->first_axis))
        rp_run_team(job.arrays * rp_transform_stride(spec, 3) > DOUBLES_WORTH_THREADS, transform_share, &job);
}
