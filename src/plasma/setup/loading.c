/* loading.c: where a species' particles start, and how many there are. */
#include "setup.h"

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
};
static const rp_key keys[] = {
    [STYLE] = {"<species>.injection_style", RP_KEY_CHOICE, .fallback = "none",
               .choices = "none NUniformPerCell NRandomPerCell SingleParticle MultipleParticles",
               .lacking = "gaussian_beam NFluxPerCell external_file",
               .help = "How the particles are placed."},
    [LATTICE] = {"<species>.num_particles_per_cell_each_dim", RP_KEY_INTEGERS,
                 .range = RP_BETWEEN(0, MOST_PER_CELL),
                 .help = "For NUniformPerCell: the particles in a cell, per axis."},
    [RANDOM] = {"<species>.num_particles_per_cell", RP_KEY_INTEGER, .range = RP_BETWEEN(0, MOST_PER_CELL),
                .help = "For NRandomPerCell: the particles in a cell."},
    [PROFILE] = {"<species>.profile", RP_KEY_CHOICE, .choices = "constant parse_density_function",
                 .lacking = "read_from_file predefined", .help = "How the density is given."},
    [DENSITY] = {"<species>.density", RP_KEY_REAL, "1/m^3", .range = RP_AT_LEAST(0),
                 .help = "The density of a constant profile."},
    [DENSITY_FUNCTION] = {"<species>.density_function(x,y,z)", RP_KEY_FUNCTION, "1/m^3",
                          .help = "The density for parse_density_function."},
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
};
const rp_key_table rp_loading_keys = RP_KEY_TABLE("Loading particles", keys);

enum { STYLE_NONE, STYLE_LATTICE, STYLE_RANDOM, STYLE_SINGLE, STYLE_MULTIPLE };
enum { PROFILE_CONSTANT, PROFILE_PARSED };

static double optional(rp_deck *deck, const rp_key *key, const char *name, double otherwise)
{
    return rp_deck_has(deck, key, name) ? rp_deck_real(deck, key, name) : otherwise;
}

static void read_lattice(rp_deck *deck, int dims, const char *name, rp_source_config *source)
{
    const rp_key *key = &keys[LATTICE];
    int count = 0;
    const double *per_axis = rp_deck_list(deck, key, name, &count);
    if (dims > 0 && count != dims) {
        rp_deck_refuse(deck, key, name, "needs one value for each axis, %d in all, but has %d", dims, count);
        return;
    }
    double total = 1.0;
    for (int axis = 0; axis < dims; axis++) {
        source->per_cell[axis] = (int64_t)per_axis[axis];
        total *= per_axis[axis];
    }
    if (total > MOST_PER_CELL)
        rp_deck_refuse(deck, key, name, "%.3g particles in a cell pass the limit of %d", total,
                       MOST_PER_CELL);
}

static void read_bounds(rp_deck *deck, const rp_grid *grid, const char *name, rp_source_config *source)
{
    for (int axis = 0; axis < 3; axis++) {
        const int along = rp_component_along(grid->dims, axis);
        const double lo = source->lo[along] = optional(deck, &keys[LOW_BOUNDS + along], name, -INFINITY);
        const double hi = source->hi[along] = optional(deck, &keys[HIGH_BOUNDS + along], name, INFINITY);
        const bool empty =
            axis < grid->dims ? fmax(lo, grid->lo[axis]) >= fmin(hi, grid->hi[axis]) : lo > 0.0 || hi <= 0.0;
        if (empty)
            rp_deck_note(deck, "%s has no particles: its bounds along %c leave out %s.", name, "xyz"[along],
                         axis < grid -> dims ? "the whole domain" : "0, where a missing axis is");
    }
}

static void read_plasma(rp_deck *deck, const rp_grid *grid, const char *name, rp_source_config *source)
{
    const int profile = rp_read_choice(deck, &keys[PROFILE], name);
    if (profile == PROFILE_CONSTANT)
        source->density = rp_read_constant(deck, &keys[DENSITY], name);
    else if (profile == PROFILE_PARSED)
        source->density = rp_read_function(deck, &keys[DENSITY_FUNCTION], name);
    source->density_min = rp_deck_real(deck, &keys[LEAST_DENSITY], name);
    source->density_max = optional(deck, &keys[MOST_DENSITY], name, INFINITY);
    read_bounds(deck, grid, name, source);
    rp_read_momenta(deck, name, source);
    if (source->per_cell[0] == 0 || source->per_cell[1] == 0 || source->per_cell[2] == 0)
        source->loading = RP_LOAD_NOTHING;
}

static double wrapped(double position, double lo, double hi)
{
    if (position >= lo && position < hi)
        return position;
    const double rest = fmod(position - lo, hi - lo);
    const double image = lo + (rest < 0.0 ? rest + (hi - lo) : rest);
    return image < hi ? image : lo;
}

/* As in WarpX: a missing axis is ignored, a periodic one wraps, and the species' bounds do not apply. */
static void place_listed(rp_deck *deck, const rp_grid *grid, const char *name, double *const position[3],
                         rp_source_config *source)
{
    int outside = 0;
    for (int64_t i = 0; i < source->listed; i++) {
        bool inside = true;
        for (int axis = 0; axis < 3; axis++) {
            double *x = &position[rp_component_along(grid->dims, axis)][i];
            if (grid->periodic[axis])
                *x = axis < grid->dims ? wrapped(*x, grid->lo[axis], grid->hi[axis]) : 0.0;
            else
                inside = inside && *x >= grid->lo[axis] && *x < grid->hi[axis];
        }
        outside += !inside;
    }
    if (outside > 0)
        rp_deck_note(deck, "%s loses %d of its listed particles, which start beyond a wall.", name, outside);
    for (int along = 0; along < 3; along++)
        source->position[along] = position[along];
}

static void read_single(rp_deck *deck, const rp_grid *grid, const char *name, rp_source_config *source)
{
    double *values = rp_deck_keep(deck, rp_allocate(7, sizeof *values));
    rp_deck_reals(deck, &keys[SINGLE_POSITION], name, 3, values);
    rp_deck_reals(deck, &keys[SINGLE_MOMENTUM], name, 3, values + 3);
    values[6] = rp_deck_real(deck, &keys[SINGLE_WEIGHT], name);
    source->listed = 1;
    for (int along = 0; along < 3; along++)
        source->u[along] = values + 3 + along;
    source->weight = values + 6;
    place_listed(deck, grid, name, (double *const[]){values, values + 1, values + 2}, source);
}

static void read_multiple(rp_deck *deck, const rp_grid *grid, const char *name, rp_source_config *source)
{
    enum { LISTS = WEIGHTS + 1 - POSITIONS };
    double *lists[LISTS];
    int counts[LISTS];
    bool sound = true;
    for (int i = 0; i < LISTS; i++) {
        lists[i] = rp_deck_list(deck, &keys[POSITIONS + i], name, &counts[i]);
        sound = sound && rp_deck_is_sound(deck, &keys[POSITIONS + i], name);
    }
    for (int i = 1; sound && i < LISTS; i++) {
        sound = counts[i] == counts[0];
        if (!sound)
            rp_deck_refuse(deck, &keys[POSITIONS + i], name,
                           "has %d values, but %s.multiple_particles_pos_x has %d", counts[i], name,
                           counts[0]);
    }
    source->listed = sound ? counts[0] : 0;
    for (int along = 0; along < 3; along++)
        source->u[along] = lists[MOMENTA - POSITIONS + along];
    source->weight = lists[WEIGHTS - POSITIONS];
    place_listed(deck, grid, name, lists, source);
}

void rp_read_loading(rp_deck *deck, const rp_grid *grid, rp_species_config *species)
{
    static const struct {
        rp_loading loading;
        int count_key;
    } styles[] = {[STYLE_NONE] = {RP_LOAD_NOTHING, STYLE},
                  [STYLE_LATTICE] = {RP_LOAD_LATTICE, LATTICE},
                  [STYLE_RANDOM] = {RP_LOAD_RANDOM, RANDOM},
                  [STYLE_SINGLE] = {RP_LOAD_LIST, SINGLE_POSITION},
                  [STYLE_MULTIPLE] = {RP_LOAD_LIST, POSITIONS}};
    const char *name = species->name;
    const int style = rp_deck_choice(deck, &keys[STYLE], name);
    rp_source_config *source = &species->source;
    *source = (rp_source_config){.loading = styles[style].loading,
                                 .count_key = rp_deck_where(deck, &keys[styles[style].count_key], name),
                                 .per_cell = {1, 1, 1},
                                 .lo = {-INFINITY, -INFINITY, -INFINITY},
                                 .hi = {INFINITY, INFINITY, INFINITY}};
    if (style == STYLE_LATTICE) {
        read_lattice(deck, grid->dims, name, source);
        read_plasma(deck, grid, name, source);
    } else if (style == STYLE_RANDOM) {
        source->per_cell[0] = rp_deck_integer(deck, &keys[RANDOM], name);
        read_plasma(deck, grid, name, source);
    } else if (style == STYLE_SINGLE) {
        read_single(deck, grid, name, source);
    } else if (style == STYLE_MULTIPLE) {
        read_multiple(deck, grid, name, source);
    } else if (!rp_deck_has(deck, &keys[STYLE], name)) {
        rp_deck_note(deck, "%s has no particles: %s.injection_style is not set.", name, name);
    }
}
