/* sort.h: keeping a tile's particles in their bins. Only the particles that change bin are touched. */
#pragma once
#include "batch.h"

/* The bins that a tile may hold when the step is over, and the fractions at which walls cut the first and
 * last. */
typedef struct {
    int first[DIMS], last[DIMS];
    rp_scalar floor[DIMS], ceiling[DIMS];
    bool evicts; /* a wall or the window may take a particle that stays in its bin */
} tile_bounds;

/* What the kernels of one tile share. */
typedef struct {
    const rp_pic *pic;
    rp_worker *worker;
    rp_tile *tile;
    int shift[3]; /* of the window, at the end of the step */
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
        bounds.last[axis] = (int)(hi - corner) - 1;
        bounds.floor[axis] = (rp_scalar)rp_bin_floor(grid, ORDER, axis, lo);
        bounds.ceiling[axis] = (rp_scalar)rp_bin_ceiling(grid, ORDER, axis, hi - 1);
        bounds.evicts = bounds.evicts || bounds.floor[axis] > 0.0 || bounds.ceiling[axis] < 1.0 ||
                        (job->shift[axis] && hi - lo < tile_side(axis));
    }
    return bounds;
}

/* False also for a fraction that is not a number. */
RP_HD rp_mask is_fraction(rp_real fraction)
{
    return (fraction >= 0.0) & (fraction < 1.0);
}

RP_HD rp_mask is_within_bounds(const tile_bounds *bounds, int axis, rp_mask coordinate, rp_real fraction)
{
    const rp_mask inside = (coordinate >= bounds->first[axis]) & (coordinate <= bounds->last[axis]);
    if (ORDER % 2)
        return inside;
    return inside & ((coordinate != bounds->first[axis]) | (fraction >= bounds->floor[axis])) &
           ((coordinate != bounds->last[axis]) | (fraction < bounds->ceiling[axis]));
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

/* Handles a particle that leaves the tile or moves further than the next bin: it is packed, absorbed or
 * reported. */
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

/* Gives the particles of an overflow block their new bins and fractions. Returns the lanes whose new bins are
 * adjacent and in the tile; the other lanes are left as they were. */
RP_HD unsigned step_to_next_bins(const tile_bounds *bounds, rp_real *block, int attributes)
{
    const rp_mask old_bins = (rp_mask)block[attributes];
    rp_mask bins = {0}, inside = ~bins;
    rp_real fraction[DIMS];
    RP_UNROLLED(axis, DIMS) {
        const rp_real moved = block[RP_FRACTION + axis];
        const rp_mask down = moved < 0.0, up = moved >= 1.0;
        const rp_mask coordinate = bin_coordinates(old_bins, axis) + down - up;
        fraction[axis] = rp_select(down, moved + 1.0, rp_select(up, moved - 1.0, moved));
        inside &= is_fraction(fraction[axis]) & is_within_bounds(bounds, axis, coordinate, fraction[axis]);
        bins += coordinate * (1 << bin_bit(axis));
    }
    RP_UNROLLED(axis, DIMS)
        block[RP_FRACTION + axis] = rp_select(inside, fraction[axis], block[RP_FRACTION + axis]);
    block[attributes] = rp_select(inside, (rp_real)bins, (rp_real)old_bins);
    return rp_mask_bits(inside);
}

/* Walks through the overflow list from its end, so that each hole is filled by a particle that has been dealt
 * with. */
RP_HD void place_overflow_of(const tile_job *job, int species, int attributes)
{
    rp_particle_tile *particle_tile = &job->tile->particles[species];
    rp_particle_list *overflow = &particle_tile->overflow;
    for (int64_t block = rp_divide_up(overflow->count, RP_LANES) - 1; block >= 0; block--) {
        rp_real *vectors = overflow->blocks + block * (attributes + 1);
        const unsigned live = (1U << rp_min(RP_LANES, overflow->count - block * RP_LANES)) - 1;
        const unsigned inside = step_to_next_bins(&job->bounds, vectors, attributes);
        unsigned lanes = live & ~inside;
        if (particle_tile->row_start[RP_TILE_ROWS])
            RP_UNROLLED(lane, RP_LANES)
                lanes |= (unsigned)rp_bin_has_room(particle_tile,
                                                   rp_overflow_bin((rp_scalar *)vectors + lane, attributes))
                         << lane;
        for (lanes &= live; lanes;) {
            const int lane = 31 - __builtin_clz(lanes);
            const rp_scalar *particle = (rp_scalar *)vectors + lane;
            lanes ^= 1U << lane;
            if (!(inside >> lane & 1U))
                send_away(job, species, particle);
            else if (!rp_add_to_bin(particle_tile, attributes, rp_overflow_bin(particle, attributes),
                                    particle))
                continue;
            rp_list_remove(overflow, attributes + 1, block * RP_LANES + lane);
        }
    }
}

RP_HD void place_movers_of(const tile_job *job, int species, int attributes)
{
    rp_particle_tile *particle_tile = &job->tile->particles[species];
    rp_particle_list *movers = &job->worker->movers[species];
    for (int64_t block = 0; block * RP_LANES < movers->count; block++) {
        rp_real *vectors = movers->blocks + block * mover_width(attributes);
        const unsigned live = (1U << rp_min(RP_LANES, movers->count - block * RP_LANES)) - 1;
        const unsigned inside = step_to_next_bins(&job->bounds, vectors, attributes);
        for (unsigned lanes = live & inside; lanes; lanes &= lanes - 1) {
            const rp_scalar *particle = (rp_scalar *)vectors + __builtin_ctz(lanes);
            const unsigned bin = rp_overflow_bin(particle, attributes);
            if (!rp_add_to_bin(particle_tile, attributes, bin, particle))
                rp_copy_particle(rp_add_to_overflow(particle_tile, attributes, bin), particle, attributes);
        }
        for (unsigned lanes = live & ~inside; lanes; lanes &= lanes - 1)
            send_away(job, species, (rp_scalar *)vectors + __builtin_ctz(lanes));
    }
    movers->count = 0;
}

/* Puts a species' movers and overflow particles where they belong after the move. */
STAGE void place_particles(const tile_job *job, int species, bool is_sorted)
{
    rp_particle_tile *particle_tile = &job->tile->particles[species];
    const int attributes = job->pic->stored_attributes[species];
    particle_tile->binned -= job->worker->movers[species].count;
    particle_tile->resort_cost +=
        job->worker->movers[species].count + particle_tile->overflow.count / (is_sorted ? 8 : 1);
    if (attributes == BASIC_ATTRIBUTES) {
        place_overflow_of(job, species, BASIC_ATTRIBUTES);
        place_movers_of(job, species, BASIC_ATTRIBUTES);
    } else {
        place_overflow_of(job, species, attributes);
        place_movers_of(job, species, attributes);
    }
    /* Arranging the rows costs a pass over the tile, so it waits until the present arrangement has cost as
     * much. */
    if (particle_tile->resort_cost > rp_count_in_tile(particle_tile) && !job->pic->model->plain_kernels)
        rp_arrange_rows(particle_tile, attributes, DIMS, job->pic->model->courant);
}
