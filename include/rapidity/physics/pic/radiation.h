/* radiation.h: classical radiation reaction, and the push that includes it. */
#pragma once
#include "rapidity/physics/pic/push.h"

/* The share of the momentum in one step up to which the force is applied explicitly, as in WarpX. */
#define RP_WEAK_RADIATION 0.02

typedef struct {
    rp_vec3 force;
    rp_real rate; /* in the same units, the fastest relative change of u that the force makes */
} rp_reaction;

/* The Landau-Lifshitz force without the derivatives of the fields (Tamburini et al., New J. Phys. 12, 123005,
 * 2010). With the half-step kicks e and b of a step dt, u changes by (8/3) r / (c dt) times this force, where
 * r is the particle's classical radius. */
RP_HD rp_reaction rp_reaction_at(rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    const rp_real gamma_squared = 1.0 + rp_dot(u, u), inverse_gamma = 1.0 / rp_sqrt(gamma_squared);
    const rp_vec3 beta = rp_scale(inverse_gamma, u), lorentz = rp_add(e, rp_cross(beta, b));
    const rp_real work = rp_dot(beta, e), drag = gamma_squared * (rp_dot(lorentz, lorentz) - work * work);
    const rp_reaction reaction = {
        rp_add(rp_add(rp_cross(lorentz, b), rp_scale(work, e)), rp_scale(-drag, beta)),
        inverse_gamma * (rp_larger(drag, rp_splat(0.0)) + rp_dot(e, e) + rp_dot(b, b))};
    return reaction;
}

/* An implicit step, which is exact for a fast particle, whose 1 / gamma grows linearly. `radiation` is
 * negative in the backward half step that starts a run, and u is then at most doubled. */
RP_HD rp_vec3 rp_radiate_strongly(double radiation, rp_vec3 u, rp_reaction reaction)
{
    const rp_real loss = fabs(radiation) * reaction.rate;
    const rp_real divisor = radiation < 0.0 ? rp_larger(1.0 - loss, loss) : 1.0 + loss;
    return rp_add(u, rp_scale(radiation / divisor, reaction.force));
}

/* `changed`, shortened to the length of `u` if it is longer. */
RP_HD rp_vec3 rp_without_gain(rp_vec3 u, rp_vec3 changed)
{
    const rp_real before = rp_dot(u, u), after = rp_dot(changed, changed);
    return rp_scale(rp_select(after > before, rp_sqrt(before / after), rp_splat(1.0)), changed);
}

/* `radiation` is (8/3) r / (c dt), or 0 for none. A weak force is taken at the mean of the momenta before and
 * after the push. Without `is_limited` a strong force is too, and then overshoots and adds energy. With it, a
 * forward step never adds energy, not even by the radiation pressure on a slow particle. */
RP_HD rp_vec3 rp_push_and_radiate(rp_pusher pusher, rp_push_part part, double radiation, bool is_limited,
                                  rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    const rp_vec3 pushed = rp_push_in_part(pusher, part, u, e, b);
    if (radiation == 0.0)
        return pushed;
    const double factor = part == RP_WHOLE_PUSH ? radiation : 0.5 * radiation;
    const rp_reaction midway = rp_reaction_at(rp_scale(rp_splat(0.5), rp_add(u, pushed)), e, b);
    const rp_vec3 weak = rp_add(pushed, rp_scale(rp_splat(factor), midway.force));
    if (!is_limited)
        return weak;
    const rp_reaction at_end = rp_reaction_at(pushed, e, b);
    const rp_mask is_strong = fabs(factor) * rp_larger(midway.rate, at_end.rate) > RP_WEAK_RADIATION;
    const rp_vec3 strong = rp_radiate_strongly(factor, pushed, at_end);
    const rp_vec3 chosen = {rp_select(is_strong, strong.x, weak.x), rp_select(is_strong, strong.y, weak.y),
                            rp_select(is_strong, strong.z, weak.z)};
    return radiation < 0.0 ? chosen : rp_without_gain(pushed, chosen);
}
