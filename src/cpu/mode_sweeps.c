/* mode_sweeps.c: ops on Fourier modes, fused with the transform along the last axis.
 *
 * A Fourier transform on the CPU leaves that axis out. An op takes a chunk of lines along it into a buffer,
 * from every component that it reads. There it transforms them, updates the modes, and transforms its results
 * back. So the modes never leave the cache, and they need neither sorting nor interleaving. */
#include "lane_fft.h"
#include "spectral.h"

#include "rapidity/physics/pic/mode_ops.h"
#include "rapidity/threads.h"

#include <stdlib.h>

enum { MODES_WORTH_THREADS = 1024, FETCHED_AHEAD = 2 * RP_LANES - 1 };

/* An op on all lines of some arrays. In one dimension each mode is a line of its own. */
typedef struct {
    rp_mode_op op;
    rp_mode_arrays arrays;
    const rp_lane_fft *fft;
    int axis, length;
    int64_t lines, chunks; /* of one array */
} sweep_job;

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare. */
#define EACH_BIT(index, bits)                                                                                \
    for (int index = 0; (bits) >> (index) != 0; (index)++)                                                   \
        if ((bits) >> (index)&1U)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Moves the site on to the entry k of its lines. In more than one dimension they run along z. */
RP_HD void move_site(const sweep_job *job, int64_t first_line, int k, rp_mode_site *site)
{
    site->entry = first_line + k * job->lines;
    if (job->arrays.dims > 1)
        RP_UNROLLED(row, RP_AXIS_ROWS)
            site->along[row][2] = rp_splat(job->arrays.axes[job->axis][(int64_t)row * job->length + k]);
    RP_UNROLLED(factor, RP_REAL_FACTORS)
        __builtin_prefetch(
            job->arrays.factors + factor * rp_mode_count(&job->arrays) + site->entry + FETCHED_AHEAD, 0, 2);
}

#define DEFINE_SWEEP(kind, function)                                                                         \
    static void sweep_##function(const sweep_job *shared, const rp_mode_site *first)                         \
    {                                                                                                        \
        const sweep_job job = *shared;                                                                       \
        const int *places = rp_lane_fft_places(job.fft, true);                                               \
        rp_mode_site site = *first;                                                                          \
        for (int k = 0; k < job.length; k++) {                                                               \
            move_site(&job, first->entry, k, &site);                                                         \
            site.values = (double *)((rp_complex *)first->values + places[k]);                               \
            const rp_mode_view mode = rp_view_of_mode(&job.arrays, &site);                                   \
            function(&job.op, &site, &mode);                                                                 \
        }                                                                                                    \
    }
RP_MODE_OPS(DEFINE_SWEEP)

#define LIST_SWEEP(kind, function) [kind] = sweep_##function,
static void (*const sweeps[])(const sweep_job *, const rp_mode_site *) = {RP_MODE_OPS(LIST_SWEEP)};

/* Components lie an odd number of entries apart in the buffer, and so in different sets of the cache. */
static int64_t buffer_stride(const sweep_job *job)
{
    return job->length | 1;
}

static void update_modes(const sweep_job *job, int64_t first_line, int count, rp_complex *buffer)
{
    rp_mode_site site = {(double *)buffer, buffer_stride(job) * 2 * RP_LANES, first_line, count,
                         .kept_scale = 1.0 / job->length};
    int i = (int)(first_line % job->arrays.size[0]), j = (int)(first_line / job->arrays.size[0]);
    for (int lane = 0; lane < count; lane++) {
        rp_look_up_axes(&job->arrays, i, j, 0, lane, &site);
        i = i + 1 < job->arrays.size[0] ? i + 1 : 0;
        j += i == 0;
    }
    sweeps[job->op.kind](job, &site);
}

/* Lines of zeros, such as those of an absent current or polarisation, are their own transform. */
static void sweep_chunk(const sweep_job *job, int64_t task, rp_complex *buffer)
{
    const int64_t first_line = task % job->chunks * RP_LANES;
    double *first = job->arrays.modes + 2 * (task / job->chunks * rp_mode_count(&job->arrays) + first_line);
    rp_line_chunk part = {.stride = 2 * job->lines, .count = (int)rp_min(job->lines - first_line, RP_LANES)};
    bool is_empty = true;
    EACH_BIT(c, job->op.reads)
    {
        rp_complex *lines = buffer + c * buffer_stride(job);
        part.first = first + c * job->arrays.component_stride;
        rp_load_lines(part, job->length, lines);
        if (!rp_lines_are_zero(lines, job->length)) {
            rp_lane_fft_run(job->fft, lines);
            is_empty = false;
        }
    }
    if (is_empty && !(job->op.writes & ~job->op.reads))
        return;
    update_modes(job, first_line, part.count, buffer);
    EACH_BIT(c, job->op.writes)
    {
        rp_complex *lines = buffer + c * buffer_stride(job);
        part.first = first + c * job->arrays.component_stride;
        if (!rp_lines_are_zero(lines, job->length))
            rp_lane_fft_run_transposed(job->fft, lines);
        rp_store_lines(part, job->length, lines, NULL);
    }
}

/* Takes this thread's share of the chunks. The allocator hands each thread the same buffer again and again.
 */
static void sweep_share(const void *context, rp_team threads)
{
    const sweep_job *job = context;
    const int components = 32 - __builtin_clz(job->op.reads | job->op.writes);
    const int64_t tasks = job->arrays.count * job->chunks, end = tasks * (threads.own + 1) / threads.size;
    rp_complex *buffer = rp_allocate_aligned(components * buffer_stride(job), sizeof *buffer);
    for (int64_t task = tasks * threads.own / threads.size; task < end; task++)
        sweep_chunk(job, task, buffer);
    free(buffer);
}

void rp_cpu_apply_to_modes(const rp_transform *transform, const rp_mode_arrays *arrays, const rp_mode_op *op)
{
    sweep_job job = {*op, *arrays, rp_cpu_last_fft(transform), .axis = arrays->dims == 3 ? 2 : 1};
    job.length = arrays->size[job.axis];
    job.lines = rp_mode_count(arrays) / job.length;
    job.chunks = rp_divide_up(job.lines, RP_LANES);
    rp_run_team(arrays->count * rp_mode_count(arrays) > MODES_WORTH_THREADS, sweep_share, &job);
}
