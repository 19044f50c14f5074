/* sphere.c: quadrature on a sphere, and spin-weighted spherical harmonics. */
#include "analysis.h"
#include "rapidity/constants.h"

/* Returns a Gauss-Legendre node and finds its weight, by Newton's method on the Legendre polynomial. */
static double gauss_node(int count, int index, double *weight)
{
    double x = cos(RP_PI * (index + 0.75) / (count + 0.5)), slope = 1.0;
    for (int iteration = 0; iteration < 8; iteration++) {
        double before = 1.0, value = x;
        for (int degree = 2; degree <= count; degree++) {
            const double next = ((2 * degree - 1) * x * value - (degree - 1) * before) / degree;
            before = value;
            value = next;
        }
        slope = count * (before - x * value) / (1.0 - x * x);
        x -= value / slope;
    }
    *weight = 2.0 / ((1.0 - x * x) * slope * slope);
    return x;
}

rp_sphere_node *rp_sphere_nodes(rp_pool *pool, int rings)
{
    rp_sphere_node *nodes = rp_allocate_in(pool, INT64_C(2) * rings * rings, sizeof *nodes), *next = nodes;
    for (int ring = 0; ring < rings; ring++) {
        double weight = 0.0;
        const double z = gauss_node(rings, ring, &weight), across = sqrt(1.0 - z * z);
        for (int step = 0; step < 2 * rings; step++) {
            const double phi = RP_PI * (step + 0.5) / rings, x = cos(phi), y = sin(phi);
            *next++ = (rp_sphere_node){acos(z),
                                       phi,
                                       weight * RP_PI / rings,
                                       {{across * x, across * y, z}, {z * x, z * y, -across}, {-y, x, 0.0}}};
        }
    }
    return nodes;
}

static double factorial(int n)
{
    return tgamma(n + 1.0);
}

/* The harmonic is evaluated from the explicit sum for Wigner's d^l_{m,-spin}. */
double rp_harmonic(int spin, int l, int m, double theta)
{
    const int s = -spin;
    if (m < -l || m > l)
        return 0.0;
    double sum = 0.0;
    for (int k = (int)rp_max(0, m - s); k <= rp_min(l + m, l - s); k++)
        sum += (k % 2 ? -1.0 : 1.0) * pow(cos(0.5 * theta), 2 * l + m - s - 2 * k) *
               pow(sin(0.5 * theta), 2 * k + s - m) /
               (factorial(l + m - k) * factorial(l - s - k) * factorial(k) * factorial(k + s - m));
    return (spin % 2 ? -sum : sum) * sqrt((2 * l + 1) / (4.0 * RP_PI) * factorial(l + m) * factorial(l - m) *
                                          factorial(l + s) * factorial(l - s));
}
