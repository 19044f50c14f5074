/* catalogue.c: expanding the tables' keys and features into patterns, and matching names against those. */
#include "catalogue.h"

#include <stdlib.h>
#include <string.h>

/* Adds one key, and takes over its pattern. The values after an = are split off the pattern. */
static void add(rp_catalogue *catalogue, rp_known_key known)
{
    char *equals = strchr(known.pattern, '=');
    if (equals) {
        *equals = '\0';
        known.values = equals + 1;
        for (char *comma = strchr(equals + 1, ','); comma; comma = strchr(comma, ','))
            *comma = ' ';
    }
    rp_keep(&catalogue->pool, known.pattern);
    RP_APPEND(catalogue->keys, catalogue->count, catalogue->capacity, known);

    const size_t length = strcspn(known.pattern, ".");
    if (known.pattern[0] != '<' && !rp_index_find(&catalogue->groups, known.pattern, length)) {
        char *group = rp_format("%.*s", (int)length, known.pattern);
        rp_index_add(&catalogue->groups, group, rp_keep(&catalogue->pool, group));
    }
}

/* Returns the first of the characters in `stops` that lies outside any inner braces. */
static const char *find_outside_braces(const char *text, const char *stops)
{
    for (int depth = 0; *text && (depth > 0 || !strchr(stops, *text)); text++)
        depth += (*text == '{') - (*text == '}');
    return text;
}

/* Adds a key for each alternative in the pattern's braces. It takes over the pattern. */
static void expand(rp_catalogue *catalogue, rp_known_key known)
{
    char *pattern = known.pattern;
    const char *open = strchr(pattern, '{');
    if (!open) {
        add(catalogue, known);
        return;
    }
    const char *close = find_outside_braces(open + 1, "}");
    for (const char *before = open; before < close;) {
        const char *end = find_outside_braces(before + 1, "|}");
        known.pattern = rp_format("%.*s%.*s%s", (int)(open - pattern), pattern, (int)(end - before - 1),
                                  before + 1, close + 1);
        expand(catalogue, known);
        before = end;
    }
    free(pattern);
}

static void add_patterns(rp_catalogue *catalogue, const rp_feature *feature, rp_key_role role,
                         const char *list)
{
    while (list && *list) {
        const size_t length = strcspn(list, " ");
        expand(catalogue, (rp_known_key){rp_format("%.*s", (int)length, list), role, .feature = feature});
        list += length + strspn(list + length, " ");
    }
}

void rp_catalogue_add_feature(rp_catalogue *catalogue, const rp_feature *feature)
{
    add_patterns(catalogue, feature, RP_SWITCH, feature->switches);
    add_patterns(catalogue, feature, RP_IDLE_NUMBERS, feature->numbers);
    add_patterns(catalogue, feature, RP_IDLE_WORDS, feature->words);
}

void rp_catalogue_add_tables(rp_catalogue *catalogue, const rp_key_table *const tables[])
{
    for (const rp_key_table *const *table = tables; *table; table++) {
        for (int i = 0; i < (*table)->count; i++) {
            const rp_key *key = &(*table)->keys[i];
            add(catalogue, (rp_known_key){rp_format("%s", key->name), RP_DECLARED, .key = key});
            if ((*table)->other_prefix)
                add(catalogue,
                    (rp_known_key){rp_format("%s%s", (*table)->other_prefix, strchr(key->name, '.')),
                                   RP_DECLARED, .key = key});
        }
    }
    for (const rp_key_table *const *table = tables; *table; table++)
        for (int i = 0; i < (*table)->feature_count; i++)
            rp_catalogue_add_feature(catalogue, &(*table)->features[i]);
}

void rp_catalogue_release(rp_catalogue *catalogue)
{
    rp_pool_release(&catalogue->pool);
    free(catalogue->keys);
    rp_index_release(&catalogue->groups);
}

bool rp_pattern_matches(const char *pattern, const char *name)
{
    while (*pattern && *name && *pattern != '*') {
        if (*pattern == '<' && *name != '.') {
            pattern = strchrnul(pattern, '.');
            name = strchrnul(name, '.');
        } else if (*pattern++ != *name++) {
            return false;
        }
    }
    return *pattern == '*' ? *name != '\0' : *pattern == *name;
}
