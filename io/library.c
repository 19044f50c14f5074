/* library.c: which HDF5 this is, and how it and MPI-IO are set up. */
#include "rapidity/base.h"
#include "rapidity/libraries.h"

#include <hdf5.h>
#include <stdlib.h>

/* The user's own value stays. */
static void set_default(const char *variable, const char *value)
{
    if (setenv(variable, value, 0) != 0)
        rp_out_of_memory(BUFSIZ);
}

void rp_prepare_file_libraries(void)
{
    /* At exit HDF5 would close the open files. That is collective, so a rank that ends alone would wait for
     * ever. */
    H5dont_atexit();
    /* Opened before MPI, HDF5 does not shut down with it either. That crashes if a file could not be closed,
     * which does no harm where the file was only read. */
    if (H5open() < 0)
        rp_die("HDF5 cannot start.");
    /* Open MPI has two kinds of MPI-IO, and this prefers ROMIO, the kind that MPICH has. The other, OMPIO,
     * hangs when only some ranks can open a file, reports success for collective writes that have failed, and
     * creates a lock file for every rank at every opening. */
    set_default("OMPI_MCA_io_ompio_priority", "1");
    /* OMPIO keeps a shared file pointer, though HDF5 uses none. The kind in shared memory needs a semaphore
     * and a temporary folder that other jobs on the node may hold or remove. */
    set_default("OMPI_MCA_sharedfp", "^sm");
}

char *rp_hdf5_version(void)
{
    unsigned major = 0, minor = 0, release = 0;
    if (H5get_libversion(&major, &minor, &release) < 0)
        return rp_format("unknown");
    return rp_format("%u.%u.%u, parallel", major, minor, release);
}
