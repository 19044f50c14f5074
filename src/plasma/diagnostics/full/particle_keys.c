/* particle_keys.c: the keys that choose the particles of a dump, and what is written of them. */
#include "full.h"

#include <string.h>
#include <strings.h>

enum { WRITE_SPECIES, SPECIES, VARIABLES, MORE_VARIABLES, FRACTION, STRIDE, FILTER };
static const rp_key keys[] = {
    [WRITE_SPECIES] = {"<diag>.write_species", RP_KEY_SWITCH, .default_value = "1",
                       .help = "Write particles. For a region, that needs this key or `<diag>.species`."},
    [SPECIES] = {"<diag>.species", RP_KEY_NAMES, .help = "The species that are written; by default all."},
    [VARIABLES] = {"<diag>.<species>.variables", RP_KEY_NAMES, .default_value = "x y z ux uy uz w",
                   .help = "What is written beside each particle's id: any of the default ones and the "
                           "fields `Ex` .. `Bz` and `phi` at the particle, or `none`."},
    [MORE_VARIABLES] = {"<diag>.<species>.additional_variables", RP_KEY_NAMES,
                        .help = "Further variables that are written, beside those of `variables`."},
    [FRACTION] = {"<diag>.<species>.random_fraction", RP_KEY_REAL, .default_value = "1",
                  .range = RP_BETWEEN(0, 1),
                  .help = "The chance that a particle is written; weights are not rescaled."},
    [STRIDE] = {"<diag>.<species>.uniform_stride", RP_KEY_INTEGER, .default_value = "1",
                .range = RP_AT_LEAST(1), .help = "Write the particles whose id is a multiple of this."},
    [FILTER] = {"<diag>.<species>.plot_filter_function(t,x,y,z,ux,uy,uz)", RP_KEY_FUNCTION,
                .help = "Write the particles for which this is not 0."},
};
const rp_key_table rp_plotted_species_keys = RP_OUTPUT_KEY_TABLE(NULL, keys);

/* The columns that are written by default, then the fields at the particles. */
static const char *const variable_names[] = {"x",  "y",  "z",  "ux", "uy", "uz",  "w",   "Ex",
                                             "Ey", "Ez", "Bx", "By", "Bz", "phi", "none"};
enum { FIRST_FIELD = 7, POTENTIAL = 13, NO_VARIABLE };

/* Ex is written as ex, which may be the name of a user's attribute too. */
static bool hides_attribute(const rp_species_config *species, const char *field)
{
    for (int i = 0; i < species->attribute_count; i++)
        if (strcasecmp(species->attributes[i].record, field) == 0 &&
            species->attributes[i].record[1] == field[1])
            return true;
    return false;
}

static void read_variables(const rp_config_reader *reader, const rp_key *key, const char *prefix,
                           bool are_live, rp_plotted_species *plotted)
{
    rp_deck *deck = reader->deck;
    const rp_species_config *species = &reader->config->species[plotted->species];
    int count = key == &keys[VARIABLES] ? FIRST_FIELD : 0;
    const char *const *names =
        rp_deck_has(deck, key, prefix) ? rp_deck_names(deck, key, prefix, &count) : variable_names;
    const bool none = rp_index_of_name(variable_names[NO_VARIABLE], count, names) >= 0;
    for (int i = 0; i < count; i++) {
        const int place = rp_index_of_name(names[i], RP_LENGTH(variable_names), variable_names);
        if (rp_find_attribute(species, names[i]) >= 0 || (none && place >= 0))
            continue; /* attributes are written in any case */
        if (place == POTENTIAL && !reader->config->solver->has_potential)
            rp_deck_refuse(deck, key, prefix, "phi needs warpx.do_electrostatic = labframe");
        else if (place < 0)
            rp_deck_refuse_word(deck, key, prefix, names[i], "a particle's variable",
                                RP_LENGTH(variable_names), variable_names);
        else if (place < FIRST_FIELD)
            plotted->wanted[place] = true;
        else if (!are_live)
            rp_deck_refuse(deck, key, prefix, "%s is known only at live particles, in a Full diagnostic",
                           names[i]);
        else if (hides_attribute(species, names[i]))
            rp_deck_refuse(deck, key, prefix, "%s would have the name of an attribute of %s", names[i],
                           species->name);
        else
            plotted->fields[place - FIRST_FIELD] = true;
    }
}

static void read_filters(rp_deck *deck, const char *prefix, rp_plotted_species *plotted)
{
    plotted->fraction = rp_deck_real(deck, &keys[FRACTION], prefix);
    plotted->stride = rp_deck_integer(deck, &keys[STRIDE], prefix);
    if (rp_deck_has(deck, &keys[FILTER], prefix))
        plotted->filter = rp_deck_function(deck, &keys[FILTER], prefix);
}

void rp_read_plotted_species(const rp_config_reader *reader, rp_series *series, bool are_live)
{
    const char *diag = series->diagnostic.output->name;
    rp_deck *deck = reader->deck;
    const bool chosen = rp_deck_has(deck, &keys[SPECIES], diag);
    int count = reader->config->species_count;
    const char *const *names =
        chosen ? rp_deck_names(deck, &keys[SPECIES], diag, &count) : reader->species_names;
    series->species = rp_deck_array(deck, count, sizeof *series->species);
    for (int i = 0; i < count; i++) {
        const int species = chosen ? rp_find_output_species(reader, &keys[SPECIES], diag, names[i]) : i;
        if (species < 0 || (chosen && rp_index_of_name(names[i], i, names) >= 0))
            continue;
        rp_plotted_species *plotted = &series->species[series->species_count++];
        plotted->species = species;
        RP_SCOPED char *prefix = rp_format("%s.%s", diag, names[i]);
        for (int key = VARIABLES; key <= MORE_VARIABLES; key++)
            read_variables(reader, &keys[key], prefix, are_live, plotted);
        read_filters(deck, prefix, plotted);
    }
}

/* WarpX writes no particles for a region, so a deck that does not ask for them gets none here either. */
bool rp_writes_particles(const rp_config_reader *reader, const rp_series *series, bool has_region)
{
    const char *diag = series->diagnostic.output->name;
    rp_deck *deck = reader->deck;
    const bool asked =
        rp_deck_has(deck, &keys[WRITE_SPECIES], diag) || rp_deck_has(deck, &keys[SPECIES], diag);
    if (asked || !has_region || reader->config->species_count == 0)
        return rp_deck_switch(deck, &keys[WRITE_SPECIES], diag);
    rp_deck_note(deck,
                 "as in WarpX, %s has no particles, since it covers a region; %s.write_species = 1 adds "
                 "those inside it.",
                 diag, diag);
    return false;
}
