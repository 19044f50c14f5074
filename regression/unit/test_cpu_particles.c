/* test_cpu_particles.c: the CPU's particle kernels against their textbook twin, in random fields. */
#include "grids.h"
#include "textbook_pic.h"
#include "unit.h"

#include "rapidity/pic_storage.h"

#include <stdlib.h>
#include <string.h>

enum { GHOSTS = 4, STEPS = 3, PARTICLES = 3000 };

/* A hot plasma lives in the overflow lists, and a cool one mostly in rows. In a quiet one most tiles are at
 * rest. */
typedef enum { HOT, COOL, QUIET } plasma_kind;

typedef struct {
    plasma_kind kind;
    rp_mesh *mesh;
    rp_pic_model model;
    textbook_particle particles[PARTICLES]; /* by id */
    double *fields, *current;               /* the textbook's */
    double *patch_fields, *patch_current;
} trial;

static double between(double low, double high)
{
    return low + (high - low) * drand48();
}

/* A dense layer that fills rows, a bunch that overfills one bin, and a sparse rest; slow and fast. */
static void make_particles(trial *state)
{
    const rp_grid *grid = &state->mesh->grid;
    for (int id = 0; id < PARTICLES; id++) {
        textbook_particle *particle = &state->particles[id];
        *particle = (textbook_particle){.weight = id % 50 ? between(0.5, 1.5) : 0.0, .species = id % 2};
        for (int axis = 0; axis < grid->dims; axis++) {
            const bool is_spread = id % 10 == 0 || (axis == 0 && id % 10 > 1);
            particle->x[axis] = is_spread ? between(0.0, (double)grid->cells[axis]) : between(1.0, 2.0);
        }
        const double speeds[] = {
            [HOT] = id % 3 ? 0.1 : 5.0, [COOL] = id % 100 ? 0.02 : 5.0, [QUIET] = id == 10};
        for (int c = 0; c < 3; c++)
            particle->u[c] = between(-1.0, 1.0) * speeds[state->kind];
    }
}

/* In some trials the odd species has an attribute of its own, which must stay with its particle. */
static void supply_particles(void *context, int species, const rp_box *bins, rp_particle_buffer *buffer)
{
    const trial *state = context;
    const rp_grid *grid = &state->mesh->grid;
    for (int64_t id = species; id < PARTICLES; id += 2) {
        const textbook_particle *particle = &state->particles[id];
        int64_t bin[3] = {0, 0, 0};
        double fraction[3];
        bool inside = true;
        for (int axis = 0; axis < grid->dims; axis++) {
            fraction[axis] = particle->x[axis] + rp_bin_shift(state->model.order);
            bin[axis] = rp_wrap(rp_normalise_fraction(&fraction[axis]), grid->cells[axis]);
            inside = inside && bin[axis] >= bins->lo[axis] && bin[axis] < bins->hi[axis];
        }
        if (!inside)
            continue;
        rp_packed_particle *packed = rp_buffer_extend(buffer, 1);
        rp_place_particle(packed, grid, bin);
        packed->species = species;
        double *attributes = rp_attributes_of(packed);
        attributes[state->model.attribute_count - 1] = (double)(id * species);
        memcpy(&attributes[RP_MOMENTUM], particle->u, sizeof particle->u);
        attributes[RP_WEIGHT] = particle->weight;
        rp_set_id(packed, (uint64_t)id);
        memcpy(&attributes[RP_FRACTION], fraction, (size_t)grid->dims * sizeof(double));
    }
}

static int64_t cell_count(const rp_grid *grid)
{
    return grid->cells[0] * grid->cells[1] * grid->cells[2];
}

/* What the gather may not read is NaN. */
static void make_fields(trial *state)
{
    const rp_mesh *mesh = state->mesh;
    for (int64_t i = 0; i < 6 * cell_count(&mesh->grid); i++)
        state->fields[i] = state->kind == QUIET ? 0.0 : between(-0.2, 0.2);
    if (state->kind == QUIET)
        state->fields[lrand48() % (3 * cell_count(&mesh->grid))] = 0.2;
    for (int64_t i = 0; i < 6 * mesh->layout.component_stride; i++)
        state->patch_fields[i] = NAN;
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const int order = state->model.order;
        const rp_box box =
            grown_box(mesh, patch, order / 2 + (state->model.gather == RP_GATHER_STAGGERED), (order + 1) / 2);
        for (int c = 0; c < 6; c++)
            RP_EACH_POINT(point, box)
                state->patch_fields[c * mesh->layout.component_stride + index_of_point(mesh, patch, point)] =
                    state->fields[textbook_index(&mesh->grid, c, point)];
    }
}

/* Unlike fmax, this keeps a NaN. */
static double worse(double error, double difference)
{
    return isnan(error) || error > fabs(difference) ? error : fabs(difference);
}

static double current_error(trial *state)
{
    const rp_mesh *mesh = state->mesh;
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const rp_box box =
            grown_box(mesh, patch, rp_current_reach_below(state->model.order, state->model.deposit),
                      rp_current_reach_above(state->model.order));
        for (int c = 0; c < 3; c++)
            RP_EACH_POINT(point, box)
                state->current[textbook_index(&mesh->grid, c, point)] -=
                    state->patch_current[c * mesh->layout.component_stride +
                                         index_of_point(mesh, patch, point)];
    }
    double error = 0.0;
    for (int64_t i = 0; i < 3 * cell_count(&mesh->grid); i++)
        error = worse(error, state->current[i]);
    return error;
}

static double particle_error(const trial *state, const rp_particle_buffer *buffer)
{
    const rp_grid *grid = &state->mesh->grid;
    bool seen[PARTICLES] = {false};
    double error = buffer->count == PARTICLES ? 0.0 : INFINITY;
    for (int64_t i = 0; i < buffer->count; i++) {
        const rp_packed_particle *packed = rp_particle_at(buffer, i);
        const double *attributes = rp_attributes_of(packed);
        const int64_t id = (int64_t)rp_id_of(packed);
        error = worse(error, seen[id] + fabs(attributes[RP_WEIGHT] - state->particles[id].weight));
        seen[id] = true;
        if (state->model.attribute_count > RP_FRACTION + grid->dims)
            error =
                worse(error, attributes[state->model.attribute_count - 1] - (double)(id * packed->species));
        for (int c = 0; c < 3; c++)
            error = worse(error, attributes[RP_MOMENTUM + c] - state->particles[id].u[c]);
        for (int axis = 0; axis < grid->dims; axis++) {
            const double x = (double)(rp_patch_box(grid, packed->patch).lo[axis] + packed->bin[axis]) +
                             attributes[RP_FRACTION + axis] - rp_bin_shift(state->model.order);
            error = worse(error, remainder(x - state->particles[id].x[axis], (double)grid->cells[axis]));
        }
    }
    return error;
}

/* The third column of an arrangement counts the particles in rows. */
static int64_t count_in_rows(const trial *state, const rp_pic *pic, const rp_pic_storage *storage)
{
    const int width = storage->arrangement_width(pic);
    int64_t count = 0;
    for (int patch = 0; patch < state->mesh->patch_count; patch++) {
        const int64_t lines = storage->save_arrangement(pic, patch, NULL);
        RP_SCOPED int64_t *table = rp_allocate(lines * width, sizeof *table);
        storage->save_arrangement(pic, patch, table);
        for (int64_t line = 0; line < lines; line++)
            count += table[line * width + 2];
    }
    return count;
}

static void compare_with_textbook(trial *state)
{
    rp_device *device = rp_cpu_open();
    const rp_pic_kernels *kernels = device->pic;
    rp_pic *pic = kernels->create(device, state->mesh, &state->model);
    rp_particle_buffer buffer = {.size = rp_packed_size(state->model.attribute_count)};
    kernels->load(pic, supply_particles, state);
    if (state->kind == COOL)
        CU_ASSERT(count_in_rows(state, pic, kernels->storage(pic)) > PARTICLES / 4);
    for (int step = 0; step < STEPS; step++) {
        int64_t absorbed[2] = {0};
        const rp_pic_step input = {state->patch_fields, 0.0, state->patch_current, 0, absorbed, false, NULL};
        CU_ASSERT_FALSE(kernels->advance(pic, &input, &buffer).happened);
        kernels->insert(pic, &buffer);
        for (int id = 0; id < PARTICLES; id++)
            textbook_step(&state->mesh->grid, &state->model, state->fields, &state->particles[id],
                          state->current);
    }
    for (int species = 0; species < 2; species++)
        kernels->copy_out(pic, species, &(rp_kick){0}, NULL, 0, state->mesh->patch_count, &buffer);
    /* A point sums up to a thousand terms of order 1, and the twin's positions lose six bits. */
    CU_ASSERT(current_error(state) < 1e-11);
    CU_ASSERT(particle_error(state, &buffer) < 1e-12);
    free(buffer.data);
    kernels->destroy(pic);
    device->destroy(device);
}

static void run_trial(int dims, int order, int variant, plasma_kind kind)
{
    static const int64_t cells[3][3] = {{75}, {43, 19}, {19, 9, 11}}; /* whole and partial tiles */
    const rp_pic_species species[2] = {
        {0.5, -1.0, .gathers = true, .deposits = true, .pushed = true},
        {-0.2, 0.7, .gathers = true, .deposits = true, .pushed = true, .own_attribute_count = variant == 2}};
    const rp_grid grid = test_grid(dims, cells[dims - 1], 0, dims == 3 ? 16 : 72 / dims);
    trial *state = rp_allocate(1, sizeof *state);
    state->kind = kind;
    state->mesh = test_mesh(&grid, GHOSTS);
    state->model = (rp_pic_model){.order = order,
                                  .gather = (rp_gather)variant,
                                  .deposit = variant == 1 ? RP_DEPOSIT_DIRECT : RP_DEPOSIT_ESIRKEPOV,
                                  .style.spread = RP_ESIRKEPOV_SPREAD,
                                  .pusher = (rp_pusher)((variant + order) % 3),
                                  .courant = {0.99, dims > 1 ? 0.8 : 0.0, dims > 2 ? 0.9 : 0.0},
                                  .attribute_count = RP_FRACTION + dims + (variant == 2),
                                  .species_count = 2,
                                  .species = species};
    state->fields = rp_allocate(6 * cell_count(&grid), sizeof(double));
    state->current = rp_allocate(3 * cell_count(&grid), sizeof(double));
    state->patch_fields = rp_allocate(6 * state->mesh->layout.component_stride, sizeof(double));
    state->patch_current = rp_allocate(3 * state->mesh->layout.component_stride, sizeof(double));
    make_particles(state);
    make_fields(state);
    compare_with_textbook(state);
    free(state->fields);
    free(state->current);
    free(state->patch_fields);
    free(state->patch_current);
    rp_mesh_destroy(state->mesh);
    free(state);
}

/* Three variants cover every gather, deposition and pusher. */
static void test_every_variant_matches_the_textbook(void)
{
    for (int dims = 1; dims <= 3; dims++)
        for (int order = 1; order <= RP_MAX_ORDER; order++)
            for (int variant = 0; variant < 3; variant++)
                for (plasma_kind kind = HOT; kind <= (variant == order % 3 ? QUIET : COOL); kind++)
                    run_trial(dims, order, variant, kind);
}

static void test_a_tiny_negative_fraction_stays_in_its_bin(void)
{
    double fraction = -1e-300;
    CU_ASSERT_EQUAL(rp_normalise_fraction(&fraction), 0);
    CU_ASSERT_EQUAL(fraction, 0.0);
    fraction = -1000.25;
    CU_ASSERT_EQUAL(rp_normalise_fraction(&fraction), -1001);
    CU_ASSERT_EQUAL(fraction, 0.75);
}

const rp_test rp_tests[] = {RP_TEST(test_every_variant_matches_the_textbook),
                            RP_TEST(test_a_tiny_negative_fraction_stays_in_its_bin),
                            {0}};
