/* elementary.h: functions of an rp_real in double precision. Vectors take SLEEF's. */
#pragma once
#include "rapidity/math/real.h"

#ifdef RP_VECTORISED
#include "rapidity/math/sleef_names.h"
#endif

#if defined(RP_VECTORISED) && defined(RP_SLEEF)
#define RP_IN_LANES(name, accuracy, value) (value) = RP_SLEEF(name, accuracy)(value)
#else
#define RP_IN_LANES(name, accuracy, value)                                                                   \
    RP_UNROLLED(lane, RP_LANES)                                                                              \
    RP_LANE(value, lane) = name(RP_LANE(value, lane))
#endif

RP_HD rp_real rp_exp(rp_real value)
{
    RP_IN_LANES(exp, u10, value);
    return value;
}

RP_HD rp_real rp_log(rp_real value)
{
    RP_IN_LANES(log, u35, value);
    return value;
}

RP_HD rp_real rp_erfc(rp_real value)
{
    RP_IN_LANES(erfc, u15, value);
    return value;
}

typedef struct {
    rp_real cosine, sine;
} rp_phasor;

/* SLEEF finds both in the time of one. */
RP_HD rp_phasor rp_phasor_of(rp_real angle)
{
#if defined(RP_VECTORISED) && defined(RP_SLEEF)
    const __auto_type both = RP_SLEEF(sincos, u35)(angle);
    const rp_phasor phasor = {both.y, both.x};
#else
    double cosines[RP_LANES], sines[RP_LANES];
    for (int lane = 0; lane < RP_LANES; lane++) {
        cosines[lane] = cos(RP_LANE(angle, lane));
        sines[lane] = sin(RP_LANE(angle, lane));
    }
    const rp_phasor phasor = {rp_load_lanes(cosines), rp_load_lanes(sines)};
#endif
    return phasor;
}
