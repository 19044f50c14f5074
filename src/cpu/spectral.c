/* spectral.c: the loops of the ops over dense arrays. */
#define RP_VECTORISED
#include "spectral.h"

#include "rapidity/physics/pic/block_ops.h"

enum { ENTRIES_WORTH_THREADS = 2048, ROWS_PER_TASK = 16 };

#define DEFINE_SWEEP(kind, function)                                                                         \
    static void sweep_##function(const rp_block_op *shared, int64_t start, int k, int first_row,             \
                                 int end_row)                                                                \
    {                                                                                                        \
        const rp_block_op op = *shared;                                                                      \
        for (int j = first_row; j < end_row; j++)                                                            \
            for (int i = 0; i < op.size[0]; i += RP_LANES)                                                   \
                function(&op, start, i, j, k);                                                               \
    }
RP_BLOCK_OPS(DEFINE_SWEEP)

#define LIST_SWEEP(kind, function) [kind] = sweep_##function,
static void (*const sweeps[])(const rp_block_op *, int64_t, int, int, int) = {RP_BLOCK_OPS(LIST_SWEEP)};

static void apply(const rp_block_op *op)
{
    const int64_t bands = rp_divide_up(op->size[1], ROWS_PER_TASK), tasks = op->count * op->size[2] * bands;
#pragma omp parallel for schedule(static) if (op->count * rp_entry_of(op, 0, 0, op->size[2]) >               \
                                              ENTRIES_WORTH_THREADS)
    for (int64_t task = 0; task < tasks; task++) {
        const int64_t plane = task / bands;
        const int first = (int)(task % bands) * ROWS_PER_TASK;
        sweeps[op->kind](op, plane / op->size[2] * op->spacing, (int)(plane % op->size[2]), first,
                         (int)rp_min(first + ROWS_PER_TASK, op->size[1]));
    }
}

const rp_spectral_kernels rp_cpu_spectral_kernels = {rp_cpu_plan_transform, rp_cpu_destroy_transform,
                                                     rp_cpu_run_transform, apply};
