/* advance.c: one step of one tile, for the dimension and shape order that the build names. */
#include "deposit.h"
#include "push.h"
#include "sort.h"

_Static_assert(BATCH *RP_LANES <= 128, "a batch's lanes must fit in a bit set");
enum { LOOSE_PARTICLES = LOOSE_BATCH < BATCH * RP_LANES ? LOOSE_BATCH : BATCH * RP_LANES };

typedef struct {
    tile_job job;
    field_window window;
    deposit_rule rule;
    double time;
    block_batch batch;
    track paths[BATCH];
    tile_current current;
} tile_step;

/* Moves a batch from a row, and returns the lanes that leave their bins. Those get no current here. */
STAGE unsigned __int128 move_row(const tile_step *step, double current, track *paths)
{
    const block_batch *batch = &step->batch;
    const double *courant = step->job.pic->model->courant;
    unsigned __int128 leaving = 0;
    for (int64_t b = batch->count - 1; b >= 0; b--) {
        rp_real *block = batch->blocks + b * batch->width;
        rp_mask staying = batch->live[b];
        move_block(courant, block, batch->live[b], &paths[b]);
        RP_UNROLLED(axis, DIMS)
            staying &= is_within_bin(&step->job.bounds, axis, bin_coordinates(batch->bins[0], axis),
                                     paths[b].to[axis]);
        paths[b].current = rp_select(staying, current * block[RP_WEIGHT], rp_splat(0.0));
        leaving = leaving << RP_LANES | rp_mask_bits(batch->live[b] & ~staying);
    }
    return leaving;
}

/* All species deposit together, so that the cost of loading and storing the row's sums is paid once. */
static void advance_row(tile_step *step, int first_bin)
{
    const tile_job *job = &step->job;
    const rp_pic_model *model = job->pic->model;
    int waiting = 0; /* paths that are not deposited yet */
    for (int species = 0; species < model->species_count; species++) {
        const rp_pic_species *kind = &model->species[species];
        const rp_population *population = &job->tile->populations[species];
        /* From the top down, which take_movers relies on. */
        for (int slot = kind->pushed ? row_height(population, first_bin) : 0; slot > 0;) {
            const int count = (int)rp_min(slot, BATCH - waiting);
            slot -= count;
            take_from_row(&step->batch, population, job->attributes, first_bin, slot, count);
            find_felt_fields(job->pic, job->tile, &step->window, step->time, species, 0, &step->batch);
            push_momenta(model->pusher, kind->kick, &step->batch);
            const unsigned __int128 leaving = move_row(step, kind->current, &step->paths[waiting]);
            if (leaving)
                take_movers(job, species, first_bin, slot, &step->paths[waiting], leaving);
            waiting += kind->deposits ? count : 0;
            if (waiting == BATCH) {
                deposit_row(&step->current, &step->rule, first_bin, step->paths, waiting);
                waiting = 0;
            }
        }
    }
    if (waiting)
        deposit_row(&step->current, &step->rule, first_bin, step->paths, waiting);
}

static void advance_loose(tile_step *step, int species)
{
    const tile_job *job = &step->job;
    const rp_pic_model *model = job->pic->model;
    const rp_pic_species *kind = &model->species[species];
    const rp_particle_list *loose = &job->tile->populations[species].loose;
    block_batch *batch = &step->batch;
    for (int64_t first = 0; first < loose->count; first += LOOSE_PARTICLES) {
        const int particles = (int)rp_min(LOOSE_PARTICLES, loose->count - first);
        take_from_list(batch, loose, job->attributes, job->attributes + 1, first, particles);
        find_felt_fields(job->pic, job->tile, &step->window, step->time, species, particles, batch);
        push_momenta(model->pusher, kind->kick, batch);
        for (int64_t b = 0; b < batch->count; b++) {
            rp_real *block = batch->blocks + b * batch->width;
            move_block(model->courant, block, batch->live[b], &step->paths[b]);
            step->paths[b].current = kind->current * block[RP_WEIGHT];
        }
        if (kind->deposits)
            deposit_loose(&step->current, &step->rule, step->paths, batch->bins, particles);
    }
}

static void deposit_movers(tile_step *step, int species)
{
    const int attributes = step->job.attributes;
    const double current = step->job.pic->model->species[species].current;
    const rp_particle_list *movers = &step->job.worker->movers[species];
    block_batch *batch = &step->batch;
    for (int64_t first = 0; first < movers->count; first += LOOSE_PARTICLES) {
        const int particles = (int)rp_min(LOOSE_PARTICLES, movers->count - first);
        take_from_list(batch, movers, attributes, mover_width(attributes), first, particles);
        for (int64_t b = 0; b < batch->count; b++) {
            const rp_real *block = batch->blocks + b * batch->width;
            track *path = &step->paths[b];
            RP_UNROLLED(axis, DIMS) {
                path->from[axis] = block[attributes + 1 + axis];
                path->to[axis] = block[RP_FRACTION + axis];
            }
            if (DIMS < 3 || step->rule.deposit == RP_DEPOSIT_DIRECT)
                find_velocity(block, batch->live[b], path->velocity);
            path->current = current * block[RP_WEIGHT];
        }
        deposit_loose(&step->current, &step->rule, step->paths, batch->bins, particles);
    }
}

static void advance_tile(const rp_pic *pic, rp_worker *worker, rp_tile *tile, const rp_step *input)
{
    const rp_pic_model *model = pic->model;
    tile_step *step = worker->scratch;
    step->job = (tile_job){pic, worker, tile, model->attribute_count, bounds_of(&pic->mesh->grid, tile)};
    step->window = window_on(pic, tile, input->fields);
    step->time = input->time;
    step->rule.deposit = model->deposit;
    RP_UNROLLED(axis, DIMS)
        step->rule.inverse_courant[axis] = 1.0 / model->courant[axis];

    bool has_rows = false;
    for (int species = 0; species < model->species_count; species++)
        has_rows = has_rows || tile->populations[species].binned;
    for (int first_bin = 0; has_rows && first_bin < TILE_X * TILE_Y * TILE_Z; first_bin += RP_LANES)
        advance_row(step, first_bin);
    for (int species = 0; species < model->species_count; species++) {
        if (!model->species[species].pushed)
            continue;
        advance_loose(step, species);
        if (model->species[species].deposits)
            deposit_movers(step, species);
        place_particles(&step->job, species);
    }
    flush_current(&step->current, pic, tile, input->current);
}

typedef struct {
    const rp_pic *pic;
    const rp_tile *tile;
    int species;
    const rp_kick *kick;
    rp_block_visitor *visitor;
    void *context;
} tile_visit;

static void visit_batch(const tile_visit *visit, block_batch *batch, int loose)
{
    const rp_pic_model *model = visit->pic->model;
    const rp_pic_species *kind = &model->species[visit->species];
    const bool kicks = kind->pushed && visit->kick->steps != 0.0;
    if (kicks) {
        const field_window window = window_on(visit->pic, visit->tile, visit->kick->fields);
        find_felt_fields(visit->pic, visit->tile, &window, visit->kick->time, visit->species, loose, batch);
    }
    for (int64_t b = 0; b < batch->count; b++) {
        rp_real *block = batch->blocks + b * batch->width;
        const rp_vec3 momentum =
            kicks ? pushed_momentum(model->pusher, kind->kick * visit->kick->steps, block, &batch->felt[b])
                  : vector_at(block + RP_MOMENTUM);
        visit->visitor(&(rp_block_view){visit->tile, block, batch->bins[b], batch->live[b], momentum},
                       visit->context);
    }
}

static void visit_tile(const rp_pic *pic, const rp_tile *tile, int species, const rp_kick *kick,
                       rp_block_visitor *visitor, void *context)
{
    const tile_visit visit = {pic, tile, species, kick, visitor, context};
    const rp_population *population = &tile->populations[species];
    const int attributes = pic->model->attribute_count;
    block_batch batch;
    for (int first_bin = 0; population->binned && first_bin < TILE_X * TILE_Y * TILE_Z;
         first_bin += RP_LANES) {
        const int height = row_height(population, first_bin);
        for (int slot = 0; slot < height; slot += BATCH) {
            take_from_row(&batch, population, attributes, first_bin, slot, (int)rp_min(BATCH, height - slot));
            visit_batch(&visit, &batch, 0);
        }
    }
    for (int64_t first = 0; first < population->loose.count; first += LOOSE_PARTICLES) {
        const int particles = (int)rp_min(LOOSE_PARTICLES, population->loose.count - first);
        take_from_list(&batch, &population->loose, attributes, attributes + 1, first, particles);
        visit_batch(&visit, &batch, particles);
    }
}

#define NAME_OF(dims, order) rp_tile_kernels_##dims##d_##order
#define VARIANT(dims, order) NAME_OF(dims, order)
const rp_tile_kernels VARIANT(RP_DIMS, RP_ORDER) = {sizeof(tile_step), advance_tile, visit_tile};
