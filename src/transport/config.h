/* config.h: the configuration of a transport run. The deck owns all memory that it points to. */
#pragma once
#include "rapidity/mode.h"
#include "tables/tables.h"

#define RP_MOST_ENERGY 1e5                  /* MeV */
#define RP_MOST_PROTON_ENERGY 250.0         /* above it pions would soon matter */
#define RP_MEV (1e6 * RP_ELEMENTARY_CHARGE) /* J */

enum { RP_MOST_MEDIA = 1000, RP_MOST_LAYERS = 10000, RP_SPECTRUM_STEPS = 4096 };

extern const char *const rp_particle_names[RP_PARTICLE_KINDS];

typedef struct {
    const char *name;
    const rp_material *material; /* NULL for layers and voxels */
    int material_count;          /* of the voxels, or of the layers that repeat in a stack */
    const rp_material **materials;
    const double *thicknesses;
    double electron_cut, photon_cut, step_cap; /* 0 where the deck sets none */
    double thickness, depth; /* a logical volume's, without daughters: in one copy, and in all */
} rp_volume_config;

/* The arrays run over the volumes, and the first volume is the world. */
typedef struct {
    int count;
    rp_volume *volumes;
    rp_volume_config *configs;
    int *children;
    int64_t cell_count, edge_count;
    int16_t *cell_media; /* while the deck is read, indices into the volume's materials */
    double *edges;
    int medium_count;
    rp_medium_spec *media;
    int field_map_count;
    rp_field_map *field_maps;     /* [map][component] */
    const struct rp_model *model; /* NULL unless the volumes come from a GDML file */
    double overlap_tolerance;
    bool has_overlaps; /* by the quick search that every run makes */
} rp_geometry;

/* One interval of a tabulated spectrum. dN/dE is linear from `lo` to `hi`, which are equal for a line. */
typedef struct {
    double lo, hi, lower_share; /* lower_share = n(lo) / (n(lo) + n(hi)), with n = dN/dE */
    double sum;                 /* the cumulative number of particles up to `hi` */
} rp_spectrum_piece;

typedef struct {
    rp_particle_kind kind;
    bool has_kind[RP_PARTICLE_KINDS];
    bool is_mixed;                     /* a file has several kinds, or several particles in an event */
    double energy, energy_spread;      /* the spread is relative */
    double *spectrum, lowest, highest; /* [RP_SPECTRUM_STEPS + 1] CDF on a logarithmic grid, or NULL */
    rp_spectrum_piece *pieces;
    int piece_count;
    double position[3], axes[3][3]; /* the last axis is the direction */
    double sigma[2], divergence[2], cone;
    double field_size[2], field_distance; /* the distance is 0 for a parallel beam */
    bool is_round;
    rp_primary *listed, *companions; /* from a file, with weights of at most 1; or NULL */
    int64_t listed_count, companion_count, stride;
    double mean_energy, event_energy, most_energy; /* the mean is per particle; the others per event */
    double shot_weight; /* the physical particles that all primaries stand for; 0 for one each */
} rp_source_config;

typedef enum {
    RP_OUT_REPORT,
    RP_OUT_LAYERS,
    RP_OUT_PLACEMENTS,
    RP_OUT_PROFILE,
    RP_OUT_ESCAPING,
    RP_OUT_SPECTRUM,
    RP_OUT_DOSE,
    RP_OUT_GEOMETRY,
    RP_OUT_FLUENCE,
    RP_OUT_MATERIAL,
    RP_OUT_HITS,
    RP_OUT_PULSES,
    RP_OUT_PATHS
} rp_score_kind;

typedef struct {
    rp_score_kind kind;
    int index; /* of the output's volume, exit score, mesh or detector */
    int min_digits;
    const rp_material *material;
    int energy_count;
    const double *energies;
    rp_dose_mesh mesh;       /* for sampling the geometry */
    int events, most_points; /* limits on the tracks that are recorded */
    double least_energy;
} rp_score_output;

/* A set of volumes that is scored event by event. Each layer of a stack, or other volume, is a channel. */
typedef struct {
    int channel_count;
    int *bins;               /* [channel] */
    rp_exit_score histogram; /* only its bins and least energy count; without bins, hits are stored */
} rp_detector;

typedef struct {
    int64_t primaries;
    int64_t asked_batch_size; /* 0 if the deck leaves it to the machine */
    rp_machine machine;       /* this and the next two are set by rp_transport_pace */
    int64_t batch_size, steps;
    uint64_t seed;
    int lanes, queue_room;
    bool is_profiled;
    bool matches_cuts, resolves_straggling;
    int material_count;
    rp_material *materials; /* the deck's own */
    rp_geometry geometry;
    rp_source_config source;
    rp_atomic_models atomic_models;
    int score_count, mesh_count, fluence_count, bin_count, dose_count, output_count;
    rp_exit_score *scores;
    rp_dose_mesh *meshes, *fluence_meshes;
    rp_biasing biasing;
    rp_material air;                   /* for the kerma */
    int detector_count, channel_count; /* detectors may share channels */
    rp_detector *detectors;
    int *channel_of_bin; /* -1 for none */
    rp_output *outputs;
    rp_score_output *details;
    const char *author;
} rp_transport_config;

static inline bool rp_has_muons(const rp_transport_config *config)
{
    return config->source.has_kind[RP_MUON] || config->source.has_kind[RP_ANTIMUON];
}

/* The number of particle kinds that the scores tell apart. */
static inline int rp_kind_count(const rp_transport_config *config)
{
    return rp_has_muons(config) ? RP_PARTICLE_KINDS : RP_LIGHT_KINDS + config->source.has_kind[RP_PROTON];
}

static inline double rp_most_latent_energy(const rp_transport_config *config)
{
    return rp_latent_energy(rp_has_muons(config) ? RP_ANTIMUON : RP_POSITRON);
}

/* The corners of a volume's axis-aligned bounding box. */
void rp_bound_volume(const rp_volume *volume, double lo[3], double hi[3]);
/* `boxes` has an element for each bin, and starts zeroed. */
void rp_find_plain_boxes(const rp_geometry *geometry, rp_plain_box *boxes);
/* A stack has a bin for each layer, a logical volume one for each row of its table, and any other one. */
static inline int rp_bins_of(const rp_volume *volume)
{
    return volume->solid == RP_LAYERS || volume->solid == RP_LOGICAL ? volume->cells[2] : 1;
}

static inline int rp_points_of(const rp_field_map *map)
{
    return map->count[0] * map->count[1] * map->count[2];
}

const rp_key_table *rp_transport_key_table(int index); /* see rp_mode */
void *rp_transport_configure(rp_deck *deck, rp_plan *plan);

/* pace.c */
void rp_transport_pace(void *config, rp_machine machine, int64_t step, double time, rp_plan *plan);
