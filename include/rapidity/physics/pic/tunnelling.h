/* tunnelling.h: field ionisation at the rate of Ammosov, Delone and Krainov, for a static field and m = 0, in
 * the form of Chen et al. (J. Comput. Phys. 236, 220, 2013). Fields are in the kernels' units. */
#pragma once
#include "rapidity/physics/pic/push.h"
#include "rapidity/random.h"

/* In a field E of its rest frame, an ion expects exp(scale + power ln E - barrier / E + a E^2 + b E)
 * ionisations per step of proper time. The last two terms are an empirical correction. */
typedef struct rp_tunnelling {
    double scale, power, barrier, a, b;
    double
        least_square; /* of an E whose chance a random number can tell from 0; infinite for a bare nucleus */
} rp_tunnelling;

typedef struct rp_ionisation {
    const rp_tunnelling *levels; /* from the neutral atom to the bare nucleus */
    int level_count;
    uint64_t seed, draw;
} rp_ionisation;

RP_HD rp_real rp_squared_rest_field(rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    const rp_vec3 force = rp_add(rp_scale(rp_gamma(u), e), rp_cross(u, b));
    return rp_dot(force, force) - rp_dot(u, e) * rp_dot(u, e);
}

RP_HD double rp_log_of_tunnelling(const rp_tunnelling *level, double field)
{
    return level->scale + level->power * log(field) - level->barrier / field +
           (level->a * field + level->b) * field;
}

/* In this step, of an ion whose squared field exceeds its level's least. */
RP_HD bool rp_tunnels(const rp_ionisation *ionisation, const rp_tunnelling *level, double squared_field,
                      double gamma, uint64_t id)
{
    const double expected = exp(rp_log_of_tunnelling(level, sqrt(squared_field))) / gamma;
    const double variate = rp_uniform(ionisation->seed, id, ionisation->draw).value[0];
    return variate < expected && variate < -expm1(-expected);
}
