/* advice.c: the notes and hazards of a relativity deck. */
#include "boxes.h"
#include "merger.h"

/* Warns of an under-resolved horizon. The limits were measured on single holes at rest, at both orders; a
 * moving hole does worse. They count cells across the initial horizon, whose diameter is the bare mass. */
static void check_resolution(const rp_relativity_config *config, const rp_puncture *hole, double duration,
                             rp_deck *deck)
{
    const rp_mesh_config *mesh = &config->mesh;
    const double spacing = rp_spacing_at_hole(config, hole), cells = hole->diameter / spacing;
    const double certain = rp_dimensionless_spin(hole) > 0.5 ? 7.5 : 4.5,
                 doubtful = config->model.order == 4 ? 14.0 : 11.0;
    const double default_spacing = rp_default_spacing(&config->data);
    if (cells < certain && duration > 20.0 * hole->horizon_mass)
        rp_deck_hazard(
            deck, &(rp_key){.name = mesh->is_automatic ? "relativity.finest_spacing" : "amr.n_cell"}, NULL,
            "the horizon of %s starts only %.3g cells wide, so its spin or area will be wrong by more than a "
            "percent. Use a finest spacing of about %.3g M.",
            hole->name, cells, default_spacing);
    else if (cells < doubtful)
        rp_deck_note(
            deck,
            "the horizon of %s starts %.3g cells wide. Below %g at order %d, its spin and area may drift "
            "by a percent or more, and such a loss stops the run. The default finest spacing is %.3g M.",
            hole->name, cells, doubtful, config->model.order, default_spacing);
}

static void check_first_sphere(const rp_relativity_config *config, rp_deck *deck)
{
    const rp_data_config *data = &config->data;
    for (const rp_puncture *hole = data->punctures; hole < data->punctures + data->puncture_count; hole++) {
        const double reach = rp_distance(hole->position, config->mesh.space.centre) + 0.5 * hole->mass;
        if (config->waves.radii[0] > reach)
            continue;
        rp_deck_hazard(
            deck, &(rp_key){.name = "waves.radii"}, NULL,
            "the sphere of radius %g does not enclose %s, which reaches out to %.3g M, so it sees no waves. "
            "Use radii of several times that.",
            config->waves.radii[0], hole->name, reach);
        return;
    }
}

static void check_sampling(const rp_relativity_config *config, rp_deck *deck)
{
    const rp_intervals *intervals = &config->outputs[config->waves.first_output].intervals;
    const double mass = rp_total_mass(&config->data), longest = rp_longest_wave_interval * mass;
    double period = INFINITY;
    for (int i = 0; i < intervals->count; i++)
        if (intervals->slices[i].period > 0)
            period = fmin(period, (double)intervals->slices[i].period);
    if (period * config->dt > longest)
        rp_deck_hazard(deck, &(rp_key){.name = "waves.intervals"}, NULL,
                       "Psi4 would be taken every %.3g M, but the ringdown's period is about %.3g M, so the "
                       "strain and the radiated quantities would be wrong. Use at most %.0f steps.",
                       period * config->dt, 11.0 * mass, floor(longest / config->dt));
    if (config->waves.radii[0] < rp_least_fit_radius * mass)
        rp_deck_note(deck,
                     "spheres within %.3g M are too near the holes to give the strain at infinity. It is "
                     "taken from them only if there is no other.",
                     rp_least_fit_radius * mass);
}

static void note_coarse_spheres(const rp_relativity_config *config, rp_deck *deck)
{
    const rp_wave_config *waves = &config->waves;
    for (int i = 0; i < waves->sphere_count; i++) {
        const double loss = rp_ringdown_loss(config, waves->radii[i]);
        if (loss < 0.05)
            continue;
        rp_deck_note(
            deck,
            "on the way to the sphere of radius %g, wide cells damp the ringdown by %.0f%%. From there on "
            "only slower waves are right. A larger relativity.wave_radius or a smaller "
            "relativity.wave_spacing mends that, at a cost.",
            waves->radii[i], 100.0 * loss);
        return;
    }
}

static void note_timing(const rp_relativity_config *config, double duration, rp_deck *deck)
{
    const rp_space *space = &config->mesh.space;
    const double radius = rp_last_radius(&config->waves), merger = rp_merger_time(&config->data);
    const double clean = rp_boundary_distance(space, space->centre) - radius,
                 end = rp_ringdown_end(&config->data, merger, radius);
    if (duration > clean)
        rp_deck_note(deck, "errors from the outer boundary reach the last sphere at t = %.4g M.", clean);
    /* The first half of the ringdown holds nearly all of its energy. */
    if (isfinite(merger) && duration > 0.0 && duration < end - 40.0 * rp_total_mass(&config->data))
        rp_deck_note(
            deck,
            "the run ends at t = %.4g M, before the waves of the merger have arrived. The holes merge at "
            "about %.0f M, and their ringdown has passed the last sphere by about %.0f M. Without "
            "stop_time and max_step, the run ends then.",
            duration, merger, end);
}

void rp_relativity_advise(const void *configuration, const rp_plan *plan, rp_deck *deck)
{
    const rp_relativity_config *config = configuration;
    const rp_data_config *data = &config->data;
    const double duration = fmin((double)plan->max_step * plan->dt, plan->stop_time);
    if (config->mesh.level_count == 0)
        return;
    /* Two holes of the same diameter share one message. */
    const bool are_alike =
        data->puncture_count == 2 && data->punctures[0].diameter == data->punctures[1].diameter;
    for (int i = 0; i < data->puncture_count - are_alike; i++)
        check_resolution(config, &data->punctures[i], duration, deck);
    if (config->waves.degree == 0)
        return;
    check_first_sphere(config, deck);
    if (data->puncture_count > 0)
        check_sampling(config, deck);
    note_coarse_spheres(config, deck);
    note_timing(config, duration, deck);
}
