/* program.h: PTX in the decoded form that warps execute.
 *
 * Every operand is a slot of a warp's register file, be it a register, a literal or an address of a variable.
 * A slot holds 64 bits for each lane, of which an instruction reads as many as its type has. */
#pragma once
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ptx
{

constexpr int warp_size = 32;
using lane_mask = uint32_t;
constexpr lane_mask all_lanes = ~lane_mask(0);

struct alignas(64) lanes : std::array<uint64_t, warp_size> {
};

template <class Visit> void for_each_lane(lane_mask mask, Visit visit)
{
    for (; mask; mask &= mask - 1)
        visit(std::countr_zero(mask));
}

/* The lanes in which a predicate is true. */
inline lane_mask true_lanes(const lanes &predicate)
{
    uint64_t mask = 0;
    for (uint64_t lane = 0; lane < warp_size; lane++)
        mask |= (predicate[lane] & 1) << lane;
    return (lane_mask)mask;
}

enum class space : uint8_t { generic, global, shared, local, parameter };

/* A generic address is a global one, or lies in one of these windows, where the host has no addresses. */
constexpr int window_shift = 56;
constexpr uint64_t window_of(space which)
{
    return which == space::global ? 0 : (uint64_t)which << window_shift;
}

enum class kind : uint8_t { arithmetic, load, store, atomic, warp_collective, branch, call, leave, barrier };

/* What an atomic, a warp's collective or a block's barrier does. */
enum class variant : uint8_t {
    plain,
    add,
    add_f32,
    add_f64,
    min,
    max,
    exchange,
    compare_and_swap,
    shuffle_index,
    shuffle_up,
    shuffle_down,
    shuffle_xor,
    match,
    matrix_product,
    all,
    any,
    ballot,
};

using slot = int32_t;
constexpr slot unused = 0; /* takes the results that nobody wants, and stands for absent operands */

struct instruction;
struct function;
using lanewise_operation = void (*)(const instruction &, lanes *registers, lane_mask active);

struct instruction {
    lanewise_operation operation = nullptr;
    std::array<slot, 4> outputs = {};
    std::array<slot, 5> inputs = {}; /* for an access, the address and then the values */
    slot guard = unused;
    bool guard_is_negated = false;
    ptx::kind kind = kind::arithmetic;
    ptx::variant variant = variant::plain;

    ptx::space space = space::generic;
    uint8_t element_bytes = 0, elements = 1;
    bool is_signed = false;
    bool is_read_only = false; /* ld.global.nc, whose cache does not see the kernel's own writes */
    int64_t offset = 0;

    int target = 0;        /* of a branch; for a call, its index in function::calls */
    int reconvergence = 0; /* where the lanes that a branch parts meet again */

    /* What ptxas makes of it, as far as the PTX shows: machine instructions, and those that are FP64. */
    uint8_t issues = 1, fp64_issues = 0;
    uint16_t site = 0; /* index in module::sites */
};

struct extent {
    int offset = 0, bytes = 0;
};

/* Arguments and results are passed through the two functions' frames in local memory. */
struct call {
    const function *callee = nullptr;
    std::vector<extent> arguments;
    extent result;
};

/* A slot whose value does not come from an instruction. */
struct preset {
    enum source { literal, frame_address, dynamic_shared, thread, block_size, block, grid_size, lane };
    slot to;
    source from;
    uint64_t value; /* the literal, the offset in the frame, or the axis */
};

struct function {
    std::string name;
    bool is_kernel = false;
    std::vector<instruction> code;
    std::vector<call> calls;
    std::vector<preset> presets;
    std::vector<extent> parameters; /* a kernel's lie in the parameter space, and others in the frame */
    extent result;
    int slot_count = 1, frame_bytes = 0, parameter_bytes = 0, shared_bytes = 0;
    int max_threads = 1024;
};

/* The PTX of one source file. Functions are decoded when they are first asked for. */
class module
{
  public:
    explicit module(std::string_view ptx) : text(ptx)
    {
    }

    const function &find_function(const std::string &name);

    /* The text from the start of the line that declares a variable outside any function. */
    std::string_view declaration_of(std::string_view name) const;

    /* A site is the text of a .loc directive. It is described as FILE:LINE. */
    uint16_t site_of(std::string_view location);
    std::string describe(uint16_t site) const;

    std::string_view text;
    std::map<std::string, uint64_t, std::less<>> global_addresses;

  private:
    std::string describe_place(uint64_t file, uint64_t line) const;

    std::map<std::string, std::unique_ptr<function>> functions;
    std::map<std::string_view, uint16_t> site_numbers;
    std::vector<std::string_view> sites = {""};
};

/* decoder.cpp. `text` starts at the function's header. Returns null if that is only a declaration. */
std::unique_ptr<function> decode_function(module &from, std::string_view text);

/* flow.cpp */
void find_reconvergence_points(std::vector<instruction> &code);

/* A kernel's name as the source has it, with its template arguments. */
std::string readable_name(const std::string &symbol);

} // namespace ptx
