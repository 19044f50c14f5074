/* petsc.c: PETSc on the ranks of a run. MPI is already running, so PETSc neither starts nor ends it. */
#include "rapidity/petsc_session.h"

#include <dlfcn.h>

_Static_assert(_Generic((PetscScalar)0, double
                        : true, default
                        : false),
               "PETSc must be built for real numbers in double precision. Put such a one first in "
               "PKG_CONFIG_PATH, or configure with -DRAPIDITY_PETSC=OFF.");

void *rp_petsc_symbol(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!address)
        rp_die(RP_PETSC_LIBRARY " lacks %s. Use the PETSc with which the program was built.", name);
    return address;
}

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
    RP_PETSC_CALL(PetscInitialized, &is_running);
    if (is_running) {
        RP_PETSC_CALL(PetscOptionsCreate, &session->options);
        RP_PETSC_CALL(PetscOptionsPush, session->options);
    } else {
        RP_PETSC(PETSC_COMM_WORLD) = comm->mpi->all;
        /* Signals belong to the library's caller. */
        RP_PETSC_CALL(PetscOptionsSetValue, NULL, "-no_signal_handler", NULL);
        RP_PETSC_CALL(PetscInitializeNoArguments);
    }
    return RP_PETSC(PetscPushErrorHandler)(keep_message, session);
}

static PetscErrorCode finalise(rp_petsc_session *session)
{
    RP_PETSC_CALL(PetscPopErrorHandler);
    if (!session->options)
        return RP_PETSC(PetscFinalize)();
    RP_PETSC_CALL(PetscOptionsPop);
    return RP_PETSC(PetscOptionsDestroy)(&session->options);
}

rp_status rp_petsc_start(rp_petsc_session *session, const rp_comm *comm, rp_error *error)
{
    *session = (rp_petsc_session){0};
    fegetenv(&session->arithmetic);
    if (!dlopen(RP_PETSC_LIBRARY, RTLD_LAZY | RTLD_GLOBAL))
        rp_fail(error, RP_FAILED, "cannot load PETSc: %s. Add its folder to LD_LIBRARY_PATH.", dlerror());
    RP_TRY(rp_comm_agree(comm, error));
    session->petsc_world = RP_PETSC(PETSC_COMM_WORLD);
    const PetscErrorCode code = initialise(session, comm);
    if (code) {
        RP_PETSC(PETSC_COMM_WORLD) = session->petsc_world;
        rp_fail(error, RP_FAILED, "PETSc cannot start (its error %d). Check PETSC_OPTIONS and ~/.petscrc.",
                (int)code);
    }
    return rp_comm_agree(comm, error);
}

rp_status rp_petsc_stop(rp_petsc_session *session, const rp_comm *comm, rp_error *error)
{
    const PetscErrorCode code = finalise(session);
    RP_PETSC(PETSC_COMM_WORLD) = session->petsc_world;
    if (code)
        rp_fail(error, RP_FAILED, "PETSc cannot end (its error %d). Check its options.", (int)code);
    /* PETSc may have turned traps on, or reset the whole state, and with it the flushing of subnormals. */
    fesetenv(&session->arithmetic);
    return rp_comm_agree(comm, error);
}
