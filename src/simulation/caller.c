/* caller.c: saving and restoring the settings of the caller's threads. */
#include "simulation.h"

#include "rapidity/floating_point.h"

#include <omp.h>
#include <stdlib.h>

rp_caller rp_caller_create(void)
{
    const locale_t locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!locale)
        rp_out_of_memory(sizeof *locale);
    return (rp_caller){.locale = locale, .saved_modes = rp_allocate(1, sizeof(fenv_t))};
}

void rp_caller_release(rp_caller *caller)
{
    freelocale(caller->locale);
    free(caller->saved_modes);
}

void rp_caller_fix_threads(rp_caller *caller)
{
    caller->threads = omp_get_max_threads();
    caller->saved_modes = rp_reallocate(caller->saved_modes, caller->threads, sizeof(fenv_t));
    caller->shares_mode = false;
}

/* A caller that is in the library's mode already, as the program is, costs no parallel region. */
void rp_enter_library(rp_caller *caller)
{
    caller->saved_locale = uselocale(caller->locale);
    caller->saved_threads = omp_get_max_threads();
    if (caller->threads > 0)
        omp_set_num_threads(caller->threads);
    if (caller->shares_mode && rp_has_kernel_arithmetic())
        return;
    for (int thread = 0; thread < caller->threads; thread++) /* OpenMP may start some of them only later */
        fegetenv(&caller->saved_modes[thread]);
    bool shares_mode = true;
#pragma omp parallel if (caller->threads > 1) reduction(&& : shares_mode)
    {
        fegetenv(&caller->saved_modes[omp_get_thread_num()]);
        shares_mode = rp_has_kernel_arithmetic();
        fesetenv(FE_DFL_ENV);
        rp_flush_subnormals();
    }
    caller->shares_mode = shares_mode;
}

void rp_leave_library(rp_caller *caller)
{
    if (!caller->shares_mode) {
#pragma omp parallel if (caller->threads > 1)
        fesetenv(&caller->saved_modes[omp_get_thread_num()]);
    }
    omp_set_num_threads(caller->saved_threads);
    uselocale(caller->saved_locale);
}
