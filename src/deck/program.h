/* program.h: building the code of an expression, with constants folded and simple operands fused.
 *
 * An operand is the stretch of code that leaves its value on the stack, and is named by where it starts. */
#pragma once
#include "rapidity/math/expression.h"

/* Starts zeroed; release `code` with free. */
typedef struct {
    rp_instruction *code;
    int length;
    int64_t capacity;
} rp_program;

void rp_program_add(rp_program *program, rp_instruction instruction);

/* Each applies an operation to the operands with which the code ends. */
void rp_program_unary(rp_program *program, int operand, rp_opcode opcode);
void rp_program_binary(rp_program *program, int left, int right, rp_opcode opcode, unsigned outcomes);
void rp_program_choose(rp_program *program, int condition, int if_true, int if_false);

/* The most values that the code holds at once. */
int rp_program_depth(const rp_program *program);
