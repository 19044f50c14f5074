/* budget.c: refusing a run that cannot fit, before any of it is allocated. */
#include "rapidity/mode.h"

rp_status rp_check_memory(rp_run *run, rp_memory_need need, const char *key, const char *units)
{
    const bool on_host = run->device->is_host;
    const double own = on_host ? need.on_cpu : need.beside_it;
    const struct {
        double needed, available;
        const char *where;
    } pools[] = {
        {on_host ? 0.0 : need.on_gpu, (double)run->device->free_bytes(run->device), "on a GPU"},
        {rp_comm_sum_on_node(run->comm, own), rp_node_memory(), "on a node"},
        {own, rp_process_memory(), "in a process (see ulimit -v)"},
    };
    for (int pool = 0; pool < RP_LENGTH(pools); pool++)
        if (pools[pool].needed > pools[pool].available)
            rp_fail(&run->error, RP_BAD_INPUT,
                    "%s: too large for memory: the run needs %.3g GB %s that has %.3g GB. Use more nodes, or "
                    "fewer %s; --check --ranks N gives the memory per rank.",
                    key, 1e-9 * pools[pool].needed, pools[pool].where, 1e-9 * pools[pool].available, units);
    return rp_comm_agree(run->comm, &run->error);
}
