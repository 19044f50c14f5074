/* coulomb.h: the pair op of Coulomb collisions. A pair's small-angle collisions over a step become one
 * deflection in its centre-of-mass frame (Perez et al., Phys. Plasmas 19, 083104, 2012; Higginson et al., J.
 * Comput. Phys. 413, 109450, 2020). Units are those of pair.h. */
#pragma once
#include "rapidity/math/deflection.h"
#include "rapidity/physics/pic/pair.h"

typedef struct {
    double light_step;  /* c times the time that a pass stands for */
    double coulomb_log; /* it is computed for each pair unless this is positive */
    bool is_nanbu;      /* else the angles are Bobylev and Potapenko's (J. Comput. Phys. 246, 123, 2013) */
} rp_coulomb;

/* Nanbu's scattering parameter s, for which the mean of 1 - cos theta is 1 - exp(-s). */
RP_HD rp_real rp_scattering_depth(const rp_coulomb *coulomb, const double mass[2],
                                  const rp_particle_pair *pair, const rp_pair_frame *frame, rp_real momentum,
                                  rp_real inverse_momentum)
{
    const rp_real inverse = 1.0 / (frame->mass * frame->energies[0] * frame->energies[1]);
    const rp_real inverse_mass = inverse * frame->energies[0] * frame->energies[1];
    /* The impact parameter of a deflection by 90 degrees. */
    const rp_real b_90 = RP_ELECTRON_RADIUS * mass[0] * mass[1] * pair->charges * (1.0 + frame->excess) *
                         inverse_mass * inverse_momentum * inverse_momentum;
    rp_real coulomb_log = rp_splat(coulomb->coulomb_log);
    if (coulomb->coulomb_log <= 0.0) {
        const rp_real ratio =
            pair->b_max / rp_larger(b_90, 0.5 * RP_ELECTRON_RADIUS / RP_FINE_STRUCTURE * inverse_momentum);
        coulomb_log = rp_larger(0.5 * rp_log(1.0 + ratio * ratio), rp_splat(2.0));
    }
    const rp_real cross_section =
        rp_smaller(4.0 * RP_PI * b_90 * b_90 * coulomb_log, pair->largest_cross_section);
    return cross_section * pair->density * coulomb->light_step * momentum * frame->mass * frame->mass *
           inverse;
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

/* What one stage of the op hands to the next. */
typedef struct {
    rp_pair_frame frame;
    rp_real momentum, inverse_momentum; /* in that frame */
    rp_real turn;                       /* 1 - cos theta */
} rp_encounter;

RP_HD rp_real rp_coulomb_turn(const rp_coulomb *coulomb, const double mass[2], const rp_particle_pair *pair,
                              const rp_encounter *encounter)
{
    const rp_real s = rp_scattering_depth(coulomb, mass, pair, &encounter->frame, encounter->momentum,
                                          encounter->inverse_momentum);
    const rp_real turn = coulomb->is_nanbu ? rp_nanbu_turn(s, pair->polar_variate) : s;
    return rp_smaller(rp_larger(turn, rp_splat(0.0)), rp_splat(2.0));
}

RP_HD void rp_scatter_coulomb(const rp_coulomb *coulomb, const double mass[2], const rp_particle_pair *pairs,
                              int count, rp_vec3 *transfers)
{
    rp_encounter encounters[RP_PAIR_BATCH];
    for (int n = 0; n < count; n++)
        encounters[n].frame = rp_frame_of_pair(pairs[n].u, mass);
    for (int n = 0; n < count; n++) {
        rp_encounter *one = &encounters[n];
        one->momentum = rp_sqrt(rp_dot(one->frame.momentum, one->frame.momentum));
        one->inverse_momentum = 1.0 / rp_larger(one->momentum, rp_splat(1e-50));
    }
    for (int n = 0; n < count; n++)
        encounters[n].turn = rp_coulomb_turn(coulomb, mass, &pairs[n], &encounters[n]);
    for (int n = 0; n < count; n++) {
        const rp_encounter *one = &encounters[n];
        const rp_vec3 change = rp_turn_of_unit(rp_scale(one->inverse_momentum, one->frame.momentum),
                                               one->turn, pairs[n].azimuth_variate);
        transfers[n] = rp_change_in_lab(&one->frame, rp_scale(one->momentum, change));
    }
}
