/* textbook_pic.h: the plain twin of the tuned particle kernels. One particle at a time, in absolute cell
 * coordinates on a periodic grid, from the definitions; it shares only the pushers with the product. */
#pragma once
#include "rapidity/pic.h"

typedef struct {
    double x[3]; /* cells, along the grid axes */
    double u[3], weight;
    int species;
} textbook_particle;

/* Fields are [component][k][j][i] over the cells, with no ghosts. */
static inline int64_t textbook_index(const rp_grid *grid, int component, const int64_t point[3])
{
    int64_t index = component;
    for (int axis = 2; axis >= 0; axis--)
        index = index * grid->cells[axis] + rp_wrap(point[axis], grid->cells[axis]);
    return index;
}

/* The centred B-spline, as a sum of truncated powers. */
static inline double b_spline(int order, double x)
{
    if (order == 0)
        return x >= -0.5 && x < 0.5;
    double sum = 0.0, coefficient = 1.0 / tgamma(order + 1.0);
    for (int k = 0; k < 0.5 * (order + 1) - fabs(x); k++) {
        sum += coefficient * pow(0.5 * (order + 1) - fabs(x) - k, order);
        coefficient *= -(order + 1.0 - k) / (k + 1.0);
    }
    return sum;
}

enum { TEXTBOOK_WIDTH = 9 };
typedef double textbook_line[TEXTBOOK_WIDTH];

static inline rp_box textbook_box(int dims, const double x[3])
{
    rp_box box = {.hi = {1, 1, 1}};
    for (int axis = 0; axis < dims; axis++) {
        box.lo[axis] = (int64_t)floor(x[axis]) - TEXTBOOK_WIDTH / 2;
        box.hi[axis] = box.lo[axis] + TEXTBOOK_WIDTH;
    }
    return box;
}

/* The shape at the box's points along an axis; a missing axis has weight 1. */
static inline void textbook_shape(int dims, const rp_box *box, int axis, int order, double x,
                                  textbook_line line)
{
    for (int i = 0; i < TEXTBOOK_WIDTH; i++)
        line[i] = axis < dims ? b_spline(order, x - (double)(box->lo[axis] + i)) : 1.0;
}

static inline double textbook_gather(const rp_grid *grid, const rp_pic_model *model, const double *fields,
                                     int component, const double x[3])
{
    const rp_box box = textbook_box(grid->dims, x);
    textbook_line shape[3];
    for (int axis = 0; axis < 3; axis++) {
        const bool along = rp_component_along(grid->dims, axis) == component % 3;
        const bool staggered = model->gather != RP_GATHER_NODAL && along == (component < 3);
        textbook_shape(grid->dims, &box, axis,
                       model->order - (staggered && model->gather == RP_GATHER_GALERKIN),
                       x[axis] - 0.5 * staggered, shape[axis]);
    }
    double sum = 0.0;
    RP_EACH_POINT(p, box)
        sum += shape[0][p[0] - box.lo[0]] * shape[1][p[1] - box.lo[1]] * shape[2][p[2] - box.lo[2]] *
               fields[textbook_index(grid, component, p)];
    return sum;
}

static inline void textbook_deposit(const rp_grid *grid, const rp_pic_model *model, int a, double charge,
                                    const double from[3], const double velocity[3], double *current)
{
    const int dims = grid->dims, b = (a + 1) % 3, c = (a + 2) % 3;
    const bool direct = model->deposit == RP_DEPOSIT_DIRECT;
    const rp_box box = textbook_box(dims, from);
    textbook_line before[3], after[3], flux;
    for (int axis = 0; axis < 3; axis++) {
        const double move = model->courant[axis] * velocity[axis];
        const double middle = from[axis] + 0.5 * move - 0.5 * (axis == a);
        textbook_shape(dims, &box, axis, model->order, direct ? middle : from[axis], before[axis]);
        textbook_shape(dims, &box, axis, model->order, direct ? middle : from[axis] + move, after[axis]);
    }
    for (int i = 0; i < TEXTBOOK_WIDTH; i++)
        flux[i] = direct || a >= dims
                      ? velocity[a] * before[a][i]
                      : (i ? flux[i - 1] : 0.0) + (before[a][i] - after[a][i]) / model->courant[a];
    RP_EACH_POINT(p, box) {
        const int64_t j = p[b] - box.lo[b], k = p[c] - box.lo[c];
        const double across = (before[b][j] * before[c][k] + after[b][j] * after[c][k]) / 3 +
                              (before[b][j] * after[c][k] + after[b][j] * before[c][k]) / 6;
        current[textbook_index(grid, rp_component_along(dims, a), p)] +=
            charge * flux[p[a] - box.lo[a]] * across;
    }
}

static inline void textbook_step(const rp_grid *grid, const rp_pic_model *model, const double *fields,
                                 textbook_particle *particle, double *current)
{
    const rp_pic_species *species = &model->species[particle->species];
    double f[6], velocity[3];
    for (int c = 0; c < 6; c++)
        f[c] = species->kick * textbook_gather(grid, model, fields, c, particle->x);
    double *u = particle->u;
    const rp_vec3 pushed = rp_push(model->pusher, (rp_vec3){u[0], u[1], u[2]}, (rp_vec3){f[0], f[1], f[2]},
                                   (rp_vec3){f[3], f[4], f[5]});
    u[0] = pushed.x;
    u[1] = pushed.y;
    u[2] = pushed.z;
    for (int axis = 0; axis < 3; axis++)
        velocity[axis] = u[rp_component_along(grid->dims, axis)] / rp_gamma(pushed);
    for (int axis = 0; axis < 3; axis++)
        textbook_deposit(grid, model, axis, species->current * particle->weight, particle->x, velocity,
                         current);
    for (int axis = 0; axis < grid->dims; axis++)
        particle->x[axis] += model->courant[axis] * velocity[axis];
}
