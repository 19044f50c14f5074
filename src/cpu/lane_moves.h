/* lane_moves.h: moving doubles between the lanes of vectors. Compilers make one or two instructions of each.
 */
#pragma once
#include "rapidity/math/real.h"

#if RP_LANES == 8
#define RP_ALL_BUT_LAST(v) (v)[0], (v)[1], (v)[2], (v)[3], (v)[4], (v)[5], (v)[6]
#define RP_ALL_BUT_FIRST(v) (v)[1], (v)[2], (v)[3], (v)[4], (v)[5], (v)[6], (v)[7]
#define RP_BACKWARDS(v) (v)[7], (v)[6], (v)[5], (v)[4], (v)[3], (v)[2], (v)[1], (v)[0]
#elif RP_LANES == 4
#define RP_ALL_BUT_LAST(v) (v)[0], (v)[1], (v)[2]
#define RP_ALL_BUT_FIRST(v) (v)[1], (v)[2], (v)[3]
#define RP_BACKWARDS(v) (v)[3], (v)[2], (v)[1], (v)[0]
#else
#define RP_ALL_BUT_LAST(v) (v)[0]
#define RP_ALL_BUT_FIRST(v) (v)[1]
#define RP_BACKWARDS(v) (v)[1], (v)[0]
#endif

/* The vector that starts one lane before `here`, in a row of vectors. */
RP_HD rp_real rp_one_lane_back(rp_real before, rp_real here)
{
    return (rp_real){before[RP_LANES - 1], RP_ALL_BUT_LAST(here)};
}

RP_HD rp_real rp_one_lane_on(rp_real here, rp_real after)
{
    return (rp_real){RP_ALL_BUT_FIRST(here), after[0]};
}

RP_HD rp_real rp_reversed(rp_real values)
{
    return (rp_real){RP_BACKWARDS(values)};
}
