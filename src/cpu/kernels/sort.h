/* sort.h: keeping a tile's particles in their bins. Only the particles that change bin are touched. */
#pragma once
#include "batch.h"

/* The bins that a tile may hold when the step is over, and the fractions at which walls cut the first and
 * last. */
typedef struct {
    int first[DIMS], count[DIMS];
    rp_scalar floor[DIMS], ceiling[DIMS];
    bool evicts; /* a wall or the window may take a particle that stays in its bin */
    /* The bins, counted from the tile's corner, that are in the patch both now and when the step is over, and
     * that no wall cuts. A particle that goes to one of them is handed straight to its tile. */
    int first_near[DIMS], near_count[DIMS];
} tile_bounds;

/* What the kernels of one tile share. */
typedef struct {
    const rp_pic *pic;
    rp_worker *worker;
    rp_tile *tile;
    int shift[3];       /* of the window, at the end of the step */
    int tile_stride[3]; /* in the patch */
    tile_bounds bounds;
} tile_job;

/* `patch` is the box of the tile's patch. */
RP_HD tile_bounds bounds_of(const tile_job *job, const rp_box *patch)
{
    const rp_grid *grid = &job->pic->mesh->grid;
    tile_bounds bounds = {.evicts = false};
    RP_UNROLLED(axis, DIMS) {
        const int64_t corner = job->tile->corner[axis] - job->shift[axis];
        const int64_t domain_end =
            grid->cells[axis] + (rp_bin_ceiling(grid, ORDER, axis, grid->cells[axis]) > 0.0);
        const int64_t lo = rp_max(corner, rp_max(patch->lo[axis], 0));
        const int64_t hi = rp_min(corner + tile_side(axis), rp_min(patch->hi[axis], domain_end));
        bounds.first[axis] = (int)(lo - corner);
        bounds.count[axis] = (int)rp_max(hi - lo, 0);
        bounds.floor[axis] = (rp_scalar)rp_bin_floor(grid, ORDER, axis, lo);
        bounds.ceiling[axis] = (rp_scalar)rp_bin_ceiling(grid, ORDER, axis, hi - 1);
        bounds.evicts = bounds.evicts || bounds.floor[axis] > 0.0 || bounds.ceiling[axis] < 1.0 ||
                        (job->shift[axis] && hi - lo < tile_side(axis));
        const int64_t first_whole = rp_bin_floor(grid, ORDER, axis, 0) > 0.0 ? 1 : 0;
        const int64_t near_lo = rp_max(patch->lo[axis] - rp_min(job->shift[axis], 0), first_whole);
        const int64_t near_hi = rp_min(patch->hi[axis] - rp_max(job->shift[axis], 0), grid->cells[axis]);
        bounds.first_near[axis] = (int)(near_lo - corner);
        bounds.near_count[axis] = (int)rp_max(near_hi - near_lo, 0);
    }
    return bounds;
}

/* For bins that are within the bounds. Only the bins of an even order are cut by walls. */
RP_HD rp_mask is_within_walls(const tile_bounds *bounds, int axis, rp_mask coordinate, rp_real fraction)
{
    if (ORDER % 2)
        return ~(rp_mask){0};
    return ((coordinate != bounds->first[axis]) | (fraction >= bounds->floor[axis])) &
           ((coordinate != bounds->first[axis] + bounds->count[axis] - 1) |
            (fraction < bounds->ceiling[axis]));
}

RP_HD rp_mask is_within_bounds(const tile_bounds *bounds, int axis, rp_mask coordinate, rp_real fraction)
{
    return ((rp_words)coordinate - (rp_word)bounds->first[axis] < (rp_word)bounds->count[axis]) &
           is_within_walls(bounds, axis, coordinate, fraction);
}

/* A mover is a particle that has left its bin in a row. It is stored like an overflow particle, followed by
 * the fractions at which its step began. */
RP_HD int mover_width(int attributes)
{
    return attributes + 1 + DIMS;
}

/* The lanes of a batch that leave their bins, as block * RP_LANES + lane, in ascending order. */
typedef struct {
    uint64_t bits[(BATCH * RP_LANES + 63) / 64];
} leaving_lanes;

/* Moves a particle to the movers, and fills its hole with the last particle of its bin. Rows are walked from
 * the top down, so that last particle has been pushed and is staying. */
RP_HD void take_mover(const tile_job *job, int attributes, const block_batch *batch, const track *paths,
                      unsigned b, unsigned lane)
{
    const unsigned bin = batch->first_bin[b] + lane;
    rp_particle_tile *particle_tile = &job->tile->particles[batch->species[b]];
    rp_particle_list *movers = &job->worker->movers[batch->species[b]];
    rp_list_reserve(movers, mover_width(attributes), 1);
    rp_scalar *mover = rp_list_particle(movers, mover_width(attributes), movers->count++);
    rp_scalar *hole = (rp_scalar *)batch->block[b] + lane;
    const int64_t above = --particle_tile->counts[bin] - batch->slot[b];
    RP_UNROLLED(axis, DIMS)
        mover[(int64_t)(attributes + 1 + axis) * RP_LANES] = paths[b].from[axis][lane];
    for (int64_t a = 0; a < attributes; a++) {
        mover[a * RP_LANES] = hole[a * RP_LANES];
        hole[a * RP_LANES] = hole[(above * attributes + a) * RP_LANES];
    }
    rp_set_overflow_bin(mover, attributes, bin);
}

/* Most species have no attributes of their own, and get a copy of the code whose loops are unrolled. */
STAGE void take_movers(const tile_job *job, const block_batch *batch, const track *paths,
                       const leaving_lanes *leaving)
{
    const int *stored_attributes = job->pic->stored_attributes;
    RP_UNROLLED(word, RP_LENGTH(leaving->bits))
        for (uint64_t bits = leaving->bits[word]; bits; bits &= bits - 1) {
            const unsigned place = 64U * word + __builtin_ctzll(bits);
            const unsigned b = place / RP_LANES, lane = place % RP_LANES;
            const int attributes = stored_attributes[batch->species[b]];
            if (attributes == BASIC_ATTRIBUTES)
                take_mover(job, BASIC_ATTRIBUTES, batch, paths, b, lane);
            else
                take_mover(job, attributes, batch, paths, b, lane);
        }
}

/* Handles a particle that cannot be handed to a tile nearby: it is packed, absorbed or reported. */
STAGE void send_away(const tile_job *job, int species, const rp_scalar *particle)
{
    const rp_mesh *mesh = job->pic->mesh;
    const unsigned number = rp_overflow_bin(particle, job->pic->stored_attributes[species]);
    int64_t bin[3];
    double fraction[DIMS], sum = 0.0;
    RP_UNROLLED(axis, 3)
        bin[axis] = job->tile->corner[axis] + bin_coordinate(number, axis);
    RP_UNROLLED(axis, DIMS) {
        fraction[axis] = particle[(int64_t)(RP_FRACTION + axis) * RP_LANES];
        sum += fraction[axis];
    }
    if (!isfinite(sum)) {
        job->worker->fault = (rp_fault){true, species, {bin[0], bin[1], bin[2]}};
        return;
    }
    bool in_domain = true;
    RP_UNROLLED(axis, DIMS) {
        bin[axis] += rp_normalise_fraction(&fraction[axis]) - job->shift[axis];
        in_domain &= rp_keep_in_domain(&mesh->grid, ORDER, axis, &bin[axis], fraction[axis]);
    }
    if (!in_domain && !job->pic->model->returns_escaped) {
        double attributes[RP_WEIGHT + 1];
        rp_fetch_particle(attributes, particle, DIMS, RP_WEIGHT + 1);
        rp_cpu_absorb(job->pic, job->worker, species, attributes);
        return;
    }
    rp_packed_particle head = {.species = species};
    rp_place_particle(&head, &mesh->grid, bin);
    const bool is_local = in_domain && mesh->owner[head.patch] == mesh->rank;
    rp_packed_particle *packed =
        rp_buffer_extend(is_local ? &job->worker->leaving_tile : &job->worker->leaving_rank, 1);
    *packed = head;
    const int count = rp_attributes_in(&job->pic->model->species[species], DIMS);
    rp_fetch_particle(rp_attributes_of(packed), particle, DIMS, count);
    rp_pad_attributes(packed, count, job->pic->model->attribute_count);
    memcpy(&rp_attributes_of(packed)[RP_FRACTION], fraction, sizeof fraction);
}

/* The coordinates along an axis, counted from the tile's corner, of the bins that a list's block has moved
 * to, and the fractions in them. A fraction that is NaN, or was rounded up from just below 0, is not below 1.
 */
RP_HD rp_words next_coordinates(const rp_real *block, int attributes, int axis, rp_real *fraction)
{
    const rp_real moved = block[RP_FRACTION + axis], bins_on = rp_floor(moved);
    *fraction = moved - bins_on;
    return (rp_words)bin_coordinates((rp_mask)block[attributes], axis) + (rp_words)rp_whole_numbers(bins_on);
}

/* Notes the lanes of a block that leave the tile for another in the patch, and sends the others away. */
RP_HD void hand_over(const tile_job *job, int species, int attributes, const rp_real *block, unsigned lanes)
{
    rp_real fraction[DIMS];
    rp_words bins = {0}, tiles_on = {0};
    rp_mask is_near = ~(rp_mask){0};
    RP_UNROLLED(axis, DIMS) {
        const rp_words coordinate = next_coordinates(block, attributes, axis, &fraction[axis]);
        is_near &= fraction[axis] < 1.0;
        is_near &= coordinate - (rp_word)job->bounds.first_near[axis] < (rp_word)job->bounds.near_count[axis];
        bins |= (coordinate & (rp_word)(tile_side(axis) - 1)) << bin_bit(axis);
        tiles_on += (rp_words)((rp_mask)coordinate >> __builtin_ctz(tile_side(axis))) *
                    (rp_word)job->tile_stride[axis];
    }
    const unsigned near = lanes & rp_mask_bits(is_near);
    char *next = rp_add_handovers(job->worker, __builtin_popcount(near), attributes);
    for (unsigned bits = near; bits; bits &= bits - 1, next += rp_handover_size(attributes)) {
        const int lane = __builtin_ctz(bits);
        rp_handover *note = (rp_handover *)next;
        *note = (rp_handover){&job->tile[(rp_integer)tiles_on[lane]].particles[species], attributes,
                              (unsigned)bins[lane]};
        rp_scalar *values = (rp_scalar *)(note + 1);
        for (int64_t a = 0; a < attributes; a++)
            values[a] = block[a][lane];
        RP_UNROLLED(axis, DIMS)
            values[RP_FRACTION + axis] = fraction[axis][lane];
    }
    for (unsigned bits = lanes & ~near; bits; bits &= bits - 1)
        send_away(job, species, (const rp_scalar *)block + __builtin_ctz(bits));
}

/* Gives the particles of a list's block their new bins and fractions. Returns the lanes whose new bins are in
 * the tile; the other lanes are left as they were. */
RP_HD unsigned step_to_next_bins(const tile_bounds *bounds, bool evicts, rp_real *block, int attributes)
{
    const rp_mask old_bins = (rp_mask)block[attributes];
    rp_words bins = {0};
    rp_mask inside = ~(rp_mask){0};
    rp_real fraction[DIMS];
    RP_UNROLLED(axis, DIMS) {
        const rp_words coordinate = next_coordinates(block, attributes, axis, &fraction[axis]);
        inside &= fraction[axis] < 1.0;
        inside &= coordinate - (rp_word)bounds->first[axis] < (rp_word)bounds->count[axis];
        if (evicts)
            inside &= is_within_walls(bounds, axis, (rp_mask)coordinate, fraction[axis]);
        bins += coordinate << bin_bit(axis);
    }
    RP_UNROLLED(axis, DIMS)
        block[RP_FRACTION + axis] = rp_select(inside, fraction[axis], block[RP_FRACTION + axis]);
    block[attributes] = rp_select(inside, (rp_real)bins, (rp_real)old_bins);
    return rp_mask_bits(inside);
}

/* The particles of a block that are more than two lines from its first. Their fields and sums are seldom in
 * the first-level cache. */
RP_HD int count_strays(rp_mask bins, rp_mask live)
{
    const rp_mask distance = bins - bins[0];
    return DIMS == 1 ? 0
                     : __builtin_popcount(
                           rp_mask_bits(live & ((distance > 2 * TILE_X) | (distance < -2 * TILE_X))));
}

/* The batch's particles are taken from the last to the first, and so are the batches. So each hole is filled
 * by a particle that has been dealt with. */
RP_HD void place_batch_of(const tile_job *job, const block_batch *batch, int64_t first, int attributes)
{
    const int species = batch->species[0];
    rp_particle_tile *particle_tile = &job->tile->particles[species];
    const tile_bounds bounds = job->bounds;
    rp_real *blocks = batch->block[0];
    uint64_t inside = 0, fitting = 0;
    for (int64_t b = 0, count = batch->count; b < count; b++)
        inside |=
            (uint64_t)step_to_next_bins(&bounds, bounds.evicts, blocks + b * (attributes + 1), attributes)
            << b * RP_LANES;
    const uint64_t outside = ~inside & particles_of(batch), block_bits = ((uint64_t)1 << RP_LANES) - 1;
    for (uint64_t bits = outside; bits;) {
        const int64_t b = __builtin_ctzll(bits) / RP_LANES;
        hand_over(job, species, attributes, blocks + b * (attributes + 1),
                  (unsigned)(bits >> b * RP_LANES & block_bits));
        bits &= ~(block_bits << b * RP_LANES);
    }
    particle_tile->resort_cost += (int64_t)batch->count * count_strays(batch->bins[0], batch->live[0]);
    const rp_particle_list part = {.blocks = blocks, .count = batch->list_count};
    for (int i = 0; particle_tile->row_start[RP_TILE_ROWS] && i < part.count; i++)
        fitting |= (uint64_t)rp_bin_has_room(
                       particle_tile, rp_overflow_bin(rp_list_particle(&part, attributes + 1, i), attributes))
                   << i;
    for (uint64_t bits = outside | fitting; bits;) {
        const int i = 63 - __builtin_clzll(bits);
        const rp_scalar *particle = rp_list_particle(&part, attributes + 1, i);
        bits ^= (uint64_t)1 << i;
        if (outside >> i & 1U ||
            rp_add_to_bin(particle_tile, attributes, rp_overflow_bin(particle, attributes), particle))
            rp_list_remove(&particle_tile->overflow, attributes + 1, first + i);
    }
}

/* Puts a batch of the overflow list, which starts at its particle `first`, where it belongs after the move.
 */
STAGE void place_batch(const tile_job *job, const block_batch *batch, int64_t first)
{
    const int attributes = job->pic->stored_attributes[batch->species[0]];
    if (attributes == BASIC_ATTRIBUTES)
        place_batch_of(job, batch, first, BASIC_ATTRIBUTES);
    else
        place_batch_of(job, batch, first, attributes);
}

RP_HD void place_movers_of(const tile_job *job, int species, int attributes)
{
    rp_particle_tile *particle_tile = &job->tile->particles[species];
    rp_particle_list *movers = &job->worker->movers[species];
    for (int64_t block = 0; block * RP_LANES < movers->count; block++) {
        rp_real *vectors = movers->blocks + block * mover_width(attributes);
        const unsigned live = (1U << rp_min(RP_LANES, movers->count - block * RP_LANES)) - 1;
        const unsigned inside = step_to_next_bins(&job->bounds, job->bounds.evicts, vectors, attributes);
        for (unsigned lanes = live & inside; lanes; lanes &= lanes - 1) {
            const rp_scalar *particle = (rp_scalar *)vectors + __builtin_ctz(lanes);
            const unsigned bin = rp_overflow_bin(particle, attributes);
            if (!rp_add_to_bin(particle_tile, attributes, bin, particle))
                rp_copy_particle(rp_add_to_overflow(particle_tile, attributes, bin), particle, attributes);
        }
        if (live & ~inside)
            hand_over(job, species, attributes, vectors, live & ~inside);
    }
    movers->count = 0;
}

/* Puts a species' movers where they belong after the move. */
STAGE void place_movers(const tile_job *job, int species)
{
    rp_particle_tile *particle_tile = &job->tile->particles[species];
    const int attributes = job->pic->stored_attributes[species];
    const int64_t count = job->worker->movers[species].count;
    particle_tile->binned -= count;
    particle_tile->resort_cost += RP_MOVER_COST * count;
    if (attributes == BASIC_ATTRIBUTES)
        place_movers_of(job, species, BASIC_ATTRIBUTES);
    else
        place_movers_of(job, species, attributes);
}
