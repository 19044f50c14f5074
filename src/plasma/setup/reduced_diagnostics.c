/* reduced_diagnostics.c: the tables of energies. */
#include "setup.h"

#include <string.h>

enum { INTERVALS, PATH, EXTENSION, SEPARATOR, PRECISION, SETTINGS };

/* clang-format off */
#define SETTING_KEYS(prefix, start, otherwise) \
    {prefix ".intervals", RP_KEY_INTERVALS, .fallback = otherwise("1"), .help = start "the steps that get a row."}, \
    {prefix ".path", RP_KEY_TEXT, .fallback = otherwise("diags/reducedfiles/"), \
     .help = start "what precedes the name in the file's path; end a folder with a slash."}, \
    {prefix ".extension", RP_KEY_TEXT, .fallback = otherwise("txt"), .help = start "the file's extension."}, \
    {prefix ".separator", RP_KEY_TEXT, .fallback = otherwise("\" \""), .help = start "the text between columns."}, \
    {prefix ".precision", RP_KEY_INTEGER, .fallback = otherwise("14"), .range = RP_BETWEEN(0, 40), \
     .help = start "the digits after the point."}
/* clang-format on */
#define WITH_DEFAULT(text) (text)
#define WITHOUT_DEFAULT(text) NULL

enum { TYPE, SHARED, OWN = SHARED + SETTINGS };
static const rp_key keys[] = {
    [TYPE] = {"<reduced>.type", RP_KEY_CHOICE, .choices = "FieldEnergy ParticleEnergy", .defines_owner = true,
              .lacking = "BeamRelevant ChargeOnEB ColliderRelevant DifferentialLuminosity "
                         "DifferentialLuminosity2D FieldMaximum FieldMomentum FieldPoyntingFlux FieldProbe "
                         "FieldReduction LoadBalanceCosts LoadBalanceEfficiency ParticleExtrema "
                         "ParticleHistogram ParticleHistogram2D ParticleMomentum ParticleNumber RhoMaximum "
                         "Timestep",
              .help = "What the table holds."},
    [SHARED] = SETTING_KEYS("reduced_diags", "For tables that do not set their own: ", WITH_DEFAULT),
    [OWN] = SETTING_KEYS("<reduced>", "For this table: ", WITHOUT_DEFAULT),
};
const rp_key_table rp_reduced_diagnostic_keys = RP_KEY_TABLE("Tables", keys);

enum { TYPE_FIELD_ENERGY, TYPE_PARTICLE_ENERGY };
enum { LONGEST_MARK = 32 };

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
    return rp_deck_is_sound(deck, key, table) ? text : "";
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

static void read_table(rp_output_reader *reader, shared_settings *shared, int index)
{
    rp_deck *deck = reader->deck;
    rp_output *output = &reader->config->outputs[index];
    rp_diagnostic_config *diagnostic = &reader->config->diagnostics[index];
    const char *name = output->name;
    const int type = rp_read_choice(deck, &keys[TYPE], name);
    if (type < 0)
        return;
    diagnostic->kind = type == TYPE_FIELD_ENERGY ? RP_DIAGNOSTIC_FIELD_ENERGY : RP_DIAGNOSTIC_PARTICLE_ENERGY;
    diagnostic->separator = setting_of(deck, shared, name, SEPARATOR).text;
    diagnostic->precision = setting_of(deck, shared, name, PRECISION).precision;
    /* As in WarpX, the last step gets a row only if the intervals hold it. */
    output->intervals = setting_of(deck, shared, name, INTERVALS).intervals;

    const char *start = setting_of(deck, shared, name, PATH).text;
    const char *extension = setting_of(deck, shared, name, EXTENSION).text;
    /* A start that is cut here is still too long to be accepted. */
    const char *path = rp_deck_keep(deck, rp_format("%.4096s%s.%s", start, name, extension));
    rp_claim_path(reader, index, path,
                  &keys[(rp_deck_has(deck, &keys[OWN + PATH], name) ? OWN : SHARED) + PATH]);
}

void rp_read_reduced_diagnostics(rp_output_reader *reader, int first)
{
    shared_settings shared = {0};
    for (int index = first; index < reader->config->diagnostic_count; index++)
        read_table(reader, &shared, index);
}
