/* metadata.c: the attributes of a file, which describe the run's methods in the words of ED-PIC. */
#include "full.h"

#include <stdio.h>

static const char *const field_boundaries[] = {
    [RP_FACE_PERIODIC] = "periodic",   [RP_FACE_PEC] = "reflecting",
    [RP_FACE_PMC] = "reflecting",      [RP_FACE_PML] = "open",
    [RP_FACE_SILVER_MUELLER] = "open", [RP_FACE_NONE] = "reflecting",
    [RP_FACE_DAMPED] = "open",         [RP_FACE_OPEN] = "open"};

rp_method rp_describe_filter(const rp_plasma_config *config, char text[RP_FILTER_TEXT])
{
    const size_t size = RP_FILTER_TEXT;
    const int *passes = config->filter_passes;
    if (passes[0] + passes[1] + passes[2] == 0)
        return (rp_method){"none", NULL};
    int length = snprintf(text, size, "period=1;compensator=false");
    for (int axis = 0; axis < config->grid.dims; axis++)
        length += snprintf(text + length, size - length, ";numPasses_%c=%d",
                           rp_axis_name(config->grid.dims, axis), passes[axis]);
    return (rp_method){"Binomial", text};
}

static rp_method describe_solver(const rp_plasma_config *config)
{
    const rp_field_solver *solver = config->solver;
    if (!rp_is_electromagnetic(config))
        return solver->is_electrostatic ? (rp_method){"other", solver->name} : (rp_method){"none", NULL};
    return (rp_method){solver->has_wide_stencil ? "CK" : solver->name, NULL};
}

rp_dump *rp_open_series_file(const rp_plasma *plasma, const rp_series *series, const rp_mesh *mesh,
                             rp_dump_spec spec)
{
    static const char *const walls[] = {"periodic", "absorbing", "reflecting", "reinjecting"};
    const rp_plasma_config *config = plasma->config;
    char filter_text[RP_FILTER_TEXT];
    spec.min_digits = series->min_digits;
    spec.author = rp_diagnostics_of(config)->author;
    spec.dt = config->dt;
    spec.field_solver = describe_solver(config);
    spec.charge_correction = (rp_method){"none", NULL};
    if (config->spectral.corrects_current || config->cleans_e)
        spec.charge_correction =
            (rp_method){config->spectral.corrects_current ? "spectral" : "hyperbolic", "period=1"};
    spec.current_smoothing = rp_describe_filter(config, filter_text);
    for (int axis = 0; axis < config->grid.dims; axis++)
        for (int side = 0; side < 2; side++) {
            spec.field_boundary[axis][side] = field_boundaries[config->faces[axis][side]];
            spec.particle_boundary[axis][side] = walls[config->walls.kind[axis][side]];
        }
    return rp_dump_open(plasma->run->comm, mesh, &spec);
}
