/* petsc.c: PETSc on the ranks of a run. MPI is already running, so PETSc neither starts nor ends it. */
#include "rapidity/petsc_session.h"

#include <petscsys.h>

_Static_assert(_Generic((PetscScalar)0, double
                        : true, default
                        : false),
               "PETSc must be built for real numbers in double precision. Put such a one first in "
               "PKG_CONFIG_PATH, or configure with -DRAPIDITY_PETSC=OFF.");

static PetscErrorCode keep_message(MPI_Comm comm, int line, const char *function, const char *file,
                                   PetscErrorCode code, PetscErrorType type, const char *message,
                                   void *context)
{
    (void)comm, (void)line, (void)file;
    rp_petsc_session *session = context;
    if (type == PETSC_ERROR_INITIAL)
        snprintf(session->message, sizeof session->message, "%s", message && *message ? message : function);
    return code;
}

static PetscErrorCode initialise(rp_petsc_session *session)
{
    PetscBool is_running = PETSC_FALSE;
    PetscCall(PetscInitialized(&is_running));
    if (!is_running) {
        /* The driver catches signals itself, to write a checkpoint. */
        PetscCall(PetscOptionsSetValue(NULL, "-no_signal_handler", NULL));
        PetscCall(PetscInitializeNoArguments());
        session->has_started_petsc = true;
    }
    return PetscPushErrorHandler(keep_message, session);
}

rp_status rp_petsc_start(rp_petsc_session *session, const rp_comm *comm, rp_error *error)
{
    *session = (rp_petsc_session){0};
    fegetenv(&session->arithmetic);
    const PetscErrorCode code = initialise(session);
    if (code)
        rp_fail(error, RP_FAILED, "PETSc cannot start (its error %d). Check PETSC_OPTIONS and ~/.petscrc.",
                (int)code);
    return rp_comm_agree(comm, error);
}

rp_status rp_petsc_stop(rp_petsc_session *session, const rp_comm *comm, rp_error *error)
{
    PetscErrorCode code = PetscPopErrorHandler();
    if (!code && session->has_started_petsc)
        code = PetscFinalize();
    if (code)
        rp_fail(error, RP_FAILED, "PETSc cannot end (its error %d). Check its options.", (int)code);
    /* PETSc may have turned traps on, or reset the whole state, and with it the flushing of subnormals. */
    fesetenv(&session->arithmetic);
    return rp_comm_agree(comm, error);
}
