/* external_keys.c: the fields with which the grid starts, and those prescribed for the particles. */
#include "plasma/module.h"

#include <string.h>

/* The keys of one vector field. */
enum { STYLE, VECTOR, FUNCTIONS, KEYS_PER_FIELD = FUNCTIONS + 3 };
enum { STYLE_NONE, STYLE_CONSTANT, STYLE_PARSED };

/* clang-format off */
#define GRID_FUNCTION(F, axis, unit) \
    {"warpx." F axis "_external_grid_function(x,y,z)", RP_KEY_FUNCTION, unit, .at_time_zero = true, \
     .help = "The parsed initial " F axis ", sampled where the grid holds it."}
#define GRID_KEYS(F, unit) \
    {"warpx." F "_ext_grid_init_style", RP_KEY_CHOICE, .default_value = "default", \
     .choices = "default constant parse_" F "_ext_grid_function", .unsupported = "read_from_file load_from_python", \
     .help = "How " F " starts on the grid; by default at zero."}, \
    {"warpx." F "_external_grid", RP_KEY_REALS, unit, .help = "The three components of a constant initial " F "."}, \
    GRID_FUNCTION(F, "x", unit), GRID_FUNCTION(F, "y", unit), GRID_FUNCTION(F, "z", unit)

#define PARTICLE_FUNCTION(F, axis, unit) \
    {"particles." F axis "_external_particle_function(x,y,z,t)", RP_KEY_FUNCTION, unit, \
     .help = "The parsed " F axis " that acts on the particles."}
#define PARTICLE_KEYS(F, unit) \
    {"particles." F "_ext_particle_init_style", RP_KEY_CHOICE, .default_value = "none", \
     .choices = "none constant parse_" F "_ext_particle_function", \
     .unsupported = "repeated_plasma_lens read_from_file", \
     .help = "The " F " that acts on the particles beside the grid's."}, \
    {"particles." F "_external_particle", RP_KEY_REALS, unit, "0", \
     .help = "The three components of a constant " F " on the particles. It acts with any style."}, \
    PARTICLE_FUNCTION(F, "x", unit), PARTICLE_FUNCTION(F, "y", unit), PARTICLE_FUNCTION(F, "z", unit)
/* clang-format on */

enum {
    GRID_E,
    GRID_B = GRID_E + KEYS_PER_FIELD,
    CLEANING = GRID_B + KEYS_PER_FIELD,
    HOLDS,
    PARTICLE_E,
    PARTICLE_B = PARTICLE_E + KEYS_PER_FIELD,
    IN_LAB = PARTICLE_B + KEYS_PER_FIELD,
};
static const rp_key keys[] = {
    [GRID_E] = GRID_KEYS("E", "V/m"),
    [GRID_B] = GRID_KEYS("B", "T"),
    [CLEANING] = {"warpx.do_initial_div_cleaning", RP_KEY_SWITCH,
                  .help = "Remove the divergence of a parsed initial B. On by default with the Yee and the "
                          "lab-frame electrostatic solver."},
    [HOLDS] = {"rapidity.hold_uniform_fields", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
               .reason = "a uniform initial field would drain away through the absorbing faces",
               .help = "The uniform components of the initial E and B are a background that absorbing faces "
                       "leave alone."},
    [PARTICLE_E] = PARTICLE_KEYS("E", "V/m"),
    [PARTICLE_B] = PARTICLE_KEYS("B", "T"),
    [IN_LAB] =
        {"rapidity.constant_particle_fields_in_lab", RP_KEY_SWITCH, .default_value = "1",
         .warpx_default = "0",
         .reason = "WarpX takes a constant field on the particles as the boosted frame's, but a parsed one "
                   "as the lab's",
         .help =
             "In a boosted frame, the constant E and B on the particles are the lab's, and not the frame's."},
};
static const rp_key_table table = RP_KEY_TABLE("Initial and prescribed fields", keys);
const rp_plasma_module rp_external_fields_module = {.keys = RP_KEY_TABLES(&table)};

static void read_vector(rp_deck *deck, const rp_key *key, rp_profile components[3])
{
    double vector[3] = {0};
    rp_deck_reals(deck, key, NULL, 3, vector);
    for (int along = 0; along < 3; along++)
        components[along] = (rp_profile){.constant = vector[along], .key = rp_deck_where(deck, key, NULL)};
}

/* Returns the style. */
static int read_initial(rp_deck *deck, const rp_key *field, rp_profile components[3])
{
    const int style = rp_deck_choice(deck, &field[STYLE], NULL);
    for (int along = 0; along < 3; along++)
        components[along] = style == STYLE_PARSED
                                ? rp_read_function(deck, &field[FUNCTIONS + along], NULL)
                                : (rp_profile){.key = rp_deck_where(deck, &field[STYLE], NULL)};
    if (style == STYLE_CONSTANT)
        read_vector(deck, &field[VECTOR], components);
    return style;
}

/* An electric conductor shorts a tangential E, and a magnetic one a tangential B. */
static bool is_shorted(const rp_plasma_config *config, int component)
{
    RP_EACH_FACE(axis, side, config)
        if (config->faces[axis][side] == (component < 3 ? RP_FACE_PEC : RP_FACE_PMC) &&
            rp_component_along(config->grid.dims, axis) != component % 3)
            return true;
    return false;
}

static void read_background(rp_deck *deck, rp_plasma_config *config)
{
    const bool absorbs = rp_has_face(config, RP_FACE_PML) || rp_has_face(config, RP_FACE_SILVER_MUELLER) ||
                         rp_has_face(config, RP_FACE_DAMPED);
    for (int c = 0; c < 6 && absorbs && rp_is_electromagnetic(config); c++) {
        rp_profile *initial = &config->initial[c];
        if (initial->function.length || initial->constant == 0.0 || !isfinite(initial->constant))
            continue;
        const bool can_last = !is_shorted(config, c);
        if (can_last)
            rp_deck_choose_default(deck, &keys[HOLDS], NULL);
        if (can_last && rp_deck_switch(deck, &keys[HOLDS], NULL)) {
            config->background[c] = initial->constant;
            initial->constant = 0.0;
        } else {
            rp_deck_note(deck,
                         "the uniform initial %c%c will radiate at the faces, and may not last. A field that "
                         "lasts is particles.%c_external_particle.",
                         "EB"[c / 3], "xyz"[c % 3], "EB"[c / 3]);
        }
    }
}

void rp_read_initial_fields(rp_deck *deck, rp_plasma_config *config)
{
    read_initial(deck, &keys[GRID_E], config->initial);
    const int style_of_b = read_initial(deck, &keys[GRID_B], config->initial + 3);
    read_background(deck, config);
    if (style_of_b != STYLE_PARSED)
        return;
    const bool is_between_walls = config->solver->has_potential && !rp_has_face(config, RP_FACE_OPEN);
    config->projects_b = rp_read_switch_or(deck, &keys[CLEANING],
                                           (rp_is_yee(config) || is_between_walls) && !config->cleans_b);
}

static rp_profile with_offset(rp_deck *deck, rp_profile profile, double offset)
{
    const int length = profile.function.length;
    if (length == 0) {
        profile.constant += offset;
    } else if (offset != 0.0) {
        rp_instruction *code = rp_deck_array(deck, length + 1, sizeof *code);
        memcpy(code, profile.function.code, (size_t)length * sizeof *code);
        code[length] = (rp_instruction){.opcode = RP_DO_ADD, .source = RP_FROM_VALUE, .value = offset};
        profile.function = (rp_expression){code, length + 1};
    }
    return profile;
}

/* Only the transverse components matter, since a boost leaves those along z as they are. */
static void take_constants_to_lab(rp_deck *deck, rp_plasma_config *config)
{
    double fields[6];
    for (int c = 0; c < 6; c++)
        fields[c] = config->applied[c].constant * (c < 3 ? 1.0 : RP_LIGHT_SPEED);
    if (!rp_is_boosted(config) ||
        (fields[0] == 0.0 && fields[1] == 0.0 && fields[3] == 0.0 && fields[4] == 0.0))
        return;
    if (rp_read_safe_switch(deck, &keys[IN_LAB], NULL))
        return;
    rp_boost_fields(rp_back_to_lab(config->boost), fields);
    for (int c = 0; c < 6; c++)
        config->applied[c].constant = fields[c] / (c < 3 ? 1.0 : RP_LIGHT_SPEED);
}

static void add_functions(rp_deck *deck, const rp_key *field, rp_profile components[3])
{
    if (rp_deck_choice(deck, &field[STYLE], NULL) != STYLE_PARSED)
        return;
    for (int along = 0; along < 3; along++) {
        const rp_profile parsed = rp_read_function(deck, &field[FUNCTIONS + along], NULL);
        components[along] = with_offset(deck, parsed, components[along].constant);
    }
}

void rp_read_applied_fields(rp_deck *deck, rp_plasma_config *config)
{
    read_vector(deck, &keys[PARTICLE_E + VECTOR], config->applied);
    read_vector(deck, &keys[PARTICLE_B + VECTOR], config->applied + 3);
    take_constants_to_lab(deck, config);
    add_functions(deck, &keys[PARTICLE_E], config->applied);
    add_functions(deck, &keys[PARTICLE_B], config->applied + 3);
}

bool rp_has_fields(const rp_plasma_config *config)
{
    for (int c = 0; c < 6; c++)
        if (!rp_profile_is_zero(&config->applied[c]))
            return true;
    return rp_has_solver(config) || rp_has_initial_field(config, 0) || rp_has_initial_field(config, 3);
}
