/* numbers.c: evaluating expressions and the names in them. A name is evaluated once, when it is first used.
 *
 * The parser never calls itself through a name. A first pass collects the names that are not evaluated yet,
 * and a second uses their values. So the depth of a chain of constants and the depth of brackets add on the
 * stack, and do not multiply. */
#include "entries.h"

#include "compile.h"
#include "rapidity/constants.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    double value;
} predefined[] = {
    {"clight", RP_LIGHT_SPEED},
    {"epsilon0", RP_EPSILON0},
    {"mu0", RP_MU0},
    {"q_e", RP_ELEMENTARY_CHARGE},
    {"m_e", RP_ELECTRON_MASS},
    {"m_p", RP_PROTON_MASS},
    {"m_u", RP_ATOMIC_MASS_UNIT},
    {"kb", RP_BOLTZMANN},
    {"hbar", RP_HBAR},
    {"pi", RP_PI},
};

/* The compilation of one text. */
typedef struct {
    rp_deck *deck;
    rp_entry *entry;
    const char *arguments;
    bool sees_neighbours; /* a bare name may stand for a key with the entry's prefix */
    bool at_time_zero;
    int depth; /* how many names wait for this one's value */

    rp_entry **pending;
    int64_t pending_count, pending_capacity;
    int chain;
    bool failed;
    char *problem; /* NULL if the failure is that of a name, which has its own error */
    rp_program program;
} compilation;

void rp_offer_constants(rp_deck *deck, const rp_entry *asking, rp_speller *speller)
{
    const size_t skipped = strlen(RP_CONSTANT_PREFIX);
    for (int64_t i = 0; i < deck->entries.count && deck->spelling_budget-- > 0; i++) {
        const rp_entry *other = deck->entries.items[i].object;
        if (other != asking && other->given && strncmp(other->name, RP_CONSTANT_PREFIX, skipped) == 0)
            rp_speller_offer(speller, other->name + skipped, strlen(other->name + skipped));
    }
}

static char *unknown_name(const compilation *c, const char *name)
{
    rp_speller speller = rp_speller_start(name, rp_usual_reach(name), &c->deck->spelling_budget);
    rp_offer_constants(c->deck, c->entry, &speller);
    for (int i = 0; i < RP_LENGTH(predefined); i++)
        rp_speller_offer_all(&speller, predefined[i].name);
    for (const char *argument = c->arguments; argument && *argument;) {
        const size_t length = strcspn(argument, ",)");
        rp_speller_offer(&speller, argument, length);
        argument += length + (argument[length] != '\0');
    }
    if (c->arguments && speller.length == 1)
        return rp_format("unknown name %s; the function's arguments are (%s", name, c->arguments);
    if (speller.nearest[0] && speller.distance < (int)speller.length)
        return rp_format("unknown name %s; did you mean %s?", name, speller.nearest);
    return rp_format("unknown name %s; define it as " RP_CONSTANT_PREFIX "%s", name, name);
}

/* Finds the entry that a name stands for, in WarpX's order: the key of that name, the constant, and the key
 * with the entry's prefix. An entry that is being evaluated is passed over, so that `max_step = max_step`
 * finds the constant. */
static rp_entry *find_named(const compilation *c, const char *name, bool *circular)
{
    const char *dot = c->sees_neighbours ? strrchr(c->entry->name, '.') : NULL;
    const char *prefixes[3] = {"", RP_CONSTANT_PREFIX, c->entry->name};
    const size_t lengths[3] = {0, strlen(RP_CONSTANT_PREFIX), dot ? (size_t)(dot + 1 - c->entry->name) : 0};
    for (int i = 0; i < 3; i++) {
        char key[2 * RP_MAX_NAME_LENGTH + 2];
        snprintf(key, sizeof key, "%.*s%s", (int)lengths[i], prefixes[i], name);
        rp_entry *entry = rp_index_find(&c->deck->entries, key, strlen(key));
        if (!entry || (!entry->given && !entry->unreadable))
            continue;
        if (entry != c->entry && entry->evaluation != RP_EVALUATING)
            return entry;
        *circular = *circular || i < 2;
    }
    return NULL;
}

static double value_of_entry(compilation *c, rp_entry *entry)
{
    entry->named = true;
    if (entry->unreadable) {
        c->failed = true;
    } else if (entry->evaluation == RP_UNEVALUATED) {
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
        RP_APPEND(c->pending, c->pending_count, c->pending_capacity, entry);
    }
    c->chain = (int)rp_max(c->chain, entry->chain);
    return entry->number;
}

static double look_up(void *context, const char *name)
{
    compilation *c = context;
    if (c->at_time_zero && strcmp(name, "t") == 0)
        return 0.0;
    bool circular = false;
    rp_entry *entry = find_named(c, name, &circular);
    if (entry)
        return value_of_entry(c, entry);
    for (int i = 0; i < RP_LENGTH(predefined) && !circular; i++)
        if (strcmp(predefined[i].name, name) == 0)
            return predefined[i].value;
    c->failed = true;
    if (!c->problem && circular)
        c->problem = rp_format("circular definition: %s depends on itself", name);
    else if (!c->problem && !c->deck->incomplete)
        c->problem = unknown_name(c, name);
    return 0.0;
}

static void compile_once(compilation *c, const char *text)
{
    const rp_scope scope = {c->arguments, look_up, c, &c->deck->spelling_budget};
    char *problem = rp_compile(text, &scope, &c->program);
    if (problem) {
        free(c->problem);
        c->problem = problem;
        c->failed = true;
    }
}

static void compile(compilation *c, const char *text)
{
    compile_once(c, text);
    if (c->pending_count > 0 && !c->failed) {
        for (int64_t i = 0; i < c->pending_count; i++)
            rp_entry_evaluate(c->deck, c->pending[i], c->depth + 1);
        compile_once(c, text);
    }
    free(c->pending);
}

static void require_finite(compilation *c, double value, const char *text)
{
    if (isfinite(value))
        return;
    c->failed = true;
    c->problem = rp_format("'%.60s' is %s", text, isnan(value) ? "not a number" : "infinite");
}

static double compute(compilation *c, const char *text)
{
    compile(c, text);
    const double no_arguments = 0.0;
    const rp_expression expression = {c->program.code, c->failed ? 0 : c->program.length};
    const double value = rp_evaluate(expression, &no_arguments);
    free(c->program.code);
    require_finite(c, value, text);
    return value;
}

static bool report(compilation *c)
{
    if (c->problem)
        rp_entry_fail(c->deck, c->entry, "%s", c->problem);
    if (c->failed)
        c->entry->faulty = c->entry->unreadable = true;
    free(c->problem);
    return !c->failed;
}

/* Reports a chain that is too long only once, though many of its links may lie past the limit. */
static void refuse_chain(rp_deck *deck, rp_entry *entry)
{
    if (!deck->chain_refused)
        rp_entry_fail(deck, entry, "the chain of constants that define one another passes the limit of %d",
                      RP_MAX_CONSTANT_CHAIN);
    deck->chain_refused = entry->faulty = entry->unreadable = true;
}

void rp_entry_evaluate(rp_deck *deck, rp_entry *entry, int depth)
{
    if (entry->evaluation != RP_UNEVALUATED || entry->unreadable)
        return;
    if (depth > RP_MAX_CONSTANT_CHAIN) {
        refuse_chain(deck, entry);
        return;
    }
    compilation c = {deck, entry, .sees_neighbours = true, .depth = depth};
    RP_SCOPED char *text = rp_items_join(&entry->items);
    entry->evaluation = RP_EVALUATING;
    entry->number = compute(&c, text);
    entry->evaluation = RP_EVALUATED;
    entry->chain = c.chain + 1;
    if (report(&c) && entry->chain > RP_MAX_CONSTANT_CHAIN)
        refuse_chain(deck, entry);
}

bool rp_entry_number(rp_deck *deck, rp_entry *entry, const char *text, double *number)
{
    compilation c = {deck, entry, .sees_neighbours = true};
    *number = compute(&c, text);
    return report(&c);
}

bool rp_entry_try_number(rp_deck *deck, rp_entry *entry, const char *text, double *number)
{
    compilation c = {deck, entry, .sees_neighbours = true};
    *number = compute(&c, text);
    if (!c.problem)
        return report(&c);
    free(c.problem);
    return false;
}

bool rp_entry_round(rp_deck *deck, rp_entry *entry, double number, int64_t *whole)
{
    /* This limit leaves room to add or subtract two whole numbers. */
    const double largest = 4e18;
    if (fabs(number) > largest)
        return rp_entry_fail(deck, entry, "%g is too large for a whole number", number);
    *whole = llround(number);
    return true;
}

bool rp_entry_step(rp_deck *deck, rp_entry *entry, const char *text, int64_t *step)
{
    compilation c = {.deck = deck, .entry = entry};
    const double number = compute(&c, text);
    return report(&c) && rp_entry_round(deck, entry, number, step);
}

bool rp_entry_function(rp_deck *deck, rp_entry *entry, const rp_key *key, rp_expression *function)
{
    const char *open = strchr(entry->name, '(');
    const char *named = open ? open + 1 : NULL;
    compilation c = {deck, entry, key->arguments ? key->arguments : named, .at_time_zero = key->at_time_zero};
    RP_SCOPED char *text = rp_items_join(&entry->items);
    compile(&c, text);
    if (!c.failed && c.program.length == 1)
        require_finite(&c, c.program.code[0].value, text);
    *function = (rp_expression){rp_deck_keep(deck, c.program.code), c.failed ? 0 : c.program.length};
    return report(&c);
}

static double look_up_predefined(void *text, const char *name)
{
    for (int i = 0; i < RP_LENGTH(predefined); i++)
        if (strcmp(predefined[i].name, name) == 0)
            return predefined[i].value;
    rp_die("the program's formula '%s' has the unknown name %s", (const char *)text, name);
}

rp_expression rp_deck_formula(rp_deck *deck, const char *arguments, const char *format, ...)
{
    RP_SCOPED char *text = NULL;
    va_list values;
    va_start(values, format);
    if (vasprintf(&text, format, values) < 0)
        rp_die("out of memory for a formula");
    va_end(values);
    rp_program program = {0};
    const char *problem =
        rp_compile(text, &(rp_scope){arguments, look_up_predefined, text, &deck->spelling_budget}, &program);
    if (problem)
        rp_die("the program's formula '%s' is faulty: %s", text, problem);
    return (rp_expression){rp_deck_keep(deck, program.code), program.length};
}
