/* inputs.h: the files that a deck reads, which a run must leave alone and a restart must find unchanged. */
#pragma once
#include "job.h"

/* Collective. Adds a line with the checksum of each file that exists to the job's settings. */
RP_MUST_CHECK rp_status rp_inputs_measure(rp_job *job, const rp_comm *comm, rp_error *error);

/* If the change is that of an input file, returns the key that names the file; or else NULL. */
const char *rp_inputs_changed_key(const rp_change *change);

/* Returns the key that names a file in this folder, directly or through a link; or NULL. A file counts only
 * if `matters` accepts its name. */
const char *rp_inputs_key_in(const rp_deck *deck, const char *folder, bool (*matters)(const char *name));
