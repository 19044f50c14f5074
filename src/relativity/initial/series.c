/* series.c: the spectral series' coordinates and evaluation, the masses, and the Bowen-York curvature. */
#include "punctures.h"
#include "rapidity/constants.h"

#include <complex.h>
#include <string.h>

enum { MOST_NODES = 200 };

static void set_frame(rp_puncture_data *data)
{
    const double *first = data->holes[0].position, *second = data->holes[1].position;
    data->half_separation = 0.5 * rp_distance(first, second);
    for (int i = 0; i < 3; i++) {
        data->centre[i] = 0.5 * (first[i] + second[i]);
        data->axes[0][i] = 0.5 * (first[i] - second[i]) / data->half_separation;
    }
    const bool is_upright = fabs(data->axes[0][2]) > 0.9;
    rp_cross3((const double[]){is_upright, 0.0, !is_upright}, data->axes[0], data->axes[1]);
    const double length = sqrt(rp_dot3(data->axes[1], data->axes[1]));
    for (int i = 0; i < 3; i++)
        data->axes[1][i] /= length;
    rp_cross3(data->axes[0], data->axes[1], data->axes[2]);
}

/* Puts the companion on the axis of the spin, or else of the momentum, to break the fewest symmetries. */
static void add_companion(rp_puncture_data *data)
{
    const rp_puncture *hole = &data->holes[0];
    const double *axis = rp_dot3(hole->spin, hole->spin) > 0.0 ? hole->spin : hole->momentum;
    const double length = sqrt(rp_dot3(axis, axis));
    data->holes[1] = (rp_puncture){.mass_is_bare = true};
    for (int i = 0; i < 3; i++)
        data->holes[1].position[i] =
            hole->position[i] - 2.0 * hole->horizon_mass * (length > 0.0 ? axis[i] / length : i == 0);
}

rp_puncture_data rp_puncture_data_start(rp_pool *pool, const rp_data_config *config)
{
    rp_puncture_data data = {.holes = {config->punctures[0], config->punctures[1]}};
    if (config->puncture_count == 1)
        add_companion(&data);
    set_frame(&data);
    for (int axis = 0; axis < 3; axis++)
        data.size[axis] = (int)config->resolution[axis];
    for (int axis = 0; axis < 2; axis++) {
        data.nodes[axis] = rp_allocate_in(pool, data.size[axis], sizeof(double));
        for (int i = 0; i < data.size[axis]; i++)
            data.nodes[axis][i] = -cos(RP_PI * (i + 0.5) / data.size[axis]);
    }
    if (rp_needs_solve(config))
        data.values =
            rp_allocate_in(pool, (int64_t)data.size[0] * data.size[1] * data.size[2], sizeof(double));
    return data;
}

/* The coordinates are x + i rho = b cosh(X + i R), A = 2 tanh(X / 2) - 1 and B = tan(R / 2 - pi / 4). */
double rp_collocation_point(const rp_puncture_data *data, int a, int b, int phi, double position[3])
{
    const double x = 2.0 * atanh(0.5 * (data->nodes[0][a] + 1.0)),
                 r = 0.5 * RP_PI + 2.0 * atan(data->nodes[1][b]);
    const double angle = 2.0 * RP_PI * phi / data->size[2], half = data->half_separation;
    const double along = half * cosh(x) * cos(r), across = half * sinh(x) * sin(r);
    for (int i = 0; i < 3; i++)
        position[i] = data->centre[i] + along * data->axes[0][i] +
                      across * (cos(angle) * data->axes[1][i] + sin(angle) * data->axes[2][i]);
    return half * half * (sinh(x) * sinh(x) + sin(r) * sin(r));
}

/* Returns the first of the `width` nodes around x, and gives their Lagrange weights. */
static int polynomial_weights(const double *nodes, int count, int width, double x, double *weights)
{
    const int nearest = (int)lround(acos(-fmax(-1.0, fmin(x, 1.0))) * count / RP_PI);
    const int first = (int)rp_max(0, rp_min(nearest - width / 2, count - width));
    for (int i = 0; i < width; i++) {
        double above = 1.0, below = 1.0;
        for (int other = 0; other < width; other++) {
            above *= other == i ? 1.0 : x - nodes[first + other];
            below *= other == i ? 1.0 : nodes[first + i] - nodes[first + other];
        }
        weights[i] = above / below;
    }
    return first;
}

static double evaluate(const rp_puncture_data *data, const double *values, const double at[3], int width)
{
    const int *size = data->size, widths[2] = {(int)rp_min(width, size[0]), (int)rp_min(width, size[1])};
    double weights[2][MOST_NODES], ring[MOST_NODES] = {0.0};
    int first[2];
    for (int axis = 0; axis < 2; axis++)
        first[axis] =
            polynomial_weights(data->nodes[axis], size[axis], widths[axis], at[axis], weights[axis]);
    for (int a = 0; a < widths[0]; a++)
        for (int b = 0; b < widths[1]; b++) {
            const double *row = values + ((int64_t)(first[0] + a) * size[1] + first[1] + b) * size[2];
            for (int phi = 0; phi < size[2]; phi++)
                ring[phi] += weights[0][a] * weights[1][b] * row[phi];
        }
    /* Trigonometric interpolation in phi uses the barycentric formula. */
    double above = 0.0, below = 0.0;
    for (int phi = 0; phi < size[2]; phi++) {
        const double tangent = tan(0.5 * at[2] - RP_PI * phi / size[2]);
        if (fabs(tangent) < 1e-100)
            return ring[phi];
        above += (phi % 2 ? -1.0 : 1.0) / tangent * ring[phi];
        below += (phi % 2 ? -1.0 : 1.0) / tangent;
    }
    return above / below;
}

double rp_puncture_correction(const rp_puncture_data *data, const double position[3], int width)
{
    if (!data->values)
        return 0.0;
    const double offset[3] = {position[0] - data->centre[0], position[1] - data->centre[1],
                              position[2] - data->centre[2]};
    const double y = rp_dot3(offset, data->axes[1]), z = rp_dot3(offset, data->axes[2]);
    const double complex angle =
        cacosh((rp_dot3(offset, data->axes[0]) + I * hypot(y, z)) / data->half_separation);
    const double at[3] = {2.0 * tanh(0.5 * creal(angle)) - 1.0, tan(0.5 * fabs(cimag(angle)) - 0.25 * RP_PI),
                          atan2(z, y)};
    return (at[0] - 1.0) * evaluate(data, data->values, at, width);
}

static double correction_at_puncture(const rp_puncture_data *data, const double *values, int hole)
{
    return values ? -2.0 * evaluate(data, values, (const double[]){-1.0, 2.0 * hole - 1.0, 0.0}, MOST_NODES)
                  : 0.0;
}

/* A puncture's ADM mass is M = m (1 + u + m' / (4 b)). Where the deck gives M, m is found by iteration. */
void rp_update_masses(rp_puncture_data *data, const double *values)
{
    rp_masses *masses = &data->masses;
    double own[RP_MAX_PUNCTURES];
    for (int i = 0; i < RP_MAX_PUNCTURES; i++) {
        own[i] = 1.0 + correction_at_puncture(data, values, i);
        masses->bare_masses[i] = data->holes[i].mass;
    }
    for (int iteration = 0; iteration < 2000; iteration++) {
        const int i = iteration % 2;
        const double factor = own[i] + masses->bare_masses[1 - i] / (4.0 * data->half_separation);
        if (!data->holes[i].mass_is_bare)
            masses->bare_masses[i] = data->holes[i].mass / factor;
        masses->adm_masses[i] = masses->bare_masses[i] * factor;
    }
    masses->energy = masses->bare_masses[0] + masses->bare_masses[1] -
                     4.0 * data->half_separation *
                         (values ? evaluate(data, values, (const double[]){1.0, 0.0, 0.0}, MOST_NODES) : 0.0);
}

/* The differentials of M = m (1 + u + m' / (4 b)) at fixed M form a 2 x 2 linear system. */
void rp_vary_masses(const rp_puncture_data *data, const double *change, double mass_changes[RP_MAX_PUNCTURES])
{
    const rp_masses *masses = &data->masses;
    double alone[RP_MAX_PUNCTURES] = {0.0}, coupling[RP_MAX_PUNCTURES] = {0.0};
    for (int i = 0; i < RP_MAX_PUNCTURES; i++) {
        if (data->holes[i].mass_is_bare)
            continue;
        const double slope = -masses->bare_masses[i] * masses->bare_masses[i] / masses->adm_masses[i];
        alone[i] = slope * correction_at_puncture(data, change, i);
        coupling[i] = slope / (4.0 * data->half_separation);
    }
    for (int i = 0; i < RP_MAX_PUNCTURES; i++)
        mass_changes[i] = (alone[i] + coupling[i] * alone[1 - i]) / (1.0 - coupling[0] * coupling[1]);
}

void rp_bowen_york(const rp_puncture_data *data, const double position[3], rp_tensor *curvature,
                   double poles[RP_MAX_PUNCTURES])
{
    memset(curvature, 0, sizeof *curvature);
    for (int index = 0; index < RP_MAX_PUNCTURES; index++) {
        const rp_puncture *hole = &data->holes[index];
        const double r = fmax(rp_distance(position, hole->position), 1e-12 * data->half_separation),
                     *p = hole->momentum;
        double n[3], s_cross_n[3];
        for (int i = 0; i < 3; i++)
            n[i] = (position[i] - hole->position[i]) / r;
        rp_cross3(hole->spin, n, s_cross_n);
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                curvature->at[i][j] +=
                    1.5 / (r * r) * (p[i] * n[j] + p[j] * n[i] + (n[i] * n[j] - (i == j)) * rp_dot3(p, n)) +
                    3.0 / (r * r * r) * (s_cross_n[i] * n[j] + s_cross_n[j] * n[i]);
        poles[index] = 0.5 / r;
    }
}
