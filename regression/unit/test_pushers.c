/* test_pushers.c: the pointwise pushers against exact orbits. */
#include "unit.h"

#include "rapidity/physics/push.h"

/* E parallel to B, both of unit rate: u_z = t, and the gyrophase is asinh(t / gamma0). */
static double error_at_unit_time(rp_pusher pusher, int steps)
{
    const rp_vec3 kick = {0.0, 0.0, 0.5 / steps};
    rp_vec3 u = {3.0, 0.0, 0.0};
    for (int step = 0; step < steps; step++)
        u = rp_push(pusher, u, kick, kick);
    const double phase = asinh(1.0 / sqrt(10.0));
    return hypot(hypot(u.x - 3.0 * cos(phase), u.y + 3.0 * sin(phase)), u.z - 1.0);
}

static void test_all_are_second_order(void)
{
    for (rp_pusher pusher = RP_PUSH_BORIS; pusher <= RP_PUSH_HIGUERA_CARY; pusher++)
        CU_ASSERT_DOUBLE_EQUAL(log2(error_at_unit_time(pusher, 32) / error_at_unit_time(pusher, 64)), 2.0,
                               0.02);
}

static void test_a_magnetic_field_does_no_work(void)
{
    const rp_vec3 u = {3.0, -40.0, 0.5}, none = {0.0, 0.0, 0.0}, strong = {20.0, 7.0, -90.0};
    for (rp_pusher pusher = RP_PUSH_BORIS; pusher <= RP_PUSH_HIGUERA_CARY; pusher++)
        CU_ASSERT_DOUBLE_EQUAL(rp_gamma(rp_push(pusher, u, none, strong)) / rp_gamma(u), 1.0, 1e-14);
}

static void test_only_boris_upsets_a_force_free_particle(void)
{
    const rp_vec3 u = {0.0, 10.0, 0.0}, b = {0.0, 0.0, 2.0};
    const rp_vec3 e = rp_scale(-1.0 / rp_gamma(u), rp_cross(u, b));
    CU_ASSERT_DOUBLE_EQUAL(rp_push(RP_PUSH_VAY, u, e, b).x, 0.0, 1e-14);
    CU_ASSERT_DOUBLE_EQUAL(rp_push(RP_PUSH_HIGUERA_CARY, u, e, b).x, 0.0, 1e-14);
    CU_ASSERT(fabs(rp_push(RP_PUSH_BORIS, u, e, b).x) > 1e-2);
}

static void test_kinetic_energy_keeps_its_digits_at_low_speed(void)
{
    CU_ASSERT_DOUBLE_EQUAL(rp_kinetic_energy(1.0, (rp_vec3){1e-9, 0.0, 0.0}) / 0.5e-18, 1.0, 1e-15);
}

const rp_test rp_tests[] = {RP_TEST(test_all_are_second_order),
                            RP_TEST(test_a_magnetic_field_does_no_work),
                            RP_TEST(test_only_boris_upsets_a_force_free_particle),
                            RP_TEST(test_kinetic_energy_keeps_its_digits_at_low_speed),
                            {0}};
