/* locks.h: keeping two live runs from writing the same files. Nothing here is collective.
 *
 * A folder has one hidden lock file while any run writes there. To lock a name in the folder, a run locks the
 * byte of that file at the name's hash. So runs that write different names can share a folder. Unlike a lock
 * on the folder itself, these locks reach other nodes of a network file system. They end with the process,
 * however that ends. */
#pragma once
#include "rapidity/base.h"

/* Starts zeroed. */
typedef struct {
    struct rp_lock_file *files;
    int64_t count, capacity;
} rp_locks;

/* Returns 0, EWOULDBLOCK if another run has locked the name, or another errno. A file system without locks is
 * no failure. */
RP_MUST_CHECK int rp_lock_name(rp_locks *locks, const char *folder, const char *name);

/* Whether another run has locked the name. */
bool rp_name_is_locked(const rp_locks *locks, const char *folder, const char *name, rp_error *error);

/* The last run to leave a folder removes its lock file. */
void rp_locks_release(rp_locks *locks);
