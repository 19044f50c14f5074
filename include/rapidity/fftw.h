/* fftw.h: FFTW, with the check that each of its plans needs. */
#pragma once
#include "rapidity/base.h"

#include <dlfcn.h>
#include <fftw3.h>

/* Returns the version of the library that supplies FFTW's functions. The text is looked up at run time, since
 * the linker would copy it into the program at the length that it had in the build. */
static inline const char *rp_fftw_version(void)
{
    const char *version = dlsym(RTLD_DEFAULT, "fftw_version");
    return version ? version : "linked statically";
}

/* Returns `plan`, or calls rp_die if it is NULL. Libraries that export FFTW's names, such as MKL, give NULL
 * for the transforms that they lack, and then execute that plan by doing nothing. */
static inline fftw_plan rp_checked_plan(fftw_plan plan, int64_t length)
{
    if (!plan)
        rp_die("the library '%s' cannot plan a transform of %lld points. If it is not FFTW itself, link FFTW "
               "before it, and take it out of LDFLAGS and LD_PRELOAD.",
               rp_fftw_version(), (long long)length);
    return plan;
}
