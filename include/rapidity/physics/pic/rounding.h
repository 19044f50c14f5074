/* rounding.h: keeps the kicks that are too small for a momentum in single precision.
 *
 * Rounding to the nearest float drops the same share of a steady kick in every step. So a sum is rounded to
 * the farther float on a share of the steps that equals its error, in units of the floats' spacing. Those
 * steps are spread evenly, and the error of many kicks stays at a few spacings. */
#pragma once
#include "rapidity/physics/pic/push.h"

/* Returns 1 / (2 t), where the threshold t runs evenly through (0, 1) from step to step, by the golden
 * ratio. */
RP_HD double rp_rounding_gain(int64_t step)
{
    const uint64_t turns = (uint64_t)(step + 1) * 0x9e3779b97f4a7c15U;
    return 0x1p23 / ((double)(turns >> 40) + 0.5);
}

/* As a float, the result is `nearest` or, if the error exceeds t spacings, its neighbour. */
RP_HD rp_real rp_round_without_bias(rp_real nearest, rp_real error, double gain)
{
    const rp_real one_spacing = (rp_scalar)0x1.4p-24 * rp_larger(nearest, -nearest);
    return nearest + rp_smaller(rp_larger((rp_scalar)gain * error, -one_spacing), one_spacing);
}

RP_HD rp_real rp_add_without_bias(rp_real value, rp_real change, double gain)
{
    const rp_real nearest = value + change;
    return rp_round_without_bias(nearest, change - (nearest - value), gain);
}

/* The change of u by rp_push, without the cancellation of subtracting u from the result. */
RP_HD rp_vec3 rp_change_by_push(rp_pusher pusher, rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    const rp_vec3 electric = rp_add(e, e), kicked = rp_add(u, e);
    if (pusher == RP_PUSH_BORIS)
        return rp_add(electric, rp_boris_turn(kicked, b));
    if (pusher == RP_PUSH_HIGUERA_CARY) {
        const rp_vec3 turn = rp_implicit_turn(kicked, b);
        return rp_add(electric, rp_add(turn, turn));
    }
    const rp_vec3 first = rp_add(electric, rp_explicit_turn(u, b));
    return rp_add(first, rp_implicit_turn(rp_add(u, first), b));
}
