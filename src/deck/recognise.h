/* recognise.h: which known key an unread one is, or was meant to be. */
#pragma once
#include "catalogue.h"
#include "entries.h"

typedef struct {
    const rp_known_key *known; /* NULL if the key is unknown or its prefix is misspelt */
    bool listed;               /* lists name all of its prefixes, if it has any */
    bool ambiguous;            /* its unlisted prefix could be of several kinds, which take other values */
    char *meant;               /* for a misspelt prefix: the key with the right one; free it */
} rp_recognition;

rp_recognition rp_recognise(rp_deck *deck, const rp_catalogue *catalogue, const char *name);

/* Returns the known key that is spelt most like an unknown one, or NULL. Release it with free. */
char *rp_nearest_key(rp_deck *deck, const rp_catalogue *catalogue, const char *name);
