/* boxes.h: the cells of one level of a refined mesh, their images under its symmetries, and sums of boxes. */
#pragma once
#include "rapidity/grid.h"

/* The cells 0 <= i < cells of the whole domain, of which symmetries may leave only a part to be stored. */
typedef struct {
    int64_t cells[3];
    double centre[3], spacing[3];
    bool periodic[3];
    /* Bit f: reversing the axes of the mask f, about the centre, leaves the solution alone. Bit 0 is set. */
    unsigned symmetries;
} rp_space;

/* It takes cell i to shift + i, or to shift - 1 - i along the axes in `flips`. */
typedef struct {
    unsigned flips;
    int64_t shift[3];
} rp_image;

/* Both start zeroed; release `items` with free. */
typedef struct {
    rp_box *items;
    int64_t count, capacity;
} rp_boxes;

typedef struct {
    rp_image *items;
    int64_t count, capacity;
} rp_images;

/* Of a cell's centre, in cells from the domain's. */
static inline double rp_centred_index(const rp_space *space, int axis, int64_t cell)
{
    return (double)cell + 0.5 - 0.5 * (double)space->cells[axis];
}

static inline double rp_cell_position(const rp_space *space, int axis, int64_t cell)
{
    return space->centre[axis] + rp_centred_index(space, axis, cell) * space->spacing[axis];
}

/* In cells from the domain's low face. */
static inline double rp_cells_up_to(const rp_space *space, int axis, double position)
{
    return (position - space->centre[axis]) / space->spacing[axis] + 0.5 * (double)space->cells[axis];
}

/* The sign that a component takes under `flips`, if it changes sign along each of `odd_axes`. */
static inline int rp_parity(unsigned odd_axes, unsigned flips)
{
    return __builtin_parity(odd_axes & flips) ? -1 : 1;
}

/* With the products of its members. */
unsigned rp_symmetry_group(unsigned generators);
/* Such as "mirror_z half_turn", or "none". Release it with free. */
char *rp_symmetry_names(const rp_space *space);
rp_space rp_refined_space(rp_space space, int levels);
/* The upper half of the domain along each axis that a symmetry spares. */
rp_box rp_stored_cells(const rp_space *space);
/* The domain, without an end along periodic axes. */
rp_box rp_existing_cells(const rp_space *space);

int64_t rp_box_volume(rp_box box);
rp_box rp_box_grown(rp_box box, int64_t cells);
rp_box rp_box_coarsened(rp_box box); /* the cells of the next coarser level that it touches */
rp_box rp_box_hull(rp_box a, rp_box b);
rp_box rp_box_image(rp_box box, rp_image image);
rp_image rp_inverse_image(rp_image image);
rp_image rp_flipped(const rp_space *space, unsigned flips);

/* Replaces the list by the images of the stored cells that reach into `region`. */
void rp_find_images(const rp_space *space, rp_box region, rp_images *images);

void rp_boxes_add(rp_boxes *boxes, rp_box box); /* unless it is empty */
void rp_boxes_subtract(rp_boxes *boxes, rp_box hole);
/* Replaces any two that are less than `gap` cells apart by their hull. */
void rp_boxes_merge(rp_boxes *boxes, int64_t gap);
/* Of boxes that do not overlap, joins any two that together are a box. */
void rp_boxes_join(rp_boxes *boxes);
