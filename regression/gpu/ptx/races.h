/* races.h: finds data races in global and shared memory, whatever order the threads happen to run in.
 *
 * Two accesses to a byte race if they come from different threads, are not both loads or both atomics, and
 * nothing orders them. Only three things give order: the end of a kernel, a barrier within a block, and
 * __syncwarp within a warp. In particular, lanes are not assumed to run in step. */
#pragma once
#include "program.h"

#include <optional>

namespace ptx
{

class race_detector
{
  public:
    struct access {
        uint32_t time;
        uint16_t thread, site;
    };

    struct race {
        access earlier;
        ptx::kind kind; /* of the earlier access */
        bool is_between_blocks;
        int lane; /* of the later access */
    };

    void begin_kernel();
    void begin_block();
    void pass_barrier();
    void pass_warp_barrier(int warp, lane_mask members);

    /* Records a warp's request to global or shared memory, whose addresses are valid and aligned. The space
     * starts at `origin`. */
    std::optional<race> record(const instruction &now, space where, const lanes &addresses, uint64_t origin,
                               int warp, lane_mask active);

  private:
    /* Of the loads that are not ordered among themselves two are enough, since a later writer is at most one
     * of them. The same holds for atomics. */
    struct history {
        access store, loads[2], atomics[2];

        kind kind_of(const access *member) const
        {
            return member == &store                             ? kind::store
                   : member == &loads[0] || member == &loads[1] ? kind::load
                                                                : kind::atomic;
        }
    };

    /* The histories of some bytes, each of 2^grain bytes. The grain is that of the smallest access so far. */
    static constexpr int page_bytes = 512;
    struct page {
        int grain;
        std::vector<history> cells;
    };

    /* Pages are handed out anew in each kernel, and need no clearing: what they hold is then in the past. */
    class shadow
    {
      public:
        page &page_at(uint64_t offset, int grain);
        void forget();

      private:
        std::vector<uint32_t> page_numbers; /* from 1 */
        std::vector<uint64_t> in_use;       /* indices of page_numbers */
        std::vector<page> pages;
    };

    uint32_t tick();
    bool precedes(access earlier, int thread, uint32_t since) const;
    void remember(access (&kept)[2], access now, uint32_t since) const;
    const access *find_conflict(const instruction &now, const history &cell, int thread,
                                uint32_t since) const;

    shadow global, shared;
    uint32_t clock = 0, kernel_start = 0, block_start = 0, last_barrier = 0;
    /* For each thread and each lane of its warp, when the two last passed a __syncwarp together. */
    std::array<std::array<uint32_t, warp_size>, 1024> last_meeting = {};
};

} // namespace ptx
