/* settings.c: a deck's evaluated values as text, and the differences between two such texts. */
#include "entries.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* The settings name each operation, since its opcode may change when a later version gains a function. */
#define FUNCTION_NAME(opcode, name, value) [opcode] = (name),
static const char *const operation_names[] = {[RP_DO_PUSH] = "push",
                                              [RP_DO_KEEP] = "keep",
                                              [RP_DO_SKIP] = "skip",
                                              [RP_DO_SKIP_IF_ZERO] = "unless",
                                              [RP_DO_ADD] = "add",
                                              [RP_DO_SUBTRACT] = "subtract",
                                              [RP_DO_MULTIPLY] = "multiply",
                                              [RP_DO_DIVIDE] = "divide",
                                              [RP_DO_NEGATE] = "negate",
                                              [RP_DO_WHOLE_POWER] = "raise",
                                              [RP_DO_COMPARE] = "compare",
                                              [RP_DO_CHAIN] = "chain",
                                              [RP_DO_AND] = "and",
                                              [RP_DO_OR] = "or",
                                              RP_UNARY_FUNCTIONS(FUNCTION_NAME)
                                                  RP_BINARY_FUNCTIONS(FUNCTION_NAME)};

static void add_item(rp_text *text, const char *item)
{
    const bool is_plain = *item && *item != '[' && !strpbrk(item, " \t\n#=\\\"");
    const char *quote = is_plain ? "" : strpbrk(item, "\"\n") ? "\"\"\"" : "\"";
    rp_text_add(text, " %s%s%s", quote, item, quote);
}

char *rp_deck_flatten(const rp_deck *deck)
{
    rp_text text = {0};
    rp_text_add(&text, "%s", "");
    for (int64_t i = 0; i < deck->entries.count; i++) {
        const rp_entry *entry = deck->entries.items[i].object;
        if (!entry->given)
            continue;
        rp_text_add(&text, "%s =", entry->name);
        const char *item = entry->items.text;
        for (int n = 0; n < entry->items.count; n++, item = rp_item_after(item))
            add_item(&text, item);
        rp_text_add(&text, "\n");
    }
    return text.characters;
}

static bool may_change(const void *address, const rp_key_table *const tables[])
{
    for (const rp_key_table *const *table = tables; *table; table++)
        for (int i = 0; i < (*table)->count; i++)
            if (&(*table)->keys[i] == address)
                return (*table)->may_change || (*table)->keys[i].may_change;
    return false;
}

static void add_choice(rp_text *text, const char *choices, int index)
{
    for (; index > 0 && strchr(choices, ' '); index--)
        choices = strchr(choices, ' ') + 1;
    rp_text_add(text, " %.*s", (int)strcspn(choices, " |"), choices);
}

static void add_value(rp_text *text, const rp_reading *reading)
{
    const rp_deck_value *value = &reading->value;
    for (int i = 0; i < value->count; i++) {
        if (value->words)
            rp_text_add(text, " %s", value->words[i]);
        else if (reading->choices)
            add_choice(text, reading->choices, (int)value->numbers[i]);
        else
            rp_text_add(text, " %.17g", value->numbers[i]);
    }
    for (int i = 0; i < value->function.length; i++) {
        const rp_instruction *step = &value->function.code[i];
        rp_text_add(text, " %s:%d:%d:%d %.17g", operation_names[step->opcode], step->source, step->outcomes,
                    step->operand, step->value);
    }
    for (int i = 0; i < value->intervals.count; i++) {
        const struct rp_slice *slice = &value->intervals.slices[i];
        rp_text_add(text, " %lld:%lld:%lld", (long long)slice->start, (long long)slice->stop,
                    (long long)slice->period);
    }
}

char *rp_deck_settings(const rp_deck *deck, const rp_key_table *const tables[])
{
    rp_text text = {0};
    rp_text_add(&text, "%s", "");
    for (int64_t i = 0; i < deck->entries.count; i++) {
        const rp_entry *entry = deck->entries.items[i].object;
        if (!entry->reading)
            continue;
        const int64_t start = text.length;
        rp_text_add(&text, "%s %s %s", may_change(entry->reading->address, tables) ? "free" : "fixed",
                    entry->given ? "set" : "default", entry->name);
        add_value(&text, entry->reading);
        for (char *end = strchr(text.characters + start, '\n'); end; end = strchr(end, '\n'))
            *end = ' ';
        rp_text_add(&text, "\n");
    }
    rp_text_add(&text, "%s", deck->first_lists ? deck->first_lists : "");
    return text.characters;
}

void rp_deck_name_input(rp_deck *deck, const rp_key *key, const char *prefix, const char *path)
{
    const char *name = rp_deck_entry_of(deck, key, prefix)->name;
    for (int i = 0; i < deck->input_count; i++)
        if (deck->inputs[i].key == name && strcmp(deck->inputs[i].path, path) == 0)
            return;
    const rp_input_name input = {name, rp_deck_keep(deck, rp_format("%s", path))};
    deck->inputs = rp_reallocate(deck->inputs, deck->input_count + 1, sizeof input);
    deck->inputs[deck->input_count++] = input;
}

const rp_input_name *rp_deck_inputs(const rp_deck *deck, int *count)
{
    *count = deck->input_count;
    return deck->inputs;
}

/* Takes the first line off the text, which it overwrites. Returns false at the end. */
static bool next_setting(char **text, rp_setting *found)
{
    char *line = strsep(text, "\n");
    const char *kind = strsep(&line, " "), *origin = strsep(&line, " "), *key = strsep(&line, " ");
    if (key)
        *found = (rp_setting){strcmp(kind, "fixed") == 0, strcmp(origin, "set") == 0, key, line ? line : ""};
    return key != NULL;
}

/* Continues an FNV-1a hash over the text. */
static uint64_t hash_on(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    while (*text++);
    return hash;
}

uint64_t rp_settings_checksum(const char *settings)
{
    char *copy = rp_format("%s", settings), *rest = copy;
    uint64_t sum = 0; /* a sum does not depend on the deck's order */
    for (rp_setting each; next_setting(&rest, &each);)
        sum += each.is_fixed ? hash_on(hash_on(0xcbf29ce484222325U, each.key), each.value) : 0;
    free(copy);
    return sum;
}

/* Numbers may differ by 4 epsilon, since another compiler, or 20*1e-6 in place of 20e-6, may round otherwise.
 * Two integers must be equal. */
static bool are_same_number(const char *a, size_t a_length, const char *b, size_t b_length)
{
    char *a_end = NULL, *b_end = NULL;
    const double x = strtod(a, &a_end), y = strtod(b, &b_end);
    const bool are_whole = strspn(a, "-0123456789") >= a_length && strspn(b, "-0123456789") >= b_length;
    return a_end == a + a_length && b_end == b + b_length && a_length > 0 && b_length > 0 &&
           (x == y || (isfinite(x) && !are_whole && fabs(x - y) <= 4.0 * DBL_EPSILON * fabs(x)));
}

static bool are_same_value(const char *a, const char *b)
{
    for (;;) {
        const size_t a_length = strcspn(a, " "), b_length = strcspn(b, " ");
        if ((a_length != b_length || memcmp(a, b, a_length) != 0) &&
            !are_same_number(a, a_length, b, b_length))
            return false;
        if (!a[a_length] || !b[b_length])
            return a[a_length] == b[b_length];
        a += a_length + 1;
        b += b_length + 1;
    }
}

static rp_index index_settings(rp_deck *deck, const char *settings)
{
    rp_index index = {0};
    char *rest = rp_deck_keep(deck, rp_format("%s", settings));
    for (rp_setting each; next_setting(&rest, &each);) {
        rp_setting *kept = rp_deck_array(deck, 1, sizeof *kept);
        *kept = each;
        rp_index_add(&index, kept->key, kept);
    }
    return index;
}

bool rp_deck_keep_defaults(rp_deck *deck, const char *settings)
{
    rp_index_release(&deck->saved_settings);
    deck->saved_settings = index_settings(deck, settings);
    deck->is_restarted = true;
    for (int64_t i = 0; i < deck->entries.count; i++) {
        const rp_entry *entry = deck->entries.items[i].object;
        if (!entry->choosing_key)
            continue;
        const char *before = entry->chosen_default,
                   *now = rp_default_to_choose(deck, entry->choosing_key, entry->name);
        if (before && now ? !are_same_value(before, now) : before != now) {
            rp_deck_forget_readings(deck);
            return true;
        }
    }
    if (!deck->first_lists)
        return false;
    rp_deck_forget_readings(deck);
    return true;
}

/* The settings gain a line for the first value only once the key has another. */
const double *rp_deck_first_list(rp_deck *deck, const rp_key *key, const double *now, int *count)
{
    deck->first_lists = deck->first_lists ? deck->first_lists : "";
    if (deck->saved_settings.count == 0)
        return now;
    const char *name = rp_deck_keep(deck, rp_format("first:%s", key->name));
    const rp_setting *saved = rp_index_find(&deck->saved_settings, name, strlen(name));
    saved = saved ? saved : rp_index_find(&deck->saved_settings, key->name, strlen(key->name));
    const char *text = saved ? saved->value : "";
    double *first = rp_deck_array(deck, (int64_t)strlen(text) + 1, sizeof *first);
    int length = 0;
    for (const char *at = text;; length++) {
        char *end = NULL;
        first[length] = strtod(at, &end);
        if (end == at)
            break;
        at = end;
    }
    if (length != *count || (length > 0 && memcmp(first, now, (size_t)length * sizeof *first) != 0))
        deck->first_lists =
            rp_deck_keep(deck, rp_format("%sfree default %s %s\n", deck->first_lists, name, text));
    *count = length;
    return first;
}

const rp_change *rp_settings_changes(rp_deck *deck, const char *before, const char *now, int *count)
{
    RP_RELEASED_BY(rp_index_release)
    rp_index old = index_settings(deck, before), new = index_settings(deck, now);
    rp_change *changes = rp_deck_array(deck, old.count + new.count, sizeof *changes);
    *count = 0;
    for (int64_t i = 0; i < new.count; i++) {
        const rp_setting *is = new.items[i].object, *was = rp_index_find(&old, is->key, strlen(is->key));
        if (was ? !are_same_value(was->value, is->value) : is->is_set)
            changes[(*count)++] = (rp_change){is->key, is->is_fixed, was ? was->value : NULL, is->value};
    }
    for (int64_t i = 0; i < old.count; i++) {
        const rp_setting *was = old.items[i].object;
        if (was->is_set && !rp_index_find(&new, was->key, strlen(was->key)))
            changes[(*count)++] = (rp_change){was->key, was->is_fixed, was->value, NULL};
    }
    return changes;
}
