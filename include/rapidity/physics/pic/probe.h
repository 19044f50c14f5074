/* probe.h: interpolating a field to one place, with a stencil that is chosen at run time. Not for files that
 * define RP_VECTORISED. */
#pragma once
#include "rapidity/physics/pic/components.h"
#include "rapidity/physics/pic/shape.h"

/* Unrolled, the loops below would take a GPU kernel's every register. */
#ifdef __CUDA_ARCH__
#define RP_STENCIL_LOOP _Pragma("unroll 1")
#else
#define RP_STENCIL_LOOP
#endif
/* The same for a loop over the axes, which a CPU should unroll. */
#ifdef __CUDACC__
#define RP_AXIS_LOOP RP_STENCIL_LOOP
#else
#define RP_AXIS_LOOP _Pragma("GCC unroll 3")
#endif

/* `start` is the component at the node from which the stencil is counted; see shape.h. */
RP_HD double rp_interpolate(const double *start, const int stride[3], int dims, int order, rp_gather gather,
                            unsigned staggered, const double fractions[3])
{
#ifndef __CUDACC__
    if (order < 0) /* GCC 16 would otherwise warn of a negative index */
        __builtin_unreachable();
#endif
    double weights[3][RP_MAX_STENCIL] = {{1.0}, {1.0}, {1.0}};
    int points[3] = {1, 1, 1};
    RP_AXIS_LOOP
    for (int axis = 0; axis < dims && axis < 3; axis++) {
        if (staggered >> axis & 1U) {
            rp_staggered_shape(order, gather, fractions[axis], weights[axis]);
            points[axis] = rp_staggered_points(order, gather);
            start += (ptrdiff_t)rp_staggered_first(gather) * stride[axis];
        } else {
            rp_shape(order, fractions[axis], weights[axis]);
            points[axis] = order + 1;
        }
    }
    double sum = 0.0;
    RP_STENCIL_LOOP
    for (int k = 0; k < points[2]; k++)
        for (int j = 0; j < points[1]; j++) {
            const double *row = start + (j * stride[1] + k * stride[2]);
            double line = 0.0;
            RP_STENCIL_LOOP
            for (int i = 0; i < points[0]; i++)
                line += weights[0][i] * row[i];
            sum += weights[2][k] * weights[1][j] * line;
        }
    return sum;
}

typedef struct rp_probe_site {
    int64_t start; /* the index of the node from which the stencil is counted */
    double fractions[3];
} rp_probe_site;

typedef struct rp_probe {
    rp_component components[6]; /* one without values gives 0 */
    int dims, stride[3];
    int order; /* 0 to RP_MAX_ORDER */
    rp_gather gather;
    int64_t count;
    const rp_probe_site *sites;
} rp_probe;

/* One component at one site, where number = 6 * site + component. The sites are in device memory. `dims` and
 * `order` are the probe's, passed apart so that they can be constants. */
RP_HD double rp_probe_value(const rp_probe *probe, int dims, int order, int64_t number)
{
    const rp_probe_site *site = &probe->sites[number / 6];
    const rp_component *component = &probe->components[number % 6];
    if (!component->values)
        return 0.0;
    return rp_interpolate(component->values + site->start, probe->stride, dims, order, probe->gather,
                          component->staggered, site->fractions);
}
