/* scanner.c: splitting a deck's text into words, quoted texts and arrays. */
#include "entries.h"

#include <ctype.h>
#include <string.h>

static const char *line_end(const char *text)
{
    return strchrnul(text, '\n');
}

/* Skips a backslash that ends its line, but for spaces and a comment. */
static bool skip_continuation(rp_scanner *scanner)
{
    if (*scanner->at != '\\')
        return false;
    const char *next = scanner->at + 1 + strspn(scanner->at + 1, " \t");
    if (*next != '#' && *next != '\n' && *next != '\0')
        return false;
    rp_scan_past_line(scanner);
    return true;
}

void rp_scan_past_line(rp_scanner *scanner)
{
    scanner->at = line_end(scanner->at);
    if (*scanner->at) {
        scanner->at++;
        scanner->line++;
    }
}

char rp_scan_blanks(rp_scanner *scanner)
{
    for (;;) {
        const char next = *scanner->at;
        if (next == '#')
            scanner->at = line_end(scanner->at);
        else if (next != '\n' && isspace((unsigned char)next))
            scanner->at++;
        else if (!skip_continuation(scanner))
            return next;
    }
}

static char scan_blank_lines(rp_scanner *scanner)
{
    while (rp_scan_blanks(scanner) == '\n')
        rp_scan_past_line(scanner);
    return *scanner->at;
}

bool rp_scanner_at_equals(const rp_scanner *scanner)
{
    return scanner->at[0] == '=' && scanner->at[1] != '=';
}

static const char *scan_quoted(rp_scanner *scanner, rp_items *items)
{
    const size_t quotes = strncmp(scanner->at, "\"\"\"", 3) == 0 ? 3 : 1;
    const char *start = scanner->at + quotes, *end = start;
    for (; *end && strncmp(end, "\"\"\"", quotes) != 0; end++)
        scanner->line += *end == '\n';
    rp_items_append(items, start, (size_t)(end - start));
    rp_items_finish(items);
    scanner->at = *end ? end + quotes : end;
    return *end ? NULL : "quote";
}

/* True if the text closes `depth` parentheses before any assignment begins. */
static bool closes_ahead(const char *text, int depth)
{
    for (; *text && *text != '=' && depth > 0; text++) {
        if (*text == '#')
            text = line_end(text) - 1;
        depth += (*text == '(') - (*text == ')');
    }
    return depth == 0;
}

/* Spaces inside parentheses belong to the word, and so do line ends if the parentheses close. An element of
 * an array runs to its comma. */
static void scan_word(rp_scanner *scanner, bool in_array, rp_items *items)
{
    int depth = 0;
    bool closes = false;
    for (;;) {
        rp_scanner ahead = *scanner;
        char next = rp_scan_blanks(&ahead);
        if (next == '\n' && depth > 0 && !closes && !in_array)
            closes = closes_ahead(ahead.at, depth);
        if (next == '\n' && (in_array || closes))
            next = scan_blank_lines(&ahead);
        const bool spaced = ahead.at != scanner->at;
        if (next == '\0' || next == '\n' || next == '"' || (in_array && next == ']'))
            break;
        if (depth == 0 && (rp_scanner_at_equals(&ahead) || (in_array ? next == ',' : spaced)))
            break;
        if (spaced)
            rp_items_append(items, " ", 1);
        const size_t length = ahead.at[1] == '=' && strchr("<>!=", next) ? 2 : 1;
        rp_items_append(items, ahead.at, length);
        *scanner = (rp_scanner){ahead.at + length, ahead.line};
        depth += (next == '(') - (next == ')' && depth > 0);
        closes = closes && depth > 0;
    }
    rp_items_finish(items);
}

static const char *scan_array(rp_scanner *scanner, rp_items *items)
{
    const int count_before = items->count;
    scanner->at++;
    while (scan_blank_lines(scanner) != ']') {
        if (*scanner->at != '"')
            scan_word(scanner, true, items);
        else if (scan_quoted(scanner, items))
            return "quote";
        if (scan_blank_lines(scanner) == ',')
            scanner->at++;
        else if (*scanner->at != ']')
            return "[";
    }
    scanner->at++;
    if (items->count == count_before)
        rp_items_finish(items);
    return NULL;
}

const char *rp_scan_value(rp_scanner *scanner, rp_items *items)
{
    if (*scanner->at == '"')
        return scan_quoted(scanner, items);
    if (*scanner->at == '[')
        return scan_array(scanner, items);
    scan_word(scanner, false, items);
    return NULL;
}
