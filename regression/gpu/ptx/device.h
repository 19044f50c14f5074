/* device.h: the state behind the stand-ins for CUDA's run-time, cuFFT and a GPU-aware MPI. */
#pragma once
#include "counters.h"
#include "error.h"

#include <cstdio>
#include <unistd.h>

namespace ptx
{

/* The exit code after a fault. The program's own are 0 to 2. */
constexpr int fault_exit_code = 70;

struct device_state {
    /* Writes the counts as one line of JSON, if PTX_COUNTS names a file. */
    ~device_state();

    void wait()
    {
        waits++;
        may_be_busy = false;
    }

    /* All work is done at once here, but a real GPU would not have finished before the host has waited. */
    bool may_be_busy = false;
    uint64_t allocations = 0, releases = 0, waits = 0, launches = 0, transforms = 0;
    uint64_t uploaded_bytes = 0, downloaded_bytes = 0, cleared_bytes = 0, copied_bytes = 0,
             transformed_bytes = 0;
    std::map<std::string, kernel_counts> kernels; /* by symbol */
};

device_state &device();

/* Where the host finds a range of device memory. Fails, naming the caller, if it is not all allocated. */
char *device_bytes(const void *address, uint64_t bytes, const char *caller);

/* Several ranks may append to one file, so the text goes out in a single write. */
void append_to_file(const std::string &path, const std::string &text);

/* Runs the body of an entry point. A fault ends the process, since no caller could go on after it. */
template <class Body> auto stop_at_fault(Body body)
{
    try {
        return body();
    } catch (const error &fault) {
        fprintf(stderr, "ptx: %s\n", fault.what());
        _exit(fault_exit_code);
    }
}

} // namespace ptx
