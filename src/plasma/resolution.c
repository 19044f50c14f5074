/* resolution.c: how well the grid and the step resolve the plasma and the lasers as the deck starts them. */
#include "forecast.h"
#include "laser/config.h"

#include "rapidity/constants.h"

#include <stdlib.h>

/* The leapfrog is unstable from omega dt = 2, and its frequency is 1% too high at 0.5. A cell of more than
 * pi Debye lengths heats a plasma (Birdsall and Langdon, Plasma Physics via Computer Simulation, 1985).
 * At ten cells to a wavelength, Yee's scheme slows a pulse by up to 5%. */
static const double unstable_phase = 2.0, poor_phase = 0.5;
static const double fewest_per_debye_length = 1.0 / RP_PI, fewest_per_wavelength = 10.0;

/* At a species' densest or coldest point. */
typedef struct {
    double frequency_squared; /* of the plasma oscillation, in 1/s^2 */
    double debye_cells;       /* along the worst axis; infinite if it is cold */
    double debye_length;      /* m */
} scales;

static double frequency_squared(const rp_source *source, double density, const double mean[3])
{
    const rp_species_config *species = &source->plasma->config->species[source->species];
    const double gamma = sqrt(1.0 + rp_dot_of(mean, mean));
    return density * species->charge * species->charge / (RP_EPSILON0 * gamma * species->mass);
}

/* The rms of v / c along component c. It is not meant to be exact for a relativistic gas. */
static double thermal_speed(const rp_source *source, int c, const double position[3])
{
    const rp_distribution kind = source->config->distribution;
    if (kind == RP_COLD)
        return 0.0;
    const double spread = rp_profile_at(source, RP_SPREAD + (kind == RP_JUTTNER ? 0 : c), position);
    const double u = kind == RP_JUTTNER ? sqrt(spread) : kind == RP_UNIFORM ? spread / sqrt(12.0) : spread;
    return u / sqrt(1.0 + u * u);
}

static void look_at_point(const rp_source *source, const double position[3], void *context)
{
    scales *found = context;
    const rp_grid *grid = &source->plasma->config->grid;
    const double density = rp_profile_at(source, RP_DENSITY, position);
    if (!(density >= source->config->density_min) || !rp_is_within_bounds(source->config, position))
        return;
    double mean[3];
    for (int c = 0; c < 3; c++)
        mean[c] = rp_profile_at(source, RP_MEAN + c, position);
    const double squared = frequency_squared(source, fmin(density, source->config->density_max), mean);
    found->frequency_squared = fmax(found->frequency_squared, squared);
    for (int axis = 0; axis < grid->dims; axis++) {
        const double speed = thermal_speed(source, rp_component_along(grid->dims, axis), position);
        const double length = RP_LIGHT_SPEED * speed / sqrt(squared);
        if (speed > 0.0 && length / grid->spacing[axis] < found->debye_cells) {
            found->debye_cells = length / grid->spacing[axis];
            found->debye_length = length;
        }
    }
}

/* At its centre, as the grid sees it. */
static double frequency_squared_of_beam(const rp_source *source)
{
    const rp_grid *grid = &source->plasma->config->grid;
    const rp_beam_config *beam = &source->config->beam;
    double density = beam->weight * (double)source->config->listed, mean[3];
    for (int axis = 0; axis < grid->dims; axis++)
        density /=
            fmax(sqrt(2.0 * RP_PI) * beam->rms[rp_component_along(grid->dims, axis)], grid->spacing[axis]);
    for (int c = 0; c < 3; c++)
        mean[c] = rp_profile_at(source, RP_MEAN + c, beam->centre);
    return frequency_squared(source, density, mean);
}

/* [species] Those that take no part in the plasma's oscillation have a frequency of 0. */
static scales *find_scales(const rp_loader *loader)
{
    const rp_plasma_config *config = loader->plasma->config;
    scales *all = rp_allocate(config->species_count, sizeof *all);
    for (int species = 0; species < config->species_count; species++)
        all[species].debye_cells = INFINITY;
    for (const rp_source *source = loader->sources; source < loader->sources + loader->source_count;
         source++) {
        const rp_species_config *species = &config->species[source->species];
        if (!species->pushed || !species->gathers || !species->deposits)
            continue;
        scales *found = &all[source->species];
        if (rp_fills_cells(source->config))
            rp_survey_points(source, look_at_point, found);
        else if (source->config->loading == RP_LOAD_BEAM)
            found->frequency_squared = fmax(found->frequency_squared, frequency_squared_of_beam(source));
    }
    return all;
}

static void describe_oscillation(const rp_plasma_config *config, double frequency,
                                 const rp_forecast *forecast)
{
    const rp_grid *grid = &config->grid;
    const double gamma = fmax(config->boost.gamma, 1.0), depth = RP_LIGHT_SPEED / frequency;
    /* In a boosted frame the plasma's own clock runs slow, and what follows a pulse is drawn out along z. */
    const double phase = frequency * config->dt / gamma, stretch = gamma * (1.0 + config->boost.beta);
    double widest = 0.0;
    for (int axis = 0; axis < grid->dims; axis++)
        widest = fmax(widest, grid->cells[axis] > 1
                                  ? grid->spacing[axis] / (axis == grid->dims - 1 ? stretch : 1.0)
                                  : 0.0);
    fprintf(forecast->facts, "Plasma:    period %.3g s, %.3g steps; skin depth %.3g m, %.3g cells\n",
            2.0 * RP_PI / frequency, 2.0 * RP_PI / phase, depth,
            depth / (widest > 0.0 ? widest : grid->spacing[0]));
    if (phase > poor_phase)
        fprintf(
            forecast->notes,
            "Note: the plasma period is poorly resolved: omega_p dt is %.3g, and %s. Use smaller cells or a "
            "shorter step.\n",
            phase, phase >= unstable_phase ? "the run is unstable from 2" : "should be below 0.5");
}

/* The species' densest points are taken to coincide. */
static void describe_plasma(const rp_loader *loader, const rp_forecast *forecast)
{
    const rp_plasma_config *config = loader->plasma->config;
    scales *all = find_scales(loader);
    double total = 0.0;
    for (int species = 0; species < config->species_count; species++)
        total += all[species].frequency_squared;
    if (total > 0.0)
        describe_oscillation(config, sqrt(total), forecast);
    for (int species = 0; species < config->species_count; species++) {
        const scales *own = &all[species];
        const char *name = config->species[species].name;
        if (isinf(own->debye_cells))
            continue;
        fprintf(forecast->facts, "           %s: Debye length %.3g m, %.3g cells\n", name, own->debye_length,
                own->debye_cells);
        /* Ions beside electrons are too slow to be heated. */
        if (own->debye_cells < fewest_per_debye_length && own->frequency_squared > 0.1 * total)
            fprintf(
                forecast->notes,
                "Note: the Debye length of %s is poorly resolved, so the grid may heat them. Use cells of at "
                "most %.3g m, or a higher algo.particle_shape, and watch the total energy.\n",
                name, own->debye_length / fewest_per_debye_length);
    }
    free(all);
}

static void describe_laser(const rp_plasma_config *config, const rp_laser_config *laser,
                           const rp_forecast *forecast)
{
    const rp_grid *grid = &config->grid;
    double cell = 0.0; /* along the pulse's way */
    for (int axis = 0; axis < grid->dims; axis++)
        cell = fmax(cell, grid->spacing[axis] * fabs(laser->direction[rp_component_along(grid->dims, axis)]));
    const double wavelength = rp_wavelength_in_frame(config, laser), cells = wavelength / cell;
    fprintf(forecast->facts, "%-10s %s: wavelength %.3g m, %.3g cells; period %.3g steps\n",
            laser == config->lasers ? "Lasers:" : "", laser->name, wavelength, cells,
            wavelength / (RP_LIGHT_SPEED * config->dt));
    if (cells < fewest_per_wavelength - 0.005)
        fprintf(
            forecast->notes,
            "Note: the wavelength of %s is poorly resolved, so its speed and its force on particles will be "
            "wrong. Use cells of at most %.3g m along its way.\n",
            laser->name, wavelength / fewest_per_wavelength);
}

void rp_describe_resolution(const rp_loader *loader, const rp_forecast *forecast)
{
    const rp_plasma_config *config = loader->plasma->config;
    describe_plasma(loader, forecast);
    for (int laser = 0; laser < config->laser_count; laser++)
        describe_laser(config, &config->lasers[laser], forecast);
}
