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
