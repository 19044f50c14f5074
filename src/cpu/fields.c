/* fields.c: setting a field from a formula. */
#include "cpu.h"

#include <stdlib.h>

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
