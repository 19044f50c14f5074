/* history.c: the history of a run's figures, in a bounded space. */
#include "rapidity/health.h"

#include <stdarg.h>
#include <stdio.h>

/* Returns the spacing of the rows that are kept, once so many have been offered. */
static int64_t spacing_for(int64_t offered)
{
    int64_t spacing = 1;
    while (offered > spacing * RP_HISTORY_ROWS)
        spacing *= 2;
    return spacing;
}

int rp_history_count(const rp_history *history)
{
    return (int)rp_divide_up((int64_t)history->offered, spacing_for((int64_t)history->offered));
}

void rp_health_record(rp_health *health, const rp_health_row *row, bool is_regular)
{
    rp_history *history = &health->history;
    const int count = rp_history_count(history);
    health->latest = *row;
    if (!is_regular || (count > 0 && row->step <= history->rows[count - 1].step))
        return;
    const int64_t number = (int64_t)history->offered++, spacing = spacing_for(number + 1);
    for (int64_t kept = 0; spacing > spacing_for(number) && kept < RP_HISTORY_ROWS / 2; kept++)
        history->rows[kept] = history->rows[2 * kept];
    if (number % spacing == 0)
        history->rows[number / spacing] = *row;
}

rp_shared_item rp_history_item(rp_history *history)
{
    return (rp_shared_item){.name = "health/history",
                            .words = history,
                            .count = sizeof *history / sizeof(double),
                            .is_optional = true};
}

void rp_health_find(char finding[RP_FINDING_SIZE], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!finding[0])
        vsnprintf(finding, RP_FINDING_SIZE, format, arguments);
    va_end(arguments);
}
