/* momentum_keys.c: the initial momenta of a plasma or a beam, as u = gamma v / c. */
#include "keys.h"

/* clang-format off */
#define EACH_COMPONENT(KEY, ...) KEY("x", __VA_ARGS__), KEY("y", __VA_ARGS__), KEY("z", __VA_ARGS__)
#define NUMBER(axis, suffix, meaning) \
    {"<species>.u" axis suffix, RP_KEY_REAL, .default_value = "0", .help = "For " meaning " along " axis "."}
#define SPREAD(axis, suffix, type) \
    {"<species>.u" axis suffix, RP_KEY_REAL, .default_value = "0", .range = RP_AT_LEAST(0), \
     .help = "For " type ": the standard deviation along " axis "."}
#define FUNCTION(axis, prefix, suffix, meaning) \
    {"<species>." prefix axis suffix "(x,y,z)", RP_KEY_FUNCTION, .help = "For " meaning " along " axis "."}
#define FORM(name, values, text) \
    {"<species>." name "_distribution_type", RP_KEY_CHOICE, .default_value = "constant", .choices = (values), .help = (text)}
/* clang-format on */

enum {
    DISTRIBUTION,
    CONSTANT,
    GAUSSIAN_MEAN = CONSTANT + 3,
    GAUSSIAN_SPREAD = GAUSSIAN_MEAN + 3,
    PARSED = GAUSSIAN_SPREAD + 3,
    LEAST = PARSED + 3,
    MOST = LEAST + 3,
    MAXWELLIAN_FORM = MOST + 3,
    JUTTNER_FORM,
    MEANS, /* three constants, three functions and a file */
    SPREAD_FORM = MEANS + 7,
    SPREADS, /* likewise */
    THETA_FORM = SPREADS + 7,
    THETA,
    THETA_FUNCTION,
};
static const rp_key keys[] = {
    [DISTRIBUTION] =
        {"<species>.momentum_distribution_type", RP_KEY_CHOICE,
         .choices = "at_rest constant gaussian parse_momentum_function uniform maxwellian maxwell_juttner",
         .unsupported = "gaussianflux maxwell_boltzmann radial_expansion gaussian_parse_momentum_function",
         .help =
             "The distribution of u = gamma v / c, for NUniformPerCell, NRandomPerCell and gaussian_beam."},
    [CONSTANT] = EACH_COMPONENT(NUMBER, "", "constant: the value"),
    [GAUSSIAN_MEAN] = EACH_COMPONENT(NUMBER, "_m", "gaussian: the mean"),
    [GAUSSIAN_SPREAD] = EACH_COMPONENT(SPREAD, "_th", "gaussian"),
    [PARSED] = EACH_COMPONENT(FUNCTION, "momentum_function_u", "", "parse_momentum_function: the value"),
    [LEAST] = EACH_COMPONENT(NUMBER, "_min", "uniform: the least value"),
    [MOST] = EACH_COMPONENT(NUMBER, "_max", "uniform: the greatest value"),
    [MAXWELLIAN_FORM] = FORM("maxwellian_u_mean", "constant parser read_from_file",
                             "For maxwellian, a Gaussian in u: how its mean is given."),
    [JUTTNER_FORM] = FORM("maxwell_juttner_u_mean", "constant parser read_from_file",
                          "For maxwell_juttner: how the u of the gas's own frame is given."),
    [MEANS] = EACH_COMPONENT(NUMBER, "_mean", "maxwellian and maxwell_juttner: the drift"),
    EACH_COMPONENT(FUNCTION, "u", "_mean_function", "these with parser: the drift"),
    {"<species>.read_u_mean_from_path", RP_KEY_TEXT,
     .help = "For these with read_from_file: an openPMD file with the vector mesh u_mean."},
    [SPREAD_FORM] = FORM("maxwellian_u_std", "constant parser read_from_file",
                         "For maxwellian: how its standard deviation is given."),
    [SPREADS] = EACH_COMPONENT(SPREAD, "_std", "maxwellian"),
    EACH_COMPONENT(FUNCTION, "u", "_std_function", "maxwellian with parser: the standard deviation"),
    {"<species>.read_u_std_from_path", RP_KEY_TEXT,
     .help = "For maxwellian with read_from_file: an openPMD file with the vector mesh u_std."},
    [THETA_FORM] = FORM("theta", "constant parser", "For maxwell_juttner: how its temperature is given."),
    [THETA] = {"<species>.theta", RP_KEY_REAL, .range = RP_AT_LEAST(0),
               .help = "For maxwell_juttner: k T / (m c^2) in the gas's own frame."},
    [THETA_FUNCTION] = {"<species>.theta_function(x,y,z)", RP_KEY_FUNCTION,
                        .help = "For maxwell_juttner with parser: k T / (m c^2) in the gas's own frame."},
};
const rp_key_table rp_momentum_keys = RP_SOURCE_KEY_TABLE("Initial momenta", keys);

enum { IS_AT_REST, IS_CONSTANT, IS_GAUSSIAN, IS_PARSED, IS_UNIFORM, IS_MAXWELLIAN, IS_JUTTNER };
enum { FORM_CONSTANT, FORM_PARSED, FORM_FILE };

static void read_profiles(const rp_source_reader *reader, int first, int count, const rp_key *key)
{
    for (int i = 0; i < count; i++)
        reader->source->profiles[first + i] = key->type == RP_KEY_FUNCTION
                                                  ? rp_read_function(RP_SOURCE_KEY(reader, &key[i]))
                                                  : rp_read_constant(RP_SOURCE_KEY(reader, &key[i]));
}

/* `forms` are the keys of MEANS or SPREADS. */
static void read_vector(const rp_source_reader *reader, int first, const rp_key *choice, const rp_key *forms,
                        const char *record)
{
    static const char *const components[] = {"x", "y", "z"};
    const int form = rp_read_choice(RP_SOURCE_KEY(reader, choice));
    if (form == FORM_CONSTANT || form == FORM_PARSED)
        read_profiles(reader, first, 3, &forms[form == FORM_PARSED ? 3 : 0]);
    for (int c = 0; form == FORM_FILE && c < 3; c++)
        rp_read_profile_file(reader, first + c, &forms[6], record, components[c]);
}

static void read_uniform(const rp_source_reader *reader)
{
    rp_profile *profiles = reader->source->profiles;
    read_profiles(reader, RP_MEAN, 3, &keys[LEAST]);
    read_profiles(reader, RP_SPREAD, 3, &keys[MOST]);
    for (int c = 0; c < 3; c++) {
        const double least = profiles[RP_MEAN + c].constant, most = profiles[RP_SPREAD + c].constant;
        profiles[RP_MEAN + c].constant = 0.5 * (least + most);
        profiles[RP_SPREAD + c].constant = fabs(most - least);
    }
}

static void read_juttner(const rp_source_reader *reader)
{
    read_vector(reader, RP_MEAN, &keys[JUTTNER_FORM], &keys[MEANS], "u_mean");
    const int form = rp_read_choice(RP_SOURCE_KEY(reader, &keys[THETA_FORM]));
    if (form >= 0)
        read_profiles(reader, RP_SPREAD, 1, &keys[form == FORM_PARSED ? THETA_FUNCTION : THETA]);
}

void rp_read_momenta(const rp_source_reader *reader)
{
    const int type = rp_read_choice(RP_SOURCE_KEY(reader, &keys[DISTRIBUTION]));
    switch (type) {
    case IS_CONSTANT:
    case IS_PARSED:
        read_profiles(reader, RP_MEAN, 3, &keys[type == IS_PARSED ? PARSED : CONSTANT]);
        break;
    case IS_GAUSSIAN:
        read_profiles(reader, RP_MEAN, 3, &keys[GAUSSIAN_MEAN]);
        read_profiles(reader, RP_SPREAD, 3, &keys[GAUSSIAN_SPREAD]);
        break;
    case IS_UNIFORM:
        read_uniform(reader);
        break;
    case IS_MAXWELLIAN:
        read_vector(reader, RP_MEAN, &keys[MAXWELLIAN_FORM], &keys[MEANS], "u_mean");
        read_vector(reader, RP_SPREAD, &keys[SPREAD_FORM], &keys[SPREADS], "u_std");
        break;
    case IS_JUTTNER:
        read_juttner(reader);
        break;
    default:
        break;
    }
    if (rp_has_profiles(reader->source, RP_SPREAD, 3))
        reader->source->distribution = type == IS_UNIFORM   ? RP_UNIFORM
                                       : type == IS_JUTTNER ? RP_JUTTNER
                                                            : RP_GAUSSIAN;
}
