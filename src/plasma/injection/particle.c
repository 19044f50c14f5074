/* particle.c: packing a new particle, and the values that none may have. */
#include "sources.h"

#include <stdarg.h>
#include <string.h>

/* Above this momentum the pushers' fourth powers overflow. */
static const double largest_momentum = 1e75;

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

void rp_check_momentum(const rp_source *source, const char *key, double u, const double position[3])
{
    if (!(fabs(u) <= largest_momentum))
        rp_refuse_value(source, key, u, position);
}

void rp_set_particle(const rp_source *source, const rp_grid *grid, double time, const rp_bin_position *place,
                     const double u[3], double weight, int64_t id, rp_packed_particle *particle)
{
    const rp_plasma *plasma = source->plasma;
    particle->species = source->species;
    rp_place_particle(particle, grid, place->bin);
    double *attributes = rp_attributes_of(particle);
    memcpy(&attributes[RP_MOMENTUM], u, 3 * sizeof *u);
    attributes[RP_WEIGHT] = weight;
    rp_set_id(particle, (uint64_t)id);
    for (int axis = 0; axis < grid->dims; axis++)
        attributes[RP_FRACTION + axis] = place->fraction[axis];
    if (plasma->model.attribute_count > RP_FRACTION + grid->dims)
        rp_set_own_attributes(plasma, grid, time, particle);
}
