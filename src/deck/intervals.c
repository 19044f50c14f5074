/* intervals.c: sets of steps, written as slices with commas between them. */
#include "entries.h"

#include <string.h>

/* The number of slices is limited, since every step is tested against every slice. */
enum { MAX_SLICES = 10000 };

bool rp_intervals_contain(const rp_intervals *intervals, int64_t step)
{
    for (int i = 0; i < intervals->count; i++) {
        const struct rp_slice *slice = &intervals->slices[i];
        if (slice->period > 0 && step >= slice->start && step <= slice->stop &&
            ((uint64_t)step - (uint64_t)slice->start) % (uint64_t)slice->period == 0)
            return true;
    }
    return false;
}

static double count_in(const struct rp_slice *slice, int64_t steps)
{
    if (slice->period <= 0 || slice->stop < 0)
        return 0.0;
    const int64_t first = slice->start < 0 ? rp_wrap(slice->start, slice->period) : slice->start;
    const int64_t last = rp_min(slice->stop, steps), later = (last - first) / slice->period;
    return last < first ? 0.0 : 1.0 + (double)later;
}

/* If there are too many steps to try each, a step that lies in several slices is counted once for each. */
double rp_intervals_count(const rp_intervals *intervals, bool at_end, int64_t steps)
{
    double count = at_end && !rp_intervals_contain(intervals, steps);
    if (intervals->count > 1 && (double)steps * intervals->count < 1e6) {
        for (int64_t step = 0; step <= steps; step++)
            count += rp_intervals_contain(intervals, step);
        return count;
    }
    for (int i = 0; i < intervals->count; i++)
        count += count_in(&intervals->slices[i], steps);
    return fmin(count, (double)steps + 1.0);
}

/* Ends the text at the first separator outside parentheses, and returns what follows it, or NULL. */
static char *split_at(char *text, char separator)
{
    for (int depth = 0; *text; text++) {
        depth += (*text == '(') - (*text == ')');
        if (*text == separator && depth == 0) {
            *text = '\0';
            return text + 1;
        }
    }
    return NULL;
}

static bool is_blank(const char *text)
{
    return !text || text[strspn(text, " \t\n")] == '\0';
}

static bool parse_slice(rp_deck *deck, rp_entry *entry, char *text, struct rp_slice *slice)
{
    *slice = (struct rp_slice){0, INT64_MAX, 1};
    char *stop = split_at(text, ':');
    if (!stop)
        return rp_entry_step(deck, entry, text, &slice->period);
    char *period = split_at(stop, ':');
    if (period && split_at(period, ':'))
        return rp_entry_fail(deck, entry, "a slice has at most three parts, start:stop:period");
    return (is_blank(text) || rp_entry_step(deck, entry, text, &slice->start)) &&
           (is_blank(stop) || rp_entry_step(deck, entry, stop, &slice->stop)) &&
           (is_blank(period) || rp_entry_step(deck, entry, period, &slice->period));
}

bool rp_entry_intervals(rp_deck *deck, rp_entry *entry, rp_intervals *intervals)
{
    RP_SCOPED char *text = rp_items_join(&entry->items);
    struct rp_slice *slices = NULL;
    int64_t capacity = 0;
    int count = 0;
    bool parsed = !entry->unreadable;
    for (char *rest = text; parsed && rest; count++) {
        char *slice = rest;
        rest = split_at(slice, ',');
        slices = rp_reserve(slices, &capacity, count + 1, sizeof *slices);
        parsed = count < MAX_SLICES ? parse_slice(deck, entry, slice, &slices[count])
                                    : rp_entry_fail(deck, entry, "passes the limit of %d slices", MAX_SLICES);
    }
    *intervals = (rp_intervals){parsed ? count : 0, rp_deck_keep(deck, slices)};
    return parsed;
}
