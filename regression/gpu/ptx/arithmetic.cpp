/* arithmetic.cpp: the instructions that work on each lane's registers alone, as the PTX ISA defines them.
 *
 * To teach the interpreter another, add a line to the table of its type, and a use of it to
 * probes/instructions.cu. */
#include "arithmetic.h"

#include <cmath>
#include <limits>

namespace ptx
{

namespace
{

using table = std::map<std::string_view, arithmetic>;
using u32 = uint32_t;
using u64 = uint64_t;

/* Idle lanes are computed too, so that the loop vectorises. No formula may trap on what they hold. */
template <class Formula, class... Inputs, size_t... index>
void apply(const instruction &now, lanes *registers, lane_mask active, std::index_sequence<index...>)
{
    const std::array<const uint64_t *, sizeof...(Inputs)> inputs = {registers[now.inputs[index]].data()...};
    uint64_t *output = registers[now.outputs[0]].data();
#pragma omp simd
    for (u64 lane = 0; lane < warp_size; lane++) {
        const u64 result = to_bits(Formula()(from_bits<Inputs>(inputs[index][lane])...));
        const u64 chosen = -((u64)active >> lane & 1);
        output[lane] = (result & chosen) | (output[lane] & ~chosen);
    }
}

template <class Formula, class Result, class... Inputs>
arithmetic with_signature(Result (Formula::*)(Inputs...) const)
{
    const lanewise_operation operation = [](const instruction &now, lanes *registers, lane_mask active) {
        apply<Formula, Inputs...>(now, registers, active, std::index_sequence_for<Inputs...>());
    };
    return {operation, sizeof...(Inputs)};
}

/* The formula's parameters give the types of the instruction's inputs. */
template <class Formula> arithmetic lanewise(Formula)
{
    return with_signature<Formula>(&Formula::operator());
}

/* These are the same for every type, whose width only decides which bits a later instruction reads. */
table any_type()
{
    return {
        {"mov", lanewise([](u64 a) { return a; })},
        {"selp", lanewise([](u64 a, u64 b, bool first) { return first ? a : b; })},
        {"and", lanewise([](u64 a, u64 b) { return a & b; })},
        {"or", lanewise([](u64 a, u64 b) { return a | b; })},
        {"xor", lanewise([](u64 a, u64 b) { return a ^ b; })},
        {"not", lanewise([](u64 a) { return ~a; })},
    };
}

template <class T> table comparisons()
{
    return {
        {"setp.eq", lanewise([](T a, T b) { return a == b; })},
        {"setp.ne", lanewise([](T a, T b) { return a < b || a > b; })},
        {"setp.lt", lanewise([](T a, T b) { return a < b; })},
        {"setp.le", lanewise([](T a, T b) { return a <= b; })},
        {"setp.gt", lanewise([](T a, T b) { return a > b; })},
        {"setp.ge", lanewise([](T a, T b) { return a >= b; })},
    };
}

/* A conversion to an integer saturates. NaN gives 0 from a float to 32 bits, and otherwise a value
 * with only the top bit set. */
template <class To, class From> To saturated(From value)
{
    using limits = std::numeric_limits<To>;
    if (std::isnan(value))
        return sizeof(From) == 8 || sizeof(To) == 8 ? (To)((u64)1 << (8 * sizeof(To) - 1)) : 0;
    return value >= (From)limits::max()   ? limits::max()
           : value <= (From)limits::min() ? limits::min()
                                          : (To)value;
}

template <class T> table real_conversions()
{
    return {
        {"cvt.rni.s32", lanewise([](T a) { return saturated<int32_t>(std::rint(a)); })},
        {"cvt.rni.s64", lanewise([](T a) { return saturated<int64_t>(std::rint(a)); })},
        {"cvt.rzi.s32", lanewise([](T a) { return saturated<int32_t>(a); })},
        {"cvt.rzi.s64", lanewise([](T a) { return saturated<int64_t>(a); })},
        {"cvt.rzi.u32", lanewise([](T a) { return saturated<u32>(a); })},
        {"cvt.rzi.u64", lanewise([](T a) { return saturated<u64>(a); })},
        {sizeof(T) == 8 ? "cvt.rni.f64" : "cvt.rni.f32", lanewise([](T a) { return std::rint(a); })},
        {sizeof(T) == 8 ? "cvt.rzi.f64" : "cvt.rzi.f32", lanewise([](T a) { return std::trunc(a); })},
        {sizeof(T) == 8 ? "cvt.rmi.f64" : "cvt.rmi.f32", lanewise([](T a) { return std::floor(a); })},
        {sizeof(T) == 8 ? "cvt.rpi.f64" : "cvt.rpi.f32", lanewise([](T a) { return std::ceil(a); })},
        {sizeof(T) == 8 ? "cvt.sat.f64" : "cvt.sat.f32", lanewise([](T a) {
             return a > 1 ? 1 : a > 0 ? a : 0;
         })},
    };
}

/* ptxas may fuse a mul and an add that lack .rn. The interpreter never does. */
template <class T> table reals()
{
    const arithmetic add = lanewise([](T a, T b) { return a + b; });
    const arithmetic subtract = lanewise([](T a, T b) { return a - b; });
    const arithmetic multiply = lanewise([](T a, T b) { return a * b; });
    table all = {
        {"add", add},
        {"add.rn", add},
        {"sub", subtract},
        {"sub.rn", subtract},
        {"mul", multiply},
        {"mul.rn", multiply},
        {"fma.rn", lanewise([](T a, T b, T c) { return std::fma(a, b, c); })},
        {"div.rn", lanewise([](T a, T b) { return a / b; })},
        {"rcp.rn", lanewise([](T a) { return 1 / a; })},
        {"sqrt.rn", lanewise([](T a) { return std::sqrt(a); })},
        {"rsqrt.approx", lanewise([](T a) { return 1 / std::sqrt(a); })},
        {"neg", lanewise([](T a) { return -a; })},
        {"abs", lanewise([](T a) { return std::fabs(a); })},
        {"copysign", lanewise([](T sign, T size) { return std::copysign(size, sign); })},
        {"min", lanewise([](T a, T b) { return a < b || std::isnan(b) ? a : b; })},
        {"max", lanewise([](T a, T b) { return a > b || std::isnan(b) ? a : b; })},
        {"setp.equ", lanewise([](T a, T b) { return !(a < b || a > b); })},
        {"setp.neu", lanewise([](T a, T b) { return a != b; })},
        {"setp.ltu", lanewise([](T a, T b) { return !(a >= b); })},
        {"setp.leu", lanewise([](T a, T b) { return !(a > b); })},
        {"setp.gtu", lanewise([](T a, T b) { return !(a <= b); })},
        {"setp.geu", lanewise([](T a, T b) { return !(a < b); })},
        {"setp.nan", lanewise([](T a, T b) { return std::isunordered(a, b); })},
        {"setp.num", lanewise([](T a, T b) { return !std::isunordered(a, b); })},
    };
    all.merge(comparisons<T>());
    all.merge(real_conversions<T>());
    return all;
}

/* The two coarse approximations have only the upper word of a double, which Newton's method then refines. */
table doubles()
{
    table all = {
        {"rcp.approx.ftz", lanewise([](double a) { return to_bits(1 / a) >> 32 << 32; })},
        {"rsqrt.approx.ftz", lanewise([](double a) { return to_bits(1 / std::sqrt(a)) >> 32 << 32; })},
        {"cvt.rn.f32", lanewise([](double a) { return (float)a; })},
    };
    all.merge(reals<double>());
    return all;
}

table floats()
{
    table all = {
        {"rcp.approx.ftz", lanewise([](float a) { return 1 / a; })},
        {"ex2.approx.ftz", lanewise([](float a) { return std::exp2(a); })},
        {"lg2.approx.ftz", lanewise([](float a) { return std::log2(a); })},
        {"cvt.f64", lanewise([](float a) { return (double)a; })},
    };
    all.merge(reals<float>());
    return all;
}

template <class T> table integer_conversions()
{
    const arithmetic extend = lanewise([](T a) { return a; });
    return {
        {"cvt.s64", extend},
        {"cvt.u64", extend},
        {"cvt.s32", lanewise([](T a) { return (int32_t)a; })},
        {"cvt.u32", lanewise([](T a) { return (u32)a; })},
        {"cvt.s16", lanewise([](T a) { return (int16_t)a; })},
        {"cvt.u16", lanewise([](T a) { return (uint16_t)a; })},
        {"cvt.rn.f64", lanewise([](T a) { return (double)a; })},
        {"cvt.rn.f32", lanewise([](T a) { return (float)a; })},
    };
}

/* The low bits of a sum or a product depend on neither the sign nor the width. */
table modular_arithmetic()
{
    return {
        {"add", lanewise([](u64 a, u64 b) { return a + b; })},
        {"sub", lanewise([](u64 a, u64 b) { return a - b; })},
        {"neg", lanewise([](u64 a) { return -a; })},
        {"mul.lo", lanewise([](u64 a, u64 b) { return a * b; })},
        {"mad.lo", lanewise([](u64 a, u64 b, u64 c) { return a * b + c; })},
        {"shl", lanewise([](u64 a, u32 count) { return count < 64 ? a << count : 0; })},
        {"bfi", lanewise([](u64 field, u64 into, uint8_t start, uint8_t length) {
             const u64 ones = length < 64 ? ((u64)1 << length) - 1 : ~(u64)0;
             return start < 64 ? (into & ~(ones << start)) | (field & ones) << start : into;
         })},
    };
}

/* PTX leaves the result of a division by zero unspecified. */
template <class T> table integers()
{
    constexpr bool is_signed = std::is_signed_v<T>;
    using wide = std::conditional_t<is_signed, int64_t, u64>;
    using product =
        std::conditional_t<sizeof(T) < 8, wide, std::conditional_t<is_signed, __int128_t, __uint128_t>>;
    using bits = std::make_unsigned_t<T>;
    table all = {
        {"mul.wide", lanewise([](T a, T b) { return (u64)a * (u64)b; })},
        {"mad.wide", lanewise([](T a, T b, u64 c) { return (u64)a * (u64)b + c; })},
        {"mul.hi", lanewise([](T a, T b) { return (T)((product)a * (product)b >> 8 * sizeof(T)); })},
        {"div", lanewise([](T a, T b) {
             return b == 0 ? (T)-1 : is_signed && b == (T)-1 ? (T) - (u64)a : (T)(a / b);
         })},
        {"rem", lanewise([](T a, T b) {
             return b == 0 ? (T)-1 : is_signed && b == (T)-1 ? (T)0 : (T)(a % b);
         })},
        {"abs", lanewise([](T a) { return a > 0 ? (u64)a : -(u64)a; })},
        {"min", lanewise([](T a, T b) { return a < b ? a : b; })},
        {"max", lanewise([](T a, T b) { return a > b ? a : b; })},
        {"shr", lanewise([](T a, u32 count) { return count < 64 ? (wide)a >> count : (wide)a >> 63 >> 1; })},
        {"clz", lanewise([](bits a) { return std::countl_zero(a); })},
        {"bfind.shiftamt", lanewise([](bits a) { return a ? std::countl_zero(a) : -1; })},
        {"brev", lanewise([](bits a) {
             bits reversed = 0;
             for (size_t bit = 0; bit < 8 * sizeof a; bit++, a >>= 1)
                 reversed = (bits)(reversed << 1 | (a & 1U));
             return reversed;
         })},
        {"popc", lanewise([](bits a) { return std::popcount(a); })},
    };
    all.merge(modular_arithmetic());
    all.merge(comparisons<T>());
    all.merge(integer_conversions<T>());
    return all;
}

/* Each nibble of the selector picks one of eight bytes, or with its top bit that byte's sign. */
u32 permuted_bytes(u32 low, u32 high, u32 selector)
{
    u32 result = 0;
    for (int place = 0; place < 4; place++, selector >>= 4) {
        const auto byte = (int8_t)(((u64)high << 32 | low) >> 8 * (selector & 7));
        result |= (u32)(uint8_t)(selector & 8 ? byte >> 7 : byte) << 8 * place;
    }
    return result;
}

table words()
{
    const arithmetic add_with_carry = lanewise([](u32 a, u32 b, bool carry) { return (u64)a + b + carry; });
    const arithmetic subtract_with_borrow =
        lanewise([](u32 a, u32 b, bool borrow) { return (u64)a - b - borrow; });
    const arithmetic high_with_carry =
        lanewise([](u32 a, u32 b, u32 c, bool carry) { return ((u64)a * b >> 32) + c + carry; });
    table all = {
        {"add.cc", lanewise([](u32 a, u32 b) { return (u64)a + b; })},
        {"addc", add_with_carry},
        {"addc.cc", add_with_carry},
        {"sub.cc", lanewise([](u32 a, u32 b) { return (u64)a - b; })},
        {"subc", subtract_with_borrow},
        {"subc.cc", subtract_with_borrow},
        {"mad.lo.cc", lanewise([](u32 a, u32 b, u32 c) { return (u64)(u32)(a * b) + c; })},
        {"madc.lo.cc",
         lanewise([](u32 a, u32 b, u32 c, bool carry) { return (u64)(u32)(a * b) + c + carry; })},
        {"madc.hi", high_with_carry},
        {"madc.hi.cc", high_with_carry},
        {"prmt", lanewise([](u32 a, u32 b, u32 selector) { return permuted_bytes(a, b, selector); })},
        {"shf.l.wrap",
         lanewise([](u32 low, u32 high, u32 count) { return ((u64)high << 32 | low) << count % 32 >> 32; })},
        {"shf.r.wrap",
         lanewise([](u32 low, u32 high, u32 count) { return ((u64)high << 32 | low) >> count % 32; })},
    };
    all.merge(integers<u32>());
    return all;
}

template <space which> table address_conversions(std::string_view to_generic, std::string_view from_generic)
{
    return {
        {to_generic, lanewise([](u64 address) { return address + window_of(which); })},
        {from_generic, lanewise([](u64 address) { return address - window_of(which); })},
    };
}

table double_words()
{
    table all = integers<u64>();
    all.merge(address_conversions<space::global>("cvta.global", "cvta.to.global"));
    all.merge(address_conversions<space::shared>("cvta.shared", "cvta.to.shared"));
    all.merge(address_conversions<space::local>("cvta.local", "cvta.to.local"));
    all.merge(address_conversions<space::parameter>("cvta.param", "cvta.to.param"));
    return all;
}

std::map<std::string_view, table> tables_by_type()
{
    std::map<std::string_view, table> tables = {
        {"pred", {}},
        {"f64", doubles()},
        {"f32", floats()},
        {"s64", integers<int64_t>()},
        {"s32", integers<int32_t>()},
        {"s16", integers<int16_t>()},
        {"s8", integer_conversions<int8_t>()},
        {"u64", double_words()},
        {"u32", words()},
        {"u16", integers<uint16_t>()},
        {"u8", integer_conversions<uint8_t>()},
    };
    for (auto &[type, opcodes] : tables)
        opcodes.merge(any_type());
    tables["b64"] = tables["u64"];
    tables["b32"] = tables["u32"];
    tables["b16"] = tables["u16"];
    return tables;
}

} // namespace

arithmetic find_arithmetic(std::string_view opcode)
{
    static const std::map<std::string_view, table> tables = tables_by_type();
    const size_t dot = opcode.rfind('.');
    const auto opcodes = tables.find(opcode.substr(dot + 1));
    if (opcodes == tables.end())
        return {};
    const auto found = opcodes->second.find(opcode.substr(0, dot));
    return found == opcodes->second.end() ? arithmetic() : found->second;
}

} // namespace ptx
