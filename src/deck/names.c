/* names.c: lists of names, and other ways of reading a key that all modes use. */
#include "rapidity/deck.h"

#include <ctype.h>
#include <string.h>

/* Leaves room for the rest of a key, and of a file name. */
enum { LONGEST_OWNER = 64 };

int rp_read_choice(rp_deck *deck, const rp_key *key, const char *owner)
{
    const int choice = rp_deck_choice(deck, key, owner);
    return rp_deck_is_sound(deck, key, owner) ? choice : -1;
}

bool rp_read_switch_or(rp_deck *deck, const rp_key *key, bool otherwise)
{
    return rp_deck_has(deck, key, NULL) ? rp_deck_switch(deck, key, NULL) : otherwise;
}

static bool is_fit_name(const char *name, const char *marks)
{
    for (const char *at = name; *at; at++)
        if (at - name == LONGEST_OWNER || (!isalnum((unsigned char)*at) && !strchr(marks, *at)))
            return false;
    return true;
}

int rp_place_of(const char *name, int count, const char *const *names)
{
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

const char **rp_read_names(rp_deck *deck, const rp_key *key, const char *owner, const char *kind,
                           const char *marks, int *count)
{
    int listed = 0;
    const char *const *names =
        rp_deck_has(deck, key, owner) ? rp_deck_names(deck, key, owner, &listed) : NULL;
    const char **owners = rp_deck_keep(deck, rp_allocate(listed, sizeof(char *)));
    *count = 0;
    for (int i = 0; names && i < listed; i++) {
        if (!is_fit_name(names[i], marks)) {
            rp_deck_refuse(deck, key, owner,
                           "'%.60s' cannot name an output: use at most %d letters, digits and '%s', and put "
                           "only spaces between names",
                           names[i], LONGEST_OWNER, marks);
        } else if (rp_place_of(names[i], *count, owners) >= 0) {
            rp_deck_refuse(deck, key, owner, "names %s twice", names[i]);
        } else {
            if (kind)
                rp_deck_enlist(deck, kind, names[i]);
            owners[(*count)++] = names[i];
        }
    }
    return owners;
}

const char **rp_read_owners(rp_deck *deck, const rp_key *key, const char *kind, const char *marks, int *count)
{
    return rp_read_names(deck, key, NULL, kind, marks, count);
}
