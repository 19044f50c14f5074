/* refinement.c: plans prolongation and restriction as copies of coarse cells and interpolation jobs.
 *
 * Stencils and the order of the passes depend only on the boxes, so patches and jobs change no result. */
#include "rapidity/levels.h"

#include <stdlib.h>
#include <string.h>

enum { LINE = 8 }; /* doubles */

typedef struct {
    bool refines;
    int width, components;
    int64_t room;   /* see level_transfer.h */
    rp_box sources; /* the cells that stencils may read */
    int axes[3];
    rp_transfer_job *jobs;
    int64_t job_count, job_capacity;
    rp_block *blocks; /* the buffers' blocks on all ranks */
    int64_t block_count, block_capacity;
    int64_t points; /* in one component of this rank's buffer */
    int64_t stored; /* doubles in one of this rank's time levels */
} planner;

void rp_lagrange_weights(int width, double x, double weights[3][RP_WIDEST_STENCIL])
{
    for (int i = 0; i < width; i++) {
        double value = 1.0, first = 0.0, second = 0.0, denominator = 1.0;
        for (int other = 0; other < width; other++) {
            if (other == i)
                continue;
            second = second * (x - other) + 2.0 * first;
            first = first * (x - other) + value;
            value *= x - other;
            denominator *= i - other;
        }
        weights[0][i] = value / denominator;
        weights[1][i] = first / denominator;
        weights[2][i] = second / denominator;
    }
}

/* Returns the cells that the stencils of `result` read. Stencils shift inwards at the outer boundary. */
static rp_box source_of(const planner *plan, rp_box result)
{
    const int width = plan->width;
    rp_box source = rp_box_coarsened(rp_box_grown(result, 1 - width % 2));
    for (int axis = 0; axis < 3; axis++) {
        const int64_t lo = (plan->refines ? source.lo[axis] : 2 * result.lo[axis]) - 2;
        const int64_t hi = (plan->refines ? source.hi[axis] : 2 * result.hi[axis]) + 2;
        source.lo[axis] = rp_max(plan->sources.lo[axis], rp_min(lo, plan->sources.hi[axis] - width));
        source.hi[axis] = rp_min(plan->sources.hi[axis], rp_max(hi, plan->sources.lo[axis] + width));
    }
    return source;
}

static bool fits(const rp_transfer_job *job, int64_t room)
{
    int64_t points = (int64_t)job->from_size[0] * job->from_size[1] * job->from_size[2];
    for (int pass = 0; pass < 2 && points <= room; pass++)
        points = points / job->from_size[job->axes[pass]] * job->to_size[job->axes[pass]];
    return points <= room && job->to_size[0] <= RP_LONGEST_TRANSFER_ROW;
}

/* Adds jobs that cover `result`, bisecting it until each part fits the back end's scratch space. */
static void add_jobs(planner *plan, const rp_block *from, const rp_block *to, rp_box result)
{
    const rp_box source = source_of(plan, result);
    rp_transfer_job job = {.from = rp_block_index(from, source.lo), .to = rp_block_index(to, result.lo)};
    int longest = 2;
    for (int axis = 2; axis >= 0; axis--) {
        job.from_stride[axis] = from->stride[axis];
        job.to_stride[axis] = to->stride[axis];
        job.from_size[axis] = (int)(source.hi[axis] - source.lo[axis]);
        job.to_size[axis] = (int)(result.hi[axis] - result.lo[axis]);
        job.first[axis] = (int)(plan->refines ? result.lo[axis] - 2 * source.lo[axis]
                                              : 2 * result.lo[axis] - source.lo[axis]);
        job.axes[axis] = plan->axes[axis];
        longest = job.to_size[axis] > job.to_size[longest] ? axis : longest;
    }
    if (fits(&job, plan->room)) {
        const int64_t stored = rp_box_volume(source) / job.from_size[job.axes[0]] * job.to_size[job.axes[0]];
        job.stored = plan->stored;
        job.stored_stride = rp_divide_up(stored, LINE) * LINE;
        plan->stored += plan->components * job.stored_stride;
        RP_APPEND(plan->jobs, plan->job_count, plan->job_capacity, job);
        return;
    }
    rp_box low = result, high = result;
    low.hi[longest] = high.lo[longest] = result.lo[longest] + job.to_size[longest] / 2;
    add_jobs(plan, from, to, low);
    add_jobs(plan, from, to, high);
}

static const rp_block *add_block(planner *plan, rp_box cells, int owner, int rank)
{
    const int row = (int)(cells.hi[0] - cells.lo[0]), plane = row * (int)(cells.hi[1] - cells.lo[1]);
    plan->blocks = rp_reserve(plan->blocks, &plan->block_capacity, plan->block_count + 1, sizeof(rp_block));
    plan->blocks[plan->block_count] = (rp_block){cells, owner, plan->points, {1, row, plane}};
    plan->points += owner == rank ? rp_box_volume(cells) : 0;
    return &plan->blocks[plan->block_count++];
}

static int64_t room_of(const rp_device *device)
{
    return device->is_host ? RP_CPU_TRANSFER_ROOM : RP_GPU_TRANSFER_ROOM;
}

/* Turns the plan into a coupling, and frees the plan. One allocation holds the buffer and time levels. */
static rp_coupling coupling_of(const rp_level_fields *fields, planner *plan, const rp_level *coarse,
                               const rp_level *fine, int time_levels)
{
    rp_device *device = fields->device;
    /* Odd numbers of cache lines put the arrays in different cache sets. */
    const int64_t stride = (rp_divide_up(plan->points, LINE) | 1) * LINE, time_stride = plan->stored | LINE;
    const int64_t buffer_size = stride * fields->count + RP_FIELD_MARGIN;
    rp_moves moves = {.rank = fine->rank};
    for (int64_t i = 0; i < plan->block_count; i++)
        if (plan->refines)
            rp_route_level(&moves, fields, coarse, &plan->blocks[i], stride);
        else
            rp_route_into_level(&moves, fields, coarse, &plan->blocks[i], stride);
    double *buffer =
        device->allocate(device, (size_t)(buffer_size + time_levels * time_stride) * sizeof(double));
    rp_coupling coupling = {
        device,
        rp_exchange_of_moves(fields->comm, device, &moves, false),
        buffer,
        {.jobs = rp_copy_to_device(device, plan->jobs, plan->job_count, sizeof *plan->jobs),
         .job_count = (int)plan->job_count,
         .components = fields->count,
         .width = plan->width,
         .stored = buffer + buffer_size,
         .from_component_stride = plan->refines ? stride : fine->component_stride,
         .to_component_stride = plan->refines ? fine->component_stride : stride,
         .time_stride = time_stride}};
    for (int row = 0; row < RP_LENGTH(coupling.transfer.weights); row++) {
        double weights[3][RP_WIDEST_STENCIL] = {{0.0}};
        rp_lagrange_weights(plan->width, plan->refines ? 0.5 * row - 0.25 : row + 0.5, weights);
        memcpy(coupling.transfer.weights[row], weights[0], sizeof weights[0]);
    }
    free(plan->jobs);
    free(plan->blocks);
    return coupling;
}

/* Returns the cells within `margin` of a box that neither `known` nor its images cover. */
static rp_boxes unknown_cells(const rp_level *fine, const rp_level_box *box, const rp_level *known,
                              int margin)
{
    const rp_box wanted =
        rp_box_intersection(rp_box_grown(box->cells, margin), rp_domain_cells(&fine->space));
    rp_boxes regions = {0};
    rp_boxes_add(&regions, wanted);
    rp_images images = {0};
    rp_find_images(&fine->space, wanted, &images);
    for (int64_t image = 0; known && image < images.count; image++)
        for (int other = 0; other < known->plan.box_count; other++)
            rp_boxes_subtract(&regions, rp_box_image(known->boxes[other].cells, images.items[image]));
    free(images.items);
    rp_boxes_join(&regions); /* fewer regions read fewer margins of coarse cells */
    return regions;
}

/* The pass along a region's thinnest axis comes first, which leaves the least work for the others. */
static void order_passes(rp_box region, int axes[3])
{
    int thinnest = 0;
    for (int axis = 1; axis < 3; axis++)
        if (region.hi[axis] - region.lo[axis] < region.hi[thinnest] - region.lo[thinnest])
            thinnest = axis;
    axes[0] = thinnest;
    axes[1] = thinnest == 2 ? 1 : 2;
    axes[2] = thinnest == 0 ? 1 : 0;
}

rp_coupling rp_prolongation(const rp_level_fields *fields, const rp_level *coarse, const rp_level *fine,
                            const rp_level *known, int margin, int time_levels)
{
    /* Sixth-order differences need 6-point prolongation, or refinement boundaries dominate the error. */
    planner plan = {.refines = true,
                    .width = fine->ghosts > 3 ? 6 : 5,
                    .components = fields->count,
                    .room = room_of(fields->device),
                    .sources = rp_domain_cells(&coarse->space)};
    for (const rp_level_box *box = fine->boxes; box < fine->boxes + fine->plan.box_count; box++) {
        const rp_boxes regions = unknown_cells(fine, box, known, margin);
        for (int64_t region = 0; region < regions.count; region++) {
            order_passes(regions.items[region], plan.axes);
            for (int64_t id = 0; id < rp_patch_count(&box->mesh->grid); id++) {
                const rp_block patch = rp_block_grown(fine->patches[box->first_patch + id], margin);
                const rp_box result = rp_box_intersection(regions.items[region], patch.box);
                if (rp_box_volume(result) == 0)
                    continue;
                const rp_block *source = add_block(&plan, source_of(&plan, result), patch.rank, fine->rank);
                if (patch.rank == fine->rank)
                    add_jobs(&plan, source, &patch, result);
            }
        }
        free(regions.items);
    }
    return coupling_of(fields, &plan, coarse, fine, time_levels);
}

void rp_store_coarse_stage(const rp_coupling *prolongation, int time_level, const double *coarse)
{
    rp_exchange_run(prolongation->exchange, prolongation->buffer, coarse);
    rp_level_transfer op = prolongation->transfer;
    op.kind = RP_STORE_COARSE;
    op.from = prolongation->buffer;
    op.stored += time_level * op.time_stride;
    prolongation->device->transfer_level(&op);
}

void rp_prolong(const rp_coupling *prolongation, const double *mix, double *fine)
{
    rp_level_transfer op = prolongation->transfer;
    op.kind = RP_PROLONG;
    op.to = fine;
    op.time_levels = 1;
    for (int n = 1; mix && n < RP_TIME_LEVELS; n++) {
        op.mix[n - 1] = mix[n - 1];
        op.time_levels = mix[n - 1] != 0.0 ? n + 1 : op.time_levels;
    }
    prolongation->device->transfer_level(&op);
}

/* Shrinks a box by one coarse cell at each refinement boundary, where the stencil would leave the level. */
static rp_box restricted_cells(const rp_space *space, rp_box extent)
{
    for (int axis = 0; axis < 3; axis++) {
        const bool wraps = space->periodic[axis],
                   spans = extent.hi[axis] - extent.lo[axis] == space->cells[axis];
        extent.lo[axis] += spans || (!wraps && extent.lo[axis] == 0) ? 0 : 2;
        extent.hi[axis] -= spans || (!wraps && extent.hi[axis] == space->cells[axis]) ? 0 : 2;
    }
    return extent;
}

rp_coupling rp_restriction(const rp_level_fields *fields, const rp_level *coarse, const rp_level *fine)
{
    planner plan = {.width = RP_WIDEST_STENCIL,
                    .components = fields->count,
                    .room = room_of(fields->device),
                    .sources = rp_domain_cells(&fine->space),
                    .axes = {2, 1, 0}};
    for (int box = 0; box < fine->plan.box_count; box++) {
        const rp_box inner = restricted_cells(&fine->space, fine->plan.boxes[box].extent);
        for (int64_t id = 0; id < rp_patch_count(&fine->boxes[box].mesh->grid); id++) {
            const rp_block *patch = &fine->patches[fine->boxes[box].first_patch + id];
            const rp_box result = rp_box_coarsened(rp_box_intersection(patch->box, inner));
            if (rp_box_volume(result) == 0)
                continue;
            const rp_block *buffer = add_block(&plan, result, patch->rank, fine->rank);
            if (patch->rank == fine->rank)
                add_jobs(&plan, patch, buffer, result);
        }
    }
    return coupling_of(fields, &plan, coarse, fine, 0);
}

void rp_restrict(const rp_coupling *restriction, double *coarse, const double *fine)
{
    rp_level_transfer op = restriction->transfer;
    op.kind = RP_RESTRICT;
    op.from = fine;
    op.to = restriction->buffer;
    restriction->device->transfer_level(&op);
    rp_exchange_run(restriction->exchange, coarse, restriction->buffer);
}

void rp_coupling_release(rp_coupling *coupling)
{
    if (!coupling->device)
        return;
    rp_exchange_destroy(coupling->exchange);
    coupling->device->release(coupling->device, coupling->buffer);
    coupling->device->release(coupling->device, (void *)coupling->transfer.jobs);
    *coupling = (rp_coupling){0};
}
