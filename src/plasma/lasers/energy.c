/* energy.c: the lasers' part of the energy balance, and of the check for an unstable plasma. */
#include "antennas.h"

enum { FINEST_PERIOD = 6 }; /* steps between samples, however short a pulse is */

/* A Gaussian pulse has no energy to speak of beyond this many durations from its peak. */
static const double pulse_reach = 3.0;
/* This many samples in a duration find its energy to about a percent. */
static const double samples_per_duration = 2.5;

/* The frequency at the faces of an axis, or with -1 at the antenna, over the laser's own. A face that moves
 * with the window meets the backward pulse. */
static double frequency_ratio(const rp_plasma_config *config, int axis)
{
    const double gamma = fmax(config->boost.gamma, 1.0);
    if (axis < 0)
        return 1.0 / gamma;
    const bool moves = config->motion.shifts && axis == config->motion.axis;
    return gamma * (1.0 + config->boost.beta) *
           (1.0 + (moves ? fabs(config->motion.velocity) / RP_LIGHT_SPEED : 0.0));
}

/* Chooses a period of over half of `longest`. The power goes as cos^2(omega t), whose oscillation cancels
 * best if it changes sign between samples. */
static int64_t avoid_aliasing(const rp_plasma_config *config, int axis, int64_t longest)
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

/* The sampling of the faces of an axis, or with -1 of the antennas. It is finer while a short pulse is on its
 * way. */
static rp_sampling plan_sampling(const rp_plasma_config *config, int axis, int64_t coarse)
{
    const rp_grid *grid = &config->grid;
    const bool meets_window = config->motion.shifts && axis == config->motion.axis;
    const double crossing = axis < 0 ? 0.0 : grid->spacing[axis] * (double)grid->cells[axis] / RP_LIGHT_SPEED;
    double period = (double)coarse, end = 0.0;
    for (int i = 0; i < rp_laser_count(config); i++) {
        const rp_laser_config *laser = &rp_lasers_of(config)[i];
        if (laser->kind != RP_PULSE_GAUSSIAN ||
            (axis >= 0 && fabs(laser->direction[rp_component_along(grid->dims, axis)]) < 0.1))
            continue;
        const double duration = rp_gaussian_duration(laser), gamma = fmax(config->boost.gamma, 1.0);
        const double last = laser->gaussian.peak_time + pulse_reach * duration;
        period = fmin(period, duration / (config->dt * samples_per_duration * (meets_window ? 2.0 : 1.0)));
        end = fmax(end, gamma * (last - rp_antenna_time(config, laser, 0.0)) + crossing);
    }
    const int64_t fine = avoid_aliasing(config, axis, rp_max((int64_t)period, rp_min(FINEST_PERIOD, coarse)));
    return (rp_sampling){.fine = fine,
                         .until = fine * (int64_t)fmin(ceil(end / config->dt / (double)fine), 1e12),
                         .coarse = avoid_aliasing(config, axis, coarse)};
}

void rp_plan_laser_samples(const rp_plasma_config *config)
{
    rp_lasers_config *all = rp_module_config(config, &rp_lasers_module);
    rp_health_config *balance = rp_health_config_of(config);
    const int64_t coarse = balance->faces[0].coarse;
    all->sampling = plan_sampling(config, -1, coarse);
    for (int axis = 0; axis < config->grid.dims; axis++)
        balance->faces[axis] = plan_sampling(config, axis, coarse);
    for (int laser = 0; laser < all->count; laser++)
        balance->has_unbounded_source |= all->lasers[laser].kind != RP_PULSE_GAUSSIAN;
}

static double filter_gain_at(const rp_plasma_config *config, const rp_laser_config *laser, double wavelength)
{
    const rp_grid *grid = &config->grid;
    double gain = 1.0;
    for (int axis = 0; axis < grid->dims; axis++)
        gain *= pow(cos(RP_PI * grid->spacing[axis] * laser->direction[rp_component_along(grid->dims, axis)] /
                        wavelength),
                    2.0 * config->filter_passes[axis]);
    return gain;
}

/* The share of a wave's energy that the particles' shape lets an antenna emit; none below two cells. */
static double shape_gain_at(const rp_plasma_config *config, const rp_laser_config *laser, double wavelength)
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

/* The factor by which the current filter lowers an antenna's work. A boost shifts the forward pulse to the
 * red and the backward one to the blue. Their gains are weighted by the work that is measured for each, so a
 * backward pulse that the grid cannot resolve has no weight. */
static double filter_gain(const rp_plasma_config *config, const rp_laser_config *laser)
{
    const double shift = rp_wavelength_in_frame(config, laser) / laser->wavelength;
    double measured = 0.0, done = 0.0;
    for (int side = 0; side < 2; side++) {
        const double stretch = side ? shift : 1.0 / shift, wavelength = laser->wavelength * stretch;
        const double gain = filter_gain_at(config, laser, wavelength);
        const double work = gain * shape_gain_at(config, laser, wavelength) / stretch;
        measured += work;
        done += work * gain;
    }
    return measured > 0.0 ? done / measured : filter_gain_at(config, laser, laser->wavelength * shift);
}

static bool emits(const rp_plasma *plasma, const rp_laser_config *laser)
{
    return laser->kind != RP_PULSE_GAUSSIAN || rp_samples_every_step(plasma->config) ||
           fabs(rp_antenna_time(plasma->config, laser, plasma->run->time) - laser->gaussian.peak_time) <
               pulse_reach * rp_gaussian_duration(laser);
}

/* A step's current works against the mean of the fields before and after it, so each end counts by half. */
static void sample_antennas(const rp_plasma *plasma, double time)
{
    const rp_lasers_config *all = rp_module_config(plasma->config, &rp_lasers_module);
    const double steps = 0.5 * rp_weight_of_step(plasma, &all->sampling);
    for (const rp_laser_config *laser = all->lasers; laser < all->lasers + all->count && steps > 0.0; laser++)
        if (emits(plasma, laser))
            rp_tally_imposed_work(plasma, RP_ENERGY_LASERS, laser->species, time, steps,
                                  filter_gain(plasma->config, laser));
}

/* The antennas need their momenta now. The step will set them again, to the same values. */
void rp_sample_antennas_before(rp_plasma *plasma)
{
    const rp_lasers_config *all = rp_module_config(plasma->config, &rp_lasers_module);
    if (rp_weight_of_step(plasma, &all->sampling) > 0.0)
        rp_drive_antennas(plasma);
    sample_antennas(plasma, plasma->run->time);
}

void rp_sample_antennas_after(rp_plasma *plasma)
{
    sample_antennas(plasma, plasma->run->time + plasma->config->dt);
}

/* An antenna radiates epsilon0 c E^2 / 2 to each side, however short its pulse is. */
static double energy_bound(const rp_grid *grid, const rp_laser_config *laser, double time)
{
    double area = 0.0;
    for (int axis = 0; axis < grid->dims; axis++) {
        double face = fabs(laser->direction[rp_component_along(grid->dims, axis)]);
        for (int other = 0; other < grid->dims; other++)
            face *= other == axis ? 1.0 : grid->spacing[other] * (double)grid->cells[other];
        area += face;
    }
    if (laser->kind == RP_PULSE_GAUSSIAN) {
        time = fmin(time, sqrt(0.5 * RP_PI) * rp_gaussian_duration(laser));
        area = fmin(area, pow(sqrt(0.5 * RP_PI) * laser->gaussian.waist, grid->dims - 1));
    }
    return RP_EPSILON0 * RP_LIGHT_SPEED * laser->peak_field * laser->peak_field * area * time;
}

void rp_bound_laser_energy(const rp_plasma *plasma, double duration, double *energy)
{
    for (int laser = 0; laser < rp_laser_count(plasma->config); laser++)
        *energy += energy_bound(&plasma->config->grid, &rp_lasers_of(plasma->config)[laser], duration);
}

/* The peak of a Gaussian, as it would travel and focus in vacuum. */
bool rp_find_pulse_peak(const rp_plasma_config *config, int species, int step, rp_pulse_peak *peak)
{
    const rp_laser_config *laser = &rp_lasers_of(config)[species - config->species_count];
    const rp_gaussian_config *pulse = &laser->gaussian;
    if (laser->kind != RP_PULSE_GAUSSIAN || laser->lies_ahead || pulse->peak_time < 0.0 ||
        pulse->peak_time + step * config->dt > config->duration)
        return false;
    const double path = RP_LIGHT_SPEED * config->dt;
    const double rayleigh = RP_PI * pulse->waist * pulse->waist / laser->wavelength;
    const double widening = hypot(1.0, (step * path - pulse->focal_distance) / rayleigh);
    for (int c = 0; c < 3; c++)
        peak->position[c] = laser->position[c] + step * path * laser->direction[c];
    peak->field = laser->peak_field / pow(widening, 0.5 * (config->grid.dims - 1));
    peak->omega_dt = 2.0 * RP_PI * path / laser->wavelength;
    return true;
}
