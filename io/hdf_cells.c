/* hdf_cells.c: writing a rank's patches into one contiguous dataset.
 *
 * HDF5 builds a union of n boxes in n^2 time, and is slow to match two differently shaped selections. So the
 * patches go in rounds of bounded size. A round is packed in the file's order, and selected as one box for
 * each strip of patches that adjoin along axis 0. */
#include "hdf.h"

#include <stdlib.h>

enum { ROUND_STRIPS = 128 };

/* The cells of the plan's patches first <= patch < end that lie within `window`. */
typedef struct {
    int first, end;
    rp_box window;
    int64_t cells;
} write_round;

/* The plan lists the local patches that have a share in the dataset, and counts cells as the dataset does. */
typedef struct {
    const rp_mesh *mesh;
    int patch_count;
    rp_box *boxes;     /* [patch] its share */
    int64_t *starts;   /* [patch] the index in the field of the share's first value */
    int64_t stride[3]; /* in the field, from one of the dataset's cells to the next */
    write_round *rounds;
    int64_t round_count, round_capacity;
} write_plan;

static bool continues_strip(const rp_box *boxes, int patch)
{
    const rp_box *box = &boxes[patch], *before = &boxes[patch - 1];
    return box->lo[0] == before->hi[0] && box->lo[1] == before->lo[1] && box->lo[2] == before->lo[2];
}

static void add_round(write_plan *plan, write_round round)
{
    RP_APPEND(plan->rounds, plan->round_count, plan->round_capacity, round);
}

/* A patch that is too large for one round goes in slices across the slowest axis. */
static void add_slices(write_plan *plan, int patch)
{
    const rp_box *box = &plan->boxes[patch];
    const int axis = plan->mesh->grid.dims - 1;
    const int64_t thickness =
        rp_max(1, RP_DUMP_ROUND_CELLS / (rp_box_volume(*box) / (box->hi[axis] - box->lo[axis])));
    for (int64_t start = box->lo[axis]; start < box->hi[axis]; start += thickness) {
        rp_box slice = *box;
        slice.lo[axis] = start;
        slice.hi[axis] = rp_min(start + thickness, box->hi[axis]);
        add_round(plan, (write_round){patch, patch + 1, slice, rp_box_volume(slice)});
    }
}

/* Returns a round of as many whole patches as fit, which may be none. */
static write_round round_from(const write_plan *plan, int first)
{
    write_round round = {.first = first, .end = first, .window = rp_unbounded_box()};
    for (int strips = 1; round.end < plan->patch_count; round.end++) {
        const int64_t cells = rp_box_volume(plan->boxes[round.end]);
        strips += round.end > first && !continues_strip(plan->boxes, round.end);
        if (strips > ROUND_STRIPS || round.cells + cells > RP_DUMP_ROUND_CELLS)
            break;
        round.cells += cells;
    }
    return round;
}

static void add_share(write_plan *plan, const rp_region *region, int local_patch)
{
    const rp_mesh *mesh = plan->mesh;
    const rp_box points = rp_patch_box(&mesh->grid, mesh->patches[local_patch]);
    const rp_box inside = rp_box_intersection(points, region->cells);
    rp_box share;
    int64_t start = rp_field_index(&mesh->layout, local_patch, 0, 0, 0);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t ratio = region->ratio[axis], first = region->cells.lo[axis] + rp_sampled_point(ratio);
        share.lo[axis] = rp_divide_up(inside.lo[axis] - first, ratio);
        share.hi[axis] = rp_divide_up(inside.hi[axis] - first, ratio);
        start += (first + share.lo[axis] * ratio - points.lo[axis]) * mesh->layout.stride[axis];
    }
    if (rp_box_volume(share) > 0) {
        plan->boxes[plan->patch_count] = share;
        plan->starts[plan->patch_count++] = start;
    }
}

static write_plan plan_rounds(const rp_mesh *mesh, const rp_region *region)
{
    write_plan plan = {.mesh = mesh,
                       .boxes = rp_allocate(mesh->patch_count, sizeof(rp_box)),
                       .starts = rp_allocate(mesh->patch_count, sizeof(int64_t))};
    for (int axis = 0; axis < 3; axis++)
        plan.stride[axis] = region->ratio[axis] * mesh->layout.stride[axis];
    for (int patch = 0; patch < mesh->patch_count; patch++)
        add_share(&plan, region, patch);
    for (int patch = 0; patch < plan.patch_count;) {
        const write_round round = round_from(&plan, patch);
        if (round.end > patch)
            add_round(&plan, round);
        else
            add_slices(&plan, patch);
        patch = (int)rp_max(round.end, patch + 1);
    }
    return plan;
}

static void select_box(rp_hdf *file, hid_t selection, H5S_seloper_t operation, int dims, const rp_box *box)
{
    hsize_t start[3], count[3];
    for (int axis = 0; axis < dims; axis++) {
        start[dims - 1 - axis] = (hsize_t)box->lo[axis];
        count[dims - 1 - axis] = (hsize_t)(box->hi[axis] - box->lo[axis]);
    }
    rp_hdf_check(file, H5Sselect_hyperslab(selection, operation, start, NULL, count, NULL));
}

static void select_round(rp_hdf *file, hid_t selection, const write_plan *plan, const write_round *round)
{
    H5S_seloper_t operation = H5S_SELECT_SET;
    for (int patch = round->first; patch < round->end; operation = H5S_SELECT_OR) {
        rp_box strip = plan->boxes[patch++];
        while (patch < round->end && continues_strip(plan->boxes, patch))
            strip.hi[0] = plan->boxes[patch++].hi[0];
        strip = rp_box_intersection(strip, round->window);
        select_box(file, selection, operation, plan->mesh->grid.dims, &strip);
    }
}

/* Returns the end of the patches from `first` on that start at the same cell along `axis`. */
static int layer_end(const write_plan *plan, int first, int end, int axis)
{
    int patch = first + 1;
    while (patch < end && plan->boxes[patch].lo[axis] == plan->boxes[first].lo[axis])
        patch++;
    return patch;
}

/* Packs the plane k of patches that all cross it, and returns the end of what was packed. */
static double *pack_plane(const write_plan *plan, const write_round *layer, int64_t k, const double *values,
                          double *packed)
{
    const rp_box *window = &layer->window;
    for (int first = layer->first, end = 0; first < layer->end; first = end) {
        end = layer_end(plan, first, layer->end, 1);
        const rp_box row = rp_box_intersection(plan->boxes[first], *window);
        for (int64_t j = row.lo[1]; j < row.hi[1]; j++)
            for (int patch = first; patch < end; patch++) {
                const rp_box *box = &plan->boxes[patch];
                const int64_t end_of_row = rp_min(box->hi[0], window->hi[0]);
                const double *line = values + plan->starts[patch] + (j - box->lo[1]) * plan->stride[1] +
                                     (k - box->lo[2]) * plan->stride[2];
                for (int64_t i = rp_max(box->lo[0], window->lo[0]); i < end_of_row; i++)
                    *packed++ = line[(i - box->lo[0]) * plan->stride[0]];
            }
    }
    return packed;
}

/* Patch ids ascend in the file's order, so those of one layer, and of one row in it, are consecutive. */
static void pack_round(const write_plan *plan, const write_round *round, const double *values, double *packed)
{
    for (write_round layer = *round; layer.first < round->end; layer.first = layer.end) {
        layer.end = layer_end(plan, layer.first, round->end, 2);
        const rp_box box = rp_box_intersection(plan->boxes[layer.first], round->window);
        for (int64_t k = box.lo[2]; k < box.hi[2]; k++)
            packed = pack_plane(plan, &layer, k, values, packed);
    }
}

void rp_hdf_write_cells(rp_hdf *file, hid_t dataset, const rp_mesh *mesh, const rp_region *region,
                        const double *values)
{
    write_plan plan = plan_rounds(mesh, region);
    const int64_t round_count = rp_hdf_most(file, plan.round_count);
    while (plan.round_count < round_count)
        add_round(&plan, (write_round){0});
    int64_t capacity = 0;
    for (int64_t round = 0; round < round_count; round++)
        capacity = rp_max(capacity, plan.rounds[round].cells);
    RP_SCOPED double *packed = rp_allocate_aligned(capacity, sizeof *packed);
    const hid_t selection = rp_hdf_check(file, H5Dget_space(dataset));
    for (int64_t round = 0; round < round_count; round++) {
        select_round(file, selection, &plan, &plan.rounds[round]);
        pack_round(&plan, &plan.rounds[round], values, packed);
        rp_hdf_write(file, dataset, H5T_NATIVE_DOUBLE, selection, plan.rounds[round].cells, packed);
    }
    H5Sclose(selection);
    free(plan.rounds);
    free(plan.starts);
    free(plan.boxes);
}
