/* applied.c: evaluates the applied fields' functions on vectors of doubles. It does what rp_applied_at does
 * for one particle. A block of floats counts as two halves. */
#include "applied.h"
#include "positions.h"

#include "rapidity/math/formulas.h"

#include <omp.h>
#include <stdlib.h>

enum { Z = 2, TIME, VECTORS = RP_FORMULA_POINTS / RP_LANES };

/* A function's share of a component in the frame of the run. */
typedef struct {
    int function, component;
    double factor;
} field_term;

/* Each thread has its own. */
struct rp_applied_functions {
    _Alignas(64) rp_formulas *formulas;
    double time;         /* which the formulas have folded in, unless the frame is boosted */
    double to_lab[2][2]; /* takes (z, t) to the lab */
    field_term terms[12];
    int term_count;
};
typedef struct rp_applied_functions applied_functions;

/* A boost is linear, so its matrices are its images of the unit vectors. */
static applied_functions functions_of(const rp_applied_fields *applied)
{
    applied_functions self = {0};
    for (int from = 0; from < 2; from++) {
        double z = from == 0 ? 1.0 : 0.0, light_time = from == 1 ? RP_LIGHT_SPEED : 0.0;
        rp_boost_pair(rp_back_to_lab(applied->boost), &light_time, &z);
        self.to_lab[0][from] = z;
        self.to_lab[1][from] = light_time / RP_LIGHT_SPEED;
    }
    for (int function = 0; function < 6; function++) {
        double fields[6] = {0.0};
        fields[function] = applied->function[function].length ? applied->unit[function] : 0.0;
        rp_boost_fields(applied->boost, fields);
        for (int c = 0; c < 6; c++)
            if (fields[c] != 0.0)
                self.terms[self.term_count++] = (field_term){function, c, fields[c]};
    }
    return self;
}

applied_functions *rp_cpu_create_applied(const rp_pic *pic)
{
    const applied_functions functions = functions_of(&pic->model->applied);
    if (functions.term_count == 0)
        return NULL;
    applied_functions *of_threads = rp_allocate_aligned(pic->worker_count, sizeof functions);
    for (int thread = 0; thread < pic->worker_count; thread++)
        of_threads[thread] = functions;
    return of_threads;
}

void rp_cpu_destroy_applied(const rp_pic *pic)
{
    for (int thread = 0; pic->applied && thread < pic->worker_count; thread++)
        rp_formulas_destroy(pic->applied[thread].formulas);
    free(pic->applied);
}

static void set_time(const rp_pic *pic, applied_functions *self, double time)
{
    const bool is_boosted = pic->model->applied.boost.beta != 0.0;
    if (!self->formulas || (time != self->time && !is_boosted)) {
        const unsigned fixed = rp_missing_coordinates(&pic->mesh->grid) | (is_boosted ? 0U : 1U << TIME);
        rp_formulas_destroy(self->formulas);
        self->formulas =
            rp_formulas_create(pic->model->applied.function, 6, fixed, (double[4]){[TIME] = time});
    }
    self->time = time;
}

/* Vector v of an array of vectors of doubles, or half v of an array of vectors of floats. */
RP_HD rp_real reals_at(bool is_single, const void *array, int64_t v)
{
    return is_single ? rp_load_floats((const float *)array + v * RP_LANES) : ((const rp_real *)array)[v];
}

RP_HD rp_mask integers_at(bool is_single, const void *array, int64_t v)
{
    typedef int32_t words __attribute__((vector_size(RP_LANES * sizeof(int32_t))));
    return is_single ? __builtin_convertvector(((const words *)array)[v], rp_mask)
                     : ((const rp_mask *)array)[v];
}

/* Finds x, y, z and t in the lab for the vectors, or halves, first <= v < first + count. */
RP_HD void find_events(bool is_single, const rp_pic *pic, const applied_functions *self,
                       const rp_block_list *list, int first, int count, rp_real events[4][VECTORS])
{
    const int dims = pic->mesh->grid.dims, parts = is_single ? 2 : 1;
    for (int axis = 0; axis < dims; axis++) {
        const rp_tile_axis along = rp_tile_axis_of(pic, list->tile, axis);
        rp_real *coordinates = events[rp_component_along(dims, axis)];
        for (int v = first; v < first + count; v++) {
            const void *block = NULL;
            memcpy(&block, (const char *)list->blocks + v / parts * sizeof block, sizeof block);
            const rp_real fractions = reals_at(is_single, block, (RP_FRACTION + axis) * parts + v % parts);
            coordinates[v - first] =
                rp_coordinates_along(&along, integers_at(is_single, list->bins, v), fractions);
        }
    }
    for (int v = 0; pic->model->applied.boost.beta != 0.0 && v < count; v++) {
        events[TIME][v] = self->to_lab[1][0] * events[Z][v] + self->to_lab[1][1] * self->time;
        events[Z][v] = self->to_lab[0][0] * events[Z][v] + self->to_lab[0][1] * self->time;
    }
}

RP_HD void add_term(bool is_single, const rp_block_list *list, field_term term, int first, int count,
                    const rp_real *values, void *fields)
{
    const int parts = is_single ? 2 : 1;
    for (int v = first; v < first + count; v++) {
        const int64_t at = (v / parts * 6 + term.component) * parts + v % parts;
        const rp_real value =
            rp_select(integers_at(is_single, list->live, v), values[v - first], rp_splat(0.0));
        const rp_real sum = reals_at(is_single, fields, at) + term.factor * value;
        if (is_single)
            rp_store_floats((float *)fields + at * RP_LANES, sum);
        else
            ((rp_real *)fields)[at] = sum;
    }
}

RP_HD void add_functions(bool is_single, const rp_pic *pic, const applied_functions *self,
                         const rp_block_list *list, void *fields)
{
    rp_real events[4][VECTORS], values[6][VECTORS];
    const double *arguments[4] = {(double *)events[0], (double *)events[1], (double *)events[Z],
                                  (double *)events[TIME]};
    double *results[6] = {NULL};
    for (const field_term *term = self->terms; term < self->terms + self->term_count; term++)
        results[term->function] = (double *)values[term->function];
    const int vectors = list->count * (is_single ? 2 : 1);
    for (int first = 0; first < vectors; first += VECTORS) {
        const int count = (int)rp_min(VECTORS, vectors - first);
        find_events(is_single, pic, self, list, first, count, events);
        rp_formulas_evaluate(self->formulas, arguments, (int64_t)count * RP_LANES, results);
        for (const field_term *term = self->terms; term < self->terms + self->term_count; term++)
            add_term(is_single, list, *term, first, count, values[term->function], fields);
    }
}

void rp_cpu_add_applied(const rp_pic *pic, double time, const rp_block_list *list, void *fields)
{
    /* Outside our own teams, the number is that of the thread of the library's caller, and may be any. */
    applied_functions *self = &pic->applied[omp_get_thread_num() % pic->worker_count];
    set_time(pic, self, time);
    if (list->is_single)
        add_functions(true, pic, self, list, fields);
    else
        add_functions(false, pic, self, list, fields);
}
