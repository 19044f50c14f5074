/* compile.c: a recursive-descent parser, with a function for each level of precedence.
 *
 * After the first problem the parser sees an empty text, so every level returns without further checks. */
#include "compile.h"
#include "spelling.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    size_t length;
    rp_instruction push;
} local_variable;

typedef struct {
    const char *at; /* never on white space */
    const rp_scope *scope;
    rp_program *program;
    char *problem;
    int nesting;
    local_variable *locals;
    int local_count, stacked_locals;
    int64_t local_capacity;
} parser;

typedef struct {
    const char *name;
    rp_opcode opcode;
    int arity;
} function;

#define UNARY(opcode, name, value) {name, opcode, 1},
#define BINARY(opcode, name, value) {name, opcode, 2},
static const function functions[] = {{"if", RP_DO_SKIP_IF_ZERO, 3},
                                     RP_UNARY_FUNCTIONS(UNARY) RP_BINARY_FUNCTIONS(BINARY)};

static void parse_disjunction(parser *p);
static void parse_signed(parser *p);

size_t rp_name_length(const char *text)
{
    size_t length = 0;
    if (isalpha((unsigned char)*text) || *text == '_')
        while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '.')
            length++;
    return length;
}

static const char *skip_space(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static void advance(parser *p, size_t length)
{
    p->at = skip_space(p->at + length);
}

/* Takes over `problem`. */
static void fail(parser *p, char *problem)
{
    if (p->problem)
        free(problem);
    else
        p->problem = problem;
    p->at = "";
}

/* Returns advice for a user who follows the habits of another language. */
static const char *advice_for(const char *text)
{
    if ((unsigned char)*text >= 0x80)
        return " (it starts with a character that is not ASCII)";
    switch (*text) {
    case '%':
        return " (use fmod for a remainder)";
    case '&':
    case '|':
        return " (the logical operators are `and` and `or`)";
    case '\'':
        return " (only double quotes quote)";
    case '\\':
        return " (inside quotes a line continues without \\)";
    case ',':
        return " (decimals take a point, and lists take spaces)";
    default:
        return "";
    }
}

static void fail_expecting(parser *p, const char *expected)
{
    const int shown = (int)rp_min((int64_t)strcspn(p->at, "\n"), 24);
    fail(p, *p->at ? rp_format("expected %s at '%.*s'%s", expected, shown, p->at, advice_for(p->at))
                   : rp_format("expected %s at the end of the expression", expected));
}

static bool accept(parser *p, const char *symbol)
{
    const size_t length = strlen(symbol);
    if (strncmp(p->at, symbol, length) != 0 ||
        (isalpha((unsigned char)*symbol) && rp_name_length(p->at) > length))
        return false;
    advance(p, length);
    return true;
}

static void push_value(parser *p, double value)
{
    rp_program_add(p->program, (rp_instruction){.opcode = RP_DO_PUSH, .value = value});
}

static void combine(parser *p, int left, int right, rp_opcode opcode, unsigned outcomes)
{
    if (!p->problem)
        rp_program_binary(p->program, left, right, opcode, outcomes);
}

static void parse_right_operand(parser *p, int left, rp_opcode opcode, void (*parse)(parser *))
{
    const int right = p->program->length;
    parse(p);
    combine(p, left, right, opcode, 0);
}

static void parse_number(parser *p)
{
    char *end = NULL;
    const double value = strtod(p->at, &end);
    const size_t length = (size_t)(end - p->at);
    if (length == 0 || (length > 1 && tolower((unsigned char)p->at[1]) == 'x')) {
        fail_expecting(p, "a decimal number");
    } else if (!isfinite(value)) {
        fail(p, rp_format("the number %.*s is too large", (int)rp_min((int64_t)length, 24), p->at));
    } else {
        push_value(p, value);
        advance(p, length);
    }
}

static const function *find_function(parser *p, const char *name)
{
    for (int i = 0; i < RP_LENGTH(functions); i++)
        if (strcmp(functions[i].name, name) == 0)
            return &functions[i];
    rp_speller speller = rp_speller_start(name, rp_usual_reach(name), p->scope->spelling_budget);
    for (int i = 0; i < RP_LENGTH(functions); i++)
        rp_speller_offer_all(&speller, functions[i].name);
    RP_SCOPED char *hint = rp_speller_hint(&speller);
    fail(p, rp_format("unknown function %s%s", name, hint));
    return NULL;
}

static void parse_call(parser *p, const function *called)
{
    int starts[3] = {0}, count = 0;
    do {
        starts[rp_min(count++, 2)] = p->program->length;
        parse_disjunction(p);
    } while (accept(p, ","));
    if (!accept(p, ")"))
        fail_expecting(p, "')'");
    if (count != called->arity)
        fail(p, rp_format("%s takes %d argument%s, not %d", called->name, called->arity,
                          called->arity > 1 ? "s" : "", count));
    if (p->problem)
        return;
    if (count == 1)
        rp_program_unary(p->program, starts[0], called->opcode);
    else if (count == 2)
        combine(p, starts[0], starts[1], called->opcode, 0);
    else
        rp_program_choose(p->program, starts[0], starts[1], starts[2]);
}

static int argument_index(const char *arguments, const char *name)
{
    for (int index = 0; arguments; index++) {
        const size_t length = rp_name_length(arguments);
        if (strncmp(arguments, name, length) == 0 && name[length] == '\0')
            return index;
        arguments = arguments[length] == ',' ? arguments + length + 1 : NULL;
    }
    return -1;
}

static void push_variable(parser *p, const char *name, size_t length)
{
    for (int i = p->local_count - 1; i >= 0; i--) {
        if (p->locals[i].length == length && memcmp(p->locals[i].name, name, length) == 0) {
            rp_program_add(p->program, p->locals[i].push);
            return;
        }
    }
    const int argument = argument_index(p->scope->arguments, name);
    if (argument >= 0)
        rp_program_add(p->program, (rp_instruction){RP_DO_PUSH, RP_FROM_ARGUMENT, 0, argument, 0.0});
    else
        push_value(p, p->scope->look_up(p->scope->context, name));
}

static void parse_name(parser *p, size_t length)
{
    char name[RP_MAX_NAME_LENGTH + 1];
    memcpy(name, p->at, length);
    name[length] = '\0';
    advance(p, length);
    if (accept(p, "(")) {
        const function *called = find_function(p, name);
        if (called)
            parse_call(p, called);
    } else {
        push_variable(p, name, length);
    }
}

static void parse_primary(parser *p)
{
    const size_t length = rp_name_length(p->at);
    if (length > RP_MAX_NAME_LENGTH) {
        fail(p, rp_format("a name is longer than the limit of %d characters", RP_MAX_NAME_LENGTH));
    } else if (length > 0) {
        parse_name(p, length);
    } else if (isdigit((unsigned char)*p->at) || *p->at == '.') {
        parse_number(p);
    } else if (accept(p, "(")) {
        parse_disjunction(p);
        if (!accept(p, ")"))
            fail_expecting(p, "')'");
    } else {
        fail_expecting(p, "a number, a name or '('");
    }
}

/* Signs and powers. Every cycle of the grammar passes through here, so this bounds the recursion. */
static void parse_signed(parser *p)
{
    const int start = p->program->length;
    if (p->nesting++ > RP_MAX_NESTING) {
        fail(p, rp_format("the expression is nested deeper than the limit of %d levels", RP_MAX_NESTING));
    } else if (accept(p, "+")) {
        parse_signed(p);
    } else if (accept(p, "-")) {
        parse_signed(p);
        if (!p->problem)
            rp_program_unary(p->program, start, RP_DO_NEGATE);
    } else {
        parse_primary(p);
        if (accept(p, "^") || accept(p, "**"))
            parse_right_operand(p, start, RP_DO_POWER, parse_signed);
    }
    p->nesting--;
}

static void parse_product(parser *p)
{
    const int start = p->program->length;
    parse_signed(p);
    while (*p->at == '*' || *p->at == '/') {
        const rp_opcode opcode = *p->at == '*' ? RP_DO_MULTIPLY : RP_DO_DIVIDE;
        advance(p, 1);
        parse_right_operand(p, start, opcode, parse_signed);
    }
}

static void parse_sum(parser *p)
{
    const int start = p->program->length;
    parse_product(p);
    while (*p->at == '+' || *p->at == '-') {
        const rp_opcode opcode = *p->at == '+' ? RP_DO_ADD : RP_DO_SUBTRACT;
        advance(p, 1);
        parse_right_operand(p, start, opcode, parse_product);
    }
}

/* Skips a comparison's operator, and returns the outcomes for which it holds; or 0 if none follows. */
static unsigned accept_comparison(parser *p)
{
    static const struct {
        const char *symbol;
        unsigned outcomes;
    } comparisons[] = {{"<=", RP_LESS | RP_EQUAL},
                       {">=", RP_GREATER | RP_EQUAL},
                       {"==", RP_EQUAL},
                       {"!=", RP_LESS | RP_GREATER | RP_UNORDERED},
                       {"<", RP_LESS},
                       {">", RP_GREATER}};
    for (int i = 0; i < RP_LENGTH(comparisons); i++)
        if (*p->at == comparisons[i].symbol[0] && accept(p, comparisons[i].symbol))
            return comparisons[i].outcomes;
    return 0;
}

static void parse_comparison(parser *p)
{
    const int start = p->program->length;
    parse_sum(p);
    for (unsigned outcomes = accept_comparison(p); outcomes != 0;) {
        const int right = p->program->length;
        parse_sum(p);
        const unsigned next = accept_comparison(p);
        combine(p, start, right, next != 0 ? RP_DO_CHAIN : RP_DO_COMPARE, outcomes);
        outcomes = next & ~(unsigned)RP_UNORDERED;
    }
}

static void parse_conjunction(parser *p)
{
    const int start = p->program->length;
    parse_comparison(p);
    while (accept(p, "and"))
        parse_right_operand(p, start, RP_DO_AND, parse_comparison);
}

static void parse_disjunction(parser *p)
{
    const int start = p->program->length;
    parse_conjunction(p);
    while (accept(p, "or"))
        parse_right_operand(p, start, RP_DO_OR, parse_conjunction);
}

/* A local variable that is a number or another variable needs no place on the stack. */
static void define_local(parser *p, local_variable local, int start)
{
    if (p->program->length == start + 1) {
        local.push = p->program->code[--p->program->length];
    } else {
        rp_program_add(p->program, (rp_instruction){.opcode = RP_DO_KEEP});
        local.push = (rp_instruction){RP_DO_PUSH, RP_FROM_LOCAL, 0, ++p->stacked_locals, 0.0};
    }
    RP_APPEND(p->locals, p->local_count, p->local_capacity, local);
}

/* Parses "NAME = EXPRESSION;" if that comes next. */
static bool parse_assignment(parser *p)
{
    const local_variable local = {.name = p->at, .length = rp_name_length(p->at)};
    const char *sign = skip_space(p->at + local.length);
    if (local.length == 0 || sign[0] != '=' || sign[1] == '=')
        return false;
    const int start = p->program->length;
    p->at = skip_space(sign + 1);
    parse_disjunction(p);
    if (!accept(p, ";"))
        fail_expecting(p, "';' after a local variable");
    if (p->local_count == RP_MAX_LOCALS)
        fail(p, rp_format("the expression passes the limit of %d local variables", RP_MAX_LOCALS));
    if (!p->problem)
        define_local(p, local, start);
    return true;
}

char *rp_compile(const char *text, const rp_scope *scope, rp_program *program)
{
    parser p = {.at = skip_space(text), .scope = scope, .program = program};
    program->length = 0;
    while (parse_assignment(&p))
        continue;
    parse_disjunction(&p);
    accept(&p, ";");
    if (*p.at)
        fail_expecting(&p, "an operator");
    if (rp_program_depth(program) > RP_EXPRESSION_STACK)
        fail(&p, rp_format("the expression is nested too deeply: it passes the limit of %d local variables "
                           "and unfinished operations at once",
                           RP_EXPRESSION_STACK));
    free(p.locals);
    return p.problem;
}
