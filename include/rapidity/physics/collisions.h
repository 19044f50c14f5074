/* collisions.h: the cross sections of an electron or positron on a free electron, for tables and samplers. */
#pragma once
#include "rapidity/physics/solids.h"

RP_HD double rp_momentum(double energy)
{
    return sqrt(energy * (energy + 2.0 * RP_REST_ENERGY));
}

/* Of one that has `part` of an energy after a collision with an electron at rest. */
RP_HD double rp_elastic_turn(double energy, double part)
{
    const double squared_sine =
        2.0 * RP_REST_ENERGY * (energy - part) / (energy * (part + 2.0 * RP_REST_ENERGY));
    return 0.5 * squared_sine / (1.0 + sqrt(rp_greater(1.0 - squared_sine, 0.0)));
}

/* Moller's or Bhabha's cross section over Rutherford's, where the target gains a `share` of the energy. */
RP_HD double rp_knock_on_factor(bool is_positron, double gamma, double share)
{
    const double speed = (gamma - 1.0) * (gamma - 1.0) / (gamma * gamma);
    if (!is_positron) {
        const double ratio = share / (1.0 - share);
        return 1.0 + ratio * (ratio - 1.0) + speed * (share * share + ratio);
    }
    const double above = (gamma + 1.0) * (gamma + 1.0), linear = (2.0 * above - 1.0) / (gamma * gamma - 1.0);
    const double higher =
        (3.0 * above + 1.0 - share * (gamma - 1.0) * (2.0 * gamma - share * (gamma - 1.0))) / above;
    return 1.0 - speed * share * (linear - share * higher);
}

/* Of the lesser of two electrons, or of any after a positron. */
RP_HD double rp_largest_share(bool is_positron)
{
    return is_positron ? 1.0 : 0.5;
}
