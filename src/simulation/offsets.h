/* offsets.h: how far each output had come at a checkpoint. Nothing here is collective.
 *
 * The offsets are a text with a line for each output: whether it was written at that step, a table's length
 * and the checksum of its end, and the path. */
#pragma once
#include "rapidity/mode.h"

/* Returns the offsets; release them with free. It also syncs the tables, and the dumps after the step
 * `synced`, since a checkpoint must not survive a power cut that the output before it does not. */
char *rp_offsets_record(const rp_plan *plan, int64_t step, double time, int64_t synced, rp_error *error);

typedef struct {
    bool was_written; /* at the checkpoint's step */
    int64_t bytes;    /* the length that a table had then */
    bool is_intact;   /* the table on disk still starts with those bytes */
} rp_output_offset;

/* Returns zeros for an output that the offsets lack. */
rp_output_offset rp_offsets_look_up(const char *offsets, const rp_plan *plan, const rp_output *output,
                                    rp_error *error);
