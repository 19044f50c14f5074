/* schedule.c: turns the graph of a set of expressions into steps, which reuse a few registers. */
#include "schedule.h"

#include <limits.h>
#include <stdlib.h>

typedef struct {
    int last_reader; /* a node; 0 if there is none */
    bool is_exact;   /* its last bit may decide a result */
    int place;
} node_use;

typedef struct {
    const rp_graph *graph;
    node_use *uses;
    rp_formulas *formulas;
    int *free_registers;
    int free_count, constant_count;
} scheduler;

/* Whether a rounding error in an operand can only cause a rounding error. That is not so where the operation
 * has a jump, like floor or a comparison, or where its domain has an edge, like sqrt. */
static bool is_smooth_in(int opcode, int input)
{
    switch (opcode) {
    case RP_DO_ADD:
    case RP_DO_SUBTRACT:
    case RP_DO_MULTIPLY:
    case RP_DO_NEGATE:
    case RP_DO_ABS:
    case RP_DO_MIN:
    case RP_DO_MAX:
    case RP_DO_EXP:
    case RP_DO_ERF:
    case RP_DO_ATAN:
    case RP_DO_SINH:
    case RP_DO_COSH:
    case RP_DO_TANH:
    case RP_NODE_SINE_COSINE:
    case RP_NODE_COSINE:
        return true;
    case RP_DO_DIVIDE:
        return input == 0;
    case RP_NODE_SELECT:
        return input > 0;
    default:
        return false;
    }
}

static void find_uses(const scheduler *self)
{
    for (int n = 0; n < self->formulas->result_count; n++)
        self->uses[self->graph->results[n]].last_reader = INT_MAX;
    for (int n = self->graph->count - 1; n > 0; n--) {
        const rp_node *node = &self->graph->nodes[n];
        for (int input = 0; self->uses[n].last_reader && input < RP_NODE_INPUTS; input++) {
            if (node->inputs[input] == RP_NO_NODE)
                continue;
            node_use *use = &self->uses[node->inputs[input]];
            use->last_reader = (int)rp_max(use->last_reader, n);
            use->is_exact |= self->uses[n].is_exact || !is_smooth_in(node->opcode, input);
        }
    }
}

static int place_constant(scheduler *self, double value)
{
    self->formulas->constants[self->constant_count] = rp_splat(value);
    return ~self->constant_count++;
}

static int take_register(scheduler *self)
{
    return self->free_count ? self->free_registers[--self->free_count] : self->formulas->register_count++;
}

/* A product is several times as fast as a quotient, but may differ from it in the last bit. */
static void avoid_division(scheduler *self, int n, rp_formula_step *step)
{
    const rp_node *divisor = &self->graph->nodes[self->graph->nodes[n].inputs[1]];
    if (divisor->opcode != RP_NODE_CONSTANT || self->uses[n].is_exact || !isnormal(1.0 / divisor->value))
        return;
    step->opcode = RP_DO_MULTIPLY;
    step->inputs[1] = place_constant(self, 1.0 / divisor->value);
}

/* Frees the registers that node n is the last to read. */
static void release_inputs(scheduler *self, int n)
{
    for (int input = 0; input < RP_NODE_INPUTS; input++) {
        const int read = self->graph->nodes[n].inputs[input];
        if (read != RP_NO_NODE && self->uses[read].last_reader == n && self->uses[read].place >= 0) {
            self->free_registers[self->free_count++] = self->uses[read].place;
            self->uses[read].last_reader = 0;
        }
    }
}

static void add_step(scheduler *self, int n)
{
    const rp_node *node = &self->graph->nodes[n];
    rp_formula_step *step = &self->formulas->steps[self->formulas->step_count++];
    *step = (rp_formula_step){.opcode = node->opcode, .detail = node->detail};
    for (int input = 0; input < RP_NODE_INPUTS; input++)
        step->inputs[input] = node->inputs[input] == RP_NO_NODE ? ~0 : self->uses[node->inputs[input]].place;
    if (node->opcode == RP_DO_DIVIDE)
        avoid_division(self, n, step);
    if (node->opcode == RP_NODE_ARGUMENT)
        self->formulas->arguments |= 1U << node->detail;
    release_inputs(self, n);
    step->outputs[0] = self->uses[n].place = take_register(self);
    if (node->opcode != RP_NODE_SINE_COSINE)
        return;
    step->outputs[1] = self->uses[n + 1].place = take_register(self);
    if (!self->uses[n + 1].last_reader)
        self->free_registers[self->free_count++] = step->outputs[1];
}

static void add_steps(scheduler *self)
{
    place_constant(self, 1.0);
    for (int n = 0; n < self->graph->count; n++) {
        const rp_node *node = &self->graph->nodes[n];
        if (!self->uses[n].last_reader)
            continue;
        if (node->opcode == RP_NODE_CONSTANT)
            self->uses[n].place = place_constant(self, node->value);
        else if (node->opcode == RP_NODE_COSINE)
            release_inputs(self, n);
        else
            add_step(self, n);
    }
}

rp_formulas *rp_formulas_create(const rp_expression *expressions, int count, unsigned fixed,
                                const double *values)
{
    const rp_graph graph = rp_graph_of(expressions, count, fixed, values);
    rp_formulas *formulas = rp_allocate(1, sizeof *formulas);
    *formulas = (rp_formulas){.steps = rp_allocate(graph.count, sizeof *formulas->steps),
                              .constants = rp_allocate_aligned(graph.count + 1, sizeof(rp_real)),
                              .results = graph.results,
                              .result_count = count};
    scheduler self = {.graph = &graph,
                      .uses = rp_allocate(graph.count, sizeof *self.uses),
                      .formulas = formulas,
                      .free_registers = rp_allocate(graph.count, sizeof(int))};
    find_uses(&self);
    add_steps(&self);
    for (int n = 0; n < count; n++)
        formulas->results[n] = self.uses[graph.results[n]].place;
    free(self.free_registers);
    free(self.uses);
    free(graph.nodes);
    return formulas;
}

void rp_formulas_destroy(rp_formulas *formulas)
{
    if (!formulas)
        return;
    free(formulas->steps);
    free(formulas->constants);
    free(formulas->results);
    free(formulas);
}

unsigned rp_formulas_arguments(const rp_formulas *formulas)
{
    return formulas->arguments;
}
