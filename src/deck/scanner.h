/* scanner.h: the words of a deck's text. */
#pragma once
#include "entries.h"

typedef struct {
    const char *at;
    int line;
} rp_scanner;

/* Skips spaces, comments and continued line ends, and returns the next character: '\n' or 0 at an end. */
char rp_scan_blanks(rp_scanner *scanner);
void rp_scan_past_line(rp_scanner *scanner);
/* True at the = of an assignment, which is not that of a comparison. */
bool rp_scanner_at_equals(const rp_scanner *scanner);

/* Adds the next word, quoted text or [array] to `items`. Returns NULL, or the name of a quote or bracket that
 * is never closed. */
const char *rp_scan_value(rp_scanner *scanner, rp_items *items);
