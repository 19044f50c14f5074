/* moller_bhabha.h: electrons and positrons scattering on a free electron, for the tables and samplers. */
#pragma once
#include "rapidity/math/real.h"
#include "rapidity/physics/transport/solids.h"

RP_HD double rp_momentum(double energy)
{
    return sqrt(energy * (energy + 2.0 * RP_REST_ENERGY));
}

/* The turn of a particle that has `part` of the energy after a collision with an electron at rest. */
RP_HD rp_real rp_elastic_turn(rp_real energy, rp_real part)
{
    const rp_real squared_sine =
        2.0 * RP_REST_ENERGY * (energy - part) / (energy * (part + 2.0 * RP_REST_ENERGY));
    return 0.5 * squared_sine / (1.0 + rp_sqrt(rp_larger(1.0 - squared_sine, rp_splat(0.0))));
}

/* Moller's or Bhabha's cross section over Rutherford's, where the target gains a `share` of the energy. */
RP_HD rp_real rp_knock_on_factor(rp_mask is_positron, rp_real gamma, rp_real share)
{
    const rp_real speed = (gamma - 1.0) * (gamma - 1.0) / (gamma * gamma), ratio = share / (1.0 - share);
    const rp_real above = (gamma + 1.0) * (gamma + 1.0), linear = (2.0 * above - 1.0) / (gamma * gamma - 1.0);
    const rp_real higher =
        (3.0 * above + 1.0 - share * (gamma - 1.0) * (2.0 * gamma - share * (gamma - 1.0))) / above;
    return rp_select(is_positron, 1.0 - speed * share * (linear - share * higher),
                     1.0 + ratio * (ratio - 1.0) + speed * (share * share + ratio));
}

/* The largest fraction that the target can gain. Of two electrons, the slower counts as the target. */
RP_HD rp_real rp_largest_share(rp_mask is_positron)
{
    return rp_select(is_positron, rp_splat(1.0), rp_splat(0.5));
}
