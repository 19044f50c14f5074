/* particle.c: reporting the values that no particle may have. */
#include "sources.h"

#include <stdarg.h>

void rp_source_fail(const rp_source *source, const char *key, const char *format, ...)
{
    char problem[sizeof source->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
#pragma omp critical(rp_loading_error)
    rp_fail(source->error, RP_BAD_INPUT, "%s: %s", key, problem);
}

void rp_refuse_value(const rp_source *source, const char *key, double value, const double position[3])
{
    rp_source_fail(source, key, "it leads to the value %g for the particle at (x, y, z) = (%g, %g, %g) m",
                   value, position[0], position[1], position[2]);
}
