/* complex.h: complex numbers that both C and CUDA C++ compile. Where rp_real is a vector, there is one number
 * in each lane. */
#pragma once
#include "rapidity/math/real.h"

typedef struct {
    rp_real re, im;
} rp_complex;

RP_HD rp_complex rp_complex_of(rp_real re, rp_real im)
{
    const rp_complex number = {re, im};
    return number;
}

RP_HD rp_complex rp_complex_splat(double re, double im)
{
    return rp_complex_of(rp_splat(re), rp_splat(im));
}

RP_HD rp_complex rp_conjugate(rp_complex a)
{
    return rp_complex_of(a.re, -a.im);
}

RP_HD rp_complex rp_plus(rp_complex a, rp_complex b)
{
    return rp_complex_of(a.re + b.re, a.im + b.im);
}

RP_HD rp_complex rp_minus(rp_complex a, rp_complex b)
{
    return rp_complex_of(a.re - b.re, a.im - b.im);
}

RP_HD rp_complex rp_times(rp_complex a, rp_complex b)
{
    return rp_complex_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

RP_HD rp_complex rp_scaled(rp_real factor, rp_complex a)
{
    return rp_complex_of(factor * a.re, factor * a.im);
}

/* x a + y b */
RP_HD rp_complex rp_mix(rp_real x, rp_complex a, rp_real y, rp_complex b)
{
    return rp_plus(rp_scaled(x, a), rp_scaled(y, b));
}
