/* spectra.h: the arrays that the spectral solver transforms: one for the whole domain, or boxes with guard
 * cells. */
#pragma once
#include "plasma/module.h"

#include "rapidity/physics/pic/block_ops.h"
#include "rapidity/slabs.h"

/* ---- boxes.c: WarpX's boxes, on which the results of local transforms depend. ---- */

typedef struct {
    rp_box cells;      /* without the guards */
    int64_t column[3]; /* of this box in the domain, or of the one that it adjoins */
    int axis, side;    /* of the face, if it is part of a PML; else the axis is -1 */
    int rank;
} rp_spectral_box;

/* The first cell of a column of boxes; the column after the last gives the end. */
int64_t rp_box_start(const rp_plasma_config *config, int axis, int64_t column);
/* Lists the domain's boxes, with axis 0 running fastest, or the PML's. Release the result with free. */
rp_spectral_box *rp_list_boxes(const rp_plasma_config *config, bool of_layers, int ranks, int64_t *count);
/* The points of a component that take their values from a box. */
rp_box rp_points_of_box(const rp_plasma_config *config, const rp_spectral_box *box, int component);
/* The place in that list of the box that holds a patch. */
int64_t rp_box_of_patch(const rp_plasma_config *config, int64_t patch);

/* ---- mode_tables.c: what the update needs to know of each mode. ---- */

static inline int rp_factor_count(const rp_plasma_config *config)
{
    return rp_is_galilean(config) ? RP_ALL_FACTORS : RP_REAL_FACTORS;
}

/* Sets an op's size, axes, factors and scale, for the `entries` among the modes of an array of so many
 * `points`. */
void rp_tabulate_modes(const rp_plasma *plasma, const int64_t points[3], rp_box entries, rp_block_op *op);
void rp_release_modes(const rp_plasma *plasma, const rp_block_op *op);

/* ---- spectra.c. All of it is collective. ---- */

/* This rank's arrays of one shape. */
typedef struct {
    rp_transform *transform; /* NULL if they are slabs */
    rp_block_op op;
    int64_t offset;
} rp_array_group;

/* Each component holds all of a rank's arrays. */
typedef struct {
    const rp_plasma *plasma;
    int64_t count;          /* on all ranks */
    rp_block *blocks;       /* with the guards */
    rp_spectral_box *boxes; /* NULL if the blocks are slabs */
    rp_slabs *slabs;
    double *points, *modes; /* in device memory; they may be the same */
    int64_t component_stride;
    rp_array_group *groups;
    int group_count;
} rp_spectra;

rp_spectra *rp_spectra_create(const rp_plasma *plasma, bool of_layers, int components);
void rp_spectra_destroy(rp_spectra *spectra); /* accepts NULL */
void rp_spectra_transform(const rp_spectra *spectra, bool forward, int first_component, int count);
/* Runs an op on all arrays. `op` gives the kind, the switches and the components; each group gives the
 * rest. */
void rp_spectra_apply(const rp_spectra *spectra, const rp_block_op *op);

static inline double *rp_modes_of(const rp_spectra *spectra, int component)
{
    return spectra->modes + component * spectra->component_stride;
}

/* ---- routes.c: the exchanges between the patches and the arrays. ---- */

typedef enum {
    RP_SPECTRAL_FIELDS,
    RP_SPECTRAL_PARTS,
    RP_SPECTRAL_CURRENT,
    RP_SPECTRAL_CHARGES
} rp_spectral_quantity;

/* Where one of those quantities lies in the arrays, and how it gets there and back. */
typedef struct {
    int first, count; /* components */
    rp_exchange *to_arrays, *to_patches;
} rp_spectral_traffic;

/* The arrays hold only the parts of a PML's fields that have their derivative along an axis of the grid,
 * since the others stay zero. Sets each part's place among them, or -1, and returns their number. */
int rp_find_part_slots(const rp_plasma_config *config, int8_t slots[RP_MOST_PARTS]);

rp_exchange *rp_route_to_patches(const rp_spectra *spectra, rp_spectral_quantity what,
                                 const rp_spectral_traffic *values);
/* If `values` is one charge, it gets the new charge less the old one. */
rp_exchange *rp_route_own_deposits(const rp_spectra *spectra, rp_spectral_quantity what,
                                   const rp_spectral_traffic *values);
/* Returns NULL if no face takes the charge of absorbed particles. */
rp_exchange *rp_route_absorbed_charge(const rp_spectra *spectra, const rp_spectral_traffic *charges);
/* On a grid at rest, the parts are added to what the arrays hold, at the points that each box advances. */
rp_spectral_traffic rp_plan_traffic(const rp_spectra *spectra, rp_spectral_quantity what, int first,
                                    int count);

/* ---- damping.c ---- */

typedef struct {
    rp_block_op *ops;
    int count;
} rp_block_op_list;

/* `parts` is NULL for the damped faces of the domain's own boxes. */
void rp_plan_spectral_damping(const rp_spectra *spectra, double *parts, rp_block_op_list *list);
