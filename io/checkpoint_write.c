/* checkpoint_write.c: from a mode's list of state to a checkpoint.
 *
 * An item's rows lie in the order of the patches' ids, so the data do not depend on the ranks. Each rank
 * writes its own with independent transfers: unlike collective ones, those report a failure. */
#include "hdf.h"
#include "manifest.h"
#include "rapidity/checkpoint.h"
#include "rapidity/checksum.h"
#include "rapidity/files.h"
#include "rapidity/parallel.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* LARGEST_TRANSFER is in words. It is bounded since MPI-IO counts the bytes of a transfer in an int. */
enum { WORD = 8, GROUPS = 4, LARGEST_TRANSFER = 1 << 27 };

typedef struct {
    rp_hdf file;
    const rp_state *state;
    int64_t patch_count;
    rp_pool pool;
    double *patch_bytes; /* [patch id] */
    rp_file_part *rows;  /* [item] with the checksum of what was in memory */
    double *buffer;
    int64_t buffer_words;
} writer;

/* Creates a dataset with rank 0's `values`. */
static void write_whole(rp_hdf *file, const char *name, hid_t type, int dims, int64_t count,
                        const void *values)
{
    if (!rp_hdf_reserve(file, 1, count * (int64_t)H5Tget_size(type)))
        return;
    const hid_t dataset = rp_hdf_dataset(file, file->id, name, type, dims, &(hsize_t){(hsize_t)count});
    if (file->comm->rank == 0 && count > 0)
        rp_hdf_check(file, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    rp_hdf_release(file, dataset);
}

static void write_text(rp_hdf *file, const char *name, const char *text)
{
    size_t size = file->comm->rank == 0 ? strlen(text) + 1 : 0;
    rp_comm_broadcast(file->comm, &size, sizeof size);
    const hid_t type = rp_hdf_string_type(file, size);
    write_whole(file, name, type, 0, 1, text);
    H5Tclose(type);
}

static void write_header(rp_hdf *file, const rp_checkpoint_header *header, const rp_grid *grid)
{
    static const char *const groups[GROUPS] = {"patches", "shared", "counts", "rows"};
    if (!rp_hdf_reserve(file, GROUPS, 0))
        return;
    for (int i = 0; i < GROUPS; i++)
        rp_hdf_release(file, rp_hdf_group(file, file->id, groups[i]));
    rp_hdf_set_scalar(file, file->id, "format", H5T_NATIVE_INT, &(int){RP_CHECKPOINT_FORMAT});
    rp_hdf_set_text(file, file->id, "softwareVersion", RP_VERSION);
    rp_hdf_set_scalar(file, file->id, "step", H5T_NATIVE_INT64, &header->step);
    rp_hdf_set_real(file, file->id, "time", header->time);
    rp_hdf_set_scalar(file, file->id, "plannedSteps", H5T_NATIVE_INT64, &header->planned_steps);
    rp_hdf_set_scalar(file, file->id, "initialParticles", H5T_NATIVE_INT64, &header->initial_particles);
    rp_hdf_set_scalar(file, file->id, "lineage", H5T_NATIVE_UINT64, &header->lineage);
    write_text(file, "deck", header->deck);
    write_text(file, "settings", header->settings);
    write_text(file, "outputs", header->outputs);
    write_whole(file, "patches/size", H5T_NATIVE_INT, 1, 3, grid->patch_size);
}

static void write_shared(rp_hdf *file, const rp_shared_item *item)
{
    RP_SCOPED void *words = rp_allocate(item->count, WORD);
    if (item->count > 0)
        memcpy(words, item->words, (size_t)item->count * WORD);
    if (item->adds_up && item->is_integer)
        rp_comm_sum_integers(file->comm, words, item->count);
    else if (item->adds_up)
        rp_comm_sum_reals(file->comm, words, item->count);
    RP_SCOPED char *name = rp_checkpoint_dataset("shared", item->name);
    write_whole(file, name, item->is_integer ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE, 1, item->count, words);
}

/* Returns the first row of each patch id, and then the total. */
static int64_t *write_counts(writer *self, const rp_patch_item *item)
{
    const rp_mesh *mesh = self->state->mesh;
    int64_t *starts = rp_allocate(self->patch_count + 1, sizeof *starts), *counts = starts + 1;
    for (int patch = 0; patch < mesh->patch_count; patch++)
        counts[mesh->patches[patch]] = item->count(item->context, patch);
    rp_comm_sum_integers(self->file.comm, counts, self->patch_count);
    RP_SCOPED char *name = rp_checkpoint_dataset("counts", item->name);
    write_whole(&self->file, name, H5T_NATIVE_INT64, 1, self->patch_count, counts);
    for (int64_t id = 0; id < self->patch_count; id++) {
        self->patch_bytes[id] += (double)counts[id] * item->width * WORD;
        starts[id + 1] += starts[id];
    }
    return starts;
}

static void write_buffer(writer *self, hid_t dataset, int64_t first, int64_t count, int width)
{
    rp_hdf *file = &self->file;
    const hid_t selection = rp_hdf_check(file, H5Dget_space(dataset));
    const int64_t most = rp_max(1, LARGEST_TRANSFER / width);
    for (int64_t done = 0; done < count; done += most) {
        const hsize_t start[2] = {(hsize_t)(first + done), 0};
        const hsize_t shape[2] = {(hsize_t)rp_min(count - done, most), (hsize_t)width};
        const hid_t memory = rp_hdf_check(file, H5Screate_simple(2, shape, NULL));
        rp_hdf_check(file, H5Sselect_hyperslab(selection, H5S_SELECT_SET, start, NULL, shape, NULL));
        rp_hdf_check(file, H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory, selection, H5P_DEFAULT,
                                    self->buffer + done * width));
        H5Sclose(memory);
    }
    H5Sclose(selection);
}

/* Returns this rank's terms of the checksum. */
static uint64_t write_own_rows(writer *self, const rp_patch_item *item, hid_t dataset, int64_t offset,
                               const int64_t *starts)
{
    const rp_mesh *mesh = self->state->mesh;
    uint64_t checksum = 0;
    for (int patch = 0, end = 0; patch < mesh->patch_count && self->file.error.status == RP_OK; patch = end) {
        end = rp_checkpoint_run_end(mesh->patches, mesh->patch_count, patch, starts, item->width);
        const int64_t first = starts[mesh->patches[patch]],
                      count = starts[mesh->patches[end - 1] + 1] - first;
        if (count * item->width > self->buffer_words) {
            free(self->buffer);
            self->buffer_words = count * item->width;
            self->buffer = rp_allocate(self->buffer_words, WORD);
        }
        for (int each = patch; each < end; each++) {
            const int64_t *start = &starts[mesh->patches[each]];
            if (start[1] > start[0])
                item->save(item->context, each, self->buffer + (start[0] - first) * item->width);
        }
        checksum += rp_checksum(self->buffer, count * item->width * WORD, first * item->width);
        write_buffer(self, dataset, first, count, item->width);
        /* The disk then works while the next rows are made. */
        if (count > 0)
            rp_begin_sync(self->file.draft, offset + first * item->width * WORD, count * item->width * WORD);
    }
    return checksum;
}

static rp_file_part write_rows(writer *self, const rp_patch_item *item)
{
    rp_hdf *file = &self->file;
    RP_SCOPED int64_t *starts = write_counts(self, item);
    const hsize_t shape[2] = {(hsize_t)starts[self->patch_count], (hsize_t)item->width};
    rp_file_part part = {rp_keep(&self->pool, rp_checkpoint_dataset("rows", item->name)),
                         .bytes = starts[self->patch_count] * item->width * WORD};
    if (rp_hdf_reserve(file, 1, part.bytes)) {
        const hid_t dataset = rp_hdf_placed_dataset(file, part.name, H5T_NATIVE_DOUBLE, 2, shape);
        rp_hdf_set_text(file, dataset, "columns", item->columns);
        if (part.bytes > 0) {
            part.offset = rp_hdf_check(file, (int64_t)H5Dget_offset(dataset)); /* -1 if it has none */
            part.checksum = write_own_rows(self, item, dataset, part.offset, starts);
        }
        rp_hdf_release(file, dataset);
        rp_comm_sum_words(file->comm, &part.checksum, 1);
    }
    return part;
}

static void write_patches(writer *self)
{
    const rp_state *state = self->state;
    RP_SCOPED double *work = rp_of_all_patches(self->file.comm, state->mesh, state->work);
    write_whole(&self->file, "patches/work", H5T_NATIVE_DOUBLE, 1, self->patch_count, work);
    for (int item = 0; item < state->patch_item_count; item++)
        self->rows[item] = write_rows(self, &state->patch_items[item]);
    write_whole(&self->file, "patches/bytes", H5T_NATIVE_DOUBLE, 1, self->patch_count, self->patch_bytes);
}

static int compare_offsets(const void *first, const void *second)
{
    const rp_file_part *a = first, *b = second;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void list_parts(rp_file_part *rows, int count, int64_t file_size, rp_manifest *manifest)
{
    qsort(rows, (size_t)count, sizeof *rows, compare_offsets);
    for (int i = 0; i <= count; i++) {
        const int64_t gap = (i < count ? rows[i].offset : file_size) - rp_manifest_file_size(manifest);
        if (gap > 0)
            rp_manifest_add(manifest, RP_METADATA, gap, 0);
        if (i < count && rows[i].bytes > 0)
            rp_manifest_add(manifest, rows[i].name, rows[i].bytes, rows[i].checksum);
    }
}

/* Syncs the file from every node, since each holds its own unwritten pages. Returns the file's size. */
static int64_t sync_file(const rp_comm *comm, const char *file, const char *path, rp_error *error)
{
    struct stat entry = {0};
    if (comm->node_rank == 0)
        rp_check_write(path, rp_sync(file), error);
    if (rp_comm_agree(comm, error) == RP_OK && comm->rank == 0 && stat(file, &entry) != 0)
        rp_check_write(path, errno, error);
    int64_t size = entry.st_size;
    rp_comm_broadcast(comm, &size, sizeof size);
    return size;
}

/* Checks that the rows read back as they were in memory. The same pass gives the checksums of the
 * metadata. */
static void read_back(const rp_comm *comm, rp_manifest *manifest, const char *draft, const char *path,
                      rp_error *error)
{
    rp_error problem = {0};
    RP_SCOPED uint64_t *sums = rp_manifest_measure(comm, manifest, draft, false, &problem);
    for (int64_t i = 0; i < manifest->count; i++) {
        rp_file_part *part = &manifest->parts[i];
        if (strcmp(part->name, RP_METADATA) == 0)
            part->checksum = sums[i];
        else if (part->checksum != sums[i])
            rp_fail(&problem, RP_FAILED, "the file system has lost some of %s; it may be full", part->name);
    }
    if (problem.status != RP_OK)
        rp_fail(error, RP_FAILED, "cannot write %s: %s.", path, problem.message);
}

static rp_status check_opens(const rp_comm *comm, const char *draft, const char *path, rp_error *error)
{
    rp_error problem = {0};
    rp_checkpoint_close(rp_checkpoint_open(comm, draft, true, &problem));
    if (problem.status != RP_OK)
        rp_fail(error, RP_FAILED, "cannot write %s: %s", path, problem.message);
    return error->status;
}

static int commit(const char *draft, const char *path)
{
    int failure = rp_sync(draft);
    if (!failure && rename(draft, path) != 0)
        failure = errno;
    RP_SCOPED char *folder = rp_folder_of(path);
    if (!failure)
        failure = rp_sync(folder);
    return failure;
}

static void seal(const rp_comm *comm, rp_manifest *manifest, const char *draft, const char *path,
                 rp_error *error)
{
    read_back(comm, manifest, draft, path, error);
    if (error->status == RP_OK && comm->rank == 0)
        rp_check_write(path, rp_manifest_write(manifest, draft), error);
    if (rp_comm_agree(comm, error) == RP_OK && check_opens(comm, draft, path, error) == RP_OK &&
        comm->rank == 0)
        rp_check_write(path, commit(draft, path), error);
}

rp_status rp_checkpoint_write(const rp_comm *comm, const char *path, const rp_checkpoint_header *header,
                              const rp_state *state, rp_error *error)
{
    RP_SCOPED char *draft = rp_checkpoint_draft(path), *file = rp_format("%s/" RP_STATE_FILE_NAME, draft);
    writer self = {.state = state, .patch_count = rp_patch_count(&state->mesh->grid)};
    self.patch_bytes = rp_allocate_in(&self.pool, self.patch_count, sizeof *self.patch_bytes);
    self.rows = rp_allocate_in(&self.pool, state->patch_item_count, sizeof *self.rows);
    rp_hdf_create(&self.file, comm, file, path);
    write_header(&self.file, header, &state->mesh->grid);
    for (int item = 0; item < state->shared_count; item++)
        write_shared(&self.file, &state->shared[item]);
    write_patches(&self);
    free(self.buffer);

    rp_manifest manifest = {.step = header->step};
    if (rp_hdf_close(&self.file, error) == RP_OK)
        list_parts(self.rows, state->patch_item_count, sync_file(comm, file, path, error), &manifest);
    if (rp_comm_agree(comm, error) == RP_OK)
        seal(comm, &manifest, draft, path, error);
    if (rp_comm_agree(comm, error) != RP_OK && comm->rank == 0)
        rp_checkpoint_remove_draft(path);

    rp_manifest_release(&manifest);
    rp_pool_release(&self.pool);
    return error->status;
}
