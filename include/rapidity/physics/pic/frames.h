/* frames.h: Lorentz boosts between the lab and a frame that moves along z, and the applied fields in that
 * frame. */
#pragma once
#include "rapidity/constants.h"
#include "rapidity/math/expression.h"

/* A zeroed rp_boost is the identity. With beta negated, a boost leads back to the lab. */
typedef struct {
    double gamma, beta;
} rp_boost;

RP_HD rp_boost rp_back_to_lab(rp_boost boost)
{
    const rp_boost inverse = {boost.gamma, -boost.beta};
    return inverse;
}

/* Boosts the time component and the z component of a four-vector, which must be in the same unit. */
RP_HD void rp_boost_pair(rp_boost boost, double *in_time, double *along_z)
{
    if (boost.beta == 0.0)
        return;
    const double before = *in_time;
    *in_time = boost.gamma * (before - boost.beta * *along_z);
    *along_z = boost.gamma * (*along_z - boost.beta * before);
}

/* Boosts u = gamma v / c. `rest` is the particle's rp_rest_energy. */
RP_HD void rp_boost_momentum(rp_boost boost, double rest, double u[3])
{
    double energy = sqrt(rest * rest + u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
    rp_boost_pair(boost, &energy, &u[2]);
}

/* For a body that moves with the momentum u in the lab: its length along z in the lab, over its length in the
 * frame. */
RP_HD double rp_stretch_of(rp_boost boost, double rest, const double u[3])
{
    const double energy = sqrt(rest * rest + u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
    return boost.beta == 0.0 ? 1.0 : boost.gamma * (1.0 - boost.beta * u[2] / energy);
}

/* Boosts Ex .. Bz. E and c B must be in the same unit. */
RP_HD void rp_boost_fields(rp_boost boost, double fields[6])
{
    rp_boost_pair(boost, &fields[0], &fields[4]);
    rp_boost_pair(rp_back_to_lab(boost), &fields[1], &fields[3]);
}

/* Fields that act on particles beside the grid's: a constant, and unit * function(x, y, z, t) in the lab. */
typedef struct {
    double constant[6];
    rp_expression function[6]; /* of length 0 where there is none */
    double unit[6];
    rp_boost boost;
} rp_applied_fields;

/* The functions' part of Ex .. Bz, at (x, y, z) in m. */
RP_HD void rp_applied_at(const rp_applied_fields *applied, const double position[3], double time,
                         double fields[6])
{
    double event[4] = {position[0], position[1], position[2], time};
    if (applied->boost.beta != 0.0) {
        event[3] *= RP_LIGHT_SPEED;
        rp_boost_pair(rp_back_to_lab(applied->boost), &event[3], &event[2]);
        event[3] /= RP_LIGHT_SPEED;
    }
    for (int c = 0; c < 6; c++)
        fields[c] = applied->unit[c] * rp_evaluate(applied->function[c], event);
    rp_boost_fields(applied->boost, fields);
}
