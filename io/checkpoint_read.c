/* checkpoint_read.c: from a checkpoint to a mode's list of state.
 *
 * Each rank opens the file for itself. That needs no MPI, and no right to write where the checkpoint lies. */
#include "handles.h"
#include "manifest.h"
#include "rapidity/checkpoint.h"

#include <stdlib.h>
#include <string.h>

enum { WORD = 8 };

struct rp_checkpoint {
    const rp_comm *comm;
    rp_pool pool; /* of the header and the layout */
    char *path;
    hid_t file;
    rp_checkpoint_header header;
    rp_saved_layout layout;
    rp_error problem; /* its message is a clause, such as "its manifest is damaged" */
    double *buffer;
    int64_t buffer_words;
};

static void check(rp_checkpoint *self, bool succeeded, const char *name)
{
    if (!succeeded)
        rp_fail(&self->problem, RP_BAD_INPUT, "%s cannot be read from its " RP_STATE_FILE_NAME, name);
}

static void verify(rp_checkpoint *self, bool skips_rows)
{
    RP_RELEASED_BY(rp_manifest_release) rp_manifest manifest = {0};
    rp_manifest_read(&manifest, self->path, &self->problem);
    if (rp_comm_agree(self->comm, &self->problem) == RP_OK) {
        RP_SCOPED uint64_t *sums =
            rp_manifest_measure(self->comm, &manifest, self->path, skips_rows, &self->problem);
        for (int64_t i = 0; i < manifest.count; i++)
            if (sums[i] != manifest.parts[i].checksum)
                rp_fail(&self->problem, RP_BAD_INPUT, "it is damaged: the checksum of its %s is wrong",
                        manifest.parts[i].name);
    }
}

/* Returns false if there is no such dataset. The lengths of axes that it lacks are 1. */
static bool find_shape(rp_checkpoint *self, const char *name, hsize_t shape[H5S_MAX_RANK])
{
    shape[0] = shape[1] = 1;
    const htri_t exists = H5Lexists(self->file, name, H5P_DEFAULT);
    check(self, exists >= 0, name); /* a failure must not pass for an absent item */
    if (exists <= 0)
        return false;
    RP_SCOPED_HANDLE dataset = H5Dopen2(self->file, name, H5P_DEFAULT), space = H5Dget_space(dataset);
    const bool found = H5Sget_simple_extent_dims(space, shape, NULL) >= 0;
    check(self, found, name);
    return found;
}

static bool has_length(rp_checkpoint *self, const char *name, int64_t count)
{
    hsize_t shape[H5S_MAX_RANK];
    return find_shape(self, name, shape) && shape[0] == (hsize_t)count && shape[1] == 1;
}

static void read_whole(rp_checkpoint *self, const char *name, hid_t type, int64_t count, void *values)
{
    check(self, has_length(self, name, count), name);
    if (self->problem.status != RP_OK || count == 0)
        return;
    RP_SCOPED_HANDLE dataset = H5Dopen2(self->file, name, H5P_DEFAULT);
    check(self, H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0, name);
}

static void *read_words(rp_checkpoint *self, const char *name, hid_t type, int64_t count)
{
    void *words = rp_allocate_in(&self->pool, count + 1, WORD);
    read_whole(self, name, type, count, words);
    return words;
}

static char *read_text(rp_checkpoint *self, const char *name)
{
    RP_SCOPED_HANDLE dataset = H5Dopen2(self->file, name, H5P_DEFAULT), type = H5Dget_type(dataset);
    char *text = rp_allocate_in(&self->pool, (int64_t)H5Tget_size(type) + 1, 1);
    read_whole(self, name, type, 1, text);
    return text;
}

static void read_attribute(rp_checkpoint *self, const char *name, hid_t type, void *value)
{
    RP_SCOPED_HANDLE attribute = H5Aopen(self->file, name, H5P_DEFAULT);
    check(self, H5Aread(attribute, type, value) >= 0, name);
}

static void read_header(rp_checkpoint *self)
{
    rp_checkpoint_header *header = &self->header;
    read_attribute(self, "step", H5T_NATIVE_INT64, &header->step);
    read_attribute(self, "time", H5T_NATIVE_DOUBLE, &header->time);
    read_attribute(self, "plannedSteps", H5T_NATIVE_INT64, &header->planned_steps);
    read_attribute(self, "initialParticles", H5T_NATIVE_INT64, &header->initial_particles);
    read_attribute(self, "lineage", H5T_NATIVE_UINT64, &header->lineage);
    header->deck = read_text(self, "deck");
    header->settings = read_text(self, "settings");
    header->outputs = read_text(self, "outputs");

    rp_saved_layout *layout = &self->layout;
    hsize_t shape[H5S_MAX_RANK];
    check(self, find_shape(self, "patches/work", shape), "patches/work");
    layout->patch_count = (int64_t)shape[0];
    read_whole(self, "patches/size", H5T_NATIVE_INT, 3, layout->patch_size);
    layout->work = read_words(self, "patches/work", H5T_NATIVE_DOUBLE, layout->patch_count);
    layout->bytes = read_words(self, "patches/bytes", H5T_NATIVE_DOUBLE, layout->patch_count);
}

static void open_file(rp_checkpoint *self)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    RP_SCOPED char *path = rp_format("%s/" RP_STATE_FILE_NAME, self->path);
    RP_SCOPED_HANDLE access = H5Pcreate(H5P_FILE_ACCESS);
    /* Some parallel file systems have no locks. */
    check(self, H5Pset_file_locking(access, false, true) >= 0, "the header");
    self->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    check(self, self->file >= 0, "the header");
    if (self->file >= 0)
        read_header(self);
}

static rp_status report(rp_checkpoint *self, rp_error *error)
{
    if (rp_comm_agree(self->comm, &self->problem) == RP_OK)
        return RP_OK;
    return rp_fail(error, RP_BAD_INPUT, "cannot use the checkpoint %s: %s.", self->path,
                   self->problem.message);
}

rp_checkpoint *rp_checkpoint_open(const rp_comm *comm, const char *path, bool skips_rows, rp_error *error)
{
    rp_checkpoint *self = rp_allocate(1, sizeof *self);
    *self = (rp_checkpoint){.comm = comm, .path = rp_format("%s", path), .file = H5I_INVALID_HID};
    verify(self, skips_rows);
    if (self->problem.status == RP_OK)
        open_file(self);
    if (report(self, error) == RP_OK)
        return self;
    rp_checkpoint_close(self);
    return NULL;
}

void rp_checkpoint_close(rp_checkpoint *checkpoint)
{
    if (!checkpoint)
        return;
    if (checkpoint->file >= 0)
        H5Fclose(checkpoint->file);
    rp_pool_release(&checkpoint->pool);
    free(checkpoint->buffer);
    free(checkpoint->path);
    free(checkpoint);
}

const rp_checkpoint_header *rp_checkpoint_header_of(const rp_checkpoint *checkpoint)
{
    return &checkpoint->header;
}

const rp_saved_layout *rp_checkpoint_layout_of(const rp_checkpoint *checkpoint)
{
    return &checkpoint->layout;
}

static void refuse_item(rp_checkpoint *self, const char *item)
{
    rp_fail(&self->problem, RP_BAD_INPUT, "what it holds of %s does not fit this run", item);
}

static void restore_shared(rp_checkpoint *self, const rp_shared_item *item)
{
    RP_SCOPED char *name = rp_checkpoint_dataset("shared", item->name);
    if (!has_length(self, name, item->count)) {
        if (!item->is_optional)
            refuse_item(self, item->name);
    } else if (!item->adds_up || self->comm->rank == 0) {
        read_whole(self, name, item->is_integer ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE, item->count,
                   item->words);
    } else if (item->count > 0) {
        memset(item->words, 0, (size_t)item->count * WORD);
    }
}

/* Returns the first row of each patch id, and then the total. */
static int64_t *read_starts(rp_checkpoint *self, const rp_patch_item *item)
{
    const int64_t patch_count = self->layout.patch_count;
    int64_t *starts = rp_allocate(patch_count + 1, sizeof *starts);
    RP_SCOPED char *name = rp_checkpoint_dataset("counts", item->name);
    read_whole(self, name, H5T_NATIVE_INT64, patch_count, starts + 1);
    for (int64_t id = 0; id < patch_count; id++)
        starts[id + 1] += starts[id];
    return starts;
}

static void fill_buffer(rp_checkpoint *self, hid_t dataset, int64_t first, int64_t count,
                        const rp_patch_item *item)
{
    if (!self->buffer || count * item->width > self->buffer_words) {
        free(self->buffer);
        self->buffer_words = count * item->width;
        self->buffer = rp_allocate(self->buffer_words, WORD);
    }
    if (count == 0)
        return;
    const hsize_t start[2] = {(hsize_t)first, 0}, shape[2] = {(hsize_t)count, (hsize_t)item->width};
    RP_SCOPED_HANDLE selection = H5Dget_space(dataset), memory = H5Screate_simple(2, shape, NULL);
    check(self,
          H5Sselect_hyperslab(selection, H5S_SELECT_SET, start, NULL, shape, NULL) >= 0 &&
              H5Dread(dataset, H5T_NATIVE_DOUBLE, memory, selection, H5P_DEFAULT, self->buffer) >= 0,
          item->name);
}

static void restore_own_rows(rp_checkpoint *self, const rp_mesh *mesh, const rp_patch_item *item,
                             hid_t dataset)
{
    RP_SCOPED int64_t *starts = read_starts(self, item);
    for (int patch = 0, end = 0; mesh && patch < mesh->patch_count && self->problem.status == RP_OK;
         patch = end) {
        end = rp_checkpoint_run_end(mesh->patches, mesh->patch_count, patch, starts, item->width);
        const int64_t first = starts[mesh->patches[patch]];
        fill_buffer(self, dataset, first, starts[mesh->patches[end - 1] + 1] - first, item);
        for (int each = patch; each < end && self->problem.status == RP_OK; each++) {
            const int64_t *start = &starts[mesh->patches[each]];
            const double *rows = self->buffer + (start[0] - first) * item->width;
            if (!item->restore(item->context, each, rows, start[1] - start[0]))
                refuse_item(self, item->name);
        }
    }
}

static void restore_rows(rp_checkpoint *self, const rp_mesh *mesh, const rp_patch_item *item)
{
    RP_SCOPED char *name = rp_checkpoint_dataset("rows", item->name);
    hsize_t shape[H5S_MAX_RANK];
    if (find_shape(self, name, shape) && shape[1] == (hsize_t)item->width) {
        RP_SCOPED_HANDLE dataset = H5Dopen2(self->file, name, H5P_DEFAULT);
        restore_own_rows(self, mesh, item, dataset);
    } else if (!item->is_optional) {
        refuse_item(self, item->name);
    }
}

rp_status rp_checkpoint_restore(rp_checkpoint *checkpoint, const rp_state *state, rp_error *error)
{
    if (state->mesh && rp_patch_count(&state->mesh->grid) != checkpoint->layout.patch_count)
        refuse_item(checkpoint, "the patches");
    for (int item = 0; item < state->shared_count && checkpoint->problem.status == RP_OK; item++)
        restore_shared(checkpoint, &state->shared[item]);
    for (int item = 0; item < state->patch_item_count && checkpoint->problem.status == RP_OK; item++)
        restore_rows(checkpoint, state->mesh, &state->patch_items[item]);
    return report(checkpoint, error);
}
