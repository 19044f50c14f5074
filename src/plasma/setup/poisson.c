/* poisson.c: the keys of Poisson's equation, for an electrostatic run or for the fields with which another
 * starts. */
#include "../solvers/solver.h"
#include "setup.h"

/* clang-format off */
#define POTENTIAL_KEY(side, axis, text) {"boundary.potential_" side "_" axis, RP_KEY_FUNCTION, "V", "0", \
    .arguments = "t", .help = "The potential of the " text " pec face along " axis ", as a function of `t`."}
#define POTENTIAL_KEYS(axis) POTENTIAL_KEY("lo", axis, "low"), POTENTIAL_KEY("hi", axis, "high")
/* clang-format on */

enum { METHOD, SELF_FIELDS, POTENTIALS };

static const rp_key keys[] = {
    [METHOD] = {"warpx.poisson_solver", RP_KEY_CHOICE, .fallback = "multigrid", .choices = "multigrid fft",
                .help = "Second differences between periodic, pec and pmc faces, or the Green function of "
                        "free space. Both are solved directly."},
    [SELF_FIELDS] = {"<species>.initialize_self_fields", RP_KEY_SWITCH, .fallback = "0",
                     .help = "An electromagnetic run starts with the fields that the species has if it "
                             "coasts at its mean velocity."},
    [POTENTIALS] = POTENTIAL_KEYS("x"),
    POTENTIAL_KEYS("y"),
    POTENTIAL_KEYS("z"),
};

const rp_key_table rp_poisson_keys = RP_KEY_TABLE("Electrostatics", keys);

enum { MULTIGRID, GREEN };

/* Returns the key of one that is not 0, or NULL. */
static const rp_key *read_potentials(rp_deck *deck, rp_plasma_config *config)
{
    const rp_key *acting = NULL;
    for (int face = 0; face < 2 * config->grid.dims; face++) {
        const rp_key *key =
            &keys[POTENTIALS + 2 * rp_component_along(config->grid.dims, face / 2) + face % 2];
        rp_profile *potential = &config->potentials[face / 2][face % 2];
        if (config->faces[face / 2][face % 2] == RP_FACE_PEC && rp_deck_has(deck, key, NULL))
            *potential = rp_read_function(deck, key, NULL);
        acting = potential->function.length || potential->constant != 0.0 ? key : acting;
    }
    return acting;
}

/* Returns the name of one that starts with its own, or NULL. */
static const char *read_self_fields(rp_deck *deck, const rp_plasma_config *config)
{
    const char *name = NULL;
    for (rp_species_config *species = config->species; species < config->species + config->species_count;
         species++) {
        species->has_self_fields =
            species->deposits && rp_deck_switch(deck, &keys[SELF_FIELDS], species->name);
        name = species->has_self_fields ? species->name : name;
    }
    return name;
}

static void check_faces(rp_deck *deck, const rp_plasma_config *config)
{
    const rp_face free_face = rp_is_electromagnetic(config) ? RP_FACE_PML : RP_FACE_OPEN;
    const char *free_name = rp_is_electromagnetic(config) ? "pml" : "open";
    for (int face = 0; face < 2 * config->grid.dims; face++) {
        const int axis = face / 2;
        const rp_face kind = config->faces[axis][face % 2];
        const rp_key *key = rp_key_of_faces(face % 2);
        if (config->is_in_free_space && kind != free_face)
            rp_deck_refuse(deck, key, NULL, "must be %s along every axis with warpx.poisson_solver = fft",
                           free_name);
        else if (!config->is_in_free_space && kind > RP_FACE_PMC)
            rp_deck_refuse(deck, key, NULL,
                           "Poisson's equation needs periodic, pec or pmc faces, and the default is pml. For "
                           "free space, make "
                           "all of them %s and set warpx.poisson_solver = fft",
                           free_name);
        else if (kind == RP_FACE_PEC && config->grid.cells[axis] < 2)
            rp_deck_refuse(deck, key, NULL, "Poisson's equation needs at least 2 cells between walls");
        else
            continue;
        return;
    }
}

void rp_read_poisson(rp_deck *deck, rp_plasma_config *config, bool faces_known)
{
    const rp_key *potential = read_potentials(deck, config);
    const char *species = config->solver <= RP_SOLVER_NONE ? read_self_fields(deck, config) : NULL;
    config->has_potentials = potential != NULL;
    if (config->solver == RP_SOLVER_NONE && (potential || species))
        rp_deck_refuse(deck, potential ? potential : &keys[SELF_FIELDS], potential ? NULL : species,
                       "needs a field solver, and algo.maxwell_solver is none");
    if (config->solver <= RP_SOLVER_NONE && !rp_starts_with_self_fields(config))
        return;
    const int method = rp_read_choice(deck, &keys[METHOD], NULL);
    config->is_in_free_space = method == GREEN;
    if (faces_known && method >= 0)
        check_faces(deck, config);
}
