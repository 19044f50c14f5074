/* resolution.c: how well the grid and the step resolve the plasma as the deck starts it. */
#include "plasma/injection/injection.h"

/* The leapfrog's frequency is 1% too high at omega dt = 0.5. A cell of more than
 * pi Debye lengths heats a plasma (Birdsall and Langdon, Plasma Physics via Computer Simulation, 1985). */
static const double poor_phase = 0.5;
static const double fewest_per_debye_length = 1.0 / RP_PI;

/* One point would do, but round-off may put it outside the source's bounds. */
enum { POINTS_IF_UNIFORM = 16 };

/* A species' scales at its densest or coldest point. */
typedef struct {
    double frequency_squared; /* of the plasma oscillation, in 1/s^2 */
    double debye_cells;       /* along the worst axis; infinite if it is cold */
    double debye_length;      /* m */
} scales;

static double frequency_squared(const rp_source *source, double density, const double position[3])
{
    double mean[3];
    for (int c = 0; c < 3; c++)
        mean[c] = rp_profile_at(source, RP_MEAN + c, position);
    const rp_species_config *species = &source->run_config->species[source->species];
    const double gamma = sqrt(1.0 + rp_dot3(mean, mean));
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
    const rp_grid *grid = &source->run_config->grid;
    const double density = rp_profile_at(source, RP_DENSITY, position);
    if (!(density >= source->config->density_min) || !rp_is_within_bounds(source->config, position))
        return;
    const double squared = frequency_squared(source, fmin(density, source->config->density_max), position);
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

double rp_peak_density(const rp_source *source)
{
    const rp_grid *grid = &source->run_config->grid;
    const rp_beam_config *beam = &source->config->beam;
    double density = beam->weight * (double)source->config->listed;
    for (int axis = 0; axis < grid->dims; axis++)
        density /=
            fmax(sqrt(2.0 * RP_PI) * beam->rms[rp_component_along(grid->dims, axis)], grid->spacing[axis]);
    return density;
}

/* Returns the scales of each species. One that takes no part in the plasma's oscillation has a frequency of
 * 0. */
static scales *find_scales(const rp_loader *loader)
{
    const rp_plasma_config *config = loader->config;
    scales *all = rp_allocate(config->species_count, sizeof *all);
    for (int species = 0; species < config->species_count; species++)
        all[species].debye_cells = INFINITY;
    for (const rp_source *source = loader->sources; source < loader->sources + loader->source_count;
         source++) {
        if (!rp_oscillates(&config->species[source->species]))
            continue;
        scales *found = &all[source->species];
        if (rp_fills_cells(source->config))
            rp_sample_source(source, rp_is_uniform(source) ? POINTS_IF_UNIFORM : RP_SEARCHED_POINTS,
                             look_at_point, found);
        else if (source->config->type->is_gaussian_beam)
            found->frequency_squared =
                fmax(found->frequency_squared,
                     frequency_squared(source, rp_peak_density(source), source->config->beam.centre));
    }
    return all;
}

/* The species' densest points are taken to coincide. */
static double total_frequency(const rp_plasma_config *config, const scales *all)
{
    double total = 0.0;
    for (int species = 0; species < config->species_count; species++)
        total += all[species].frequency_squared;
    return sqrt(total);
}

/* In a boosted frame the plasma's own clock runs slow. */
static double phase_of(const rp_plasma_config *config, double frequency)
{
    return frequency * config->dt / fmax(config->boost.gamma, 1.0);
}

static void describe_oscillation(const rp_plasma_config *config, double frequency, FILE *facts)
{
    const rp_grid *grid = &config->grid;
    /* A boost draws out along z what follows a pulse. */
    const double stretch = fmax(config->boost.gamma, 1.0) * (1.0 + config->boost.beta);
    const double depth = RP_LIGHT_SPEED / frequency, steps = 2.0 * RP_PI / phase_of(config, frequency);
    double widest = 0.0;
    for (int axis = 0; axis < grid->dims; axis++)
        widest = fmax(widest, grid->cells[axis] > 1
                                  ? grid->spacing[axis] / (axis == grid->dims - 1 ? stretch : 1.0)
                                  : 0.0);
    fprintf(facts, "Plasma:    period %.3g s, %.3g steps; skin depth %.3g m, %.3g cells\n",
            steps * config->dt, steps, depth, depth / (widest > 0.0 ? widest : grid->spacing[0]));
}

void rp_describe_resolution(const rp_loader *loader, const rp_forecast *forecast)
{
    const rp_plasma_config *config = loader->config;
    RP_SCOPED scales *all = find_scales(loader);
    if (rp_is_boosted(config))
        fputs("Frame:     periods, wavelengths, steps and cells are those of the boosted frame\n",
              forecast->facts);
    if (total_frequency(config, all) > 0.0)
        describe_oscillation(config, total_frequency(config, all), forecast->facts);
    for (int species = 0; species < config->species_count; species++)
        if (!isinf(all[species].debye_cells))
            fprintf(forecast->facts, "           %s: Debye length %.3g m, %.3g cells\n",
                    config->species[species].name, all[species].debye_length, all[species].debye_cells);
}

void rp_note_resolution(const rp_loader *loader, bool is_reported, rp_deck *deck)
{
    const rp_plasma_config *config = loader->config;
    RP_SCOPED scales *all = find_scales(loader);
    const double frequency = total_frequency(config, all), phase = phase_of(config, frequency);
    const bool has_solver = rp_has_solver(config);
    if (phase > poor_phase && has_solver && !is_reported)
        rp_deck_note(deck,
                     "the plasma period is poorly resolved: omega_p dt is %.3g, and should be below 0.5. Use "
                     "smaller cells or a shorter step.",
                     phase);
    /* Ions beside electrons are too slow to be heated. */
    for (int species = 0; species < config->species_count && has_solver; species++)
        if (all[species].debye_cells < fewest_per_debye_length &&
            all[species].frequency_squared > 0.1 * frequency * frequency)
            rp_deck_note(
                deck,
                "the Debye length of %s is poorly resolved, so the grid may heat them. Use cells of at "
                "most %.3g m, or a higher algo.particle_shape, and watch the total energy.",
                config->species[species].name, all[species].debye_length / fewest_per_debye_length);
}
