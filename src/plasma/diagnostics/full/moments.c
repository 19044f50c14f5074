/* moments.c: the deposits of the particles that only output needs. */
#include "parts.h"

#include "rapidity/physics/pic/deposit_op.h"

#include <stdlib.h>

double *rp_present_current(const rp_plasma *plasma)
{
    double *current = rp_field_allocate(plasma, 3);
    if (plasma->model.species_count == 0)
        return current;
    const rp_kick kick = rp_output_kick(plasma);
    rp_generic_deposit generic = rp_generic_deposit_of(plasma);
    generic.steps = 0.0;
    generic.current = rp_field_allocate(plasma, 3);
    for (int species = 0; species < plasma->model.species_count; species++) {
        generic.current_scale = rp_charge_scale(plasma, species);
        if (generic.current_scale == 0.0 || !plasma->species[species].pushed)
            continue;
        if (plasma->kernels->deposit_current && !plasma->model.plain_kernels &&
            plasma->species[species].radiation == 0.0)
            plasma->kernels->deposit_current(plasma->level.pic, species, &kick, generic.current);
        else
            rp_run_particle_op(plasma, RP_OP_DEPOSIT, species, &generic, &kick);
    }
    rp_exchange *exchange = rp_exchange_of(plasma, rp_deposit_halo(plasma->config, 3));
    rp_exchange_run(exchange, current, generic.current);
    rp_exchange_destroy(exchange);
    rp_filter(plasma, 3, &current, &generic.current);
    plasma->run->device->release(plasma->run->device, generic.current);
    return current;
}

/* Where a field's sums lie among the moments of its pass. */
typedef struct {
    int field;   /* in the series */
    int sum;     /* for a temperature, the first of three */
    int weights; /* by which it is divided, or -1 */
} planned_field;

typedef struct {
    int species; /* -1 for all */
    int moment_count, field_count;
    rp_moment moments[RP_MOST_MOMENTS];
    planned_field fields[RP_MOST_MOMENTS];
} moment_pass;

struct rp_moments {
    const rp_plasma *plasma;
    const rp_series *series;
    moment_pass pass;      /* the last */
    double *arrays;        /* one for each moment of the largest pass, and a spare */
    double *spare;         /* the one among them that holds no moment */
    rp_exchange *exchange; /* sums deposits that sit in the cells, into those and one ghost on each side */
};

static int add_moment(moment_pass *pass, rp_moment moment)
{
    for (int m = 0; moment.kind == RP_MOMENT_WEIGHT && m < pass->moment_count; m++)
        if (pass->moments[m].kind == moment.kind && pass->moments[m].filter.code == moment.filter.code)
            return m;
    pass->moments[pass->moment_count] = moment;
    return pass->moment_count++;
}

static void plan_field(moment_pass *pass, const rp_series *series, int index)
{
    const rp_plotted_field *field = &series->fields[index];
    const rp_moment_kind kind = rp_moment_kind_of(field);
    planned_field planned = {index, pass->moment_count, -1};
    for (int c = 0; c < (kind == RP_MOMENT_MOMENTUM ? 3 : 1); c++)
        add_moment(pass, (rp_moment){kind, field->function, field->filter, .component = c});
    if (kind == RP_MOMENT_MOMENTUM || field->averages)
        planned.weights = add_moment(pass, (rp_moment){RP_MOMENT_WEIGHT, .filter = field->filter});
    pass->fields[pass->field_count++] = planned;
}

/* A pass takes a field, and as many later ones of the same species as fit. */
static moment_pass plan_pass(const rp_series *series, int first)
{
    enum { MOST_OF_FIELD = 4 };
    moment_pass pass = {.species = series->fields[first].species};
    for (int i = first; i < series->field_count && pass.moment_count + MOST_OF_FIELD <= RP_MOST_MOMENTS; i++)
        if (rp_is_moment(&series->fields[i]) && series->fields[i].species == pass.species)
            plan_field(&pass, series, i);
    return pass;
}

int rp_moment_arrays(const rp_series *series)
{
    int arrays = 0;
    for (int i = 0; i < series->field_count; i++)
        if (rp_is_moment(&series->fields[i]))
            arrays = (int)rp_max(arrays, plan_pass(series, i).moment_count + 1);
    return arrays;
}

rp_moments *rp_moments_create(const rp_plasma *plasma, const rp_series *series)
{
    const rp_halo halo = {.component_count = 1,
                          .components = {{.staggered = (1U << plasma->level.mesh->grid.dims) - 1}},
                          .below = 1,
                          .above = 1,
                          .sums = true,
                          .reach_below = 1};
    rp_moments *self = rp_allocate(1, sizeof *self);
    *self = (rp_moments){plasma, series, .arrays = rp_field_allocate(plasma, rp_moment_arrays(series)),
                         .exchange = rp_exchange_of(plasma, halo)};
    return self;
}

void rp_moments_destroy(rp_moments *self)
{
    if (!self)
        return;
    rp_exchange_destroy(self->exchange);
    self->plasma->run->device->release(self->plasma->run->device, self->arrays);
    free(self);
}

/* Replaces a moment's deposits by their sums over the patches. */
static void sum_moment(rp_moments *self, rp_moment *moment)
{
    double *deposits = moment->sums;
    rp_exchange_run(self->exchange, self->spare, deposits);
    moment->sums = self->spare;
    self->spare = deposits;
}

static void divide(const rp_plasma *plasma, double *sums, const double *weights)
{
    rp_field_op op = rp_op_on(plasma, RP_OP_QUOTIENT, sums, weights);
    rp_op_grow(plasma, &op, 1, 1);
    plasma->kernels->apply(plasma->level.pic, &op, 1);
}

/* Replaces the first of three sums of momenta by that of their squared spread, which takes a second pass. */
static void find_spread(rp_moments *self, rp_moment *momenta, const double *weights)
{
    const rp_plasma *plasma = self->plasma;
    rp_moment spread = {.kind = RP_MOMENT_SPREAD, .sums = self->spare};
    for (int c = 0; c < 3; c++) {
        divide(plasma, momenta[c].sums, weights);
        spread.means[c] = momenta[c].sums;
    }
    rp_clear_components(plasma, spread.sums, 1);
    rp_deposit_shown_moments(plasma, self->pass.species, &spread, 1);
    rp_exchange_run(self->exchange, momenta[0].sums, spread.sums);
}

static void deposit_pass(const rp_plasma *plasma, const moment_pass *pass)
{
    for (int m = 0; m < pass->moment_count; m++)
        if (rp_moment_reads_momenta(&pass->moments[m])) {
            rp_deposit_shown_moments(plasma, pass->species, pass->moments, pass->moment_count);
            return;
        }
    const rp_survey survey = {.moment_count = pass->moment_count, .moments = pass->moments};
    for (int species = 0; species < plasma->model.species_count; species++)
        if (pass->species < 0 || species == pass->species)
            rp_run_survey(plasma, species, &(rp_kick){0}, &survey);
}

static void run_pass(rp_moments *self, int first_field)
{
    const rp_plasma *plasma = self->plasma;
    moment_pass *pass = &self->pass;
    const bool is_fresh = pass->field_count == 0;
    *pass = plan_pass(self->series, first_field);
    if (!is_fresh)
        rp_clear_components(plasma, self->arrays, pass->moment_count);
    for (int m = 0; m < pass->moment_count; m++)
        pass->moments[m].sums = rp_component_of(plasma, self->arrays, m);
    self->spare = rp_component_of(plasma, self->arrays, pass->moment_count);
    deposit_pass(plasma, pass);
    for (int m = 0; m < pass->moment_count; m++)
        sum_moment(self, &pass->moments[m]);
    for (const planned_field *field = pass->fields; field < pass->fields + pass->field_count; field++) {
        rp_moment *moment = &pass->moments[field->sum];
        if (moment->kind == RP_MOMENT_MOMENTUM)
            find_spread(self, moment, pass->moments[field->weights].sums);
        if (field->weights >= 0)
            divide(plasma, moment->sums, pass->moments[field->weights].sums);
    }
}

double *rp_moment_field(rp_moments *self, int index)
{
    const moment_pass *pass = &self->pass;
    for (const planned_field *field = pass->fields; field < pass->fields + pass->field_count; field++)
        if (field->field == index)
            return pass->moments[field->sum].sums;
    run_pass(self, index);
    return pass->moments[pass->fields[0].sum].sums;
}
