/* instability.c: the check of a deck for a plasma whose oscillation is too fast for the time step. The deck
 * is refused, so every estimate errs towards a lower frequency. */
#include "balance.h"
#include "plasma/injection/injection.h"

#include <string.h>

enum { MOST_CELLS_ALONG_RAY = 1 << 14 };

/* The share of a pulse's peak field that is left at the surface of a target which reflects it. */
static const double surface_share = 0.25;

typedef struct {
    const rp_loader *loader;
    double omega_dt; /* the largest omega_p dt so far */
    double position[3];
    bool is_by_products;
} search;

typedef struct {
    const rp_source *covered; /* the source whose files are loaded around the point, or NULL */
    double pulse_field;       /* V/m */
    bool emits;               /* the particles' certain products count too */
} conditions;

/* The initial |E| in V/m. It is taken as 0 in a boosted frame, where B would mix in. */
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

static double squared_charge_over_mass(const rp_species_config *species, int charge_state)
{
    const double charge = species->charge * (species->max_charge_state ? charge_state : 1);
    return rp_oscillates(species) ? charge * charge / species->mass : 0.0;
}

/* The factor by which drift and heat make a particle heavier. An electrostatic plasma oscillates only along
 * the grid's axes, and along its drift it is heavier by another gamma^2. */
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
    if (given->emits && species->certain_products && species->gathers && rp_length_of(mean) < 0.01)
        strength += squared_charge_over_mass(&config->species[species->product], 0) *
                    species->certain_products(config, source->species,
                                              fmax(initial_field_at(config, position), given->pulse_field));
    return density * strength / (RP_EPSILON0 * inertia(source, position, mean));
}

/* omega_p dt of all sources that fill cells. In a boosted frame the plasma's own clock runs slow. */
static double omega_dt_at(const search *self, const double position[3], const conditions *given)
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

static void keep_if_largest(search *self, double omega_dt, const double position[3], bool is_by_products)
{
    if (isfinite(omega_dt) && omega_dt > self->omega_dt) {
        self->omega_dt = omega_dt;
        memcpy(self->position, position, sizeof self->position);
        self->is_by_products = is_by_products;
    }
}

/* The grid spreads a thinner layer out, so the plasma must reach half a cell to each side. */
static void test_point(search *self, const double position[3], conditions given)
{
    const rp_grid *grid = &self->loader->config->grid;
    const double least = fmax(self->omega_dt, RP_UNSTABLE_OMEGA_DT);
    double omega_dt = omega_dt_at(self, position, &given);
    for (int face = 0; face < 2 * grid->dims && omega_dt >= least; face++) {
        double beside[3] = {position[0], position[1], position[2]};
        if (grid->cells[face / 2] > 1)
            beside[rp_component_along(grid->dims, face / 2)] += (face % 2 - 0.5) * grid->spacing[face / 2];
        omega_dt = fmin(omega_dt, omega_dt_at(self, beside, &given));
    }
    given.emits = false;
    if (omega_dt >= least)
        keep_if_largest(self, omega_dt, position, omega_dt_at(self, position, &given) < RP_UNSTABLE_OMEGA_DT);
}

static void test_source_point(const rp_source *source, const double position[3], void *context)
{
    test_point(context, position, (conditions){source, 0.0, true});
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

static void test_beam(search *self, const rp_source *source)
{
    const rp_plasma_config *config = source->run_config;
    const double *centre = source->config->beam.centre;
    if (rp_is_boosted(config) || !is_in_domain(&config->grid, centre) ||
        !rp_is_within_bounds(source->config, centre))
        return;
    const double squared = frequency_squared(source, rp_peak_density(source), centre, &(conditions){0});
    keep_if_largest(self, sqrt(squared) * config->dt, centre, false);
}

/* Follows the peak of a pulse along its axis, until the run ends or a plasma has turned it back. */
static void follow_pulse(search *self, int species)
{
    const rp_plasma_config *config = self->loader->config;
    int opaque_points = 0;
    for (int step = 0; step < MOST_CELLS_ALONG_RAY && opaque_points < 3; step++) {
        rp_pulse_peak peak;
        if (!config->species[species].find_peak(config, species, step, &peak) ||
            !is_in_domain(&config->grid, peak.position))
            return;
        test_point(self, peak.position, (conditions){NULL, surface_share * peak.field, true});
        if (omega_dt_at(self, peak.position, &(conditions){NULL, 2.0 * peak.field, true}) > peak.omega_dt)
            opaque_points++;
    }
}

static bool can_follow_pulses(const search *self)
{
    for (int i = 0; i < self->loader->source_count; i++)
        if (rp_reads_profiles(&self->loader->sources[i]))
            return false;
    const rp_plasma_config *config = self->loader->config;
    bool any = false;
    for (int species = 0; species < config->species_count; species++)
        any = any || config->species[species].certain_products;
    return any && !rp_is_boosted(config);
}

static void report(const search *self, rp_deck *deck)
{
    const rp_plasma_config *config = self->loader->config;
    rp_deck_hazard(
        deck, rp_key_of_time_step(deck, config), NULL,
        "omega_p dt is %.3g near (x, y, z) = (%.3g, %.3g, %.3g) m%s, and the run is unstable from 2. Use "
        "smaller cells or a lower density, or a step of at most %.3g s, which brings it to 0.5.",
        self->omega_dt, self->position[0], self->position[1], self->position[2],
        self->is_by_products ? ", with the electrons that ionisation will free there" : "",
        0.5 * config->dt / self->omega_dt);
}

/* Whether the sources that fill cells are uniform, and would be stable even if they all overlapped. That
 * spares the search, whose cost grows with the square of their number. */
static bool is_uniform_and_stable(const rp_loader *loader)
{
    const rp_plasma_config *config = loader->config;
    double sum = 0.0;
    for (const rp_source *source = loader->sources; source < loader->sources + loader->source_count;
         source++) {
        if (!rp_fills_cells(source->config))
            continue;
        if (!rp_is_uniform(source) || config->species[source->species].certain_products)
            return false;
        const double anywhere[3] = {0.0}, density = rp_profile_at(source, RP_DENSITY, anywhere);
        sum += frequency_squared(source, fabs(density), anywhere, &(conditions){0});
    }
    return sqrt(sum) * config->dt < RP_UNSTABLE_OMEGA_DT;
}

/* Returns whether it has reported a hazard. */
static bool report_unstable_plasma(const rp_loader *loader, rp_deck *deck)
{
    const rp_plasma_config *config = loader->config;
    if (!rp_has_solver(config) || config->duration == 0.0)
        return false;
    search self = {.loader = loader};
    const bool searches = !is_uniform_and_stable(loader);
    for (const rp_source *source = loader->sources; source < loader->sources + loader->source_count; source++)
        if (searches && rp_fills_cells(source->config))
            rp_sample_source(source, RP_SEARCHED_POINTS, test_source_point, &self);
        else if (source->config->type->is_gaussian_beam)
            test_beam(&self, source);
    for (int species = config->species_count; species < rp_model_species_count(config); species++)
        if (config->species[species].find_peak && can_follow_pulses(&self))
            follow_pulse(&self, species);
    if (self.omega_dt >= RP_UNSTABLE_OMEGA_DT)
        report(&self, deck);
    return self.omega_dt >= RP_UNSTABLE_OMEGA_DT;
}

/* A file that cannot be read is left for the loading to report, since a restart may not need it. */
void rp_plasma_advise(const void *config, const rp_plan *plan, rp_deck *deck)
{
    (void)plan;
    const rp_comm alone = {.size = 1, .node_size = 1, .threads = 1};
    rp_error error = {0};
    rp_loader *loader = rp_loader_create(config, &alone, &error, false);
    if (error.status == RP_OK)
        rp_note_resolution(loader, report_unstable_plasma(loader, deck), deck);
    rp_loader_destroy(loader);
    RP_CALL_MODULES(advise, config, deck);
}
