/* backend.h: checking the ranks, and choosing the CPU or a GPU alike on all of them. */
#pragma once
#include "launcher.h"
#include "rapidity/mode.h"

typedef enum { RP_BACKEND_AUTO, RP_BACKEND_CPU, RP_BACKEND_CUDA } rp_backend_choice;

typedef enum { RP_GPU_AWARE_AUTO, RP_GPU_AWARE_OFF, RP_GPU_AWARE_ON } rp_gpu_aware_choice;

typedef struct {
    rp_backend_choice choice;
    rp_gpu_aware_choice gpu_aware_mpi;
    rp_gpu_tuning tuning;
    bool independent_tasks;
    bool uses_all_tasks; /* see rp_options */
    rp_launcher_info launch;
} rp_backend_config;

extern const rp_key_table rp_backend_keys;

/* Call this before MPI starts, since it also reads what the launcher says. */
rp_backend_config rp_backend_read(rp_deck *deck, bool uses_all_tasks);

/* Makes this rank's GPU the current one, if the run may use one and the launcher tells which it is. */
void rp_backend_select_gpu(rp_backend_config config);

/* Applies rapidity.gpu_aware_mpi. */
void rp_backend_configure_ranks(rp_comm *comm, rp_backend_config config);

/* Not collective. Fails if MPI did not give the ranks that were launched, or does not allow their threads. */
void rp_backend_check_ranks(const rp_comm *comm, rp_backend_config config, rp_error *error);

/* Collective. Sets run->device, or fails on every rank. If `auto` had to leave a GPU unused, `remark` says
 * why; its status stays RP_OK otherwise. */
RP_MUST_CHECK rp_status rp_backend_open(rp_run *run, rp_backend_config config, rp_error *remark);

/* Returns the name that rapidity.backend gives the device. */
const char *rp_backend_name(const rp_device *device);
