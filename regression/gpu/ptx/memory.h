/* memory.h: the global memory of the pretended GPU.
 *
 * Device addresses lie in a range that the host has mapped without any access, so host code that follows one
 * crashes, as it would with a real GPU. The bytes are in a second mapping. No address is ever used twice, and
 * allocations have gaps between them, so an access after a release or past an end is always found. */
#pragma once
#include <cstdint>
#include <map>

namespace ptx
{

class device_memory
{
  public:
    static constexpr uint64_t span = uint64_t(1) << 36;

    device_memory();

    /* New memory has all bits set, which is NaN as a real and -1 as an integer. */
    uint64_t allocate(uint64_t bytes);
    void release(uint64_t address);

    /* Where the host finds these bytes; null unless they are all inside one live allocation. */
    char *find(uint64_t address, uint64_t bytes) const;

    /* The same, but faster, for an access that is aligned to its size. */
    char *find_aligned(uint64_t address, uint64_t bytes) const
    {
        const uint64_t at = offset_of(address);
        return at < span && at % granule + bytes <= live_bytes[at / granule] ? storage + at : nullptr;
    }

    /* Below `span` for a device address. */
    uint64_t offset_of(uint64_t address) const
    {
        return address - first_address;
    }

    const uint64_t first_address;
    uint64_t bytes_in_use = 0, peak_bytes = 0;

  private:
    static constexpr uint64_t granule = 256; /* the alignment that cudaMalloc promises */

    void mark(uint64_t offset, uint64_t bytes, bool is_live);

    uint64_t next_offset = 0;
    char *storage;
    uint16_t *live_bytes;                     /* of each granule, from its start */
    std::map<uint64_t, uint64_t> allocations; /* sizes by offset */
};

device_memory &memory();

} // namespace ptx
