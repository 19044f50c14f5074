/* races.cpp: finds data races in global and shared memory. */
#include "races.h"

#include "error.h"

namespace ptx
{

race_detector::page &race_detector::shadow::page_at(uint64_t offset, int grain)
{
    const uint64_t index = offset / page_bytes;
    if (index >= page_numbers.size())
        page_numbers.resize(2 * index + 1);
    if (page_numbers[index] == 0) {
        in_use.push_back(index);
        page_numbers[index] = in_use.size();
        pages.resize(std::max(pages.size(), in_use.size()));
        page &fresh = pages[in_use.size() - 1];
        fresh.grain = grain;
        fresh.cells.resize(std::max<size_t>(fresh.cells.size(), page_bytes >> grain));
    }
    page &found = pages[page_numbers[index] - 1];
    if (grain < found.grain) {
        found.cells.resize(std::max<size_t>(found.cells.size(), page_bytes >> grain));
        for (int cell = (page_bytes >> grain) - 1; cell > 0; cell--)
            found.cells[cell] = found.cells[cell >> (found.grain - grain)];
        found.grain = grain;
    }
    return found;
}

void race_detector::shadow::forget()
{
    for (const uint64_t index : in_use)
        page_numbers[index] = 0;
    in_use.clear();
}

uint32_t race_detector::tick()
{
    if (clock == UINT32_MAX)
        fail("the run has more barriers than the race detector can count");
    return ++clock;
}

void race_detector::begin_kernel()
{
    global.forget();
    shared.forget();
    kernel_start = tick();
}

void race_detector::begin_block()
{
    block_start = last_barrier = tick();
}

void race_detector::pass_barrier()
{
    last_barrier = tick();
}

void race_detector::pass_warp_barrier(int warp, lane_mask members)
{
    const uint32_t time = tick();
    for_each_lane(members, [&](int lane) {
        std::array<uint32_t, warp_size> &meetings = last_meeting[warp * warp_size + lane];
        for (int other = 0; other < warp_size; other++)
            meetings[other] = members >> other & 1 ? time : meetings[other];
    });
}

/* Whether an access is ordered before what a thread of the running block does now. Blocks run one after
 * another, so its time tells whether it was this block's. Nothing before `since` matters. */
inline bool race_detector::precedes(access earlier, int thread, uint32_t since) const
{
    if (earlier.time < block_start)
        return earlier.time < since;
    if (earlier.time < last_barrier || earlier.thread == thread)
        return true;
    return earlier.thread / warp_size == thread / warp_size &&
           earlier.time < last_meeting[thread][earlier.thread % warp_size];
}

/* An access stands in for one that precedes it. Otherwise two of different warps are the best pair to keep,
 * since no __syncwarp can order both. */
inline void race_detector::remember(access (&kept)[2], access now, uint32_t since) const
{
    if (precedes(kept[0], now.thread, since))
        kept[0] = now;
    else if (precedes(kept[1], now.thread, since) || kept[0].thread / warp_size != now.thread / warp_size)
        kept[1] = now;
}

inline const race_detector::access *race_detector::find_conflict(const instruction &now, const history &cell,
                                                                 int thread, uint32_t since) const
{
    /* No order makes a write visible to a load through the read-only cache. */
    const auto conflicts = [&](access earlier) {
        return earlier.time >= since && (now.is_read_only || !precedes(earlier, thread, since));
    };
    if (conflicts(cell.store))
        return &cell.store;
    for (int kept = 0; kept < 2; kept++) {
        if (now.kind != kind::atomic && conflicts(cell.atomics[kept]))
            return &cell.atomics[kept];
        if (now.kind != kind::load && conflicts(cell.loads[kept]))
            return &cell.loads[kept];
    }
    return nullptr;
}

std::optional<race_detector::race> race_detector::record(const instruction &now, space where,
                                                         const lanes &addresses, uint64_t origin, int warp,
                                                         lane_mask active)
{
    const uint32_t since = where == space::global ? kernel_start : block_start;
    const unsigned bytes = now.element_bytes * now.elements;
    shadow &histories = where == space::global ? global : shared;
    page *current = nullptr;
    for (uint64_t page_number = 0; active; active &= active - 1) {
        const int lane = std::countr_zero(active), thread = warp * warp_size + lane;
        const uint64_t offset = addresses[lane] - origin;
        if (!current || offset / page_bytes != page_number)
            current = &histories.page_at(offset, std::countr_zero(bytes));
        page_number = offset / page_bytes;
        const access mine = {clock, (uint16_t)thread, now.site};
        history *cell = &current->cells[offset % page_bytes >> current->grain];
        for (const history *end = cell + (bytes >> current->grain); cell < end; cell++) {
            if (const access *earlier = find_conflict(now, *cell, thread, since))
                return race{*earlier, cell->kind_of(earlier), earlier->time < block_start, lane};
            if (now.kind == kind::store)
                cell->store = mine;
            else
                remember(now.kind == kind::load ? cell->loads : cell->atomics, mine, since);
        }
    }
    return std::nullopt;
}

} // namespace ptx
