/* schemes.c: the numerical methods for particles. */
#include "plasma/injection/injection.h"

enum {
    GALERKIN,
    SHAPE,
    PUSHER,
    CURRENT,
    CHARGE,
    FILTER,
    FILTER_PASSES,
    CHERENKOV,
    MATCHES,
    KERNELS,
    PRECISION,
    ROUNDING
};

static const rp_key keys[] = {
    [GALERKIN] = {"interpolation.galerkin_scheme", RP_KEY_SWITCH, .safe_default = "0", .warpx_default = "1",
                  .reason = "with psatd that gather makes a boosted plasma unstable",
                  .help = "Gather one order lower along the axes on which a component is staggered. On by "
                          "default, except with direct deposition of a current or a gather from the nodes. "
                          "The safe default is for a boosted plasma with `psatd`."},
    [SHAPE] =
        {"algo.particle_shape", RP_KEY_INTEGER, .range = RP_BETWEEN(1, RP_MAX_ORDER),
         .help =
             "The order of the particles' B-spline shape, which a deck with species or lasers must give."},
    [PUSHER] = {"algo.particle_pusher", RP_KEY_CHOICE, .default_value = "boris",
                .choices = "boris vay higuera|HigueraCary", .help = "The momentum update."},
    [CURRENT] = {"algo.current_deposition", RP_KEY_CHOICE, .choices = "esirkepov direct vay",
                 .unsupported = "villasenor",
                 .help = "The deposition of current. The default is `direct` with the spectral solver or on "
                         "the nodes, and else `esirkepov`."},
    [CHARGE] = {"algo.charge_deposition", RP_KEY_CHOICE, .default_value = "standard", .choices = "standard",
                .help = "The deposition of charge."},
    [FILTER] = {"warpx.use_filter", RP_KEY_SWITCH, .default_value = "1",
                .help = "Smooth the current and the charge with the binomial filter."},
    [FILTER_PASSES] = {"warpx.filter_npass_each_dir", RP_KEY_INTEGERS, .default_value = "1",
                       .range = RP_BETWEEN(0, RP_MAX_FILTER_PASSES),
                       .help = "The filter's passes, per axis."},
    [CHERENKOV] = {"particles.use_fdtd_nci_corr", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
                   .reason = "a boosted plasma drives the numerical Cherenkov instability",
                   .help = "Filter the gathered fields against the numerical Cherenkov instability of a "
                           "plasma that streams along z."},
    [MATCHES] = {"rapidity.match_nci_corr", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
                 .reason = "WarpX's Cherenkov filter is made for other schemes, and makes these less stable",
                 .help = "Fit the Cherenkov filter to the run's own solver, grid and gather."},
    [KERNELS] = {"rapidity.particle_kernels", RP_KEY_CHOICE, .default_value = "tuned",
                 .choices = "tuned plain",
                 .help = "The kernels for sorted particles, or the plain ones that serve as their baseline. "
                         "Those skip no empty patch of the fields either."},
    [PRECISION] = {"rapidity.precision", RP_KEY_CHOICE, .default_value = "double", .choices = "double single",
                   .may_change = true,
                   .help = "The precision of the particles' momenta and offsets, and of their gather, push "
                           "and deposition. Fields, and runs on a GPU, always use double."},
    [ROUNDING] = {"rapidity.round_without_bias", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
                  .may_change = true,
                  .reason = "the nearest float would drop the small kicks on a fast particle",
                  .help = "In single precision, round momenta without bias, so that kicks below the rounding "
                          "error still add up."},
};

static const rp_key_table table = RP_KEY_TABLE("Particle schemes", keys);
const rp_plasma_module rp_schemes_module = {.keys = RP_KEY_TABLES(&table)};

enum { ESIRKEPOV, DIRECT, VAY };
enum { TUNED, PLAIN };
enum { DOUBLE, SINGLE };

bool rp_has_moving_charge(const rp_plasma_config *config)
{
    RP_EACH_SPECIES(species, config)
        if (species->deposits && species->pushed)
            return rp_is_electromagnetic(config);
    return false;
}

bool rp_risks_cherenkov(const rp_plasma_config *config)
{
    const double least_gamma = 1.1;
    if (config->grid.dims < 2 || config->boost.gamma < least_gamma || !rp_is_electromagnetic(config))
        return false;
    RP_EACH_SPECIES(species, config)
        for (int i = 0; species->deposits && species->pushed && i < species->source_count; i++)
            if (rp_fills_cells(&species->sources[i]))
                return true;
    return false;
}

bool rp_deposits_directly(rp_deck *deck, bool by_default)
{
    if (!rp_deck_has(deck, &keys[CURRENT], NULL))
        return by_default;
    return rp_read_choice(deck, &keys[CURRENT], NULL) == DIRECT;
}

/* WarpX has an NCI filter only for finite differences, with the Galerkin gather or with the mean on the
 * nodes. */
static void read_cherenkov_filter(rp_deck *deck, rp_plasma_config *config)
{
    if (config->grid.dims < 2 || config->species_count == 0 || !rp_is_electromagnetic(config))
        return;
    if (rp_risks_cherenkov(config) && !rp_is_galilean(config))
        rp_deck_choose_default(deck, &keys[CHERENKOV], NULL);
    config->has_nci_filter = rp_deck_switch(deck, &keys[CHERENKOV], NULL);
    const bool is_tabulated =
        !config->solver->is_spectral &&
        (config->gather == RP_GATHER_GALERKIN || config->field_centring[config->grid.dims - 1] == 2);
    if (!config->has_nci_filter || is_tabulated)
        return;
    config->matches_nci_filter = rp_read_safe_switch(deck, &keys[MATCHES], NULL);
}

static void read_deposit(rp_deck *deck, rp_plasma_config *config)
{
    const rp_key *key = &keys[CURRENT];
    const bool is_spectral = config->solver->is_spectral, is_centred = config->current_centring[0] > 0;
    const bool is_on_nodes = config->grid.is_collocated || is_centred;
    int choice = is_spectral || is_on_nodes || !rp_is_electromagnetic(config) ? DIRECT : ESIRKEPOV;
    if (rp_is_electromagnetic(config) && rp_deck_has(deck, key, NULL))
        choice = rp_read_choice(deck, key, NULL);
    config->deposit = choice == DIRECT ? RP_DEPOSIT_DIRECT : RP_DEPOSIT_ESIRKEPOV;
    config->spectral.has_vay_deposit = choice == VAY;
    if (choice == VAY && !is_spectral)
        rp_deck_refuse(deck, key, NULL, "vay needs algo.maxwell_solver = psatd");
    else if ((choice == ESIRKEPOV && is_on_nodes) || (choice == VAY && is_centred))
        rp_deck_refuse(deck, key, NULL, "must be direct %s",
                       is_centred ? "where the current is centred, as on a hybrid grid"
                                  : "on a collocated grid, or vay with psatd");
    else if (choice >= 0 && choice != DIRECT && rp_is_galilean(config))
        rp_deck_refuse(deck, key, NULL, "must be direct on a Galilean grid");
}

static void read_gather_order(rp_deck *deck, rp_plasma_config *config)
{
    const bool nodal = config->gather == RP_GATHER_NODAL;
    if (!nodal && config->deposit != RP_DEPOSIT_DIRECT && config->solver->is_spectral &&
        rp_risks_cherenkov(config))
        rp_deck_choose_default(deck, &keys[GALERKIN], NULL);
    const bool galerkin =
        rp_read_switch_or(deck, &keys[GALERKIN],
                          !nodal && (config->deposit != RP_DEPOSIT_DIRECT || !rp_is_electromagnetic(config)));
    if (!nodal)
        config->gather = galerkin ? RP_GATHER_GALERKIN : RP_GATHER_STAGGERED;
    else if (galerkin)
        rp_deck_refuse(deck, &keys[GALERKIN], NULL,
                       "is not implemented together with algo.field_gathering = momentum-conserving, or on a "
                       "collocated grid");
}

static void read_filters(rp_deck *deck, rp_plasma_config *config)
{
    int64_t passes[3] = {0};
    if (rp_deck_switch(deck, &keys[FILTER], NULL))
        rp_deck_integers(deck, &keys[FILTER_PASSES], NULL, config->grid.dims, passes);
    for (int axis = 0; axis < 3; axis++)
        config->filter_passes[axis] = (int)passes[axis];
    read_cherenkov_filter(deck, config);
}

/* A restart from double precision keeps the old default of the rounding, and so needs the note. */
static void read_precision(rp_deck *deck, rp_plasma_config *config)
{
    config->is_single = rp_deck_choice(deck, &keys[PRECISION], NULL) == SINGLE;
    if (!config->is_single)
        return;
    config->rounds_without_bias = rp_read_safe_switch(deck, &keys[ROUNDING], NULL);
    if (!config->rounds_without_bias)
        rp_deck_note(deck, "single precision drops a kick below 6e-8 of a momentum, unless %s = 1.",
                     keys[ROUNDING].name);
}

void rp_read_particle_schemes(rp_deck *deck, rp_plasma_config *config)
{
    config->order = (int)rp_deck_integer(deck, &keys[SHAPE], NULL);
    config->pusher = (rp_pusher)rp_deck_choice(deck, &keys[PUSHER], NULL);
    read_deposit(deck, config);
    rp_deck_choice(deck, &keys[CHARGE], NULL);
    config->plain_kernels = rp_deck_choice(deck, &keys[KERNELS], NULL) == PLAIN;
    read_precision(deck, config);
    read_gather_order(deck, config);
    read_filters(deck, config);
}
