/* petsc.c: PETSc on the ranks of a run. MPI is already running, so PETSc neither starts nor ends it. */
#include "rapidity/petsc_session.h"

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

static PetscErrorCode initialise(rp_petsc_session *session, const rp_comm *comm)
{
    PetscBool is_running = PETSC_FALSE;
    PetscCall(PetscInitialized(&is_running));
    if (is_running) {
        PetscCall(PetscOptionsCreate(&session->options));
        PetscCall(PetscOptionsPush(session->options));
    } else {
        PETSC_COMM_WORLD = comm->mpi->all;
        /* Signals belong to the library's caller. */
        PetscCall(PetscOptionsSetValue(NULL, "-no_signal_handler", NULL));
        PetscCall(PetscInitializeNoArguments());
    }
    return PetscPushErrorHandler(keep_message, session);
}

static PetscErrorCode finalise(rp_petsc_session *session)
{
    PetscCall(PetscPopErrorHandler());
    if (!session->options)
        return PetscFinalize();
    PetscCall(PetscOptionsPop());
    return PetscOptionsDestroy(&session->options);
}

rp_status rp_petsc_start(rp_petsc_session *session, const rp_comm *comm, rp_error *error)
{
    *session = (rp_petsc_session){.petsc_world = PETSC_COMM_WORLD};
    fegetenv(&session->arithmetic);
    const PetscErrorCode code = initialise(session, comm);
    if (code) {
        PETSC_COMM_WORLD = session->petsc_world;
        rp_fail(error, RP_FAILED, "PETSc cannot start (its error %d). Check PETSC_OPTIONS and ~/.petscrc.",
                (int)code);
    }
    return rp_comm_agree(comm, error);
}

rp_status rp_petsc_stop(rp_petsc_session *session, const rp_comm *comm, rp_error *error)
{
    const PetscErrorCode code = finalise(session);
    PETSC_COMM_WORLD = session->petsc_world;
    if (code)
        rp_fail(error, RP_FAILED, "PETSc cannot end (its error %d). Check its options.", (int)code);
    /* PETSc may have turned traps on, or reset the whole state, and with it the flushing of subnormals. */
    fesetenv(&session->arithmetic);
    return rp_comm_agree(comm, error);
}
