/* population.c: choosing the depths of a tile's rows, and the memory behind them. */
#include "population.h"

#include <stdlib.h>

/* A block costs about as much as this many loose particles, so a row gets the blocks that hold as many. */
enum { WORTHWHILE_LANES = (3 * RP_LANES + 7) / 8 };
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

/* The largest count that WORTHWHILE_LANES of a row's bins reach. */
static int worthwhile_depth(const int64_t *totals)
{
    rp_mask row, reaching = {0};
    memcpy(&row, totals, sizeof row);
    RP_UNROLLED(lane, RP_LANES)
        reaching -= row <= totals[lane];
    const rp_mask candidates = row & (reaching >= WORTHWHILE_LANES);
    int64_t depth = 0;
    RP_UNROLLED(lane, RP_LANES)
        depth = rp_max(depth, candidates[lane]);
    return (int)rp_min(depth, MAX_DEPTH);
}

static void plan_rows(const rp_population *population, int attributes, int *row_start)
{
    int64_t totals[RP_TILE_BINS];
    for (int bin = 0; bin < RP_TILE_BINS; bin++)
        totals[bin] = population->counts[bin];
    for (int64_t i = 0; i < population->loose.count; i++)
        totals[rp_loose_bin(rp_list_particle(&population->loose, attributes + 1, i), attributes)]++;
    row_start[0] = 0;
    for (int64_t row = 0; row < RP_TILE_ROWS; row++)
        row_start[row + 1] = row_start[row] + worthwhile_depth(&totals[row * RP_LANES]);
}

static void loosen_excess(rp_population *population, int attributes, const int *row_start)
{
    for (unsigned bin = 0; bin < RP_TILE_BINS; bin++) {
        const int depth = row_start[bin / RP_LANES + 1] - row_start[bin / RP_LANES];
        while (population->counts[bin] > depth) {
            const double *last = rp_binned_particle(population, attributes, bin, --population->counts[bin]);
            rp_copy_particle(rp_population_add_loose(population, attributes, bin), last, attributes);
            population->binned--;
        }
    }
}

static size_t kept_blocks(const rp_population *population, const int *row_start, int row)
{
    return (size_t)rp_min(population->row_start[row + 1] - population->row_start[row],
                          row_start[row + 1] - row_start[row]);
}

static void move_row(const rp_population *population, int64_t attributes, const int *row_start, int row,
                     rp_real *blocks)
{
    const size_t kept = kept_blocks(population, row_start, row);
    if (kept)
        memmove(blocks + row_start[row] * attributes,
                population->blocks + population->row_start[row] * attributes,
                kept * attributes * sizeof(rp_real));
}

/* In place where the memory fits: rows that move down go first, from the bottom, then the rest from the top.
 */
static void move_rows(rp_population *population, int64_t attributes, const int *row_start)
{
    const int needed = row_start[RP_TILE_ROWS];
    if (needed > population->capacity || needed < population->capacity * 3 / 4) {
        population->capacity = needed + needed / 16;
        rp_real *blocks = rp_allocate_aligned(population->capacity * attributes, sizeof(rp_real));
        for (int row = 0; row < RP_TILE_ROWS; row++)
            move_row(population, attributes, row_start, row, blocks);
        free(population->blocks);
        population->blocks = blocks;
    } else {
        for (int row = 0; row < RP_TILE_ROWS; row++)
            if (row_start[row] < population->row_start[row])
                move_row(population, attributes, row_start, row, population->blocks);
        for (int row = RP_TILE_ROWS - 1; row >= 0; row--)
            if (row_start[row] > population->row_start[row])
                move_row(population, attributes, row_start, row, population->blocks);
    }
    for (int row = 0; row < RP_TILE_ROWS; row++) {
        const int64_t fresh = row_start[row] + (int64_t)kept_blocks(population, row_start, row);
        if (fresh < row_start[row + 1])
            memset(population->blocks + fresh * attributes, 0,
                   (size_t)((row_start[row + 1] - fresh) * attributes) * sizeof(rp_real));
    }
    memcpy(population->row_start, row_start, sizeof population->row_start);
}

void rp_population_arrange(rp_population *population, int attributes)
{
    rp_particle_list *loose = &population->loose;
    int row_start[RP_TILE_ROWS + 1];
    plan_rows(population, attributes, row_start);
    const int64_t were_loose = loose->count;
    loosen_excess(population, attributes, row_start);
    move_rows(population, attributes, row_start);
    for (int64_t i = were_loose - 1; population->capacity && i >= 0; i--) {
        const double *particle = rp_list_particle(loose, attributes + 1, i);
        if (rp_population_bin(population, attributes, rp_loose_bin(particle, attributes), particle))
            rp_list_remove(loose, attributes + 1, i);
    }
    if (loose->capacity > 3 * (loose->count + RP_LANES))
        rp_list_resize(loose, attributes + 1, loose->count + loose->count / 4);
    population->strain = 0;
}

void rp_population_free(rp_population *population)
{
    free(population->blocks);
    free(population->loose.blocks);
}
