/* petsc.c: Newton's method for the Hamiltonian constraint, Laplacian(u) + A_ij A^ij / (8 psi^7) = 0.
 *
 * The equation is multiplied by the inverse Laplacian. That preconditions GMRES, and makes the residual an
 * error of v, whatever the resolution. */
#include "punctures.h"

#include <dlfcn.h>
#include <petscsnes.h>

/* The library is loaded on demand. Linked, it and its dependencies cost every rank of every run 19 MB and 30
 * ms. */
/* clang-format off */
#define SYMBOLS(X) \
    X(KSPGetPC) X(KSPSetTolerances) X(MatCreateShell) X(MatDestroy) X(MatShellGetContext) \
    X(MatShellSetOperation) X(PCSetType) X(PetscFinalize) X(PetscInitializeNoArguments) \
    X(PetscOptionsInsertString) X(PetscOptionsLeftGet) X(PetscOptionsLeftRestore) \
    X(PetscOptionsSetValue) X(PetscPushErrorHandler) X(SNESCreate) X(SNESDestroy) \
    X(SNESGetConvergedReason) X(SNESGetFunctionNorm) X(SNESGetIterationNumber) X(SNESGetKSP) \
    X(SNESGetLineSearch) X(SNESGetLinearSolveIterations) X(SNESLineSearchSetType) X(SNESSetFromOptions) \
    X(SNESSetFunction) X(SNESSetJacobian) X(SNESSetTolerances) X(SNESSolve) X(VecAXPY) \
    X(VecCreateSeqWithArray) X(VecDestroy) X(VecGetArrayRead) X(VecGetArrayWrite) X(VecRestoreArrayRead) \
    X(VecRestoreArrayWrite) X(PETSC_COMM_WORLD) X(SNESConvergedReasons)
/* clang-format on */
#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses): a name to declare */
static struct {
    SYMBOLS(DECLARE)
} petsc;

#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const PetscErrorCode code = (call);                                                                  \
        if (code)                                                                                            \
            return code;                                                                                     \
    } while (0)

static bool find_symbol(void *library, const char *name, void *pointer)
{
    void *address = dlsym(library, name);
    memcpy(pointer, &address, sizeof address);
    return address != NULL;
}

static bool load_petsc(void)
{
    void *library = dlopen(RP_PETSC_LIBRARY, RTLD_LAZY | RTLD_GLOBAL | RTLD_NODELETE);
#define FIND(name) &&find_symbol(library, #name, &petsc.name)
    return library SYMBOLS(FIND);
}

typedef struct {
    double source; /* A_ij A^ij / 8, scaled as the inverse Laplacian expects */
    double poles[RP_MAX_PUNCTURES];
    double factor; /* u / v */
    double slope;  /* of the source term with v, at the last residual */
} node;

typedef struct {
    rp_puncture_data *data;
    rp_inverse_laplacian *inverse;
    node *nodes;
    PetscInt count;
    char message[256]; /* of PETSc's first error */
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
    TRY(petsc.VecGetArrayRead(guess, &v));
    TRY(petsc.VecGetArrayWrite(residual, &terms));
    rp_update_masses(self->data, v);
    const double *masses = self->data->masses.bare_masses;
    for (PetscInt i = 0; i < self->count; i++) {
        node *at = &self->nodes[i];
        const double inverse =
            1.0 / (1.0 + masses[0] * at->poles[0] + masses[1] * at->poles[1] + at->factor * v[i]);
        const double cube = inverse * inverse * inverse;
        terms[i] = at->source * cube * cube * inverse;
        at->slope = -7.0 * terms[i] * inverse * at->factor;
    }
    rp_inverse_laplacian_apply(self->inverse, terms);
    TRY(petsc.VecRestoreArrayWrite(residual, &terms));
    TRY(petsc.VecRestoreArrayRead(guess, &v));
    return petsc.VecAXPY(residual, 1.0, guess);
}

static PetscErrorCode apply_jacobian(Mat jacobian, Vec change, Vec result)
{
    problem *self = NULL;
    const PetscScalar *v = NULL;
    PetscScalar *terms = NULL;
    TRY(petsc.MatShellGetContext(jacobian, &self));
    TRY(petsc.VecGetArrayRead(change, &v));
    TRY(petsc.VecGetArrayWrite(result, &terms));
    for (PetscInt i = 0; i < self->count; i++)
        terms[i] = self->nodes[i].slope * v[i];
    rp_inverse_laplacian_apply(self->inverse, terms);
    TRY(petsc.VecRestoreArrayWrite(result, &terms));
    TRY(petsc.VecRestoreArrayRead(change, &v));
    return petsc.VecAXPY(result, 1.0, change);
}

/* The residual has left the slopes. */
static PetscErrorCode keep_jacobian(SNES solver, Vec guess, Mat jacobian, Mat preconditioner, void *context)
{
    (void)solver, (void)guess, (void)jacobian, (void)preconditioner, (void)context;
    return 0;
}

/* The Jacobian leaves out how the bare masses follow v, so a line search would reject good steps. */
static PetscErrorCode set_defaults(SNES solver)
{
    KSP krylov = NULL;
    PC preconditioner = NULL;
    SNESLineSearch search = NULL;
    TRY(petsc.SNESSetTolerances(solver, 0.0, 1e-9, 0.0, 200, PETSC_DEFAULT));
    TRY(petsc.SNESGetLineSearch(solver, &search));
    TRY(petsc.SNESLineSearchSetType(search, SNESLINESEARCHBASIC));
    TRY(petsc.SNESGetKSP(solver, &krylov));
    TRY(petsc.KSPSetTolerances(krylov, 1e-3, PETSC_DEFAULT, PETSC_DEFAULT, 200));
    TRY(petsc.KSPGetPC(krylov, &preconditioner));
    return petsc.PCSetType(preconditioner, PCNONE);
}

static PetscErrorCode solve(problem *self, SNESConvergedReason *reason)
{
    SNES solver = NULL;
    Vec solution = NULL;
    Mat jacobian = NULL;
    PetscInt newton_steps = 0, krylov_steps = 0;
    TRY(petsc.VecCreateSeqWithArray(PETSC_COMM_SELF, 1, self->count, self->data->values, &solution));
    TRY(petsc.MatCreateShell(PETSC_COMM_SELF, self->count, self->count, self->count, self->count, self,
                             &jacobian));
    TRY(petsc.MatShellSetOperation(jacobian, MATOP_MULT, (void (*)(void))apply_jacobian));
    TRY(petsc.SNESCreate(PETSC_COMM_SELF, &solver));
    TRY(petsc.SNESSetFunction(solver, NULL, find_residual, self));
    TRY(petsc.SNESSetJacobian(solver, jacobian, jacobian, keep_jacobian, NULL));
    TRY(set_defaults(solver));
    TRY(petsc.SNESSetFromOptions(solver));
    TRY(petsc.SNESSolve(solver, NULL, solution));
    TRY(petsc.SNESGetConvergedReason(solver, reason));
    TRY(petsc.SNESGetIterationNumber(solver, &newton_steps));
    TRY(petsc.SNESGetLinearSolveIterations(solver, &krylov_steps));
    TRY(petsc.SNESGetFunctionNorm(solver, &self->data->residual));
    self->data->residual /= sqrt(self->count);
    self->data->newton_steps = (int)newton_steps;
    self->data->krylov_steps = (int)krylov_steps;
    TRY(petsc.SNESDestroy(&solver));
    TRY(petsc.MatDestroy(&jacobian));
    return petsc.VecDestroy(&solution);
}

static PetscErrorCode keep_message(MPI_Comm comm, int line, const char *function, const char *file,
                                   PetscErrorCode code, PetscErrorType type, const char *message,
                                   void *context)
{
    (void)comm, (void)line, (void)function, (void)file;
    problem *self = context;
    if (type == PETSC_ERROR_INITIAL)
        snprintf(self->message, sizeof self->message, "%s", message);
    return code;
}

static PetscErrorCode start_petsc(problem *self, const char *options)
{
    *petsc.PETSC_COMM_WORLD = PETSC_COMM_SELF;
    TRY(petsc.PetscOptionsSetValue(NULL, "-no_signal_handler", NULL));
    TRY(petsc.PetscInitializeNoArguments());
    TRY(petsc.PetscPushErrorHandler(keep_message, self));
    return petsc.PetscOptionsInsertString(NULL, options);
}

/* Those of the environment may be meant for another program. */
static void refuse_unused_options(const rp_data_config *config, rp_error *error)
{
    PetscInt count = 0;
    char **names = NULL, **values = NULL;
    petsc.PetscOptionsLeftGet(NULL, &count, &names, &values);
    for (PetscInt i = 0; i < count; i++)
        if (strstr(config->petsc_options, names[i]))
            rp_fail(error, RP_BAD_INPUT, "%s: PETSc did not use -%s. Check its spelling.", config->petsc_key,
                    names[i]);
    petsc.PetscOptionsLeftRestore(NULL, &count, &names, &values);
}

rp_status rp_solve_punctures(rp_puncture_data *data, const rp_data_config *config, rp_error *error)
{
    if (!load_petsc())
        return rp_fail(error, RP_FAILED, "punctures that move or spin need PETSc, which cannot be loaded: %s",
                       dlerror());
    problem self = {data, rp_inverse_laplacian_create(data), list_nodes(data),
                    .count = data->size[0] * data->size[1] * data->size[2]};
    SNESConvergedReason reason = SNES_CONVERGED_ITERATING;
    if (start_petsc(&self, config->petsc_options) || solve(&self, &reason))
        rp_fail(error, RP_BAD_INPUT, "%s: PETSc refuses the solve: %s.", config->petsc_key, self.message);
    else if (reason <= 0)
        rp_fail(error, RP_FAILED,
                "the solve for the punctures did not converge (%s): its residual is %.3g after %d Newton "
                "steps. The "
                "momenta or spins may be too large for the ADM masses.",
                (*petsc.SNESConvergedReasons)[reason], data->residual, data->newton_steps);
    else
        refuse_unused_options(config, error);
    petsc.PetscFinalize();
    rp_inverse_laplacian_destroy(self.inverse);
    free(self.nodes);
    return error->status;
}
