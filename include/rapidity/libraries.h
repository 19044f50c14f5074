/* libraries.h: the versions of the libraries that were loaded, each as one line. Release them with free. */
#pragma once

char *rp_mpi_version(void); /* needs no rp_comm_start */
char *rp_hdf5_version(void);
