/* keys.c: the list of outputs, and keeping their paths apart. */
#include "plasma/configure.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { REDUCED_NAMES, SYNCHRONISE };
static const rp_key keys[] = {
    [REDUCED_NAMES] = {"warpx.reduced_diags_names", RP_KEY_NAMES,
                       .help = "The tables, named with letters, digits, _ and -."},
    [SYNCHRONISE] = {"warpx.synchronize_velocity_for_diagnostics", RP_KEY_SWITCH, .default_value = "1",
                     .help = "Write momenta at the time of the positions, not half a step earlier."},
};
const rp_key_table rp_diagnostic_keys = RP_OUTPUT_KEY_TABLE("Output", keys);

/* Absolute, and without empty, . and .. parts; it ends with a slash. Links are not followed, since most of
 * the path does not exist yet. */
static const char *resolve(rp_deck *deck, const char *path)
{
    char *directory = path[0] == '/' ? NULL : getcwd(NULL, 0);
    char *whole = rp_deck_keep(deck, rp_format("/%s/%s/", directory ? directory : "", path));
    free(directory);
    char *end = whole + 1;
    for (const char *part = end; *part;) {
        const size_t length = strcspn(part, "/") + 1;
        if (strncmp(part, "../", 3) == 0) {
            for (end -= end > whole + 1; end[-1] != '/';)
                end--;
        } else if (length > 1 && strncmp(part, "./", 2) != 0) {
            memmove(end, part, length);
            end += length;
        }
        part += length;
    }
    *end = '\0';
    return whole;
}

static bool lies_within(const char *path, const char *outer)
{
    return strncmp(path, outer, strlen(outer)) == 0;
}

/* One series may lie in the folder of another, but nothing can lie in a file. */
static bool clash(const char *path, bool is_file, const char *other, bool other_is_file)
{
    return strcmp(path, other) == 0 || (is_file && lies_within(other, path)) ||
           (other_is_file && lies_within(path, other));
}

void rp_claim_path(rp_output_reader *reader, int index, const char *path, const rp_key *key)
{
    rp_deck *deck = reader->deck;
    rp_output *outputs = reader->config->outputs, *output = &outputs[index];
    output->path = reader->config->diagnostics[index].path = path;
    if (!rp_check_path(deck, key, output->name, path))
        return;
    const char *resolved = resolve(deck, path);
    if (clash(resolved, output->is_table, resolve(deck, "diags/status.json"), true)) {
        rp_deck_refuse(deck, key, output->name, "'%.200s' is in the way of the run's diags/status.json",
                       path);
        return;
    }
    for (int i = 0; i < index; i++) {
        const char *other = reader->resolved_paths[i];
        if (other && clash(resolved, output->is_table, other, outputs[i].is_table)) {
            rp_deck_refuse(deck, key, output->name,
                           "'%.200s' clashes with the path of %s; each output needs its own", path,
                           outputs[i].name);
            return;
        }
    }
    reader->resolved_paths[index] = resolved;
}

static rp_output_reader start_reader(rp_deck *deck, rp_plasma_config *config, bool species_known)
{
    rp_output_reader reader = {deck, config, .species_known = species_known};
    reader.resolved_paths = rp_deck_keep(deck, rp_allocate(config->diagnostic_count, sizeof(char *)));
    reader.species_names = rp_deck_keep(deck, rp_allocate(config->species_count, sizeof(char *)));
    for (int i = 0; i < config->species_count; i++)
        reader.species_names[i] = config->species[i].name;
    return reader;
}

void rp_read_diagnostics(rp_deck *deck, rp_plasma_config *config, rp_plan *plan, bool species_known)
{
    int series_count = 0, table_count = 0;
    const char **series = rp_read_series_names(deck, rp_key_of_diagnostic_type(), plan, &series_count);
    const char **tables = rp_read_prefixes(deck, &keys[REDUCED_NAMES], "<reduced>", "_-", &table_count);
    config->diagnostic_count = series_count + table_count;
    config->diagnostics = rp_allocate(config->diagnostic_count, sizeof *config->diagnostics);
    config->outputs = rp_allocate(config->diagnostic_count, sizeof *config->outputs);

    rp_output_reader reader = start_reader(deck, config, species_known);
    for (int i = 0; i < series_count; i++) {
        config->outputs[i].name = series[i];
        rp_read_full_diagnostic(&reader, i);
    }
    for (int i = 0; i < table_count; i++)
        config->outputs[series_count + i] = (rp_output){.name = tables[i], .is_table = true};
    rp_read_reduced_diagnostics(&reader, series_count);

    if (reader.format_replaced)
        rp_note_other_format(deck);
    config->synchronise_momenta = rp_deck_switch(deck, &keys[SYNCHRONISE], NULL);
    config->author = series_count > 0 ? rp_read_author(deck) : NULL;
}
