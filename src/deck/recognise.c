/* recognise.c: matching an unread key against the catalogue, and finding the key that a misspelt one
 * means. */
#include "catalogue.h"

#include <stdlib.h>
#include <string.h>

/* Walks through the parts of a pattern and of a key together. */
typedef struct {
    const char *pattern, *name;
    size_t pattern_length, name_length;
} part;

static part part_at(const char *pattern, const char *name)
{
    return (part){pattern, name, strcspn(pattern, "."), strcspn(name, ".")};
}

static part next_part(part p)
{
    const char *pattern = p.pattern + p.pattern_length, *name = p.name + p.name_length;
    return part_at(*pattern ? pattern + 1 : pattern, *name ? name + 1 : name);
}

static bool is_of_kind(const rp_prefix *prefix, part p)
{
    return prefix && memmem(prefix->kinds, strlen(prefix->kinds), p.pattern, p.pattern_length);
}

/* Returns the first part of the key that stands for a prefix which no list names. Its pattern is empty if
 * there is none. */
static part unlisted_prefix(const rp_deck *deck, const char *pattern, const char *name)
{
    part p = part_at(pattern, name);
    while (*p.pattern &&
           (*p.pattern != '<' || is_of_kind(rp_index_find(&deck->prefixes, p.name, p.name_length), p)))
        p = next_part(p);
    return p;
}

/* Where the pattern starts with a <kind>, the key cannot start with a group such as "warpx", nor with a
 * prefix of another kind. */
static bool may_start_with(const rp_deck *deck, const rp_catalogue *catalogue, const char *pattern,
                           const char *name)
{
    if (*pattern != '<')
        return true;
    const part first = part_at(pattern, name);
    const rp_prefix *prefix = rp_index_find(&deck->prefixes, name, first.name_length);
    return prefix ? is_of_kind(prefix, first) : !rp_index_find(&catalogue->groups, name, first.name_length);
}

/* Whether the pattern's kind has a key with that ending which does not define a prefix. For example,
 * `species` defines a collision, but is an ordinary key of a diagnostic. */
static bool is_ordinary(const rp_catalogue *catalogue, const char *pattern, const char *ending)
{
    const size_t length = strcspn(pattern, ".");
    for (const rp_known_key *known = catalogue->keys;
         known < catalogue->keys + catalogue->count && known->key; known++)
        if (strncmp(known->pattern, pattern, length) == 0 && strcmp(known->pattern + length, ending) == 0)
            return !known->key->defines_prefix;
    return false;
}

/* Whether the deck sets a key that defines the prefix. `pattern` starts with the kind that the prefix is
 * taken for. */
static bool is_defined(const rp_deck *deck, const rp_catalogue *catalogue, const char *pattern,
                       const char *prefix)
{
    for (int64_t i = 0; i < catalogue->count && catalogue->keys[i].key; i++) {
        const char *ending = strchrnul(catalogue->keys[i].pattern, '.');
        if (!catalogue->keys[i].key->defines_prefix || is_ordinary(catalogue, pattern, ending))
            continue;
        RP_SCOPED char *name = rp_format("%s%s", prefix, ending);
        const bool given = rp_deck_find(deck, name) != NULL;
        if (given)
            return true;
    }
    return false;
}

/* If the unlisted prefix looks like a misspelling of a listed one, returns the key with the listed one; or
 * else NULL. A prefix that the deck defines is no misspelling, except that its defining key is one if the
 * listed prefix lacks a definition. */
static char *with_meant_prefix(rp_deck *deck, const rp_catalogue *catalogue, const rp_known_key *known,
                               const char *name, part unlisted)
{
    char prefix[RP_MAX_NAME_LENGTH + 1];
    snprintf(prefix, sizeof prefix, "%.*s", (int)unlisted.name_length, unlisted.name);
    rp_speller speller = rp_speller_start(prefix, unlisted.name_length < 6 ? 1 : 2, &deck->spelling_budget);
    for (int64_t i = 0; i < deck->prefixes.count && deck->spelling_budget-- > 0; i++) {
        const rp_prefix *listed = deck->prefixes.items[i].object;
        if (is_of_kind(listed, unlisted))
            rp_speller_offer(&speller, listed->name, strlen(listed->name));
    }
    if (!speller.nearest[0])
        return NULL;
    const bool defining = known->key && known->key->defines_prefix;
    if (is_defined(deck, catalogue, unlisted.pattern, defining ? speller.nearest : prefix))
        return NULL;
    return rp_format("%.*s%s%s", (int)(unlisted.name - name), name, speller.nearest,
                     unlisted.name + unlisted.name_length);
}

/* If the key's first part looks like a misspelt group, such as "geometry", returns the group's key; or else
 * NULL. The key would otherwise pass for an idle one of an unlisted prefix, such as a laser's prob_lo. */
static char *with_meant_group(rp_deck *deck, const rp_catalogue *catalogue, const char *name)
{
    char prefix[RP_MAX_NAME_LENGTH + 1];
    const size_t length = strcspn(name, ".");
    snprintf(prefix, sizeof prefix, "%.*s", (int)length, name);
    rp_speller speller = rp_speller_start(prefix, length < 6 ? 1 : 2, &deck->spelling_budget);
    for (int64_t i = 0; i < catalogue->count && deck->spelling_budget-- > 0; i++) {
        const char *pattern = catalogue->keys[i].pattern, *rest = strchrnul(pattern, '.');
        if (*pattern != '<' && strcmp(rest, name + length) == 0)
            rp_speller_offer(&speller, pattern, (size_t)(rest - pattern));
    }
    return speller.nearest[0] && !is_defined(deck, catalogue, speller.nearest, prefix)
               ? rp_format("%s%s", speller.nearest, name + length)
               : NULL;
}

/* If the key's first part looks like a misspelling of my_constants, returns the constant's key; or else
 * NULL. */
static char *as_meant_constant(rp_deck *deck, const char *name)
{
    const size_t length = strcspn(name, ".");
    if (!name[length] || rp_index_find(&deck->prefixes, name, length))
        return NULL;
    rp_speller speller = rp_speller_start(RP_CONSTANT_PREFIX, 3, &deck->spelling_budget);
    rp_speller_offer(&speller, name, length + 1);
    return speller.nearest[0] ? rp_format(RP_CONSTANT_PREFIX "%s", name + length + 1) : NULL;
}

rp_recognition rp_recognise(rp_deck *deck, const rp_catalogue *catalogue, const char *name)
{
    rp_recognition found = {.meant = as_meant_constant(deck, name)};
    for (int64_t i = 0; i < catalogue->count && !found.meant; i++) {
        const rp_known_key *known = &catalogue->keys[i];
        if (!rp_pattern_matches(known->pattern, name) ||
            !may_start_with(deck, catalogue, known->pattern, name))
            continue;
        const part unlisted = unlisted_prefix(deck, known->pattern, name);
        if (!*unlisted.pattern)
            return (rp_recognition){known, .listed = true};
        char *meant = with_meant_prefix(deck, catalogue, known, name, unlisted);
        if (!meant && unlisted.name == name)
            meant = with_meant_group(deck, catalogue, name);
        if (meant)
            return (rp_recognition){.meant = meant};
        const rp_key *rival = found.known ? found.known->key : NULL;
        if (rival && known->key && (rival->type != known->key->type || rival->choices != known->key->choices))
            found.ambiguous = true;
        /* An unlisted prefix could be of any kind that has this key, so the laxest role holds. */
        if (!found.known || known->role > found.known->role)
            found.known = known;
    }
    return found;
}

/* Writes the pattern with the key's own parts in place of each <kind> and of a final *. */
static void fill_pattern(const char *pattern, const char *name, rp_items *filled)
{
    filled->size = 0;
    for (part p = part_at(pattern, name); *p.pattern; p = next_part(p)) {
        if (*p.pattern == '*')
            rp_items_append(filled, p.name, strlen(p.name));
        else if (*p.pattern == '<' && p.name[p.name_length] == '.')
            rp_items_append(filled, p.name, p.name_length);
        else
            rp_items_append(filled, p.pattern, p.pattern_length);
        if (p.pattern[p.pattern_length])
            rp_items_append(filled, ".", 1);
    }
    rp_items_finish(filled);
}

static const char *last_part(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/* Whether two names are the same key under another prefix, or with another list of arguments. */
static bool has_same_stem(const char *candidate, const char *name)
{
    const char *stem = last_part(name), *other = last_part(candidate);
    const size_t length = strcspn(stem, "(");
    return strcspn(other, "(") == length && strncmp(stem, other, length) == 0;
}

/* Whether the nearest candidate is near enough. Leading parts that it shares with the key, such as a prefix
 * that was copied into it, do not count towards the likeness. */
static bool is_plausible(const rp_speller *speller)
{
    const char *rest = speller->word;
    for (size_t i = 0; speller->word[i] && speller->word[i] == speller->nearest[i]; i++)
        rest = speller->word[i] == '.' ? speller->word + i + 1 : rest;
    return speller->nearest[0] && speller->distance <= rp_usual_reach(rest) + (strlen(rest) > 5);
}

char *rp_nearest_key(rp_deck *deck, const rp_catalogue *catalogue, const char *name)
{
    enum { SLIP = 2 }; /* up to so many edits are likelier than a wrong prefix */
    rp_speller speller = rp_speller_start(name, rp_usual_reach(name) + 1, &deck->spelling_budget);
    RP_SCOPED rp_items candidate = {0};
    char *same_stem = NULL;
    for (int64_t i = 0; i < catalogue->count && deck->spelling_budget > 0; i++) {
        const char *pattern = catalogue->keys[i].pattern;
        if (!may_start_with(deck, catalogue, pattern, name))
            continue;
        fill_pattern(pattern, name, &candidate);
        rp_speller_offer(&speller, candidate.text, (size_t)candidate.size - 1);
        if (!same_stem && has_same_stem(pattern, name))
            same_stem = rp_format("%s", candidate.text);
    }
    if (!is_plausible(&speller) || (same_stem && speller.distance > SLIP))
        return same_stem;
    free(same_stem);
    return rp_format("%s", speller.nearest);
}
