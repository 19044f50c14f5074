/* read.c: assignments, [prefix] lines, includes and overrides. */
#include "entries.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

/* The steps that all of a deck's spelling hints may take: about half a second. */
enum { SPELLING_BUDGET = 100 * 1000 * 1000 };

typedef struct {
    rp_deck *deck;
    const char *text; /* the text that replaces the deck's own file, or NULL */
    size_t bytes;
    int includes;
    int64_t order;
    bool stopped; /* a limit has ended the reading */
} reader;

/* A text that is being read. */
typedef struct source {
    const struct source *includer; /* or NULL */
    const char *file;              /* NULL for the command line */
    const char *real_path;
    const char *variable; /* the variable of the environment whose value the text is, or NULL */
    int depth;
    rp_scanner scanner;
    char prefix[RP_MAX_NAME_LENGTH + 2]; /* with its dot */
    rp_entry *latest;                    /* the last assignment, or NULL */
} source;

static void read_file(reader *r, const source *includer, rp_deck_location location, const char *path);

static rp_deck_location location_here(reader *r, const source *s)
{
    if (s->variable)
        return (rp_deck_location){s->variable, 0, ++r->order};
    return (rp_deck_location){s->file, s->scanner.line, ++r->order};
}

static void stop(reader *r)
{
    r->stopped = true;
    r->deck->incomplete = true;
}

static void mark_unreadable(rp_entry *entry)
{
    entry->faulty = entry->unreadable = true;
}

/* A relative path that leads nowhere from the working directory is tried beside the file that names it. */
static char *locate(const char *file, const char *path)
{
    const char *slash = file ? strrchr(file, '/') : NULL;
    if (slash && path[0] != '/' && access(path, F_OK) != 0) {
        char *beside = rp_format("%.*s/%s", (int)(slash - file), file, path);
        if (access(beside, F_OK) == 0)
            return beside;
        free(beside);
    }
    return rp_format("%s", path);
}

const char *rp_deck_path(rp_deck *deck, const rp_key *key, const char *prefix)
{
    const char *path = rp_deck_text(deck, key, prefix);
    return rp_deck_keep(deck, locate(rp_deck_entry_of(deck, key, prefix)->location.file, path));
}

static void include(reader *r, const source *s, rp_deck_location location, const rp_items *items)
{
    if (items->count != 1) {
        rp_deck_fail_at(r->deck, location, "FILE: needs one file name; quote it if it has spaces");
        r->deck->incomplete = true;
    } else if (s->depth == RP_MAX_INCLUDE_DEPTH) {
        rp_deck_fail_at(r->deck, location, "FILE: includes are nested deeper than the limit of %d",
                        RP_MAX_INCLUDE_DEPTH);
        stop(r);
    } else if (++r->includes > RP_MAX_INCLUDES) {
        rp_deck_fail_at(r->deck, location, "FILE: the deck passes the limit of %d includes", RP_MAX_INCLUDES);
        stop(r);
    } else {
        read_file(r, s, location, rp_deck_keep(r->deck, locate(s->file, items->text)));
    }
}

static void unset(reader *r, const rp_items *items)
{
    const char *name = items->text;
    for (int i = 0; i < items->count; i++, name = rp_item_after(name)) {
        rp_entry *entry = rp_deck_find(r->deck, name);
        if (entry) {
            free(entry->items.text);
            *entry = (rp_entry){.name = entry->name};
        }
    }
}

/* Returns the entry for a key as it is written, or NULL if the key passes a limit. */
static rp_entry *entry_for(reader *r, const source *s, rp_deck_location location, const char *key)
{
    char name[RP_MAX_NAME_LENGTH + 2];
    size_t length = strlen(s->prefix);
    memcpy(name, s->prefix, length);
    for (; *key && length <= RP_MAX_NAME_LENGTH; key++)
        if (*key != ' ')
            name[length++] = *key;
    name[length] = '\0';
    if (length > RP_MAX_NAME_LENGTH) {
        rp_deck_fail_at(r->deck, location, "%.40s...: the key is longer than the limit of %d characters",
                        name, RP_MAX_NAME_LENGTH);
        return NULL;
    }
    rp_entry *entry = rp_deck_entry(r->deck, name);
    if (r->deck->entries.count > RP_MAX_DECK_KEYS) {
        rp_deck_fail_at(r->deck, location, "%s: the deck passes the limit of %d keys", name,
                        RP_MAX_DECK_KEYS);
        stop(r);
        return NULL;
    }
    return entry;
}

/* Takes over the items. */
static void assign(reader *r, source *s, rp_deck_location location, const char *key, rp_items items)
{
    s->latest = NULL;
    if (strcmp(key, "FILE") == 0)
        include(r, s, location, &items);
    else if (strcmp(key, "UNSET") == 0)
        unset(r, &items);
    else
        s->latest = entry_for(r, s, location, key);
    if (!s->latest) {
        free(items.text);
        return;
    }
    free(s->latest->items.text);
    *s->latest = (rp_entry){.name = s->latest->name, .location = location, .items = items, .given = true};
    if (items.count == 0)
        rp_entry_fail(r->deck, s->latest, "has no value on its line; write \"\" for an empty list");
}

/* Scans values up to the end of the line or the next assignment. Returns what is left open, or NULL. */
static const char *scan_values(rp_scanner *scanner, rp_items *items)
{
    while (rp_scan_blanks(scanner) != '\n' && *scanner->at && !rp_scanner_at_equals(scanner)) {
        const rp_scanner before = *scanner;
        const rp_items known = *items;
        const char *open = rp_scan_value(scanner, items);
        if (open)
            return open;
        rp_scan_blanks(scanner);
        if (rp_scanner_at_equals(scanner) && *before.at != '"' && *before.at != '[') {
            *scanner = before;
            items->size = known.size;
            items->count = known.count;
            break;
        }
    }
    return NULL;
}

/* Refuses text that is no assignment. It may be a key without its =, or belong to the assignment before. That
 * key or assignment gets no second error. */
static void refuse_stray(reader *r, source *s, rp_deck_location location, const char *start, const char *word)
{
    const int shown = (int)rp_min((int64_t)strcspn(start, "\n"), 40);
    const bool is_missing_value = s->latest && s->latest->items.count == 0;
    if (!is_missing_value)
        rp_deck_fail_at(r->deck, location, "expected KEY = VALUE at '%.*s'%s", shown, start,
                        s->file && s->latest ? "; a value continues on a new line only after a \\" : "");
    if (isalpha((unsigned char)*start) && strlen(s->prefix) + strlen(word) <= RP_MAX_NAME_LENGTH) {
        rp_entry *entry = entry_for(r, s, location, word);
        if (entry)
            mark_unreadable(entry);
    } else if (s->latest) {
        mark_unreadable(s->latest);
    }
    s->scanner.at = strchrnul(s->scanner.at, '\n');
}

static void read_assignment(reader *r, source *s)
{
    const rp_deck_location location = location_here(r, s);
    const char *start = s->scanner.at;
    rp_items key = {0}, items = {0};
    if (*start != '"' && *start != '[')
        rp_scan_value(&s->scanner, &key);
    rp_scan_blanks(&s->scanner);
    if (key.size <= 1 || !rp_scanner_at_equals(&s->scanner)) {
        refuse_stray(r, s, location, start, key.text ? key.text : "");
    } else {
        s->scanner.at++;
        const char *open = scan_values(&s->scanner, &items);
        if (open) {
            rp_deck_fail_at(r->deck, location, "%s%.80s: its %s is never closed", s->prefix, key.text, open);
            free(items.text);
            stop(r);
        } else {
            assign(r, s, location, key.text, items);
        }
    }
    free(key.text);
}

/* Reads "[prefix]" if that comes next. */
static bool read_prefix(source *s)
{
    if (*s->scanner.at != '[')
        return false;
    const char *name = s->scanner.at + 1 + strspn(s->scanner.at + 1, " \t");
    const size_t length = strcspn(name, "] \t\n,=#\"");
    const char *close = name + length + strspn(name + length, " \t");
    if (*close != ']' || length > RP_MAX_NAME_LENGTH)
        return false;
    snprintf(s->prefix, sizeof s->prefix, "%.*s%s", (int)length, name, length > 0 ? "." : "");
    s->scanner.at = close + 1;
    s->latest = NULL;
    return true;
}

static void read_source(reader *r, source *s)
{
    while (!r->stopped && rp_scan_blanks(&s->scanner) != '\0') {
        if (*s->scanner.at == '\n')
            rp_scan_past_line(&s->scanner);
        else if (!read_prefix(s))
            read_assignment(r, s);
        /* So many errors of syntax mean that this is no deck. */
        if (r->deck->listed_errors == RP_MAX_LISTED_ERRORS)
            stop(r);
    }
}

static void refuse_size(reader *r, rp_deck_location location)
{
    rp_deck_fail_at(r->deck, location,
                    "the deck, with its includes and overrides, passes the limit of %d MiB",
                    RP_MAX_DECK_BYTES >> 20);
    stop(r);
}

static bool is_being_read(const source *s, const char *real_path)
{
    for (; s && real_path; s = s->includer)
        if (s->real_path && strcmp(s->real_path, real_path) == 0)
            return true;
    return false;
}

static void read_file(reader *r, const source *includer, rp_deck_location location, const char *path)
{
    const char *text = includer ? NULL : r->text;
    RP_SCOPED char *real_path = text ? NULL : realpath(path, NULL);
    rp_text_file file = {0};
    if (is_being_read(includer, real_path))
        file.problem = rp_format("it includes itself");
    else if (text)
        file = rp_text_file_of(text, RP_MAX_DECK_BYTES);
    else
        file = rp_text_file_load(path, RP_MAX_DECK_BYTES - r->bytes);
    r->bytes += file.bytes;

    if (file.text) {
        source s = {.includer = includer,
                    .file = path,
                    .real_path = real_path,
                    .depth = includer ? includer->depth + 1 : 0,
                    .scanner = {file.text, 1}};
        read_source(r, &s);
    } else if (!file.problem) {
        refuse_size(r, location);
    } else {
        if (includer)
            rp_deck_fail_at(r->deck, location, "FILE: cannot include '%.300s': %s", path, file.problem);
        else
            rp_deck_fail_at(r->deck, location, "cannot read the deck: %s", file.problem);
        r->deck->incomplete = true;
        r->stopped = r->bytes > RP_MAX_DECK_BYTES;
    }
    free(file.text);
    free(file.problem);
}

/* The shell splits `key=1 2 3` into three arguments, so only one with a key of its own starts a line. */
static void read_overrides(reader *r, const char *variable, int count, const char *const overrides[])
{
    RP_SCOPED rp_items text = {0};
    for (int i = 0; i < count; i++) {
        const char *equals = strchr(overrides[i], '=');
        const bool after_equals = text.size > 0 && text.text[text.size - 1] == '=';
        const bool has_key = equals && isalpha((unsigned char)overrides[i][0]) && !after_equals;
        rp_items_append(&text, has_key ? "\n" : " ", 1);
        rp_items_append(&text, overrides[i], strlen(overrides[i]));
    }
    rp_items_finish(&text);
    source s = {.variable = variable, .scanner = {text.text, 1}};
    r->bytes += (size_t)text.size - 1;
    if (r->bytes > RP_MAX_DECK_BYTES)
        refuse_size(r, location_here(r, &s));
    read_source(r, &s);
}

/* The words are split as a shell would split them, but no command is run. */
static void read_environment(reader *r)
{
    const char *text = getenv(RP_OPTIONS_VARIABLE);
    if (!text || !text[strspn(text, " \t")])
        return;
    r->deck->options = rp_deck_keep(r->deck, rp_format("%s", text));
    wordexp_t words;
    const int failure = wordexp(text, &words, WRDE_NOCMD | WRDE_UNDEF);
    if (failure == WRDE_NOSPACE)
        rp_out_of_memory((double)strlen(text));
    if (failure) {
        rp_deck_fail_at(
            r->deck, (rp_deck_location){RP_OPTIONS_VARIABLE, 0, ++r->order}, "%s",
            failure == WRDE_SYNTAX
                ? "a quote is never closed"
                : "put single quotes around a word that has a new line or one of ( ) { } < > | & ; $ `");
        r->deck->incomplete = true;
        return;
    }
    read_overrides(r, RP_OPTIONS_VARIABLE, (int)words.we_wordc, (const char *const *)words.we_wordv);
    wordfree(&words);
}

rp_deck *rp_deck_read(const char *path, const char *text, int override_count, const char *const overrides[])
{
    rp_deck *deck = rp_allocate(1, sizeof *deck);
    deck->path = rp_deck_keep(deck, rp_format("%s", path));
    deck->spelling_budget = SPELLING_BUDGET;
    reader r = {.deck = deck, .text = text};
    read_file(&r, NULL, (rp_deck_location){0}, deck->path);
    if (!r.stopped)
        read_environment(&r);
    if (!r.stopped)
        read_overrides(&r, NULL, override_count, overrides);
    return deck;
}
