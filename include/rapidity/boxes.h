/* boxes.h: the index space of one refinement level, its symmetry images, and set operations on boxes. */
#pragma once
#include "rapidity/grid.h"

/* A level's index space, 0 <= i < cells, over the whole domain. With symmetries only a part is stored. */
typedef struct {
    int64_t cells[3];
    double centre[3], spacing[3];
    bool periodic[3];
    /* Bit f is set if reflecting the axes in the mask f about the centre is a symmetry. Bit 0 is set. */
    unsigned symmetries;
} rp_space;

/* A symmetry map: cell i goes to shift + i, or to shift - 1 - i along the axes in the mask `flips`. */
typedef struct {
    unsigned flips;
    int64_t shift[3];
} rp_image;

/* These two growable lists start zeroed. Release `items` with free. */
typedef struct {
    rp_box *items;
    int64_t count, capacity;
} rp_boxes;

typedef struct {
    rp_image *items;
    int64_t count, capacity;
} rp_images;

/* Returns the position of a cell's centre, measured in cells from the domain's centre. */
static inline double rp_centred_index(const rp_space *space, int axis, int64_t cell)
{
    return (double)cell + 0.5 - 0.5 * (double)space->cells[axis];
}

static inline double rp_cell_position(const rp_space *space, int axis, int64_t cell)
{
    return space->centre[axis] + rp_centred_index(space, axis, cell) * space->spacing[axis];
}

/* Converts a coordinate to a fractional cell index, counted from the domain's low face. */
static inline double rp_cells_up_to(const rp_space *space, int axis, double position)
{
    return (position - space->centre[axis]) / space->spacing[axis] + 0.5 * (double)space->cells[axis];
}

/* Returns the sign under the reflection `flips` of a component that is odd along each of `odd_axes`. */
static inline int rp_parity(unsigned odd_axes, unsigned flips)
{
    return __builtin_parity(odd_axes & flips) ? -1 : 1;
}

/* Returns the group that the given reflections generate, in the form of rp_space.symmetries. */
unsigned rp_symmetry_group(unsigned generators);
/* Returns a text such as "mirror_z half_turn" or "none". Release it with free. */
char *rp_symmetry_names(const rp_space *space);
rp_space rp_refined_space(rp_space space, int levels);
/* Returns the stored cells: the upper half of each axis that a symmetry halves, and all of the others. */
rp_box rp_stored_cells(const rp_space *space);
/* Returns the cells of the whole domain, unbounded along periodic axes. */
rp_box rp_domain_cells(const rp_space *space);

rp_box rp_box_grown(rp_box box, int64_t cells);
rp_box rp_box_coarsened(rp_box box); /* the cells of the next coarser level that the box touches */
rp_box rp_box_hull(rp_box a, rp_box b);
rp_box rp_box_image(rp_box box, rp_image image);
rp_image rp_inverse_image(rp_image image);
/* Returns the map that reflects the axes in `flips` about the domain's centre. */
rp_image rp_reflection(const rp_space *space, unsigned flips);

/* Sets `images` to the symmetry and periodic maps that take some stored cell into `region`. */
void rp_find_images(const rp_space *space, rp_box region, rp_images *images);

void rp_boxes_add(rp_boxes *boxes, rp_box box); /* ignores an empty box */
void rp_boxes_subtract(rp_boxes *boxes, rp_box hole);
/* Replaces any two boxes that are less than `gap` cells apart by their bounding box. */
void rp_boxes_merge(rp_boxes *boxes, int64_t gap);
/* Joins any two boxes whose union is a box. The boxes must not overlap. */
void rp_boxes_join(rp_boxes *boxes);
