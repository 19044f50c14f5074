/* ranks.h: starting and ending MPI, which only the program does. */
#pragma once
#include <mpi.h>

/* Starts MPI, and returns the communicator of all ranks. Unless OMP_NUM_THREADS is set, it shares the cores
 * of each node out among the node's ranks, as OpenMP threads. */
MPI_Comm rp_ranks_start(void);
void rp_ranks_stop(void);

/* Ends every rank with the exit code 1. One rank calls it alone, even before rp_ranks_start. */
__attribute__((noreturn)) void rp_ranks_abort(void);
