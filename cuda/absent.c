/* absent.c: the whole CUDA back end of a build without CUDA. */
#include "rapidity/device.h"

void rp_cuda_select(int local_rank)
{
    (void)local_rank;
}

rp_device *rp_cuda_open(int local_rank, rp_gpu_tuning tuning, rp_error *reason)
{
    (void)tuning;
    (void)local_rank;
    rp_fail(reason, RP_FAILED,
            "this build has no CUDA; put nvcc on the PATH and configure with -DRAPIDITY_CUDA=ON");
    return NULL;
}
