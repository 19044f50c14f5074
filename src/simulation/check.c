/* check.c: validating a deck, and printing its mode's forecast. */
#include "simulation.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    char text[24];
} amount;

static amount in_words(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    int unit = 0;
    for (; bytes >= 999.5 && unit + 1 < RP_LENGTH(units); unit++)
        bytes /= 1000.0;
    amount words;
    snprintf(words.text, sizeof words.text, "%.3g %s", bytes, units[unit]);
    return words;
}

static void print_memory(const rp_forecast *forecast, FILE *log)
{
    const rp_memory_need *need = &forecast->memory;
    if (forecast->ranks == 1)
        fprintf(log, "Memory:    at the peak, on 1 rank (--ranks N for more)\n");
    else
        fprintf(log, "Memory:    at the peak, on the fullest of %d ranks\n", forecast->ranks);
    fprintf(log, "           cpu: %s\n", in_words(need->on_cpu).text);
    fprintf(log, "           cuda: %s on the GPU and %s on the host, beside the driver's own\n",
            in_words(need->on_gpu).text, in_words(need->beside_it).text);
    const rp_memory_need *saving = &forecast->saving_memory;
    if (saving->on_cpu > need->on_cpu || saving->beside_it > need->beside_it)
        fprintf(log, "           an automatic checkpoint or a stop adds %s on the host\n",
                in_words(fmax(saving->on_cpu - need->on_cpu, saving->beside_it - need->beside_it)).text);
}

typedef struct {
    int lines;
    double bytes;
} disk_total;

static void print_disk_line(const char *name, double writes, rp_output_size size, disk_total *total,
                            FILE *log)
{
    const double bytes = size.is_total ? size.bytes : writes * size.bytes;
    fprintf(log, "%-10s %s: %s%s", total->lines++ == 0 ? "Disk:" : "", name, size.is_guess ? "perhaps " : "",
            in_words(bytes).text);
    if (!size.is_total)
        fprintf(log, ", as %.0f x %s", writes, in_words(size.bytes).text);
    if (size.most_bytes > size.bytes)
        fprintf(log, "; at most %s",
                in_words(size.is_total ? size.most_bytes : writes * size.most_bytes).text);
    fputc('\n', log);
    total->bytes += bytes;
}

/* Returns the most checkpoints of a series that are on disk at once; an old one is removed only when the new
 * one is safe. Those of rapidity.checkpoint_wall_interval join the series for stops. Their number is unknown,
 * so they count as many as may be kept, or as one if there is no limit. */
static double count_checkpoints(const rp_job *job, const rp_checkpoint_series *series)
{
    const rp_batch_config *batch = &job->batch;
    const double allowed = batch->kept_checkpoints > 0 ? (double)batch->kept_checkpoints + 1.0 : INFINITY;
    const double writes = rp_intervals_count(&series->intervals, series->at_end, rp_plan_steps(&job->plan));
    if (series != rp_series_for_stops(&job->plan) || isinf(batch->checkpoint_pause))
        return fmin(writes, allowed);
    return isinf(allowed) ? writes + 1.0 : allowed;
}

static void print_disk(const rp_job *job, const rp_forecast *forecast)
{
    FILE *log = job->log;
    const rp_plan *plan = &job->plan;
    const bool saves_by_clock = isfinite(job->batch.checkpoint_pause);
    disk_total total = {0};
    for (int i = 0; i < plan->output_count; i++) {
        const rp_output *output = &plan->outputs[i];
        const rp_output_size size = forecast->outputs[i];
        if (!output->is_companion)
            print_disk_line(output->name,
                            size.is_counted
                                ? (double)size.files
                                : rp_intervals_count(&output->intervals, output->at_end, rp_plan_steps(plan)),
                            size, &total, log);
    }
    for (int i = 0; i < plan->checkpoint_count; i++)
        print_disk_line(plan->checkpoints[i].name, count_checkpoints(job, &plan->checkpoints[i]),
                        forecast->checkpoint, &total, log);
    if (plan->checkpoint_count == 0 && saves_by_clock)
        print_disk_line("checkpoints", count_checkpoints(job, rp_series_for_stops(plan)),
                        forecast->checkpoint, &total, log);
    if (total.lines > 0)
        fprintf(log, "           in all: %s\n", in_words(total.bytes).text);
    if (job->batch.checkpoint_cost > 0.0)
        fprintf(log, "%-10s while a long run lasts, one or two automatic checkpoints of %s\n",
                total.lines > 0 ? "" : "Disk:", in_words(forecast->checkpoint.bytes).text);
    if (saves_by_clock && job->batch.kept_checkpoints == 0)
        fprintf(log,
                "Note: every %g s add a checkpoint of %s, of which one is counted above. "
                "rapidity.keep_checkpoints limits their number.\n",
                job->batch.checkpoint_pause, in_words(forecast->checkpoint.bytes).text);
}

rp_output_size *rp_forecast_sizes(const rp_job *job, FILE *nowhere)
{
    rp_output_size *sizes = rp_allocate(job->plan.output_count + 1, sizeof *sizes);
    rp_forecast forecast = {.ranks = 1,
                            .threads = 1,
                            .steps = rp_plan_steps(&job->plan),
                            .outputs = sizes,
                            .facts = nowhere,
                            .notes = nowhere};
    rp_error ignored = {0}; /* an input file may be gone by now, and the sizes are then zero */
    job->mode->forecast(job->config, &forecast, &ignored);
    sizes[job->plan.output_count] = forecast.checkpoint;
    return sizes;
}

double rp_bytes_to_come(const rp_job *job, const rp_output_size *sizes, int64_t step)
{
    const rp_plan *plan = &job->plan;
    const int64_t steps = rp_plan_steps(plan), kept = job->batch.kept_checkpoints;
    double bytes = 0.0;
    for (int i = 0; i < plan->output_count; i++) {
        const rp_output *output = &plan->outputs[i];
        const double writes = sizes[i].is_total ? 1.0
                              : sizes[i].is_counted
                                  ? (double)sizes[i].files
                                  : rp_intervals_count(&output->intervals, output->at_end, steps) -
                                        rp_intervals_count(&output->intervals, false, step);
        bytes += output->is_companion ? 0.0 : writes * fmax(sizes[i].bytes, sizes[i].most_bytes);
    }
    for (const rp_checkpoint_series *series = plan->checkpoints;
         series < plan->checkpoints + plan->checkpoint_count; series++) {
        const double written = rp_intervals_count(&series->intervals, false, step);
        bytes += sizes[plan->output_count].bytes *
                 (count_checkpoints(job, series) - (kept > 0 ? fmin(written, (double)kept) : written));
    }
    return bytes;
}

static FILE *open_text(char **text, size_t *length)
{
    FILE *stream = open_memstream(text, length);
    if (!stream)
        rp_out_of_memory(BUFSIZ);
    return stream;
}

static void close_text(FILE *stream)
{
    if (ferror(stream) || fclose(stream) != 0)
        rp_out_of_memory(BUFSIZ);
}

static void print_forecast(const rp_job *job, int ranks, rp_error *error)
{
    FILE *log = job->log;
    RP_SCOPED char *facts = NULL, *notes = NULL;
    size_t lengths[2];
    rp_forecast forecast = {.ranks = ranks,
                            .threads = job->machine.threads,
                            .steps = rp_plan_steps(&job->plan),
                            .outputs = rp_allocate(job->plan.output_count, sizeof(rp_output_size)),
                            .facts = open_text(&facts, &lengths[0]),
                            .notes = open_text(&notes, &lengths[1]),
                            .is_check = true};
    const rp_status status = job->mode->forecast(job->config, &forecast, error);
    close_text(forecast.facts);
    close_text(forecast.notes);
    if (status == RP_OK) {
        const rp_census census = {.cells = forecast.cells,
                                  .patches = forecast.patches,
                                  .levels = forecast.levels,
                                  .particles = llround(fmin(forecast.particles, 0x1p62))};
        rp_log_plan(job);
        rp_log_census(&census, ranks, log);
        fputs(facts, log);
        print_memory(&forecast, log);
        print_disk(job, &forecast);
        fputs(notes, log);
        rp_deck_print_notes(job->deck, log);
        fputs("The deck is valid.\n", log);
    }
    free(forecast.outputs);
}

rp_status rp_check_job(rp_job *job, int ranks, int threads, rp_error *error)
{
    rp_job_complete(job);
    job->machine = (rp_machine){ranks, threads, job->backend.choice == RP_BACKEND_CUDA};
    RP_TRY(rp_job_print_errors(job));
    const rp_comm alone = {.size = 1, .node_size = 1};
    rp_restart restart = {0};
    if (rp_paths_check(&job->plan, error) == RP_OK && rp_backup_check_inputs(job, error) == RP_OK &&
        rp_restart_choose(&restart, job, &alone, true, error) == RP_OK)
        rp_restart_log(&restart, job);
    rp_restart_release(&restart);
    RP_TRY(error->status);
    RP_TRY(rp_job_judge(job));
    print_forecast(job, ranks, error);
    return error->status;
}
