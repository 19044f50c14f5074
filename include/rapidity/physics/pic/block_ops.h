/* block_ops.h: the pointwise operations on dense arrays of modes or points, which either back end launches.
 */
#pragma once
#include "rapidity/constants.h"
#include "rapidity/grid.h"
#include "rapidity/physics/pic/psatd.h"

#include <math.h>

/* X(kind, function). The function updates the entry (i, j, k) of the array that starts at `start`, and in its
 * other lanes the next entries of that row. */
#define RP_BLOCK_OPS(X)                                                                                      \
    X(RP_BLOCK_VACUUM, rp_block_vacuum)                                                                      \
    X(RP_BLOCK_CURRENT, rp_block_current)                                                                    \
    X(RP_BLOCK_GENERAL, rp_block_general)                                                                    \
    X(RP_BLOCK_CORRECT, rp_block_correct)                                                                    \
    X(RP_BLOCK_LAYER, rp_block_layer)                                                                        \
    X(RP_BLOCK_DIVERGENCE, rp_block_divergence)                                                              \
    X(RP_BLOCK_GAUSS_ERROR, rp_block_gauss_error)                                                            \
    X(RP_BLOCK_DAMP, rp_block_damp)                                                                          \
    X(RP_BLOCK_INVERT, rp_block_invert)                                                                      \
    X(RP_BLOCK_MULTIPLY, rp_block_multiply)                                                                  \
    X(RP_BLOCK_GREEN, rp_block_green)

#define RP_BLOCK_OP_KIND(kind, function) kind,
typedef enum { RP_BLOCK_OPS(RP_BLOCK_OP_KIND) } rp_block_op_kind;

/* The rows of a grid axis's table for modes; the complex ones take two each. */
enum {
    RP_AXIS_DERIVATIVE = 0,
    RP_AXIS_TO_CURRENT = 2, /* turns the deposit along this axis into the current */
    RP_AXIS_FILTER = 4,
    RP_AXIS_ROWS,
};

/* Pointers are to device memory, and NULL where a run has no such thing. */
typedef struct rp_block_op {
    rp_block_op_kind kind;
    int dims, size[3];
    int64_t stride[3], count, spacing; /* in doubles: between entries, and between the `count` arrays */
    int64_t component_stride;
    double *fields;           /* Ex .. Bz, F, G; or the one component of an op on scalars */
    double *parts;            /* the further parts of those fields, in a PML */
    double *current, *charge; /* the old charge, then the new */
    const double *axes[3];    /* per grid axis, rows of size[axis] */
    const double *factors;    /* over the entries of one array; see psatd.h */
    double scale, coefficient[3];
    double corner[3]; /* of entry 0, in cells */
    bool cleans_e, cleans_b;
    bool drifts;                      /* the grid moves, and there are complex factors */
    bool has_charge_change;           /* `charge` is only the new charge less the old one */
    int8_t part_slots[RP_MOST_PARTS]; /* where each part is in `parts`, or -1 if it is always zero */
    bool has_gauss_error;             /* `charge` is as rp_block_gauss_error leaves it */
    unsigned staggered[8];            /* for damping: bits of (x, y, z) */
} rp_block_op;

RP_HD int64_t rp_entry_of(const rp_block_op *op, int i, int j, int k)
{
    return i + op->size[0] * (j + (int64_t)op->size[1] * k);
}

RP_HD int64_t rp_mode_index(const rp_block_op *op, int64_t start, int i, int j, int k)
{
    return start + 2 * rp_entry_of(op, i, j, k);
}

RP_HD int64_t rp_point_index(const rp_block_op *op, int64_t start, int i, int j, int k)
{
    return start + i + j * op->stride[1] + k * op->stride[2];
}

RP_HD rp_real rp_axis_value(const rp_block_op *op, int axis, int row, int entry)
{
    const double *value = op->axes[axis] + (int64_t)row * op->size[axis] + entry;
    return axis == 0 ? rp_load_reals(value, op->size[0] - entry) : rp_splat(*value);
}

/* A complex row of the axes' tables, along (x, y, z). An axis past dims has a table too. */
RP_HD rp_mode_vector rp_along_axes(const rp_block_op *op, int row, int i, int j, int k)
{
    const int entry[3] = {i, j, k};
    rp_real parts[2][3];
    RP_UNROLLED(part, 2) {
        rp_real value[3];
        RP_UNROLLED(axis, 3)
            value[axis] = rp_axis_value(op, axis, row + part, entry[axis]);
        parts[part][0] = op->dims == 1 ? value[1] : value[0];
        parts[part][1] = op->dims == 3 ? value[1] : value[2];
        parts[part][2] = op->dims == 1 ? value[0] : op->dims == 2 ? value[1] : value[2];
    }
    rp_mode_vector vector;
    RP_UNROLLED(c, 3)
        vector.c[c] = rp_complex_of(parts[0][c], parts[1][c]);
    return vector;
}

RP_HD rp_mode_view rp_view_of_mode(const rp_block_op *op, int i, int j, int k)
{
    rp_mode_view mode;
    mode.up = rp_along_axes(op, RP_AXIS_DERIVATIVE, i, j, k);
    RP_UNROLLED(c, 3)
        mode.down.c[c] = rp_complex_of(-mode.up.c[c].re, mode.up.c[c].im);
    mode.factors = op->factors + rp_entry_of(op, i, j, k);
    mode.factor_stride = rp_entry_of(op, 0, 0, op->size[2]);
    mode.component_stride = op->component_stride;
    mode.part_slots = op->part_slots;
    mode.scale = op->scale;
    mode.count = op->size[0] - i;
    mode.drifts = op->drifts;
    return mode;
}

RP_HD void rp_block_at_rest(const rp_block_op *op, bool has_current, int64_t start, int i, int j, int k)
{
    const rp_mode_view mode = rp_view_of_mode(op, i, j, k);
    const int64_t at = rp_mode_index(op, start, i, j, k);
    rp_mode_vector e = rp_load_vector(&mode, op->fields + at, 0),
                   b = rp_load_vector(&mode, op->fields + at, 3);
    rp_advance_mode(&mode, has_current, has_current ? op->current + at : op->fields, &e, &b);
    RP_UNROLLED(a, 3) {
        rp_put_scaled(&mode, op->fields + at, a, e.c[a]);
        rp_put_scaled(&mode, op->fields + at, 3 + a, b.c[a]);
    }
}

RP_HD void rp_block_vacuum(const rp_block_op *op, int64_t start, int i, int j, int k)
{
    rp_block_at_rest(op, false, start, i, j, k);
}

RP_HD void rp_block_current(const rp_block_op *op, int64_t start, int i, int j, int k)
{
    rp_block_at_rest(op, true, start, i, j, k);
}

RP_HD void rp_block_general(const rp_block_op *op, int64_t start, int i, int j, int k)
{
    const rp_mode_view mode = rp_view_of_mode(op, i, j, k);
    const int64_t at = rp_mode_index(op, start, i, j, k);
    const rp_complex zero = rp_complex_splat(0.0, 0.0);
    rp_mode_vector e = rp_load_vector(&mode, op->fields + at, 0),
                   b = rp_load_vector(&mode, op->fields + at, 3);
    rp_mode_vector current = {{zero, zero, zero}};
    if (op->current)
        current = rp_load_vector(&mode, op->current + at, 0);
    const rp_complex div_e = rp_div(&mode.down, &e), div_b = rp_div(&mode.up, &b),
                     div_j = rp_div(&mode.down, &current);
    rp_complex charge[2] = {zero, zero};
    if (op->charge) {
        charge[0] = rp_load(&mode, op->charge + at, 0);
        charge[1] = rp_load(&mode, op->charge + at, 1);
        if (op->has_gauss_error) {
            charge[0] = rp_minus(div_e, charge[0]);
            charge[1] = rp_plus(rp_drifted(&mode, charge[0]), charge[1]);
        }
    } else if (!op->cleans_e) {
        charge[0] = div_e;
        charge[1] = rp_minus(rp_drifted(&mode, div_e), rp_times(rp_factor(&mode, RP_OUTFLOW), div_j));
    }
    rp_advance_drifting_mode(&mode, &current, charge, &e, &b);
    if (op->cleans_e != op->cleans_b) /* the other may have come in from a PML */
        rp_put(&mode, op->fields + at, op->cleans_e ? 7 : 6, zero);
    if (op->cleans_e)
        rp_put_scaled(&mode, op->fields + at, 6,
                      rp_clean_mode(&mode, &mode.up, rp_load(&mode, op->fields + at, 6),
                                    rp_minus(div_e, charge[0]),
                                    rp_minus(rp_minus(charge[0], charge[1]), div_j), &e));
    if (op->cleans_b)
        rp_put_scaled(&mode, op->fields + at, 7,
                      rp_clean_mode(&mode, &mode.down, rp_load(&mode, op->fields + at, 7), div_b, zero, &b));
    RP_UNROLLED(a, 3) {
        rp_put_scaled(&mode, op->fields + at, a, e.c[a]);
        rp_put_scaled(&mode, op->fields + at, 3 + a, b.c[a]);
    }
}

/* Turns the deposits into the current, and corrects it if there is a charge. The result goes to `fields`,
 * ready for the backward transform; that may be the same array as `current`. */
RP_HD void rp_block_correct(const rp_block_op *op, int64_t start, int i, int j, int k)
{
    const rp_mode_view mode = rp_view_of_mode(op, i, j, k);
    const int64_t at = rp_mode_index(op, start, i, j, k);
    const rp_mode_vector factor = rp_along_axes(op, RP_AXIS_TO_CURRENT, i, j, k);
    const int entry[3] = {i, j, k};
    rp_mode_vector current = rp_load_vector(&mode, op->current + at, 0);
    rp_real filter = rp_splat(1.0);
    RP_UNROLLED(a, 3) {
        current.c[a] = rp_times(factor.c[a], current.c[a]);
        filter *= rp_axis_value(op, a, RP_AXIS_FILTER, entry[a]);
    }
    if (op->charge) {
        rp_complex change = rp_load(&mode, op->charge + at, 0);
        if (!op->has_charge_change)
            change = rp_minus(rp_load(&mode, op->charge + at, 1), rp_drifted(&mode, change));
        rp_correct_mode(&mode, change, &current);
    }
    RP_UNROLLED(a, 3) {
        if (op->current != op->fields)
            rp_put(&mode, op->current + at, a, rp_scaled(filter, current.c[a]));
        rp_put_scaled(&mode, op->fields + at, a, rp_scaled(filter, current.c[a]));
    }
}

RP_HD void rp_block_layer(const rp_block_op *op, int64_t start, int i, int j, int k)
{
    const rp_mode_view mode = rp_view_of_mode(op, i, j, k);
    const int64_t at = rp_mode_index(op, start, i, j, k);
    const bool cleans = op->cleans_e;
    const rp_complex zero = rp_complex_splat(0.0, 0.0);
    double *fields = op->fields + at, *parts = op->parts + at;
    const rp_mode_pair e = {rp_load_vector(&mode, fields, 0), cleans ? rp_load(&mode, fields, 6) : zero};
    const rp_mode_pair b = {rp_load_vector(&mode, fields, 3), cleans ? rp_load(&mode, fields, 7) : zero};
    rp_mode_pair of_e = rp_integrate_mode(&mode, 1.0, cleans, &e, &b);
    rp_mode_pair of_b = rp_integrate_mode(&mode, -1.0, cleans, &b, &e);
    if (op->current) {
        const rp_mode_vector current = rp_load_vector(&mode, op->current + at, 0);
        rp_drive_layer_mode(&mode, &current, &of_e, &of_b, fields);
    }
    rp_advance_split_mode(&mode, 1.0, cleans, &of_e, &of_b, fields, parts);
    rp_advance_split_mode(&mode, -1.0, cleans, &of_b, &of_e, fields, parts);
}

/* Replaces Ex by div E. */
RP_HD void rp_block_divergence(const rp_block_op *op, int64_t start, int i, int j, int k)
{
    const rp_mode_view mode = rp_view_of_mode(op, i, j, k);
    double *fields = op->fields + rp_mode_index(op, start, i, j, k);
    const rp_mode_vector e = rp_load_vector(&mode, fields, 0);
    rp_put_scaled(&mode, fields, 0, rp_div(&mode.down, &e));
}

/* Replaces the old charge by div E minus that charge, ready for the backward transform, and the new charge by
 * what the step adds to that error. */
RP_HD void rp_block_gauss_error(const rp_block_op *op, int64_t start, int i, int j, int k)
{
    const rp_mode_view mode = rp_view_of_mode(op, i, j, k);
    const int64_t at = rp_mode_index(op, start, i, j, k);
    const rp_mode_vector e = rp_load_vector(&mode, op->fields + at, 0);
    double *charge = op->charge + at;
    const rp_complex old = rp_load(&mode, charge, 0);
    rp_put_scaled(&mode, charge, 0, rp_minus(rp_div(&mode.down, &e), old));
    rp_put(&mode, charge, 1, rp_minus(rp_load(&mode, charge, 1), rp_drifted(&mode, old)));
}

/* Damps the fields in an absorbing layer. Each axis has a row of factors on the nodes and one between them.
 * If the fields are split, each part is damped along the axis of its own derivative. Otherwise a field is
 * damped along all axes. */
RP_HD void rp_block_damp(const rp_block_op *op, int64_t start, int i, int j, int k)
{
    const int64_t at = rp_point_index(op, start, i, j, k);
    const int count = op->size[0] - i;
    const rp_mode_vector factors = rp_along_axes(op, 0, i, j, k);
    RP_UNROLLED(c, 8) {
        if (c >= 6 && !op->cleans_e)
            continue;
        rp_real factor[3];
        RP_UNROLLED(a, 3)
            factor[a] = op->staggered[c] >> a & 1U ? factors.c[a].im : factors.c[a].re;
        double *sum = op->fields + at + c * op->component_stride;
        rp_real first = rp_load_reals(sum, count), further = rp_splat(0.0);
        RP_UNROLLED(third, 2) {
            const int part = c + third * RP_THIRD_PARTS;
            if (!op->parts || op->part_slots[part] < 0)
                continue;
            double *values = op->parts + at + op->part_slots[part] * op->component_stride;
            const rp_real old = rp_load_reals(values, count),
                          damped = old * factor[rp_direction_of_part(part)];
            rp_store_lanes(values, damped, count);
            first -= old;
            further += damped;
        }
        const rp_real of_first =
            op->parts ? factor[(rp_direction_of_part(c) + 2) % 3] : factor[0] * factor[1] * factor[2];
        rp_store_lanes(sum, first * of_first + further, count);
    }
}

RP_HD void rp_scale_entries(const rp_block_op *op, int64_t start, int i, int j, int k, rp_real factor)
{
    double *values = op->fields + rp_point_index(op, start, i, j, k);
    rp_store_lanes(values, factor * rp_load_reals(values, op->size[0] - i), op->size[0] - i);
}

/* Divides by the eigenvalue of minus the Laplacian, and drops the constant mode. */
RP_HD void rp_block_invert(const rp_block_op *op, int64_t start, int i, int j, int k)
{
    const rp_real eigenvalue = op->coefficient[0] * rp_axis_value(op, 0, 0, i) +
                               (op->coefficient[1] * op->axes[1][j] + op->coefficient[2] * op->axes[2][k]);
    rp_scale_entries(op, start, i, j, k, rp_select(eigenvalue > 0.0, op->scale / eigenvalue, rp_splat(0.0)));
}

RP_HD void rp_block_multiply(const rp_block_op *op, int64_t start, int i, int j, int k)
{
    rp_scale_entries(op, start, i, j, k,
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

RP_HD void rp_block_green(const rp_block_op *op, int64_t start, int i, int j, int k)
{
    for (int entry = i; entry < i + RP_LANES && entry < op->size[0]; entry++)
        op->fields[rp_point_index(op, start, entry, j, k)] = rp_green_primitive(op, entry, j, k);
}
