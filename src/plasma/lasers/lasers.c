/* lasers.c: the antennas of a run, their placing, their checks and their drive. */
#include "antennas.h"

#include "rapidity/device_copies.h"

#include <stdlib.h>
#include <string.h>

/* The samples of a pulse that are checked before the run: sites along a side, and times. */
enum { CHECKED_SITES = 9, CHECKED_TIMES = 1000 };

typedef struct {
    rp_expression function; /* in device memory */
    rp_envelope envelope;
    int64_t waits;  /* 1 until a moving window reaches the antenna; else 0 */
    rp_front front; /* of the window, while the antenna waits */
} antenna_state;

typedef struct {
    antenna_state *antennas;
    rp_device_copies functions;
} lasers_state;

int rp_laser_count(const rp_plasma_config *config)
{
    const rp_lasers_config *all = rp_module_config(config, &rp_lasers_module);
    return all->count;
}

const rp_laser_config *rp_lasers_of(const rp_plasma_config *config)
{
    const rp_lasers_config *all = rp_module_config(config, &rp_lasers_module);
    return all->lasers;
}

static antenna_state *antennas_of(const rp_plasma *plasma)
{
    const lasers_state *self = rp_module_state(plasma, &rp_lasers_module);
    return self->antennas;
}

/* The antenna at a time of the run, with its function still in host memory. */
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
    fail_past_light(&plasma->run->error, RP_FAILED,
                    &rp_lasers_of(config)[species - rp_lasers_of(config)[0].species], plasma->run->time,
                    position);
}

/* How long an antenna emits: until the run ends, or the earliest time at which a window leaves it behind. */
static double active_time(const rp_plasma_config *config, const rp_laser_config *laser)
{
    const double closing = config->motion.velocity + config->boost.beta * RP_LIGHT_SPEED;
    if (!config->motion.shifts || closing == 0.0)
        return config->duration;
    const double rear = (closing > 0.0 ? config->grid.lo : config->grid.hi)[config->motion.axis];
    const double position = laser->position[rp_component_along(config->grid.dims, config->motion.axis)];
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
                rp_momentum_for_field(&antenna, rp_antenna_field(&antenna, position), 1.0, u);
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

static void create(rp_plasma *plasma)
{
    lasers_state *self = rp_module_state(plasma, &rp_lasers_module);
    const rp_plasma_config *config = plasma->config;
    self->antennas = rp_allocate(rp_laser_count(config), sizeof *self->antennas);
    self->functions.device = plasma->run->device;
    for (int laser = 0; laser < rp_laser_count(config); laser++)
        antennas_of(plasma)[laser] = (antenna_state){
            .function = rp_expression_on_device(&self->functions, rp_lasers_of(config)[laser].function),
            .waits = rp_lasers_of(config)[laser].lies_ahead,
            .front = rp_first_front(config)};
}

static void list_state(rp_plasma *plasma)
{
    for (int laser = 0; laser < rp_laser_count(plasma->config); laser++) {
        const rp_laser_config *config = &rp_lasers_of(plasma->config)[laser];
        antenna_state *state = &antennas_of(plasma)[laser];
        if (!config->lies_ahead)
            continue;
        rp_add_shared(plasma, (rp_shared_item){rp_format("lasers/%s/waits", config->name), &state->waits, 1,
                                               .is_integer = true});
        rp_add_shared(plasma, (rp_shared_item){rp_format("lasers/%s/front", config->name), &state->front,
                                               .count = sizeof(rp_front) / sizeof(double)});
    }
}

/* Checks the pulses, and puts the antennas in place. A restart gets their particles back instead. */
static void start(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    rp_particle_buffer buffer = {.size = plasma->level.departures.size};
    for (int laser = 0; laser < rp_laser_count(config); laser++) {
        if (rp_lasers_of(config)[laser].kind == RP_PULSE_TABLE)
            check_envelope(plasma, &rp_lasers_of(config)[laser]);
        else
            check_speed(plasma, &rp_lasers_of(config)[laser]);
        if (!antennas_of(plasma)[laser].waits)
            rp_sheet_particles(plasma, &rp_lasers_of(config)[laser], laser, &buffer);
    }
    if (buffer.count)
        plasma->kernels->insert(plasma->level.pic, &buffer);
    free(buffer.data);
}

static void destroy(rp_plasma *plasma)
{
    lasers_state *self = rp_module_state(plasma, &rp_lasers_module);
    for (int laser = 0; laser < rp_laser_count(plasma->config); laser++)
        rp_envelope_release(plasma, &self->antennas[laser].envelope);
    rp_release_device_copies(&self->functions);
    free(self->antennas);
}

/* Whether the window has reached an antenna. Testing the front gives the same step as WarpX, and the margin
 * keeps rounding from putting the antenna beyond the wall. */
static bool is_reached(const rp_plasma *plasma, const rp_laser_config *laser, const rp_front *front)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const int axis = plasma->config->motion.axis;
    const double margin = 1e-6 * grid->spacing[axis];
    const double position = laser->position[rp_component_along(grid->dims, axis)];
    return plasma->config->motion.velocity > 0.0 ? position < fmin(front->position, grid->hi[axis] - margin)
                                                 : position > fmax(front->position, grid->lo[axis] + margin);
}

/* The laser with its antenna where a boosted frame has it when the step ends. */
static rp_laser_config after_step(const rp_plasma *plasma, int index)
{
    const rp_plasma_config *config = plasma->config;
    const double way = config->boost.beta * RP_LIGHT_SPEED * (plasma->run->time + config->dt);
    rp_laser_config laser = rp_lasers_of(config)[index];
    laser.position[2] -= way;
    laser.lo[config->grid.dims - 1] -= way;
    laser.hi[config->grid.dims - 1] -= way;
    return laser;
}

/* Places the antennas that the window has just reached. */
static void inject(rp_plasma *plasma)
{
    for (int index = 0; plasma->config->motion.shifts && index < rp_laser_count(plasma->config); index++) {
        antenna_state *state = &antennas_of(plasma)[index];
        state->front.position -= plasma->config->boost.beta * RP_LIGHT_SPEED * plasma->config->dt;
        if (!state->waits || plasma->shift == 0)
            continue;
        const rp_laser_config laser = after_step(plasma, index);
        rp_advance_front(plasma, &state->front);
        state->waits = !is_reached(plasma, &laser, &state->front);
        if (!state->waits)
            rp_sheet_particles(plasma, &laser, index, &plasma->level.arrivals);
    }
}

/* In a boosted frame an antenna moves with the lab, whatever its particles' momenta are. */
static void prescribe_motion(rp_plasma *plasma)
{
    for (int laser = 0; rp_is_boosted(plasma->config) && laser < rp_laser_count(plasma->config); laser++) {
        rp_species_push *push = &plasma->pushes[rp_lasers_of(plasma->config)[laser].species];
        push->has_motion = true;
        push->motion.kind = RP_MOTION_ANTENNA;
    }
}

void rp_drive_antennas(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    for (int laser = 0; laser < rp_laser_count(config); laser++) {
        rp_antenna antenna = antenna_at(config, &rp_lasers_of(config)[laser], plasma->run->time);
        antenna.function = antennas_of(plasma)[laser].function;
        if (antenna.kind == RP_PULSE_TABLE)
            antenna.table = rp_envelope_pulse(plasma, laser, &antennas_of(plasma)[laser].envelope);
        const int species = rp_lasers_of(config)[laser].species;
        rp_run_particle_op(plasma, RP_OP_DRIVE_ANTENNA, species, &antenna, NULL);
    }
}

/* An antenna's plane crosses few ranks. A part of a lasy file is held twice while it is read. */
static void memory(const rp_memory_inputs *run, rp_memory_tally *tally)
{
    const rp_plasma_config *config = run->config;
    const double crossed = pow(run->ranks, 1.0 - 1.0 / config->grid.dims);
    RP_EACH_LASER(laser, config) {
        const rp_box sites = rp_sheet_of(laser, &config->grid).sites;
        const double particles =
            2.0 * (double)(sites.hi[0] - sites.lo[0]) * (double)(sites.hi[1] - sites.lo[1]);
        const double chunk =
            laser->kind == RP_PULSE_TABLE ? rp_envelope_bytes(&laser->envelope, config->grid.dims) : 0.0;
        const double bytes = chunk + particles * fmin(1.0, 2.0 / crossed) * 1.5 * run->record;
        rp_add_lasting(tally, rp_add_needs(rp_on_device(bytes), rp_on_host(bytes)));
        tally->uses_hdf5 |= laser->kind == RP_PULSE_TABLE;
    }
}

static void finish_reading(rp_config_reader *reader)
{
    rp_note_laser_differences(reader);
    rp_plan_laser_samples(reader->config);
}

const rp_plasma_module rp_lasers_module = {.keys = RP_KEY_TABLES(&rp_laser_keys),
                                           .config_size = sizeof(rp_lasers_config),
                                           .configure = {[RP_BEFORE_SCHEMES] = rp_read_lasers,
                                                         [RP_AFTER_SCHEMES] = rp_read_boosted_antennas,
                                                         [RP_AFTER_ALL] = finish_reading},
                                           .advise = rp_advise_on_lasers,
                                           .memory = memory,
                                           .forecast = rp_describe_lasers,
                                           .state_size = sizeof(lasers_state),
                                           .create = create,
                                           .start = start,
                                           .list_state = list_state,
                                           .destroy = destroy,
                                           .begin_step = rp_sample_antennas_before,
                                           .before_push = prescribe_motion,
                                           .prepare_push = rp_drive_antennas,
                                           .inject = inject,
                                           .end_step = rp_sample_antennas_after,
                                           .bound_energy = rp_bound_laser_energy};
