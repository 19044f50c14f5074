/* backend.c: choosing the CPU or a GPU, alike on all ranks. */
#include "backend.h"

#include <stdlib.h>
#include <string.h>

enum { BACKEND, BLOCK_SIZE, TILES, STORES };

static const rp_key keys[] = {
    [BACKEND] = {"rapidity.backend", RP_KEY_CHOICE, .fallback = "auto", .choices = "auto cpu cuda",
                 .help = "Where to compute; auto takes a GPU if every rank has one."},
    [BLOCK_SIZE] = {"rapidity.gpu_block_size", RP_KEY_CHOICE, .fallback = "128", .choices = "32 64 128 256",
                    .help = "The threads of a block, in the kernels that are not tied to a tile."},
    [TILES] = {"rapidity.gpu_field_tiles", RP_KEY_CHOICE, .fallback = "rows",
               .choices = "rows components points",
               .help = "How the Galerkin gather in 3D keeps E and B in shared memory: interleaved by rows, "
                       "one component "
                       "after another, or interleaved by points."},
    [STORES] = {"rapidity.gpu_stores", RP_KEY_CHOICE, .fallback = "plain", .choices = "plain streaming",
                .help = "How the push writes the particles."},
};

const rp_key_table rp_backend_keys = {
    .title = "Back ends", .keys = keys, .count = RP_LENGTH(keys), .may_change = true};

rp_backend_config rp_backend_read(rp_deck *deck)
{
    rp_backend_config config = {.choice = (rp_backend_choice)rp_deck_choice(deck, &keys[BACKEND], NULL)};
    if (config.choice != RP_BACKEND_CPU)
        config.tuning = (rp_gpu_tuning){32 << rp_max(0, rp_deck_choice(deck, &keys[BLOCK_SIZE], NULL)),
                                        (rp_tile_order)rp_deck_choice(deck, &keys[TILES], NULL),
                                        rp_deck_choice(deck, &keys[STORES], NULL) == 1};
    return config;
}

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
static rp_device *open_gpus(rp_run *run, rp_backend_config config, rp_error *remark)
{
    rp_error reason = {0};
    rp_device *gpu = rp_cuda_open(run->comm->node_rank, config.tuning, &reason);
    int64_t with_gpu = gpu != NULL;
    rp_comm_sum_integers(run->comm, &with_gpu, 1);
    if (with_gpu == run->comm->size)
        return gpu;
    if (gpu)
        gpu->destroy(gpu);
    else
        refuse_if_gpu_expected(run, config.choice, reason.message);
    if (!gpu && with_gpu > 0)
        rp_fail(remark, RP_FAILED, "All ranks use the CPU, because rank %d has no GPU: %s", run->comm->rank,
                reason.message);
    return NULL;
}

rp_status rp_backend_open(rp_run *run, rp_backend_config config, rp_error *remark)
{
    if (config.choice != RP_BACKEND_CPU)
        run->device = open_gpus(run, config, remark);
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
