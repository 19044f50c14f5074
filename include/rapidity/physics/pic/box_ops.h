/* box_ops.h: pointwise operations on a list of small boxes of fields, for boundaries that mirror images
 * cannot impose, such as a PML. They cost in proportion to the boxes, and nothing in a patch that has
 * none. */
#pragma once
#include "rapidity/base.h"

/* X(kind, function). The function updates the point (i, j, k) of a box, and writes no other. */
#define RP_BOX_OPS(X)                                                                                        \
    X(RP_BOX_CLEAR, rp_box_op_clear)                                                                         \
    X(RP_BOX_SAVE, rp_box_op_save)                                                                           \
    X(RP_BOX_RESTORE, rp_box_op_restore)                                                                     \
    X(RP_BOX_COMBINE, rp_box_op_combine)                                                                     \
    X(RP_BOX_DIFFERENCE, rp_box_op_difference)                                                               \
    X(RP_BOX_DIFFERENCE_CKC, rp_box_op_difference_ckc)                                                       \
    X(RP_BOX_DAMP, rp_box_op_damp)                                                                           \
    X(RP_BOX_DRIVE, rp_box_op_drive)

#define RP_BOX_OP_KIND(kind, function) kind,
typedef enum { RP_BOX_OPS(RP_BOX_OP_KIND) } rp_box_op_kind;

/* A box of one component in one patch. */
typedef struct {
    int lo[3], size[3]; /* per grid axis, from the patch's first owned point */
    int step[3];        /* from a point to its neighbour: along a difference, and the two ways across it */
    int64_t out, in;    /* where the op's two fields keep the first point */
    double weight[4];
    int64_t factors[3][3]; /* [factor][grid axis] where the op's table keeps the term of the first point */
} rp_op_box;

/* One or more boxes that write different places, patch after patch. Both arrays are in device memory. */
typedef struct {
    const rp_op_box *boxes;
    const int *patch_start; /* [local patches + 1] */
    int count;
    int64_t volume; /* points in all the boxes */
} rp_op_box_list;

typedef struct rp_box_op {
    rp_box_op_kind kind;
    rp_op_box_list list;
    int stride[3];         /* the layout's */
    double *out, *in;      /* in device memory, like the next two; some ops write to both */
    const double *current; /* in the layout of `out` */
    const double *factors;
    /* Set this if the previous op reads, at a neighbouring point, what this op writes. Otherwise a back end
     * may run the two together on each layer of a patch, so this op must not read what the previous one
     * writes in a later layer. */
    bool waits;
} rp_box_op;

RP_HD int64_t rp_box_op_offset(const rp_box_op *op, int i, int j, int k)
{
    return i + (int64_t)j * op->stride[1] + (int64_t)k * op->stride[2];
}

RP_HD void rp_box_op_clear(const rp_box_op *op, const rp_op_box *box, int i, int j, int k)
{
    op->out[box->out + rp_box_op_offset(op, i, j, k)] = 0.0;
}

/* For saving and restoring, `in` holds the boxes' points with no gaps. */
RP_HD double *rp_box_op_saved(const rp_box_op *op, const rp_op_box *box, int i, int j, int k)
{
    return op->in + box->in + i + box->size[0] * (j + (int64_t)box->size[1] * k);
}

RP_HD void rp_box_op_save(const rp_box_op *op, const rp_op_box *box, int i, int j, int k)
{
    *rp_box_op_saved(op, box, i, j, k) = op->out[box->out + rp_box_op_offset(op, i, j, k)];
}

RP_HD void rp_box_op_restore(const rp_box_op *op, const rp_op_box *box, int i, int j, int k)
{
    op->out[box->out + rp_box_op_offset(op, i, j, k)] = *rp_box_op_saved(op, box, i, j, k);
}

RP_HD void rp_box_op_combine(const rp_box_op *op, const rp_op_box *box, int i, int j, int k)
{
    const int64_t at = rp_box_op_offset(op, i, j, k);
    double *out = op->out + box->out + at;
    *out = box->weight[0] * *out + box->weight[1] * op->in[box->in + at];
}

RP_HD double rp_box_op_rise(const rp_op_box *box, const double *value)
{
    return value[box->step[0]] - value[0];
}

RP_HD void rp_box_op_difference(const rp_box_op *op, const rp_op_box *box, int i, int j, int k)
{
    const int64_t at = rp_box_op_offset(op, i, j, k);
    op->out[box->out + at] += box->weight[0] * rp_box_op_rise(box, op->in + box->in + at);
}

/* The weights are those of rp_forward_ckc. */
RP_HD void rp_box_op_difference_ckc(const rp_box_op *op, const rp_op_box *box, int i, int j, int k)
{
    const int64_t at = rp_box_op_offset(op, i, j, k);
    const double *in = op->in + box->in + at, *weight = box->weight;
    const int b = box->step[1], c = box->step[2];
    const double along_b = rp_box_op_rise(box, in + b) + rp_box_op_rise(box, in - b);
    const double along_c = rp_box_op_rise(box, in + c) + rp_box_op_rise(box, in - c);
    const double diagonals = (rp_box_op_rise(box, in + b + c) + rp_box_op_rise(box, in - b + c)) +
                             (rp_box_op_rise(box, in + b - c) + rp_box_op_rise(box, in - b - c));
    op->out[box->out + at] += weight[0] * rp_box_op_rise(box, in) + weight[1] * along_b +
                              weight[2] * along_c + weight[3] * diagonals;
}

RP_HD double rp_box_op_factor(const rp_box_op *op, const int64_t first[3], int i, int j, int k)
{
    return op->factors[first[0] + i] * (op->factors[first[1] + j] * op->factors[first[2] + k]);
}

/* Damps a split field of a PML. `out` is the sum of its two parts, and `in` the second; each part has its own
 * factor. */
RP_HD void rp_box_op_damp(const rp_box_op *op, const rp_op_box *box, int i, int j, int k)
{
    const int64_t at = rp_box_op_offset(op, i, j, k);
    double *sum = op->out + box->out + at, *part = op->in + box->in + at;
    const double first = (*sum - *part) * rp_box_op_factor(op, box->factors[0], i, j, k);
    const double second = *part * rp_box_op_factor(op, box->factors[1], i, j, k);
    *part = second;
    *sum = first + second;
}

/* Corrects a PML for a current. The solver has subtracted the whole current from the sum, but only the share
 * that the third factor gives should act. That share goes to the two parts in the ratio of the weighted first
 * two factors, or in halves if both are zero. */
RP_HD void rp_box_op_drive(const rp_box_op *op, const rp_op_box *box, int i, int j, int k)
{
    const int64_t at = rp_box_op_offset(op, i, j, k);
    const double current = op->current[box->out + at];
    const double acting = current * rp_box_op_factor(op, box->factors[2], i, j, k);
    const double first = box->weight[0] * rp_box_op_factor(op, box->factors[0], i, j, k);
    const double second = box->weight[1] * rp_box_op_factor(op, box->factors[1], i, j, k);
    op->out[box->out + at] += current - acting;
    op->in[box->in + at] -= acting * (first + second > 0.0 ? second / (first + second) : 0.5);
}
