/* hdf.c: the life of a shared file: its disk space, its objects, and collective writes. */
#include "hdf.h"

#include "rapidity/files.h"
#include "rapidity/mpi_comm.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ROOT_BYTES = 96 << 10,  /* more than the file's header and the longest attribute */
    OBJECT_BYTES = 4 << 10, /* more than a group or a dataset's header, with attributes */
    SPARE_BYTES = 1 << 20,
    LEAST_ALIGNED = 64 << 10, /* smaller objects are packed, whatever the alignment */
    RANGE_ITEMS = 1 << 24,    /* the most of one write, since MPI-IO counts bytes in an int */
};

static void fail(rp_hdf *file, const char *reason)
{
    rp_fail(&file->error, RP_FAILED, "cannot write %s: %s.", file->label, reason);
}

/* A lone rank writes through HDF5's plain driver, since MPI-IO takes milliseconds to open a file. */
static bool is_alone(const rp_hdf *file)
{
    return file->comm->size == 1;
}

static void check_errno(rp_hdf *file, int failure)
{
    rp_check_write(file->label, failure, &file->error);
}

static herr_t fail_with_entry(unsigned depth, const H5E_error2_t *entry, void *file)
{
    (void)depth;
    fail(file, entry->desc);
    return 0;
}

static void give_up(rp_hdf *file)
{
    unlink(file->draft);
    char *folder = rp_folder_of(file->draft);
    if (fnmatch("*" RP_UNFINISHED, folder, 0) == 0) /* a checkpoint's folder is a draft too */
        rmdir(folder);
    rp_die("%s", file->error.message);
}

hid_t rp_hdf_check(rp_hdf *file, hid_t result)
{
    if (result >= 0)
        return result;
    if (rp_is_disk_error(errno))
        check_errno(file, errno);
    else if (file->comm->size > 1)
        sleep(1); /* only the rank that met the failure knows its cause, and should speak first */
    /* The error keeps the first failure that it is given, and an upward walk starts with the cause. */
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, fail_with_entry, file);
    fail(file, "HDF5 gives no reason");
    give_up(file);
    return result;
}

/* Ends what rp_watchdog_enter began, and checks the collective call's result. It also checks errno, since
 * OMPIO reports success after a failed write. */
static hid_t check_collective(rp_hdf *file, hid_t result)
{
    const bool has_lost_data = rp_is_disk_error(errno);
    rp_watchdog_leave(file->watchdog);
    return rp_hdf_check(file, has_lost_data ? -1 : result);
}

bool rp_hdf_ok(rp_hdf *file)
{
    return rp_comm_agree(file->comm, &file->error) == RP_OK;
}

/* Each claim takes tens of microseconds, so it also takes a little for the next if the disk has room. */
static void claim_disk(rp_hdf *file)
{
    const int64_t lacking = file->promised - file->reserved;
    const bool has_more = rp_reserve_disk(file->draft, file->reserved, lacking + SPARE_BYTES) == 0;
    if (!has_more)
        check_errno(file, rp_reserve_disk(file->draft, file->reserved, lacking));
    file->reserved = file->promised + (has_more ? SPARE_BYTES : 0);
}

bool rp_hdf_reserve(rp_hdf *file, int objects, int64_t bytes)
{
    if (!rp_hdf_ok(file))
        return false;
    file->promised +=
        bytes + (int64_t)objects * OBJECT_BYTES + rp_min(bytes, objects * file->comm->files.alignment);
    if (file->comm->rank == 0 && file->promised > file->reserved)
        claim_disk(file);
    return rp_hdf_ok(file);
}

/* Finds a full disk or a closed folder while the reason can be named, and HDF5 has nothing to undo. The
 * plain driver needs no such trial, since it fails in good order. */
static void try_draft(rp_hdf *file)
{
    RP_SCOPED char *folder = rp_folder_of(file->path);
    check_errno(file, rp_make_folders(folder));
    if (is_alone(file))
        return;
    check_errno(file, rp_reserve_disk(file->draft, 0, ROOT_BYTES));
    /* Lustre fixes a file's striping when it is created, so the hints act only if MPI-IO creates it. */
    if (unlink(file->draft) != 0)
        check_errno(file, errno);
}

/* ROMIO takes all that precedes a colon for the name of a file system. So a folder with a colon is reached
 * through a descriptor. */
static char *name_for_mpi(rp_hdf *file)
{
    if (is_alone(file) || !strchr(file->draft, ':'))
        return rp_format("%s", file->draft);
    char *folder = rp_folder_of(file->draft);
    file->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    check_errno(file, file->folder < 0 ? errno : 0);
    free(folder);
    return rp_format("/proc/self/fd/%d%s", file->folder, strrchr(file->draft, '/'));
}

static void use_mpi_io(rp_hdf *file, hid_t access)
{
    MPI_Info hints = rp_mpi_hints_create(file->comm);
    rp_hdf_check(file, H5Pset_fapl_mpio(access, file->comm->mpi->all, hints));
    rp_mpi_hints_release(hints);
    rp_hdf_check(file, H5Pset_coll_metadata_write(access, true));
    rp_hdf_check(file, H5Pset_dxpl_mpio(file->transfer, H5FD_MPIO_COLLECTIVE));
}

static void tune(rp_hdf *file, hid_t access)
{
    const rp_file_tuning *tuning = &file->comm->files;
    if (is_alone(file))
        rp_hdf_check(file, H5Pset_file_locking(access, false, true)); /* not every file system has locks */
    else
        use_mpi_io(file, access);
    /* An object is then at least as large as the gap before it, which rp_hdf_reserve relies on. */
    if (tuning->alignment > 0)
        rp_hdf_check(file, H5Pset_alignment(access, (hsize_t)rp_max(tuning->alignment, LEAST_ALIGNED),
                                            (hsize_t)tuning->alignment));
}

static void open_draft(rp_hdf *file, const char *name)
{
    const hid_t access = rp_hdf_check(file, H5Pcreate(H5P_FILE_ACCESS));
    tune(file, access);
    rp_watchdog_enter(file->watchdog);
    file->id = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    if (is_alone(file) && file->id < 0 && errno != 0)
        check_errno(file, errno);
    else
        check_collective(file, file->id);
    H5Pclose(access);
    file->promised = ROOT_BYTES;
}

void rp_hdf_create(rp_hdf *file, const rp_comm *comm, const char *path, const char *label)
{
    *file = (rp_hdf){.comm = comm, .id = H5I_INVALID_HID, .folder = -1};
    file->path = rp_format("%s", path);
    file->label = label ? label : file->path;
    file->draft = rp_format("%s" RP_UNFINISHED, path);
    file->watchdog = is_alone(file) ? NULL : rp_watchdog_start(file->label, comm->files.timeout);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    file->transfer = rp_hdf_check(file, H5Pcreate(H5P_DATASET_XFER));
    if (comm->rank == 0)
        try_draft(file);
    if (!rp_hdf_ok(file))
        return;
    RP_SCOPED char *name = name_for_mpi(file);
    if (rp_hdf_ok(file))
        open_draft(file, name);
}

/* The plain driver does not know of the disk space that was claimed beside it, and would keep it all. */
static void give_back_space(rp_hdf *file)
{
    hsize_t bytes = 0;
    rp_hdf_check(file, H5Fget_filesize(file->id, &bytes));
    if (truncate(file->draft, (off_t)bytes) != 0)
        check_errno(file, errno);
}

rp_status rp_hdf_close(rp_hdf *file, rp_error *error)
{
    if (file->id >= 0) {
        if (is_alone(file))
            give_back_space(file);
        rp_watchdog_enter(file->watchdog);
        check_collective(file, H5Fclose(file->id)); /* MPI-IO gives back the spare disk space */
    }
    rp_watchdog_stop(file->watchdog);
    if (file->folder >= 0)
        close(file->folder);
    H5Pclose(file->transfer);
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

static hid_t create_dataset(rp_hdf *file, hid_t parent, const char *name, hid_t type, int dims,
                            const hsize_t *shape, hid_t properties)
{
    const hid_t space = rp_hdf_check(file, H5Screate_simple(dims, shape, NULL));
    const hid_t dataset =
        rp_hdf_check(file, H5Dcreate2(parent, name, type, space, H5P_DEFAULT, properties, H5P_DEFAULT));
    H5Sclose(space);
    return dataset;
}

hid_t rp_hdf_dataset(rp_hdf *file, hid_t parent, const char *name, hid_t type, int dims, const hsize_t *shape)
{
    return create_dataset(file, parent, name, type, dims, shape, H5P_DEFAULT);
}

hid_t rp_hdf_placed_dataset(rp_hdf *file, const char *name, hid_t type, int dims, const hsize_t *shape)
{
    const hid_t properties = rp_hdf_check(file, H5Pcreate(H5P_DATASET_CREATE));
    rp_hdf_check(file, H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY));
    const hid_t dataset = create_dataset(file, file->id, name, type, dims, shape, properties);
    H5Pclose(properties);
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
    const hid_t memory = rp_hdf_check(file, H5Screate_simple(1, &length, NULL));
    if (count == 0) {
        rp_hdf_check(file, H5Sselect_none(memory));
        rp_hdf_check(file, H5Sselect_none(selection));
        values = &length; /* HDF5 refuses NULL even when it reads nothing */
    }
    rp_watchdog_enter(file->watchdog);
    check_collective(file, H5Dwrite(dataset, type, memory, selection, file->transfer, values));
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
