/* ionisation_op.h: field ionisation at the rate of Ammosov, Delone and Krainov (ADK), for a static field and
 * m = 0, in the form of Chen et al. (J. Comput. Phys. 236, 220, 2013). Fields are in the kernels' units. */
#pragma once
#include "rapidity/physics/pic/chance.h"
#include "rapidity/physics/pic/particle_ops.h"
#include "rapidity/physics/pic/push.h"

/* An electron's id is its ion's, with the ion's new level above this many bits. */
enum { RP_ION_ID_BITS = 55 };

/* In a field E of its rest frame, an ion expects exp(scale + power ln E - barrier / E + a E^2 + b E)
 * ionisations per step of proper time. The last two terms are an empirical correction. */
typedef struct {
    double scale, power, barrier, a, b;
} rp_adk_rate;

/* The launch's least_squared_fields must keep bare nuclei away from the op. */
typedef struct {
    const rp_adk_rate *rates; /* [ionisation level] in device memory */
    int level_attribute;      /* among the ions' own */
    int product;              /* the electrons' species */
    uint64_t chance_salt;     /* the launch's */
} rp_ionisation;

RP_HD double rp_log_of_adk_rate(const rp_adk_rate *rate, double field)
{
    return rate->scale + rate->power * log(field) - rate->barrier / field +
           (rate->a * field + rate->b) * field;
}

/* An ion loses one electron with the probability 1 - exp(-expected). The electron keeps the ion's position,
 * weight and velocity, so the charge on the grid does not change. */
RP_HD void rp_ionise_particle(const rp_ionisation *ionisation, rp_op_particle *ion)
{
    double *level = &ion->attributes[ionisation->level_attribute];
    const double log_rate = rp_log_of_adk_rate(&ionisation->rates[(int)*level], ion->rest_field);
    const double variate = rp_chance_variate(ion->id, ionisation->chance_salt);
    /* Most rates are below exp(-7) < 0.001, and such ions seldom need the exponentials. */
    if (log_rate < -7.0 && variate > 0.001)
        return;
    const double expected = exp(log_rate) / rp_gamma(rp_vector_of(ion->u));
    /* The first test follows from the second, and is cheaper. */
    if (variate < expected && variate < -expm1(-expected)) {
        *level += 1.0;
        rp_emit_particle(ion, ionisation->product)->id = ion->id ^ (uint64_t)*level << RP_ION_ID_BITS;
    }
}
