/* series_keys.c: reading the list of diagnostics, and where and when each is written. */
#include "rapidity/series_keys.h"

#include <string.h>

enum { FORMAT_CHECKPOINT = 2, LONGEST_PATH = 1000 };

const rp_key rp_series_key[] = {
    [RP_SERIES_NAMES] = {"diagnostics.diags_names", RP_KEY_NAMES,
                         .help = "The diagnostics and checkpoints, named with letters, digits, _ and -."},
    [RP_SERIES_ENABLE] = {"diagnostics.enable", RP_KEY_SWITCH, .default_value = "1",
                          .help = "0 turns all diagnostics and checkpoints of the deck off."},
    [RP_SERIES_AUTHORS] = {"authors", RP_KEY_TEXT, .help = "The author that the openPMD files name."},
    [RP_SERIES_INTERVALS] = {"<diag>.intervals", RP_KEY_INTERVALS,
                             .help = "The steps at which it is written; optional for `BoundaryScraping`."},
    [RP_SERIES_AT_END] = {"<diag>.dump_last_timestep", RP_KEY_SWITCH, .default_value = "1",
                          .help = "Write at the last step too."},
    [RP_SERIES_FORMAT] = {"<diag>.format", RP_KEY_CHOICE, .default_value = "plotfile",
                          .choices = "openpmd plotfile checkpoint", .unsupported = "ascent catalyst sensei",
                          .help = "`openpmd` and `plotfile` both give openPMD files, and `checkpoint` gives "
                                  "[checkpoints](checkpoints.md)."},
    [RP_SERIES_BACKEND] = {"<diag>.openpmd_backend", RP_KEY_CHOICE, .default_value = "h5",
                           .choices = "h5 bp bp4 bp5 json toml", .help = "Every value gives HDF5 files."},
    [RP_SERIES_ENCODING] = {"<diag>.openpmd_encoding", RP_KEY_CHOICE, .default_value = "f",
                            .choices = "f g v", .help = "Every value gives one file per step."},
    [RP_SERIES_PREFIX] = {"<diag>.file_prefix", RP_KEY_TEXT,
                          .help =
                              "The series' folder, or what comes before the step in a checkpoint's path; by "
                              "default `diags/<diag>`."},
    [RP_SERIES_DIGITS] = {"<diag>.file_min_digits", RP_KEY_INTEGER, .default_value = "6",
                          .range = RP_BETWEEN(0, 32),
                          .help = "The digits to which the step is padded in a file's name."},
};
const rp_key_table rp_series_keys = RP_OUTPUT_KEY_TABLE("Diagnostics and checkpoints", rp_series_key);

const char *rp_read_prefix(rp_deck *deck, const char *diag)
{
    const rp_key *key = &rp_series_key[RP_SERIES_PREFIX];
    return rp_deck_has(deck, key, diag) ? rp_deck_text(deck, key, diag)
                                        : rp_deck_keep(deck, rp_format("diags/%s", diag));
}

const char *rp_read_author(rp_deck *deck)
{
    const rp_key *key = &rp_series_key[RP_SERIES_AUTHORS];
    return rp_deck_has(deck, key, NULL) ? rp_deck_text(deck, key, NULL) : NULL;
}

/* The first choice of each of these keys is what is written. */
bool rp_asks_for_other_format(rp_deck *deck, const char *diag)
{
    if (rp_deck_choice(deck, &rp_series_key[RP_SERIES_FORMAT], diag) != 0)
        return true;
    const bool other_backend = rp_deck_choice(deck, &rp_series_key[RP_SERIES_BACKEND], diag) != 0;
    return rp_deck_choice(deck, &rp_series_key[RP_SERIES_ENCODING], diag) != 0 || other_backend;
}

void rp_note_other_format(rp_deck *deck)
{
    rp_deck_note(deck, "output is openPMD in HDF5, one file per step, in place of the plotfile format or "
                       "other openPMD backend or encoding that the deck asks for.");
}

bool rp_check_path(rp_deck *deck, const rp_key *key, const char *prefix, const char *path)
{
    if (path[0] != '\0' && strlen(path) <= LONGEST_PATH && !strchr(path, '\n'))
        return true;
    rp_deck_refuse(deck, key, prefix, "a path is one line of 1 to %d characters", LONGEST_PATH);
    return false;
}

/* Returns false if the diagnostic has another format. */
static bool read_checkpoints(rp_deck *deck, const rp_key *type, const char *name,
                             rp_checkpoint_series *series)
{
    const rp_key *keys = rp_series_key;
    if (!rp_deck_has(deck, &keys[RP_SERIES_FORMAT], name) ||
        rp_read_choice(deck, &keys[RP_SERIES_FORMAT], name) != FORMAT_CHECKPOINT)
        return false;
    if (rp_read_choice(deck, type, name) > 0)
        rp_deck_refuse(deck, type, name, "must be Full, since the format is checkpoint");
    *series = (rp_checkpoint_series){.name = name,
                                     .prefix = rp_read_prefix(deck, name),
                                     .min_digits = (int)rp_deck_integer(deck, &keys[RP_SERIES_DIGITS], name),
                                     .intervals = rp_deck_intervals(deck, &keys[RP_SERIES_INTERVALS], name),
                                     .at_end = rp_deck_switch(deck, &keys[RP_SERIES_AT_END], name)};
    rp_check_path(deck, &keys[RP_SERIES_PREFIX], name, series->prefix);
    return true;
}

const char **rp_read_series_names(rp_deck *deck, const rp_key *type, rp_plan *plan, int *count)
{
    int listed = 0;
    const char **names =
        rp_deck_switch(deck, &rp_series_key[RP_SERIES_ENABLE], NULL)
            ? rp_read_prefixes(deck, &rp_series_key[RP_SERIES_NAMES], "<diag>", "_-", &listed)
            : NULL;
    rp_checkpoint_series *checkpoints = rp_deck_array(deck, listed, sizeof *checkpoints);
    *count = 0;
    for (int i = 0; i < listed; i++) {
        if (read_checkpoints(deck, type, names[i], &checkpoints[plan->checkpoint_count]))
            plan->checkpoint_count++;
        else
            names[(*count)++] = names[i];
    }
    plan->checkpoints = checkpoints;
    return names;
}
