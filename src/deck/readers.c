/* readers.c: the functions through which modules read their keys. */
#include "entries.h"

rp_deck_value rp_default_value(rp_deck *deck, const rp_key *key, const char *name, const char *text)
{
    /* The entry is idle, so that a default that is not implemented adds no error. */
    rp_entry *entry = rp_deck_array(deck, 1, sizeof *entry);
    *entry = (rp_entry){.name = (char *)name, .idle = true};
    rp_scanner scanner = {text, 1};
    do
        rp_scan_value(&scanner, &entry->items);
    while (rp_scan_blanks(&scanner) != '\0');
    rp_deck_keep(deck, entry->items.text);
    rp_deck_value value;
    return rp_entry_parse(deck, entry, key, &value) ? value : (rp_deck_value){0};
}

static rp_deck_value evaluate(rp_deck *deck, const rp_key *key, rp_entry *entry)
{
    rp_deck_value value;
    entry->read = true;
    if (entry->given && rp_entry_parse(deck, entry, key, &value))
        return value;
    const char *default_text = entry->chosen_default ? entry->chosen_default : key->default_value;
    if (default_text)
        return rp_default_value(deck, key, entry->name, default_text);
    rp_entry_fail(deck, entry, "is required but not set. %s", key->help ? key->help : "");
    return (rp_deck_value){0};
}

/* Evaluates a key, and keeps the result for the settings. If a key is read both as text and as a number or
 * function, the number or function is kept. */
static rp_deck_value value_of(rp_deck *deck, const rp_key *key, rp_entry *entry)
{
    const rp_deck_value value = evaluate(deck, key, entry);
    if (!entry->reading) {
        entry->reading = rp_deck_array(deck, 1, sizeof *entry->reading);
        *entry->reading = (rp_reading){.address = key, .type = RP_KEY_TEXT};
    }
    if (entry->reading->type == RP_KEY_TEXT)
        *entry->reading = (rp_reading){entry->reading->address, key->type, key->choices, value};
    return value;
}

static rp_deck_value read_key(rp_deck *deck, const rp_key *key, const char *prefix)
{
    return value_of(deck, key, rp_deck_entry_of(deck, key, prefix));
}

double rp_deck_real(rp_deck *deck, const rp_key *key, const char *prefix)
{
    const rp_deck_value value = read_key(deck, key, prefix);
    return value.numbers ? value.numbers[0] : 0.0;
}

int64_t rp_deck_integer(rp_deck *deck, const rp_key *key, const char *prefix)
{
    return (int64_t)rp_deck_real(deck, key, prefix);
}

bool rp_deck_switch(rp_deck *deck, const rp_key *key, const char *prefix)
{
    return rp_deck_real(deck, key, prefix) != 0.0;
}

int rp_deck_choice(rp_deck *deck, const rp_key *key, const char *prefix)
{
    return (int)rp_deck_real(deck, key, prefix);
}

const char *rp_deck_text(rp_deck *deck, const rp_key *key, const char *prefix)
{
    const rp_deck_value value = read_key(deck, key, prefix);
    return value.words ? value.words[0] : "";
}

rp_expression rp_deck_function(rp_deck *deck, const rp_key *key, const char *prefix)
{
    return read_key(deck, key, prefix).function;
}

rp_intervals rp_deck_intervals(rp_deck *deck, const rp_key *key, const char *prefix)
{
    return read_key(deck, key, prefix).intervals;
}

double *rp_deck_list(rp_deck *deck, const rp_key *key, const char *prefix, int *count)
{
    const rp_deck_value value = read_key(deck, key, prefix);
    *count = value.count;
    return value.numbers;
}

const char *const *rp_deck_names(rp_deck *deck, const rp_key *key, const char *prefix, int *count)
{
    const rp_deck_value value = read_key(deck, key, prefix);
    *count = value.count;
    return value.words;
}

bool rp_deck_reals(rp_deck *deck, const rp_key *key, const char *prefix, int count, double *values)
{
    rp_entry *entry = rp_deck_entry_of(deck, key, prefix);
    const rp_deck_value value = value_of(deck, key, entry);
    if (entry->unreadable || !value.numbers || count == 0)
        return false;
    if (entry->given && value.count < count)
        return rp_entry_fail(deck, entry, "needs %d value%s, but has %d", count, count > 1 ? "s" : "",
                             value.count);
    if (value.count > count)
        rp_deck_note(deck, "%s has %d values, of which only the first %d count%s.",
                     rp_deck_where(deck, key, prefix), value.count, count, count > 1 ? "" : "s");
    for (int i = 0; i < count; i++)
        values[i] = value.numbers[i < value.count ? i : 0];
    return true;
}

bool rp_deck_integers(rp_deck *deck, const rp_key *key, const char *prefix, int count, int64_t *values)
{
    RP_SCOPED double *numbers = rp_allocate(count, sizeof *numbers);
    const bool parsed = rp_deck_reals(deck, key, prefix, count, numbers);
    for (int i = 0; parsed && i < count; i++)
        values[i] = (int64_t)numbers[i];
    return parsed;
}

bool rp_deck_choices(rp_deck *deck, const rp_key *key, const char *prefix, int count, int *values)
{
    RP_SCOPED int64_t *indices = rp_allocate(count, sizeof *indices);
    const bool parsed = rp_deck_integers(deck, key, prefix, count, indices);
    for (int i = 0; parsed && i < count; i++)
        values[i] = (int)indices[i];
    return parsed;
}
