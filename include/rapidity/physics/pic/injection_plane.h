/* injection_plane.h: the plane at which a rigid beam starts to feel the fields. */
#pragma once
#include "rapidity/base.h"

#include <math.h>

typedef struct {
    bool exists;
    double z, velocity; /* m at t = 0, and m/s */
    double closing;     /* m by which the beam gains on the plane in a step */
} rp_injection_plane;

RP_HD double rp_injection_plane_z(const rp_injection_plane *plane, double time)
{
    return plane->z + plane->velocity * time;
}

/* The share of a kick that a particle at z gets. For a whole step it is the share of the step that the
 * particle spends past the plane. */
RP_HD double rp_share_past_plane(const rp_injection_plane *plane, double time, double steps, double z)
{
    const double past = z - rp_injection_plane_z(plane, time);
    if (steps == 1.0 && plane->closing > 0.0)
        return fmin(fmax(0.5 + past / plane->closing, 0.0), 1.0);
    return past > 0.0 ? 1.0 : 0.0;
}
