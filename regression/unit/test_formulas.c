/* test_formulas.c: the vector machine gives what the stack machine gives, wherever a point is in a call. */
#include "deck/schedule.h"

#include "deck_fixture.h"

enum { POINTS = 301, MOST_TEXTS = 4 };

typedef struct {
    rp_deck *deck;
    rp_expression expressions[MOST_TEXTS];
    int count;
    rp_formulas *formulas;
} formula_set;

/* `texts` ends with NULL. The argument t is fixed at 0.75. */
static formula_set set_of(const char *const *texts)
{
    formula_set set = {.deck = deck_of("")};
    for (; texts[set.count]; set.count++)
        set.expressions[set.count] = rp_deck_formula(set.deck, "x,y,t", "%s", texts[set.count]);
    set.formulas = rp_formulas_create(set.expressions, set.count, 1U << 2, (double[]){0.0, 0.0, 0.75});
    return set;
}
#define SET_OF(...) set_of((const char *const[]){__VA_ARGS__, NULL})

static void release(formula_set set)
{
    rp_formulas_destroy(set.formulas);
    rp_deck_destroy(set.deck);
}

/* Smooth runs, in which whole chunks take one side of an `if`, are followed by special values. */
static void fill_points(double x[POINTS], double y[POINTS])
{
    const double special[] = {0.0, 1.0, -1.0, 0.5, 20.0, 1e6, -3e17, INFINITY, NAN};
    const int kinds = RP_LENGTH(special), smooth = POINTS - kinds * kinds;
    for (int i = 0; i < POINTS; i++) {
        x[i] = i < smooth ? 0.021 * i - 2.9 : special[(i - smooth) % kinds];
        y[i] = i < smooth ? 3.0 * cos(i) : special[(i - smooth) / kinds];
    }
}

static bool agree(double found, double expected, double tolerance)
{
    return found == expected || (isnan(found) && isnan(expected)) ||
           (isfinite(expected) && fabs(found - expected) <= tolerance * fabs(expected));
}

static void check(formula_set set, double tolerance)
{
    double x[POINTS], y[POINTS], found[MOST_TEXTS][POINTS], alone[MOST_TEXTS];
    fill_points(x, y);
    rp_formulas_evaluate(set.formulas, (const double *[]){x, y, NULL}, POINTS,
                         (double *[]){found[0], found[1], found[2], found[3]});
    for (int i = 0; i < POINTS; i++) {
        rp_formulas_evaluate(set.formulas, (const double *[]){x + i, y + i, NULL}, 1,
                             (double *[]){alone, alone + 1, alone + 2, alone + 3});
        for (int n = 0; n < set.count; n++) {
            const double expected = rp_evaluate(set.expressions[n], (double[]){x[i], y[i], 0.75});
            if (!agree(found[n][i], expected, tolerance))
                fprintf(stderr, "\n(%g, %g) gives %.17g, not %.17g\n", x[i], y[i], found[n][i], expected);
            CU_ASSERT(agree(found[n][i], expected, tolerance));
            CU_ASSERT(agree(found[n][i], alone[n], 0.0));
        }
    }
    release(set);
}

static int steps_of(formula_set set, int opcode)
{
    int count = 0;
    for (int n = 0; n < set.formulas->step_count; n++)
        count += set.formulas->steps[n].opcode == opcode;
    release(set);
    return count;
}

#define CHECK_UNARY(opcode, name, value) check(SET_OF(name "(x)", name "(y)"), 1e-15);
#define CHECK_BINARY(opcode, name, value) check(SET_OF(name "(x,y)", name "(2,y)", name "(x,0.3)"), 1e-15);

static void test_every_function(void)
{
    RP_UNARY_FUNCTIONS(CHECK_UNARY)
    RP_BINARY_FUNCTIONS(CHECK_BINARY)
}

static void test_operators_are_exact(void)
{
    check(SET_OF("x + y*t - -x", "2/x - y/x", "t", "x"), 0.0);
    check(SET_OF("x^2 + y^-3", "x^0", "x^15 + x^1", "y^-16"), 0.0);
    check(SET_OF("(x<y) + 2*(x>y) + 4*(x<=y) + 8*(x>=y) + 16*(x==y) + 32*(x!=y)"), 0.0);
    check(SET_OF("-1 < x <= y != 1", "x and y", "x or y", "a = x*y; unused = a + 1; b = a - x; a*b"), 0.0);
}

static void test_branches(void)
{
    check(SET_OF("if(x > 0, sqrt(x), -y)", "if(x > 0, sqrt(x) + y, 2)", "sqrt(x)", "if(x, 1, 2)"), 0.0);
    check(SET_OF("if(x < -2, y*y, if(x < 0, y*y + 1, if(y > 0, x*y, 4)))", "if(x < 0, y*y + 1, x*y)"), 0.0);
    check(SET_OF("a = x - y; 1 + if(t < 1, a*a, y) * if(t > 1, x, if(if(a > 0, 0, y), a, x))"), 0.0);
    check(SET_OF("if(x > 0, sin(y), cos(y))", "cos(y)", "if(x > 0, cos(y), 0)"), 1e-15);
}

static void test_more_shared_values_than_the_stack_holds(void)
{
    char *sum = repeated("0", "+abs(x-%d)", 100, ""), *other = repeated("y", "-abs(x-%d)", 100, "");
    const formula_set set = SET_OF(sum, other);
    CU_ASSERT(set.formulas->register_count > 100);
    check(set, 0.0);
    free(sum);
    free(other);
}

static void test_work_is_shared_and_folded(void)
{
    CU_ASSERT_EQUAL(steps_of(SET_OF("x*exp(x*y)", "y*exp(y*x) + exp(t)"), RP_DO_EXP), 1);
    CU_ASSERT_EQUAL(steps_of(SET_OF("sin(x - t)", "cos(x - t)*cos(2*t)"), RP_NODE_SINE_COSINE), 1);
    CU_ASSERT_EQUAL(steps_of(SET_OF("if(x > 0, exp(y), 0)", "if(x > 0, x*exp(y), 1)"), RP_DO_EXP), 1);
    const formula_set set = SET_OF("if(t > 1, x, y)");
    CU_ASSERT_EQUAL(rp_formulas_arguments(set.formulas), 1U << 1);
    release(set);
}

static void test_quotients_stay_where_the_last_bit_counts(void)
{
    CU_ASSERT_EQUAL(steps_of(SET_OF("exp(-(x/49)^2) / 3"), RP_DO_DIVIDE), 0);
    check(SET_OF("exp(-(x/49)^2) / 3"), 1e-15);
    /* 49 * (1 / 49) is less than 1. */
    check(SET_OF("floor(49*x/49)", "49*x/49 >= 1", "sqrt(49*x/49 - 1)", "if(49*x/49 - 1, 1, 2)"), 0.0);
    check(SET_OF("x/0", "x/1e308"), 0.0);
}

const rp_test rp_tests[] = {
    RP_TEST(test_every_function),
    RP_TEST(test_operators_are_exact),
    RP_TEST(test_branches),
    RP_TEST(test_more_shared_values_than_the_stack_holds),
    RP_TEST(test_work_is_shared_and_folded),
    RP_TEST(test_quotients_stay_where_the_last_bit_counts),
    {0},
};
