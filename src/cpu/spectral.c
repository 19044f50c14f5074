/* spectral.c: transforms through FFTW, and the loops over dense arrays.
 *
 * A transform takes one axis after another. Along any but the first it copies a few lines at a time into a
 * small buffer, where they are neighbours: that avoids strides which thrash the cache, and suits FFTW's
 * vector kernels. Plans are estimated, never timed, so that they are the same in every run. */
#include "spectral.h"

#include "loops.h"
#include "rapidity/fftw.h"
#include "rapidity/physics/pic/block_ops.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_DOUBLES = 16, ENTRIES_WORTH_THREADS = 4096, STACKS_PER_THREAD = 3 };

typedef struct {
    fftw_plan plans[2];     /* backward, forward */
    int64_t length, stride; /* entries along the axis, and doubles between them */
    bool is_paired;         /* two real lines go through one complex transform */
} pass;

struct rp_transform {
    rp_transform_spec spec;
    pass passes[3];
    double *buffers; /* [thread] */
    int64_t buffer_length;
};

static fftw_r2r_kind kind_of(rp_basis basis)
{
    static const fftw_r2r_kind kinds[2][2][2] = {
        {{FFTW_REDFT00, FFTW_REDFT01}, {FFTW_REDFT10, FFTW_REDFT11}},
        {{FFTW_RODFT00, FFTW_RODFT01}, {FFTW_RODFT10, FFTW_RODFT11}}};
    return basis.is_periodic ? FFTW_DHT
                             : kinds[basis.is_sine][basis.first_point == 0.5][basis.first_mode == 0.5];
}

static fftw_plan plan_pass(const rp_transform_spec *spec, int axis, bool forward, double *buffer)
{
    const int length = (int)spec->size[axis], lines = axis ? LINE_DOUBLES : 1;
    const rp_basis basis = spec->bases[axis];
    fftw_complex *modes = (fftw_complex *)buffer;
    if (spec->is_fourier && axis == 0)
        return forward ? fftw_plan_dft_r2c_1d(length, buffer, modes, FFTW_ESTIMATE)
                       : fftw_plan_dft_c2r_1d(length, modes, buffer, FFTW_ESTIMATE);
    if (spec->is_fourier || (basis.is_periodic && axis > 0))
        return fftw_plan_many_dft(1, &length, lines / 2, modes, NULL, lines / 2, 1, modes, NULL, lines / 2, 1,
                                  forward || !spec->is_fourier ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
    const fftw_r2r_kind kind = kind_of(forward ? basis : rp_inverse_basis(basis));
    return fftw_plan_many_r2r(1, &length, lines, buffer, NULL, lines, 1, buffer, NULL, lines, 1, &kind,
                              FFTW_ESTIMATE | FFTW_UNALIGNED);
}

static rp_transform *plan(const rp_transform_spec *spec)
{
    rp_transform *transform = rp_allocate(1, sizeof *transform);
    transform->spec = *spec;
    for (int axis = spec->first_axis; axis < spec->end_axis; axis++)
        transform->buffer_length = rp_max(transform->buffer_length, axis ? LINE_DOUBLES * spec->size[axis]
                                                                         : rp_padded_row(spec->size[0]));
    transform->buffers =
        rp_allocate_aligned(transform->buffer_length * omp_get_max_threads(), sizeof(double));
    for (int axis = spec->first_axis; axis < spec->end_axis; axis++) {
        pass *along = &transform->passes[axis];
        *along = (pass){.length = spec->size[axis],
                        .stride = rp_transform_stride(spec, axis),
                        .is_paired = !spec->is_fourier && spec->bases[axis].is_periodic};
        for (int forward = 0; forward < 2; forward++)
            along->plans[forward] =
                rp_checked_plan(plan_pass(spec, axis, forward, transform->buffers), along->length);
    }
    return transform;
}

static void destroy(rp_transform *transform)
{
    if (!transform)
        return;
    for (int axis = transform->spec.first_axis; axis < transform->spec.end_axis; axis++)
        for (int forward = 0; forward < 2; forward++)
            fftw_destroy_plan(transform->passes[axis].plans[forward]);
    free(transform->buffers);
    free(transform);
}

static void transform_row(const rp_transform *transform, bool forward, double *row)
{
    fftw_plan chosen = transform->passes[0].plans[forward];
    if (!transform->spec.is_fourier)
        fftw_execute_r2r(chosen, row, row);
    else if (forward)
        fftw_execute_dft_r2c(chosen, row, (fftw_complex *)row);
    else
        fftw_execute_dft_c2r(chosen, (fftw_complex *)row, row);
}

/* Separates the Hartley transforms of two real lines, which went through one complex transform as its real
 * and imaginary part. It takes the modes k and -k. */
RP_HD void separate_pairs(const double *mode, const double *opposite, double *lines)
{
    for (int i = 0; i < LINE_DOUBLES; i += 2) {
        lines[i] = 0.5 * ((mode[i] + opposite[i]) - (mode[i + 1] - opposite[i + 1]));
        lines[i + 1] = 0.5 * ((mode[i + 1] + opposite[i + 1]) + (mode[i] - opposite[i]));
    }
}

RP_HD void transform_lines(const rp_transform *transform, const pass *along, bool forward, double *first,
                           int width, double *buffer)
{
    const size_t bytes = (size_t)width * sizeof(double);
    if (width < LINE_DOUBLES)
        memset(buffer, 0, (size_t)along->length * LINE_DOUBLES * sizeof(double));
    for (int64_t n = 0; n < along->length; n++) {
        const double *entries = first + n * along->stride;
        memcpy(buffer + n * LINE_DOUBLES, entries, bytes);
        for (int ahead = LINE_DOUBLES; ahead < 2 * LINE_DOUBLES;
             ahead += LINE_DOUBLES / 2) /* the next chunk's */
            __builtin_prefetch(entries + ahead + LINE_DOUBLES / 2 - 1, 1, 2);
    }
    if (transform->spec.is_fourier || along->is_paired)
        fftw_execute_dft(along->plans[forward], (fftw_complex *)buffer, (fftw_complex *)buffer);
    else
        fftw_execute_r2r(along->plans[forward], buffer, buffer);
    for (int64_t n = 0; n < along->length; n++) {
        double separated[LINE_DOUBLES];
        if (along->is_paired)
            separate_pairs(buffer + n * LINE_DOUBLES, buffer + (n ? along->length - n : 0) * LINE_DOUBLES,
                           separated);
        memcpy(first + n * along->stride, along->is_paired ? separated : buffer + n * LINE_DOUBLES, bytes);
    }
}

/* Transforms one chunk of a stack's lines, which are copied side by side into a buffer. */
static void transform_chunk(const rp_transform *transform, int axis, bool forward, double *stack,
                            int64_t chunk, double *buffer)
{
    const pass *along = &transform->passes[axis];
    const int64_t line = chunk * LINE_DOUBLES;
    if (axis == 0)
        transform_row(transform, forward, stack);
    else if (line + LINE_DOUBLES <= along->stride)
        transform_lines(transform, along, forward, stack + line, LINE_DOUBLES, buffer);
    else
        transform_lines(transform, along, forward, stack + line, (int)(along->stride - line), buffer);
}

/* Transforms along the axes up to `axis`. The lower axes are done layer by layer, while each layer is in the
 * cache. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each axis. */
static void transform_stack(const rp_transform *transform, int axis, bool forward, double *stack,
                            double *buffer)
{
    const pass *along = &transform->passes[axis];
    for (int turn = 0; turn < 2; turn++) {
        if (turn == forward)
            for (int64_t chunk = 0; chunk * LINE_DOUBLES < along->stride; chunk++)
                transform_chunk(transform, axis, forward, stack, chunk, buffer);
        else if (axis > transform->spec.first_axis)
            for (int64_t layer = 0; layer < along->length; layer++)
                transform_stack(transform, axis - 1, forward, stack + layer * along->stride, buffer);
    }
}

/* Does what transform_stack does, with a team of threads. */
static void share_stack(const rp_transform *transform, int axis, bool forward, double *stack)
{
    const pass *along = &transform->passes[axis];
    double *buffer = transform->buffers + omp_get_thread_num() * transform->buffer_length;
    for (int turn = 0; turn < 2; turn++) {
        const int64_t layers = axis > transform->spec.first_axis ? along->length : 0;
        const int64_t tasks = turn == forward ? rp_divide_up(along->stride, LINE_DOUBLES) : layers;
#pragma omp for schedule(static)
        for (int64_t task = 0; task < tasks; task++) {
            if (turn == forward)
                transform_chunk(transform, axis, forward, stack, task, buffer);
            else
                transform_stack(transform, axis - 1, forward, stack + task * along->stride, buffer);
        }
    }
}

/* Each thread takes whole stacks if there are enough of them. Otherwise all threads share each stack. */
static void run(const rp_transform *transform, bool forward, double *data, int components,
                int64_t component_stride)
{
    const rp_transform_spec *spec = &transform->spec;
    const int last = spec->end_axis - 1;
    const int64_t length = rp_transform_stride(spec, spec->end_axis);
    const int64_t each = spec->count * (rp_transform_stride(spec, 3) / length), stacks = each * components;
    const bool is_shared = stacks < (int64_t)STACKS_PER_THREAD * omp_get_max_threads() && last > 0;
#pragma omp parallel if (stacks * length > ENTRIES_WORTH_THREADS)
    {
        double *buffer = transform->buffers + omp_get_thread_num() * transform->buffer_length;
        for (int64_t index = 0; is_shared && index < stacks; index++)
            share_stack(transform, last, forward,
                        data + index / each * component_stride + index % each * length);
#pragma omp for schedule(static) nowait
        for (int64_t index = 0; index < (is_shared ? 0 : stacks); index++)
            transform_stack(transform, last, forward,
                            data + index / each * component_stride + index % each * length, buffer);
    }
}

#define DEFINE_SWEEP(kind, function)                                                                         \
    static void sweep_##function(const rp_block_op *shared, int64_t start, int k, int first_row,             \
                                 int end_row)                                                                \
    {                                                                                                        \
        const rp_block_op op = *shared;                                                                      \
        for (int j = first_row; j < end_row; j++)                                                            \
            RP_INDEPENDENT for (int i = 0; i < op.size[0]; i++) function(&op, start, i, j, k);               \
    }
RP_BLOCK_OPS(DEFINE_SWEEP)

#define LIST_SWEEP(kind, function) [kind] = sweep_##function,
static void (*const sweeps[])(const rp_block_op *, int64_t, int, int, int) = {RP_BLOCK_OPS(LIST_SWEEP)};

static void apply(const rp_block_op *op)
{
    const int rows = 16;
    const int64_t bands = rp_divide_up(op->size[1], rows), tasks = op->count * op->size[2] * bands;
#pragma omp parallel for schedule(static) if (op->count * rp_entry_of(op, 0, 0, op->size[2]) >               \
                                              ENTRIES_WORTH_THREADS)
    for (int64_t task = 0; task < tasks; task++) {
        const int64_t plane = task / bands;
        const int first = (int)(task % bands) * rows;
        sweeps[op->kind](op, plane / op->size[2] * op->spacing, (int)(plane % op->size[2]), first,
                         (int)rp_min(first + rows, op->size[1]));
    }
}

const rp_spectral_kernels rp_cpu_spectral_kernels = {plan, destroy, run, apply};
