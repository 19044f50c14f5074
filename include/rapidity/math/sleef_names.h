/* sleef_names.h: RP_SLEEF(exp, u10) is SLEEF's exp with an error of 1.0 ULP, for a vector of doubles of this
 * build. The macro exists only for AVX2 and AVX-512.
 *
 * These are SLEEF's deterministic functions. Its others choose their method by the largest argument in the
 * vector, so a lane's last bit would depend on its neighbours. */
#pragma once
#include "rapidity/math/lanes.h"

#include <sleef.h>

#if RP_DOUBLE_LANES == 8
#define RP_SLEEF(name, accuracy) Sleef_finz_##name##d8_##accuracy##avx512f
#elif defined(__AVX2__) && defined(__FMA__)
#define RP_SLEEF(name, accuracy) Sleef_finz_##name##d4_##accuracy##avx2
#endif
