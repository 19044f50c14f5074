/* error.c: recording failures, and giving up. */
#include "rapidity/base.h"
#include "rapidity/dying.h"
#include "rapidity/text.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The handler is global, since an allocator has no object through which to reach it. */
static void (*die_handler)(const char *message);

rp_status rp_fail(rp_error *error, rp_status status, const char *format, ...)
{
    if (error->status != RP_OK)
        return error->status;
    RP_PRINT_ARGUMENTS(error->message, format);
    error->status = status;
    return status;
}

void rp_on_die(void (*handler)(const char *message))
{
    die_handler = handler;
}

/* Several threads may run out of memory at once. The first ends the process, and may come here again. */
static void stop_later_threads(void)
{
    static atomic_flag is_taken = ATOMIC_FLAG_INIT;
    static _Thread_local bool is_first;
    is_first = is_first || !atomic_flag_test_and_set(&is_taken);
    if (!is_first)
        for (;;)
            pause();
}

void rp_die(const char *format, ...)
{
    char message[sizeof(rp_error)];
    RP_PRINT_ARGUMENTS(message, format);
    stop_later_threads();
    if (die_handler)
        die_handler(message);
    fprintf(stderr, "rapidity: error: %s\n", message);
    exit(RP_FAILED);
}
