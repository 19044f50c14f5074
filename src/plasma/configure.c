/* configure.c: the order in which a deck is read: the core's topics, with the modules' between them. */
#include "walls/walls.h"

#include <inttypes.h>
#include <stdlib.h>

rp_profile rp_read_constant(rp_deck *deck, const rp_key *key, const char *prefix)
{
    return (rp_profile){.constant = rp_deck_real(deck, key, prefix), .key = rp_deck_where(deck, key, prefix)};
}

rp_profile rp_read_function(rp_deck *deck, const rp_key *key, const char *prefix)
{
    const rp_expression function = rp_deck_function(deck, key, prefix);
    const char *where = rp_deck_where(deck, key, prefix);
    if (function.length == 1 && function.code[0].source == RP_FROM_VALUE)
        return (rp_profile){.constant = function.code[0].value, .key = where};
    return (rp_profile){.function = function, .key = where};
}

static const char *describe_deposit(const rp_plasma_config *config)
{
    if (!rp_is_electromagnetic(config))
        return "";
    if (config->spectral.has_vay_deposit)
        return ", Vay deposition";
    return config->deposit == RP_DEPOSIT_DIRECT ? ", direct deposition" : ", Esirkepov deposition";
}

static void summarise(const rp_config_reader *reader)
{
    const rp_plasma_config *config = reader->config;
    rp_plan *plan = reader->plan;
    static const char *const pushers[] = {"Boris", "Vay", "Higuera-Cary"};
    const rp_grid *grid = &config->grid;
    char cells[80] = "", frame[40] = "", particles[128] = "no particles";
    for (int axis = 0, used = 0; axis < grid->dims; axis++)
        used += snprintf(cells + used, sizeof cells - (size_t)used, "%s%" PRId64, axis > 0 ? " x " : "",
                         grid->cells[axis]);
    if (rp_model_species_count(config) > 0)
        snprintf(particles, sizeof particles, "%s%d species, shape order %d, %s pusher%s", reader->features,
                 config->species_count, config->order, pushers[config->pusher], describe_deposit(config));
    if (rp_is_boosted(config))
        snprintf(frame, sizeof frame, "boosted by gamma = %g, ", config->boost.gamma);
    snprintf(plan->summary, sizeof plan->summary, "%dD, %.50s cells, %s%s solver, %.110s", grid->dims, cells,
             frame, rp_solver_name(config), particles);
}

static void read_grid_and_particles(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_plasma_config *config = reader->config;
    reader->grid_known = rp_read_grid(deck, config);
    reader->solver_known = rp_read_solver(deck, config);
    reader->periodicity_known = rp_read_field_boundaries(deck, config);
    RP_CALL_MODULES(configure[RP_AFTER_GRID], reader);
    rp_read_initial_fields(deck, config);
    rp_read_species(reader);
    RP_CALL_MODULES(configure[RP_AFTER_SPECIES], reader);
    rp_read_grid_velocity(deck, config);
    rp_read_current_centring(deck, config);
    RP_CALL_MODULES(configure[RP_BEFORE_SCHEMES], reader);
    rp_read_particle_walls(reader);
    if (rp_model_species_count(config) > 0)
        rp_read_particle_schemes(deck, config);
    if (config->species_count > 0) {
        rp_read_applied_fields(deck, config);
        rp_read_seed(reader);
    }
    RP_CALL_MODULES(configure[RP_AFTER_SCHEMES], reader);
}

static void read_solver_and_output(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_plasma_config *config = reader->config;
    rp_read_time_step(deck, config, reader->grid_known && reader->solver_known);
    RP_CALL_MODULES(configure[RP_AFTER_TIME_STEP], reader);
    rp_check_cleaning(deck, config);
    rp_read_spectral_solver(deck, config, reader->grid_known);
    rp_read_carried_charge(deck, config);
    rp_widen_layer_guards(config);
    RP_CALL_MODULES(configure[RP_AFTER_SOLVER], reader);
    rp_read_poisson(deck, config, reader->periodicity_known && reader->solver_known);
    rp_read_patches(deck, config, reader->grid_known);
    RP_CALL_MODULES(configure[RP_AFTER_PATCHES], reader);
    RP_CALL_MODULES(configure[RP_BEFORE_DURATION], reader);
    rp_read_duration(reader);
}

void *rp_plasma_configure(rp_deck *deck, rp_plan *plan)
{
    rp_plasma_config *config = rp_allocate(1, sizeof *config);
    *plan = (rp_plan){.may_restart = plan->may_restart};
    config->may_restart = plan->may_restart;
    config->order = 1;
    config->program_bytes = rp_resident_memory();
    config->module_configs =
        rp_deck_keep(deck, rp_allocate_for_modules(offsetof(rp_plasma_module, config_size)));

    rp_config_reader reader = {deck, config, plan, .output_steps = -1, .fixed_steps = -1, .least_steps = -1};
    read_grid_and_particles(&reader);
    read_solver_and_output(&reader);
    if (rp_deck_error_count(deck) == 0)
        RP_CALL_MODULES(configure[RP_AFTER_ALL], &reader);

    config->saves = plan->checkpoint_count > 0;
    plan->max_step = config->max_step;
    plan->stop_time = config->stop_time;
    plan->dt = config->dt;
    summarise(&reader);
    return config;
}

void rp_plasma_config_destroy(void *config)
{
    if (config)
        free(((rp_plasma_config *)config)->species);
    free(config);
}
