/* access.c: fields and particles against theory, the order of callbacks, and errors. It runs on any number of
 * ranks. */
#include "client.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const double light_speed = 299792458.0, charge_over_mass = 1.75882e11; /* of a positron, in C/kg */

/* A periodic box of 16 x 32 cells of 1 mm, in 8 patches that are dealt out anew after every step. */
static const char box[] = "geometry.dims = 2\n"
                          "amr.n_cell = 16 32\n"
                          "rapidity.patch_size = 8\n"
                          "geometry.prob_lo = -0.008 0\n"
                          "geometry.prob_hi = 0.008 0.032\n"
                          "boundary.field_lo = periodic periodic\n"
                          "boundary.field_hi = periodic periodic\n"
                          "max_step = 20\n"
                          "algo.particle_shape = 2\n"
                          "algo.load_balance_intervals = 1\n"
                          "algo.load_balance_efficiency_ratio_threshold = 0.5\n"
                          "particles.species_names = beam\n"
                          "beam.species_type = positron\n"
                          "beam.injection_style = none\n"
                          "beam.addRealAttributes = born tag\n"
                          "beam.attribute.born(x,y,z,ux,uy,uz,t) = t\n"
                          "beam.attribute.tag(x,y,z,ux,uy,uz,t) = -1\n";

static rp_options options_with(const char *const *overrides)
{
    rp_options options = {.deck_text = box, .overrides = overrides, .folder = "box"};
    while (overrides && overrides[options.override_count])
        options.override_count++;
    return options;
}

static rp_simulation *create(const char *const *overrides)
{
    world_rank();
    const rp_options options = options_with(overrides);
    rp_simulation *simulation = rp_simulation_open(&options);
    SUCCEEDS(simulation, rp_simulation_start(simulation, MPI_COMM_WORLD));
    return simulation;
}

static double sum_over_ranks(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

/* amplitude cos(kx x + kz z + phase) */
typedef struct {
    double amplitude, k[2], phase;
} wave;

typedef enum { WRITE, COMPARE, INTEGRATE } visit_kind;

/* Returns the sum over all ranks of the field's distance from the wave, or of the field times a cell's area.
 */
static double visit(rp_simulation *simulation, const char *name, visit_kind kind, wave shape)
{
    rp_field_view view;
    SUCCEEDS(simulation, rp_simulation_view_field(simulation, name, &view));
    double sum = 0.0, points = 0.0;
    for (const rp_patch_view *patch = view.patches; patch < view.patches + view.patch_count; patch++)
        for (int64_t j = patch->lo[1]; j < patch->hi[1]; j++)
            for (int64_t i = patch->lo[0]; i < patch->hi[0]; i++) {
                const double x = view.origin[0] + ((double)i + view.staggering[0]) * view.spacing[0];
                const double z = view.origin[1] + ((double)j + view.staggering[1]) * view.spacing[1];
                const double exact = shape.amplitude * cos(shape.k[0] * x + shape.k[1] * z + shape.phase);
                double *value =
                    &patch->values[(i - patch->lo[0]) * view.stride[0] + (j - patch->lo[1]) * view.stride[1]];
                if (kind == WRITE)
                    *value = (exact - view.background) / view.unit;
                const double found = *value * view.unit + view.background;
                sum += kind == INTEGRATE ? found * view.spacing[0] * view.spacing[1] : fabs(found - exact);
                points++;
            }
    CU_ASSERT(sum_over_ranks(points) == (double)((view.hi[0] - view.lo[0]) * (view.hi[1] - view.lo[1])));
    if (kind == WRITE)
        SUCCEEDS(simulation, rp_simulation_commit_field(simulation, name));
    return sum_over_ranks(sum);
}

/* On Yee's grid, sin^2(w dt / 2) / (c dt)^2 is the sum over the axes of sin^2(k h / 2) / h^2. The wave is
 * written after some steps of empty space, which the check of the energy must not take for a runaway. */
static void test_a_written_wave_obeys_the_discrete_dispersion_relation(void)
{
    rp_simulation *simulation = create(WORDS("rapidity.energy_balance_period=4"));
    SUCCEEDS(simulation, rp_simulation_step(simulation, 5));
    const double h = 1e-3, dt = rp_simulation_progress(simulation).dt, e0 = 1e3;
    const double kx = 2.0 * M_PI / 0.016, kz = 4.0 * M_PI / 0.032;
    const double sx = sin(0.5 * kx * h), sz = sin(0.5 * kz * h);
    const double turn = 2.0 * asin(light_speed * dt / h * hypot(sx, sz));
    visit(simulation, "Ey", WRITE, (wave){e0, {kx, kz}, 0.0});
    SUCCEEDS(simulation, rp_simulation_step(simulation, RP_TO_THE_END));

    /* B at whole steps is the mean of the leapfrog's two values. */
    const double b0 = e0 / light_speed * sin(15.0 * turn) * cos(0.5 * turn) / hypot(sx, sz);
    CU_ASSERT(rp_simulation_progress(simulation).step == 20);
    CU_ASSERT(visit(simulation, "Ey", COMPARE, (wave){e0 * cos(15.0 * turn), {kx, kz}, 0.0}) < 1e-9 * e0);
    CU_ASSERT(visit(simulation, "Bx", COMPARE, (wave){b0 * sz, {kx, kz}, 0.5 * M_PI}) < 1e-9 * fabs(b0));
    CU_ASSERT(visit(simulation, "Bz", COMPARE, (wave){b0 * sx, {kx, kz}, -0.5 * M_PI}) < 1e-9 * fabs(b0));
    SUCCEEDS(simulation, rp_simulation_finish(simulation));
    CU_ASSERT(visit(simulation, "Ex", COMPARE, (wave){0}) == 0.0); /* the last state can still be seen */
    rp_simulation_destroy(simulation);
}

static void test_a_view_has_the_extent_and_the_place_of_its_field(void)
{
    rp_simulation *simulation =
        create(WORDS("boundary.field_lo=pec pml", "boundary.field_hi=pec pml", "warpx.pml_ncell=3",
                     "warpx.B_ext_grid_init_style=constant", "warpx.B_external_grid=0 0 2"));
    rp_field_view ex;
    SUCCEEDS(simulation, rp_simulation_view_field(simulation, "Ex", &ex));
    CU_ASSERT(ex.dims == 2 && ex.staggering[0] == 0.5 && ex.staggering[1] == 0.0);
    CU_ASSERT(ex.lo[0] == 0 && ex.hi[0] == 16 && ex.lo[2] == 0 && ex.hi[2] == 1);
    CU_ASSERT(ex.lo[1] <= -3 && ex.hi[1] >= 33 + 3);
    CU_ASSERT(visit(simulation, "Bz", COMPARE, (wave){.amplitude = 2.0}) < 1e-10);
    CU_ASSERT_STRING_EQUAL(rp_simulation_field_name(simulation, 0), "Ex");
    CU_ASSERT(!rp_simulation_field_name(simulation, 9) && !rp_simulation_field_name(simulation, -1));
    rp_simulation_destroy(simulation);
}

enum { BEAM = 5 }; /* particles from each rank */

/* Each rank adds particles all over the box. They move along z with u = 1e7 m/s times their tag. */
static rp_result add_beam(rp_simulation *simulation, double weight, double shift)
{
    double x[BEAM], z[BEAM], uz[BEAM], w[BEAM], tag[BEAM];
    for (int i = 0; i < BEAM; i++) {
        tag[i] = 1 + i + BEAM * world_rank();
        x[i] = -0.0075 + 0.003 * i;
        z[i] = 0.0019 * tag[i] + shift;
        uz[i] = 1e7 * tag[i];
        w[i] = weight;
    }
    const rp_particle_columns particles = {BEAM, 5, WORDS("tag", "x", "z", "uz", "w"),
                                           (const double *const[]){tag, x, z, uz, w}, NULL};
    return rp_simulation_add_particles(simulation, "beam", &particles);
}

static double beam_count(void)
{
    return sum_over_ranks(BEAM);
}

static void test_added_particles_coast_and_carry_their_current(void)
{
    rp_simulation *simulation = create(WORDS("beam.do_not_gather=1"));
    SUCCEEDS(simulation, rp_simulation_step(simulation, 3));
    const double start = rp_simulation_progress(simulation).time, weight = 100.0;
    SUCCEEDS(simulation, add_beam(simulation, weight, 0.0));
    SUCCEEDS(simulation, rp_simulation_step(simulation, 12));
    const double flight = rp_simulation_progress(simulation).time - start;

    rp_particle_columns beam;
    SUCCEEDS(simulation, rp_simulation_read_particles(simulation, "beam", &beam));
    double current = 0.0;
    for (int64_t i = 0; i < beam.count; i++) {
        const double tag = rp_particle_column(&beam, "tag")[i], u = 1e7 * tag;
        const double speed = u / hypot(1.0, u / light_speed);
        CU_ASSERT_DOUBLE_EQUAL(rp_particle_column(&beam, "z")[i], fmod(0.0019 * tag + speed * flight, 0.032),
                               1e-14);
        CU_ASSERT_DOUBLE_EQUAL(rp_particle_column(&beam, "x")[i], -0.0075 + 0.003 * fmod(tag - 1.0, BEAM),
                               1e-14);
        CU_ASSERT_DOUBLE_EQUAL(rp_particle_column(&beam, "uz")[i], u, 1e-6);
        CU_ASSERT(rp_particle_column(&beam, "w")[i] == weight &&
                  rp_particle_column(&beam, "born")[i] == start);
        CU_ASSERT(beam.ids[i] == (uint64_t)tag);
        current += 1.602176634e-19 * weight * speed;
    }
    CU_ASSERT(sum_over_ranks((double)beam.count) == beam_count() && !rp_particle_column(&beam, "vz"));
    CU_ASSERT_DOUBLE_EQUAL(visit(simulation, "jz", INTEGRATE, (wave){0}) / sum_over_ranks(current), 1.0,
                           1e-12);
    SUCCEEDS(simulation, rp_simulation_finish(simulation));
    rp_simulation_destroy(simulation);
}

static int add_in_callback(rp_simulation *simulation, void *context)
{
    (void)context;
    return rp_simulation_progress(simulation).step == 0 ? (int)add_beam(simulation, 0.0, 0.0) : 0;
}

/* A uniform E gives u = (q / m) E t. The momenta are read at the time of the positions. */
static void test_a_written_field_accelerates_particles(void)
{
    rp_simulation *simulation = create(NULL);
    const double field = 1e5;
    visit(simulation, "Ex", WRITE, (wave){.amplitude = field});
    SUCCEEDS(simulation, rp_simulation_add_callback(simulation, RP_BEFORE_STEP, add_in_callback, NULL));
    SUCCEEDS(simulation, rp_simulation_step(simulation, 10));
    rp_particle_columns beam;
    SUCCEEDS(simulation, rp_simulation_read_particles(simulation, "beam", &beam));
    const double expected = charge_over_mass * field * rp_simulation_progress(simulation).time;
    for (int64_t i = 0; i < beam.count; i++)
        CU_ASSERT_DOUBLE_EQUAL(rp_particle_column(&beam, "ux")[i] / expected, 1.0, 1e-6);
    CU_ASSERT(sum_over_ranks((double)beam.count) == beam_count());
    rp_simulation_destroy(simulation);
}

/* Between grounded plates a distance L apart, a sheet of charge q per length at z has, summed over the box,
 * the potential q z (L - z) / (2 epsilon0). */
static void test_added_charge_has_its_potential_at_once(void)
{
    rp_simulation *simulation = create(
        WORDS("warpx.do_electrostatic=labframe", "warpx.const_dt=1e-12", "algo.particle_shape=1",
              "warpx.use_filter=0", "boundary.field_lo=periodic pec", "boundary.field_hi=periodic pec"));
    CU_ASSERT(visit(simulation, "phi", INTEGRATE, (wave){0}) == 0.0);
    const double x = 0.001, z = 0.012, weight = 1e6;
    const rp_particle_columns one = {world_rank() == 0, 3, WORDS("x", "z", "w"),
                                     (const double *const[]){&x, &z, &weight}, NULL};
    SUCCEEDS(simulation, rp_simulation_add_particles(simulation, "beam", &one));
    const double expected = 1.602176634e-19 * weight * z * (0.032 - z) / (2.0 * 8.8541878e-12);
    CU_ASSERT_DOUBLE_EQUAL(visit(simulation, "phi", INTEGRATE, (wave){0}) / expected, 1.0, 1e-6);
    FAILS(simulation, rp_simulation_commit_field(simulation, "Ez"), RP_REFUSED, "Ez cannot be written");
    FAILS(simulation, add_beam(simulation, 1.0, world_rank() == 0 ? 0.03 : 0.0), RP_REFUSED,
          "outside the domain");
    SUCCEEDS(simulation, rp_simulation_step(simulation, 2));
    rp_simulation_destroy(simulation);
}

typedef struct {
    char letter;
    char *trace;
} tracer;

static int trace(rp_simulation *simulation, void *context)
{
    const tracer *self = context;
    snprintf(strchr(self->trace, '\0'), 8, "%c%d ", self->letter,
             (int)rp_simulation_progress(simulation).step);
    return 0;
}

static void test_callbacks_come_in_order_and_outlive_the_load_balance(void)
{
    rp_simulation *simulation = create(NULL);
    char text[128] = "";
    const rp_hook hooks[] = {RP_AFTER_OUTPUT, RP_AFTER_STEP,  RP_BEFORE_SOLVE,
                             RP_BEFORE_PUSH,  RP_BEFORE_STEP, RP_AFTER_STEP};
    tracer tracers[6];
    for (int i = 0; i < 6; i++) {
        tracers[i] = (tracer){"oaspbA"[i], text};
        SUCCEEDS(simulation, rp_simulation_add_callback(simulation, hooks[i], trace, &tracers[i]));
    }
    SUCCEEDS(simulation, rp_simulation_step(simulation, 3));
    CU_ASSERT_STRING_EQUAL(text, "b0 p0 s0 a1 A1 o1 b1 p1 s1 a2 A2 o2 b2 p2 s2 a3 A3 o3 ");
    rp_simulation_destroy(simulation);
}

static int misbehave(rp_simulation *simulation, void *context)
{
    (void)context;
    rp_particle_columns beam;
    FAILS(simulation, rp_simulation_step(simulation, 1), RP_REFUSED, "a callback cannot");
    FAILS(simulation, rp_simulation_finish(simulation), RP_REFUSED, "a callback cannot");
    FAILS(simulation, rp_simulation_commit_field(simulation, "Ex"), RP_REFUSED, "only at RP_BEFORE_STEP");
    FAILS(simulation, rp_simulation_read_particles(simulation, "beam", &beam), RP_REFUSED, "between ranks");
    rp_simulation_destroy(simulation);
    return world_rank() == 0 && rp_simulation_progress(simulation).step == 2 ? 7 : 0;
}

static bool file_has(const char *path, const char *words)
{
    char text[4096] = "";
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *file = fopen(path, "r");
    const bool has = file && fread(text, 1, sizeof text - 1, file) > 0 && strstr(text, words);
    if (file)
        fclose(file);
    MPI_Barrier(MPI_COMM_WORLD);
    return has;
}

static void test_a_callback_on_one_rank_fails_the_run_on_all(void)
{
    rp_simulation *simulation = create(NULL);
    const char *reason = "step 2: a callback at RP_BEFORE_SOLVE returned 7 on rank 0.";
    SUCCEEDS(simulation, rp_simulation_add_callback(simulation, RP_BEFORE_SOLVE, misbehave, NULL));
    FAILS(simulation, rp_simulation_step(simulation, RP_TO_THE_END), RP_RUN_FAILED, reason);
    FAILS(simulation, rp_simulation_step(simulation, 1), RP_RUN_FAILED, reason);
    CU_ASSERT(rp_simulation_progress(simulation).is_over);
    rp_simulation_destroy(simulation);
    CU_ASSERT(file_has("box/diags/status.json", reason));
}

static uint64_t signal_on_rank_0(void)
{
    return world_rank() == 0 ? UINT64_C(1) << SIGUSR1 : 0;
}

static void test_a_signal_stops_all_ranks_and_the_log_says_so(void)
{
    rp_options options = options_with(NULL);
    options.take_signals = signal_on_rank_0;
    options.log = world_rank() == 0 ? fopen("log", "w") : NULL;
    rp_simulation *simulation = rp_simulation_open(&options);
    SUCCEEDS(simulation, rp_simulation_start(simulation, MPI_COMM_WORLD));
    SUCCEEDS(simulation, rp_simulation_step(simulation, RP_TO_THE_END));
    CU_ASSERT(rp_simulation_progress(simulation).step == 0 && rp_simulation_progress(simulation).is_over);
    rp_simulation_destroy(simulation);
    if (options.log)
        fclose(options.log);
    CU_ASSERT(file_has("log",
                       "Stopped by SIGUSR1 at step 0, time 0 s. --resume goes on from box/diags/chk000000."));
}

static void check_refusal(MPI_Comm comm, const rp_options *options, const char *words)
{
    rp_simulation *simulation = NULL;
    const rp_result result = rp_simulation_create(comm, options, &simulation);
    FAILS(simulation, result, RP_REFUSED, words);
    FAILS(simulation, rp_simulation_step(simulation, 1), RP_REFUSED, words);
    CU_ASSERT(rp_simulation_progress(simulation).is_over && !rp_simulation_field_name(simulation, 0));
    rp_simulation_destroy(simulation);
}

static void test_only_a_check_works_before_mpi_starts(void)
{
    const rp_options options = options_with(NULL);
    check_refusal(MPI_COMM_WORLD, &options, "MPI is not running");
    rp_simulation *simulation = rp_simulation_open(&options);
    FAILS(simulation, rp_simulation_step(simulation, 1), RP_REFUSED, "has not been started");
    SUCCEEDS(simulation, rp_simulation_check(simulation, 4, 1));
    FAILS(simulation, rp_simulation_start(simulation, MPI_COMM_WORLD), RP_REFUSED, "started already");
    rp_simulation_destroy(simulation);
}

static void test_bad_input_is_refused_and_writes_nothing(void)
{
    world_rank();
    rp_options options = options_with(WORDS("amr.n_cel=4 4"));
    options.folder = "untouched";
    check_refusal(MPI_COMM_WORLD, &options, "amr.n_cel: unknown key; did you mean amr.n_cell?");
    options.override_count = world_rank() == 0;
    check_refusal(MPI_COMM_WORLD, &options, "did you mean amr.n_cell?");
    options.override_count = 0;
    check_refusal(MPI_COMM_NULL, &options, "MPI_COMM_NULL");
    options.deck_text = "max_step = 1\nnonsense\n";
    options.deck_path = "my deck";
    check_refusal(MPI_COMM_WORLD, &options, "my deck:2: expected KEY = VALUE");
    options.deck_text = NULL;
    check_refusal(MPI_COMM_WORLD, &options, "my deck: cannot read the deck");
    check_refusal(MPI_COMM_WORLD, NULL, "no deck is given");
    check_refusal(MPI_COMM_WORLD, &(rp_options){.deck_text = box, .override_count = 1}, "override_count");
    CU_ASSERT(access("untouched", F_OK) != 0 && access("diags", F_OK) != 0);
    FAILS(NULL, rp_simulation_step(NULL, 1), RP_REFUSED, "NULL");
}

static void test_two_simulations_cannot_write_the_same_files(void)
{
    const char *const *table =
        WORDS("warpx.reduced_diags_names=energy", "energy.type=FieldEnergy", "energy.path=../shared/");
    rp_simulation *simulation = create(table);
    rp_options options = options_with(table);
    check_refusal(MPI_COMM_WORLD, &options, "another run is writing to box/diags/");
    options.folder = "other";
    check_refusal(MPI_COMM_WORLD, &options, "cannot write energy to other/../shared/energy.txt: another run");
    SUCCEEDS(simulation, rp_simulation_step(simulation, 1));
    rp_simulation_destroy(simulation);
}

static void test_bad_arguments_leave_the_simulation_running(void)
{
    rp_simulation *simulation = create(NULL);
    rp_field_view view;
    rp_particle_columns beam;
    FAILS(simulation, rp_simulation_view_field(simulation, "Eq", &view), RP_REFUSED,
          "'Eq' is not a field of this simulation, which has Ex Ey Ez Bx By Bz jx jy jz.");
    FAILS(simulation, rp_simulation_view_field(simulation, "Ex", NULL), RP_REFUSED, "NULL");
    FAILS(simulation, rp_simulation_commit_field(simulation, "jx"), RP_REFUSED, "jx cannot be written");
    FAILS(simulation, rp_simulation_read_particles(simulation, NULL, &beam), RP_REFUSED, "which has beam.");
    FAILS(simulation, rp_simulation_step(simulation, -1), RP_REFUSED, "-1 steps");
    FAILS(simulation, rp_simulation_add_callback(simulation, RP_HOOK_COUNT, trace, NULL), RP_REFUSED,
          "hooks");
    FAILS(simulation, add_beam(simulation, world_rank() == 0 ? NAN : 1.0, 0.0), RP_REFUSED,
          "w of particle 0");
    FAILS(simulation, add_beam(simulation, -1.0, 0.0), RP_REFUSED, "negative weight");
    const double zero = 0.0;
    beam = (rp_particle_columns){1, 2, WORDS("x", "w"), (const double *const[]){&zero, &zero}, NULL};
    FAILS(simulation, rp_simulation_add_particles(simulation, "beam", &beam), RP_REFUSED,
          "need the column z");
    beam.names = WORDS("x", "vz");
    FAILS(simulation, rp_simulation_add_particles(simulation, "beam", &beam), RP_REFUSED, "'vz' is not an");

    SUCCEEDS(simulation, rp_simulation_step(simulation, RP_TO_THE_END));
    SUCCEEDS(simulation, rp_simulation_read_particles(simulation, "beam", &beam));
    CU_ASSERT(beam.count == 0);
    SUCCEEDS(simulation, rp_simulation_finish(simulation));
    FAILS(simulation, rp_simulation_step(simulation, 1), RP_REFUSED, "has been finished");
    rp_simulation_destroy(simulation);
}

/* Adds up how far the centroids of jy and Ey lie from z = 0.02 m, once those fields are not zero. */
static int find_centroids(rp_simulation *simulation, void *misses)
{
    const char *const names[] = {"jy", "Ey"};
    for (int n = 0; n < 2; n++) {
        rp_field_view view;
        SUCCEEDS(simulation, rp_simulation_view_field(simulation, names[n], &view));
        double sum = 0.0, moment = 0.0;
        for (const rp_patch_view *patch = view.patches; patch < view.patches + view.patch_count; patch++)
            for (int64_t j = patch->lo[1]; j < patch->hi[1]; j++)
                for (int64_t i = 0; i < patch->hi[0] - patch->lo[0]; i++) {
                    const double value = patch->values[i + (j - patch->lo[1]) * view.stride[1]];
                    sum += value;
                    moment += value * (view.origin[1] + (double)j * view.spacing[1]);
                }
        sum = sum_over_ranks(sum);
        moment = sum_over_ranks(moment);
        if (sum != 0.0) {
            ((double *)misses)[0] += fabs(moment / sum - 0.02);
            ((double *)misses)[1]++;
        }
    }
    return 0;
}

/* One particle deposits its current beside it, and the window then moves on by a cell in most steps. */
static void test_views_follow_a_moving_window(void)
{
    rp_simulation *simulation = create(
        WORDS("boundary.field_lo=periodic pec", "boundary.field_hi=periodic pec", "warpx.do_moving_window=1",
              "warpx.moving_window_dir=z", "warpx.moving_window_v=1", "beam.do_not_gather=1", "max_step=6"));
    const double x = 0.0, z = 0.02, u = 1e8, weight = 1.0;
    const rp_particle_columns one = {world_rank() == 0, 4, WORDS("x", "z", "uy", "w"),
                                     (const double *const[]){&x, &z, &u, &weight}, NULL};
    SUCCEEDS(simulation, rp_simulation_step(simulation, 3));
    SUCCEEDS(simulation, rp_simulation_add_particles(simulation, "beam", &one));
    double misses[2] = {0.0, 0.0}; /* their sum, and their number */
    for (rp_hook hook = RP_BEFORE_PUSH; hook <= RP_AFTER_STEP; hook++)
        SUCCEEDS(simulation, rp_simulation_add_callback(simulation, hook, find_centroids, misses));
    SUCCEEDS(simulation, rp_simulation_step(simulation, RP_TO_THE_END));
    CU_ASSERT(misses[0] < 1e-9 && misses[1] == 15.0);
    rp_field_view ey;
    SUCCEEDS(simulation, rp_simulation_view_field(simulation, "Ey", &ey));
    CU_ASSERT_DOUBLE_EQUAL(ey.origin[1], 0.004, 1e-12);
    rp_simulation_destroy(simulation);
}

const rp_test rp_tests[] = {RP_TEST(test_only_a_check_works_before_mpi_starts),
                            RP_TEST(test_a_written_wave_obeys_the_discrete_dispersion_relation),
                            RP_TEST(test_a_view_has_the_extent_and_the_place_of_its_field),
                            RP_TEST(test_views_follow_a_moving_window),
                            RP_TEST(test_added_particles_coast_and_carry_their_current),
                            RP_TEST(test_a_written_field_accelerates_particles),
                            RP_TEST(test_added_charge_has_its_potential_at_once),
                            RP_TEST(test_callbacks_come_in_order_and_outlive_the_load_balance),
                            RP_TEST(test_a_callback_on_one_rank_fails_the_run_on_all),
                            RP_TEST(test_a_signal_stops_all_ranks_and_the_log_says_so),
                            RP_TEST(test_bad_input_is_refused_and_writes_nothing),
                            RP_TEST(test_two_simulations_cannot_write_the_same_files),
                            RP_TEST(test_bad_arguments_leave_the_simulation_running),
                            {0}};
