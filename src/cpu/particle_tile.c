/* particle_tile.c: choosing the depths of a tile's rows, and the memory behind them. */
#include "particle_tile.h"

#include <stdlib.h>

/* Keeps a tile's block count within an int. */
enum { MAX_DEPTH = 1 << 22 };

static rp_real *move_vectors(rp_real *old, int64_t kept, int64_t capacity)
{
    rp_real *vectors = rp_allocate_aligned(capacity, sizeof *vectors);
    if (kept)
        memcpy(vectors, old, (size_t)kept * sizeof *vectors);
    free(old);
    return vectors;
}

/* A long list that grows gets room to double, so that a beam which streams into a tile is seldom copied. */
void rp_list_resize(rp_particle_list *list, int width, int64_t capacity)
{
    enum { LONG_LIST = 16384 };
    const int64_t blocks = rp_divide_up(capacity, RP_LANES);
    int64_t ready = list->capacity / RP_LANES;
    if (capacity < list->capacity || capacity > list->allocated) {
        const int64_t allocated =
            capacity > rp_max(list->capacity, LONG_LIST) && list->count ? 2 * blocks : blocks;
        ready = rp_divide_up(list->count, RP_LANES);
        list->blocks = move_vectors(list->blocks, ready * width, allocated * width);
        list->allocated = allocated * RP_LANES;
    }
    memset(list->blocks + ready * width, 0, (size_t)((blocks - ready) * width) * sizeof(rp_real));
    list->capacity = blocks * RP_LANES;
}

/* The largest n for which at least `lanes` of a row's bins hold n particles. */
static int64_t count_reached_by(int lanes, const int64_t *totals)
{
    rp_mask row = {0}, reaching = {0};
    RP_UNROLLED(lane, RP_LANES)
        row[lane] = (rp_integer)rp_min(totals[lane], MAX_DEPTH);
    RP_UNROLLED(lane, RP_LANES)
        reaching -= row <= row[lane];
    const rp_mask candidates = row & (reaching >= lanes);
    int64_t depth = 0;
    RP_UNROLLED(lane, RP_LANES)
        depth = rp_max(depth, candidates[lane]);
    return depth;
}

static int bins_of_tile(int dims)
{
    return RP_TILE_SIDE(RP_LANES, dims, 0) * RP_TILE_SIDE(RP_LANES, dims, 1) *
           RP_TILE_SIDE(RP_LANES, dims, 2);
}

/* The cells that particles cross in a step, averaged over a sample from the rows and one from the overflow
 * list. */
static double mean_speed(const rp_particle_tile *particle_tile, int attributes, int dims,
                         const rp_pic_model *model)
{
    enum { SAMPLE = 16 };
    const int bins = bins_of_tile(dims);
    double sum = 0.0, weights = 0.0;
    for (int64_t i = 0; i < 2 * (int64_t)SAMPLE; i++) {
        const unsigned bin = (unsigned)(i * 37 & (bins - 1));
        const bool is_overflow = i >= SAMPLE;
        const double weight = is_overflow ? (double)particle_tile->overflow.count / SAMPLE
                                          : (double)particle_tile->counts[bin] * bins / SAMPLE;
        if (weight == 0.0)
            continue;
        const rp_scalar *u = is_overflow
                                 ? rp_list_particle(&particle_tile->overflow, attributes + 1,
                                                    (i - SAMPLE) * particle_tile->overflow.count / SAMPLE)
                                 : rp_binned_particle(particle_tile, attributes, bin, 0);
        double along[3], squared = 1.0;
        for (int axis = 0; axis < 3; axis++) {
            along[axis] = u[(int64_t)(RP_MOMENTUM + rp_component_along(dims, axis)) * RP_LANES];
            squared += along[axis] * along[axis];
        }
        const double inverse_gamma = 1.0 / sqrt(squared);
        for (int axis = 0; axis < dims && axis < 3; axis++)
            sum += weight * fabs(along[axis] * inverse_gamma * model->courant[axis] - model->drift[axis]);
        weights += weight;
    }
    return weights > 0.0 ? sum / weights : 0.0;
}

/* What a block of a row and a move between rows cost, in steps of a particle in the list. */
typedef struct {
    double block, mover;
} row_costs;

/* These are fitted to measurements. A list gains little from single precision. */
static row_costs costs_of(int dims, int order)
{
    const double list_cycles = 14.0 * dims + 2.7 * pow(order + 1, dims);
    return (row_costs){(RP_IS_SINGLE ? 0.3 : 0.45) * RP_LANES, 0.5 + 50.0 / list_cycles};
}

/* A row gets the blocks that hold enough particles to be faster than the list. A tile gets no rows unless
 * they save enough to pay for a second copy of its fields and current. */
static void plan_rows(const rp_particle_tile *particle_tile, int attributes, const rp_pic_model *model,
                      int dims, int *row_start)
{
    const row_costs costs = costs_of(dims, model->order);
    const double saving = 1.0 - costs.mover * mean_speed(particle_tile, attributes, dims, model);
    if (!(saving * RP_LANES > costs.block))
        return;
    const int bins = bins_of_tile(dims), lanes = (int)(costs.block / saving) + 1;
    int64_t totals[RP_TILE_BINS] = {0}, binned = 0;
    for (int bin = 0; bin < bins; bin++)
        totals[bin] = particle_tile->counts[bin];
    for (int64_t i = 0; i < particle_tile->overflow.count; i++)
        totals[rp_overflow_bin(rp_list_particle(&particle_tile->overflow, attributes + 1, i), attributes)]++;
    for (int64_t row = 0; row < RP_TILE_ROWS; row++) {
        const int64_t depth = row * RP_LANES < bins ? count_reached_by(lanes, &totals[row * RP_LANES]) : 0;
        for (int lane = 0; depth && lane < RP_LANES; lane++)
            binned += rp_min(totals[row * RP_LANES + lane], depth);
        row_start[row + 1] = row_start[row] + (int)depth;
    }
    const double saved = saving * (double)binned - costs.block * row_start[RP_TILE_ROWS];
    if (saved < 0.15 * (double)rp_count_in_tile(particle_tile))
        memset(row_start, 0, (RP_TILE_ROWS + 1) * sizeof *row_start);
}

static void spill_excess(rp_particle_tile *particle_tile, int attributes, const int *row_start)
{
    for (unsigned bin = 0; particle_tile->binned && bin < RP_TILE_BINS; bin++) {
        const int depth = row_start[bin / RP_LANES + 1] - row_start[bin / RP_LANES];
        while (particle_tile->counts[bin] > depth) {
            const rp_scalar *last =
                rp_binned_particle(particle_tile, attributes, bin, --particle_tile->counts[bin]);
            rp_copy_particle(rp_add_to_overflow(particle_tile, attributes, bin), last, attributes);
            particle_tile->binned--;
        }
    }
}

static size_t kept_blocks(const rp_particle_tile *particle_tile, const int *row_start, int row)
{
    return (size_t)rp_min(particle_tile->row_start[row + 1] - particle_tile->row_start[row],
                          row_start[row + 1] - row_start[row]);
}

static void move_row(const rp_particle_tile *particle_tile, int64_t attributes, const int *row_start, int row,
                     rp_real *blocks)
{
    const size_t kept = kept_blocks(particle_tile, row_start, row);
    if (kept)
        memmove(blocks + row_start[row] * attributes,
                particle_tile->blocks + particle_tile->row_start[row] * attributes,
                kept * attributes * sizeof(rp_real));
}

/* Moves the rows to their new starts, in place if the memory fits. In that case the rows that move down go
 * first, from the bottom, and then the others from the top, so that none overwrites another. */
static void move_rows(rp_particle_tile *particle_tile, int64_t attributes, const int *row_start)
{
    const int needed = row_start[RP_TILE_ROWS];
    if (needed > particle_tile->capacity || needed < particle_tile->capacity * 3 / 4) {
        particle_tile->capacity = needed + needed / 16;
        rp_real *blocks = rp_allocate_aligned(particle_tile->capacity * attributes, sizeof(rp_real));
        for (int row = 0; row < RP_TILE_ROWS; row++)
            move_row(particle_tile, attributes, row_start, row, blocks);
        free(particle_tile->blocks);
        particle_tile->blocks = blocks;
    } else {
        for (int row = 0; row < RP_TILE_ROWS; row++)
            if (row_start[row] < particle_tile->row_start[row])
                move_row(particle_tile, attributes, row_start, row, particle_tile->blocks);
        for (int row = RP_TILE_ROWS - 1; row >= 0; row--)
            if (row_start[row] > particle_tile->row_start[row])
                move_row(particle_tile, attributes, row_start, row, particle_tile->blocks);
    }
    for (int row = 0; row < RP_TILE_ROWS; row++) {
        const int64_t fresh = row_start[row] + (int64_t)kept_blocks(particle_tile, row_start, row);
        if (fresh < row_start[row + 1])
            memset(particle_tile->blocks + fresh * attributes, 0,
                   (size_t)((row_start[row + 1] - fresh) * attributes) * sizeof(rp_real));
    }
    memcpy(particle_tile->row_start, row_start, (RP_TILE_ROWS + 1) * sizeof *row_start);
}

/* Sorts a list by line along axis 0, so that neighbours in it share their fields and sums in the cache. */
static void sort_by_line(rp_particle_list *list, int attributes, int dims, rp_particle_list *spare)
{
    const int width = attributes + 1, shift = __builtin_ctz(RP_TILE_SIDE(RP_LANES, dims, 0));
    int64_t next[RP_TILE_ROWS + 1] = {0};
    unsigned last = 0;
    bool is_sorted = true;
    for (int64_t i = 0; i < list->count; i++) {
        const unsigned line = rp_overflow_bin(rp_list_particle(list, width, i), attributes) >> shift;
        next[line + 1]++;
        is_sorted &= line >= last;
        last = line;
    }
    if (is_sorted)
        return;
    for (int line = 0; line < RP_TILE_ROWS; line++)
        next[line + 1] += next[line];
    rp_list_reserve(spare, width, list->count);
    for (int64_t i = 0; i < list->count; i++) {
        const rp_scalar *particle = rp_list_particle(list, width, i);
        rp_copy_particle(
            rp_list_particle(spare, width, next[rp_overflow_bin(particle, attributes) >> shift]++), particle,
            width);
    }
    memcpy(list->blocks, spare->blocks,
           (size_t)(rp_divide_up(list->count, RP_LANES) * width) * sizeof(rp_real));
}

void rp_arrange_tile(rp_particle_tile *particle_tile, int attributes, const rp_pic_model *model, int dims,
                     rp_particle_list *spare)
{
    rp_particle_list *overflow = &particle_tile->overflow;
    int row_start[RP_TILE_ROWS + 1] = {0};
    plan_rows(particle_tile, attributes, model, dims, row_start);
    const int64_t old_overflow = overflow->count;
    spill_excess(particle_tile, attributes, row_start);
    if (row_start[RP_TILE_ROWS] || particle_tile->capacity)
        move_rows(particle_tile, attributes, row_start);
    for (int64_t i = old_overflow - 1; row_start[RP_TILE_ROWS] && i >= 0; i--) {
        const rp_scalar *particle = rp_list_particle(overflow, attributes + 1, i);
        if (rp_add_to_bin(particle_tile, attributes, rp_overflow_bin(particle, attributes), particle))
            rp_list_remove(overflow, attributes + 1, i);
    }
    if (dims > 1)
        sort_by_line(overflow, attributes, dims, spare);
    rp_list_trim(overflow, attributes + 1, 1.5);
    particle_tile->resort_cost = 0;
}
