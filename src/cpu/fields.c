/* fields.c: setting a field from a formula. */
#include "positions.h"

#include "rapidity/math/formulas.h"
#include "rapidity/threads.h"

#include <stdlib.h>

/* The index of a global point in or around a local patch. */
static int64_t index_of(const rp_mesh *mesh, int patch, const rp_box *box, const int64_t point[3])
{
    return rp_field_index(&mesh->layout, patch, (int)(point[0] - box->lo[0]), (int)(point[1] - box->lo[1]),
                          (int)(point[2] - box->lo[2]));
}

typedef struct {
    const rp_mesh *mesh;
    rp_component component;
    const rp_formulas *formula;
    double unit;
    rp_box region;
} sampling;

/* Sets `count` <= RP_FORMULA_POINTS points along axis 0, from `start` on. Their coordinates along that axis
 * are `along_row`. A formula that does not read them is evaluated once. */
static void sample_row(const sampling *job, const int64_t start[3], const double *along_row, int count,
                       double *values)
{
    const rp_grid *grid = &job->mesh->grid;
    const int row_coordinate = rp_component_along(grid->dims, 0);
    const unsigned read = rp_formulas_arguments(job->formula);
    const int evaluated = read >> row_coordinate & 1U ? count : 1;
    double position[3], coordinates[3][RP_FORMULA_POINTS];
    const double *arguments[3] = {coordinates[0], coordinates[1], coordinates[2]};
    if (read)
        rp_position_of_point(grid, job->component.staggered, start, position);
    for (int c = 0; c < 3; c++)
        for (int i = 0; c != row_coordinate && read >> c & 1U && i < evaluated; i++)
            coordinates[c][i] = position[c];
    arguments[row_coordinate] = along_row;
    rp_formulas_evaluate(job->formula, arguments, evaluated, &values);
    const double first = values[0], unit = job->unit;
    for (int i = evaluated; i < count; i++)
        values[i] = first;
    int finite = 0;
    for (int i = 0; i < count; i++)
        finite += isfinite(values[i]) != 0;
    for (int i = 0; finite < count && i < count; i++)
        values[i] = rp_sampled_value(grid, job->component.staggered,
                                     (int64_t[]){start[0] + i, start[1], start[2]}, values[i]);
    for (int i = 0; i < count; i++)
        values[i] *= unit;
}

static void sample_patch(const void *context, int64_t patch)
{
    const sampling *job = context;
    const rp_mesh *mesh = job->mesh;
    const rp_box box = rp_patch_box(&mesh->grid, mesh->patches[patch]);
    rp_box grown = box;
    for (int axis = 0; axis < mesh->grid.dims; axis++) {
        grown.lo[axis] -= mesh->layout.ghosts;
        grown.hi[axis] += mesh->layout.ghosts;
    }
    grown = rp_box_intersection(grown, job->region);
    const int row_coordinate = rp_component_along(mesh->grid.dims, 0);
    const bool reads_row = rp_formulas_arguments(job->formula) >> row_coordinate & 1U;
    for (int64_t first = grown.lo[0]; first < grown.hi[0]; first += RP_FORMULA_POINTS) {
        const int count = (int)rp_min(RP_FORMULA_POINTS, grown.hi[0] - first);
        double along_row[RP_FORMULA_POINTS], position[3];
        for (int i = 0; reads_row && i < count; i++) {
            rp_position_of_point(&mesh->grid, job->component.staggered, (int64_t[]){first + i, 0, 0},
                                 position);
            along_row[i] = position[row_coordinate];
        }
        rp_box starts = grown;
        starts.lo[0] = first;
        starts.hi[0] = first + 1;
        RP_EACH_POINT(start, starts)
            sample_row(job, start, along_row, count,
                       job->component.values + index_of(mesh, (int)patch, &box, start));
    }
}

void rp_cpu_sample(rp_pic *pic, rp_component component, rp_expression function, double unit, rp_box region)
{
    const rp_mesh *mesh = pic->mesh;
    rp_formulas *formula =
        rp_formulas_create(&function, 1, rp_missing_coordinates(&mesh->grid), (double[3]){0.0});
    const rp_box inside = rp_box_intersection(
        region, (rp_box){.hi = {mesh->grid.cells[0], mesh->grid.cells[1], mesh->grid.cells[2]}});
    rp_for_each(mesh->patch_count, rp_box_volume(inside) > RP_POINTS_WORTH_THREADS, sample_patch,
                &(sampling){mesh, component, formula, unit, region});
    rp_formulas_destroy(formula);
}
