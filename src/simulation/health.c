/* health.c: stopping a run that has run away, and its figures in status.json. */
#include "simulation.h"

#include <math.h>

static void note_once(const rp_run *run, const char *finding, bool *is_noted)
{
    if (!finding[0] || *is_noted)
        return;
    *is_noted = true;
    if (run->comm->rank == 0) {
        fprintf(run->log, "Note: step %lld: %s\n", (long long)run->step, finding);
        fflush(run->log);
    }
}

rp_status rp_health_act(rp_simulation *self)
{
    rp_run *run = &self->run;
    const rp_health *health = &run->health;
    if (!health->runaway[0] || !self->job.guards_health) {
        note_once(run, health->doubt, &self->noted.doubt);
        note_once(run, health->runaway, &self->noted.runaway);
        return RP_OK;
    }
    if (rp_save(self, false) != RP_OK)
        return run->error.status;
    return rp_fail(
        &run->error, RP_FAILED,
        "step %lld: %s The state is in %s. To go on all the same, add --resume rapidity.health=warn.",
        (long long)run->step, health->runaway, self->report.checkpoint);
}

static void print_number(double value, int digits, FILE *stream)
{
    if (isfinite(value))
        fprintf(stream, "%.*g", digits, value);
    else
        fputs("null", stream);
}

enum { STEP_COLUMN = -2, TIME_COLUMN = -1 }; /* in place of a figure's index */

static void print_column(const rp_history *history, const char *name, int figure, FILE *stream)
{
    fprintf(stream, "    \"%s\": [", name);
    for (const rp_health_row *row = history->rows; row < history->rows + rp_history_count(history); row++) {
        fputs(row > history->rows ? ", " : "", stream);
        if (figure < 0)
            print_number(figure == STEP_COLUMN ? row->step : row->time, 15, stream);
        else
            print_number(row->figures[figure], 8, stream);
    }
    fputc(']', stream);
}

void rp_health_print(const rp_health *health, FILE *stream)
{
    if (health->figure_count == 0)
        return;
    fprintf(stream, "  \"balance\": {\n    \"step\": %.0f,\n    \"time\": %.17g", health->latest.step,
            health->latest.time);
    for (int figure = 0; figure < health->figure_count; figure++) {
        fprintf(stream, ",\n    \"%s\": ", health->names[figure]);
        print_number(health->latest.figures[figure], 17, stream);
    }
    fputs("\n  },\n  \"history\": {\n", stream);
    print_column(&health->history, "step", STEP_COLUMN, stream);
    fputs(",\n", stream);
    print_column(&health->history, "time", TIME_COLUMN, stream);
    for (int figure = 0; figure < health->figure_count; figure++) {
        fputs(",\n", stream);
        print_column(&health->history, health->names[figure], figure, stream);
    }
    fputs("\n  },\n", stream);
}
