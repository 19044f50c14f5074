/* energy.c: what the energy balance and the checks of a deck need to know of the lasers. */
#include "antennas.h"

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

/* The power goes as cos^2(omega t), whose oscillation cancels best if it changes sign between samples. */
int64_t rp_avoid_aliasing(const rp_plasma_config *config, int axis, int64_t longest)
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

double rp_pulse_sampling_period(const rp_plasma_config *config, int axis, double *end)
{
    const rp_grid *grid = &config->grid;
    const bool meets_window = config->motion.shifts && axis == config->motion.axis;
    const double crossing = axis < 0 ? 0.0 : grid->spacing[axis] * (double)grid->cells[axis] / RP_LIGHT_SPEED;
    double period = INFINITY;
    for (int i = 0; i < rp_laser_count(config); i++) {
        const rp_laser_config *laser = &rp_lasers_of(config)[i];
        if (laser->kind != RP_PULSE_GAUSSIAN ||
            (axis >= 0 && fabs(laser->direction[rp_component_along(grid->dims, axis)]) < 0.1))
            continue;
        const double duration = rp_gaussian_duration(laser), gamma = fmax(config->boost.gamma, 1.0);
        const double last = laser->gaussian.peak_time + pulse_reach * duration;
        period = fmin(period, duration / (config->dt * samples_per_duration * (meets_window ? 2.0 : 1.0)));
        *end = fmax(*end, gamma * (last - rp_antenna_time(config, laser, 0.0)) + crossing);
    }
    return period;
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

/* A boost shifts the forward pulse to the red and the backward one to the blue. Their gains are weighted
 * by the work that is measured for each, so a backward pulse that the grid cannot resolve has no weight. */
double rp_antenna_filter_gain(const rp_plasma_config *config, int species)
{
    const rp_laser_config *laser = &rp_lasers_of(config)[species - config->species_count];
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

bool rp_antenna_emits(const rp_plasma_config *config, int species, double time)
{
    const rp_laser_config *laser = &rp_lasers_of(config)[species - config->species_count];
    return laser->kind != RP_PULSE_GAUSSIAN ||
           fabs(rp_antenna_time(config, laser, time) - laser->gaussian.peak_time) <
               pulse_reach * rp_gaussian_duration(laser);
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

double rp_laser_energy_bound(const rp_plasma_config *config, double duration)
{
    double energy = 0.0;
    for (int laser = 0; laser < rp_laser_count(config); laser++)
        energy += energy_bound(&config->grid, &rp_lasers_of(config)[laser], duration);
    return energy;
}

bool rp_all_lasers_are_gaussian(const rp_plasma_config *config)
{
    for (int laser = 0; laser < rp_laser_count(config); laser++)
        if (rp_lasers_of(config)[laser].kind != RP_PULSE_GAUSSIAN)
            return false;
    return true;
}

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
