/* setup.h: the parts of reading a transport deck. */
#pragma once
#include "../config.h"
#include "rapidity/physics/transport/solids.h"

/* The limit on positions and sizes, in m. Beyond it, round-off would reach RP_SHORTEST_CHORD. */
#define RP_WORLD_SIZE 1e4

extern const rp_key_table rp_material_keys, rp_volume_keys, rp_cell_keys, rp_primary_keys, rp_score_keys;
extern const rp_material rp_vacuum;

extern const rp_key_table rp_model_keys, rp_biasing_keys;
/* The scores must have been read. */
void rp_read_biasing(rp_deck *deck, rp_transport_config *config);
/* The source and the scores must have been read. */
rp_atomic_models rp_read_atomic_models(rp_deck *deck, const rp_transport_config *config);

void rp_read_materials(rp_deck *deck, rp_transport_config *config);
/* If there is none of this name, it refuses the key and returns the vacuum. */
const rp_material *rp_find_material(rp_deck *deck, const rp_transport_config *config, const rp_key *key,
                                    const char *prefix, const char *name);
/* Looks up one of Geant4's G4_ names, such as G4_WATER or G4_Pb; returns false if it is unknown. The material
 * borrows the name. G4_Galactic gives a copy of the vacuum, with no density and no parts. */
bool rp_geant4_material(const char *name, rp_material *material);

void rp_read_volumes(rp_deck *deck, rp_transport_config *config);
/* If there is none of this name, it refuses the key and returns 0, which is the world. */
int rp_find_volume(rp_deck *deck, const rp_geometry *geometry, const rp_key *key, const char *prefix,
                   const char *name);
/* Reads the cells of a stack or a voxel grid, whose box is known and not yet rotated. */
void rp_read_cells(rp_deck *deck, rp_transport_config *config, int index);
/* Any file that is not openPMD's is a table, whose lengths are in `unit` metres. */
bool rp_is_field_table(const char *path);
/* The maps start zeroed. Release their values with free, also after a failure. */
rp_status rp_read_field_map(const char *path, double unit, rp_field_map maps[3], rp_error *error);
/* Extends the map's outer values on each side where the map covers the volume. */
void rp_extend_field_map(const rp_volume *volume, rp_field_map *map);

/* densities.c: the classes of a voxel grid's densities, numbered as they are met. */
#define RP_MOST_DENSITY 1e5 /* kg/m^3 */
typedef struct rp_density_classes rp_density_classes;
rp_density_classes *rp_create_classes(const rp_volume_config *grid, double step);
/* Counts a voxel of the grid's material `slot`. */
int rp_class_of(rp_density_classes *self, int slot, double density);
/* Replaces the grid's materials by one for each class, and destroys the classes. Returns false if there were
 * too many. */
bool rp_finish_classes(rp_deck *deck, rp_density_classes *self, rp_volume_config *grid);

bool rp_volumes_overlap(const rp_volume *first, const rp_volume *second);
bool rp_volume_contains(const rp_volume *parent, const rp_volume *child);

void rp_read_primaries(rp_deck *deck, rp_source_config *source);
extern const rp_key_table rp_spectrum_keys, rp_source_file_keys;
/* The next three functions return false if the deck does not give their keys. */
bool rp_read_source_kind(rp_deck *deck, rp_particle_kind *kind);
bool rp_read_spectrum_table(rp_deck *deck, rp_source_config *source);
bool rp_read_source_file(rp_deck *deck, bool has_shot, rp_source_config *source);
/* `axes` starts zeroed, and its last is the source's direction. */
void rp_read_source_axes(rp_deck *deck, double axes[3][3]);
/* How often each particle of a source's file is used. */
int64_t rp_read_reuse(rp_deck *deck);
void rp_read_scores(rp_deck *deck, rp_transport_config *config, rp_plan *plan);
/* Gives each volume and cell its medium. Returns false if there are too many. */
bool rp_choose_media(rp_deck *deck, rp_transport_config *config);
/* Lowers the media's cuts to the lowest among them. The cores that it adds may double their number. */
void rp_match_cuts(rp_geometry *geometry);

/* Returns false, and refuses the key, if its vector is zero. */
bool rp_read_unit_vector(rp_deck *deck, const rp_key *key, const char *prefix, double vector[3]);
/* Returns false, and refuses `hi`, unless it lies above `lo`. */
bool rp_read_corners(rp_deck *deck, const rp_key *lo_key, const rp_key *hi_key, const char *prefix,
                     double lo[3], double hi[3]);
