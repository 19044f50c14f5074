/* values.h: an entry's value, read as a key's type. */
#pragma once
#include "entries.h"

/* The deck owns what it points to. */
typedef struct {
    int count;
    double *numbers;    /* also integers, switches and the indices of choices */
    const char **words; /* names, or the one text */
    rp_expression function;
    rp_intervals intervals;
} rp_deck_value;

typedef struct rp_reading {
    /* The address of the rp_key through which the entry was first read. Only compare it: that key may have
     * been a temporary. */
    const void *address;
    rp_key_type type;
    const char *choices;
    rp_deck_value value;
} rp_reading;

/* Each returns false if the entry is unreadable, now or from before. An idle entry may choose what is not
 * implemented. */
bool rp_entry_parse(rp_deck *deck, rp_entry *entry, const rp_key *key, rp_deck_value *value);
bool rp_entry_intervals(rp_deck *deck, rp_entry *entry, rp_intervals *intervals);

/* Returns the value of `text` as the default of the key that is called `name`. */
rp_deck_value rp_default_value(rp_deck *deck, const rp_key *key, const char *name, const char *text);

/* Returns 1 or 0 for the words that WarpX takes for true and false, or else -1. */
int rp_truth_of(const char *word);
/* Returns a text such as "from 1 to 4", which is empty if any number will do. Release it with free. */
char *rp_range_text(rp_range range);
/* Returns the choices with commas between them, and `quote` around each. Release the text with free. */
char *rp_choices_text(const char *choices, const char *quote);
