/* test_relativity.c: Z4c's matter terms, the stages that a fine level gets, and what waves carry. */
#include "rapidity/physics/relativity/runge_kutta.h"
#include "relativity/analysis/waveform.h"
#include "unit.h"

#include <stdlib.h>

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
#include "rapidity/physics/relativity/z4c.h"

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
    rp_conformal_geometry geometry;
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
static void run_stages(double start, double dt, double moments[RP_TIME_LEVELS])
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
    double coarse[RP_TIME_LEVELS], fine[RP_TIME_LEVELS];
    run_stages(1.0, dt, coarse);
    run_stages(1.0 / (1.0 - start * dt), ratio * dt, fine);
    rp_level_transfer op = {.time_stride = 1};
    rp_stage_mix(start, ratio, stage, op.mix);
    return fabs(rp_interpolate_in_time(&op, RP_TIME_LEVELS, coarse) - fine[stage]);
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

enum { DEGREE = 5, MULTIPOLES = 32, RINGS = 12 };

/* The multipoles of a function on the sphere, or of its derivative along phi. */
static double complex sum_at(const double complex *multipoles, const rp_sphere_node *node, bool turns)
{
    double complex sum = 0.0;
    for (int l = 2; l <= DEGREE; l++)
        for (int m = -l; m <= l; m++)
            sum += *multipoles++ * rp_harmonic(-2, l, m, node->theta) * cexp(I * m * node->phi) *
                   (turns ? I * m : 1.0);
    return sum;
}

static void test_fluxes_are_integrals_over_the_sphere(void)
{
    double complex strain[MULTIPOLES], news[MULTIPOLES];
    for (int i = 0; i < MULTIPOLES; i++) {
        strain[i] = sin(3.0 * i + 1.0) * cexp(I * i * i);
        news[i] = cos(2.0 * i) * cexp(0.7 * I * i * i);
    }
    double fluxes[RP_FLUXES], expected[RP_FLUXES] = {0.0};
    rp_find_fluxes(&(rp_waveform){DEGREE, .strain = strain, .news = news}, 0, fluxes);
    RP_SCOPED_POOL pool = {0};
    rp_sphere_node *nodes = rp_sphere_nodes(&pool, RINGS);
    for (const rp_sphere_node *node = nodes; node < nodes + INT64_C(2) * RINGS * RINGS; node++) {
        const double complex rate = sum_at(news, node, false);
        const double weight = node->weight / (16.0 * RP_PI);
        expected[0] += weight * rp_squared_magnitude(rate);
        RP_EACH(axis)
            expected[1 + axis] += weight * rp_squared_magnitude(rate) * node->frame[0][axis];
        expected[6] -= weight * creal(sum_at(strain, node, true) * conj(rate));
    }
    for (int n = 0; n < 4; n++)
        CU_ASSERT_DOUBLE_EQUAL(fluxes[n], expected[n], 1e-12);
    CU_ASSERT_DOUBLE_EQUAL(fluxes[6], expected[6], 1e-12);
}

/* The quadrupole of an orbit about any axis n has the flux 2 n / omega of angular momentum for each of
 * energy. */
static void test_angular_momentum_leaves_along_the_orbits_axis(void)
{
    const double tilt = 0.7, azimuth = 2.1, frequency = 0.3;
    const double axis[3] = {sin(tilt) * cos(azimuth), sin(tilt) * sin(azimuth), cos(tilt)};
    double complex strain[5], news[5];
    for (int m = -2; m <= 2; m++) {
        strain[m + 2] = rp_harmonic(-2, 2, m, tilt) * cexp(-I * m * azimuth);
        news[m + 2] = -I * frequency * strain[m + 2];
    }
    double fluxes[RP_FLUXES];
    rp_find_fluxes(&(rp_waveform){2, .strain = strain, .news = news}, 0, fluxes);
    RP_EACH(i)
        CU_ASSERT_DOUBLE_EQUAL(fluxes[4 + i] / fluxes[0], 2.0 * axis[i] / frequency, 1e-12);
}

const rp_test rp_tests[] = {
    RP_TEST(test_matter_gives_friedmanns_equations),
    RP_TEST(test_fine_stages_follow_from_the_coarse_step_at_fourth_order),
    RP_TEST(test_fluxes_are_integrals_over_the_sphere),
    RP_TEST(test_angular_momentum_leaves_along_the_orbits_axis),
    {0},
};
