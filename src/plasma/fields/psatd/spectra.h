/* spectra.h: the arrays that the spectral solver transforms: one for the whole domain, or boxes with guard
 * cells. */
#pragma once
#include "plasma/module.h"

#include "rapidity/physics/pic/block_ops.h"
#include "rapidity/physics/pic/mode_ops.h"
#include "rapidity/slabs.h"

static inline bool rp_needs_general_update(const rp_plasma_config *config)
{
    return config->spectral.updates_with_charge || config->cleans_e || config->cleans_b ||
           rp_is_galilean(config);
}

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
/* Whether the domain's boxes take in the PML beside them, which then needs no arrays of its own. */
bool rp_merges_layers(const rp_plasma_config *config);
bool rp_touches_layer(const rp_plasma_config *config, const rp_spectral_box *box, int axis, int side);
/* The points of a box's array: its cells, any layers that it takes in, and its guards. */
rp_box rp_array_of_box(const rp_plasma_config *config, rp_spectral_box box);
/* The place in the domain's list of the box in a column. */
int64_t rp_box_in_column(const rp_plasma_config *config, const int64_t column[3]);

/* Estimates of the points in the arrays of local transforms, on all ranks. */
typedef struct {
    double largest; /* of one of the domain's arrays */
    double domain, layers;
    double merged, inner; /* of the domain if it takes in the layers, and of its boxes that touch none */
} rp_array_sizes;
rp_array_sizes rp_estimate_arrays(const rp_plasma_config *config);

/* The points of a component that take their values from a box, or from it and the layers that it takes in. */
rp_box rp_points_of_box(const rp_plasma_config *config, const rp_spectral_box *box, int component,
                        bool with_layers);
/* The place in that list of the box that holds a patch. */
int64_t rp_box_of_patch(const rp_plasma_config *config, int64_t patch);

/* ---- mode_tables.c: what the update needs to know of each mode. ---- */

static inline int rp_factor_count(const rp_plasma_config *config)
{
    return rp_is_galilean(config) ? RP_ALL_FACTORS : RP_REAL_FACTORS;
}

/* Sets the size, the tables and the scale, for the `entries` among the modes of an array of so many
 * `points`. */
void rp_tabulate_modes(const rp_plasma *plasma, const int64_t points[3], rp_box entries,
                       rp_mode_arrays *arrays);
void rp_release_modes(const rp_plasma *plasma, const rp_mode_arrays *arrays);

/* ---- spectra.c. All of it is collective. ---- */

/* This rank's arrays of one shape. */
typedef struct {
    rp_transform *transform; /* NULL if they are slabs */
    rp_mode_arrays arrays;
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
    int group_count, inner_groups; /* the groups after the inner ones take in layers */
    bool merges_layers;
    bool is_view; /* the arrays and the groups belong to other spectra */
} rp_spectra;

rp_spectra *rp_spectra_create(const rp_plasma *plasma, bool of_layers, int components);
/* The boxes of a PML, each with the array of the domain's box that takes it in. */
rp_spectra *rp_view_of_layers(const rp_spectra *domain);
void rp_spectra_destroy(rp_spectra *spectra); /* accepts NULL */
void rp_spectra_transform(const rp_spectra *spectra, bool forward, int first_component, int count);
void rp_spectra_apply(const rp_spectra *spectra, const rp_mode_op *op);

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

/* A PML's arrays hold its fields, and then those of their parts that have their derivative along an axis of
 * the grid; the others stay zero. Sets each part's component, or -1, and returns the number of those held. */
int rp_find_parts(const rp_plasma_config *config, int8_t components[RP_MOST_PARTS]);

static inline int rp_layer_field_count(const rp_plasma_config *config)
{
    return config->has_cleaning_fields ? RP_MOST_FIELDS : 6;
}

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

/* Adds the ops for a PML's boxes, or for the damped faces of the domain's own. */
void rp_plan_spectral_damping(const rp_spectra *spectra, bool is_layer, rp_block_op_list *list);
void rp_release_spectral_damping(const rp_plasma *plasma, const rp_block_op_list *list);
