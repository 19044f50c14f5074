/* test_halo.c: exchanges against the method of images, down to domains narrower than their ghosts. */
#include "grids.h"
#include "unit.h"

#include "rapidity/parallel.h"

#include <math.h>
#include <stdlib.h>

enum { BELOW = 1, ABOVE = 2, REACH_BELOW = 2, REACH_ABOVE = 3 };
static const rp_comm one_rank = {.size = 1, .node_size = 1};

/* How much of a value at `source` shows at `point`. Positions are doubled, to keep half cells whole. */
static int image_weight(const rp_grid *grid, rp_symmetry symmetry, const int64_t point[3],
                        const int64_t source[3])
{
    int weight = 1;
    for (int axis = 0; axis < 3 && axis < grid->dims; axis++) {
        const int64_t half = symmetry.staggered >> axis & 1U, length = 2 * grid->cells[axis];
        const int64_t here = 2 * point[axis] + half, there = 2 * source[axis] + half;
        const int low = symmetry.parity[axis][0], high = symmetry.parity[axis][1];
        if (grid->periodic[axis]) {
            weight *= (here - there) % length == 0;
        } else if (low && high) { /* a trip there and back has met both walls */
            const int64_t trip = 2 * length, direct = here - there, mirrored = here + there;
            weight *= (direct % trip == 0) * (direct / trip % 2 ? low * high : 1) +
                      (mirrored % trip == 0) * (mirrored / trip % 2 ? high : low);
        } else {
            weight *= (here == there) + low * (here == -there) + high * (here + there == 2 * length);
        }
    }
    return weight;
}

/* Whole numbers, so that sums are exact. */
static void fill(const rp_mesh *mesh, double *field)
{
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const rp_box box = grown_box(mesh, patch, REACH_BELOW, REACH_ABOVE);
        RP_EACH_POINT(point, box)
            field[index_of_point(mesh, patch, point)] = (double)(1 + lrand48() % 1000);
    }
}

static double sum_of_images(const rp_mesh *mesh, rp_symmetry symmetry, const double *field,
                            const int64_t point[3])
{
    double sum = 0.0;
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const rp_box box = grown_box(mesh, patch, REACH_BELOW, REACH_ABOVE);
        RP_EACH_POINT(source, box)
            sum += image_weight(&mesh->grid, symmetry, point, source) *
                   field[index_of_point(mesh, patch, source)];
    }
    return sum;
}

/* An even value on a wall is its own image, and counts once. */
static double copy_of_original(const rp_mesh *mesh, rp_symmetry symmetry, const double *field,
                               const int64_t point[3])
{
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        rp_box box = grown_box(mesh, patch, 0, 0);
        for (int axis = 0; axis < 3; axis++)
            box.hi[axis] = rp_min(box.hi[axis], mesh->grid.cells[axis] + mesh->grid.pad[axis][1] +
                                                    !(symmetry.staggered >> axis & 1U));
        RP_EACH_POINT(source, box) {
            const int weight = image_weight(&mesh->grid, symmetry, point, source);
            if (weight)
                return copysign(field[index_of_point(mesh, patch, source)], weight);
        }
    }
    return 0.0;
}

static int count_mismatches(const rp_grid *grid, rp_symmetry symmetry, bool sums)
{
    rp_device *device = rp_cpu_open();
    rp_mesh *mesh = test_mesh(grid, REACH_ABOVE);
    const size_t bytes = (size_t)mesh->layout.component_stride * sizeof(double);
    double *before = device->allocate(device, bytes), *after = device->allocate(device, bytes);
    fill(mesh, before);
    device->upload(device, after, before, bytes);
    const rp_halo halo = {1, {symmetry}, BELOW, ABOVE, sums, REACH_BELOW, .reach_above = REACH_ABOVE};
    rp_exchange *exchange = rp_exchange_create(&one_rank, device, mesh, &halo);
    rp_exchange_run(exchange, after, sums ? before : after);

    int mismatches = 0;
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const rp_box box = grown_box(mesh, patch, BELOW, ABOVE);
        RP_EACH_POINT(point, box)
            mismatches += after[index_of_point(mesh, patch, point)] !=
                          (sums ? sum_of_images : copy_of_original)(mesh, symmetry, before, point);
    }
    rp_exchange_destroy(exchange);
    device->release(device, before);
    device->release(device, after);
    rp_mesh_destroy(mesh);
    device->destroy(device);
    return mismatches;
}

static void check_grids(bool sums)
{
    static const struct {
        int dims;
        int64_t cells[3], patch_size;
    } shapes[] = {{1, {1}, 8}, {1, {17}, 8}, {1, {23}, 1}, {2, {2, 9}, 4}, {2, {5, 1}, 2}, {3, {3, 1, 2}, 2}};
    for (int shape = 0; shape < RP_LENGTH(shapes); shape++) {
        const unsigned masks = 1U << shapes[shape].dims;
        for (unsigned choice = 0; choice < masks * masks * masks; choice += masks == 8 ? 73 : 1) {
            const rp_grid grid =
                test_grid(shapes[shape].dims, shapes[shape].cells, choice % masks, shapes[shape].patch_size);
            rp_symmetry symmetry = {.staggered = choice / masks % masks};
            for (int axis = 0; axis < 3; axis++)
                symmetry.parity[axis][0] = symmetry.parity[axis][1] =
                    (choice / masks / masks ^ 1U) >> axis & 1U ? -1 : 1;
            CU_ASSERT_EQUAL(count_mismatches(&grid, symmetry, sums), 0);
        }
    }
}

/* Each side is an even or an odd mirror, or open with no, narrow or wide padding. */
static void check_unlike_sides(bool sums)
{
    static const struct {
        int parity, pad;
    } sides[] = {{1, 0}, {-1, 0}, {0, 0}, {0, 1}, {0, 6}};
    const int count = RP_LENGTH(sides);
    for (int choice = 0; choice < 4 * count * count; choice++) {
        const int dims = 1 + choice % 2;
        rp_grid grid = test_grid(dims, (int64_t[]){dims == 1 ? 2 : 5, 3, 1}, 3, 4);
        rp_symmetry symmetry = {.staggered = choice / 2 % 2 ? 1U : 2U * (unsigned)(dims - 1)};
        for (int axis = 0; axis < dims; axis++)
            for (int side = 0; side < 2; side++) {
                const int kind = ((side ? choice / 4 / count : choice / 4) + 2 * axis) % count;
                symmetry.parity[axis][side] = sides[kind].parity;
                grid.pad[axis][side] = sides[kind].pad;
            }
        rp_grid_cut(&grid, (int64_t[]){4, 4, 4});
        CU_ASSERT_EQUAL(count_mismatches(&grid, symmetry, sums), 0);
    }
}

static void test_ghosts_are_images_of_owned_points(void)
{
    check_grids(false);
    check_unlike_sides(false);
}

static void test_sums_take_every_image_of_every_deposit(void)
{
    check_grids(true);
    check_unlike_sides(true);
}

static void test_partition_follows_the_work(void)
{
    enum { RANKS = 7 };
    const rp_grid grid = test_grid(3, (int64_t[]){80, 48, 56}, 0, 8);
    double *work = rp_allocate(rp_patch_count(&grid), sizeof *work), load[RANKS] = {0}, total = 0.0;
    for (int64_t patch = 0; patch < rp_patch_count(&grid); patch++)
        total += work[patch] = patch % 10 < 2 ? 20.0 : 1.0;
    int *owner = rp_partition(&grid, work, RANKS);
    for (int64_t patch = 0; patch < rp_patch_count(&grid); patch++)
        load[owner[patch]] += work[patch];
    for (int rank = 0; rank < RANKS; rank++)
        CU_ASSERT_DOUBLE_EQUAL(load[rank], total / RANKS, 20.0); /* within one patch */
    free(owner);
    free(work);
}

static void test_indices_pass_32_bits(void)
{
    const int64_t side = 3000000000;
    const rp_grid grid = test_grid(2, (int64_t[]){side, side, 1}, 1, 8);
    rp_packed_particle particle;
    rp_place_particle(&particle, &grid, (int64_t[]){side, side - 3, 0});
    const rp_box box = rp_patch_box(&grid, particle.patch);
    CU_ASSERT_EQUAL(particle.patch, side / 8 * (side / 8) - 1);
    CU_ASSERT_EQUAL(box.lo[0] + particle.bin[0], side);
    CU_ASSERT_EQUAL(box.lo[1] + particle.bin[1], side - 3);
    CU_ASSERT_EQUAL(box.hi[0], side + 1);
}

/* The nodes on a conductor are such a box, whose offsets need not lie in any array. */
static void test_adding_a_box_of_zeros_reads_nothing(void)
{
    rp_device *device = rp_cpu_open();
    const double source[2] = {NAN, NAN};
    double sums[2] = {1.0, 2.0};
    const rp_transfer zeros = {.from_stride = {1}, .to_stride = {1}, .size = {2, 1, 1}, .sign = 0};
    const rp_transfer_list list = {&zeros, (int[]){0, 1}, .group_count = 1, .transfer_count = 1};
    device->transfer(device, &list, sums, source, NULL, true);
    CU_ASSERT(sums[0] == 1.0 && sums[1] == 2.0);
    device->destroy(device);
}

const rp_test rp_tests[] = {RP_TEST(test_ghosts_are_images_of_owned_points),
                            RP_TEST(test_sums_take_every_image_of_every_deposit),
                            RP_TEST(test_partition_follows_the_work),
                            RP_TEST(test_adding_a_box_of_zeros_reads_nothing),
                            RP_TEST(test_indices_pass_32_bits),
                            {0}};
