/* keys.c: an openPMD series of fields and particles. */
#include "plasma/configure.h"
#include "plasma/walls/walls.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    TYPE,
    WRITE_SPECIES,
    SPECIES,
    VARIABLES,
    MORE_VARIABLES,
    FRACTION,
    STRIDE,
    FILTER,
};
static const rp_key keys[] = {
    [TYPE] = {"<diag>.diag_type", RP_KEY_CHOICE, .choices = "Full BoundaryScraping BackTransformed",
              .defines_prefix = true, .unsupported = "TimeAveraged",
              .help = "Fields and live particles; absorbed particles; or the lab's view of a boosted frame."},
    [WRITE_SPECIES] =
        {"<diag>.write_species", RP_KEY_SWITCH, .default_value = "1",
         .help = "Write particles. For a region, they are written only if this key or the next is given."},
    [SPECIES] = {"<diag>.species", RP_KEY_NAMES, .help = "The species that are written; by default all."},
    [VARIABLES] = {"<diag>.<species>.variables", RP_KEY_NAMES, .default_value = "x y z ux uy uz w",
                   .help = "What is written beside each particle's id: any of the default ones and the "
                           "fields `Ex` .. `Bz` and `phi` at the particle, or `none`."},
    [MORE_VARIABLES] = {"<diag>.<species>.additional_variables", RP_KEY_NAMES,
                        .help = "What is written beside those."},
    [FRACTION] = {"<diag>.<species>.random_fraction", RP_KEY_REAL, .default_value = "1",
                  .range = RP_BETWEEN(0, 1),
                  .help = "The chance that a particle is written; weights are not rescaled."},
    [STRIDE] = {"<diag>.<species>.uniform_stride", RP_KEY_INTEGER, .default_value = "1",
                .range = RP_AT_LEAST(1), .help = "Write the particles whose id is a multiple of this."},
    [FILTER] = {"<diag>.<species>.plot_filter_function(t,x,y,z,ux,uy,uz)", RP_KEY_FUNCTION,
                .help = "Write the particles for which this is not 0."},
};
const rp_key_table rp_full_diagnostic_keys = RP_OUTPUT_KEY_TABLE("Fields and particles in openPMD", keys);

/* The columns that are written by default, then the fields at the particles. */
static const char *const variable_names[] = {"x",  "y",  "z",  "ux", "uy", "uz",  "w",   "Ex",
                                             "Ey", "Ez", "Bx", "By", "Bz", "phi", "none"};
enum { FIRST_FIELD = 7, POTENTIAL = 13, NO_VARIABLE };

int rp_find_plotted_species(const rp_output_reader *reader, const rp_key *key, const char *diag,
                            const char *name)
{
    const int count = reader->config->species_count;
    const int species = rp_index_of_name(name, count, reader->species_names);
    if (species < 0 && reader->species_known)
        rp_deck_refuse_word(reader->deck, key, diag, name, "among particles.species_names", count,
                            reader->species_names);
    return species;
}

/* Ex is written as ex, which may be the name of a user's attribute too. */
static bool hides_attribute(const rp_species_config *species, const char *field)
{
    for (int i = 0; i < species->attribute_count; i++)
        if (strcasecmp(species->attributes[i].record, field) == 0 &&
            species->attributes[i].record[1] == field[1])
            return true;
    return false;
}

static void read_variables(const rp_output_reader *reader, const rp_key *key, const char *prefix,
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

static void read_particles(const rp_output_reader *reader, const char *diag, rp_diagnostic_config *diagnostic)
{
    rp_deck *deck = reader->deck;
    const bool chosen = rp_deck_has(deck, &keys[SPECIES], diag);
    int count = reader->config->species_count;
    const char *const *names =
        chosen ? rp_deck_names(deck, &keys[SPECIES], diag, &count) : reader->species_names;
    diagnostic->species = rp_allocate(count, sizeof *diagnostic->species);
    for (int i = 0; i < count; i++) {
        const int species = chosen ? rp_find_plotted_species(reader, &keys[SPECIES], diag, names[i]) : i;
        if (species < 0 || (chosen && rp_index_of_name(names[i], i, names) >= 0))
            continue;
        rp_plotted_species *plotted = &diagnostic->species[diagnostic->species_count++];
        plotted->species = species;
        char *prefix = rp_format("%s.%s", diag, names[i]);
        for (int key = VARIABLES; key <= MORE_VARIABLES; key++)
            read_variables(reader, &keys[key], prefix, diagnostic->kind == RP_DIAGNOSTIC_FULL, plotted);
        read_filters(deck, prefix, plotted);
        free(prefix);
    }
}

static void read_scraped_particles(const rp_output_reader *reader, const char *diag,
                                   rp_diagnostic_config *diagnostic)
{
    read_particles(reader, diag, diagnostic);
    bool any = false;
    for (int i = 0; i < diagnostic->species_count; i++)
        any = rp_read_saved_faces(reader->deck, reader->config, diagnostic->species[i].species) || any;
    if (!any)
        rp_deck_note(reader->deck,
                     "%s will stay empty, since none of its species has save_particles_at_* set for an "
                     "absorbing face.",
                     diag);
}

/* WarpX writes none for a region. A deck that does not ask for them should not get larger files here. */
static bool writes_particles(const rp_output_reader *reader, const char *diag, bool has_region)
{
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

const rp_key *rp_key_of_diagnostic_type(void)
{
    return &keys[TYPE];
}

static void read_snapshots(const rp_output_reader *reader, int index)
{
    rp_deck *deck = reader->deck;
    rp_diagnostic_config *diagnostic = &reader->config->diagnostics[index];
    const char *name = reader->config->outputs[index].name;
    const int64_t *ratio = diagnostic->region.ratio;
    if (!rp_can_take_snapshots(reader->config))
        rp_deck_refuse(deck, &keys[TYPE], name,
                       "BackTransformed needs warpx.gamma_boost above 1, a solver of Maxwell's equations, "
                       "and a window that moves from the first step on and never stops");
    else if (ratio[0] > 1 || ratio[1] > 1 || ratio[2] > 1)
        rp_deck_refuse(deck, &keys[TYPE], name, "BackTransformed output cannot be coarsened");
    rp_read_snapshots(reader, &rp_series_key[RP_SERIES_INTERVALS], index);
    if (rp_snapshots_have(deck, name, false))
        rp_read_plotted_fields(reader, name, diagnostic);
    if (rp_snapshots_have(deck, name, true) && writes_particles(reader, name, false))
        read_particles(reader, name, diagnostic);
}

void rp_read_full_diagnostic(rp_output_reader *reader, int index)
{
    rp_deck *deck = reader->deck;
    rp_output *output = &reader->config->outputs[index];
    rp_diagnostic_config *diagnostic = &reader->config->diagnostics[index];
    const char *name = output->name;
    const int type = rp_read_choice(deck, &keys[TYPE], name);
    if (type < 0)
        return;
    diagnostic->kind = (rp_diagnostic)type;
    diagnostic->min_digits = (int)rp_deck_integer(deck, &rp_series_key[RP_SERIES_DIGITS], name);
    if (diagnostic->kind == RP_DIAGNOSTIC_FULL ||
        (diagnostic->kind == RP_DIAGNOSTIC_SCRAPING &&
         rp_deck_has(deck, &rp_series_key[RP_SERIES_INTERVALS], name)))
        output->intervals = rp_deck_intervals(deck, &rp_series_key[RP_SERIES_INTERVALS], name);
    output->at_end = rp_deck_switch(deck, &rp_series_key[RP_SERIES_AT_END], name);
    reader->format_replaced = rp_asks_for_other_format(deck, name) || reader->format_replaced;

    rp_claim_path(reader, index, rp_read_prefix(deck, name), &rp_series_key[RP_SERIES_PREFIX]);
    if (diagnostic->kind == RP_DIAGNOSTIC_SCRAPING) {
        diagnostic->region = rp_whole_domain(&reader->config->grid);
        read_scraped_particles(reader, name, diagnostic);
        return;
    }
    diagnostic->crops_particles = rp_read_plotted_region(deck, reader->config, name, &diagnostic->region);
    if (diagnostic->kind == RP_DIAGNOSTIC_SNAPSHOTS) {
        read_snapshots(reader, index);
        return;
    }
    rp_read_plotted_fields(reader, name, diagnostic);
    if (writes_particles(reader, name, diagnostic->crops_particles))
        read_particles(reader, name, diagnostic);
}
