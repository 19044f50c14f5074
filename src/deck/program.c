/* program.c: appending operations to an expression's code, and folding those of constants. */
#include "compile.h"

#include <string.h>

void rp_program_add(rp_program *program, rp_instruction instruction)
{
    RP_APPEND(program->code, program->length, program->capacity, instruction);
}

static bool is_constant(const rp_program *program, int start, int end)
{
    return end == start + 1 && program->code[start].source == RP_FROM_VALUE;
}

void rp_program_unary(rp_program *program, int operand, rp_opcode opcode)
{
    const rp_instruction operation = {.opcode = (uint8_t)opcode};
    if (is_constant(program, operand, program->length))
        program->code[operand].value = rp_operate(&operation, program->code[operand].value, 0.0);
    else
        rp_program_add(program, operation);
}

void rp_program_binary(rp_program *program, int left, int right, rp_opcode opcode, unsigned outcomes)
{
    if (program->length > right + 1) {
        const rp_instruction operation = {(uint8_t)opcode, RP_FROM_STACK, (uint8_t)outcomes, 0, 0.0};
        rp_program_add(program, operation);
        return;
    }
    /* The push of the right operand becomes the operation. */
    rp_instruction *last = &program->code[right];
    last->opcode = (uint8_t)opcode;
    last->outcomes = (uint8_t)outcomes;
    if (last->source != RP_FROM_VALUE)
        return;
    if (is_constant(program, left, right)) {
        program->code[left].value = rp_operate(last, program->code[left].value, last->value);
        program->length--;
    } else if (opcode == RP_DO_POWER && fabs(last->value) <= RP_LARGEST_WHOLE_POWER &&
               last->value == floor(last->value)) {
        last->opcode = RP_DO_WHOLE_POWER;
        last->operand = (int)last->value;
    }
}

static void move_code(rp_program *program, int to, int from, int end)
{
    memmove(program->code + to, program->code + from, (size_t)(end - from) * sizeof *program->code);
}

static void insert(rp_program *program, int at, rp_instruction instruction)
{
    rp_program_add(program, instruction);
    move_code(program, at + 1, at, program->length - 1);
    program->code[at] = instruction;
}

void rp_program_choose(rp_program *program, int condition, int if_true, int if_false)
{
    if (is_constant(program, condition, if_true)) {
        const bool holds = program->code[condition].value != 0.0;
        const int start = holds ? if_true : if_false, end = holds ? if_false : program->length;
        move_code(program, condition, start, end);
        program->length = condition + end - start;
        return;
    }
    insert(program, if_false, (rp_instruction){.opcode = RP_DO_SKIP, .operand = program->length - if_false});
    insert(program, if_true,
           (rp_instruction){
               .opcode = RP_DO_SKIP_IF_ZERO, .source = RP_FROM_STACK, .operand = if_false - if_true + 1});
}

int rp_program_depth(const rp_program *program)
{
    int depth = 0, deepest = 0;
    for (int at = 0; at < program->length; at++) {
        const rp_instruction *instruction = &program->code[at];
        if (instruction->opcode == RP_DO_PUSH)
            deepest = (int)rp_max(deepest, ++depth);
        /* The branch after a skip starts without the value of the branch before it. */
        if (instruction->source == RP_FROM_STACK || instruction->opcode == RP_DO_SKIP)
            depth--;
    }
    return deepest;
}
