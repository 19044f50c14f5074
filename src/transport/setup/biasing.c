/* biasing.c: the keys of splitting and roulette. */
#include "setup.h"

enum { IMPORTANCE, SPLITTING };

static const rp_key keys[] = {
    [IMPORTANCE] = {"transport.importance(x,y,z)", RP_KEY_FUNCTION,
                    .help = "Photons are split as this grows, and meet roulette as it falls. Values count "
                            "from 1 to a million."},
    [SPLITTING] = {"transport.bremsstrahlung_splitting", RP_KEY_INTEGER, .default_value = "1",
                   .range = RP_BETWEEN(1, 1000),
                   .help = "A primary electron or positron radiates so many photons at once, which share the "
                           "weight of one."},
};
const rp_key_table rp_biasing_keys = RP_KEY_TABLE("Transport: splitting and roulette", keys);

void rp_read_biasing(rp_deck *deck, rp_transport_config *config)
{
    rp_biasing *biasing = &config->biasing;
    biasing->splitting = (int)rp_deck_integer(deck, &keys[SPLITTING], NULL);
    const bool has_importance = rp_deck_has(deck, &keys[IMPORTANCE], NULL);
    if (has_importance)
        biasing->importance = rp_deck_function(deck, &keys[IMPORTANCE], NULL);
    if (!has_importance && biasing->splitting <= 1)
        return;
    if (config->detector_count > 0)
        rp_deck_refuse(deck, &keys[has_importance ? IMPORTANCE : SPLITTING], NULL,
                       "keeps the means right but not the single events, so it cannot be used with Hits or "
                       "PulseHeight");
    biasing->discarded_bin = config->bin_count++;
}
