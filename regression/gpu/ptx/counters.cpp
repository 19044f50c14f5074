/* counters.cpp: sectors, bank conflicts and latencies. The cycles are assumed values for an H100. */
#include "counters.h"

#include <algorithm>

namespace ptx
{

namespace
{

constexpr int sector_bytes = 32, sectors_per_line = 4, banks = 32, bank_bytes = 4;
constexpr int l1_cycles = 33, l2_cycles = 270, dram_cycles = 650, compare_and_swap_cycles = 100;
constexpr int arithmetic_cycles = 4, fp64_cycles = 8, collective_cycles = 25, branch_cycles = 6;

/* The active lanes' addresses in units of `bytes`, in order. */
std::vector<uint64_t> sorted_units(const lanes &addresses, lane_mask active, int bytes)
{
    std::vector<uint64_t> units;
    for_each_lane(active, [&](int lane) { units.push_back(addresses[lane] / bytes); });
    std::sort(units.begin(), units.end());
    return units;
}

void drop_repeats(std::vector<uint64_t> &sorted)
{
    sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
}

struct wavefronts {
    int needed = 0, least = 0;
};

bool is_read_in_pairs(const lanes &addresses, lane_mask active, int distance)
{
    bool agree = true;
    for_each_lane(active, [&](int lane) {
        agree =
            agree && (!(active >> (lane ^ distance) & 1) || addresses[lane] == addresses[lane ^ distance]);
    });
    return agree;
}

/* A wavefront serves one word of each bank, and so at most 128 bytes' worth of neighbouring lanes. Lanes that
 * load or store the same word share it, but atomics do not. As measured, it serves twice as many lanes if
 * they all read in pairs. */
wavefronts wavefronts_of(const lanes &addresses, lane_mask active, int bytes, bool shares_words)
{
    const bool is_paired =
        shares_words && (is_read_in_pairs(addresses, active, 1) || is_read_in_pairs(addresses, active, 2));
    const int group = banks * bank_bytes / std::max(is_paired ? bytes / 2 : bytes, bank_bytes);
    wavefronts total;
    for (int first = 0; first < warp_size; first += group) {
        const lane_mask members = active & all_lanes >> (warp_size - group) << first;
        std::vector<uint64_t> words = sorted_units(addresses, members, bank_bytes);
        if (shares_words)
            drop_repeats(words);
        std::array<int, banks> depths = {};
        for (const uint64_t word : words)
            depths[word % banks]++;
        total.needed += *std::max_element(depths.begin(), depths.end());
        total.least += members != 0;
    }
    return total;
}

/* The lanes whose compare-and-swap fails, because an earlier lane has the same address. */
lane_mask losers(const lanes &addresses, lane_mask active)
{
    lane_mask lost = 0;
    for_each_lane(active, [&](int lane) {
        for_each_lane(active & ((1U << lane) - 1), [&](int earlier) {
            lost |= (lane_mask)(addresses[earlier] == addresses[lane]) << lane;
        });
    });
    return lost;
}

} // namespace

int traffic_counter::count_shared(const instruction &now, const lanes &addresses, lane_mask active)
{
    const int bytes = now.element_bytes * now.elements;
    const auto add = [&](lane_mask members, bool shares_words) {
        const wavefronts taken = wavefronts_of(addresses, members, bytes, shares_words);
        counts.shared_wavefronts += taken.needed;
        counts.bank_conflicts += taken.needed - taken.least;
        return taken.needed;
    };
    if (now.variant != variant::add_f64 && now.variant != variant::add_f32)
        return l1_cycles + 2 * add(active, now.kind != kind::atomic);
    /* Shared memory has no atomic sum of reals. It is a loop of a load and a compare-and-swap, which reads
     * and writes. */
    int rounds = 0;
    for (; active; active = losers(addresses, active), rounds++) {
        add(active, true);
        add(active, false);
        add(active, false);
    }
    return rounds * compare_and_swap_cycles;
}

int traffic_counter::count_global(const instruction &now, const lanes &addresses, lane_mask active)
{
    std::vector<uint64_t> touched = sorted_units(addresses, active, sector_bytes);
    drop_repeats(touched);
    int latency = l1_cycles, lines = 0;
    for (size_t index = 0; index < touched.size(); index++) {
        lines += index == 0 || touched[index] / sectors_per_line != touched[index - 1] / sectors_per_line;
        sector &state = sectors[touched[index]];
        const bool is_fetched = now.kind != kind::store && !state.is_cached && !state.is_written;
        if (is_fetched) { /* DRAM delivers two sectors at a time */
            state.is_cached = sectors[touched[index] ^ 1].is_cached = true;
            counts.dram_sectors += 2;
        }
        if (now.kind != kind::load || state.last_block != counts.blocks) {
            counts.l2_sectors += now.kind == kind::atomic ? 2 : 1;
            latency = std::max(latency, is_fetched ? dram_cycles : l2_cycles);
        }
        counts.dram_sectors += now.kind != kind::load && !state.is_written;
        state.is_written = state.is_written || now.kind != kind::load;
        state.last_block = now.kind == kind::load ? counts.blocks : state.last_block;
    }
    counts.global_requests++;
    counts.global_sectors += touched.size();
    counts.global_lines += lines;
    return latency + 2 * lines;
}

int traffic_counter::count(const instruction &now, space where, const lanes &addresses, lane_mask active)
{
    if (where == space::global)
        return count_global(now, addresses, active);
    if (where == space::shared)
        return count_shared(now, addresses, active);
    if (where == space::parameter || now.issues == 0)
        return 0;
    counts.local_requests++;
    return l1_cycles;
}

void timeline::add(const instruction &now, int latency, std::vector<uint32_t> &ready_times)
{
    ready_times[unused] = 0;
    uint32_t start = std::max(stretch_start, ready_times[now.guard]);
    for (const slot input : now.inputs)
        start = std::max(start, ready_times[input]);
    const bool may_be_global = now.space == space::global || now.space == space::generic;
    if (now.kind == kind::load && may_be_global && !now.is_read_only)
        start = std::max(start, latest_store); /* the two may alias */
    if ((now.kind == kind::store || now.kind == kind::atomic) && may_be_global)
        latest_store = std::max(latest_store, start);

    if (now.kind == kind::arithmetic)
        latency = now.fp64_issues ? fp64_cycles * now.fp64_issues : arithmetic_cycles * now.issues;
    else if (now.kind == kind::warp_collective)
        latency = collective_cycles;
    for (const slot output : now.outputs)
        ready_times[output] = start + latency;
    if (now.issues == 0)
        return;
    issued += now.issues + now.fp64_issues; /* an FP64 instruction holds its unit for two cycles */
    latest_start = std::max(latest_start, start);
    const bool is_real_sum = now.variant == variant::add_f64 || now.variant == variant::add_f32;
    if (is_real_sum && now.space == space::shared)
        start_stretch(end() + latency);
    else if (now.kind >= kind::warp_collective && now.variant != variant::matrix_product)
        start_stretch(end() + branch_cycles);
}

} // namespace ptx
