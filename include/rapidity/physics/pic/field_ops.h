/* field_ops.h: the pointwise operations on fields, which either back end launches. Their formulas are in
 * field_updates.h.
 *
 * Fields are normalised to the time step: E in units of m_e c / (q_e dt), B in m_e / (q_e dt), and J so that
 * a step subtracts it from E. Arrays of three run over (x, y, z) here unless they say otherwise; a missing
 * axis has a step of 0, so differences along it vanish and one formula serves 1D, 2D and 3D. */
#pragma once
#include "rapidity/device.h"

/* X(kind, function). The function updates the point at index `at` of the op's output. It reads no further
 * than one point away along any axis, and never reads the output at another point. Taps may read further,
 * but then not what another op of the same list writes. A curl op updates E or B by the curl of the
 * other. */
#define RP_NARROW_CURL_OPS(X)                                                                                \
    X(RP_OP_FARADAY, rp_op_faraday)                                                                          \
    X(RP_OP_FARADAY_CENTRED, rp_op_faraday_centred)                                                          \
    X(RP_OP_AMPERE, rp_op_ampere)                                                                            \
    X(RP_OP_AMPERE_CENTRED, rp_op_ampere_centred)
#define RP_CURL_OPS(X) RP_NARROW_CURL_OPS(X) X(RP_OP_FARADAY_CKC, rp_op_faraday_ckc)
#define RP_COMPONENT_OPS(X)                                                                                  \
    X(RP_OP_FEW_TAPS, rp_op_few_taps)                                                                        \
    X(RP_OP_MANY_TAPS, rp_op_many_taps)                                                                      \
    X(RP_OP_SMOOTH, rp_op_smooth)                                                                            \
    X(RP_OP_SMOOTH_BOX, rp_op_smooth_box)                                                                    \
    X(RP_OP_AVERAGE, rp_op_average)                                                                          \
    X(RP_OP_QUOTIENT, rp_op_quotient)

#define RP_FIELD_OP_KIND(kind, function) kind,
typedef enum { RP_CURL_OPS(RP_FIELD_OP_KIND) RP_COMPONENT_OPS(RP_FIELD_OP_KIND) } rp_field_op_kind;

enum { RP_FEW_TAPS = 3, RP_MANY_TAPS = 9 };

/* One term of a linear stencil. */
typedef struct {
    const double *values; /* in device memory, in the layout of the output but moved by any offset */
    double weight;
} rp_tap;

/* In 1D and 2D, Maxwell's equations fall into two polarisations: the even components of Ex .. Bz and of the
 * current, and the odd ones. A back end may run a list of ops for one polarisation and then for the other. */
RP_HD int rp_polarisation_count(int dims)
{
    return dims < 3 ? 2 : 1;
}

/* An op covers each patch's points, with `below` and `above` more along each grid axis. A back end may also
 * overwrite other points of the output's rows, which then hold any value, even NaN. */
typedef struct rp_field_op {
    rp_field_op_kind kind;
    int below[3], above[3]; /* per grid axis */
    int step[3];            /* from a point to its neighbour */
    double *out;            /* the first component of each; in device memory */
    const double *in;
    const double *current; /* may be NULL */
    int64_t component_stride;
    double coefficient[3]; /* of the difference along each axis */
    double ckc[3][4];      /* per axis of the difference: the weights of the centre, of the neighbours along
                            * the next axis and the one after, and of the diagonals */
    rp_tap taps[RP_MANY_TAPS];
    int component; /* for an op on one component: any of the same polarisation */
    /* A back end may skip the op where the first is not occupied, and `current` where the second is not. */
    rp_occupancy occupancy, current_occupancy;
    const struct rp_box_op
        *boxes; /* in host memory; if not NULL it is the op, and only `occupancy` is used */
} rp_field_op;
