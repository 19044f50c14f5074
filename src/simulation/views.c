/* views.c: fields and particles as the library's caller sees them. */
#include "simulation.h"

#include "rapidity/access.h"
#include "rapidity/text.h"

#include <stdlib.h>
#include <string.h>

typedef enum { FIELD, SPECIES } view_kind;

/* The memory behind what the caller has been given of one field or species. */
typedef struct rp_view {
    struct rp_view *next;
    view_kind kind;
    int index;
    rp_patch_view *patches;
    double *host_copy; /* of a field on a GPU */
    rp_exposed_particles particles;
} rp_view;

static void clear(rp_view *view)
{
    for (int i = 0; i < view->particles.attribute_count; i++)
        free(view->particles.columns[i]);
    free(view->particles.ids);
    free(view->patches);
    free(view->host_copy);
}

void rp_drop_views(rp_simulation *self)
{
    while (self->views) {
        rp_view *view = self->views;
        self->views = view->next;
        clear(view);
        free(view);
    }
}

/* Creates an empty view if there is none yet. */
static rp_view *view_of(rp_simulation *self, view_kind kind, int index)
{
    for (rp_view *view = self->views; view; view = view->next)
        if (view->kind == kind && view->index == index)
            return view;
    rp_view *view = rp_allocate(1, sizeof *view);
    *view = (rp_view){.next = self->views, .kind = kind, .index = index};
    self->views = view;
    return view;
}

static const char *name_of(rp_simulation *self, view_kind kind, int index)
{
    if (!self || !self->state || self->status != RP_OK || !self->job.mode->access || index < 0)
        return NULL;
    const rp_mode_access *access = self->job.mode->access;
    return kind == FIELD ? access->field(self->state, index).name : access->species_name(self->state, index);
}

const char *rp_simulation_field_name(rp_simulation *self, int index)
{
    return name_of(self, FIELD, index);
}

const char *rp_simulation_species_name(rp_simulation *self, int index)
{
    return name_of(self, SPECIES, index);
}

/* Finds the index of a name. The state can still be read once the run has been finished, but it can be
 * changed only between two steps, and before their output. */
static rp_result find(rp_simulation *self, view_kind kind, const char *name, bool changes, int *index)
{
    if (!self)
        return RP_REFUSED;
    const bool reads_last_state = !changes && self->is_finished && self->status == RP_OK;
    const rp_result result = reads_last_state ? RP_SUCCESS : rp_require_running(self);
    if (result != RP_SUCCESS)
        return result;
    const rp_hook hook = self->running_hook;
    if (changes && hook != RP_HOOK_COUNT && hook != RP_BEFORE_STEP && hook != RP_AFTER_STEP)
        return rp_refuse_call(self,
                              "a callback can change the state only at RP_BEFORE_STEP and RP_AFTER_STEP.");
    RP_SCOPED rp_text known = {0};
    for (*index = 0; name_of(self, kind, *index); ++*index)
        if (name && strcmp(name, name_of(self, kind, *index)) == 0)
            return RP_SUCCESS;
    for (int i = 0; i < *index; i++)
        rp_text_add(&known, " %s", name_of(self, kind, i));
    rp_refuse_call(self, "'%.60s' is not a %s of this simulation, which has%s.", name ? name : "",
                   kind == FIELD ? "field" : "species",
                   known.characters ? known.characters : " none to show");
    return RP_REFUSED;
}

static size_t bytes_of(const rp_exposed_field *field)
{
    return (size_t)field->mesh->layout.component_stride * sizeof(double);
}

/* A staggered component has no point beyond the node on a high wall. */
static rp_box points_of(const rp_exposed_field *field)
{
    const rp_grid *grid = &field->mesh->grid;
    rp_box box;
    for (int axis = 0; axis < 3; axis++) {
        const bool lacks_last = (field->staggering >> axis & 1) && !grid->periodic[axis];
        box.lo[axis] = rp_column_start(grid, axis, 0);
        box.hi[axis] = rp_column_start(grid, axis, grid->patches[axis]) - lacks_last;
    }
    return box;
}

/* The copy of a writable field may hold the caller's changes. Any other may be out of date, since adding
 * particles changes an electrostatic field. */
static void copy_to_host(rp_device *device, const rp_exposed_field *field, rp_view *view)
{
    if (view->host_copy && field->is_writable)
        return;
    if (!view->host_copy)
        view->host_copy = rp_allocate_aligned(1, bytes_of(field));
    device->download(device, view->host_copy, field->values, bytes_of(field));
}

static void list_patches(const rp_exposed_field *field, rp_view *view)
{
    const rp_mesh *mesh = field->mesh;
    double *values = view->host_copy ? view->host_copy : field->values;
    view->patches = rp_allocate(mesh->patch_count, sizeof *view->patches);
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const rp_box box =
            rp_box_intersection(rp_patch_box(&mesh->grid, mesh->patches[patch]), points_of(field));
        memcpy(view->patches[patch].lo, box.lo, sizeof box.lo);
        memcpy(view->patches[patch].hi, box.hi, sizeof box.hi);
        view->patches[patch].values = values + rp_field_index(&mesh->layout, patch, 0, 0, 0);
    }
}

rp_result rp_simulation_view_field(rp_simulation *self, const char *name, rp_field_view *out)
{
    if (!out)
        return rp_refuse_call(self, "the view is NULL.");
    int index = 0;
    const rp_result result = find(self, FIELD, name, false, &index);
    if (result != RP_SUCCESS)
        return result;
    const rp_exposed_field field = self->job.mode->access->field(self->state, index);
    rp_view *view = view_of(self, FIELD, index);
    if (!self->run.device->is_host)
        copy_to_host(self->run.device, &field, view);
    if (!view->patches)
        list_patches(&field, view);
    const rp_grid *grid = &field.mesh->grid;
    const rp_box points = points_of(&field);
    *out = (rp_field_view){.dims = grid->dims,
                           .unit = field.unit,
                           .background = field.background,
                           .patch_count = field.mesh->patch_count,
                           .patches = view->patches};
    for (int axis = 0; axis < 3; axis++) {
        out->lo[axis] = points.lo[axis];
        out->hi[axis] = points.hi[axis];
        out->origin[axis] = field.origin[axis];
        out->spacing[axis] = grid->spacing[axis];
        out->staggering[axis] = axis < grid->dims && (field.staggering >> axis & 1) ? 0.5 : 0.0;
        out->stride[axis] = field.mesh->layout.stride[axis];
    }
    return RP_SUCCESS;
}

rp_result rp_simulation_commit_field(rp_simulation *self, const char *name)
{
    int index = 0;
    const rp_result result = find(self, FIELD, name, true, &index);
    if (result != RP_SUCCESS)
        return result;
    const rp_mode_access *access = self->job.mode->access;
    const rp_exposed_field field = access->field(self->state, index);
    if (!field.is_writable)
        return rp_refuse_call(self, "%s cannot be written, since each step works it out anew.", name);
    rp_enter_library(&self->caller);
    const rp_view *view = view_of(self, FIELD, index);
    if (view->host_copy)
        self->run.device->upload(self->run.device, field.values, view->host_copy, bytes_of(&field));
    access->fields_changed(self->state);
    return rp_end_call(self, RP_OK);
}

rp_result rp_simulation_read_particles(rp_simulation *self, const char *species, rp_particle_columns *out)
{
    if (!out)
        return rp_refuse_call(self, "the particles are NULL.");
    int index = 0;
    const rp_result result = find(self, SPECIES, species, false, &index);
    if (result != RP_SUCCESS)
        return result;
    if (self->running_hook == RP_BEFORE_SOLVE)
        return rp_refuse_call(self,
                              "particles cannot be read at RP_BEFORE_SOLVE, since some are between ranks.");
    rp_enter_library(&self->caller);
    rp_view *view = view_of(self, SPECIES, index);
    rp_exposed_particles *copy = &view->particles;
    clear(view);
    self->job.mode->access->name_attributes(self->state, index, copy);
    self->job.mode->access->read_particles(self->state, index, copy);
    *out = (rp_particle_columns){.count = copy->count,
                                 .attribute_count = copy->attribute_count,
                                 .names = copy->names,
                                 .columns = (const double *const *)copy->columns,
                                 .ids = copy->ids};
    return rp_end_call(self, RP_OK);
}

const double *rp_particle_column(const rp_particle_columns *particles, const char *name)
{
    const int index =
        particles && name ? rp_index_of_name(name, particles->attribute_count, particles->names) : -1;
    return index >= 0 ? particles->columns[index] : NULL;
}

/* Puts the given columns in the order of the species' attributes. */
static rp_status match_columns(const rp_particle_columns *given, const rp_exposed_particles *known,
                               const double **columns, rp_error *refusal)
{
    if (!given || given->count < 0 || (given->count > 0 && (!given->names || !given->columns)))
        return rp_fail(refusal, RP_BAD_INPUT, "the particles to add need a count, names and columns.");
    for (int i = 0; given->count > 0 && i < given->attribute_count; i++) {
        const char *name = given->names[i] ? given->names[i] : "";
        const int attribute = rp_index_of_name(name, known->attribute_count, known->names);
        if (attribute < 0)
            return rp_fail(refusal, RP_BAD_INPUT, "'%.60s' is not an attribute of the species.", name);
        if (columns[attribute] || !given->columns[i])
            return rp_fail(refusal, RP_BAD_INPUT, "the column %s is NULL, or is given twice.", name);
        columns[attribute] = given->columns[i];
        for (int64_t particle = 0; particle < given->count; particle++)
            if (!isfinite(given->columns[i][particle]))
                return rp_fail(refusal, RP_BAD_INPUT, "%s of particle %lld is not finite.", name,
                               (long long)particle);
    }
    return RP_OK;
}

rp_result rp_simulation_add_particles(rp_simulation *self, const char *species,
                                      const rp_particle_columns *given)
{
    int index = 0;
    const rp_result result = find(self, SPECIES, species, true, &index);
    if (result != RP_SUCCESS)
        return result;
    rp_enter_library(&self->caller);
    const rp_mode_access *access = self->job.mode->access;
    rp_exposed_particles known = {0};
    access->name_attributes(self->state, index, &known);
    const double *columns[RP_MAX_EXPOSED_ATTRIBUTES] = {NULL};
    rp_error refusal = {0};
    match_columns(given, &known, columns, &refusal);
    if (rp_comm_agree(&self->comm, &refusal) == RP_OK &&
        access->add_particles(self->state, index, given->count, columns, &refusal) != RP_OK)
        return rp_end_call(self, RP_FAILED);
    rp_leave_library(&self->caller);
    return refusal.status == RP_OK ? RP_SUCCESS
                                   : rp_refuse_call(self, "cannot add to %s: %s", species, refusal.message);
}
