/* box_ops.cu: ops on lists of small boxes, for the absorbing boundaries. */
#include "runtime.cuh"

#include "rapidity/physics/pic/box_updates.h"

/* Each box is dealt out to `shares` warps. */
template <rp_box_op_kind chosen> static __global__ void apply_to_boxes(rp_box_op op, int shares)
{
    const int64_t warp = rp_thread_number() / RP_WARP;
    if (warp >= (int64_t)op.list.count * shares)
        return;
    const rp_op_box box = op.list.boxes[warp / shares];
    const int points = box.size[0] * box.size[1] * box.size[2];
    const int first = (int)(warp % shares) * RP_WARP + (int)(threadIdx.x % RP_WARP);
    for (int point = first; point < points; point += shares * RP_WARP) {
        const int row = point / box.size[0];
        const rp_box_points at =
            rp_box_points_at(&op, &box, point % box.size[0], row % box.size[1], row / box.size[1], 1);
#define RUN_IF_CHOSEN(kind, function)                                                                        \
    if constexpr (chosen == (kind))                                                                          \
        function(&op, &box, at);
        RP_BOX_OPS(RUN_IF_CHOSEN)
#undef RUN_IF_CHOSEN
    }
}

void rp_cuda_apply_to_boxes(const rp_box_op *op)
{
    /* In a box of average size each thread takes this many points, which spreads the cost of reading the
     * box. */
    const int64_t points_per_thread = 4;
#define KERNEL_OF(kind, function) apply_to_boxes<kind>,
    void (*const kernels[])(rp_box_op, int) = {RP_BOX_OPS(KERNEL_OF)};
#undef KERNEL_OF
    const int64_t shares = rp_divide_up(op->list.volume, points_per_thread * RP_WARP * op->list.count);
    rp_launch(kernels[op->kind], op->list.count * shares * RP_WARP, *op, (int)shares);
}
