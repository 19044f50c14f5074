/* launch.cpp: runs the blocks of a kernel, and takes their warps through the barriers. */
#include "launch.h"

#include "error.h"
#include "options.h"

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <numeric>
#include <random>

namespace ptx
{

namespace
{

constexpr int barrier_cycles = 20;

/* What outlasts a launch. */
struct processor {
    std::array<warp, 1024 / warp_size> warps;
    race_detector races;
    std::mt19937_64 random{options().seed};

    std::vector<uint64_t> shuffled(uint64_t count)
    {
        std::vector<uint64_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        std::shuffle(order.begin(), order.end(), random);
        return order;
    }
};

/* The host flushes subnormal numbers to zero, and a GPU does not. */
class default_arithmetic
{
  public:
    default_arithmetic()
    {
        fegetenv(&hosts);
        fesetenv(FE_DFL_ENV);
    }

    ~default_arithmetic()
    {
        fesetenv(&hosts);
    }

  private:
    fenv_t hosts = {};
};

uint64_t volume(const triple &size)
{
    return (uint64_t)size[0] * size[1] * size[2];
}

void reduce_at_barrier(const instruction &barrier, warp *warps, int count)
{
    bool all = true, any = false;
    for (warp *each = warps; each < warps + count; each++) {
        const lane_mask votes = true_lanes(each->kernel_slot(barrier.inputs[0])) & each->existing;
        all = all && votes == each->existing;
        any = any || votes != 0;
    }
    for (warp *each = warps; each < warps + count; each++)
        each->kernel_slot(barrier.outputs[0]).fill(barrier.variant == variant::all ? all : any);
}

/* Runs each warp to its next barrier, which must be the same for all. Returns it, or null at the end. */
const instruction *run_to_barrier(const launch &running, warp *warps, const std::vector<uint64_t> &order)
{
    const instruction *barrier = warps[order[0]].resume();
    for (size_t place = 1; place < order.size(); place++) {
        const instruction *other = warps[order[place]].resume();
        if (other != barrier)
            fail("not all warps reach the barrier at ",
                 running.home.describe((barrier ? barrier : other)->site));
    }
    return barrier;
}

/* Returns the cycles of the block's longest chain of dependent instructions. */
uint32_t run_block(processor &hardware, launch &running)
{
    const int threads = (int)volume(running.shape.block), count = (threads + warp_size - 1) / warp_size;
    warp *warps = hardware.warps.data();
    hardware.races.begin_block();
    std::fill(running.shared.begin(), running.shared.end(), (char)0xff);
    for (int index = 0; index < count; index++)
        warps[index].start(running, index, all_lanes >> std::max(0, (index + 1) * warp_size - threads));
    for (;;) {
        const instruction *barrier = run_to_barrier(running, warps, hardware.shuffled(count));
        uint32_t cycles = 0;
        for (int index = 0; index < count; index++)
            cycles = std::max(cycles, warps[index].time.end());
        if (!barrier)
            return cycles;
        hardware.races.pass_barrier();
        if (barrier->variant != variant::plain)
            reduce_at_barrier(*barrier, warps, count);
        for (int index = 0; index < count; index++)
            warps[index].time.start_stretch(cycles + barrier_cycles);
        if (running.counts)
            running.counts->barriers++;
    }
}

void run_blocks(processor &hardware, launch &running)
{
    const triple &grid = running.shape.grid;
    kernel_counts uncounted, &counts = running.counts ? *running.counts : uncounted;
    for (const uint64_t block : hardware.shuffled(volume(grid))) {
        running.block_index = {(uint32_t)(block % grid[0]), (uint32_t)(block / grid[0] % grid[1]),
                               (uint32_t)(block / grid[0] / grid[1])};
        counts.blocks++;
        counts.block_cycles += run_block(hardware, running);
    }
    counts.launches++;
    counts.threads = std::max(counts.threads, (int)volume(running.shape.block));
    counts.shared_bytes = std::max(counts.shared_bytes, (int)running.shared.size());
}

} // namespace

void run_kernel(const module &home, const function &kernel, const launch_shape &shape, void **arguments,
                kernel_counts *counts)
{
    static processor hardware;
    launch running = {home, kernel, shape, memory(), hardware.races, counts};
    if (counts)
        running.traffic.emplace(*counts);
    running.shared.resize(kernel.shared_bytes + shape.dynamic_shared_bytes);
    running.parameters.resize(kernel.parameter_bytes);
    for (const extent &place : kernel.parameters)
        memcpy(&running.parameters[place.offset], *arguments++, place.bytes);
    const default_arithmetic while_running;
    hardware.races.begin_kernel();
    run_blocks(hardware, running);
}

} // namespace ptx
