/* boxes.c: symmetry images, unions and differences of boxes. */
#include "rapidity/boxes.h"

#include <stdlib.h>

enum { FLIPS = 8, HALF_TURN = 3 };

unsigned rp_symmetry_group(unsigned generators)
{
    unsigned group = 1;
    for (unsigned flips = 1; flips < FLIPS; flips++) {
        const unsigned before = generators >> flips & 1U ? group : 0;
        for (unsigned member = 0; member < FLIPS; member++)
            group |= (before >> member & 1U) << (member ^ flips);
    }
    return group;
}

char *rp_symmetry_names(const rp_space *space)
{
    const unsigned group = space->symmetries;
    const bool x = group >> 1 & 1U, y = group >> 2 & 1U, z = group >> 4 & 1U,
               turn = (group >> HALF_TURN & 1U) && !x;
    RP_SCOPED char *spaced = rp_format("%s%s%s%s", x ? " mirror_x" : "", y ? " mirror_y" : "",
                                       z ? " mirror_z" : "", turn ? " half_turn" : "");
    return rp_format("%s", spaced[0] ? spaced + 1 : "none");
}

rp_space rp_refined_space(rp_space space, int levels)
{
    for (int axis = 0; axis < 3; axis++) {
        space.cells[axis] <<= levels;
        space.spacing[axis] /= (double)(INT64_C(1) << levels);
    }
    return space;
}

/* A half-turn about z alone halves y and not x, which keeps the rows along x long. */
rp_box rp_stored_cells(const rp_space *space)
{
    rp_box stored;
    for (int axis = 0; axis < 3; axis++) {
        const bool is_halved =
            (space->symmetries >> (1U << axis) & 1U) || (axis == 1 && (space->symmetries >> HALF_TURN & 1U));
        stored.lo[axis] = is_halved ? space->cells[axis] / 2 : 0;
        stored.hi[axis] = space->cells[axis];
    }
    return stored;
}

rp_box rp_domain_cells(const rp_space *space)
{
    rp_box cells = rp_unbounded_box();
    for (int axis = 0; axis < 3; axis++)
        if (!space->periodic[axis]) {
            cells.lo[axis] = 0;
            cells.hi[axis] = space->cells[axis];
        }
    return cells;
}

rp_box rp_box_grown(rp_box box, int64_t cells)
{
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] -= cells;
        box.hi[axis] += cells;
    }
    return box;
}

static int64_t divide_down(int64_t index, int64_t period)
{
    return (index - rp_wrap(index, period)) / period;
}

rp_box rp_box_coarsened(rp_box box)
{
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] = divide_down(box.lo[axis], 2);
        box.hi[axis] = divide_down(box.hi[axis] + 1, 2);
    }
    return box;
}

rp_box rp_box_hull(rp_box a, rp_box b)
{
    for (int axis = 0; axis < 3; axis++) {
        a.lo[axis] = rp_min(a.lo[axis], b.lo[axis]);
        a.hi[axis] = rp_max(a.hi[axis], b.hi[axis]);
    }
    return a;
}

rp_box rp_box_image(rp_box box, rp_image image)
{
    rp_box moved;
    for (int axis = 0; axis < 3; axis++) {
        const bool flips = image.flips >> axis & 1U;
        moved.lo[axis] = image.shift[axis] + (flips ? -box.hi[axis] : box.lo[axis]);
        moved.hi[axis] = image.shift[axis] + (flips ? -box.lo[axis] : box.hi[axis]);
    }
    return moved;
}

rp_image rp_inverse_image(rp_image image)
{
    for (int axis = 0; axis < 3; axis++)
        image.shift[axis] *= image.flips >> axis & 1U ? 1 : -1;
    return image;
}

rp_image rp_reflection(const rp_space *space, unsigned flips)
{
    rp_image image = {.flips = flips};
    for (int axis = 0; axis < 3; axis++)
        image.shift[axis] = flips >> axis & 1U ? space->cells[axis] : 0;
    return image;
}

void rp_find_images(const rp_space *space, rp_box region, rp_images *images)
{
    rp_box periods = {.hi = {1, 1, 1}};
    for (int axis = 0; axis < 3; axis++)
        if (space->periodic[axis]) {
            periods.lo[axis] = divide_down(region.lo[axis], space->cells[axis]);
            periods.hi[axis] = divide_down(region.hi[axis] - 1, space->cells[axis]) + 1;
        }
    images->count = 0;
    for (unsigned flips = 0; flips < FLIPS; flips++) {
        if (!(space->symmetries >> flips & 1U))
            continue;
        RP_EACH_POINT(period, periods) {
            rp_image image = rp_reflection(space, flips);
            for (int axis = 0; axis < 3; axis++)
                image.shift[axis] += period[axis] * space->cells[axis];
            if (rp_box_volume(rp_box_intersection(region, rp_box_image(rp_stored_cells(space), image))) == 0)
                continue;
            RP_APPEND(images->items, images->count, images->capacity, image);
        }
    }
}

static bool is_empty(rp_box box)
{
    return box.hi[0] <= box.lo[0] || box.hi[1] <= box.lo[1] || box.hi[2] <= box.lo[2];
}

void rp_boxes_add(rp_boxes *boxes, rp_box box)
{
    if (is_empty(box))
        return;
    RP_APPEND(boxes->items, boxes->count, boxes->capacity, box);
}

/* Adds the parts of `box` outside `hole`. Slabs are cut along z first, so most rows along x stay whole. */
static void add_difference(rp_boxes *boxes, rp_box box, rp_box hole)
{
    hole = rp_box_intersection(box, hole);
    if (is_empty(hole)) {
        rp_boxes_add(boxes, box);
        return;
    }
    for (int axis = 2; axis >= 0; axis--) {
        rp_box below = box, above = box;
        below.hi[axis] = box.lo[axis] = hole.lo[axis];
        above.lo[axis] = box.hi[axis] = hole.hi[axis];
        rp_boxes_add(boxes, below);
        rp_boxes_add(boxes, above);
    }
}

void rp_boxes_subtract(rp_boxes *boxes, rp_box hole)
{
    rp_boxes left = {0};
    for (int64_t i = 0; i < boxes->count; i++)
        add_difference(&left, boxes->items[i], hole);
    free(boxes->items);
    *boxes = left;
}

/* Replaces any two boxes for which `belong` holds by their bounding box, until no such pair is left. */
static void unite(rp_boxes *boxes, bool (*belong)(rp_box, rp_box, int64_t), int64_t gap)
{
    for (int64_t i = 0; i < boxes->count; i++)
        for (int64_t j = 0; j < i; j++)
            if (belong(boxes->items[i], boxes->items[j], gap)) {
                boxes->items[j] = rp_box_hull(boxes->items[i], boxes->items[j]);
                boxes->items[i] = boxes->items[--boxes->count];
                i = 0;
            }
}

static bool are_near(rp_box a, rp_box b, int64_t gap)
{
    return !is_empty(rp_box_intersection(rp_box_grown(a, gap), b));
}

static bool fill_their_hull(rp_box a, rp_box b, int64_t gap)
{
    (void)gap;
    return rp_box_volume(rp_box_hull(a, b)) == rp_box_volume(a) + rp_box_volume(b);
}

void rp_boxes_merge(rp_boxes *boxes, int64_t gap)
{
    unite(boxes, are_near, gap);
}

void rp_boxes_join(rp_boxes *boxes)
{
    unite(boxes, fill_their_hull, 0);
}
