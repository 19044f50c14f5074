/* surfaces.c: the energy that comes through antennas, open faces, a window's ends and walls at potentials.
 *
 * A surface takes far less time than a step, but too much for every step. So one step in a few dozen is
 * audited, and stands for them all. Even samples of a smooth pulse give its integral almost exactly, unless
 * they fall in step with its carrier. */
#include "plasma/diagnostics/reduced/reduced.h"
#include "plasma/lasers/lasers.h"
#include "plasma/pml/pml.h"
#include "plasma/window/window.h"
#include "shared.h"

#include <stdlib.h>

enum { SURFACE_AUDITS = 16, FINEST_PERIOD = 6, WINDOW_MARGIN = 3 };

/* Of a Gaussian pulse: the durations from its peak beyond which it has no energy to speak of, and the samples
 * in one that find its energy to about a percent. */
static const double pulse_reach = 3.0, samples_per_duration = 2.5;

/* Over the laser's, at its antenna if `axis` is -1. A face that moves with a window meets the backward pulse.
 */
static double frequency_ratio(const rp_plasma_config *config, int axis)
{
    const double gamma = fmax(config->boost.gamma, 1.0);
    if (axis < 0)
        return 1.0 / gamma;
    const bool moves = config->motion.shifts && axis == config->motion.axis;
    return gamma * (1.0 + config->boost.beta) *
           (1.0 + (moves ? fabs(rp_window_of(config)->velocity) / RP_LIGHT_SPEED : 0.0));
}

/* A laser's power goes as cos^2(omega t), which is seen best if it changes sign from one sample to the next.
 */
static int64_t choose_period(const rp_plasma_config *config, int axis, int64_t longest)
{
    const double path = frequency_ratio(config, axis) * RP_LIGHT_SPEED * config->dt;
    int64_t period = longest;
    double best = 0.0;
    for (int64_t tried = longest; 2 * tried > longest && longest - tried < 64; tried--) {
        double worst = 1.0;
        for (int laser = 0; laser < rp_laser_count(config); laser++)
            worst =
                fmin(worst,
                     fabs(sin(2.0 * RP_PI * path * (double)tried / rp_lasers_of(config)[laser].wavelength)));
        if (worst > 1.1 * best) {
            best = worst;
            period = tried;
        }
    }
    return period;
}

/* Finer while a short pulse is on its way: at its antenna if `axis` is -1, and else to the faces of that
 * axis, which a window may bring towards it. */
static rp_schedule plan_schedule(const rp_plasma_config *config, int axis)
{
    const rp_grid *grid = &config->grid;
    const int64_t coarse = rp_max(config->balance_period / SURFACE_AUDITS, 1);
    const bool meets_window = config->motion.shifts && axis == config->motion.axis;
    const double crossing = axis < 0 ? 0.0 : grid->spacing[axis] * (double)grid->cells[axis] / RP_LIGHT_SPEED;
    double fine = (double)coarse, end = 0.0;
    for (const rp_laser_config *laser = rp_lasers_of(config);
         laser < rp_lasers_of(config) + rp_laser_count(config); laser++) {
        if (laser->kind != RP_PULSE_GAUSSIAN ||
            (axis >= 0 && fabs(laser->direction[rp_component_along(grid->dims, axis)]) < 0.1))
            continue;
        const double duration = rp_gaussian_duration(laser), gamma = fmax(config->boost.gamma, 1.0);
        const double last = laser->gaussian.peak_time + pulse_reach * duration;
        fine = fmin(fine, duration / (config->dt * samples_per_duration * (meets_window ? 2.0 : 1.0)));
        end = fmax(end, gamma * (last - rp_antenna_time(config, laser, 0.0)) + crossing);
    }
    rp_schedule schedule = {choose_period(config, axis, rp_max((int64_t)fine, rp_min(FINEST_PERIOD, coarse))),
                            0, choose_period(config, axis, coarse)};
    schedule.until = schedule.fine * (int64_t)fmin(ceil(end / config->dt / (double)schedule.fine), 1e12);
    return schedule;
}

/* At both ends a shift leaves fields that do not obey the faces, and the next step clears them. So the cells
 * that count end short of a window's ends, as they do of a layer in the domain. */
void rp_plan_surfaces(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    const rp_grid *grid = &config->grid;
    struct rp_accounts *accounts = plasma->accounts;
    accounts->antennas = plan_schedule(config, -1);
    for (int axis = 0; axis < grid->dims; axis++)
        accounts->faces[axis] = plan_schedule(config, axis);
    accounts->cells = (rp_box){.hi = {grid->cells[0], grid->cells[1], grid->cells[2]}};
    for (int axis = 0; axis < grid->dims && rp_is_electromagnetic(config); axis++)
        for (int side = 0; side < 2 && !grid->periodic[axis]; side++) {
            const rp_face face = config->faces[axis][side];
            const bool is_mirror = face == RP_FACE_PEC || face == RP_FACE_PMC;
            int64_t margin =
                face == RP_FACE_PML && rp_pml_of(config)->in_domain ? rp_pml_of(config)->cells : 0;
            if (config->motion.shifts && axis == config->motion.axis &&
                grid->cells[axis] > 4 * (int64_t)WINDOW_MARGIN)
                margin = rp_max(margin, WINDOW_MARGIN);
            accounts->is_open[axis][side] = !is_mirror || margin > 0;
            if (side)
                accounts->cells.hi[axis] =
                    rp_max(accounts->cells.hi[axis] - margin, accounts->cells.lo[axis]);
            else
                accounts->cells.lo[axis] = margin;
        }
}

static int64_t present_period(const rp_plasma *plasma, const rp_schedule *schedule)
{
    return plasma->run->step < schedule->until ? schedule->fine : schedule->coarse;
}

static int64_t steps_since_audit(const rp_plasma *plasma, const rp_schedule *schedule)
{
    const int64_t period = present_period(plasma, schedule);
    return rp_wrap(plasma->run->step - schedule->until - period / 2, period);
}

/* The steps that the present one stands for, or 0. */
static double weight_of_step(const rp_plasma *plasma, const rp_schedule *schedule)
{
    return steps_since_audit(plasma, schedule) == 0 ? (double)present_period(plasma, schedule) : 0.0;
}

static rp_box layer_at(const rp_plasma *plasma, int axis, int side, int64_t depth)
{
    rp_box layer = plasma->accounts->cells;
    if (side)
        layer.lo[axis] = rp_max(layer.hi[axis] - depth, layer.lo[axis]);
    else
        layer.hi[axis] = rp_min(layer.lo[axis] + depth, layer.hi[axis]);
    return layer;
}

static void book_flux(const rp_plasma *plasma, int axis, int side, double inward)
{
    const struct rp_accounts *accounts = plasma->accounts;
    const double area = plasma->units.cell_volume / plasma->level.mesh->grid.spacing[axis];
    const rp_cell_reduction flux =
        rp_flux_through(plasma, plasma->level.fields, accounts->cells, axis,
                        side ? accounts->cells.hi[axis] : accounts->cells.lo[axis]);
    rp_add_cell_terms(plasma, &flux, inward * plasma->config->dt * area / RP_MU0,
                      &accounts->own[RP_BY_OPEN_FACES]);
}

static void book_layer(const rp_plasma *plasma, int axis, int side, int64_t depth, double weight)
{
    rp_add_field_energy(plasma, layer_at(plasma, axis, side, depth), weight,
                        &plasma->accounts->own[RP_BY_WINDOW]);
}

/* Poynting's flux, and the energy that a Galilean grid runs into or leaves behind. */
static void audit_faces(const rp_plasma *plasma, double share)
{
    const struct rp_accounts *accounts = plasma->accounts;
    for (int face = 0; face < 2 * plasma->level.mesh->grid.dims; face++) {
        const int axis = face / 2, side = face % 2;
        const double inward = (side ? -share : share) * weight_of_step(plasma, &accounts->faces[axis]);
        if (inward != 0.0 && axis == plasma->config->motion.axis)
            rp_audit_window_end(plasma, side, layer_at(plasma, axis, side, 1), fabs(inward));
        if (!accounts->is_open[axis][side] || inward == 0.0)
            continue;
        book_flux(plasma, axis, side, inward);
        if (plasma->model.drift[axis] != 0.0)
            book_layer(plasma, axis, side, 1, -inward * plasma->model.drift[axis]);
    }
}

static double gain_at(const rp_plasma_config *config, const rp_laser_config *laser, double wavelength)
{
    const rp_grid *grid = &config->grid;
    double gain = 1.0;
    for (int axis = 0; axis < grid->dims; axis++)
        gain *= pow(cos(RP_PI * grid->spacing[axis] * laser->direction[rp_component_along(grid->dims, axis)] /
                        wavelength),
                    2.0 * config->filter_passes[axis]);
    return gain;
}

/* The share of a wave's energy that an antenna's shape lets it emit. The grid carries none below two cells.
 */
static double share_of_shape(const rp_plasma_config *config, const rp_laser_config *laser, double wavelength)
{
    const rp_grid *grid = &config->grid;
    double share = 1.0;
    for (int axis = 0; axis < grid->dims; axis++) {
        const double phase = RP_PI * grid->spacing[axis] *
                             fabs(laser->direction[rp_component_along(grid->dims, axis)]) / wavelength;
        if (phase > 0.5 * RP_PI)
            return 0.0;
        share *= phase > 0.0 ? pow(sin(phase) / phase, 2.0 * (config->order + 1)) : 1.0;
    }
    return share;
}

/* The filter weakens an antenna's current at the laser's wavelength, and so its work. A boost shifts the
 * forward pulse to the red and the backward one to the blue, and their energies with them. Each counts by the
 * work that is measured for it, so a backward pulse that the grid does not resolve counts for nothing. */
static double filter_gain(const rp_plasma_config *config, const rp_laser_config *laser)
{
    const double shift = rp_wavelength_in_frame(config, laser) / laser->wavelength;
    double measured = 0.0, done = 0.0;
    for (int side = 0; side < 2; side++) {
        const double stretch = side ? shift : 1.0 / shift, wavelength = laser->wavelength * stretch;
        const double gain = gain_at(config, laser, wavelength);
        const double work = gain * share_of_shape(config, laser, wavelength) / stretch;
        measured += work;
        done += work * gain;
    }
    return measured > 0.0 ? done / measured : gain_at(config, laser, laser->wavelength * shift);
}

static bool emits(const rp_plasma *plasma, const rp_laser_config *laser)
{
    return laser->kind != RP_PULSE_GAUSSIAN || plasma->config->balance_period == 1 ||
           fabs(rp_antenna_time(plasma->config, laser, plasma->run->time) - laser->gaussian.peak_time) <
               pulse_reach * rp_gaussian_duration(laser);
}

/* Beside an antenna the field has a kink, which no gain describes. */
static void audit_filtered_antenna(const rp_plasma *plasma, int species, double time)
{
    const rp_plasma view = rp_smoothed_view(plasma);
    rp_add_unfelt_work(&view, species, time, -0.5, &plasma->accounts->own[RP_BY_LASERS]);
    rp_release_view(&view);
}

/* For one end of the step, which has the time given. */
static void audit_antennas(const rp_plasma *plasma, double time)
{
    const rp_plasma_config *config = plasma->config;
    const double weight = 0.5 * weight_of_step(plasma, &plasma->accounts->antennas);
    for (int laser = 0; laser < rp_laser_count(config) && weight > 0.0; laser++) {
        if (!emits(plasma, &rp_lasers_of(config)[laser]))
            continue;
        if (rp_measures_filter(config))
            audit_filtered_antenna(plasma, config->species_count + laser, time);
        else
            rp_add_unfelt_work(plasma, config->species_count + laser, time,
                               -weight * filter_gain(config, &rp_lasers_of(config)[laser]),
                               &plasma->accounts->own[RP_BY_LASERS]);
    }
}

double rp_wall_potential(const rp_plasma_config *config, int axis, int side, double time)
{
    const rp_profile *profile = &config->potentials[axis][side];
    if (config->faces[axis][side] != RP_FACE_PEC)
        return 0.0;
    return profile->function.length ? rp_evaluate(profile->function, &time) : profile->constant;
}

/* By Gauss's law, from the field in the cells along the wall. That also counts the part of the particles
 * that reaches onto the wall, which the supply has not brought. */
static void add_wall_charge(const rp_plasma *plasma, int axis, int side, double volts, rp_exact_sum *sum)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const rp_cell_reduction normal = {
        RP_CELLS_INTEGRAL, layer_at(plasma, axis, side, 1),
        .components = {rp_field_component(plasma, rp_component_along(grid->dims, axis))},
        .units = {plasma->units.field[0]}};
    if (volts == 0.0)
        return;
    rp_add_cell_terms(plasma, &normal,
                      (side ? -volts : volts) * RP_EPSILON0 * plasma->units.cell_volume / grid->spacing[axis],
                      sum);
    if (plasma->config->balance_period == 1)
        rp_add_charge_in_wall(plasma, axis, side, -volts, sum);
}

void rp_add_energy_of_walls(const rp_plasma *plasma, rp_exact_sum *sum)
{
    for (int face = 0; face < 2 * plasma->level.mesh->grid.dims && rp_walls_do_work(plasma->config); face++)
        add_wall_charge(plasma, face / 2, face % 2,
                        rp_wall_potential(plasma->config, face / 2, face % 2, plasma->run->time), sum);
}

/* A wall's supply does the work V dQ = d(V Q) - Q dV. A look finds the first term, and this the second. */
static void audit_potentials(const rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    for (int face = 0; face < 2 * config->grid.dims && rp_walls_do_work(config); face++) {
        const int axis = face / 2, side = face % 2;
        const double rise = rp_wall_potential(config, axis, side, plasma->run->time + config->dt) -
                            rp_wall_potential(config, axis, side, plasma->run->time);
        const double weight = 0.5 * weight_of_step(plasma, &plasma->accounts->faces[axis]);
        add_wall_charge(plasma, axis, side, -weight * rise, &plasma->accounts->own[RP_BY_POTENTIALS]);
    }
}

/* Without a window the faces are as the last step left them, so a rare sample needs only one end of its step.
 * If all steps are audited, that would count half a step of the flux too much. */
static bool audits_both_ends(const rp_plasma_config *config)
{
    return config->motion.shifts || config->balance_period == 1;
}

/* The current of a step meets the mean of the fields before and after it. The step drives the antennas again,
 * to the same momenta. */
void rp_audit_before_step(rp_plasma *plasma)
{
    if (weight_of_step(plasma, &plasma->accounts->antennas) > 0.0)
        rp_drive_antennas(plasma);
    audit_antennas(plasma, plasma->run->time);
    audit_potentials(plasma);
    if (audits_both_ends(plasma->config))
        audit_faces(plasma, 0.5);
}

/* Shifts come at uneven steps. The first from an audited step on stands for all cells since the last such. */
static double weight_of_shift(const rp_plasma *plasma, int shift)
{
    const rp_plasma_config *config = plasma->config;
    const int axis = config->motion.axis;
    const double speed = fabs(rp_window_of(config)->velocity - config->grid_velocity[axis]) * config->dt /
                         config->grid.spacing[axis];
    const double moved =
        fabs((double)plasma->level.mesh->window_offset - plasma->accounts->carried.window_offset);
    const rp_schedule *schedule = &plasma->accounts->faces[axis];
    if (shift == 0 || !rp_is_electromagnetic(config) ||
        speed * (double)steps_since_audit(plasma, schedule) >= 1.0 ||
        moved < 0.5 * speed * (double)present_period(plasma, schedule))
        return 0.0;
    return moved / fabs((double)shift);
}

void rp_audit_before_shift(const rp_plasma *plasma, int shift)
{
    struct rp_accounts *accounts = plasma->accounts;
    audit_faces(plasma, audits_both_ends(plasma->config) ? 0.5 : 1.0);
    accounts->shift_weight = weight_of_shift(plasma, shift);
    if (accounts->shift_weight == 0.0)
        return;
    accounts->carried.window_offset = (double)plasma->level.mesh->window_offset;
    book_layer(plasma, plasma->config->motion.axis, shift < 0, rp_max(shift, -shift),
               -accounts->shift_weight);
}

void rp_audit_after_step(const rp_plasma *plasma, int shift)
{
    const struct rp_accounts *accounts = plasma->accounts;
    if (accounts->shift_weight > 0.0)
        book_layer(plasma, plasma->config->motion.axis, shift > 0, rp_max(shift, -shift),
                   accounts->shift_weight);
    audit_antennas(plasma, plasma->run->time + plasma->config->dt);
    audit_potentials(plasma);
}
