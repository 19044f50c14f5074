/* keys.c: the keys that the types of reduced diagnostic share. */
#include "types.h"

#include <string.h>

enum { INTERVALS, PATH, EXTENSION, SEPARATOR, PRECISION };
_Static_assert(PRECISION + 1 == RP_SHARED_SETTINGS, "each setting has a place in the module's configuration");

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
#define NAME_OF_TYPE(name, type) name " "
#define ADDRESS_OF_TYPE(name, type) &(type),

static const rp_reduced_type *const types[] = {RP_REDUCED_TYPES(ADDRESS_OF_TYPE)};

enum { TYPE, SPECIES, FUNCTION, REDUCTION, SHARED, OWN = SHARED + RP_SHARED_SETTINGS };
static const rp_key keys[] = {
    [TYPE] = {"<reduced>.type", RP_KEY_CHOICE, .defines_prefix = true,
              .choices = RP_REDUCED_TYPES(NAME_OF_TYPE),
              .unsupported = "ChargeOnEB ColliderRelevant DifferentialLuminosity DifferentialLuminosity2D",
              .help = "What the table holds."},
    [SPECIES] = {"<reduced>.species", RP_KEY_TEXT,
                 .help = "The species of extrema, beam moments or a histogram."},
    [FUNCTION] =
        {"<reduced>.reduced_function(" RP_CELL_ARGUMENTS ")", RP_KEY_FUNCTION,
         .help = "FieldReduction: a function of the position and the fields at cell centres, in SI units."},
    [REDUCTION] = {"<reduced>.reduction_type", RP_KEY_CHOICE, .choices = "Maximum Minimum Integral|Sum",
                   .help = "FieldReduction: what is taken of it over the domain."},
    [SHARED] = SETTING_KEYS("reduced_diags", "For tables that do not set their own: ", WITH_DEFAULT),
    [OWN] = SETTING_KEYS("<reduced>", "For this table: ", WITHOUT_DEFAULT),
};
const rp_key_table rp_reduced_keys = RP_OUTPUT_KEY_TABLE("Tables", keys);
const rp_key *const rp_reduced_function_key = &keys[FUNCTION], *const rp_reduction_type_key =
                                                                   &keys[REDUCTION];

enum { LONGEST_MARK = 32, LONGEST_LABEL = 10000 };

static const char *read_text(rp_deck *deck, const rp_key *key, const char *prefix, int which)
{
    const char *text = rp_deck_text(deck, key, prefix);
    const bool too_long = strlen(text) > LONGEST_MARK;
    if (which == EXTENSION && (too_long || strpbrk(text, "/\n")))
        rp_deck_refuse(deck, key, prefix, "must have at most %d characters, and no slash", LONGEST_MARK);
    else if (which == SEPARATOR && (too_long || !*text || strpbrk(text, "0123456789.+-\n")))
        rp_deck_refuse(deck, key, prefix,
                       "must have 1 to %d characters, and no digit, point, sign or line end", LONGEST_MARK);
    return rp_deck_is_valid(deck, key, prefix) ? text : "";
}

static rp_reduced_setting read_setting(rp_deck *deck, const rp_key *key, const char *prefix, int which)
{
    if (which == INTERVALS)
        return (rp_reduced_setting){true, .intervals = rp_deck_intervals(deck, key, prefix)};
    if (which == PRECISION)
        return (rp_reduced_setting){true, .precision = (int)rp_deck_integer(deck, key, prefix)};
    return (rp_reduced_setting){true, .text = read_text(deck, key, prefix, which)};
}

/* The diagnostic's own value if it has one, and else that under reduced_diags. */
static rp_reduced_setting setting_of(const rp_config_reader *reader, const char *name, int which)
{
    rp_reduced_setting *shared = rp_module_config(reader->config, &rp_reduced_module);
    if (rp_deck_has(reader->deck, &keys[OWN + which], name))
        return read_setting(reader->deck, &keys[OWN + which], name, which);
    if (!shared[which].is_read)
        shared[which] = read_setting(reader->deck, &keys[SHARED + which], NULL, which);
    return shared[which];
}

const char *rp_function_label(rp_deck *deck, const rp_key *key, const char *prefix)
{
    if (!rp_deck_is_valid(deck, key, prefix))
        return "";
    const rp_key as_text = {key->name, RP_KEY_TEXT, .help = key->help};
    char *label = rp_deck_keep(deck, rp_format("%.*s", LONGEST_LABEL, rp_deck_text(deck, &as_text, prefix)));
    char *end = label;
    for (const char *at = label; *at;) {
        const size_t gap = *at == '\n' || *at == '\r' ? strspn(at, " \t\r\n") : 0;
        *end++ = (char)(gap ? ' ' : *at);
        at += gap ? gap : 1;
    }
    *end = '\0';
    return label;
}

static void read_file_settings(rp_reduced *self, const rp_config_reader *reader)
{
    rp_output *output = self->diagnostic.output;
    /* As in WarpX, the last step gets a row only if the intervals hold it. */
    output->intervals = setting_of(reader, self->name, INTERVALS).intervals;
    output->is_table = self->type->columns != NULL;
    const char *start = setting_of(reader, self->name, PATH).text, *extension = "";
    self->separator = "";
    if (output->is_table) {
        self->separator = setting_of(reader, self->name, SEPARATOR).text;
        self->precision = setting_of(reader, self->name, PRECISION).precision;
        extension = setting_of(reader, self->name, EXTENSION).text;
    }
    /* A start that is cut short here is still too long to be accepted. */
    char *path = rp_format("%.4096s%s%s%s", start, self->name, output->is_table ? "." : "", extension);
    const bool has_own_path = rp_deck_has(reader->deck, &keys[OWN + PATH], self->name);
    rp_set_output_path(reader, &self->diagnostic, rp_deck_keep(reader->deck, path),
                       &keys[(has_own_path ? OWN : SHARED) + PATH]);
}

void rp_configure_reduced(void *diagnostic, rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_reduced *self = diagnostic;
    self->name = self->diagnostic.output->name;
    self->config = reader->config;
    const int type = rp_read_choice(deck, &keys[TYPE], self->name);
    if (type < 0)
        return;
    self->type = types[type];
    self->settings = rp_deck_keep(deck, rp_allocate(1, self->type->settings_size));
    if (self->type->has_species) {
        const char *species = rp_deck_text(deck, &keys[SPECIES], self->name);
        if (rp_deck_is_valid(deck, &keys[SPECIES], self->name))
            self->species = rp_find_output_species(reader, &keys[SPECIES], self->name, species);
    }
    if (self->type->configure)
        self->type->configure(self, reader);
    read_file_settings(self, reader);
}
