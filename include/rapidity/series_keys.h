/* series_keys.h: the keys that the openPMD series and the checkpoints of every mode have. */
#pragma once
#include "rapidity/mode.h"

enum {
    RP_SERIES_NAMES,
    RP_SERIES_ENABLE,
    RP_SERIES_AUTHORS,
    RP_SERIES_INTERVALS,
    RP_SERIES_AT_END,
    RP_SERIES_FORMAT,
    RP_SERIES_BACKEND,
    RP_SERIES_ENCODING,
    RP_SERIES_PREFIX,
    RP_SERIES_DIGITS,
};
extern const rp_key rp_series_key[];
extern const rp_key_table rp_series_keys;

/* Puts the checkpoints in the plan, and returns the names of the other diagnostics. `type` is the mode's
 * <diag>.diag_type, whose first choice is Full. */
const char **rp_read_series_names(rp_deck *deck, const rp_key *type, rp_plan *plan, int *count);
const char *rp_read_prefix(rp_deck *deck, const char *diag);
const char *rp_read_author(rp_deck *deck); /* NULL if there is none */
/* Whether the diagnostic asks for another format than one HDF5 file for each step. It gets that format all
 * the same. */
bool rp_asks_for_other_format(rp_deck *deck, const char *diag);
void rp_note_other_format(rp_deck *deck);
/* Refuses the key, and returns false, unless its path can be written into a checkpoint's list of outputs. */
bool rp_check_path(rp_deck *deck, const rp_key *key, const char *prefix, const char *path);
