/* numbers.h: expressions in a deck's values, and the names that they use.
 *
 * A function that returns false has left the entry unreadable. The error belongs to that entry, or to one
 * that it names. */
#pragma once
#include "entries.h"
#include "spelling.h"

/* Evaluates the text, which must give a finite number. */
bool rp_entry_number(rp_deck *deck, rp_entry *entry, const char *text, double *number);
/* Like rp_entry_number, but an error in the text itself is not recorded. */
bool rp_entry_try_number(rp_deck *deck, rp_entry *entry, const char *text, double *number);
/* Evaluates a step in a list of intervals. Its text cannot name the keys that share the entry's prefix. */
bool rp_entry_step(rp_deck *deck, rp_entry *entry, const char *text, int64_t *step);
/* Rounds to the nearest whole number. */
bool rp_entry_round(rp_deck *deck, rp_entry *entry, double number, int64_t *whole);

/* Compiles the entry's whole value as a function of the key's arguments. The deck owns the code. */
bool rp_entry_function(rp_deck *deck, rp_entry *entry, const rp_key *key, rp_expression *function);
/* Evaluates the entry as other expressions see it, unless that is done. */
void rp_entry_evaluate(rp_deck *deck, rp_entry *entry);
/* Offers the names of the deck's constants to the speller, except that of the entry that asks. */
void rp_offer_constants(rp_deck *deck, const rp_entry *asking, rp_speller *speller);
