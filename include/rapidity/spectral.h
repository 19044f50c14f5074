/* spectral.h: transforms of dense arrays, and pointwise work on them, as a table that each back end fills. */
#pragma once
#include "rapidity/constants.h"
#include "rapidity/device.h"

#include <math.h>

RP_BEGIN_C

/* The real modes of the second difference along an axis. Between walls, point j and mode k meet in the sine
 * or cosine of pi (j + first_point) (k + first_mode) / cells; each of the two is 0, 1/2 or 1. A periodic axis
 * has Hartley's modes, cos + sin, and both are 0. */
typedef struct {
    bool is_periodic, is_sine;
    double first_point, first_mode;
    int64_t cells;
} rp_basis;

/* Of `count` arrays that follow each other without gaps, in place, along first_axis <= axis < end_axis.
 * Neither direction is normalised. */
typedef struct {
    int64_t size[3], count;
    int dims; /* of the whole array, of which these may be a slab */
    int first_axis, end_axis;
    /* If not, entries are real, and stay so. A Fourier transform that includes axis 0 is from real entries,
     * in rows of rp_padded_row, to the complex modes 0 .. size[0] / 2. Any other is along the last axis of
     * one array of complex entries. */
    bool is_fourier;
    rp_basis bases[3];
} rp_transform_spec;

typedef struct rp_transform rp_transform;
struct rp_block_op;    /* physics/pic/block_ops.h */
struct rp_mode_arrays; /* physics/pic/mode_ops.h */
struct rp_mode_op;

typedef struct rp_spectral_kernels {
    rp_transform *(*plan)(const rp_transform_spec *spec); /* no size is 0 */
    void (*destroy)(rp_transform *transform);             /* accepts NULL */
    void (*run)(const rp_transform *transform, bool forward, double *data, int components,
                int64_t component_stride);
    /* Only this may read or write Fourier modes, since a back end may leave the last axis of their transform
     * to it. `transform` is the one that includes that axis. */
    void (*apply_to_modes)(const rp_transform *transform, const struct rp_mode_arrays *arrays,
                           const struct rp_mode_op *op);
    void (*apply)(const struct rp_block_op *op);
} rp_spectral_kernels;

RP_END_C

/* In doubles. */
RP_HD int64_t rp_padded_row(int64_t points)
{
    return 2 * (points / 2 + 1);
}

RP_HD int64_t rp_basis_size(rp_basis basis)
{
    if (basis.is_periodic || basis.first_point == 0.5 || basis.first_mode == 0.5)
        return basis.cells;
    return basis.is_sine ? basis.cells - 1 : basis.cells + 1;
}

/* Points and modes change places in the backward transform. */
RP_HD rp_basis rp_inverse_basis(rp_basis basis)
{
    const rp_basis inverse = {basis.is_periodic, basis.is_sine, basis.first_mode, basis.first_point,
                              basis.cells};
    return inverse;
}

/* A line's transform in a real basis is part of a complex Fourier transform of this length. Its input is each
 * point times rp_factor_of_point, and zeros after them. */
RP_HD int64_t rp_basis_period(rp_basis basis)
{
    return (basis.is_periodic ? 1 : 2) * basis.cells;
}

/* A point on a wall is its own mirror image, and so counts once where the others count twice. */
RP_HD void rp_factor_of_point(const rp_basis *basis, int64_t point, double factor[2])
{
    const double place = (double)point + basis->first_point;
    const double weight = basis->is_periodic || place == 0.0 || place == (double)basis->cells ? 1.0 : 2.0;
    const double angle = RP_PI * (double)point * basis->first_mode / (double)basis->cells;
    factor[0] = weight * cos(angle);
    factor[1] = -weight * sin(angle);
}

/* A mode is the sum of the real and the imaginary part of that transform's result, with these weights. */
RP_HD void rp_weights_of_mode(const rp_basis *basis, int64_t mode, double weights[2])
{
    const double angle =
        RP_PI * basis->first_point * ((double)mode + basis->first_mode) / (double)basis->cells;
    weights[0] = basis->is_periodic ? 1.0 : basis->is_sine ? sin(angle) : cos(angle);
    weights[1] = basis->is_periodic ? -1.0 : basis->is_sine ? -cos(angle) : sin(angle);
}

/* The doubles from one entry to the next along an axis; for axis 3, to the next array. */
RP_HD int64_t rp_transform_stride(const rp_transform_spec *spec, int axis)
{
    const int64_t complex_row = spec->first_axis == 0 ? rp_padded_row(spec->size[0]) : 2 * spec->size[0];
    int64_t stride = axis == 0 ? 1 : spec->is_fourier ? complex_row : spec->size[0];
    for (int lower = 1; lower < axis; lower++)
        stride *= spec->size[lower];
    return stride;
}
