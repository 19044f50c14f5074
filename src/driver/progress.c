/* progress.c: how far the run is and how long it will take. */
#include "progress.h"

#include <math.h>
#include <stdio.h>

enum { BAR_WIDTH = 16, LINES_PER_RUN = 10, DURATION_SIZE = 24 };

static const double bar_pause = 0.1, shortest_line_pause = 10.0, longest_line_pause = 600.0; /* s */

rp_progress rp_progress_start(int64_t first_step, int64_t steps, bool as_bar)
{
    const double now = rp_now();
    return (rp_progress){.as_bar = as_bar,
                         .steps = rp_max(steps, 1),
                         .first_step = first_step,
                         .started = now,
                         .shown_at = now,
                         .shown_step = first_step};
}

static const char *duration(double seconds, char text[DURATION_SIZE])
{
    const double whole = round(seconds);
    if (whole < 100.0 * 3600.0)
        snprintf(text, DURATION_SIZE, "%d:%02d:%02d", (int)whole / 3600, (int)whole / 60 % 60,
                 (int)whole % 60);
    else
        snprintf(text, DURATION_SIZE, "%.3g days", whole / 86400.0);
    return text;
}

static double fraction(const rp_progress *progress, int64_t step)
{
    return fmin(1.0, (double)step / (double)progress->steps);
}

static int part_of_run(const rp_progress *progress, int64_t step)
{
    return (int)(LINES_PER_RUN * fraction(progress, step));
}

/* A file gets a line for each tenth of the run, and further ones at growing pauses if a tenth takes long. */
static bool is_due(const rp_progress *progress, int64_t step, double now)
{
    const double waited = now - progress->shown_at;
    if (progress->as_bar)
        return waited >= bar_pause || step >= progress->steps;
    const double pause =
        fmin(fmax(now - progress->started, 2.0 * shortest_line_pause) / 2.0, longest_line_pause);
    return waited >= pause || part_of_run(progress, step) > part_of_run(progress, progress->shown_step);
}

/* The mean reaches back over about a quarter of the steps so far, which evens out the dumps. */
static void update_pace(rp_progress *progress, int64_t step, double now)
{
    const double steps = (double)(step - progress->shown_step);
    const double weight = fmin(1.0, 4.0 * steps / (double)(step - progress->first_step));
    progress->step_seconds += weight * ((now - progress->shown_at) / steps - progress->step_seconds);
    progress->shown_at = now;
    progress->shown_step = step;
}

static void draw_bar(double done)
{
    fputs("\r[", stdout);
    for (int column = 0; column < BAR_WIDTH; column++)
        putchar(column < (int)(done * BAR_WIDTH) ? '#' : '.');
    fputs("] ", stdout);
}

void rp_progress_show(rp_progress *progress, int64_t step, double time, const char *unit)
{
    const double now = rp_now();
    if (!is_due(progress, step, now))
        return;
    update_pace(progress, step, now);
    const double done = fraction(progress, step);
    const double left = progress->step_seconds * (double)rp_max(0, progress->steps - step);
    char text[DURATION_SIZE];
    if (progress->as_bar)
        draw_bar(done);
    printf("%3d%%  step %lld of %lld", (int)(100.0 * done + 1e-9), (long long)step,
           (long long)progress->steps);
    if (!progress->as_bar)
        printf(", time %.4e %s, %s elapsed", time, unit, duration(now - progress->started, text));
    printf(", %s left%s", duration(left, text), progress->as_bar ? "\033[K" : "\n");
    fflush(stdout);
    progress->bar_is_open = progress->as_bar;
}

void rp_progress_end(rp_progress *progress)
{
    if (progress->bar_is_open)
        putchar('\n');
    progress->bar_is_open = false;
}
