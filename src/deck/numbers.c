/* numbers.c: names are evaluated when first used, and once.
 *
 * The parser never calls itself through a name. A first pass collects the names that are not evaluated yet,
 * and a second uses their values, so the depth of a chain of constants and that of brackets only add. */
#include "numbers.h"

#include "compile.h"
#include "rapidity/constants.h"
#include "spelling.h"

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
    bool sees_neighbours; /* the keys with the same prefix as the entry's */
    bool at_time_zero;
    int depth; /* of the names that wait for this one */

    rp_entry **pending;
    int64_t pending_count, pending_capacity;
    int chain;
    bool failed;
    char *problem; /* NULL if the failure is that of a name, which has its own error */
    rp_program program;
} job;

static void evaluate(rp_deck *deck, rp_entry *entry, int depth);

void rp_offer_constants(rp_deck *deck, const rp_entry *asking, rp_speller *speller)
{
    const size_t skipped = strlen(RP_CONSTANT_PREFIX);
    for (int64_t i = 0; i < deck->entries.count && deck->spelling_budget-- > 0; i++) {
        const rp_entry *other = deck->entries.items[i].object;
        if (other != asking && other->given && strncmp(other->name, RP_CONSTANT_PREFIX, skipped) == 0)
            rp_speller_offer(speller, other->name + skipped, strlen(other->name + skipped));
    }
}

static char *unknown_name(const job *j, const char *name)
{
    rp_speller speller = rp_speller_start(name, rp_usual_reach(name), &j->deck->spelling_budget);
    rp_offer_constants(j->deck, j->entry, &speller);
    for (int i = 0; i < RP_LENGTH(predefined); i++)
        rp_speller_offer_all(&speller, predefined[i].name);
    for (const char *argument = j->arguments; argument && *argument;) {
        const size_t length = strcspn(argument, ",)");
        rp_speller_offer(&speller, argument, length);
        argument += length + (argument[length] != '\0');
    }
    if (j->arguments && speller.length == 1)
        return rp_format("unknown name %s; the function's arguments are (%s", name, j->arguments);
    if (speller.nearest[0] && speller.distance < (int)speller.length)
        return rp_format("unknown name %s; did you mean %s?", name, speller.nearest);
    return rp_format("unknown name %s; define it as " RP_CONSTANT_PREFIX "%s", name, name);
}

/* WarpX's order: the key itself, the constant, the key beside the entry's. One that is being evaluated is
 * passed over, so that `max_step = max_step` finds the constant. */
static rp_entry *find_named(const job *j, const char *name, bool *circular)
{
    const char *dot = j->sees_neighbours ? strrchr(j->entry->name, '.') : NULL;
    const char *prefixes[3] = {"", RP_CONSTANT_PREFIX, j->entry->name};
    const size_t lengths[3] = {0, strlen(RP_CONSTANT_PREFIX), dot ? (size_t)(dot + 1 - j->entry->name) : 0};
    for (int i = 0; i < 3; i++) {
        char key[2 * RP_MAX_NAME_LENGTH + 2];
        snprintf(key, sizeof key, "%.*s%s", (int)lengths[i], prefixes[i], name);
        rp_entry *entry = rp_index_find(&j->deck->entries, key, strlen(key));
        if (!entry || (!entry->given && !entry->unreadable))
            continue;
        if (entry != j->entry && entry->evaluation != RP_EVALUATING)
            return entry;
        *circular = *circular || i < 2;
    }
    return NULL;
}

static double value_of_entry(job *j, rp_entry *entry)
{
    entry->named = true;
    if (entry->unreadable) {
        j->failed = true;
    } else if (entry->evaluation == RP_UNEVALUATED) {
        j->pending = rp_reserve(j->pending, &j->pending_capacity, j->pending_count + 1, sizeof(rp_entry *));
        j->pending[j->pending_count++] = entry;
    }
    j->chain = (int)rp_max(j->chain, entry->chain);
    return entry->number;
}

static double look_up(void *context, const char *name)
{
    job *j = context;
    if (j->at_time_zero && strcmp(name, "t") == 0)
        return 0.0;
    bool circular = false;
    rp_entry *entry = find_named(j, name, &circular);
    if (entry)
        return value_of_entry(j, entry);
    for (int i = 0; i < RP_LENGTH(predefined) && !circular; i++)
        if (strcmp(predefined[i].name, name) == 0)
            return predefined[i].value;
    j->failed = true;
    if (!j->problem && circular)
        j->problem = rp_format("circular definition: %s depends on itself", name);
    else if (!j->problem && !j->deck->incomplete)
        j->problem = unknown_name(j, name);
    return 0.0;
}

static void compile_once(job *j, const char *text)
{
    const rp_scope scope = {j->arguments, look_up, j, &j->deck->spelling_budget};
    char *problem = rp_compile(text, &scope, &j->program);
    if (problem) {
        free(j->problem);
        j->problem = problem;
        j->failed = true;
    }
}

static void compile(job *j, const char *text)
{
    compile_once(j, text);
    if (j->pending_count > 0 && !j->failed) {
        for (int64_t i = 0; i < j->pending_count; i++)
            evaluate(j->deck, j->pending[i], j->depth + 1);
        compile_once(j, text);
    }
    free(j->pending);
}

static void require_finite(job *j, double value, const char *text)
{
    if (isfinite(value))
        return;
    j->failed = true;
    j->problem = rp_format("'%.60s' is %s", text, isnan(value) ? "not a number" : "infinite");
}

static double compute(job *j, const char *text)
{
    compile(j, text);
    const double no_arguments = 0.0;
    const rp_expression expression = {j->program.code, j->failed ? 0 : j->program.length};
    const double value = rp_evaluate(expression, &no_arguments);
    free(j->program.code);
    require_finite(j, value, text);
    return value;
}

static bool conclude(job *j)
{
    if (j->problem)
        rp_entry_fail(j->deck, j->entry, "%s", j->problem);
    if (j->failed)
        j->entry->faulty = j->entry->unreadable = true;
    free(j->problem);
    return !j->failed;
}

/* A long chain has many links past the limit, but one cause. */
static void refuse_chain(rp_deck *deck, rp_entry *entry)
{
    if (!deck->chain_refused)
        rp_entry_fail(deck, entry, "the chain of constants that define one another passes the limit of %d",
                      RP_MAX_CONSTANT_CHAIN);
    deck->chain_refused = entry->faulty = entry->unreadable = true;
}

static void evaluate(rp_deck *deck, rp_entry *entry, int depth)
{
    if (entry->evaluation != RP_UNEVALUATED || entry->unreadable)
        return;
    if (depth > RP_MAX_CONSTANT_CHAIN) {
        refuse_chain(deck, entry);
        return;
    }
    job j = {deck, entry, .sees_neighbours = true, .depth = depth};
    char *text = rp_items_join(&entry->items);
    entry->evaluation = RP_EVALUATING;
    entry->number = compute(&j, text);
    entry->evaluation = RP_EVALUATED;
    entry->chain = j.chain + 1;
    free(text);
    if (conclude(&j) && entry->chain > RP_MAX_CONSTANT_CHAIN)
        refuse_chain(deck, entry);
}

void rp_entry_evaluate(rp_deck *deck, rp_entry *entry)
{
    evaluate(deck, entry, 1);
}

bool rp_entry_number(rp_deck *deck, rp_entry *entry, const char *text, double *number)
{
    job j = {deck, entry, .sees_neighbours = true};
    *number = compute(&j, text);
    return conclude(&j);
}

bool rp_entry_try_number(rp_deck *deck, rp_entry *entry, const char *text, double *number)
{
    job j = {deck, entry, .sees_neighbours = true};
    *number = compute(&j, text);
    if (!j.problem)
        return conclude(&j);
    free(j.problem);
    return false;
}

bool rp_entry_round(rp_deck *deck, rp_entry *entry, double number, int64_t *whole)
{
    /* This leaves room to add or subtract two of them. */
    const double largest = 4e18;
    if (fabs(number) > largest)
        return rp_entry_fail(deck, entry, "%g is too large for a whole number", number);
    *whole = llround(number);
    return true;
}

bool rp_entry_step(rp_deck *deck, rp_entry *entry, const char *text, int64_t *step)
{
    job j = {.deck = deck, .entry = entry};
    const double number = compute(&j, text);
    return conclude(&j) && rp_entry_round(deck, entry, number, step);
}

bool rp_entry_function(rp_deck *deck, rp_entry *entry, const rp_key *key, rp_expression *function)
{
    const char *open = strchr(entry->name, '(');
    const char *named = open ? open + 1 : NULL;
    job j = {deck, entry, key->arguments ? key->arguments : named, .at_time_zero = key->at_time_zero};
    char *text = rp_items_join(&entry->items);
    compile(&j, text);
    if (!j.failed && j.program.length == 1)
        require_finite(&j, j.program.code[0].value, text);
    free(text);
    *function = (rp_expression){rp_deck_keep(deck, j.program.code), j.failed ? 0 : j.program.length};
    return conclude(&j);
}
