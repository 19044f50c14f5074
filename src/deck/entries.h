/* entries.h: the inside of a deck, which the files of this folder share. */
#pragma once
#include "index.h"
#include "rapidity/settings.h"
#include "rapidity/text.h"
#include "spelling.h"

#define RP_CONSTANT_PREFIX "my_constants."
#define RP_OPTIONS_VARIABLE "RAPIDITY_OPTIONS"

/* Errors beyond this number are counted, but not kept. */
enum { RP_MAX_LISTED_ERRORS = 100 };

typedef struct {
    const char *file; /* NULL on the command line */
    int line;         /* 0 where the text has no lines */
    int64_t order;    /* its rank among all assignments; 0 for the deck as a whole */
} rp_deck_location;

/* The values of an assignment, one after another, each with its terminator. Release `text` with free. */
typedef struct {
    char *text;
    int64_t size, capacity;
    int count;
} rp_items;

/* A key that the deck sets, or one that it leaves out and that has an error. */
typedef struct {
    char *name;
    rp_deck_location location;
    rp_items items;
    bool given;
    bool read;       /* a module has read it */
    bool named;      /* an expression names it */
    bool faulty;     /* it has an error */
    bool unreadable; /* the error leaves it without a value, so it gets no further errors */
    bool misspelt;   /* it is left out, and a misspelt key's error already points to it */
    bool idle;
    struct rp_reading *reading; /* what a module got for it, or NULL */
    /* These are set by rp_deck_choose_default, if the deck leaves the key out. */
    const rp_key *choosing_key;
    const char *chosen_default; /* may be NULL */
    /* The entry's value where an expression names it. */
    enum { RP_UNEVALUATED, RP_EVALUATING, RP_EVALUATED } evaluation;
    double number;
    int chain; /* the length of the longest chain of names on which the value rests */
} rp_entry;

/* The first part of a key, if a list names it. */
typedef struct {
    char *name;
    char kinds[64]; /* such as "<species><diag>" */
    bool is_ignored;
} rp_prefix;

typedef struct {
    char *text;
    const rp_entry *entry; /* or NULL */
    int64_t order;
} rp_message;

typedef struct rp_hazard {
    struct rp_hazard *next;
    rp_entry *entry;
    const char *text;
} rp_hazard;

/* A line of a run's settings; see rp_deck_settings. */
typedef struct {
    bool is_fixed, is_set;
    const char *key, *value;
} rp_setting;

struct rp_deck {
    const char *path;
    const char *options; /* the text of RAPIDITY_OPTIONS, or NULL */
    rp_index entries, prefixes;
    bool incomplete; /* some text was not read, so whatever is missing may be in there */
    bool chain_refused;
    int64_t spelling_budget;

    rp_message errors[RP_MAX_LISTED_ERRORS]; /* in the deck's order */
    int listed_errors, unlisted_errors, note_count;
    rp_text notes, departures; /* lines for the log; departures are the defaults that are not WarpX's */
    rp_hazard *hazards;        /* not yet judged */
    rp_input_name *inputs;
    int input_count;
    bool is_restarted;
    const char *first_lists; /* NULL, or lines for the settings; see rp_deck_first_list */
    rp_index saved_settings; /* of the checkpoint, by key */
    rp_pool pool;
};

void rp_items_append(rp_items *items, const char *text, size_t length); /* appends to the last item */
void rp_items_finish(rp_items *items);                                  /* ends the last item */
const char *rp_item_after(const char *item);
char *rp_items_join(const rp_items *items); /* with spaces; free it */

/* Returns the entry of a key that the deck sets, or NULL. */
rp_entry *rp_deck_find(const rp_deck *deck, const char *name);
/* These return the entry of any key, and create it if need be. */
rp_entry *rp_deck_entry(rp_deck *deck, const char *name);
rp_entry *rp_deck_entry_of(rp_deck *deck, const rp_key *key, const char *prefix);

/* Lets the modules read the deck again, as if for the first time. What they have got from it stays valid. */
void rp_deck_forget_readings(rp_deck *deck);
bool rp_deck_follows_warpx(rp_deck *deck);
/* Returns the default that rp_deck_choose_default takes for a key; it may be NULL. */
const char *rp_default_to_choose(rp_deck *deck, const rp_key *key, const char *name);

RP_PRINTF(3) void rp_deck_fail_at(rp_deck *deck, rp_deck_location location, const char *format, ...);
/* Adds an error that leaves the entry without a value, unless it has such an error already. Returns false. */
RP_PRINTF(3) bool rp_entry_fail(rp_deck *deck, rp_entry *entry, const char *format, ...);

/* ---- text_file.c and scanner.c: loading a deck's file as clean text, and the words of that text. ---- */

typedef struct {
    char *text;    /* with \n alone between lines; NULL on failure; free it */
    size_t bytes;  /* the bytes read; more than the limit if the file is too long */
    char *problem; /* the cause of a failure, but NULL for a file that is too long; free it */
} rp_text_file;

rp_text_file rp_text_file_load(const char *path, size_t limit);
/* Treats a string as if it were a file's contents. */
rp_text_file rp_text_file_of(const char *text, size_t limit);

typedef struct {
    const char *at;
    int line;
} rp_scanner;

/* Skips spaces, comments and continued line ends, and returns the next character: '\n' or 0 at an end. */
char rp_scan_blanks(rp_scanner *scanner);
void rp_scan_past_line(rp_scanner *scanner);
/* True at the = of an assignment, which is not that of a comparison. */
bool rp_scanner_at_equals(const rp_scanner *scanner);

/* Adds the next word, quoted text or [array] to `items`. Returns NULL, or the name of a quote or bracket that
 * is never closed. */
const char *rp_scan_value(rp_scanner *scanner, rp_items *items);

/* ---- numbers.c: expressions in a deck's values, and the names that they use. ---- */

/* A function that returns false has left the entry unreadable. The error belongs to that entry, or to one
 * that it names. */

/* Evaluates the text, which must give a finite number. */
bool rp_entry_number(rp_deck *deck, rp_entry *entry, const char *text, double *number);
/* Like rp_entry_number, but an error in the text itself is not recorded. */
bool rp_entry_try_number(rp_deck *deck, rp_entry *entry, const char *text, double *number);
/* Evaluates a step in a list of intervals. Its text cannot name the keys that share the entry's prefix. */
bool rp_entry_step(rp_deck *deck, rp_entry *entry, const char *text, int64_t *step);
/* Rounds to the nearest whole number. */
bool rp_entry_round(rp_deck *deck, rp_entry *entry, double number, int64_t *whole);

/* Compiles the entry's whole value as a function of the key's arguments. The deck owns the code. */
bool rp_entry_function(rp_deck *deck, rp_entry *entry, const rp_key *key, rp_expression *function);
/* Evaluates the entry as other expressions see it, unless that is done. `depth` is its place in a chain of
 * names, from 1. */
void rp_entry_evaluate(rp_deck *deck, rp_entry *entry, int depth);
/* Offers the names of the deck's constants to the speller, except that of the entry that asks. */
void rp_offer_constants(rp_deck *deck, const rp_entry *asking, rp_speller *speller);

/* ---- values.c, intervals.c and readers.c: an entry's value, read as a key's type. ---- */

/* The deck owns what it points to. */
typedef struct {
    int count;
    double *numbers;    /* also integers, switches and the indices of choices */
    const char **words; /* names, or the one text */
    rp_expression function;
    rp_intervals intervals;
} rp_deck_value;

typedef struct rp_reading {
    /* The address of the rp_key through which the entry was first read. Only compare it: that key may have
     * been a temporary. */
    const void *address;
    rp_key_type type;
    const char *choices;
    rp_deck_value value;
} rp_reading;

/* Each returns false if the entry is unreadable, now or from before. An idle entry may choose what is not
 * implemented. */
bool rp_entry_parse(rp_deck *deck, rp_entry *entry, const rp_key *key, rp_deck_value *value);
bool rp_entry_intervals(rp_deck *deck, rp_entry *entry, rp_intervals *intervals);

/* Returns the value of `text` as the default of the key that is called `name`. */
rp_deck_value rp_default_value(rp_deck *deck, const rp_key *key, const char *name, const char *text);

/* Returns 1 or 0 for the words that WarpX takes for true and false, or else -1. */
int rp_truth_of(const char *word);
/* Returns a text such as "from 1 to 4", which is empty if any number will do. Release it with free. */
char *rp_range_text(rp_range range);
/* Returns the choices with commas between them, and `quote` around each. Release the text with free. */
char *rp_choices_text(const char *choices, const char *quote);
