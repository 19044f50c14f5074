/* caller.h: the settings of the caller's threads, which the library replaces by its own for the length of
 * each call: the floating-point mode, the number of OpenMP threads, and the locale. */
#pragma once
#include <fenv.h>
#include <locale.h>
#include <stdbool.h>

typedef struct {
    int threads;      /* the library's; 0 while it works on the calling thread alone */
    locale_t locale;  /* the library's, in which numbers have a decimal point */
    bool shares_mode; /* all of the caller's threads were last seen in the library's mode */
    int saved_threads;
    locale_t saved_locale;
    fenv_t *saved_modes; /* [thread] */
} rp_caller;

rp_caller rp_caller_create(void);
void rp_caller_release(rp_caller *caller);

/* From now on, the library works with the number of threads that the caller has now. Back ends size their
 * buffers by that number. Call this outside the next two. */
void rp_caller_fix_threads(rp_caller *caller);

/* These alternate, and do not nest. */
void rp_enter_library(rp_caller *caller);
void rp_leave_library(rp_caller *caller);
