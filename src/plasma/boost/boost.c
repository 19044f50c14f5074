/* boost.c: a run in a frame that moves along z, of which the deck gives the lab's view. */
#include "plasma/configure.h"
#include "plasma/injection/estimate.h"

#include <stdlib.h>

enum { GAMMA, DIRECTION, PLASMA_END, FILLS_SNAPSHOTS, BACKWARD, ADJUSTS, RIGID_SPECIES, PLANE, RIGID_MOTION };

static const rp_key keys[] = {
    [GAMMA] = {"warpx.gamma_boost", RP_KEY_REAL, .range = RP_BETWEEN(1, 1e6),
               .help = "The Lorentz factor of the frame; see [boosted frames](boosted-frames.md)."},
    [DIRECTION] = {"warpx.boost_direction", RP_KEY_CHOICE, .choices = "z", .unsupported = "x y",
                   .help = "The frame's direction."},
    [PLASMA_END] = {"warpx.zmax_plasma_to_compute_max_step", RP_KEY_REAL, "m", .may_change = true,
                    .is_procedural = true,
                    .help =
                        "In place of max_step, run until the rear of the window reaches this z of the lab."},
    [FILLS_SNAPSHOTS] = {"warpx.compute_max_step_from_btd", RP_KEY_SWITCH, .default_value = "0",
                         .may_change = true, .is_procedural = true,
                         .help = "Run at least until all back-transformed snapshots are whole."},
    [BACKWARD] = {"<species>.do_backward_propagation", RP_KEY_SWITCH, .default_value = "0",
                  .help =
                      "Reverses uz of a beam or of listed particles, once they are in the boosted frame."},
    [ADJUSTS] = {"<species>.boost_adjust_transverse_positions", RP_KEY_SWITCH, .default_value = "0",
                 .help = "Such particles coast to the frame's time 0 along x and y too."},
    [RIGID_SPECIES] = {"particles.rigid_injected_species", RP_KEY_NAMES,
                       .help = "Species that feel no field until they reach a plane, in any frame."},
    [PLANE] = {"<species>.zinject_plane", RP_KEY_REAL, "m", .help = "The z of that plane in the lab."},
    [RIGID_MOTION] =
        {"<species>.rigid_advance", RP_KEY_CHOICE, .default_value = "vzbar",
         .choices = "vzbar|true|1 vz|false|0 v",
         .help =
             "Until then they move along z with the species' mean velocity or with their own, or freely."},
};

const rp_key_table rp_boost_keys = RP_KEY_TABLE("Boosted frames and rigid beams", keys);

static bool window_moves_along_z(const rp_plasma_config *config)
{
    return config->window.moves && config->window.axis == config->grid.dims - 1;
}

double rp_domain_stretch(const rp_plasma_config *config)
{
    const rp_boost boost = config->boost;
    const double speed =
        window_moves_along_z(config) ? config->window.lab_velocity / RP_LIGHT_SPEED : boost.beta;
    return rp_is_boosted(config) ? boost.gamma * (1.0 - boost.beta * speed) : 1.0;
}

void rp_read_boost(rp_deck *deck, rp_plasma_config *config)
{
    if (!rp_deck_has(deck, &keys[GAMMA], NULL))
        return;
    const double gamma = fmax(rp_deck_real(deck, &keys[GAMMA], NULL), 1.0),
                 beta = sqrt(1.0 - 1.0 / (gamma * gamma));
    config->boost = (rp_boost){gamma, beta};
    if (!rp_is_boosted(config))
        return;
    rp_deck_choice(deck, &keys[DIRECTION], NULL);
    rp_window_config *window = &config->window;
    if (window->moves && config->grid.dims > 0 &&
        (!window_moves_along_z(config) || rp_domain_stretch(config) <= 0.0)) {
        rp_deck_refuse(deck, &keys[GAMMA], NULL,
                       "a moving window must move along z, and more slowly than c / beta = %.15g c",
                       1.0 / beta);
        config->boost.beta = 0.0;
    } else if (window->moves) {
        window->velocity =
            (window->velocity - beta * RP_LIGHT_SPEED) / (1.0 - window->velocity * beta / RP_LIGHT_SPEED);
        if (fabs(window->velocity) > RP_FASTEST_WINDOW * RP_LIGHT_SPEED)
            rp_deck_refuse(deck, &keys[GAMMA], NULL,
                           "the window would move at %.3g c in this frame, and may reach %d c",
                           window->velocity / RP_LIGHT_SPEED, RP_FASTEST_WINDOW);
    }
}

static void read_rigid_species(rp_deck *deck, const rp_plasma_config *config, bool species_known)
{
    int count = 0;
    const char **names = rp_read_names(deck, &keys[RIGID_SPECIES], NULL, NULL, "_", &count);
    const char **known = rp_allocate(config->species_count, sizeof *known);
    for (int i = 0; i < config->species_count; i++)
        known[i] = config->species[i].name;
    for (int i = 0; i < count; i++) {
        rp_species_config *species = config->species, *end = species + config->species_count;
        while (species < end && rp_index_of_name(species->name, 1, &names[i]) < 0)
            species++;
        if (species < end && species->pushed)
            species->rigid =
                (rp_rigid_config){true, rp_deck_real(deck, &keys[PLANE], names[i]),
                                  (rp_motion_kind)rp_deck_choice(deck, &keys[RIGID_MOTION], names[i])};
        else if (species == end && species_known)
            rp_deck_refuse_word(deck, &keys[RIGID_SPECIES], NULL, names[i], "among particles.species_names",
                                config->species_count, known);
    }
    free((void *)known);
}

void rp_read_boosted_species(rp_deck *deck, const rp_plasma_config *config, bool species_known)
{
    read_rigid_species(deck, config, species_known);
    for (int i = 0; rp_is_boosted(config) && i < config->species_count; i++) {
        rp_species_config *species = &config->species[i];
        species->propagates_backward = rp_deck_switch(deck, &keys[BACKWARD], species->name);
        species->adjusts_across = rp_deck_switch(deck, &keys[ADJUSTS], species->name);
    }
}

static void raise_to_density(const rp_source *source, const double position[3], void *peak)
{
    if (rp_is_within_bounds(source->config, position))
        *(double *)peak = fmax(
            *(double *)peak, fmin(rp_profile_at(source, RP_DENSITY, position), source->config->density_max));
}

/* Of the sources that stream for the whole run: those that a window injects, or all if z is periodic. */
static double peak_density(const rp_plasma_config *config, int index, bool is_periodic)
{
    const rp_species_config *species = &config->species[index];
    rp_run run = {0};
    const rp_plasma plasma = {.config = config, .run = &run};
    double peak = 0.0;
    for (const rp_source_spec *own = species->sources; own < species->sources + species->source_count; own++)
        if ((own->continuous || (is_periodic && rp_fills_cells(own))) && !own->files[RP_DENSITY].path)
            rp_sample_source(&(rp_source){&plasma, own, .species = index}, raise_to_density, &peak);
    return peak;
}

/* In 1/s. It is the same in every frame. */
static double plasma_frequency(const rp_plasma_config *config, int index, bool is_periodic)
{
    const rp_species_config *species = &config->species[index];
    return fabs(species->charge) *
           sqrt(peak_density(config, index, is_periodic) / (RP_EPSILON0 * species->mass));
}

static double time_in_domain(const rp_plasma_config *config)
{
    const int z = config->grid.dims - 1;
    return fmin(config->duration, (config->grid.hi[z] - config->grid.lo[z]) /
                                      fabs(config->window.velocity + config->boost.beta * RP_LIGHT_SPEED));
}

static bool has_counter_charge(const rp_plasma_config *config, double charge)
{
    for (const rp_species_config *other = config->species; other < config->species + config->species_count;
         other++)
        for (int i = 0; i < other->source_count; i++)
            if (other->deposits && other->charge * charge < 0.0 && rp_fills_cells(&other->sources[i]))
                return true;
    return false;
}

/* The background that neutralises a lone species is at rest on the grid, so nothing cancels the species'
 * current. In a time t, its field changes the momenta by the share (omega_p t)^2 / 2. */
static void check_neutrality(rp_deck *deck, const rp_plasma_config *config)
{
    const double largest_phase = 0.5;
    for (int index = 0; index < config->species_count; index++) {
        const rp_species_config *species = &config->species[index];
        if (!species->deposits || !species->pushed || species->ionisation.element ||
            has_counter_charge(config, species->charge))
            continue;
        if (plasma_frequency(config, index, false) * time_in_domain(config) > largest_phase)
            rp_deck_hazard(deck, &keys[GAMMA], NULL,
                           "%s streams through this frame, and nothing cancels its current, so a false field "
                           "would grow. Add "
                           "the plasma's species of the opposite charge, such as its ions.",
                           species->name);
    }
}

static bool rests_in_lab(const rp_species_config *species)
{
    for (int i = 0; i < species->source_count; i++) {
        const rp_source_spec *source = &species->sources[i];
        const rp_profile *drift = &source->profiles[RP_MEAN + 2];
        if (drift->function.length || drift->constant > 0.0 || source->files[RP_MEAN + 2].path)
            return false;
    }
    return true;
}

/* The largest omega_p times the time for which a species streams through the grid. */
static double streaming_phase(const rp_plasma_config *config)
{
    const bool is_periodic = config->grid.periodic[config->grid.dims - 1];
    double frequency = 0.0;
    for (int index = 0; index < config->species_count; index++) {
        const rp_species_config *species = &config->species[index];
        if (species->deposits && species->pushed && species->gathers && !species->ionisation.element &&
            rests_in_lab(species))
            frequency = fmax(frequency, plasma_frequency(config, index, is_periodic));
    }
    return frequency * (is_periodic ? config->duration : time_in_domain(config));
}

/* Nothing corrects a direct current with finite differences. From gamma = 5 on, its error makes a streaming
 * plasma's waves grow at about omega_p / 6 or faster, at any resolution and with any filter. Cleaning helps
 * only on the Yee grid. */
static void check_stability(rp_deck *deck, const rp_plasma_config *config)
{
    static const char *const cure =
        "Use yee or ckc with Esirkepov's deposition on a staggered or hybrid grid, or "
        "psatd with psatd.use_default_v_galilean = 1 and direct deposition.";
    const double least_gamma = 5.0, fatal_phase = config->grid.is_collocated ? 40.0 : 60.0;
    const bool is_spectral = config->solver == RP_SOLVER_PSATD;
    if (!rp_risks_cherenkov(config) || rp_is_galilean(config) ||
        (!is_spectral && config->deposit != RP_DEPOSIT_DIRECT))
        return;
    const double phase = streaming_phase(config);
    if (!is_spectral && (config->grid.is_collocated || !config->cleans_e) &&
        config->boost.gamma >= least_gamma && phase >= fatal_phase)
        rp_deck_hazard(
            deck, &keys[GAMMA], NULL,
            "finite differences with direct deposition make a boosted plasma unstable. It streams "
            "through the grid for %.0f / omega_p, and false fields swamp its noise within %.0f. %s",
            phase, fatal_phase, cure);
    else
        rp_deck_note(
            deck,
            "with these schemes the numerical Cherenkov instability of the boosted plasma can only be "
            "slowed. %s",
            cure);
}

/* The largest of the constant drifts along z with which the species fills cells. */
static double gamma_of_stream(const rp_species_config *species)
{
    double gamma = 1.0;
    for (int i = 0; i < species->source_count; i++) {
        const rp_profile *drift = &species->sources[i].profiles[RP_MEAN + 2];
        if (rp_fills_cells(&species->sources[i]) && !drift->function.length)
            gamma = fmax(gamma, hypot(1.0, drift->constant));
    }
    return gamma;
}

/* In the lab the remedy is the user's choice, since a stream may be there for its physical instabilities. The
 * filter helps from gamma = 2 on. */
static void check_streams_in_lab(rp_deck *deck, const rp_plasma_config *config)
{
    const double least_gamma = 2.0, least_phase = 30.0;
    if (config->grid.dims < 2 || config->has_nci_filter || rp_is_galilean(config))
        return;
    for (int index = 0; index < config->species_count; index++) {
        const rp_species_config *species = &config->species[index];
        const double gamma = gamma_of_stream(species);
        if (gamma < least_gamma || !species->deposits || !species->pushed || !species->gathers ||
            plasma_frequency(config, index, true) / sqrt(gamma) * config->duration < least_phase)
            continue;
        rp_deck_note(deck,
                     "%s streams along z with gamma = %.3g for long enough to drive the numerical Cherenkov "
                     "instability. Set particles.use_fdtd_nci_corr = 1, or psatd.v_galilean with psatd.",
                     species->name, gamma);
        return;
    }
}

void rp_check_streaming_plasma(rp_deck *deck, const rp_plasma_config *config)
{
    if (!rp_is_electromagnetic(config) || rp_deck_error_count(deck) > 0)
        return;
    if (rp_is_boosted(config)) {
        check_neutrality(deck, config);
        check_stability(deck, config);
    } else {
        check_streams_in_lab(deck, config);
    }
}

int64_t rp_read_steps_through_plasma(rp_deck *deck, const rp_plasma_config *config)
{
    const rp_key *key = &keys[PLASMA_END];
    if (!rp_deck_has(deck, key, NULL))
        return -1;
    const double end = rp_deck_real(deck, key, NULL) / fmax(config->boost.gamma, 1.0);
    const double closing = config->window.lab_velocity + config->boost.beta * RP_LIGHT_SPEED;
    if (!window_moves_along_z(config) || closing <= 0.0) {
        rp_deck_refuse(deck, key, NULL, "needs a window that moves up along z");
        return 0;
    }
    return (int64_t)fmin(fmax((end - config->grid.lo[config->window.axis]) / closing / config->dt, 0.0),
                         0x1p62);
}

int64_t rp_read_steps_for_snapshots(rp_deck *deck, const rp_plasma_config *config)
{
    int64_t steps = -1;
    for (int i = 0; i < config->diagnostic_count; i++)
        if (config->diagnostics[i].kind == RP_DIAGNOSTIC_SNAPSHOTS)
            steps = rp_max(steps, config->diagnostics[i].filling_steps);
    return steps >= 0 && rp_deck_switch(deck, &keys[FILLS_SNAPSHOTS], NULL) ? steps : -1;
}
