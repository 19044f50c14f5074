/* graph.c: builds the graph of a set of expressions, by running their code with nodes in place of numbers. */
#include "graph.h"
#include "compile.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    rp_graph graph;
    int *table; /* a hash table of the nodes' numbers, plus 1 */
    uint64_t table_size;
    unsigned fixed;
    const double *values;
    int branch; /* in which new nodes lie */
    int stack[RP_EXPRESSION_STACK + 2], depth;
} builder;

static uint64_t bits_of(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static bool are_equal(const rp_node *a, const rp_node *b)
{
    return a->opcode == b->opcode && a->detail == b->detail && bits_of(a->value) == bits_of(b->value) &&
           memcmp(a->inputs, b->inputs, sizeof a->inputs) == 0;
}

/* The entry of the table that holds this node, or else the empty one where it belongs. */
static int *entry_of(const builder *self, const rp_node *node)
{
    const uint64_t mixer = 0x9e3779b97f4a7c15U;
    uint64_t hash = (bits_of(node->value) >> 32 ^ bits_of(node->value)) + (uint64_t)node->opcode;
    for (int input = 0; input < RP_NODE_INPUTS; input++)
        hash = hash * mixer + (uint64_t)node->inputs[input];
    for (uint64_t at = hash * mixer >> 32;; at++) {
        int *entry = &self->table[at & (self->table_size - 1)];
        if (*entry == 0 || are_equal(&self->graph.nodes[*entry - 1], node))
            return entry;
    }
}

/* Returns an equal node of `branch` or of a branch around it, or else adds the node to `branch`. */
static int find_or_add(builder *self, rp_node node, int branch)
{
    for (int around = branch;; around = self->graph.nodes[around].inputs[RP_BRANCH_INPUT]) {
        node.inputs[RP_BRANCH_INPUT] = around;
        const int entry = *entry_of(self, &node);
        if (entry != 0)
            return entry - 1;
        if (around == RP_NO_NODE)
            break;
    }
    node.inputs[RP_BRANCH_INPUT] = branch;
    self->graph.nodes[self->graph.count++] = node;
    *entry_of(self, &node) = self->graph.count;
    return self->graph.count - 1;
}

static int leaf(builder *self, int opcode, int detail, double value)
{
    const rp_node node = {opcode, detail, {RP_NO_NODE, RP_NO_NODE, RP_NO_NODE}, value};
    return find_or_add(self, node, RP_NO_NODE);
}

static int constant(builder *self, double value)
{
    return leaf(self, RP_NODE_CONSTANT, 0, value);
}

static bool is_constant(const builder *self, int node)
{
    return self->graph.nodes[node].opcode == RP_NODE_CONSTANT;
}

static int operation(builder *self, int opcode, int detail, int left, int right)
{
    const bool swaps = (opcode == RP_DO_ADD || opcode == RP_DO_MULTIPLY) && right < left;
    const rp_node node = {opcode, detail, {swaps ? right : left, swaps ? left : right, RP_NO_NODE}, 0.0};
    return find_or_add(self, node, self->branch);
}

/* Multiplies in the order of rp_whole_power. */
static int whole_power(builder *self, int base, int exponent)
{
    int power = RP_NO_NODE;
    for (int rest = abs(exponent); rest > 0; rest /= 2) {
        if (rest % 2 == 1)
            power = power == RP_NO_NODE ? base : operation(self, RP_DO_MULTIPLY, 0, power, base);
        if (rest > 1)
            base = operation(self, RP_DO_MULTIPLY, 0, base, base);
    }
    if (exponent > 0)
        return power;
    const int one = constant(self, 1.0);
    return exponent == 0 ? one : operation(self, RP_DO_DIVIDE, 0, one, power);
}

static int sine_or_cosine(builder *self, int opcode, int angle)
{
    const int sine = operation(self, RP_NODE_SINE_COSINE, 0, angle, RP_NO_NODE);
    const int cosine = operation(self, RP_NODE_COSINE, 0, sine, RP_NO_NODE);
    return opcode == RP_DO_SIN ? sine : cosine;
}

/* The right operand of a unary instruction is a constant that means nothing. */
static int apply(builder *self, const rp_instruction *instruction, int left, int right)
{
    const int opcode = instruction->opcode;
    const rp_node *nodes = self->graph.nodes;
    if (is_constant(self, left) && is_constant(self, right))
        return constant(self, rp_operate(instruction, nodes[left].value, nodes[right].value));
    if (opcode == RP_DO_WHOLE_POWER)
        return whole_power(self, left, instruction->operand);
    if (opcode == RP_DO_SIN || opcode == RP_DO_COS)
        return sine_or_cosine(self, opcode, left);
    return operation(self, opcode, instruction->outcomes, left, right);
}

static int right_operand(builder *self, const rp_instruction *instruction)
{
    const int operand = instruction->operand;
    switch (instruction->source) {
    case RP_FROM_ARGUMENT:
        return self->fixed >> operand & 1U ? constant(self, self->values[operand])
                                           : leaf(self, RP_NODE_ARGUMENT, operand, 0.0);
    case RP_FROM_LOCAL:
        return self->stack[operand];
    case RP_FROM_STACK:
        return self->stack[self->depth--];
    default:
        return constant(self, instruction->value);
    }
}

static int run(builder *self, rp_expression code);

/* Returns the value of `sides[1]` where the condition holds, and elsewhere that of `sides[0]`. */
static int choose(builder *self, int condition, const rp_expression sides[2])
{
    if (is_constant(self, condition))
        return run(self, sides[self->graph.nodes[condition].value != 0.0]);
    const int around = self->branch;
    rp_node select = {.opcode = RP_NODE_SELECT, .inputs = {condition}};
    for (int truth = 0; truth < 2; truth++) {
        self->branch = operation(self, RP_NODE_BRANCH, truth, condition, RP_NO_NODE);
        select.inputs[2 - truth] = run(self, sides[truth]);
        self->branch = around;
    }
    return find_or_add(self, select, around);
}

/* Follows rp_evaluate, and returns the node of the value that the code leaves on top of the stack. */
static int run(builder *self, rp_expression code)
{
    for (int at = 0; at < code.length; at++) {
        const rp_instruction *instruction = &code.code[at];
        int top = right_operand(self, instruction);
        if (instruction->opcode == RP_DO_KEEP)
            continue;
        if (instruction->opcode == RP_DO_SKIP_IF_ZERO) {
            const rp_instruction *skip = instruction + instruction->operand;
            const rp_expression sides[2] = {{skip + 1, skip->operand},
                                            {instruction + 1, instruction->operand - 1}};
            top = choose(self, top, sides);
            at += instruction->operand + skip->operand;
        } else if (instruction->opcode != RP_DO_PUSH) {
            top = apply(self, instruction, self->stack[self->depth--], top);
        }
        self->stack[++self->depth] = top;
    }
    return self->stack[self->depth--];
}

/* A whole power takes two products for each bit of its exponent, and any other instruction three nodes. */
static int64_t most_nodes(const rp_expression *expressions, int count)
{
    const int exponent_bits = 32 - __builtin_clz(RP_LARGEST_WHOLE_POWER);
    int64_t most = 1;
    for (const rp_expression *one = expressions; one < expressions + count; one++)
        for (int at = 0; at < one->length; at++)
            most += one->code[at].opcode == RP_DO_WHOLE_POWER ? 3 + 2 * exponent_bits : 3;
    return most;
}

rp_graph rp_graph_of(const rp_expression *expressions, int count, unsigned fixed, const double *values)
{
    const int64_t most = most_nodes(expressions, count);
    builder self = {.graph = {rp_reallocate(NULL, most, sizeof(rp_node)), 0, rp_allocate(count, sizeof(int))},
                    .table_size = UINT64_C(1) << (64 - __builtin_clzll((uint64_t)(most + most / 2))),
                    .fixed = fixed,
                    .values = values,
                    .branch = RP_NO_NODE};
    self.table = rp_allocate((int64_t)self.table_size, sizeof *self.table);
    for (int n = 0; n < count; n++) {
        self.depth = 0;
        self.graph.results[n] = expressions[n].length ? run(&self, expressions[n]) : constant(&self, 0.0);
    }
    free(self.table);
    return self.graph;
}
