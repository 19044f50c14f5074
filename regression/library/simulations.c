/* simulations.c: several simulations in one process, on three ranks. test_clients.py puts the decks in the
 * working directory, and compares each folder that these tests write with a run of the program. */
#include "client.h"

#include <fenv.h>
#include <float.h>
#include <omp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The patches are dealt out anew after every step. */
static const char *const forced_balance[] = {"algo.load_balance_intervals=1",
                                             "algo.load_balance_efficiency_ratio_threshold=0.5"};

/* Gives the library the deck's text, and not its file. */
static rp_simulation *create(MPI_Comm comm, const char *deck, const char *folder, bool resumes)
{
    char *text = NULL;
    FILE *file = fopen(deck, "r");
    if (!file || getdelim(&text, &(size_t){0}, '\0', file) <= 0) {
        perror(deck);
        abort();
    }
    fclose(file);
    const rp_options options = {.deck_text = text,
                                .override_count = 2,
                                .overrides = forced_balance,
                                .folder = folder,
                                .resumes = resumes};
    rp_simulation *simulation = NULL;
    const rp_result result = rp_simulation_create(comm, &options, &simulation);
    memset(text, '?', strlen(text));
    free(text);
    SUCCEEDS(simulation, result);
    return simulation;
}

/* Steps each in turn, by unequal counts. Either may be NULL. */
static void run_in_turns(rp_simulation *first, rp_simulation *second)
{
    rp_simulation *const both[] = {first, second};
    while (!rp_simulation_progress(first).is_over || !rp_simulation_progress(second).is_over)
        for (int i = 0; i < 2; i++)
            if (both[i])
                SUCCEEDS(both[i], rp_simulation_step(both[i], 2 + i));
    for (int i = 0; i < 2; i++) {
        if (both[i])
            SUCCEEDS(both[i], rp_simulation_finish(both[i]));
        rp_simulation_destroy(both[i]);
    }
}

/* Returns MPI_COMM_NULL on the rank that it leaves out. */
static MPI_Comm all_ranks_but(int left_out)
{
    const int rank = world_rank();
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank == left_out ? MPI_UNDEFINED : 0, -rank, &comm);
    return comm;
}

/* The simulation outlives the communicator that it was given. */
static rp_simulation *create_without(int left_out, const char *deck, const char *folder)
{
    MPI_Comm comm = all_ranks_but(left_out);
    if (comm == MPI_COMM_NULL)
        return NULL;
    rp_simulation *simulation = create(comm, deck, folder, false);
    MPI_Comm_free(&comm);
    return simulation;
}

static void test_two_plasmas_on_two_communicators_that_share_a_rank(void)
{
    rp_simulation *first = create_without(2, "window", "apart/window");
    run_in_turns(first, create_without(0, "walls", "apart/walls/"));
}

static void test_the_other_modes_on_two_communicators(void)
{
    rp_simulation *first = create_without(0, "punctures", "apart/punctures");
    run_in_turns(first, create_without(1, "showers", "apart/showers"));
}

static void ignore_signal(int number)
{
    (void)number;
}

/* Whether each thread rounds upward, and keeps subnormal numbers. */
static bool has_callers_arithmetic(void)
{
    static volatile double least = DBL_MIN; /* hidden from the compiler */
    bool has = true;
#pragma omp parallel reduction(&& : has)
    {
        volatile double half = least / 2.0;
        has = half * 2.0 == least && 1.0 + least > 1.0 && fegetround() == FE_UPWARD;
    }
    return has;
}

static int count_steps_with_callers_arithmetic(rp_simulation *simulation, void *count)
{
    (void)simulation;
    *(int64_t *)count += has_callers_arithmetic();
    return 0;
}

static void set_rounding(int mode)
{
#pragma omp parallel
    fesetround(mode);
}

static void test_two_plasmas_on_the_same_ranks_leave_their_caller_alone(void)
{
    world_rank();
    const int signals[] = {SIGUSR1, SIGTERM, SIGINT, SIGSEGV, SIGXFSZ}, threads = omp_get_max_threads();
    const size_t signal_count = sizeof signals / sizeof signals[0];
    for (size_t i = 0; i < signal_count; i++)
        signal(signals[i], ignore_signal);
    char *directory = getcwd(NULL, 0), **environment = environ;
    set_rounding(FE_UPWARD);

    rp_simulation *first = create(MPI_COMM_WORLD, "window", "together/window", false);
    rp_simulation *second = create(MPI_COMM_WORLD, "walls", "together/walls", false);
    CU_ASSERT(has_callers_arithmetic());
    omp_set_num_threads(threads + 1);
    set_rounding(FE_UPWARD);
    int64_t count = 0;
    const int64_t steps = rp_simulation_progress(first).last_step;
    SUCCEEDS(first,
             rp_simulation_add_callback(first, RP_BEFORE_SOLVE, count_steps_with_callers_arithmetic, &count));
    run_in_turns(first, second);

    CU_ASSERT(steps > 0 && count == steps);
    CU_ASSERT(has_callers_arithmetic());
    CU_ASSERT(omp_get_max_threads() == threads + 1);
    set_rounding(FE_TONEAREST);
    omp_set_num_threads(threads);
    for (size_t i = 0; i < signal_count; i++)
        CU_ASSERT(signal(signals[i], SIG_DFL) == ignore_signal);
    char *directory_now = getcwd(NULL, 0);
    CU_ASSERT(strcmp(directory, directory_now) == 0 && environ == environment);
    free(directory_now);
    free(directory);
}

/* The library resumes the first folder, and the program the second. */
static void test_a_run_stops_early_and_resumes(void)
{
    const char *const folders[] = {"resumed/window", "stopped/window"};
    for (int i = 0; i < 2; i++) {
        rp_simulation *simulation = create(MPI_COMM_WORLD, "window", folders[i], false);
        SUCCEEDS(simulation, rp_simulation_step(simulation, 11));
        SUCCEEDS(simulation, rp_simulation_checkpoint(simulation));
        SUCCEEDS(simulation, rp_simulation_step(simulation, 4));
        rp_simulation_destroy(simulation);
    }
    rp_simulation *simulation = create(MPI_COMM_WORLD, "window", folders[0], true);
    CU_ASSERT(rp_simulation_progress(simulation).step == 11);
    run_in_turns(simulation, NULL);

    simulation = create(MPI_COMM_WORLD, "window", folders[0], true);
    CU_ASSERT(rp_simulation_progress(simulation).is_over);
    SUCCEEDS(simulation, rp_simulation_step(simulation, 1));
    FAILS(simulation, rp_simulation_checkpoint(simulation), RP_REFUSED, "had finished");
    rp_simulation_destroy(simulation);
}

const rp_test rp_tests[] = {RP_TEST(test_two_plasmas_on_two_communicators_that_share_a_rank),
                            RP_TEST(test_the_other_modes_on_two_communicators),
                            RP_TEST(test_two_plasmas_on_the_same_ranks_leave_their_caller_alone),
                            RP_TEST(test_a_run_stops_early_and_resumes),
                            {0}};
