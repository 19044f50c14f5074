/* memory.cpp: the global memory of the pretended GPU. */
#include "memory.h"

#include "error.h"

#include <cstring>
#include <sys/mman.h>

namespace ptx
{

/* Allocations start on pages of their own, on any host, and have at least this much between them. */
constexpr uint64_t gap = 1 << 16;

static void *reserve(uint64_t bytes, int protection)
{
    void *start = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        fail("cannot reserve ", bytes >> 30, " GiB of addresses for the device: ", strerror(errno));
    return start;
}

device_memory::device_memory()
    : first_address(reinterpret_cast<uint64_t>(reserve(span, PROT_NONE))),
      storage(static_cast<char *>(reserve(span, PROT_READ | PROT_WRITE))),
      live_bytes(static_cast<uint16_t *>(reserve(span / granule * sizeof(uint16_t), PROT_READ | PROT_WRITE)))
{
}

void device_memory::mark(uint64_t offset, uint64_t bytes, bool is_live)
{
    for (uint64_t at = 0; at < bytes; at += granule)
        live_bytes[(offset + at) / granule] = is_live ? std::min(granule, bytes - at) : 0;
}

uint64_t device_memory::allocate(uint64_t bytes)
{
    const uint64_t offset = next_offset + gap;
    if (bytes > span || offset + bytes > span)
        fail("the run has used up the interpreter's ", span >> 30, " GiB of device addresses");
    next_offset = (offset + bytes + gap - 1) / gap * gap;
    allocations[offset] = bytes;
    mark(offset, bytes, true);
    memset(storage + offset, 0xff, bytes);
    bytes_in_use += bytes;
    peak_bytes = std::max(peak_bytes, bytes_in_use);
    return first_address + offset;
}

void device_memory::release(uint64_t address)
{
    const auto found = allocations.find(offset_of(address));
    if (found == allocations.end())
        fail("cudaFree was given an address that is not the start of a live allocation");
    const auto [offset, bytes] = *found;
    mark(offset, bytes, false);
    madvise(storage + offset, bytes, MADV_DONTNEED);
    bytes_in_use -= bytes;
    allocations.erase(found);
}

char *device_memory::find(uint64_t address, uint64_t bytes) const
{
    const uint64_t at = offset_of(address);
    const auto after = allocations.upper_bound(at);
    if (at >= span || bytes > span || after == allocations.begin())
        return nullptr;
    const auto [offset, size] = *std::prev(after);
    return at + bytes <= offset + size ? storage + at : nullptr;
}

device_memory &memory()
{
    static device_memory only;
    return only;
}

} // namespace ptx
