/* access.cpp: loads, stores and atomics, each checked for its bounds, its alignment and races. */
#include "arithmetic.h"
#include "error.h"
#include "launch.h"
#include "memory.h"

#include <cstring>

namespace ptx
{

namespace
{

const char *name_of(kind what)
{
    return what == kind::load ? "load" : what == kind::store ? "store" : "atomic operation";
}

const char *name_of(space where)
{
    return where == space::global   ? "global"
           : where == space::shared ? "shared"
           : where == space::local  ? "local"
                                    : "parameter";
}

space space_of(uint64_t generic_address)
{
    const uint64_t window = generic_address >> window_shift;
    return window >= (uint64_t)space::shared && window <= (uint64_t)space::parameter ? (space)window
                                                                                     : space::global;
}

/* The low bytes of a word, extended to 64 bits. */
uint64_t extended(uint64_t word, const instruction &now)
{
    const int spare_bits = 64 - 8 * now.element_bytes;
    return now.is_signed ? (uint64_t)((int64_t)(word << spare_bits) >> spare_bits)
                         : word << spare_bits >> spare_bits;
}

/* A copy of constant size is a single move, and nearly all elements have 4 or 8 bytes. */
void copy_element(void *to, const void *from, int bytes)
{
    if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, bytes);
}

uint64_t read_element(const instruction &now, const char *bytes)
{
    uint64_t word = 0;
    copy_element(&word, bytes, now.element_bytes);
    return extended(word, now);
}

uint64_t combined(const instruction &now, uint64_t old, uint64_t operand, uint64_t replacement)
{
    operand = extended(operand, now);
    const bool is_less = now.is_signed ? (int64_t)operand < (int64_t)old : operand < old;
    switch (now.variant) {
    case variant::add:
        return old + operand;
    case variant::add_f32:
        return to_bits(from_bits<float>(old) + from_bits<float>(operand));
    case variant::add_f64:
        return to_bits(from_bits<double>(old) + from_bits<double>(operand));
    case variant::min:
        return is_less ? operand : old;
    case variant::max:
        return is_less ? old : operand;
    case variant::compare_and_swap:
        return old == operand ? replacement : old;
    default:
        return operand;
    }
}

void move_data(const instruction &now, lanes *registers, int lane, char *bytes)
{
    if (now.kind == kind::atomic) {
        const uint64_t old = read_element(now, bytes);
        const uint64_t fresh =
            combined(now, old, registers[now.inputs[1]][lane], registers[now.inputs[2]][lane]);
        copy_element(bytes, &fresh, now.element_bytes);
        registers[now.outputs[0]][lane] = old;
        return;
    }
    for (int element = 0; element < now.elements; element++, bytes += now.element_bytes) {
        if (now.kind == kind::load)
            registers[now.outputs[element]][lane] = read_element(now, bytes);
        else
            copy_element(bytes, &registers[now.inputs[1 + element]][lane], now.element_bytes);
    }
}

char *find_in(std::vector<char> &bytes, uint64_t limit, uint64_t address, uint64_t size)
{
    return address < limit && address + size <= limit ? &bytes[address] : nullptr;
}

bool is_uniform(const lanes &addresses, lane_mask active)
{
    const uint64_t first = addresses[std::countr_zero(active)];
    uint64_t differences = 0;
    for (uint64_t lane = 0; lane < warp_size; lane++)
        differences |= (addresses[lane] ^ first) & -((uint64_t)active >> lane & 1);
    return differences == 0;
}

} // namespace

inline char *warp::locate(const instruction &now, const frame &current, space where, uint64_t address,
                          int lane)
{
    static const device_memory &device = memory();
    const uint64_t bytes = (uint64_t)now.element_bytes * now.elements;
    if (address & (bytes - 1))
        fail("a misaligned ", name_of(now.kind), " of ", bytes, " bytes in ", name_of(where), " memory, by ",
             describe(now, lane));
    char *found = nullptr;
    if (where == space::global)
        found = device.find_aligned(address, bytes);
    else if (where == space::shared)
        found = find_in(owner->shared, owner->shared.size(), address, bytes);
    else if (where == space::local)
        found = find_in(local_memory[lane], current.local_end(), address, bytes);
    else if (now.kind == kind::load)
        found = find_in(owner->parameters, owner->parameters.size(), address, bytes);
    if (found)
        return found;
    if (where == space::global && device.offset_of(address) >= device_memory::span)
        fail("a ", name_of(now.kind), " at 0x", std::hex, address, ", which is no device address, by ",
             describe(now, lane));
    fail("a ", name_of(now.kind), " out of bounds in ", name_of(where), " memory, by ", describe(now, lane));
}

inline void warp::check_for_race(const instruction &now, space where, uint64_t address, int lane)
{
    static const device_memory &device = memory();
    const uint64_t offset = where == space::global ? device.offset_of(address) : address;
    const auto race =
        owner->races.record(now, where, offset, now.element_bytes * now.elements, index * warp_size + lane);
    if (race)
        fail("a race ",
             race->is_between_blocks                     ? "between blocks"
             : race->earlier.thread / warp_size == index ? "within a warp"
                                                         : "within a block",
             " in ", name_of(where), " memory, of the ", now.is_read_only ? "read-only " : "",
             name_of(now.kind), " by ", describe(now, lane), " with the ", name_of(race->kind), " by thread ",
             race->earlier.thread, " at ", owner->home.describe(race->earlier.site));
}

int warp::access_space(const instruction &now, const frame &current, space where, const lanes &addresses,
                       lane_mask active)
{
    lanes *registers = current.registers->slots.data();
    /* When all lanes load one value, the first and the last stand for them all, also in a race. */
    const bool is_broadcast =
        now.kind == kind::load && where != space::local && is_uniform(addresses, active);
    const int first = std::countr_zero(active);
    for_each_lane(is_broadcast ? 1U << first | std::bit_floor(active) : active, [&](int lane) {
        char *bytes = locate(now, current, where, addresses[lane], lane);
        if (where == space::global || where == space::shared)
            check_for_race(now, where, addresses[lane], lane);
        move_data(now, registers, lane, bytes);
    });
    for (int element = 0; is_broadcast && element < now.elements; element++) {
        lanes &values = registers[now.outputs[element]];
        const uint64_t value = values[first];
        for (uint64_t lane = 0; lane < warp_size; lane++)
            values[lane] = (uint64_t)active >> lane & 1 ? value : values[lane];
    }
    return owner->traffic ? owner->traffic->count(now, where, addresses, active) : 0;
}

int warp::access(const instruction &now, const frame &current, lane_mask active)
{
    /* An address in shared memory may come in a register of 32 bits. */
    const uint64_t address_bits = now.space == space::shared ? UINT32_MAX : UINT64_MAX;
    lanes addresses = current.registers->slots[now.inputs[0]];
    for (uint64_t &address : addresses)
        address = (address + now.offset) & address_bits;
    if (now.space != space::generic)
        return access_space(now, current, now.space, addresses, active);
    int latency = 0;
    while (active) {
        const space where = space_of(addresses[std::countr_zero(active)]);
        lane_mask group = 0;
        for_each_lane(active,
                      [&](int lane) { group |= (lane_mask)(space_of(addresses[lane]) == where) << lane; });
        for_each_lane(group, [&](int lane) { addresses[lane] -= window_of(where); });
        latency += access_space(now, current, where, addresses, group);
        active &= ~group;
    }
    return latency;
}

} // namespace ptx
