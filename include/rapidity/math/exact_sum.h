/* exact_sum.h: a sum of reals whose bits do not depend on the order or the grouping of its terms.
 *
 * Terms are cut into digits at fixed powers of two, and digits are added as integers without carries (after
 * Demmel and Nguyen, IEEE Trans. Comput. 64, 2060, 2015). Only those digits are kept that the largest term
 * spans, so a term loses less than the last bit of the largest. There is room for 2^39 terms. */
#pragma once
#include "rapidity/base.h"

RP_BEGIN_C

enum { RP_SUM_DIGITS = 4 };

/* Starts zeroed. */
typedef struct rp_exact_sum {
    int64_t level; /* the place of the lowest digit */
    int64_t digits[RP_SUM_DIGITS];
} rp_exact_sum;

void rp_exact_sum_add(rp_exact_sum *sum, double term);
void rp_exact_sum_merge(rp_exact_sum *sum, rp_exact_sum other);
/* Drops the digits below `level`. Sums of one level can be added digit by digit. */
void rp_exact_sum_raise(rp_exact_sum *sum, int64_t level);
/* NaN if a term was not finite. */
double rp_exact_sum_value(const rp_exact_sum *sum);

RP_END_C
