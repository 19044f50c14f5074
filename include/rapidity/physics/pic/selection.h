/* selection.h: which particles a dump holds, and what each adds to the cell that it is in. */
#pragma once
#include "rapidity/grid.h"
#include "rapidity/math/expression.h"
#include "rapidity/random.h"

enum { RP_VIEW_TIME = 0, RP_VIEW_POSITION = 1, RP_VIEW_MOMENTUM = 4, RP_VIEW_COORDINATES = 7 };

/* A particle as output sees it. */
typedef struct {
    double coordinates[RP_VIEW_COORDINATES]; /* t, x, y, z in SI units, and u = gamma v / c */
    double weight;
    uint64_t id;
    int64_t cell[3]; /* global; -1 stands for the last of a periodic axis */
} rp_particle_view;

/* A particle must pass all four tests. */
typedef struct rp_selection {
    rp_box cells;
    uint64_t stride; /* divides the id */
    double fraction; /* exceeds the particle's random number, which follows from its id and these two: */
    uint64_t seed, draw;
    rp_expression filter; /* of the coordinates, is not 0; or there is none */
} rp_selection;

/* For the global bins first <= bin < end along an axis. A bin may start in the cell before its own. */
RP_HD bool rp_may_be_selected(const rp_selection *selection, const rp_grid *grid, int axis, int64_t first,
                              int64_t end)
{
    return (first <= selection->cells.hi[axis] && end > selection->cells.lo[axis]) ||
           (first == 0 && grid->periodic[axis]);
}

/* The filter's code is on the device. */
RP_HD bool rp_is_selected(const rp_selection *selection, const rp_grid *grid,
                          const rp_particle_view *particle)
{
    int64_t cell[3];
    RP_UNROLLED(axis, 3)
        cell[axis] = particle->cell[axis] < 0 ? grid->cells[axis] - 1 : particle->cell[axis];
    if (!rp_box_holds(&selection->cells, cell) || (selection->stride > 1 && particle->id % selection->stride))
        return false;
    if (selection->fraction < 1.0 &&
        rp_uniform(selection->seed, particle->id, selection->draw).value[0] >= selection->fraction)
        return false;
    return selection->filter.length == 0 || rp_evaluate(selection->filter, particle->coordinates) != 0.0;
}

/* What a particle adds to its cell. */
typedef enum {
    RP_MOMENT_COUNT,    /* 1 */
    RP_MOMENT_WEIGHT,   /* w */
    RP_MOMENT_FUNCTION, /* w times the function */
    RP_MOMENT_MOMENTUM, /* w u, of one component */
    RP_MOMENT_SPREAD,   /* w (u - the cell's mean)^2, of one component */
} rp_moment_kind;

/* Its functions are of (x, y, z, ux, uy, uz). */
typedef struct rp_moment {
    rp_moment_kind kind;
    rp_expression function;
    rp_expression filter; /* if there is one, particles for which it is 0 add nothing */
    int component;
    const double *means; /* a field in device memory, with one ghost below */
} rp_moment;

/* Fields keep the particle's cell at index `at`. The functions' code is on the device. */
RP_HD double rp_moment_of(const rp_moment *moment, const rp_particle_view *particle, int64_t at)
{
    const double *arguments = &particle->coordinates[RP_VIEW_POSITION];
    const double u = particle->coordinates[RP_VIEW_MOMENTUM + moment->component];
    if (moment->filter.length && rp_evaluate(moment->filter, arguments) == 0.0)
        return 0.0;
    switch (moment->kind) {
    case RP_MOMENT_COUNT:
        return 1.0;
    case RP_MOMENT_WEIGHT:
        return particle->weight;
    case RP_MOMENT_FUNCTION:
        return particle->weight * rp_evaluate(moment->function, arguments);
    case RP_MOMENT_MOMENTUM:
        return particle->weight * u;
    default:
        return particle->weight * (u - moment->means[at]) * (u - moment->means[at]);
    }
}
