/* plans.h: the plans that the spectral solver makes once, and follows in every step. */
#pragma once
#include "spectra.h"

typedef enum {
    RP_SPECTRAL_FIELDS,
    RP_SPECTRAL_PARTS,
    RP_SPECTRAL_CURRENT,
    RP_SPECTRAL_CHARGES
} rp_spectral_quantity;

/* Where one of those quantities lies in the arrays, and how it gets there and back. */
typedef struct {
    int first, count; /* components */
    rp_exchange *to_arrays, *to_patches;
} rp_spectral_traffic;

typedef struct {
    rp_block_op *ops;
    int count;
} rp_block_op_list;

/* routes.c */
rp_exchange *rp_route_to_patches(const rp_spectra *spectra, rp_spectral_quantity what,
                                 const rp_spectral_traffic *values);
rp_exchange *rp_route_own_deposits(const rp_spectra *spectra, rp_spectral_quantity what,
                                   const rp_spectral_traffic *values);
/* Returns NULL if no face takes the charge of absorbed particles. */
rp_exchange *rp_route_absorbed_charge(const rp_spectra *spectra, const rp_spectral_traffic *charges);
rp_spectral_traffic rp_plan_traffic(const rp_spectra *spectra, rp_spectral_quantity what, int first,
                                    int count);

/* damping.c */
/* `parts` is NULL for the damped faces of the domain's own boxes. */
void rp_plan_spectral_damping(const rp_spectra *spectra, double *parts, rp_block_op_list *list);
