/* mpi_io.h: what a library that writes through MPI-IO must be given. */
#pragma once
#include "rapidity/comm.h"

#include <mpi.h>

typedef struct {
    MPI_Comm ranks;
    MPI_Info hints;
} rp_mpi_io;

/* With our own hints, and then those of the ranks' rp_file_tuning. Neither function is collective. */
rp_mpi_io rp_mpi_io_create(const rp_comm *comm);
void rp_mpi_io_release(rp_mpi_io *io);
