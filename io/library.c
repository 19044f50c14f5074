/* library.c: which HDF5 this is. */
#include "rapidity/base.h"
#include "rapidity/libraries.h"

#include <hdf5.h>

char *rp_hdf5_version(void)
{
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    return rp_format("%u.%u.%u, parallel", major, minor, release);
}
