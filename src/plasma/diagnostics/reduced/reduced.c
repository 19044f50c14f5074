/* reduced.c: the module of the reduced diagnostics: their shared keys, state, text files and forecast. */
#include "plasma/health/health.h"
#include "types.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { INTERVALS, PATH, EXTENSION, SEPARATOR, PRECISION, SETTINGS };

/* The module's configuration has one for each key under reduced_diags, read when a diagnostic needs it. */
typedef struct {
    bool is_read;
    rp_intervals intervals;
    const char *text;
    int precision;
} setting;

extern const rp_plasma_module rp_reduced_module;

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

enum { TYPE, SPECIES, FUNCTION, REDUCTION, SHARED, OWN = SHARED + SETTINGS };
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
                   .help = "FieldReduction: how that function is reduced over the domain."},
    [SHARED] = SETTING_KEYS("reduced_diags", "For tables that do not set their own: ", WITH_DEFAULT),
    [OWN] = SETTING_KEYS("<reduced>", "For this table: ", WITHOUT_DEFAULT),
};
static const rp_key_table shared_keys = RP_OUTPUT_KEY_TABLE("Tables", keys);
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

static setting read_setting(rp_deck *deck, const rp_key *key, const char *prefix, int which)
{
    if (which == INTERVALS)
        return (setting){true, .intervals = rp_deck_intervals(deck, key, prefix)};
    if (which == PRECISION)
        return (setting){true, .precision = (int)rp_deck_integer(deck, key, prefix)};
    return (setting){true, .text = read_text(deck, key, prefix, which)};
}

/* The diagnostic's own value if it has one, and else that under reduced_diags. */
static setting setting_of(const rp_config_reader *reader, const char *name, int which)
{
    setting *shared = rp_module_config(reader->config, &rp_reduced_module);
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

static void count_columns(rp_reduced *self)
{
    self->column_count = 0;
    if (self->type->count_columns)
        self->column_count = self->type->count_columns(self);
    else if (self->type->columns)
        self->type->columns(self);
}

static void configure(void *diagnostic, rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_reduced *self = diagnostic;
    self->name = self->diagnostic.output->name;
    self->config = reader->config;
    const int type = rp_read_choice(deck, &keys[TYPE], self->name);
    if (type < 0)
        return;
    self->type = types[type];
    self->settings = rp_deck_array(deck, 1, self->type->settings_size);
    if (self->type->has_species) {
        const char *species = rp_deck_text(deck, &keys[SPECIES], self->name);
        if (rp_deck_is_valid(deck, &keys[SPECIES], self->name))
            self->species = rp_find_output_species(reader, &keys[SPECIES], self->name, species);
    }
    if (self->type->configure)
        self->type->configure(self, reader);
    read_file_settings(self, reader);
    if (rp_deck_error_count(deck) == 0)
        count_columns(self);
}

rp_reduced_state *rp_reduced_state_of(const rp_plasma *plasma)
{
    return rp_module_state(plasma, &rp_reduced_module);
}

void rp_add_column(rp_reduced *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (self->column_names && vasprintf(&self->column_names[self->column_count], format, arguments) < 0)
        rp_die("out of memory for the header of a table");
    va_end(arguments);
    self->column_count++;
}

static int64_t integral_count(const rp_reduced *self)
{
    return self->type->integral_count ? self->type->integral_count(self) : 0;
}

static void create(rp_plasma *plasma)
{
    rp_reduced_state *all = rp_reduced_state_of(plasma);
    all->items = rp_allocate(rp_diagnostics_of(plasma->config)->count, sizeof *all->items);
    RP_EACH_DIAGNOSTIC(rp_reduced, configured, plasma->config, &rp_reduced_kind) {
        rp_reduced *self = &all->items[all->count++];
        *self = *configured;
        self->config = plasma->config; /* a checkpoint may have brought other patches */
        self->plasma = plasma;
        self->binned_step = -1;
        self->state = rp_allocate(1, self->type->state_size);
        self->integrals = integral_count(self) ? rp_allocate(integral_count(self), sizeof(double)) : NULL;
        count_columns(self);
    }
    all->sums = rp_allocate(plasma->config->species_count, sizeof *all->sums);
}

static void destroy(rp_plasma *plasma)
{
    const rp_reduced_state *all = rp_reduced_state_of(plasma);
    for (rp_reduced *self = all->items; self < all->items + all->count; self++) {
        if (self->type->destroy)
            self->type->destroy(self);
        for (int64_t column = 0; self->column_names && column < self->column_count; column++)
            free(self->column_names[column]);
        free(self->column_names);
        free(self->bins);
        free(self->state);
        free(self->integrals);
    }
    free(all->items);
    free(all->sums);
}

static void start(rp_plasma *plasma)
{
    const rp_reduced_state *all = rp_reduced_state_of(plasma);
    for (rp_reduced *self = all->items; self < all->items + all->count; self++)
        if (self->integrals)
            self->type->integrate(self, 0);
}

static void end_step(rp_plasma *plasma)
{
    const rp_reduced_state *all = rp_reduced_state_of(plasma);
    for (rp_reduced *self = all->items; self < all->items + all->count; self++)
        if (self->integrals) {
            rp_run_stage(plasma->run, RP_STAGE_OUTPUT);
            self->type->integrate(self, plasma->run->step + 1);
        }
}

static void list_state(rp_plasma *plasma)
{
    const rp_reduced_state *all = rp_reduced_state_of(plasma);
    for (const rp_reduced *self = all->items; self < all->items + all->count; self++)
        if (self->integrals)
            rp_add_shared(plasma,
                          (rp_shared_item){rp_format("%s/%s", self->type->checkpoint_group, self->name),
                                           self->integrals, integral_count(self),
                                           .adds_up = self->type->integrals_add_up, .is_optional = true});
}

static void resume(rp_plasma *plasma)
{
    const rp_reduced_state *all = rp_reduced_state_of(plasma);
    for (rp_reduced *self = all->items; self < all->items + all->count; self++)
        if (self->integrals && self->type->resume)
            self->type->resume(self);
}

rp_status rp_check_results(const rp_reduced *self, const double *values, int64_t count)
{
    const rp_kick kick = rp_output_kick(self->plasma);
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return self->type->has_species ? rp_check_species_finite(self->plasma, self->species, kick)
                                           : rp_check_finite(self->plasma, kick);
    return RP_OK;
}

rp_status rp_append_rows(rp_reduced *self, int64_t row_count, const double *values, bool has_bare_header)
{
    rp_run *run = self->plasma->run;
    if (run->comm->rank == 0 && !self->column_names) {
        self->column_names = rp_allocate(self->column_count, sizeof(char *));
        self->column_count = 0;
        self->type->columns(self);
    }
    const rp_table table = {self->diagnostic.output->path,
                            self->separator,
                            self->precision,
                            (int)self->column_count,
                            (const char *const *)self->column_names,
                            .has_bare_header = has_bare_header};
    return rp_table_append(run->comm, &table, run->step, run->time, row_count, values, &run->error);
}

static rp_status write_reduced(const void *configured, rp_plasma *plasma)
{
    rp_reduced *self = rp_reduced_state_of(plasma)->items;
    self += ((const rp_diagnostic *)configured)->index - self->diagnostic.index;
    if (self->type->write)
        return self->type->write(self);

    RP_SCOPED double *values = rp_allocate(self->column_count, sizeof *values);
    self->type->row(self, values);
    for (int64_t column = 0; column < self->column_count; column++)
        values[column] += 0.0; /* turns -0 into 0, since the sign would depend on the ranks */
    rp_status status = plasma->run->error.status;
    if (status == RP_OK)
        status = rp_check_results(self, values, self->column_count);
    if (status == RP_OK)
        status = rp_append_rows(self, 1, values, false);
    return status;
}

static void note(const void *diagnostic, const rp_config_reader *reader)
{
    const rp_reduced *self = diagnostic;
    if (self->type->note)
        self->type->note(self, reader->deck);
}

void rp_note_present_fields(const rp_reduced *self, rp_deck *deck)
{
    const rp_plasma_config *config = self->config;
    const bool would_be_stale = rp_has_initial_field(config, 0) || rp_has_initial_field(config, 3) ||
                                !rp_diagnostics_of(config)->synchronises_momenta;
    rp_note_difference(deck, config->field_centring[0] && would_be_stale,
                       "%s has the present fields, also at step 0", self->name);
}

rp_memory_need rp_row_need(const rp_reduced *self, double values)
{
    return rp_on_host(values * (sizeof(double) + (self->precision + 8.0)));
}

/* A column's name takes about as much as three values, and is kept. */
static void memory(const void *diagnostic, const rp_memory_inputs *run, rp_memory_tally *tally)
{
    const rp_reduced *self = diagnostic;
    const rp_memory_need own = self->type->memory ? self->type->memory(self, run, tally) : rp_on_host(0.0);
    rp_add_passing(tally, rp_add_needs(own, rp_row_need(self, (double)self->column_count)));
    rp_add_lasting(tally, rp_row_need(self, 3.0 * (double)self->column_count));
    rp_add_lasting(tally, rp_on_host((double)integral_count(self) * sizeof(double)));
}

/* A row has the step, the time and the columns. A number has "1." before its digits, a sign every other
 * time, and "e+00" after them. */
static rp_output_size file_size(const void *diagnostic, const rp_memory_inputs *run)
{
    const rp_reduced *self = diagnostic;
    const double number = self->precision + 6.5 + (double)strlen(self->separator);
    const double step = log10(run->config->duration / run->config->dt + 1.0) + 2.0;
    const double row = step + number * (double)(1 + self->column_count);
    return (rp_output_size){.bytes =
                                self->type->bytes_per_write ? self->type->bytes_per_write(self, row) : row};
}

const rp_diagnostic_kind rp_reduced_kind = {sizeof(rp_reduced), configure,    note, memory,
                                            file_size,          write_reduced};

#define KEYS_OF_TYPE(name, type) &(type).keys,
static const rp_key_table *const key_tables[] = {&shared_keys, RP_REDUCED_TYPES(KEYS_OF_TYPE) NULL};

const rp_plasma_module rp_reduced_module = {.keys = key_tables,
                                            .config_size = SETTINGS * sizeof(setting),
                                            .state_size = sizeof(rp_reduced_state),
                                            .create = create,
                                            .start = start,
                                            .list_state = list_state,
                                            .resume = resume,
                                            .destroy = destroy,
                                            .end_step = end_step};
