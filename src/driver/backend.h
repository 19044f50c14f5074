/* backend.h: choosing the CPU or a GPU, alike on all ranks. */
#pragma once
#include "job.h"

/* Collective. Sets run->device, or fails on every rank. If `auto` had to leave a GPU unused, `remark` says
 * why; its status stays RP_OK otherwise. */
RP_MUST_CHECK rp_status rp_backend_open(rp_run *run, rp_backend_choice choice, rp_error *remark);

/* As rapidity.backend spells it. */
const char *rp_backend_name(const rp_device *device);
