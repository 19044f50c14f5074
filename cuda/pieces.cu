/* pieces.cu: ops on lists of small boxes, for the open boundaries. */
#include "runtime.cuh"

#include "rapidity/physics/pic/piece_ops.h"

/* Each piece is dealt out to `shares` warps. */
template <rp_piece_op_kind chosen> static __global__ void apply_to_pieces(rp_piece_op op, int shares)
{
    const int64_t warp = rp_thread_number() / RP_WARP;
    if (warp >= (int64_t)op.list.count * shares)
        return;
    const rp_piece piece = op.list.pieces[warp / shares];
    const int points = piece.size[0] * piece.size[1] * piece.size[2];
    const int first = (int)(warp % shares) * RP_WARP + (int)(threadIdx.x % RP_WARP);
    for (int point = first; point < points; point += shares * RP_WARP) {
        const int row = point / piece.size[0];
#define RUN_IF_CHOSEN(kind, function)                                                                        \
    if constexpr (chosen == (kind))                                                                          \
        function(&op, &piece, point % piece.size[0], row % piece.size[1], row / piece.size[1]);
        RP_PIECE_OPS(RUN_IF_CHOSEN)
#undef RUN_IF_CHOSEN
    }
}

void rp_cuda_apply_to_pieces(const rp_piece_op *op)
{
    /* In a piece of average size, each thread takes this many points, over which it shares the piece's cost.
     */
    const int64_t points_per_thread = 4;
#define KERNEL_OF(kind, function) apply_to_pieces<kind>,
    void (*const kernels[])(rp_piece_op, int) = {RP_PIECE_OPS(KERNEL_OF)};
#undef KERNEL_OF
    const int64_t shares = rp_divide_up(op->list.volume, points_per_thread * RP_WARP * op->list.count);
    rp_launch(kernels[op->kind], op->list.count * shares * RP_WARP, *op, (int)shares);
}
