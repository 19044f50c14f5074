/* libraries.h: the libraries that were loaded. A version is one line; release it with free. */
#pragma once

char *rp_mpi_version(void); /* needs no rp_comm_start */
char *rp_hdf5_version(void);
char *rp_xml_version(void);

/* Settings that must be made before MPI starts, and before any other use of HDF5. */
void rp_prepare_file_libraries(void);
