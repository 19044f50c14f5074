/* poisson.c: direct solves of Poisson's equation, on the device.
 *
 * Between walls and along periodic axes, sines, cosines and Hartley's modes make the second differences
 * diagonal. In free space the potential is a convolution with the Green function, on a periodic grid of twice
 * the size (Hockney and Eastwood, Computer Simulation Using Particles, 1988). */
#include "poisson.h"

#include "rapidity/physics/pic/block_ops.h"
#include "rapidity/slabs.h"

#include <stdlib.h>
#include <string.h>

/* The error that the iteration for mixed derivatives leaves, and its limit for beams at the speed of
 * light. */
static const double tolerance = 1e-12, most_iterations = 1e4;

struct rp_poisson {
    const rp_plasma *plasma;
    rp_symmetry symmetry;
    int beyond[3][2]; /* cells from each face to the wall that has its parity */
    bool is_free;
    rp_basis bases[3];
    rp_slabs *slabs;
    rp_exchange *to_slabs, *from_slabs, *ghosts;
    rp_block_op op; /* over this rank's modes */
    /* In free space the slabs' second component holds the modes of the Green function for these cells. */
    rp_exchange *green_to_slabs;
    double green_sides[3];
};

/* An odd parity is a fixed value, and an even one a zero gradient. WarpX's choices are those for B. */
static rp_symmetry symmetry_of(const rp_plasma_config *config, int component)
{
    rp_symmetry symmetry = rp_field_symmetry(config, component);
    for (int face = 0; component == RP_G && face < 2 * config->grid.dims; face++) {
        const rp_face kind = config->faces[face / 2][face % 2];
        symmetry.parity[face / 2][face % 2] = kind == RP_FACE_PERIODIC                      ? 0
                                              : kind == RP_FACE_PMC || kind == RP_FACE_NONE ? 1
                                                                                            : -1;
    }
    return symmetry;
}

/* Chooses the transform along an axis, and sets the points of the unknowns along it. */
static rp_basis basis_along(const rp_poisson *poisson, int axis, rp_box *points)
{
    const rp_grid *grid = &poisson->plasma->level.mesh->grid;
    const int *parity = poisson->symmetry.parity[axis];
    rp_basis basis = {.is_periodic = true, .cells = (poisson->is_free ? 2 : 1) * grid->cells[axis]};
    if (poisson->is_free) {
        points->lo[axis] =
            -rp_min(rp_min(grid->pad[axis][0], RP_FREE_SPACE_CELLS), (grid->cells[axis] - 1) / 2);
    } else if (!grid->periodic[axis]) {
        basis.is_periodic = false;
        basis.cells += poisson->beyond[axis][0] + poisson->beyond[axis][1];
        basis.is_sine = parity[0] < 0;
        basis.first_point = poisson->symmetry.staggered ? 0.5 : basis.is_sine;
        basis.first_mode = parity[0] != parity[1] ? 0.5 : basis.is_sine;
        points->lo[axis] = (int64_t)basis.first_point - poisson->beyond[axis][0];
    }
    points->hi[axis] = points->lo[axis] + rp_basis_size(basis);
    return basis;
}

/* The eigenvalues of minus the second difference, for this rank's modes. */
static double *tabulate_axis(const rp_poisson *poisson, int axis)
{
    const rp_basis *basis = &poisson->bases[axis];
    const int64_t first = poisson->slabs->entries.lo[axis], count = poisson->slabs->entries.hi[axis] - first;
    RP_SCOPED double *table = rp_allocate(count, sizeof *table);
    for (int64_t i = 0; axis < poisson->op.dims && i < count; i++) {
        const double sine = sin(RP_PI * ((double)(first + i) + basis->first_mode) / (double)basis->cells /
                                (basis->is_periodic ? 1.0 : 2.0));
        table[i] = 4.0 * sine * sine;
    }
    return rp_copy_to_device(poisson->plasma->run->device, table, count, sizeof *table);
}

static void describe_modes(rp_poisson *poisson)
{
    const rp_slabs *slabs = poisson->slabs;
    rp_block_op *op = &poisson->op;
    *op = (rp_block_op){.kind = poisson->is_free ? RP_BLOCK_MULTIPLY : RP_BLOCK_INVERT,
                        .dims = poisson->plasma->level.mesh->grid.dims,
                        .fields = slabs->modes,
                        .factors = slabs->modes + slabs->component_stride,
                        .scale = 1.0};
    for (int axis = 0; axis < 3; axis++) {
        op->size[axis] = (int)(slabs->entries.hi[axis] - slabs->entries.lo[axis]);
        op->stride[axis] = axis ? op->stride[axis - 1] * op->size[axis - 1] : 1;
        op->axes[axis] = tabulate_axis(poisson, axis);
        if (axis < op->dims)
            op->scale /= (double)poisson->bases[axis].cells * (poisson->bases[axis].is_periodic ? 1.0 : 2.0);
    }
}

/* The Green function is even about 0, and so about the far wall; its array starts at the separation 0. */
static rp_exchange *route_green_function(const rp_poisson *poisson, rp_box points)
{
    const rp_plasma *plasma = poisson->plasma;
    const rp_route route = {plasma->level.mesh,
                            {.parity = {{1, 1}, {1, 1}, {1, 1}}},
                            .in_blocks = poisson->slabs->component_stride};
    rp_moves moves = {.rank = plasma->level.mesh->rank};
    for (int holder = 0; holder < poisson->slabs->holders; holder++) {
        rp_block block = poisson->slabs->blocks[holder];
        for (int axis = 0; axis < 3; axis++) {
            block.box.lo[axis] -= points.lo[axis];
            block.box.hi[axis] -= points.lo[axis];
        }
        rp_route_to_block(&moves, &route, rp_unbounded_box(), &block);
    }
    return rp_exchange_of_moves(plasma->run->comm, plasma->run->device, &moves, false);
}

static void plan_routes(rp_poisson *poisson, rp_box points)
{
    const rp_plasma *plasma = poisson->plasma;
    const rp_run *run = plasma->run;
    const rp_route route = {plasma->level.mesh, .symmetry.staggered = poisson->symmetry.staggered};
    rp_box solved = points;
    for (int axis = 0; poisson->is_free && axis < plasma->level.mesh->grid.dims; axis++)
        solved.hi[axis] = plasma->level.mesh->grid.cells[axis] + 1 - points.lo[axis];
    rp_moves there = {.rank = run->comm->rank}, back = there;
    for (int holder = 0; holder < poisson->slabs->holders; holder++) {
        rp_route_to_block(&there, &route, solved, &poisson->slabs->blocks[holder]);
        rp_route_from_block(&back, &route, &poisson->slabs->blocks[holder], solved);
    }
    poisson->to_slabs = rp_exchange_of_moves(run->comm, run->device, &there, false);
    poisson->from_slabs = rp_exchange_of_moves(run->comm, run->device, &back, false);
    const int order = plasma->config->order;
    rp_halo halo = {1, {poisson->symmetry}, .below = (int)rp_max(1, order / 2), .above = (order + 1) / 2};
    for (int face = 0; face < 6; face++)
        if (poisson->beyond[face / 2][face % 2])
            halo.components[0].parity[face / 2][face % 2] = 0;
    poisson->ghosts = rp_exchange_of(plasma, halo);
    if (poisson->is_free)
        poisson->green_to_slabs = route_green_function(poisson, points);
}

static rp_poisson *create_from(const rp_poisson *outline)
{
    const rp_plasma *plasma = outline->plasma;
    const rp_plasma_config *config = plasma->config;
    rp_poisson *poisson = rp_allocate(1, sizeof *poisson);
    *poisson = *outline;
    rp_box points = {.hi = {1, 1, 1}};
    for (int axis = 0; axis < config->grid.dims; axis++)
        poisson->bases[axis] = basis_along(poisson, axis, &points);
    poisson->slabs = rp_slabs_create(plasma->run->comm, plasma->run->device, config->grid.dims, points,
                                     poisson->bases, poisson->is_free ? 2 : 1);
    describe_modes(poisson);
    plan_routes(poisson, points);
    return poisson;
}

rp_poisson *rp_poisson_create(const rp_plasma *plasma, int component)
{
    return create_from(&(rp_poisson){plasma, symmetry_of(plasma->config, component),
                                     .is_free = plasma->config->is_in_free_space && component == RP_F});
}

rp_poisson *rp_poisson_create_between(const rp_plasma *plasma, const rp_poisson_walls *walls)
{
    rp_poisson outline = {.plasma = plasma};
    memcpy(outline.symmetry.parity, walls->parity, sizeof walls->parity);
    memcpy(outline.beyond, walls->beyond, sizeof walls->beyond);
    return create_from(&outline);
}

void rp_poisson_destroy(rp_poisson *poisson)
{
    if (!poisson)
        return;
    rp_device *device = poisson->plasma->run->device;
    for (int axis = 0; axis < 3; axis++)
        device->release(device, (void *)poisson->op.axes[axis]);
    rp_exchange_destroy(poisson->to_slabs);
    rp_exchange_destroy(poisson->from_slabs);
    rp_exchange_destroy(poisson->ghosts);
    rp_exchange_destroy(poisson->green_to_slabs);
    rp_slabs_destroy(poisson->slabs);
    free(poisson);
}

/* Samples the Green function's antiderivative at the low corner of the cell around each point and one ghost
 * above. */
static void sample_primitive(const rp_plasma *plasma, const double sides[3], double *primitive)
{
    const rp_mesh *mesh = plasma->level.mesh;
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const rp_box box = rp_patch_box(&mesh->grid, mesh->patches[patch]);
        rp_block_op op = {.kind = RP_BLOCK_GREEN, .dims = mesh->grid.dims};
        op.fields = primitive + rp_field_index(&mesh->layout, patch, 0, 0, 0);
        for (int axis = 0; axis < 3; axis++) {
            op.size[axis] = (int)(box.hi[axis] - box.lo[axis]) + (axis < op.dims ? 1 : 0);
            op.stride[axis] = mesh->layout.stride[axis];
            op.corner[axis] = (double)box.lo[axis] - 0.5;
            op.coefficient[axis] = sides[axis];
        }
        plasma->run->device->spectral->apply(&op);
    }
}

/* The integrated Green function is the potential of an evenly charged cell. A moving cell is longer in its
 * own frame, so the function changes with the velocity. */
static void update_green_function(rp_poisson *poisson, const double diagonal[3])
{
    const rp_plasma *plasma = poisson->plasma;
    const int dims = plasma->level.mesh->grid.dims, *stride = plasma->level.mesh->layout.stride;
    bool is_known = true;
    for (int axis = 0; axis < dims; axis++) {
        const double side = 1.0 / sqrt(diagonal[axis]);
        is_known = is_known && side == poisson->green_sides[axis];
        poisson->green_sides[axis] = side;
    }
    if (is_known)
        return;
    double *primitive = rp_field_allocate(plasma, 2), *green = rp_component_of(plasma, primitive, 1);
    sample_primitive(plasma, poisson->green_sides, primitive);
    const rp_box corners = {.hi = {2, dims > 1 ? 2 : 1, dims > 2 ? 2 : 1}};
    rp_stencil stencil = {0};
    RP_EACH_POINT(corner, corners)
        rp_add_tap(&stencil, primitive + corner[0] + corner[1] * stride[1] + corner[2] * stride[2],
                   (dims - corner[0] - corner[1] - corner[2]) % 2 ? -1.0 : 1.0);
    rp_apply_stencil(plasma, &stencil, green, (rp_margin){0});
    rp_exchange_run(poisson->green_to_slabs, poisson->slabs->points, green);
    rp_slabs_transform(poisson->slabs, true, 1, 1);
    plasma->run->device->release(plasma->run->device, primitive);
}

static void solve_directly(const rp_poisson *poisson, const double diagonal[3], double scale,
                           const double *source, double *potential)
{
    rp_block_op op = poisson->op;
    op.scale *= scale;
    memcpy(op.coefficient, diagonal, sizeof op.coefficient);
    rp_exchange_run(poisson->to_slabs, poisson->slabs->points, source);
    rp_slabs_transform(poisson->slabs, true, 0, 1);
    poisson->plasma->run->device->spectral->apply(&op);
    rp_slabs_transform(poisson->slabs, false, 0, 1);
    rp_exchange_run(poisson->from_slabs, potential, poisson->slabs->points);
    rp_exchange_run(poisson->ghosts, potential, potential);
}

/* The size of the mixed derivatives relative to the others, which is below 1. It is the root s of sum b^2 /
 * (s + b^2) = 1, with b = gamma beta along each axis. */
static double mixed_share(int dims, const double speeds[3])
{
    double low = 0.0, high = 1.0;
    for (int turn = 0; turn < 60; turn++) {
        const double share = 0.5 * (low + high);
        double sum = 0.0;
        for (int axis = 0; axis < dims && axis < 3; axis++)
            sum += speeds[axis] * speeds[axis] /
                   (share * (1.0 - speeds[axis] * speeds[axis]) + speeds[axis] * speeds[axis]);
        if (sum > 1.0 + 1e-15)
            low = share;
        else
            high = share;
    }
    return low;
}

static void add_mixed_derivatives(rp_stencil *stencil, const rp_plasma *plasma, const double speeds[3],
                                  double *potential)
{
    for (int a = 0; a < plasma->level.mesh->grid.dims; a++)
        for (int b = 0; b < a; b++)
            for (int64_t side = -1; side <= 1; side += 2)
                rp_add_derivative(stencil, plasma,
                                  (rp_component){potential + side * plasma->level.mesh->layout.stride[b], 0},
                                  0, a, -(double)side * speeds[a] * speeds[b] * plasma->model.courant[b]);
}

/* Moves the mixed derivatives to the source, in Chebyshev's iteration (Golub and Varga, Numer. Math. 3, 147,
 * 1961). The potential starts as the solution without them. */
static void iterate(const rp_poisson *poisson, const double speeds[3], const double diagonal[3], double scale,
                    const double *source, double *potential)
{
    const rp_plasma *plasma = poisson->plasma;
    const double share = mixed_share(plasma->level.mesh->grid.dims, speeds);
    if (share <= tolerance)
        return;
    const double rate = share / (1.0 + sqrt(1.0 - share * share));
    const int iterations = (int)fmin(ceil(log(0.5 * tolerance) / log(rate)), most_iterations);
    double *storage = rp_field_allocate(plasma, 2), *work = rp_component_of(plasma, storage, 1);
    double *now = potential, *before = storage, weight = 2.0;
    for (int turn = 0; turn < iterations + iterations % 2; turn++) {
        rp_stencil of_source = {{{source, scale}}, 1};
        add_mixed_derivatives(&of_source, plasma, speeds, now);
        rp_apply_stencil(plasma, &of_source, work, (rp_margin){0});
        solve_directly(poisson, diagonal, 1.0, work, work);
        weight = 1.0 / (1.0 - 0.25 * share * share * weight);
        rp_apply_stencil(plasma, &(rp_stencil){{{before, 1.0 - weight}, {work, weight}}, 2}, before,
                         rp_even_margin(plasma, 1, 1));
        double *next = before;
        before = now;
        now = next;
    }
    rp_exchange_run(poisson->ghosts, potential, potential);
    plasma->run->device->release(plasma->run->device, storage);
}

/* As in WarpX, free space has no mixed derivatives. */
void rp_poisson_solve(rp_poisson *poisson, const double beta[3], double scale, const double *source,
                      double *potential)
{
    const rp_plasma *plasma = poisson->plasma;
    const double fastest = nextafter(1.0, 0.0);
    double speeds[3] = {0.0, 0.0, 0.0}, diagonal[3] = {0.0, 0.0, 0.0};
    for (int axis = 0; axis < plasma->level.mesh->grid.dims; axis++) {
        speeds[axis] =
            fmax(fmin(beta[rp_component_along(plasma->level.mesh->grid.dims, axis)], fastest), -fastest);
        diagonal[axis] = (1.0 - speeds[axis]) * (1.0 + speeds[axis]) * plasma->model.courant[axis] *
                         plasma->model.courant[axis];
    }
    if (poisson->is_free)
        update_green_function(poisson, diagonal);
    solve_directly(poisson, diagonal, scale, source, potential);
    if (!poisson->is_free && rp_length_of(speeds) > 0.0)
        iterate(poisson, speeds, diagonal, scale, source, potential);
}
