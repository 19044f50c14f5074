/* block_ops.h: the pointwise operations on dense arrays of real numbers, which either back end launches. */
#pragma once
#include "rapidity/constants.h"
#include "rapidity/grid.h"
#include "rapidity/physics/pic/psatd.h"

#include <math.h>

/* X(kind, function). The function updates the entry (i, j, k), and in its other lanes the next ones of that
 * row. */
#define RP_BLOCK_OPS(X)                                                                                      \
    X(RP_BLOCK_DAMP, rp_block_damp)                                                                          \
    X(RP_BLOCK_INVERT, rp_block_invert)                                                                      \
    X(RP_BLOCK_MULTIPLY, rp_block_multiply)                                                                  \
    X(RP_BLOCK_GREEN, rp_block_green)

#define RP_BLOCK_OP_KIND(kind, function) kind,
typedef enum { RP_BLOCK_OPS(RP_BLOCK_OP_KIND) } rp_block_op_kind;

/* Pointers are to device memory, and NULL where a run has no such thing. */
typedef struct rp_block_op {
    rp_block_op_kind kind;
    int dims, size[3];
    int64_t stride[3], component_stride; /* in doubles */
    double *fields;                      /* Ex .. Bz, F, G; or the one component of an op on scalars */
    const double *axes[3];               /* per grid axis, rows of size[axis] */
    const double *factors;               /* for each entry */
    double scale, coefficient[3];
    double corner[3]; /* of entry 0, in cells */
    /* These are for damping. */
    bool is_split, has_cleaners;
    int8_t parts[RP_MOST_PARTS]; /* the component of each part in a PML, or -1 if it is always zero */
    unsigned staggered[8];       /* bits of (x, y, z) */
} rp_block_op;

RP_HD int64_t rp_entry_of(const rp_block_op *op, int i, int j, int k)
{
    return i + op->size[0] * (j + (int64_t)op->size[1] * k);
}

RP_HD int64_t rp_point_index(const rp_block_op *op, int i, int j, int k)
{
    return i + j * op->stride[1] + k * op->stride[2];
}

RP_HD rp_real rp_axis_value(const rp_block_op *op, int axis, int row, int entry)
{
    const double *value = op->axes[axis] + (int64_t)row * op->size[axis] + entry;
    return axis == 0 ? rp_load_reals(value, op->size[0] - entry) : rp_splat(*value);
}

/* A row of the axes' tables, along (x, y, z). An axis past dims has a table too. */
RP_HD void rp_along_axes(const rp_block_op *op, int row, int i, int j, int k, rp_real along[3])
{
    const rp_real value[3] = {rp_axis_value(op, 0, row, i), rp_axis_value(op, 1, row, j),
                              rp_axis_value(op, 2, row, k)};
    along[0] = op->dims == 1 ? value[1] : value[0];
    along[1] = op->dims == 3 ? value[1] : value[2];
    along[2] = op->dims == 1 ? value[0] : op->dims == 2 ? value[1] : value[2];
}

/* Damps the fields in an absorbing layer. Each axis has a row of factors on the nodes and one between them.
 * If the fields are split, each part is damped along the axis of its own derivative. Otherwise a field is
 * damped along all axes. */
RP_HD void rp_block_damp(const rp_block_op *op, int i, int j, int k)
{
    const int64_t at = rp_point_index(op, i, j, k);
    const int count = op->size[0] - i;
    rp_real on_nodes[3], between[3];
    rp_along_axes(op, 0, i, j, k, on_nodes);
    rp_along_axes(op, 1, i, j, k, between);
    RP_UNROLLED(c, 8) {
        if (c >= 6 && !op->has_cleaners)
            continue;
        rp_real factor[3];
        RP_UNROLLED(a, 3)
            factor[a] = op->staggered[c] >> a & 1U ? between[a] : on_nodes[a];
        double *sum = op->fields + at + c * op->component_stride;
        rp_real first = rp_load_reals(sum, count), further = rp_splat(0.0);
        RP_UNROLLED(third, 2) {
            const int part = c + third * RP_THIRD_PARTS;
            if (!op->is_split || op->parts[part] < 0)
                continue;
            double *values = op->fields + at + op->parts[part] * op->component_stride;
            const rp_real old = rp_load_reals(values, count),
                          damped = old * factor[rp_direction_of_part(part)];
            rp_store_lanes(values, damped, count);
            first -= old;
            further += damped;
        }
        const rp_real of_first =
            op->is_split ? factor[(rp_direction_of_part(c) + 2) % 3] : factor[0] * factor[1] * factor[2];
        rp_store_lanes(sum, first * of_first + further, count);
    }
}

RP_HD void rp_scale_entries(const rp_block_op *op, int i, int j, int k, rp_real factor)
{
    double *values = op->fields + rp_point_index(op, i, j, k);
    rp_store_lanes(values, factor * rp_load_reals(values, op->size[0] - i), op->size[0] - i);
}

/* Divides by the eigenvalue of minus the Laplacian, and drops the constant mode. */
RP_HD void rp_block_invert(const rp_block_op *op, int i, int j, int k)
{
    const rp_real eigenvalue = op->coefficient[0] * rp_axis_value(op, 0, 0, i) +
                               (op->coefficient[1] * op->axes[1][j] + op->coefficient[2] * op->axes[2][k]);
    rp_scale_entries(op, i, j, k, rp_select(eigenvalue > 0.0, op->scale / eigenvalue, rp_splat(0.0)));
}

RP_HD void rp_block_multiply(const rp_block_op *op, int i, int j, int k)
{
    rp_scale_entries(op, i, j, k,
                     op->scale * rp_load_reals(op->factors + rp_entry_of(op, i, j, k), op->size[0] - i));
}

/* A primitive of the free-space Green function along every axis, for cells whose sides are the coefficients
 * (Qiang et al., Phys. Rev. ST Accel. Beams 9, 044204, 2006). No coordinate is 0. */
RP_HD double rp_green_primitive(const rp_block_op *op, int i, int j, int k)
{
    const double r[3] = {(op->corner[0] + i) * op->coefficient[0], (op->corner[1] + j) * op->coefficient[1],
                         (op->corner[2] + k) * op->coefficient[2]};
    double primitive = -0.25 * r[0] * fabs(r[0]);
    if (op->dims == 2) {
        primitive = (r[0] * r[1] * (3.0 - log(r[0] * r[0] + r[1] * r[1])) - r[0] * r[0] * atan(r[1] / r[0]) -
                     r[1] * r[1] * atan(r[0] / r[1])) /
                    (4.0 * RP_PI);
    } else if (op->dims == 3) {
        const double distance = sqrt(r[0] * r[0] + r[1] * r[1] + r[2] * r[2]);
        primitive = 0.0;
        RP_UNROLLED(a, 3) {
            const double b = r[(a + 1) % 3], c = r[(a + 2) % 3];
            primitive += (b * c * asinh(r[a] / sqrt(b * b + c * c)) -
                          0.5 * r[a] * r[a] * atan(b * c / (r[a] * distance))) /
                         (4.0 * RP_PI);
        }
    }
    return primitive;
}

RP_HD void rp_block_green(const rp_block_op *op, int i, int j, int k)
{
    for (int entry = i; entry < i + RP_LANES && entry < op->size[0]; entry++)
        op->fields[rp_point_index(op, entry, j, k)] = rp_green_primitive(op, entry, j, k);
}
