/* exact_sum.c: sums of reals that do not depend on the order of their terms. */
#include "rapidity/math/exact_sum.h"

#include <math.h>
#include <string.h>

enum { DIGIT_BITS = 24, DIGIT_MASK = (1 << DIGIT_BITS) - 1, LEVEL_NOT_FINITE = 1000 };
/* A double is its significand, as an integer, times 2^(exponent - UNIT_EXPONENT). */
enum { FRACTION_BITS = 52, EXPONENT_MASK = 0x7ff, UNIT_EXPONENT = 1075 };

void rp_exact_sum_raise(rp_exact_sum *sum, int64_t level)
{
    if (level <= sum->level)
        return;
    for (int64_t to = 0, from = level - sum->level; to < RP_SUM_DIGITS; to++, from++)
        sum->digits[to] = from < RP_SUM_DIGITS ? sum->digits[from] : 0;
    sum->level = level;
}

void rp_exact_sum_merge(rp_exact_sum *sum, rp_exact_sum other)
{
    rp_exact_sum_raise(sum, other.level);
    rp_exact_sum_raise(&other, sum->level);
    for (int digit = 0; digit < RP_SUM_DIGITS; digit++)
        sum->digits[digit] += other.digits[digit];
}

void rp_exact_sum_add(rp_exact_sum *sum, double term)
{
    uint64_t bits = 0;
    memcpy(&bits, &term, sizeof bits);
    const uint64_t leading_one = 1ULL << FRACTION_BITS;
    const int64_t stored_exponent = (int64_t)(bits >> FRACTION_BITS & EXPONENT_MASK);
    const int64_t exponent = rp_max(stored_exponent, 1);
    const uint64_t significand = (bits & (leading_one - 1)) | (stored_exponent ? leading_one : 0);

    const int64_t level = isfinite(term) ? exponent / DIGIT_BITS : LEVEL_NOT_FINITE;
    if (level > sum->level)
        rp_exact_sum_raise(sum, level);
    if (sum->level - level >= RP_SUM_DIGITS)
        return;
    /* The significand in units of the sum's lowest digit. */
    __extension__ const unsigned __int128 size =
        (unsigned __int128)significand << exponent % DIGIT_BITS >> (sum->level - level) * DIGIT_BITS;
    const int64_t sign = term < 0.0 ? -1 : 1;
    RP_UNROLLED(digit, RP_SUM_DIGITS)
        sum->digits[digit] += sign * (int64_t)(size >> digit * DIGIT_BITS & DIGIT_MASK);
}

double rp_exact_sum_value(const rp_exact_sum *sum)
{
    if (sum->level == LEVEL_NOT_FINITE)
        return NAN;
    double value = 0.0;
    for (int digit = RP_SUM_DIGITS - 1; digit >= 0; digit--)
        value = value * (1 << DIGIT_BITS) + (double)sum->digits[digit];
    return value == 0.0 ? 0.0 : ldexp(value, (int)sum->level * DIGIT_BITS - UNIT_EXPONENT);
}
