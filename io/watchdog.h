/* watchdog.h: ends a run that is stuck inside a collective call of MPI-IO.
 *
 * A rank whose write fails in the middle of such a call skips the rest of it. It then waits for the others in
 * one collective while they wait for it in another, and the call returns on no rank. */
#pragma once
#include "rapidity/base.h"

typedef struct rp_watchdog rp_watchdog;

/* Starts to watch the calling thread. Borrows `label`, the file's name in errors. A `timeout` of 0 s means
 * none. */
rp_watchdog *rp_watchdog_start(const char *label, int64_t timeout);
void rp_watchdog_stop(rp_watchdog *watchdog); /* this and the next two accept NULL */

/* Between these two, rp_die is called a few seconds after a disk error, or else once the timeout has passed.
 */
void rp_watchdog_enter(rp_watchdog *watchdog);
void rp_watchdog_leave(rp_watchdog *watchdog);

/* Whether an errno says that a disk has not taken data. */
bool rp_is_disk_error(int failure);
