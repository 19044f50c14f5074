/* library.c: which HDF5 this is, and how the program starts it. */
#include "rapidity/base.h"
#include "rapidity/libraries.h"

#include <hdf5.h>

void rp_hdf5_start_for_good(void)
{
    /* At exit HDF5 would close the open files. That is collective, so a rank that ends alone would wait for
     * ever. */
    H5dont_atexit();
    /* Opened before MPI, HDF5 does not shut down with it either. That crashes if a file could not be closed,
     * which does no harm where the file was only read. */
    if (H5open() < 0)
        rp_die("HDF5 cannot start.");
}

char *rp_hdf5_version(void)
{
    unsigned major = 0, minor = 0, release = 0;
    if (H5get_libversion(&major, &minor, &release) < 0)
        return rp_format("unknown");
    return rp_format("%u.%u.%u, parallel", major, minor, release);
}
