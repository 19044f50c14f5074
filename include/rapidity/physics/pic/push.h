/* push.h: relativistic momentum pushers.
 *
 * Each advances u = gamma v / c over a step dt, given the fields at the middle of the step as the half-step
 * kicks e = q E dt / (2 m c) and b = q B dt / (2 m). All are second order. */
#pragma once
#include "rapidity/math/vec3.h"

typedef enum { RP_PUSH_BORIS, RP_PUSH_VAY, RP_PUSH_HIGUERA_CARY } rp_pusher;

RP_HD rp_real rp_gamma(rp_vec3 u)
{
    return rp_sqrt(1.0 + rp_dot(u, u));
}

/* The rest energy in units of m c^2. A photon's u is p / (m_e c). Its rest energy is not quite 0, so that a
 * photon with u = 0 stays where it is. */
RP_HD double rp_rest_energy(bool massless)
{
    return !massless ? 1.0 : sizeof(rp_scalar) == sizeof(float) ? 1e-18 : 1e-150;
}

/* gamma, or a photon's |u|. The velocity is c u over it. */
RP_HD rp_real rp_energy(double rest, rp_vec3 u)
{
    return rp_sqrt((rp_scalar)(rest * rest) + rp_dot(u, u));
}

RP_HD rp_real rp_inverse_energy(double rest, rp_vec3 u)
{
    return rp_inverse_sqrt((rp_scalar)(rest * rest) + rp_dot(u, u));
}

/* gamma - 1 or |u|, without cancellation at low speed. */
RP_HD rp_real rp_kinetic_energy(double rest, rp_vec3 u)
{
    return rp_dot(u, u) / ((rp_scalar)rest + rp_energy(rest, u));
}

/* (gamma E + u x B)^2 - (u . E)^2, which for a massive particle is the square of E in its rest frame. */
RP_HD rp_real rp_squared_rest_field(double rest, rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    const rp_vec3 force = rp_add(rp_scale(rp_energy(rest, u), e), rp_cross(u, b));
    return rp_dot(force, force) - rp_dot(u, e) * rp_dot(u, e);
}

/* The change of u by the Boris rotation. The terms are scaled by gamma, so that it takes one root and one
 * division. */
RP_HD rp_vec3 rp_boris_turn(rp_vec3 kicked, rp_vec3 b)
{
    const rp_real gamma_squared = 1.0 + rp_dot(kicked, kicked);
    const rp_vec3 midway = rp_add(rp_scale(rp_sqrt(gamma_squared), kicked), rp_cross(kicked, b));
    const rp_real turn = 2.0 / (gamma_squared + rp_dot(b, b));
    return rp_scale(turn, rp_cross(midway, b));
}

/* Boris (1970). */
RP_HD rp_vec3 rp_push_boris(rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    const rp_vec3 kicked = rp_add(u, e);
    return rp_add(rp_add(kicked, e), rp_boris_turn(kicked, b));
}

/* u x b / gamma(u). */
RP_HD rp_vec3 rp_explicit_turn(rp_vec3 u, rp_vec3 b)
{
    return rp_scale(rp_inverse_energy(1.0, u), rp_cross(u, b));
}

/* v - u, for the v that solves v = u + v x b / gamma(v). The terms are scaled by gamma(v)^2, so that the last
 * root and the division need not wait for one another. */
RP_HD rp_vec3 rp_implicit_turn(rp_vec3 u, rp_vec3 b)
{
    const rp_real b_squared = rp_dot(b, b), along = rp_dot(u, b);
    const rp_real half_sigma = 0.5 * (1.0 + rp_dot(u, u) - b_squared);
    const rp_real gamma_squared = half_sigma + rp_sqrt(half_sigma * half_sigma + (b_squared + along * along));
    const rp_vec3 across = rp_cross(u, b);
    return rp_scale(1.0 / (gamma_squared + b_squared),
                    rp_add(rp_scale(rp_sqrt(gamma_squared), across), rp_cross(across, b)));
}

/* These are the first and second half of the push of Vay, Phys. Plasmas 15, 056701 (2008), which is exact
 * where E + v x B vanishes. */
RP_HD rp_vec3 rp_explicit_half(rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    return rp_add(rp_add(u, e), rp_explicit_turn(u, b));
}

RP_HD rp_vec3 rp_implicit_half(rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    return rp_add(rp_add(u, e), rp_implicit_turn(rp_add(u, e), b));
}

RP_HD rp_vec3 rp_push_vay(rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    return rp_implicit_half(rp_explicit_half(u, e, b), e, b);
}

/* Higuera and Cary, Phys. Plasmas 24, 052104 (2017): keeps both that balance and phase-space volume. It takes
 * the same halves in the other order, and their turns are then equal. */
RP_HD rp_vec3 rp_push_higuera_cary(rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    const rp_vec3 kicked = rp_add(u, e), turn = rp_implicit_turn(kicked, b);
    return rp_add(rp_add(kicked, e), rp_add(turn, turn));
}

RP_HD rp_vec3 rp_push(rp_pusher pusher, rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    if (pusher == RP_PUSH_BORIS)
        return rp_push_boris(u, e, b);
    return pusher == RP_PUSH_VAY ? rp_push_vay(u, e, b) : rp_push_higuera_cary(u, e, b);
}

/* Collisions take place between the two halves of a push, where they do not heat the plasma (Vay et al.,
 * Phys. Rev. E 111, 025306, 2025). RP_NO_PUSH only gathers the fields. */
typedef enum { RP_WHOLE_PUSH, RP_FIRST_HALF, RP_SECOND_HALF, RP_NO_PUSH } rp_push_part;

/* Rotates u by half the angle of the Boris rotation. */
RP_HD rp_vec3 rp_half_rotation(rp_vec3 u, rp_vec3 b)
{
    const rp_real gamma_squared = 1.0 + rp_dot(u, u);
    const rp_real gamma = rp_sqrt(gamma_squared), length = rp_sqrt(gamma_squared + rp_dot(b, b));
    const rp_vec3 midway = rp_add(rp_scale(gamma + length, u), rp_cross(u, b));
    return rp_add(u, rp_scale(1.0 / (length * (gamma + length)), rp_cross(midway, b)));
}

RP_HD rp_vec3 rp_push_first_half(rp_pusher pusher, rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    if (pusher == RP_PUSH_BORIS)
        return rp_half_rotation(rp_add(u, e), b);
    return pusher == RP_PUSH_VAY ? rp_explicit_half(u, e, b) : rp_implicit_half(u, e, b);
}

RP_HD rp_vec3 rp_push_second_half(rp_pusher pusher, rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    if (pusher == RP_PUSH_BORIS)
        return rp_add(rp_half_rotation(u, b), e);
    return pusher == RP_PUSH_VAY ? rp_implicit_half(u, e, b) : rp_explicit_half(u, e, b);
}

RP_HD rp_vec3 rp_push_in_part(rp_pusher pusher, rp_push_part part, rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    if (part == RP_WHOLE_PUSH)
        return rp_push(pusher, u, e, b);
    return part == RP_FIRST_HALF ? rp_push_first_half(pusher, u, e, b) : rp_push_second_half(pusher, u, e, b);
}
