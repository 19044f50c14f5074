/* abort.c: ending all ranks from one. */
#include "rapidity/comm.h"

#include <mpi.h>
#include <unistd.h>

void rp_comm_abort(void)
{
    int has_started = 0, size = 1;
    MPI_Initialized(&has_started);
    /* The other ranks wait in MPI's start until this one has joined them. */
    if (!has_started)
        MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > 1)
        MPI_Abort(MPI_COMM_WORLD, RP_FAILED);
    _exit(RP_FAILED);
}
