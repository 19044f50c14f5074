/* batch.c: reading the keys for restarts, checkpoints, signals and shared files. */
#include "job.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    RESTART,
    WRITE_ON_RESTART,
    KEEP,
    PAUSE,
    COST,
    WALL_LIMIT,
    BREAK_SIGNALS,
    CHECKPOINT_SIGNALS,
    HINTS,
    ALIGNMENT,
    TIMEOUT,
    MEMORY_CHECK
};

static const rp_key keys[] = {
    [RESTART] = {"amr.restart", RP_KEY_TEXT,
                 .help = "The checkpoint to start from, such as `diags/chk000050`."},
    [WRITE_ON_RESTART] = {"warpx.write_diagnostics_on_restart", RP_KEY_SWITCH, .default_value = "0",
                          .help = "Also write the output that is due at the checkpoint's own step."},
    [KEEP] = {"rapidity.keep_checkpoints", RP_KEY_INTEGER, .default_value = "0", .range = RP_AT_LEAST(0),
              .help = "Keep only this many of the newest checkpoints of each series; 0 keeps all."},
    [PAUSE] = {"rapidity.checkpoint_wall_interval", RP_KEY_REAL, "s", .range = RP_POSITIVE,
               .help = "Write a checkpoint whenever this much wall time has passed since the last."},
    [COST] = {"rapidity.checkpoint_cost", RP_KEY_REAL, .default_value = "0.01", .range = RP_AT_LEAST(0),
              .help = "The share of the run's time that automatic checkpoints may take; 0 writes none. It is "
                      "unused with `rapidity.checkpoint_wall_interval`."},
    [WALL_LIMIT] = {"rapidity.max_wall_time", RP_KEY_REAL, "s", .range = RP_POSITIVE,
                    .help = "Write a checkpoint and stop, so as to exit within this time of the start."},
    [BREAK_SIGNALS] = {"warpx.break_signals", RP_KEY_NAMES,
                       .help = "Signals, by name or number, that give a checkpoint and a stop, beside `USR1` "
                               "and `TERM`."},
    [CHECKPOINT_SIGNALS] =
        {"warpx.checkpoint_signals", RP_KEY_NAMES,
         .help = "Signals that give a checkpoint and no stop; `USR1` and `TERM` may be among them."},
    [HINTS] = {"rapidity.mpi_io_hints", RP_KEY_NAMES,
               .help = "MPI-IO's hints for dumps and checkpoints, such as `striping_factor:16 cb_nodes:4`."},
    [ALIGNMENT] = {"rapidity.file_alignment", RP_KEY_INTEGER, "B", .default_value = "0",
                   .range = RP_BETWEEN(0, 1 << 30),
                   .help = "Large datasets start at multiples of this, such as the file system's stripe."},
    [TIMEOUT] = {"rapidity.file_timeout", RP_KEY_INTEGER, "s", .default_value = "1800",
                 .range = RP_AT_LEAST(0),
                 .help = "The run fails if one collective call of MPI-IO takes longer; 0 waits for ever."},
    [MEMORY_CHECK] = {"rapidity.memory_check", RP_KEY_CHOICE, .default_value = "bound",
                      .choices = "bound estimate off",
                      .help = "What must fit in memory for a run to start: the least that it can need, the "
                              "estimate that `--check` prints, or nothing."},
};

const rp_key_table rp_batch_keys = {.title = "Restarts and batch jobs",
                                    .keys = keys,
                                    .count = RP_LENGTH(keys),
                                    .may_change = true,
                                    .is_procedural = true};

/* The signals that a process can catch, and that report no fault of its own. */
/* clang-format off */
#define SIGNALS(X) \
    X(HUP) X(INT) X(QUIT) X(ABRT) X(IOT) X(USR1) X(USR2) X(PIPE) X(ALRM) X(TERM) X(CHLD) X(CONT) X(TSTP) \
    X(TTIN) X(TTOU) X(URG) X(XCPU) X(XFSZ) X(VTALRM) X(PROF) X(WINCH) X(IO) X(POLL) X(PWR)
/* clang-format on */
#define SIGNAL_NAME(name) #name,
#define SIGNAL_NUMBER(name) SIG##name,
static const char *const signal_names[] = {SIGNALS(SIGNAL_NAME)};
static const int signal_numbers[] = {SIGNALS(SIGNAL_NUMBER)};

const char *rp_signal_name(int number)
{
    for (int i = 0; i < RP_LENGTH(signal_numbers); i++)
        if (signal_numbers[i] == number)
            return signal_names[i];
    return NULL;
}

/* Returns 0 if the word is neither the name nor the number of one of those signals. */
static int signal_number(const char *word)
{
    char *end = NULL;
    const long number = strtol(word, &end, 10);
    const char *name = strncasecmp(word, "SIG", 3) == 0 ? word + 3 : word;
    for (int i = 0; i < RP_LENGTH(signal_numbers); i++)
        if (*end == '\0' ? number == signal_numbers[i] : strcasecmp(name, signal_names[i]) == 0)
            return signal_numbers[i];
    return 0;
}

static uint64_t read_signals(rp_deck *deck, const rp_key *key)
{
    int count = 0;
    const char *const *words = rp_deck_has(deck, key, NULL) ? rp_deck_names(deck, key, NULL, &count) : NULL;
    uint64_t set = 0;
    for (int i = 0; i < count; i++) {
        const int number = signal_number(words[i]);
        if (number)
            set |= UINT64_C(1) << number;
        else
            rp_deck_refuse_word(deck, key, NULL, words[i], "a signal that can be caught",
                                RP_LENGTH(signal_names), signal_names);
    }
    return set;
}

static rp_file_tuning read_tuning(rp_deck *deck)
{
    enum { LONGEST_NAME = 35, LONGEST_VALUE = 255 }; /* Open MPI's limits; others allow more */
    rp_file_tuning tuning = {.alignment = rp_deck_integer(deck, &keys[ALIGNMENT], NULL)};
    tuning.timeout = rp_deck_integer(deck, &keys[TIMEOUT], NULL);
    if (rp_deck_has(deck, &keys[HINTS], NULL))
        tuning.hints = rp_deck_names(deck, &keys[HINTS], NULL, &tuning.hint_count);
    for (int i = 0; i < tuning.hint_count; i++) {
        const char *hint = tuning.hints[i], *colon = strchr(hint, ':');
        if (!colon || !isalpha((unsigned char)*hint) || colon - hint > LONGEST_NAME || !colon[1] ||
            strlen(colon + 1) > LONGEST_VALUE)
            rp_deck_refuse(deck, &keys[HINTS], NULL,
                           "'%.60s' is not NAME:VALUE, with at most %d and %d characters", hint, LONGEST_NAME,
                           LONGEST_VALUE);
    }
    return tuning;
}

static const char *read_restart(rp_deck *deck)
{
    const char *text =
        rp_deck_has(deck, &keys[RESTART], NULL) ? rp_deck_text(deck, &keys[RESTART], NULL) : "";
    size_t length = strlen(text);
    while (length > 1 && text[length - 1] == '/')
        length--;
    return length > 0 ? rp_deck_keep(deck, rp_format("%.*s", (int)length, text)) : NULL;
}

rp_batch_config rp_batch_read(rp_deck *deck)
{
    rp_batch_config read = {.restart = read_restart(deck)};
    read.writes_on_restart = rp_deck_switch(deck, &keys[WRITE_ON_RESTART], NULL);
    read.kept_checkpoints = rp_deck_integer(deck, &keys[KEEP], NULL);
    read.checkpoint_pause = rp_read_real_or(deck, &keys[PAUSE], NULL, INFINITY);
    read.checkpoint_cost = isinf(read.checkpoint_pause) ? rp_deck_real(deck, &keys[COST], NULL) : 0.0;
    read.memory_check = (rp_memory_check)rp_deck_choice(deck, &keys[MEMORY_CHECK], NULL);
    read.wall_limit = rp_read_real_or(deck, &keys[WALL_LIMIT], NULL, INFINITY);
    read.checkpoint_signals = read_signals(deck, &keys[CHECKPOINT_SIGNALS]);
    const uint64_t usual = UINT64_C(1) << SIGUSR1 | UINT64_C(1) << SIGTERM;
    read.stop_signals = read_signals(deck, &keys[BREAK_SIGNALS]) | (usual & ~read.checkpoint_signals);
    read.files = read_tuning(deck);
    return read;
}
