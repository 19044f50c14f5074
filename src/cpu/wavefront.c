/* wavefront.c: running a list of field ops through the patches.
 *
 * Each op follows one point behind the one before, block by block, so a patch passes through the cache once
 * for all of them. In 1D and 2D the two polarisations take their turns apart, and an empty one is skipped. */
#include "cpu.h"
#include "sweeps.h"

#include "rapidity/threads.h"

#include <stdlib.h>

/* The points of a block: some rows, or in 3D a strip of one plane. The blocks that the ops of a step work on
 * together stay in the second cache. Smaller ones would fit in the first, but cost more to start. */
static const int block_points[3] = {4096, 4096, 2048};

enum { UPDATES_WORTH_THREADS = 1 << 15 };

/* A polarisation of a patch. */
typedef struct {
    int patch, polarisation;
} part;

typedef struct {
    const rp_mesh *mesh;
    const rp_field_op *ops;
    int op_count, curl_count;
    part *parts; /* those in which some op acts */
    int part_count;
} wavefront_job;

static int box_count(const rp_field_op *op, int patch)
{
    return op->boxes->list.patch_start[patch + 1] - op->boxes->list.patch_start[patch];
}

static bool belongs_to(const rp_mesh *mesh, int component, part where)
{
    return (component & (rp_polarisation_count(mesh->grid.dims) - 1)) == where.polarisation;
}

static bool acts_in(const rp_mesh *mesh, const rp_field_op *op, part where)
{
    if (!rp_is_occupied(op->occupancy, where.patch, where.polarisation))
        return false;
    return op->boxes ? box_count(op, where.patch) > 0
                     : rp_is_curl(op->kind) || belongs_to(mesh, op->component, where);
}

/* One is added, since an array may not be empty. */
static int most_sweeps(const wavefront_job *job, int patch)
{
    int count = 1;
    for (const rp_field_op *op = job->ops; op < job->ops + job->op_count; op++)
        count += op->boxes ? box_count(op, patch) : 1;
    return count;
}

/* The axis along which a block has several points. */
static int cut_axis(const rp_mesh *mesh)
{
    return mesh->grid.dims > 1;
}

static int block_side(const rp_mesh *mesh)
{
    return (int)rp_divide_up(block_points[mesh->grid.dims - 1], mesh->layout.stride[cut_axis(mesh)]);
}

/* A patch's flags, indexed from its first owned plane. */
static const bool *planes_of(const rp_mesh *mesh, rp_occupancy occupancy, int patch)
{
    return occupancy.planes ? rp_plane_flags(occupancy, patch) + mesh->layout.ghosts : NULL;
}

static int list_boxes(const rp_mesh *mesh, const rp_field_op *op, part where, int lag, rp_sweep *sweeps)
{
    const rp_op_box_list *list = &op->boxes->list;
    int count = 0;
    for (int index = list->patch_start[where.patch]; index < list->patch_start[where.patch + 1]; index++) {
        const rp_op_box *box = &list->boxes[index];
        if (!belongs_to(mesh, box->component, where))
            continue;
        rp_sweep *sweep = &sweeps[count++];
        sweep->run = rp_sweep_function_of(op, mesh->grid.dims, where.polarisation);
        sweep->op = op;
        sweep->box = box;
        sweep->planes = planes_of(mesh, op->occupancy, where.patch);
        sweep->lag = lag;
        for (int axis = 0; axis < 3; axis++) {
            sweep->lo[axis] = box->lo[axis];
            sweep->hi[axis] = box->lo[axis] + box->size[axis];
        }
    }
    return count;
}

/* Only the first op of a block would read from memory, which would then idle during the others. So the curl
 * ops prefetch the next plane, and this is the share of the components that number `index` of them takes. */
static rp_upcoming upcoming_for(const rp_sweep *sweep, int index, int count)
{
    const rp_field_op *op = sweep->op;
    const int first = 3 * index / count, end = 3 * (index + 1) / count;
    const int64_t plane = sweep->stride[2];
    const int64_t offset = first * op->component_stride + plane + sweep->lag * (plane + sweep->stride[1]);
    const bool writes_e = op->kind == RP_OP_AMPERE || op->kind == RP_OP_AMPERE_CENTRED;
    return (rp_upcoming){(writes_e ? op->out : op->in) + offset + plane,
                         (writes_e ? op->in : op->out) + offset, end - first};
}

static void set_sweep(const rp_mesh *mesh, const rp_field_op *op, part where, int lag, rp_sweep *sweep)
{
    const rp_box owned = rp_patch_box(&mesh->grid, mesh->patches[where.patch]);
    sweep->run = rp_sweep_function_of(op, mesh->grid.dims, where.polarisation);
    sweep->op = op;
    sweep->current =
        rp_is_occupied(op->current_occupancy, where.patch, where.polarisation) ? op->current : NULL;
    sweep->planes = planes_of(mesh, op->occupancy, where.patch);
    sweep->current_planes = planes_of(mesh, op->current_occupancy, where.patch);
    sweep->stride = mesh->layout.stride;
    sweep->origin = rp_field_index(&mesh->layout, where.patch, 0, 0, 0);
    sweep->lag = lag;
    for (int axis = 0; axis < 3; axis++) {
        sweep->lo[axis] = -op->below[axis];
        sweep->hi[axis] = (int)(owned.hi[axis] - owned.lo[axis]) + op->above[axis];
    }
}

/* Lists the sweeps of all ops in a part, in order, and returns their number. */
static int list_sweeps(const wavefront_job *job, part where, rp_sweep *sweeps)
{
    const rp_mesh *mesh = job->mesh;
    int count = 0, lag = 0, curls = 0;
    for (const rp_field_op *op = job->ops; op < job->ops + job->op_count; op++) {
        const bool acts = acts_in(mesh, op, where);
        lag += count > 0 && (op->boxes ? op->boxes->waits : acts);
        if (acts && op->boxes) {
            count += list_boxes(mesh, op, where, lag, sweeps + count);
        } else if (acts) {
            set_sweep(mesh, op, where, lag, &sweeps[count++]);
            if (rp_is_curl(op->kind))
                sweeps[count - 1].upcoming = upcoming_for(&sweeps[count - 1], curls++, job->curl_count);
        }
    }
    return count;
}

/* Runs the part of a sweep that lies in a block of whole rows, or in 1D in a stretch of the row. */
static inline void run_in_block(const rp_sweep *sweep, int dims, const int start[3], const int side[3],
                                int lag)
{
    int lo[3] = {sweep->lo[0], sweep->lo[1], sweep->lo[2]},
        hi[3] = {sweep->hi[0], sweep->hi[1], sweep->hi[2]};
    for (int axis = dims - 1; axis >= (dims > 1); axis--) {
        lo[axis] = (int)rp_max(lo[axis], start[axis] - lag);
        hi[axis] = (int)rp_min(hi[axis], start[axis] - lag + side[axis]);
        if (lo[axis] >= hi[axis])
            return;
    }
    if (!sweep->planes) {
        sweep->run(sweep, lo, hi);
        return;
    }
    for (const int end = hi[2]; lo[2] < end; lo[2]++) {
        hi[2] = lo[2] + 1;
        if (sweep->planes[lo[2]])
            sweep->run(sweep, lo, hi);
    }
}

static void run_wavefront(const void *context, int64_t index)
{
    const wavefront_job *job = context;
    const int dims = job->mesh->grid.dims, cut = cut_axis(job->mesh);
    rp_sweep sweeps[most_sweeps(job, job->parts[index].patch)];
    const int count = list_sweeps(job, job->parts[index], sweeps);
    int lo[3] = {INT32_MAX, INT32_MAX, INT32_MAX}, hi[3] = {INT32_MIN, INT32_MIN, INT32_MIN};
    for (const rp_sweep *sweep = sweeps; sweep < sweeps + count; sweep++)
        for (int axis = 0; axis < 3; axis++) {
            const int lag = axis < dims ? sweep->lag : 0;
            lo[axis] = (int)rp_min(lo[axis], sweep->lo[axis] + lag);
            hi[axis] = (int)rp_max(hi[axis], sweep->hi[axis] + lag);
        }
    if (count == 0)
        return;
    int start[3] = {0, 0, 0}, side[3] = {1, 1, 1};
    const int length = hi[cut] - lo[cut];
    side[cut] = (int)rp_divide_up(length, rp_max(length / block_side(job->mesh), 1));
    for (start[cut] = lo[cut]; start[cut] < hi[cut]; start[cut] += side[cut])
        for (start[2] = lo[2]; start[2] < hi[2]; start[2]++)
            for (const rp_sweep *sweep = sweeps; sweep < sweeps + count; sweep++)
                run_in_block(sweep, dims, start, side, sweep->lag);
}

/* Runs each of the job's ops over one thread's slab of a part. */
static void run_slab(const wavefront_job *job, part where, int slab, int slab_count)
{
    const rp_mesh *mesh = job->mesh;
    const int last = mesh->grid.dims - 1, ghosts = mesh->layout.ghosts;
    rp_sweep sweeps[most_sweeps(job, where.patch)];
    const int count = list_sweeps(job, where, sweeps);
    int start[3] = {-ghosts, -ghosts, -ghosts}, side[3] = {INT32_MAX, INT32_MAX, INT32_MAX};
    side[last] = (int)rp_divide_up(mesh->grid.patch_size[last] + 1 + 2 * ghosts, slab_count);
    start[last] += slab * side[last];
    for (const rp_sweep *sweep = sweeps; sweep < sweeps + count; sweep++)
        run_in_block(sweep, mesh->grid.dims, start, side, 0);
}

/* With too few parts for the threads, all share each part, and wait for one another after each op. */
static void run_op_by_op(const wavefront_job *job)
{
#pragma omp parallel
    for (int op = 0; op < job->op_count; op++) {
        const wavefront_job one_op = {job->mesh, .ops = &job->ops[op], .op_count = 1, .curl_count = 1};
        for (int index = 0; index < job->part_count; index++)
            run_slab(&one_op, job->parts[index], omp_get_thread_num(), omp_get_num_threads());
#pragma omp barrier
    }
}

void rp_cpu_apply(rp_pic *pic, const rp_field_op *ops, int count)
{
    const rp_mesh *mesh = pic->mesh;
    const int polarisations = rp_polarisation_count(mesh->grid.dims);
    wavefront_job job = {mesh, ops, count,
                         .parts = rp_allocate((int64_t)mesh->patch_count * polarisations, sizeof(part))};
    for (part where = {0, 0}; where.patch < mesh->patch_count; where.patch++)
        for (where.polarisation = 0; where.polarisation < polarisations; where.polarisation++) {
            bool acts = false;
            for (int op = 0; op < count && !acts; op++)
                acts = acts_in(mesh, &ops[op], where);
            if (acts)
                job.parts[job.part_count++] = where;
        }
    int64_t points = 0;
    for (const rp_field_op *op = ops; op < ops + count; op++) {
        points += op->boxes ? op->boxes->list.volume : job.part_count * mesh->layout.patch_stride;
        job.curl_count += !op->boxes && rp_is_curl(op->kind);
    }
    const bool is_worth_threads = points > UPDATES_WORTH_THREADS;
    if (is_worth_threads && job.part_count < omp_get_max_threads())
        run_op_by_op(&job);
    else
        rp_for_each(job.part_count, is_worth_threads, run_wavefront, &job);
    free(job.parts);
}
