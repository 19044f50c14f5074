/* spelling.h: matching words as WarpX does, and finding the nearest valid spelling of a wrong one. */
#pragma once
#include "rapidity/deck.h"

/* A search for the nearest spelling of a word, among the candidates that are offered to it. */
typedef struct {
    const char *word;
    size_t length;
    int64_t *budget; /* steps left to all of a deck's searches; once they are spent, nothing is found */
    int distance;    /* a candidate must be nearer than this */
    char nearest[RP_MAX_NAME_LENGTH + 1]; /* empty if none is near */
} rp_speller;

/* Finds candidates that are at most `reach` edits away. */
rp_speller rp_speller_start(const char *word, int reach, int64_t *budget);
void rp_speller_offer(rp_speller *speller, const char *candidate, size_t length);
/* Offers each of a list of choices. */
void rp_speller_offer_all(rp_speller *speller, const char *choices);
/* Returns "; did you mean X?", or an empty text. Release it with free. */
char *rp_speller_hint(const rp_speller *speller);

/* The number of edits within which a word passes for a misspelling. */
int rp_usual_reach(const char *word);

/* Returns the index of a word among `choices` ("a b|synonym c"; NULL for none), or -1. Case, - and _ are
 * ignored. */
int rp_choice_index(const char *choices, const char *word);
