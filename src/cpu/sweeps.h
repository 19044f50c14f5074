/* sweeps.h: one field op on a box of points in one patch. */
#pragma once
#include "rapidity/grid.h"
#include "rapidity/physics/pic/box_ops.h"
#include "rapidity/physics/pic/field_ops.h"

/* What a curl op prefetches in 3D, at its own index. */
typedef struct {
    const double *e, *b;
    int components;
} rp_upcoming;

typedef struct rp_sweep rp_sweep;
/* Runs the op on the points lo <= (i, j, k) < hi, which must be some of the sweep's. */
typedef void rp_sweep_function(const rp_sweep *sweep, const int lo[3], const int hi[3]);

struct rp_sweep {
    rp_sweep_function *run;
    const rp_field_op *op;
    const rp_op_box *box;  /* of a box op */
    const double *current; /* the op's, or NULL where it is known to be zero */
    /* [k] the planes in which the op acts, and those in which the current may be non-zero; NULL for all. */
    const bool *planes, *current_planes;
    rp_upcoming upcoming;
    const int *stride; /* the layout's */
    int64_t origin;    /* where a component keeps the patch's first owned point */
    int lo[3], hi[3];  /* from that point */
    int lag;           /* the points by which it stays behind the first op of a wavefront */
};

rp_sweep_function *rp_sweep_function_of(const rp_field_op *op, int dims, int polarisation);

static inline bool rp_is_curl(rp_field_op_kind kind)
{
#define RP_OR_IS(curl, function) || kind == (curl)
    return false RP_CURL_OPS(RP_OR_IS);
#undef RP_OR_IS
}
