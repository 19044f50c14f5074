/* test_cell_sort.c: the CPU's bucket sort of colliders gives the order of the heap sort that a GPU uses. */
#include "cpu/cells.h"

#include "unit.h"

#include <stdlib.h>

/* The group starts at member `first`. Its keys keep only the bits of `mask`, above the number of each. */
static void check(int count, uint64_t mask)
{
    const int first = 3, room = first + count + RP_LIST_PADDING;
    const rp_cell_lists lists = {.colliders = rp_allocate(room, sizeof(rp_collider)),
                                 .members = rp_allocate(room, sizeof(int)),
                                 .keys = rp_allocate(room, sizeof(uint32_t)),
                                 .spare_numbers = rp_allocate(room, sizeof(int)),
                                 .spare_keys = rp_allocate(room, sizeof(uint32_t))};
    RP_SCOPED int *expected = rp_allocate(count, sizeof *expected);
    for (int n = 0; n < count; n++) {
        lists.colliders[n].key =
            (rp_scramble((uint64_t)n + 1000 * (uint64_t)count) & mask) << 20 | (uint64_t)(count - n);
        lists.keys[first + n] = (uint32_t)(lists.colliders[n].key >> (64 - RP_SORT_KEY_BITS));
        lists.members[first + n] = expected[n] = n;
    }
    rp_sort_by_key(&lists, &(rp_cell_group){.members = lists.members + first, .count = count});
    rp_sort_group(lists.colliders, &(rp_cell_group){.members = expected, .count = count}, false);
    CU_ASSERT(memcmp(lists.members + first, expected, (size_t)count * sizeof *expected) == 0);
    CU_ASSERT(lists.members[first - 1] == 0 && lists.members[first + count] == 0);
    rp_release_cell_lists(&lists);
}

static void test_uniform_keys(void)
{
    for (int count = 2; count < 100; count++)
        check(count, UINT64_MAX);
    check(5000, UINT64_MAX);
    check(100000, UINT64_MAX);
}

static void test_keys_whose_top_bits_are_equal(void)
{
    const int counts[] = {2, 20, 32, 33, 700};
    for (int n = 0; n < RP_LENGTH(counts); n++) {
        check(counts[n], 0);
        check(counts[n], UINT64_C(0xff) << 36);
    }
}

const rp_test rp_tests[] = {
    RP_TEST(test_uniform_keys),
    RP_TEST(test_keys_whose_top_bits_are_equal),
    {0},
};
