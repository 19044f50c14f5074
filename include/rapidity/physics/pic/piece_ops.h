/* piece_ops.h: pointwise operations on a list of small boxes of fields, for boundaries that are no mirrors.
 * They cost in proportion to the boxes, and nothing in a patch that has none. */
#pragma once
#include "rapidity/base.h"

/* X(kind, function). The function updates the point (i, j, k) of a piece, and writes no other. */
#define RP_PIECE_OPS(X)                                                                                      \
    X(RP_PIECE_CLEAR, rp_piece_clear)                                                                        \
    X(RP_PIECE_SAVE, rp_piece_save)                                                                          \
    X(RP_PIECE_RESTORE, rp_piece_restore)                                                                    \
    X(RP_PIECE_COMBINE, rp_piece_combine)                                                                    \
    X(RP_PIECE_DIFFERENCE, rp_piece_difference)                                                              \
    X(RP_PIECE_DIFFERENCE_CKC, rp_piece_difference_ckc)                                                      \
    X(RP_PIECE_DAMP, rp_piece_damp)                                                                          \
    X(RP_PIECE_DRIVE, rp_piece_drive)

#define RP_PIECE_OP_KIND(kind, function) kind,
typedef enum { RP_PIECE_OPS(RP_PIECE_OP_KIND) } rp_piece_op_kind;

/* A box of one component in one patch. */
typedef struct {
    int lo[3], size[3]; /* per grid axis, from the patch's first owned point */
    int step[3];        /* from a point to its neighbour: along a difference, and the two ways across it */
    int64_t out, in;    /* where the op's two fields keep the first point */
    double weight[4];
    int64_t factors[3][3]; /* [factor][grid axis] where the op's table keeps the term of the first point */
} rp_piece;

/* One or more pieces that write different places, patch after patch. Both arrays are in device memory. */
typedef struct {
    const rp_piece *pieces;
    const int *patch_start; /* [local patches + 1] */
    int count;
    int64_t volume; /* points, of all pieces */
} rp_piece_list;

typedef struct rp_piece_op {
    rp_piece_op_kind kind;
    rp_piece_list list;
    int stride[3];         /* the layout's */
    double *out, *in;      /* in device memory, like the next two; some ops write to both */
    const double *current; /* in the layout of `out` */
    const double *factors;
    /* The op before it reads, at a neighbour, what this one writes. Otherwise a back end may run the two on
     * each layer of a patch together, so this one must not read what that one writes in a later layer. */
    bool waits;
} rp_piece_op;

RP_HD int64_t rp_piece_offset(const rp_piece_op *op, int i, int j, int k)
{
    return i + (int64_t)j * op->stride[1] + (int64_t)k * op->stride[2];
}

RP_HD void rp_piece_clear(const rp_piece_op *op, const rp_piece *piece, int i, int j, int k)
{
    op->out[piece->out + rp_piece_offset(op, i, j, k)] = 0.0;
}

/* For saving and restoring, `in` holds the pieces' points with no gaps. */
RP_HD double *rp_piece_saved(const rp_piece_op *op, const rp_piece *piece, int i, int j, int k)
{
    return op->in + piece->in + i + piece->size[0] * (j + (int64_t)piece->size[1] * k);
}

RP_HD void rp_piece_save(const rp_piece_op *op, const rp_piece *piece, int i, int j, int k)
{
    *rp_piece_saved(op, piece, i, j, k) = op->out[piece->out + rp_piece_offset(op, i, j, k)];
}

RP_HD void rp_piece_restore(const rp_piece_op *op, const rp_piece *piece, int i, int j, int k)
{
    op->out[piece->out + rp_piece_offset(op, i, j, k)] = *rp_piece_saved(op, piece, i, j, k);
}

RP_HD void rp_piece_combine(const rp_piece_op *op, const rp_piece *piece, int i, int j, int k)
{
    const int64_t at = rp_piece_offset(op, i, j, k);
    double *out = op->out + piece->out + at;
    *out = piece->weight[0] * *out + piece->weight[1] * op->in[piece->in + at];
}

RP_HD double rp_piece_rise(const rp_piece *piece, const double *value)
{
    return value[piece->step[0]] - value[0];
}

RP_HD void rp_piece_difference(const rp_piece_op *op, const rp_piece *piece, int i, int j, int k)
{
    const int64_t at = rp_piece_offset(op, i, j, k);
    op->out[piece->out + at] += piece->weight[0] * rp_piece_rise(piece, op->in + piece->in + at);
}

/* The weights are those of rp_forward_ckc. */
RP_HD void rp_piece_difference_ckc(const rp_piece_op *op, const rp_piece *piece, int i, int j, int k)
{
    const int64_t at = rp_piece_offset(op, i, j, k);
    const double *in = op->in + piece->in + at, *weight = piece->weight;
    const int b = piece->step[1], c = piece->step[2];
    const double along_b = rp_piece_rise(piece, in + b) + rp_piece_rise(piece, in - b);
    const double along_c = rp_piece_rise(piece, in + c) + rp_piece_rise(piece, in - c);
    const double diagonals = (rp_piece_rise(piece, in + b + c) + rp_piece_rise(piece, in - b + c)) +
                             (rp_piece_rise(piece, in + b - c) + rp_piece_rise(piece, in - b - c));
    op->out[piece->out + at] += weight[0] * rp_piece_rise(piece, in) + weight[1] * along_b +
                                weight[2] * along_c + weight[3] * diagonals;
}

RP_HD double rp_piece_factor(const rp_piece_op *op, const int64_t first[3], int i, int j, int k)
{
    return op->factors[first[0] + i] * (op->factors[first[1] + j] * op->factors[first[2] + k]);
}

/* `out` is the sum of two parts, and `in` the second of them. Each is multiplied by its own factor. */
RP_HD void rp_piece_damp(const rp_piece_op *op, const rp_piece *piece, int i, int j, int k)
{
    const int64_t at = rp_piece_offset(op, i, j, k);
    double *sum = op->out + piece->out + at, *part = op->in + piece->in + at;
    const double first = (*sum - *part) * rp_piece_factor(op, piece->factors[0], i, j, k);
    const double second = *part * rp_piece_factor(op, piece->factors[1], i, j, k);
    *part = second;
    *sum = first + second;
}

/* The sum has lost the whole current, of which only the share that the third factor gives should act. That
 * goes to the two parts in the ratio of the weighted first two factors, or in halves if both are zero. */
RP_HD void rp_piece_drive(const rp_piece_op *op, const rp_piece *piece, int i, int j, int k)
{
    const int64_t at = rp_piece_offset(op, i, j, k);
    const double current = op->current[piece->out + at];
    const double acting = current * rp_piece_factor(op, piece->factors[2], i, j, k);
    const double first = piece->weight[0] * rp_piece_factor(op, piece->factors[0], i, j, k);
    const double second = piece->weight[1] * rp_piece_factor(op, piece->factors[1], i, j, k);
    op->out[piece->out + at] += current - acting;
    op->in[piece->in + at] -= acting * (first + second > 0.0 ? second / (first + second) : 0.5);
}
