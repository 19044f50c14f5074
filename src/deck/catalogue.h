/* catalogue.h: every key that the tables know, as a flat list of patterns. */
#pragma once
#include "entries.h"

typedef enum { RP_DECLARED, RP_SWITCH, RP_IDLE_NUMBERS, RP_IDLE_WORDS } rp_key_role;

typedef struct {
    char *pattern; /* a <kind> stands for one part of the key, and a final * for any ending */
    rp_key_role role;
    const rp_key *key;         /* if the role is RP_DECLARED */
    const rp_feature *feature; /* for any other role */
    const char *values;        /* the accepted values, written as choices are; or NULL */
} rp_known_key;

/* Starts zeroed. Declared keys come before those of features. */
typedef struct {
    rp_known_key *keys;
    int64_t count, capacity;
    rp_index groups; /* the fixed first parts of keys, such as "warpx" */
    rp_pool pool;    /* the patterns and the groups */
} rp_catalogue;

void rp_catalogue_add_tables(rp_catalogue *catalogue, const rp_key_table *const tables[]);
void rp_catalogue_add_feature(rp_catalogue *catalogue, const rp_feature *feature);
void rp_catalogue_release(rp_catalogue *catalogue);

bool rp_pattern_matches(const char *pattern, const char *name);

/* ---- recognise.c: which known key an unread one is, or was meant to be. ---- */

typedef struct {
    const rp_known_key *known; /* NULL if the key is unknown or its prefix is misspelt */
    bool listed;               /* lists name all of its prefixes, if it has any */
    bool ambiguous;            /* its unlisted prefix could be of several kinds, which take other values */
    char *meant;               /* for a misspelt prefix: the key with the right one; free it */
} rp_recognition;

rp_recognition rp_recognise(rp_deck *deck, const rp_catalogue *catalogue, const char *name);

/* Returns the known key that is spelt most like an unknown one, or NULL. Release it with free. */
char *rp_nearest_key(rp_deck *deck, const rp_catalogue *catalogue, const char *name);
