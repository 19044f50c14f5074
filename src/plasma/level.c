/* level.c: the registry of a level's fields.
 *
 * All patches of a field lie in one allocation, so sliding its pointer by one stride shifts every patch at
 * once: a patch's new last ghosts take the memory of the next patch's old first ghosts. A shift therefore
 * costs one layer of each patch, and not a copy of it. */
#include "module.h"

#include <stdlib.h>
#include <string.h>

/* The room to slide in is this share of a field, or this many shifts. Once it is used, the field is copied
 * back to its start. */
enum { SLACK_SHARE = 16, LEAST_SLACK_SHIFTS = 4 };

void rp_add_field(rp_pic_level *level, double **values, rp_field_info spec)
{
    level->registry = rp_reallocate(level->registry, level->field_count + 1, sizeof(rp_field));
    level->registry[level->field_count++] = (rp_field){spec, .values = values};
}

void rp_register_fields(const rp_plasma_config *config, rp_pic_level *level)
{
    const bool cleans = rp_field_count(config) > 6;
    rp_field_info spec = {RP_YEE_FIELD,
                          rp_field_count(config),
                          .columns = cleans ? "Ex Ey Ez Bx By Bz F G" : "Ex Ey Ez Bx By Bz",
                          .is_staggered = true,
                          .moves_with_grid = true,
                          .is_saved = rp_is_electromagnetic(config)};
    memcpy(spec.units, rp_units_of(config).field, sizeof spec.units);
    rp_add_field(level, &level->fields, spec);
    RP_CALL_MODULES(add_fields, config, level);
}

const rp_field *rp_field_named(const rp_pic_level *level, const char *name)
{
    for (int i = 0; i < level->field_count; i++)
        if (strcmp(level->registry[i].spec.name, name) == 0)
            return &level->registry[i];
    return NULL;
}

static rp_mesh *mesh_of_patches(const rp_plasma_config *config, const rp_mesh *all, const rp_field_info *spec)
{
    int *owner = rp_allocate(rp_patch_count(&all->grid), sizeof *owner);
    for (int64_t patch = 0; patch < rp_patch_count(&all->grid); patch++)
        owner[patch] = spec->is_in_patch(config, patch) ? all->owner[patch] : RP_NO_RANK;
    return rp_mesh_create(&all->grid, all->layout.ghosts, owner, all->rank);
}

static int64_t doubles_of(const rp_field *field)
{
    return field->spec.components * field->mesh->layout.component_stride;
}

static int64_t start_of_slide(const rp_plasma_config *config, const rp_pic_level *level)
{
    return config->motion.rear ? level->slack : 0;
}

void rp_allocate_fields(const rp_plasma_config *config, rp_device *device, rp_pic_level *level)
{
    const rp_layout *layout = &level->mesh->layout;
    const int64_t least =
        (int64_t)layout->stride[config->motion.axis] * LEAST_SLACK_SHIFTS * config->motion.largest_shift;
    level->slack = least ? rp_max(least, rp_field_count(config) * layout->component_stride / SLACK_SHARE) : 0;
    level->slid = start_of_slide(config, level);
    for (rp_field *field = level->registry; field < level->registry + level->field_count; field++) {
        const bool slides = field->spec.moves_with_grid;
        field->values = field->values ? field->values : &field->own;
        field->mesh =
            field->spec.is_in_patch ? mesh_of_patches(config, level->mesh, &field->spec) : level->mesh;
        double *storage = device->allocate(device, (size_t)(doubles_of(field) + (slides ? level->slack : 0)) *
                                                       sizeof(double));
        *field->values = storage + (slides ? level->slid : 0);
    }
}

void rp_release_fields(rp_device *device, rp_pic_level *level)
{
    for (rp_field *field = level->registry; field < level->registry + level->field_count; field++) {
        device->release(device, *field->values - (field->spec.moves_with_grid ? level->slid : 0));
        if (field->mesh != level->mesh)
            rp_mesh_destroy(field->mesh);
    }
    free(level->registry);
}

static bool is_in_patch(const rp_field *field, const rp_plasma_config *config, int64_t patch)
{
    return !field->spec.is_in_patch || field->spec.is_in_patch(config, patch);
}

double rp_field_doubles_of_patch(const rp_plasma_config *config, const rp_pic_level *level,
                                 int64_t patch_stride, int64_t patch)
{
    const double slack = config->motion.largest_shift ? (double)rp_field_count(config) / SLACK_SHARE : 0.0;
    double components = 0.0;
    for (const rp_field *field = level->registry; field < level->registry + level->field_count; field++)
        if (is_in_patch(field, config, patch))
            components += field->spec.components + (field->spec.moves_with_grid ? slack : 0.0);
    return components * (double)patch_stride;
}

double rp_saved_field_words(const rp_plasma_config *config, const rp_pic_level *level, int64_t patch)
{
    double words = 0.0;
    for (const rp_field *field = level->registry; field < level->registry + level->field_count; field++) {
        const rp_box box =
            rp_patch_with_ghosts(&config->grid, patch, field->spec.saved_below, field->spec.saved_above);
        if (field->spec.is_saved && is_in_patch(field, config, patch))
            words += field->spec.components * (double)rp_box_volume(box);
    }
    return words;
}

/* Copies in chunks that do not overlap, starting at the end that moves into free room. */
static void move_values(rp_device *device, double *values, int64_t length, int64_t distance)
{
    const int64_t chunk = llabs(distance);
    for (int64_t done = 0; distance && done < length; done += chunk) {
        const int64_t count = rp_min(chunk, length - done);
        double *start = values + (distance < 0 ? done : length - done - count);
        device->copy(device, start + distance, start, (size_t)count * sizeof(double));
    }
}

void rp_shift_fields(const rp_plasma_config *config, rp_device *device, rp_pic_level *level, int shift)
{
    const int64_t step = (int64_t)shift * level->mesh->layout.stride[config->motion.axis];
    const int64_t wanted = level->slid + step;
    const int64_t back =
        wanted < 0 || wanted > level->slack ? start_of_slide(config, level) - level->slid : 0;
    for (rp_field *field = level->registry; field < level->registry + level->field_count; field++)
        if (field->spec.moves_with_grid) {
            move_values(device, *field->values, doubles_of(field), back);
            *field->values += back + step;
        }
    level->slid += back + step;
    rp_keep_empty_fields(level, step);
}
