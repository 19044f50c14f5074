/* expression.h: a compiled deck expression, and the stack machine on which either back end evaluates it.
 *
 * The top of the stack lives in a register, and an instruction names its right operand itself where that is
 * a number or a variable, so most instructions touch no memory but their own. */
#pragma once
#include "rapidity/base.h"
#include "rapidity/constants.h"

#include <math.h>

/* One copy of the mathematical library serves all of a kernel's evaluations. */
#ifdef __CUDACC__
#define RP_HD_OUTLINED __host__ __device__ static __attribute__((noinline, unused))
#else
#define RP_HD_OUTLINED static __attribute__((noinline, unused))
#endif

/* The most values that an expression may hold at once. */
enum { RP_EXPRESSION_STACK = 64 };

/* X(opcode, name in a deck, value for the arguments a and b). */
#define RP_UNARY_FUNCTIONS(X)                                                                                \
    X(RP_DO_SQRT, "sqrt", sqrt(a))                                                                           \
    X(RP_DO_EXP, "exp", exp(a))                                                                              \
    X(RP_DO_LOG, "log", log(a))                                                                              \
    X(RP_DO_LOG10, "log10", log10(a))                                                                        \
    X(RP_DO_ABS, "abs", fabs(a))                                                                             \
    X(RP_DO_FLOOR, "floor", floor(a))                                                                        \
    X(RP_DO_CEIL, "ceil", ceil(a))                                                                           \
    X(RP_DO_ERF, "erf", erf(a))                                                                              \
    X(RP_DO_SIN, "sin", sin(a))                                                                              \
    X(RP_DO_COS, "cos", cos(a))                                                                              \
    X(RP_DO_TAN, "tan", tan(a))                                                                              \
    X(RP_DO_ASIN, "asin", asin(a))                                                                           \
    X(RP_DO_ACOS, "acos", acos(a))                                                                           \
    X(RP_DO_ATAN, "atan", atan(a))                                                                           \
    X(RP_DO_SINH, "sinh", sinh(a))                                                                           \
    X(RP_DO_COSH, "cosh", cosh(a))                                                                           \
    X(RP_DO_TANH, "tanh", tanh(a))                                                                           \
    X(RP_DO_ASINH, "asinh", asinh(a))                                                                        \
    X(RP_DO_ACOSH, "acosh", acosh(a))                                                                        \
    X(RP_DO_ATANH, "atanh", atanh(a))                                                                        \
    X(RP_DO_ELLIPTIC_K, "comp_ellint_1", rp_elliptic_integral(1, a))                                         \
    X(RP_DO_ELLIPTIC_E, "comp_ellint_2", rp_elliptic_integral(2, a))

#define RP_BINARY_FUNCTIONS(X)                                                                               \
    X(RP_DO_POWER, "pow", pow(a, b))                                                                         \
    X(RP_DO_MIN, "min", a < b ? a : b)                                                                       \
    X(RP_DO_MAX, "max", a > b ? a : b)                                                                       \
    X(RP_DO_FMOD, "fmod", fmod(a, b))                                                                        \
    X(RP_DO_ATAN2, "atan2", atan2(a, b))                                                                     \
    X(RP_DO_HEAVISIDE, "heaviside", a == 0.0 ? b : (double)!(a < 0.0))                                       \
    X(RP_DO_BESSEL_J, "jn", fabs(a) <= RP_MAX_BESSEL_ORDER ? rp_bessel(1, (int)a, b) : (double)NAN)          \
    X(RP_DO_BESSEL_Y, "yn", fabs(a) <= RP_MAX_BESSEL_ORDER ? rp_bessel(2, (int)a, b) : (double)NAN)

/* The C library's time for a Bessel function grows with its order, so the order is limited. */
#define RP_MAX_BESSEL_ORDER 1000.0

#define RP_FUNCTION_OPCODE(opcode, name, value) opcode,
typedef enum {
    RP_DO_PUSH,
    RP_DO_KEEP,         /* copies the top to its place in the stack, where it serves as a local variable */
    RP_DO_SKIP,         /* `operand` instructions */
    RP_DO_SKIP_IF_ZERO, /* the same if the top, which is dropped, is 0 */
    RP_DO_ADD,
    RP_DO_SUBTRACT,
    RP_DO_MULTIPLY,
    RP_DO_DIVIDE,
    RP_DO_NEGATE,
    RP_DO_WHOLE_POWER, /* to the power of `operand` */
    RP_DO_COMPARE,     /* 1 if the outcome is among `outcomes`, or else 0 */
    RP_DO_CHAIN,       /* the right operand if it is, or else NaN, which fails the chain's next comparison */
    RP_DO_AND,
    RP_DO_OR,
    RP_UNARY_FUNCTIONS(RP_FUNCTION_OPCODE) RP_BINARY_FUNCTIONS(RP_FUNCTION_OPCODE)
} rp_opcode;

/* Where the right operand is. The left one is the top, except with RP_FROM_STACK. */
typedef enum {
    RP_FROM_VALUE,
    RP_FROM_ARGUMENT, /* number `operand` */
    RP_FROM_LOCAL,    /* at `operand` in the stack */
    RP_FROM_STACK,    /* the top; the left operand lies below it */
} rp_operand_source;

enum { RP_LESS = 1, RP_EQUAL = 2, RP_GREATER = 4, RP_UNORDERED = 8 };

typedef struct {
    uint8_t opcode, source, outcomes;
    int operand;
    double value;
} rp_instruction;

/* To use one on a GPU, copy `code` there. A length of 0 means that there is no expression. */
typedef struct {
    const rp_instruction *code;
    int length;
} rp_expression;

/* The complete integral of the first or second kind, by the arithmetic-geometric mean. */
RP_HD double rp_elliptic_integral(int kind, double modulus)
{
    if (fabs(modulus) == 1.0)
        return kind == 1 ? (double)INFINITY : 1.0;
    double a = 1.0, b = sqrt((1.0 - modulus) * (1.0 + modulus));
    double weight = 0.5, deficit = 0.5 * modulus * modulus;
    for (int round = 0; round < 16 && !(a - b <= 1e-15 * a); round++) {
        const double half_gap = 0.5 * (a - b), mean = 0.5 * (a + b);
        b = sqrt(a * b);
        a = mean;
        weight *= 2.0;
        deficit += weight * half_gap * half_gap;
    }
    return RP_PI / (a + b) * (kind == 1 ? 1.0 : 1.0 - deficit);
}

/* The Bessel function of the first or second kind. CUDA's library lacks negative orders, so they are
 * reflected. */
RP_HD double rp_bessel(int kind, int order, double x)
{
    const int size = order < 0 ? -order : order;
    const double value = kind == 1 ? jn(size, x) : yn(size, x);
    return order < 0 && size % 2 == 1 ? -value : value;
}

#define RP_FUNCTION_CASE(opcode, name, value)                                                                \
    case opcode:                                                                                             \
        return (value);

RP_HD_OUTLINED double rp_call_function(int opcode, double a, double b)
{
    switch (opcode) {
        RP_UNARY_FUNCTIONS(RP_FUNCTION_CASE)
        RP_BINARY_FUNCTIONS(RP_FUNCTION_CASE)
    default:
        return (double)NAN;
    }
}

RP_HD double rp_whole_power(double base, int exponent)
{
    double power = 1.0;
    for (int rest = exponent < 0 ? -exponent : exponent; rest > 0; rest /= 2) {
        if (rest % 2 == 1)
            power *= base;
        base *= base;
    }
    return exponent < 0 ? 1.0 / power : power;
}

RP_HD bool rp_compare(double left, double right, unsigned outcomes)
{
    const unsigned outcome = (left < right ? (unsigned)RP_LESS : 0U) |
                             (left == right ? (unsigned)RP_EQUAL : 0U) |
                             (left > right ? (unsigned)RP_GREATER : 0U);
    return ((outcome ? outcome : (unsigned)RP_UNORDERED) & outcomes) != 0;
}

RP_HD double rp_operate(const rp_instruction *instruction, double left, double right)
{
    switch (instruction->opcode) {
    case RP_DO_ADD:
        return left + right;
    case RP_DO_SUBTRACT:
        return left - right;
    case RP_DO_MULTIPLY:
        return left * right;
    case RP_DO_DIVIDE:
        return left / right;
    case RP_DO_NEGATE:
        return -left;
    case RP_DO_WHOLE_POWER:
        return rp_whole_power(left, instruction->operand);
    case RP_DO_COMPARE:
        return rp_compare(left, right, instruction->outcomes) ? 1.0 : 0.0;
    case RP_DO_CHAIN:
        return rp_compare(left, right, instruction->outcomes) ? right : (double)NAN;
    case RP_DO_AND:
        return left != 0.0 && right != 0.0 ? 1.0 : 0.0;
    case RP_DO_OR:
        return left != 0.0 || right != 0.0 ? 1.0 : 0.0;
    default:
        return rp_call_function(instruction->opcode, left, right);
    }
}

/* `arguments` are in the order of the key's name, such as x, y, z and t. An empty expression gives 0. */
/* NOLINTBEGIN(clang-analyzer-*): the compiler of expressions keeps the stack balanced and within its size. */
RP_HD double rp_evaluate(rp_expression expression, const double *arguments)
{
    double stack[RP_EXPRESSION_STACK + 1];
    double top = 0.0;
    int depth = 0;
    for (int at = 0; at < expression.length; at++) {
        const rp_instruction *instruction = &expression.code[at];
        double right = instruction->value;
        if (instruction->source == RP_FROM_ARGUMENT) {
            right = arguments[instruction->operand];
        } else if (instruction->source == RP_FROM_LOCAL) {
            right = stack[instruction->operand];
        } else if (instruction->source == RP_FROM_STACK) {
            right = top;
            top = stack[--depth];
        }

        if (instruction->opcode > RP_DO_SKIP_IF_ZERO) {
            top = rp_operate(instruction, top, right);
        } else if (instruction->opcode == RP_DO_PUSH) {
            stack[depth++] = top;
            top = right;
        } else if (instruction->opcode == RP_DO_KEEP) {
            stack[depth] = top;
        } else if (instruction->opcode == RP_DO_SKIP || right == 0.0) {
            at += instruction->operand;
        }
    }
    return top;
}
/* NOLINTEND(clang-analyzer-*) */
