/* fields.c: loops over the points of a field. */
#include "cpu.h"
#include "loops.h"

#include "rapidity/physics/pic/box_ops.h"

#include <omp.h>
#include <stdlib.h>

/* A slab is a few layers of a patch across its last axis, with at least this many points. */
enum { SLAB_POINTS = 1024 };

/* An op never reads its output at another point, so the points of a stretch are independent. */
#define DEFINE_SWEEP(kind, function)                                                                         \
    static void sweep_##function(const rp_field_op *shared, int64_t first, int64_t end)                      \
    {                                                                                                        \
        const rp_field_op op = *shared;                                                                      \
        RP_INDEPENDENT for (int64_t at = first; at < end; at++) function(&op, at);                           \
    }
RP_FIELD_OPS(DEFINE_SWEEP)

#define LIST_SWEEP(kind, function) [kind] = sweep_##function,
static void (*const sweeps[])(const rp_field_op *, int64_t, int64_t) = {RP_FIELD_OPS(LIST_SWEEP)};

/* Runs a box op on the points lo <= (i, j, k) < hi of a box. The rows of a thin box are too short for a
 * vector loop. */
#define DEFINE_BOX_SWEEP(kind, function)                                                                     \
    static void sweep_##function(const rp_box_op *shared, const rp_op_box *listed, const int lo[3],          \
                                 const int hi[3])                                                            \
    {                                                                                                        \
        const rp_box_op op = *shared;                                                                        \
        const rp_op_box box = *listed;                                                                       \
        if (box.size[0] <= 4) {                                                                              \
            for (int k = lo[2]; k < hi[2]; k++)                                                              \
                for (int i = lo[0]; i < hi[0]; i++)                                                          \
                    for (int j = lo[1]; j < hi[1]; j++)                                                      \
                        function(&op, &box, i, j, k);                                                        \
            return;                                                                                          \
        }                                                                                                    \
        for (int k = lo[2]; k < hi[2]; k++)                                                                  \
            for (int j = lo[1]; j < hi[1]; j++)                                                              \
                RP_INDEPENDENT for (int i = lo[0]; i < hi[0]; i++) function(&op, &box, i, j, k);             \
    }
RP_BOX_OPS(DEFINE_BOX_SWEEP)

static void (*const box_sweeps[])(const rp_box_op *, const rp_op_box *, const int[3],
                                  const int[3]) = {RP_BOX_OPS(LIST_SWEEP)};

static int slab_thickness(const rp_mesh *mesh)
{
    return (int)rp_divide_up(SLAB_POINTS, mesh->layout.stride[mesh->grid.dims - 1]);
}

static int slab_count(const rp_mesh *mesh)
{
    const int layers = mesh->grid.patch_size[mesh->grid.dims - 1] + 1 + 2 * mesh->layout.ghosts;
    return (int)rp_divide_up(layers, slab_thickness(mesh));
}

static void apply_box_op_to_slab(const rp_mesh *mesh, const rp_box_op *op, int patch, int slab)
{
    const int last = mesh->grid.dims - 1, thickness = slab_thickness(mesh);
    const int slab_start = slab * thickness - mesh->layout.ghosts;
    for (int index = op->list.patch_start[patch]; index < op->list.patch_start[patch + 1]; index++) {
        const rp_op_box *box = &op->list.boxes[index];
        int lo[3] = {0, 0, 0}, hi[3] = {box->size[0], box->size[1], box->size[2]};
        lo[last] = (int)rp_max(0, slab_start - box->lo[last]);
        hi[last] = (int)rp_min(hi[last], slab_start + thickness - box->lo[last]);
        if (lo[last] < hi[last])
            box_sweeps[op->kind](op, box, lo, hi);
    }
}

/* Runs through the rows of each plane as one stretch, which spares the vector loops their remainders. */
static void apply_to_slab(const rp_mesh *mesh, const rp_field_op *op, int patch, int slab)
{
    if (op->boxes) {
        apply_box_op_to_slab(mesh, op->boxes, patch, slab);
        return;
    }
    const rp_box box = rp_patch_box(&mesh->grid, mesh->patches[patch]);
    const int last = mesh->grid.dims - 1;
    int lo[3], hi[3];
    for (int axis = 0; axis < 3; axis++) {
        lo[axis] = -op->below[axis];
        hi[axis] = (int)(box.hi[axis] - box.lo[axis]) + op->above[axis];
    }
    const int slab_start = slab * slab_thickness(mesh) - mesh->layout.ghosts;
    lo[last] = (int)rp_max(lo[last], slab_start);
    hi[last] = (int)rp_min(hi[last], slab_start + slab_thickness(mesh));
    for (int k = lo[2]; k < hi[2] && lo[last] < hi[last]; k++) {
        const int64_t first = rp_field_index(&mesh->layout, patch, lo[0], lo[1], k);
        const int64_t end = rp_field_index(&mesh->layout, patch, hi[0], hi[1] - 1, k);
        /* From here on no store straddles a cache line. A patch starts on one, on any rank. */
        const int64_t aligned = rp_min(end, rp_divide_up(first, RP_LANES) * RP_LANES);
        sweeps[op->kind](op, first, aligned);
        sweeps[op->kind](op, aligned, end);
    }
}

/* The number of slabs by which an op must stay behind the one before it. */
static int lag_of(const rp_field_op *op)
{
    return !op->boxes || op->boxes->waits ? 1 : 0;
}

/* Each op follows close behind the one before, so the patch passes through the cache once for all. */
static void apply_as_wavefront(const rp_mesh *mesh, const rp_field_op *ops, int count, int patch)
{
    const int slabs = slab_count(mesh);
    int fronts = slabs;
    for (int op = 0; op < count; op++)
        fronts += lag_of(&ops[op]);
    for (int front = 0; front < fronts; front++) {
        for (int op = 0, slab = front; op < count; op++) {
            slab -= lag_of(&ops[op]);
            if (slab >= 0 && slab < slabs)
                apply_to_slab(mesh, &ops[op], patch, slab);
        }
    }
}

void rp_cpu_apply(rp_pic *pic, const rp_field_op *ops, int count)
{
    const rp_mesh *mesh = pic->mesh;
    const bool is_small = mesh->layout.component_stride <= RP_POINTS_WORTH_THREADS;
    if (is_small || mesh->patch_count >= omp_get_max_threads()) {
#pragma omp parallel for schedule(static) if (!is_small)
        for (int patch = 0; patch < mesh->patch_count; patch++)
            apply_as_wavefront(mesh, ops, count, patch);
        return;
    }
    const int slabs = slab_count(mesh);
#pragma omp parallel
    for (int op = 0; op < count; op++) {
#pragma omp for collapse(2) schedule(static)
        for (int patch = 0; patch < mesh->patch_count; patch++)
            for (int slab = 0; slab < slabs; slab++)
                apply_to_slab(mesh, &ops[op], patch, slab);
    }
}

/* The index of a global point in or around a local patch. */
static int64_t index_of(const rp_mesh *mesh, int patch, const rp_box *box, const int64_t point[3])
{
    return rp_field_index(&mesh->layout, patch, (int)(point[0] - box->lo[0]), (int)(point[1] - box->lo[1]),
                          (int)(point[2] - box->lo[2]));
}

void rp_cpu_sample(rp_pic *pic, rp_component component, rp_expression function, double unit, rp_box region)
{
    const rp_mesh *mesh = pic->mesh;
#pragma omp parallel for schedule(dynamic)
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const rp_box box = rp_patch_box(&mesh->grid, mesh->patches[patch]);
        rp_box grown = box;
        for (int axis = 0; axis < mesh->grid.dims; axis++) {
            grown.lo[axis] -= mesh->layout.ghosts;
            grown.hi[axis] += mesh->layout.ghosts;
        }
        grown = rp_box_intersection(grown, region);
        RP_EACH_POINT(point, grown)
            component.values[index_of(mesh, patch, &box, point)] =
                unit * rp_sample_at(&mesh->grid, function, component.staggered, point);
    }
}

static double sum_squares_of_patch(const rp_mesh *mesh, rp_component component, int patch)
{
    const rp_grid *grid = &mesh->grid;
    const rp_box box = rp_patch_box(grid, mesh->patches[patch]);
    const int64_t length = box.hi[0] - box.lo[0];
    double *shares = rp_allocate(length + RP_LANES, sizeof *shares);
    for (int64_t i = 0; i < length; i++)
        shares[i] = rp_volume_share(grid, component.staggered, 0, box.lo[0] + i);
    rp_box row_starts = box;
    row_starts.hi[0] = box.lo[0] + 1;
    rp_real lanes = rp_splat(0.0);
    RP_EACH_POINT(start, row_starts) {
        const double *row = component.values + index_of(mesh, patch, &box, start);
        const double of_row = rp_volume_share(grid, component.staggered, 1, start[1]) *
                              rp_volume_share(grid, component.staggered, 2, start[2]);
        for (int64_t i = 0; i < length && of_row > 0.0; i += RP_LANES) {
            const rp_real share = of_row * *(const rp_unaligned *)(shares + i);
            const rp_real value = rp_select(share > 0.0, *(const rp_unaligned *)(row + i), rp_splat(0.0));
            lanes += share * value * value;
        }
    }
    free(shares);
    double sum = 0.0;
    for (int lane = 0; lane < RP_LANES; lane++)
        sum += lanes[lane];
    return sum;
}

void rp_cpu_sum_squares(rp_pic *pic, rp_component component, double *sums)
{
    const rp_mesh *mesh = pic->mesh;
#pragma omp parallel for schedule(static) if (mesh->layout.component_stride > RP_POINTS_WORTH_THREADS)
    for (int patch = 0; patch < mesh->patch_count; patch++)
        sums[patch] = sum_squares_of_patch(mesh, component, patch);
}
