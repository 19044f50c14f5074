/* kernels.cpp: the part of CUDA's run-time that registers and launches kernels.
 *
 * nvcc's host code registers each source file's fat binary before main. The PTX is taken from there, so what
 * runs is exactly what the build made. */
#include "device.h"
#include "launch.h"
#include "options.h"

#include <cstring>
#include <cuda_runtime_api.h>
#include <fstream>
#include <list>

namespace ptx
{

namespace
{

/* The limits are the least among the GPUs and toolkits that the back end supports: an A100 with CUDA 12.0. */
constexpr size_t default_shared_bytes = 48 << 10, largest_shared_bytes = 163 << 10;
constexpr int largest_parameter_bytes = 4096;

struct kernel_entry {
    module *home;
    std::string symbol;
    const function *code = nullptr;
    size_t granted_dynamic_bytes = 0;
    bool was_launched = false;
};

struct registry {
    std::list<module> modules;
    std::map<const void *, kernel_entry> kernels; /* by the address of the host's stub */
};

registry &registered()
{
    static registry only;
    return only;
}

template <class Value> Value read_at(const char *bytes, size_t offset)
{
    Value value;
    memcpy(&value, bytes + offset, sizeof value);
    return value;
}

/* A fat binary is a header and entries, each with a header and a payload. Both kinds of header give their own
 * size and that of what follows. Returns nothing if no entry holds PTX as plain text. */
std::string_view ptx_in(const void *wrapper)
{
    constexpr uint16_t ptx_kind = 1;
    const char *binary = read_at<const char *>(static_cast<const char *>(wrapper), 8);
    const char *entry = binary + read_at<uint16_t>(binary, 6), *end = entry + read_at<uint64_t>(binary, 8);
    while (entry < end) {
        const std::string_view payload(entry + read_at<uint32_t>(entry, 4), read_at<uint64_t>(entry, 8));
        const size_t start = payload.find_first_not_of(" \t\n");
        if (read_at<uint16_t>(entry, 0) == ptx_kind && start < payload.size() && strchr("./", payload[start]))
            return payload.substr(0, payload.find('\0'));
        entry = payload.data() + payload.size();
    }
    return {};
}

void export_module(std::string_view text, size_t number)
{
    const std::string path = options().export_folder + "/" + std::to_string(number) + ".ptx";
    if (!(std::ofstream(path) << text << std::flush))
        fail("cannot write ", path);
}

/* Calls use(the decoded kernel), and names the kernel in a fault. */
template <class Use> cudaError_t with_kernel(const void *stub, Use use)
{
    return stop_at_fault([&] {
        const auto found = registered().kernels.find(stub);
        if (found == registered().kernels.end())
            return cudaErrorInvalidDeviceFunction;
        kernel_entry &entry = found->second;
        if (entry.home->text.empty())
            fail("the program holds no readable PTX. Keep a virtual architecture, such as 90, in "
                 "CMAKE_CUDA_ARCHITECTURES.");
        try {
            entry.code = entry.code ? entry.code : &entry.home->find_function(entry.symbol);
            return use(entry);
        } catch (const error &fault) {
            fail("in the kernel ", readable_name(entry.symbol), ": ", fault.what());
        }
    });
}

bool fits(const kernel_entry &entry, const cudaLaunchConfig_t &config)
{
    const dim3 &grid = config.gridDim, &block = config.blockDim;
    const uint64_t threads = (uint64_t)block.x * block.y * block.z;
    return grid.x > 0 && grid.y > 0 && grid.z > 0 && grid.x <= INT32_MAX && grid.y <= UINT16_MAX &&
           grid.z <= UINT16_MAX && threads > 0 && threads <= (uint64_t)entry.code->max_threads &&
           block.z <= 64 && entry.code->parameter_bytes <= largest_parameter_bytes &&
           (entry.code->shared_bytes + config.dynamicSmemBytes <= default_shared_bytes ||
            config.dynamicSmemBytes <= entry.granted_dynamic_bytes);
}

cudaError_t launch_entry(kernel_entry &entry, const cudaLaunchConfig_t &config, void **arguments)
{
    if (options().refusal == "cudaErrorNoKernelImageForDevice")
        return cudaErrorNoKernelImageForDevice;
    if (config.stream || config.numAttrs > 0)
        fail("the interpreter knows neither streams nor attributes of a launch");
    if (!fits(entry, config))
        return cudaErrorInvalidConfiguration;
    if (!entry.was_launched && !options().launched_file.empty())
        append_to_file(options().launched_file, entry.symbol + "\n");
    entry.was_launched = device().may_be_busy = true;
    device().launches++;
    const dim3 &grid = config.gridDim, &block = config.blockDim;
    const launch_shape shape = {
        {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, (int)config.dynamicSmemBytes};
    run_kernel(*entry.home, *entry.code, shape, arguments,
               options().counts_file.empty() ? nullptr : &device().kernels[entry.symbol]);
    return cudaSuccess;
}

} // namespace

} // namespace ptx

using namespace ptx;

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name): the names
 * are those that nvcc's host code calls. */
extern "C" {

void **__cudaRegisterFatBinary(void *wrapper)
{
    module &added = registered().modules.emplace_back(ptx_in(wrapper));
    if (!options().export_folder.empty())
        stop_at_fault([&] { export_module(added.text, registered().modules.size()); });
    return reinterpret_cast<void **>(&added);
}

void __cudaRegisterFatBinaryEnd(void ** /*handle*/)
{
}

void __cudaUnregisterFatBinary(void ** /*handle*/)
{
}

void __cudaRegisterFunction(void **handle, const char *stub, char * /*device_function*/, const char *symbol,
                            int /*thread_limit*/, uint3 * /*thread*/, uint3 * /*block*/,
                            dim3 * /*block_size*/, dim3 * /*grid_size*/, int * /*warp_size*/)
{
    registered().kernels[stub] = {reinterpret_cast<module *>(handle), symbol};
}

cudaError_t cudaFuncSetAttribute(const void *stub, cudaFuncAttribute attribute, int value)
{
    return with_kernel(stub, [&](kernel_entry &entry) {
        if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
            fail("the interpreter does not know the attribute ", (int)attribute, " of a kernel");
        if (value < 0 || (size_t)value + entry.code->shared_bytes > largest_shared_bytes)
            return cudaErrorInvalidValue;
        entry.granted_dynamic_bytes = value;
        return cudaSuccess;
    });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *stub, void **arguments)
{
    return with_kernel(stub, [&](kernel_entry &entry) { return launch_entry(entry, *config, arguments); });
}

/* nvcc's stubs refer to these, but call them only for a launch with <<< >>>, which the back end does not use.
 */
static cudaError_t refuse_chevrons()
{
    return stop_at_fault(
        []() -> cudaError_t { fail("the interpreter knows only launches through cudaLaunchKernelEx"); });
}

cudaError_t __cudaPopCallConfiguration()
{
    return refuse_chevrons();
}

cudaError_t __cudaGetKernel()
{
    return refuse_chevrons();
}

cudaError_t __cudaLaunchKernel()
{
    return refuse_chevrons();
}

cudaError_t cudaLaunchKernel(const void * /*stub*/, dim3 /*grid*/, dim3 /*block*/, void ** /*arguments*/,
                             size_t /*shared_bytes*/, cudaStream_t /*stream*/)
{
    return refuse_chevrons();
}
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
