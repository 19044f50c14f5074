/* file_hints.c: MPI-IO's hints for files that all ranks write together. */
#include "rapidity/mpi_comm.h"

#include <stdlib.h>
#include <string.h>

MPI_Info rp_mpi_hints_create(const rp_comm *comm)
{
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Info_create(&hints);
    /* Always use collective buffering. ROMIO would otherwise lock the file around some writes, and not every
     * parallel file system has locks. */
    MPI_Info_set(hints, "romio_cb_write", "enable");
    for (int i = 0; i < comm->files.hint_count; i++) {
        char *name = rp_format("%s", comm->files.hints[i]), *value = name;
        strsep(&value, ":");
        MPI_Info_set(hints, name, value);
        free(name);
    }
    return hints;
}

void rp_mpi_hints_release(MPI_Info hints)
{
    MPI_Info_free(&hints);
}
