/* lasers.c: the antennas of a run, their placing, their checks and their drive. */
#include "lasers.h"
#include "plasma/injection/injection.h"
#include "plasma/state/list.h"

#include <stdlib.h>
#include <string.h>

/* The samples of a pulse that are checked before the run: sites along a side, and times. */
enum { CHECKED_SITES = 9, CHECKED_TIMES = 1000 };

struct rp_laser {
    rp_expression function; /* in device memory */
    rp_envelope envelope;
    int64_t waits;  /* for the window: 1 or 0 */
    rp_front front; /* of the window, while it does */
};

rp_pic_species rp_antenna_species(const rp_units *units)
{
    return (rp_pic_species){.current = RP_LIGHT_SPEED / (units->cell_volume * units->current),
                            .deposits = true,
                            .pushed = true,
                            .sparse = true};
}

/* Its function is in host memory. */
static rp_antenna antenna_at(const rp_plasma_config *config, const rp_laser_config *laser, double time)
{
    rp_antenna antenna = {.mobility = RP_ANTENNA_SPEED / laser->peak_field,
                          .time = rp_antenna_time(config, laser, time),
                          .boost = config->boost,
                          .is_exact = laser->is_exact,
                          .kind = laser->kind,
                          .function = laser->function};
    memcpy(antenna.origin, laser->position, sizeof antenna.origin);
    memcpy(antenna.across, laser->across, sizeof antenna.across);
    memcpy(antenna.polarisation, laser->polarisation, sizeof antenna.polarisation);
    if (laser->kind == RP_PULSE_GAUSSIAN)
        antenna.gaussian = rp_gaussian_pulse_at(laser, config->grid.dims, antenna.time);
    return antenna;
}

static void fail_past_light(rp_error *error, rp_status status, const rp_laser_config *laser, double time,
                            const double position[3])
{
    rp_fail(
        error, status,
        "%s: at t = %g s and (x, y, z) = (%g, %g, %g) m the field of '%s' is not a number, or at least %g "
        "times the peak of %g V/m that this key gives, which would drive the antenna past the speed of "
        "light. Set the key to the profile's true peak.",
        laser->peak_key, time, position[0], position[1], position[2], laser->name, 1.0 / RP_ANTENNA_SPEED,
        laser->peak_field);
}

void rp_report_antenna_fault(const rp_plasma *plasma, int species, const double position[3])
{
    const rp_plasma_config *config = plasma->config;
    fail_past_light(&plasma->run->error, RP_FAILED, &config->lasers[species - config->species_count],
                    plasma->run->time, position);
}

/* Until the run ends, or at the earliest a window leaves the antenna behind. */
static double active_time(const rp_plasma_config *config, const rp_laser_config *laser)
{
    const rp_window_config *window = &config->window;
    const double closing = window->velocity + config->boost.beta * RP_LIGHT_SPEED;
    if (!window->moves || closing == 0.0)
        return config->duration;
    const double rear = (closing > 0.0 ? config->grid.lo : config->grid.hi)[window->axis];
    const double position = laser->position[rp_component_along(config->grid.dims, window->axis)];
    return fmin(config->duration, (position - rear) / closing);
}

/* Samples the pulse, so that a wrong e_max is refused at once. The step itself catches what this misses. */
static void check_speed(const rp_plasma *plasma, const rp_laser_config *laser)
{
    const rp_sheet sheet = rp_sheet_of(laser, &plasma->level.mesh->grid);
    const double steps = ceil(active_time(plasma->config, laser) / plasma->config->dt),
                 stride = ceil(steps / CHECKED_TIMES);
    rp_box samples = {.hi = {1, 1, 1}};
    for (int side = 0; side < 2; side++)
        samples.hi[side] = rp_min(CHECKED_SITES, sheet.sites.hi[side] - sheet.sites.lo[side]);
    for (int sample = 0; sample * stride < steps; sample++) {
        const rp_antenna antenna = antenna_at(plasma->config, laser, sample * stride * plasma->config->dt);
        RP_EACH_POINT(point, samples) {
            int64_t site[3] = {0, 0, 0};
            double position[3], u[3] = {0.0, 0.0, 0.0};
            for (int side = 0; side < 2; side++)
                site[side] = sheet.sites.lo[side] + (sheet.sites.hi[side] - sheet.sites.lo[side]) *
                                                        (2 * point[side] + 1) / (2 * samples.hi[side]);
            if (rp_sheet_position(&sheet, site, position))
                rp_antenna_momentum(&antenna, position, 1.0, u);
            if (!isfinite(rp_length_of(u))) {
                fail_past_light(&plasma->run->error, RP_BAD_INPUT, laser, antenna.time, position);
                return;
            }
        }
    }
}

static void check_envelope(const rp_plasma *plasma, const rp_laser_config *laser)
{
    const double peak = rp_envelope_peak(plasma, &laser->envelope);
    if (peak * RP_ANTENNA_SPEED >= laser->peak_field)
        rp_fail(&plasma->run->error, RP_BAD_INPUT,
                "%s: the field in %s reaches %g V/m, which would drive an antenna made for %g V/m past the "
                "speed of light. Set the key to the file's peak.",
                laser->peak_key, laser->envelope.file.path, peak, laser->peak_field);
}

static rp_expression upload_function(rp_device *device, rp_expression function)
{
    return (rp_expression){rp_copy_to_device(device, function.code, function.length, sizeof *function.code),
                           function.length};
}

void rp_lasers_create_empty(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    plasma->lasers = rp_allocate(config->laser_count, sizeof *plasma->lasers);
    for (int laser = 0; laser < config->laser_count; laser++)
        plasma->lasers[laser] = (struct rp_laser){
            .function = upload_function(plasma->run->device, config->lasers[laser].function),
            .waits = config->lasers[laser].lies_ahead,
            .front = rp_first_front(config)};
}

void rp_list_lasers(rp_plasma *plasma)
{
    for (int laser = 0; laser < plasma->config->laser_count; laser++) {
        const rp_laser_config *config = &plasma->config->lasers[laser];
        struct rp_laser *state = &plasma->lasers[laser];
        if (!config->lies_ahead)
            continue;
        rp_add_shared(plasma, (rp_shared_item){rp_format("lasers/%s/waits", config->name), &state->waits, 1,
                                               .is_integer = true});
        rp_add_shared(plasma, (rp_shared_item){rp_format("lasers/%s/front", config->name), &state->front,
                                               .count = sizeof(rp_front) / sizeof(double)});
    }
}

rp_status rp_lasers_create(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    rp_run *run = plasma->run;
    rp_lasers_create_empty(plasma);
    rp_particle_buffer particles = {.size = plasma->level.departures.size};
    for (int laser = 0; laser < config->laser_count; laser++) {
        if (config->lasers[laser].kind == RP_PULSE_TABLE)
            check_envelope(plasma, &config->lasers[laser]);
        else
            check_speed(plasma, &config->lasers[laser]);
        if (!plasma->lasers[laser].waits)
            rp_sheet_particles(plasma, &config->lasers[laser], laser, &particles);
    }
    if (particles.count)
        plasma->kernels->insert(plasma->level.pic, &particles);
    free(particles.data);
    return rp_comm_agree(run->comm, &run->error);
}

void rp_lasers_destroy(rp_plasma *plasma)
{
    rp_device *device = plasma->run->device;
    for (int laser = 0; plasma->lasers && laser < plasma->config->laser_count; laser++) {
        device->release(device, (void *)plasma->lasers[laser].function.code);
        rp_envelope_release(plasma, &plasma->lasers[laser].envelope);
    }
    free(plasma->lasers);
}

/* The front gives WarpX's step. The margin keeps rounding from putting the antenna beyond the wall. */
static bool is_reached(const rp_plasma *plasma, const rp_laser_config *laser, const rp_front *front)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const int axis = plasma->config->window.axis;
    const double margin = 1e-6 * grid->spacing[axis];
    const double position = laser->position[rp_component_along(grid->dims, axis)];
    return plasma->config->window.velocity > 0.0 ? position < fmin(front->position, grid->hi[axis] - margin)
                                                 : position > fmax(front->position, grid->lo[axis] + margin);
}

/* Where a boosted frame has it when the step ends. */
static rp_laser_config after_step(const rp_plasma *plasma, int index)
{
    const rp_plasma_config *config = plasma->config;
    const double way = config->boost.beta * RP_LIGHT_SPEED * (plasma->run->time + config->dt);
    rp_laser_config laser = config->lasers[index];
    laser.position[2] -= way;
    laser.lo[config->grid.dims - 1] -= way;
    laser.hi[config->grid.dims - 1] -= way;
    return laser;
}

void rp_inject_antennas(rp_plasma *plasma, int shift, rp_particle_buffer *arrivals)
{
    for (int index = 0; index < plasma->config->laser_count; index++) {
        struct rp_laser *state = &plasma->lasers[index];
        state->front.position -= plasma->config->boost.beta * RP_LIGHT_SPEED * plasma->config->dt;
        if (!state->waits || shift == 0)
            continue;
        const rp_laser_config laser = after_step(plasma, index);
        rp_add_layers(plasma, &state->front);
        state->waits = !is_reached(plasma, &laser, &state->front);
        if (!state->waits)
            rp_sheet_particles(plasma, &laser, index, arrivals);
    }
}

void rp_drive_antennas(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    for (int laser = 0; laser < config->laser_count; laser++) {
        rp_antenna antenna = antenna_at(config, &config->lasers[laser], plasma->run->time);
        antenna.function = plasma->lasers[laser].function;
        if (antenna.kind == RP_PULSE_TABLE)
            antenna.table = rp_envelope_pulse(plasma, laser, &plasma->lasers[laser].envelope);
        plasma->kernels->drive_antenna(plasma->level.pic, config->species_count + laser, &antenna);
    }
}
