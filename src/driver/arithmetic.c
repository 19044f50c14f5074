/* arithmetic.c: compiled with the kernels' options, so that it shows what the compiler has made of theirs. */
#include "arithmetic.h"

#include "rapidity/base.h"

#include <fenv.h>
#include <math.h>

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

const char *rp_arithmetic_fault(void)
{
    if (fegetround() != FE_TONEAREST)
        return "results are not rounded to the nearest number";
    const double not_a_number = at_run_time(NAN), infinity = at_run_time(INFINITY);
    if (!isnan(not_a_number) || isfinite(not_a_number) || isfinite(infinity))
        return "NaNs or infinities go unnoticed";
    if ((at_run_time(0.25) + 0x1p52) - 0x1p52 != 0.0)
        return "sums are reordered";
    if (at_run_time(49.0) / 49.0 != 1.0)
        return "divisions are replaced by products";
    return NULL;
}
