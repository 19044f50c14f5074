/* surface.c: the apparent-horizon finder: Newton's method on the harmonics of the null expansion.
 *
 * Far from a solution the steps are damped in proportion to the residual. They then follow a flow that
 * shrinks an untrapped surface, and so reach the outermost horizon from a large guess. */
#include "surface.h"

#include "../lapack.h"
#include "rapidity/constants.h"

#include <stdlib.h>
#include <string.h>

enum { EXTRA_RINGS = 4, MOST_STEPS = 30 };
/* A node's values: the residual, its derivatives with respect to h's jet, dA, and K_ij n^j dA. */
enum { RESIDUAL, SLOPES, AREA = SLOPES + RP_SHAPE_JET, K_NORMAL, NODE_VALUES = K_NORMAL + 3 };

static const double tolerance = 1e-7; /* on the last step, relative to the radius */
/* The limit on the residual's root mean square over the radius. Above it the surface is unresolved. */
static const double max_residual = 0.05;

/* Finds the theta-dependent factor of a real spherical harmonic, and its first two derivatives. */
static void polar_factor(int l, int m, double theta, double factor[3])
{
    const double norm = m ? sqrt(2.0) : 1.0, sine = sin(theta);
    factor[0] = norm * rp_harmonic(0, l, m, theta);
    factor[1] = 0.5 * norm *
                (sqrt((l - m) * (l + m + 1)) * rp_harmonic(0, l, m + 1, theta) -
                 sqrt((l + m) * (l - m + 1)) * rp_harmonic(0, l, m - 1, theta));
    factor[2] = (m * m / (sine * sine) - l * (l + 1)) * factor[0] - cos(theta) / sine * factor[1];
}

/* Finds a real harmonic and its derivatives. Negative m stands for sin(|m| phi). */
static void harmonic_jet(const double factor[3], int m, double theta, double phi, double jet[RP_SHAPE_JET])
{
    const double wave = m < 0 ? sin(-m * phi) : cos(m * phi),
                 d_wave = m < 0 ? -m * cos(m * phi) : -m * sin(m * phi);
    const double sine = sin(theta), cotangent = cos(theta) / sine;
    jet[RP_H] = factor[0] * wave;
    jet[RP_H_THETA] = factor[1] * wave;
    jet[RP_H_PHI] = factor[0] * d_wave / sine;
    jet[RP_H_THETA_THETA] = factor[2] * wave;
    jet[RP_H_THETA_PHI] = (factor[1] - cotangent * factor[0]) * d_wave / sine;
    jet[RP_H_PHI_PHI] = (cotangent * factor[1] - m * m * factor[0] / (sine * sine)) * wave;
}

rp_surface_grid rp_surface_grid_create(rp_pool *pool, int degree)
{
    const int rings = degree + EXTRA_RINGS, modes = (degree + 1) * (degree + 1), nodes = 2 * rings * rings;
    const rp_surface_grid grid = {
        degree, modes, nodes, rp_sphere_nodes(pool, rings),
        rp_allocate_in(pool, (int64_t)nodes * RP_SHAPE_JET * modes, sizeof(double))};
    for (int l = 0; l <= degree; l++)
        for (int m = -l; m <= l; m++) {
            double factor[3] = {0.0}, jet[RP_SHAPE_JET];
            for (int node = 0; node < nodes; node++) {
                if (node % (2 * rings) == 0)
                    polar_factor(l, abs(m), grid.nodes[node].theta, factor);
                harmonic_jet(factor, m, grid.nodes[node].theta, grid.nodes[node].phi, jet);
                for (int place = 0; place < RP_SHAPE_JET; place++)
                    grid.basis[(node * RP_SHAPE_JET + place) * modes + l * l + l + m] = jet[place];
            }
        }
    return grid;
}

void rp_set_sphere(const rp_surface_grid *grid, double radius, double *shape)
{
    memset(shape, 0, (size_t)grid->mode_count * sizeof *shape);
    shape[0] = radius * sqrt(4.0 * RP_PI);
}

static bool encloses(const rp_surface_grid *grid, const rp_surface_search *search, const double point[3])
{
    const double x = point[0] - search->centre[0], y = point[1] - search->centre[1],
                 z = point[2] - search->centre[2];
    const double theta = atan2(hypot(x, y), z), phi = atan2(y, x);
    double radius = 0.0;
    for (int l = 0; l <= grid->degree; l++)
        for (int m = -l; m <= l; m++)
            radius += search->shape[l * l + l + m] * (m ? sqrt(2.0) : 1.0) *
                      rp_harmonic(0, l, abs(m), theta) * (m < 0 ? sin(-m * phi) : cos(m * phi));
    return radius > rp_distance(point, search->centre);
}

/* Finds the flat-space gradient and Hessian of the level-set function r - h(theta, phi). */
static void differentiate_level_set(const rp_sphere_node *node, const double h[RP_SHAPE_JET],
                                    double gradient[3], rp_tensor *hessian)
{
    const double r = h[RP_H], along[3] = {1.0, -h[RP_H_THETA] / r, -h[RP_H_PHI] / r};
    const double second[3][3] = {{0.0, h[RP_H_THETA], h[RP_H_PHI]},
                                 {h[RP_H_THETA], r - h[RP_H_THETA_THETA], -h[RP_H_THETA_PHI]},
                                 {h[RP_H_PHI], -h[RP_H_THETA_PHI], r - h[RP_H_PHI_PHI]}};
    RP_EACH(i)
        gradient[i] = RP_SUM(a, along[a] * node->frame[a][i]);
    RP_EACH_PAIR(i, j)
        hessian->at[i][j] = hessian->at[j][i] =
            RP_SUM(a, RP_SUM(b, second[a][b] * node->frame[a][i] * node->frame[b][j])) / (r * r);
}

/* Returns the outgoing null expansion, scaled so that its principal part is minus the Laplacian of h. Also
 * sets the node's dA and K_ij n^j dA, unless `values` is NULL. */
static double weighted_expansion(const rp_adm *adm, const rp_sphere_node *node, const double h[RP_SHAPE_JET],
                                 double *values)
{
    const rp_connection connection = rp_connection_of(adm);
    double gradient[3], normal[3];
    rp_tensor hessian;
    differentiate_level_set(node, h, gradient, &hessian);
    RP_EACH(i)
        normal[i] = RP_SUM(j, connection.inverse.at[i][j] * gradient[j]);
    const double length = sqrt(rp_dot3(normal, gradient)), r = h[RP_H];
    RP_EACH(i)
        normal[i] /= length;
    const double expansion = RP_SYMMETRIC_SUM(
        i, j,
        (connection.inverse.at[i][j] - normal[i] * normal[j]) *
            ((hessian.at[i][j] - RP_SUM(k, connection.christoffel[k].at[i][j] * gradient[k])) / length -
             adm->curvature.at[i][j]));
    if (values) {
        values[AREA] = node->weight * sqrt(connection.determinant) * length * r * r;
        RP_EACH(i)
            values[K_NORMAL + i] = values[AREA] * rp_dot3(adm->curvature.at[i], normal);
    }
    return expansion * r * r * sqrt(cbrt(connection.determinant));
}

/* Extrapolates the geometry linearly along `direction`, for the Jacobian's derivative with respect to h. */
static rp_adm moved_outwards(rp_adm adm, const double direction[3], double distance)
{
    RP_EACH(i)
        RP_EACH(j) {
            adm.metric.at[i][j] += distance * RP_SUM(k, direction[k] * adm.d_metric[k].at[i][j]);
            adm.curvature.at[i][j] += distance * RP_SUM(k, direction[k] * adm.d_curvature[k].at[i][j]);
            RP_EACH(l)
                adm.d_metric[l].at[i][j] += distance * RP_SUM(k, direction[k] * adm.dd_metric[k][l].at[i][j]);
        }
    return adm;
}

typedef struct {
    const rp_surface_grid *grid;
    double (*jets)[RP_SHAPE_JET], (*positions)[3], (*values)[NODE_VALUES]; /* [node] */
} trial;

static void evaluate_node(const void *context, int64_t point, const rp_jet jets[RP_Z4C_VARIABLES],
                          double *values)
{
    const trial *surface = context;
    const rp_sphere_node *node = &surface->grid->nodes[point];
    const rp_adm adm = rp_adm_of(jets);
    const double step = 1e-7 * surface->jets[point][RP_H];
    values[RESIDUAL] = weighted_expansion(&adm, node, surface->jets[point], values);
    for (int place = 0; place < RP_SHAPE_JET; place++) {
        double h[RP_SHAPE_JET];
        memcpy(h, surface->jets[point], sizeof h);
        h[place] += step;
        const rp_adm there = moved_outwards(adm, node->frame[0], place == RP_H ? step : 0.0);
        values[SLOPES + place] = (weighted_expansion(&there, node, h, NULL) - values[RESIDUAL]) / step;
    }
}

/* Sums the harmonics for one entry of h's jet at a node. */
static double synthesise(const rp_surface_grid *grid, int node, int place, const double *shape)
{
    const double *basis = grid->basis + (int64_t)(node * RP_SHAPE_JET + place) * grid->mode_count;
    double sum = 0.0;
    for (int mode = 0; mode < grid->mode_count; mode++)
        sum += basis[mode] * shape[mode];
    return sum;
}

/* Returns false if the trial surface encloses the wrong punctures, has h <= 0 or leaves the domain. */
static bool evaluate_surface(const rp_spacetime *self, const rp_surface_search *search, const trial *surface)
{
    const rp_surface_grid *grid = surface->grid;
    bool is_valid = !search->outside || !encloses(grid, search, search->outside);
    for (int i = 0; i < RP_MAX_PUNCTURES; i++)
        is_valid = is_valid && (!search->inside[i] || encloses(grid, search, search->inside[i]));
    for (int node = 0; node < grid->node_count; node++) {
        for (int place = 0; place < RP_SHAPE_JET; place++)
            surface->jets[node][place] = synthesise(grid, node, place, search->shape);
        RP_EACH(axis)
            surface->positions[node][axis] =
                search->centre[axis] + surface->jets[node][RP_H] * grid->nodes[node].frame[0][axis];
        is_valid = is_valid && surface->jets[node][RP_H] > 0.0;
    }
    const rp_samples samples = {grid->node_count, (const double(*)[3])surface->positions, NODE_VALUES,
                                evaluate_node, surface};
    return is_valid && rp_sample_points(self, &samples, surface->values[0]);
}

/* Solves for the damped Newton step. Sets change[0] to NaN if the Jacobian is singular. */
static void find_newton_step(const trial *surface, double radius, double *change)
{
    const rp_surface_grid *grid = surface->grid;
    const int modes = grid->mode_count;
    double *jacobian = rp_allocate((int64_t)modes * modes, sizeof *jacobian), squares = 0.0;
    memset(change, 0, (size_t)modes * sizeof *change);
    for (int node = 0; node < grid->node_count; node++) {
        const double *basis = grid->basis + (int64_t)node * RP_SHAPE_JET * modes,
                     *values = surface->values[node];
        for (int mode = 0; mode < modes; mode++) {
            double response = 0.0;
            for (int place = 0; place < RP_SHAPE_JET; place++)
                response += grid->nodes[node].weight * values[SLOPES + place] * basis[place * modes + mode];
            for (int row = 0; row < modes; row++)
                jacobian[mode * modes + row] += response * basis[row];
            change[mode] -= grid->nodes[node].weight * values[RESIDUAL] * basis[mode];
        }
    }
    for (int mode = 0; mode < modes; mode++)
        squares += change[mode] * change[mode];
    for (int mode = 0; mode < modes; mode++)
        jacobian[mode * modes + mode] += 2.0 * sqrt(squares / (4.0 * RP_PI)) / radius;
    int *pivots = rp_allocate(modes, sizeof *pivots), failure = !isfinite(squares);
    if (!failure)
        dgesv_(&modes, &(int){1}, jacobian, &modes, pivots, change, &modes, &failure);
    change[0] = failure ? NAN : change[0];
    free(pivots);
    free(jacobian);
}

/* Measures the area, radii and spin. S = (1 / 8 pi) integral of K_ij phi^i n^j dA, with the flat-space
 * rotations phi about the centroid. Returns whether the harmonics resolve the surface. */
static bool measure(const trial *surface, rp_horizon *found)
{
    const rp_surface_grid *grid = surface->grid;
    double squares = 0.0;
    *found = (rp_horizon){.least_radius = INFINITY};
    for (int node = 0; node < grid->node_count; node++) {
        found->area += surface->values[node][AREA];
        squares +=
            grid->nodes[node].weight * surface->values[node][RESIDUAL] * surface->values[node][RESIDUAL];
    }
    for (int node = 0; node < grid->node_count; node++)
        RP_EACH(axis)
            found->centroid[axis] +=
                surface->values[node][AREA] / found->area * surface->positions[node][axis];
    for (int node = 0; node < grid->node_count; node++) {
        const double *position = surface->positions[node], radius = rp_distance(position, found->centroid);
        double arm[3], torque[3];
        RP_EACH(axis)
            arm[axis] = position[axis] - found->centroid[axis];
        rp_cross3(arm, &surface->values[node][K_NORMAL], torque);
        RP_EACH(axis)
            found->spin[axis] += torque[axis] / (8.0 * RP_PI);
        found->least_radius = fmin(found->least_radius, radius);
        found->largest_radius = fmax(found->largest_radius, radius);
        found->mean_radius += grid->nodes[node].weight * radius / (4.0 * RP_PI);
    }
    return sqrt(squares / (4.0 * RP_PI)) < max_residual * found->mean_radius;
}

bool rp_find_surface(const rp_spacetime *self, const rp_surface_grid *grid, const rp_surface_search *search,
                     rp_horizon *found)
{
    RP_SCOPED_POOL pool = {0};
    const trial surface = {grid, rp_allocate_in(&pool, grid->node_count, sizeof *surface.jets),
                           rp_allocate_in(&pool, grid->node_count, sizeof *surface.positions),
                           rp_allocate_in(&pool, grid->node_count, sizeof *surface.values)};
    double *change = rp_allocate_in(&pool, grid->mode_count, sizeof *change), largest = 1.0;
    for (int step = 0; step < MOST_STEPS && largest > tolerance && evaluate_surface(self, search, &surface);
         step++) {
        /* One rank solves, since LAPACK's rounding may depend on the number of threads. */
        if (self->run->comm->rank == 0)
            find_newton_step(&surface, search->shape[0] / sqrt(4.0 * RP_PI), change);
        rp_comm_broadcast(self->run->comm, change, (size_t)grid->mode_count * sizeof *change);
        largest = isfinite(change[0]) ? 0.0 : NAN;
        for (int node = 0; node < grid->node_count && !isnan(largest); node++)
            largest = fmax(largest, fabs(synthesise(grid, node, RP_H, change)) / surface.jets[node][RP_H]);
        for (int mode = 0; mode < grid->mode_count; mode++)
            search->shape[mode] += fmin(1.0, 0.25 / largest) * change[mode];
    }
    return largest <= tolerance && measure(&surface, found);
}
