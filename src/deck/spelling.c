/* spelling.c: the edit distance between words, and searches for the nearest one. */
#include "spelling.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Counts insertions, deletions, substitutions and swaps of neighbours. Upper and lower case are alike. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int rows[3][RP_MAX_NAME_LENGTH + 1] = {{0}};
    for (int j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (int i = 1; i <= a_length; i++) {
        int *row = rows[i % 3];
        const int *last = rows[(i + 2) % 3], *before_last = rows[(i + 1) % 3];
        row[0] = i;
        for (int j = 1; j <= b_length; j++) {
            const int substituted = last[j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1);
            row[j] = (int)rp_min(substituted, rp_min(last[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                row[j] = (int)rp_min(row[j], before_last[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

rp_speller rp_speller_start(const char *word, int reach, int64_t *budget)
{
    return (rp_speller){.word = word, .length = strlen(word), .budget = budget, .distance = reach + 1};
}

void rp_speller_offer(rp_speller *speller, const char *candidate, size_t length)
{
    enum { STEPS_PER_OFFER = 4, STEPS_PER_COMPARISON = 64 };
    *speller->budget -= STEPS_PER_OFFER;
    if (*speller->budget < 0 || length > RP_MAX_NAME_LENGTH || speller->length > RP_MAX_NAME_LENGTH ||
        abs((int)length - (int)speller->length) >= speller->distance)
        return;
    *speller->budget -= STEPS_PER_COMPARISON + (int64_t)(length * speller->length);
    const int distance = edit_distance(speller->word, (int)speller->length, candidate, (int)length);
    if (distance < speller->distance) {
        speller->distance = distance;
        memcpy(speller->nearest, candidate, length);
        speller->nearest[length] = '\0';
    }
}

void rp_speller_offer_all(rp_speller *speller, const char *choices)
{
    while (choices && *choices) {
        const size_t length = strcspn(choices, " |");
        rp_speller_offer(speller, choices, length);
        choices += length + (choices[length] ? 1 : 0);
    }
}

char *rp_speller_hint(const rp_speller *speller)
{
    return speller->nearest[0] ? rp_format("; did you mean %s?", speller->nearest) : rp_format("%s", "");
}

int rp_usual_reach(const char *word)
{
    return (int)(strnlen(word, RP_MAX_NAME_LENGTH) + 2) / 3;
}

static bool same_word(const char *choice, const char *end, const char *word)
{
    for (;; choice++, word++) {
        while (choice < end && (*choice == '-' || *choice == '_'))
            choice++;
        while ((*word == '-' || *word == '_') && isalpha((unsigned char)word[1]))
            word++;
        if (choice == end || !same_letter(*choice, *word))
            return choice == end && *word == '\0';
    }
}

int rp_choice_index(const char *choices, const char *word)
{
    for (int index = 0; choices && *choices;) {
        const char *end = choices + strcspn(choices, " |");
        if (same_word(choices, end, word))
            return index;
        index += *end == ' ';
        choices = *end ? end + 1 : end;
    }
    return -1;
}
