/* boost.c: a run in a frame that moves along z, while the deck describes the lab. It reads the frame, and
 * checks that a plasma which streams through the grid is neutral and stable. */
#include "boost.h"
#include "plasma/injection/injection.h"

enum { GAMMA, DIRECTION, PLASMA_END, FILLS_SNAPSHOTS, BACKWARD, ADJUSTS };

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
    [ADJUSTS] =
        {"<species>.boost_adjust_transverse_positions", RP_KEY_SWITCH, .default_value = "0",
         .help =
             "A beam or listed particles coast to the boosted frame's time 0 along x and y as well as z."},

};

static const rp_key_table table = RP_KEY_TABLE("Boosted frames and rigid beams", keys);

static bool window_moves_along_z(const rp_plasma_config *config)
{
    return config->motion.shifts && config->motion.axis == config->grid.dims - 1;
}

double rp_domain_stretch(const rp_plasma_config *config)
{
    const rp_boost boost = config->boost;
    const double speed =
        window_moves_along_z(config) ? config->motion.lab_velocity / RP_LIGHT_SPEED : boost.beta;
    return rp_is_boosted(config) ? boost.gamma * (1.0 - boost.beta * speed) : 1.0;
}

static void boost_motion(rp_deck *deck, double beta, rp_grid_motion *motion)
{
    motion->velocity =
        (motion->velocity - beta * RP_LIGHT_SPEED) / (1.0 - motion->velocity * beta / RP_LIGHT_SPEED);
    motion->rear = motion->velocity < 0.0;
    if (fabs(motion->velocity) > RP_FASTEST_GRID * RP_LIGHT_SPEED)
        rp_deck_refuse(deck, &keys[GAMMA], NULL,
                       "the window would move at %.3g c in this frame, and may reach %d c",
                       motion->velocity / RP_LIGHT_SPEED, RP_FASTEST_GRID);
}

static void read_frame(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_plasma_config *config = reader->config;
    if (!rp_deck_has(deck, &keys[GAMMA], NULL))
        return;
    const double gamma = fmax(rp_deck_real(deck, &keys[GAMMA], NULL), 1.0),
                 beta = sqrt(1.0 - 1.0 / (gamma * gamma));
    config->boost = (rp_boost){gamma, beta};
    if (!rp_is_boosted(config))
        return;
    rp_deck_choice(deck, &keys[DIRECTION], NULL);
    if (config->motion.shifts && config->grid.dims > 0 &&
        (!window_moves_along_z(config) || rp_domain_stretch(config) <= 0.0)) {
        rp_deck_refuse(deck, &keys[GAMMA], NULL,
                       "a moving window must move along z, and more slowly than c / beta = %.15g c",
                       1.0 / beta);
        config->boost.beta = 0.0;
        return;
    }
    if (config->motion.shifts)
        boost_motion(deck, beta, &config->motion);
    if (reader->grid_known && config->grid.dims > 0)
        reader->grid_known = rp_stretch_grid(deck, &config->grid, 1.0 / rp_domain_stretch(config));
}

static void read_species(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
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

/* The peak density of the sources that stream for the whole run: those that a window injects, or all of them
 * if z is periodic. */
static double peak_density(const rp_plasma_config *config, int index, bool is_periodic)
{
    const rp_species_config *species = &config->species[index];
    rp_error unused = {0};
    double peak = 0.0;
    RP_EACH_SOURCE(own, species)
        if ((own->continuous || (is_periodic && rp_fills_cells(own))) && !own->files[RP_DENSITY].path)
            rp_sample_source(&(rp_source){config, own, index, .error = &unused}, RP_SEARCHED_POINTS,
                             raise_to_density, &peak);
    return peak;
}

/* The plasma frequency in 1/s, which is the same in every frame. */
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
                                      fabs(config->motion.velocity + config->boost.beta * RP_LIGHT_SPEED));
}

static bool has_counter_charge(const rp_plasma_config *config, double charge)
{
    RP_EACH_SPECIES(other, config)
        RP_EACH_SOURCE(source, other)
            if (other->deposits && other->charge * charge < 0.0 && rp_fills_cells(source))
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
        if (!species->deposits || !species->pushed || species->max_charge_state ||
            has_counter_charge(config, species->charge))
            continue;
        if (plasma_frequency(config, index, false) * time_in_domain(config) > largest_phase)
            rp_deck_hazard(deck, &keys[GAMMA], NULL,
                           "%s streams through this frame, and nothing cancels its current, so a false field "
                           "would grow. Add the plasma's species of the opposite charge, such as its ions.",
                           species->name);
    }
}

static bool rests_in_lab(const rp_species_config *species)
{
    RP_EACH_SOURCE(source, species) {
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
        if (species->deposits && species->pushed && species->gathers && !species->max_charge_state &&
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
    const bool is_spectral = config->solver->is_spectral;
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

/* The largest Lorentz factor among the constant drifts along z with which the species fills cells. */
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

static void check_streaming_plasma(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
    if (!rp_is_electromagnetic(config))
        return;
    if (rp_is_boosted(config)) {
        check_neutrality(deck, config);
        check_stability(deck, config);
    } else {
        check_streams_in_lab(deck, config);
    }
}

/* The steps until the window's rear reaches the end of the plasma, or -1 unless the deck gives that end. */
static int64_t read_steps_through_plasma(rp_deck *deck, const rp_plasma_config *config)
{
    const rp_key *key = &keys[PLASMA_END];
    if (!rp_deck_has(deck, key, NULL))
        return -1;
    const double end = rp_deck_real(deck, key, NULL) / fmax(config->boost.gamma, 1.0);
    const double closing = config->motion.lab_velocity + config->boost.beta * RP_LIGHT_SPEED;
    if (!window_moves_along_z(config) || closing <= 0.0) {
        rp_deck_refuse(deck, key, NULL, "needs a window that moves up along z");
        return 0;
    }
    return (int64_t)fmin(fmax((end - config->grid.lo[config->motion.axis]) / closing / config->dt, 0.0),
                         0x1p62);
}

static void read_steps(rp_config_reader *reader)
{
    reader->fixed_steps = read_steps_through_plasma(reader->deck, reader->config);
    if (reader->output_steps >= 0 && rp_deck_switch(reader->deck, &keys[FILLS_SNAPSHOTS], NULL))
        reader->least_steps = reader->output_steps;
}

const rp_plasma_module rp_boost_module = {.keys = RP_KEY_TABLES(&table),
                                          .configure = {[RP_AFTER_GRID] = read_frame,
                                                        [RP_AFTER_SPECIES] = read_species,
                                                        [RP_BEFORE_DURATION] = read_steps,
                                                        [RP_AFTER_ALL] = check_streaming_plasma}};
