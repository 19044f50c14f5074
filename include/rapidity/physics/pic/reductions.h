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
    return rp_load_lanes(low) + rp_load_lanes(low + step);
}

/* The mean over a point and its neighbours by the first `axes` of the steps. */
RP_HD rp_real rp_mean_around(const double *low, int axes, const int step[3])
{
    if (axes < 2)
        return axes == 0 ? rp_load_lanes(low) : 0.5 * rp_pair_sum(low, step[0]);
    const double *high = low + (axes > 2 ? step[2] : 0);
    const rp_real face = rp_pair_sum(low, step[0]) + rp_pair_sum(low + step[1], step[0]);
    return axes == 2 ? 0.25 * face
                     : 0.125 * (face + (rp_pair_sum(high, step[0]) + rp_pair_sum(high + step[1], step[0])));
}

/* The step from a component's point to the other one beside the cell's centre, or 0 if it is centred already.
 */
RP_HD int rp_step_to_centre(rp_component component, const rp_layout *layout, int axis)
{
    return component.staggered >> axis & 1U ? 0 : layout->stride[axis];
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

/* Whether the terms are made of components that are averaged to the cell's centre. */
RP_HD bool rp_centres_components(rp_cell_terms_kind kind)
{
    return kind != RP_CELLS_FLUX && kind != RP_CELLS_SQUARES;
}

/* The one term of the other kinds. `kind` is the reduction's, passed apart so that it can be a constant. */
RP_HD rp_real rp_term_on_grid(rp_cell_terms_kind kind, const rp_cell_reduction *reduction,
                              const rp_layout *layout, int64_t at)
{
    if (kind == RP_CELLS_FLUX)
        return rp_product_on_face(reduction, layout, 0, at) - rp_product_on_face(reduction, layout, 2, at);
    rp_real sum = rp_splat(0.0);
    RP_UNROLLED(c, 6) {
        const rp_real value = reduction->units[c] * rp_load_lanes(reduction->components[c].values + at);
        sum += value * value;
    }
    return sum;
}

/* A cell's terms from its centred components. A function's value takes the place of the first. */
RP_HD void rp_terms_of_centre(rp_cell_terms_kind kind, const rp_real *fields, rp_real *terms)
{
    if (kind == RP_CELLS_INTEGRAL || kind == RP_CELLS_RANGE) {
        terms[0] = fields[0];
        terms[1] = -fields[0];
        return;
    }
    if (kind == RP_CELLS_CROSS) {
        RP_UNROLLED(a, 3)
            terms[a] =
                fields[(a + 1) % 3] * fields[3 + (a + 2) % 3] - fields[(a + 2) % 3] * fields[3 + (a + 1) % 3];
    } else {
        terms[3] = terms[7] = rp_splat(0.0);
        RP_UNROLLED(c, 6) {
            terms[c + c / 3] = rp_magnitude(fields[c]);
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

/* A particle, and the fields that it is exposed to. */
typedef struct {
    rp_real position[3], before[3], after[3]; /* u before and after a whole push; equal if there is none */
    rp_real weight, charge_state;
    rp_real applied[3];  /* E, of the functions and the constants */
    rp_real share;       /* of the kick that it gets; see rp_share_past_plane */
    const rp_real *seen; /* the E that RP_NO_PUSH finds, or NULL */
    bool gathers;
    double kick; /* the species', times the steps of the push */
} rp_pushed_particle;

/* The power w Z E . v / c, for weight w and charge state Z, of three fields: the applied field that the
 * particle feels; the grid's field that it does not feel, inside the region; and the grid's field that it
 * does feel, outside the region. The second term needs `seen`, and the third needs a push. */
RP_HD void rp_power_of_particle(const rp_particle_reduction *reduction, const rp_pushed_particle *particle,
                                rp_real *terms)
{
    const rp_real *position = particle->position, *before = particle->before, *after = particle->after;
    const rp_real zero = rp_splat(0.0), rest = rp_splat(reduction->rest_energy * reduction->rest_energy);
    rp_real squares[2] = {rest, rest}, power[3] = {zero, zero, zero};
    rp_mask is_inside = zero < 1.0;
    RP_UNROLLED(c, 3) {
        const rp_real field = particle->applied[c], sum = before[c] + after[c];
        squares[0] += before[c] * before[c];
        squares[1] += after[c] * after[c];
        power[0] += sum * (field + (particle->gathers ? reduction->background[c] : 0.0));
        if (particle->seen)
            power[1] += sum * (particle->seen[c] - field - reduction->background[c]);
        power[2] += sum * (after[c] - before[c]);
        is_inside = is_inside & (position[c] >= reduction->lo[c]) & (position[c] < reduction->hi[c]);
    }
    const rp_real factor = particle->weight / (rp_sqrt(squares[0]) + rp_sqrt(squares[1]));
    const rp_real unfelt = particle->gathers ? 1.0 - particle->share : rp_splat(1.0);
    terms[RP_APPLIED_POWER] = factor * particle->charge_state * particle->share * power[0];
    terms[RP_UNFELT_POWER] = rp_select(is_inside, factor * particle->charge_state * unfelt * power[1], zero);
    terms[RP_OUTER_POWER] = rp_select(is_inside | (power[2] == 0.0), zero,
                                      factor * power[2] / (2.0 * particle->kick) - terms[RP_APPLIED_POWER]);
}
