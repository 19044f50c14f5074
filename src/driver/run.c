/* run.c: a run of the program, from the start of MPI to its end. */
#include "driver.h"

#include "progress.h"

#include <signal.h>
#include <stdatomic.h>

enum { LAST_SIGNAL = 63 };

/* A bit for each signal that the library has not yet taken. A handler can reach nothing but a global. */
static _Atomic uint64_t caught;

static void note_signal(int number)
{
    atomic_fetch_or(&caught, UINT64_C(1) << number);
}

static uint64_t take_signals(void)
{
    return atomic_exchange(&caught, 0);
}

static void catch_signals(uint64_t signals)
{
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if (signals >> number & 1)
            sigaction(number, &action, NULL);
}

/* A failure stays with the simulation, and rp_simulation_finish reports it. */
static void step_to_the_end(rp_simulation *simulation, bool on_terminal)
{
    rp_simulation_step(simulation, 0); /* the output of step 0 would spoil the estimate of the time left */
    rp_progress progress = rp_simulation_progress(simulation);
    const bool shows_progress = progress.is_verbose && rp_world_is_root();
    rp_meter meter = rp_meter_start(progress.step, on_terminal);
    while (!progress.is_over && rp_simulation_step(simulation, 1) == RP_SUCCESS) {
        progress = rp_simulation_progress(simulation);
        if (shows_progress)
            rp_meter_show(&meter, &progress);
    }
    rp_meter_end(&meter);
}

rp_result rp_run_deck(rp_options options)
{
    catch_signals(UINT64_C(1) << SIGUSR1 | UINT64_C(1) << SIGTERM); /* they may come while the deck is read */
    rp_simulation *simulation = NULL;
    rp_fatal_catch(&simulation);
    const bool on_terminal = rp_meter_has_terminal();
    options.uses_all_tasks = true;
    options.take_signals = take_signals;
    simulation = rp_simulation_open(&options);
    catch_signals(rp_simulation_signals(simulation));
    rp_simulation_select_gpu(simulation);

    MPI_Comm ranks = rp_world_start();
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then reported like a full disk */
    catch_signals(rp_simulation_signals(simulation)); /* MPI may have taken one */
    if (rp_simulation_start(simulation, ranks) == RP_SUCCESS)
        step_to_the_end(simulation, on_terminal);
    const rp_result result = rp_simulation_finish(simulation);
    rp_fatal_release();
    rp_simulation_destroy(simulation);
    rp_world_stop();
    return result;
}
