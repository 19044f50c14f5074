/* version.c: the only file that a new commit recompiles. */
#include "command.h"

#include "commit.h"
#include "rapidity/fftw.h"
#include "rapidity/libraries.h"

void rp_version_print(FILE *stream)
{
    RP_SCOPED char *mpi = rp_mpi_version(), *hdf5 = rp_hdf5_version(), *xml = rp_xml_version();
    fprintf(stream,
            "Rapidity %s\n"
            "Commit:    %s\n"
            "Options:   %s\n"
            "Compiler:  %s, OpenMP %d\n"
            "CUDA:      %s\n"
            "MPI:       %s\n"
            "HDF5:      %s\n"
            "FFTW:      %s\n"
            "libxml2:   %s\n"
            "PETSc:     %s\n",
            RP_VERSION, RP_COMMIT, RP_OPTIONS, RP_COMPILER, _OPENMP, RP_CUDA, mpi, hdf5, rp_fftw_version(),
            xml, RP_PETSC);
}
