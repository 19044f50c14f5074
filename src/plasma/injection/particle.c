/* particle.c: the record of a new particle, and the values that none may have. */
#include "injection.h"

#include <stdarg.h>
#include <string.h>

/* Beyond it the pushers' fourth powers overflow. */
static const double largest_momentum = 1e75;

void rp_source_fail(const rp_source *source, const char *key, const char *format, ...)
{
    rp_run *run = source->plasma->run;
    char problem[sizeof run->error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
#pragma omp critical(rp_loading_error)
    rp_fail(&run->error, RP_BAD_INPUT, "%s: %s", key, problem);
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

static void set_user_attributes(const rp_source *source, const double arguments[7], double *values)
{
    const rp_species_config *species = &source->plasma->config->species[source->species];
    for (int i = 0; i < species->attribute_count; i++) {
        const rp_user_attribute *attribute = &species->attributes[i];
        const rp_profile *profile = &attribute->value;
        const double value =
            profile->function.length ? rp_evaluate(profile->function, arguments) : profile->constant;
        values[i] = attribute->is_integer ? trunc(value) : value;
        if (attribute->is_integer && !(fabs(value) <= 0x1p53))
            rp_source_fail(
                source, profile->key,
                "its value %g for the particle at (x, y, z) = (%g, %g, %g) m is no integer up to 2^53", value,
                arguments[0], arguments[1], arguments[2]);
        else if (!isfinite(value))
            rp_refuse_value(source, profile->key, value, arguments);
    }
}

void rp_set_own_attributes(const rp_plasma *plasma, const rp_grid *grid, double time,
                           rp_packed_particle *particle)
{
    double *attributes = rp_attributes_of(particle);
    for (int i = RP_FRACTION + grid->dims; i < plasma->model.attribute_count; i++)
        attributes[i] = 0.0;
    if (plasma->config->species[particle->species].attribute_count == 0)
        return;
    const double *u = &attributes[RP_MOMENTUM];
    double arguments[7] = {[3] = u[0], u[1], u[2], time};
    rp_box bin = rp_patch_box(grid, particle->patch);
    for (int axis = 0; axis < 3; axis++)
        bin.lo[axis] += particle->bin[axis];
    rp_particle_position(grid, plasma->config->order, bin.lo, &attributes[RP_FRACTION], arguments);
    set_user_attributes(&(rp_source){plasma, .species = particle->species}, arguments,
                        &attributes[RP_FRACTION + grid->dims]);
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
