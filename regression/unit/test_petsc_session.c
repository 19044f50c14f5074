/* test_petsc_session.c: PETSc can be started for one solver after another, and for two at once. */
#include "rapidity/floating_point.h"
#include "rapidity/mpi_comm.h"
#include "rapidity/petsc_session.h"
#include "unit.h"

#include <float.h>
#include <petscvec.h>
#include <string.h>

/* The sum of a vector of ones that has two entries on each rank. */
static PetscErrorCode sum_over_ranks(const rp_comm *comm, double *sum)
{
    Vec ones = NULL;
    PetscCall(VecCreateMPI(comm->mpi->all, 2, PETSC_DETERMINE, &ones));
    PetscCall(VecSet(ones, 1.0));
    PetscCall(VecSum(ones, sum));
    return VecDestroy(&ones);
}

static void check_nested_sessions(const rp_comm *comm)
{
    rp_error error = {0};
    rp_petsc_session outer, inner;
    CU_ASSERT_FATAL(rp_petsc_start(&outer, comm, &error) == RP_OK);
    CU_ASSERT_FATAL(rp_petsc_start(&inner, comm, &error) == RP_OK);
    CU_ASSERT(rp_petsc_stop(&inner, comm, &error) == RP_OK);
    double sum = 0.0;
    CU_ASSERT(sum_over_ranks(comm, &sum) == 0 && sum == 2.0 * comm->size);
    CU_ASSERT(PetscOptionsInsertFile(PETSC_COMM_SELF, NULL, "no such file", PETSC_TRUE) != 0);
    CU_ASSERT(strstr(outer.message, "no such file") != NULL);
    CU_ASSERT(PetscSetFPTrap(PETSC_FP_TRAP_OFF) == 0); /* resets the floating-point state */
    CU_ASSERT(rp_petsc_stop(&outer, comm, &error) == RP_OK);
}

static bool has_option(const char *name)
{
    PetscBool has = PETSC_FALSE;
    return PetscOptionsHasName(NULL, NULL, name, &has) == 0 && has;
}

static void check_that_a_callers_petsc_is_left_alone(const rp_comm *comm)
{
    CU_ASSERT_FATAL(PetscInitializeNoArguments() == 0);
    CU_ASSERT(PETSC_COMM_WORLD == MPI_COMM_WORLD);
    CU_ASSERT(PetscOptionsSetValue(NULL, "-theirs", "1") == 0);
    rp_error error = {0};
    rp_petsc_session session;
    CU_ASSERT_FATAL(rp_petsc_start(&session, comm, &error) == RP_OK);
    CU_ASSERT(!has_option("-theirs"));
    CU_ASSERT(PetscOptionsSetValue(NULL, "-ours", "1") == 0);
    CU_ASSERT(rp_petsc_stop(&session, comm, &error) == RP_OK);
    CU_ASSERT(has_option("-theirs") && !has_option("-ours") && PETSC_COMM_WORLD == MPI_COMM_WORLD);
    CU_ASSERT(PetscFinalize() == 0);
}

static void test_sessions_nest_repeat_and_keep_the_arithmetic(void)
{
    rp_flush_subnormals();
    MPI_Init(NULL, NULL);
    rp_comm comm = rp_comm_create(MPI_COMM_WORLD);
    for (int turn = 0; turn < 2; turn++) {
        check_nested_sessions(&comm);
        PetscBool is_running = PETSC_TRUE;
        CU_ASSERT(PetscInitialized(&is_running) == 0 && !is_running);
        const volatile double least = DBL_MIN, half = least / 2.0;
        CU_ASSERT(half * 2.0 == 0.0);
    }
    check_that_a_callers_petsc_is_left_alone(&comm);
    rp_comm_release(&comm);
    MPI_Finalize();
}

const rp_test rp_tests[] = {RP_TEST(test_sessions_nest_repeat_and_keep_the_arithmetic), {0}};
