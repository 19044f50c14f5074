/* reductions.h: what a cell or a particle contributes to a reduced diagnostic.
 *
 * A reduction has a few terms, and either adds each of them up or finds the largest of each. A minimum is
 * the largest of the negatives. */
#pragma once
#include "rapidity/physics/pic/components.h"
#include "rapidity/physics/pic/frames.h"
#include "rapidity/physics/pic/injection_plane.h"
#include "rapidity/physics/pic/push.h"

enum { RP_MAX_TERMS = 18 };

typedef struct {
    int count;
    bool are_maxima;
} rp_terms;

/* The result over nothing. */
RP_HD double rp_empty_term(rp_terms terms)
{
    return terms.are_maxima ? -(double)INFINITY : 0.0;
}

/* A NaN is never lost. */
RP_HD double rp_combine_terms(rp_terms terms, double a, double b)
{
    if (!terms.are_maxima)
        return a + b;
    return b > a || isnan(b) ? b : a;
}

/* ---- Over cells. ---- */

typedef enum {
    RP_CELLS_CROSS,    /* sums of E x B */
    RP_CELLS_PEAKS,    /* maxima of |Ex|, |Ey|, |Ez| and E^2, then the same of B */
    RP_CELLS_INTEGRAL, /* the sum of the function */
    RP_CELLS_RANGE,    /* maxima of the function and of its negative */
    RP_CELLS_FLUX,     /* the sum of E x B through the cells' low faces along `axis` */
    RP_CELLS_SQUARES,  /* the sum of the squares of six components, each where it sits and not averaged */
} rp_cell_terms_kind;

enum { RP_MAX_CENTRED = 9 };

typedef struct rp_cell_reduction {
    rp_cell_terms_kind kind;
    rp_box cells; /* global */
    int axis;
    /* Each component is averaged to the cell's centre, which reads one ghost above. One without values counts
     * as 0. */
    rp_component components[RP_MAX_CENTRED];
    double units[RP_MAX_CENTRED];
    rp_expression function; /* of x, y, z and the components; if there is none, the first component */
} rp_cell_reduction;

RP_HD rp_terms rp_cell_terms(rp_cell_terms_kind kind)
{
    const int count = kind == RP_CELLS_CROSS   ? 3
                      : kind == RP_CELLS_PEAKS ? 8
                      : kind == RP_CELLS_RANGE ? 2
                                               : 1;
    const rp_terms terms = {count, kind == RP_CELLS_PEAKS || kind == RP_CELLS_RANGE};
    return terms;
}

/* In a vector, lanes are consecutive cells. */
RP_HD rp_real rp_pair_sum(const double *low, int step)
{
#ifdef RP_VECTORISED
    return *(const rp_unaligned *)low + *(const rp_unaligned *)(low + step);
#else
    return low[0] + low[step];
#endif
}

RP_HD rp_real rp_centred(const rp_cell_reduction *reduction, const rp_layout *layout, int c, int64_t at)
{
    const rp_component component = reduction->components[c];
    if (!component.values)
        return rp_splat(0.0);
    int step[3];
    RP_UNROLLED(axis, 3)
        step[axis] = component.staggered >> axis & 1U ? 0 : layout->stride[axis];
    const double *low = component.values + at, *high = low + step[2];
    return 0.125 * reduction->units[c] *
           ((rp_pair_sum(low, step[0]) + rp_pair_sum(low + step[1], step[0])) +
            (rp_pair_sum(high, step[0]) + rp_pair_sum(high + step[1], step[0])));
}

/* E times B on a face, for components c and c + 1 that lie in it. They are multiplied on the edges where E
 * sits, as in the Yee scheme's own energy balance. This reads one ghost below. */
RP_HD rp_real rp_product_on_face(const rp_cell_reduction *reduction, const rp_layout *layout, int c,
                                 int64_t at)
{
    const rp_component e = reduction->components[c], b = reduction->components[c + 1];
    int across = 0, to_other_edge = 0;
    RP_UNROLLED(axis, 3) {
        if (axis == reduction->axis)
            across = layout->stride[axis];
        else if (!(e.staggered >> axis & 1U))
            to_other_edge += layout->stride[axis];
    }
    const int64_t other = at + to_other_edge;
    return 0.125 * reduction->units[c] * reduction->units[c + 1] *
           (rp_pair_sum(e.values + at, 0) * rp_pair_sum(b.values + at, -across) +
            rp_pair_sum(e.values + other, 0) * rp_pair_sum(b.values + other, -across));
}

/* Evaluates the function at a global cell. `arguments` has three free places for x, y and z, and then the
 * components. */
RP_HD double rp_function_of_cell(const rp_cell_reduction *reduction, const rp_grid *grid,
                                 const int64_t cell[3], double *arguments)
{
    const double centre[3] = {(double)cell[0] + 0.5, (double)cell[1] + 0.5, (double)cell[2] + 0.5};
    rp_grid_position(grid, centre, arguments);
    return rp_evaluate(reduction->function, arguments);
}

/* A cell's terms, if the reduction has no function. `kind` is the reduction's, passed apart so that it can be
 * a constant. */
RP_HD void rp_terms_of_cell(rp_cell_terms_kind kind, const rp_cell_reduction *reduction,
                            const rp_layout *layout, int64_t at, rp_real *terms)
{
    if (kind == RP_CELLS_FLUX) {
        terms[0] =
            rp_product_on_face(reduction, layout, 0, at) - rp_product_on_face(reduction, layout, 2, at);
        return;
    }
    if (kind == RP_CELLS_SQUARES) {
        terms[0] = rp_splat(0.0);
        RP_UNROLLED(c, 6) {
            const rp_real value =
                0.5 * reduction->units[c] * rp_pair_sum(reduction->components[c].values + at, 0);
            terms[0] += value * value;
        }
        return;
    }
    if (kind == RP_CELLS_INTEGRAL || kind == RP_CELLS_RANGE) {
        terms[0] = rp_centred(reduction, layout, 0, at);
        terms[1] = -terms[0];
        return;
    }
    rp_real fields[6];
    RP_UNROLLED(c, 6)
        fields[c] = rp_centred(reduction, layout, c, at);
    if (kind == RP_CELLS_CROSS) {
        RP_UNROLLED(a, 3)
            terms[a] =
                fields[(a + 1) % 3] * fields[3 + (a + 2) % 3] - fields[(a + 2) % 3] * fields[3 + (a + 1) % 3];
    } else {
        terms[3] = terms[7] = rp_splat(0.0);
        RP_UNROLLED(c, 6) {
            terms[c + c / 3] = rp_select(fields[c] < 0.0, -fields[c], fields[c]);
            terms[c < 3 ? 3 : 7] += fields[c] * fields[c];
        }
    }
}

/* ---- Over particles. ---- */

/* A particle's coordinates: (x, y, z) in m, u = gamma v / c, gamma - 1, and the weight. */
enum { RP_AT_POSITION = 0, RP_AT_MOMENTUM = 3, RP_AT_ENERGY = 6, RP_AT_WEIGHT = 7, RP_COORDINATES = 8 };

typedef enum {
    RP_PARTICLES_TOTALS,     /* sums of the weight times u, gamma - 1, and 1 */
    RP_PARTICLES_VELOCITIES, /* sums of v / c, and of 1 */
    RP_PARTICLES_EXTREMA,    /* maxima of the negative of each coordinate, and of itself, in turn */
    RP_PARTICLES_MOMENTS,    /* weighted sums of the offsets from a centre: see below */
    RP_PARTICLES_POWER,      /* sums of rp_power_of_particle's terms */
} rp_particle_terms_kind;

enum { RP_APPLIED_POWER, RP_UNFELT_POWER, RP_OUTER_POWER, RP_POWER_TERMS };

enum { RP_TOTAL_MOMENTUM = 0, RP_TOTAL_ENERGY = 3, RP_TOTAL_WEIGHT = 4 };
/* Where the terms of RP_PARTICLES_MOMENTS start: each coordinate's offset from the centre, its square, the
 * product of the offsets of position and momentum along each axis, and 1. */
enum { RP_FIRST_MOMENTS = 0, RP_SECOND_MOMENTS = 7, RP_MIXED_MOMENTS = 14, RP_ZEROTH_MOMENT = 17 };

typedef struct rp_particle_reduction {
    rp_particle_terms_kind kind;
    double centre[RP_AT_WEIGHT];
    double rest_energy;   /* the species' rp_rest_energy */
    double lo[3], hi[3];  /* m, in (x, y, z): the region of RP_PARTICLES_POWER */
    double background[3]; /* the uniform part of the grid's E, which counts as applied */
} rp_particle_reduction;

RP_HD rp_terms rp_particle_terms(rp_particle_terms_kind kind)
{
    const int count = kind == RP_PARTICLES_TOTALS       ? RP_TOTAL_WEIGHT + 1
                      : kind == RP_PARTICLES_VELOCITIES ? 4
                      : kind == RP_PARTICLES_POWER      ? RP_POWER_TERMS
                      : kind == RP_PARTICLES_EXTREMA    ? 2 * RP_COORDINATES
                                                        : RP_ZEROTH_MOMENT + 1;
    const rp_terms terms = {count, kind == RP_PARTICLES_EXTREMA};
    return terms;
}

/* A particle's terms. RP_PARTICLES_TOTALS and RP_PARTICLES_VELOCITIES do not read the position. */
RP_HD void rp_terms_of_particle(rp_particle_terms_kind kind, const rp_particle_reduction *reduction,
                                const rp_real position[3], rp_vec3 u, rp_real weight, rp_real *terms)
{
    const rp_real energy = rp_kinetic_energy(reduction->rest_energy, u);
    const rp_real coordinates[RP_COORDINATES] = {position[0], position[1], position[2], u.x,
                                                 u.y,         u.z,         energy,      weight};
    if (kind == RP_PARTICLES_TOTALS) {
        RP_UNROLLED(term, RP_TOTAL_WEIGHT)
            terms[term] = weight * coordinates[RP_AT_MOMENTUM + term];
        terms[RP_TOTAL_WEIGHT] = weight;
    } else if (kind == RP_PARTICLES_VELOCITIES) {
        RP_UNROLLED(c, 3)
            terms[c] = coordinates[RP_AT_MOMENTUM + c] / rp_energy(reduction->rest_energy, u);
        terms[3] = rp_splat(1.0);
    } else if (kind == RP_PARTICLES_EXTREMA) {
        RP_UNROLLED(term, 2 * RP_COORDINATES)
            terms[term] = term % 2 ? coordinates[term / 2] : -coordinates[term / 2];
    } else {
        rp_real offsets[RP_AT_WEIGHT];
        RP_UNROLLED(c, RP_AT_WEIGHT) {
            offsets[c] = coordinates[c] - reduction->centre[c];
            terms[RP_FIRST_MOMENTS + c] = weight * offsets[c];
            terms[RP_SECOND_MOMENTS + c] = weight * offsets[c] * offsets[c];
        }
        RP_UNROLLED(axis, 3)
            terms[RP_MIXED_MOMENTS + axis] = weight * offsets[axis] * offsets[RP_AT_MOMENTUM + axis];
        terms[RP_ZEROTH_MOMENT] = weight;
    }
}

/* What decides the fields that a species feels. */
typedef struct {
    const rp_applied_fields *applied;
    const rp_injection_plane *injection_plane;
    bool gathers;
    double time;
    double kick; /* the species' */
} rp_exposure;

typedef struct {
    double position[3], before[3], after[3]; /* u before and after a whole push; equal if there is none */
    double weight, charge_state;
    const double *seen; /* the E that RP_NO_PUSH finds, or NULL */
} rp_pushed_particle;

/* The power w Z E . v / c, for weight w and charge state Z, of three fields: the applied field that the
 * particle feels; the grid's field that it does not feel, inside the region; and the grid's field that it
 * does feel, outside the region. The second term needs `seen`, and the third needs a push. */
RP_HD void rp_power_of_particle(const rp_particle_reduction *reduction, const rp_exposure *exposure,
                                const rp_pushed_particle *particle, double *terms)
{
    const double *position = particle->position, *before = particle->before, *after = particle->after;
    const double share =
        exposure->injection_plane->exists
            ? rp_share_past_plane(exposure->injection_plane, exposure->time, 1.0, position[2])
            : 1.0;
    double applied[6], squares[2], power[3] = {0.0, 0.0, 0.0};
    bool is_inside = true;
    if (exposure->applied->boost.beta == 0.0)
        rp_applied_e_at(exposure->applied, position, exposure->time, applied);
    else
        rp_applied_at(exposure->applied, position, exposure->time, applied);
    squares[0] = squares[1] = reduction->rest_energy * reduction->rest_energy;
    for (int c = 0; c < 3; c++) {
        const double field = applied[c] + exposure->applied->constant[c], sum = before[c] + after[c];
        squares[0] += before[c] * before[c];
        squares[1] += after[c] * after[c];
        power[0] += sum * (field + (exposure->gathers ? reduction->background[c] : 0.0));
        power[1] += particle->seen ? sum * (particle->seen[c] - field - reduction->background[c]) : 0.0;
        power[2] += sum * (after[c] - before[c]);
        is_inside = is_inside && position[c] >= reduction->lo[c] && position[c] < reduction->hi[c];
    }
    const double factor = particle->weight / (sqrt(squares[0]) + sqrt(squares[1]));
    terms[RP_APPLIED_POWER] = factor * particle->charge_state * share * power[0];
    terms[RP_UNFELT_POWER] =
        is_inside ? factor * particle->charge_state * (exposure->gathers ? 1.0 - share : 1.0) * power[1]
                  : 0.0;
    terms[RP_OUTER_POWER] = is_inside || power[2] == 0.0
                                ? 0.0
                                : factor * power[2] / (2.0 * exposure->kick) - terms[RP_APPLIED_POWER];
}
