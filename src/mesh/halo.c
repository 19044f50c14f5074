/* halo.c: overlaps between patches. Patches form a lattice, so each overlap is a product of one-dimensional
 * segments, and each axis is worked out alone. */
#include "rapidity/halo.h"

#include <stdlib.h>

/* The `length` points from `to` on take their values from the patches in `column`. The sources start at
 * `from`, and run in `direction`. */
typedef struct {
    int64_t to, from; /* global points */
    int64_t column;
    int length, direction, sign;
} segment;

typedef struct {
    const rp_grid *grid;
    int axis;
    int64_t column, lo, hi; /* the receiving column or -1, and its points with their ghosts */
    int64_t origin;         /* the point from which its offsets count */
    int stride;
    int64_t valid_lo, valid_hi;
    bool staggered;
    int low_parity, high_parity;
    segment *segments;
    int64_t count, capacity;
} axis_overlaps;

static bool is_in_place(const axis_overlaps *line, const segment *part)
{
    return part->column == line->column && part->from == part->to && part->direction == 1 && part->sign == 1;
}

static void append(axis_overlaps *line, segment part)
{
    RP_APPEND(line->segments, line->count, line->capacity, part);
}

/* Reflects a part's source in the walls until it is on the near side of each mirror. */
static void reflect(const axis_overlaps *line, segment *part)
{
    const int64_t cells = line->grid->cells[line->axis];
    for (;;) {
        const bool is_below = part->from < 0 && line->low_parity;
        if (!is_below && !(part->from > cells - line->staggered && line->high_parity))
            break;
        part->from = (is_below ? 0 : 2 * cells) - line->staggered - part->from;
        part->direction = -part->direction;
        part->sign *= is_below ? line->low_parity : line->high_parity;
    }
    if (!line->staggered &&
        ((part->from == 0 && line->low_parity < 0) || (part->from == cells && line->high_parity < 0)))
        part->sign = 0;
}

/* Returns the segment from the owned point of which `point` is an image. */
static segment original_of(const axis_overlaps *line, int64_t point)
{
    const rp_grid *grid = line->grid;
    const int axis = line->axis;
    segment part = {.to = point, .from = point, .length = 1, .direction = 1, .sign = 1};
    if (grid->periodic[axis])
        part.from = rp_wrap(point, grid->cells[axis]);
    else
        reflect(line, &part);
    const int64_t end =
        rp_column_start(grid, axis, grid->patches[axis]) - (grid->periodic[axis] ? 0 : line->staggered);
    if (part.from < rp_max(rp_column_start(grid, axis, 0), line->valid_lo) ||
        part.from >= rp_min(end, line->valid_hi))
        part.sign = 0;
    part.column = rp_column_of(grid, axis, part.from);
    return part;
}

static bool continues(const segment *last, const segment *next)
{
    return next->column == last->column && next->direction == last->direction && next->sign == last->sign &&
           next->from == last->from + (int64_t)last->direction * last->length;
}

static void find_originals(axis_overlaps *line)
{
    for (int64_t point = line->lo; point < line->hi; point++) {
        const segment next = original_of(line, point);
        if (line->count && continues(&line->segments[line->count - 1], &next))
            line->segments[line->count - 1].length++;
        else
            append(line, next);
    }
}

/* Lists the deposits that land on the line in one image, where point = shift + direction * source. */
static void find_deposits_in_image(axis_overlaps *line, const rp_halo *halo, int64_t shift, int direction,
                                   int sign)
{
    const rp_grid *grid = line->grid;
    const int axis = line->axis;
    const int64_t lo = direction > 0 ? line->lo - shift : shift - line->hi + 1;
    const int64_t hi = lo + (line->hi - line->lo);
    const int64_t first = rp_column_of(grid, axis, lo - halo->reach_above);
    const int64_t last = rp_column_of(grid, axis, hi - 1 + halo->reach_below);
    for (int64_t column = first; column <= last; column++) {
        const int64_t start = rp_max(lo, rp_column_start(grid, axis, column) - halo->reach_below);
        const int64_t end = rp_min(hi, rp_column_start(grid, axis, column + 1) + halo->reach_above);
        const int64_t from = direction > 0 ? start : end - 1;
        if (start < end && sign)
            append(line, (segment){.to = shift + direction * from,
                                   .from = from,
                                   .column = column,
                                   .length = (int)(end - start),
                                   .direction = direction,
                                   .sign = sign});
    }
}

/* Returns the sign after so many reflections in the low and in the high wall. */
static int sign_after(const axis_overlaps *line, int64_t low, int64_t high)
{
    int sign = 1;
    for (int64_t turn = 0; turn < llabs(low) + llabs(high); turn++)
        sign *= turn < llabs(low) ? line->low_parity : line->high_parity;
    return sign;
}

static void find_deposits(axis_overlaps *line, const rp_halo *halo)
{
    const bool periodic = line->grid->periodic[line->axis];
    const int64_t period = line->grid->cells[line->axis] * (periodic ? 1 : 2);
    const int64_t images = 1 + (line->hi - line->lo + line->grid->pad[line->axis][0] +
                                line->grid->pad[line->axis][1] + halo->reach_below + halo->reach_above) /
                                   period;
    for (int64_t image = -images; image <= images; image++) {
        find_deposits_in_image(line, halo, image * period, 1, periodic ? 1 : sign_after(line, image, image));
        if (!periodic)
            find_deposits_in_image(line, halo, image * period - line->staggered, -1,
                                   sign_after(line, image - 1, image));
    }
}

static axis_overlaps line_of(const rp_grid *grid, rp_symmetry symmetry, rp_box valid, int axis)
{
    return (axis_overlaps){.grid = grid,
                           .axis = axis,
                           .column = -1,
                           .valid_lo = valid.lo[axis],
                           .valid_hi = valid.hi[axis],
                           .staggered = symmetry.staggered >> axis & 1U,
                           .low_parity = symmetry.parity[axis][0],
                           .high_parity = symmetry.parity[axis][1]};
}

static axis_overlaps overlaps_along(const rp_mesh *mesh, const rp_halo *halo, const rp_box *box,
                                    rp_symmetry symmetry, int axis)
{
    const bool present = axis < mesh->grid.dims && !(halo->idle_axes >> axis & 1U);
    axis_overlaps line = line_of(&mesh->grid, symmetry, rp_unbounded_box(), axis);
    line.column = rp_column_of(&mesh->grid, axis, box->lo[axis]);
    line.lo =
        box->lo[axis] - (present ? halo->below + halo->further[axis] + rp_max(-halo->leading[axis], 0) : 0);
    line.hi =
        box->hi[axis] + (present ? halo->above + halo->further[axis] + rp_max(halo->leading[axis], 0) : 0);
    line.origin = box->lo[axis];
    line.stride = mesh->layout.stride[axis];
    if (halo->sums && present)
        find_deposits(&line, halo);
    else
        find_originals(&line);
    return line;
}

static void append_product(const rp_mesh *mesh, const axis_overlaps lines[3], const segment *const parts[3],
                           rp_overlaps *overlaps)
{
    rp_transfer transfer = {
        .from = mesh->layout.origin, .to = lines->column < 0 ? 0 : mesh->layout.origin, .sign = 1};
    int64_t column[3];
    bool in_place = true;
    for (int axis = 0; axis < 3; axis++) {
        const segment *part = parts[axis];
        const int stride = mesh->layout.stride[axis];
        column[axis] = part->column;
        transfer.from += (part->from - rp_column_start(&mesh->grid, axis, part->column)) * stride;
        transfer.to += (part->to - lines[axis].origin) * lines[axis].stride;
        transfer.from_stride[axis] = part->direction * stride;
        transfer.to_stride[axis] = lines[axis].stride;
        transfer.size[axis] = part->length;
        transfer.sign *= part->sign;
        in_place = in_place && is_in_place(&lines[axis], part);
    }
    if (in_place)
        return;
    transfer.from_plane =
        (int)(parts[2]->from - rp_column_start(&mesh->grid, 2, column[2])) + mesh->layout.ghosts;
    transfer.to_plane = (int)(parts[2]->to - lines[2].origin) + mesh->layout.ghosts;
    const int64_t source = rp_patch_id(&mesh->grid, column);
    if (mesh->owner[source] == RP_NO_RANK)
        transfer.sign = 0;
    RP_APPEND(overlaps->items, overlaps->count, overlaps->capacity, (rp_overlap){source, transfer});
}

/* Lists each product of one segment of each axis, and frees the segments. */
static void list_products(const rp_mesh *mesh, axis_overlaps lines[3], rp_overlaps *overlaps)
{
    overlaps->count = 0;
    for (int64_t k = 0; k < lines[2].count; k++)
        for (int64_t j = 0; j < lines[1].count; j++)
            for (int64_t i = 0; i < lines[0].count; i++) {
                const segment *parts[3] = {&lines[0].segments[i], &lines[1].segments[j],
                                           &lines[2].segments[k]};
                append_product(mesh, lines, parts, overlaps);
            }
    for (int axis = 0; axis < 3; axis++)
        free(lines[axis].segments);
}

void rp_halo_overlaps(const rp_mesh *mesh, const rp_halo *halo, int64_t patch, int component,
                      rp_overlaps *overlaps)
{
    const rp_box box = rp_patch_box(&mesh->grid, patch);
    axis_overlaps lines[3];
    for (int axis = 0; axis < 3; axis++)
        lines[axis] = overlaps_along(mesh, halo, &box, halo->components[component], axis);
    list_products(mesh, lines, overlaps);
}

void rp_halo_originals(const rp_mesh *mesh, rp_symmetry symmetry, rp_box valid, rp_box box,
                       const int stride[3], rp_overlaps *overlaps)
{
    axis_overlaps lines[3];
    for (int axis = 0; axis < 3; axis++) {
        axis_overlaps *line = &lines[axis];
        *line = line_of(&mesh->grid, symmetry, valid, axis);
        line->lo = line->origin = box.lo[axis];
        line->hi = box.hi[axis];
        line->stride = stride[axis];
        find_originals(line);
    }
    list_products(mesh, lines, overlaps);
}

rp_transfer rp_halo_own_part(const rp_mesh *mesh, const rp_halo *halo, int64_t patch)
{
    const rp_box box = rp_patch_box(&mesh->grid, patch);
    rp_transfer transfer = {.to = mesh->layout.origin, .sign = 1};
    for (int axis = 0; axis < 3; axis++) {
        const int ghosts = axis < mesh->grid.dims ? halo->below + halo->above : 0;
        transfer.to -= (int64_t)halo->below * mesh->layout.stride[axis];
        transfer.from_stride[axis] = transfer.to_stride[axis] = mesh->layout.stride[axis];
        transfer.size[axis] = (int)(box.hi[axis] - box.lo[axis]) + ghosts;
    }
    transfer.from = transfer.to;
    transfer.from_plane = transfer.to_plane = mesh->layout.ghosts - halo->below;
    return transfer;
}

static void mark_around(const rp_grid *grid, int64_t patch, int distance, bool *marks)
{
    const rp_box box = rp_patch_box(grid, patch);
    int64_t first[3], count[3], column[3];
    for (int axis = 0; axis < 3; axis++) {
        /* One column is added, since the last may be narrow. A mirror image is never nearer than its
         * original. */
        const int64_t radius = rp_divide_up(distance, grid->patch_size[axis]) + 1;
        first[axis] = rp_column_of(grid, axis, box.lo[axis]) - radius;
        count[axis] = rp_min(2 * radius + 1, grid->patches[axis]);
    }
    for (int64_t near = 0; near < count[0] * count[1] * count[2]; near++) {
        const int64_t offset[3] = {near % count[0], near / count[0] % count[1], near / count[0] / count[1]};
        for (int axis = 0; axis < 3; axis++)
            column[axis] = rp_wrap(first[axis] + offset[axis], grid->patches[axis]);
        marks[rp_patch_id(grid, column)] = true;
    }
}

/* Returns the depth of the deepest padding behind a mirror. Its originals lie up to twice that far away. */
static int mirrored_padding(const rp_grid *grid, const rp_halo *halo)
{
    int64_t deepest = 0;
    for (int component = 0; component < halo->component_count; component++)
        for (int axis = 0; axis < grid->dims; axis++)
            for (int side = 0; side < 2; side++)
                if (halo->components[component].parity[axis][side])
                    deepest = rp_max(deepest, grid->pad[axis][side]);
    return (int)deepest;
}

static int most_further_ghosts(const rp_halo *halo)
{
    int most = 0;
    for (int axis = 0; axis < 3; axis++)
        most = (int)rp_max(most, halo->further[axis] + abs(halo->leading[axis]));
    return most;
}

bool *rp_halo_neighbourhood(const rp_mesh *mesh, const rp_halo *halo)
{
    const int distance =
        (int)(rp_max(halo->below, halo->above) + rp_max(halo->reach_below, halo->reach_above)) + 2 +
        2 * mirrored_padding(&mesh->grid, halo) + most_further_ghosts(halo);
    bool *marks = rp_allocate(rp_patch_count(&mesh->grid), sizeof *marks);
    for (int patch = 0; patch < mesh->patch_count; patch++)
        mark_around(&mesh->grid, mesh->patches[patch], distance, marks);
    for (int64_t patch = 0; patch < rp_patch_count(&mesh->grid); patch++)
        marks[patch] = marks[patch] && mesh->owner[patch] != RP_NO_RANK;
    return marks;
}
