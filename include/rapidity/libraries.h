/* libraries.h: the libraries that were loaded. A version is one line; release it with free. */
#pragma once

char *rp_mpi_version(void); /* MPI need not be running */
char *rp_hdf5_version(void);
char *rp_xml_version(void);

/* Starts HDF5 so that neither the end of MPI nor that of the process shuts it down. The program calls this
 * before MPI starts, and before any other use of HDF5. */
void rp_hdf5_start_for_good(void);
