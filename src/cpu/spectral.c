/* spectral.c: the loops of the ops over dense arrays. */
#define RP_VECTORISED
#include "spectral.h"

#include "rapidity/physics/pic/block_ops.h"
#include "rapidity/threads.h"

enum { ENTRIES_WORTH_THREADS = 1024, ROWS_PER_TASK = 16 };

#define DEFINE_SWEEP(kind, function)                                                                         \
    static void sweep_##function(const void *context, int64_t task)                                          \
    {                                                                                                        \
        const rp_block_op op = *(const rp_block_op *)context;                                                \
        const int64_t bands = rp_divide_up(op.size[1], ROWS_PER_TASK);                                       \
        const int first = (int)(task % bands) * ROWS_PER_TASK, k = (int)(task / bands);                      \
        for (int j = first; j < first + ROWS_PER_TASK && j < op.size[1]; j++)                                \
            for (int i = 0; i < op.size[0]; i += RP_LANES)                                                   \
                function(&op, i, j, k);                                                                      \
    }
RP_BLOCK_OPS(DEFINE_SWEEP)

#define LIST_SWEEP(kind, function) [kind] = sweep_##function,
static rp_loop_task *const sweeps[] = {RP_BLOCK_OPS(LIST_SWEEP)};

static void apply(const rp_block_op *op)
{
    rp_for_each(op->size[2] * rp_divide_up(op->size[1], ROWS_PER_TASK),
                rp_entry_of(op, 0, 0, op->size[2]) > ENTRIES_WORTH_THREADS, sweeps[op->kind], op);
}

const rp_spectral_kernels rp_cpu_spectral_kernels = {rp_cpu_plan_transform, rp_cpu_destroy_transform,
                                                     rp_cpu_run_transform, rp_cpu_apply_to_modes, apply};
