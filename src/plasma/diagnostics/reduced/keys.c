/* keys.c: the types of tables, and the keys that they share. */
#include "keys.h"

#include <string.h>

enum { INTERVALS, PATH, EXTENSION, SEPARATOR, PRECISION, SETTINGS };

/* clang-format off */
#define SETTING_KEYS(prefix, start, otherwise) \
    {prefix ".intervals", RP_KEY_INTERVALS, .default_value = otherwise("1"), .help = start "the steps that get a row."}, \
    {prefix ".path", RP_KEY_TEXT, .default_value = otherwise("diags/reducedfiles/"), \
     .help = start "what precedes the name in the file's path; end a folder with a slash."}, \
    {prefix ".extension", RP_KEY_TEXT, .default_value = otherwise("txt"), .help = start "the file's extension."}, \
    {prefix ".separator", RP_KEY_TEXT, .default_value = otherwise("\" \""), .help = start "the text between columns."}, \
    {prefix ".precision", RP_KEY_INTEGER, .default_value = otherwise("14"), .range = RP_BETWEEN(0, 40), \
     .help = start "the digits after the point."}
/* clang-format on */
#define WITH_DEFAULT(text) (text)
#define WITHOUT_DEFAULT(text) NULL

enum { TYPE, SPECIES, FUNCTION, REDUCTION, SHARED, OWN = SHARED + SETTINGS };
static const rp_key keys[] = {
    [TYPE] = {"<reduced>.type", RP_KEY_CHOICE, .defines_prefix = true,
              .choices =
                  "FieldEnergy FieldMomentum FieldMaximum FieldReduction FieldPoyntingFlux FieldProbe "
                  "RhoMaximum ParticleEnergy ParticleMomentum ParticleNumber ParticleExtrema BeamRelevant "
                  "ParticleHistogram ParticleHistogram2D Timestep LoadBalanceCosts LoadBalanceEfficiency",
              .unsupported = "ChargeOnEB ColliderRelevant DifferentialLuminosity DifferentialLuminosity2D",
              .help = "What the table holds."},
    [SPECIES] = {"<reduced>.species", RP_KEY_TEXT,
                 .help = "The species of extrema, beam moments or a histogram."},
    [FUNCTION] =
        {"<reduced>.reduced_function(x,y,z,Ex,Ey,Ez,Bx,By,Bz,jx,jy,jz)", RP_KEY_FUNCTION,
         .help = "FieldReduction: a function of the position and the fields at cell centres, in SI units."},
    [REDUCTION] = {"<reduced>.reduction_type", RP_KEY_CHOICE, .choices = "Maximum Minimum Integral|Sum",
                   .help = "FieldReduction: what is taken of it over the domain."},
    [SHARED] = SETTING_KEYS("reduced_diags", "For tables that do not set their own: ", WITH_DEFAULT),
    [OWN] = SETTING_KEYS("<reduced>", "For this table: ", WITHOUT_DEFAULT),
};
const rp_key_table rp_reduced_diagnostic_keys = RP_OUTPUT_KEY_TABLE("Tables", keys);

enum { LONGEST_MARK = 32, LONGEST_LABEL = 10000 };

typedef union {
    rp_intervals intervals;
    const char *text;
    int precision;
} setting;

/* The settings under reduced_diags, each read when the first table falls back on it. */
typedef struct {
    bool known[SETTINGS];
    setting values[SETTINGS];
} shared_settings;

static const char *read_text(rp_deck *deck, const rp_key *key, const char *table, int which)
{
    const char *text = rp_deck_text(deck, key, table);
    const bool too_long = strlen(text) > LONGEST_MARK;
    if (which == EXTENSION && (too_long || strpbrk(text, "/\n")))
        rp_deck_refuse(deck, key, table, "must have at most %d characters, and no slash", LONGEST_MARK);
    else if (which == SEPARATOR && (too_long || !*text || strpbrk(text, "0123456789.+-\n")))
        rp_deck_refuse(deck, key, table,
                       "must have 1 to %d characters, and no digit, point, sign or line end", LONGEST_MARK);
    return rp_deck_is_valid(deck, key, table) ? text : "";
}

static setting read_setting(rp_deck *deck, const rp_key *key, const char *table, int which)
{
    if (which == INTERVALS)
        return (setting){.intervals = rp_deck_intervals(deck, key, table)};
    if (which == PRECISION)
        return (setting){.precision = (int)rp_deck_integer(deck, key, table)};
    return (setting){.text = read_text(deck, key, table, which)};
}

static setting setting_of(rp_deck *deck, shared_settings *shared, const char *table, int which)
{
    if (rp_deck_has(deck, &keys[OWN + which], table))
        return read_setting(deck, &keys[OWN + which], table, which);
    if (!shared->known[which])
        shared->values[which] = read_setting(deck, &keys[SHARED + which], NULL, which);
    shared->known[which] = true;
    return shared->values[which];
}

const char *rp_function_label(rp_deck *deck, const rp_key *key, const char *table)
{
    if (!rp_deck_is_valid(deck, key, table))
        return "";
    const rp_key as_text = {key->name, RP_KEY_TEXT, .help = key->help};
    char *label = rp_deck_keep(deck, rp_format("%.*s", LONGEST_LABEL, rp_deck_text(deck, &as_text, table)));
    char *end = label;
    for (const char *at = label; *at;) {
        const size_t gap = *at == '\n' || *at == '\r' ? strspn(at, " \t\r\n") : 0;
        *end++ = (char)(gap ? ' ' : *at);
        at += gap ? gap : 1;
    }
    *end = '\0';
    return label;
}

static int read_species(const rp_output_reader *reader, const char *table)
{
    const char *name = rp_deck_text(reader->deck, &keys[SPECIES], table);
    const int count = reader->config->species_count;
    for (int species = 0; species < count; species++)
        if (strcmp(name, reader->species_names[species]) == 0)
            return species;
    if (reader->species_known && rp_deck_is_valid(reader->deck, &keys[SPECIES], table))
        rp_deck_refuse_word(reader->deck, &keys[SPECIES], table, name, "among particles.species_names", count,
                            reader->species_names);
    return -1;
}

static const rp_reduced_config *read_contents(const rp_output_reader *reader, const char *name,
                                              rp_table_type type)
{
    rp_deck *deck = reader->deck;
    rp_reduced_config *reduced = rp_deck_keep(deck, rp_allocate(1, sizeof *reduced));
    reduced->type = type;
    if (type == RP_TABLE_EXTREMA || type == RP_TABLE_BEAM || rp_is_histogram(type))
        reduced->species = read_species(reader, name);
    if (rp_is_histogram(type)) {
        rp_read_histogram(deck, name, reduced);
    } else if (type == RP_TABLE_PROBE) {
        rp_read_probe(deck, name, reader->config, &reduced->probe);
    } else if (type == RP_TABLE_FIELD_REDUCTION) {
        reduced->function = rp_deck_function(deck, &keys[FUNCTION], name);
        reduced->labels[0] = rp_function_label(deck, &keys[FUNCTION], name);
        reduced->reduction = rp_deck_choice(deck, &keys[REDUCTION], name);
    }
    return reduced;
}

static void read_table(rp_output_reader *reader, shared_settings *shared, int index, rp_table_type type)
{
    rp_deck *deck = reader->deck;
    rp_output *output = &reader->config->outputs[index];
    rp_diagnostic_config *diagnostic = &reader->config->diagnostics[index];
    const char *name = output->name;
    diagnostic->kind = RP_DIAGNOSTIC_REDUCED;
    diagnostic->reduced = read_contents(reader, name, type);
    /* As in WarpX, the last step gets a row only if the intervals hold it. */
    output->intervals = setting_of(deck, shared, name, INTERVALS).intervals;
    output->is_table = type != RP_TABLE_HISTOGRAM_2D;

    const char *start = setting_of(deck, shared, name, PATH).text, *extension = "";
    if (output->is_table) {
        diagnostic->separator = setting_of(deck, shared, name, SEPARATOR).text;
        diagnostic->precision = setting_of(deck, shared, name, PRECISION).precision;
        extension = setting_of(deck, shared, name, EXTENSION).text;
    } else {
        rp_read_histogram_series(reader, name, diagnostic);
    }
    /* A start that is cut here is still too long to be accepted. */
    const char *path =
        rp_deck_keep(deck, rp_format("%.4096s%s%s%s", start, name, output->is_table ? "." : "", extension));
    rp_claim_path(reader, index, path,
                  &keys[(rp_deck_has(deck, &keys[OWN + PATH], name) ? OWN : SHARED) + PATH]);
}

void rp_read_reduced_diagnostics(rp_output_reader *reader, int first)
{
    rp_plasma_config *config = reader->config;
    shared_settings shared = {0};
    int kept = first;
    for (int index = first; index < config->diagnostic_count; index++) {
        const char *name = config->outputs[index].name;
        const int type = rp_read_choice(reader->deck, &keys[TYPE], name);
        if (type >= 0) {
            config->outputs[kept].name = name;
            read_table(reader, &shared, kept++, type);
        }
    }
    config->diagnostic_count = kept;
}
