/* field_ops.h: the pointwise operations on fields, which either back end launches.
 *
 * Fields are normalised to the time step: E in units of m_e c / (q_e dt), B in m_e / (q_e dt), and J so that
 * a step subtracts it from E. Arrays of three run over (x, y, z) here unless they say otherwise; a missing
 * axis has a step of 0, so differences along it vanish and one formula serves 1D, 2D and 3D. */
#pragma once
#include "rapidity/grid.h"
#include "rapidity/math/expression.h"

#include <math.h>

/* X(kind, function). The function updates the point at index `at` of the op's output. It reads no further
 * than one point away along any axis, and never reads the output at another point. Taps may read further,
 * but then not what another op of the same list writes. */
#define RP_FIELD_OPS(X)                                                                                      \
    X(RP_OP_FARADAY, rp_op_faraday)                                                                          \
    X(RP_OP_FARADAY_CKC, rp_op_faraday_ckc)                                                                  \
    X(RP_OP_AMPERE, rp_op_ampere)                                                                            \
    X(RP_OP_AMPERE_VACUUM, rp_op_ampere_vacuum)                                                              \
    X(RP_OP_FARADAY_CENTRED, rp_op_faraday_centred)                                                          \
    X(RP_OP_AMPERE_CENTRED, rp_op_ampere_centred)                                                            \
    X(RP_OP_FEW_TAPS, rp_op_few_taps)                                                                        \
    X(RP_OP_MANY_TAPS, rp_op_many_taps)                                                                      \
    X(RP_OP_SMOOTH, rp_op_smooth)                                                                            \
    X(RP_OP_SMOOTH_BOX, rp_op_smooth_box)                                                                    \
    X(RP_OP_AVERAGE, rp_op_average)                                                                          \
    X(RP_OP_QUOTIENT, rp_op_quotient)

#define RP_FIELD_OP_KIND(kind, function) kind,
typedef enum { RP_FIELD_OPS(RP_FIELD_OP_KIND) } rp_field_op_kind;

enum { RP_FEW_TAPS = 3, RP_MANY_TAPS = 9 };

/* One term of a linear stencil. */
typedef struct {
    const double *values; /* in device memory, in the layout of the output but moved by any offset */
    double weight;
} rp_tap;

/* An op covers each patch's points, with `below` and `above` more along each grid axis. A back end may also
 * overwrite other points of the output's rows, which then hold any value, even NaN. */
typedef struct {
    rp_field_op_kind kind;
    int below[3], above[3]; /* per grid axis */
    int step[3];            /* from a point to its neighbour */
    double *out;            /* the first component of each; in device memory */
    const double *in;
    const double *current;
    int64_t component_stride;
    double coefficient[3]; /* of the difference along each axis */
    double ckc[3][4];      /* per axis of the difference: the weights of the centre, of the neighbours along
                            * the next axis and the one after, and of the diagonals */
    rp_tap taps[RP_MANY_TAPS];
    const struct rp_box_op *boxes; /* in host memory; if not NULL it is the op, and the rest is unused */
} rp_field_op;

/* The forward difference along `axis` of the component `of`. */
RP_HD double rp_forward(const rp_field_op *op, int of, int axis, int64_t at)
{
    const double *value = op->in + of * op->component_stride + at;
    return value[op->step[axis]] - value[0];
}

/* B -= curl E, on the Yee grid. */
RP_HD void rp_op_faraday(const rp_field_op *op, int64_t at)
{
    RP_UNROLLED(a, 3) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        op->out[a * op->component_stride + at] -=
            op->coefficient[b] * rp_forward(op, c, b, at) - op->coefficient[c] * rp_forward(op, b, c, at);
    }
}

/* The forward difference, averaged over the 3 x 3 points across it (Cowan et al., Phys. Rev. ST Accel.
 * Beams 16, 041303, 2013). Mirror images are added in pairs, which keeps a wall's symmetry exact. */
RP_HD double rp_forward_ckc(const rp_field_op *op, int of, int axis, int64_t at)
{
    const int b = op->step[(axis + 1) % 3], c = op->step[(axis + 2) % 3];
    const double *weight = op->ckc[axis];
    const double along_b = rp_forward(op, of, axis, at + b) + rp_forward(op, of, axis, at - b);
    const double along_c = rp_forward(op, of, axis, at + c) + rp_forward(op, of, axis, at - c);
    const double diagonals = (rp_forward(op, of, axis, at + b + c) + rp_forward(op, of, axis, at - b + c)) +
                             (rp_forward(op, of, axis, at + b - c) + rp_forward(op, of, axis, at - b - c));
    return weight[0] * rp_forward(op, of, axis, at) + weight[1] * along_b + weight[2] * along_c +
           weight[3] * diagonals;
}

RP_HD void rp_op_faraday_ckc(const rp_field_op *op, int64_t at)
{
    RP_UNROLLED(a, 3) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        op->out[a * op->component_stride + at] -= op->coefficient[b] * rp_forward_ckc(op, c, b, at) -
                                                  op->coefficient[c] * rp_forward_ckc(op, b, c, at);
    }
}

RP_HD double rp_curl_of_b(const rp_field_op *op, int a, int64_t at)
{
    const int b = (a + 1) % 3, c = (a + 2) % 3;
    return op->coefficient[b] * rp_forward(op, c, b, at - op->step[b]) -
           op->coefficient[c] * rp_forward(op, b, c, at - op->step[c]);
}

/* E += curl B - J. */
RP_HD void rp_op_ampere(const rp_field_op *op, int64_t at)
{
    RP_UNROLLED(a, 3) {
        const int64_t here = a * op->component_stride + at;
        op->out[here] += rp_curl_of_b(op, a, at) - op->current[here];
    }
}

RP_HD void rp_op_ampere_vacuum(const rp_field_op *op, int64_t at)
{
    RP_UNROLLED(a, 3)
        op->out[a * op->component_stride + at] += rp_curl_of_b(op, a, at);
}

/* A component of the curl on a collocated grid. */
RP_HD double rp_centred_curl(const rp_field_op *op, int a, int64_t at)
{
    const int b = (a + 1) % 3, c = (a + 2) % 3;
    const double *of_b = op->in + b * op->component_stride + at,
                 *of_c = op->in + c * op->component_stride + at;
    return 0.5 * (op->coefficient[b] * (of_c[op->step[b]] - of_c[-op->step[b]]) -
                  op->coefficient[c] * (of_b[op->step[c]] - of_b[-op->step[c]]));
}

RP_HD void rp_op_faraday_centred(const rp_field_op *op, int64_t at)
{
    RP_UNROLLED(a, 3)
        op->out[a * op->component_stride + at] -= rp_centred_curl(op, a, at);
}

RP_HD void rp_op_ampere_centred(const rp_field_op *op, int64_t at)
{
    RP_UNROLLED(a, 3) {
        const int64_t here = a * op->component_stride + at;
        op->out[here] += rp_centred_curl(op, a, at) - (op->current ? op->current[here] : 0.0);
    }
}

RP_HD void rp_op_taps(const rp_field_op *op, int count, int64_t at)
{
    double sum = op->taps[0].weight * op->taps[0].values[at];
    RP_UNROLLED(tap, count - 1)
        sum += op->taps[tap + 1].weight * op->taps[tap + 1].values[at];
    op->out[at] = sum;
}

RP_HD void rp_op_few_taps(const rp_field_op *op, int64_t at)
{
    rp_op_taps(op, RP_FEW_TAPS, at);
}

RP_HD void rp_op_many_taps(const rp_field_op *op, int64_t at)
{
    rp_op_taps(op, RP_MANY_TAPS, at);
}

RP_HD double rp_binomial(double below, double centre, double above)
{
    return 0.5 * centre + 0.25 * (below + above);
}

RP_HD double rp_smoothed_line(const rp_field_op *op, int64_t at)
{
    return rp_binomial(op->in[at - op->step[0]], op->in[at], op->in[at + op->step[0]]);
}

RP_HD double rp_smoothed_plane(const rp_field_op *op, int64_t at)
{
    return rp_binomial(rp_smoothed_line(op, at - op->step[1]), rp_smoothed_line(op, at),
                       rp_smoothed_line(op, at + op->step[1]));
}

/* One pass of the binomial filter over one component, along step[0]. */
RP_HD void rp_op_smooth(const rp_field_op *op, int64_t at)
{
    op->out[at] = rp_smoothed_line(op, at);
}

/* One pass of that filter along each of the three steps in turn. */
RP_HD void rp_op_smooth_box(const rp_field_op *op, int64_t at)
{
    const double centre = rp_smoothed_plane(op, at);
    op->out[at] = op->step[2] ? rp_binomial(rp_smoothed_plane(op, at - op->step[2]), centre,
                                            rp_smoothed_plane(op, at + op->step[2]))
                              : centre;
}

/* coefficient[0] times the mean of one component over the corners of the box that the steps span. */
RP_HD void rp_op_average(const rp_field_op *op, int64_t at)
{
    const double *low = op->in + at, *high = low + op->step[2];
    const int x = op->step[0], y = op->step[1];
    const double low_face = (low[0] + low[x]) + (low[y] + low[y + x]);
    const double high_face = (high[0] + high[x]) + (high[y] + high[y + x]);
    op->out[at] = 0.125 * op->coefficient[0] * (low_face + high_face);
}

/* Divides one component by another in place; 0 where that is 0. */
RP_HD void rp_op_quotient(const rp_field_op *op, int64_t at)
{
    op->out[at] = op->in[at] == 0.0 ? 0.0 : op->out[at] / op->in[at];
}

/* Whether the Yee grid puts one of Ex .. Bz half a cell up along a grid axis. E is staggered along its own
 * axis, and B along the other two. */
RP_HD bool rp_is_staggered(int dims, int component, int axis)
{
    return (rp_component_along(dims, axis) == component % 3) == (component < 3);
}

/* One component of a field, with bit a of `staggered` set if it sits half a cell up along GRID axis a. */
typedef struct {
    double *values; /* in device memory */
    unsigned staggered;
} rp_component;

/* A function of (x, y, z) at a component's global `point`, which may be a ghost. Beyond a wall, where the
 * function need not be defined, a value that is not finite counts as 0. */
RP_HD double rp_sample_at(const rp_grid *grid, rp_expression function, unsigned staggered,
                          const int64_t point[3])
{
    double cells[3], position[3];
    bool outside = false;
    RP_UNROLLED(axis, 3) {
        const int64_t index = grid->periodic[axis] ? rp_wrap(point[axis], grid->cells[axis]) : point[axis];
        cells[axis] = (double)index + (staggered >> axis & 1U ? 0.5 : 0.0);
        outside = outside || cells[axis] < 0.0 || cells[axis] > (double)grid->cells[axis];
    }
    rp_grid_position(grid, cells, position);
    const double value = rp_evaluate(function, position);
    return outside && !isfinite(value) ? 0.0 : value;
}

/* The share of a cell's volume that an owned point stands for along one axis. */
RP_HD double rp_volume_share(const rp_grid *grid, unsigned staggered, int axis, int64_t point)
{
    if (grid->periodic[axis])
        return 1.0;
    if (point < 0 || point > grid->cells[axis])
        return 0.0;
    if (staggered >> axis & 1U)
        return point < grid->cells[axis] ? 1.0 : 0.0;
    return point == 0 || point == grid->cells[axis] ? 0.5 : 1.0;
}
