/* relativity.h: the variables of Z4c, and the kernels that a back end has for them. Units are G = c = 1. */
#pragma once
#include "rapidity/device.h"
#include "rapidity/level_transfer.h"
#include "rapidity/math/exact_sum.h"

RP_BEGIN_C

/* Symmetric tensors take six places, in the order of rp_pair. */
enum {
    RP_CHI,
    RP_METRIC, /* the conformal one */
    RP_K_HAT = RP_METRIC + 6,
    RP_TRACE_FREE, /* the conformal trace-free curvature A */
    RP_THETA = RP_TRACE_FREE + 6,
    RP_GAMMA,
    RP_LAPSE = RP_GAMMA + 3,
    RP_SHIFT,
    RP_Z4C_VARIABLES = RP_SHIFT + 3,
};

enum {
    RP_HAMILTONIAN,
    RP_MOMENTUM_CONSTRAINT,
    RP_Z_VECTOR = RP_MOMENTUM_CONSTRAINT + 3,
    RP_CONSTRAINTS = RP_Z_VECTOR + 3
};

/* xx, xy, xz, yy, yz, zz */
RP_HD int rp_pair(int i, int j)
{
    return i + j + (i > 0 && j > 0);
}

RP_HD double rp_flat_value(int variable)
{
    const int place = variable - RP_METRIC;
    return variable == RP_CHI || variable == RP_LAPSE || place == 0 || place == 3 || place == 5 ? 1.0 : 0.0;
}

RP_HD int rp_z4c_ghosts(int order)
{
    return order / 2 + 1;
}

typedef struct {
    int order;
    double kappa1, kappa2, dissipation;
    double floor;            /* of chi and the lapse */
    bool is_harmonic;        /* else the gauge is that of moving punctures */
    double eta, eta_falloff; /* the shift is damped by eta / (1 + eta_falloff r^2) */
    double largest_eta;      /* or by this, if it is less */
    double lapse_damping;    /* at present, towards sqrt(chi) */
} rp_z4c_model;

/* Cells of one patch. */
typedef struct {
    int64_t start;
    int stride[3], size[3];
    double cell[3]; /* the first one's centre, in cells from the domain's */
} rp_cell_block;

typedef struct {
    const rp_cell_block *items; /* in device memory */
    int count;
    int64_t largest; /* volume */
} rp_cell_blocks;

RP_HD int64_t rp_index_in_block(const rp_cell_block *block, const int cell[3])
{
    return block->start + cell[0] + (int64_t)cell[1] * block->stride[1] + (int64_t)cell[2] * block->stride[2];
}

/* One stage of classical Runge-Kutta on one level; see physics/relativity/runge_kutta.h. */
typedef struct {
    rp_z4c_model model;
    double spacing[3], inverse_spacing[3];
    double open[3];     /* 1 along axes with outgoing waves, else 0 */
    double speed_limit; /* of those waves, for stability */
    double dt;
    int stage;
    int64_t component_stride;
    double *start, *first, *second;
} rp_z4c_sweep;

/* A function's value and its first and second derivatives. */
typedef struct {
    double value, first[3], second[6];
} rp_jet;

/* Where and how to interpolate the jets of all variables. */
typedef struct {
    const double *values; /* at the stencil's first cell */
    int64_t component_stride;
    int stride[3];
    double weights[3][3][RP_WIDEST_STENCIL]; /* [axis][derivative] */
} rp_jet_stencil;

/* Sums over cells: of the squares of each constraint's components, of Theta's, and of 1. */
enum { RP_NORM_H, RP_NORM_M, RP_NORM_Z, RP_NORM_THETA, RP_NORM_VOLUME, RP_NORMS };

typedef struct {
    rp_exact_sum sums[RP_NORMS];
    double largest; /* of |H| */
} rp_z4c_norms;

/* to = base + the sum of weights[n] * (others[n] - base), over whole arrays in device memory. */
typedef struct {
    double *to;
    const double *base, *others[3];
    double weights[3];
    int64_t count;
} rp_blend;

RP_HD double rp_blended(const rp_blend *blend, int64_t i)
{
    const double base = blend->base[i];
    return base + (blend->weights[0] * (blend->others[0][i] - base) +
                   blend->weights[1] * (blend->others[1][i] - base) +
                   blend->weights[2] * (blend->others[2][i] - base));
}

typedef struct rp_z4c_kernels {
    void (*advance)(rp_cell_blocks blocks, const rp_z4c_sweep *sweep);
    /* The same for the layers at the outer boundary, which obey the outgoing-wave condition. */
    void (*sommerfeld)(rp_cell_blocks blocks, const rp_z4c_sweep *sweep);
    /* Writes the constraints of `start` into the first components of `second`. */
    void (*find_constraints)(rp_cell_blocks blocks, const rp_z4c_sweep *sweep);
    /* After that, adds each cell whose chi is at least `least_chi` to the host's `norms`, times `volume`. */
    void (*add_norms)(rp_cell_blocks blocks, const rp_z4c_sweep *sweep, double least_chi, double volume,
                      rp_z4c_norms *norms);
    bool (*is_finite)(rp_cell_blocks blocks, const rp_z4c_sweep *sweep); /* all variables of `start` */
    /* Both arrays are the host's; the jets are [point][variable]. */
    void (*interpolate)(const rp_jet_stencil *stencils, int64_t count, rp_jet *jets);
    void (*blend)(const rp_blend *blend);
} rp_z4c_kernels;

RP_END_C
