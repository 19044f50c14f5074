/* coulomb.h: the small-angle collisions of a pair of particles over a step, as one deflection in the frame of
 * their centre of mass (Perez et al., Phys. Plasmas 19, 083104, 2012; Higginson et al., J. Comput. Phys. 413,
 * 109450, 2020). Masses are in m_e, momenta in m_e c, charges in e, and lengths in m. */
#pragma once
#include "rapidity/math/deflection.h"
#include "rapidity/physics/pic/push.h"

/* One entry of collisions.collision_names, in a step in which it is due. */
typedef struct {
    int species[2];
    double mass[2];
    int passes;
    double light_step;  /* c times the time that a pass stands for */
    double coulomb_log; /* computed for each pair, unless positive */
    bool is_nanbu, is_screened_by_all;
    bool corrects, rescales, sorts_by_weight;
    double energy_fraction, weight_exponent;
    uint64_t salt; /* of its random numbers */
} rp_collision;

typedef struct {
    rp_vec3 u[2];
    rp_real charges;                      /* the product's magnitude */
    rp_real density;                      /* 1/m^3 of the partners that each stands for */
    rp_real b_max, largest_cross_section; /* the first is an impact parameter */
    rp_real polar_variate, azimuth_variate;
} rp_coulomb_pair;

/* Two particles as their centre of mass sees them. */
typedef struct {
    rp_vec3 total;    /* momentum in the lab */
    rp_vec3 momentum; /* of the first */
    rp_real energies[2], mass;
    rp_real excess; /* the gamma of one in the other's frame, less 1 */
} rp_pair_frame;

/* Free of cancellation, for slow particles and for fast ones that move together. */
RP_HD rp_pair_frame rp_frame_of_pair(const rp_vec3 u[2], const double mass[2])
{
    const rp_real gammas[2] = {rp_gamma(u[0]), rp_gamma(u[1])};
    const rp_vec3 apart = rp_add(u[0], rp_scale(rp_splat(-1.0), u[1]));
    const rp_real gamma_apart = rp_dot(apart, rp_add(u[0], u[1])) / (gammas[0] + gammas[1]);
    rp_pair_frame frame;
    frame.excess = rp_larger(0.5 * (rp_dot(apart, apart) - gamma_apart * gamma_apart), rp_splat(0.0));
    frame.mass = rp_sqrt((mass[0] + mass[1]) * (mass[0] + mass[1]) + 2.0 * mass[0] * mass[1] * frame.excess);
    frame.total = rp_add(rp_scale(rp_splat(mass[0]), u[0]), rp_scale(rp_splat(mass[1]), u[1]));
    rp_real sums[2]; /* of its gammas in the two frames, times the pair's mass */
    RP_UNROLLED(i, 2) {
        frame.energies[i] = mass[i] * gammas[i];
        sums[i] = gammas[i] * frame.mass + mass[0] + mass[1] + mass[1 - i] * frame.excess;
    }
    const rp_real scale =
        mass[0] * mass[1] / (frame.mass * (frame.energies[0] + frame.energies[1] + frame.mass));
    frame.momentum = rp_add(rp_scale(scale * sums[1], u[0]), rp_scale(-scale * sums[0], u[1]));
    return frame;
}

/* What a change of momentum in that frame is in the lab, if it leaves the energy there as it is. */
RP_HD rp_vec3 rp_change_in_lab(const rp_pair_frame *frame, rp_vec3 change)
{
    const rp_real energy = frame->energies[0] + frame->energies[1];
    return rp_add(change, rp_scale(rp_dot(frame->total, change) / (frame->mass * (energy + frame->mass)),
                                   frame->total));
}

/* Nanbu's s: the mean of 1 - cos theta is 1 - exp(-s). */
RP_HD rp_real rp_scattering_depth(const rp_collision *collision, const rp_coulomb_pair *pair,
                                  const rp_pair_frame *frame, rp_real momentum, rp_real inverse_momentum)
{
    const rp_real inverse = 1.0 / (frame->mass * frame->energies[0] * frame->energies[1]);
    const rp_real inverse_mass = inverse * frame->energies[0] * frame->energies[1];
    const rp_real right_angle = RP_ELECTRON_RADIUS * collision->mass[0] * collision->mass[1] * pair->charges *
                                (1.0 + frame->excess) * inverse_mass * inverse_momentum *
                                inverse_momentum; /* the impact parameter of one */
    rp_real coulomb_log = rp_splat(collision->coulomb_log);
    if (collision->coulomb_log <= 0.0) {
        const rp_real ratio = pair->b_max / rp_larger(right_angle, 0.5 * RP_ELECTRON_RADIUS /
                                                                       RP_FINE_STRUCTURE * inverse_momentum);
        coulomb_log = rp_larger(0.5 * rp_log(1.0 + ratio * ratio), rp_splat(2.0));
    }
    const rp_real cross_section =
        rp_smaller(4.0 * RP_PI * right_angle * right_angle * coulomb_log, pair->largest_cross_section);
    return cross_section * pair->density * collision->light_step * momentum * frame->mass * frame->mass *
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

/* A collision is worked out in stages. A CPU takes each for several pairs in turn, so that their roots and
 * divisions overlap. */
typedef struct {
    rp_pair_frame frame;
    rp_real momentum, inverse_momentum, turn;
    rp_vec3 gain; /* the momentum that the first gains and the second loses */
} rp_encounter;

RP_HD void rp_find_pair_frame(const rp_collision *collision, const rp_coulomb_pair *pair, rp_encounter *self)
{
    self->frame = rp_frame_of_pair(pair->u, collision->mass);
}

RP_HD void rp_find_pair_momentum(const rp_collision *collision, const rp_coulomb_pair *pair,
                                 rp_encounter *self)
{
    (void)collision;
    (void)pair;
    self->momentum = rp_sqrt(rp_dot(self->frame.momentum, self->frame.momentum));
    self->inverse_momentum = 1.0 / rp_larger(self->momentum, rp_splat(1e-50));
}

/* Without Nanbu's distribution it is Bobylev and Potapenko's (J. Comput. Phys. 246, 123, 2013). */
RP_HD void rp_find_pair_turn(const rp_collision *collision, const rp_coulomb_pair *pair, rp_encounter *self)
{
    const rp_real s =
        rp_scattering_depth(collision, pair, &self->frame, self->momentum, self->inverse_momentum);
    self->turn =
        rp_smaller(rp_larger(collision->is_nanbu ? rp_nanbu_turn(s, pair->polar_variate) : s, rp_splat(0.0)),
                   rp_splat(2.0));
}

RP_HD void rp_find_pair_gain(const rp_collision *collision, const rp_coulomb_pair *pair, rp_encounter *self)
{
    (void)collision;
    const rp_vec3 change = rp_turn_of_unit(rp_scale(self->inverse_momentum, self->frame.momentum), self->turn,
                                           pair->azimuth_variate);
    self->gain = rp_change_in_lab(&self->frame, rp_scale(self->momentum, change));
}

#define RP_ENCOUNTER_STAGES(X)                                                                               \
    X(rp_find_pair_frame) X(rp_find_pair_momentum) X(rp_find_pair_turn) X(rp_find_pair_gain)
