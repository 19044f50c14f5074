/* rows.c: reading a table of numbers, and checking its headings. */
#include "rows.h"

#include "events.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HEADING_BYTES = 1 << 20 };
static const char separators[] = ",; \t";

/* A line that ends like a row is a row with a mistyped first number, and must not pass as a heading. */
static bool is_heading(const char *text, int columns)
{
    int fields = 0, last_numbers = 0;
    for (; *(text += strspn(text, separators)); text += strcspn(text, separators)) {
        char *end = NULL;
        const bool starts_as_number = isfinite(strtod(text, &end)) && end > text;
        if (fields++ == 0 && starts_as_number)
            return false;
        last_numbers = starts_as_number && strchr(separators, *end) ? last_numbers + 1 : 0;
    }
    return fields > 0 && last_numbers < columns - 1;
}

/* A line must have one kind of separator, so that decimal commas are refused and not misread. */
static bool take_row(rp_lines *lines, int columns, double *values)
{
    lines->rest[strcspn(lines->rest, "%")] = '\0';
    const char *separator = strchr(lines->rest, ';') ? ";" : strchr(lines->rest, ',') ? "," : "";
    if (lines->rest[strspn(lines->rest, separators)] == '\0')
        return false;
    bool is_whole = !lines->is_cut;
    for (int i = 0; i < columns && is_whole; i++) {
        values[i] = rp_take_number(lines, "a number (comments start with # or %)");
        is_whole = rp_take_word(lines, separator) || i + 1 == columns;
    }
    if (!is_whole || lines->rest[strspn(lines->rest, separators)] != '\0')
        rp_fail(lines->error, RP_BAD_INPUT, "line %lld must have %d numbers, with decimal points",
                lines->number, columns);
    return lines->error->status == RP_OK;
}

/* A spreadsheet's marks for a failed formula start with #, and must not pass as comments. */
static void refuse_spreadsheet_errors(const rp_lines *lines)
{
    static const char *const marks[] = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
    const char *comment = strchr(lines->rest, '#');
    for (int i = 0; comment && i < RP_LENGTH(marks); i++)
        if (strncmp(comment, marks[i], strlen(marks[i])) == 0)
            rp_fail(lines->error, RP_BAD_INPUT, "line %lld has %s in place of a number", lines->number,
                    marks[i]);
}

rp_rows rp_read_rows(const char *path, int columns, int64_t most, rp_error *error)
{
    rp_rows rows = {0};
    int64_t capacity = 0;
    rp_lines *lines = &(rp_lines){rp_open_source_file(path, error), .error = error};
    while (rp_take_line(lines)) {
        refuse_spreadsheet_errors(lines);
        lines->rest[strcspn(lines->rest, "#")] = '\0';
        for (char *quote = lines->rest; (quote = strchr(quote, '"'));)
            *quote = ' ';
        if (rows.count == 0 && rows.headings.length < MOST_HEADING_BYTES &&
            (*lines->rest == '%' || is_heading(lines->rest, columns))) {
            rows.last_heading = rows.headings.length;
            rp_text_add(&rows.headings, "%s\n", lines->rest);
            continue;
        }
        rows.values = rp_reserve(rows.values, &capacity, (rows.count + 1) * columns, sizeof *rows.values);
        rows.count += take_row(lines, columns, rows.values + rows.count * columns);
        if (rows.count > most)
            rp_fail(error, RP_BAD_INPUT, "has more than %lld rows", (long long)most);
    }
    if (lines->stream)
        fclose(lines->stream);
    return rows;
}

void rp_release_rows(rp_rows *rows)
{
    free(rows->values);
    free(rows->headings.characters);
}

/* Finds a whole word in the text, ignoring case. Returns NULL if it is not there. */
static const char *find_word(const char *text, const char *word)
{
    for (const char *found = text; found && (found = strcasestr(found, word)); found++)
        if ((found == text || !isalpha((unsigned char)found[-1])) &&
            !isalpha((unsigned char)found[strlen(word)]))
            return found;
    return NULL;
}

void rp_check_heading_unit(const rp_rows *rows, const char *const *units, const char *assumed,
                           rp_error *error)
{
    const char *text = rows->headings.characters;
    for (; *units && !find_word(text, assumed); units++)
        if (find_word(text, *units))
            rp_fail(error, RP_BAD_INPUT,
                    "has a heading that names %s, but its numbers would be taken in %s. If they are in %s, "
                    "start that line with #",
                    *units, assumed, assumed);
}

void rp_check_heading_order(const rp_rows *rows, const char *const *words, const char *columns,
                            rp_error *error)
{
    const char *text = rows->headings.characters ? rows->headings.characters + rows->last_heading : NULL;
    for (const char *last = NULL; *words; words++) {
        const char *found = find_word(text, *words);
        if (found && last && found < last)
            rp_fail(error, RP_BAD_INPUT,
                    "has the heading '%.*s', but its columns must be %s. If they are, start that line with #",
                    (int)rp_min((int64_t)strlen(text) - 1, 80), text, columns);
        last = found ? found : last;
    }
}
