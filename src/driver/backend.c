/* backend.c: choosing the CPU or a GPU, alike on all ranks. */
#include "backend.h"

#include <stdlib.h>
#include <string.h>

/* The variable by which the job was given a GPU, or NULL. */
static const char *gpu_grant(void)
{
    static const struct {
        const char *variable, *none[2];
    } grants[] = {
        {"CUDA_VISIBLE_DEVICES", {"-1", "NoDevFiles"}},
        {"SLURM_STEP_GPUS", {"", ""}}, /* these two list GPUs by number, so 0 is a grant */
        {"SLURM_JOB_GPUS", {"", ""}},
        {"SLURM_GPUS_ON_NODE", {"0", ""}},
    };
    for (int i = 0; i < RP_LENGTH(grants); i++) {
        const char *value = getenv(grants[i].variable);
        if (value && *value && strcmp(value, grants[i].none[0]) != 0 && strcmp(value, grants[i].none[1]) != 0)
            return grants[i].variable;
    }
    return NULL;
}

/* Whether going on without a GPU would waste what the user asked or paid for. */
static void refuse_if_gpu_expected(rp_run *run, rp_backend_choice choice, const char *reason)
{
    const char *grant = gpu_grant();
    if (choice == RP_BACKEND_CUDA)
        rp_fail(&run->error, RP_BAD_INPUT, "rapidity.backend = cuda, but rank %d cannot use a GPU: %s",
                run->comm->rank, reason);
    else if (grant)
        rp_fail(&run->error, RP_BAD_INPUT,
                "the job was granted a GPU (%s=%s), but rank %d cannot use it: %s\n"
                "Set rapidity.backend = cpu to run without it.",
                grant, getenv(grant), run->comm->rank, reason);
}

/* NULL on all ranks unless each has a GPU. */
static rp_device *open_gpus(rp_run *run, rp_backend_choice choice, rp_error *remark)
{
    rp_error reason = {0};
    rp_device *gpu = rp_cuda_open(run->comm->node_rank, &reason);
    int64_t with_gpu = gpu != NULL;
    rp_comm_sum_integers(run->comm, &with_gpu, 1);
    if (with_gpu == run->comm->size)
        return gpu;
    if (gpu)
        gpu->destroy(gpu);
    else
        refuse_if_gpu_expected(run, choice, reason.message);
    if (!gpu && with_gpu > 0)
        rp_fail(remark, RP_FAILED, "All ranks use the CPU, because rank %d has no GPU: %s", run->comm->rank,
                reason.message);
    return NULL;
}

rp_status rp_backend_open(rp_run *run, rp_backend_choice choice, rp_error *remark)
{
    if (choice != RP_BACKEND_CPU)
        run->device = open_gpus(run, choice, remark);
    if (rp_comm_agree(run->comm, &run->error) != RP_OK)
        return run->error.status;
    if (rp_comm_agree(run->comm, remark) != RP_OK || !run->device)
        run->device = rp_cpu_open();
    return RP_OK;
}

const char *rp_backend_name(const rp_device *device)
{
    return device->is_host ? "cpu" : "cuda";
}
