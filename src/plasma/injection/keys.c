/* keys.c: where a species' particles start, and how many there are. */
#include "keys.h"
#include "rapidity/settings.h"

enum { MOST_PER_CELL = 1000 * 1000 * 1000 };

/* clang-format off */
#define BOUND(name, side) {"<species>." name, RP_KEY_REAL, "m", .help = "Particles start " side " this; a missing axis is at 0."}
#define LIST(name, unit, text) {"<species>.multiple_particles_" name, RP_KEY_REALS, unit, .help = (text)}
/* clang-format on */

enum {
    STYLE,
    LATTICE,
    RANDOM,
    PROFILE,
    DENSITY,
    DENSITY_FUNCTION,
    DENSITY_FILE,
    DENSITY_MESH,
    LEAST_DENSITY,
    MOST_DENSITY,
    LOW_BOUNDS,
    HIGH_BOUNDS = LOW_BOUNDS + 3,
    SINGLE_POSITION = HIGH_BOUNDS + 3,
    SINGLE_MOMENTUM,
    SINGLE_WEIGHT,
    POSITIONS,
    MOMENTA = POSITIONS + 3,
    WEIGHTS = MOMENTA + 3,
    BEAM_FILE,
    Z_SHIFT,
    QUIET,
};
static const rp_key keys[] = {
    [STYLE] = {"<species>.injection_style", RP_KEY_CHOICE, .default_value = "none",
               .choices = "none NUniformPerCell NRandomPerCell SingleParticle MultipleParticles "
                          "gaussian_beam external_file",
               .unsupported = "NFluxPerCell", .help = "How the particles are placed."},
    [LATTICE] = {"<species>.num_particles_per_cell_each_dim", RP_KEY_INTEGERS,
                 .range = RP_BETWEEN(0, MOST_PER_CELL),
                 .help = "For NUniformPerCell: the particles in a cell, per axis."},
    [RANDOM] = {"<species>.num_particles_per_cell", RP_KEY_INTEGER, .range = RP_BETWEEN(0, MOST_PER_CELL),
                .help = "For NRandomPerCell: the particles in a cell."},
    [PROFILE] = {"<species>.profile", RP_KEY_CHOICE,
                 .choices = "constant parse_density_function read_from_file", .unsupported = "predefined",
                 .help = "How the density is given."},
    [DENSITY] = {"<species>.density", RP_KEY_REAL, "1/m^3", .range = RP_AT_LEAST(0),
                 .help = "The density of a constant profile."},
    [DENSITY_FUNCTION] = {"<species>.density_function(x,y,z)", RP_KEY_FUNCTION, "1/m^3",
                          .help = "The density for parse_density_function."},
    [DENSITY_FILE] = {"<species>.read_density_from_path", RP_KEY_TEXT,
                      .help = "For read_from_file: an openPMD file in HDF5."},
    [DENSITY_MESH] =
        {"<species>.density_mesh_name", RP_KEY_TEXT, .default_value = "density",
         .help = "For read_from_file: the mesh. One of charge density is divided by the species' charge."},
    [LEAST_DENSITY] = {"<species>.density_min", RP_KEY_REAL, "1/m^3", "2^-52", .range = RP_AT_LEAST(0),
                       .help = "No particle starts where the density is lower."},
    [MOST_DENSITY] = {"<species>.density_max", RP_KEY_REAL, "1/m^3", .range = RP_AT_LEAST(0),
                      .help = "A higher density is cut to this."},
    [LOW_BOUNDS] = BOUND("xmin", "at or above"),
    BOUND("ymin", "at or above"),
    BOUND("zmin", "at or above"),
    [HIGH_BOUNDS] = BOUND("xmax", "below"),
    BOUND("ymax", "below"),
    BOUND("zmax", "below"),
    [SINGLE_POSITION] = {"<species>.single_particle_pos", RP_KEY_REALS, "m",
                         .help = "For SingleParticle: x, y and z, in any dimension."},
    [SINGLE_MOMENTUM] = {"<species>.single_particle_u", RP_KEY_REALS,
                         .help = "For SingleParticle: the three components of gamma v / c."},
    [SINGLE_WEIGHT] = {"<species>.single_particle_weight", RP_KEY_REAL, .range = RP_AT_LEAST(0),
                       .help = "For SingleParticle: the number of physical particles."},
    [POSITIONS] = LIST("pos_x", "m", "For MultipleParticles: the x of each."),
    LIST("pos_y", "m", "For MultipleParticles: the y of each."),
    LIST("pos_z", "m", "For MultipleParticles: the z of each."),
    [MOMENTA] = LIST("ux", NULL, "For MultipleParticles: gamma v / c along x."),
    LIST("uy", NULL, "For MultipleParticles: gamma v / c along y."),
    LIST("uz", NULL, "For MultipleParticles: gamma v / c along z."),
    [WEIGHTS] = {"<species>.multiple_particles_weight", RP_KEY_REALS, .range = RP_AT_LEAST(0),
                 .help = "For MultipleParticles: the number of physical particles in each."},
    [BEAM_FILE] = {"<species>.injection_file", RP_KEY_TEXT,
                   .help = "For external_file: an openPMD file in HDF5, with one iteration."},
    [Z_SHIFT] = {"<species>.z_shift", RP_KEY_REAL, "m", "0",
                 .help = "For external_file: it is added to every z."},
    [QUIET] = {"<species>.quiet_start", RP_KEY_SWITCH, .default_value = "0",
               .help = "Rapidity's own: spread a plasma's or a beam's random positions and momenta evenly, "
                       "for less noise."},
};
const rp_key_table rp_loading_keys = RP_SOURCE_KEY_TABLE("Loading particles", keys);

enum { PROFILE_CONSTANT, PROFILE_PARSED, PROFILE_FILE };

static void read_sites_per_axis(const rp_source_reader *reader)
{
    const rp_key *key = &keys[LATTICE];
    const int dims = reader->config->grid.dims;
    int count = 0;
    const double *per_axis = rp_deck_list(RP_SOURCE_KEY(reader, key), &count);
    if (dims > 0 && count != dims) {
        rp_deck_refuse(RP_SOURCE_KEY(reader, key), "needs one value for each axis, %d in all, but has %d",
                       dims, count);
        return;
    }
    double total = 1.0;
    for (int axis = 0; axis < dims; axis++) {
        reader->source->per_cell[axis] = (int64_t)per_axis[axis];
        total *= per_axis[axis];
    }
    if (total > MOST_PER_CELL)
        rp_deck_refuse(RP_SOURCE_KEY(reader, key), "%.3g particles in a cell pass the limit of %d", total,
                       MOST_PER_CELL);
}

/* A beam is cut at the faces of a periodic axis, unless the deck sets other bounds: then it wraps. */
static void read_bounds(const rp_source_reader *reader, bool is_beam)
{
    const rp_grid *grid = &reader->config->grid;
    rp_source_spec *source = reader->source;
    for (int axis = 0; axis < 3; axis++) {
        const int along = rp_component_along(grid->dims, axis);
        const bool is_cut = is_beam && axis < grid->dims && grid->periodic[axis];
        const double lo = rp_read_real_or(RP_SOURCE_KEY(reader, &keys[LOW_BOUNDS + along]),
                                          is_cut ? grid->lo[axis] : -INFINITY);
        const double hi = rp_read_real_or(RP_SOURCE_KEY(reader, &keys[HIGH_BOUNDS + along]),
                                          is_cut ? grid->hi[axis] : INFINITY);
        source->lo[along] = lo;
        source->hi[along] = hi;
        const bool is_in_lab = along < 2 || !rp_is_boosted(reader->config);
        const bool empty = axis >= grid->dims ? lo > 0.0 || hi <= 0.0
                           : is_in_lab        ? fmax(lo, grid->lo[axis]) >= fmin(hi, grid->hi[axis])
                                              : lo >= hi;
        if (empty && !(source->continuous && axis == reader->config->motion.axis && lo < hi))
            rp_deck_note(reader->deck, "%s has no particles: its bounds along %c leave out %s.", reader->name,
                         "xyz"[along],
                         (axis < grid->dims) ? "the whole domain" : "0, where a missing axis is");
    }
}

void rp_read_profile_file(const rp_source_reader *reader, int which, const rp_key *key, const char *record,
                          const char *component)
{
    const char *path = rp_deck_text(RP_SOURCE_KEY(reader, key));
    rp_deck_name_input(RP_SOURCE_KEY(reader, key), path);
    reader->source->files[which] = (rp_profile_file){path, record, component, 0};
    reader->source->profiles[which].key = rp_deck_where(RP_SOURCE_KEY(reader, key));
    const int dims = reader->config->grid.dims;
    if (dims == 0 || !rp_deck_is_valid(RP_SOURCE_KEY(reader, key)))
        return;
    rp_mesh_info info = {0};
    rp_error error = {0};
    rp_mesh_file_close(rp_mesh_file_open(path, record, component, dims, &info, &error));
    reader->source->files[which].version = info.version;
    if (error.status != RP_OK && (reader->source->continuous || !reader->config->may_restart))
        rp_deck_refuse(RP_SOURCE_KEY(reader, key), "%s", error.message);
}

static void read_randomness(const rp_source_reader *reader)
{
    rp_source_spec *source = reader->source;
    rp_read_momenta(reader);
    source->is_quiet = (source->type->is_random || source->distribution != RP_COLD) &&
                       rp_deck_switch(RP_SOURCE_KEY(reader, &keys[QUIET]));
}

static void read_plasma(const rp_source_reader *reader)
{
    rp_source_spec *source = reader->source;
    const int profile = rp_read_choice(RP_SOURCE_KEY(reader, &keys[PROFILE]));
    if (profile == PROFILE_CONSTANT)
        source->profiles[RP_DENSITY] = rp_read_constant(RP_SOURCE_KEY(reader, &keys[DENSITY]));
    else if (profile == PROFILE_PARSED)
        source->profiles[RP_DENSITY] = rp_read_function(RP_SOURCE_KEY(reader, &keys[DENSITY_FUNCTION]));
    else if (profile == PROFILE_FILE)
        rp_read_profile_file(reader, RP_DENSITY, &keys[DENSITY_FILE],
                             rp_deck_text(RP_SOURCE_KEY(reader, &keys[DENSITY_MESH])), NULL);
    source->density_min = rp_deck_real(RP_SOURCE_KEY(reader, &keys[LEAST_DENSITY]));
    source->density_max = rp_read_real_or(RP_SOURCE_KEY(reader, &keys[MOST_DENSITY]), INFINITY);
    read_bounds(reader, false);
    read_randomness(reader);
    const rp_profile *mean = &source->profiles[RP_MEAN];
    source->stretch = rp_stretch_of(reader->config->boost, rp_rest_energy(reader->species->massless),
                                    (double[]){mean[0].constant, mean[1].constant, mean[2].constant});
    if (source->per_cell[0] == 0 || source->per_cell[1] == 0 || source->per_cell[2] == 0)
        source->type = NULL;
}

/* As in WarpX: a missing axis is ignored, a periodic one wraps, and the species' bounds do not apply. */
static void note_lost(const rp_source_reader *reader)
{
    const rp_grid *grid = &reader->config->grid;
    int outside = 0;
    for (int64_t i = 0; i < reader->source->listed; i++) {
        bool inside = true;
        for (int axis = 0; axis < grid->dims; axis++) {
            const double x = reader->source->position[rp_component_along(grid->dims, axis)][i];
            inside = inside && (grid->periodic[axis] || (x >= grid->lo[axis] && x < grid->hi[axis]));
        }
        outside += !inside;
    }
    if (outside > 0 && !rp_is_boosted(reader->config))
        rp_deck_note(reader->deck, "%s loses %d of its listed particles, which start beyond a wall.",
                     reader->name, outside);
}

static void read_single(const rp_source_reader *reader)
{
    rp_source_spec *source = reader->source;
    double *values = rp_deck_array(reader->deck, 7, sizeof *values);
    rp_deck_reals(RP_SOURCE_KEY(reader, &keys[SINGLE_POSITION]), 3, values);
    rp_deck_reals(RP_SOURCE_KEY(reader, &keys[SINGLE_MOMENTUM]), 3, values + 3);
    values[6] = rp_deck_real(RP_SOURCE_KEY(reader, &keys[SINGLE_WEIGHT]));
    source->listed = 1;
    for (int along = 0; along < 3; along++) {
        source->position[along] = values + along;
        source->u[along] = values + 3 + along;
    }
    source->weight = values + 6;
    note_lost(reader);
}

static void read_multiple(const rp_source_reader *reader)
{
    enum { LISTS = WEIGHTS + 1 - POSITIONS };
    rp_source_spec *source = reader->source;
    double *lists[LISTS];
    int counts[LISTS];
    bool sound = true;
    for (int i = 0; i < LISTS; i++) {
        lists[i] = rp_deck_list(RP_SOURCE_KEY(reader, &keys[POSITIONS + i]), &counts[i]);
        sound = sound && rp_deck_is_valid(RP_SOURCE_KEY(reader, &keys[POSITIONS + i]));
    }
    for (int i = 1; sound && i < LISTS; i++) {
        sound = counts[i] == counts[0];
        if (!sound)
            rp_deck_refuse(RP_SOURCE_KEY(reader, &keys[POSITIONS + i]),
                           "has %d values, but %s.multiple_particles_pos_x has %d", counts[i],
                           rp_prefix_of(reader, &keys[POSITIONS]), counts[0]);
    }
    source->listed = sound ? counts[0] : 0;
    for (int along = 0; along < 3; along++) {
        source->position[along] = lists[along];
        source->u[along] = lists[MOMENTA - POSITIONS + along];
    }
    source->weight = lists[WEIGHTS - POSITIONS];
    note_lost(reader);
}

static void inspect_beam_file(const rp_source_reader *reader, rp_beam_info *known)
{
    const rp_key *key = &keys[BEAM_FILE];
    const int dims = reader->config->grid.dims;
    reader->source->path = rp_deck_text(RP_SOURCE_KEY(reader, key));
    rp_deck_name_input(RP_SOURCE_KEY(reader, key), reader->source->path);
    /* What a file that cannot be read might have given is not asked for as well. */
    rp_beam_info info = {.charge = 1.0, .mass = 1.0}, found;
    if (dims > 0 && rp_deck_is_valid(RP_SOURCE_KEY(reader, key))) {
        rp_error error = {0};
        rp_beam_file *file =
            rp_beam_file_open(reader->source->path, reader->species->name, dims, &found, &error);
        if (file)
            info = found;
        else if (!reader->config->may_restart || !rp_has_charge_and_mass(reader->deck, reader->species->name))
            rp_deck_refuse(RP_SOURCE_KEY(reader, key), "%s", error.message);
        rp_beam_file_close(file);
    }
    reader->source->listed = info.count;
    known->charge = isfinite(info.charge) ? info.charge : known->charge;
    known->mass = isfinite(info.mass) && info.mass > 0.0 ? info.mass : known->mass;
}

bool rp_has_own_source(rp_deck *deck, const char *species)
{
    return rp_deck_has(deck, &keys[STYLE], species);
}

static void read_nothing(const rp_source_reader *reader)
{
    if (!rp_deck_has(RP_SOURCE_KEY(reader, &keys[STYLE])))
        rp_deck_note(reader->deck, "%s has no particles: %s.injection_style is not set.", reader->name,
                     reader->name);
    reader->source->type = NULL;
}

static void read_lattice(const rp_source_reader *reader)
{
    read_sites_per_axis(reader);
    read_plasma(reader);
}

static void read_random(const rp_source_reader *reader)
{
    reader->source->per_cell[0] = rp_deck_integer(RP_SOURCE_KEY(reader, &keys[RANDOM]));
    read_plasma(reader);
}

static void read_beam(const rp_source_reader *reader)
{
    read_bounds(reader, true);
    read_randomness(reader);
    rp_read_beam(reader);
}

static void read_file(const rp_source_reader *reader)
{
    read_bounds(reader, true);
    reader->source->z_shift = rp_deck_real(RP_SOURCE_KEY(reader, &keys[Z_SHIFT]));
}

/* In the order of the choices of injection_style. */
static const rp_source_type types[] = {
    {read_nothing, .count_key = STYLE},
    {read_lattice, LATTICE, .fills_cells = true},
    {read_random, RANDOM, .fills_cells = true, .is_random = true},
    {read_single, SINGLE_POSITION, .make = rp_make_deck_particles},
    {read_multiple, POSITIONS, .make = rp_make_deck_particles},
    {read_beam, STYLE, .is_random = true, .is_gaussian_beam = true, .make = rp_make_beam_particles},
    {read_file, .count_key = BEAM_FILE},
};

void rp_read_source_style(const rp_source_reader *reader, rp_beam_info *known)
{
    const rp_source_type *type = &types[rp_deck_choice(RP_SOURCE_KEY(reader, &keys[STYLE]))];
    *reader->source =
        (rp_source_spec){.type = type,
                         .prefix = rp_prefix_of(reader, &keys[type->count_key]),
                         .count_key = rp_deck_where(RP_SOURCE_KEY(reader, &keys[type->count_key])),
                         .stretch = 1.0,
                         .per_cell = {1, 1, 1},
                         .lo = {-INFINITY, -INFINITY, -INFINITY},
                         .hi = {INFINITY, INFINITY, INFINITY}};
    if (type->count_key == BEAM_FILE)
        inspect_beam_file(reader, known);
}
