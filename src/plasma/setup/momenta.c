/* momenta.c: the initial momenta of a plasma, as u = gamma v / c. */
#include "setup.h"

/* clang-format off */
#define EACH_COMPONENT(KEY, ...) KEY("x", __VA_ARGS__), KEY("y", __VA_ARGS__), KEY("z", __VA_ARGS__)
#define MEAN(axis, suffix, type) \
    {"<species>.u" axis suffix, RP_KEY_REAL, .fallback = "0", .help = "For " type ": the mean along " axis "."}
#define SPREAD(axis, suffix, type) \
    {"<species>.u" axis suffix, RP_KEY_REAL, .fallback = "0", .range = RP_AT_LEAST(0), \
     .help = "For " type ": the standard deviation along " axis "."}
#define FUNCTION(axis, prefix, suffix, type) \
    {"<species>." prefix axis suffix "(x,y,z)", RP_KEY_FUNCTION, .help = "For " type ": the mean along " axis "."}
/* clang-format on */

enum {
    DISTRIBUTION,
    CONSTANT,
    GAUSSIAN_MEAN = CONSTANT + 3,
    GAUSSIAN_SPREAD = GAUSSIAN_MEAN + 3,
    PARSED = GAUSSIAN_SPREAD + 3,
    MEAN_TYPE = PARSED + 3,
    SPREAD_TYPE,
    MAXWELLIAN_MEAN,
    MAXWELLIAN_FUNCTION = MAXWELLIAN_MEAN + 3,
    MAXWELLIAN_SPREAD = MAXWELLIAN_FUNCTION + 3,
};
static const rp_key keys[] = {
    [DISTRIBUTION] = {"<species>.momentum_distribution_type", RP_KEY_CHOICE,
                      .choices = "at_rest constant gaussian parse_momentum_function maxwellian",
                      .lacking = "uniform maxwell_juttner gaussianflux maxwell_boltzmann radial_expansion "
                                 "gaussian_parse_momentum_function",
                      .help = "The distribution of u = gamma v / c, for NUniformPerCell and NRandomPerCell."},
    [CONSTANT] = EACH_COMPONENT(MEAN, "", "constant"),
    [GAUSSIAN_MEAN] = EACH_COMPONENT(MEAN, "_m", "gaussian"),
    [GAUSSIAN_SPREAD] = EACH_COMPONENT(SPREAD, "_th", "gaussian"),
    [PARSED] = EACH_COMPONENT(FUNCTION, "momentum_function_u", "", "parse_momentum_function"),
    [MEAN_TYPE] = {"<species>.maxwellian_u_mean_distribution_type", RP_KEY_CHOICE, .fallback = "constant",
                   .choices = "constant parser", .lacking = "read_from_file",
                   .help = "For maxwellian, a Gaussian in u: how its mean is given."},
    [SPREAD_TYPE] = {"<species>.maxwellian_u_std_distribution_type", RP_KEY_CHOICE, .fallback = "constant",
                     .choices = "constant", .lacking = "parser read_from_file",
                     .help = "For maxwellian: how its standard deviation is given."},
    [MAXWELLIAN_MEAN] = EACH_COMPONENT(MEAN, "_mean", "maxwellian"),
    [MAXWELLIAN_FUNCTION] = EACH_COMPONENT(FUNCTION, "u", "_mean_function", "maxwellian with parser"),
    [MAXWELLIAN_SPREAD] = EACH_COMPONENT(SPREAD, "_std", "maxwellian"),
};
const rp_key_table rp_momentum_keys = RP_KEY_TABLE("Initial momenta", keys);

enum { IS_AT_REST, IS_CONSTANT, IS_GAUSSIAN, IS_PARSED, IS_MAXWELLIAN };
enum { MEAN_IS_CONSTANT, MEAN_IS_PARSED };

static void read_means(rp_deck *deck, const rp_key *components, const char *species, rp_source_config *source)
{
    for (int along = 0; along < 3; along++)
        source->momentum[along] = components->type == RP_KEY_FUNCTION
                                      ? rp_read_function(deck, &components[along], species)
                                      : rp_read_constant(deck, &components[along], species);
}

static void read_spreads(rp_deck *deck, const rp_key *components, const char *species,
                         rp_source_config *source)
{
    for (int along = 0; along < 3; along++)
        source->spread[along] = rp_deck_real(deck, &components[along], species);
}

static void read_maxwellian(rp_deck *deck, const char *species, rp_source_config *source)
{
    const bool parsed = rp_deck_choice(deck, &keys[MEAN_TYPE], species) == MEAN_IS_PARSED;
    read_means(deck, &keys[parsed ? MAXWELLIAN_FUNCTION : MAXWELLIAN_MEAN], species, source);
    rp_deck_choice(deck, &keys[SPREAD_TYPE], species);
    read_spreads(deck, &keys[MAXWELLIAN_SPREAD], species, source);
}

void rp_read_momenta(rp_deck *deck, const char *species, rp_source_config *source)
{
    switch (rp_read_choice(deck, &keys[DISTRIBUTION], species)) {
    case IS_CONSTANT:
        read_means(deck, &keys[CONSTANT], species, source);
        break;
    case IS_GAUSSIAN:
        read_means(deck, &keys[GAUSSIAN_MEAN], species, source);
        read_spreads(deck, &keys[GAUSSIAN_SPREAD], species, source);
        break;
    case IS_PARSED:
        read_means(deck, &keys[PARSED], species, source);
        break;
    case IS_MAXWELLIAN:
        read_maxwellian(deck, species, source);
        break;
    default:
        for (int along = 0; along < 3; along++)
            source->momentum[along].key = rp_deck_where(deck, &keys[DISTRIBUTION], species);
    }
}
