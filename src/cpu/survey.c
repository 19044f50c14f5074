/* survey.c: one pass over a species for all that output asks of it; see physics/pic/survey.h.
 *
 * A tile's particles are collected in batches, and each reduction, histogram and moment then takes a short
 * loop over the batch. Sums are formed tile by tile, so their bits do not depend on the threads. */
#include "terms.h"

#include "rapidity/math/formulas.h"
#include "rapidity/physics/pic/survey.h"

#include <omp.h>
#include <stdlib.h>

enum { BATCH = RP_FORMULA_POINTS / RP_LANES }; /* blocks */
/* The arguments of a histogram's functions. Those of a moment's start with the position. */
enum { TIME, POSITION, MOMENTUM = POSITION + 3, WEIGHT = MOMENTUM + 3, ARGUMENTS };
/* The expressions of a histogram, after those of its two axes; and those of a moment. */
enum { HISTOGRAM_FILTER = 2, HISTOGRAM_VALUE, HISTOGRAM_EXPRESSIONS };
enum { MOMENT_FUNCTION, MOMENT_FILTER, MOMENT_EXPRESSIONS };

typedef struct {
    int count;
    rp_real arguments[ARGUMENTS][BATCH];
    rp_mask live[BATCH];
    rp_mask cells[BATCH]; /* as indices in a field */
    bool is_row[BATCH];   /* the lanes' cells are consecutive, and all in the tile */
} particle_batch;

/* An exact sum is slow to add to, so a tile's terms are first added up in slots. Bin b has slot b % SLOTS,
 * and empties it if it holds another. It starts zeroed. */
enum { SLOTS = 1024 };
typedef struct {
    double sums[SLOTS];
    int owners[SLOTS]; /* the bin plus 1, or 0 */
    int used[SLOTS], used_count;
    rp_exact_sum *bins;
} tile_histogram;

/* What all threads of a pass share. */
typedef struct {
    const rp_pic *pic;
    int species;
    const rp_kick *kick;
    const rp_survey *survey;
    rp_formulas **of_histograms; /* [histogram] */
    rp_formulas *of_moments;     /* NULL if there is none */
    bool needs_positions;
    double *tile_terms; /* [reduction][tile][RP_MAX_TERMS] */
} survey_pass;

/* One thread's share. */
typedef struct {
    particle_batch batch;
    rp_real lanes[RP_MOST_REDUCTIONS][RP_MAX_TERMS]; /* of the tile */
    rp_tile_axis axes[3];                            /* likewise */
    const survey_pass *pass;
    rp_exact_sum *bins;
    tile_histogram *histograms;
} surveyor;

static void evaluate(const rp_formulas *formulas, const particle_batch *batch, int first_argument,
                     double *const *results)
{
    const double *arguments[ARGUMENTS];
    for (int a = 0; a < ARGUMENTS; a++)
        arguments[a] = (const double *)batch->arguments[a];
    rp_formulas_evaluate(formulas, arguments + first_argument, (int64_t)batch->count * RP_LANES, results);
}

/* Where an expression's values go, if there is such an expression. */
RP_HD double *place_for(rp_expression expression, rp_real *values)
{
    return expression.length ? (double *)values : NULL;
}

RP_HD rp_vec3 momentum_in(const particle_batch *batch, int b)
{
    return (rp_vec3){batch->arguments[MOMENTUM][b], batch->arguments[MOMENTUM + 1][b],
                     batch->arguments[MOMENTUM + 2][b]};
}

/* ---- Reductions. ---- */

RP_HD void reduce_as(rp_particle_terms_kind kind, const rp_particle_reduction *reduction,
                     const particle_batch *batch, rp_real *lanes)
{
    const rp_terms terms = rp_particle_terms(kind);
    rp_real own[RP_MAX_TERMS], more[RP_MAX_TERMS];
    RP_UNROLLED(term, terms.count)
        own[term] = lanes[term];
    for (int b = 0; b < batch->count; b++) {
        const rp_real position[3] = {batch->arguments[POSITION][b], batch->arguments[POSITION + 1][b],
                                     batch->arguments[POSITION + 2][b]};
        rp_terms_of_particle(kind, reduction, position, momentum_in(batch, b), batch->arguments[WEIGHT][b],
                             more);
        rp_add_terms_to_lanes(terms, own, more, batch->live[b]);
    }
    RP_UNROLLED(term, terms.count)
        lanes[term] = own[term];
}

static void reduce(const rp_particle_reduction *reduction, const particle_batch *batch, rp_real *lanes)
{
    if (reduction->kind == RP_PARTICLES_TOTALS)
        reduce_as(RP_PARTICLES_TOTALS, reduction, batch, lanes);
    else if (reduction->kind == RP_PARTICLES_VELOCITIES)
        reduce_as(RP_PARTICLES_VELOCITIES, reduction, batch, lanes);
    else if (reduction->kind == RP_PARTICLES_EXTREMA)
        reduce_as(RP_PARTICLES_EXTREMA, reduction, batch, lanes);
    else
        reduce_as(RP_PARTICLES_MOMENTS, reduction, batch, lanes);
}

/* ---- Histograms. ---- */

RP_HD void add_to_bin(tile_histogram *own, int bin, double term)
{
    const int slot = (int)((unsigned)bin % SLOTS);
    if (own->owners[slot] != bin + 1) {
        if (own->owners[slot])
            rp_exact_sum_add(&own->bins[own->owners[slot] - 1], own->sums[slot]);
        else
            own->used[own->used_count++] = slot;
        own->owners[slot] = bin + 1;
        own->sums[slot] = 0.0;
    }
    own->sums[slot] += term;
}

static void empty_slots(tile_histogram *own)
{
    while (own->used_count > 0) {
        const int slot = own->used[--own->used_count];
        rp_exact_sum_add(&own->bins[own->owners[slot] - 1], own->sums[slot]);
        own->owners[slot] = 0;
    }
}

static void add_to_histogram(const rp_histogram *histogram, const rp_formulas *formulas,
                             const particle_batch *batch, tile_histogram *own)
{
    rp_real places[2][BATCH], filter[BATCH], values[BATCH];
    evaluate(formulas, batch, TIME,
             (double *[]){place_for(histogram->axes[0].function, places[0]),
                          place_for(histogram->axes[1].function, places[1]),
                          place_for(histogram->filter, filter), place_for(histogram->value, values)});
    for (int b = 0; b < batch->count; b++) {
        rp_mask counts = histogram->filter.length ? batch->live[b] & (filter[b] != 0.0) : batch->live[b];
        for (int axis = 0; axis < histogram->dims; axis++)
            counts &= rp_place_on_axis(&histogram->axes[axis], &places[axis][b]);
        const rp_real weight = batch->arguments[WEIGHT][b];
        const rp_real terms =
            rp_histogram_term(histogram, weight, histogram->value.length ? values[b] : weight);
        rp_real bins = rp_splat(0.0);
        for (int axis = histogram->dims - 1; axis >= 0; axis--)
            bins = bins * (double)histogram->axes[axis].count + rp_floor(places[axis][b]);
        for (unsigned lanes = rp_mask_bits(counts); lanes; lanes &= lanes - 1)
            add_to_bin(own, (int)bins[__builtin_ctz(lanes)], terms[__builtin_ctz(lanes)]);
    }
}

/* ---- Moments. ---- */

RP_HD rp_real value_in_cells(const double *field, const particle_batch *batch, int b)
{
    if (batch->is_row[b])
        return rp_load_lanes(field + batch->cells[b][0]);
    const rp_mask cells = batch->cells[b] & batch->live[b];
    rp_real values = {0};
    RP_UNROLLED(lane, RP_LANES)
        values[lane] = field[cells[lane]];
    return values;
}

/* Finds what each lane adds to its cell. `terms` comes with the values of the function, if there is one. */
static void find_moment(const rp_moment *moment, const particle_batch *batch, const rp_real *filter,
                        rp_real *terms)
{
    for (int b = 0; moment->kind == RP_MOMENT_SPREAD && b < batch->count; b++)
        terms[b] =
            rp_squared_spread(momentum_in(batch, b), (rp_vec3){value_in_cells(moment->means[0], batch, b),
                                                               value_in_cells(moment->means[1], batch, b),
                                                               value_in_cells(moment->means[2], batch, b)});
    const rp_moment_kind kind = moment->kind;
    const bool is_filtered = moment->filter.length > 0;
    const bool has_values = kind == RP_MOMENT_FUNCTION || kind == RP_MOMENT_SPREAD;
    const rp_real *values = has_values ? terms : batch->arguments[MOMENTUM + moment->component];
    for (int b = 0; b < batch->count; b++)
        terms[b] = rp_select(is_filtered ? batch->live[b] & (filter[b] != 0.0) : batch->live[b],
                             rp_moment_term(kind, batch->arguments[WEIGHT][b], values[b]), rp_splat(0.0));
}

static void deposit_moments(const survey_pass *pass, const particle_batch *batch)
{
    const rp_moment *moments = pass->survey->moments;
    const int count = pass->survey->moment_count;
    rp_real terms[RP_MOST_MOMENTS][BATCH], filters[RP_MOST_MOMENTS][BATCH];
    double *results[RP_MOST_MOMENTS * MOMENT_EXPRESSIONS] = {NULL}, *sums[RP_MOST_MOMENTS];
    for (int m = 0; m < count; m++) {
        results[m * MOMENT_EXPRESSIONS + MOMENT_FUNCTION] = place_for(moments[m].function, terms[m]);
        results[m * MOMENT_EXPRESSIONS + MOMENT_FILTER] = place_for(moments[m].filter, filters[m]);
        sums[m] = moments[m].sums;
    }
    evaluate(pass->of_moments, batch, POSITION, results);
    for (int m = 0; m < count; m++)
        find_moment(&moments[m], batch, filters[m], terms[m]);
    for (int b = 0; b < batch->count; b++) {
        if (batch->is_row[b]) {
            for (int m = 0; m < count; m++)
                *(rp_unaligned *)(sums[m] + batch->cells[b][0]) += terms[m][b];
            continue;
        }
        for (unsigned lanes = rp_mask_bits(batch->live[b]); lanes; lanes &= lanes - 1) {
            const int lane = __builtin_ctz(lanes);
            const int64_t cell = batch->cells[b][lane];
            for (int m = 0; m < count; m++)
                sums[m][cell] += terms[m][b][lane];
        }
    }
}

/* A row is added to a field as one vector, so it must not reach into another thread's tile. */
RP_HD void find_cells(surveyor *self, const rp_block_view *block, int b)
{
    const rp_mesh *mesh = self->pass->pic->mesh;
    const rp_tile *tile = block->tile;
    const rp_mask along_rows = rp_cells_in_tile(&self->axes[0], block, 0);
    rp_mask cells = tile->first + along_rows;
    for (int axis = 1; axis < mesh->grid.dims; axis++)
        cells += rp_cells_in_tile(&self->axes[axis], block, axis) * mesh->layout.stride[axis];
    const int64_t first = tile->corner[0] + along_rows[0];
    self->batch.cells[b] = cells;
    self->batch.is_row[b] = !rp_any(cells != cells[0] + rp_lane_numbers()) && rp_any(block->live) &&
                            first >= tile->bins.lo[0] && first + RP_LANES <= tile->bins.hi[0];
}

/* ---- The pass. ---- */

static void finish_batch(surveyor *self)
{
    const rp_survey *survey = self->pass->survey;
    for (int r = 0; r < survey->reduction_count; r++)
        reduce(&survey->reductions[r], &self->batch, self->lanes[r]);
    for (int h = 0; h < survey->histogram_count; h++)
        add_to_histogram(&survey->histograms[h], self->pass->of_histograms[h], &self->batch,
                         &self->histograms[h]);
    if (survey->moment_count > 0)
        deposit_moments(self->pass, &self->batch);
    self->batch.count = 0;
}

static void take_block(const rp_block_view *block, void *context)
{
    surveyor *self = context;
    particle_batch *batch = &self->batch;
    const int b = batch->count++, dims = self->pass->pic->mesh->grid.dims;
    batch->live[b] = block->live;
    batch->arguments[MOMENTUM][b] = block->momentum.x;
    batch->arguments[MOMENTUM + 1][b] = block->momentum.y;
    batch->arguments[MOMENTUM + 2][b] = block->momentum.z;
    batch->arguments[WEIGHT][b] = block->attributes[RP_WEIGHT];
    for (int axis = 0; self->pass->needs_positions && axis < dims; axis++)
        batch->arguments[POSITION + rp_component_along(dims, axis)][b] =
            rp_coordinates_along(&self->axes[axis], block->bins, block->attributes[RP_FRACTION + axis]);
    if (self->pass->survey->moment_count > 0)
        find_cells(self, block, b);
    if (batch->count == BATCH)
        finish_batch(self);
}

static double *terms_of_tile(const survey_pass *pass, int reduction, int64_t tile)
{
    return pass->tile_terms + (reduction * pass->pic->tile_count + tile) * RP_MAX_TERMS;
}

static void survey_tile(surveyor *self, int64_t index)
{
    const survey_pass *pass = self->pass;
    const rp_tile *tile = &pass->pic->tiles[index];
    const rp_survey *survey = pass->survey;
    if (rp_count_in_tile(&tile->particles[pass->species]) == 0)
        return;
    for (int axis = 0; axis < pass->pic->mesh->grid.dims; axis++)
        self->axes[axis] = rp_tile_axis_of(pass->pic, tile, axis);
    for (int r = 0; r < survey->reduction_count; r++)
        rp_clear_lanes(rp_particle_terms(survey->reductions[r].kind), self->lanes[r]);
    pass->pic->kernels->visit(pass->pic, tile, pass->species, pass->kick, take_block, self);
    if (self->batch.count > 0)
        finish_batch(self);
    for (int h = 0; h < survey->histogram_count; h++)
        empty_slots(&self->histograms[h]);
    for (int r = 0; r < survey->reduction_count; r++)
        rp_combine_lanes(rp_particle_terms(survey->reductions[r].kind), self->lanes[r],
                         terms_of_tile(pass, r, index));
}

static void survey_pencil(const rp_pic *pic, rp_worker *worker, const rp_pencil *pencil, const void *threads)
{
    for (int64_t tile = pencil->first; tile < pencil->end; tile++)
        survey_tile((surveyor *)threads + (worker - pic->workers), tile);
}

static void prepare_thread(surveyor *self, const survey_pass *pass, rp_exact_sum *bins)
{
    const rp_survey *survey = pass->survey;
    *self = (surveyor){.pass = pass,
                       .bins = bins,
                       .histograms = rp_allocate(survey->histogram_count, sizeof(tile_histogram))};
    for (int h = 0; h < survey->histogram_count; h++)
        self->histograms[h].bins = bins + rp_bins_of_histograms(survey->histograms, h);
}

/* Each thread fills bins of its own, so very large histograms get fewer threads. Moments are deposited pencil
 * by pencil, which takes all threads. */
static void share_out_tiles(const survey_pass *pass)
{
    const rp_pic *pic = pass->pic;
    const rp_survey *survey = pass->survey;
    const int64_t bins = rp_bins_of_histograms(survey->histograms, survey->histogram_count);
    const int64_t most =
        survey->moment_count ? pic->worker_count : rp_divide_up(RP_CPU_THREAD_SUMS, rp_max(bins, 1));
    const int count = (int)rp_min(pic->worker_count, most);
    RP_SCOPED surveyor *threads = rp_allocate_aligned(count, sizeof *threads);
    for (int n = 0; n < count; n++)
        prepare_thread(&threads[n], pass, n == 0 ? survey->bins : rp_allocate(bins, sizeof(rp_exact_sum)));
    if (survey->moment_count > 0) {
        rp_cpu_each_pencil(pic, survey_pencil, threads, NULL);
    } else if (count == 1) { /* a parallel region would cost a system call */
        for (int64_t tile = 0; tile < pic->tile_count; tile++)
            survey_tile(threads, tile);
    } else {
#pragma omp parallel for schedule(dynamic, 1 + pic->tile_count / (32 * (int64_t)count)) num_threads(count)
        for (int64_t tile = 0; tile < pic->tile_count; tile++)
            survey_tile(&threads[omp_get_thread_num()], tile);
    }
    for (int n = 0; n < count; n++)
        free(threads[n].histograms);
    for (int n = 1; n < count; n++) {
        for (int64_t bin = 0; bin < bins; bin++)
            rp_exact_sum_merge(&survey->bins[bin], threads[n].bins[bin]);
        free(threads[n].bins);
    }
}

static void compile_formulas(survey_pass *pass)
{
    const rp_survey *survey = pass->survey;
    const double time[ARGUMENTS] = {[TIME] = pass->kick->time};
    unsigned read = 0;
    for (int h = 0; h < survey->histogram_count; h++) {
        const rp_histogram *own = &survey->histograms[h];
        const rp_expression expressions[HISTOGRAM_EXPRESSIONS] = {
            own->axes[0].function,
            own->axes[1].function, [HISTOGRAM_FILTER] = own->filter, [HISTOGRAM_VALUE] = own->value};
        pass->of_histograms[h] = rp_formulas_create(expressions, HISTOGRAM_EXPRESSIONS, 1U << TIME, time);
        read |= rp_formulas_arguments(pass->of_histograms[h]);
    }
    rp_expression expressions[RP_MOST_MOMENTS * MOMENT_EXPRESSIONS];
    for (int m = 0; m < survey->moment_count; m++) {
        expressions[m * MOMENT_EXPRESSIONS + MOMENT_FUNCTION] = survey->moments[m].function;
        expressions[m * MOMENT_EXPRESSIONS + MOMENT_FILTER] = survey->moments[m].filter;
    }
    if (survey->moment_count > 0) {
        pass->of_moments =
            rp_formulas_create(expressions, survey->moment_count * MOMENT_EXPRESSIONS, 0, NULL);
        read |= rp_formulas_arguments(pass->of_moments) << POSITION;
    }
    pass->needs_positions = read & 7U << POSITION;
}

void rp_cpu_survey(rp_pic *pic, int species, const rp_kick *kick, const rp_survey *survey)
{
    RP_SCOPED rp_formulas **of_histograms = rp_allocate(survey->histogram_count, sizeof(rp_formulas *));
    RP_SCOPED double *tile_terms =
        rp_allocate_aligned(survey->reduction_count * pic->tile_count, RP_MAX_TERMS * sizeof *tile_terms);
    survey_pass pass = {pic, species, kick, survey, of_histograms, .tile_terms = tile_terms};
    compile_formulas(&pass);
    for (int r = 0; r < survey->reduction_count; r++)
        pass.needs_positions = pass.needs_positions || survey->reductions[r].kind >= RP_PARTICLES_EXTREMA;
    share_out_tiles(&pass);
    for (int r = 0; r < survey->reduction_count; r++)
        rp_cpu_combine_tiles(pic, species, rp_particle_terms(survey->reductions[r].kind),
                             terms_of_tile(&pass, r, 0), survey->terms[r]);
    for (int h = 0; h < survey->histogram_count; h++)
        rp_formulas_destroy(of_histograms[h]);
    rp_formulas_destroy(pass.of_moments);
}
