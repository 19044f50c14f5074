/* fatal.h: what a rank does when it cannot go on, and cannot tell the others. */
#pragma once
#include "rapidity/base.h"

/* Prints the reason and leaves it on disk. It must not wait for other ranks, and may run in any thread. */
typedef void (*rp_last_words)(void *context, const char *reason);

/* From now on, rp_die, a crash and a library's call of exit all lead to `speak`, and then end every rank with
 * RP_FAILED. */
void rp_fatal_catch(rp_last_words speak, void *context);

/* For the end of the run, when no rank waits for this one any more. */
void rp_fatal_release(void);
