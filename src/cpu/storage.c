/* storage.c: putting particles into tiles, and saving and restoring how they lie there, which decides the
 * order of sums. */
#include "cpu.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define TEXT_OF(number) #number
#define NAME_WITH(lanes)                                                                                     \
    (RP_IS_SINGLE ? "cpu_singles_1_lanes_" TEXT_OF(lanes) : "cpu_tiles_1_lanes_" TEXT_OF(lanes))

/* There is a row for each population that is not as new. */
enum { TILE, SPECIES, BINNED, LOOSE, STRAIN, DEPTHS };
enum { MOST_BLOCKS = INT32_MAX / 2 };

static void add_record(const rp_pic *pic, rp_tile *tile, const rp_record *record)
{
    rp_scalar *particle = rp_population_add_loose(&tile->populations[record->species], pic->stored_attributes,
                                                  rp_cpu_bin_of(pic, record));
    rp_store_particle(particle, rp_record_attributes(record), pic->mesh->grid.dims,
                      pic->model->attribute_count);
}

static void arrange(const rp_pic *pic, rp_population *population)
{
    if (!pic->model->plain_kernels)
        rp_population_arrange(population, pic->stored_attributes, pic->mesh->grid.dims, pic->model->courant);
}

static void load(const rp_pic *pic, rp_tile *tile, const rp_records *records)
{
    if (records->count == 0)
        return;
    rp_population *population = &tile->populations[rp_record_at(records, 0)->species];
    rp_list_reserve(&population->loose, pic->stored_attributes + 1, records->count);
    for (int64_t i = 0; i < records->count; i++)
        add_record(pic, tile, rp_record_at(records, i));
    arrange(pic, population);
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

static rp_population *population_of(const rp_pic *pic, int patch, int64_t tile, int64_t species)
{
    return &pic->tiles[pic->first_tile[patch] + tile].populations[species];
}

static int64_t save_arrangement(const rp_pic *pic, int patch, int64_t *rows)
{
    int64_t count = 0;
    for (int64_t tile = 0; tile < tiles_in(pic, patch); tile++)
        for (int species = 0; species < pic->model->species_count; species++) {
            const rp_population *population = population_of(pic, patch, tile, species);
            if (!population->loose.count && !population->strain && !population->row_start[RP_TILE_ROWS])
                continue;
            count++;
            if (!rows)
                continue;
            const int64_t head[DEPTHS] = {tile, species, population->binned, population->loose.count,
                                          population->strain};
            memcpy(rows, head, sizeof head);
            for (int row = 0; row < rows_per_tile(pic); row++)
                rows[DEPTHS + row] = population->row_start[row + 1] - population->row_start[row];
            rows += arrangement_width(pic);
        }
    return count;
}

/* The population gets its counts and its rows' depths, but no memory until the particles come. */
static bool outline_population(const rp_pic *pic, const int64_t *saved, rp_population *population)
{
    for (int row = 0; row < RP_TILE_ROWS; row++) {
        const int64_t depth = row < rows_per_tile(pic) ? saved[DEPTHS + row] : 0;
        if (depth < 0 || depth > MOST_BLOCKS - population->row_start[row])
            return false;
        population->row_start[row + 1] = population->row_start[row] + (int)depth;
    }
    population->binned = saved[BINNED];
    population->loose.count = saved[LOOSE];
    population->strain = saved[STRAIN];
    return (uint64_t)(saved[BINNED] | saved[LOOSE] | saved[STRAIN]) < UINT64_C(1) << 40;
}

static bool restore_arrangement(rp_pic *pic, int patch, const int64_t *rows, int64_t count)
{
    for (const int64_t *row = rows; count > 0; count--, row += arrangement_width(pic))
        if (row[TILE] < 0 || row[TILE] >= tiles_in(pic, patch) || row[SPECIES] < 0 ||
            row[SPECIES] >= pic->model->species_count ||
            !outline_population(pic, row, population_of(pic, patch, row[TILE], row[SPECIES])))
            return false;
    return true;
}

/* Empty tiles need not be turned through the whole of the window's way. */
static void catch_up_with_window(rp_pic *pic)
{
    const rp_mesh *mesh = pic->mesh;
    if (pic->window_offset == mesh->window_offset)
        return;
    pic->window_offset =
        mesh->window_offset - rp_wrap(mesh->window_offset, pic->tile_side[mesh->window_axis]);
    rp_cpu_follow_window(pic);
}

/* copy_out walks each bin from its top slot down, and then the loose list. */
static bool fill_population(const rp_pic *pic, int64_t tile, int species, const rp_records *records,
                            int64_t first)
{
    const int attributes = pic->stored_attributes;
    rp_population *population = &pic->tiles[tile].populations[species];
    const int64_t binned = population->binned, count = rp_population_count(population);
    population->binned = population->loose.count = 0;
    population->capacity = population->row_start[RP_TILE_ROWS];
    if (population->capacity) {
        const int64_t vectors = (int64_t)population->capacity * attributes;
        population->blocks = rp_allocate_aligned(vectors, sizeof(rp_real));
        memset(population->blocks, 0, (size_t)vectors * sizeof(rp_real));
    }
    rp_list_reserve(&population->loose, attributes + 1, count - binned);
    for (int64_t i = 0; i < count; i++) {
        const rp_record *record = rp_record_at(records, first + (i < binned ? binned - 1 - i : i));
        if (rp_cpu_tile_of(pic, record) != tile)
            return false;
        add_record(pic, &pic->tiles[tile], record);
        if (i >= binned)
            continue;
        const rp_scalar *particle =
            rp_list_particle(&population->loose, attributes + 1, --population->loose.count);
        if (!rp_population_bin(population, attributes, rp_loose_bin(particle, attributes), particle))
            return false;
    }
    return true;
}

static bool restore_as_arranged(const rp_pic *pic, int species, int patch, const rp_records *records)
{
    const int64_t tiles = tiles_in(pic, patch);
    int64_t *start = rp_allocate(tiles + 1, sizeof *start);
    for (int64_t tile = 0; tile < tiles; tile++)
        start[tile + 1] = start[tile] + rp_population_count(population_of(pic, patch, tile, species));
    bool fits = start[tiles] == records->count;
    if (fits) {
#pragma omp parallel for schedule(dynamic) reduction(&& : fits) if (records->count > RP_POINTS_WORTH_THREADS)
        for (int64_t tile = 0; tile < tiles; tile++)
            fits = fill_population(pic, pic->first_tile[patch] + tile, species, records, start[tile]) && fits;
    }
    free(start);
    return fits;
}

static bool restore(rp_pic *pic, int species, int patch, const rp_records *records, bool is_arranged)
{
    catch_up_with_window(pic);
    if (is_arranged)
        return restore_as_arranged(pic, species, patch, records);
    for (int64_t i = 0; i < records->count; i++) {
        const rp_record *record = rp_record_at(records, i);
        add_record(pic, &pic->tiles[rp_cpu_tile_of(pic, record)], record);
    }
    if (records->count == 0)
        return true;
#pragma omp parallel for schedule(dynamic) if (records->count > RP_POINTS_WORTH_THREADS)
    for (int64_t tile = 0; tile < tiles_in(pic, patch); tile++)
        arrange(pic, population_of(pic, patch, tile, species));
    return true;
}

static void release_particles(rp_pic *pic, int patch)
{
    for (int64_t tile = 0; tile < tiles_in(pic, patch); tile++)
        for (int species = 0; species < pic->model->species_count; species++) {
            rp_population *population = population_of(pic, patch, tile, species);
            free(population->blocks);
            free(population->loose.blocks);
            *population = (rp_population){0};
        }
}

/* The whole pages among them. */
static void release_values(double *values, int64_t count)
{
    const int64_t page = sysconf(_SC_PAGESIZE), skipped = rp_wrap(-(int64_t)(uintptr_t)values, page);
    const int64_t bytes = (count * (int64_t)sizeof *values - skipped) / page * page;
    if (bytes > 0)
        madvise((char *)values + skipped, (size_t)bytes, MADV_DONTNEED);
}

const rp_tile_storage RP_OF_PRECISION(rp_tile_storage) = {{.arrangement = NAME_WITH(RP_LANES),
                                                           .arrangement_width = arrangement_width,
                                                           .save_arrangement = save_arrangement,
                                                           .restore_arrangement = restore_arrangement,
                                                           .restore = restore,
                                                           .resume = catch_up_with_window,
                                                           .release_particles = release_particles,
                                                           .release_values = release_values},
                                                          add_record,
                                                          load};
