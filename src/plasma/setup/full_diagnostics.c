/* full_diagnostics.c: an openPMD series of fields and particles. */
#include "setup.h"

#include <stdlib.h>
#include <string.h>

enum {
    TYPE,
    INTERVALS,
    AT_END,
    FORMAT,
    BACKEND,
    ENCODING,
    PREFIX,
    DIGITS,
    FIELDS,
    WRITE_SPECIES,
    SPECIES,
    VARIABLES
};
static const rp_key keys[] = {
    [TYPE] = {"<diag>.diag_type", RP_KEY_CHOICE, .choices = "Full", .defines_owner = true,
              .lacking = "BackTransformed TimeAveraged BoundaryScraping", .help = "The kind of output."},
    [INTERVALS] = {"<diag>.intervals", RP_KEY_INTERVALS, .help = "The steps at which it is written."},
    [AT_END] = {"<diag>.dump_last_timestep", RP_KEY_SWITCH, .fallback = "1",
                .help = "Write at the last step too."},
    [FORMAT] = {"<diag>.format", RP_KEY_CHOICE, .fallback = "plotfile", .choices = "openpmd plotfile",
                .lacking = "checkpoint ascent catalyst sensei", .help = "Either gives openPMD."},
    [BACKEND] = {"<diag>.openpmd_backend", RP_KEY_CHOICE, .fallback = "h5",
                 .choices = "h5 bp bp4 bp5 json toml", .help = "Each gives HDF5."},
    [ENCODING] = {"<diag>.openpmd_encoding", RP_KEY_CHOICE, .fallback = "f", .choices = "f g v",
                  .help = "Each gives one file per step."},
    [PREFIX] = {"<diag>.file_prefix", RP_KEY_TEXT, .help = "The series' folder; by default `diags/<diag>`."},
    [DIGITS] = {"<diag>.file_min_digits", RP_KEY_INTEGER, .fallback = "6", .range = RP_BETWEEN(0, 32),
                .help = "The digits to which the step is padded in a file's name."},
    [FIELDS] = {"<diag>.fields_to_plot", RP_KEY_NAMES, .fallback = "Ex Ey Ez Bx By Bz jx jy jz",
                .help =
                    "Any of the default ones, `rho`, `rho_<species>`, `divE`, `divB` and `part_per_cell`; "
                    "or `none`."},
    [WRITE_SPECIES] = {"<diag>.write_species", RP_KEY_SWITCH, .fallback = "1", .help = "Write particles."},
    [SPECIES] = {"<diag>.species", RP_KEY_NAMES, .help = "The species that are written; by default all."},
    [VARIABLES] = {"<diag>.<species>.variables", RP_KEY_NAMES, .fallback = "x y z ux uy uz w",
                   .help = "What is written beside each particle's id: any of the default ones, or `none`."},
};
const rp_key_table rp_full_diagnostic_keys = RP_KEY_TABLE("Fields and particles in openPMD", keys);

/* Three components of each vector, then the scalars. */
static const char *const field_names[] = {
    "Ex", "Ey", "Ez", "Bx", "By", "Bz", "jx", "jy", "jz", "rho", "divE", "divB", "part_per_cell", "none"};
static const rp_plot_kind vectors[] = {RP_PLOT_E, RP_PLOT_B, RP_PLOT_CURRENT};
static const rp_plot_kind scalars[] = {RP_PLOT_CHARGE, RP_PLOT_DIV_E, RP_PLOT_DIV_B, RP_PLOT_PARTICLE_COUNT};
enum { FIRST_SCALAR = 9, NO_FIELD = 13 };

static const char *const variable_names[] = {"x", "y", "z", "ux", "uy", "uz", "w", "none"};
enum { NO_VARIABLE = 7 };

#define SPECIES_CHARGE_PREFIX "rho_"

static int place_of(const char *name, int count, const char *const *names)
{
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Refuses the key, and returns -1, if there is none of that name. */
static int find_species(const rp_output_reader *reader, const rp_key *key, const char *diag, const char *name)
{
    const int count = reader->config->species_count;
    const int species = place_of(name, count, reader->species_names);
    if (species < 0 && reader->species_known)
        rp_deck_refuse_word(reader->deck, key, diag, name, "among particles.species_names", count,
                            reader->species_names);
    return species;
}

static bool is_lacking_field(const char *name)
{
    static const char *const names[] = {
        "phi",      "F",         "G",  "Ax", "Ay", "Az", "Er", "Et",
        "Ep",       "Br",        "Bt", "Bp", "jr", "jt", "jp", "part_per_grid",
        "proc_num", "eb_covered"};
    static const char *const starts[] = {"T_", "Tx_", "Ty_", "Tz_", "jx_", "jy_", "jz_", "part_per_cell_"};
    for (int i = 0; i < RP_LENGTH(starts); i++)
        if (starts_with(name, starts[i]))
            return true;
    return place_of(name, RP_LENGTH(names), names) >= 0;
}

/* Its index is -1 if the name is refused. */
static rp_plotted_field field_named(const rp_output_reader *reader, const char *diag, const char *name)
{
    const rp_key *key = &keys[FIELDS];
    const int place = place_of(name, NO_FIELD, field_names);
    if (place >= FIRST_SCALAR)
        return (rp_plotted_field){scalars[place - FIRST_SCALAR], 0};
    if (place >= 0)
        return (rp_plotted_field){vectors[place / 3], place % 3};
    if (starts_with(name, SPECIES_CHARGE_PREFIX))
        return (rp_plotted_field){RP_PLOT_SPECIES_CHARGE,
                                  find_species(reader, key, diag, name + strlen(SPECIES_CHARGE_PREFIX))};
    if (is_lacking_field(name))
        rp_deck_refuse(reader->deck, key, diag, "%.60s is a WarpX field that is not implemented", name);
    else if (strcmp(name, field_names[NO_FIELD]) != 0)
        rp_deck_refuse_word(reader->deck, key, diag, name, "a field", RP_LENGTH(field_names), field_names);
    return (rp_plotted_field){.index = -1};
}

static void read_fields(const rp_output_reader *reader, const char *diag, rp_diagnostic_config *diagnostic)
{
    int count = 0;
    const char *const *names = rp_deck_names(reader->deck, &keys[FIELDS], diag, &count);
    diagnostic->fields = rp_allocate(count, sizeof *diagnostic->fields);
    for (int i = 0; i < count; i++) {
        const rp_plotted_field field = field_named(reader, diag, names[i]);
        if (field.index >= 0 && place_of(names[i], i, names) < 0)
            diagnostic->fields[diagnostic->field_count++] = field;
    }
    if (place_of(field_names[NO_FIELD], count, names) >= 0)
        diagnostic->field_count = 0;
}

static void read_variables(rp_deck *deck, const char *owner, const rp_species_config *species,
                           bool wanted[NO_VARIABLE])
{
    static const char *const lacking[] = {"phi", "Ex", "Ey", "Ez", "Bx", "By", "Bz"};
    const rp_key *key = &keys[VARIABLES];
    int count = NO_VARIABLE;
    const char *const *names =
        rp_deck_has(deck, key, owner) ? rp_deck_names(deck, key, owner, &count) : variable_names;
    const bool none = place_of(variable_names[NO_VARIABLE], count, names) >= 0;
    for (int i = 0; i < count; i++) {
        if (rp_find_attribute(species, names[i]) >= 0) /* it is written in any case */
            continue;
        const int place = place_of(names[i], RP_LENGTH(variable_names), variable_names);
        if (place_of(names[i], RP_LENGTH(lacking), lacking) >= 0)
            rp_deck_refuse(deck, key, owner, "%s at the particles is a WarpX feature that is not implemented",
                           names[i]);
        else if (place < 0)
            rp_deck_refuse_word(deck, key, owner, names[i], "a particle's variable",
                                RP_LENGTH(variable_names), variable_names);
        else if (!none)
            wanted[place] = true;
    }
}

static void read_particles(const rp_output_reader *reader, const char *diag, rp_diagnostic_config *diagnostic)
{
    rp_deck *deck = reader->deck;
    const bool chosen = rp_deck_has(deck, &keys[SPECIES], diag);
    int count = reader->config->species_count;
    const char *const *names =
        chosen ? rp_deck_names(deck, &keys[SPECIES], diag, &count) : reader->species_names;
    diagnostic->species = rp_allocate(count, sizeof *diagnostic->species);
    for (int i = 0; i < count; i++) {
        const int species = chosen ? find_species(reader, &keys[SPECIES], diag, names[i]) : i;
        if (species < 0 || (chosen && place_of(names[i], i, names) >= 0))
            continue;
        rp_plotted_species *plotted = &diagnostic->species[diagnostic->species_count++];
        plotted->species = species;
        char *owner = rp_format("%s.%s", diag, names[i]);
        read_variables(deck, owner, &reader->config->species[species], plotted->wanted);
        free(owner);
    }
}

/* The first choice of each of these keys is what is written. */
static bool asks_for_other_format(rp_deck *deck, const char *diag)
{
    if (rp_deck_choice(deck, &keys[FORMAT], diag) != 0)
        return true;
    const bool other_backend = rp_deck_choice(deck, &keys[BACKEND], diag) != 0;
    return rp_deck_choice(deck, &keys[ENCODING], diag) != 0 || other_backend;
}

void rp_read_full_diagnostic(rp_output_reader *reader, int index)
{
    rp_deck *deck = reader->deck;
    rp_output *output = &reader->config->outputs[index];
    rp_diagnostic_config *diagnostic = &reader->config->diagnostics[index];
    const char *name = output->name;
    if (rp_read_choice(deck, &keys[TYPE], name) < 0)
        return;
    diagnostic->kind = RP_DIAGNOSTIC_FULL;
    diagnostic->min_digits = (int)rp_deck_integer(deck, &keys[DIGITS], name);
    output->intervals = rp_deck_intervals(deck, &keys[INTERVALS], name);
    output->at_end = rp_deck_switch(deck, &keys[AT_END], name);
    reader->format_replaced = asks_for_other_format(deck, name) || reader->format_replaced;

    const char *path = rp_deck_has(deck, &keys[PREFIX], name)
                           ? rp_deck_text(deck, &keys[PREFIX], name)
                           : rp_deck_keep(deck, rp_format("diags/%s", name));
    rp_claim_path(reader, index, path, &keys[PREFIX]);
    read_fields(reader, name, diagnostic);
    if (rp_deck_switch(deck, &keys[WRITE_SPECIES], name))
        read_particles(reader, name, diagnostic);
}
