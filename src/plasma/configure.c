/* configure.c: the order in which a plasma deck's topics are read. */
#include "configure.h"

#include <inttypes.h>
#include <stdlib.h>

const rp_key_table *const rp_plasma_keys[] = {
    &rp_time_keys,
    &rp_grid_keys,
    &rp_boundary_keys,
    &rp_pml_keys,
    &rp_particle_wall_keys,
    &rp_window_keys,
    &rp_window_front_keys,
    &rp_solver_keys,
    &rp_spectral_keys,
    &rp_poisson_keys,
    &rp_scheme_keys,
    &rp_boost_keys,
    &rp_species_keys,
    &rp_loading_keys,
    &rp_layer_keys,
    &rp_influx_keys,
    &rp_beam_keys,
    &rp_momentum_keys,
    &rp_attribute_keys,
    &rp_ionisation_keys,
    &rp_collision_keys,
    &rp_laser_keys,
    &rp_external_field_keys,
    &rp_diagnostic_keys,
    &rp_full_diagnostic_keys,
    &rp_plotted_field_keys,
    &rp_plotted_region_keys,
    &rp_snapshot_keys,
    &rp_reduced_diagnostic_keys,
    &rp_probe_keys,
    &rp_histogram_keys,
    &rp_hint_keys,
    &rp_unsupported_keys,
    NULL,
};

static const char *describe_deposit(const rp_plasma_config *config)
{
    if (!rp_is_electromagnetic(config))
        return "";
    if (config->spectral.has_vay_deposit)
        return ", Vay deposition";
    return config->deposit == RP_DEPOSIT_DIRECT ? ", direct deposition" : ", Esirkepov deposition";
}

static void summarise(const rp_plasma_config *config, rp_plan *plan)
{
    static const char *const pushers[] = {"Boris", "Vay", "Higuera-Cary"};
    const rp_grid *grid = &config->grid;
    char cells[80] = "", lasers[24] = "", frame[40] = "", particles[128] = "no particles";
    for (int axis = 0, used = 0; axis < grid->dims; axis++)
        used += snprintf(cells + used, sizeof cells - (size_t)used, "%s%" PRId64, axis > 0 ? " x " : "",
                         grid->cells[axis]);
    if (config->laser_count > 0)
        snprintf(lasers, sizeof lasers, "%d laser%s, ", config->laser_count,
                 config->laser_count > 1 ? "s" : "");
    if (rp_model_species_count(config) > 0)
        snprintf(particles, sizeof particles, "%s%d species, shape order %d, %s pusher%s", lasers,
                 config->species_count, config->order, pushers[config->pusher], describe_deposit(config));
    if (rp_is_boosted(config))
        snprintf(frame, sizeof frame, "boosted by gamma = %g, ", config->boost.gamma);
    snprintf(plan->summary, sizeof plan->summary, "%dD, %.50s cells, %s%s solver, %.110s", grid->dims, cells,
             frame, rp_solver_name(config), particles);
}

rp_plasma_config *rp_plasma_configure(rp_deck *deck, rp_plan *plan)
{
    rp_plasma_config *config = rp_allocate(1, sizeof *config);
    *plan = (rp_plan){.may_restart = plan->may_restart};
    config->may_restart = plan->may_restart;
    config->order = 1;
    config->program_bytes = rp_resident_memory();

    bool grid_known = rp_read_grid(deck, config);
    const bool solver_known = rp_read_solver(deck, config);
    const bool periodicity_known = rp_read_field_boundaries(deck, config);
    rp_read_window(deck, config, periodicity_known);
    rp_read_boost(deck, config);
    grid_known = grid_known && rp_boost_grid(deck, config);
    rp_read_initial_fields(deck, config);

    const bool species_known = rp_read_species(deck, config);
    rp_read_boosted_species(deck, config, species_known);
    rp_read_grid_velocity(deck, config);
    rp_read_current_centring(deck, config);
    rp_read_layers(deck, config);
    rp_read_collisions(deck, config, species_known);
    rp_read_lasers(deck, config, grid_known);
    rp_read_particle_walls(deck, config, periodicity_known);
    if (rp_model_species_count(config) > 0)
        rp_read_particle_schemes(deck, config);
    rp_read_boosted_antennas(deck, config);
    if (config->species_count > 0) {
        rp_read_applied_fields(deck, config);
        rp_read_seed(deck, config);
    }

    rp_read_pml(deck, config, grid_known);
    rp_read_window_layers(deck, config);
    rp_read_time_step(deck, config, grid_known && solver_known);
    rp_read_influx(deck, config);
    rp_check_cleaning(deck, config);
    rp_read_spectral_solver(deck, config, grid_known);
    rp_read_window_flux(deck, config);
    rp_read_carried_charge(deck, config);
    rp_read_layer_cleaning(deck, config);
    rp_widen_layer_guards(config);
    rp_read_poisson(deck, config, periodicity_known && solver_known);
    rp_read_patches(deck, config, grid_known);
    rp_read_diagnostics(deck, config, plan, species_known);
    rp_read_dumped_current(deck, config);
    rp_read_duration(deck, config);
    rp_check_streaming_plasma(deck, config);
    rp_note_unfinished_snapshots(deck, config);
    rp_note_particle_differences(deck, config);
    if (rp_deck_error_count(deck) == 0)
        rp_note_differences(deck, config);

    config->saves = plan->checkpoint_count > 0;
    plan->max_step = config->max_step;
    plan->stop_time = config->stop_time;
    plan->dt = config->dt;
    plan->output_count = config->diagnostic_count;
    plan->outputs = config->outputs;
    summarise(config, plan);
    return config;
}

void rp_plasma_config_destroy(rp_plasma_config *config)
{
    if (!config)
        return;
    for (int i = 0; i < config->diagnostic_count; i++) {
        free(config->diagnostics[i].fields);
        free(config->diagnostics[i].species);
    }
    free(config->diagnostics);
    free(config->outputs);
    free(config->species);
    free(config);
}
