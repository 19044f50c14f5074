/* types.h: the one list of the reduced diagnostics: each one's name in a deck, and its descriptor. The order
 * is that of --keys. */
#pragma once
#include "reduced.h"

/* clang-format off */
#define RP_REDUCED_TYPES(X) \
    X("FieldEnergy", rp_field_energy_type) \
    X("FieldMomentum", rp_field_momentum_type) \
    X("FieldMaximum", rp_field_maximum_type) \
    X("FieldReduction", rp_field_reduction_type) \
    X("FieldPoyntingFlux", rp_poynting_flux_type) \
    X("FieldProbe", rp_field_probe_type) \
    X("RhoMaximum", rp_rho_maximum_type) \
    X("ParticleEnergy", rp_particle_energy_type) \
    X("ParticleMomentum", rp_particle_momentum_type) \
    X("ParticleNumber", rp_particle_number_type) \
    X("ParticleExtrema", rp_particle_extrema_type) \
    X("BeamRelevant", rp_beam_type) \
    X("ParticleHistogram", rp_histogram_type) \
    X("ParticleHistogram2D", rp_histogram_2d_type) \
    X("Timestep", rp_timestep_type) \
    X("LoadBalanceCosts", rp_load_costs_type) \
    X("LoadBalanceEfficiency", rp_load_efficiency_type)
/* clang-format on */

#define RP_DECLARE_TYPE(name, type) extern const rp_reduced_type type;
RP_REDUCED_TYPES(RP_DECLARE_TYPE)
