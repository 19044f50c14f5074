/* names.c: lists of names, and other ways of reading a key that all modes use. */
#include "rapidity/deck.h"

#include <ctype.h>
#include <string.h>

/* This limit leaves room for the rest of a key, and of a file name. */
enum { LONGEST_PREFIX = 64 };

int rp_read_choice(rp_deck *deck, const rp_key *key, const char *prefix)
{
    const int choice = rp_deck_choice(deck, key, prefix);
    return rp_deck_is_valid(deck, key, prefix) ? choice : -1;
}

double rp_read_real_or(rp_deck *deck, const rp_key *key, const char *prefix, double otherwise)
{
    return rp_deck_has(deck, key, prefix) ? rp_deck_real(deck, key, prefix) : otherwise;
}

bool rp_read_switch_or(rp_deck *deck, const rp_key *key, bool otherwise)
{
    return rp_deck_has(deck, key, NULL) ? rp_deck_switch(deck, key, NULL) : otherwise;
}

bool rp_read_safe_switch(rp_deck *deck, const rp_key *key, const char *prefix)
{
    rp_deck_choose_default(deck, key, prefix);
    return rp_deck_switch(deck, key, prefix);
}

static bool is_valid_name(const char *name, const char *marks)
{
    for (const char *at = name; *at; at++)
        if (at - name == LONGEST_PREFIX || (!isalnum((unsigned char)*at) && !strchr(marks, *at)))
            return false;
    return true;
}

int rp_index_of_name(const char *name, int count, const char *const *names)
{
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

const char **rp_read_names(rp_deck *deck, const rp_key *key, const char *prefix, const char *kind,
                           const char *marks, int *count)
{
    int listed = 0;
    const char *const *names =
        rp_deck_has(deck, key, prefix) ? rp_deck_names(deck, key, prefix, &listed) : NULL;
    const char **prefixes = rp_deck_array(deck, listed, sizeof(char *));
    *count = 0;
    for (int i = 0; names && i < listed; i++) {
        if (!is_valid_name(names[i], marks)) {
            rp_deck_refuse(deck, key, prefix,
                           "'%.60s' cannot name an output: use at most %d letters, digits and '%s', and put "
                           "only spaces between names",
                           names[i], LONGEST_PREFIX, marks);
        } else if (rp_index_of_name(names[i], *count, prefixes) >= 0) {
            rp_deck_refuse(deck, key, prefix, "names %s twice", names[i]);
        } else {
            if (kind)
                rp_deck_register_prefix(deck, kind, names[i]);
            prefixes[(*count)++] = names[i];
        }
    }
    return prefixes;
}

const char **rp_read_prefixes(rp_deck *deck, const rp_key *key, const char *kind, const char *marks,
                              int *count)
{
    return rp_read_names(deck, key, NULL, kind, marks, count);
}
