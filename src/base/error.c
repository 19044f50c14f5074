/* error.c: recording failures, and giving up. */
#include "rapidity/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

rp_status rp_fail(rp_error *error, rp_status status, const char *format, ...)
{
    if (error->status != RP_OK)
        return error->status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
    return status;
}

void rp_die(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* Several threads may run out of memory at once, and only one may call exit. */
#pragma omp critical(rp_die)
    {
        fprintf(stderr, "rapidity: error: %s\n", message);
        exit(RP_FAILED);
    }
}
