/* particle_tile.c: choosing the depths of a tile's rows, and the memory behind them. */
#include "particle_tile.h"

#include <stdlib.h>

/* A block costs about as much as this many particles of the overflow list, so a row gets only the blocks that
 * hold at least as many. */
enum { WORTHWHILE_LANES = (3 * RP_LANES + 7) / 8 };
/* An overflow list with this many particles in a bin is sorted by bin, which makes it faster. A block must
 * then fill more of its lanes to be worthwhile. */
enum { DENSE_BIN = 32, LANES_TO_BEAT_SORTED = RP_LANES / 2 + 1 };
/* Particles that cross more cells per step than this leave their rows too often, and are faster in a sorted
 * list. */
static const double fastest_for_rows = 0.3;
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

void rp_list_resize(rp_particle_list *list, int width, int64_t capacity)
{
    const int64_t used = rp_divide_up(list->count, RP_LANES) * width;
    const int64_t blocks = rp_divide_up(capacity, RP_LANES);
    list->blocks = move_vectors(list->blocks, used, blocks * width);
    memset(list->blocks + used, 0, (size_t)(blocks * width - used) * sizeof(rp_real));
    list->capacity = blocks * RP_LANES;
}

/* Adds an overflow list's count in each bin to `totals`. Returns about how often the bin changes along the
 * list. */
static int64_t count_by_bin(const rp_particle_list *overflow, int attributes, int64_t *totals)
{
    int64_t changes = 0;
    for (int64_t first = 0; first < overflow->count; first += RP_LANES) {
        const rp_mask bins = (rp_mask)overflow->blocks[first / RP_LANES * (attributes + 1) + attributes];
        const int lanes = (int)rp_min(RP_LANES, overflow->count - first);
        const int others = __builtin_popcount(rp_mask_bits((bins != bins[0]) & (rp_lane_numbers() < lanes)));
        changes += others;
        if (others == 0)
            totals[bins[0]] += lanes;
        for (int lane = 0; others && lane < lanes; lane++)
            totals[bins[lane]]++;
    }
    return changes;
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

/* The cells that particles cross in a step, averaged over a sample from the rows and one from the overflow
 * list. */
static double mean_speed(const rp_particle_tile *particle_tile, int attributes, int dims,
                         const double *courant)
{
    enum { SAMPLE = 32 };
    double sum = 0.0, weights = 0.0;
    for (int64_t i = 0; i < 2 * (int64_t)SAMPLE; i++) {
        const unsigned bin = (unsigned)(i * 37 % RP_TILE_BINS);
        const bool is_overflow = i >= SAMPLE;
        const double weight = is_overflow ? (double)particle_tile->overflow.count / SAMPLE
                                          : (double)particle_tile->counts[bin] * RP_TILE_BINS / SAMPLE;
        if (weight == 0.0)
            continue;
        const rp_scalar *u = is_overflow
                                 ? rp_list_particle(&particle_tile->overflow, attributes + 1,
                                                    (i - SAMPLE) * particle_tile->overflow.count / SAMPLE)
                                 : rp_binned_particle(particle_tile, attributes, bin, 0);
        double squared = 1.0, cells = 0.0;
        for (int axis = 0; axis < 3; axis++) {
            const double along = u[(int64_t)(RP_MOMENTUM + rp_component_along(dims, axis)) * RP_LANES];
            squared += along * along;
            cells += axis < dims ? fabs(along) * courant[axis] : 0.0;
        }
        sum += weight * cells / sqrt(squared);
        weights += weight;
    }
    return weights > 0.0 ? sum / weights : 0.0;
}

static void plan_rows(const rp_particle_tile *particle_tile, int attributes, int dims, const double *courant,
                      int *row_start)
{
    int64_t totals[RP_TILE_BINS];
    for (int bin = 0; bin < RP_TILE_BINS; bin++)
        totals[bin] = particle_tile->counts[bin];
    count_by_bin(&particle_tile->overflow, attributes, totals);
    double speed = -1.0; /* until it is needed */
    row_start[0] = 0;
    for (int64_t row = 0; row < RP_TILE_ROWS; row++) {
        int64_t depth = count_reached_by(WORTHWHILE_LANES, &totals[row * RP_LANES]);
        if (depth >= DENSE_BIN) {
            speed = speed < 0.0 ? mean_speed(particle_tile, attributes, dims, courant) : speed;
            const int64_t full = speed > fastest_for_rows
                                     ? 0
                                     : count_reached_by(LANES_TO_BEAT_SORTED, &totals[row * RP_LANES]);
            depth = depth - full >= DENSE_BIN ? full : depth;
        }
        row_start[row + 1] = row_start[row] + (int)depth;
    }
}

static void spill_excess(rp_particle_tile *particle_tile, int attributes, const int *row_start)
{
    for (unsigned bin = 0; bin < RP_TILE_BINS; bin++) {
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

void rp_arrange_rows(rp_particle_tile *particle_tile, int attributes, int dims, const double *courant)
{
    rp_particle_list *overflow = &particle_tile->overflow;
    int row_start[RP_TILE_ROWS + 1];
    plan_rows(particle_tile, attributes, dims, courant, row_start);
    const int64_t old_overflow = overflow->count;
    spill_excess(particle_tile, attributes, row_start);
    move_rows(particle_tile, attributes, row_start);
    for (int64_t i = old_overflow - 1; row_start[RP_TILE_ROWS] && i >= 0; i--) {
        const rp_scalar *particle = rp_list_particle(overflow, attributes + 1, i);
        if (rp_add_to_bin(particle_tile, attributes, rp_overflow_bin(particle, attributes), particle))
            rp_list_remove(overflow, attributes + 1, i);
    }
    if (overflow->capacity > 3 * (overflow->count + RP_LANES))
        rp_list_resize(overflow, attributes + 1, overflow->count + overflow->count / 4);
    particle_tile->resort_cost = 0;
}

bool rp_sort_if_dense(rp_particle_list *overflow, int attributes, rp_particle_list *spare)
{
    const int width = attributes + 1;
    if (overflow->count < 4 * (int64_t)DENSE_BIN)
        return false;
    int64_t next[RP_TILE_BINS] = {0}, in_dense_bins = 0;
    const int64_t changes = count_by_bin(overflow, attributes, next);
    for (int64_t bin = 0, start = 0; bin < RP_TILE_BINS; bin++) {
        const int64_t count = next[bin];
        in_dense_bins += count >= DENSE_BIN / 2 ? count : 0;
        next[bin] = start;
        start += count;
    }
    if (2 * in_dense_bins < overflow->count)
        return false;
    if (changes * RP_LANES < overflow->count) /* the list is sorted well enough */
        return true;
    rp_list_reserve(spare, width, overflow->count);
    for (int64_t i = 0; i < overflow->count; i++) {
        const rp_scalar *particle = rp_list_particle(overflow, width, i);
        rp_copy_particle(rp_list_particle(spare, width, next[rp_overflow_bin(particle, attributes)]++),
                         particle, width);
    }
    if (spare->capacity <= 2 * overflow->count) {
        const rp_particle_list sorted = {spare->blocks, overflow->count, spare->capacity};
        *spare = (rp_particle_list){overflow->blocks, 0, overflow->capacity};
        *overflow = sorted;
    } else {
        memcpy(overflow->blocks, spare->blocks,
               (size_t)(rp_divide_up(overflow->count, RP_LANES) * width) * sizeof(rp_real));
    }
    return true;
}
