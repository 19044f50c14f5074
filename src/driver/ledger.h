/* ledger.h: how far each output had come at a checkpoint. Nothing here is collective.
 *
 * A ledger has a line for each output: whether it was written at that step, a table's length and the checksum
 * of its end, and the path. */
#pragma once
#include "rapidity/mode.h"

/* Also syncs the tables, and the dumps after the step `synced`: a checkpoint must not outlast a power cut
 * that the output before it does not. Release the result with free. */
char *rp_ledger_draw_up(const rp_plan *plan, int64_t step, double time, int64_t synced, rp_error *error);

typedef struct {
    bool was_written; /* at the checkpoint's step */
    int64_t bytes;    /* that a table had then */
    bool is_intact;   /* the table on disk still starts with them */
} rp_ledger_entry;

/* All zero for an output that the ledger lacks. */
rp_ledger_entry rp_ledger_look_up(const char *ledger, const rp_output *output, rp_error *error);
