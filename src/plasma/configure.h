/* configure.h: the topics of a plasma deck. Each file declares its keys and reads them into the
 * configuration.
 *
 * A topic reads only the keys that act, so that the deck can list the others as idle. It skips a check that
 * rests on a faulty key, whose error would only be repeated. */
#pragma once
#include "config.h"
#include "rapidity/series_keys.h"

extern const rp_key_table rp_probe_keys, rp_histogram_keys;
extern const rp_key_table rp_time_keys, rp_grid_keys, rp_boundary_keys, rp_window_keys, rp_scheme_keys,
    rp_species_keys, rp_loading_keys, rp_momentum_keys, rp_external_field_keys, rp_diagnostic_keys,
    rp_full_diagnostic_keys, rp_reduced_diagnostic_keys, rp_hint_keys, rp_unsupported_keys;
extern const rp_key_table rp_laser_keys;
extern const rp_key_table rp_solver_keys, rp_spectral_keys, rp_poisson_keys, rp_boost_keys, rp_snapshot_keys;
extern const rp_key_table rp_pml_keys;

extern const rp_key_table rp_beam_keys, rp_attribute_keys, rp_ionisation_keys, rp_collision_keys;

/* Leaves dims at 0 if that is faulty. Returns false if any of the extent and the cell counts is. */
bool rp_read_grid(rp_deck *deck, rp_plasma_config *config);
/* Takes the domain into a boosted frame. Returns false if its cells are then too small or too large. */
bool rp_boost_grid(rp_deck *deck, rp_plasma_config *config);
const rp_key *rp_key_of_faces(int side);
/* Returns false if it is not known which axes are periodic. */
bool rp_read_field_boundaries(rp_deck *deck, rp_plasma_config *config);
/* Once the solver's schemes and the layers are known. */
void rp_read_carried_charge(rp_deck *deck, rp_plasma_config *config);
void rp_read_layer_cleaning(rp_deck *deck, rp_plasma_config *config);
void rp_widen_layer_guards(rp_plasma_config *config);
void rp_read_pml(rp_deck *deck, rp_plasma_config *config, bool grid_known);
void rp_read_particle_walls(rp_deck *deck, rp_plasma_config *config, bool periodicity_known);
/* For an output that wants a species' absorbed particles. Returns false if no face keeps them. */
bool rp_read_saved_faces(rp_deck *deck, rp_plasma_config *config, int species);
extern const rp_key_table rp_particle_wall_keys;
const rp_key *rp_key_of_particle_walls(int side);
enum { RP_FASTEST_WINDOW = 4 }; /* over c: each cell of a shift takes one more ghost */
void rp_read_window(rp_deck *deck, rp_plasma_config *config, bool periodicity_known);
void rp_read_dumped_current(rp_deck *deck, rp_plasma_config *config); /* after the diagnostics */
/* Whether waves can bounce between its ends, and be fed by its shifts. */
bool rp_window_is_slow(const rp_plasma_config *config);
/* Whether it moves at nearly c or more in every step, so that nothing at its ends reaches the domain. */
bool rp_window_outruns_fields(const rp_plasma_config *config);
extern const rp_key_table rp_window_front_keys;
void rp_read_window_layers(rp_deck *deck, rp_plasma_config *config); /* after the layers */
void rp_read_window_flux(rp_deck *deck, rp_plasma_config *config);   /* after those */
/* Whether the layer behind a slow window can take a shift without being emptied. */
bool rp_can_damp_shifts(const rp_plasma_config *config);
void rp_read_rear_layer(rp_deck *deck, rp_plasma_config *config);
void rp_read_patches(rp_deck *deck, rp_plasma_config *config, bool grid_known);

/* Returns false if the deck asks for a solver whose stability limit is not known. */
bool rp_read_solver(rp_deck *deck, rp_plasma_config *config);
const char *rp_solver_name(const rp_plasma_config *config);
void rp_read_current_centring(rp_deck *deck, rp_plasma_config *config); /* once the species are known */
void rp_check_cleaning(rp_deck *deck, const rp_plasma_config *config);
void rp_read_grid_velocity(rp_deck *deck, rp_plasma_config *config);
void rp_read_spectral_solver(rp_deck *deck, rp_plasma_config *config, bool grid_known);
void rp_read_poisson(rp_deck *deck, rp_plasma_config *config, bool faces_known);
void rp_read_particle_schemes(rp_deck *deck, rp_plasma_config *config);
bool rp_has_moving_charge(const rp_plasma_config *config);
/* Whether a boosted frame makes a plasma stream fast enough for the numerical Cherenkov instability. */
bool rp_risks_cherenkov(const rp_plasma_config *config);
bool rp_deposits_directly(rp_deck *deck, bool by_default);

/* Also converts the window's velocity. */
void rp_read_boost(rp_deck *deck, rp_plasma_config *config);
void rp_read_boosted_species(rp_deck *deck, const rp_plasma_config *config, bool species_known);
/* After the duration. */
void rp_check_streaming_plasma(rp_deck *deck, const rp_plasma_config *config);
/* These are -1 unless the deck asks for them. */
int64_t rp_read_steps_through_plasma(rp_deck *deck, const rp_plasma_config *config);
int64_t rp_read_steps_for_snapshots(rp_deck *deck, const rp_plasma_config *config);

void rp_refine_patches(rp_plasma_config *config);
/* Once all else is read without an error. */
void rp_note_differences(rp_deck *deck, const rp_plasma_config *config);
/* After the diagnostics. */
void rp_read_duration(rp_deck *deck, rp_plasma_config *config);
/* After that. */
void rp_note_unfinished_snapshots(rp_deck *deck, const rp_plasma_config *config);
void rp_note_particle_differences(rp_deck *deck, const rp_plasma_config *config);
void rp_read_time_step(rp_deck *deck, rp_plasma_config *config, bool limit_known);

/* Returns false if the list of species is faulty. */
bool rp_read_species(rp_deck *deck, rp_plasma_config *config);
/* Its place among the species' user attributes, or -1. */
int rp_find_attribute(const rp_species_config *species, const char *name);
extern const rp_key_table rp_layer_keys, rp_influx_keys;
const rp_key *rp_key_of_site_count(bool is_random);
/* These two set parts of the sources. The second needs the walls and the time step. */
void rp_read_layers(rp_deck *deck, rp_plasma_config *config);
void rp_read_influx(rp_deck *deck, rp_plasma_config *config);
void rp_read_collisions(rp_deck *deck, rp_plasma_config *config, bool species_known);
void rp_read_seed(rp_deck *deck, rp_plasma_config *config);

void rp_read_lasers(rp_deck *deck, rp_plasma_config *config, bool grid_known);
void rp_read_boosted_antennas(rp_deck *deck, rp_plasma_config *config); /* after the schemes */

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

rp_profile rp_read_constant(rp_deck *deck, const rp_key *key, const char *prefix);
/* A function that uses none of its arguments becomes a constant. */
rp_profile rp_read_function(rp_deck *deck, const rp_key *key, const char *prefix);
