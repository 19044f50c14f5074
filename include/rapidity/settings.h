/* settings.h: the evaluated values of a deck, by which a restart tells how its deck differs from the
 * checkpoint's. */
#pragma once
#include "rapidity/deck.h"

/* The next two need a deck without errors, which all modules have read. Release their results with free. */

/* Returns the deck with its includes and overrides, as one file. */
char *rp_deck_flatten(const rp_deck *deck);

/* Returns the settings, which have a line for each key that was read: "fixed" or "free", "set" or "default",
 * the key, and its evaluated value. A key is fixed unless it or its table says `may_change`. `tables` ends
 * with NULL. */
char *rp_deck_settings(const rp_deck *deck, const rp_key_table *const tables[]);

/* Makes a deck choose its defaults as the run did that had these settings. Returns whether that changes one,
 * in which case the deck has forgotten what was read, and all modules must read it again. */
bool rp_deck_keep_defaults(rp_deck *deck, const char *settings);

/* Returns the numbers that an optional list had at step 0, before any restart changed it. A mode needs them
 * to rebuild what it once made from them. `now` and *count give the list in this deck, and *count is
 * updated. */
const double *rp_deck_first_list(rp_deck *deck, const rp_key *key, const double *now, int *count);

/* A file that a key makes the run read. */
typedef struct {
    const char *key, *path;
} rp_input_name;

/* Returns the text of a key as a path. If no such file exists, it is also looked for beside the deck. */
const char *rp_deck_path(rp_deck *deck, const rp_key *key, const char *prefix);

/* Records that the key makes the run read a file. `path` may have %T, as in openpmd_input.h, and is
 * copied. */
void rp_deck_name_input(rp_deck *deck, const rp_key *key, const char *prefix, const char *path);

/* Returns all files that rp_deck_name_input has recorded. The deck owns the list. */
const rp_input_name *rp_deck_inputs(const rp_deck *deck, int *count);

/* Returns a checksum of the fixed keys alone. */
uint64_t rp_settings_checksum(const char *settings);

typedef struct {
    const char *key;
    bool is_fixed;
    const char *before, *now; /* NULL where the key was not read */
} rp_change;

/* Lists the keys that differ between two settings, where numbers may differ in their last bits. A key that
 * only one side has read counts only if that side has set it: otherwise another key differs too, or the
 * program has gained or lost a key. The deck owns the result. */
const rp_change *rp_settings_changes(rp_deck *deck, const char *before, const char *now, int *count);
