/* backend.c: checking the ranks, and choosing the CPU or a GPU alike on all of them. */
#include "job.h"

#include "rapidity/libraries.h"

#include <stdlib.h>
#include <string.h>

enum { BACKEND, INDEPENDENT_TASKS, GPU_AWARE_MPI, BLOCK_SIZE };

static const rp_key keys[] = {
    [BACKEND] = {"rapidity.backend", RP_KEY_CHOICE, .default_value = "auto", .choices = "auto cpu cuda",
                 .help = "Where to compute; auto takes a GPU if every rank has one."},
    [INDEPENDENT_TASKS] =
        {"rapidity.independent_tasks", RP_KEY_SWITCH, .default_value = "0",
         .help = "1 if each task of the launcher is meant to be a run of its own, on one rank."},
    [GPU_AWARE_MPI] = {"rapidity.gpu_aware_mpi", RP_KEY_CHOICE, .default_value = "auto",
                       .choices = "auto 0 1",
                       .help = "1 lets MPI read and write the GPU's memory; 0 copies messages through the "
                               "host; auto asks the MPI library."},
    [BLOCK_SIZE] = {"rapidity.gpu_block_size", RP_KEY_CHOICE, .default_value = "128",
                    .choices = "32 64 128 256",
                    .help = "The threads of a block, in the kernels whose blocks may have any size."},
};

static const rp_feature idle[] = {
    {"choices of a GPU's field tiles and stores",
     .words = "rapidity.gpu_field_tiles=rows,components,points rapidity.gpu_stores=plain,streaming"}};

const rp_key_table rp_backend_keys = {.title = "Back ends",
                                      .keys = keys,
                                      .count = RP_LENGTH(keys),
                                      .features = idle,
                                      .feature_count = RP_LENGTH(idle),
                                      .may_change = true,
                                      .is_procedural = true};

rp_backend_config rp_backend_read(rp_deck *deck, bool uses_all_tasks)
{
    rp_backend_config config = {.choice = (rp_backend_choice)rp_deck_choice(deck, &keys[BACKEND], NULL),
                                .independent_tasks = rp_deck_switch(deck, &keys[INDEPENDENT_TASKS], NULL),
                                .uses_all_tasks = uses_all_tasks,
                                .launch = rp_launcher_read()};
    if (config.choice != RP_BACKEND_CPU) {
        config.gpu_aware_mpi = (rp_gpu_aware_choice)rp_deck_choice(deck, &keys[GPU_AWARE_MPI], NULL);
        config.tuning = (rp_gpu_tuning){32 << rp_max(0, rp_deck_choice(deck, &keys[BLOCK_SIZE], NULL))};
    }
    return config;
}

void rp_backend_check_ranks(const rp_comm *comm, rp_backend_config config, rp_error *error)
{
    RP_SCOPED char *library = rp_mpi_version();
    if (config.uses_all_tasks && comm->size == 1 && config.launch.size > 1 && !config.independent_tasks)
        rp_fail(error, RP_BAD_INPUT,
                "the launcher started several tasks (%s=%d), but MPI sees each alone, so each would do the "
                "whole run. The launcher does not fit this program's MPI (%s): use that MPI's own mpirun, or "
                "give srun the right --mpi, such as pmix for Open MPI or pmi2 for MPICH.\n"
                "Set rapidity.independent_tasks = 1 if each task is meant to be a run of its own.",
                config.launch.variable, config.launch.value, library);
    else if (config.uses_all_tasks && comm->size > 1 && config.independent_tasks)
        rp_fail(
            error, RP_BAD_INPUT,
            "rapidity.independent_tasks = 1, but MPI has joined the %d tasks into one run. Start them with "
            "srun --mpi=none, or each with a launcher of its own.",
            comm->size);
    else if (comm->threads > 1 && !comm->allows_threads)
        rp_fail(error, RP_BAD_INPUT,
                "rank %d has %d threads, but this program's MPI (%s) does not grant MPI_THREAD_FUNNELED. Set "
                "OMP_NUM_THREADS=1 and start a rank for each core, or use an MPI that was built for threads.",
                comm->rank, comm->threads, library);
}

/* This rank's number on its node, which chooses its GPU. If the launcher counts other tasks than MPI does, it
 * has only started the daemons of another launcher, and its numbers mean nothing. */
static int local_rank(const rp_comm *comm, rp_backend_config config)
{
    const rp_launcher_info launch = config.launch;
    const bool counts_ranks =
        !config.uses_all_tasks || !launch.variable || launch.size == comm->size || comm->size == 1;
    return launch.local_rank >= 0 && counts_ranks ? launch.local_rank : comm->node_rank;
}

/* Returns the variable of the environment that shows that the job was given a GPU, or NULL. */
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

/* Fails if going on without a GPU would waste what the user has asked or paid for. */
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

/* Returns NULL on all ranks unless each of them has a GPU. */
static rp_device *open_gpus(rp_run *run, rp_backend_config config, rp_error *remark)
{
    rp_error reason = {0};
    rp_device *gpu = rp_cuda_open(local_rank(run->comm, config), config.tuning, &reason);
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
    RP_TRY(rp_comm_agree(run->comm, &run->error));
    if (rp_comm_agree(run->comm, remark) != RP_OK || !run->device)
        run->device = rp_cpu_open();
    return RP_OK;
}

const char *rp_backend_name(const rp_device *device)
{
    return device->is_host ? "cpu" : "cuda";
}
