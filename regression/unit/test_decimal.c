/* test_decimal.c: the tables' numbers are those that printf gives. */
#include "../../io/decimal.h"
#include "unit.h"

#include "rapidity/random.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static int mismatches(double value)
{
    int count = 0;
    for (int precision = 0; precision <= 18; precision++) {
        char ours[64], expected[64];
        const char *end = rp_print_real(ours, precision, value);
        const int length = snprintf(expected, sizeof expected, "%.*e", precision, value);
        count +=
            strcmp(ours, expected) != 0 || end - ours != length || length >= precision + RP_DECIMAL_OVERHEAD;
    }
    return count;
}

static void test_any_bits(void)
{
    int count = 0;
    for (uint64_t n = 0; n < 20000; n++) {
        const uint64_t bits = rp_scramble(n);
        double value = 0.0;
        memcpy(&value, &bits, sizeof value);
        count += mismatches(value);
    }
    CU_ASSERT_EQUAL(count, 0);
}

static void test_ties_and_edges(void)
{
    const double edges[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, DBL_MAX, -DBL_MIN, DBL_TRUE_MIN};
    int count = 0;
    for (int i = 0; i < RP_LENGTH(edges); i++)
        count += mismatches(edges[i]);
    for (int n = 1; n < 2000; n++)
        count += mismatches(n / 64.0) + mismatches(-n * 0.005);
    for (int exponent = -307; exponent <= 308; exponent++) {
        const double power = pow(10.0, exponent);
        count += mismatches(power) + mismatches(nextafter(power, 0.0)) + mismatches(0.99995 * power);
    }
    CU_ASSERT_EQUAL(count, 0);
}

const rp_test rp_tests[] = {RP_TEST(test_any_bits), RP_TEST(test_ties_and_edges), {0}};
