/* complex.h: complex numbers that both C and CUDA C++ compile, and that vectorise. */
#pragma once
#include "rapidity/base.h"

typedef struct {
    double re, im;
} rp_complex;

RP_HD rp_complex rp_complex_of(double re, double im)
{
    const rp_complex number = {re, im};
    return number;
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

RP_HD rp_complex rp_scaled(double factor, rp_complex a)
{
    return rp_complex_of(factor * a.re, factor * a.im);
}

/* x a + y b */
RP_HD rp_complex rp_mix(double x, rp_complex a, double y, rp_complex b)
{
    return rp_plus(rp_scaled(x, a), rp_scaled(y, b));
}
