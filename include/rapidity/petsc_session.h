/* petsc_session.h: starts and stops PETSc around a solver's life. Only in a build with PETSc.
 *
 * PETSC_COMM_WORLD holds all ranks, so a solver may be parallel, or work on PETSC_COMM_SELF. Sessions nest,
 * and leave PETSc running if they found it so. Between start and stop, PETSc's calls return their errors
 * without printing them. */
#pragma once
#include "rapidity/comm.h"

#include <fenv.h>

typedef struct {
    bool has_started_petsc;
    fenv_t arithmetic; /* as the session found it */
    char message[256]; /* of PETSc's latest error on this rank */
} rp_petsc_session;

/* Collective. The session must stay at its address until it is stopped. One that fails needs no stop. */
RP_MUST_CHECK rp_status rp_petsc_start(rp_petsc_session *session, const rp_comm *comm, rp_error *error);

/* Collective. Stop sessions in the reverse order of their starts, and before rp_comm_stop. */
RP_MUST_CHECK rp_status rp_petsc_stop(rp_petsc_session *session, const rp_comm *comm, rp_error *error);
