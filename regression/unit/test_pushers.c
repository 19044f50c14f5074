/* test_pushers.c: the pointwise pushers against exact orbits. */
#include "unit.h"

#include "rapidity/physics/pic/radiation.h"
#include "rapidity/random.h"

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

/* In any direction, with a size from 1e-6 to 1e6. */
static rp_vec3 any_vector(uint64_t trial, uint64_t use)
{
    const rp_draws direction = rp_normal(1, trial, use);
    const double size = pow(1e6, 2.0 * rp_uniform(2, trial, use).value[0] - 1.0);
    return rp_scale(size, (rp_vec3){direction.value[0], direction.value[1], direction.value[2]});
}

static void test_radiation_reaction_adds_no_energy_and_keeps_a_weak_loss(void)
{
    int gains = 0, changed_losses = 0, weak_gains = 0, weak_losses = 0;
    for (uint64_t trial = 0; trial < 90000; trial++) {
        const rp_pusher pusher = (rp_pusher)(trial % 3);
        const rp_push_part part = (rp_push_part)(trial / 3 % 3);
        const rp_vec3 u = any_vector(trial, 0), e = any_vector(trial, 1), b = any_vector(trial, 2);
        const double radiation = pow(1e-16, rp_uniform(3, trial, 0).value[0]);
        const rp_vec3 pushed = rp_push_and_radiate(pusher, part, 0.0, true, u, e, b),
                      limited = rp_push_and_radiate(pusher, part, radiation, true, u, e, b),
                      plain = rp_push_and_radiate(pusher, part, radiation, false, u, e, b);
        const double before = rp_dot(pushed, pushed);
        gains += !(rp_dot(limited, limited) <= before * (1.0 + 1e-14));
        const rp_vec3 midway = rp_scale(0.5, rp_add(u, pushed));
        if (radiation * fmax(rp_reaction_at(midway, e, b).rate, rp_reaction_at(pushed, e, b).rate) > 0.01)
            continue;
        const bool loses = rp_dot(plain, plain) < before * (1.0 - 1e-12);
        const rp_vec3 difference = rp_add(limited, rp_scale(-1.0, plain));
        weak_gains += rp_dot(plain, plain) > before * (1.0 + 1e-12);
        weak_losses += loses;
        changed_losses += loses && rp_dot(difference, difference) > 1e-28 * before;
    }
    CU_ASSERT_EQUAL(gains, 0);
    CU_ASSERT_EQUAL(changed_losses, 0);
    CU_ASSERT(weak_gains > 100 && weak_losses > 100);
}

const rp_test rp_tests[] = {RP_TEST(test_radiation_reaction_adds_no_energy_and_keeps_a_weak_loss),
                            RP_TEST(test_all_are_second_order),
                            RP_TEST(test_a_magnetic_field_does_no_work),
                            RP_TEST(test_only_boris_upsets_a_force_free_particle),
                            RP_TEST(test_kinetic_energy_keeps_its_digits_at_low_speed),
                            {0}};
