/* instability.c: a plasma that the deck makes, or is certain to ionise, and whose oscillation is too fast for
 * the step. It ends in a refusal, so every estimate errs towards a lower frequency. */
#include "advice.h"
#include "plasma/ionisation/ionisation.h"
#include "plasma/lasers/lasers.h"

enum { MOST_CELLS_ALONG_RAY = 1 << 14 };

/* What is left of a laser's peak at the surface of a target that reflects it. */
static const double surface_share = 0.25;

typedef struct {
    const rp_loader *loader;

    double phase; /* the largest omega_p dt so far */
    double position[3];
    bool is_by_ionisation;
} search;

typedef struct {
    const rp_source *covered; /* whose files are in memory around the point; may be NULL */
    double laser_field;       /* V/m */
    bool ionises;
} conditions;

/* V/m. A boost would mix the magnetic field in. */
static double initial_field_at(const rp_plasma_config *config, const double position[3])
{
    double field[3];
    for (int c = 0; c < 3; c++) {
        const rp_profile *grid = &config->initial[c], *applied = &config->applied[c];
        const double event[4] = {position[0], position[1], position[2], 0.0};
        field[c] = (grid->function.length ? rp_evaluate(grid->function, event) : grid->constant) +
                   (applied->function.length ? rp_evaluate(applied->function, event) : applied->constant);
    }
    return rp_is_boosted(config) ? 0.0 : rp_length_of(field);
}

static double squared_charge_over_mass(const rp_species_config *species, int level)
{
    const double charge = species->charge * (species->max_charge_state ? level : 1);
    return rp_oscillates(species) ? charge * charge / species->mass : 0.0;
}

/* The factor by which drift and heat make a particle heavier. Without magnetic forces only the oscillation
 * along an axis of the grid counts, and along the drift that is slower by another gamma. */
static double inertia(const rp_source *source, const double position[3], const double mean[3])
{
    const rp_plasma_config *config = source->run_config;
    const rp_distribution kind = source->config->distribution;
    const double drift = 1.0 + rp_dot3(mean, mean);
    double heat = 1.0, across = rp_is_electromagnetic(config);
    if (kind == RP_JUTTNER)
        heat = pow(1.0 + 3.0 * rp_profile_at(source, RP_SPREAD, position), 2.0);
    for (int c = 0; c < 3 && (kind == RP_GAUSSIAN || kind == RP_UNIFORM); c++)
        heat += 2.0 * pow(rp_profile_at(source, RP_SPREAD + c, position), 2.0);
    for (int axis = 0; axis < config->grid.dims; axis++)
        if (config->grid.cells[axis] > 1)
            across = fmax(across, 1.0 - pow(mean[rp_component_along(config->grid.dims, axis)], 2.0) / drift);
    return sqrt(drift * heat) / across;
}

/* omega_p^2 of a source at a density, in 1/s^2. */
static double frequency_squared(const rp_source *source, double density, const double position[3],
                                const conditions *given)
{
    const rp_plasma_config *config = source->run_config;
    const rp_species_config *species = &config->species[source->species];
    double mean[3], strength = squared_charge_over_mass(species, species->initial_charge_state);
    for (int c = 0; c < 3; c++)
        mean[c] = rp_profile_at(source, RP_MEAN + c, position);
    if (given->ionises && species->max_charge_state && species->gathers && rp_length_of(mean) < 0.01)
        strength += squared_charge_over_mass(&config->species[species->product], 0) *
                    rp_electrons_freed(config, source->species,
                                       fmax(initial_field_at(config, position), given->laser_field));
    return density * strength / (RP_EPSILON0 * inertia(source, position, mean));
}

/* omega_p dt of all sources that fill cells. In a boosted frame the plasma's own clock runs slow. */
static double phase_at(const search *self, const double position[3], const conditions *given)
{
    const rp_loader *loader = self->loader;
    const rp_plasma_config *config = loader->config;
    double sum = 0.0;
    for (const rp_source *source = loader->sources; source < loader->sources + loader->source_count;
         source++) {
        if (!rp_fills_cells(source->config) || !rp_is_within_bounds(source->config, position) ||
            (source != given->covered && rp_reads_profiles(source)))
            continue;
        const double density = rp_profile_at(source, RP_DENSITY, position);
        if (isfinite(density) && density >= source->config->density_min)
            sum += frequency_squared(source, fmin(density, source->config->density_max), position, given);
    }
    return sqrt(sum) * config->dt / fmax(config->boost.gamma, 1.0);
}

static void keep(search *self, double phase, const double position[3], bool is_by_ionisation)
{
    if (isfinite(phase) && phase > self->phase)
        *self = (search){self->loader, phase, {position[0], position[1], position[2]}, is_by_ionisation};
}

/* The grid spreads a thinner layer out, so the plasma must reach half a cell to each side. */
static void look_at(search *self, const double position[3], conditions given)
{
    const rp_grid *grid = &self->loader->config->grid;
    const double least = fmax(self->phase, RP_UNSTABLE_PHASE);
    double phase = phase_at(self, position, &given);
    for (int face = 0; face < 2 * grid->dims && phase >= least; face++) {
        double beside[3] = {position[0], position[1], position[2]};
        if (grid->cells[face / 2] > 1)
            beside[rp_component_along(grid->dims, face / 2)] += (face % 2 - 0.5) * grid->spacing[face / 2];
        phase = fmin(phase, phase_at(self, beside, &given));
    }
    given.ionises = false;
    if (phase >= least)
        keep(self, phase, position, phase_at(self, position, &given) < RP_UNSTABLE_PHASE);
}

static void look_at_source(const rp_source *source, const double position[3], void *context)
{
    look_at(context, position, (conditions){source, 0.0, true});
}

static bool is_in_domain(const rp_grid *grid, const double position[3])
{
    for (int axis = 0; axis < grid->dims && axis < 3; axis++) {
        const double place = position[rp_component_along(grid->dims, axis)];
        if (place < grid->lo[axis] || place > grid->hi[axis])
            return false;
    }
    return true;
}

static void look_at_beam(search *self, const rp_source *source)
{
    const rp_plasma_config *config = source->run_config;
    const double *centre = source->config->beam.centre;
    if (rp_is_boosted(config) || !is_in_domain(&config->grid, centre) ||
        !rp_is_within_bounds(source->config, centre))
        return;
    const double squared = frequency_squared(source, rp_peak_density(source), centre, &(conditions){0});
    keep(self, sqrt(squared) * config->dt, centre, false);
}

/* Follows the peak of a Gaussian pulse along its axis, until the run ends or a plasma has turned it back. */
static void follow_pulse(search *self, const rp_laser_config *laser)
{
    const rp_plasma_config *config = self->loader->config;
    const rp_grid *grid = &config->grid;
    const rp_gaussian_config *pulse = &laser->gaussian;
    const double cell = RP_LIGHT_SPEED * config->dt, critical = 2.0 * RP_PI * cell / laser->wavelength;
    const double rayleigh = RP_PI * pulse->waist * pulse->waist / laser->wavelength;
    int opaque = 0;
    for (int step = 0; step < MOST_CELLS_ALONG_RAY && opaque < 3; step++) {
        double position[3];
        for (int c = 0; c < 3; c++)
            position[c] = laser->position[c] + step * cell * laser->direction[c];
        if (pulse->peak_time < 0.0 || pulse->peak_time + step * config->dt > config->duration ||
            !is_in_domain(grid, position))
            return;
        const double widening = hypot(1.0, (step * cell - pulse->focal_distance) / rayleigh);
        const double peak = laser->peak_field / pow(widening, 0.5 * (grid->dims - 1));
        look_at(self, position, (conditions){NULL, surface_share * peak, true});
        opaque += phase_at(self, position, &(conditions){NULL, 2.0 * peak, true}) > critical;
    }
}

static bool can_follow_pulses(const search *self)
{
    for (int i = 0; i < self->loader->source_count; i++)
        if (rp_reads_profiles(&self->loader->sources[i]))
            return false;
    const rp_plasma_config *config = self->loader->config;
    bool ionises = false;
    for (int species = 0; species < config->species_count; species++)
        ionises |= config->species[species].max_charge_state > 0;
    return ionises && !rp_is_boosted(config);
}

static void report(const search *self, rp_deck *deck)
{
    const rp_plasma_config *config = self->loader->config;
    const rp_key fixed = {.name = "warpx.const_dt"},
                 *key = rp_deck_has(deck, &fixed, NULL) ? &fixed : &(rp_key){.name = "warpx.cfl"};
    rp_deck_hazard(
        deck, key, NULL,
        "omega_p dt is %.3g near (x, y, z) = (%.3g, %.3g, %.3g) m%s, and the run is unstable from 2. Use "
        "smaller cells or a lower density, or a step of at most %.3g s, which brings it to 0.5.",
        self->phase, self->position[0], self->position[1], self->position[2],
        self->is_by_ionisation ? ", with the electrons that ionisation will free there" : "",
        0.5 * config->dt / self->phase);
}

bool rp_foresee_instability(const rp_loader *loader, rp_deck *deck)
{
    const rp_plasma_config *config = loader->config;
    if (!rp_has_solver(config) || config->duration == 0.0)
        return false;

    search self = {.loader = loader};
    for (const rp_source *source = loader->sources; source < loader->sources + loader->source_count; source++)
        if (rp_fills_cells(source->config))
            rp_sample_source(source, look_at_source, &self);
        else if (source->config->type->is_gaussian_beam)
            look_at_beam(&self, source);
    for (int laser = 0; laser < rp_laser_count(config) && can_follow_pulses(&self); laser++)
        if (rp_lasers_of(config)[laser].kind == RP_PULSE_GAUSSIAN && !rp_lasers_of(config)[laser].lies_ahead)
            follow_pulse(&self, &rp_lasers_of(config)[laser]);
    if (self.phase >= RP_UNSTABLE_PHASE)
        report(&self, deck);

    return self.phase >= RP_UNSTABLE_PHASE;
}
