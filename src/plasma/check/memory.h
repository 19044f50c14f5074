/* memory.h: the one estimate of a rank's peak memory, for --check and for the refusal at start-up.
 *
 * It knows how both back ends store things, since it must work without either. faults.forecast and
 * gpu.memory hold it to what they really take. */
#pragma once
#include "plasma/injection/estimate.h"

#include "rapidity/forecast.h"

/* What one rank holds. */
typedef struct {
    double patches, layer_patches; /* the latter touch a PML */
    double border_points;          /* on faces that it shares with other ranks */
    double particles, listed;      /* the latter are those of them that come from beams and lists */
} rp_share;

/* [rank] its share at its fullest, if `owner` [patch id] shares out the estimate's patches. Each of those
 * stands for as many of `grid` as fit into it. Release the result with free. */
rp_share *rp_shares_of(const rp_loader *loader, const rp_particle_estimate *estimate, const int *owner,
                       const rp_grid *grid, int ranks);

/* `estimate` is NULL, and the share has no particles, for the grid alone. */
rp_memory_need rp_memory_of(const rp_plasma_config *config, const rp_loader *loader,
                            const rp_particle_estimate *estimate, const rp_share *share, int ranks,
                            int threads);

rp_memory_need rp_larger_need(rp_memory_need a, rp_memory_need b); /* of each kind */

/* ---- budget.c ---- */

/* [patch id] the rank that starts with it. Release the result with free. */
int *rp_first_owners(const rp_plasma_config *config, const rp_particle_estimate *estimate, int ranks);
