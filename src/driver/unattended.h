/* unattended.h: the keys for restarts, stops and files. */
#pragma once
#include "rapidity/comm.h"
#include "rapidity/deck.h"
#include "rapidity/forecast.h"

typedef struct {
    const char *restart; /* a checkpoint's path, or NULL */
    bool writes_on_restart;
    int64_t kept_checkpoints;              /* of each series; 0 for all */
    double checkpoint_pause, wall_limit;   /* s, or INFINITY */
    double checkpoint_cost;                /* of the automatic ones, as a share of the time; 0 for none */
    uint64_t stop_signals, saving_signals; /* a bit for each number */
    rp_file_tuning files;
    rp_memory_check memory_check;
} rp_unattended;

extern const rp_key_table rp_unattended_keys;

/* The deck owns what the result points to. */
rp_unattended rp_unattended_read(rp_deck *deck);

/* Such as "USR1", or NULL. */
const char *rp_signal_name(int number);
