/* table.c: a reduced diagnostic's text file. It only ever holds whole rows. */
#include "rapidity/table.h"

#include "decimal.h"
#include "rapidity/files.h"
#include "rapidity/lookup.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void print_header(const rp_table *table, FILE *stream)
{
    if (table->own_header) {
        fputs(table->own_header, stream);
        return;
    }
    fprintf(stream, "%s" RP_TABLE_START "%s[1]time(%s)", table->has_bare_header ? "" : "#", table->separator,
            table->time_unit ? table->time_unit : "s");
    for (int column = 0; column < table->column_count; column++)
        fprintf(stream, "%s[%d]%s", table->separator, column + 2, table->columns[column]);
    fputc('\n', stream);
}

static char *header_of(const rp_table *table)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (stream)
        print_header(table, stream);
    if (!stream || ferror(stream) || fclose(stream) != 0 || !text)
        rp_die("out of memory for the header of %s", table->path);
    return text;
}

static char *new_lines(const rp_table *table, bool with_header, int64_t step, double time, int64_t row_count,
                       const double *values)
{
    RP_SCOPED char *header = with_header ? header_of(table) : NULL;
    RP_SCOPED char *start =
        rp_format("%lld%s%.*e", (long long)step, table->separator, table->precision, time);
    const size_t number = strlen(table->separator) + (size_t)table->precision + RP_DECIMAL_OVERHEAD;
    const size_t line = strlen(start) + (size_t)table->column_count * number + 1;
    char *text = rp_reallocate(NULL, 1, (header ? strlen(header) : 0) + (size_t)row_count * line + 1);
    char *end = stpcpy(text, header ? header : "");
    for (int64_t row = 0; row < row_count; row++) {
        end = stpcpy(end, table->own_header ? "" : start);
        for (int column = 0; column < table->column_count; column++) {
            end = stpcpy(end, table->own_header && column == 0 ? "" : table->separator);
            end = rp_print_real(end, table->precision, *values++);
        }
        end = stpcpy(end, "\n");
    }
    return text;
}

/* `size` gets the length of the file before the write, and after it. */
static int append_rows(const rp_table *table, int64_t step, double time, int64_t row_count,
                       const double *values, int64_t size[2])
{
    struct stat before = {0};
    if (stat(table->path, &before) != 0 && errno != ENOENT)
        return errno;
    const off_t old_size = before.st_size;
    RP_SCOPED char *folder = rp_folder_of(table->path);
    RP_SCOPED char *text = new_lines(table, old_size == 0, step, time, row_count, values);
    int failure = old_size == 0 ? rp_make_folders(folder) : 0;
    if (!failure)
        failure = rp_append_to_file(table->path, text);
    /* Half a row would read as a wrong number. */
    if (failure && truncate(table->path, old_size) == 0 && old_size == 0)
        unlink(table->path);
    size[0] = old_size;
    size[1] = old_size + (failure ? 0 : (int64_t)strlen(text));
    return failure;
}

rp_status rp_table_append(const rp_comm *comm, const rp_table *table, int64_t step, double time,
                          int64_t row_count, const double *values, rp_error *error)
{
    int64_t size[2];
    const int failure = comm->rank == 0 ? append_rows(table, step, time, row_count, values, size) : 0;
    rp_check_write(table->path, failure, error);
    return rp_comm_agree(comm, error);
}

typedef struct {
    rp_table table;
    double *values;
    int64_t row_count, capacity;
    int64_t bytes; /* the file's length after the last write */
} buffered_table;

struct rp_row_buffer {
    buffered_table *tables;
    int64_t count, capacity;
    double due; /* by rp_now */
};

/* A kill loses the rows of the last pause, which a restart makes again. */
static const double least_pause = 10.0 /* s */, pause_over_cost = 100.0;

void rp_row_buffer_add(rp_row_buffer **buffer, int slot, const rp_table *table, const double *values)
{
    if (!*buffer)
        *buffer = rp_allocate(1, sizeof **buffer);
    rp_row_buffer *all = *buffer;
    all->tables = rp_reserve(all->tables, &all->capacity, slot + 1, sizeof *all->tables);
    while (all->count <= slot)
        all->tables[all->count++] = (buffered_table){0};
    buffered_table *own = &all->tables[slot];
    const int64_t width = table->column_count;
    own->table = *table;
    own->values = rp_reserve(own->values, &own->capacity, (own->row_count + 1) * width, sizeof *values);
    memcpy(own->values + own->row_count++ * width, values, (size_t)width * sizeof *values);
}

bool rp_row_buffer_is_due(const rp_row_buffer *buffer)
{
    return buffer && rp_now() >= buffer->due;
}

rp_status rp_row_buffer_flush(rp_row_buffer *buffer, FILE *log, rp_error *error)
{
    if (!buffer)
        return RP_OK;
    const double started = rp_now();
    bool has_noted = false;
    for (buffered_table *own = buffer->tables; own < buffer->tables + buffer->count; own++) {
        if (own->row_count == 0)
            continue;
        int64_t size[2] = {0, 0};
        const int failure = append_rows(&own->table, 0, 0.0, own->row_count, own->values, size);
        if (failure)
            return rp_fail(error, RP_FAILED, "cannot write %s: %s.", own->table.path, strerror(failure));
        if (size[0] < own->bytes && !has_noted)
            fprintf(log, "Note: %s starts anew, since it was removed or cut short during the run.\n",
                    own->table.path);
        has_noted = has_noted || size[0] < own->bytes;
        own->bytes = size[1];
        own->row_count = 0;
    }
    buffer->due = rp_now() + fmax(least_pause, pause_over_cost * (rp_now() - started));
    return RP_OK;
}

void rp_row_buffer_destroy(rp_row_buffer *buffer)
{
    if (!buffer)
        return;
    for (int64_t i = 0; i < buffer->count; i++)
        free(buffer->tables[i].values);
    free(buffer->tables);
    free(buffer);
}

rp_status rp_report_replace(const rp_comm *comm, const char *path, const char *text, rp_error *error)
{
    RP_SCOPED char *draft = rp_format("%s" RP_UNFINISHED, path);
    rp_check_write(path, comm->rank == 0 ? rp_replace_file(path, draft, text) : 0, error);
    return rp_comm_agree(comm, error);
}

rp_status rp_table_replace(const rp_comm *comm, const rp_table *table, int64_t row_count,
                           const double *values, rp_error *error)
{
    char *text = comm->rank == 0 ? new_lines(table, true, 0, 0.0, row_count, values) : NULL;
    const rp_status status = rp_report_replace(comm, table->path, text, error);
    free(text);
    return status;
}

static bool parse_row(const char *line, int width, double *row)
{
    for (int column = 0; column < width; column++) {
        char *end = NULL;
        row[column] = strtod(line, &end);
        if (end == line)
            return false;
        line = end;
    }
    return true;
}

/* Like getline. Returns false after the last line. */
static bool next_line(FILE *stream, char **line, size_t *capacity, const char *path, rp_error *error)
{
    if (getline(line, capacity, stream) > 0 && !ferror(stream))
        return true;
    rp_check_lookup(path, feof(stream) ? 0 : errno, error);
    return false;
}

double *rp_table_read(const char *path, int width, int64_t *row_count, rp_error *error)
{
    *row_count = 0;
    FILE *stream = rp_open_to_read(path, error);
    if (!stream)
        return NULL;
    double *rows = NULL;
    int64_t capacity = 0;
    RP_SCOPED char *line = NULL;
    size_t size = 0;
    while (next_line(stream, &line, &size, path, error)) {
        rows = rp_reserve(rows, &capacity, (*row_count + 1) * width, sizeof *rows);
        if (line[0] != '#' && !parse_row(line, width, rows + *row_count * width))
            break;
        *row_count += line[0] != '#';
    }
    fclose(stream);
    return rows;
}
