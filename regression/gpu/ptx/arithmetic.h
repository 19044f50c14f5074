/* arithmetic.h: the instructions that work on each lane's registers alone. */
#pragma once
#include "program.h"

namespace ptx
{

struct arithmetic {
    lanewise_operation operation = nullptr; /* null if the opcode is unknown */
    int input_count = 0;
};

/* Takes a whole opcode, such as fma.rn.f64. One that reads the carry flag has it as a last input, and one
 * that sets it leaves it in bit 32 of its result. */
arithmetic find_arithmetic(std::string_view opcode);

template <class Value> Value from_bits(uint64_t bits)
{
    if constexpr (std::is_same_v<Value, double>)
        return std::bit_cast<double>(bits);
    else if constexpr (std::is_same_v<Value, float>)
        return std::bit_cast<float>((uint32_t)bits);
    else if constexpr (std::is_same_v<Value, bool>)
        return bits & 1;
    else
        return (Value)bits;
}

/* A signed integer is extended with its sign, since PTX lets a register be wider than the result. */
template <class Value> uint64_t to_bits(Value value)
{
    if constexpr (std::is_same_v<Value, double>)
        return std::bit_cast<uint64_t>(value);
    else if constexpr (std::is_same_v<Value, float>)
        return std::bit_cast<uint32_t>(value);
    else
        return (uint64_t)value;
}

} // namespace ptx
