/* models.c: the switches of the atomic physics. */
#include "setup.h"

enum { RELAXATION, RELAXATION_CUT, BOUND_COMPTON, LPM_EFFECT };

#define IS_ON .default_value = "0", .safe_default = "1", .warpx_default = "1"

static const rp_key keys[] = {
    [RELAXATION] = {"transport.atomic_relaxation", RP_KEY_SWITCH, IS_ON,
                    .help = "Vacancies in K and L shells emit X-rays and Auger electrons."},
    [RELAXATION_CUT] = {"transport.relaxation_cut_MeV", RP_KEY_REAL, "MeV", .range = RP_AT_LEAST(0),
                        .help = "Shells that bind less than both this and the electron cut do not relax. By "
                                "default a thousandth of the source's mean energy, or the least energy that "
                                "a score of escaping particles takes; 0 with a score of fluence."},
    [BOUND_COMPTON] = {"transport.bound_compton", RP_KEY_SWITCH, IS_ON,
                       .help = "Photons below 2 MeV scatter on bound electrons, with Doppler broadening."},
    [LPM_EFFECT] = {"transport.lpm_effect", RP_KEY_SWITCH, IS_ON,
                    .help = "Multiple scattering suppresses the soft bremsstrahlung of fast particles."},
};
const rp_key_table rp_model_keys = RP_KEY_TABLE("Transport: atomic physics", keys);

/* X-rays would slow a shower by a tenth, so they are left out where no score can see them. */
static double read_relaxation_cut(rp_deck *deck, const rp_transport_config *config)
{
    double cut = config->fluence_count > 0 ? 0.0 : 1e-3 * config->source.mean_energy;
    for (int i = 0; i < config->score_count; i++)
        cut = fmin(cut, config->scores[i].least_energy);
    return rp_read_real_or(deck, &keys[RELAXATION_CUT], NULL, cut);
}

rp_atomic_models rp_read_atomic_models(rp_deck *deck, const rp_transport_config *config)
{
    rp_atomic_models models = {.has_relaxation = rp_read_safe_switch(deck, &keys[RELAXATION], NULL),
                               .needs_all_x_rays = config->fluence_count > 0};
    models.has_bound_compton = rp_read_safe_switch(deck, &keys[BOUND_COMPTON], NULL);
    models.has_lpm_effect = rp_read_safe_switch(deck, &keys[LPM_EFFECT], NULL);
    models.relaxation_cut = models.has_relaxation ? read_relaxation_cut(deck, config) : 0.0;
    return models;
}
