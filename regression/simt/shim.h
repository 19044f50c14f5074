/* shim.h: what the files of the shim call in one another. */
#pragma once
#include <cuda_runtime.h>

namespace simt
{
[[noreturn]] void fail(const char *problem);

/* SIMT_COUNTS prints them at the exit. The host waits at each synchronisation, and each copy to or from its
 * memory. */
struct call_counts {
    long allocations, waits, launches;
    ~call_counts();
};
extern call_counts counts;

/* Device memory can be touched only while one of these exists. */
struct device_access {
    device_access();
    ~device_access();
};

/* Fails if a launch carries a pointer to the host's heap. */
void check_parameters(const kernel_call &call);

/* Runs the blocks, and the threads of each, in an order that SIMT_SEED picks. */
void run_grid(const cudaLaunchConfig_t &config, const kernel_call &call);

enum { MAX_SHARED_BYTES = 163 << 10 }; /* an A100's */
} // namespace simt
