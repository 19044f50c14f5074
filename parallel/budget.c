/* budget.c: refusing a run that cannot fit, before any of it is allocated. */
#include "rapidity/mode.h"

double rp_sum_on_gpu(const rp_run *run, double value)
{
    return rp_comm_sum_by_key_on_node(run->comm, run->device->uuid, sizeof run->device->uuid, value);
}

rp_status rp_check_memory(rp_run *run, rp_memory_need need, double least, const char *key, const char *units)
{
    const bool on_host = run->device->is_host;
    const double own = on_host ? need.on_cpu : need.beside_it, own_least = on_host ? least : 0.0;
    const double on_gpu = on_host ? 0.0 : rp_sum_on_gpu(run, need.on_gpu);
    const double least_on_gpu = on_host ? 0.0 : rp_sum_on_gpu(run, least);
    const bool shared = !on_host && rp_sum_on_gpu(run, 1.0) > 1.0;
    const double on_node = rp_comm_sum_on_node(run->comm, own);
    const double least_on_node = rp_comm_sum_on_node(run->comm, own_least);
    const struct pool {
        double needed, least, available;
        const char *where;
    } pools[] = {
        {on_gpu, least_on_gpu, (double)run->device->free_bytes(run->device),
         shared ? "for the ranks that share a GPU" : "on a GPU"},
        {on_node, least_on_node, rp_node_memory(), "on a node"},
        {own, own_least, rp_process_memory(), "in a process (see ulimit -v)"},
    };
    rp_error doubt = {0};
    for (const struct pool *pool = pools; pool < pools + RP_LENGTH(pools); pool++) {
        const double decisive = run->memory_check == RP_FIT_BOUND ? pool->least : pool->needed;
        if (run->memory_check != RP_FIT_NOTHING && decisive > pool->available)
            rp_fail(&run->error, RP_BAD_INPUT,
                    "%s: too large for memory: the run needs %.3g GB, and at the very least %.3g GB, %s that "
                    "has %.3g GB. Use more nodes, or fewer %s; --check --ranks N gives the memory per rank. "
                    "To try all the same, set rapidity.memory_check = off.",
                    key, 1e-9 * pool->needed, 1e-9 * pool->least, pool->where, 1e-9 * pool->available, units);
        else if (pool->needed > pool->available)
            rp_fail(&doubt, RP_FAILED,
                    "the run may run out of memory: it is estimated to need %.3g GB %s that has %.3g GB.",
                    1e-9 * pool->needed, pool->where, 1e-9 * pool->available);
    }
    if (rp_comm_agree(run->comm, &run->error) == RP_OK && rp_comm_agree(run->comm, &doubt) != RP_OK) {
        if (run->comm->rank == 0 && !run->is_short_of_memory) {
            fprintf(run->log, "Note: %s\n", doubt.message);
            fflush(run->log);
        }
        run->is_short_of_memory = true;
    }
    return run->error.status;
}
