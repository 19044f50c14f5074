/* deck.h: a WarpX deck, and the declared keys through which modules read it.
 *
 * Reading never stops at an error. The deck collects them all, and a reader that fails returns the key's
 * default, or zero, so that the caller can go on. The deck owns every string, list and expression that a
 * reader returns, and must outlive their users. */
#pragma once
#include "rapidity/math/expression.h"
#include "rapidity/pool.h"

#include <stdio.h>

typedef struct rp_deck rp_deck;

/* Input past these limits is refused. Below them, time and memory grow linearly with the deck. */
enum {
    RP_MAX_DECK_BYTES = 16 << 20, /* with all includes and overrides */
    RP_MAX_DECK_KEYS = 100000,
    RP_MAX_NAME_LENGTH = 255, /* of a key, or of a name in an expression */
    RP_MAX_NAMES = 1000,      /* in a list of names */
    RP_MAX_INCLUDES = 1000,
    RP_MAX_INCLUDE_DEPTH = 16,
    RP_MAX_NESTING = 200, /* of brackets, calls, signs and powers in an expression */
    RP_MAX_LOCALS = 256,  /* in an expression */
    RP_MAX_CONSTANT_CHAIN = 500,
};

typedef enum {
    RP_KEY_REAL,
    RP_KEY_INTEGER,
    RP_KEY_SWITCH,
    RP_KEY_CHOICE,
    RP_KEY_TEXT,
    RP_KEY_REALS,
    RP_KEY_INTEGERS,
    RP_KEY_CHOICES,
    RP_KEY_NAMES,
    RP_KEY_FUNCTION, /* a function of the arguments that the key's name lists */
    RP_KEY_INTERVALS,
} rp_key_type;

/* The numbers that a key allows; all finite ones if it is left zeroed. */
typedef struct {
    enum { RP_RANGE_ANY, RP_RANGE_ABOVE, RP_RANGE_FROM, RP_RANGE_BETWEEN } kind;
    double least, most;
} rp_range;

/* clang-format off */
#define RP_POSITIVE {RP_RANGE_ABOVE, 0.0, 0.0}
#define RP_AT_LEAST(least) {RP_RANGE_FROM, (least), 0.0}
#define RP_BETWEEN(least, most) {RP_RANGE_BETWEEN, (least), (most)}
/* clang-format on */

typedef struct {
    const char *name; /* "amr.n_cell", or "<species>.density" with the part in <> supplied by the reader */
    rp_key_type type;
    const char *unit;          /* NULL for none */
    const char *default_value; /* the default, as deck text; NULL if there is none */
    const char *help;          /* one line */
    const char *choices;       /* for choices: the values in the order of their enum, as "a b|synonym c" */
    const char *unsupported;   /* for choices: WarpX's other values, which are refused as not implemented */
    rp_range range;
    /* A prefix that no list names, but that has this key, is left out on purpose and is no misspelling. */
    bool defines_prefix;
    bool at_time_zero;     /* for a function: it may also name t, which is 0 */
    const char *arguments; /* for a function: its arguments, if they are not those in its name */
    bool may_change;       /* A restart may change the key. Any other key must keep the checkpoint's value. */
    /* The key says how the work is done or how long it goes on, and changes no result. */
    bool is_procedural;
    bool may_be_retuned; /* The key is fixed, but a restart may change it to rescue the run. */
    /* The key acts only on derived outputs, so that a change needs no further step. */
    bool is_postprocessing;
    /* The defaults under rapidity.defaults = safe and warpx, for a key of numbers or choices; see
     * rp_deck_choose_default. NULL stands for `default_value`, which must give the behaviour from before the
     * key or its safe default existed. */
    const char *safe_default, *warpx_default;
    const char *reason; /* completes "the default is not WarpX's, because ..." */
} rp_key;

/* Keys of WarpX that no module reads: those of a feature that is not implemented, or hints to AMReX. Each
 * string lists patterns, separated by spaces, or is NULL. In a pattern, {a|b} stands for each alternative,
 * and a final * for any ending. KEY=a,b names the values that are accepted. */
typedef struct {
    const char *name;
    const char *switches; /* refused, unless they have one of the named values or an empty one */
    const char *numbers;  /* idle; must hold numbers, or a function or intervals if the name says so */
    const char *words;    /* idle; must have one of the named values, if there are any */
} rp_feature;

typedef struct {
    const char *title; /* a heading of the reference page; NULL to continue the table before */
    const rp_key *keys;
    int count;
    const rp_feature *features;
    int feature_count;
    const char *other_prefix;       /* a synonym of each key's first part, or NULL */
    bool may_change, is_procedural; /* as if each of its keys said so */
} rp_key_table;

/* clang-format off */
#define RP_KEY_TABLE(heading, array) {.title = (heading), .keys = (array), .count = RP_LENGTH(array)}
/* Output never changes the simulation, so a restart may change its keys. */
#define RP_OUTPUT_KEY_TABLE(heading, array) \
    {.title = (heading), .keys = (array), .count = RP_LENGTH(array), .may_change = true}
/* clang-format on */

/* Steps as WarpX writes them: a union of start:stop:period. */
typedef struct {
    int count;
    const struct rp_slice {
        int64_t start, stop, period;
    } * slices;
} rp_intervals;

bool rp_intervals_contain(const rp_intervals *intervals, int64_t step);
/* Returns how many of the steps 0 to `steps` the intervals contain. If `at_end`, the last step counts in any
 * case. */
double rp_intervals_count(const rp_intervals *intervals, bool at_end, int64_t steps);

/* Reads the file, then the key=value overrides of the variable RAPIDITY_OPTIONS, then the given ones. Never
 * NULL: a file that cannot be read is a deck error. Unless it is NULL, `text` stands in for the file; `path`
 * still names the deck in messages, and locates its includes. */
rp_deck *rp_deck_read(const char *path, const char *text, int override_count, const char *const overrides[]);
void rp_deck_destroy(rp_deck *deck); /* accepts NULL */

/* `prefix` is the name of a species, laser, diagnostic or the like. It replaces the <...> in the key's name,
 * and is NULL if the name has none. A key that is not given and has no default is an error, so ask
 * rp_deck_has first if the key is optional. */
bool rp_deck_has(rp_deck *deck, const rp_key *key, const char *prefix);
double rp_deck_real(rp_deck *deck, const rp_key *key, const char *prefix);
int64_t rp_deck_integer(rp_deck *deck, const rp_key *key, const char *prefix);
bool rp_deck_switch(rp_deck *deck, const rp_key *key, const char *prefix);
int rp_deck_choice(rp_deck *deck, const rp_key *key, const char *prefix);
const char *rp_deck_text(rp_deck *deck, const rp_key *key, const char *prefix);
rp_expression rp_deck_function(rp_deck *deck, const rp_key *key, const char *prefix);
rp_intervals rp_deck_intervals(rp_deck *deck, const rp_key *key, const char *prefix);

/* Compiles a formula of the program's own, in a deck's syntax. `arguments` are such as "x,y,z". It may name
 * the predefined constants, but none of the deck's. Print numbers into it with %.17g. A faulty one ends the
 * run. */
RP_PRINTF(3) rp_expression rp_deck_formula(rp_deck *deck, const char *arguments, const char *format, ...);

/* Lists of any length. */
double *rp_deck_list(rp_deck *deck, const rp_key *key, const char *prefix, int *count);
const char *const *rp_deck_names(rp_deck *deck, const rp_key *key, const char *prefix, int *count);

/* These read lists of `count` values; a default of one value serves for all. As in WarpX, further values are
 * ignored, here with a note. On failure they return false and leave `values` alone. A count of 0 only checks
 * the list's form. */
bool rp_deck_reals(rp_deck *deck, const rp_key *key, const char *prefix, int count, double *values);
bool rp_deck_integers(rp_deck *deck, const rp_key *key, const char *prefix, int count, int64_t *values);
bool rp_deck_choices(rp_deck *deck, const rp_key *key, const char *prefix, int count, int *values);

/* Returns the first index of a name in a list, or -1. */
int rp_index_of_name(const char *name, int count, const char *const *names);
/* Returns a choice, or -1 if the key has an error. */
int rp_read_choice(rp_deck *deck, const rp_key *key, const char *prefix);
/* Reads an optional number, and returns `otherwise` if the deck does not set it. */
double rp_read_real_or(rp_deck *deck, const rp_key *key, const char *prefix, double otherwise);
/* Reads a switch whose default, `otherwise`, depends on other keys. */
bool rp_read_switch_or(rp_deck *deck, const rp_key *key, bool otherwise);
/* Reads an optional list of names without repeats, and registers each as a prefix of `kind`. The names may
 * have letters, digits and the characters in `marks`. */
const char **rp_read_prefixes(rp_deck *deck, const rp_key *key, const char *kind, const char *marks,
                              int *count);
/* Like rp_read_prefixes, for a key that has a `prefix` itself. `kind` is NULL if the names have no keys of
 * their own. */
const char **rp_read_names(rp_deck *deck, const rp_key *key, const char *prefix, const char *kind,
                           const char *marks, int *count);

/* The keys rapidity.defaults and rapidity.health. */
extern const rp_key_table rp_defaults_keys;

/* Call this before reading a key that has a safe_default or a warpx_default, and only where the difference
 * acts on the run; otherwise the key keeps its `default_value`. Unless the deck sets the key, its default
 * becomes the one that rapidity.defaults selects or, at a restart, the checkpoint's. The log lists that
 * default if it is not WarpX's. For a key without a default_value, rp_deck_has is then true if a default was
 * chosen. */
void rp_deck_choose_default(rp_deck *deck, const rp_key *key, const char *prefix);
bool rp_read_safe_switch(rp_deck *deck, const rp_key *key, const char *prefix); /* does that, then reads */

/* Whether rapidity.health is `stop`, so that a run that is sure to be wrong is refused or stopped. */
bool rp_deck_guards_health(rp_deck *deck);

/* Reports that the deck is certain to give a wrong result, in whole sentences with the cause and the cure.
 * The caller goes on reading as if nothing were wrong. rp_deck_judge_hazards turns all reports so far into
 * errors, or with rapidity.health = warn into notes. */
RP_PRINTF(4)
void rp_deck_hazard(rp_deck *deck, const rp_key *key, const char *prefix, const char *format, ...);
void rp_deck_judge_hazards(rp_deck *deck);

/* Whether the deck sets a key that no module has read so far. */
bool rp_deck_is_unread(rp_deck *deck, const rp_key *key, const char *prefix);
/* False if the key has an error. Checks that rest on its value should then be skipped. */
bool rp_deck_is_valid(rp_deck *deck, const rp_key *key, const char *prefix);
/* Returns "FILE:LINE: KEY", for errors that show only after the deck has been read. */
const char *rp_deck_where(rp_deck *deck, const rp_key *key, const char *prefix);
/* Hands an allocation to the deck, which frees it when it is destroyed. Returns it. */
void *rp_deck_keep(rp_deck *deck, void *memory);
void *rp_deck_array(rp_deck *deck, int64_t count, size_t size); /* zeroed, and owned by the deck */

/* Records that a list names `prefix` as a `kind`, such as "<species>". The keys of unlisted prefixes are
 * idle. */
void rp_deck_register_prefix(rp_deck *deck, const char *kind, const char *prefix);
/* Suppresses errors about the unread keys of a prefix that has been refused as a whole. */
void rp_deck_ignore_prefix(rp_deck *deck, const char *prefix);

/* Adds an error, which names the key and the place where it was set. Returns false. */
RP_PRINTF(4)
bool rp_deck_refuse(rp_deck *deck, const rp_key *key, const char *prefix, const char *format, ...);

/* Adds the error that a `word` of the key's value is not a `noun`, and suggests the nearest of the `valid`
 * words. */
void rp_deck_refuse_word(rp_deck *deck, const rp_key *key, const char *prefix, const char *word,
                         const char *noun, int count, const char *const *valid);
/* Adds a remark for the log. */
RP_PRINTF(2) void rp_deck_note(rp_deck *deck, const char *format, ...);

/* After all modules have read their keys: judges those that nobody read. `tables` ends with NULL. */
void rp_deck_check_unread(rp_deck *deck, const rp_key_table *const tables[]);

int rp_deck_error_count(const rp_deck *deck);
char *rp_deck_errors(const rp_deck *deck); /* a line for each; release the text with free */
void rp_deck_print_errors(const rp_deck *deck, FILE *stream);
/* Prints the overrides from the environment, the defaults that are not WarpX's, the notes, and the keys that
 * were accepted but have no effect. */
void rp_deck_print_notes(const rp_deck *deck, FILE *stream);

/* Prints the key reference, in Markdown. `tables` ends with NULL. */
void rp_keys_print(const rp_key_table *const tables[], FILE *stream);
