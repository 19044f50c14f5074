/* checkpoint.h: a mode's state on disk. A checkpoint is a folder, which appears under its name only once it
 * is whole, synced and read back. docs/checkpoints.md has the format. */
#pragma once
#include "rapidity/comm.h"
#include "rapidity/state.h"

/* What the library keeps beside the state. */
typedef struct {
    int64_t step, planned_steps, initial_particles;
    double time;
    uint64_t lineage; /* the same in all checkpoints that descend from one deck */
    const char *deck, *settings, *outputs;
} rp_checkpoint_header;

/* Collective; rank 0's texts are written. Beside a few words per patch, a rank needs memory for its largest
 * item of one patch or for 4 MiB, whichever is more. Nothing may exist at `path`. */
RP_MUST_CHECK rp_status rp_checkpoint_write(const rp_comm *comm, const char *path,
                                            const rp_checkpoint_header *header, const rp_state *state,
                                            rp_error *error);

typedef struct rp_checkpoint rp_checkpoint;

/* Collective. Verifies the checksum of every byte before HDF5 reads any, or with `skips_rows`, of all but the
 * patches' rows. Returns NULL on every rank if the checkpoint is unusable; the error, which is RP_BAD_INPUT,
 * then names it. */
rp_checkpoint *rp_checkpoint_open(const rp_comm *comm, const char *path, bool skips_rows, rp_error *error);
void rp_checkpoint_close(rp_checkpoint *checkpoint); /* accepts NULL */

/* The checkpoint owns both results. */
const rp_checkpoint_header *rp_checkpoint_header_of(const rp_checkpoint *checkpoint);
const rp_saved_layout *rp_checkpoint_layout_of(const rp_checkpoint *checkpoint);

/* Collective. Each rank reads the rows of its own patches. */
RP_MUST_CHECK rp_status rp_checkpoint_restore(rp_checkpoint *checkpoint, const rp_state *state,
                                              rp_error *error);

/* The remaining functions are not collective. */

/* Returns the step that the checkpoint's manifest gives, or -1 if the manifest is missing or damaged. */
int64_t rp_checkpoint_step(const char *path);

/* Removes the draft that an interrupted write or removal has left of `path`. A draft's name is a dot, the
 * checkpoint's own name, and RP_UNFINISHED. */
void rp_checkpoint_remove_draft(const char *path);

/* Renames the checkpoint and then removes it, so that no part of one is ever found under its name. Returns 0
 * or an errno. */
RP_MUST_CHECK int rp_checkpoint_remove(const char *path);
