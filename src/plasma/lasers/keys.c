/* keys.c: the antennas, and the pulses that they emit. */
#include "antennas.h"
#include "rapidity/settings.h"

#include <float.h>
#include <string.h>

enum {
    NAMES,
    POSITION,
    DIRECTION,
    POLARISATION,
    LO,
    HI,
    INJECTED,
    WAVELENGTH,
    PEAK_FIELD,
    A0,
    PROFILE,
    WAIST,
    DURATION,
    PEAK_TIME,
    FOCUS,
    PHASE,
    ZETA,
    BETA,
    PHI2,
    CHIRP_DIRECTION,
    FUNCTION,
    FILE_NAME,
    DELAY,
    CHUNK,
    IS_EXACT,
};
static const rp_key keys[] = {
    [NAMES] = {"lasers.names", RP_KEY_NAMES, .help = "The lasers, named with letters, digits and _."},
    [POSITION] = {"<laser>.position", RP_KEY_REALS, "m",
                  .help = "The point (x, y, z) of the antenna's plane that lies on the beam's axis."},
    [DIRECTION] = {"<laser>.direction", RP_KEY_REALS,
                   .help = "The normal of the plane, along which the pulse travels."},
    [POLARISATION] = {"<laser>.polarization", RP_KEY_REALS,
                      .help = "The direction of the electric field, within the plane."},
    [LO] = {"<laser>.prob_lo", RP_KEY_REALS, "m",
            .help = "The low corner of a box to which the antenna is cut, per grid axis."},
    [HI] = {"<laser>.prob_hi", RP_KEY_REALS, "m", .help = "The high corner of that region."},
    [INJECTED] = {"<laser>.do_continuous_injection", RP_KEY_SWITCH, .default_value = "0",
                  .help = "An antenna ahead of the moving window starts to emit when that reaches it."},
    [WAVELENGTH] = {"<laser>.wavelength", RP_KEY_REAL, "m", .range = RP_POSITIVE, .defines_prefix = true,
                    .help = "The central wavelength in vacuum."},
    [PEAK_FIELD] = {"<laser>.e_max", RP_KEY_REAL, "V/m", .range = RP_AT_LEAST(0),
                    .help = "A Gaussian's field at its focus, or about the peak of another profile; 0 "
                            "switches the laser off."},
    [A0] = {"<laser>.a0", RP_KEY_REAL, .range = RP_AT_LEAST(0),
            .help = "The peak field in units of m_e omega c / q_e, in place of e_max."},
    [PROFILE] = {"<laser>.profile", RP_KEY_CHOICE, .choices = "gaussian parse_field_function from_file",
                 .help = "What gives the field in the antenna's plane."},
    [WAIST] = {"<laser>.profile_waist", RP_KEY_REAL, "m", .range = RP_POSITIVE,
               .help = "The radius at which the field at the focus falls to 1/e."},
    [DURATION] = {"<laser>.profile_duration", RP_KEY_REAL, "s", .range = RP_POSITIVE,
                  .help = "The time in which the field falls from its peak to 1/e."},
    [PEAK_TIME] = {"<laser>.profile_t_peak", RP_KEY_REAL, "s", .help = "When the peak leaves the antenna."},
    [FOCUS] = {"<laser>.profile_focal_distance", RP_KEY_REAL, "m",
               .help = "The distance from the antenna to the focus; negative for a beam that diverges."},
    [PHASE] = {"<laser>.phi0", RP_KEY_REAL, "rad", "0", .help = "The carrier's phase at the peak."},
    [ZETA] = {"<laser>.zeta", RP_KEY_REAL, "m s", "0", .help = "The spatial chirp at the focus."},
    [BETA] = {"<laser>.beta", RP_KEY_REAL, "s", "0", .help = "The angular dispersion at the focus."},
    [PHI2] = {"<laser>.phi2", RP_KEY_REAL, "s^2", "0", .help = "The group-delay dispersion at the focus."},
    [CHIRP_DIRECTION] = {"<laser>.stc_direction", RP_KEY_REALS,
                         .help = "The direction of zeta and beta in 3D, if not the polarization."},
    [FUNCTION] = {"<laser>.field_function(X,Y,t)", RP_KEY_FUNCTION, "V/m",
                  .help = "The field, with its oscillation, at the coordinates X and Y in the plane."},
    [FILE_NAME] = {"<laser>.lasy_file_name", RP_KEY_TEXT,
                   .help = "An openPMD file in HDF5 with the envelope of the field, as lasy writes it."},
    [DELAY] = {"<laser>.delay", RP_KEY_REAL, "s", "0", .help = "When the file's first time is emitted."},
    [IS_EXACT] = {"rapidity.exact_boosted_antennas", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
                  .reason =
                      "the current of a boosted antenna would not match its motion, against Gauss's law",
                  .help =
                      "In a boosted frame, the momenta of an antenna's particles match their velocity. In "
                      "WarpX they are off by up to 1e-3."},
    [CHUNK] = {"<laser>.time_chunk_size", RP_KEY_INTEGER, .range = RP_AT_LEAST(2),
               .help = "How many of the file's times a rank holds at once; by default 64 MiB of them."},
};
const rp_key_table rp_laser_keys = RP_KEY_TABLE("Lasers", keys);

/* Unit vectors count as perpendicular if their cosine is below this. */
static const double angle_tolerance = 1e-12;
/* The relative difference between a file's wavelength and the deck's above which there is a note. */
static const double wavelength_tolerance = 1e-4;
/* With fewer cells to a wavelength, the default filter alone takes 15% off the field. */
static const double least_resolution = 8.0;

/* Returns false if the key is faulty. */
static bool read_unit_vector(rp_deck *deck, const rp_key *key, const char *name, double unit[3])
{
    if (!rp_deck_reals(deck, key, name, 3, unit))
        return false;
    const double scale = 1.0 / sqrt(rp_dot3(unit, unit));
    if (!isnormal(scale))
        return rp_deck_refuse(deck, key, name,
                              "gives no direction, since its length is zero or out of range");
    for (int c = 0; c < 3; c++)
        unit[c] *= scale;
    return true;
}

static void read_vector_in_plane(rp_deck *deck, const rp_key *key, const rp_laser_config *laser,
                                 double unit[3])
{
    if (read_unit_vector(deck, key, laser->name, unit) &&
        rp_deck_is_valid(deck, &keys[DIRECTION], laser->name) &&
        fabs(rp_dot3(unit, laser->direction)) > angle_tolerance)
        rp_deck_refuse(deck, key, laser->name, "must be perpendicular to %s.direction", laser->name);
}

static void read_plane(rp_deck *deck, int dims, rp_laser_config *laser)
{
    const double *normal = laser->direction;
    rp_deck_reals(deck, &keys[POSITION], laser->name, 3, laser->position);
    if (read_unit_vector(deck, &keys[DIRECTION], laser->name, laser->direction) &&
        ((dims == 2 && normal[1] != 0.0) || (dims == 1 && (normal[0] != 0.0 || normal[1] != 0.0))))
        rp_deck_refuse(deck, &keys[DIRECTION], laser->name, "must lie %s",
                       dims == 1 ? "along z in 1D" : "in the plane of x and z in 2D");
    read_vector_in_plane(deck, &keys[POLARISATION], laser, laser->polarisation);
    if (dims == 3) {
        memcpy(laser->across[0], laser->polarisation, sizeof laser->polarisation);
        rp_cross_of(normal, laser->polarisation, laser->across[1]);
    } else if (dims == 2) {
        rp_cross_of((const double[]){0.0, 1.0, 0.0}, normal, laser->across[0]);
    }
}

static void read_bounds(rp_deck *deck, int dims, rp_laser_config *laser)
{
    for (int axis = 0; axis < 3; axis++) {
        laser->lo[axis] = -INFINITY;
        laser->hi[axis] = INFINITY;
    }
    if (rp_deck_has(deck, &keys[LO], laser->name))
        rp_deck_reals(deck, &keys[LO], laser->name, dims, laser->lo);
    if (rp_deck_has(deck, &keys[HI], laser->name))
        rp_deck_reals(deck, &keys[HI], laser->name, dims, laser->hi);
    if (!(laser->lo[0] < laser->hi[0] && laser->lo[1] < laser->hi[1] && laser->lo[2] < laser->hi[2]))
        rp_deck_refuse(deck, &keys[HI], laser->name, "must be above %s.prob_lo along each axis", laser->name);
}

/* Returns false if the laser is switched off. */
static bool read_strength(rp_deck *deck, rp_laser_config *laser)
{
    const bool has_a0 = rp_deck_has(deck, &keys[A0], laser->name);
    const rp_key *key = &keys[has_a0 ? A0 : PEAK_FIELD];
    if (has_a0 && rp_deck_has(deck, &keys[PEAK_FIELD], laser->name)) {
        rp_deck_real(deck, &keys[PEAK_FIELD], laser->name);
        rp_deck_refuse(deck, key, laser->name, "give either this or %s.e_max, not both", laser->name);
    }
    laser->peak_field = rp_deck_real(deck, key, laser->name);
    laser->peak_key = rp_deck_where(deck, key, laser->name);
    if (laser->peak_field == 0.0 && rp_deck_is_valid(deck, key, laser->name))
        return false;
    laser->wavelength = rp_deck_real(deck, &keys[WAVELENGTH], laser->name);
    const double omega = 2.0 * RP_PI * RP_LIGHT_SPEED / laser->wavelength;
    if (has_a0)
        laser->peak_field *= RP_ELECTRON_MASS * omega * RP_LIGHT_SPEED / RP_ELEMENTARY_CHARGE;
    return true;
}

/* WarpX keeps only the angle to the polarisation, and so mirrors a direction that points towards -Y. */
static void read_chirp_axis(rp_deck *deck, rp_laser_config *laser)
{
    double unit[3] = {0.0, 0.0, 0.0};
    read_vector_in_plane(deck, &keys[CHIRP_DIRECTION], laser, unit);
    const double along_y = rp_dot3(unit, laser->across[1]);
    laser->gaussian.chirp_axis[0] = rp_dot3(unit, laser->across[0]);
    laser->gaussian.chirp_axis[1] = fabs(along_y);
    if (along_y < -angle_tolerance)
        rp_deck_note(deck, "%s.stc_direction is mirrored in the polarization's axis, as in WarpX",
                     laser->name);
}

static void read_gaussian(rp_deck *deck, int dims, rp_laser_config *laser)
{
    const char *name = laser->name;
    rp_gaussian_config *pulse = &laser->gaussian;
    pulse->waist = rp_deck_real(deck, &keys[WAIST], name);
    pulse->duration = rp_deck_real(deck, &keys[DURATION], name);
    pulse->peak_time = rp_deck_real(deck, &keys[PEAK_TIME], name);
    pulse->focal_distance = rp_deck_real(deck, &keys[FOCUS], name);
    pulse->phase = rp_deck_real(deck, &keys[PHASE], name);
    pulse->spatial_chirp = rp_deck_real(deck, &keys[ZETA], name);
    pulse->angular_dispersion = rp_deck_real(deck, &keys[BETA], name);
    pulse->temporal_chirp = rp_deck_real(deck, &keys[PHI2], name);
    pulse->chirp_axis[0] = 1.0;
    const bool couples = pulse->spatial_chirp != 0.0 || pulse->angular_dispersion != 0.0;
    if (dims == 3 && couples && rp_deck_has(deck, &keys[CHIRP_DIRECTION], name))
        read_chirp_axis(deck, laser);
}

static void read_envelope(rp_deck *deck, rp_laser_config *laser)
{
    const char *name = laser->name, *path = rp_deck_text(deck, &keys[FILE_NAME], name);
    rp_envelope_config *envelope = &laser->envelope;
    rp_deck_name_input(deck, &keys[FILE_NAME], name, path);
    envelope->key = rp_deck_where(deck, &keys[FILE_NAME], name);
    envelope->delay = rp_deck_real(deck, &keys[DELAY], name);
    if (rp_deck_has(deck, &keys[CHUNK], name))
        envelope->chunk_length = rp_deck_integer(deck, &keys[CHUNK], name);
    if (!rp_deck_is_valid(deck, &keys[FILE_NAME], name))
        return;
    rp_error error = {0};
    if (rp_lasy_describe(path, &envelope->file, &error) != RP_OK) {
        rp_deck_refuse(deck, &keys[FILE_NAME], name, "%s", error.message);
        return;
    }
    const double wavelength = 2.0 * RP_PI * RP_LIGHT_SPEED / envelope->file.angular_frequency;
    if (isfinite(wavelength) && fabs(wavelength / laser->wavelength - 1.0) > wavelength_tolerance)
        rp_deck_note(deck, "%s was made for a wavelength of %g m, but %s.wavelength = %g m sets the carrier",
                     path, wavelength, name, laser->wavelength);
}

static void read_pulse(rp_deck *deck, int dims, rp_laser_config *laser)
{
    const int kind = rp_read_choice(deck, &keys[PROFILE], laser->name);
    laser->kind = kind < 0 ? RP_PULSE_GAUSSIAN : (rp_pulse_kind)kind;
    if (kind == RP_PULSE_GAUSSIAN)
        read_gaussian(deck, dims, laser);
    else if (kind == RP_PULSE_FUNCTION)
        laser->function = rp_deck_function(deck, &keys[FUNCTION], laser->name);
    else if (kind == RP_PULSE_TABLE)
        read_envelope(deck, laser);
}

/* Whether the plane passes through the part of the domain that is within the antenna's bounds. */
static bool crosses_domain(const rp_laser_config *laser, const rp_grid *grid)
{
    double nearest = 0.0, farthest = 0.0;
    for (int axis = 0; axis < grid->dims; axis++) {
        const int c = rp_component_along(grid->dims, axis);
        const double lo = fmax(laser->lo[axis], grid->lo[axis]) - laser->position[c];
        const double hi = fmin(laser->hi[axis], grid->hi[axis]) - laser->position[c];
        if (lo >= hi)
            return false;
        nearest += fmin(laser->direction[c] * lo, laser->direction[c] * hi);
        farthest += fmax(laser->direction[c] * lo, laser->direction[c] * hi);
    }
    return nearest < 0.0 && farthest > 0.0;
}

/* Whether the window will reach a plane that the domain does not hold at first. */
static bool lies_ahead(rp_deck *deck, const rp_laser_config *laser, const rp_plasma_config *config)
{
    if (!config->motion.shifts || !rp_deck_switch(deck, &keys[INJECTED], laser->name))
        return false;
    const int c = rp_component_along(config->grid.dims, config->motion.axis);
    if (fabs(laser->direction[c]) < 1.0 - angle_tolerance)
        return rp_deck_refuse(deck, &keys[INJECTED], laser->name,
                              "needs %s.direction along the window's axis", laser->name);
    rp_grid swept = config->grid;
    if (config->motion.velocity > 0.0)
        swept.hi[config->motion.axis] = DBL_MAX;
    else if (config->motion.velocity < 0.0)
        swept.lo[config->motion.axis] = -DBL_MAX;
    return crosses_domain(laser, &swept);
}

static void boost_antenna(rp_deck *deck, const rp_plasma_config *config, rp_laser_config *laser)
{
    if (laser->direction[2] < 1.0 - angle_tolerance)
        rp_deck_refuse(deck, &keys[DIRECTION], laser->name, "must be 0 0 1 in a boosted frame");
    laser->position[2] /= config->boost.gamma;
    laser->lo[config->grid.dims - 1] /= config->boost.gamma;
    laser->hi[config->grid.dims - 1] /= config->boost.gamma;
}

/* Returns false if the laser emits nothing. */
static bool read_laser(rp_deck *deck, const rp_plasma_config *config, bool grid_known, rp_laser_config *laser)
{
    const int errors = rp_deck_error_count(deck);
    if (!read_strength(deck, laser))
        return false;
    read_plane(deck, config->grid.dims, laser);
    read_bounds(deck, config->grid.dims, laser);
    read_pulse(deck, config->grid.dims, laser);
    if (!grid_known || rp_deck_error_count(deck) > errors)
        return true;
    if (rp_is_boosted(config))
        boost_antenna(deck, config, laser);
    const bool inside = crosses_domain(laser, &config->grid);
    laser->lies_ahead = !inside && lies_ahead(deck, laser, config);
    const bool emits = inside || laser->lies_ahead;
    const double cells = rp_cells_per_wavelength(config, laser);
    if (!emits)
        rp_deck_note(deck, "the antenna of %s is not inside the domain, so it emits nothing", laser->name);
    else if (cells < least_resolution - 0.05)
        rp_deck_note(deck, "a wavelength of %s spans only %.2g cells, so its pulse will be too weak and slow",
                     laser->name, cells);
    return emits;
}

/* An infinite mass keeps the fields from acting on the particles. */
static int add_antenna(rp_config_reader *reader, const char *name)
{
    return rp_add_species(reader, (rp_species_config){name, .charge = 1.0, .mass = INFINITY, .pushed = true,
                                                      .deposits = true, .group = "antennas",
                                                      .report_fault = rp_report_antenna_fault,
                                                      .find_peak = rp_find_pulse_peak});
}

void rp_read_lasers(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
    rp_lasers_config *all = rp_module_config(config, &rp_lasers_module);
    int count = 0;
    const char **names = rp_read_prefixes(deck, &keys[NAMES], "<laser>", "_", &count);
    if (count > 0 && !rp_is_electromagnetic(config))
        rp_deck_refuse(deck, &keys[NAMES], NULL, "an antenna needs a solver of Maxwell's equations");
    all->lasers = rp_deck_array(deck, count, sizeof *all->lasers);
    for (int i = 0; i < count; i++) {
        rp_laser_config laser = {.name = names[i]};
        if (!read_laser(deck, config, reader->grid_known, &laser))
            continue;
        laser.species = add_antenna(reader, names[i]);
        all->lasers[all->count++] = laser;
    }
    if (all->count > 0)
        snprintf(reader->features, sizeof reader->features, "%d laser%s, ", all->count,
                 all->count > 1 ? "s" : "");
}

/* An antenna's particles have a net charge only where they oscillate along an axis of the grid. */
void rp_read_boosted_antennas(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
    const rp_lasers_config *all = rp_module_config(config, &rp_lasers_module);
    if (!rp_is_boosted(config) || config->deposit != RP_DEPOSIT_ESIRKEPOV || config->grid.dims < 2)
        return;
    for (rp_laser_config *laser = all->lasers; laser < all->lasers + all->count; laser++)
        if (config->grid.dims == 3 || laser->polarisation[0] != 0.0)
            laser->is_exact = rp_read_safe_switch(deck, &keys[IS_EXACT], NULL);
}

static void note_differences(rp_deck *deck, const rp_plasma_config *config, const rp_laser_config *laser)
{
    const rp_grid *grid = &config->grid;
    bool passes_periodic_face = false;
    for (int axis = 0; axis < grid->dims; axis++)
        passes_periodic_face =
            passes_periodic_face ||
            (grid->periodic[axis] && ((isfinite(laser->lo[axis]) && laser->lo[axis] < grid->lo[axis]) ||
                                      (isfinite(laser->hi[axis]) && laser->hi[axis] > grid->hi[axis])));
    rp_note_difference(deck, passes_periodic_face, "an antenna ends at a periodic face");
    rp_note_difference(deck, laser->lies_ahead,
                       "an antenna that the window reaches keeps its prob_lo and prob_hi");
    rp_note_difference(deck, laser->kind == RP_PULSE_TABLE,
                       laser->envelope.file.cylindrical
                           ? "a laser file's units are applied, and it emits on its axis too"
                           : "a laser file's units are applied");
}

void rp_note_laser_differences(rp_config_reader *reader)
{
    RP_EACH_LASER(laser, reader->config)
        note_differences(reader->deck, reader->config, laser);
}
