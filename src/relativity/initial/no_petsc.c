/* no_petsc.c: in a build without PETSc, the puncture solve reports that it is unavailable. */
#include "punctures.h"

const char *const rp_missing_solver =
    "punctures that move or spin need PETSc, which this build lacks. Configure with -DRAPIDITY_PETSC=ON.";

rp_status rp_solve_punctures(rp_puncture_data *data, const rp_data_config *config, const rp_comm *comm,
                             FILE *log, rp_error *error)
{
    (void)data;
    (void)config;
    (void)comm;
    (void)log;
    return rp_fail(error, RP_BAD_INPUT, "%s", rp_missing_solver);
}
