/* schemes.c: the numerical methods for fields and particles. */
#include "setup.h"

enum {
    SOLVER,
    EVOLUTION,
    ELECTROSTATIC,
    GRID_TYPE,
    GATHERING,
    GALERKIN,
    SHAPE,
    PUSHER,
    CURRENT,
    CHARGE,
    FILTER,
    FILTER_PASSES,
    KERNELS,
};
static const rp_key keys[] = {
    [SOLVER] = {"algo.maxwell_solver", RP_KEY_CHOICE, .fallback = "yee", .choices = "yee ckc",
                .lacking = "psatd ect hybrid hybridPIC none", .help = "The field solver."},
    [EVOLUTION] = {"algo.evolve_scheme", RP_KEY_CHOICE, .fallback = "explicit", .choices = "explicit",
                   .lacking = "theta_implicit_em semi_implicit_em strang_implicit_spectral_em",
                   .help = "The time integration."},
    [ELECTROSTATIC] = {"warpx.do_electrostatic", RP_KEY_CHOICE, .fallback = "none", .choices = "none",
                       .lacking = "labframe relativistic labframe-electromagnetostatic "
                                  "labframe-effective-potential",
                       .help = "A Poisson solver in place of Maxwell's equations."},
    [GRID_TYPE] = {"warpx.grid_type", RP_KEY_CHOICE, .fallback = "staggered", .choices = "staggered",
                   .lacking = "collocated hybrid",
                   .help = "Where a cell holds the components of the fields."},
    [GATHERING] = {"algo.field_gathering", RP_KEY_CHOICE, .fallback = "energy-conserving",
                   .choices = "energy-conserving momentum-conserving",
                   .help = "Gather from the staggered grid, or from its averages on the nodes."},
    [GALERKIN] = {"interpolation.galerkin_scheme", RP_KEY_SWITCH,
                  .help = "Gather one order lower along the axes on which a component is staggered. On by "
                          "default, except with direct deposition or momentum-conserving gather."},
    [SHAPE] =
        {"algo.particle_shape", RP_KEY_INTEGER, .range = RP_BETWEEN(1, RP_MAX_ORDER),
         .help =
             "The order of the particles' B-spline shape, which a deck with species or lasers must give."},
    [PUSHER] = {"algo.particle_pusher", RP_KEY_CHOICE, .fallback = "boris",
                .choices = "boris vay higuera|HigueraCary", .help = "The momentum update."},
    [CURRENT] = {"algo.current_deposition", RP_KEY_CHOICE, .fallback = "esirkepov",
                 .choices = "esirkepov direct", .lacking = "vay villasenor",
                 .help = "The deposition of current; only Esirkepov's conserves charge."},
    [CHARGE] = {"algo.charge_deposition", RP_KEY_CHOICE, .fallback = "standard", .choices = "standard",
                .help = "The deposition of charge."},
    [FILTER] = {"warpx.use_filter", RP_KEY_SWITCH, .fallback = "1",
                .help = "Smooth the current and the charge with the binomial filter."},
    [FILTER_PASSES] = {"warpx.filter_npass_each_dir", RP_KEY_INTEGERS, .fallback = "1",
                       .range = RP_BETWEEN(0, RP_MAX_FILTER_PASSES),
                       .help = "The filter's passes, per axis."},
    [KERNELS] = {"rapidity.particle_kernels", RP_KEY_CHOICE, .fallback = "tuned", .choices = "tuned plain",
                 .help = "The kernels for sorted particles, or the plain ones that serve as their baseline."},
};
const rp_key_table rp_scheme_keys = RP_KEY_TABLE("Numerical schemes", keys);

enum { ENERGY_CONSERVING, MOMENTUM_CONSERVING };
enum { TUNED, PLAIN };

bool rp_read_solver(rp_deck *deck, rp_plasma_config *config)
{
    const int solver = rp_read_choice(deck, &keys[SOLVER], NULL);
    const bool is_explicit = rp_read_choice(deck, &keys[EVOLUTION], NULL) >= 0;
    const bool is_electromagnetic = rp_read_choice(deck, &keys[ELECTROSTATIC], NULL) >= 0;
    rp_deck_choice(deck, &keys[GRID_TYPE], NULL);
    config->solver = solver == RP_SOLVER_CKC ? RP_SOLVER_CKC : RP_SOLVER_YEE;
    /* This acts without particles too: the output shows the fields that they would gather. */
    const bool nodal = rp_deck_choice(deck, &keys[GATHERING], NULL) == MOMENTUM_CONSERVING;
    config->gather = nodal ? RP_GATHER_NODAL : RP_GATHER_GALERKIN;
    return solver >= 0 && is_explicit && is_electromagnetic;
}

static void read_gather_order(rp_deck *deck, rp_plasma_config *config)
{
    const bool nodal = config->gather == RP_GATHER_NODAL;
    bool galerkin = !nodal && config->deposit != RP_DEPOSIT_DIRECT;
    if (rp_deck_has(deck, &keys[GALERKIN], NULL))
        galerkin = rp_deck_switch(deck, &keys[GALERKIN], NULL);
    if (!nodal)
        config->gather = galerkin ? RP_GATHER_GALERKIN : RP_GATHER_STAGGERED;
    else if (galerkin)
        rp_deck_refuse(deck, &keys[GALERKIN], NULL,
                       "is not implemented together with algo.field_gathering = momentum-conserving");
}

static void read_filter(rp_deck *deck, rp_plasma_config *config)
{
    int64_t passes[3] = {0};
    if (rp_deck_switch(deck, &keys[FILTER], NULL))
        rp_deck_integers(deck, &keys[FILTER_PASSES], NULL, config->grid.dims, passes);
    for (int axis = 0; axis < 3; axis++)
        config->filter_passes[axis] = (int)passes[axis];
}

void rp_read_particle_schemes(rp_deck *deck, rp_plasma_config *config)
{
    config->order = (int)rp_deck_integer(deck, &keys[SHAPE], NULL);
    config->pusher = (rp_pusher)rp_deck_choice(deck, &keys[PUSHER], NULL);
    config->deposit = (rp_deposit)rp_deck_choice(deck, &keys[CURRENT], NULL);
    rp_deck_choice(deck, &keys[CHARGE], NULL);
    config->plain_kernels = rp_deck_choice(deck, &keys[KERNELS], NULL) == PLAIN;
    read_gather_order(deck, config);
    read_filter(deck, config);
}
