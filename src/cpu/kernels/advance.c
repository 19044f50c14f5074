/* advance.c: one step of one tile, for the precision, dimension and shape order that the build names. */
#include "charge.h"
#include "flush.h"
#include "push.h"
#include "rest.h"
#include "sort.h"
#include "visit.h"

/* The work space of one thread. */
typedef struct {
    tile_job job;
    const rp_tile *next_tile;
    const rp_pic_step *input;
    deposit_rule rule;
    prefetch_plan prefetch;
    field_window window;
    block_batch batches[2];
    gathered_fields gathered[BATCH];
    track paths[BATCH];
    tile_current current;
    tile_charge charge;
    field_buffers fields;
} tile_step;

static void gather_and_push(tile_step *step, const block_batch *batch, const block_batch *next)
{
    const rp_pic *pic = step->job.pic;
    for (int b = 0; step->input->skips_push && b < batch->count; b++)
        prefetch_block(next, b, 0);
    if (step->input->skips_push)
        return;
    gather_fields(pic, step->job.tile, &step->window, step->input->time, true, batch, next, step->gathered);
    push_momenta(pic, batch, step->gathered);
}

/* Moves a batch of the rows' particles. Those that leave their bins get no current here, and deposit later as
 * movers. */
STAGE leaving_lanes move_rows(tile_step *step, const block_batch *batch)
{
    const rp_pic_model *model = step->job.pic->model;
    leaving_lanes leaving = {{0}};
    for (int b = 0; b < batch->count; b++) {
        track *path = &step->paths[b];
        move_block(model, batch, b, path);
        rp_mask staying = batch->live[b];
        RP_UNROLLED(axis, DIMS)
            staying &= is_fraction(path->to[axis]);
        if (step->job.bounds.evicts)
            RP_UNROLLED(axis, DIMS)
                staying &= is_within_bounds(&step->job.bounds, axis, bin_coordinates(batch->bins[b], axis),
                                            path->to[axis]);
        path->current = rp_select(staying, path->current, rp_splat(0.0));
        leaving.bits[b * RP_LANES / 64] |= (uint64_t)rp_mask_bits(batch->live[b] & ~staying)
                                           << b * RP_LANES % 64;
    }
    return leaving;
}

/* A list is advanced from its end. Returns the first particle of the batch that ends at `end`. */
RP_HD int64_t batch_before(int64_t end)
{
    return rp_max(rp_divide_up(end, RP_LANES) * RP_LANES - LIST_BATCH, 0);
}

/* Aims at what is advanced first in a tile's lists from `species` on. Returns false if they are empty. */
static bool aim_at_lists(const rp_pic *pic, const rp_tile *tile, int species, block_batch *next)
{
    for (; species < pic->model->species_count; species++) {
        const rp_particle_list *list = &tile->particles[species].overflow;
        if (list->count) {
            aim_at_list(list, pic->stored_attributes[species] + 1, batch_before(list->count), next);
            return true;
        }
    }
    return false;
}

/* Aims at this tile's lists from `species` on, or else at the next tile's rows, or else at its lists. */
static void aim_ahead(const tile_step *step, int species, block_batch *next)
{
    const rp_pic *pic = step->job.pic;
    if (aim_at_lists(pic, step->job.tile, species, next))
        return;
    for (int index = 0; index < pic->model->species_count; index++)
        if (step->next_tile->particles[index].binned) {
            aim_at(step->next_tile->particles[index].blocks, pic->stored_attributes[index], next);
            return;
        }
    aim_at_lists(pic, step->next_tile, 0, next);
}

static void advance_rows(tile_step *step)
{
    const tile_job *job = &step->job;
    block_batch *batch = &step->batches[0], *next = &step->batches[1];
    row_cursor cursor = start_of_rows(job->pic, job->tile, step->input->shift ? ALL_SPECIES : PUSHED_SPECIES);
    take_from_rows(&cursor, batch);
    while (batch->count) {
        take_from_rows(&cursor, next);
        if (next->count == 0) {
            aim_ahead(step, 0, next);
            prefetch_beyond(batch, next, LIST_BATCH / RP_LANES);
        }
        gather_and_push(step, batch, next);
        const leaving_lanes leaving = move_rows(step, batch);
        take_movers(job, batch, step->paths, &leaving);
        if (step->input->current)
            deposit_rows(&step->current, step->rule, batch, next, step->paths);
        else
            prefetch_rest(batch, next);
        finish_prefetch_batch(&step->prefetch, batch->count);
        block_batch *done = batch;
        batch = next;
        next = done;
    }
}

STAGE void move_list(const rp_pic_model *model, const block_batch *batch, track *paths)
{
    for (int b = 0; b < batch->count; b++)
        move_block(model, batch, b, &paths[b]);
}

/* Pushes, moves, deposits and places a species' overflow list. */
static void advance_overflow(tile_step *step, int species)
{
    const tile_job *job = &step->job;
    const rp_pic *pic = job->pic;
    const int attributes = pic->stored_attributes[species];
    block_batch *batch = &step->batches[0], *next = &step->batches[1];
    rp_particle_list rest = job->tile->particles[species].overflow;
    for (; rest.count; rest.count = batch_before(rest.count)) {
        const int64_t first = batch_before(rest.count);
        take_from_list(&rest, species, attributes, attributes + 1, first, batch);
        if (first)
            aim_at_list(&rest, attributes + 1, batch_before(first), next);
        else
            aim_ahead(step, species + 1, next);
        prefetch_beyond(batch, next, LIST_BATCH / RP_LANES);
        gather_and_push(step, batch, next);
        move_list(pic->model, batch, step->paths);
        if (rp_deposits_in_step(&pic->model->species[species]))
            deposit_list(&step->current, step->rule, batch, next, step->paths);
        else
            prefetch_rest(batch, next);
        finish_prefetch_batch(&step->prefetch, batch->count);
        place_batch(job, batch, first);
    }
}

static void deposit_movers(tile_step *step, int species)
{
    const int attributes = step->job.pic->stored_attributes[species];
    const rp_particle_list *movers = &step->job.worker->movers[species];
    block_batch *batch = &step->batches[0];
    for (int64_t first = 0; first < movers->count; first += LIST_BATCH) {
        take_from_list(movers, species, attributes, mover_width(attributes), first, batch);
        for (int b = 0; b < batch->count; b++) {
            const rp_real *block = batch->block[b];
            track *path = &step->paths[b];
            RP_UNROLLED(axis, DIMS) {
                path->from[axis] = block[attributes + 1 + axis];
                path->to[axis] = block[RP_FRACTION + axis];
            }
            if (DIMS < 3 || step->rule.deposit == RP_DEPOSIT_DIRECT)
                find_velocity(rp_rest_energy(false), block, batch->live[b], path->velocity);
            path->current = current_of(&step->job.pic->model->species[species], block);
        }
        deposit_list(&step->current, step->rule, batch, batch, step->paths);
    }
    step->current.list_lines |= lines_of_list(step->job.tile, movers, attributes, mover_width(attributes));
}

/* Whether the step does anything to a species. A shift of the window moves all of them on the grid. */
static bool takes_part(const tile_step *step, int species)
{
    const rp_pic_species *kind = &step->job.pic->model->species[species];
    return kind->pushed || kind->has_prescribed_motion || step->input->shift;
}

static bool is_empty(const tile_step *step)
{
    for (int species = 0; species < step->job.pic->model->species_count; species++)
        if (rp_count_in_tile(&step->job.tile->particles[species]) && takes_part(step, species))
            return false;
    return true;
}

/* Copies the fields that the tile's particles will gather, and notes where its lists will deposit. Returns
 * the number of particles. */
static int64_t prepare_tile(tile_step *step, bool gathers)
{
    const rp_pic *pic = step->job.pic;
    const rp_tile *tile = step->job.tile;
    int64_t binned = 0, listed = 0;
    line_set lines = 0;
    for (int species = 0; species < pic->model->species_count; species++) {
        const rp_particle_tile *particles = &tile->particles[species];
        if (!takes_part(step, species))
            continue;
        const int attributes = pic->stored_attributes[species];
        const line_set own = lines_of_list(tile, &particles->overflow, attributes, attributes + 1);
        lines |= own;
        step->current.list_lines |= rp_deposits_in_step(&pic->model->species[species]) ? own : 0;
        binned += particles->binned;
        listed += particles->overflow.count;
    }
    step->window =
        gathers ? window_on(pic, tile, step->input->fields, binned, &step->fields) : (field_window){0};
    if (lines && gathers)
        copy_to_nodes(pic, tile, step->input->fields, lines, step->fields.nodes);
    return binned + listed;
}

/* Arranging a tile costs a pass over it, so it waits until the present arrangement has cost as much. */
static void arrange_if_due(const tile_job *job, int species)
{
    rp_particle_tile *particles = &job->tile->particles[species];
    const int64_t listed = particles->overflow.count;
    particles->resort_cost +=
        particles->binned ? RP_OVERFLOW_COST * listed : rp_divide_up(listed, RP_ARRANGING_COST);
    if (particles->resort_cost > RP_ARRANGING_COST * (rp_count_in_tile(particles) + TILE_BINS / RP_LANES) &&
        !job->pic->model->plain_kernels)
        rp_arrange_tile(particles, job->pic->stored_attributes[species], job->pic->model, DIMS,
                        &job->worker->spares[species]);
    rp_list_trim(&particles->overflow, job->pic->stored_attributes[species] + 1, 3.0);
}

static void advance_tile(tile_step *step, const rp_box *patch)
{
    tile_job *job = &step->job;
    const rp_pic *pic = job->pic;
    if (is_empty(step))
        return;
    job->bounds = bounds_of(job, patch);
    const bool gathers = !step->input->skips_push && !has_no_fields(pic, job->tile, step->input->fields);
    if (!gathers && !job->bounds.evicts && stays_at_rest(pic, job->tile))
        return;
    const int64_t count = prepare_tile(step, gathers);
    plan_prefetch(&step->prefetch, pic, step->input, job->tile, step->next_tile, count);
    advance_rows(step);
    for (int species = 0; species < pic->model->species_count; species++) {
        if (!takes_part(step, species))
            continue;
        advance_overflow(step, species);
        if (job->worker->movers[species].count && rp_deposits_in_step(&pic->model->species[species]))
            deposit_movers(step, species);
        if (job->worker->movers[species].count)
            place_movers(job, species);
        arrange_if_due(job, species);
    }
    if (step->current.row_lines | step->current.list_lines)
        flush_current(&step->current, pic, job->tile, step->input->current);
}

static void advance_pencil(const rp_pic *pic, rp_worker *worker, const rp_pencil *pencil, const void *context)
{
    const rp_pic_step *input = context;
    tile_step *step = worker->scratch;
    step->input = input;
    step->batches[0].prefetch = step->batches[1].prefetch = &step->prefetch;
    step->rule.deposit = pic->model->deposit;
    step->rule.style = pic->model->style;
    RP_UNROLLED(axis, DIMS)
        step->rule.inverse_courant[axis] = (rp_scalar)(1.0 / pic->model->courant[axis]);
    const rp_box patch = rp_patch_box(&pic->mesh->grid, pic->mesh->patches[pic->tiles[pencil->first].patch]);
    step->job = (tile_job){.pic = pic, .worker = worker};
    if (input->shift)
        step->job.shift[pic->mesh->window_axis] = input->shift;
    rp_cpu_tile_strides(pic, pic->tiles[pencil->first].patch, step->job.tile_stride);
    for (int64_t index = pencil->first; index < pencil->end; index++) {
        rp_tile *tile = step->job.tile = &pic->tiles[index];
        tile->handovers = (rp_handover_range){worker, worker->handover_bytes, 0};
        step->next_tile = &pic->tiles[index + 1 == pencil->end ? pencil[1].first : index + 1];
        advance_tile(step, &patch);
        tile->handovers.end = worker->handover_bytes;
    }
}

static void deposit_pencil_charge(const rp_pic *pic, rp_worker *worker, const rp_pencil *pencil,
                                  const void *context)
{
    tile_step *step = worker->scratch;
    for (int64_t index = pencil->first; index < pencil->end; index++)
        deposit_tile_charge(pic, &pic->tiles[index], context, &step->charge);
}

static void visit_tile(const rp_pic *pic, const rp_tile *tile, int species, const rp_kick *kick,
                       rp_block_visitor *visitor, void *context)
{
    walk_tile(pic, tile, species, kick, show_batch, visitor, context);
}

/* Deposits a batch's current as that of a step of no length. A momentum that is not finite deposits nothing.
 */
static void deposit_batch(const rp_tile_visit *visit, const block_batch *batch, const block_batch *next,
                          const gathered_fields *gathered)
{
    tile_step *step = visit->context;
    const rp_pic_model *model = visit->pic->model;
    const rp_pic_species *species = &model->species[visit->species];
    for (int b = 0; b < batch->count; b++) {
        const rp_real *block = batch->block[b];
        const rp_vec3 u = gathered ? pushed_momentum(model->pusher, RP_WHOLE_PUSH,
                                                     species->kick * visit->kick->steps, block, &gathered[b])
                                   : vector_at(block + RP_MOMENTUM);
        const rp_mask counts = batch->live[b] & (rp_dot(u, u) < (rp_scalar)INFINITY);
        track *path = &step->paths[b];
        find_velocity(rp_rest_energy(false), (rp_real[]){u.x, u.y, u.z}, counts, path->velocity);
        path->current = rp_select(counts, charge_of(species, species->current, block), rp_splat(0.0));
        RP_UNROLLED(axis, DIMS)
            path->from[axis] = path->to[axis] = block[RP_FRACTION + axis];
    }
    const deposit_rule rule = {.deposit = RP_DEPOSIT_DIRECT, .style = model->style};
    if (batch->list_count)
        deposit_list(&step->current, rule, batch, next, step->paths);
    else
        deposit_rows(&step->current, rule, batch, next, step->paths);
}

static void deposit_pencil_current(const rp_pic *pic, rp_worker *worker, const rp_pencil *pencil,
                                   const void *context)
{
    const rp_current_job *job = context;
    tile_step *step = worker->scratch;
    const int attributes = pic->stored_attributes[job->species];
    for (const rp_tile *tile = pic->tiles + pencil->first; tile < pic->tiles + pencil->end; tile++) {
        walk_tile(pic, tile, job->species, job->kick, deposit_batch, NULL, step);
        step->current.list_lines =
            lines_of_list(tile, &tile->particles[job->species].overflow, attributes, attributes + 1);
        if (step->current.row_lines | step->current.list_lines)
            flush_current(&step->current, pic, tile, job->current);
    }
}

const rp_tile_kernels RP_VARIANT = {sizeof(tile_step), advance_pencil, deposit_pencil_charge,
                                    deposit_pencil_current, visit_tile};
