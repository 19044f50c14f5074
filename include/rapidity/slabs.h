/* slabs.h: a transform of one array that is spread over the ranks.
 *
 * Each rank holds a slab of the points across the last axis, and transforms the other axes. One exchange then
 * gives it a slab of the modes across the axis before, in which it transforms the last. So no more ranks take
 * part than either of the two axes has entries. All functions are collective. */
#pragma once
#include "rapidity/routes.h"
#include "rapidity/spectral.h"

typedef struct {
    rp_device *device;
    int holders;            /* the number of ranks that hold a slab; they are the first */
    rp_block *blocks;       /* [holder] the points of its slab */
    rp_box entries;         /* the box of this rank's modes, which lie without gaps; may be empty */
    double *points, *modes; /* in device memory; the same if there is one holder */
    int64_t component_stride;
    rp_transform *across, *along;
    rp_exchange *to_modes, *to_points;
} rp_slabs;

/* Plans the transform of the points in `box`. `bases` is NULL for Fourier modes. */
rp_slabs *rp_slabs_create(const rp_comm *comm, rp_device *device, int dims, rp_box box, const rp_basis *bases,
                          int components);
void rp_slabs_destroy(rp_slabs *slabs); /* accepts NULL */

/* Transforms from the points to the modes, or back. Neither direction is normalised, and each overwrites its
 * input. */
void rp_slabs_transform(const rp_slabs *slabs, bool forward, int first_component, int count);
