/* gaussian.c: a paraxial Gaussian pulse in the antenna's plane, with chirps in WarpX's convention.
 * docs/lasers.md has the formula. */
#include "antennas.h"

#include <complex.h>

static rp_complex parts_of(double complex value)
{
    return (rp_complex){creal(value), cimag(value)};
}

/* The envelope in time is exp(-rate (delay - tilt s)^2), which is expanded here in powers of s. */
rp_gaussian_pulse rp_gaussian_pulse_at(const rp_laser_config *laser, int dims, double time)
{
    const rp_gaussian_config *pulse = &laser->gaussian;
    const double k = 2.0 * RP_PI / laser->wavelength, focus = pulse->focal_distance;
    const double zeta = pulse->spatial_chirp, beta = pulse->angular_dispersion;
    const double waist_squared = pulse->waist * pulse->waist, delay = time - pulse->peak_time;

    const double complex diffraction = 1.0 + 2.0 * I * focus / (k * waist_squared);
    const double complex radial = 1.0 / (waist_squared * diffraction);
    const double shear = zeta + beta * focus;
    const double complex rate = 1.0 / (pulse->duration * pulse->duration + 4.0 * shear * shear * radial +
                                       2.0 * I * (pulse->temporal_chirp - beta * beta * k * focus));
    const double complex tilt = beta * k + 2.0 * I * (zeta - beta * focus) * radial;
    const double complex on_axis = log(laser->peak_field) - 0.5 * (dims - 1) * clog(diffraction) +
                                   I * (k * RP_LIGHT_SPEED * delay + pulse->phase);
    return (rp_gaussian_pulse){.constant = parts_of(on_axis - rate * delay * delay),
                               .linear = parts_of(2.0 * rate * delay * tilt),
                               .quadratic = parts_of(-rate * tilt * tilt),
                               .radial = parts_of(-radial),
                               .chirp_axis = {pulse->chirp_axis[0], pulse->chirp_axis[1]}};
}

/* On the axis the field's envelope is exp(-Re(rate) delay^2). */
double rp_gaussian_duration(const rp_laser_config *laser)
{
    const double peak = laser->gaussian.peak_time, delay = laser->gaussian.duration;
    return delay / sqrt(rp_gaussian_pulse_at(laser, 1, peak).constant.re -
                        rp_gaussian_pulse_at(laser, 1, peak + delay).constant.re);
}
