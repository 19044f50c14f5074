/* setup.h: the topics of a plasma deck. Each file declares its keys and reads them into the configuration.
 *
 * A topic reads only the keys that act, so that the deck can list the others as idle. It skips a check that
 * rests on a faulty key, whose error would only be repeated. */
#pragma once
#include "../config.h"

/* clang-format off */
#define RP_KEY_TABLE(heading, array) {.title = (heading), .keys = (array), .count = RP_LENGTH(array)}
/* Output never changes the simulation, so a restart may change its keys. */
#define RP_OUTPUT_KEY_TABLE(heading, array) \
    {.title = (heading), .keys = (array), .count = RP_LENGTH(array), .may_change = true}
/* clang-format on */

extern const rp_key_table rp_probe_keys, rp_histogram_keys;
extern const rp_key_table rp_time_keys, rp_grid_keys, rp_boundary_keys, rp_window_keys, rp_scheme_keys,
    rp_species_keys, rp_loading_keys, rp_momentum_keys, rp_external_field_keys, rp_diagnostic_keys,
    rp_full_diagnostic_keys, rp_reduced_diagnostic_keys, rp_hint_keys, rp_lacking_keys;
extern const rp_key_table rp_laser_keys;
extern const rp_key_table rp_pml_keys;

extern const rp_key_table rp_beam_keys, rp_attribute_keys;

/* Leaves dims at 0 if that is faulty. Returns false if any of the extent and the cell counts is. */
bool rp_read_grid(rp_deck *deck, rp_plasma_config *config);
/* Returns false if it is not known which axes are periodic. */
bool rp_read_field_boundaries(rp_deck *deck, rp_plasma_config *config);
void rp_read_pml(rp_deck *deck, rp_plasma_config *config, bool grid_known);
void rp_read_particle_walls(rp_deck *deck, rp_plasma_config *config, bool periodicity_known);
/* For an output that wants a species' absorbed particles. Returns false if no face keeps them. */
bool rp_read_saved_faces(rp_deck *deck, rp_plasma_config *config, int species);
extern const rp_key_table rp_particle_wall_keys;
void rp_read_window(rp_deck *deck, rp_plasma_config *config, bool periodicity_known);
void rp_read_patches(rp_deck *deck, rp_plasma_config *config, bool grid_known);

/* Returns false if the deck asks for a solver whose stability limit is not known. */
bool rp_read_solver(rp_deck *deck, rp_plasma_config *config);
void rp_read_particle_schemes(rp_deck *deck, rp_plasma_config *config);
void rp_refine_patches(rp_plasma_config *config);
void rp_read_duration(rp_deck *deck, rp_plan *plan);
void rp_read_time_step(rp_deck *deck, rp_plasma_config *config, bool limit_known);

/* Returns false if the list of species is faulty. */
bool rp_read_species(rp_deck *deck, rp_plasma_config *config);
/* Its place among the species' user attributes, or -1. */
int rp_find_attribute(const rp_species_config *species, const char *name);
void rp_read_seed(rp_deck *deck, rp_plasma_config *config);

void rp_read_lasers(rp_deck *deck, rp_plasma_config *config, const rp_plan *plan, bool grid_known);

void rp_read_initial_fields(rp_deck *deck, rp_plasma_config *config);
void rp_read_applied_fields(rp_deck *deck, rp_plasma_config *config);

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

/* Returns false if the diagnostic has another format. */
bool rp_read_checkpoint_series(rp_deck *deck, const char *name, rp_checkpoint_series *series);
/* Each fills the configuration's diagnostic and output number `index`, which has its name already. */
void rp_read_full_diagnostic(rp_output_reader *reader, int index);
/* Parts of a Full diagnostic. The region returns whether the deck gives any of its corners. */
extern const rp_key_table rp_plotted_field_keys, rp_plotted_region_keys;
void rp_read_plotted_fields(const rp_output_reader *reader, const char *diag,
                            rp_diagnostic_config *diagnostic);
bool rp_read_plotted_region(rp_deck *deck, const rp_grid *grid, const char *diag, rp_region *region);
/* Refuses the diagnostic's key, and returns -1, if there is no species of that name. */
int rp_find_plotted_species(const rp_output_reader *reader, const rp_key *key, const char *diag,
                            const char *name);
/* For all from `first` on, which share their defaults. */
void rp_read_reduced_diagnostics(rp_output_reader *reader, int first);
/* Sets the path, and refuses the key if an earlier output is in its way. */
void rp_claim_path(rp_output_reader *reader, int index, const char *path, const rp_key *key);

/* The first place of a name in a list, or -1. */
int rp_place_of(const char *name, int count, const char *const *names);
/* A choice, or -1 if the key is faulty. */
int rp_read_choice(rp_deck *deck, const rp_key *key, const char *owner);
rp_profile rp_read_constant(rp_deck *deck, const rp_key *key, const char *owner);
/* A function that uses none of its arguments becomes a constant. */
rp_profile rp_read_function(rp_deck *deck, const rp_key *key, const char *owner);
/* An optional list of owners of a `kind`, without repeats. Their names may have letters, digits and `marks`.
 */
const char **rp_read_owners(rp_deck *deck, const rp_key *key, const char *kind, const char *marks,
                            int *count);
/* The same for a list that has an `owner` itself. `kind` is NULL if the names own no keys. */
const char **rp_read_names(rp_deck *deck, const rp_key *key, const char *owner, const char *kind,
                           const char *marks, int *count);
