/* arithmetic.c: compiled with the kernels' options, so that it shows what the compiler has made of theirs. */
#define RP_VECTORISED
#include "arithmetic.h"

#include "rapidity/math/real.h"

#include <fenv.h>

_Static_assert(_Generic(0.1, double
                        : true, default
                        : false),
               "-fsingle-precision-constant would give wrong results.");

/* Hides a value from the compiler, which would otherwise work the tests out exactly. */
static double at_run_time(double value)
{
    const volatile double hidden = value;
    return hidden;
}

static bool is_close(rp_real found, double expected)
{
    return fabs(found[0] - expected) < 1e-13 * fabs(expected);
}

static bool exp_and_log_are_right(void)
{
    const double arguments[] = {0.3, 2.5, 40.0};
    for (int i = 0; i < RP_LENGTH(arguments); i++) {
        const double x = at_run_time(arguments[i]);
        if (!is_close(rp_exp(rp_splat(x)), exp(x)) || !is_close(rp_exp(rp_splat(-x)), exp(-x)) ||
            !is_close(rp_log(rp_splat(x)), log(x)))
            return false;
    }
    return true;
}

const char *rp_arithmetic_fault(void)
{
    if (fegetround() != FE_TONEAREST)
        return "results are not rounded to the nearest number";
    const double not_a_number = at_run_time(NAN), infinity = at_run_time(INFINITY);
    if (!isnan(not_a_number) || isfinite(not_a_number) || isfinite(infinity))
        return "NaNs or infinities go unnoticed";
    if (!exp_and_log_are_right())
        return "the vector exponential or logarithm is wrong";
    if ((at_run_time(0.25) + 0x1p52) - 0x1p52 != 0.0)
        return "sums are reordered";
    if (at_run_time(49.0) / 49.0 != 1.0)
        return "divisions are replaced by products";
    return NULL;
}
