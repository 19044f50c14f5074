/* advance.c: one step of one tile, for the precision, dimension and shape order that the build names. */
#include "charge.h"
#include "deposit.h"
#include "prefetch.h"
#include "push.h"
#include "sort.h"

#ifndef RP_SINGLE
#include "../view.h"
#endif

/* The work space of one thread. */
typedef struct {
    tile_job job;
    const rp_pic_step *input;
    deposit_rule rule;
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
    if (step->input->skips_push)
        return;
    gather_fields(pic, step->job.tile, &step->window, step->input->time, true, batch, next, step->gathered);
    push_momenta(pic, batch, next, step->gathered);
}

/* Moves a batch of the rows' particles. Those that leave their bins get no current here, and deposit later as
 * movers. */
STAGE leaving_lanes move_rows(tile_step *step, const block_batch *batch, const block_batch *next)
{
    const rp_pic_model *model = step->job.pic->model;
    leaving_lanes leaving = {{0}};
    for (int b = 0; b < batch->count; b++) {
        prefetch_block(next, b, 2);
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

static void advance_rows(tile_step *step, const rp_tile *next_tile)
{
    const tile_job *job = &step->job;
    block_batch *batch = &step->batches[0], *next = &step->batches[1];
    row_cursor cursor = start_of_rows(job->pic, job->tile, step->input->shift ? ALL_SPECIES : PUSHED_SPECIES);
    take_from_rows(&cursor, batch);
    for (int prefetched_rows = 0; batch->count;) {
        take_from_rows(&cursor, next);
        gather_and_push(step, batch, next);
        const leaving_lanes leaving = move_rows(step, batch, next);
        take_movers(job, batch, step->paths, &leaving);
        prefetch_for_rows(job->pic, step->input, job->tile, next_tile, prefetched_rows,
                          cursor.first_bin / RP_LANES);
        prefetched_rows = cursor.first_bin / RP_LANES;
        if (step->input->current)
            deposit_rows(&step->current, step->rule, batch, step->paths);
        block_batch *done = batch;
        batch = next;
        next = done;
    }
}

static void deposit_overflow(tile_step *step, const block_batch *batch)
{
    overflow_batch prepared;
    prepare_overflow(&step->current, &step->rule, step->paths, batch, &prepared);
    if (batch->shares_bins)
        deposit_groups(&step->current, step->rule.deposit, &prepared);
    deposit_singly(&step->current, step->rule.deposit, &prepared);
}

/* Pushes, moves and deposits a species' overflow list. Returns whether the list is sorted by bin. */
static bool advance_overflow(tile_step *step, int species)
{
    const tile_job *job = &step->job;
    const rp_pic_model *model = job->pic->model;
    rp_particle_list *overflow = &job->tile->particles[species].overflow;
    const int attributes = job->pic->stored_attributes[species];
    const bool is_sorted =
        !model->plain_kernels && rp_sort_if_dense(overflow, attributes, &job->worker->spares[species]);
    block_batch *batch = &step->batches[0];
    for (int64_t first = 0; first < overflow->count; first += OVERFLOW_BATCH) {
        take_from_list(overflow, species, attributes, attributes + 1, first, batch);
        batch->shares_bins = is_sorted && shares_bins(batch);
        gather_and_push(step, batch, batch);
        for (int b = 0; b < batch->count; b++)
            move_block(model, batch, b, &step->paths[b]);
        if (rp_deposits_in_step(&model->species[species]))
            deposit_overflow(step, batch);
    }
    return is_sorted;
}

static void deposit_movers(tile_step *step, int species)
{
    const int attributes = step->job.pic->stored_attributes[species];
    const rp_particle_list *movers = &step->job.worker->movers[species];
    block_batch *batch = &step->batches[0];
    for (int64_t first = 0; first < movers->count; first += OVERFLOW_BATCH) {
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
        deposit_overflow(step, batch);
    }
}

static void advance_tile(tile_step *step, const rp_tile *next_tile)
{
    const rp_pic_model *model = step->job.pic->model;
    int64_t count = 0, binned = 0;
    for (int species = 0; species < model->species_count; species++) {
        count += rp_count_in_tile(&step->job.tile->particles[species]);
        binned += step->job.tile->particles[species].binned;
    }
    if (count > 0 && !step->input->skips_push)
        step->window =
            window_on(step->job.pic, step->job.tile, step->input->fields, count, binned > 0, &step->fields);
    advance_rows(step, next_tile);
    for (int species = 0; species < model->species_count; species++) {
        if (!model->species[species].pushed && !model->species[species].has_prescribed_motion &&
            !step->input->shift)
            continue;
        const bool is_sorted = advance_overflow(step, species);
        if (rp_deposits_in_step(&model->species[species]))
            deposit_movers(step, species);
        place_particles(&step->job, species, is_sorted);
    }
}

static void advance_pencil(const rp_pic *pic, rp_worker *worker, const rp_pencil *pencil, const void *context)
{
    const rp_pic_step *input = context;
    tile_step *step = worker->scratch;
    step->input = input;
    step->rule.deposit = pic->model->deposit;
    step->rule.style = pic->model->style;
    RP_UNROLLED(axis, DIMS)
        step->rule.inverse_courant[axis] = (rp_scalar)(1.0 / pic->model->courant[axis]);
    const rp_box patch = rp_patch_box(&pic->mesh->grid, pic->mesh->patches[pic->tiles[pencil->first].patch]);
    step->job = (tile_job){.pic = pic, .worker = worker};
    if (input->shift)
        step->job.shift[pic->mesh->window_axis] = input->shift;
    bool is_last = false;
    for (int64_t index = pencil->first; !is_last; index++) {
        rp_tile *tile = step->job.tile = &pic->tiles[index];
        is_last = index + 1 == pencil->end || tile->bins.hi[0] == patch.hi[0];
        step->job.bounds = bounds_of(&step->job, &patch);
        advance_tile(step, &pic->tiles[is_last ? pencil[1].first : index + 1]);
        flush_current(&step->current, pic, tile, is_last, input->current);
    }
}

static void deposit_pencil_charge(const rp_pic *pic, rp_worker *worker, const rp_pencil *pencil,
                                  const void *context)
{
    tile_step *step = worker->scratch;
    for (int64_t index = pencil->first; index < pencil->end; index++)
        deposit_tile_charge(pic, &pic->tiles[index], context, &step->charge);
}

/* `window` is NULL if the visitor needs no fields. */
static void visit_batch(const rp_tile_visit *visit, const field_window *window, const block_batch *batch,
                        const block_batch *next)
{
    const rp_kick *kick = visit->kick;
    gathered_fields gathered[BATCH];
    if (window)
        gather_fields(visit->pic, visit->tile, window, kick->time, visit->kicks, batch, next, gathered);
    for (int b = 0; b < batch->count; b++) {
        if (!window)
            prefetch_block(next, b, 0);
        prefetch_block(next, b, 1);
        prefetch_block(next, b, 2);
        if (visit->kicks && visit->pic->model->species[visit->species].injection_plane.exists)
            weaken_before_plane(visit->pic, visit->tile, kick, batch, b, &gathered[b]);
#ifdef RP_SINGLE
        rp_cpu_show_singles(visit, (float *)batch->block[b], (const int32_t *)&batch->bins[b],
                            rp_mask_bits(batch->live[b]),
                            window ? (const float *)gathered[b].component : NULL);
#else
        rp_show_block(visit, &(rp_block_view){visit->tile, batch->block[b], batch->block[b], batch->bins[b],
                                              batch->live[b], .fields = gathered[b].component});
#endif
    }
}

static void visit_tile(const rp_pic *pic, const rp_tile *tile, int species, const rp_kick *kick,
                       rp_block_visitor *visitor, void *context)
{
    const int64_t count = rp_count_in_tile(&tile->particles[species]);
    if (count == 0)
        return;
    const bool only_looks = kick->part == RP_NO_PUSH,
               kicks = pic->model->species[species].pushed && kick->steps != 0.0 && !only_looks;
    const rp_tile_visit visit = {pic, tile, species, kick, kicks, visitor, context};
    field_buffers buffers;
    const field_window fields = kicks || only_looks ? window_on(pic, tile, kick->fields, count,
                                                                tile->particles[species].binned > 0, &buffers)
                                                    : (field_window){0};
    const field_window *window = fields.corner ? &fields : NULL;
    const rp_particle_list *overflow = &tile->particles[species].overflow;
    const int attributes = pic->stored_attributes[species];
    block_batch batches[2] = {{0}};
    row_cursor cursor = start_of_rows(pic, tile, species);
    take_from_rows(&cursor, &batches[0]);
    for (int turn = 0; batches[turn].count; turn = 1 - turn) {
        take_from_rows(&cursor, &batches[1 - turn]);
        visit_batch(&visit, window, &batches[turn], &batches[1 - turn]);
    }
    for (int64_t first = 0; first < overflow->count; first += OVERFLOW_BATCH) {
        take_from_list(overflow, species, attributes, attributes + 1, first, &batches[0]);
        visit_batch(&visit, window, &batches[0], &batches[0]);
    }
}

const rp_tile_kernels RP_VARIANT = {sizeof(tile_step), advance_pencil, deposit_pencil_charge, visit_tile};
