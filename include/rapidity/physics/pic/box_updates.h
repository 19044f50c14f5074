/* box_updates.h: the formulas of the ops of box_ops.h. */
#pragma once
#include "rapidity/physics/pic/box_ops.h"
#include "rapidity/physics/pic/field_updates.h"

/* The `lanes` points of a box's row from (i, j, k) on. An op may read a whole rp_real there. */
typedef struct {
    int i, j, k, lanes;
    double *out, *in; /* the first point in the op's two fields */
} rp_box_points;

RP_HD rp_box_points rp_box_points_at(const rp_box_op *op, const rp_op_box *box, int i, int j, int k,
                                     int lanes)
{
    const int64_t offset = i + (int64_t)j * op->stride[1] + (int64_t)k * op->stride[2];
    const rp_box_points points = {i, j, k, lanes, op->out + box->out + offset, op->in + box->in + offset};
    return points;
}

RP_HD void rp_add_to_points(rp_box_points at, rp_real change)
{
    rp_store_lanes(at.out, rp_load_lanes(at.out) + change, at.lanes);
}

RP_HD void rp_box_op_clear(const rp_box_op *op, const rp_op_box *box, rp_box_points at)
{
    (void)op;
    (void)box;
    rp_store_lanes(at.out, rp_splat(0.0), at.lanes);
}

/* For saving and restoring, `in` holds the boxes' points with no gaps. */
RP_HD double *rp_box_op_saved(const rp_box_op *op, const rp_op_box *box, rp_box_points at)
{
    return op->in + box->in + at.i + box->size[0] * (at.j + (int64_t)box->size[1] * at.k);
}

RP_HD void rp_box_op_save(const rp_box_op *op, const rp_op_box *box, rp_box_points at)
{
    rp_store_lanes(rp_box_op_saved(op, box, at), rp_load_lanes(at.out), at.lanes);
}

RP_HD void rp_box_op_restore(const rp_box_op *op, const rp_op_box *box, rp_box_points at)
{
    rp_store_lanes(at.out, rp_load_lanes(rp_box_op_saved(op, box, at)), at.lanes);
}

RP_HD void rp_box_op_combine(const rp_box_op *op, const rp_op_box *box, rp_box_points at)
{
    (void)op;
    rp_store_lanes(at.out, box->weight[0] * rp_load_lanes(at.out) + box->weight[1] * rp_load_lanes(at.in),
                   at.lanes);
}

RP_HD void rp_box_op_difference(const rp_box_op *op, const rp_op_box *box, rp_box_points at)
{
    (void)op;
    rp_add_to_points(at, box->weight[0] * rp_rise(at.in, box->step[0]));
}

/* The weights of these two are those of rp_field_op.ckc. In 2D the one way across is the box's second step.
 */
RP_HD void rp_box_op_difference_ckc_2d(const rp_box_op *op, const rp_op_box *box, rp_box_points at)
{
    (void)op;
    const rp_averaged rise = {true, box->step[0]};
    rp_add_to_points(at, rp_average_on_line(rise, at.in, box->step[1], box->weight[0], box->weight[1]));
}

RP_HD void rp_box_op_difference_ckc(const rp_box_op *op, const rp_op_box *box, rp_box_points at)
{
    (void)op;
    const rp_averaged rise = {true, box->step[0]};
    rp_add_to_points(at, rp_average_on_plane(rise, at.in, box->step[1], box->step[2], box->weight));
}

RP_HD rp_real rp_box_op_factor(const rp_box_op *op, const int64_t first[3], rp_box_points at)
{
    return rp_load_lanes(op->factors + first[0] + at.i) *
           (op->factors[first[1] + at.j] * op->factors[first[2] + at.k]);
}

RP_HD void rp_box_op_scale(const rp_box_op *op, const rp_op_box *box, rp_box_points at)
{
    rp_store_lanes(at.out, rp_load_lanes(at.out) * rp_box_op_factor(op, box->factors[0], at), at.lanes);
}

/* Damps a split field of a PML. `out` is the sum of its two parts, and `in` the second; each part has its own
 * factor. */
RP_HD void rp_box_op_damp(const rp_box_op *op, const rp_op_box *box, rp_box_points at)
{
    const rp_real part = rp_load_lanes(at.in);
    const rp_real first = (rp_load_lanes(at.out) - part) * rp_box_op_factor(op, box->factors[0], at);
    const rp_real second = part * rp_box_op_factor(op, box->factors[1], at);
    rp_store_lanes(at.in, second, at.lanes);
    rp_store_lanes(at.out, first + second, at.lanes);
}

/* Corrects a PML for a current. The solver has subtracted the whole current from the sum, but only the share
 * that the third factor gives should act. That share goes to the two parts in the ratio of the weighted first
 * two factors, or in halves if both are zero. */
RP_HD void rp_box_op_drive(const rp_box_op *op, const rp_op_box *box, rp_box_points at)
{
    const rp_real current = rp_load_lanes(op->current + (at.out - op->out));
    const rp_real acting = current * rp_box_op_factor(op, box->factors[2], at);
    const rp_real first = box->weight[0] * rp_box_op_factor(op, box->factors[0], at);
    const rp_real second = box->weight[1] * rp_box_op_factor(op, box->factors[1], at);
    const rp_real share = rp_select(first + second > 0.0, second / (first + second), rp_splat(0.5));
    rp_add_to_points(at, current - acting);
    rp_store_lanes(at.in, rp_load_lanes(at.in) - acting * share, at.lanes);
}
