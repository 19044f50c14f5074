/* vector_machine.c: evaluates a set of formulas. Each step is a loop over the vectors of a chunk of points.
 */
#include "schedule.h"

#include "rapidity/math/elementary.h"

#include <stdlib.h>

enum { VECTORS = RP_FORMULA_POINTS / RP_LANES, REGISTERS_ON_STACK = 32 };

typedef struct {
    const rp_formulas *formulas;
    rp_real (*registers)[VECTORS];
    int points, vectors; /* of this chunk */
} machine;

/* Vector v of an operand is values[v * stride]. A constant has the stride 0. */
typedef struct {
    const rp_real *values;
    int64_t stride;
} operand;

RP_HD operand operand_at(const machine *self, int place)
{
    return place < 0 ? (operand){&self->formulas->constants[~place], 0}
                     : (operand){self->registers[place], 1};
}

RP_HD rp_real truth_of(rp_mask holds)
{
    return rp_select(holds, rp_splat(1.0), rp_splat(0.0));
}

RP_HD rp_mask compare(rp_real a, rp_real b, unsigned outcomes)
{
    const rp_mask less = a<b, equal = a == b, greater = a> b, none = {0};
    return (outcomes & RP_LESS ? less : none) | (outcomes & RP_EQUAL ? equal : none) |
           (outcomes & RP_GREATER ? greater : none) |
           (outcomes & RP_UNORDERED ? ~(less | equal | greater) : none);
}

static rp_real lane_by_lane(int opcode, rp_real a, rp_real b)
{
    for (int lane = 0; lane < RP_LANES; lane++)
        a[lane] = rp_call_function(opcode, a[lane], b[lane]);
    return a;
}

/* X(opcode, value for the vectors a and b). All other functions are evaluated lane by lane. */
#define PLAIN_OPERATIONS(X)                                                                                  \
    X(RP_DO_ADD, a + b)                                                                                      \
    X(RP_DO_SUBTRACT, a - b)                                                                                 \
    X(RP_DO_MULTIPLY, (a) * (b))                                                                             \
    X(RP_DO_DIVIDE, a / b)                                                                                   \
    X(RP_DO_NEGATE, -a)                                                                                      \
    X(RP_DO_COMPARE, truth_of(compare(a, b, outcomes)))                                                      \
    X(RP_DO_CHAIN, rp_select(compare(a, b, outcomes), b, rp_splat(NAN)))                                     \
    X(RP_DO_AND, truth_of((a != 0.0) & (b != 0.0)))                                                          \
    X(RP_DO_OR, truth_of((a != 0.0) | (b != 0.0)))                                                           \
    X(RP_DO_SQRT, rp_sqrt(a))                                                                                \
    X(RP_DO_FLOOR, rp_floor(a))                                                                              \
    X(RP_DO_CEIL, -rp_floor(-a))                                                                             \
    X(RP_DO_ABS, rp_magnitude(a))                                                                            \
    X(RP_DO_MIN, rp_select(a < b, a, b))                                                                     \
    X(RP_DO_MAX, rp_select(a > b, a, b))                                                                     \
    X(RP_DO_HEAVISIDE, rp_select(a == 0.0, b, truth_of(~(a < 0.0))))                                         \
    X(RP_NODE_SELECT, rp_select(a != 0.0, b, third.values[v * third.stride]))

#ifdef RP_SLEEF
#define SLEEF_OPERATIONS(X)                                                                                  \
    X(RP_DO_EXP, RP_SLEEF(exp, u10)(a))                                                                      \
    X(RP_DO_LOG, RP_SLEEF(log, u10)(a))                                                                      \
    X(RP_DO_LOG10, RP_SLEEF(log10, u10)(a))                                                                  \
    X(RP_DO_ERF, RP_SLEEF(erf, u10)(a))                                                                      \
    X(RP_DO_TAN, RP_SLEEF(tan, u10)(a))                                                                      \
    X(RP_DO_ASIN, RP_SLEEF(asin, u10)(a))                                                                    \
    X(RP_DO_ACOS, RP_SLEEF(acos, u10)(a))                                                                    \
    X(RP_DO_ATAN, RP_SLEEF(atan, u10)(a))                                                                    \
    X(RP_DO_SINH, RP_SLEEF(sinh, u10)(a))                                                                    \
    X(RP_DO_COSH, RP_SLEEF(cosh, u10)(a))                                                                    \
    X(RP_DO_TANH, RP_SLEEF(tanh, u10)(a))                                                                    \
    X(RP_DO_ASINH, RP_SLEEF(asinh, u10)(a))                                                                  \
    X(RP_DO_ACOSH, RP_SLEEF(acosh, u10)(a))                                                                  \
    X(RP_DO_ATANH, RP_SLEEF(atanh, u10)(a))                                                                  \
    X(RP_DO_POWER, RP_SLEEF(pow, u10)(a, b))                                                                 \
    X(RP_DO_FMOD, RP_SLEEF(fmod, )(a, b))                                                                    \
    X(RP_DO_ATAN2, RP_SLEEF(atan2, u10)(a, b))
#else
#define SLEEF_OPERATIONS(X)
#endif

/* Unrolled, the loops would make this function too large for the instruction cache. */
#define LOOP(value)                                                                                          \
    _Pragma("GCC unroll 2") for (int v = 0; v < vectors; v++)                                                \
    {                                                                                                        \
        const rp_real a = left.values[v * left.stride], b = right.values[v * right.stride];                  \
        (void)b;                                                                                             \
        output[v] = (value);                                                                                 \
    }
#define LOOP_CASE(opcode, value)                                                                             \
    case opcode:                                                                                             \
        LOOP(value)                                                                                          \
        break;

/* NOLINTNEXTLINE(readability-function-*): the lists above make one short loop for each operation. */
static void operate(const machine *self, const rp_formula_step *step)
{
    const operand left = operand_at(self, step->inputs[0]), right = operand_at(self, step->inputs[1]),
                  third = operand_at(self, step->inputs[2]);
    const unsigned outcomes = (unsigned)step->detail;
    const int vectors = self->vectors;
    rp_real *output = self->registers[step->outputs[0]];
    switch (step->opcode) {
        PLAIN_OPERATIONS(LOOP_CASE)
        SLEEF_OPERATIONS(LOOP_CASE)
    default:
        LOOP(lane_by_lane(step->opcode, a, b))
    }
}

static void find_sines_and_cosines(const machine *self, const rp_formula_step *step)
{
    const rp_real *angles = self->registers[step->inputs[0]];
    rp_real *sines = self->registers[step->outputs[0]], *cosines = self->registers[step->outputs[1]];
    for (int v = 0; v < self->vectors; v++) {
        const rp_phasor phasor = rp_phasor_of(angles[v]);
        sines[v] = phasor.sine;
        cosines[v] = phasor.cosine;
    }
}

static bool any_point_takes(const machine *self, const rp_formula_step *branch)
{
    const rp_real *condition = self->registers[branch->inputs[0]];
    for (int v = 0; v < self->vectors; v++)
        if (rp_any(branch->detail ? condition[v] != 0.0 : condition[v] == 0.0))
            return true;
    return false;
}

/* The spare lanes of the last vector repeat a point, so that they take no slow path or branch of their own.
 */
static void load(const machine *self, const double *from, rp_real *to)
{
    const int whole = self->points / RP_LANES;
    for (int v = 0; v < whole; v++, from += RP_LANES)
        to[v] = rp_load_lanes(from);
    if (whole == self->vectors)
        return;
    to[whole] = rp_splat(from[0]);
    for (int lane = 1; lane < self->points % RP_LANES; lane++)
        to[whole][lane] = from[lane];
}

static void store(const machine *self, operand from, double *to)
{
    const int64_t whole = self->points / RP_LANES;
    const int rest = self->points % RP_LANES;
    for (int64_t v = 0; v < whole; v++)
        rp_store_lanes(to + v * RP_LANES, from.values[v * from.stride], RP_LANES);
    if (rest > 0)
        rp_store_lanes(to + whole * RP_LANES, from.values[whole * from.stride], rest);
}

/* A branch keeps in the first lane of its register whether it is taken. */
static void take_step(const machine *self, const rp_formula_step *step, const double *const *arguments,
                      int64_t first)
{
    const bool is_needed = operand_at(self, step->inputs[RP_BRANCH_INPUT]).values[0][0] != 0.0;
    rp_real *output = self->registers[step->outputs[0]];
    if (step->opcode == RP_NODE_BRANCH)
        output[0] = rp_splat(is_needed && any_point_takes(self, step));
    else if (step->opcode == RP_NODE_ARGUMENT)
        load(self, arguments[step->detail] + first, output);
    else if (is_needed && step->opcode == RP_NODE_SINE_COSINE)
        find_sines_and_cosines(self, step);
    else if (is_needed)
        operate(self, step);
}

void rp_formulas_evaluate(const rp_formulas *formulas, const double *const *arguments, int64_t count,
                          double *const *results)
{
    rp_real on_stack[REGISTERS_ON_STACK][VECTORS];
    machine self = {.formulas = formulas, .registers = on_stack};
    if (formulas->register_count > REGISTERS_ON_STACK)
        self.registers = rp_allocate_aligned(formulas->register_count, sizeof on_stack[0]);
    for (int64_t first = 0; first < count; first += RP_FORMULA_POINTS) {
        self.points = (int)rp_min(count - first, RP_FORMULA_POINTS);
        self.vectors = (int)rp_divide_up(self.points, RP_LANES);
        for (int n = 0; n < formulas->step_count; n++)
            take_step(&self, &formulas->steps[n], arguments, first);
        for (int n = 0; n < formulas->result_count; n++)
            if (results[n])
                store(&self, operand_at(&self, formulas->results[n]), results[n] + first);
    }
    if (self.registers != on_stack)
        free(self.registers);
}
