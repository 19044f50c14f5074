/* slabs.c: cutting an array into slabs, and transposing it between the ranks. */
#include "rapidity/slabs.h"

#include <stdlib.h>

/* Components lie an odd number of cache lines apart, so that they fall into different sets of the cache. */
enum { DOUBLES_PER_LINE = 8 };

static rp_box slab_of(rp_box box, int axis, int holder, int holders, int64_t unit)
{
    const int64_t first = box.lo[axis], units = rp_divide_up(box.hi[axis] - first, unit);
    box.lo[axis] = first + unit * (units * holder / holders);
    box.hi[axis] = rp_min(box.hi[axis], first + unit * (units * (holder + 1) / holders));
    return box;
}

static rp_block dense_block(rp_box box, int rank, int64_t row)
{
    const int64_t plane = row * (box.hi[1] - box.lo[1]);
    if (plane > INT32_MAX)
        rp_die(
            "a plane of the global transform has too many points for one rank. Use fewer cells across it.");
    return (rp_block){box, rank, 0, {1, (int)row, (int)plane}};
}

static int64_t length_of(const rp_block *block)
{
    return block->stride[2] * (block->box.hi[2] - block->box.lo[2]);
}

/* The array once all but its last axis are transformed, in doubles. */
typedef struct {
    rp_box doubles;
    int last;
    int64_t width; /* doubles in an entry: 2 for complex modes */
    int holders;
} partial_transform;

/* Returns the multiple in which the array is cut. Doubles must stay in the same pairs on any number of ranks:
 * as complex numbers, or as two real lines that a back end transforms together. */
static int64_t unit_across(const partial_transform *array)
{
    return array->last == 1 || (array->last == 2 && array->doubles.hi[0] % 2) ? 2 : 1;
}

static rp_block slab_block(const partial_transform *array, bool is_transposed, int holder)
{
    const int axis = is_transposed ? (int)rp_max(array->last - 1, 0) : array->last;
    const rp_box box =
        slab_of(array->doubles, axis, holder, array->holders, is_transposed ? unit_across(array) : 1);
    return dense_block(box, holder, box.hi[0] - box.lo[0]);
}

static rp_exchange *plan_transposition(const rp_comm *comm, rp_device *device, const partial_transform *array,
                                       bool forward)
{
    rp_moves moves = {.rank = comm->rank};
    for (int other = 0; comm->rank < array->holders && other < array->holders; other++)
        for (int sends = 0; sends < (other == comm->rank ? 1 : 2); sends++) {
            const rp_block from = slab_block(array, !forward, sends ? comm->rank : other);
            const rp_block to = slab_block(array, forward, sends ? other : comm->rank);
            rp_route_between(&moves, &from, &to);
        }
    return rp_exchange_of_moves(comm, device, &moves, false);
}

static rp_transform *plan_axes(const rp_device *device, int dims, rp_box box, const rp_basis *bases,
                               int first_axis, int end_axis)
{
    rp_transform_spec spec = {
        .count = 1, .dims = dims, .first_axis = first_axis, .end_axis = end_axis, .is_fourier = !bases};
    for (int axis = 0; axis < 3; axis++) {
        spec.size[axis] = box.hi[axis] - box.lo[axis];
        spec.bases[axis] = bases && axis < end_axis ? bases[axis] : (rp_basis){0};
    }
    return device->spectral->plan(&spec);
}

static void hold_slab(rp_slabs *slabs, const partial_transform *array, const rp_basis *bases, int rank)
{
    const rp_block modes = slab_block(array, true, rank);
    const int64_t lines =
        rp_divide_up(rp_max(length_of(&modes), length_of(&slabs->blocks[rank])), DOUBLES_PER_LINE);
    slabs->component_stride = (lines | 1) * DOUBLES_PER_LINE;
    slabs->entries = modes.box;
    slabs->entries.lo[0] /= array->width;
    slabs->entries.hi[0] /= array->width;
    slabs->across = plan_axes(slabs->device, array->last + 1, slabs->blocks[rank].box, bases, 0,
                              array->last + (array->holders == 1));
    if (array->holders > 1)
        slabs->along =
            plan_axes(slabs->device, array->last + 1, slabs->entries, bases, array->last, array->last + 1);
}

rp_slabs *rp_slabs_create(const rp_comm *comm, rp_device *device, int dims, rp_box box, const rp_basis *bases,
                          int components)
{
    const int64_t row = bases ? box.hi[0] - box.lo[0] : rp_padded_row(box.hi[0] - box.lo[0]);
    partial_transform array = {.doubles.hi = {row, box.hi[1] - box.lo[1], box.hi[2] - box.lo[2]},
                               .last = dims - 1,
                               .width = bases ? 1 : 2,
                               .holders = 1};
    if (dims > 1)
        array.holders =
            (int)rp_min(comm->size, rp_min(array.doubles.hi[dims - 1],
                                           rp_divide_up(array.doubles.hi[dims - 2], unit_across(&array))));
    rp_slabs *slabs = rp_allocate(1, sizeof *slabs);
    *slabs = (rp_slabs){device, array.holders, .blocks = rp_allocate(array.holders, sizeof(rp_block))};
    for (int holder = 0; holder < array.holders; holder++)
        slabs->blocks[holder] = dense_block(slab_of(box, dims - 1, holder, array.holders, 1), holder, row);
    if (comm->rank < array.holders)
        hold_slab(slabs, &array, bases, comm->rank);
    const size_t bytes = (size_t)(components * slabs->component_stride) * sizeof(double);
    slabs->points = slabs->modes = device->allocate(device, bytes);
    if (array.holders > 1) {
        slabs->modes = device->allocate(device, bytes);
        slabs->to_modes = plan_transposition(comm, device, &array, true);
        slabs->to_points = plan_transposition(comm, device, &array, false);
    }
    return slabs;
}

void rp_slabs_destroy(rp_slabs *slabs)
{
    if (!slabs)
        return;
    rp_device *device = slabs->device;
    device->spectral->destroy(slabs->across);
    device->spectral->destroy(slabs->along);
    rp_exchange_destroy(slabs->to_modes);
    rp_exchange_destroy(slabs->to_points);
    device->release(device, slabs->modes == slabs->points ? NULL : slabs->modes);
    device->release(device, slabs->points);
    free(slabs->blocks);
    free(slabs);
}

void rp_slabs_transform(const rp_slabs *slabs, bool forward, int first_component, int count)
{
    if (!slabs->across)
        return;
    const rp_spectral_kernels *kernels = slabs->device->spectral;
    const int64_t stride = slabs->component_stride;
    double *from = (forward ? slabs->points : slabs->modes) + first_component * stride;
    double *to = (forward ? slabs->modes : slabs->points) + first_component * stride;
    kernels->run(forward || !slabs->along ? slabs->across : slabs->along, forward, from, count, stride);
    if (!slabs->along)
        return;
    for (int c = 0; c < count; c++)
        rp_exchange_run(forward ? slabs->to_modes : slabs->to_points, to + c * stride, from + c * stride);
    kernels->run(forward ? slabs->along : slabs->across, forward, to, count, stride);
}
