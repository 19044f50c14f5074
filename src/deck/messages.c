/* messages.c: collecting and printing a deck's errors and notes. */
#include "entries.h"

#include <stdarg.h>
#include <string.h>

enum { LONGEST_MESSAGE = 1024, NOTE_WIDTH = 100, MAX_LISTED_IDLE_KEYS = 500 };

static char *location_text(const rp_deck *deck, rp_deck_location location)
{
    if (location.order == 0)
        return rp_format("%s", deck->path);
    if (!location.file || location.line == 0)
        return rp_format("%s", location.file ? location.file : "command line");
    return rp_format("%s:%d", location.file, location.line);
}

const char *rp_deck_where(rp_deck *deck, const rp_key *key, const char *prefix)
{
    const rp_entry *entry = rp_deck_entry_of(deck, key, prefix);
    RP_SCOPED char *location = location_text(deck, entry->location);
    char *where = rp_format("%s: %s", location, entry->name);
    return rp_deck_keep(deck, where);
}

/* An error is one line of UTF-8, though what it quotes may span lines or be cut inside a character. */
static void make_printable(char *text)
{
    while (*text) {
        const int length = rp_utf8_length(text);
        if (length == 0 || (unsigned char)*text < ' ')
            *text = length == 0 ? '?' : ' ';
        text += rp_max(length, 1);
    }
}

static void add_error(rp_deck *deck, rp_deck_location location, const rp_entry *entry, const char *format,
                      va_list arguments)
{
    if (deck->listed_errors == RP_MAX_LISTED_ERRORS) {
        deck->unlisted_errors++;
        return;
    }
    char problem[LONGEST_MESSAGE];
    vsnprintf(problem, sizeof problem, format, arguments);
    RP_SCOPED char *where = location_text(deck, location);
    char *text =
        entry ? rp_format("%s: %s: %s", where, entry->name, problem) : rp_format("%s: %s", where, problem);
    make_printable(text);

    const rp_message error = {rp_deck_keep(deck, text), entry,
                              location.order > 0 ? location.order : INT64_MAX};
    int at = deck->listed_errors++;
    for (; at > 0 && deck->errors[at - 1].order > error.order; at--)
        deck->errors[at] = deck->errors[at - 1];
    deck->errors[at] = error;
}

static void add_entry_error(rp_deck *deck, rp_entry *entry, const char *format, va_list arguments)
{
    if (!entry->unreadable && (entry->given || !deck->incomplete))
        add_error(deck, entry->location, entry, format, arguments);
    entry->faulty = true;
}

void rp_deck_fail_at(rp_deck *deck, rp_deck_location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_error(deck, location, NULL, format, arguments);
    va_end(arguments);
}

bool rp_entry_fail(rp_deck *deck, rp_entry *entry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_entry_error(deck, entry, format, arguments);
    va_end(arguments);
    entry->unreadable = true;
    return false;
}

bool rp_deck_refuse(rp_deck *deck, const rp_key *key, const char *prefix, const char *format, ...)
{
    rp_entry *entry = rp_deck_entry_of(deck, key, prefix);
    entry->read = true;
    va_list arguments;
    va_start(arguments, format);
    add_entry_error(deck, entry, format, arguments);
    va_end(arguments);
    return false;
}

void rp_deck_refuse_word(rp_deck *deck, const rp_key *key, const char *prefix, const char *word,
                         const char *noun, int count, const char *const *valid)
{
    rp_speller speller = rp_speller_start(word, rp_usual_reach(word) + 1, &deck->spelling_budget);
    for (int i = 0; i < count && deck->spelling_budget > 0; i++)
        rp_speller_offer(&speller, valid[i], strlen(valid[i]));
    RP_SCOPED char *hint = rp_speller_hint(&speller);
    rp_deck_refuse(deck, key, prefix, "'%.60s' is not %s%s", word, noun, hint);
}

void rp_deck_note(rp_deck *deck, const char *format, ...)
{
    char text[LONGEST_MESSAGE];
    RP_PRINT_ARGUMENTS(text, format);
    make_printable(text);
    rp_text_add(&deck->notes, "Note: %s\n", text);
    deck->note_count++;
}

void rp_deck_hazard(rp_deck *deck, const rp_key *key, const char *prefix, const char *format, ...)
{
    char text[LONGEST_MESSAGE];
    RP_PRINT_ARGUMENTS(text, format);
    rp_hazard **last = &deck->hazards;
    while (*last)
        last = &(*last)->next;
    *last = rp_deck_array(deck, 1, sizeof **last);
    **last =
        (rp_hazard){NULL, rp_deck_entry_of(deck, key, prefix), rp_deck_keep(deck, rp_format("%s", text))};
}

void rp_deck_judge_hazards(rp_deck *deck)
{
    for (; deck->hazards; deck->hazards = deck->hazards->next) {
        const rp_hazard *hazard = deck->hazards;
        if (rp_deck_guards_health(deck))
            rp_deck_fail_at(deck, hazard->entry->location,
                            "%s: %s To run it all the same, set rapidity.health = warn.", hazard->entry->name,
                            hazard->text);
        else
            rp_deck_note(deck, "%s: %s", hazard->entry->name, hazard->text);
    }
}

static bool is_reported(const rp_message *error)
{
    return !error->entry || !error->entry->misspelt;
}

int rp_deck_error_count(const rp_deck *deck)
{
    int count = deck->unlisted_errors;
    for (int i = 0; i < deck->listed_errors; i++)
        count += is_reported(&deck->errors[i]);
    return count;
}

char *rp_deck_errors(const rp_deck *deck)
{
    rp_text text = {0};
    rp_text_add(&text, "%s", "");
    for (int i = 0; i < deck->listed_errors; i++)
        if (is_reported(&deck->errors[i]))
            rp_text_add(&text, "%s\n", deck->errors[i].text);
    if (deck->unlisted_errors > 0)
        rp_text_add(&text, "%s: and %d more\n", deck->path, deck->unlisted_errors);
    return text.characters;
}

void rp_deck_print_errors(const rp_deck *deck, FILE *stream)
{
    RP_SCOPED char *text = rp_deck_errors(deck);
    fputs(text, stream);
}

static void print_idle_keys(const rp_deck *deck, FILE *stream)
{
    int count = 0, column = 0;
    for (int64_t i = 0; i < deck->entries.count; i++) {
        const rp_entry *entry = deck->entries.items[i].object;
        if (!entry->idle || entry->named || count++ >= MAX_LISTED_IDLE_KEYS)
            continue;
        if (count == 1)
            column = fprintf(stream, "Note: these keys have no effect:");
        if (column + 1 + (int)strlen(entry->name) > NOTE_WIDTH)
            column = fprintf(stream, "\n     ") - 1;
        column += fprintf(stream, " %s", entry->name);
    }
    if (count > MAX_LISTED_IDLE_KEYS)
        fprintf(stream, " and %d more", count - MAX_LISTED_IDLE_KEYS);
    if (count > 0)
        fputc('\n', stream);
}

void rp_deck_print_notes(const rp_deck *deck, FILE *stream)
{
    if (deck->options)
        fprintf(stream, "Options:   %s (from " RP_OPTIONS_VARIABLE ")\n", deck->options);
    if (deck->departures.length > 0)
        fputs(deck->departures.characters, stream);
    if (deck->notes.length > 0)
        fputs(deck->notes.characters, stream);
    print_idle_keys(deck, stream);
}
