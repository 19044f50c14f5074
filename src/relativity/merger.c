/* merger.c: a post-Newtonian estimate of the merger time. Static functions work in units of total mass. */
#include "merger.h"

#include "rapidity/constants.h"
#include "setup/setup.h"

static const double plunge_speed = 0.5; /* v = (M Omega)^(1/3) at which the inspiral ends */
static const double ringdown = 80.0;    /* the time for a typical remnant's slowest mode to decay by 1000 */

/* Returns the orbital frequency at a separation in ADM coordinates, to 2PN order, for spins along z. */
static double circular_frequency(const rp_puncture holes[2], double separation)
{
    const double nu = holes[0].mass * holes[1].mass, x = 1.0 / separation;
    double spin_orbit = 0.0;
    for (int i = 0; i < 2; i++)
        spin_orbit += holes[i].spin[2] * (1.0 + 0.75 * holes[1 - i].mass / holes[i].mass);
    return x * sqrt(x) *
           (1.0 - 0.5 * (3.0 - nu) * x - spin_orbit * x * sqrt(x) +
            (24.0 + 7.0 * nu + 2.0 * nu * nu) / 16.0 * x * x);
}

/* Returns dv/dt of the TaylorT4 approximant: 3.5PN order without spins, 2.5PN order linear in spin. */
static double speed_rate(const rp_puncture holes[2], double v)
{
    const double nu = holes[0].mass * holes[1].mass, pi2 = RP_PI * RP_PI, euler = 0.5772156649;
    double spin_orbit = 0.0, next_spin_orbit = 0.0;
    for (int i = 0; i < 2; i++) {
        const double own = holes[i].mass, spin = holes[i].spin[2] / own;
        spin_orbit -= spin * (6.25 + 19.0 / 6.0 * own);
        next_spin_orbit +=
            spin * (-809.0 / 84.0 + own * (13795.0 / 1008.0 - own * (527.0 / 24.0 + 79.0 / 6.0 * own)));
    }
    const double terms[] = {
        1.0,
        0.0,
        -743.0 / 336.0 - 2.75 * nu,
        4.0 * RP_PI + spin_orbit,
        34103.0 / 18144.0 + nu * (13661.0 / 2016.0 + 59.0 / 18.0 * nu),
        -RP_PI * (4159.0 / 672.0 + 23.625 * nu) + next_spin_orbit,
        16447322263.0 / 139708800.0 + 16.0 / 3.0 * pi2 - 1712.0 / 105.0 * (euler + log(4.0 * v)) +
            nu * (451.0 / 48.0 * pi2 - 56198689.0 / 217728.0 + nu * (541.0 / 896.0 - 5605.0 / 2592.0 * nu)),
        RP_PI * (-4415.0 / 4032.0 + nu * (358675.0 / 6048.0 + 91495.0 / 1512.0 * nu))};
    double sum = 0.0;
    for (int power = RP_LENGTH(terms) - 1; power >= 0; power--)
        sum = sum * v + terms[power];
    return 6.4 * nu * pow(v, 9.0) * fmax(sum, 0.25); /* the series fails near plunge at high spin */
}

static double inspiral_time(const rp_puncture holes[2], double separation)
{
    enum { INTERVALS = 200 };
    const double first = cbrt(circular_frequency(holes, fmax(separation, 3.0))),
                 step = fmax(0.0, log(plunge_speed / first)) / INTERVALS;
    double time = 0.0;
    for (int i = 0; i < INTERVALS; i++) {
        const double v = first * exp((i + 0.5) * step);
        time += v * step / speed_rate(holes, v);
    }
    return time;
}

/* Returns the Newtonian free-fall time from rest, with offsets fitted to our head-on collision. */
static double fall_time(double separation)
{
    return 0.5 * RP_PI * sqrt(0.5 * pow(separation + 1.5, 3.0)) + 3.0;
}

/* Finds the position of hole b relative to hole a, and b's momentum in the centre-of-mass frame. */
static void relative_motion(const rp_data_config *data, double position[3], double momentum[3])
{
    const rp_puncture *a = &data->punctures[0], *b = &data->punctures[1];
    for (int axis = 0; axis < 3; axis++) {
        position[axis] = b->position[axis] - a->position[axis];
        momentum[axis] =
            (a->horizon_mass * b->momentum[axis] - b->horizon_mass * a->momentum[axis]) / rp_total_mass(data);
    }
}

void rp_orbital_momentum(const rp_data_config *data, double momentum[3])
{
    double position[3], linear[3];
    relative_motion(data, position, linear);
    rp_cross3(position, linear, momentum);
}

/* Places the holes on the x axis with total mass 1, keeping only the spins along the orbital axis. */
static void align_holes(const rp_data_config *data, double separation, rp_puncture holes[2])
{
    const double mass = rp_total_mass(data);
    double axis[3];
    rp_orbital_momentum(data, axis);
    const double length = sqrt(rp_dot3(axis, axis));
    for (int i = 0; i < 2; i++) {
        const double spin =
            length > 0.0 ? rp_dot3(data->punctures[i].spin, axis) / (length * mass * mass) : 0.0;
        holes[i] = (rp_puncture){.mass = data->punctures[i].horizon_mass / mass,
                                 .position = {i == 0 ? separation : 0.0},
                                 .spin = {0.0, 0.0, spin}};
    }
}

/* An eccentric orbit is treated as the Kepler ellipse whose momenta have the same ratios to the circular
 * momentum. Its inspiral is shorter by Peters's factor (1 - e^2)^(7/2). */
double rp_merger_time(const rp_data_config *data)
{
    if (data->puncture_count < 2)
        return INFINITY;
    const double mass = rp_total_mass(data);
    double position[3], momentum[3], circular[3];
    relative_motion(data, position, momentum);
    const double distance = sqrt(rp_dot3(position, position)), separation = distance / mass;
    if (separation < 3.0) { /* inside the last stable orbit, where the PN series fails */
        double orbital[3];
        rp_orbital_momentum(data, orbital);
        const double delay = 9.5 * sqrt(rp_dot3(orbital, orbital)) / (mass * mass); /* fitted to QC-0 */
        return sqrt(rp_dot3(momentum, momentum)) < 0.4 * mass ? mass * (fall_time(separation) + delay)
                                                              : INFINITY;
    }
    rp_puncture holes[2];
    align_holes(data, separation, holes);
    rp_quasi_circular_momentum(&holes[0], &holes[1], circular);
    const double unit = mass * circular[1], speed2 = rp_dot3(momentum, momentum) / (unit * unit),
                 radial = rp_dot3(momentum, position) / (distance * unit);
    if (speed2 >= 2.0)
        return INFINITY;
    const double axis = separation / (2.0 - speed2),
                 one_minus_e2 = fmax(0.0, (speed2 - radial * radial) * (2.0 - speed2));
    const double plunge = 40.0 * one_minus_e2,
                 fall = fall_time(radial > 0.0 ? fmax(separation, 2.0 * axis * radial) : separation);
    return mass * fmax(fall, inspiral_time(holes, axis) * pow(one_minus_e2, 3.5) + plunge);
}

double rp_latest_merger(const rp_data_config *data)
{
    return 2.0 * rp_merger_time(data) + 200.0 * rp_total_mass(data);
}

double rp_ringdown_end(const rp_data_config *data, double merger_time, double radius)
{
    const double mass = rp_total_mass(data);
    return merger_time + radius + mass * (2.0 * log(1.0 + 0.5 * radius / mass) + ringdown);
}
