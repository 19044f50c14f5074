/* deck.h: a WarpX deck, and the declared keys through which modules read it.
 *
 * Reading never stops at an error. The deck collects them all, and a reader that fails returns the key's
 * default, or zero, so that the caller can go on. The deck owns every string, list and expression that a
 * reader returns, and must outlive their users. */
#pragma once
#include "rapidity/base.h"
#include "rapidity/physics/expression.h"

#include <stdio.h>

typedef struct rp_deck rp_deck;

typedef enum {
    RP_KEY_REAL,
    RP_KEY_INTEGER,
    RP_KEY_SWITCH,
    RP_KEY_CHOICE,
    RP_KEY_TEXT,
    RP_KEY_REALS,
    RP_KEY_INTEGERS,
    RP_KEY_CHOICES,
    RP_KEY_NAMES,
    RP_KEY_FUNCTION, /* its arguments are those in the key's name */
    RP_KEY_INTERVALS,
} rp_key_type;

typedef struct {
    const char *name; /* "amr.n_cell", or "<species>.density" with the part in <> supplied by the reader */
    rp_key_type type;
    const char *unit;     /* NULL for none */
    const char *fallback; /* the default, as deck text; NULL if there is none */
    const char *help;     /* one line */
    const char *choices;  /* for choices: the values, separated by spaces, in the order of their enum */
    const char *lacking;  /* for choices: WarpX's other values, which are refused as not implemented */
} rp_key;

typedef struct {
    const char *title; /* a heading of the reference page */
    const rp_key *keys;
    int count;
} rp_key_table;

/* Steps as WarpX writes them: a union of start:stop:period. */
typedef struct {
    int count;
    const struct rp_slice {
        int64_t start, stop, period;
    } * slices;
} rp_intervals;

bool rp_intervals_contain(const rp_intervals *intervals, int64_t step);

/* Reads the file, then the key=value overrides. Never NULL: a file that cannot be read is a deck error. */
rp_deck *rp_deck_read(const char *path, int override_count, char *const overrides[]);
void rp_deck_destroy(rp_deck *deck); /* accepts NULL */

/* `owner` stands for the <...> of the key's name, and is NULL if the name has none. A key that is neither
 * given nor has a default is an error: ask rp_deck_has first where it is optional. */
bool rp_deck_has(rp_deck *deck, const rp_key *key, const char *owner);
double rp_deck_real(rp_deck *deck, const rp_key *key, const char *owner);
int64_t rp_deck_integer(rp_deck *deck, const rp_key *key, const char *owner);
bool rp_deck_switch(rp_deck *deck, const rp_key *key, const char *owner);
int rp_deck_choice(rp_deck *deck, const rp_key *key, const char *owner);
const char *rp_deck_text(rp_deck *deck, const rp_key *key, const char *owner);

/* Adds an error, which names the key and the place where it was set. */
RP_PRINTF(4)
void rp_deck_refuse(rp_deck *deck, const rp_key *key, const char *owner, const char *format, ...);

/* After all modules have read their keys: judges those that nobody read. `tables` ends with NULL. */
void rp_deck_check_unread(rp_deck *deck, const rp_key_table *const tables[]);

int rp_deck_error_count(const rp_deck *deck);
void rp_deck_print_errors(const rp_deck *deck, FILE *stream);
/* The keys that were accepted but have no effect, and other remarks for the log. */
void rp_deck_print_notes(const rp_deck *deck, FILE *stream);

/* The key reference, in Markdown. `tables` ends with NULL. */
void rp_keys_print(const rp_key_table *const tables[], FILE *stream);
