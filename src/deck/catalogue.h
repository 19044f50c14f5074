/* catalogue.h: every key that the tables know, as a flat list of patterns. */
#pragma once
#include "index.h"
#include "rapidity/deck.h"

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
} rp_catalogue;

void rp_catalogue_add_tables(rp_catalogue *catalogue, const rp_key_table *const tables[]);
void rp_catalogue_add_feature(rp_catalogue *catalogue, const rp_feature *feature);
void rp_catalogue_release(rp_catalogue *catalogue);

bool rp_pattern_matches(const char *pattern, const char *name);
