/* options.h: the variables of the environment that steer the interpreter. docs/gpu-testing.md lists them. */
#pragma once
#include <cstdint>
#include <cstdlib>
#include <string>

namespace ptx
{

struct settings {
    static std::string text(const char *name)
    {
        const char *value = getenv(name);
        return value ? value : "";
    }

    static uint64_t number(const char *name, uint64_t otherwise)
    {
        return text(name).empty() ? otherwise : strtoull(text(name).c_str(), nullptr, 10);
    }

    const uint64_t seed = number("RAPIDITY_TEST_SEED", 1);
    const uint64_t memory_bytes = number("PTX_MEMORY", uint64_t(16) << 30);
    const int gpus = (int)number("PTX_GPUS", 2);
    const int driver_version = (int)number("PTX_DRIVER", 13000);
    const bool has_gpu_aware_mpi = number("PTX_GPU_AWARE_MPI", 0) != 0;
    const std::string refusal = text("PTX_REFUSE");
    const std::string counts_file = text("PTX_COUNTS");
    const std::string launched_file = text("PTX_LAUNCHED");
    const std::string export_folder = text("PTX_EXPORT");
};

inline const settings &options()
{
    static const settings only;
    return only;
}

} // namespace ptx
