/* level_transfer.cu: prolongation and restriction. A block takes one component of a job through shared
 * memory. */
#include "rapidity/level_transfer.h"
#include "runtime.cuh"

/* One pass, which changes `size`. The last one has no `to`, and writes to `result`. */
static RP_DEVICE void run_pass(const rp_level_transfer &op, const rp_transfer_job *job, int axis, int size[3],
                               const double *from, double *to, double *result)
{
    const int row_stride = size[0], plane_stride = size[0] * size[1];
    const int stride = axis == 0 ? 1 : axis == 1 ? row_stride : plane_stride;
    RP_UNROLLED(each, 3)
        size[each] = each == axis ? job->to_size[each] : size[each];
    __syncthreads();
    for (int point = (int)threadIdx.x; point < size[0] * size[1] * size[2]; point += RP_BLOCK) {
        const int i = point % size[0], j = point / size[0] % size[1], k = point / size[0] / size[1];
        const int place = axis == 0 ? i : axis == 1 ? j : k;
        int row = 0;
        const int start = rp_transfer_stencil(&op, job, axis, place, &row);
        const int first = i + j * row_stride + k * plane_stride + (start - place) * stride;
        double sum = 0.0;
        for (int n = 0; n < op.width; n++)
            sum += op.weights[row][n] * from[first + n * stride];
        *(to ? to + point : result + i + (int64_t)j * job->to_stride[1] + (int64_t)k * job->to_stride[2]) =
            sum;
    }
}

enum { SHARED_BYTES = sizeof(double) * 2 * RP_GPU_TRANSFER_ROOM };

static RP_DEVICE void load_source(const double *source, const rp_transfer_job *job, double *to)
{
    const int *size = job->from_size;
    for (int point = (int)threadIdx.x; point < size[0] * size[1] * size[2]; point += RP_BLOCK) {
        const int64_t i = point % size[0], j = point / size[0] % size[1], k = point / size[0] / size[1];
        to[point] = source[i + j * job->from_stride[1] + k * job->from_stride[2]];
    }
}

static __global__ void transfer_jobs(rp_level_transfer op)
{
    rp_describe_kernel<SHARED_BYTES>();
    const rp_transfer_job *job = &op.jobs[blockIdx.x / op.components];
    const int64_t component = blockIdx.x % op.components;
    double *even = rp_shared_memory, *odd = even + RP_GPU_TRANSFER_ROOM;
    double *stored = op.stored + job->stored + component * job->stored_stride;
    int size[3] = {job->from_size[0], job->from_size[1], job->from_size[2]};
    if (op.kind == RP_PROLONG) {
        RP_UNROLLED(axis, 3)
            size[axis] = axis == job->axes[0] ? job->to_size[axis] : size[axis];
        for (int point = (int)threadIdx.x; point < size[0] * size[1] * size[2]; point += RP_BLOCK)
            odd[point] = rp_interpolate_in_time(&op, op.time_levels, stored + point);
    } else {
        load_source(op.from + component * op.from_component_stride + job->from, job, even);
        run_pass(op, job, job->axes[0], size, even, op.kind == RP_STORE_COARSE ? stored : odd, nullptr);
    }
    if (op.kind == RP_STORE_COARSE)
        return;
    run_pass(op, job, job->axes[1], size, odd, even, nullptr);
    run_pass(op, job, job->axes[2], size, even, nullptr,
             op.to + component * op.to_component_stride + job->to);
}

void rp_cuda_transfer_level(const rp_level_transfer *op)
{
    rp_launch_blocks(transfer_jobs, (int64_t)op->job_count * op->components, SHARED_BYTES, *op);
}
