/* relativity.h: the variables of Z4c, and the kernels that a back end has for them. Units are G = c = 1. */
#pragma once
#include "rapidity/device.h"
#include "rapidity/level_transfer.h"
#include "rapidity/math/exact_sum.h"

RP_BEGIN_C

/* The evolved variables. A symmetric tensor takes six entries, in the order of rp_pair. */
enum {
    RP_CHI,
    RP_METRIC, /* the conformal metric */
    RP_K_HAT = RP_METRIC + 6,
    RP_TRACE_FREE, /* the conformal trace-free extrinsic curvature A_ij */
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

/* Returns the index of a symmetric tensor's component (i, j) in the order xx, xy, xz, yy, yz, zz. */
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
    double floor;            /* the least value of chi and of the lapse */
    bool is_harmonic;        /* harmonic slicing with zero shift; otherwise the moving-puncture gauge */
    double eta, eta_falloff; /* the Gamma-driver's damping is eta / (1 + eta_falloff r^2) */
    double largest_eta;      /* a cap on that damping, for stability */
    double lapse_damping;    /* the slow-start lapse's present rate of damping towards sqrt(chi) */
} rp_z4c_model;

/* A rectangular block of cells within one patch. */
typedef struct {
    int64_t start;
    int stride[3], size[3];
    double cell[3]; /* the first cell's centre, in cells from the domain's centre */
} rp_cell_block;

typedef struct {
    const rp_cell_block *items; /* in device memory */
    int count;
    int64_t largest; /* the number of cells in the largest block */
} rp_cell_blocks;

RP_HD int64_t rp_index_in_block(const rp_cell_block *block, const int cell[3])
{
    return block->start + cell[0] + (int64_t)cell[1] * block->stride[1] + (int64_t)cell[2] * block->stride[2];
}

/* One stage of classical Runge-Kutta on one level; see physics/relativity/runge_kutta.h. */
typedef struct {
    rp_z4c_model model;
    double spacing[3], inverse_spacing[3];
    double open[3];     /* 1 along axes with a Sommerfeld boundary, 0 along periodic ones */
    double speed_limit; /* a cap on the Sommerfeld condition's wave speed, for stability */
    double dt;
    int stage;
    int64_t component_stride;
    double *start, *first, *second;
} rp_z4c_sweep;

/* A function's value and its first and second derivatives. */
typedef struct {
    double value, first[3], second[6];
} rp_jet;

/* The stencil that interpolates all variables and their derivatives to one point. */
typedef struct {
    const double *values; /* at the stencil's first cell */
    int64_t component_stride;
    int stride[3];
    double weights[3][3][RP_WIDEST_STENCIL]; /* [axis][derivative] */
} rp_jet_stencil;

/* The volume integrals of H^2, |M|^2, |Z|^2, Theta^2 and 1. */
enum { RP_NORM_H, RP_NORM_M, RP_NORM_Z, RP_NORM_THETA, RP_NORM_VOLUME, RP_NORMS };

typedef struct {
    rp_exact_sum sums[RP_NORMS];
    double largest; /* the maximum of |H| */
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
    /* Takes the same stage in the outer boundary's layers, with the Sommerfeld condition. */
    void (*sommerfeld)(rp_cell_blocks blocks, const rp_z4c_sweep *sweep);
    /* Writes the constraints of `start` into the first components of `second`. */
    void (*find_constraints)(rp_cell_blocks blocks, const rp_z4c_sweep *sweep);
    /* Follows find_constraints. Adds each cell with chi >= least_chi, times `volume`, to the host's norms. */
    void (*add_norms)(rp_cell_blocks blocks, const rp_z4c_sweep *sweep, double least_chi, double volume,
                      rp_z4c_norms *norms);
    bool (*is_finite)(rp_cell_blocks blocks, const rp_z4c_sweep *sweep); /* checks all variables of `start` */
    /* Both arrays are in host memory. The jets are indexed [point][variable]. */
    void (*interpolate)(const rp_jet_stencil *stencils, int64_t count, rp_jet *jets);
    void (*blend)(const rp_blend *blend);
} rp_z4c_kernels;

RP_END_C
