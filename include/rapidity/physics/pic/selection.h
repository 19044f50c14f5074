/* selection.h: which particles a dump holds. */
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

/* A particle is selected if it passes all four tests. */
typedef struct rp_selection {
    rp_box cells;
    uint64_t stride; /* it must divide the id */
    double fraction; /* it must exceed a random number, drawn from the id, `seed` and `draw` */
    uint64_t seed, draw;
    rp_expression filter; /* if there is one, it must not be 0 at the coordinates */
} rp_selection;

/* Whether any particle in the global bins first <= bin < end along an axis can be in the selection's cells. A
 * bin may start in the cell before the one with its index. */
RP_HD bool rp_may_be_selected(const rp_selection *selection, const rp_grid *grid, int axis, int64_t first,
                              int64_t end)
{
    return (first <= selection->cells.hi[axis] && end > selection->cells.lo[axis]) ||
           (first == 0 && grid->periodic[axis]);
}

RP_HD bool rp_is_sampled(const rp_selection *selection, uint64_t id)
{
    if (selection->stride > 1 && id % selection->stride)
        return false;
    return selection->fraction >= 1.0 ||
           rp_uniform(selection->seed, id, selection->draw).value[0] < selection->fraction;
}

/* The filter's code must be in device memory. */
RP_HD bool rp_is_selected(const rp_selection *selection, const rp_grid *grid,
                          const rp_particle_view *particle)
{
    int64_t cell[3];
    RP_UNROLLED(axis, 3)
        cell[axis] = particle->cell[axis] < 0 ? grid->cells[axis] - 1 : particle->cell[axis];
    if (!rp_box_holds(&selection->cells, cell) || !rp_is_sampled(selection, particle->id))
        return false;
    return selection->filter.length == 0 || rp_evaluate(selection->filter, particle->coordinates) != 0.0;
}
