/* checks.c: what --check tells of the lasers: how well their wavelengths are resolved, and whether a pulse is
 * cut off, by a boost or by a window that overtakes its antenna. */
#include "antennas.h"

enum { SAMPLES = 4000, LAST_SAMPLES = SAMPLES / 20 };

/* The share of its energy that a pulse may lose. A Gaussian is then cut at a quarter of its peak field. */
static const double tolerated_loss = 0.01;
/* A file that loses this share of its times must lose some of its pulse. */
static const double certain_share_of_file = 0.6;

/* The run's time at which the window leaves the antenna behind. It is infinite if that never happens, and
 * for an antenna that is slanted to the axis, which leaves bit by bit. */
static double time_of_passing(const rp_plasma_config *config, const rp_laser_config *laser)
{
    const rp_grid_motion *motion = &config->motion;
    const int c = rp_component_along(config->grid.dims, config->motion.axis);
    const double closing = motion->velocity + config->boost.beta * RP_LIGHT_SPEED;
    if (!config->motion.shifts || closing == 0.0 || fabs(laser->direction[c]) < 0.99)
        return INFINITY;
    const double rear = (closing > 0.0 ? config->grid.lo : config->grid.hi)[config->motion.axis];
    const double time =
        (double)rp_max(motion->first_step - 1, 0) * config->dt + (laser->position[c] - rear) / closing;
    return time < fmin(config->duration, ((double)motion->end_step - 1.0) * config->dt) ? time : INFINITY;
}

/* The share of a function's on-axis energy that is due between `time` and the run's `end`. Sets *ends to
 * whether the pulse has faded by then. */
static double share_of_function_after(const rp_laser_config *laser, double time, double end, bool *ends)
{
    const double golden = 0.6180339887498949; /* keeps the samples out of step with the carrier */
    double all = 0.0, late = 0.0, last = 0.0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        const double event[3] = {0.0, 0.0, end * (sample + fmod(sample * golden, 1.0)) / SAMPLES};
        const double intensity = pow(rp_evaluate(laser->function, event), 2.0);
        all += intensity;
        late += event[2] > time ? intensity : 0.0;
        last += sample >= SAMPLES - LAST_SAMPLES ? intensity : 0.0;
    }
    *ends = last <= 1e-4 * all;
    return all > 0.0 ? late / all : 0.0;
}

/* The share of the pulse that is due after a time of the lab. Only of a Gaussian does the deck say for
 * certain where the pulse ends: a function may be a steady wave, and a file may end in silence. */
static double share_after(const rp_plasma_config *config, const rp_laser_config *laser, double time,
                          bool *is_certain)
{
    *is_certain = true;
    if (laser->kind == RP_PULSE_GAUSSIAN)
        return 0.5 * erfc(sqrt(2.0) * (time - laser->gaussian.peak_time) / rp_gaussian_duration(laser));
    if (laser->kind == RP_PULSE_FUNCTION)
        return share_of_function_after(laser, time, rp_antenna_time(config, laser, config->duration),
                                       is_certain);
    const rp_lasy_file *file = &laser->envelope.file;
    const int axis = file->cylindrical;
    const double share =
        1.0 - (time - laser->envelope.delay) / (file->spacing[axis] * (double)(file->shape[axis] - 1));
    *is_certain = share > certain_share_of_file;
    return fmin(fmax(share, 0.0), 1.0);
}

/* At an antenna ahead of z = 0, a boosted frame's time 0 is later than the lab's. */
static void report_late_start(const rp_plasma_config *config, rp_deck *deck, const rp_laser_config *laser)
{
    const double start = rp_antenna_time(config, laser, 0.0);
    if (!(start > 0.0))
        return;
    bool is_certain = false;
    const double due = share_after(config, laser, 0.0, &is_certain);
    const double lost = due - share_after(config, laser, start, &is_certain);
    if (laser->kind != RP_PULSE_GAUSSIAN && laser->kind != RP_PULSE_FUNCTION)
        is_certain = lost > certain_share_of_file;
    if (lost > tolerated_loss && is_certain)
        rp_deck_hazard(
            deck, &(rp_key){.name = "<laser>.position"}, laser->name,
            "the boosted run starts at t = %.3g s of the lab at this antenna, when %.3g%% of the pulse "
            "should be out. Shift the deck along z so that the antenna lies at z <= 0, or emit the "
            "pulse that much later.",
            start, 100.0 * lost);
    else if (lost > tolerated_loss)
        rp_deck_note(
            deck,
            "the boosted run starts at t = %.3g s of the lab at the antenna of %s, which cuts off what it "
            "would emit earlier.",
            start, laser->name);
}

static void report_passing(const rp_plasma_config *config, rp_deck *deck, const rp_laser_config *laser)
{
    const double passing = time_of_passing(config, laser), time = rp_antenna_time(config, laser, passing);
    bool is_certain = false;
    const double lost = isfinite(passing) ? share_after(config, laser, time, &is_certain) : 0.0;
    if (lost > tolerated_loss && is_certain)
        rp_deck_hazard(
            deck, &(rp_key){.name = "<laser>.position"}, laser->name,
            "the moving window leaves the antenna behind at t = %.3g s, when %.3g%% of the pulse is "
            "still to come. Put the antenna nearer the window's front, emit the pulse earlier, or "
            "raise warpx.start_moving_window_step.",
            time, 100.0 * lost);
    else if (lost > tolerated_loss)
        rp_deck_note(
            deck,
            "the moving window leaves the antenna of %s behind at t = %.3g s, which cuts off what it "
            "would emit later.",
            laser->name, time);
}

/* At ten cells to a wavelength, Yee's scheme slows a pulse by up to 5%. */
static const double fewest_per_wavelength = 10.0;

/* The cells are measured along the pulse's direction. */
double rp_cells_per_wavelength(const rp_plasma_config *config, const rp_laser_config *laser)
{
    const rp_grid *grid = &config->grid;
    double cell = 0.0;
    for (int axis = 0; axis < grid->dims; axis++)
        cell = fmax(cell, grid->spacing[axis] * fabs(laser->direction[rp_component_along(grid->dims, axis)]));
    return rp_wavelength_in_frame(config, laser) / cell;
}

void rp_describe_lasers(const rp_memory_inputs *inputs, rp_forecast *forecast)
{
    const rp_plasma_config *config = inputs->config;
    RP_EACH_LASER(laser, config) {
        const double wavelength = rp_wavelength_in_frame(config, laser);
        fprintf(forecast->facts, "%-10s %s: wavelength %.3g m, %.3g cells; period %.3g steps\n",
                laser == rp_lasers_of(config) ? "Lasers:" : "", laser->name, wavelength,
                rp_cells_per_wavelength(config, laser), wavelength / (RP_LIGHT_SPEED * config->dt));
    }
}

void rp_advise_on_lasers(const rp_plasma_config *config, rp_deck *deck)
{
    RP_EACH_LASER(laser, config)
        if (rp_cells_per_wavelength(config, laser) < fewest_per_wavelength - 0.005)
            rp_deck_note(
                deck,
                "the wavelength of %s is poorly resolved, so its speed and its force on particles will "
                "be wrong. Use cells of at most %.3g m along its way.",
                laser->name, rp_wavelength_in_frame(config, laser) / fewest_per_wavelength);
    RP_EACH_LASER(laser, config) {
        report_late_start(config, deck, laser);
        report_passing(config, deck, laser);
    }
}
