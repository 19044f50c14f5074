/* mpi_io.c: the communicator and the hints for files that all ranks write together. */
#include "rapidity/mpi_io.h"

#include <stdlib.h>
#include <string.h>

rp_mpi_io rp_mpi_io_create(const rp_comm *comm)
{
    rp_mpi_io io = {MPI_COMM_WORLD, MPI_INFO_NULL};
    MPI_Info_create(&io.hints);
    /* Always gather the pieces. ROMIO would otherwise lock the file around some writes, and not every
     * parallel file system has locks. */
    MPI_Info_set(io.hints, "romio_cb_write", "enable");
    for (int i = 0; i < comm->files.hint_count; i++) {
        char *name = rp_format("%s", comm->files.hints[i]), *value = name;
        strsep(&value, ":");
        MPI_Info_set(io.hints, name, value);
        free(name);
    }
    return io;
}

void rp_mpi_io_release(rp_mpi_io *io)
{
    MPI_Info_free(&io->hints);
}
