/* initial_data.c: the keys of punctures, of a quasi-circular binary, and of the test problems. */
#include "rapidity/constants.h"
#include "setup.h"

enum {
    KIND,
    NAMES,
    BARE_MASS,
    ADM_MASS,
    POSITION,
    MOMENTUM,
    SPIN,
    SEPARATION,
    RATIO,
    SPIN_A,
    SPIN_B,
    TANGENTIAL,
    RADIAL,
    RESOLUTION,
    PETSC,
    PROBES,
    AMPLITUDE,
    PERIODS,
    SEED
};

/* clang-format off */
#define MASSES RP_BETWEEN(1e-9, 1e9)
#define COORDINATES RP_BETWEEN(-1e18, 1e18)
/* clang-format on */

static const rp_key keys[] = {
    [KIND] = {"relativity.initial_data", RP_KEY_CHOICE, .default_value = "punctures",
              .choices = "punctures gauge_wave linear_wave noise",
              .help = "Black holes, or a test problem; see [relativity](relativity.md)."},
    [NAMES] = {"punctures.names", RP_KEY_NAMES,
               .help = "One or two black holes, unless binary.separation is set."},
    [BARE_MASS] = {"<puncture>.bare_mass", RP_KEY_REAL, "M", .range = MASSES, .defines_prefix = true,
                   .help = "The mass parameter in the conformal factor. Give this or adm_mass."},
    [ADM_MASS] = {"<puncture>.adm_mass", RP_KEY_REAL, "M", .range = MASSES, .defines_prefix = true,
                  .help = "The ADM mass at the puncture's own end of space."},
    [POSITION] = {"<puncture>.position", RP_KEY_REALS, "M", .default_value = "0", .range = COORDINATES,
                  .help = "The puncture's x, y and z."},
    [MOMENTUM] = {"<puncture>.momentum", RP_KEY_REALS, "M", .default_value = "0", .range = COORDINATES,
                  .help = "Bowen and York's momentum."},
    [SPIN] = {"<puncture>.spin", RP_KEY_REALS, "M^2", .default_value = "0", .range = COORDINATES,
              .help = "The hole's angular momentum."},
    [SEPARATION] = {"binary.separation", RP_KEY_REAL, "M", .range = RP_BETWEEN(4, 1000),
                    .help = "Makes the holes a and b, of total mass 1, on a quasi-circular orbit about z."},
    [RATIO] = {"binary.mass_ratio", RP_KEY_REAL, .default_value = "1", .range = RP_BETWEEN(1, 1000),
               .help = "The mass of hole a over that of hole b."},
    [SPIN_A] = {"binary.spin_a", RP_KEY_REALS, .default_value = "0", .range = COORDINATES,
                .help = "The spin of hole a over its squared mass, along x, y and z."},
    [SPIN_B] = {"binary.spin_b", RP_KEY_REALS, .default_value = "0", .range = COORDINATES,
                .help = "The spin of hole b over its squared mass, along x, y and z."},
    [TANGENTIAL] = {"binary.tangential_momentum", RP_KEY_REAL, "M", .range = RP_BETWEEN(0, 1),
                    .help = "Each hole's tangential momentum, in place of the post-Newtonian one; see "
                            "[eccentricity](relativity-waves.md#eccentricity)."},
    [RADIAL] = {"binary.radial_momentum", RP_KEY_REAL, "M", .range = RP_BETWEEN(-1, 1),
                .help = "Each hole's momentum along the line between them; negative if they approach."},
    [RESOLUTION] = {"punctures.resolution", RP_KEY_INTEGERS, .range = RP_BETWEEN(4, 200),
                    .help = "The spectral solve's points along A, B and phi; by default 72 72 32, and more "
                            "for spins above 0.85. The last is even."},
    [PETSC] = {"petsc.options", RP_KEY_TEXT,
               .help = "PETSc's options for that solve, such as `\"-snes_monitor\"`."},
    [PROBES] = {"punctures.probes", RP_KEY_REALS, "M", .range = COORDINATES, .may_change = true,
                .help = "x, y and z of each point at which `initial_data.json` gives the correction u."},
    [AMPLITUDE] = {"relativity.amplitude", RP_KEY_REAL, .range = RP_BETWEEN(0, 0.9),
                   .help = "The amplitude of a wave's metric, or of the noise in each variable."},
    [PERIODS] = {"relativity.wave_periods", RP_KEY_INTEGERS, .range = RP_BETWEEN(-1e6, 1e6),
                 .help = "A wave's periods across the domain along x, y and z; by default 1 0 0."},
    [SEED] = {"relativity.seed", RP_KEY_INTEGER, .default_value = "1", .range = RP_BETWEEN(0, 9e15),
              .help = "The seed of the noise."},
};
const rp_key_table rp_initial_data_keys = RP_KEY_TABLE("Relativity: initial data", keys);

/* Bowen-York data cannot exceed this value of S / M_ADM^2. */
static const double most_spin = 0.928;

static void check_spin(rp_deck *deck, const rp_key *key, const char *prefix, const rp_puncture *hole)
{
    const double spin = sqrt(rp_dot3(hole->spin, hole->spin)) / (hole->mass * hole->mass);
    if (!hole->mass_is_bare && hole->mass > 0.0 && spin > most_spin)
        rp_deck_refuse(deck, key, prefix,
                       "is %.3g times the squared ADM mass, and Bowen-York data reach at most %g", spin,
                       most_spin);
}

static void read_puncture(rp_deck *deck, const char *name, rp_puncture *hole)
{
    *hole = (rp_puncture){.name = name, .mass_is_bare = !rp_deck_has(deck, &keys[ADM_MASS], name)};
    hole->mass = rp_deck_real(deck, &keys[hole->mass_is_bare ? BARE_MASS : ADM_MASS], name);
    if (!hole->mass_is_bare && rp_deck_has(deck, &keys[BARE_MASS], name))
        rp_deck_refuse(deck, &keys[BARE_MASS], name, "give this or %s.adm_mass, not both", name);
    rp_deck_reals(deck, &keys[POSITION], name, 3, hole->position);
    rp_deck_reals(deck, &keys[MOMENTUM], name, 3, hole->momentum);
    rp_deck_reals(deck, &keys[SPIN], name, 3, hole->spin);
    check_spin(deck, &keys[SPIN], name, hole);
}

static void read_listed(rp_deck *deck, rp_data_config *data)
{
    int count = 0;
    const char **names = rp_read_prefixes(deck, &keys[NAMES], "<puncture>", "_", &count);
    if (rp_deck_is_valid(deck, &keys[NAMES], NULL) && (count < 1 || count > RP_MAX_PUNCTURES))
        rp_deck_refuse(deck, &keys[NAMES], NULL,
                       "name one or two black holes here, or set binary.separation");
    data->puncture_count = (int)rp_min(count, RP_MAX_PUNCTURES);
    for (int i = 0; i < count; i++) {
        if (i < RP_MAX_PUNCTURES)
            read_puncture(deck, names[i], &data->punctures[i]);
        else
            rp_deck_ignore_prefix(deck, names[i]);
    }
    const rp_puncture *a = &data->punctures[0], *b = &data->punctures[1];
    if (count == 2 && rp_deck_is_valid(deck, &keys[POSITION], a->name) &&
        rp_deck_is_valid(deck, &keys[POSITION], b->name) &&
        rp_distance(a->position, b->position) < 1e-6 * (a->mass + b->mass))
        rp_deck_refuse(deck, &keys[POSITION], b->name, "is that of %s; two punctures must lie apart",
                       a->name);
}

static void read_binary(rp_deck *deck, rp_data_config *data)
{
    const double separation = rp_deck_real(deck, &keys[SEPARATION], NULL),
                 ratio = rp_deck_real(deck, &keys[RATIO], NULL);
    if (rp_deck_has(deck, &keys[NAMES], NULL))
        rp_deck_refuse(deck, &keys[NAMES], NULL, "give this or binary.separation, not both");
    data->puncture_count = 2;
    rp_puncture *holes = data->punctures;
    holes[0] = (rp_puncture){"a", ratio / (1.0 + ratio), .position = {separation / (1.0 + ratio)}};
    holes[1] = (rp_puncture){"b", 1.0 / (1.0 + ratio), .position = {-separation * holes[0].mass}};
    for (int i = 0; i < 2; i++) {
        rp_deck_reals(deck, &keys[SPIN_A + i], NULL, 3, holes[i].spin);
        for (int axis = 0; axis < 3; axis++)
            holes[i].spin[axis] *= holes[i].mass * holes[i].mass;
        check_spin(deck, &keys[SPIN_A + i], NULL, &holes[i]);
    }
    rp_quasi_circular_momentum(&holes[0], &holes[1], holes[0].momentum);
    for (int axis = 0; axis < 2; axis++) {
        const rp_key *given = &keys[axis == 0 ? RADIAL : TANGENTIAL];
        holes[0].momentum[axis] = rp_read_real_or(deck, given, NULL, holes[0].momentum[axis]);
        holes[1].momentum[axis] = -holes[0].momentum[axis];
    }
}

/* A bare mass omits the interaction with the other hole, and most of a rapidly spinning hole's mass. */
static void estimate_horizons(rp_data_config *data)
{
    for (int i = 0; i < data->puncture_count; i++) {
        rp_puncture *hole = &data->punctures[i];
        const rp_puncture *other = &data->punctures[1 - i];
        const double binding = data->puncture_count == 2
                                   ? 0.5 * other->mass / rp_distance(hole->position, other->position)
                                   : 0.0;
        const double spin = sqrt(rp_dot3(hole->spin, hole->spin));
        hole->horizon_mass =
            hole->mass_is_bare ? fmax(hole->mass * (1.0 + binding), sqrt(spin / most_spin)) : hole->mass;
        /* Near the limiting spin the bare mass vanishes, but the horizon soon grows to this size. */
        hole->diameter = fmax(hole->mass_is_bare ? hole->mass * (1.0 + binding) : rp_isolated_bare_mass(hole),
                              0.3 * hole->horizon_mass);
    }
}

/* A rapidly spinning hole has a small bare mass, so the series needs more points to resolve it. */
static int64_t default_points(const rp_data_config *data)
{
    double points = 72.0;
    for (const rp_puncture *hole = data->punctures; hole < data->punctures + data->puncture_count; hole++) {
        const double separation = data->puncture_count == 2
                                      ? rp_distance(data->punctures[0].position, data->punctures[1].position)
                                      : 2.0 * hole->horizon_mass;
        if (rp_dimensionless_spin(hole) > 0.85)
            points = fmax(points, 18.0 * cbrt(separation / rp_isolated_bare_mass(hole)));
    }
    return 8 * llround(fmin(points, 160.0) / 8.0);
}

static void read_solver(rp_deck *deck, rp_data_config *data)
{
    data->resolution[0] = data->resolution[1] = default_points(data);
    data->resolution[2] = 32;
    if (rp_deck_has(deck, &keys[RESOLUTION], NULL) &&
        rp_deck_integers(deck, &keys[RESOLUTION], NULL, 3, data->resolution) && data->resolution[2] % 2)
        rp_deck_refuse(deck, &keys[RESOLUTION], NULL, "the last number must be even");
    data->petsc_key = rp_deck_where(deck, &keys[PETSC], NULL);
    data->petsc_options = rp_deck_has(deck, &keys[PETSC], NULL) ? rp_deck_text(deck, &keys[PETSC], NULL) : "";
    int count = 0;
    data->probes =
        rp_deck_has(deck, &keys[PROBES], NULL) ? rp_deck_list(deck, &keys[PROBES], NULL, &count) : NULL;
    data->probe_count = count / 3;
    if (count % 3)
        rp_deck_refuse(deck, &keys[PROBES], NULL, "has %d numbers, and each point needs three", count);
}

bool rp_read_initial_data(rp_deck *deck, rp_data_config *data)
{
    const int errors = rp_deck_error_count(deck), kind = rp_read_choice(deck, &keys[KIND], NULL);
    data->kind = kind < 0 ? RP_DATA_NOISE : (rp_data_kind)kind;
    if (kind == RP_DATA_PUNCTURES) {
        if (rp_deck_has(deck, &keys[SEPARATION], NULL))
            read_binary(deck, data);
        else
            read_listed(deck, data);
        estimate_horizons(data);
        read_solver(deck, data);
    } else if (kind > 0) {
        data->amplitude = rp_deck_real(deck, &keys[AMPLITUDE], NULL);
        data->seed = kind == RP_DATA_NOISE ? (uint64_t)rp_deck_integer(deck, &keys[SEED], NULL) : 0;
    }
    return rp_deck_error_count(deck) == errors && rp_total_mass(data) > 0.0 &&
           isfinite(rp_total_mass(data)) && rp_least_mass(data) > 0.0;
}

void rp_read_wave_vector(rp_deck *deck, rp_relativity_config *config)
{
    if (config->data.kind != RP_DATA_GAUGE_WAVE && config->data.kind != RP_DATA_LINEAR_WAVE)
        return;
    int64_t periods[3] = {1, 0, 0};
    if (rp_deck_has(deck, &keys[PERIODS], NULL))
        rp_deck_integers(deck, &keys[PERIODS], NULL, 3, periods);
    if (!periods[0] && !periods[1] && !periods[2])
        rp_deck_refuse(deck, &keys[PERIODS], NULL, "needs a period along some axis");
    const rp_space *space = &config->mesh.space;
    for (int axis = 0; axis < 3; axis++)
        config->data.wave_vector[axis] =
            2.0 * RP_PI * (double)periods[axis] / ((double)space->cells[axis] * space->spacing[axis]);
}
