/* box_ops.h: pointwise operations on a list of small boxes of fields, for boundaries that mirror images
 * cannot impose, such as a PML. They cost in proportion to the boxes, and nothing in a patch that has
 * none. Their formulas are in box_updates.h. */
#pragma once
#include "rapidity/base.h"

/* X(kind, function). The function updates the point (i, j, k) of a box, and writes no other. */
#define RP_BOX_OPS(X)                                                                                        \
    X(RP_BOX_CLEAR, rp_box_op_clear)                                                                         \
    X(RP_BOX_SAVE, rp_box_op_save)                                                                           \
    X(RP_BOX_RESTORE, rp_box_op_restore)                                                                     \
    X(RP_BOX_COMBINE, rp_box_op_combine)                                                                     \
    X(RP_BOX_DIFFERENCE, rp_box_op_difference)                                                               \
    X(RP_BOX_DIFFERENCE_CKC_2D, rp_box_op_difference_ckc_2d)                                                 \
    X(RP_BOX_DIFFERENCE_CKC, rp_box_op_difference_ckc)                                                       \
    X(RP_BOX_SCALE, rp_box_op_scale)                                                                         \
    X(RP_BOX_DAMP, rp_box_op_damp)                                                                           \
    X(RP_BOX_DRIVE, rp_box_op_drive)

#define RP_BOX_OP_KIND(kind, function) kind,
typedef enum { RP_BOX_OPS(RP_BOX_OP_KIND) } rp_box_op_kind;

/* A box of one component in one patch. */
typedef struct {
    int lo[3], size[3]; /* per grid axis, from the patch's first owned point */
    int step[3];        /* from a point to its neighbour: along a difference, and the two ways across it */
    int component;      /* any of the same polarisation as its own; see field_ops.h */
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
     * may run the two together on each part of a patch, so this op must not read what the previous one
     * writes further up along any axis. */
    bool waits;
} rp_box_op;
