/* radiation.h: classical radiation reaction, and the push of a species that takes it apart from its move. */
#pragma once
#include "rapidity/physics/push.h"

/* Landau and Lifshitz's force without the derivatives of the fields (Tamburini et al., New J. Phys. 12,
 * 123005, 2010). With the half-step kicks e and b of a step dt, u changes by (8/3) r / (c dt) times this,
 * where r is the particle's classical radius. */
RP_HD rp_vec3 rp_radiation_force(rp_vec3 u, rp_vec3 e, rp_vec3 b)
{
    const rp_real gamma_squared = 1.0 + rp_dot(u, u);
    const rp_vec3 beta = rp_scale(1.0 / rp_sqrt(gamma_squared), u), lorentz = rp_add(e, rp_cross(beta, b));
    const rp_real work = rp_dot(beta, e), drag = gamma_squared * (rp_dot(lorentz, lorentz) - work * work);
    return rp_add(rp_add(rp_cross(lorentz, b), rp_scale(work, e)), rp_scale(-drag, beta));
}

/* `radiation` is that factor, or 0. The force is taken at the mean of the momenta before and after. */
RP_HD rp_vec3 rp_push_and_radiate(rp_pusher pusher, rp_push_part part, double radiation, rp_vec3 u, rp_vec3 e,
                                  rp_vec3 b)
{
    const rp_vec3 pushed = part == RP_WHOLE_PUSH   ? rp_push(pusher, u, e, b)
                           : part == RP_FIRST_HALF ? rp_push_first_half(pusher, u, e, b)
                                                   : rp_push_second_half(pusher, u, e, b);
    if (radiation == 0.0)
        return pushed;
    const rp_vec3 force = rp_radiation_force(rp_scale(rp_splat(0.5), rp_add(u, pushed)), e, b);
    return rp_add(pushed, rp_scale(rp_splat(part == RP_WHOLE_PUSH ? radiation : 0.5 * radiation), force));
}
