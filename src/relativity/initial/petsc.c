/* petsc.c: Newton's method for the Hamiltonian constraint, Laplacian(u) + A_ij A^ij / (8 psi^7) = 0.
 *
 * The equation is multiplied by the inverse Laplacian. That preconditions GMRES, and makes the residual
 * measure the error of v at any resolution. */
#include "punctures.h"

#include "rapidity/petsc_session.h"

#include <petscsnes.h>
#include <string.h>

typedef struct {
    double source;                  /* A_ij A^ij / 8, scaled as the inverse Laplacian expects */
    double poles[RP_MAX_PUNCTURES]; /* 1 / (2 r) for each hole */
    double factor;                  /* u / v */
    double slope;                   /* d(source term) / d(psi), at the last residual evaluation */
} node;

typedef struct {
    rp_puncture_data *data;
    rp_inverse_laplacian *inverse;
    node *nodes;
    PetscInt count;
} problem;

static node *list_nodes(const rp_puncture_data *data)
{
    const rp_box grid = {.hi = {data->size[2], data->size[1], data->size[0]}};
    node *nodes = rp_allocate(rp_box_volume(grid), sizeof *nodes), *next = nodes;
    RP_EACH_POINT(point, grid) {
        double position[3];
        rp_tensor curvature;
        const double scale =
            rp_collocation_point(data, (int)point[2], (int)point[1], (int)point[0], position);
        rp_bowen_york(data, position, &curvature, next->poles);
        next->factor = data->nodes[0][point[2]] - 1.0;
        next->source = 0.125 * rp_contract(&curvature, &curvature) * scale / next->factor;
        next++;
    }
    return nodes;
}

static PetscErrorCode find_residual(SNES solver, Vec guess, Vec residual, void *context)
{
    (void)solver;
    problem *self = context;
    const PetscScalar *v = NULL;
    PetscScalar *terms = NULL;
    RP_PETSC_CALL(VecGetArrayRead, guess, &v);
    RP_PETSC_CALL(VecGetArrayWrite, residual, &terms);
    rp_update_masses(self->data, v);
    const double *masses = self->data->masses.bare_masses;
    for (PetscInt i = 0; i < self->count; i++) {
        node *at = &self->nodes[i];
        const double inverse =
            1.0 / (1.0 + masses[0] * at->poles[0] + masses[1] * at->poles[1] + at->factor * v[i]);
        const double cube = inverse * inverse * inverse;
        terms[i] = at->source * cube * cube * inverse;
        at->slope = -7.0 * terms[i] * inverse;
    }
    rp_inverse_laplacian_apply(self->inverse, terms);
    RP_PETSC_CALL(VecRestoreArrayWrite, residual, &terms);
    RP_PETSC_CALL(VecRestoreArrayRead, guess, &v);
    return RP_PETSC(VecAXPY)(residual, 1.0, guess);
}

/* Where the deck gives ADM masses, the bare masses depend on v. At high spin this cancels most of a change in
 * psi, so a Jacobian without that term would take far too short steps. */
static PetscErrorCode apply_jacobian(Mat jacobian, Vec change, Vec result)
{
    problem *self = NULL;
    const PetscScalar *v = NULL;
    PetscScalar *terms = NULL;
    RP_PETSC_CALL(MatShellGetContext, jacobian, &self);
    RP_PETSC_CALL(VecGetArrayRead, change, &v);
    RP_PETSC_CALL(VecGetArrayWrite, result, &terms);
    double masses[RP_MAX_PUNCTURES];
    rp_vary_masses(self->data, v, masses);
    for (PetscInt i = 0; i < self->count; i++) {
        const node *at = &self->nodes[i];
        terms[i] = at->slope * (masses[0] * at->poles[0] + masses[1] * at->poles[1] + at->factor * v[i]);
    }
    rp_inverse_laplacian_apply(self->inverse, terms);
    RP_PETSC_CALL(VecRestoreArrayWrite, result, &terms);
    RP_PETSC_CALL(VecRestoreArrayRead, change, &v);
    return RP_PETSC(VecAXPY)(result, 1.0, change);
}

/* The Jacobian needs no assembly, since find_residual has already stored each node's slope. */
static PetscErrorCode keep_jacobian(SNES solver, Vec guess, Mat jacobian, Mat preconditioner, void *context)
{
    (void)solver, (void)guess, (void)jacobian, (void)preconditioner, (void)context;
    return 0;
}

/* From v = 0, full Newton steps approach the solution from one side, so no line search is needed. */
static PetscErrorCode configure(SNES solver)
{
    KSP krylov = NULL;
    PC preconditioner = NULL;
    SNESLineSearch search = NULL;
    RP_PETSC_CALL(SNESSetTolerances, solver, 0.0, 1e-9, 0.0, 50, PETSC_DEFAULT);
    RP_PETSC_CALL(SNESGetLineSearch, solver, &search);
    RP_PETSC_CALL(SNESLineSearchSetType, search, SNESLINESEARCHNONE);
    RP_PETSC_CALL(SNESGetKSP, solver, &krylov);
    RP_PETSC_CALL(KSPSetTolerances, krylov, 1e-3, PETSC_DEFAULT, PETSC_DEFAULT, 200);
    RP_PETSC_CALL(KSPGetPC, krylov, &preconditioner);
    RP_PETSC_CALL(PCSetType, preconditioner, PCNONE);
    return RP_PETSC(SNESSetFromOptions)(solver);
}

static PetscErrorCode solve(problem *self, SNESConvergedReason *reason)
{
    SNES solver = NULL;
    Vec solution = NULL;
    Mat jacobian = NULL;
    PetscInt newton_steps = 0, krylov_steps = 0;
    RP_PETSC_CALL(VecCreateSeqWithArray, PETSC_COMM_SELF, 1, self->count, self->data->values, &solution);
    RP_PETSC_CALL(MatCreateShell, PETSC_COMM_SELF, self->count, self->count, self->count, self->count, self,
                  &jacobian);
    RP_PETSC_CALL(MatShellSetOperation, jacobian, MATOP_MULT, (void (*)(void))apply_jacobian);
    RP_PETSC_CALL(SNESCreate, PETSC_COMM_SELF, &solver);
    RP_PETSC_CALL(SNESSetFunction, solver, NULL, find_residual, self);
    RP_PETSC_CALL(SNESSetJacobian, solver, jacobian, jacobian, keep_jacobian, NULL);
    const PetscErrorCode code = configure(solver);
    if (code)
        return code;
    RP_PETSC_CALL(SNESSolve, solver, NULL, solution);
    RP_PETSC_CALL(SNESGetConvergedReason, solver, reason);
    RP_PETSC_CALL(SNESGetIterationNumber, solver, &newton_steps);
    RP_PETSC_CALL(SNESGetLinearSolveIterations, solver, &krylov_steps);
    RP_PETSC_CALL(SNESGetFunctionNorm, solver, &self->data->residual);
    self->data->residual /= sqrt(self->count);
    self->data->newton_steps = (int)newton_steps;
    self->data->krylov_steps = (int)krylov_steps;
    RP_PETSC_CALL(SNESDestroy, &solver);
    RP_PETSC_CALL(MatDestroy, &jacobian);
    return RP_PETSC(VecDestroy)(&solution);
}

/* Refuses unused options from the deck. Options from the environment may be meant for another program. */
static PetscErrorCode refuse_unused_options(const rp_data_config *config, rp_error *error)
{
    PetscInt count = 0;
    char **names = NULL, **values = NULL;
    RP_PETSC_CALL(PetscOptionsLeftGet, NULL, &count, &names, &values);
    for (PetscInt i = 0; i < count; i++)
        if (strstr(config->petsc_options, names[i]))
            rp_fail(error, RP_BAD_INPUT, "%s: PETSc did not use -%s. Check its spelling.", config->petsc_key,
                    names[i]);
    return RP_PETSC(PetscOptionsLeftRestore)(NULL, &count, &names, &values);
}

/* Near the limiting spin the ADM mass hardly depends on the bare mass, so a small truncation error can leave
 * no bare mass that gives it exactly. Such a hole takes the bare mass of an isolated hole instead. Returns
 * whether any hole did. */
static bool fix_bare_masses(rp_puncture_data *data)
{
    bool any = false;
    for (rp_puncture *hole = data->holes; hole < data->holes + RP_MAX_PUNCTURES; hole++)
        if (!hole->mass_is_bare && rp_dimensionless_spin(hole) > 0.91) {
            hole->mass = rp_isolated_bare_mass(hole);
            hole->mass_is_bare = true;
            any = true;
        }
    return any;
}

static PetscErrorCode solve_or_fix_masses(problem *self, SNESConvergedReason *reason)
{
    const PetscErrorCode code = solve(self, reason);
    if (code || *reason > 0 || !fix_bare_masses(self->data))
        return code;
    memset(self->data->values, 0, (size_t)self->count * sizeof *self->data->values);
    return solve(self, reason);
}

static void check_masses(const rp_puncture_data *data, const rp_data_config *config, FILE *log,
                         rp_error *error)
{
    for (int i = 0; i < config->puncture_count; i++) {
        const rp_puncture *wanted = &config->punctures[i];
        const double found = data->masses.adm_masses[i], miss = fabs(found / wanted->mass - 1.0);
        if (wanted->mass_is_bare || miss < 1e-8)
            continue;
        if (miss < 0.05)
            fprintf(
                log,
                "Note: so near the limiting spin, the series gives %s an ADM mass of %.6g for %.6g. A higher "
                "punctures.resolution brings it closer.\n",
                wanted->name, found, wanted->mass);
        else
            rp_fail(error, RP_FAILED,
                    "the solve for the punctures finds no bare mass that gives %s its ADM mass of %g. "
                    "Raise punctures.resolution, or lower the spin or the momentum.",
                    wanted->name, wanted->mass);
    }
}

static void solve_on_this_rank(rp_puncture_data *data, const rp_data_config *config,
                               const rp_petsc_session *session, FILE *log, rp_error *error)
{
    RP_SCOPED_POOL pool = {0};
    problem self = {data, rp_inverse_laplacian_create(&pool, data), rp_keep(&pool, list_nodes(data)),
                    .count = data->size[0] * data->size[1] * data->size[2]};
    SNESConvergedReason reason = SNES_CONVERGED_ITERATING;
    if (RP_PETSC(PetscOptionsInsertString)(NULL, config->petsc_options) ||
        solve_or_fix_masses(&self, &reason))
        rp_fail(error, RP_BAD_INPUT, "%s: PETSc refuses the solve: %s.", config->petsc_key, session->message);
    else if (reason <= 0)
        rp_fail(error, RP_FAILED,
                "the solve for the punctures did not converge (%s): its residual is %.3g after %d Newton "
                "steps. The momenta or spins may be too large for the ADM masses.",
                RP_PETSC(SNESConvergedReasons)[reason], data->residual, data->newton_steps);
    else if (refuse_unused_options(config, error))
        rp_fail(error, RP_FAILED, "PETSc cannot list its unused options: %s.", session->message);
    else
        check_masses(data, config, log, error);
}

const char *const rp_missing_solver = NULL;

rp_status rp_solve_punctures(rp_puncture_data *data, const rp_data_config *config, const rp_comm *comm,
                             FILE *log, rp_error *error)
{
    rp_petsc_session session;
    RP_TRY(rp_petsc_start(&session, comm, error));
    if (comm->rank == 0)
        solve_on_this_rank(data, config, &session, log, error);
    return rp_petsc_stop(&session, comm, error);
}
