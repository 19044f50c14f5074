/* pair.h: two particles that collide, as a pair op sees them, and their centre-of-mass frame. Masses are in
 * m_e, momenta in m_e c, charges in e, and lengths in m. */
#pragma once
#include "rapidity/physics/pic/push.h"

/* A pair op gets up to this many rp_particle_pair at once. A CPU takes each stage of its work for all of them
 * in turn, so that their square roots and divisions overlap. */
enum { RP_PAIR_BATCH = RP_LANES > 1 ? 16 : 1 };

typedef struct {
    rp_vec3 u[2];
    rp_real charges; /* |q1 q2| */
    rp_real density; /* 1/m^3 of the partners that each particle stands for */
    rp_real b_max;   /* the largest impact parameter: the cell's Debye length, or its ion spacing */
    rp_real largest_cross_section;          /* m^2: that at which the mean free path equals the spacing */
    rp_real polar_variate, azimuth_variate; /* uniform in (0, 1) */
} rp_particle_pair;

/* A pair in its centre-of-mass frame. */
typedef struct {
    rp_vec3 total;       /* the momentum of both, in the lab */
    rp_vec3 momentum;    /* that of the first, in this frame */
    rp_real energies[2]; /* in the lab */
    rp_real mass;        /* the invariant mass */
    rp_real excess;      /* the gamma of one in the other's frame, less 1 */
} rp_pair_frame;

/* The formulas avoid cancellation, both for slow particles and for fast ones that move together. */
RP_HD rp_pair_frame rp_frame_of_pair(const rp_vec3 u[2], const double mass[2])
{
    const rp_real gammas[2] = {rp_gamma(u[0]), rp_gamma(u[1])};
    const rp_vec3 apart = rp_add(u[0], rp_scale(rp_splat(-1.0), u[1]));
    const rp_real gamma_apart = rp_dot(apart, rp_add(u[0], u[1])) / (gammas[0] + gammas[1]);
    rp_pair_frame frame;
    frame.excess = rp_larger(0.5 * (rp_dot(apart, apart) - gamma_apart * gamma_apart), rp_splat(0.0));
    frame.mass = rp_sqrt((mass[0] + mass[1]) * (mass[0] + mass[1]) + 2.0 * mass[0] * mass[1] * frame.excess);
    frame.total = rp_add(rp_scale(rp_splat(mass[0]), u[0]), rp_scale(rp_splat(mass[1]), u[1]));
    rp_real sums[2]; /* each particle's gamma in the lab plus that in this frame, times the pair's mass */
    RP_UNROLLED(i, 2) {
        frame.energies[i] = mass[i] * gammas[i];
        sums[i] = gammas[i] * frame.mass + mass[0] + mass[1] + mass[1 - i] * frame.excess;
    }
    const rp_real scale =
        mass[0] * mass[1] / (frame.mass * (frame.energies[0] + frame.energies[1] + frame.mass));
    frame.momentum = rp_add(rp_scale(scale * sums[1], u[0]), rp_scale(-scale * sums[0], u[1]));
    return frame;
}

/* Boosts a change of momentum from the pair's frame, in which it must leave the energy as it is, to the lab.
 */
RP_HD rp_vec3 rp_change_in_lab(const rp_pair_frame *frame, rp_vec3 change)
{
    const rp_real energy = frame->energies[0] + frame->energies[1];
    return rp_add(change, rp_scale(rp_dot(frame->total, change) / (frame->mass * (energy + frame->mass)),
                                   frame->total));
}
