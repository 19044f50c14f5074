/* resampling.cu: interpolation between levels. A block takes one component of a job through shared memory. */
#include "rapidity/level_transfer.h"
#include "runtime.cuh"

/* One pass, which changes `size`. The last one has no `to`, and writes to `result`. */
static RP_DEVICE void run_pass(const rp_resampling &op, const rp_resampling_job *job, int axis, int size[3],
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
        const int start =
            rp_resampling_stencil(op.refines, op.width, job->first[axis], job->from_size[axis], place, &row);
        const int first = i + j * row_stride + k * plane_stride + (start - place) * stride;
        double sum = 0.0;
        for (int n = 0; n < op.width; n++)
            sum += op.weights[row][n] * from[first + n * stride];
        *(to ? to + point : result + i + (int64_t)j * job->to_stride[1] + (int64_t)k * job->to_stride[2]) =
            sum;
    }
}

enum { SHARED_BYTES = sizeof(double) * 2 * RP_RESAMPLING_ROOM };

static __global__ void resample_jobs(rp_resampling op)
{
    rp_describe_kernel<SHARED_BYTES>();
    const rp_resampling_job *job = &op.jobs[blockIdx.x / op.components];
    const int64_t component = blockIdx.x % op.components;
    double *even = rp_shared_memory, *odd = even + RP_RESAMPLING_ROOM;
    int size[3] = {job->from_size[0], job->from_size[1], job->from_size[2]};
    const double *source = op.from + component * op.from_component_stride + job->from;
    for (int point = (int)threadIdx.x; point < size[0] * size[1] * size[2]; point += RP_BLOCK) {
        const int64_t i = point % size[0], j = point / size[0] % size[1], k = point / size[0] / size[1];
        even[point] =
            rp_mixed_moments(&op, op.moments, source + i + j * job->from_stride[1] + k * job->from_stride[2]);
    }
    run_pass(op, job, job->axes[0], size, even, odd, nullptr);
    run_pass(op, job, job->axes[1], size, odd, even, nullptr);
    run_pass(op, job, job->axes[2], size, even, nullptr,
             op.to + component * op.to_component_stride + job->to);
}

void rp_cuda_resample(const rp_resampling *op)
{
    rp_launch_blocks(resample_jobs, (int64_t)op->job_count * op->components, SHARED_BYTES, *op);
}
