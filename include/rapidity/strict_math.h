/* strict_math.h: refuses a compiler that was told to break the rules of IEEE 754 arithmetic.
 *
 * The exact sums rely on each sum being rounded as it is written, and the checks for an unstable run rely on
 * NaNs. CMakeLists.txt overrules such options, but a compiler's wrapper may add them after its own. Not every
 * option defines a macro, so src/driver/arithmetic.c also tests the result. */
#pragma once

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) ||               \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "-ffast-math or a part of it is in force, and would give wrong results. See docs/building.md."
#endif

#if defined(__FLT_EVAL_METHOD__) && (__FLT_EVAL_METHOD__ == 2 || __FLT_EVAL_METHOD__ < 0)
#error "Arithmetic with excess precision (-mfpmath=387) would give wrong results. See docs/building.md."
#endif
