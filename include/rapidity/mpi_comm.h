/* mpi_comm.h: the MPI communicators behind an rp_comm, for the few files that hand them to a library. */
#pragma once
#include "rapidity/comm.h"

#include <mpi.h>

struct rp_mpi_comms {
    MPI_Comm all;  /* a duplicate of the caller's communicator, so that no messages can be confused */
    MPI_Comm node; /* those of its ranks that share this rank's memory */
};

/* Says why a simulation cannot run on `ranks`, or returns NULL. MPI need not be running. Not collective. */
const char *rp_mpi_comm_fault(MPI_Comm ranks);

/* Collective. The caller keeps `ranks`. Release the result with rp_comm_release. */
rp_comm rp_comm_create(MPI_Comm ranks);

/* Returns MPI-IO's hints: our own, and then those of comm->files. Release them with rp_mpi_hints_release. */
MPI_Info rp_mpi_hints_create(const rp_comm *comm);
void rp_mpi_hints_release(MPI_Info hints);
