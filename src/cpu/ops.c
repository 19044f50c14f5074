/* ops.c: the CPU's launcher of particle ops. It hands tiles to threads in an order that keeps the bits of an
 * op's deposits, and products to rp_cpu_insert, which sorts them by id. */
#include "view.h"

#include "antennas.h"
#include "op_lanes.h"
#include "strong_fields.h"

#include <omp.h>
#include <stdlib.h>

typedef struct {
    _Alignas(64) rp_op_job job;
    const rp_pic *pic;
    const rp_formulas *pulse; /* of an antenna that has a formula */
} op_thread;

/* In single precision a view is a copy, of which the visit stores only the momentum and the fractions. */
static void store_exact_attributes(const rp_op_job *job, const rp_block_view *block)
{
    const int dims = job->mesh->grid.dims;
    rp_cpu_store_attribute(block, dims, RP_WEIGHT);
    for (int own = 0; own < job->model->species[job->op->species].own_attribute_count; own++)
        rp_cpu_store_attribute(block, dims, RP_FRACTION + dims + own);
}

static void run_on_block(const rp_block_view *block, void *context)
{
    op_thread *thread = context;
    rp_op_job *job = &thread->job;
    rp_real rest_fields = rp_splat(NAN);
    const unsigned lanes = job->op->least_squared_fields
                               ? rp_lanes_in_strong_fields(thread->pic, job->op, block, &rest_fields)
                               : rp_mask_bits(block->live);
    if (!lanes)
        return;
    const rp_op_block plain = {.attributes = (double *)block->attributes,
                               .momentum = (const double *)&block->momentum,
                               .fields = (const double *)block->fields,
                               .rest_fields = (const double *)&rest_fields,
                               .bins = (const int64_t *)&block->bins,
                               .corner = block->tile->corner,
                               .sides = thread->pic->tile_side,
                               .first_point = block->tile->first};
    const rp_cpu_op *op = &rp_cpu_ops[job->op->kind];
    op->run(job, &plain, lanes);
    if (op->role == RP_PROCESS && job->model->is_single)
        store_exact_attributes(job, block);
}

static void drive_block(const rp_block_view *block, void *context)
{
    const op_thread *thread = context;
    rp_real positions[3];
    rp_find_positions(thread->pic, block, positions);
    rp_cpu_drive_by_formula(thread->job.op->arguments, thread->pulse, (const double *)positions,
                            rp_mask_bits(block->live), (double *)block->attributes);
}

static void run_on_tiles(op_thread *thread, int64_t first, int64_t end)
{
    const rp_pic *pic = thread->pic;
    const rp_particle_op *op = thread->job.op;
    for (rp_tile *tile = pic->tiles + first; tile < pic->tiles + end; tile++) {
        if (rp_count_in_tile(&tile->particles[op->species]) == 0 ||
            (op->least_squared_fields && !rp_tile_may_be_in_strong_fields(pic, op, tile)))
            continue;
        const int64_t removed = thread->job.outcome.removed;
        pic->kernels->visit(pic, tile, op->species, &op->kick, thread->pulse ? drive_block : run_on_block,
                            thread);
        if (thread->job.outcome.removed > removed)
            pic->store->remove_marked(pic, tile, op->species);
    }
}

static void run_on_pencil(const rp_pic *pic, rp_worker *worker, const rp_pencil *pencil, const void *threads)
{
    run_on_tiles((op_thread *)threads + (worker - pic->workers), pencil->first, pencil->end);
}

static void share_out_tiles(const rp_pic *pic, rp_op_role role, op_thread *threads, int thread_count)
{
    if (role == RP_DEPOSITS_IN_CELL) {
        rp_cpu_each_pencil(pic, run_on_pencil, threads, NULL);
    } else if (role == RP_DEPOSITS_WIDELY) {
#pragma omp parallel for schedule(dynamic) num_threads(thread_count)
        for (int patch = 0; patch < pic->mesh->patch_count; patch++)
            run_on_tiles(&threads[omp_get_thread_num()], pic->first_tile[patch], pic->first_tile[patch + 1]);
    } else {
        const int64_t stretch = 1 + pic->tile_count / (128 * (int64_t)thread_count);
#pragma omp parallel for schedule(dynamic) num_threads(thread_count)
        for (int64_t first = 0; first < pic->tile_count; first += stretch)
            run_on_tiles(&threads[omp_get_thread_num()], first, rp_min(first + stretch, pic->tile_count));
    }
}

/* Each thread fills sums of its own, so a very large histogram gets fewer threads. A sparse species in 1D,
 * such as an antenna, has too few particles for more than one. */
static int threads_for(const rp_pic *pic, const rp_particle_op *op, rp_op_role role)
{
    if (role == RP_DEPOSITS_IN_CELL)
        return pic->worker_count;
    if (pic->mesh->grid.dims == 1 && pic->model->species[op->species].sparse)
        return 1;
    return (int)rp_min(pic->worker_count, rp_divide_up(RP_CPU_THREAD_SUMS, rp_max(op->sum_count, 1)));
}

static void merge_results(rp_particle_op *op, const rp_op_job *job)
{
    op->outcome.emitted += job->outcome.emitted;
    op->outcome.removed += job->outcome.removed;
    rp_exact_sum_merge(&op->outcome.energy, job->outcome.energy);
    if (!op->outcome.bad.key)
        op->outcome.bad = job->outcome.bad;
    if (job->sums == op->sums)
        return;
    for (int64_t sum = 0; sum < op->sum_count; sum++)
        rp_exact_sum_merge(&op->sums[sum], job->sums[sum]);
    free(job->sums);
}

static void run_op(const rp_pic *pic, rp_particle_op *op)
{
    const rp_op_role role = rp_cpu_ops[op->kind].role;
    const int count = threads_for(pic, op, role);
    rp_formulas *pulse = op->kind == RP_OP_DRIVE_ANTENNA ? rp_cpu_antenna_formula(op->arguments) : NULL;
    op_thread *threads = rp_allocate_aligned(count, sizeof *threads);
    for (int n = 0; n < count; n++) {
        const rp_op_job job = {.mesh = pic->mesh,
                               .model = pic->model,
                               .op = op,
                               .sums = n == 0 ? op->sums : rp_allocate(op->sum_count, sizeof(rp_exact_sum)),
                               .products = &pic->workers[n].leaving_tile};
        threads[n] = (op_thread){job, pic, pulse};
    }
    share_out_tiles(pic, role, threads, count);
    for (int n = 0; n < count; n++)
        merge_results(op, &threads[n].job);
    free(threads);
    rp_formulas_destroy(pulse);
}

void rp_cpu_run_ops(rp_pic *pic, rp_particle_op *ops, int count)
{
    int64_t emitted = 0;
    for (rp_particle_op *op = ops; op < ops + count; op++) {
        op->outcome = (rp_op_outcome){0};
        run_op(pic, op);
        emitted += op->outcome.emitted;
    }
    if (emitted > 0)
        rp_cpu_insert(pic, &(rp_particle_buffer){0});
}
