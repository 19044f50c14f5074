/* fields.c: the registered fields as items of the state, with a row for each point.
 *
 * An exchange gives E and B their ghosts again, except at the two ends of a grid that shifts: what a shift
 * leaves there is no mirror image, and obeys no wall. Those edge points are an item of their own. Each row
 * has its point's place, so that the rows do not depend on how many ghosts the deck's diagnostics ask for. */
#include "list.h"

#include "rapidity/pic_storage.h"

#include <stdlib.h>
#include <string.h>

enum { YEE_FIELD = 0 /* in the registry */, POINTS_WORTH_THREADS = 8192 };

static int edge_width(const rp_plasma *plasma)
{
    return 3 + rp_field_count(plasma->config);
}

/* One patch of a field. */
typedef struct {
    rp_device *device;
    const rp_layout *layout;
    int components;
    double *storage; /* of the first component, in device memory; NULL if the patch lacks the field */
    rp_box saved;    /* from the patch's first point */
    /* open_field sets these two. */
    double *values; /* `storage`, or a copy in host memory */
    int64_t component_stride;
} patch_field;

static rp_box points_of(const rp_mesh *mesh, int patch, int below, int above)
{
    const rp_box box = rp_patch_box(&mesh->grid, mesh->patches[patch]);
    rp_box points = {.hi = {1, 1, 1}};
    for (int axis = 0; axis < mesh->grid.dims; axis++) {
        points.lo[axis] = -below;
        points.hi[axis] = box.hi[axis] - box.lo[axis] + above;
    }
    return points;
}

static patch_field field_of(const rp_plasma *plasma, int index, int patch)
{
    const rp_field *entry = &plasma->level.registry[index];
    const rp_mesh *mesh = entry->mesh;
    const int64_t id = plasma->level.mesh->patches[patch];
    const int ghosts = mesh->layout.ghosts;
    patch_field field = {plasma->run->device, &mesh->layout, .components = entry->spec.components};
    if (mesh->owner[id] == RP_NO_RANK)
        return field;
    field.storage =
        *entry->values + rp_field_index(field.layout, mesh->local_index[id], -ghosts, -ghosts, -ghosts);
    field.saved = points_of(plasma->level.mesh, patch, entry->spec.saved_below, entry->spec.saved_above);
    return field;
}

static size_t patch_bytes(const patch_field *field)
{
    return (size_t)field->layout->patch_stride * sizeof(double);
}

static void open_field(patch_field *field, bool reads)
{
    const rp_layout *layout = field->layout;
    if (field->device->is_host) {
        field->values = field->storage;
        field->component_stride = layout->component_stride;
        return;
    }
    field->values = rp_allocate(field->components, patch_bytes(field));
    field->component_stride = layout->patch_stride;
    for (int c = 0; reads && c < field->components; c++)
        field->device->download(field->device, field->values + c * layout->patch_stride,
                                field->storage + c * layout->component_stride, patch_bytes(field));
}

static void close_field(const patch_field *field, bool writes)
{
    if (field->device->is_host)
        return;
    for (int c = 0; writes && c < field->components; c++)
        field->device->upload(field->device, field->storage + c * field->layout->component_stride,
                              field->values + c * field->component_stride, patch_bytes(field));
    free(field->values);
}

static double *value_at(const patch_field *field, int component, const int64_t point[3])
{
    double *value = field->values + component * field->component_stride;
    for (int axis = 0; axis < 3; axis++)
        value += (point[axis] + field->layout->ghosts) * field->layout->stride[axis];
    return value;
}

static void copy_rows(patch_field field, double *rows, bool saves)
{
    const rp_box box = field.saved;
    const int64_t length = box.hi[0] - box.lo[0], across = box.hi[1] - box.lo[1];
    if (!field.storage)
        return;
    open_field(&field, saves);
#pragma omp parallel for schedule(static) if (rp_box_volume(box) > POINTS_WORTH_THREADS)
    for (int64_t line = 0; line < rp_box_volume(box) / length; line++)
        for (int c = 0; c < field.components; c++) {
            const int64_t start[3] = {box.lo[0], box.lo[1] + line % across, box.lo[2] + line / across};
            double *values = value_at(&field, c, start),
                   *column = rows + line * length * field.components + c;
            for (int64_t i = 0; i < length; i++)
                if (saves)
                    column[i * field.components] = values[i];
                else
                    values[i] = column[i * field.components];
        }
    close_field(&field, !saves);
}

static int64_t count_points(void *context, int patch)
{
    const rp_item_context *item = context;
    return rp_box_volume(field_of(item->plasma, item->index, patch).saved);
}

static void save_points(void *context, int patch, void *rows)
{
    const rp_item_context *item = context;
    copy_rows(field_of(item->plasma, item->index, patch), rows, true);
}

static bool restore_points(void *context, int patch, const void *rows, int64_t count)
{
    const rp_item_context *item = context;
    if (count != count_points(context, patch))
        return false;
    copy_rows(field_of(item->plasma, item->index, patch), (double *)rows, false);
    return true;
}

/* The points and ghosts of a patch that hold values after a shift. */
static rp_box valid_points(const rp_plasma *plasma, int patch)
{
    const rp_halo halo = rp_field_halo(plasma->config);
    rp_box points = points_of(plasma->level.mesh, patch, halo.below, halo.above);
    for (int axis = 0; axis < 3; axis++) {
        points.lo[axis] -= halo.further[axis];
        points.hi[axis] += halo.further[axis];
    }
    return points;
}

/* A patch's edge points at the low or the high end of the grid. */
static rp_box edge_of(const rp_plasma *plasma, int patch, int side)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const int axis = plasma->level.mesh->window_axis;
    const int64_t first = rp_patch_box(grid, plasma->level.mesh->patches[patch]).lo[axis];
    const int64_t depth = plasma->config->motion.largest_shift + 1;
    rp_box end = rp_unbounded_box();
    if (side == 0)
        end.hi[axis] = depth - first;
    else
        end.lo[axis] = rp_max(grid->cells[axis] - depth, depth) - first;
    return rp_box_intersection(end, valid_points(plasma, patch));
}

static int64_t count_edge(void *context, int patch)
{
    const rp_plasma *plasma = ((const rp_item_context *)context)->plasma;
    return rp_box_volume(edge_of(plasma, patch, 0)) + rp_box_volume(edge_of(plasma, patch, 1));
}

static void save_edge(void *context, int patch, void *rows)
{
    const rp_plasma *plasma = ((const rp_item_context *)context)->plasma;
    if (count_edge(context, patch) == 0)
        return;
    patch_field field = field_of(plasma, YEE_FIELD, patch);
    open_field(&field, true);
    double *word = rows;
    for (int side = 0; side < 2; side++) {
        const rp_box edge = edge_of(plasma, patch, side);
        RP_EACH_POINT(point, edge) {
            for (int axis = 0; axis < 3; axis++)
                *word++ = (double)point[axis];
            for (int c = 0; c < field.components; c++)
                *word++ = *value_at(&field, c, point);
        }
    }
    close_field(&field, false);
}

/* Keeps the rows until rp_resume_fields has run the exchange, which would overwrite them. */
static bool restore_edge(void *context, int patch, const void *rows, int64_t count)
{
    const rp_plasma *plasma = ((const rp_item_context *)context)->plasma;
    rp_restored_patch *kept = &plasma->restoring[patch];
    const double *words = rows;
    for (int64_t i = 0; i < 3 * count; i++)
        if (!(fabs(words[i / 3 * edge_width(plasma) + i % 3]) <= RP_MAX_PATCH_POINTS))
            return false;
    if (count > 0)
        kept->edges = memcpy(rp_allocate(count * edge_width(plasma), sizeof(double)), rows,
                             (size_t)count * edge_width(plasma) * sizeof(double));
    kept->edge_count = count;
    return true;
}

static void put_edge(const rp_plasma *plasma, int patch, const double *rows, int64_t count)
{
    const rp_box valid = valid_points(plasma, patch);
    patch_field field = field_of(plasma, YEE_FIELD, patch);
    open_field(&field, true);
    for (const double *row = rows; row < rows + count * edge_width(plasma); row += edge_width(plasma)) {
        const int64_t point[3] = {(int64_t)row[0], (int64_t)row[1], (int64_t)row[2]};
        for (int c = 0; c < field.components && rp_box_holds(&valid, point); c++)
            *value_at(&field, c, point) = row[3 + c];
    }
    close_field(&field, true);
}

void rp_resume_fields(rp_plasma *plasma)
{
    rp_exchange_run(plasma->level.field_exchange, plasma->level.fields, plasma->level.fields);
    for (int patch = 0; patch < plasma->level.mesh->patch_count; patch++)
        if (plasma->restoring[patch].edge_count)
            put_edge(plasma, patch, plasma->restoring[patch].edges, plasma->restoring[patch].edge_count);
    rp_update_gather_fields(plasma);
}

static void list_edges(rp_plasma *plasma)
{
    const char *columns =
        rp_field_count(plasma->config) > 6 ? "i j k Ex Ey Ez Bx By Bz F G" : "i j k Ex Ey Ez Bx By Bz";
    const rp_patch_item item = {rp_format("fields/rim"), edge_width(plasma), columns,
                                .count = count_edge,     .save = save_edge,  .restore = restore_edge};
    rp_add_patch_item(plasma, item, 0, 0);
}

void rp_list_fields(rp_plasma *plasma)
{
    for (int index = 0; index < plasma->level.field_count; index++) {
        const rp_field_info *spec = &plasma->level.registry[index].spec;
        if (!spec->is_saved)
            continue;
        const rp_patch_item item = {rp_format("fields/%s", spec->name),
                                    spec->components,
                                    spec->columns,
                                    .count = count_points,
                                    .save = save_points,
                                    .restore = restore_points};
        rp_add_patch_item(plasma, item, index, 0);
        if (index == YEE_FIELD && plasma->config->motion.shifts)
            list_edges(plasma);
    }
}

void rp_release_patch_fields(const rp_plasma *plasma, int patch)
{
    for (int index = 0; index < plasma->level.field_count; index++) {
        const patch_field field = field_of(plasma, index, patch);
        for (int c = 0; field.storage && c < field.components; c++)
            plasma->kernels->storage(plasma->level.pic)
                ->release_values(field.storage + c * field.layout->component_stride,
                                 field.layout->patch_stride);
    }
}
