/* main.c: checks that this CPU can run the program, and that it computes correctly. Call nothing of the
 * project's before the first check. */
#include "arithmetic.h"
#include "built_for.h"
#include "command.h"
#include "rapidity/base.h"
#include "rapidity/floating_point.h"

#include <stdio.h>
#include <string.h>

/* Returns an extension of x86 that the build uses and this CPU lacks, or NULL. */
static const char *missing_extension(void)
{
#ifdef __x86_64__
#define NAME(name, macro) name,
#define PRESENT(name, macro) __builtin_cpu_supports(name),
    const char *const names[] = {RP_CPU_EXTENSIONS(NAME)};
    const bool present[] = {RP_CPU_EXTENSIONS(PRESENT)};
    for (int i = 0; i < RP_LENGTH(names); i++)
        if (!present[i] && strcmp(rp_built_for[i], "1") == 0)
            return names[i];
#endif
    return NULL;
}

int main(int argc, char **argv)
{
    const char *missing = missing_extension();
    if (missing) {
        fprintf(stderr,
                "rapidity: error: this program was built for a CPU with %s, which this one lacks. Build it "
                "on this kind of node, or set RAPIDITY_ARCH in CMake to portable (AVX2) or to this CPU's "
                "-march.\n",
                missing);
        return RP_FAILED;
    }
    rp_flush_subnormals();
    const char *fault = rp_arithmetic_fault();
    if (fault) {
        fprintf(
            stderr,
            "rapidity: error: this program would give wrong results, since %s. Build it without options like "
            "-ffast-math, also in the compiler's wrapper, and preload no library that changes the "
            "rounding.\n",
            fault);
        return RP_FAILED;
    }
    return rp_command(argc, argv);
}
