/* mpi.cpp: makes MPI GPU-aware if PTX_GPU_AWARE_MPI is 1, through its profiling interface. Otherwise a device
 * address crashes MPI, as it does at a site whose library is not. */
#include "device.h"
#include "memory.h"
#include "options.h"

#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

using namespace ptx;

/* MPI knows nothing of CUDA's streams, so the host must have waited for all that touches the buffer. */
static void *for_mpi(const void *buffer, int count, MPI_Datatype type, const char *caller)
{
    if (!options().has_gpu_aware_mpi ||
        memory().offset_of(reinterpret_cast<uint64_t>(buffer)) >= device_memory::span)
        return const_cast<void *>(buffer);
    int size = 0;
    PMPI_Type_size(type, &size);
    return stop_at_fault([&] {
        if (device().may_be_busy)
            fail(caller, " was given device memory before the host had waited for the GPU");
        return device_bytes(buffer, (uint64_t)count * size, caller);
    });
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own. */
int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return PMPI_Isend(for_mpi(buffer, count, type, "MPI_Isend"), count, type, rank, tag, comm, request);
}

int MPI_Irecv(void *buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return PMPI_Irecv(for_mpi(buffer, count, type, "MPI_Irecv"), count, type, rank, tag, comm, request);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
