/* occupancy.c: the patches, and the polarisations in them, in which the fields or the current are still zero.
 *
 * The CPU skips the finite-difference step, the filter and the exchanges there. All of these turn +0 into +0,
 * so the results have the same bits whatever is skipped. The fields of a part stay occupied once they are.
 * The current's flags are found anew in each step, and hold for its buffer too. */
#include "plasma/module.h"

#include "rapidity/threads.h"

#include <stdlib.h>
#include <string.h>

enum { SCANNED_AT_ONCE = 256, POINTS_WORTH_THREADS = 1 << 15 };

/* One component of one patch, with its ghosts. */
static double *storage_of(const rp_mesh *mesh, double *field, int component, int patch)
{
    const rp_layout *layout = &mesh->layout;
    const int ghosts = layout->ghosts;
    return field + component * layout->component_stride +
           rp_field_index(layout, patch, -ghosts, -ghosts, -ghosts);
}

static bool has_any_bit(const double *values, int64_t count)
{
    static const double zeros[SCANNED_AT_ONCE];
    for (int64_t start = 0; start < count; start += SCANNED_AT_ONCE)
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): -0 counts. */
        if (memcmp(values + start, zeros, (size_t)rp_min(count - start, SCANNED_AT_ONCE) * sizeof *zeros) !=
            0)
            return true;
    return false;
}

/* Looks in the upper half first, which finds a plasma that fills the patch at once. */
static bool holds_values(const rp_mesh *mesh, double *field, int component, int patch)
{
    const double *values = storage_of(mesh, field, component, patch);
    const int64_t half = mesh->layout.patch_stride / 2;
    return has_any_bit(values + half, half) || has_any_bit(values, half);
}

static void flag_values_of(const rp_plasma *plasma, const char *name, rp_occupancy occupancy)
{
    const rp_field *field = rp_field_named(&plasma->level, name);
    if (!field || !occupancy.flags)
        return;
    for (int patch = 0; patch < field->mesh->patch_count; patch++)
        for (int c = 0; c < field->spec.components; c++) {
            bool *flag =
                rp_occupancy_flag(occupancy, plasma->level.mesh->local_index[field->mesh->patches[patch]], c);
            *flag = *flag || holds_values(field->mesh, *field->values, c, patch);
        }
}

void rp_find_occupied_fields(const rp_plasma *plasma)
{
    flag_values_of(plasma, RP_YEE_FIELD, plasma->level.field_occupancy);
    flag_values_of(plasma, RP_SPLIT_FIELD, plasma->level.field_occupancy);
}

/* Cleaning and a window that brings in fields write to all patches. */
static bool can_skip_fields(const rp_plasma_config *config)
{
    const bool brings_fields =
        config->motion.continues_fields || rp_has_initial_field(config, 0) || rp_has_initial_field(config, 3);
    return !config->cleans_e && !config->cleans_b && !(config->motion.shifts && brings_fields);
}

static rp_occupancy empty_occupancy(const rp_mesh *mesh)
{
    const int parts = rp_polarisation_count(mesh->grid.dims);
    return (rp_occupancy){rp_allocate((int64_t)mesh->patch_count * parts, sizeof(bool)), .parts = parts};
}

void rp_create_occupancy(rp_plasma *plasma)
{
    rp_pic_level *level = &plasma->level;
    if (!plasma->run->device->is_host || plasma->model.plain_kernels)
        return;
    if (can_skip_fields(plasma->config))
        level->field_occupancy = empty_occupancy(level->mesh);
    if (level->current) {
        level->current_occupancy = empty_occupancy(level->mesh);
        level->takes_deposits = rp_allocate(level->mesh->patch_count, sizeof(bool));
    }
}

void rp_destroy_occupancy(rp_plasma *plasma)
{
    free(plasma->level.field_occupancy.flags);
    free(plasma->level.current_occupancy.flags);
    free(plasma->level.takes_deposits);
}

static void clear_patch(const rp_mesh *mesh, double *field, int component, int patch)
{
    memset(storage_of(mesh, field, component, patch), 0, (size_t)mesh->layout.patch_stride * sizeof *field);
}

static void find_patches_with_particles(const rp_plasma *plasma)
{
    const rp_pic_level *level = &plasma->level;
    const int patches = level->mesh->patch_count;
    RP_SCOPED int64_t *counts = rp_allocate(patches, sizeof *counts);
    memset(level->takes_deposits, 0, (size_t)patches * sizeof(bool));
    int found = 0;
    for (int species = 0; species < plasma->model.species_count && found < patches; species++) {
        if (!plasma->species[species].deposits)
            continue;
        plasma->kernels->count(level->pic, species, counts);
        for (int patch = 0; patch < patches; patch++) {
            found += counts[patch] > 0 && !level->takes_deposits[patch];
            level->takes_deposits[patch] |= counts[patch] > 0;
        }
    }
}

static void clear_buffer(const void *context, int64_t patch)
{
    const rp_pic_level *level = context;
    for (int c = 0; c < 3; c++)
        if (rp_is_occupied(level->current_occupancy, (int)patch, c))
            clear_patch(level->mesh, level->current_buffer, c, (int)patch);
}

static void for_each_patch(const rp_pic_level *level, rp_loop_task *task)
{
    rp_for_each(level->mesh->patch_count, level->mesh->layout.component_stride > POINTS_WORTH_THREADS, task,
                level);
}

void rp_clear_current(const rp_plasma *plasma)
{
    const rp_pic_level *level = &plasma->level;
    if (!level->current_occupancy.flags) {
        rp_clear_components(plasma, level->current_buffer, 3);
        return;
    }
    if (!plasma->has_stepped)
        flag_values_of(plasma, RP_CURRENT_FIELD, level->current_occupancy);
    find_patches_with_particles(plasma);
    for_each_patch(level, clear_buffer);
}

/* The sum will not overwrite the last current of a part without deposits, so that is cleared here. */
static void flag_deposits(const void *context, int64_t index)
{
    const rp_pic_level *level = context;
    const int patch = (int)index, parts = level->current_occupancy.parts;
    for (int part = 0; part < parts; part++) {
        bool *flag = rp_occupancy_flag(level->current_occupancy, patch, part), has_deposits = false;
        for (int c = part; c < 3 && level->takes_deposits[patch] && !has_deposits; c += parts)
            has_deposits = holds_values(level->mesh, level->current_buffer, c, patch);
        for (int c = part; c < 3 && *flag && !has_deposits; c += parts)
            clear_patch(level->mesh, level->current, c, patch);
        *flag = has_deposits;
    }
}

void rp_find_occupied_current(const rp_plasma *plasma)
{
    if (plasma->level.current_occupancy.flags)
        for_each_patch(&plasma->level, flag_deposits);
}

void rp_occupy_driven_fields(const rp_plasma *plasma)
{
    const rp_occupancy fields = plasma->level.field_occupancy, current = plasma->level.current_occupancy;
    if (!plasma->has_stepped)
        rp_find_occupied_fields(plasma);
    for (int i = 0; fields.flags && current.flags && i < plasma->level.mesh->patch_count * fields.parts; i++)
        fields.flags[i] |= current.flags[i];
}

/* A shift slides the memory of the next patch into each patch's outermost ghosts. */
void rp_keep_empty_fields(const rp_pic_level *level, int64_t slid)
{
    const rp_mesh *mesh = level->mesh;
    const int64_t start = slid > 0 ? mesh->layout.patch_stride - slid : 0;
    for (int patch = 0; patch < mesh->patch_count; patch++)
        for (int c = 0; c < 6; c++) {
            double *ghosts = storage_of(mesh, level->fields, c, patch) + start;
            if (!rp_is_occupied(level->field_occupancy, patch, c) && has_any_bit(ghosts, llabs(slid)))
                memset(ghosts, 0, (size_t)llabs(slid) * sizeof *ghosts);
        }
}
