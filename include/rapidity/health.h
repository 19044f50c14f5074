/* health.h: what a mode has found out about the health of its run, for the library to show and to act on. */
#pragma once
#include "rapidity/state.h"

enum { RP_MOST_FIGURES = 18, RP_HISTORY_ROWS = 48, RP_FINDING_SIZE = 768 };

typedef struct {
    double step, time, figures[RP_MOST_FIGURES]; /* NaN for one that was not measured */
} rp_health_row;

/* Rows at even distances over the whole run. When the history is full, every other row is dropped. */
typedef struct {
    double offered; /* rows so far, kept or not */
    rp_health_row rows[RP_HISTORY_ROWS];
} rp_history;

/* Starts zeroed, and is the same on every rank. */
typedef struct {
    int figure_count;
    const char *const *names; /* [figure] for status.json */
    rp_health_row latest;
    rp_history history;
    /* Whole sentences with the likely cause and the cure, or empty. Only a runaway stops a run. */
    char runaway[RP_FINDING_SIZE], doubt[RP_FINDING_SIZE];
} rp_health;

/* Sets the latest row. `is_regular` says that every run of the deck measures this step, whenever it ends.
 * Only such a row may enter the history. */
void rp_health_record(rp_health *health, const rp_health_row *row, bool is_regular);
int rp_history_count(const rp_history *history);
/* Returns the history as an item for a mode's list of state. */
rp_shared_item rp_history_item(rp_history *history);

/* Sets `runaway` or `doubt`, unless that has a finding already. */
RP_PRINTF(2) void rp_health_find(char finding[RP_FINDING_SIZE], const char *format, ...);
