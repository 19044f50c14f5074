/* status.c: diags/status.json. A dying rank writes it too, so nothing on the way may call rp_die. */
#include "status.h"

#include "backend.h"
#include "health.h"
#include "job.h"
#include "paths.h"
#include "rapidity/files.h"
#include "rapidity/lookup.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Holds the disk space for the last status. A rank takes the right to write by giving it a name of its own.
 */
#define SPARE_PATH RP_RUN_FOLDER "/.status.spare"

enum { SPARE_BYTES = 32 << 10, POLL_MICROSECONDS = 50000 };

/* The bytes of the well-formed UTF-8 character beyond ASCII at `text`, or 0. */
static int utf8_length(const unsigned char *text)
{
    const int length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc2 || text[0] > 0xf4)
        return 0;
    uint32_t code = text[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    return code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

static void print_string(const char *text, FILE *stream)
{
    fputc('"', stream);
    for (const unsigned char *at = (const unsigned char *)text; *at; at += rp_max(1, utf8_length(at))) {
        if (*at == '"' || *at == '\\')
            fprintf(stream, "\\%c", *at);
        else if (*at < ' ')
            fprintf(stream, "\\u%04x", *at);
        else if (*at < 0x80)
            fputc(*at, stream);
        else if (utf8_length(at))
            fwrite(at, 1, (size_t)utf8_length(at), stream);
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
        print_string(plan->outputs[i].path, stream);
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

static void print_restart(const rp_report *report, FILE *stream)
{
    if (report->stop_reason[0])
        fprintf(stream, "  \"reason\": \"%s\",\n", report->stop_reason);
    fprintf(stream, "  \"first_step\": %lld,\n  \"lineage\": \"%016" PRIx64 "\",\n",
            (long long)report->first_step, report->lineage);
    if (report->checkpoint[0]) {
        fputs("  \"checkpoint\": ", stream);
        print_string(report->checkpoint, stream);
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
    rp_health_print(&run->health, stream);
    print_outputs(report->plan, stream);
    print_seconds(run->timers, stream);
    fputs("}\n", stream);
}

static int replace_status(const rp_report *report, const char *state, const char *failure, const char *draft)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return errno;
    print_status(report, state, failure, stream);
    const bool is_whole = !ferror(stream);
    const int outcome =
        fclose(stream) == 0 && is_whole && text ? rp_replace_file(RP_STATUS_PATH, draft, text) : ENOMEM;
    free(text);
    return outcome;
}

typedef struct {
    char path[sizeof SPARE_PATH + 16];
} held_spare;

static held_spare spare_of(const rp_report *report)
{
    held_spare held;
    snprintf(held.path, sizeof held.path, SPARE_PATH "-%d", report->run->comm->rank);
    return held;
}

int rp_status_begin(const rp_report *report)
{
    /* The bytes are written, since not every file system can reserve them. */
    char blanks[SPARE_BYTES] = "";
    memset(blanks, ' ', sizeof blanks - 1);
    const int failure = replace_status(report, "running", NULL, RP_STATUS_PATH RP_UNFINISHED);
    return failure ? failure : rp_replace_file(SPARE_PATH, spare_of(report).path, blanks);
}

/* Holding the spare keeps this from overwriting the last status of a rank that has just failed. */
void rp_status_update(const rp_report *report)
{
    const held_spare held = spare_of(report);
    if (rename(SPARE_PATH, held.path) != 0)
        return;
    replace_status(report, "running", NULL, RP_STATUS_PATH RP_UNFINISHED);
    rename(held.path, SPARE_PATH);
}

void rp_status_await_turn(const rp_report *report, double seconds)
{
    const double deadline = rp_now() + seconds;
    while (rename(SPARE_PATH, spare_of(report).path) != 0 && errno == ENOENT && rp_now() < deadline)
        usleep(POLL_MICROSECONDS);
}

int rp_status_end(const rp_report *report, const char *failure)
{
    const held_spare held = spare_of(report);
    rename(SPARE_PATH, held.path); /* this rank may hold it already, and can do without it */
    const char *state = failure ? "failed" : report->stop_reason[0] ? "stopped" : "finished";
    return replace_status(report, state, failure, held.path);
}

bool rp_status_lists_output(const char *name, const char *path, rp_error *error)
{
    FILE *stream = rp_open_to_read(RP_STATUS_PATH, error);
    if (!stream)
        return false;
    char *member = rp_format("\"%s\": \"%s\"", name, path), *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && rp_next_line(stream, &line, &capacity, RP_STATUS_PATH, error))
        found = strstr(line, member) != NULL;
    free(line);
    free(member);
    fclose(stream);
    return found;
}

void rp_report_checkpoint(rp_report *report, const char *path, int64_t step)
{
    snprintf(report->checkpoint, sizeof report->checkpoint, "%s", path);
    report->checkpoint_step = step;
}

static void read_string(const char *quoted, char *text, size_t size)
{
    size_t length = 0;
    for (const char *at = quoted + 1; *at && *at != '"' && length + 1 < size; at++) {
        at += at[0] == '\\' && at[1];
        text[length++] = *at;
    }
    text[length] = '\0';
}

static void read_member(const char *name, const char *value, rp_past_status *past)
{
    if (strcmp(name, "state") == 0) {
        past->is_running = strcmp(value, "\"running\",\n") == 0;
        past->is_finished = strcmp(value, "\"finished\",\n") == 0;
    } else if (strcmp(name, "step") == 0) {
        past->step = strtoll(value, NULL, 10);
    } else if (strcmp(name, "steps") == 0) {
        past->steps = strtoll(value, NULL, 10);
    } else if (strcmp(name, "time") == 0) {
        past->time = strtod(value, NULL);
    } else if (strcmp(name, "lineage") == 0) {
        past->exists = true;
        past->lineage = strtoull(value + 1, NULL, 16);
    } else if (strcmp(name, "checkpoint") == 0) {
        read_string(value, past->checkpoint, sizeof past->checkpoint);
    } else if (strcmp(name, "checkpoint_step") == 0) {
        past->checkpoint_step = strtoll(value, NULL, 10);
    }
}

/* It reads the layout that print_status gives: the top level's members are those indented by two spaces. */
rp_past_status rp_status_read(rp_error *error)
{
    rp_past_status past = {.checkpoint_step = -1};
    FILE *stream = rp_open_to_read(RP_STATUS_PATH, error);
    if (!stream)
        return past;
    char *line = NULL;
    size_t capacity = 0;
    while (rp_next_line(stream, &line, &capacity, RP_STATUS_PATH, error)) {
        char *end = strncmp(line, "  \"", 3) == 0 ? strstr(line, "\": ") : NULL;
        if (end && end[3]) {
            *end = '\0';
            read_member(line + 3, end + 3, &past);
        }
    }
    free(line);
    fclose(stream);
    return past;
}
