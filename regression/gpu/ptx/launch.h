/* launch.h: one launch of a kernel. Blocks run one after another, and so do a block's warps from barrier to
 * barrier, both in a shuffled order. A warp's lanes run in step, and part at a branch until its reconvergence
 * point. */
#pragma once
#include "counters.h"
#include "memory.h"
#include "races.h"

namespace ptx
{

using triple = std::array<uint32_t, 3>;

struct launch_shape {
    triple grid, block;
    int dynamic_shared_bytes;
};

/* Throws ptx::error at the first fault. `arguments` points to each parameter's value. Counting, which takes
 * several times as long, is left out if `counts` is null. */
void run_kernel(const module &home, const function &kernel, const launch_shape &shape, void **arguments,
                kernel_counts *counts);

/* The rest is private to launch.cpp, warp.cpp and access.cpp. */

struct register_file {
    std::vector<lanes> slots;
    std::vector<uint32_t> ready_times;
};

struct launch {
    const module &home;
    const function &kernel;
    const launch_shape &shape;
    const device_memory &global;
    race_detector &races;
    kernel_counts *counts;
    std::optional<traffic_counter> traffic = {};
    triple block_index = {};
    std::vector<char> parameters = {}, shared = {};
};

class warp
{
  public:
    /* A warp keeps its register files from launch to launch, since filling in the literals takes time. */
    void start(launch &running, int number, lane_mask existing_lanes);

    /* Returns the barrier at which the warp waits, or null at its end. */
    const instruction *resume();

    lanes &kernel_slot(slot which)
    {
        return kernel_frame.registers->slots[which];
    }

    lane_mask existing = 0;
    timeline time;

  private:
    struct path {
        int next, end;
        lane_mask active;
    };

    struct frame {
        const function *code;
        register_file *registers;
        int local_start;
        std::vector<path> paths; /* the last one runs */

        int local_end() const
        {
            return local_start + code->frame_bytes;
        }
    };

    /* warp.cpp */
    frame enter(const function &code, int local_start, lane_mask active);
    uint64_t preset_value(const preset &wanted, const frame &entered, int lane) const;
    const instruction *run(frame &current);
    int execute(const instruction &now, frame &current, lane_mask active);
    void run_call(const call &details, const frame &caller, lane_mask active);
    void run_collective(const instruction &now, lanes *registers, lane_mask active);

    /* access.cpp */
    int access(const instruction &now, const frame &current, lane_mask active);
    int access_space(const instruction &now, const frame &current, space where, const lanes &addresses,
                     lane_mask active);
    char *locate(const frame &current, space where, uint64_t address, uint64_t bytes, int lane);
    [[noreturn]] void report_address(const instruction &now, space where, uint64_t address, int lane) const;
    void check_for_races(const instruction &now, space where, const lanes &addresses, lane_mask active);

    std::string describe(const instruction &now, int lane) const;

    launch *owner = nullptr;
    int index = 0;
    frame kernel_frame = {};
    std::unordered_map<const function *, register_file> register_files;
    std::array<std::vector<char>, warp_size> local_memory;
};

} // namespace ptx
