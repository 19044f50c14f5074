/* shells.h: formulas for bound electrons and for the LPM effect. They use no tracks or random numbers. */
#pragma once
#include "rapidity/constants.h"
#include "rapidity/physics/transport/moller_bhabha.h"

#define RP_LPM_ONSET 1.5 /* in Migdal's s; above it the suppression is below 0.3% */

/* The rate per m of the followed vacancies that an electron or positron makes, by the relativistic
 * binary-encounter Bethe model (Kim, Santos and Parente, Phys. Rev. A 62, 052710, 2000). An orbital's kinetic
 * energy is set to its binding energy, and the density effect ends the logarithmic rise. */
RP_HD double rp_impact_rate(const rp_inner_shell *shell, double plasma_energy, double energy)
{
    if (shell->impact_scale == 0.0F || energy <= shell->binding)
        return 0.0;
    const double t = energy / shell->binding, tau = energy / RP_REST_ENERGY,
                 b = shell->binding / RP_REST_ENERGY;
    const double squared_momentum = tau * (tau + 2.0),
                 squared_speed = squared_momentum / (1.0 + squared_momentum),
                 screening = plasma_energy / shell->binding, half = 1.0 + 0.5 * tau;
    const double distant = -log(2.0 * b * (1.0 / squared_momentum + screening * screening)) - squared_speed;
    const double close =
        1.0 - 1.0 / t - (log(t) / (t + 1.0) * (1.0 + 2.0 * tau) - 0.5 * b * b * (t - 1.0)) / (half * half);
    /* For a K shell that model overstates the projectile's acceleration by the nucleus. */
    const double inverse = 1.0 / (squared_speed + 2.0 - 2.0 / ((1.0 + b) * (1.0 + b)));
    return shell->impact_scale * (shell->is_k ? 0.5 * (inverse + 1.0 / squared_speed) : inverse) *
           rp_greater(0.5 * distant * (1.0 - 1.0 / (t * t)) + close, 0.0);
}

/* E' / E of a photon that turns by `turn` on an electron with the momentum p_z = `momentum` m c along the
 * transfer (Ribberfors, Phys. Rev. B 12, 2067, 1975). `free` is E' / E for an electron at rest. It needs
 * |momentum| < 1. */
RP_HD rp_real rp_doppler_share(rp_real free, rp_real turn, rp_real momentum)
{
    const rp_real square = momentum * momentum, a = 1.0 - square * free * free,
                  b = 1.0 - square * free * (1.0 - 2.0 * turn);
    return free / a * (b + rp_sign(momentum) * rp_sqrt(rp_larger(b * b - a * (1.0 - square), rp_splat(0.0))));
}

/* Migdal's cross section (Phys. Rev. 103, 1811, 1956) over Bethe-Heitler's, with the fits of Stanev et al.
 * (Phys. Rev. D 25, 1291, 1982). `square` is s^2 without xi(s), and `dielectric` is 1 + (knee / k)^2. */
RP_HD double rp_lpm_factor(double square, double share, double dielectric, double logarithm)
{
    const double xi = 1.0 + rp_greater(rp_lesser(-0.5 * log(square) / logarithm, 1.0), 0.0),
                 s = sqrt(square / xi) * dielectric;
    if (s > RP_LPM_ONSET)
        return 1.0;
    const double phi =
        1.0 - exp(-6.0 * s * (1.0 + (3.0 - RP_PI) * s) + s * s * s / (0.623 + s * (0.796 + 0.658 * s)));
    const double psi =
        1.0 - exp(-4.0 * s - 8.0 * s * s / (1.0 + s * (3.96 + s * (4.97 + s * (7.5 * s - 0.05)))));
    const double flip = share * share, plain = 2.0 * (1.0 + (1.0 - share) * (1.0 - share));
    return xi * (flip * (3.0 * psi - 2.0 * phi) + plain * phi) / (flip + plain);
}
