/* settings.h: what a deck amounts to, so that a restart can tell how its deck differs from the checkpoint's.
 */
#pragma once
#include "rapidity/deck.h"

/* Both are for a deck without errors, after all modules have read it. Release the results with free. */

/* The deck with its includes and overrides, as one file. */
char *rp_deck_flatten(const rp_deck *deck);

/* A line for each key that was read: "fixed" or "free", "set" or "default", the key, and its evaluated value.
 * A key is fixed unless it or its table says `may_change`. `tables` ends with NULL. */
char *rp_deck_settings(const rp_deck *deck, const rp_key_table *const tables[]);

/* Makes a deck choose its defaults as the run did that had these settings. Returns whether that changes one,
 * in which case the deck has forgotten what was read, and all modules must read it again. */
bool rp_deck_keep_defaults(rp_deck *deck, const char *settings);

/* The numbers that an optional list, which a restart may change, had in the run from step 0. `now` and *count
 * are those that it has in this deck. For what must stay as it was made from them. */
const double *rp_deck_first_list(rp_deck *deck, const rp_key *key, const double *now, int *count);

/* A file that a key makes the run read. */
typedef struct {
    const char *key, *path;
} rp_input_name;

/* The text of a key as a path, which is looked for as that of an include is. */
const char *rp_deck_path(rp_deck *deck, const rp_key *key, const char *prefix);

/* For the module that reads the file. `path` may have %T, as in openpmd_input.h, and is copied. */
void rp_deck_name_input(rp_deck *deck, const rp_key *key, const char *prefix, const char *path);

/* All that were named. The deck owns them. */
const rp_input_name *rp_deck_inputs(const rp_deck *deck, int *count);

/* Of the fixed keys alone. */
uint64_t rp_settings_checksum(const char *settings);

typedef struct {
    const char *key;
    bool is_fixed;
    const char *before, *now; /* NULL where the key was not read */
} rp_change;

/* Numbers may differ in their last bits. A key that only one side read counts only if that side set it, since
 * either another key differs too or the program has gained or lost one. The deck owns the result. */
const rp_change *rp_settings_changes(rp_deck *deck, const char *before, const char *now, int *count);
