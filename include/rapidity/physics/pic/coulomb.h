/* coulomb.h: the pair op of Coulomb collisions. A pair's small-angle collisions over a step become one
 * deflection in its centre-of-mass frame (Perez et al., Phys. Plasmas 19, 083104, 2012; Higginson et al., J.
 * Comput. Phys. 413, 109450, 2020). Units are those of pair.h. */
#pragma once
#include "rapidity/math/deflection.h"
#include "rapidity/math/elementary.h"
#include "rapidity/physics/pic/pair.h"

typedef struct {
    double light_step;  /* c times the time that a pass stands for */
    double coulomb_log; /* it is computed for each pair unless this is positive */
    bool is_nanbu;      /* else the angles are Bobylev and Potapenko's (J. Comput. Phys. 246, 123, 2013) */
} rp_coulomb;

/* What one stage of the op hands to the next. */
typedef struct {
    rp_real momentum, inverse_momentum; /* in the pair's frame */
    rp_real b_90;                       /* the impact parameter of a deflection by 90 degrees */
    rp_real speed; /* the flux of each through the other in the lab, over density and c */
    rp_real coulomb_log;
    rp_real turn; /* 1 - cos theta */
} rp_encounter;

RP_HD void rp_find_approach(const double mass[2], const rp_particle_pair *pair, const rp_pair_frame *frame,
                            rp_encounter *encounter)
{
    const rp_real momentum = rp_larger(encounter->momentum, rp_splat(1e-50));
    const rp_real energies = mass[0] * mass[1] * frame->gammas[0] * frame->gammas[1];
    const rp_real inverse = 1.0 / (frame->mass * energies * momentum); /* one division serves all three */
    encounter->inverse_momentum = inverse * (frame->mass * energies);
    encounter->b_90 = RP_ELECTRON_RADIUS * mass[0] * mass[1] * pair->charges * (1.0 + frame->excess) *
                      energies * (inverse * encounter->inverse_momentum);
    encounter->speed = inverse * (encounter->momentum * momentum * frame->mass * frame->mass);
}

/* The square of the ratio of the largest impact parameter to the least, which is b_90 or half the reduced de
 * Broglie wavelength. */
RP_HD rp_real rp_squared_impact_ratio(const rp_particle_pair *pair, const rp_encounter *encounter)
{
    const rp_real wavelength = RP_ELECTRON_RADIUS / RP_FINE_STRUCTURE * encounter->inverse_momentum;
    const rp_real ratio = pair->b_max / rp_larger(encounter->b_90, 0.5 * wavelength);
    return ratio * ratio;
}

RP_HD void rp_find_coulomb_logs(const rp_coulomb *coulomb, const rp_particle_pair *pairs, int count,
                                rp_encounter *encounters)
{
    const bool is_given = coulomb->coulomb_log > 0.0;
    for (int n = 0; n < count; n++)
        encounters[n].coulomb_log = is_given ? rp_splat(coulomb->coulomb_log)
                                             : 1.0 + rp_squared_impact_ratio(&pairs[n], &encounters[n]);
    for (int n = 0; n < count && !is_given; n++)
        encounters[n].coulomb_log = rp_larger(0.5 * rp_log(encounters[n].coulomb_log), rp_splat(2.0));
}

/* 1 - cos theta, from a distribution exp(A cos theta) (Nanbu, Phys. Rev. E 55, 4642, 1997), with Perez's fit.
 */
RP_HD rp_real rp_nanbu_turn(rp_real s, rp_real variate)
{
    const rp_real fit =
        0.0056958 + s * (0.9560202 + s * (-0.508139 + s * (0.47913906 + s * (-0.12788975 + s * 0.02389567))));
    const rp_real width =
        rp_select(s <= 0.1, s, rp_select(s <= 3.0, fit, rp_exp(rp_smaller(s, rp_splat(12.0))) * (1.0 / 3.0)));
    return -width * rp_log(variate + (1.0 - variate) * rp_exp(-2.0 / rp_larger(width, rp_splat(0.01))));
}

/* The mean of 1 - cos theta is 1 - exp(-s), for Nanbu's scattering parameter s. */
RP_HD rp_real rp_coulomb_turn(const rp_coulomb *coulomb, const rp_particle_pair *pair,
                              const rp_encounter *encounter)
{
    const rp_real cross_section =
        rp_smaller(4.0 * RP_PI * encounter->b_90 * encounter->b_90 * encounter->coulomb_log,
                   pair->largest_cross_section);
    const rp_real s = cross_section * (pair->density * coulomb->light_step * encounter->speed);
    const rp_real turn = coulomb->is_nanbu ? rp_nanbu_turn(s, pair->polar_variate) : s;
    return rp_smaller(rp_larger(turn, rp_splat(0.0)), rp_splat(2.0));
}

RP_HD void rp_scatter_coulomb(const rp_coulomb *coulomb, const double mass[2], const rp_particle_pair *pairs,
                              int count, rp_vec3 *transfers)
{
    rp_pair_frame frames[RP_PAIR_BATCH];
    rp_encounter encounters[RP_PAIR_BATCH];
    rp_find_frames(pairs, mass, count, frames);
    for (int n = 0; n < count; n++)
        encounters[n].momentum = rp_sqrt(rp_dot(frames[n].momentum, frames[n].momentum));
    for (int n = 0; n < count; n++)
        rp_find_approach(mass, &pairs[n], &frames[n], &encounters[n]);
    rp_find_coulomb_logs(coulomb, pairs, count, encounters);
    for (int n = 0; n < count; n++)
        encounters[n].turn = rp_coulomb_turn(coulomb, &pairs[n], &encounters[n]);
    for (int n = 0; n < count; n++)
        transfers[n] = rp_turn_of_unit(rp_scale(encounters[n].inverse_momentum, frames[n].momentum),
                                       encounters[n].turn, pairs[n].azimuth_variate);
    for (int n = 0; n < count; n++)
        transfers[n] = rp_change_in_lab(&frames[n], rp_scale(encounters[n].momentum, transfers[n]));
}
