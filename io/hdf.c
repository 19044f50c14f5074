/* hdf.c: the life of a shared file: its disk space, its objects, and collective writes. */
#include "hdf.h"

#include "rapidity/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ROOT_BYTES = 96 << 10,     /* more than the file's header and the longest attribute */
    OBJECT_BYTES = 4 << 10,    /* more than a group or a dataset's header, with attributes */
    RESERVE_SHARE = 256 << 20, /* the least that is worth another rank's help in reserving */
    LEAST_ALIGNED = 64 << 10,  /* smaller objects are packed, whatever the alignment */
    RANGE_ITEMS = 1 << 24,     /* per write: MPI-IO counts bytes in an int */
};

static void fail(rp_hdf *file, const char *reason)
{
    rp_fail(&file->error, RP_FAILED, "cannot write %s: %s.", file->label, reason);
}

static void check_errno(rp_hdf *file, int failure)
{
    if (failure)
        fail(file, strerror(failure));
}

static herr_t fail_with_entry(unsigned depth, const H5E_error2_t *entry, void *file)
{
    (void)depth;
    fail(file, entry->desc);
    return 0;
}

hid_t rp_hdf_check(rp_hdf *file, hid_t result)
{
    if (result < 0) {
        /* The first failure is the one kept, and upwards that is the cause. */
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, fail_with_entry, file);
        fail(file, "HDF5 gives no reason");
    }
    return result;
}

bool rp_hdf_ok(rp_hdf *file)
{
    return rp_comm_agree(file->comm, &file->error) == RP_OK;
}

bool rp_hdf_reserve(rp_hdf *file, int objects, int64_t bytes)
{
    if (!rp_hdf_ok(file))
        return false;
    /* Without fallocate, reserving is as slow as writing, so the ranks share a long stretch. */
    const int64_t total =
        bytes + (int64_t)objects * OBJECT_BYTES + rp_min(bytes, objects * file->comm->files.alignment);
    const int64_t share = rp_divide_up(total, (int64_t)file->comm->size * RESERVE_SHARE) * RESERVE_SHARE;
    const int64_t start = file->comm->rank * share;
    if (start < total)
        check_errno(file, rp_reserve_disk(file->draft, file->reserved + start, rp_min(share, total - start)));
    file->reserved += total;
    return rp_hdf_ok(file);
}

/* Finds a full disk or a closed folder while the reason can be named, and HDF5 has nothing to undo. */
static void try_draft(rp_hdf *file)
{
    char *folder = rp_folder_of(file->path);
    check_errno(file, rp_make_folders(folder));
    free(folder);
    check_errno(file, rp_reserve_disk(file->draft, 0, ROOT_BYTES));
}

static void tune(rp_hdf *file, hid_t access)
{
    const rp_file_tuning *tuning = &file->comm->files;
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Info_create(&hints);
    for (int i = 0; i < tuning->hint_count; i++) {
        char *name = rp_format("%s", tuning->hints[i]), *value = name;
        strsep(&value, ":");
        MPI_Info_set(hints, name, value);
        free(name);
    }
    rp_hdf_check(file, H5Pset_fapl_mpio(access, MPI_COMM_WORLD, hints));
    MPI_Info_free(&hints);
    /* An object is then at least as large as the gap before it, which rp_hdf_reserve relies on. */
    if (tuning->alignment > 0)
        rp_hdf_check(file, H5Pset_alignment(access, (hsize_t)rp_max(tuning->alignment, LEAST_ALIGNED),
                                            (hsize_t)tuning->alignment));
}

static void open_draft(rp_hdf *file)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    tune(file, access);
    rp_hdf_check(file, H5Pset_coll_metadata_write(access, true));
    file->id = rp_hdf_check(file, H5Fcreate(file->draft, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    H5Pclose(access);
    if (file->comm->rank == 0)
        check_errno(file, rp_reserve_disk(file->draft, 0, ROOT_BYTES));
    file->reserved = ROOT_BYTES;
}

void rp_hdf_create(rp_hdf *file, const rp_comm *comm, const char *path)
{
    rp_hdf_create_as(file, comm, path, NULL);
}

void rp_hdf_create_as(rp_hdf *file, const rp_comm *comm, const char *path, const char *label)
{
    *file = (rp_hdf){.comm = comm, .id = H5I_INVALID_HID};
    file->path = rp_format("%s", path);
    file->label = label ? label : file->path;
    file->draft = rp_format("%s" RP_UNFINISHED, path);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    file->collective = H5Pcreate(H5P_DATASET_XFER);
    rp_hdf_check(file, H5Pset_dxpl_mpio(file->collective, H5FD_MPIO_COLLECTIVE));
    if (comm->rank == 0)
        try_draft(file);
    if (rp_hdf_ok(file))
        open_draft(file);
}

rp_status rp_hdf_close(rp_hdf *file, rp_error *error)
{
    if (file->id >= 0)
        rp_hdf_check(file, H5Fclose(file->id)); /* which gives back the space that was not needed */
    H5Pclose(file->collective);
    if (rp_hdf_ok(file) && file->comm->rank == 0 && rename(file->draft, file->path) != 0)
        check_errno(file, errno);
    if (file->error.status != RP_OK && file->comm->rank == 0)
        unlink(file->draft);
    if (!rp_hdf_ok(file))
        rp_fail(error, file->error.status, "%s", file->error.message);
    free(file->path);
    free(file->draft);
    return file->error.status;
}

hid_t rp_hdf_group(rp_hdf *file, hid_t parent, const char *name)
{
    return rp_hdf_check(file, H5Gcreate2(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

hid_t rp_hdf_dataset(rp_hdf *file, hid_t parent, const char *name, hid_t type, int dims, const hsize_t *shape)
{
    const hid_t space = H5Screate_simple(dims, shape, NULL);
    const hid_t dataset =
        rp_hdf_check(file, H5Dcreate2(parent, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    H5Sclose(space);
    return dataset;
}

void rp_hdf_release(rp_hdf *file, hid_t object)
{
    if (object >= 0)
        rp_hdf_check(file, H5Oclose(object));
}

void rp_hdf_write(rp_hdf *file, hid_t dataset, hid_t type, hid_t selection, int64_t count, const void *values)
{
    const hsize_t length = (hsize_t)rp_max(count, 1);
    const hid_t memory = H5Screate_simple(1, &length, NULL);
    if (count == 0) {
        H5Sselect_none(memory);
        H5Sselect_none(selection);
        values = &length; /* HDF5 refuses NULL even when it reads nothing */
    }
    rp_hdf_check(file, H5Dwrite(dataset, type, memory, selection, file->collective, values));
    H5Sclose(memory);
}

int64_t rp_hdf_most(const rp_hdf *file, int64_t count)
{
    double most = (double)count;
    rp_comm_max_reals(file->comm, &most, 1);
    return (int64_t)most;
}

void rp_hdf_write_range(rp_hdf *file, hid_t dataset, hid_t type, int64_t first, int64_t count,
                        const void *values)
{
    const int64_t longest = rp_hdf_most(file, count);
    const hid_t selection = rp_hdf_check(file, H5Dget_space(dataset));
    for (int64_t done = 0; done < longest; done += RANGE_ITEMS) {
        const hsize_t start = (hsize_t)first + (hsize_t)done;
        const hsize_t length = (hsize_t)rp_max(0, rp_min(count - done, RANGE_ITEMS));
        const char *part = length ? (const char *)values + done * (int64_t)H5Tget_size(type) : NULL;
        if (length)
            rp_hdf_check(file, H5Sselect_hyperslab(selection, H5S_SELECT_SET, &start, NULL, &length, NULL));
        rp_hdf_write(file, dataset, type, selection, (int64_t)length, part);
    }
    H5Sclose(selection);
}
