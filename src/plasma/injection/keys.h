/* keys.h: reading one source of a species' particles. */
#pragma once
#include "plasma/configure.h"
#include "rapidity/openpmd_input.h"

/* clang-format off */
#define RP_SOURCE_KEY_TABLE(heading, array) \
    {.title = (heading), .keys = (array), .count = RP_LENGTH(array), .other_prefix = "<species>.<source>"}
/* clang-format on */

typedef struct {
    rp_deck *deck;
    const rp_plasma_config *config;
    rp_species_config *species;
    const char *name; /* SPECIES.SOURCE, or the species' for the source that has no name of its own */
    rp_source_spec *source;
} rp_source_reader;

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

static inline double rp_source_optional(const rp_source_reader *reader, const rp_key *key, double otherwise)
{
    return rp_deck_has(RP_SOURCE_KEY(reader, key)) ? rp_deck_real(RP_SOURCE_KEY(reader, key)) : otherwise;
}

/* Whether the deck gives both, so that no file is asked for them. */
bool rp_has_charge_and_mass(rp_deck *deck, const char *species);
/* Whether the species' own keys make a source. */
bool rp_has_own_source(rp_deck *deck, const char *species);
/* Sets the source's loading, and its path and length if it is a file. A file's charge and mass replace those
 * in `known`. The rest is left to rp_read_source, which needs the species' charge. */
void rp_read_source_style(const rp_source_reader *reader, rp_beam_info *known);
void rp_read_source(const rp_source_reader *reader);

void rp_read_beam(const rp_source_reader *reader);
void rp_read_momenta(const rp_source_reader *reader);
/* Sets one of the source's profiles to a mesh of the file that `key` names, and checks that it is there. */
void rp_read_profile_file(const rp_source_reader *reader, int which, const rp_key *key, const char *record,
                          const char *component);

void rp_read_attributes(rp_deck *deck, rp_species_config *species);

/* Before the charge, after it, and after all species. */
void rp_read_ionisation(rp_deck *deck, rp_species_config *species);
void rp_read_radiation_reaction(rp_deck *deck, rp_species_config *species);
void rp_read_radiation_limit(rp_deck *deck, rp_plasma_config *config);
void rp_read_ionisation_products(rp_deck *deck, const rp_plasma_config *config, const char *const *names);
