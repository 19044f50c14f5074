/* launcher.c: what mpirun or srun tells a process. */
#include "rapidity/launcher.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns -1 unless the variable holds a count. */
static int count_in(const char *variable)
{
    const char *text = getenv(variable);
    if (!text || !*text)
        return -1;
    char *end = NULL;
    const long count = strtol(text, &end, 10);
    return *end == '\0' && count >= 0 && count < INT_MAX ? (int)count : -1;
}

/* `srun -n 4 --pty bash` and salloc's interactive step hand a job step's variables to a shell. A program that
 * is started from that shell is no task of the step, unless mpirun starts it. */
static bool is_in_slurm_shell(void)
{
    return getenv("SLURM_PTY_PORT") && count_in("SLURM_PROCID") == 0 &&
           count_in("SLURM_TASK_PID") != getpid() && !getenv("OMPI_COMM_WORLD_SIZE") &&
           !getenv("MPI_LOCALRANKID");
}

/* Slurm's variables come last, since mpirun starts its own daemons with srun and the ranks inherit them. A
 * batch script has SLURM_NTASKS and SLURM_LOCALID too, but only a step has SLURM_STEP_NUM_TASKS. */
static int local_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                                            "MPI_LOCALRANKID", "PALS_LOCAL_RANKID"};
    for (int i = 0; i < RP_LENGTH(variables); i++)
        if (count_in(variables[i]) >= 0)
            return count_in(variables[i]);
    return getenv("SLURM_STEP_NUM_TASKS") ? count_in("SLURM_LOCALID") : -1;
}

rp_launcher_info rp_launcher_read(void)
{
    static const struct {
        const char *variable;
        bool is_rank; /* PMIx puts no size in the environment, but task n shows that there are n + 1 */
    } sizes[] = {{"OMPI_COMM_WORLD_SIZE", false},
                 {"PMI_SIZE", false},
                 {"SLURM_STEP_NUM_TASKS", false},
                 {"PMIX_RANK", true},
                 {"PMI_RANK", true}};
    if (is_in_slurm_shell())
        return (rp_launcher_info){.size = 1, .local_rank = -1};
    for (int i = 0; i < RP_LENGTH(sizes); i++) {
        const int value = count_in(sizes[i].variable);
        if (value >= 0)
            return (rp_launcher_info){value + sizes[i].is_rank, local_rank(), sizes[i].variable, value};
    }
    return (rp_launcher_info){.size = 1, .local_rank = local_rank()};
}

const char *rp_launcher_gpu_binding(void)
{
    const char *binding = getenv("SLURM_GPU_BIND"), *resources = getenv("SLURM_TRES_BIND");
    if (binding)
        return strstr(binding, "none") ? NULL : "SLURM_GPU_BIND";
    if (resources && strstr(resources, "gpu"))
        return strstr(resources, "none") ? NULL : "SLURM_TRES_BIND";
    return getenv("SLURM_GPUS_PER_TASK") ? "SLURM_GPUS_PER_TASK" : NULL;
}

int rp_launcher_rank(void)
{
    return count_in(getenv("PMIX_RANK") ? "PMIX_RANK" : "PMI_RANK");
}

bool rp_launcher_is_absent(void)
{
    static const char *const variables[] = {
        "OMPI_COMM_WORLD_SIZE", "PMIX_RANK",   "PMI_RANK",   "PMI_SIZE", "PMI_PORT", "SLURM_STEP_ID",
        "SLURM_STEP_NUM_TASKS", "ALPS_APP_PE", "PALS_RANKID"};
    for (int i = 0; i < RP_LENGTH(variables); i++)
        if (getenv(variables[i]))
            return false;
    return true;
}
