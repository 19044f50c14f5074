/* memory.cpp: device memory. It is one mapping that the host cannot touch outside a CUDA call. Allocations
 * start as NaN, lie between poisoned gaps, and are never reused, so AddressSanitizer sees every stray access.
 */
#include "shim.h"

#include <map>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

namespace
{

constexpr size_t PAGE = 4096, GAP = 4 * PAGE, ADDRESS_SPACE = size_t{1} << 38;

char *arena;
size_t arena_used;
size_t bytes_in_use, most_bytes;
std::map<const char *, size_t> allocations;

/* SIMT_MEMORY sets it, in bytes. */
size_t memory_size()
{
    const char *setting = getenv("SIMT_MEMORY");
    return setting ? strtoull(setting, nullptr, 10) : size_t{16} << 30;
}

void report_peak()
{
    printf("SIMT shim: at most %zu bytes of device memory\n", most_bytes);
}

size_t whole_pages(size_t bytes)
{
    return (bytes + PAGE - 1) / PAGE * PAGE;
}

void protect(int rights)
{
    if (arena_used > 0 && mprotect(arena, arena_used, rights) != 0)
        simt::fail("mprotect failed");
}

bool is_on_device(const void *memory, size_t bytes)
{
    const char *start = static_cast<const char *>(memory);
    auto allocation = allocations.upper_bound(start);
    if (allocation == allocations.begin())
        return false;
    --allocation;
    return start + bytes <= allocation->first + allocation->second;
}

} // namespace

simt::device_access::device_access()
{
    protect(PROT_READ | PROT_WRITE);
}

simt::device_access::~device_access()
{
    protect(PROT_NONE);
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): gcc's sanitizers have it, but not its header. */
extern "C" int __sanitizer_get_ownership(const void *memory);

void simt::check_parameters(const kernel_call &call)
{
    for (size_t offset = 0; offset + sizeof(void *) <= call.parameter_bytes; offset += sizeof(void *)) {
        const void *word = nullptr;
        memcpy(&word, static_cast<const char *>(call.parameters) + offset, sizeof word);
        /* A small integer beside padding could pass for a pointer. */
        if ((uint32_t)(uintptr_t)word >= PAGE && __sanitizer_get_ownership(word))
            fail("a kernel was given a pointer to host memory");
    }
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    *total = memory_size();
    *available = *total - bytes_in_use;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    if (!arena)
        arena = static_cast<char *>(
            mmap(nullptr, ADDRESS_SPACE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    if (arena == MAP_FAILED)
        simt::fail("no address space for device memory");
    const size_t span = GAP + whole_pages(bytes) + GAP;
    if (bytes > memory_size() - bytes_in_use || span > ADDRESS_SPACE - arena_used)
        return cudaErrorMemoryAllocation;
    char *start = arena + arena_used + GAP;
    arena_used += span;
    if (most_bytes == 0 && getenv("SIMT_PEAK"))
        atexit(report_peak);
    bytes_in_use += bytes;
    most_bytes = bytes_in_use > most_bytes ? bytes_in_use : most_bytes;
    allocations[start] = bytes;
    simt::counts.allocations++;

    const simt::device_access access;
    memset(start, 0xff, bytes);
    ASAN_POISON_MEMORY_REGION(start - GAP, span);
    ASAN_UNPOISON_MEMORY_REGION(start, bytes);
    *memory = start;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
    const auto allocation = allocations.find(static_cast<char *>(memory));
    if (allocation == allocations.end())
        simt::fail("cudaFree of something that is not allocated");
    const size_t bytes = allocation->second;
    ASAN_POISON_MEMORY_REGION(memory, whole_pages(bytes));
    madvise(memory, whole_pages(bytes), MADV_DONTNEED);
    bytes_in_use -= bytes;
    allocations.erase(allocation);
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **memory, size_t bytes)
{
    *memory = malloc(bytes);
    return *memory ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFreeHost(void *memory)
{
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaMemset(void *memory, int value, size_t bytes)
{
    if (!is_on_device(memory, bytes))
        simt::fail("cudaMemset outside an allocation");
    const simt::device_access access;
    memset(memory, value, bytes);
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind direction)
{
    if (is_on_device(to, bytes) != (direction != cudaMemcpyDeviceToHost) ||
        is_on_device(from, bytes) != (direction != cudaMemcpyHostToDevice))
        simt::fail("cudaMemcpy in the wrong direction, or outside an allocation");
    simt::counts.waits += direction != cudaMemcpyDeviceToDevice;
    const simt::device_access access;
    memcpy(to, from, bytes);
    return cudaSuccess;
}
