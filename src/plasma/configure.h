/* configure.h: the readers of the diagnostics' keys. */
#pragma once
#include "module.h"
#include "rapidity/series_keys.h"

extern const rp_key_table rp_probe_keys, rp_histogram_keys, rp_diagnostic_keys, rp_full_diagnostic_keys,
    rp_reduced_diagnostic_keys, rp_snapshot_keys;
void rp_note_unfinished_snapshots(rp_deck *deck, const rp_plasma_config *config);
void rp_note_particle_differences(rp_deck *deck, const rp_plasma_config *config);

void rp_read_diagnostics(rp_deck *deck, rp_plasma_config *config, rp_plan *plan, bool species_known);

/* What the readers of single diagnostics share. */
typedef struct {
    rp_deck *deck;
    rp_plasma_config *config;
    bool species_known;
    const char **species_names;
    const char **resolved_paths; /* [diagnostic] absolute; NULL if it has no path */
    bool format_replaced;        /* some diagnostic asks for a format that is not written */
} rp_output_reader;

const rp_key *rp_key_of_diagnostic_type(void);
/* Each fills the configuration's diagnostic and output number `index`, which has its name already. */
void rp_read_full_diagnostic(rp_output_reader *reader, int index);
/* Parts of a Full diagnostic. The region returns whether the deck gives any of its corners. */
extern const rp_key_table rp_plotted_field_keys, rp_plotted_region_keys;
void rp_read_plotted_fields(const rp_output_reader *reader, const char *diag,
                            rp_diagnostic_config *diagnostic);
bool rp_read_plotted_region(rp_deck *deck, const rp_plasma_config *config, const char *diag,
                            rp_region *region);
/* Those of a back-transformed one, which has its region. */
bool rp_can_take_snapshots(const rp_plasma_config *config);
void rp_read_snapshots(const rp_output_reader *reader, const rp_key *intervals_key, int index);
bool rp_snapshots_have(rp_deck *deck, const char *diag, bool particles);
/* Refuses the diagnostic's key, and returns -1, if there is no species of that name. */
int rp_find_plotted_species(const rp_output_reader *reader, const rp_key *key, const char *diag,
                            const char *name);
/* For all from `first` on, which share their defaults. */
void rp_read_reduced_diagnostics(rp_output_reader *reader, int first);
/* Sets the path, and refuses the key if an earlier output is in its way. */
void rp_claim_path(rp_output_reader *reader, int index, const char *path, const rp_key *key);
