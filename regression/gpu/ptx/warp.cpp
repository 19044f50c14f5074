/* warp.cpp: a warp's way through a function: branches, calls, and what its lanes do together. */
#include "error.h"
#include "launch.h"

#include <algorithm>
#include <cstring>

#include <cmath>

namespace ptx
{

void warp::start(launch &running, int number, lane_mask existing_lanes)
{
    owner = &running;
    index = number;
    existing = existing_lanes;
    time = {};
    kernel_frame = enter(running.kernel, 0, existing);
}

uint64_t warp::preset_value(const preset &wanted, const frame &entered, int lane) const
{
    const triple &block = owner->shape.block;
    const uint32_t thread = index * warp_size + lane;
    switch (wanted.from) {
    case preset::frame_address:
        return entered.local_start + wanted.value;
    case preset::dynamic_shared:
        return owner->kernel.shared_bytes;
    case preset::thread:
        return triple{thread % block[0], thread / block[0] % block[1],
                      thread / block[0] / block[1]}[wanted.value];
    case preset::block_size:
        return block[wanted.value];
    case preset::block:
        return owner->block_index[wanted.value];
    case preset::grid_size:
        return owner->shape.grid[wanted.value];
    case preset::lane:
        return lane;
    default:
        return wanted.value;
    }
}

warp::frame warp::enter(const function &code, int local_start, lane_mask active)
{
    register_file &registers = register_files[&code];
    const bool is_first_use = registers.slots.empty();
    registers.slots.resize(code.slot_count);
    if (owner->counts)
        registers.ready_times.assign(code.slot_count, 0);
    frame entered = {&code, &registers, local_start, {{0, (int)code.code.size(), active}}};
    for (const preset &each : code.presets) {
        lanes &values = registers.slots[each.to];
        if (each.from == preset::thread || each.from == preset::lane)
            for (int lane = 0; lane < warp_size; lane++)
                values[lane] = preset_value(each, entered, lane);
        else if (is_first_use || each.from != preset::literal)
            values.fill(preset_value(each, entered, 0));
    }
    if (code.frame_bytes > 0)
        for_each_lane(active, [&](int lane) {
            local_memory[lane].resize(std::max<size_t>(local_memory[lane].size(), entered.local_end()));
            memset(&local_memory[lane][local_start], 0xff, code.frame_bytes);
        });
    return entered;
}

std::string warp::describe(const instruction &now, int lane) const
{
    return "thread " + std::to_string(index * warp_size + lane) + " of block " +
           std::to_string(owner->block_index[0]) + " at " + owner->home.describe(now.site);
}

void warp::run_call(const call &details, const frame &caller, lane_mask active)
{
    frame callee = enter(*details.callee, caller.local_end(), active);
    const auto copy = [&](const frame &to, extent there, const frame &from, extent here) {
        for_each_lane(active, [&](int lane) {
            char *bytes = local_memory[lane].data();
            std::copy_n(bytes + from.local_start + here.offset, here.bytes,
                        bytes + to.local_start + there.offset);
        });
    };
    for (size_t argument = 0; argument < details.arguments.size(); argument++)
        copy(callee, details.callee->parameters[argument], caller, details.arguments[argument]);
    run(callee);
    copy(caller, details.result, callee, details.callee->result);
}

/* The lane whose value a shuffle takes, or -1 if that lies outside the segment and the lane keeps its own. */
static int source_of_shuffle(variant mode, int lane, int operand, int control)
{
    const int segment_mask = control >> 8 & 31, first = lane & segment_mask;
    const int bound = first | (control & 31 & ~segment_mask);
    operand &= 31;
    if (mode == variant::shuffle_up)
        return lane - operand >= bound ? lane - operand : -1;
    const int source = mode == variant::shuffle_down  ? lane + operand
                       : mode == variant::shuffle_xor ? lane ^ operand
                                                      : first | (operand & ~segment_mask);
    return source <= bound ? source : -1;
}

/* Lane 4 g + t has element (g, t) of the left factor, (t, g) of the right, and (g, 2 t) and (g, 2 t + 1) of
 * the sums. See "Matrix Fragments for mma.m8n8k4" in the PTX manual. */
static void add_matrix_product(const instruction &now, lanes *registers)
{
    const lanes right = registers[now.inputs[1]];
    const std::array<lanes, 2> left = {registers[now.inputs[2]], registers[now.inputs[3]]};
    for (int output = 0; output < 2 * now.elements; output++)
        for (int lane = 0; lane < warp_size; lane++) {
            uint64_t &place = registers[now.outputs[output]][lane];
            const int row = lane / 4, column = lane % 4 * 2 + output % 2;
            double sum = std::bit_cast<double>(place);
            for (int inner = 0; inner < 4; inner++)
                sum = std::fma(std::bit_cast<double>(left[output / 2][4 * row + inner]),
                               std::bit_cast<double>(right[4 * column + inner]), sum);
            place = std::bit_cast<uint64_t>(sum);
        }
}

static lane_mask matching_lanes(const lanes &values, lane_mask active, int lane)
{
    lane_mask found = 0;
    for_each_lane(active, [&](int other) {
        found |= (lane_mask)((uint32_t)values[other] == (uint32_t)values[lane]) << other;
    });
    return found;
}

void warp::run_collective(const instruction &now, lanes *registers, lane_mask active)
{
    for_each_lane(active, [&](int lane) {
        if (((lane_mask)registers[now.inputs[0]][lane] & existing) != active)
            fail("the lanes at a warp's collective are not those of its mask, in ", describe(now, lane));
    });
    if (now.variant == variant::plain)
        return owner->races.pass_warp_barrier(index, active);
    if (now.variant == variant::matrix_product)
        return add_matrix_product(now, registers);
    const lanes values = registers[now.inputs[1]];
    lanes &results = registers[now.outputs[0]];
    if (now.variant == variant::match)
        return for_each_lane(active, [&](int lane) { results[lane] = matching_lanes(values, active, lane); });
    if (now.variant >= variant::all) {
        const lane_mask votes = true_lanes(values) & active;
        const uint64_t result = now.variant == variant::all   ? votes == active
                                : now.variant == variant::any ? votes != 0
                                                              : votes;
        return for_each_lane(active, [&](int lane) { results[lane] = result; });
    }
    for_each_lane(active, [&](int lane) {
        const int source = source_of_shuffle(now.variant, lane, (int)registers[now.inputs[2]][lane],
                                             (int)registers[now.inputs[3]][lane]);
        /* The value of a lane that takes no part is undefined. */
        results[lane] = source < 0 ? values[lane] : active >> source & 1 ? values[source] : ~uint64_t(0);
        registers[now.outputs[1]][lane] = source >= 0;
    });
}

/* Returns the cycles of an access to memory, if they are counted. */
inline int warp::execute(const instruction &now, frame &current, lane_mask active)
{
    lanes *registers = current.registers->slots.data();
    switch (now.kind) {
    case kind::arithmetic:
        now.operation(now, registers, active);
        return 0;
    case kind::load:
    case kind::store:
    case kind::atomic:
        return access(now, current, active);
    case kind::warp_collective:
        run_collective(now, registers, active);
        return 0;
    case kind::call:
        run_call(current.code->calls[now.target], current, active);
        return 0;
    case kind::barrier:
        if (active != existing)
            fail("not all lanes of a warp reach the barrier with ", describe(now, std::countr_zero(active)));
        return 0;
    default:
        break;
    }
    path &running = current.paths.back();
    if (active == running.active) {
        running.next = now.target;
        return 0;
    }
    const path staying = {running.next, now.reconvergence, running.active & ~active};
    running.next = now.reconvergence;
    if (running.next == running.end)
        current.paths.pop_back();
    current.paths.insert(current.paths.end(), {staying, {now.target, now.reconvergence, active}});
    return 0;
}

const instruction *warp::run(frame &current)
{
    const instruction *code = current.code->code.data();
    const lanes *registers = current.registers->slots.data();
    kernel_counts *counts = owner->counts;
    while (!current.paths.empty()) {
        path &running = current.paths.back();
        if (running.next == running.end) {
            current.paths.pop_back();
            continue;
        }
        const instruction &now = code[running.next++];
        const lane_mask busy = running.active;
        lane_mask active = busy;
        if (now.guard != unused)
            active &= true_lanes(registers[now.guard]) ^ (now.guard_is_negated ? all_lanes : 0);
        const int latency = active ? execute(now, current, active) : 0;
        if (counts) {
            counts->instructions += now.issues;
            counts->lane_instructions += (uint64_t)now.issues * std::popcount(busy);
            counts->fp64_lane_instructions += (uint64_t)now.fp64_issues * std::popcount(busy);
            counts->fp64_instructions += now.fp64_issues;
            time.add(now, latency, current.registers->ready_times);
        }
        if (now.kind == kind::barrier && active)
            return &now;
    }
    return nullptr;
}

const instruction *warp::resume()
{
    return run(kernel_frame);
}

} // namespace ptx
