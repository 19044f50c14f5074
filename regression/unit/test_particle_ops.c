/* test_particle_ops.c: a back end's launcher of particle ops, with an op that keeps, changes, removes and
 * emits. With ON_GPU it tests the CUDA back end, on the interpreter. */
#include "grids.h"
#include "particle_op_headers.h"
#include "unit.h"

#include "rapidity/pic.h"

#include <omp.h>
#include <stdlib.h>

enum { GHOSTS = 4, PARTICLES = 1500, IDS = 3 * PARTICLES, MOST_ATTRIBUTES = RP_FRACTION + 3 + 2 };

static const double field = 0.25, time_now = 7.0, parent_energy = 2.0, product_energy = 3.0;
static const uint64_t stream = 99;

/* The parents have two attributes, and the products one: a function that gives the time. */
static const rp_instruction time_code[] = {{RP_DO_PUSH, RP_FROM_ARGUMENT, .operand = 6}};
static const rp_attribute of_parents[] = {{.constant = 2.75, .is_integer = true}, {.constant = -1.0}};

typedef struct {
    bool exists;
    int species;
    int64_t bin[3]; /* global */
    double attributes[MOST_ATTRIBUTES];
} particle;

typedef struct {
    rp_mesh *mesh;
    rp_pic_model model;
    rp_pic_species species[SPECIES];
    rp_attribute of_products;
    particle particles[IDS]; /* by id */
    rp_particle_op op;
    rp_exact_sum fates[FATES];
    rp_particle_buffer result;
} trial;

/* A dense layer that fills the CPU's rows, a bunch that overfills one bin, and a sparse rest. The values are
 * multiples of 1/64, which floats hold exactly. */
static void make_particles(trial *state)
{
    const rp_grid *grid = &state->mesh->grid;
    srand48((long)rp_test_seed());
    for (int id = 0; id < PARTICLES; id++) {
        particle *one = &state->particles[id];
        *one = (particle){.exists = true, .species = PARENTS};
        for (int attribute = 0; attribute < state->model.attribute_count; attribute++)
            one->attributes[attribute] = (double)(1 + lrand48() % 63) / 64.0;
        for (int axis = 0; axis < grid->dims; axis++) {
            const bool is_spread = id % 7 == 0 || (axis == 0 && id % 7 > 1);
            one->bin[axis] = is_spread ? lrand48() % grid->cells[axis] : 1;
        }
    }
}

static void supply_particles(void *context, int species, const rp_box *bins, rp_particle_buffer *buffer)
{
    const trial *state = context;
    for (int id = 0; species == PARENTS && id < PARTICLES; id++) {
        const particle *one = &state->particles[id];
        if (!rp_box_holds(bins, one->bin))
            continue;
        rp_packed_particle *packed = rp_buffer_extend(buffer, 1);
        rp_place_particle(packed, &state->mesh->grid, one->bin);
        packed->species = PARENTS;
        memcpy(rp_attributes_of(packed), one->attributes, buffer->size - sizeof *packed);
        rp_set_id(packed, (uint64_t)id);
    }
}

static trial *create_trial(int dims, int order, bool is_single)
{
    static const int64_t cells[3][3] = {{75}, {43, 19}, {19, 9, 11}}; /* whole and partial tiles */
    const rp_grid grid = test_grid(dims, cells[dims - 1], 0, dims == 3 ? 16 : 72 / dims);
    trial *state = rp_allocate(1, sizeof *state);
    state->mesh = test_mesh(&grid, GHOSTS);
    state->of_products = (rp_attribute){.function = {time_code, 1}, .key = "birth"};
    state->species[PARENTS] = (rp_pic_species){
        .rest_energy_in_balance = parent_energy, .own_attributes = of_parents, .own_attribute_count = 2};
    state->species[PRODUCTS] = (rp_pic_species){.rest_energy_in_balance = product_energy,
                                                .own_attributes = &state->of_products,
                                                .own_attribute_count = 1};
    state->model = (rp_pic_model){.order = order,
                                  .courant = {0.5, 0.5, 0.5},
                                  .attribute_count = RP_FRACTION + dims + 2,
                                  .species_count = SPECIES,
                                  .species = state->species,
                                  .is_single = is_single};
    state->result.size = rp_packed_size(state->model.attribute_count);
    make_particles(state);
    return state;
}

static void destroy_trial(trial *state)
{
    free(state->result.data);
    rp_mesh_destroy(state->mesh);
    free(state);
}

static rp_device *open_device(void)
{
#ifdef ON_GPU
    return rp_cuda_open(0, (rp_gpu_tuning){.block_size = 128}, &(rp_error){0});
#else
    return rp_cpu_open();
#endif
}

/* By is `field` everywhere, and the other components are 0. */
static double *uniform_fields(rp_device *device, const rp_layout *layout)
{
    const int64_t count = 6 * layout->component_stride + 64; /* kernels may read past the end */
    double *values = rp_allocate(count, sizeof *values);
    for (int64_t i = 0; i < layout->component_stride; i++)
        values[4 * layout->component_stride + i] = field;
    double *fields = rp_copy_to_device(device, values, count, sizeof *values);
    free(values);
    return fields;
}

static void run_trial(trial *state, double time)
{
    rp_device *device = open_device();
    const rp_pic_kernels *kernels = device->pic;
    rp_pic *pic = kernels->create(device, state->mesh, &state->model);
    double *fields = uniform_fields(device, &state->mesh->layout);
    kernels->load(pic, supply_particles, state);
    state->op = (rp_particle_op){.kind = TRIAL_OP,
                                 .species = PARENTS,
                                 .arguments = &(trial_arguments){PARTICLES},
                                 .kick = {fields, time, 1.0, RP_NO_PUSH},
                                 .seed = rp_test_seed(),
                                 .stream = stream,
                                 .sums = state->fates,
                                 .sum_count = FATES};
    kernels->run_ops(pic, &state->op, 1);
    for (int species = 0; species < SPECIES; species++)
        kernels->copy_out(pic, species, &(rp_kick){0}, NULL, 0, state->mesh->patch_count, &state->result);
    device->release(device, fields);
    kernels->destroy(pic);
    device->destroy(device);
}

static double energy_of_all(const trial *state)
{
    double energy = 0.0;
    for (const particle *one = state->particles; one < state->particles + IDS; one++)
        if (one->exists)
            energy += state->species[one->species].rest_energy_in_balance *
                      rp_weighted_energy(false, one->attributes);
    return energy;
}

static double random_number(int id, uint64_t draw)
{
    return rp_draw((philox4x64_key_t){{rp_test_seed()}}, (philox4x64_ctr_t){{(uint64_t)id, stream, draw}})
        .value[0];
}

/* Does to the list of particles what the op should have done. */
static void meet_fate(trial *state, int id)
{
    const rp_grid *grid = &state->mesh->grid;
    const int fate = id % FATES, own = RP_FRACTION + grid->dims;
    particle *one = &state->particles[id];
    if (fate == CHANGED || fate == EMITS) {
        double position[3];
        rp_particle_position(grid, state->model.order, one->bin, &one->attributes[RP_FRACTION], position);
        one->attributes[RP_MOMENTUM + 1] += field;
        one->attributes[RP_WEIGHT] *= 2.0;
        one->attributes[own + 1] += position[0] + position[2];
    }
    if (fate == EMITS || fate == SPLITS) {
        particle *product = &state->particles[id + PARTICLES];
        *product = *one;
        product->species = PRODUCTS;
        product->attributes[RP_MOMENTUM] = random_number(id, 0);
        product->attributes[own] = time_now;
        product->attributes[own + 1] = 0.0; /* padding */
    }
    if (fate == SPLITS) {
        particle *product = &state->particles[id + 2 * PARTICLES];
        *product = *one;
        product->attributes[RP_WEIGHT] = random_number(id, 1);
        product->attributes[own] = 2.0;
        product->attributes[own + 1] = -1.0;
    }
    one->exists = fate != REMOVED && fate != SPLITS;
}

static bool is_as_expected(const trial *state, const rp_packed_particle *packed, const particle *expected)
{
    bool agrees = expected->exists && packed->species == expected->species;
    const rp_box patch = rp_patch_box(&state->mesh->grid, packed->patch);
    for (int axis = 0; axis < 3; axis++)
        agrees = agrees && patch.lo[axis] + packed->bin[axis] == expected->bin[axis];
    for (int attribute = 0; attribute < state->model.attribute_count; attribute++) {
        const double tolerance = attribute >= RP_WEIGHT ? 0.0 : state->model.is_single ? 1e-6 : 1e-14;
        agrees = agrees && (attribute == RP_ID || fabs(rp_attributes_of(packed)[attribute] -
                                                       expected->attributes[attribute]) <= tolerance);
    }
    return agrees;
}

static void check_trial(trial *state)
{
    const int64_t each = PARTICLES / FATES;
    const double energy_before = energy_of_all(state);
    for (int id = 0; id < PARTICLES; id++)
        meet_fate(state, id);
    const rp_op_outcome *outcome = &state->op.outcome;
    CU_ASSERT_EQUAL(outcome->removed, 2 * each);
    CU_ASSERT_EQUAL(outcome->emitted, 3 * each);
    CU_ASSERT_PTR_NULL(outcome->bad.key);
    CU_ASSERT_DOUBLE_EQUAL(rp_exact_sum_value(&outcome->energy), energy_of_all(state) - energy_before,
                           (state->model.is_single ? 1e-6 : 1e-12) * energy_before);
    for (int fate = 0; fate < FATES; fate++)
        CU_ASSERT_EQUAL(rp_exact_sum_value(&state->fates[fate]), (double)each);

    int64_t as_expected = 0;
    for (int64_t i = 0; i < state->result.count; i++) {
        const rp_packed_particle *packed = rp_particle_at(&state->result, i);
        particle *expected = &state->particles[rp_id_of(packed) % IDS];
        as_expected += is_as_expected(state, packed, expected);
        expected->exists = false; /* a second copy must not pass */
    }
    CU_ASSERT_EQUAL(state->result.count, PARTICLES + each);
    CU_ASSERT_EQUAL(as_expected, PARTICLES + each);
}

static void test_an_op_keeps_changes_removes_and_emits(void)
{
    for (int dims = 1; dims <= 3; dims++)
        for (int order = 1; order <= 2; order++)
            for (int is_single = 0; is_single <= 1; is_single++) {
                trial *state = create_trial(dims, order, is_single);
                run_trial(state, time_now);
                check_trial(state);
                destroy_trial(state);
            }
}

static void test_a_product_whose_attribute_is_not_finite_is_reported(void)
{
    trial *state = create_trial(2, 1, false);
    run_trial(state, INFINITY);
    CU_ASSERT_PTR_EQUAL(state->op.outcome.bad.key, state->of_products.key);
    CU_ASSERT_EQUAL(state->op.outcome.bad.value, INFINITY);
    destroy_trial(state);
}

#ifndef ON_GPU
/* The order of the particles decides the last bits of all later sums. */
static void test_the_order_of_particles_does_not_depend_on_the_threads(void)
{
    const int threads_before = omp_get_max_threads();
    trial *trials[2];
    for (int i = 0; i < 2; i++) {
        omp_set_num_threads(1 + 2 * i);
        trials[i] = create_trial(3, 2, false);
        run_trial(trials[i], time_now);
    }
    omp_set_num_threads(threads_before);
    const rp_particle_buffer *one = &trials[0]->result, *three = &trials[1]->result;
    CU_ASSERT_EQUAL_FATAL(one->count, three->count);
    CU_ASSERT_EQUAL(memcmp(one->data, three->data, (size_t)one->count * one->size), 0);
    destroy_trial(trials[0]);
    destroy_trial(trials[1]);
}
#endif

const rp_test rp_tests[] = {RP_TEST(test_an_op_keeps_changes_removes_and_emits),
                            RP_TEST(test_a_product_whose_attribute_is_not_finite_is_reported),
#ifndef ON_GPU
                            RP_TEST(test_the_order_of_particles_does_not_depend_on_the_threads),
#endif
                            {0}};
