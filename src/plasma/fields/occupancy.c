/* occupancy.c: the patches, and the polarisations in them, in which the fields or the current are still zero.
 *
 * The CPU skips the finite-difference step, the filter and the exchanges there. All of these turn +0 into +0,
 * so the results have the same bits whatever is skipped. The fields of a part stay occupied once they are.
 * The current's flags are found anew in each step, and hold for its buffer too. In 3D it also has a
 * flag for each plane of a patch, since an antenna, a foil or a bunch reaches only a few. */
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
static bool holds_values(const double *values, int64_t count)
{
    return has_any_bit(values + count / 2, count - count / 2) || has_any_bit(values, count / 2);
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
            *flag = *flag || holds_values(storage_of(field->mesh, *field->values, c, patch),
                                          field->mesh->layout.patch_stride);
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

static void add_plane_flags(const rp_mesh *mesh, rp_occupancy *occupancy)
{
    occupancy->plane_count = (int)(mesh->layout.patch_stride / mesh->layout.stride[2]);
    occupancy->planes = rp_allocate((int64_t)mesh->patch_count * occupancy->plane_count, sizeof(bool));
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
        if (level->mesh->grid.dims == 3)
            add_plane_flags(level->mesh, &level->current_occupancy);
        level->takes_deposits = rp_allocate(level->mesh->patch_count, sizeof(bool));
    }
}

void rp_destroy_occupancy(rp_plasma *plasma)
{
    free(plasma->level.field_occupancy.flags);
    free(plasma->level.current_occupancy.flags);
    free(plasma->level.current_occupancy.planes);
    free(plasma->level.takes_deposits);
}

static void find_patches_with_particles(const rp_plasma *plasma)
{
    const rp_pic_level *level = &plasma->level;
    const int patches = level->mesh->patch_count;
    RP_SCOPED int64_t *counts = rp_allocate(patches, sizeof *counts);
    for (int patch = 0; patch < patches; patch++)
        level->takes_deposits[patch] = false;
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

/* What one flag of a patch's current stands for: a plane of all components in 3D, or else a polarisation. */
typedef struct {
    bool *flag;
    int first_component, component_step;
    int64_t start, length; /* in the storage of each component */
} current_part;

static int current_part_count(rp_occupancy occupancy)
{
    return occupancy.planes ? occupancy.plane_count : occupancy.parts;
}

static current_part current_part_of(const rp_pic_level *level, int patch, int index)
{
    const rp_occupancy occupancy = level->current_occupancy;
    const rp_layout *layout = &level->mesh->layout;
    if (occupancy.planes)
        return (current_part){rp_plane_flags(occupancy, patch) + index, 0, 1,
                              (int64_t)index * layout->stride[2], layout->stride[2]};
    return (current_part){rp_occupancy_flag(occupancy, patch, index), index, occupancy.parts, 0,
                          layout->patch_stride};
}

static void clear_part(const rp_mesh *mesh, double *field, int patch, current_part part)
{
    for (int c = part.first_component; c < 3; c += part.component_step)
        memset(storage_of(mesh, field, c, patch) + part.start, 0, (size_t)part.length * sizeof *field);
}

static bool has_deposits(const rp_pic_level *level, int patch, current_part part)
{
    for (int c = part.first_component; c < 3 && level->takes_deposits[patch]; c += part.component_step)
        if (holds_values(storage_of(level->mesh, level->current_buffer, c, patch) + part.start, part.length))
            return true;
    return false;
}

static void clear_buffer(const void *context, int64_t patch)
{
    const rp_pic_level *level = context;
    for (int index = 0; index < current_part_count(level->current_occupancy); index++) {
        const current_part part = current_part_of(level, (int)patch, index);
        if (*part.flag)
            clear_part(level->mesh, level->current_buffer, (int)patch, part);
    }
}

/* A restored current may lie in any plane of its patches. */
static void flag_restored_current(const rp_plasma *plasma)
{
    const rp_occupancy occupancy = plasma->level.current_occupancy;
    flag_values_of(plasma, RP_CURRENT_FIELD, occupancy);
    for (int patch = 0; occupancy.planes && patch < plasma->level.mesh->patch_count; patch++)
        memset(rp_plane_flags(occupancy, patch), rp_is_occupied(occupancy, patch, 0),
               (size_t)occupancy.plane_count);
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
        flag_restored_current(plasma);
    find_patches_with_particles(plasma);
    for_each_patch(level, clear_buffer);
}

/* The sum will not overwrite the last current of a part without deposits, so that is cleared here. */
static void flag_deposits(const void *context, int64_t index)
{
    const rp_pic_level *level = context;
    const int patch = (int)index;
    bool has_any = false;
    for (int i = 0; i < current_part_count(level->current_occupancy); i++) {
        const current_part part = current_part_of(level, patch, i);
        const bool is_filled = has_deposits(level, patch, part);
        if (*part.flag && !is_filled)
            clear_part(level->mesh, level->current, patch, part);
        *part.flag = is_filled;
        has_any = has_any || is_filled;
    }
    if (level->current_occupancy.planes)
        *rp_occupancy_flag(level->current_occupancy, patch, 0) = has_any;
}

void rp_find_occupied_current(const rp_plasma *plasma)
{
    if (plasma->level.current_occupancy.flags)
        for_each_patch(&plasma->level, flag_deposits);
}

void rp_widen_occupied_current(const rp_plasma *plasma, int planes)
{
    const rp_occupancy occupancy = plasma->level.current_occupancy;
    for (int patch = 0; occupancy.planes && patch < plasma->level.mesh->patch_count; patch++) {
        bool *flags = rp_plane_flags(occupancy, patch);
        for (int turn = 0; turn < planes; turn++) {
            for (int k = 1; k < occupancy.plane_count; k++)
                flags[k - 1] |= flags[k];
            for (int k = occupancy.plane_count - 1; k > 0; k--)
                flags[k] |= flags[k - 1];
        }
    }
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
