/* fatal.c: the ways in which one rank can end, all turned into an abort of the whole job. Not every launcher
 * ends the other ranks when one has gone. */
#include "driver.h"

#include "rapidity/base.h"

#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SPARE_BYTES = 4 << 20, MOST_FRAMES = 64, LONGEST_ENDING = 30 /* s */ };

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

/* Handlers of signals and of exit can reach nothing but a global. */
static struct {
    rp_simulation *const *simulation; /* NULL once a report has been tried */
    void *spare_memory;               /* lets a rank that has run out of memory say so */
} ending;

static void abort_now(int number)
{
    (void)number;
    signal(SIGALRM, SIG_DFL);
    alarm(LONGEST_ENDING);
    rp_world_abort();
}

static void end_job(const char *reason)
{
    rp_simulation *simulation = ending.simulation ? *ending.simulation : NULL;
    ending.simulation = NULL;
    /* After a crash the heap may be locked, and the disk may be what has failed. */
    const struct sigaction give_up = {.sa_handler = abort_now, .sa_flags = SA_NODEFER};
    sigaction(SIGALRM, &give_up, NULL);
    alarm(LONGEST_ENDING);
    if (simulation) {
        free(ending.spare_memory);
        rp_simulation_report_fatal(simulation, reason);
    } else { /* there is no simulation yet, or its report has failed too */
        fprintf(stderr, "rapidity: error: %s\n", reason);
    }
    abort_now(0);
}

static void on_crash(int number)
{
    void *frames[MOST_FRAMES];
    backtrace_symbols_fd(frames, backtrace(frames, MOST_FRAMES), STDERR_FILENO);
    rp_die("a rank has crashed: %s. The standard error has its call stack.", strsignal(number));
}

static void on_early_exit(void)
{
    if (ending.simulation)
        rp_die("a library has ended a rank. The standard error may say why.");
}

static void handle_crashes(void (*handler)(int))
{
    const struct sigaction action = {.sa_handler = handler};
    for (int i = 0; i < RP_LENGTH(crash_signals); i++)
        sigaction(crash_signals[i], &action, NULL);
}

void rp_fatal_catch(rp_simulation *const *simulation)
{
    ending.simulation = simulation;
    rp_set_fatal_handler(end_job);
    handle_crashes(on_crash);
    if (atexit(on_early_exit) != 0)
        rp_out_of_memory(BUFSIZ);
    ending.spare_memory = rp_allocate(SPARE_BYTES, 1);
    void *frame = NULL;
    backtrace(&frame, 1); /* its first call loads a library, which a crashed process may be unable to do */
}

void rp_fatal_release(void)
{
    rp_set_fatal_handler(NULL);
    handle_crashes(SIG_DFL);
    ending.simulation = NULL;
    free(ending.spare_memory);
}
