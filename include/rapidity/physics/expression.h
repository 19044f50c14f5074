/* expression.h: a compiled deck expression, which either back end can evaluate. */
#pragma once
#include "rapidity/base.h"

typedef struct {
    int opcode, operand;
    double value;
} rp_instruction;

/* To use one on a GPU, copy `code` there. A length of 0 means that there is no expression. */
typedef struct {
    const rp_instruction *code;
    int length;
} rp_expression;

/* `arguments` are in the order of the key's name: x, y, z, then t. */
RP_HD double rp_evaluate(rp_expression expression, const double *arguments);
