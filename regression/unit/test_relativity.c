/* test_relativity.c: Z4c's matter terms, the stages that a fine level gets, and the integration of Psi4. */
#include "rapidity/physics/runge_kutta.h"
#include "rapidity/table.h"
#include "relativity/analysis/analysis.h"
#include "unit.h"

#include <stdlib.h>
#include <unistd.h>

/* Space without gradients. */
typedef struct {
    double values[RP_Z4C_VARIABLES];
} rp_point;

static double rp_value(const rp_point *p, int variable)
{
    return p->values[variable];
}

#define rp_first(p, variable, i) ((void)(p), (void)(variable), (void)(i), 0.0)
#define rp_second(p, variable, i, j) rp_first(p, variable, (i) + (j))
#include "rapidity/physics/z4c.h"

/* With the scale factor a and Hubble's rate H: chi = 1 / a^2, K = -3 H, 3 H^2 = 8 pi rho, dH/dt = -4 pi (rho
 * + p). */
static void test_matter_gives_friedmanns_equations(void)
{
    const double scale = 1.7, hubble = 0.3, pressure = 0.004, stress = 0.002;
    const rp_z4c_model model = {.floor = 1e-4};
    rp_point p;
    for (int variable = 0; variable < RP_Z4C_VARIABLES; variable++)
        p.values[variable] = rp_flat_value(variable);
    p.values[RP_CHI] = 1.0 / (scale * scale);
    p.values[RP_K_HAT] = -3.0 * hubble;
    rp_matter matter = {3.0 * hubble * hubble / (8.0 * RP_PI), .momentum = {0.0, 0.01, 0.0}};
    for (int i = 0; i < 3; i++)
        matter.stress.at[i][i] = scale * scale * (pressure + (i - 1) * stress);
    rp_geometry geometry;
    double rate[RP_Z4C_VARIABLES];
    rp_find_geometry(&p, &model, &geometry);
    rp_curvature_rates(&p, &geometry, &model, &matter, rate);
    rp_connection_rates(&p, &geometry, &model, &matter, rate);
    rp_metric_rates(&p, &model, 0.0, rate);
    CU_ASSERT_DOUBLE_EQUAL(rate[RP_CHI], -2.0 * hubble * p.values[RP_CHI], 1e-15);
    CU_ASSERT_DOUBLE_EQUAL(rate[RP_K_HAT], 12.0 * RP_PI * (matter.energy + pressure), 1e-15);
    CU_ASSERT_DOUBLE_EQUAL(rate[RP_THETA], 0.0, 1e-15);
    CU_ASSERT_DOUBLE_EQUAL(rate[RP_TRACE_FREE + rp_pair(2, 2)], -8.0 * RP_PI * stress, 1e-15);
    CU_ASSERT_DOUBLE_EQUAL(rate[RP_GAMMA + 1], -16.0 * RP_PI * 0.01, 1e-15);
}

/* The inputs of the four stages of dy/dt = y^2, and the result. */
static void run_stages(double start, double dt, double moments[RP_MOST_MOMENTS])
{
    double arrays[3] = {start};
    for (rp_z4c_sweep sweep = {.dt = dt, .start = arrays, .first = arrays + 1, .second = arrays + 2};
         sweep.stage < RP_STAGES; sweep.stage++) {
        const double y = moments[sweep.stage] = *rp_stage_input(&sweep);
        rp_take_stage(&sweep, sweep.stage, 0, y * y, 1);
    }
    moments[RP_STAGES] = arrays[1];
}

static double error_of_stage(double dt, double start, double ratio, int stage)
{
    double coarse[RP_MOST_MOMENTS], fine[RP_MOST_MOMENTS];
    run_stages(1.0, dt, coarse);
    run_stages(1.0 / (1.0 - start * dt), ratio * dt, fine);
    rp_resampling op = {.moment_stride = 1};
    rp_stage_mix(start, ratio, stage, op.mix);
    return fabs(rp_mixed_moments(&op, RP_MOST_MOMENTS, coarse) - fine[stage]);
}

static void test_fine_stages_follow_from_the_coarse_step_at_fourth_order(void)
{
    for (int stage = 0; stage < RP_STAGES; stage++) {
        CU_ASSERT(error_of_stage(0.1, 0.0, 1.0, stage) < 1e-15);
        for (int half = stage == 0; half < 2; half++)
            CU_ASSERT(error_of_stage(0.01, 0.5 * half, 0.5, stage) <
                      fmax(error_of_stage(0.02, 0.5 * half, 0.5, stage) / 15.0, 1e-15));
    }
}

enum { SAMPLES = 4000, MULTIPOLES = 12 };
static const double frequency = 0.4, width = 150.0, step = 0.3, radius = 40.0;

/* The strain of a pulse that turns about z, and its time derivatives. */
static double complex pulse(double time, int derivative)
{
    const double late = (time - 0.5 * SAMPLES * step) / width;
    const double complex rate = -I * frequency - 2.0 * late / width,
                         value = cexp(-I * frequency * time - late * late);
    return value * (derivative == 0 ? 1.0 : derivative == 1 ? rate : rate * rate - 2.0 / (width * width));
}

/* Teukolsky's outgoing wave has r Psi4 = h'' + 2 h' / r + 3 h / r^2 + ... for l = 2. */
static void write_multipole(const char *path, double amplitude)
{
    const rp_comm alone = {.size = 1};
    rp_error error = {0};
    double(*rows)[3] = rp_allocate(SAMPLES, sizeof *rows);
    for (int i = 0; i < SAMPLES; i++) {
        const double time = rows[i][0] = i * step;
        const double complex psi4 =
            amplitude * (pulse(time, 2) + (2.0 * pulse(time, 1) + 3.0 * pulse(time, 0) / radius) / radius) /
            radius;
        rows[i][1] = creal(psi4);
        rows[i][2] = cimag(psi4);
    }
    CU_ASSERT(rp_table_replace(&alone, &(rp_table){path, " ", 16, 3, .own_header = ""}, SAMPLES, rows[0],
                               &error) == RP_OK);
    free(rows);
}

/* With m = 2 and a tenth as much of m = 1, which tilts the angular momentum towards x. */
static void test_a_pulse_gives_its_strain_energy_and_momenta(void)
{
    char folder[] = "/tmp/rapidity-strain-XXXXXX";
    CU_ASSERT_FATAL(mkdtemp(folder) != NULL);
    rp_output outputs[MULTIPOLES + 2];
    for (int i = 0; i < RP_LENGTH(outputs); i++) {
        outputs[i].path = rp_format("%s/%d", folder, i);
        write_multipole(outputs[i].path, i == 4 ? 1.0 : i == 3 ? 0.1 : 0.0);
    }
    const rp_relativity_config config = {.waves = {1, 3, {radius}, .cutoff = 0.1}, .outputs = outputs};
    rp_run run = {.comm = &(rp_comm){.size = 1}};
    rp_spacetime spacetime = {&config, &run, .spheres = rp_wave_spheres_create(&config)};
    CU_ASSERT(rp_write_strain(&spacetime, outputs + MULTIPOLES) == RP_OK);

    int64_t count = 0;
    double *strain = rp_table_read(outputs[MULTIPOLES].path, 11, &count, &run.error),
           *radiated = rp_table_read(outputs[MULTIPOLES + 1].path, 9, &count, &run.error);
    CU_ASSERT_FATAL(count == SAMPLES);
    const double *middle = strain + 11 * SAMPLES / 2, *total = radiated + INT64_C(9) * (SAMPLES - 1);
    CU_ASSERT(cabs(middle[9] + I * middle[10] - pulse(middle[0] + radius, 0)) < 2e-3);
    const double energy = frequency * frequency * width * sqrt(0.5 * RP_PI) / (16.0 * RP_PI);
    /* The mean of the direction n over a multipole is 2 L / 6. */
    const double expected[7] = {1.01, 0.2 / 3.0, 0.0, 2.01 / 3.0, 0.2 / frequency, 0.0, 2.01 / frequency};
    for (int n = 0; n < 7; n++)
        CU_ASSERT_DOUBLE_EQUAL(total[1 + n] / energy, expected[n], 1e-3 * fmax(expected[n], 0.1));

    free(strain);
    free(radiated);
    rp_wave_spheres_destroy(spacetime.spheres);
    for (int i = 0; i < RP_LENGTH(outputs); i++) {
        unlink(outputs[i].path);
        free((void *)outputs[i].path);
    }
    rmdir(folder);
}

const rp_test rp_tests[] = {
    RP_TEST(test_matter_gives_friedmanns_equations),
    RP_TEST(test_fine_stages_follow_from_the_coarse_step_at_fourth_order),
    RP_TEST(test_a_pulse_gives_its_strain_energy_and_momenta),
    {0},
};
