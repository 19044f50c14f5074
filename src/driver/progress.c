/* progress.c: how far the run is and how long it will take. */
#include "progress.h"

#include "driver.h"
#include "rapidity/base.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 16, LINES_PER_RUN = 10, DURATION_SIZE = 24 };

static const double bar_pause = 0.1, shortest_line_pause = 10.0, longest_line_pause = 600.0; /* s */

/* mpirun gives each rank a pseudo-terminal even in a batch job, so a terminal counts only without a launcher.
 */
bool rp_meter_has_terminal(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(kind && strcmp(kind, "dumb") == 0) && rp_launcher_rank() < 0;
}

rp_meter rp_meter_start(int64_t first_step, bool as_bar)
{
    const double now = rp_now();
    return (rp_meter){.as_bar = as_bar,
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

static double fraction(const rp_meter *meter, int64_t step)
{
    return fmin(1.0, (double)step / (double)meter->steps);
}

static int part_of_run(const rp_meter *meter, int64_t step)
{
    return (int)(LINES_PER_RUN * fraction(meter, step));
}

/* A file gets a line for each tenth of the run, and further ones at growing pauses if a tenth takes long. */
static bool is_due(const rp_meter *meter, int64_t step, double now)
{
    const double waited = now - meter->shown_at;
    if (meter->as_bar)
        return waited >= bar_pause || step >= meter->steps;
    const double pause =
        fmin(fmax(now - meter->started, 2.0 * shortest_line_pause) / 2.0, longest_line_pause);
    return waited >= pause || part_of_run(meter, step) > meter->shown_part;
}

/* Updates the mean time of a step. It reaches back over about a quarter of the steps so far, which evens out
 * the dumps. */
static void update_pace(rp_meter *meter, int64_t step, double now)
{
    const double steps = (double)(step - meter->shown_step);
    const double weight = fmin(1.0, 4.0 * steps / (double)(step - meter->first_step));
    meter->step_seconds += weight * ((now - meter->shown_at) / steps - meter->step_seconds);
    meter->shown_at = now;
    meter->shown_step = step;
}

static void draw_bar(double done)
{
    fputs("\r[", stdout);
    for (int column = 0; column < BAR_WIDTH; column++)
        putchar(column < (int)(done * BAR_WIDTH) ? '#' : '.');
    fputs("] ", stdout);
}

void rp_meter_show(rp_meter *meter, const rp_progress *progress)
{
    const int64_t step = progress->step;
    meter->steps = rp_max(progress->last_step, 1);
    if (meter->shown_step == meter->first_step)
        meter->shown_part = part_of_run(meter, meter->first_step);
    const double now = rp_now();
    if (!is_due(meter, step, now))
        return;
    update_pace(meter, step, now);
    meter->shown_part = (int)rp_max(meter->shown_part, part_of_run(meter, step));
    const double done = fraction(meter, step);
    const double left = meter->step_seconds * (double)rp_max(0, meter->steps - step);
    char text[DURATION_SIZE];
    if (meter->as_bar)
        draw_bar(done);
    printf("%3d%%  step %lld of %lld", (int)(100.0 * done + 1e-9), (long long)step, (long long)meter->steps);
    if (!meter->as_bar)
        printf(", time %.4e %s, %s elapsed", progress->time, progress->time_unit,
               duration(now - meter->started, text));
    printf(", %s left%s", duration(left, text), meter->as_bar ? "\033[K" : "\n");
    fflush(stdout);
    meter->bar_is_open = meter->as_bar;
}

void rp_meter_end(rp_meter *meter)
{
    if (meter->bar_is_open)
        putchar('\n');
    meter->bar_is_open = false;
}
