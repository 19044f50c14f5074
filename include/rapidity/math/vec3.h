/* vec3.h: vectors of (x, y, z). An rp_vec3 has one in each SIMD lane; see real.h. */
#pragma once
#include "rapidity/math/real.h"

typedef struct {
    rp_real x, y, z;
} rp_vec3;

RP_HD rp_real rp_dot(rp_vec3 a, rp_vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

RP_HD rp_vec3 rp_cross(rp_vec3 a, rp_vec3 b)
{
    const rp_vec3 product = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    return product;
}

RP_HD rp_vec3 rp_add(rp_vec3 a, rp_vec3 b)
{
    const rp_vec3 sum = {a.x + b.x, a.y + b.y, a.z + b.z};
    return sum;
}

RP_HD rp_vec3 rp_scale(rp_real factor, rp_vec3 a)
{
    const rp_vec3 scaled = {factor * a.x, factor * a.y, factor * a.z};
    return scaled;
}

/* The dot product of two plain arrays, which are never SIMD vectors. */
RP_HD double rp_dot3(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

#ifndef RP_VECTORISED
RP_HD rp_vec3 rp_vector_of(const double u[3])
{
    const rp_vec3 vector = {u[0], u[1], u[2]};
    return vector;
}

RP_HD void rp_set_vector(double u[3], rp_vec3 vector)
{
    u[0] = vector.x;
    u[1] = vector.y;
    u[2] = vector.z;
}
#endif
