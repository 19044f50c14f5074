/* test_track_vectors.c: each action on vectors of tracks, against the same action on one track at a time. */
#include "cpu/track_queues.h"
#include "rapidity/physics/transport/actions.h"
#include "transport/tables/tables.h"
#include "unit.h"

#include <stdlib.h>

/* The last vector is not full. */
enum { TRACKS = 251, LAYERS = 4, BINS = RP_BALANCE_BINS + LAYERS, ROUNDS = 40, MOST_PRODUCTS = 4 };

static const double edges[LAYERS + 1] = {-2e-3, -1e-3, 0.0, 1e-3, 2e-3};

/* Layers of lead and water. Two of them are plain boxes, and the others take the general way. */
static rp_world stack_of(rp_volume volumes[2], double field)
{
    static const rp_material lead = {"Pb", 11350.0, 823e-6, 1, {{82, 1.0}}},
                             water = {"water", 1000.0, 78e-6, 2, {{1, 0.112}, {8, 0.888}}};
    static const int children[] = {1};
    static const int16_t cell_media[LAYERS] = {1, 2, 1, 2};
    static rp_medium media[3];
    static rp_plain_box boxes[BINS];
    const rp_medium_spec specs[3] = {{&(rp_material){"vacuum", .density = 0.0}, 1e-3, .photon_cut = 1e-3},
                                     {&lead, 0.02, 0.005, 1e-4, 0.04, .is_passed_over = true},
                                     {&water, 0.02, 0.005, 1e-4, 0.04, .is_passed_over = true}};
    for (int i = 0; i < 3 && media[2].density == 0.0; i++) {
        rp_tabulate_medium(&specs[i], &media[i]);
        rp_tabulate_atoms(&specs[i], (rp_atomic_models){true, true, true, .relaxation_cut = 1.0}, &media[i]);
    }
    rp_join_media(specs, 3, media);
    for (int layer = 0; layer < 2; layer++)
        boxes[RP_BALANCE_BINS + layer] =
            (rp_plain_box){{-0.1, -0.1, edges[layer]}, .hi = {0.1, 0.1, edges[layer + 1]}};
    volumes[0] = (rp_volume){RP_WORLD, .end_of_children = 1, .mover = RP_MOVE};
    volumes[1] = (rp_volume){RP_LAYERS,
                             .half = {0.1, 0.1, 2e-3},
                             .cells = {1, 1, LAYERS},
                             .first_bin = RP_BALANCE_BINS,
                             .mover = field != 0.0 ? RP_CURVE : RP_MOVE,
                             .crossing_rate = 500.0,
                             .field = {0.0, field, 0.0},
                             .field_step = RP_FAR};
    return (rp_world){volumes,
                      media,
                      .children = children,
                      .cell_media = cell_media,
                      .edges = edges,
                      .boxes = boxes,
                      .bin_count = BINS,
                      .biasing.splitting = 1,
                      .seed = rp_test_seed(),
                      .quanta = 0x1p30};
}

static rp_track draw_track(const rp_world *world, int number)
{
    const rp_draws xi = rp_uniform(world->seed, (uint64_t)number, 0);
    rp_track track = {{0.0, 0.0, 4e-3 * (xi.value[0] - 0.5)}, {0.0, 0.0, 1.0},
                      0.03 * pow(1e4, xi.value[1]),           1.0,
                      .id = (uint64_t)number << 30,           .kind = (uint8_t)(number % 3)};
    rp_deflect(track.direction, xi.value[2], xi.value[3]);
    rp_locate(world, &track);
    return track;
}

static bool are_alike(const rp_track *a, const rp_track *b)
{
    bool is_near = fabs(a->energy - b->energy) <= 1e-9 * a->energy && fabsf(a->safety - b->safety) < 1e-9F;
    for (int i = 0; i < 3; i++)
        is_near = is_near && fabs(a->position[i] - b->position[i]) < 1e-9 &&
                  fabs(a->direction[i] - b->direction[i]) < 1e-7;
    return is_near && a->id == b->id && a->draws == b->draws && a->kind == b->kind && a->cell == b->cell &&
           a->medium == b->medium;
}

/* Takes the action's queue both ways, and returns how many tracks it held. */
static int compare_pass(rp_world world, rp_track_queues *queues, rp_action action)
{
    static rp_track alone[TRACKS], products[2][TRACKS * MOST_PRODUCTS];
    const int count = queues->counts[action];
    rp_track *tracks[TRACKS];
    int64_t bins[2][BINS] = {{0}}, made[2] = {0, 0};
    int expected[RP_ACTION_COUNT];
    memcpy(expected, queues->counts, sizeof expected);
    expected[action] = 0;
    world.bins = bins[0];
    const rp_outlets outlets = {products[0], &(rp_escape){0}, &made[0], &(int64_t){0}};
    for (int i = 0; i < count; i++) {
        alone[i] = *(tracks[i] = queues->queues[action][i]);
        expected[rp_act(&world, action, &alone[i], &outlets)]++;
    }
    world.bins = bins[1];
    queues->outlets = (rp_outlets){products[1], .waiting_count = &made[1]};
    rp_vector_passes[action](&world, queues);
    queues->outlets = (rp_outlets){0};
    CU_ASSERT(memcmp(expected, queues->counts, sizeof expected) == 0);
    CU_ASSERT_EQUAL_FATAL(made[0], made[1]);
    for (int i = 0; i < count; i++)
        CU_ASSERT(are_alike(&alone[i], tracks[i]));
    for (int i = 0; i < made[0]; i++)
        CU_ASSERT(are_alike(&products[0][i], &products[1][i]));
    for (int bin = 0; bin < BINS; bin++)
        CU_ASSERT(llabs(bins[0][bin] - bins[1][bin]) <= TRACKS);
    return count;
}

static void test_vectors_do_what_single_tracks_do(void)
{
    static rp_track_queues queues;
    int taken[RP_ACTION_COUNT] = {0};
    for (int field = 0; field <= 5; field += 5) {
        rp_volume volumes[2];
        const rp_world world = stack_of(volumes, field);
        memset(queues.counts, 0, sizeof queues.counts);
        for (int i = 0; i < TRACKS; i++) {
            queues.tracks[i] = draw_track(&world, i);
            rp_enqueue(&queues, i % 3 == RP_PHOTON ? RP_FLY : RP_SCATTER, &queues.tracks[i]);
        }
        for (int n = 0; n < ROUNDS * RP_START; n++)
            if (rp_vector_passes[n % RP_START] && queues.counts[n % RP_START] > 0)
                taken[n % RP_START] += compare_pass(world, &queues, (rp_action)(n % RP_START));
    }
    const rp_action common[] = {RP_SCATTER, RP_SLOW_DOWN, RP_CURVE, RP_COLLIDE,
                                RP_IONISE,  RP_RADIATE,   RP_FLY,   RP_COMPTON};
    for (int i = 0; i < RP_LENGTH(common); i++)
        CU_ASSERT(taken[common[i]] > 0);
}

const rp_test rp_tests[] = {
    RP_TEST(test_vectors_do_what_single_tracks_do),
    {0},
};
