/* vectors.h: vectors of (x, y, z) on the host, and the names of axes. */
#pragma once
#include "rapidity/grid.h"
#include "rapidity/math/vec3.h"

#include <math.h>

/* The letter of a grid axis. */
static inline char rp_axis_name(int dims, int axis)
{
    return "xyz"[rp_component_along(dims, axis)];
}

static inline void rp_cross_of(const double a[3], const double b[3], double product[3])
{
    for (int c = 0; c < 3; c++)
        product[c] = a[(c + 1) % 3] * b[(c + 2) % 3] - a[(c + 2) % 3] * b[(c + 1) % 3];
}

static inline double rp_length_of(const double vector[3])
{
    return hypot(hypot(vector[0], vector[1]), vector[2]);
}

/* Returns false if the vector is 0. */
static inline bool rp_normalise(double vector[3])
{
    const double length = rp_length_of(vector);
    for (int c = 0; c < 3; c++)
        vector[c] /= length;
    return length > 0.0;
}
