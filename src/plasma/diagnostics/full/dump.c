/* dump.c: a Full diagnostic, described in ED-PIC's words. */
#include "plasma/diagnostics/diagnostics.h"
#include "plasma/health/finite.h"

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

rp_dump *rp_open_dump_on(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic, const rp_mesh *mesh,
                         rp_dump_spec spec)
{

    static const char *const walls[] = {"periodic", "absorbing", "reflecting", "reinjecting"};
    const rp_plasma_config *config = plasma->config;
    char filter_text[RP_FILTER_TEXT];
    spec.min_digits = diagnostic->min_digits;
    spec.author = config->author;
    spec.dt = config->dt;
    spec.field_solver = describe_solver(config);
    spec.charge_correction = config->spectral.corrects_current ? (rp_method){"spectral", "period=1"}
                             : config->cleans_e                ? (rp_method){"hyperbolic", "period=1"}
                                                               : (rp_method){"none", NULL};
    spec.current_smoothing = rp_describe_filter(config, filter_text);
    for (int axis = 0; axis < config->grid.dims; axis++)
        for (int side = 0; side < 2; side++) {
            spec.field_boundary[axis][side] = field_boundaries[config->faces[axis][side]];
            spec.particle_boundary[axis][side] = walls[config->walls.kind[axis][side]];
        }
    return rp_dump_open(plasma->run->comm, mesh, &spec);
}

rp_dump *rp_open_plasma_dump(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic,
                             const char *folder)
{
    return rp_open_dump_on(
        plasma, diagnostic, plasma->level.mesh,
        (rp_dump_spec){.folder = folder, .step = plasma->run->step, .time = plasma->run->time});
}

static bool shows_momenta(const rp_diagnostic_config *diagnostic)
{
    for (int i = 0; i < diagnostic->field_count; i++)
        if (diagnostic->fields[i].kind == RP_PLOT_TEMPERATURE || diagnostic->fields[i].kind == RP_PLOT_MOMENT)
            return true;
    return diagnostic->species_count > 0;
}

rp_status rp_write_dump(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic)
{
    if ((shows_momenta(diagnostic) ? rp_check_finite_as_shown(plasma) : rp_check_finite(plasma)) != RP_OK)
        return plasma->run->error.status;
    char filter_text[RP_FILTER_TEXT];
    const rp_method filter = rp_describe_filter(plasma->config, filter_text);
    rp_dump *dump = rp_open_plasma_dump(plasma, diagnostic, diagnostic->path);
    rp_dump_plasma_fields(plasma, diagnostic, filter, dump);
    for (int species = 0; species < diagnostic->species_count; species++)
        rp_dump_plasma_species(plasma, &diagnostic->species[species],
                               diagnostic->crops_particles ? &diagnostic->region.cells : NULL, dump);
    return rp_dump_close(dump, &plasma->run->error);
}
