/* counters.h: what a kernel asks of a GPU. tools/kernels turns the counts into an estimate of its time. */
#pragma once
#include "program.h"

#include <unordered_map>

namespace ptx
{

#define PTX_COUNTS(X)                                                                                        \
    X(launches)                                                                                              \
    X(blocks)                                                                                                \
    X(instructions)      /* of warps */                                                                      \
    X(lane_instructions) /* the same, times the lanes that were busy */                                      \
    X(fp64_lane_instructions)                                                                                \
    X(fp64_instructions)                                                                                     \
    X(global_requests)                                                                                       \
    X(global_lines)   /* of 128 bytes, each of which takes the L1 cache a cycle */                           \
    X(global_sectors) /* of 32 bytes */                                                                      \
    X(l2_sectors)                                                                                            \
    X(dram_sectors)                                                                                          \
    X(local_requests)                                                                                        \
    X(shared_wavefronts)                                                                                     \
    X(bank_conflicts) /* the wavefronts beyond the least possible */                                         \
    X(barriers)                                                                                              \
    X(block_cycles) /* the blocks' chains of dependent instructions, summed */

struct kernel_counts {
#define PTX_DECLARE(name) uint64_t name = 0;
    PTX_COUNTS(PTX_DECLARE)
#undef PTX_DECLARE
    int threads = 0, shared_bytes = 0; /* of a block, the largest so far */
};

/* The model of the caches is the simplest: a sector comes from DRAM once in a kernel, and from L2 once in a
 * block. Stores and atomics always go to L2. */
class traffic_counter
{
  public:
    explicit traffic_counter(kernel_counts &counts) : counts(counts)
    {
    }

    /* Counts one request of a warp, and returns its latency in cycles. */
    int count(const instruction &now, space where, const lanes &addresses, lane_mask active);

  private:
    struct sector {
        bool is_cached, is_written;
        uint64_t last_block;
    };

    int count_global(const instruction &now, const lanes &addresses, lane_mask active);
    int count_shared(const instruction &now, const lanes &addresses, lane_mask active);

    kernel_counts &counts;
    std::unordered_map<uint64_t, sector> sectors;
};

/* When a warp's instructions could run if it had a multiprocessor to itself. ptxas reorders freely between
 * branches, so within such a stretch only operands wait for each other, and loads for earlier stores. */
class timeline
{
  public:
    void add(const instruction &now, int latency, std::vector<uint32_t> &ready_times);

    uint32_t end() const
    {
        return std::max(latest_start, stretch_start + issued);
    }

    void start_stretch(uint32_t time)
    {
        stretch_start = latest_start = time;
        issued = 0;
    }

  private:
    uint32_t stretch_start = 0, issued = 0, latest_start = 0, latest_store = 0;
};

} // namespace ptx
