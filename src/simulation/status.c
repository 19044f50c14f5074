/* status.c: diags/status.json. Jansson reads it. A dying rank writes it too, so the writer is our own, and
 * nothing on its way may call rp_die. */
#include "results.h"

#include "rapidity/text.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SPARE_BYTES = 32 << 10, POLL_MICROSECONDS = 50000 };

static void print_string(const char *text, FILE *stream)
{
    fputc('"', stream);
    for (const char *at = text; *at; at += rp_max(1, rp_utf8_length(at))) {
        if (*at == '"' || *at == '\\')
            fprintf(stream, "\\%c", *at);
        else if ((unsigned char)*at < ' ')
            fprintf(stream, "\\u%04x", *at);
        else if (rp_utf8_length(at))
            fwrite(at, 1, (size_t)rp_utf8_length(at), stream);
        else
            fputs("\\ufffd", stream); /* JSON must be UTF-8, and a file's name need not be */
    }
    fputc('"', stream);
}

static void print_member(int index, const char *name, FILE *stream)
{
    fputs(index ? ",\n    " : "\n    ", stream);
    print_string(name, stream);
    fputs(": ", stream);
}

static void print_outputs(const rp_plan *plan, FILE *stream)
{
    fputs("  \"outputs\": {", stream);
    for (int i = 0; i < plan->output_count; i++) {
        if (plan->outputs[i].is_companion)
            continue;
        print_member(i, plan->outputs[i].name, stream);
        print_string(rp_path_without_folder(plan, plan->outputs[i].path), stream);
    }
    fputs("\n  },\n", stream);
}

static void print_seconds(rp_timers timers, FILE *stream)
{
    rp_timers_switch(&timers, NULL);
    fputs("  \"seconds\": {", stream);
    for (int stage = 0; stage < timers.count; stage++) {
        print_member(stage, timers.names[stage], stream);
        fprintf(stream, "%.9f", timers.seconds[stage]);
    }
    fputs("\n  }\n", stream);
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

static void print_health(const rp_health *health, FILE *stream)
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

static void print_restart(const rp_report *report, FILE *stream)
{
    if (report->stop_reason[0])
        fprintf(stream, "  \"reason\": \"%s\",\n", report->stop_reason);
    fprintf(stream, "  \"first_step\": %lld,\n  \"lineage\": \"%016" PRIx64 "\",\n",
            (long long)report->first_step, report->lineage);
    if (report->settings_sum != report->lineage)
        fprintf(stream, "  \"settings\": \"%016" PRIx64 "\",\n", report->settings_sum);
    if (report->checkpoint[0]) {
        fputs("  \"checkpoint\": ", stream);
        print_string(rp_path_without_folder(report->plan, report->checkpoint), stream);
        fprintf(stream, ",\n  \"checkpoint_step\": %lld,\n", (long long)report->checkpoint_step);
    }
}

static void print_status(const rp_report *report, const char *state, const char *failure, FILE *stream)
{
    const rp_run *run = report->run;
    fprintf(stream, "{\n  \"state\": \"%s\",\n", state);
    if (failure) {
        fputs("  \"error\": ", stream);
        print_string(failure, stream);
        fprintf(stream, ",\n  \"reporting_rank\": %d,\n", run->comm->rank);
    }
    fprintf(stream, "  \"step\": %lld,\n  \"steps\": %lld,\n  \"time\": %.17g,\n", (long long)run->step,
            (long long)rp_plan_steps(report->plan), run->time);
    print_restart(report, stream);
    fprintf(stream, "  \"backend\": \"%s\",\n  \"ranks\": %d,\n  \"threads\": %d,\n",
            run->device ? rp_backend_name(run->device) : "none", run->comm->size, run->comm->threads);
    fprintf(stream, "  \"cells\": %lld,\n  \"particles\": %lld,\n  \"particle_steps\": %.0f,\n",
            (long long)report->census.cells, (long long)report->census.particles, report->particle_steps);
    fprintf(stream, "  \"initial\": %lld,\n  \"injected\": %lld,\n  \"absorbed\": %lld,\n",
            (long long)report->initial_particles, (long long)report->census.injected,
            (long long)report->census.absorbed);
    print_health(&run->health, stream);
    print_outputs(report->plan, stream);
    if (strcmp(state, "finished") == 0) {
        fputs("  \"request\": ", stream);
        print_string(report->request, stream);
        fputs(",\n", stream);
    }
    print_seconds(run->timers, stream);
    fputs("}\n", stream);
}

static int replace_status(const rp_report *report, const char *state, const char *failure, const char *draft)
{
    RP_SCOPED char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return errno;
    print_status(report, state, failure, stream);
    const bool is_whole = !ferror(stream);
    return fclose(stream) == 0 && is_whole && text ? rp_replace_file(report->plan->own.status, draft, text)
                                                   : ENOMEM;
}

/* The spare file holds the disk space for the last status. A rank takes the right to write the status by
 * renaming the spare to a name of its own. */
typedef struct {
    char draft[PATH_MAX], spare[PATH_MAX], own_spare[PATH_MAX];
} side_files;

static side_files side_files_of(const rp_plan *plan, int rank)
{
    side_files files;
    snprintf(files.draft, PATH_MAX, "%s" RP_UNFINISHED, plan->own.status);
    snprintf(files.spare, PATH_MAX, "%s/.status.spare", plan->own.diags);
    snprintf(files.own_spare, PATH_MAX, "%s/.status.spare-%d", plan->own.diags, rank);
    return files;
}

void rp_status_begin(const rp_report *report, rp_error *error)
{
    const side_files files = side_files_of(report->plan, report->run->comm->rank);
    /* The bytes are written, since not every file system can reserve them. */
    RP_SCOPED char *blanks = rp_format("%*s", SPARE_BYTES - 1 + 2 * (int)strlen(report->request), "");
    int failure = replace_status(report, "running", NULL, files.draft);
    if (!failure)
        failure = rp_replace_file(files.spare, files.own_spare, blanks);
    rp_check_write(report->plan->own.status, failure, error);
}

/* Holding the spare keeps this from overwriting the last status of a rank that has just failed. */
void rp_status_update(const rp_report *report)
{
    const side_files files = side_files_of(report->plan, report->run->comm->rank);
    if (rename(files.spare, files.own_spare) != 0)
        return;
    replace_status(report, "running", NULL, files.draft);
    rename(files.own_spare, files.spare);
}

void rp_status_await_turn(const rp_report *report, double seconds)
{
    const side_files files = side_files_of(report->plan, report->run->comm->rank);
    const double deadline = rp_now() + seconds;
    while (rename(files.spare, files.own_spare) != 0 && errno == ENOENT && rp_now() < deadline)
        usleep(POLL_MICROSECONDS);
}

void rp_status_end(const rp_report *report, const char *failure, rp_error *error)
{
    const char *state = failure ? "failed" : report->stop_reason[0] ? "stopped" : "finished";
    const side_files files = side_files_of(report->plan, report->run->comm->rank);
    rename(files.spare, files.own_spare); /* this rank may hold the spare already, and can do without it */
    rp_check_write(report->plan->own.status, replace_status(report, state, failure, files.own_spare), error);
}

void rp_report_checkpoint(rp_report *report, const char *path, int64_t step)
{
    snprintf(report->checkpoint, sizeof report->checkpoint, "%s", path);
    report->checkpoint_step = step;
}

static void *allocate_for_json(size_t bytes)
{
    return rp_allocate(1, bytes);
}

/* Returns NULL if there is no status; Jansson's getters accept that, and give zeros. Release the result with
 * json_decref. */
static json_t *load_status_with(const rp_plan *plan, size_t flags, rp_error *error)
{
    FILE *stream = rp_open_to_read(plan->own.status, error);
    if (!stream)
        return NULL;
    /* With its own allocator, Jansson would report a lack of memory as a damaged file. */
    json_set_alloc_funcs(allocate_for_json, free);
    json_t *status = json_loadf(stream, flags, NULL);
    rp_check_lookup(plan->own.status, ferror(stream) ? errno : 0, error);
    fclose(stream);
    return status;
}

static json_t *load_status(const rp_plan *plan, rp_error *error)
{
    return load_status_with(plan, JSON_DECODE_INT_AS_REAL, error);
}

static const char *text_of(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static int64_t step_of(const json_t *object, const char *name)
{
    const double step = json_number_value(json_object_get(object, name));
    return step >= 0x1p63 ? INT64_MAX : (int64_t)fmax(step, 0.0);
}

bool rp_status_lists_output(const rp_plan *plan, const char *name, const char *path, rp_error *error)
{
    json_t *status = load_status(plan, error);
    const bool is_listed =
        strcmp(text_of(json_object_get(status, "outputs"), name), rp_path_without_folder(plan, path)) == 0;
    json_decref(status);
    return is_listed;
}

rp_past_status rp_status_read(const rp_plan *plan, rp_error *error)
{
    json_t *status = load_status(plan, error);
    rp_past_status past = {.exists = text_of(status, "lineage")[0],
                           .is_running = strcmp(text_of(status, "state"), "running") == 0,
                           .is_finished = strcmp(text_of(status, "state"), "finished") == 0,
                           .step = step_of(status, "step"),
                           .steps = step_of(status, "steps"),
                           .time = json_number_value(json_object_get(status, "time")),
                           .lineage = strtoull(text_of(status, "lineage"), NULL, 16)};
    past.settings_sum =
        text_of(status, "settings")[0] ? strtoull(text_of(status, "settings"), NULL, 16) : past.lineage;
    RP_SCOPED char *checkpoint = rp_path_in_folder(plan, text_of(status, "checkpoint"));
    if (text_of(status, "checkpoint")[0])
        snprintf(past.checkpoint, sizeof past.checkpoint, "%s", checkpoint);
    past.checkpoint_step = past.checkpoint[0] ? step_of(status, "checkpoint_step") : -1;
    json_decref(status);
    return past;
}

char *rp_status_request(const rp_plan *plan, rp_error *error)
{
    json_t *status = load_status(plan, error);
    char *request = json_object_get(status, "request") ? rp_format("%s", text_of(status, "request")) : NULL;
    json_decref(status);
    return request;
}

void rp_status_set_request(const rp_plan *plan, const char *request, rp_error *error)
{
    json_t *status = load_status_with(plan, 0, error);
    RP_SCOPED char *text = json_object_set_new(status, "request", json_string(request)) == 0
                               ? json_dumps(status, JSON_INDENT(2))
                               : NULL;
    const side_files files = side_files_of(plan, 0);
    rp_check_write(plan->own.status, text ? rp_replace_file(plan->own.status, files.draft, text) : EINVAL,
                   error);
    json_decref(status);
}
