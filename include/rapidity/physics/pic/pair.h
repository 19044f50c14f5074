/* pair.h: two particles that collide, as a pair op sees them, and their centre-of-mass frame. Masses are in
 * m_e, momenta in m_e c, charges in e, and lengths in m. */
#pragma once
#include "rapidity/physics/pic/push.h"

/* A pair op gets up to this many rp_particle_pair at once. A CPU takes each stage of its work for all of them
 * in turn, so that their square roots and divisions overlap. */
enum { RP_PAIR_BATCH = RP_LANES > 1 ? 8 : 1 };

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
    rp_vec3 total;     /* the momentum of both, in the lab */
    rp_vec3 momentum;  /* that of the first, in this frame */
    rp_real gammas[2]; /* in the lab */
    rp_real excess;    /* the gamma of one in the other's frame, less 1 */
    rp_real mass;      /* the invariant mass M */
    rp_real boost;     /* 1 / (M (M + E)), for the energy E of both in the lab */
} rp_pair_frame;

/* A frame is found in these four stages. The formulas avoid cancellation, both for slow particles and for
 * fast ones that move together. */
RP_HD void rp_find_gammas(const rp_vec3 u[2], rp_pair_frame *frame)
{
    RP_UNROLLED(i, 2)
        frame->gammas[i] = rp_gamma(u[i]);
}

RP_HD void rp_find_excess(const rp_vec3 u[2], rp_pair_frame *frame)
{
    const rp_vec3 apart = rp_add(u[0], rp_scale(rp_splat(-1.0), u[1]));
    const rp_real gamma_apart = rp_dot(apart, rp_add(u[0], u[1])) / (frame->gammas[0] + frame->gammas[1]);
    frame->excess = rp_larger(0.5 * (rp_dot(apart, apart) - gamma_apart * gamma_apart), rp_splat(0.0));
}

RP_HD void rp_find_pair_mass(const double mass[2], rp_pair_frame *frame)
{
    frame->mass =
        rp_sqrt((mass[0] + mass[1]) * (mass[0] + mass[1]) + 2.0 * mass[0] * mass[1] * frame->excess);
}

RP_HD rp_real rp_pair_energy(const double mass[2], const rp_pair_frame *frame)
{
    return mass[0] * frame->gammas[0] + mass[1] * frame->gammas[1];
}

RP_HD void rp_find_pair_momenta(const rp_vec3 u[2], const double mass[2], rp_pair_frame *frame)
{
    frame->boost = 1.0 / (frame->mass * (frame->mass + rp_pair_energy(mass, frame)));
    frame->total = rp_add(rp_scale(rp_splat(mass[0]), u[0]), rp_scale(rp_splat(mass[1]), u[1]));
    rp_real sums[2]; /* each particle's gamma in the lab plus that in this frame, times the pair's mass */
    RP_UNROLLED(i, 2)
        sums[i] = frame->gammas[i] * frame->mass + (mass[0] + mass[1]) + mass[1 - i] * frame->excess;
    frame->momentum =
        rp_scale(mass[0] * mass[1] * frame->boost, rp_add(rp_scale(sums[1], u[0]), rp_scale(-sums[0], u[1])));
}

RP_HD void rp_find_frames(const rp_particle_pair *pairs, const double mass[2], int count,
                          rp_pair_frame *frames)
{
    for (int n = 0; n < count; n++)
        rp_find_gammas(pairs[n].u, &frames[n]);
    for (int n = 0; n < count; n++)
        rp_find_excess(pairs[n].u, &frames[n]);
    for (int n = 0; n < count; n++)
        rp_find_pair_mass(mass, &frames[n]);
    for (int n = 0; n < count; n++)
        rp_find_pair_momenta(pairs[n].u, mass, &frames[n]);
}

/* Boosts a change of momentum from the pair's frame, in which it must leave the energy as it is, to the lab.
 */
RP_HD rp_vec3 rp_change_in_lab(const rp_pair_frame *frame, rp_vec3 change)
{
    return rp_add(change, rp_scale(rp_dot(frame->total, change) * frame->boost, frame->total));
}
