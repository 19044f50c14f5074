/* field_updates.h: the formulas of the ops of field_ops.h. Each updates `lanes` consecutive points, from `at`
 * on, and may read a whole rp_real there. */
#pragma once
#include "rapidity/math/real.h"
#include "rapidity/physics/pic/field_ops.h"

/* The part of Maxwell's equations that a curl op covers. It is a constant in each kernel, so that the terms
 * which vanish cost nothing. Three dimensions serve any grid, and have all components in one polarisation. */
typedef struct {
    int dims, polarisation;
} rp_curl_form;

typedef enum { RP_FORWARD, RP_BACKWARD, RP_CENTRED } rp_difference_kind;

RP_HD bool rp_varies_along(rp_curl_form form, int axis)
{
    return axis == 2 || form.dims == 3 || (form.dims == 2 && axis == 0);
}

/* Whether the form covers one of Ex .. Bz. */
RP_HD bool rp_covers(rp_curl_form form, int component)
{
    return component % rp_polarisation_count(form.dims) == form.polarisation;
}

RP_HD rp_real rp_rise(const double *value, int step)
{
    return rp_load_lanes(value + step) - rp_load_lanes(value);
}

/* The derivative of the input's component `of`, times the op's coefficient. */
RP_HD rp_real rp_derivative(const rp_field_op *op, rp_difference_kind kind, int of, int axis, int64_t at)
{
    const double *value = op->in + of * op->component_stride + at;
    const int step = op->step[axis];
    if (kind == RP_CENTRED)
        return 0.5 * op->coefficient[axis] * rp_rise(value - step, 2 * step);
    return op->coefficient[axis] * rp_rise(kind == RP_BACKWARD ? value - step : value, step);
}

/* B -= curl E if `first` is 3, or E += curl B - J if it is 0. The current comes first, so that a current of
 * zero gives the same bits as none. */
RP_HD void rp_add_curl(const rp_field_op *op, rp_curl_form form, rp_difference_kind kind, int first,
                       int64_t at, int lanes)
{
    const double sign = first ? -1.0 : 1.0;
    rp_real values[3];
    RP_UNROLLED(a, 3) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        const int64_t here = a * op->component_stride + at;
        values[a] = rp_load_lanes(op->out + here);
        if (!first && op->current)
            values[a] -= rp_load_lanes(op->current + here);
        if (rp_varies_along(form, b) && rp_varies_along(form, c))
            values[a] += sign * (rp_derivative(op, kind, c, b, at) - rp_derivative(op, kind, b, c, at));
        else if (rp_varies_along(form, b))
            values[a] += sign * rp_derivative(op, kind, c, b, at);
        else if (rp_varies_along(form, c))
            values[a] -= sign * rp_derivative(op, kind, b, c, at);
    }
    RP_UNROLLED(a, 3)
        if (rp_covers(form, first + a))
            rp_store_lanes(op->out + a * op->component_stride + at, values[a], lanes);
}

RP_HD void rp_op_faraday(const rp_field_op *op, rp_curl_form form, int64_t at, int lanes)
{
    rp_add_curl(op, form, RP_FORWARD, 3, at, lanes);
}

RP_HD void rp_op_faraday_centred(const rp_field_op *op, rp_curl_form form, int64_t at, int lanes)
{
    rp_add_curl(op, form, RP_CENTRED, 3, at, lanes);
}

RP_HD void rp_op_ampere(const rp_field_op *op, rp_curl_form form, int64_t at, int lanes)
{
    rp_add_curl(op, form, RP_BACKWARD, 0, at, lanes);
}

RP_HD void rp_op_ampere_centred(const rp_field_op *op, rp_curl_form form, int64_t at, int lanes)
{
    rp_add_curl(op, form, RP_CENTRED, 0, at, lanes);
}

/* ---- CKC averages each forward difference of E over the 3 x 3 points across it (Cowan et al., Phys. Rev. ST
 * Accel. Beams 16, 041303, 2013). Mirror images are added in pairs, which keeps a wall's symmetry exact. ----
 */

/* What is averaged: the rise from a point to the next by `step`, or else the point's value. */
typedef struct {
    bool is_rise;
    int step;
} rp_averaged;

RP_HD rp_real rp_averaged_at(rp_averaged what, const double *value)
{
    return what.is_rise ? rp_rise(value, what.step) : rp_load_lanes(value);
}

RP_HD rp_real rp_average_on_line(rp_averaged what, const double *value, int across, double centre,
                                 double side)
{
    return centre * rp_averaged_at(what, value) +
           side * (rp_averaged_at(what, value + across) + rp_averaged_at(what, value - across));
}

/* `b` and `c` are the steps across, and the weights are those of rp_field_op.ckc. */
RP_HD rp_real rp_average_on_plane(rp_averaged what, const double *value, int b, int c, const double weight[4])
{
    const rp_real above = rp_average_on_line(what, value + b, c, weight[1], weight[3]);
    const rp_real below = rp_average_on_line(what, value - b, c, weight[1], weight[3]);
    return rp_average_on_line(what, value, c, weight[0], weight[2]) + (above + below);
}

/* What the points at one x give to a component of the curl. Each term serves two or three points along x, so
 * a sweep along x finds it once. */
typedef struct {
    rp_real centre, side; /* of the derivatives along y and z: for this x, and for its two neighbours */
    rp_real averaged;     /* the value whose rise is the derivative along x */
} rp_ckc_terms;

RP_HD void rp_add_ckc_derivative(const rp_field_op *op, rp_curl_form form, const double *value, int axis,
                                 double sign, rp_ckc_terms *terms)
{
    double weight[4];
    RP_UNROLLED(i, 4)
        weight[i] = op->coefficient[axis] * op->ckc[axis][i];
    const rp_averaged what = {axis != 0, op->step[axis]};
    if (axis == 0) {
        terms->averaged =
            sign * (form.dims == 3 ? rp_average_on_plane(what, value, op->step[1], op->step[2], weight)
                                   : rp_average_on_line(what, value, op->step[2], weight[0], weight[2]));
    } else if (form.dims == 3) {
        const int across =
            3 - axis; /* so weight[axis] is that of its neighbours, and weight[across] that along x */
        terms->centre += sign * rp_average_on_line(what, value, op->step[across], weight[0], weight[axis]);
        terms->side += sign * rp_average_on_line(what, value, op->step[across], weight[across], weight[3]);
    } else {
        terms->centre = sign * weight[0] * rp_averaged_at(what, value);
        terms->side = sign * weight[1] * rp_averaged_at(what, value);
    }
}

RP_HD rp_ckc_terms rp_ckc_terms_at(const rp_field_op *op, rp_curl_form form, int a, int64_t at)
{
    const int b = (a + 1) % 3, c = (a + 2) % 3;
    rp_ckc_terms terms = {rp_splat(0.0), rp_splat(0.0), rp_splat(0.0)};
    if (rp_varies_along(form, b))
        rp_add_ckc_derivative(op, form, op->in + c * op->component_stride + at, b, 1.0, &terms);
    if (rp_varies_along(form, c))
        rp_add_ckc_derivative(op, form, op->in + b * op->component_stride + at, c, -1.0, &terms);
    return terms;
}

RP_HD rp_real rp_ckc_curl(rp_ckc_terms below, rp_ckc_terms here, rp_ckc_terms above)
{
    return (here.centre + (below.side + above.side)) + (above.averaged - here.averaged);
}

RP_HD void rp_subtract_from_output(const rp_field_op *op, int a, int64_t at, rp_real change, int lanes)
{
    double *out = op->out + a * op->component_stride + at;
    rp_store_lanes(out, rp_load_lanes(out) - change, lanes);
}

/* This form is for a thread with one point. The CPU keeps the terms from vector to vector. */
RP_HD void rp_op_faraday_ckc(const rp_field_op *op, rp_curl_form form, int64_t at, int lanes)
{
    rp_real curl[3];
    RP_UNROLLED(a, 3)
        curl[a] =
            rp_ckc_curl(rp_ckc_terms_at(op, form, a, at - op->step[0]), rp_ckc_terms_at(op, form, a, at),
                        rp_ckc_terms_at(op, form, a, at + op->step[0]));
    RP_UNROLLED(a, 3)
        rp_subtract_from_output(op, a, at, curl[a], lanes);
}

/* ---- Ops on one component. ---- */

RP_HD void rp_op_taps(const rp_field_op *op, int count, int64_t at, int lanes)
{
    rp_real sum = op->taps[0].weight * rp_load_lanes(op->taps[0].values + at);
    RP_UNROLLED(tap, count - 1)
        sum += op->taps[tap + 1].weight * rp_load_lanes(op->taps[tap + 1].values + at);
    rp_store_lanes(op->out + at, sum, lanes);
}

RP_HD void rp_op_few_taps(const rp_field_op *op, int64_t at, int lanes)
{
    rp_op_taps(op, RP_FEW_TAPS, at, lanes);
}

RP_HD void rp_op_many_taps(const rp_field_op *op, int64_t at, int lanes)
{
    rp_op_taps(op, RP_MANY_TAPS, at, lanes);
}

RP_HD rp_real rp_binomial(rp_real below, rp_real centre, rp_real above)
{
    return 0.5 * centre + 0.25 * (below + above);
}

RP_HD rp_real rp_smoothed_line(const rp_field_op *op, int64_t at)
{
    const double *value = op->in + at;
    return rp_binomial(rp_load_lanes(value - op->step[0]), rp_load_lanes(value),
                       rp_load_lanes(value + op->step[0]));
}

RP_HD rp_real rp_smoothed_plane(const rp_field_op *op, int64_t at)
{
    return rp_binomial(rp_smoothed_line(op, at - op->step[1]), rp_smoothed_line(op, at),
                       rp_smoothed_line(op, at + op->step[1]));
}

/* One pass of the binomial filter over one component, along step[0]. */
RP_HD void rp_op_smooth(const rp_field_op *op, int64_t at, int lanes)
{
    rp_store_lanes(op->out + at, rp_smoothed_line(op, at), lanes);
}

/* One pass of that filter along each of the three steps in turn. */
RP_HD void rp_op_smooth_box(const rp_field_op *op, int64_t at, int lanes)
{
    rp_real result = rp_smoothed_plane(op, at);
    if (op->step[2])
        result = rp_binomial(rp_smoothed_plane(op, at - op->step[2]), result,
                             rp_smoothed_plane(op, at + op->step[2]));
    rp_store_lanes(op->out + at, result, lanes);
}

RP_HD rp_real rp_mean_on_edge(const double *corner, const int step[3])
{
    return step[0] ? 0.5 * (rp_load_lanes(corner) + rp_load_lanes(corner + step[0])) : rp_load_lanes(corner);
}

RP_HD rp_real rp_mean_on_face(const double *corner, const int step[3])
{
    const rp_real low = rp_mean_on_edge(corner, step);
    return step[1] ? 0.5 * (low + rp_mean_on_edge(corner + step[1], step)) : low;
}

/* coefficient[0] times the mean of one component over the corners of the box that the steps span. */
RP_HD void rp_op_average(const rp_field_op *op, int64_t at, int lanes)
{
    rp_real mean = rp_mean_on_face(op->in + at, op->step);
    if (op->step[2])
        mean = 0.5 * (mean + rp_mean_on_face(op->in + at + op->step[2], op->step));
    rp_store_lanes(op->out + at, op->coefficient[0] * mean, lanes);
}

/* Divides one component by another in place; 0 where that is 0. */
RP_HD void rp_op_quotient(const rp_field_op *op, int64_t at, int lanes)
{
    const rp_real divisor = rp_load_lanes(op->in + at);
    rp_store_lanes(op->out + at,
                   rp_select(divisor == 0.0, rp_splat(0.0), rp_load_lanes(op->out + at) / divisor), lanes);
}
