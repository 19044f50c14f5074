/* solver_keys.c: the choice of the field solver and of its grid. */
#include "plasma/module.h"

/* clang-format off */
#define CENTRING_KEY(of, axis, text) \
    {"warpx." of "_centering_no" axis, RP_KEY_INTEGER, .range = RP_BETWEEN(2, RP_HIGHEST_CENTRING), \
     .help = "The even order along " axis " of the interpolation of " text "."}
#define CENTRING_KEYS(of, text) CENTRING_KEY(of, "x", text), CENTRING_KEY(of, "y", text), CENTRING_KEY(of, "z", text)
/* clang-format on */

enum {
    SOLVER,
    EVOLUTION,
    ELECTROSTATIC,
    GRID_TYPE,
    GATHERING,
    FIELD_CENTRING,
    CENTRES_CURRENT = FIELD_CENTRING + 3,
    CURRENT_CENTRING,
    CLEANS_E = CURRENT_CENTRING + 3,
    CLEANS_B,
};

static const rp_key keys[] = {
    [SOLVER] = {"algo.maxwell_solver", RP_KEY_CHOICE, .default_value = "yee", .choices = "yee ckc psatd none",
                .unsupported = "ect hybrid hybridPIC",
                .help = "The solver of Maxwell's equations; see [field solvers](solvers.md)."},
    [EVOLUTION] = {"algo.evolve_scheme", RP_KEY_CHOICE, .default_value = "explicit", .choices = "explicit",
                   .unsupported = "theta_implicit_em semi_implicit_em strang_implicit_spectral_em",
                   .help = "The time integration."},
    [ELECTROSTATIC] = {"warpx.do_electrostatic", RP_KEY_CHOICE, .default_value = "none",
                       .choices = "none labframe relativistic",
                       .unsupported = "labframe-electromagnetostatic labframe-effective-potential",
                       .help = "Poisson's equation in place of Maxwell's: for all charge at rest, or for "
                               "each species in the frame of its mean velocity."},
    [GRID_TYPE] = {"warpx.grid_type", RP_KEY_CHOICE, .default_value = "staggered",
                   .choices = "staggered collocated hybrid",
                   .help = "The fields sit on the Yee grid or on the nodes; or on the Yee grid while "
                           "particles use the nodes."},
    [GATHERING] = {"algo.field_gathering", RP_KEY_CHOICE, .choices = "energy-conserving momentum-conserving",
                   .help = "Gather from the staggered grid, or from its values on the nodes. The first is "
                           "the default, except on a hybrid grid."},
    [FIELD_CENTRING] = CENTRING_KEYS("field", "the fields to the nodes: 2, or 8 on a hybrid grid"),
    [CENTRES_CURRENT] = {"warpx.do_current_centering", RP_KEY_SWITCH, .safe_default = "0",
                         .warpx_default = "1",
                         .reason = "a current that does not conserve charge makes a boosted plasma unstable",
                         .help = "Deposit the current on the nodes, and interpolate it to the Yee grid. For "
                                 "a hybrid grid, where it is the default. The safe default is for a boosted "
                                 "plasma with finite differences."},
    [CURRENT_CENTRING] = CENTRING_KEYS("current", "the current from the nodes; by default 8"),
    [CLEANS_E] = {"warpx.do_dive_cleaning", RP_KEY_SWITCH, .default_value = "0",
                  .help = "An error of Gauss's law travels away at the speed of light, in the field F."},
    [CLEANS_B] = {"warpx.do_divb_cleaning", RP_KEY_SWITCH, .default_value = "0",
                  .help = "An error of div B = 0 travels away at the speed of light, in the field G."},
};

const rp_key_table rp_solver_keys = RP_KEY_TABLE("Field solvers", keys);

enum { STAGGERED, COLLOCATED, HYBRID };
enum { ENERGY_CONSERVING, MOMENTUM_CONSERVING };
enum { HYBRID_ORDER = 8 };

const char *rp_solver_name(const rp_plasma_config *config)
{
    return rp_is_yee(config) && config->grid.is_collocated ? "collocated FDTD" : config->solver->name;
}

static void read_centring(rp_deck *deck, int dims, int first_key, int otherwise, int orders[3])
{
    for (int axis = 0; axis < dims; axis++) {
        const rp_key *key = &keys[first_key + rp_component_along(dims, axis)];
        orders[axis] = rp_deck_has(deck, key, NULL) ? (int)rp_deck_integer(deck, key, NULL) : otherwise;
        if (orders[axis] % 2 != 0)
            rp_deck_refuse(deck, key, NULL, "must be even");
    }
}

/* The gather's keys act without particles too, since output shows the fields that they would gather. */
static void read_grid_type(rp_deck *deck, rp_plasma_config *config)
{
    const int type = rp_deck_choice(deck, &keys[GRID_TYPE], NULL), dims = config->grid.dims;
    const bool is_nodal = rp_deck_has(deck, &keys[GATHERING], NULL)
                              ? rp_deck_choice(deck, &keys[GATHERING], NULL) == MOMENTUM_CONSERVING
                              : type == HYBRID;
    config->grid.is_collocated = type == COLLOCATED;
    config->gather = is_nodal || type == COLLOCATED ? RP_GATHER_NODAL : RP_GATHER_GALERKIN;
    if (type == HYBRID && !is_nodal)
        rp_deck_refuse(deck, &keys[GATHERING], NULL, "must be momentum-conserving on a hybrid grid");
    if (is_nodal && type != COLLOCATED)
        read_centring(deck, dims, FIELD_CENTRING, type == HYBRID ? HYBRID_ORDER : 2, config->field_centring);
    if (type == COLLOCATED && config->solver->has_wide_stencil) /* as in WarpX */
        config->solver = &rp_yee_solver;
}

static bool asks_for_direct_current(rp_deck *deck)
{
    for (int c = 0; c < 3; c++)
        if (rp_deck_has(deck, &keys[CURRENT_CENTRING + c], NULL))
            return true;
    return rp_deposits_directly(deck, false);
}

void rp_read_current_centring(rp_deck *deck, rp_plasma_config *config)
{
    if (!rp_is_electromagnetic(config))
        return;
    const bool is_hybrid = rp_deck_choice(deck, &keys[GRID_TYPE], NULL) == HYBRID;
    if (is_hybrid && !config->solver->is_spectral && rp_risks_cherenkov(config) &&
        !asks_for_direct_current(deck))
        rp_deck_choose_default(deck, &keys[CENTRES_CURRENT], NULL);
    if (!rp_read_switch_or(deck, &keys[CENTRES_CURRENT], is_hybrid))
        return;
    if (is_hybrid)
        read_centring(deck, config->grid.dims, CURRENT_CENTRING, HYBRID_ORDER, config->current_centring);
    else
        rp_deck_refuse(deck, &keys[CENTRES_CURRENT], NULL, "needs warpx.grid_type = hybrid");
}

bool rp_read_solver(rp_deck *deck, rp_plasma_config *config)
{
    /* In the order of the choices of the two keys. */
    static const rp_field_solver *const of_maxwell[] = {&rp_yee_solver, &rp_ckc_solver, &rp_psatd_solver,
                                                        &rp_no_solver};
    static const rp_field_solver *const of_poisson[] = {NULL, &rp_lab_frame_solver, &rp_relativistic_solver};
    const int electrostatic = rp_read_choice(deck, &keys[ELECTROSTATIC], NULL);
    const int maxwell = electrostatic > 0 ? 0 : rp_read_choice(deck, &keys[SOLVER], NULL);
    const bool is_explicit = rp_read_choice(deck, &keys[EVOLUTION], NULL) >= 0;
    config->solver = electrostatic > 0 ? of_poisson[electrostatic] : of_maxwell[rp_max(maxwell, 0)];
    read_grid_type(deck, config);
    if (rp_is_electromagnetic(config)) {
        config->cleans_e = rp_deck_switch(deck, &keys[CLEANS_E], NULL);
        config->cleans_b = rp_deck_switch(deck, &keys[CLEANS_B], NULL);
    }
    return maxwell >= 0 && is_explicit && electrostatic >= 0;
}

void rp_check_cleaning(rp_deck *deck, const rp_plasma_config *config)
{
    const rp_key *key = &keys[config->cleans_e ? CLEANS_E : CLEANS_B];
    if (!config->cleans_e && !config->cleans_b)
        return;
    if (rp_is_galilean(config))
        rp_deck_refuse(deck, key, NULL, "is not implemented for a Galilean grid");
    else if (!config->solver->is_spectral && rp_has_absorbing_face(config))
        rp_deck_refuse(deck, key, NULL, "needs the psatd solver, unless every face is periodic, pec or pmc");
}
