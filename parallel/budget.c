/* budget.c: refusing a run that cannot fit, before any of it is allocated. */
#include "rapidity/mode.h"

double rp_sum_on_gpu(const rp_run *run, double value)
{
    return rp_comm_sum_by_key_on_node(run->comm, run->device->uuid, sizeof run->device->uuid, value);
}

rp_status rp_check_memory(rp_run *run, rp_memory_need need, const char *key, const char *units)
{
    const bool on_host = run->device->is_host;
    const double own = on_host ? need.on_cpu : need.beside_it;
    const double on_gpu = on_host ? 0.0 : rp_sum_on_gpu(run, need.on_gpu);
    const bool shared = !on_host && rp_sum_on_gpu(run, 1.0) > 1.0;
    const struct {
        double needed, available;
        const char *where;
    } pools[] = {
        {on_gpu, (double)run->device->free_bytes(run->device),
         shared ? "for the ranks that share a GPU" : "on a GPU"},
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
