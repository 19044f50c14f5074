/* keys.c: the keys of Poisson's equation, for an electrostatic run or for the fields with which another
 * starts. */
#include "plasma/injection/injection.h"

/* clang-format off */
#define POTENTIAL_KEY(side, axis, text) {"boundary.potential_" side "_" axis, RP_KEY_FUNCTION, "V", "0", \
    .arguments = "t", .help = "The potential of the " text " pec face along " axis ", as a function of `t`."}
#define POTENTIAL_KEYS(axis) POTENTIAL_KEY("lo", axis, "low"), POTENTIAL_KEY("hi", axis, "high")
/* clang-format on */

enum { METHOD, SELF_FIELDS, MIRRORS, POTENTIALS };

static const rp_key keys[] = {
    [METHOD] = {"warpx.poisson_solver", RP_KEY_CHOICE, .default_value = "multigrid",
                .choices = "multigrid fft",
                .help = "Second differences between periodic, pec and pmc faces, or the Green function of "
                        "free space. Both are solved directly."},
    [SELF_FIELDS] =
        {"<species>.initialize_self_fields", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
         .reason = "a beam without its own field leaves the opposite charge where it started",
         .help = "An electromagnetic run starts with the fields that the species has if it "
                 "coasts at its mean velocity. The safe default is for a species that fills no cells."},
    [MIRRORS] = {"rapidity.mirror_electrostatic_fields", RP_KEY_SWITCH, .default_value = "0",
                 .safe_default = "1",
                 .reason =
                     "a particle whose shape reaches through a wall would feel only a part of the field",
                 .help =
                     "Beyond a wall, particles gather the image of an electrostatic field, and not zero."},
    [POTENTIALS] = POTENTIAL_KEYS("x"),
    POTENTIAL_KEYS("y"),
    POTENTIAL_KEYS("z"),
};

const rp_key_table rp_poisson_keys = RP_KEY_TABLE("Electrostatics", keys);

enum { MULTIGRID, GREEN };

/* Returns the key of a potential that is not 0, or NULL. */
static const rp_key *read_potentials(rp_deck *deck, rp_plasma_config *config)
{
    const rp_key *acting = NULL;
    RP_EACH_FACE(axis, side, config) {
        const rp_key *key = &keys[POTENTIALS + 2 * rp_component_along(config->grid.dims, axis) + side];
        rp_profile *potential = &config->potentials[axis][side];
        if (config->faces[axis][side] == RP_FACE_PEC && rp_deck_has(deck, key, NULL))
            *potential = rp_read_function(deck, key, NULL);
        acting = rp_profile_is_zero(potential) ? acting : key;
    }
    return acting;
}

static int count_beam_sources(const rp_species_config *species)
{
    int count = 0;
    for (int i = 0; i < species->source_count; i++)
        count += !rp_fills_cells(&species->sources[i]);
    return count;
}

static bool has_room_for_potential(const rp_plasma_config *config)
{
    for (int axis = 0; axis < config->grid.dims; axis++)
        if (!config->grid.periodic[axis] && config->grid.cells[axis] < 2)
            return false;
    return true;
}

/* A species that fills cells counts as neutralised. */
static void choose_self_fields(rp_deck *deck, const rp_plasma_config *config,
                               const rp_species_config *species)
{
    const int beams = count_beam_sources(species);
    if (beams > 0 && beams == species->source_count && has_room_for_potential(config))
        rp_deck_choose_default(deck, &keys[SELF_FIELDS], species->name);
    else if (beams > 0 && beams < species->source_count)
        rp_deck_note(deck,
                     "%s fills cells, so it counts as neutralised, and its other sources start without their "
                     "own field too. Put those in a species of their own.",
                     species->name);
}

/* A species gets WarpX's self-fields where the deck asks for them and WarpX has them, and else the fitted
 * ones. Returns the name of a species with WarpX's, or NULL. */
static const char *read_self_fields(rp_deck *deck, const rp_plasma_config *config)
{
    const char *name = NULL;
    RP_EACH_SPECIES(species, config) {
        if (!species->deposits)
            continue;
        const bool is_given = rp_deck_has(deck, &keys[SELF_FIELDS], species->name);
        if (!is_given && rp_is_electromagnetic(config))
            choose_self_fields(deck, config, species);
        if (!rp_deck_switch(deck, &keys[SELF_FIELDS], species->name))
            continue;
        species->has_fitted_fields =
            !is_given || (rp_has_absorbing_face(config) && has_room_for_potential(config) &&
                          rp_read_choice(deck, &keys[METHOD], NULL) == MULTIGRID);
        species->has_self_fields = !species->has_fitted_fields;
        name = species->has_self_fields ? species->name : name;
    }
    return name;
}

static void check_faces(rp_deck *deck, const rp_plasma_config *config)
{
    const rp_face free_face = rp_is_electromagnetic(config) ? RP_FACE_PML : RP_FACE_OPEN;
    const char *free_name = rp_is_electromagnetic(config) ? "pml" : "open";
    RP_EACH_FACE(axis, side, config) {
        const rp_face kind = config->faces[axis][side];
        const rp_key *key = rp_key_of_faces(side);
        if (config->is_in_free_space && kind != free_face)
            rp_deck_refuse(deck, key, NULL, "must be %s along every axis with warpx.poisson_solver = fft",
                           free_name);
        else if (!config->is_in_free_space && kind > RP_FACE_PMC)
            rp_deck_refuse(deck, key, NULL,
                           "Poisson's equation needs periodic, pec or pmc faces, and the default is pml. For "
                           "free space, make all of them %s and set warpx.poisson_solver = fft",
                           free_name);
        else if (kind == RP_FACE_PEC && config->grid.cells[axis] < 2)
            rp_deck_refuse(deck, key, NULL, "Poisson's equation needs at least 2 cells between walls");
        else
            continue;
        return;
    }
}

/* Shapes of order 1 stay within the walls, if each component is gathered where it sits. */
static void read_mirrors(rp_deck *deck, rp_plasma_config *config)
{
    const bool reaches_beyond = config->order > 1 || config->gather != RP_GATHER_GALERKIN;
    if (!config->solver->is_electrostatic || config->species_count == 0 || !reaches_beyond ||
        !(rp_has_face(config, RP_FACE_PEC) || rp_has_face(config, RP_FACE_PMC)))
        return;
    config->mirrors_static_fields = rp_read_safe_switch(deck, &keys[MIRRORS], NULL);
}

void rp_read_poisson(rp_deck *deck, rp_plasma_config *config, bool faces_known)
{
    const rp_key *potential = read_potentials(deck, config);
    const char *species = !config->solver->is_electrostatic ? read_self_fields(deck, config) : NULL;
    config->has_potentials = potential != NULL;
    read_mirrors(deck, config);
    if (!rp_has_solver(config) && (potential || species))
        rp_deck_refuse(deck, potential ? potential : &keys[SELF_FIELDS], potential ? NULL : species,
                       "needs a field solver, and algo.maxwell_solver is none");
    if (!config->solver->is_electrostatic && !rp_starts_with_self_fields(config))
        return;
    const int method = rp_read_choice(deck, &keys[METHOD], NULL);
    config->is_in_free_space = method == GREEN;
    if (faces_known && method >= 0)
        check_faces(deck, config);
}
