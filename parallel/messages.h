/* messages.h: what the files of this folder share about MPI messages. An error on our communicators ends the
 * job, so no file checks a return code. */
#pragma once
#include "rapidity/mpi_comm.h"

#include <limits.h>

enum { RP_TAG_GHOSTS, RP_TAG_PARTICLES_EVEN, RP_TAG_PARTICLES_ODD, RP_TAG_PATCHES };

/* Whether this rank's MPI library says that it takes the addresses of CUDA memory. MPI must have started. */
bool rp_mpi_is_gpu_aware(void);

static inline int rp_message_length(int64_t count)
{
    if (count > INT_MAX)
        rp_die("a message of %lld items is too long for MPI. Use more ranks.", (long long)count);
    return (int)count;
}
