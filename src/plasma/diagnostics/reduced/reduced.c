/* reduced.c: the module of the reduced diagnostics: their state, their text files and their forecast. */
#include "plasma/health/health.h"
#include "types.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

rp_reduced_state *rp_reduced_state_of(const rp_plasma *plasma)
{
    return rp_module_state(plasma, &rp_reduced_module);
}

void rp_add_column(rp_reduced *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (self->column_names && vasprintf(&self->column_names[self->column_count], format, arguments) < 0)
        rp_die("out of memory for the header of a table");
    va_end(arguments);
    self->column_count++;
}

static void count_columns(rp_reduced *self)
{
    self->column_count = 0;
    if (self->type->count_columns)
        self->column_count = self->type->count_columns(self);
    else if (self->type->columns)
        self->type->columns(self);
}

static int64_t integral_count(const rp_reduced *self)
{
    return self->type->integral_count ? self->type->integral_count(self) : 0;
}

static void create(rp_plasma *plasma)
{
    rp_reduced_state *all = rp_reduced_state_of(plasma);
    all->items = rp_allocate(rp_diagnostics_of(plasma->config)->count, sizeof *all->items);
    RP_EACH_DIAGNOSTIC(rp_reduced, configured, plasma->config, &rp_reduced_kind) {
        rp_reduced *self = &all->items[all->count++];
        *self = *configured;
        self->config = plasma->config; /* a checkpoint may have brought other patches */
        self->plasma = plasma;
        self->state = rp_allocate(1, self->type->state_size);
        self->integrals = integral_count(self) ? rp_allocate(integral_count(self), sizeof(double)) : NULL;
        count_columns(self);
    }
    all->totals = rp_allocate(plasma->config->species_count, sizeof *all->totals);
    for (int species = 0; species < plasma->config->species_count; species++)
        all->totals[species].step = -1;
}

static void destroy(rp_plasma *plasma)
{
    const rp_reduced_state *all = rp_reduced_state_of(plasma);
    for (rp_reduced *self = all->items; self < all->items + all->count; self++) {
        if (self->type->destroy)
            self->type->destroy(self);
        free(self->state);
        free(self->integrals);
    }
    free(all->items);
    free(all->totals);
}

static void start(rp_plasma *plasma)
{
    const rp_reduced_state *all = rp_reduced_state_of(plasma);
    for (rp_reduced *self = all->items; self < all->items + all->count; self++)
        if (self->integrals)
            self->type->integrate(self, 0);
}

static void end_step(rp_plasma *plasma)
{
    const rp_reduced_state *all = rp_reduced_state_of(plasma);
    for (rp_reduced *self = all->items; self < all->items + all->count; self++)
        if (self->integrals) {
            rp_run_stage(plasma->run, RP_STAGE_OUTPUT);
            self->type->integrate(self, plasma->run->step + 1);
        }
}

static void list_state(rp_plasma *plasma)
{
    const rp_reduced_state *all = rp_reduced_state_of(plasma);
    for (const rp_reduced *self = all->items; self < all->items + all->count; self++)
        if (self->integrals)
            rp_add_shared(plasma,
                          (rp_shared_item){rp_format("%s/%s", self->type->checkpoint_group, self->name),
                                           self->integrals, integral_count(self),
                                           .adds_up = self->type->integrals_add_up, .is_optional = true});
}

static void resume(rp_plasma *plasma)
{
    const rp_reduced_state *all = rp_reduced_state_of(plasma);
    for (rp_reduced *self = all->items; self < all->items + all->count; self++)
        if (self->integrals && self->type->resume)
            self->type->resume(self);
}

rp_status rp_check_results(const rp_reduced *self, const double *values, int64_t count)
{
    const rp_kick kick = rp_output_kick(self->plasma);
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return self->type->has_species ? rp_check_species_finite(self->plasma, self->species, kick)
                                           : rp_check_finite(self->plasma, kick);
    return RP_OK;
}

rp_status rp_append_rows(rp_reduced *self, int64_t row_count, const double *values, bool has_bare_header)
{
    rp_run *run = self->plasma->run;
    rp_reduced named = *self;
    named.column_count = 0;
    if (run->comm->rank == 0) {
        named.column_names = rp_allocate(self->column_count, sizeof(char *));
        self->type->columns(&named);
    }
    const rp_table table = {self->diagnostic.output->path,
                            self->separator,
                            self->precision,
                            (int)named.column_count,
                            (const char *const *)named.column_names,
                            .has_bare_header = has_bare_header};
    const rp_status status =
        rp_table_append(run->comm, &table, run->step, run->time, row_count, values, &run->error);
    for (int64_t column = 0; column < named.column_count; column++)
        free(named.column_names[column]);
    free(named.column_names);
    return status;
}

static rp_status write_reduced(const void *configured, rp_plasma *plasma)
{
    rp_reduced *self = rp_reduced_state_of(plasma)->items;
    self += ((const rp_diagnostic *)configured)->index - self->diagnostic.index;
    if (self->type->write)
        return self->type->write(self);

    double *values = rp_allocate(self->column_count, sizeof *values);
    self->type->row(self, values);
    for (int64_t column = 0; column < self->column_count; column++)
        values[column] += 0.0; /* turns -0 into 0, since the sign would depend on the ranks */
    rp_status status = plasma->run->error.status;
    if (status == RP_OK)
        status = rp_check_results(self, values, self->column_count);
    if (status == RP_OK)
        status = rp_append_rows(self, 1, values, false);
    free(values);
    return status;
}

static void configure(void *diagnostic, rp_config_reader *reader)
{
    rp_configure_reduced(diagnostic, reader);
    if (rp_deck_error_count(reader->deck) == 0)
        count_columns(diagnostic);
}

static void note(const void *diagnostic, const rp_config_reader *reader)
{
    const rp_reduced *self = diagnostic;
    if (self->type->note)
        self->type->note(self, reader->deck);
}

void rp_note_present_fields(const rp_reduced *self, rp_deck *deck)
{
    const rp_plasma_config *config = self->config;
    const bool would_be_stale = rp_has_initial_field(config, 0) || rp_has_initial_field(config, 3) ||
                                !rp_diagnostics_of(config)->synchronises_momenta;
    rp_note_output_difference(deck, &self->diagnostic, config->field_centring[0] && would_be_stale,
                              "has the present fields, also at step 0");
}

/* The text is copied as it grows, so it counts twice. */
rp_memory_need rp_row_need(const rp_reduced *self, double values)
{
    return rp_on_host(values * (sizeof(double) + 2.0 * (self->precision + 8.0)));
}

/* A column's name takes about as much as two values. */
static void memory(const void *diagnostic, const rp_memory_inputs *run, rp_memory_tally *tally)
{
    const rp_reduced *self = diagnostic;
    const rp_memory_need own = self->type->memory ? self->type->memory(self, run, tally) : rp_on_host(0.0);
    rp_add_passing(tally, rp_add_needs(own, rp_row_need(self, 3.0 * (double)self->column_count)));
    rp_add_lasting(tally, rp_on_host((double)integral_count(self) * sizeof(double)));
}

/* A row has the step, the time and the columns. A number has "1." before its digits, a sign every other
 * time, and "e+00" after them. */
static rp_output_size file_size(const void *diagnostic, const rp_memory_inputs *run)
{
    const rp_reduced *self = diagnostic;
    const double number = self->precision + 6.5 + (double)strlen(self->separator);
    const double step = log10(run->config->duration / run->config->dt + 1.0) + 2.0;
    const double row = step + number * (double)(1 + self->column_count);
    return (rp_output_size){.bytes =
                                self->type->bytes_per_write ? self->type->bytes_per_write(self, row) : row};
}

const rp_diagnostic_kind rp_reduced_kind = {sizeof(rp_reduced), configure,    note, memory,
                                            file_size,          write_reduced};

#define KEYS_OF_TYPE(name, type) &(type).keys,
static const rp_key_table *const key_tables[] = {&rp_reduced_keys, RP_REDUCED_TYPES(KEYS_OF_TYPE) NULL};

const rp_plasma_module rp_reduced_module = {.keys = key_tables,
                                            .config_size = RP_SHARED_SETTINGS * sizeof(rp_reduced_setting),
                                            .state_size = sizeof(rp_reduced_state),
                                            .create = create,
                                            .start = start,
                                            .list_state = list_state,
                                            .resume = resume,
                                            .destroy = destroy,
                                            .end_step = end_step};
