/* compile.h: from the text of an expression to its code. */
#pragma once
#include "rapidity/math/expression.h"

/* ---- program.c: building the code, with constants folded and simple operands fused. ---- */

/* Above this power, repeated multiplication loses more digits than pow. */
enum { RP_LARGEST_WHOLE_POWER = 16 };

/* Starts zeroed; release `code` with free. */
typedef struct {
    rp_instruction *code;
    int length;
    int64_t capacity;
} rp_program;

void rp_program_add(rp_program *program, rp_instruction instruction);

/* Each applies an operation to the operands with which the code ends. An operand is the stretch of code that
 * leaves its value on the stack, and is named by where it starts. */
void rp_program_unary(rp_program *program, int operand, rp_opcode opcode);
void rp_program_binary(rp_program *program, int left, int right, rp_opcode opcode, unsigned outcomes);
void rp_program_choose(rp_program *program, int condition, int if_true, int if_false);

/* The most values that the code holds at once. */
int rp_program_depth(const rp_program *program);

/* ---- compile.c ---- */

typedef struct {
    const char *arguments; /* such as "x,y,z", ended by ) or the end of the string; NULL for none */
    /* The value of any other name that is not a local variable. */
    double (*look_up)(void *context, const char *name);
    void *context;
    int64_t *spelling_budget;
} rp_scope;

/* Replaces the program's code. Returns NULL, or what is wrong with the text; free that. */
char *rp_compile(const char *text, const rp_scope *scope, rp_program *program);

/* The length of the name with which `text` starts, or 0. */
size_t rp_name_length(const char *text);
