/* graph.h: a set of expressions as one graph of operations, in which equal operations are one node. */
#pragma once
#include "rapidity/math/formulas.h"

/* The operations of a node, beside those of rp_opcode from RP_DO_ADD on. */
enum {
    RP_NODE_CONSTANT = 128,
    RP_NODE_ARGUMENT,    /* number `detail` */
    RP_NODE_SINE_COSINE, /* the sine; the next node is the cosine, which comes at almost no cost */
    RP_NODE_COSINE,
    RP_NODE_SELECT, /* the second operand where the first is not 0, and elsewhere the third */
    RP_NODE_BRANCH, /* whether the operand's truth equals `detail` at any of the points */
};

/* A node reads three operands and its branch, each of which is an earlier node or RP_NO_NODE. A node with a
 * branch belongs to one side of an `if`, and is skipped unless some point takes that side. */
enum { RP_BRANCH_INPUT = 3, RP_NODE_INPUTS, RP_NO_NODE = -1 };

typedef struct {
    int opcode;
    int detail; /* of a comparison, its outcomes */
    int inputs[RP_NODE_INPUTS];
    double value; /* of a constant */
} rp_node;

/* Release both arrays with free. */
typedef struct {
    rp_node *nodes;
    int count;
    int *results; /* [expression] its node */
} rp_graph;

/* The arguments are those of rp_formulas_create. Some nodes may lead to no result. */
rp_graph rp_graph_of(const rp_expression *expressions, int count, unsigned fixed, const double *values);
