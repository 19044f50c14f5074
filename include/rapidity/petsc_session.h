/* petsc_session.h: starts and stops PETSc around a solver's life. Only a build with PETSc has it.
 *
 * A solver creates its objects on comm->mpi->all or on PETSC_COMM_SELF. If PETSc is running already, for the
 * library's caller or for another session, it keeps running, and the session has options of its own. Between
 * start and stop, PETSc's calls return their errors without printing them.
 *
 * PETSc brings some fifty libraries, whose loading would cost every run 30 ms and 15 MB. So it is not linked:
 * the first session loads it, and its functions and variables are reached through RP_PETSC. */
#pragma once
#include "rapidity/mpi_comm.h"

#include <fenv.h>
#include <petscsys.h>

/* Stands for one of PETSc's functions or variables, with its declared type, once a session has started. */
#define RP_PETSC(name) (*(__typeof__(name) *)rp_petsc_symbol(#name))

/* Like PETSc's own PetscCall: calls the function, and returns from the caller if that gives an error. */
#define RP_PETSC_CALL(function, ...)                                                                         \
    do {                                                                                                     \
        const PetscErrorCode failure = RP_PETSC(function)(__VA_ARGS__);                                      \
        if (failure)                                                                                         \
            return failure;                                                                                  \
    } while (0)

void *rp_petsc_symbol(const char *name); /* never NULL: it calls rp_die */

typedef struct {
    PetscOptions options; /* the session's own; NULL if it has started PETSc */
    MPI_Comm petsc_world; /* PETSC_COMM_WORLD as the session found it */
    fenv_t arithmetic;    /* as the session found it */
    char message[256];    /* of PETSc's latest error on this rank */
} rp_petsc_session;

/* Collective. The session must stay at its address until it is stopped. One that fails needs no stop. */
RP_MUST_CHECK rp_status rp_petsc_start(rp_petsc_session *session, const rp_comm *comm, rp_error *error);

/* Collective. Stop sessions in the reverse order of their starts, and before rp_comm_release. */
RP_MUST_CHECK rp_status rp_petsc_stop(rp_petsc_session *session, const rp_comm *comm, rp_error *error);
