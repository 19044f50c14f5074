/* backend.h: choosing the CPU or a GPU, alike on all ranks. */
#pragma once
#include "rapidity/mode.h"

typedef enum { RP_BACKEND_AUTO, RP_BACKEND_CPU, RP_BACKEND_CUDA } rp_backend_choice;

typedef struct {
    rp_backend_choice choice;
    rp_gpu_tuning tuning;
} rp_backend_config;

extern const rp_key_table rp_backend_keys;
rp_backend_config rp_backend_read(rp_deck *deck);

/* Collective. Sets run->device, or fails on every rank. If `auto` had to leave a GPU unused, `remark` says
 * why; its status stays RP_OK otherwise. */
RP_MUST_CHECK rp_status rp_backend_open(rp_run *run, rp_backend_config config, rp_error *remark);

/* As rapidity.backend spells it. */
const char *rp_backend_name(const rp_device *device);
