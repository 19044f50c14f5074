/* tiles.c: cutting a rank's patches into tiles, and those into coloured pencils. */
#include "cpu.h"

#include <omp.h>
#include <stdlib.h>

static unsigned tile_shift(const rp_pic *pic, int axis)
{
    return (unsigned)__builtin_ctz((unsigned)pic->tile_side[axis]);
}

static int64_t tiles_along(const rp_pic *pic, const rp_box *patch, int axis)
{
    const int most_overhang = axis == pic->mesh->window_axis ? pic->tile_side[axis] - 1 : 0;
    return rp_divide_up(patch->hi[axis] - patch->lo[axis] + most_overhang, pic->tile_side[axis]);
}

static void cut_patch(rp_pic *pic, int patch)
{
    const rp_box box = rp_patch_box(&pic->mesh->grid, pic->mesh->patches[patch]);
    const rp_box lattice = {
        .hi = {tiles_along(pic, &box, 0), tiles_along(pic, &box, 1), tiles_along(pic, &box, 2)}};
    rp_tile *tile = &pic->tiles[pic->first_tile[patch]];
    RP_EACH_POINT(place, lattice) {
        int start[3];
        for (int axis = 0; axis < 3; axis++) {
            start[axis] = (int)place[axis] * pic->tile_side[axis] - pic->overhang[axis];
            tile->bins.lo[axis] = tile->corner[axis] = box.lo[axis] + start[axis];
            tile->bins.hi[axis] = tile->corner[axis] + pic->tile_side[axis];
        }
        tile->bins = rp_box_intersection(tile->bins, box);
        tile->patch = patch;
        tile->first = rp_field_index(&pic->mesh->layout, patch, start[0], start[1], start[2]);
        tile++;
    }
}

/* Each tile takes the particles of the next one in `direction` along the window's axis. The last takes the
 * memory of the first, which has been emptied. */
static void rotate_particle_tiles(rp_pic *pic, int patch, int direction)
{
    const rp_box box = rp_patch_box(&pic->mesh->grid, pic->mesh->patches[patch]);
    const int64_t ring = tiles_along(pic, &box, pic->mesh->window_axis);
    int64_t stride = 1;
    for (int axis = 0; axis < pic->mesh->window_axis; axis++)
        stride *= tiles_along(pic, &box, axis);
    rp_tile *tiles = &pic->tiles[pic->first_tile[patch]];
    const int64_t count = pic->first_tile[patch + 1] - pic->first_tile[patch];
    for (int64_t turn = 0; turn < count; turn++) {
        const int64_t index = direction > 0 ? turn : count - 1 - turn;
        if (turn / stride % ring == ring - 1)
            continue;
        rp_particle_tile *held = tiles[index].particles;
        tiles[index].particles = tiles[index + direction * stride].particles;
        tiles[index + direction * stride].particles = held;
    }
}

void rp_cpu_follow_window(rp_pic *pic)
{
    const rp_mesh *mesh = pic->mesh;
    if (pic->window_offset == mesh->window_offset || pic->tile_count == 0)
        return;
    const int side = pic->tile_side[mesh->window_axis];
    int *overhang = &pic->overhang[mesh->window_axis];
    const int64_t unwrapped = *overhang + mesh->window_offset - pic->window_offset;
    *overhang = (int)rp_wrap(unwrapped, side);
    const int64_t turns = (unwrapped - *overhang) / side;
    pic->window_offset = mesh->window_offset;
#pragma omp parallel for schedule(static) if (pic->tile_count > RP_ARRIVALS_WORTH_THREADS)
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        for (int64_t turn = 0; turn < llabs(turns); turn++)
            rotate_particle_tiles(pic, patch, turns > 0 ? 1 : -1);
        cut_patch(pic, patch);
    }
}

void rp_cpu_tile_strides(const rp_pic *pic, int patch, int stride[3])
{
    const int64_t *first = pic->tiles[pic->first_tile[patch]].corner;
    const int64_t *last = pic->tiles[pic->first_tile[patch + 1] - 1].corner;
    stride[0] = 1;
    for (int axis = 0; axis < 2; axis++)
        stride[axis + 1] = stride[axis] * (1 + (int)((last[axis] - first[axis]) >> tile_shift(pic, axis)));
}

/* The order 0, 2, 1, 4, 3, ... takes each odd index straight after its two even neighbours. */
static int64_t index_in_turn(int64_t turn, int64_t count)
{
    if (turn % 2 == 0)
        return rp_max(turn - 1, 0);
    return rp_min(turn + 1, count - 1);
}

/* Lists a patch's pencils of one colour, or all if that is RP_COLOURS. Each comes after its neighbours of
 * lower colours, and as soon after them as it can, while the points that they share are in the cache. A
 * pencil spans its patch along axis 0, where neighbours share cache lines. In 1D it is a single tile. */
static void list_pencils(const rp_pic *pic, int patch, int colour, rp_pencil *pencils, int64_t *count)
{
    const rp_box box = rp_patch_box(&pic->mesh->grid, pic->mesh->patches[patch]);
    const bool is_line = pic->mesh->grid.dims == 1;
    const int64_t length = is_line ? 1 : tiles_along(pic, &box, 0);
    const int64_t across = tiles_along(pic, &box, is_line ? 0 : 1), planes = tiles_along(pic, &box, 2);
    for (int64_t turn = 0; pic->tile_count && turn < across * planes; turn++) {
        const int64_t j = index_in_turn(turn % across, across), k = index_in_turn(turn / across, planes);
        const int64_t first = pic->first_tile[patch] + (j + k * across) * length;
        if (colour == RP_COLOURS || j % 2 + 2 * (k % 2) == colour)
            pencils[(*count)++] = (rp_pencil){first, first + length};
    }
}

static void create_pencils(rp_pic *pic)
{
    const int patches = pic->mesh->patch_count;
    pic->pencils = rp_allocate(pic->tile_count + 1, sizeof *pic->pencils);
    int64_t count = 0;
    for (int colour = 0; colour < RP_COLOURS; colour++) {
        for (int patch = 0; patch < patches; patch++)
            list_pencils(pic, patch, colour, pic->pencils, &count);
        pic->first_pencil[colour + 1] = count;
    }
    pic->pencils_by_patch = rp_allocate(count + 1, sizeof *pic->pencils);
    pic->first_pencil_of_patch = rp_allocate(patches + 1, sizeof(int64_t));
    pic->patch_loads = rp_allocate(patches, sizeof *pic->patch_loads);
    count = 0;
    for (int patch = 0; patch < patches; patch++) {
        list_pencils(pic, patch, RP_COLOURS, pic->pencils_by_patch, &count);
        pic->first_pencil_of_patch[patch + 1] = count;
    }
}

void rp_cpu_create_tiles(rp_pic *pic)
{
    const rp_mesh *mesh = pic->mesh;
    for (int axis = 0; axis < 3; axis++)
        pic->tile_side[axis] = rp_cpu_tile_side(pic->model->is_single, mesh->grid.dims, axis);
    pic->first_tile = rp_allocate(mesh->patch_count + 1, sizeof *pic->first_tile);
    for (int patch = 0; pic->model->species_count && patch < mesh->patch_count; patch++) {
        const rp_box box = rp_patch_box(&mesh->grid, mesh->patches[patch]);
        pic->tile_count += tiles_along(pic, &box, 0) * tiles_along(pic, &box, 1) * tiles_along(pic, &box, 2);
        pic->first_tile[patch + 1] = pic->tile_count;
    }
    pic->tiles = rp_allocate(pic->tile_count, sizeof *pic->tiles);
    for (int patch = 0; pic->tile_count && patch < mesh->patch_count; patch++)
        cut_patch(pic, patch);
    for (int64_t tile = 0; tile < pic->tile_count; tile++)
        pic->tiles[tile].particles = rp_allocate(pic->model->species_count, sizeof(rp_particle_tile));
    create_pencils(pic);
}

void rp_cpu_free_tiles(rp_pic *pic)
{
    for (int patch = 0; patch < pic->mesh->patch_count; patch++)
        pic->store->storage.release_particles(pic, patch);
    for (int64_t index = 0; index < pic->tile_count; index++)
        free(pic->tiles[index].particles);
    free(pic->tiles);
    free(pic->first_tile);
    free(pic->pencils);
    free(pic->pencils_by_patch);
    free(pic->first_pencil_of_patch);
    free(pic->patch_loads);
}

static int64_t start_of_share(const rp_pic *pic, int colour, int worker)
{
    const int64_t count = pic->first_pencil[colour + 1] - pic->first_pencil[colour];
    return pic->first_pencil[colour] + rp_divide_up(count * worker, pic->worker_count);
}

/* A thread starts with the same share of the pencils in every step, so their data are in its own cache and
 * memory. When it has finished them, it helps with the other shares. */
static void work_on_colour(const rp_pic *pic, int colour, rp_pencil_task *task, const void *context)
{
    const int self = omp_get_thread_num();
    for (int turn = 0; turn < pic->worker_count; turn++) {
        const int owner = (self + turn) % pic->worker_count;
        const int64_t end = start_of_share(pic, colour, owner + 1);
        int64_t *next = &pic->workers[owner].next_pencil;
        while (__atomic_load_n(next, __ATOMIC_RELAXED) < end) {
            const int64_t pencil = __atomic_fetch_add(next, 1, __ATOMIC_RELAXED);
            if (pencil < end)
                task(pic, &pic->workers[self], &pic->pencils[pencil], context);
        }
    }
}

static void work_by_colours(const rp_pic *pic, rp_pencil_task *task, const void *context,
                            rp_patch_task *finish)
{
    for (int colour = 0; colour < RP_COLOURS; colour++) {
        for (int worker = 0; worker < pic->worker_count; worker++)
            pic->workers[worker].next_pencil = start_of_share(pic, colour, worker);
#pragma omp parallel if (pic->first_pencil[colour + 1] - pic->first_pencil[colour] > 1)
        work_on_colour(pic, colour, task, context);
    }
    if (!finish)
        return;
#pragma omp parallel for schedule(dynamic)
    for (int patch = 0; patch < pic->mesh->patch_count; patch++)
        finish(pic, patch);
}

/* Gives each thread a run of whole patches, from first[thread] to first[thread + 1]. Returns whether that is
 * about as quick as sharing out the pencils, which costs barriers and takes tiles from one cache to another.
 */
static bool share_patches(const rp_pic *pic, int *first)
{
    /* A team costs about as much time as this many particles. */
    const int64_t team_cost = 4096 >> (pic->mesh->grid.dims - 1);
    const int patches = pic->mesh->patch_count, workers = pic->worker_count;
    first[1] = patches;
    if (workers <= 1)
        return true;
    int64_t total = 0, fullest_tile = 0, done = 0, most = 0;
    for (int patch = 0; patch < patches; patch++) {
        total += pic->patch_loads[patch].particles;
        fullest_tile = rp_max(fullest_tile, pic->patch_loads[patch].in_fullest_tile);
    }
    for (int worker = 0, patch = 0; worker < workers; worker++) {
        const int64_t before = done, goal = total <= team_cost ? total : total * (worker + 1) / workers;
        while (patch < patches && done + pic->patch_loads[patch].particles / 2 <= goal)
            done += pic->patch_loads[patch++].particles;
        first[worker + 1] = patch;
        most = rp_max(most, done - before);
    }
    const int64_t by_colours = rp_max(total / workers, fullest_tile) * 11 / 10 + team_cost;
    return pic->has_loads && most <= by_colours;
}

/* Both ways give each point its terms in the same order. Whole patches stay in the cache and need no
 * barriers, while colours keep all threads busy whatever the load. */
void rp_cpu_each_pencil(const rp_pic *pic, rp_pencil_task *task, const void *context, rp_patch_task *finish)
{
    int first[pic->worker_count + 1];
    if (pic->tile_count == 0)
        return;
    memset(first, 0, sizeof first);
    if (!share_patches(pic, first)) {
        work_by_colours(pic, task, context, finish);
        return;
    }
#pragma omp parallel for schedule(static, 1) if (first[1] < pic->mesh->patch_count)
    for (int index = 0; index < pic->worker_count; index++)
        for (int patch = first[index]; patch < first[index + 1]; patch++) {
            rp_worker *worker = &pic->workers[index];
            worker->handover_bytes = 0;
            for (int64_t p = pic->first_pencil_of_patch[patch]; p < pic->first_pencil_of_patch[patch + 1];
                 p++)
                task(pic, worker, &pic->pencils_by_patch[p], context);
            if (finish)
                finish(pic, patch);
        }
}

int64_t rp_cpu_tile_of(const rp_pic *pic, const rp_packed_particle *packed)
{
    const int patch = pic->mesh->local_index[packed->patch];
    const int64_t *first = pic->tiles[pic->first_tile[patch]].corner;
    const int64_t *last = pic->tiles[pic->first_tile[patch + 1] - 1].corner;
    int64_t index = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t tiles = ((last[axis] - first[axis]) >> tile_shift(pic, axis)) + 1;
        index = index * tiles + ((packed->bin[axis] + pic->overhang[axis]) >> tile_shift(pic, axis));
    }
    return pic->first_tile[patch] + index;
}

unsigned rp_cpu_bin_of(const rp_pic *pic, const rp_packed_particle *packed)
{
    unsigned bin = 0;
    for (int axis = 2; axis >= 0; axis--)
        bin = bin << tile_shift(pic, axis) |
              (unsigned)((packed->bin[axis] + pic->overhang[axis]) & (pic->tile_side[axis] - 1));
    return bin;
}
