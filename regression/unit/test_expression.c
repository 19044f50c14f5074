/* test_expression.c: the expression language, both folded by the compiler and run by the machine. */
#include "deck_fixture.h"

static const rp_key function_key = {"f(x,y,z)", RP_KEY_FUNCTION, .help = "A function."};
static const rp_key number_key = {"a.value", RP_KEY_REAL, .help = "A number."};

static double value_at(const char *text, double x, double y, double z)
{
    char *source = rp_format("f(x,y,z) = \"%s\"", text);
    rp_deck *deck = deck_of(source);
    const double value = rp_evaluate(rp_deck_function(deck, &function_key, NULL), (double[]){x, y, z});
    CU_ASSERT(has_errors(deck, 0));
    rp_deck_destroy(deck);
    free(source);
    return value;
}

/* With x = 2, y = 3 and z = 0.5, as arguments and then as local constants. */
static void check(const char *text, double expected)
{
    char *folded = rp_format("x=2; y=3; z=0.5; %s", text);
    const double values[2] = {value_at(text, 2.0, 3.0, 0.5), value_at(folded, 0.0, 0.0, 0.0)};
    for (int i = 0; i < 2; i++) {
        const bool agrees = fabs(values[i] - expected) <= 2e-15 * fabs(expected);
        if (!agrees)
            fprintf(stderr, "\n%s gives %.17g, not %.17g\n", text, values[i], expected);
        CU_ASSERT(agrees);
    }
    free(folded);
}

static void test_arithmetic(void)
{
    check("1 + x*y - 4/x", 5.0);
    check("x - y - 1", -2.0);
    check("x / y / z", 4.0 / 3.0);
    check("1 - (x - (y - z))", 1.5);
    check("-x^2", -4.0);
    check("x^y^x", 512.0);
    check("x**-1^2", 0.5);
    check("(-x)^3 + y^0 + z^-2", -3.0);
    check("x^z", sqrt(2.0));
    check("x^40", 1099511627776.0);
    check("+x - -y", 5.0);
    check(".5e1 + 1.E-1*x + 3.", 8.2);
}

static void test_comparisons_chain(void)
{
    check("(x<y) + 2*(x>y) + 4*(x<=2) + 8*(y>=4) + 16*(x==2) + 32*(x!=2)", 21.0);
    check("y > x > 1", 1.0);
    check("(y > x) > 1", 0.0);
    check("y > x == 1", 0.0);
    check("y < x != 7", 0.0);
    check("z < x < x+y != 7", 1.0);
    check("x or 0 and 0", 1.0);
    check("x > 1 and y > 3", 0.0);
}

static void test_functions(void)
{
    check("sqrt(x) + exp(z) + log(y) + log10(100*x/2)", sqrt(2.0) + exp(0.5) + log(3.0) + 2.0);
    check("sin(z) + 2*cos(z) + 4*tan(z)", sin(0.5) + 2 * cos(0.5) + 4 * tan(0.5));
    check("asin(z) + 2*acos(z) + 4*atan(x/2)", RP_PI * 11.0 / 6.0);
    check("sinh(z) + 2*cosh(z) + 4*tanh(z)", sinh(0.5) + 2 * cosh(0.5) + 4 * tanh(0.5));
    check("asinh(x) + 2*acosh(x) + 4*atanh(z)", asinh(2.0) + 2 * acosh(2.0) + 4 * atanh(0.5));
    check("abs(-x) + 10*floor(-z) + 100*ceil(z)", 92.0);
    check("min(x,y) + 10*max(x,y) + 100*fmod(-7,y) + pow(x,y)", -60.0);
    check("atan2(x,-x)", 0.75 * RP_PI);
    check("erf(z)", 0.5204998778130465);
    check("heaviside(-x,9) + 10*heaviside(x,9) + heaviside(x-2,z)", 10.5);
    check("jn(1,x)", 0.5767248077568734);
    check("jn(-1,x)", -0.5767248077568734);
    check("yn(0,x)", 0.5103756726497451);
    check("comp_ellint_1(z)", 1.685750354812596);
    check("comp_ellint_2(z)", 1.4674622093394272);
    check("comp_ellint_2(2*z) + comp_ellint_1(x-2)", 1.0 + RP_PI / 2);
}

static void test_if_keeps_the_other_branch_out(void)
{
    check("if(x > 0, y, sqrt(-x))", 3.0);
    check("1 + if(x < 0, log(-x), y*y) * 2", 19.0);
    check("if(x<1, 1, if(y<1, 2, if(z<1, x+y, 4))) - z", 4.5);
    check("if(if(x>1, 0, 1), 5, 6)^2", 36.0);
}

static void test_local_variables(void)
{
    check("a = x*y; b = a + 1; c = b; a*c - (a - b)", 43.0);
    check("a = x + 1; a = a*a; x = a - 1; x + a;", 17.0);
    check("r = if(x > y, x, y); r*r + r", 12.0);
}

static void test_constants_fold_and_powers_multiply(void)
{
    rp_deck *deck = deck_of("my_constants.w = 3\nf(x,y,z) = if(w > 1, x^2 * (2*pi/sqrt(w)), y)");
    const rp_expression function = rp_deck_function(deck, &function_key, NULL);
    CU_ASSERT_EQUAL_FATAL(function.length, 3);
    CU_ASSERT_EQUAL(function.code[1].opcode, RP_DO_WHOLE_POWER);
    CU_ASSERT_DOUBLE_EQUAL(function.code[2].value, 2 * RP_PI / sqrt(3.0), 1e-15);
    rp_deck_destroy(deck);
}

static double number_in(const char *text)
{
    rp_deck *deck = deck_of(text);
    const double value = rp_deck_real(deck, &number_key, NULL);
    CU_ASSERT(has_errors(deck, 0));
    rp_deck_destroy(deck);
    return value;
}

static void test_names(void)
{
    CU_ASSERT_EQUAL(number_in("a.value = b\nmy_constants.b = 2*c\nmy_constants.c = 4"), 8.0);
    CU_ASSERT_EQUAL(number_in("a.value = clight"), 299792458.0);
    CU_ASSERT_EQUAL(number_in("a.value = clight\nmy_constants.clight = 1"), 1.0);
    CU_ASSERT_EQUAL(number_in("a.value = amr.n_cell/2\namr.n_cell = 64"), 32.0);
    CU_ASSERT_EQUAL(number_in("a.value = k\na.k = 7"), 7.0);
    CU_ASSERT_EQUAL(number_in("a.value = k\na.k = 7\nmy_constants.k = 9"), 9.0);
    CU_ASSERT_EQUAL(number_in("a.value = value\nmy_constants.value = 5"), 5.0);
    CU_ASSERT_DOUBLE_EQUAL(number_in("a.value = mu0*epsilon0*clight^2"), 1.0, 1e-13);
}

static void check_refusal(const char *text, const char *wanted)
{
    rp_deck *deck = deck_of(text);
    const bool is_function = rp_deck_has(deck, &function_key, NULL);
    if (is_function)
        CU_ASSERT_EQUAL(rp_deck_function(deck, &function_key, NULL).length, 0)
    else
        CU_ASSERT_EQUAL(rp_deck_real(deck, &number_key, NULL), 0.0)
    CU_ASSERT(has_only_error(deck, wanted));
    rp_deck_destroy(deck);
}

static void test_errors(void)
{
    check_refusal("a.value = 2 3", ":1: a.value: expected an operator at '3'");
    check_refusal("a.value = 1.d2", "expected an operator at 'd2'");
    check_refusal("a.value = 0x10", "expected a decimal number");
    check_refusal("a.value = 0,5", "decimals take a point");
    check_refusal("a.value = (1 + 2", "expected ')' at the end");
    check_refusal("a.value = 5 % 2", "use fmod");
    check_refusal("a.value = sqr(2)", "did you mean sqrt?");
    check_refusal("a.value = max(1,2,3,4)", "max takes 2 arguments, not 4");
    check_refusal("a.value = cligth", "did you mean clight?");
    check_refusal("a.value = nan", "unknown name nan");
    check_refusal("a.value = 1/0", "'1/0' is infinite");
    check_refusal("a.value = 1e999", "too large");
    check_refusal("f(x,y,z) = sqrt(-1)", "is not a number");
    check_refusal("f(x,y,z) = x*t", "the function's arguments are (x,y,z)");
    check_refusal("a.value = b + c\nmy_constants.b = c\nmy_constants.c = 1 +",
                  ":3: my_constants.c: expected");
    check_refusal("a.value = b\nmy_constants.b = c\nmy_constants.c = b", "circular definition");
}

static void check_long_refusal(char *text, const char *wanted)
{
    check_refusal(text, wanted);
    free(text);
}

static void test_limits(void)
{
    check_long_refusal(repeated("a.value = ", "(", 100000, "1"), "limit of 200 levels");
    check_long_refusal(repeated("a.value = ", "-", 100000, "1"), "limit of 200 levels");
    check_long_refusal(repeated("a.value = ", "1^", 100000, "1"), "limit of 200 levels");
    check_long_refusal(repeated("f(x,y,z) = ", "x^", 64, "-x"), "limit of 64");
    check_long_refusal(repeated("a.value = \"", "v%d=1;", 257, "1\""), "limit of 256 local");
    check_long_refusal(repeated("a.value = c0\n", "my_constants.c%d = c%d\n", 50000, ""), "limit of 500");
}

static void test_large_input_within_the_limits(void)
{
    char *text = repeated("x", "+x", 99999, "");
    CU_ASSERT_EQUAL(value_at(text, 2.0, 0.0, 0.0), 200000.0);
    free(text);
    text = repeated("", "x^", 63, "-x");
    CU_ASSERT_EQUAL(value_at(text, 1.0, 0.0, 0.0), 1.0);
    free(text);
    /* Each constant is used twice, which takes 2^499 steps unless values are remembered. */
    text = repeated("a.value = c0\n", "my_constants.c%1$d = c%2$d + c%2$d\n", 499, "my_constants.c499 = 1");
    CU_ASSERT_EQUAL(number_in(text), ldexp(1.0, 499));
    free(text);
}

const rp_test rp_tests[] = {
    RP_TEST(test_arithmetic),
    RP_TEST(test_comparisons_chain),
    RP_TEST(test_functions),
    RP_TEST(test_if_keeps_the_other_branch_out),
    RP_TEST(test_local_variables),
    RP_TEST(test_constants_fold_and_powers_multiply),
    RP_TEST(test_names),
    RP_TEST(test_errors),
    RP_TEST(test_limits),
    RP_TEST(test_large_input_within_the_limits),
    {0},
};
