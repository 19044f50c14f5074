/* handles.h: HDF5's handles that are closed when their block ends. Not for a file that all ranks write, whose
 * objects must be closed in step, and with a check. */
#pragma once
#include "rapidity/pool.h"

#include <hdf5.h>

static inline void rp_close_handle(const hid_t *handle)
{
    if (*handle >= 0)
        H5Idec_ref(*handle);
}

#define RP_SCOPED_HANDLE RP_RELEASED_BY(rp_close_handle) const hid_t
