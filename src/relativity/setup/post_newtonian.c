/* post_newtonian.c: the momenta of a binary on a slowly shrinking circular orbit, in ADM coordinates. */
#include "rapidity/constants.h"
#include "setup.h"

/* Returns the tangential momentum of Ramos-Buades, Husa and Pratten (arXiv:1810.00036, equation A2), to 3PN
 * order without spins and to 2.5PN order in the spins. */
static double tangential(const rp_puncture *const holes[2], double separation)
{
    const double nu = holes[0]->mass * holes[1]->mass, v = 1.0 / sqrt(separation);
    double spin_orbit = 0.0, next_spin_orbit = 0.0, total[3] = {0.0};
    for (int i = 0; i < 2; i++) {
        const double own = holes[i]->mass, other = holes[1 - i]->mass, along = holes[i]->spin[2] / own;
        spin_orbit -= 0.75 * along * (4.0 * own + 3.0 * other);
        next_spin_orbit -=
            along * (own * own * (72.0 * own + 116.0 * other) + other * other * (60.0 * own + 13.0 * other)) /
            16.0;
        for (int axis = 0; axis < 3; axis++)
            total[axis] += holes[i]->spin[axis] / own;
    }
    const double spin_spin = 0.75 * rp_dot3(total, total) - 2.25 * total[0] * total[0];
    const double terms[] = {1.0,
                            0.0,
                            2.0,
                            spin_orbit,
                            (42.0 - 43.0 * nu) / 16.0 + spin_spin,
                            next_spin_orbit,
                            (480.0 + (163.0 * RP_PI * RP_PI - 4556.0) * nu + 104.0 * nu * nu) / 128.0};
    double sum = 0.0;
    for (int power = RP_LENGTH(terms) - 1; power >= 0; power--)
        sum = sum * v + terms[power];
    return nu * v * sum;
}

/* Returns the radial momentum for the inspiral rate dr/dt of Kidder (gr-qc/9506022), to 1.5PN order. */
static double radial(const rp_puncture *const holes[2], double separation)
{
    const double nu = holes[0]->mass * holes[1]->mass, x = 1.0 / separation;
    double tail = 4.0 * RP_PI;
    for (int i = 0; i < 2; i++)
        tail -= 7.0 / 12.0 * holes[i]->spin[2] * (19.0 + 15.0 * holes[1 - i]->mass / holes[i]->mass);
    const double correction = 3.5 + 0.5 * nu - (1751.0 + 588.0 * nu) / 336.0;
    return -12.8 * nu * nu * x * x * x * (1.0 + correction * x + tail * x * sqrt(x));
}

void rp_quasi_circular_momentum(const rp_puncture *a, const rp_puncture *b, double momentum[3])
{
    const double separation = a->position[0] - b->position[0];
    const rp_puncture *const holes[] = {a, b};
    momentum[0] = radial(holes, separation);
    momentum[1] = tangential(holes, separation);
    momentum[2] = 0.0;
}
