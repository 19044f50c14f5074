/* op_lanes.h: the two halves of the CPU's launcher of particle ops. ops.c walks through the tiles in SIMD
 * blocks, and op_lanes.c, whose numbers are no vectors, runs an op on one lane of a block after another. */
#pragma once
#include "rapidity/physics/pic/particle_ops.h"
#include "rapidity/pic.h"

/* The weight that marks a particle for removal, until its tile has been visited. */
#define RP_REMOVED_WEIGHT (-(double)INFINITY)

/* One thread's share of a launch. */
typedef struct {
    const rp_mesh *mesh;
    const rp_pic_model *model;
    const rp_particle_op *op;
    rp_exact_sum *sums;
    rp_particle_buffer *products;
    rp_op_outcome outcome;
} rp_op_job;

/* An rp_block_view as plain arrays. Entry n of a lane is at [n * RP_DOUBLE_LANES + lane]. */
typedef struct {
    double *attributes;
    const double *momentum, *fields, *rest_fields;
    const int64_t *bins;
    const int64_t *corner; /* these three are the tile's */
    const int *sides;
    int64_t first_point;
} rp_op_block;

typedef struct {
    rp_op_role role;
    void (*run)(rp_op_job *job, const rp_op_block *block, unsigned lanes);
} rp_cpu_op;

extern const rp_cpu_op rp_cpu_ops[]; /* [kind] */
