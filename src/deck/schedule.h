/* schedule.h: a set of formulas as steps between registers, each of which holds a value at many points. */
#pragma once
#define RP_VECTORISED
#include "graph.h"

#include "rapidity/math/real.h"

/* A place is a register if it is not negative, and otherwise constants[~place]. */
typedef struct {
    int opcode, detail;         /* as in rp_node */
    int inputs[RP_NODE_INPUTS]; /* places; constant 0 stands for a missing input, and its value is 1 */
    int outputs[2];             /* registers; the second takes a cosine */
} rp_formula_step;

struct rp_formulas {
    rp_formula_step *steps;
    int step_count, register_count, result_count;
    rp_real *constants;
    int *results; /* [expression] its place */
    unsigned arguments;
};
