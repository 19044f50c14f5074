/* unread.c: judging each key that no module has read: it is idle, not implemented, or unknown. */
#include "catalogue.h"

#include "compile.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define UNSUPPORTED "this WarpX feature is not implemented: "

static bool is_named_value(rp_deck *deck, rp_entry *entry, const char *values, const char *text)
{
    if (*text == '\0' || rp_choice_index(values, text) >= 0)
        return true;
    if (!values || isalpha((unsigned char)values[0]))
        return false;
    double number = rp_truth_of(text);
    if (number < 0.0 && !rp_entry_try_number(deck, entry, text, &number))
        return false;
    for (char *end = NULL; *values; values = end)
        if (strtod(values, &end) == number)
            return true;
    return false;
}

/* Whether the entry has one of the accepted values, either as one expression or in each item of a list. */
static bool is_switched_off(rp_deck *deck, rp_entry *entry, const char *values)
{
    char *text = rp_items_join(&entry->items);
    const bool off = is_named_value(deck, entry, values, text);
    free(text);
    const char *item = entry->items.text;
    for (int i = 0; !off && i < entry->items.count; i++, item = rp_item_after(item))
        if (!is_named_value(deck, entry, values, item))
            return false;
    return true;
}

static void judge_switch(rp_deck *deck, rp_entry *entry, const rp_known_key *known)
{
    entry->idle = is_switched_off(deck, entry, known->values);
    if (entry->idle)
        return;
    const char *values = known->values;
    if (values)
        rp_entry_fail(deck, entry, UNSUPPORTED "%s. Only the value %.*s is accepted.", known->feature->name,
                      (int)strcspn(values, " "), values);
    else
        rp_entry_fail(deck, entry, UNSUPPORTED "%s.", known->feature->name);
}

static void check_numbers(rp_deck *deck, rp_entry *entry)
{
    double number = 0.0;
    RP_SCOPED char *text = rp_items_join(&entry->items);
    const bool is_scalar = rp_truth_of(text) >= 0 || rp_entry_try_number(deck, entry, text, &number);
    rp_deck_value value;
    if (!is_scalar)
        rp_entry_parse(deck, entry, &(rp_key){.type = RP_KEY_REALS}, &value);
}

static void check_form(rp_deck *deck, rp_entry *entry, const rp_known_key *known)
{
    rp_deck_value value;
    if (known->role == RP_DECLARED)
        rp_entry_parse(deck, entry, known->key, &value);
    else if (known->role == RP_IDLE_WORDS && known->values)
        rp_entry_parse(deck, entry, &(rp_key){.type = RP_KEY_CHOICE, .choices = known->values}, &value);
    else if (known->role != RP_IDLE_NUMBERS)
        return;
    else if (strchr(entry->name, '('))
        rp_entry_function(deck, entry, &(rp_key){.at_time_zero = true}, &value.function);
    else if (strstr(known->pattern, "intervals"))
        rp_entry_intervals(deck, entry, &value.intervals);
    else
        check_numbers(deck, entry);
}

/* If the key that was meant is missing too, this error stands for both. */
static void mark_misspelt(rp_deck *deck, const char *meant)
{
    rp_entry *missing = rp_index_find(&deck->entries, meant, strlen(meant));
    if (missing && !missing->given)
        missing->misspelt = true;
}

/* WarpX passes over a key that it does not know, and so does rapidity.defaults = warpx, with a note. Takes
 * over `meant`, which may be NULL. */
static void report_unknown(rp_deck *deck, rp_entry *entry, const char *part, char *meant)
{
    RP_SCOPED char *problem = meant ? rp_format("unknown %s; did you mean %s?", part, meant)
                                    : rp_format("unknown %s; rapidity --keys lists the valid ones", part);
    if (rp_deck_follows_warpx(deck)) {
        rp_deck_note(deck, "%s: %s", rp_deck_where(deck, &(rp_key){.name = entry->name}, NULL), problem);
        entry->idle = true;
    } else {
        rp_entry_fail(deck, entry, "%s", problem);
        if (meant)
            mark_misspelt(deck, meant);
    }
    free(meant);
}

static void refuse_unknown(rp_deck *deck, const rp_catalogue *catalogue, rp_entry *entry)
{
    const bool shown = deck->listed_errors + deck->note_count < RP_MAX_LISTED_ERRORS;
    report_unknown(deck, entry, "key", shown ? rp_nearest_key(deck, catalogue, entry->name) : NULL);
}

static void judge_constant(rp_deck *deck, rp_entry *entry)
{
    const char *name = entry->name + strlen(RP_CONSTANT_PREFIX);
    entry->idle = true;
    if (*name == '\0' || name[rp_name_length(name)] != '\0')
        rp_entry_fail(deck, entry, "a constant's name has letters, digits and _, and starts with no digit");
    rp_entry_evaluate(deck, entry, 1);
}

/* Returns false for a key that is unknown. */
static bool judge(rp_deck *deck, const rp_catalogue *catalogue, rp_entry *entry)
{
    if (strncmp(entry->name, RP_CONSTANT_PREFIX, strlen(RP_CONSTANT_PREFIX)) == 0) {
        judge_constant(deck, entry);
        return true;
    }
    const rp_recognition found = rp_recognise(deck, catalogue, entry->name);
    if (found.meant) {
        report_unknown(deck, entry, "prefix", found.meant);
    } else if (found.known && found.known->role == RP_SWITCH && found.listed) {
        judge_switch(deck, entry, found.known);
    } else if (found.known) {
        entry->idle = true;
        if (!found.ambiguous)
            check_form(deck, entry, found.known);
    }
    return found.known || entry->unreadable || entry->idle;
}

static bool awaits_judgement(const rp_deck *deck, const rp_entry *entry)
{
    const rp_prefix *prefix = rp_index_find(&deck->prefixes, entry->name, strcspn(entry->name, "."));
    return entry->given && !entry->read && !entry->idle && !entry->unreadable &&
           !(prefix && prefix->is_ignored);
}

/* A list that is refused, since its feature is not implemented, gives one error for all the prefixes that it
 * names. */
static void ignore_refused_lists(rp_deck *deck, const rp_catalogue *catalogue)
{
    for (int64_t i = 0; i < catalogue->count; i++) {
        const rp_known_key *known = &catalogue->keys[i];
        const bool is_list = known->role == RP_SWITCH && !known->values;
        const rp_entry *list = is_list ? rp_deck_find(deck, known->pattern) : NULL;
        if (!list || list->read)
            continue;
        const char *item = list->items.text;
        for (int n = 0; n < rp_min(list->items.count, RP_MAX_NAMES); n++, item = rp_item_after(item))
            if (*item && !rp_index_find(&deck->prefixes, item, strlen(item)))
                rp_deck_ignore_prefix(deck, item);
    }
}

void rp_deck_check_unread(rp_deck *deck, const rp_key_table *const tables[])
{
    rp_deck_follows_warpx(deck); /* this may add an entry, which must not happen below */
    RP_RELEASED_BY(rp_catalogue_release) rp_catalogue catalogue = {0};
    rp_catalogue_add_tables(&catalogue, tables);
    ignore_refused_lists(deck, &catalogue);

    RP_SCOPED bool *unknown = rp_allocate(deck->entries.count, sizeof *unknown);
    for (int64_t i = 0; i < deck->entries.count; i++) {
        rp_entry *entry = deck->entries.items[i].object;
        unknown[i] = awaits_judgement(deck, entry) && !judge(deck, &catalogue, entry);
    }
    /* Unknown keys are refused last, since any key may serve as a constant, even if only an idle key names
     * it. */
    for (int64_t i = 0; i < deck->entries.count; i++) {
        rp_entry *entry = deck->entries.items[i].object;
        if (unknown[i] && !entry->named)
            refuse_unknown(deck, &catalogue, entry);
    }
}
