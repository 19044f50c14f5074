/* transfer.cu: moving boxes of field values, for ghosts, walls, sums and messages. */
#include "runtime.cuh"

/* Each box is dealt out to `shares` warps, so that small ones waste little and large ones are not slow. */
template <bool add>
static __global__ void transfer_boxes(rp_transfer_list list, int shares, double *to, const double *from,
                                      const double *received)
{
    const int64_t warp = rp_thread_number() / RP_WARP;
    if (warp >= (int64_t)list.transfer_count * shares)
        return;
    const rp_transfer box = list.transfers[warp / shares];
    const double *source = box.is_received ? received : from;
    const int points = box.size[0] * box.size[1] * box.size[2];
    const int first = (int)(warp % shares) * RP_WARP + (int)(threadIdx.x % RP_WARP);
    for (int point = first; point < points; point += shares * RP_WARP) {
        const int row = point / box.size[0];
        const int64_t i = point % box.size[0], j = row % box.size[1], k = row / box.size[1];
        const int64_t read =
            box.from + i * box.from_stride[0] + j * box.from_stride[1] + k * box.from_stride[2];
        const double value = box.sign == 0 ? 0.0 : box.sign * source[read];
        double *target = to + box.to + i + j * box.to_stride[1] + k * box.to_stride[2];
        if (add)
            atomicAdd(target, value);
        else
            *target = value;
    }
}

void rp_cuda_transfer(rp_device *device, const rp_transfer_list *list, double *to, const double *from,
                      const double *received, bool add)
{
    /* Launch a thread for each value, but no more warps than fill the GPU several times over. */
    const int64_t warps_per_multiprocessor = 512;
    const int64_t multiprocessors = reinterpret_cast<rp_cuda_device *>(device)->multiprocessors;
    if (list->transfer_count == 0)
        return;
    const int64_t warps = rp_min(multiprocessors * warps_per_multiprocessor, list->volume / RP_WARP + 1);
    const int64_t shares = rp_divide_up(warps, list->transfer_count);
    rp_launch(add ? transfer_boxes<true> : transfer_boxes<false>, list->transfer_count * shares * RP_WARP,
              *list, (int)shares, to, from, received);
}
