/* batch.h: the keys of a batch job: restarts, checkpoints, stops and shared files. */
#pragma once
#include "rapidity/comm.h"
#include "rapidity/deck.h"
#include "rapidity/forecast.h"

typedef struct {
    const char *restart; /* a checkpoint's path, or NULL */
    bool writes_on_restart;
    int64_t kept_checkpoints;            /* of each series; 0 for all */
    double checkpoint_pause, wall_limit; /* s, or INFINITY */
    double checkpoint_cost;              /* the share of the time for automatic checkpoints; 0 for none */
    uint64_t stop_signals, checkpoint_signals; /* bit n is set for the signal n */
    rp_file_tuning files;
    rp_memory_check memory_check;
} rp_batch_config;

extern const rp_key_table rp_batch_keys;

/* The deck owns what the result points to. */
rp_batch_config rp_batch_read(rp_deck *deck);

/* Returns a name such as "USR1", or NULL. */
const char *rp_signal_name(int number);
