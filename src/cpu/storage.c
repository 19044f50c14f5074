/* storage.c: putting particles into tiles and taking them out, and saving and restoring their arrangement
 * there, which decides the order of sums. */
#include "cpu.h"
#include "op_lanes.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define TEXT_OF(number) #number
#define NAME_WITH(lanes)                                                                                     \
    (RP_IS_SINGLE ? "cpu_singles_1_lanes_" TEXT_OF(lanes) : "cpu_tiles_1_lanes_" TEXT_OF(lanes))

/* The columns of a saved arrangement. It has a line for each rp_particle_tile that is not in its zeroed
 * state. */
enum { TILE, SPECIES, BINNED, OVERFLOW, RESORT_COST, DEPTHS };
enum { MOST_BLOCKS = INT32_MAX / 2 };

static void add_particle(const rp_pic *pic, rp_tile *tile, const rp_packed_particle *packed)
{
    const int species = packed->species, dims = pic->mesh->grid.dims;
    rp_scalar *particle = rp_add_to_overflow(&tile->particles[species], pic->stored_attributes[species],
                                             rp_cpu_bin_of(pic, packed));
    rp_store_particle(particle, rp_attributes_of(packed), dims,
                      rp_attributes_in(&pic->model->species[species], dims));
}

static void arrange(const rp_pic *pic, int species, rp_particle_tile *particle_tile)
{
    rp_particle_list spare = {0};
    if (!pic->model->plain_kernels)
        rp_arrange_tile(particle_tile, pic->stored_attributes[species], pic->model, pic->mesh->grid.dims,
                        &spare);
    free(spare.blocks);
}

static void load(const rp_pic *pic, rp_tile *tile, const rp_particle_buffer *buffer)
{
    if (buffer->count == 0)
        return;
    const int species = rp_particle_at(buffer, 0)->species;
    rp_particle_tile *particle_tile = &tile->particles[species];
    rp_list_reserve(&particle_tile->overflow, pic->stored_attributes[species] + 1, buffer->count);
    for (int64_t i = 0; i < buffer->count; i++)
        add_particle(pic, tile, rp_particle_at(buffer, i));
    arrange(pic, species, particle_tile);
}

static void deliver(const rp_pic *pic, int patch)
{
    enum { BASIC = RP_FRACTION + 1 }; /* the fewest attributes of any particle */
    int64_t particles = 0, in_fullest_tile = 0;
    for (const rp_tile *tile = &pic->tiles[pic->first_tile[patch]];
         tile < &pic->tiles[pic->first_tile[patch + 1]]; tile++) {
        const rp_handover_range range = tile->handovers;
        for (int64_t at = range.first; at < range.end;) {
            const rp_handover *note = (const rp_handover *)(range.worker->handovers + at);
            const rp_scalar *values = (const rp_scalar *)(note + 1);
            const int attributes = note->attributes;
            rp_scalar *particle = rp_add_to_overflow(note->to, attributes, note->bin);
            RP_UNROLLED(a, BASIC)
                particle[(int64_t)a * RP_LANES] = values[a];
            for (int64_t a = BASIC; a < attributes; a++)
                particle[a * RP_LANES] = values[a];
            at += rp_handover_size(attributes);
        }
        int64_t in_tile = 0;
        for (int species = 0; pic->worker_count > 1 && species < pic->model->species_count; species++)
            in_tile += rp_count_in_tile(&tile->particles[species]);
        particles += in_tile;
        in_fullest_tile = rp_max(in_fullest_tile, in_tile);
    }
    pic->patch_loads[patch].particles = particles;
    pic->patch_loads[patch].in_fullest_tile = in_fullest_tile;
}

static bool is_marked(const rp_pic *pic, const rp_scalar *particle)
{
    double first[RP_WEIGHT + 1];
    rp_fetch_particle(first, particle, pic->mesh->grid.dims, RP_WEIGHT + 1);
    return first[RP_WEIGHT] == RP_REMOVED_WEIGHT;
}

/* Each hole is filled by the last particle of its bin or list. That one stays, since the walk starts at the
 * end. */
static void remove_marked(const rp_pic *pic, rp_tile *tile, int species)
{
    const int attributes = pic->stored_attributes[species];
    rp_particle_tile *particles = &tile->particles[species];
    for (unsigned bin = 0; particles->binned && bin < RP_TILE_BINS; bin++)
        for (int slot = particles->counts[bin] - 1; slot >= 0; slot--) {
            rp_scalar *particle = rp_binned_particle(particles, attributes, bin, slot);
            if (!is_marked(pic, particle))
                continue;
            const int last = --particles->counts[bin];
            particles->binned--;
            if (slot != last)
                rp_copy_particle(particle, rp_binned_particle(particles, attributes, bin, last), attributes);
        }
    for (int64_t index = particles->overflow.count - 1; index >= 0; index--)
        if (is_marked(pic, rp_list_particle(&particles->overflow, attributes + 1, index)))
            rp_list_remove(&particles->overflow, attributes + 1, index);
}

static int rows_per_tile(const rp_pic *pic)
{
    return pic->tile_side[0] * pic->tile_side[1] * pic->tile_side[2] / RP_LANES;
}

static int arrangement_width(const rp_pic *pic)
{
    return DEPTHS + rows_per_tile(pic);
}

static int64_t tiles_in(const rp_pic *pic, int patch)
{
    return pic->first_tile[patch + 1] - pic->first_tile[patch];
}

static rp_particle_tile *particle_tile_of(const rp_pic *pic, int patch, int64_t tile, int64_t species)
{
    return &pic->tiles[pic->first_tile[patch] + tile].particles[species];
}

static int64_t save_arrangement(const rp_pic *pic, int patch, int64_t *rows)
{
    int64_t count = 0;
    for (int64_t tile = 0; tile < tiles_in(pic, patch); tile++)
        for (int species = 0; species < pic->model->species_count; species++) {
            const rp_particle_tile *particle_tile = particle_tile_of(pic, patch, tile, species);
            if (!particle_tile->overflow.count && !particle_tile->resort_cost &&
                !particle_tile->row_start[RP_TILE_ROWS])
                continue;
            count++;
            if (!rows)
                continue;
            const int64_t head[DEPTHS] = {tile, species, particle_tile->binned, particle_tile->overflow.count,
                                          particle_tile->resort_cost};
            memcpy(rows, head, sizeof head);
            for (int row = 0; row < rows_per_tile(pic); row++)
                rows[DEPTHS + row] = particle_tile->row_start[row + 1] - particle_tile->row_start[row];
            rows += arrangement_width(pic);
        }
    return count;
}

/* Gives a particle tile its saved counts and row depths. It gets no memory until its particles come. */
static bool outline_particle_tile(const rp_pic *pic, const int64_t *saved, rp_particle_tile *particle_tile)
{
    for (int row = 0; row < RP_TILE_ROWS; row++) {
        const int64_t depth = row < rows_per_tile(pic) ? saved[DEPTHS + row] : 0;
        if (depth < 0 || depth > MOST_BLOCKS - particle_tile->row_start[row])
            return false;
        particle_tile->row_start[row + 1] = particle_tile->row_start[row] + (int)depth;
    }
    particle_tile->binned = saved[BINNED];
    particle_tile->overflow.count = saved[OVERFLOW];
    particle_tile->resort_cost = saved[RESORT_COST];
    return (uint64_t)(saved[BINNED] | saved[OVERFLOW] | saved[RESORT_COST]) < UINT64_C(1) << 40;
}

static bool restore_arrangement(rp_pic *pic, int patch, const int64_t *rows, int64_t count)
{
    for (const int64_t *row = rows; count > 0; count--, row += arrangement_width(pic))
        if (row[TILE] < 0 || row[TILE] >= tiles_in(pic, patch) || row[SPECIES] < 0 ||
            row[SPECIES] >= pic->model->species_count ||
            !outline_particle_tile(pic, row, particle_tile_of(pic, patch, row[TILE], row[SPECIES])))
            return false;
    return true;
}

/* Cuts the tiles for the window's present offset. They are still empty, so whole tile lengths can be
 * skipped. */
static void catch_up_with_window(rp_pic *pic)
{
    const rp_mesh *mesh = pic->mesh;
    if (pic->window_offset == mesh->window_offset)
        return;
    pic->window_offset =
        mesh->window_offset - rp_wrap(mesh->window_offset, pic->tile_side[mesh->window_axis]);
    rp_cpu_follow_window(pic);
}

/* Puts the particles back where they were. copy_out listed each bin from its top slot down, and then the
 * overflow. */
static bool fill_particle_tile(const rp_pic *pic, int64_t tile, int species, const rp_particle_buffer *buffer,
                               int64_t first)
{
    const int attributes = pic->stored_attributes[species];
    rp_particle_tile *particle_tile = &pic->tiles[tile].particles[species];
    const int64_t binned = particle_tile->binned, count = rp_count_in_tile(particle_tile);
    particle_tile->binned = particle_tile->overflow.count = 0;
    particle_tile->capacity = particle_tile->row_start[RP_TILE_ROWS];
    if (particle_tile->capacity) {
        const int64_t vectors = (int64_t)particle_tile->capacity * attributes;
        particle_tile->blocks = rp_allocate_aligned(vectors, sizeof(rp_real));
        memset(particle_tile->blocks, 0, (size_t)vectors * sizeof(rp_real));
    }
    rp_list_reserve(&particle_tile->overflow, attributes + 1, count - binned);
    for (int64_t i = 0; i < count; i++) {
        const rp_packed_particle *packed = rp_particle_at(buffer, first + (i < binned ? binned - 1 - i : i));
        if (rp_cpu_tile_of(pic, packed) != tile)
            return false;
        add_particle(pic, &pic->tiles[tile], packed);
        if (i >= binned)
            continue;
        const rp_scalar *particle =
            rp_list_particle(&particle_tile->overflow, attributes + 1, --particle_tile->overflow.count);
        if (!rp_add_to_bin(particle_tile, attributes, rp_overflow_bin(particle, attributes), particle))
            return false;
    }
    return true;
}

static bool restore_as_arranged(const rp_pic *pic, int species, int patch, const rp_particle_buffer *buffer)
{
    const int64_t tiles = tiles_in(pic, patch);
    int64_t *start = rp_allocate(tiles + 1, sizeof *start);
    for (int64_t tile = 0; tile < tiles; tile++)
        start[tile + 1] = start[tile] + rp_count_in_tile(particle_tile_of(pic, patch, tile, species));
    bool fits = start[tiles] == buffer->count;
    if (fits) {
#pragma omp parallel for schedule(dynamic) reduction(&& : fits) if (buffer->count > RP_POINTS_WORTH_THREADS)
        for (int64_t tile = 0; tile < tiles; tile++)
            fits =
                fill_particle_tile(pic, pic->first_tile[patch] + tile, species, buffer, start[tile]) && fits;
    }
    free(start);
    return fits;
}

static bool restore(rp_pic *pic, int species, int patch, const rp_particle_buffer *buffer, bool is_arranged)
{
    catch_up_with_window(pic);
    if (is_arranged)
        return restore_as_arranged(pic, species, patch, buffer);
    for (int64_t i = 0; i < buffer->count; i++) {
        const rp_packed_particle *packed = rp_particle_at(buffer, i);
        add_particle(pic, &pic->tiles[rp_cpu_tile_of(pic, packed)], packed);
    }
    if (buffer->count == 0)
        return true;
#pragma omp parallel for schedule(dynamic) if (buffer->count > RP_POINTS_WORTH_THREADS)
    for (int64_t tile = 0; tile < tiles_in(pic, patch); tile++)
        arrange(pic, species, particle_tile_of(pic, patch, tile, species));
    return true;
}

static void release_particles(rp_pic *pic, int patch)
{
    for (int64_t tile = 0; tile < tiles_in(pic, patch); tile++)
        for (int species = 0; species < pic->model->species_count; species++) {
            rp_particle_tile *particle_tile = particle_tile_of(pic, patch, tile, species);
            free(particle_tile->blocks);
            free(particle_tile->overflow.blocks);
            *particle_tile = (rp_particle_tile){0};
        }
}

/* Returns to the system the memory pages that lie wholly within the values. */
static void release_values(double *values, int64_t count)
{
    const int64_t page = sysconf(_SC_PAGESIZE), skipped = rp_wrap(-(int64_t)(uintptr_t)values, page);
    const int64_t bytes = (count * (int64_t)sizeof *values - skipped) / page * page;
    if (bytes > 0)
        madvise((char *)values + skipped, (size_t)bytes, MADV_DONTNEED);
}

const rp_tile_storage RP_OF_PRECISION(rp_tile_storage) = {
    .storage = {.arrangement = NAME_WITH(RP_LANES),
                .arrangement_width = arrangement_width,
                .save_arrangement = save_arrangement,
                .restore_arrangement = restore_arrangement,
                .restore = restore,
                .resume = catch_up_with_window,
                .release_particles = release_particles,
                .release_values = release_values},
    .add_particle = add_particle,
    .load = load,
    .deliver = deliver,
    .remove_marked = remove_marked,
};
