/* keys.h: reading one source of a species' particles. */
#pragma once
#include "sources.h"

/* clang-format off */
#define RP_SOURCE_KEY_TABLE(heading, array) \
    {.title = (heading), .keys = (array), .count = RP_LENGTH(array), .other_prefix = "<species>.<source>"}
/* clang-format on */

/* Whose key counts: a source takes from its species what it does not set itself. */
static inline const char *rp_prefix_of(const rp_source_reader *reader, const rp_key *key)
{
    const char *species = reader->species->name;
    return rp_deck_has(reader->deck, key, species) && !rp_deck_has(reader->deck, key, reader->name)
               ? species
               : reader->name;
}

/* The deck, key and prefix that the readers of deck.h take. */
#define RP_SOURCE_KEY(reader, key) (reader)->deck, (key), rp_prefix_of(reader, key)

void rp_read_beam(const rp_source_reader *reader);
void rp_read_momenta(const rp_source_reader *reader);
/* Sets one of the source's profiles to a mesh of the file that `key` names, and checks that it is there. */
void rp_read_profile_file(const rp_source_reader *reader, int which, const rp_key *key, const char *record,
                          const char *component);

extern const rp_key_table rp_loading_keys, rp_thin_layer_keys, rp_thermal_flux_keys, rp_beam_keys,
    rp_momentum_keys;
void rp_read_thin_layers(rp_config_reader *reader);
void rp_read_thermal_flux(rp_config_reader *reader);
void rp_note_source_differences(rp_config_reader *reader);
