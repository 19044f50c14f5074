/* values.c: parsing an entry as numbers, switches, choices, names or text, and checking its range. */
#include "entries.h"

#include <string.h>

int rp_truth_of(const char *word)
{
    return rp_choice_index("false|f true|t", word);
}

char *rp_range_text(rp_range range)
{
    switch (range.kind) {
    case RP_RANGE_ABOVE:
        return rp_format("above %.15g", range.least);
    case RP_RANGE_FROM:
        return rp_format("at least %.15g", range.least);
    case RP_RANGE_BETWEEN:
        return rp_format("from %.15g to %.15g", range.least, range.most);
    default:
        return rp_format("%s", "");
    }
}

char *rp_choices_text(const char *choices, const char *quote)
{
    rp_text text = {0};
    rp_text_add(&text, "%s", "");
    while (*choices) {
        const int length = (int)strcspn(choices, " |");
        const char *next = choices + length + strspn(choices + length, " |");
        const char *separator = choices[length] == '|' ? " or " : ", ";
        rp_text_add(&text, "%s%.*s%s%s", quote, length, choices, quote, *next ? separator : "");
        choices = next;
    }
    return text.characters;
}

static bool check_range(rp_deck *deck, rp_entry *entry, rp_range range, double number)
{
    const bool too_small = range.kind == RP_RANGE_ABOVE ? number <= range.least : number < range.least;
    const bool too_large = range.kind == RP_RANGE_BETWEEN && number > range.most;
    if (range.kind == RP_RANGE_ANY || !(too_small || too_large))
        return true;
    RP_SCOPED char *allowed = rp_range_text(range);
    rp_entry_fail(deck, entry, "must be %s, not %.15g", allowed, number);
    return false;
}

static bool parse_integer(rp_deck *deck, rp_entry *entry, const rp_key *key, const char *text, double *number)
{
    int64_t whole = 0;
    if (!rp_entry_number(deck, entry, text, number) || !rp_entry_round(deck, entry, *number, &whole))
        return false;
    *number = (double)whole;
    return check_range(deck, entry, key->range, *number);
}

static bool parse_switch(rp_deck *deck, rp_entry *entry, const char *text, double *number)
{
    *number = rp_truth_of(text);
    if (*number >= 0.0 ||
        (rp_entry_try_number(deck, entry, text, number) && (*number == 0.0 || *number == 1.0)))
        return true;
    rp_speller speller = rp_speller_start(text, rp_usual_reach(text), &deck->spelling_budget);
    rp_speller_offer_all(&speller, "false true");
    rp_offer_constants(deck, entry, &speller);
    RP_SCOPED char *hint = rp_speller_hint(&speller);
    rp_entry_fail(deck, entry, "must be 0, 1, false or true, not '%.60s'%s", text, hint);
    return false;
}

static bool refuse_choice(rp_deck *deck, rp_entry *entry, const rp_key *key, const char *word)
{
    RP_SCOPED char *valid = rp_choices_text(key->choices, "");
    if (rp_choice_index(key->unsupported, word) >= 0) {
        const bool ours = strncmp(entry->name, "rapidity.", strlen("rapidity.")) == 0;
        rp_entry_fail(deck, entry, "%s is %snot implemented; the choices are: %s", word,
                      ours ? "" : "a WarpX feature that is ", valid);
    } else {
        rp_speller speller = rp_speller_start(word, rp_usual_reach(word), &deck->spelling_budget);
        rp_speller_offer_all(&speller, key->choices);
        rp_speller_offer_all(&speller, key->unsupported);
        const bool unsupported = rp_choice_index(key->unsupported, speller.nearest) >= 0;
        if (speller.nearest[0])
            rp_entry_fail(deck, entry, "unknown value '%.60s'; did you mean %s%s?", word, speller.nearest,
                          unsupported ? ", which is not implemented" : "");
        else
            rp_entry_fail(deck, entry, "unknown value '%.60s'; the choices are: %s", word, valid);
    }
    return false;
}

static bool parse_choice(rp_deck *deck, rp_entry *entry, const rp_key *key, const char *word, double *number)
{
    if (key->default_value && rp_choice_index("default", word) == 0)
        word = key->default_value;
    *number = rp_choice_index(key->choices, word);
    if (*number >= 0.0 || (entry->idle && rp_choice_index(key->unsupported, word) >= 0))
        return true;
    return refuse_choice(deck, entry, key, word);
}

static bool parse_item(rp_deck *deck, rp_entry *entry, const rp_key *key, const char *text, double *number)
{
    switch (key->type) {
    case RP_KEY_INTEGER:
    case RP_KEY_INTEGERS:
        return parse_integer(deck, entry, key, text, number);
    case RP_KEY_SWITCH:
        return parse_switch(deck, entry, text, number);
    case RP_KEY_CHOICE:
    case RP_KEY_CHOICES:
        return parse_choice(deck, entry, key, text, number);
    default:
        return rp_entry_number(deck, entry, text, number) && check_range(deck, entry, key->range, *number);
    }
}

static bool parse_scalar(rp_deck *deck, rp_entry *entry, const rp_key *key, rp_deck_value *value)
{
    value->count = 1;
    value->numbers = rp_deck_array(deck, 1, sizeof(double));
    RP_SCOPED char *text = rp_items_join(&entry->items);
    return parse_item(deck, entry, key, text, value->numbers);
}

static bool parse_list(rp_deck *deck, rp_entry *entry, const rp_key *key, rp_deck_value *value)
{
    value->count = entry->items.size == 1 ? 0 : entry->items.count;
    value->numbers = rp_deck_array(deck, value->count, sizeof(double));
    const char *item = entry->items.text;
    for (int i = 0; i < value->count; i++, item = rp_item_after(item)) {
        if (item[0] && !item[1] && strchr("+-*/^", item[0]))
            return rp_entry_fail(deck, entry,
                                 "spaces separate the values of a list: write an expression "
                                 "without them, or in quotes");
        if (!parse_item(deck, entry, key, item, &value->numbers[i]))
            return false;
    }
    return true;
}

static bool parse_names(rp_deck *deck, rp_entry *entry, rp_deck_value *value)
{
    if (entry->items.count > RP_MAX_NAMES)
        return rp_entry_fail(deck, entry, "the list passes the limit of %d names", RP_MAX_NAMES);
    value->words = rp_deck_array(deck, entry->items.count, sizeof(char *));
    const char *item = entry->items.text;
    for (int i = 0; i < entry->items.count; i++, item = rp_item_after(item))
        if (*item)
            value->words[value->count++] = item;
    return true;
}

static bool parse_text(rp_deck *deck, const rp_entry *entry, rp_deck_value *value)
{
    value->count = 1;
    value->words = rp_deck_array(deck, 1, sizeof(char *));
    value->words[0] = rp_deck_keep(deck, rp_items_join(&entry->items));
    return true;
}

bool rp_entry_parse(rp_deck *deck, rp_entry *entry, const rp_key *key, rp_deck_value *value)
{
    *value = (rp_deck_value){0};
    if (entry->unreadable)
        return false;
    switch (key->type) {
    case RP_KEY_TEXT:
        return parse_text(deck, entry, value);
    case RP_KEY_NAMES:
        return parse_names(deck, entry, value);
    case RP_KEY_FUNCTION:
        return rp_entry_function(deck, entry, key, &value->function);
    case RP_KEY_INTERVALS:
        return rp_entry_intervals(deck, entry, &value->intervals);
    case RP_KEY_REALS:
    case RP_KEY_INTEGERS:
    case RP_KEY_CHOICES:
        return parse_list(deck, entry, key, value);
    default:
        return parse_scalar(deck, entry, key, value);
    }
}
