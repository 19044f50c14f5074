/* parallel.h: sharing patches out among ranks, and moving their edges and particles between them. */
#pragma once
#include "rapidity/comm.h"
#include "rapidity/device.h"
#include "rapidity/halo.h"
#include "rapidity/particles.h"

/* [patch id] rank: equal stretches of work along a space-filling curve. Release it with free. */
int *rp_partition(const rp_grid *grid, const double *work, int ranks);

/* The mean work of a rank over the largest. */
double rp_efficiency(int64_t patch_count, const double *work, const int *owner, int ranks);

/* Collective. [patch id] the values that the ranks have for their own patches. Release it with free. */
double *rp_of_all_patches(const rp_comm *comm, const rp_mesh *mesh, const double *values);

/* Collective. The sum over all patches of a value per local patch, with the same bits on any rank count. */
double rp_sum_over_patches(const rp_comm *comm, const rp_mesh *mesh, const double *values);

/* A halo's plan and buffers: one message for each neighbouring rank. */
typedef struct rp_exchange rp_exchange;

/* Borrows the device. */
rp_exchange *rp_exchange_create(const rp_comm *comm, rp_device *device, const rp_mesh *mesh,
                                const rp_halo *halo);
void rp_exchange_destroy(rp_exchange *exchange); /* accepts NULL */

/* Collective. Sends the messages and does the local part while they travel. `to` is `from` for a copy, and
 * another field for a sum. Leave both alone, and start no other exchange, until rp_exchange_finish. A halo's
 * exchange keeps the occupancy of the two fields up to date. */
void rp_exchange_start_sparse(rp_exchange *exchange, double *to, const double *from, rp_occupancy occupancy);
void rp_exchange_finish(rp_exchange *exchange);

static inline void rp_exchange_start(rp_exchange *exchange, double *to, const double *from)
{
    rp_exchange_start_sparse(exchange, to, from, (rp_occupancy){0});
}

static inline void rp_exchange_run(rp_exchange *exchange, double *to, const double *from)
{
    rp_exchange_start(exchange, to, from);
    rp_exchange_finish(exchange);
}

/* Carries particles to the ranks that own their patches, however far away. */
typedef struct rp_migration rp_migration;

/* Borrows the mesh. */
rp_migration *rp_migration_create(const rp_comm *comm, const rp_mesh *mesh, size_t packed_size);
void rp_migration_destroy(rp_migration *migration); /* accepts NULL */

/* Collective. Copies the departures and sends them. */
void rp_migration_start(rp_migration *migration, const rp_particle_buffer *departures);

/* Collective. The result lasts until the next call. The round ends with a reduction in any case, so that
 * also tells every rank whether `*failed` was true on any. */
const rp_particle_buffer *rp_migration_finish(rp_migration *migration, bool *failed);
