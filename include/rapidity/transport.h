/* transport.h: tracks, the world through which they move, and the kernels that a back end has for them.
 *
 * Lengths are in m and energies, which are kinetic, in MeV. A world's pointers lead to device memory. A
 * `turn` is a polar deflection mu = (1 - cos theta) / 2, and an `azimuth` is phi / (2 pi). */
#pragma once
#include "rapidity/device.h"
#include "rapidity/math/expression.h"
#include "rapidity/random.h"

#include <assert.h>
#include <string.h>

RP_BEGIN_C

#define RP_REST_ENERGY 0.51099895069 /* of the electron */
#define RP_LEAST_ENERGY 1e-3         /* no track is followed below it */
#define RP_FAR 1e30

#define RP_PROTON_REST_ENERGY 938.27208943
#define RP_MUON_REST_ENERGY 105.6583755
#define RP_MUON_DECAY_LENGTH 658.638 /* c times the lifetime */

/* Protons and muons are the heavy kinds. A run has tables and scores for them only if it emits them. */
typedef enum {
    RP_PHOTON,
    RP_ELECTRON,
    RP_POSITRON,
    RP_PROTON,
    RP_MUON,
    RP_ANTIMUON,
    RP_PARTICLE_KINDS
} rp_particle_kind;
enum { RP_LIGHT_KINDS = RP_PROTON };

RP_HD double rp_rest_energy_MeV(int kind)
{
    return kind == RP_PHOTON   ? 0.0
           : kind < RP_PROTON  ? RP_REST_ENERGY
           : kind == RP_PROTON ? RP_PROTON_REST_ENERGY
                               : RP_MUON_REST_ENERGY;
}

RP_HD double rp_charge_of(int kind)
{
    return kind == RP_PHOTON ? 0.0 : kind == RP_ELECTRON || kind == RP_MUON ? -1.0 : 1.0;
}

RP_HD double rp_momentum_of(int kind, double energy)
{
    return sqrt(energy * (energy + 2.0 * rp_rest_energy_MeV(kind)));
}

/* T_max: the energy that a proton or a muon gives an electron in a head-on collision. */
RP_HD double rp_largest_knock_on(int kind, double energy)
{
    const double mass = rp_rest_energy_MeV(kind), sum = mass + RP_REST_ENERGY;
    return 2.0 * RP_REST_ENERGY * energy * (energy + 2.0 * mass) /
           (sum * sum + 2.0 * RP_REST_ENERGY * energy);
}

/* The energy that annihilation or decay releases. A mu- leaves an electron behind, and a mu+ takes one. */
RP_HD double rp_latent_energy(int kind)
{
    return kind == RP_POSITRON || kind >= RP_MUON
               ? rp_rest_energy_MeV(kind) + rp_charge_of(kind) * RP_REST_ENERGY
               : 0.0;
}

/* An action is the next thing to happen to a track: its name, its function in actions.h, and its label in the
 * profile. A lane is a place for one track, and an empty lane has the action RP_START. */
#define RP_ACTIONS(X)                                                                                        \
    X(RP_SCATTER, rp_take_step, "charged step")                                                              \
    X(RP_SLOW_DOWN, rp_slow_down_in_place, "slowing in place")                                               \
    X(RP_HEAVY_STEP, rp_plan_heavy_step, "proton or muon step")                                              \
    X(RP_MOVE, rp_move_straight, "move")                                                                     \
    X(RP_CURVE, rp_move_in_uniform_field, "move in a field")                                                 \
    X(RP_CURVE_PARSED, rp_move_in_parsed_field, "move in a parsed field")                                    \
    X(RP_COLLIDE, rp_scatter_hard, "elastic collision")                                                      \
    X(RP_IONISE, rp_knock_on, "ionisation")                                                                  \
    X(RP_RADIATE, rp_radiate, "bremsstrahlung")                                                              \
    X(RP_RADIATE_MANY, rp_radiate_many, "split bremsstrahlung")                                              \
    X(RP_ANNIHILATE, rp_annihilate, "annihilation")                                                          \
    X(RP_HEAVY_EVENT, rp_interact_heavy, "proton or muon interaction")                                       \
    X(RP_WEIGH, rp_weigh_photon, "splitting and roulette")                                                   \
    X(RP_FLY, rp_fly, "photon flight")                                                                       \
    X(RP_RAYLEIGH, rp_scatter_coherently, "Rayleigh")                                                        \
    X(RP_COMPTON, rp_scatter_incoherently, "Compton")                                                        \
    X(RP_ABSORB, rp_absorb_photon, "photoelectric")                                                          \
    X(RP_CONVERT, rp_make_pair, "pair production")                                                           \
    X(RP_SHELL, rp_ionise_inner_shell, "inner-shell ionisation")                                             \
    X(RP_RELAX, rp_relax, "relaxation")                                                                      \
    X(RP_SCORE, rp_score_exit, "scoring")                                                                    \
    X(RP_LOCATE, rp_locate_primary, "location")

#define RP_ACTION_NAME(action, function, label) action,
typedef enum { RP_ACTIONS(RP_ACTION_NAME) RP_START, RP_ACTION_COUNT } rp_action;
#undef RP_ACTION_NAME

typedef struct {
    double position[3], direction[3], energy, weight;
    uint64_t id;    /* keys the track's random numbers; a secondary's id is a hash of its parent's */
    uint32_t draws; /* the blocks of random numbers used so far */
    int32_t primary, cell;
    int16_t volume, medium, left; /* `left` is the volume that the track has just left */
    union {
        uint16_t idle_moves;  /* moves with too little loss; see rp_is_looping */
        uint8_t vacancies[2]; /* of an ionised atom: indices of its medium's shells */
    };
    uint8_t kind, group;
    bool is_primary : 1;
    unsigned batch : 7;           /* the tallies' slot for the primary's sample */
    uint8_t after;                /* the action that follows a charged step's two legs */
    float safety;                 /* a lower bound on the distance to any boundary */
    float light_path;             /* c t since the primary started; kept only if there are detectors */
    float legs[2], turn, azimuth; /* the lengths before and after the hinge, and the deflection there */
    float loss;                   /* the continuous loss dE/ds */
    union {
        float loss_growth;  /* d^2E/ds^2 */
        float photons_left; /* of a split bremsstrahlung */
    };
} rp_track;

enum { RP_MOST_COMPANIONS = (1 << 28) - 1 };

/* An event's particles form a linked list. They share the first one's weight and count as one primary. */
typedef struct {
    double position[3], direction[3], energy, weight;
    float light_path;
    uint32_t kind : 4, companion : 28; /* 1 + the next particle's index in the world's `companions`, or 0 */
} rp_primary;

/* A medium's tables have 8 rows per doubling of the energy from 2^-10 MeV on, and are interpolated
 * linearly. */
enum {
    RP_ROWS_PER_OCTAVE = 8,
    RP_LEAST_EXPONENT = -10,
    RP_ENERGY_ROWS = 27 * RP_ROWS_PER_OCTAVE + 1,
    RP_SHAPE_NODES = 64,
    RP_PHOTON_NODES = 1024
};

/* The columns of a charged particle's table, per m. Hard events are those above the medium's thresholds. The
 * order lets each stage of a step load all that it needs from eight neighbouring columns. */
enum {
    RP_STRAGGLING, /* the variance of the soft loss */
    RP_SOFT_LOSS,
    RP_ELASTIC_RATE,
    RP_KNOCK_ON_RATE,
    RP_PHOTON_RATE,
    RP_IMPACT_RATE, /* inner-shell ionisations whose relaxation is followed */
    RP_ANNIHILATION_RATE,
    RP_RANGE,                             /* m, without radiation */
    RP_TRANSPORT,                         /* the first two transport cross sections */
    RP_SOFT_TRANSPORT = RP_TRANSPORT + 2, /* the same without the hard collisions */
    RP_EMISSIONS =
        RP_SOFT_TRANSPORT + 2, /* the mean number of photons, impacts and annihilations over the range */
    RP_SCREENING,              /* Moliere's screening parameter A */
    RP_RATE_COLUMNS = 16,
};

typedef struct {
    float rates[RP_ENERGY_ROWS][RP_RATE_COLUMNS];
    /* 1 / (turn + A) of a hard collision. A fraction (n / 63)^2 of them deflects more than node n. */
    float turns[RP_ENERGY_ROWS][RP_SHAPE_NODES];
    /* The bremsstrahlung spectrum k dsigma/dk over its peak, at sqrt(1 - k / E) = n / 63. */
    float spectra[RP_ENERGY_ROWS][RP_SHAPE_NODES];
} rp_charged_tables;

#define RP_LEAST_MUON_RADIATION                                                                              \
    (4.0 * RP_REST_ENERGY) /* the threshold of pairs; weaker photons are negligible */

/* The tables of protons or of muons. The column RP_PHOTON_RATE holds nuclear reactions for a proton, and
 * photons plus pairs for a muon. RP_ANNIHILATION_RATE holds a proton's nuclear elastic scattering. */
typedef struct {
    /* A muon's `spectra` hold the rate of photons above each node's energy. The nodes are spaced
     * logarithmically from RP_LEAST_MUON_RADIATION to the muon's energy. */
    rp_charged_tables common;
    float pairs[RP_ENERGY_ROWS][RP_SHAPE_NODES]; /* the same for pairs */
    float hydrogen_rates[RP_ENERGY_ROWS];        /* the part of the nuclear elastic rate that is on protons */
    float nucleons;              /* the mass number of a typical nucleus other than hydrogen */
    float decay_share, lifetime; /* of a mu- at rest; `lifetime` is c tau */
} rp_heavy_tables;

/* A node of the photon cross sections. An absorption edge has two, for the values below and above it. */
typedef struct {
    float energy, rates[4]; /* per m: Rayleigh, Compton, photoelectric and pair production */
    float binding;          /* the binding energy of a photoelectron */
    float inverse_width;    /* of the interval up to the next node */
    float majorant;         /* on that interval, bounds the total rate of all media under delta tracking */
} rp_photon_node;

enum { RP_SHELL_ROWS = 63, RP_TRANSITIONS = 20, RP_NO_VACANCY = 255 };
enum { RP_MOST_INNER_SHELLS = 96, RP_MOST_ORBITALS = 192 };
#define RP_FIXED_SHARES_ENERGY 0.2 /* above it, each shell's fraction of the absorption is constant */

/* A transition that fills a vacancy. A shell lists the radiative ones first. */
typedef struct {
    float sum, energy; /* the cumulative probability, and the emitted energy */
    uint16_t kind;
    uint8_t vacancies[2]; /* the new vacancies in inner shells */
} rp_transition;

/* A K or L shell whose vacancies emit something above the medium's cuts. */
typedef struct {
    float binding, yield;            /* `yield` is the fluorescence yield */
    float reach;                     /* m; nothing that the shell emits gets further */
    float impact_scale;              /* per m; 0 if ionisation by charged particles is not followed */
    bool is_k, is_radiative_only;    /* radiative only: impacts count only if they give an X-ray */
    float absorption[RP_SHELL_ROWS]; /* E^3 times the rate per m, continued below the edge */
    rp_transition transitions[RP_TRANSITIONS];
} rp_inner_shell;

/* A group of electrons of similar binding energy. `peak` is J(0) of their Compton profile, in 1 / (m c). */
typedef struct {
    float electrons, binding, peak;
} rp_orbital;

/* A model that is turned off has no shells, no orbitals, or an energy of RP_FAR. */
typedef struct {
    int shell_count, orbital_count;
    float outer_binding;                   /* the largest binding energy of the unlisted shells */
    float lpm_energy, lpm_logarithm;       /* E_LPM, and Migdal's -log(s_1) */
    float reaches[RP_SHELL_ROWS];          /* the longest reach of the shells with edges up to each row */
    rp_orbital orbitals[RP_MOST_ORBITALS]; /* `electrons` is cumulative here, and ends at 1 */
    rp_inner_shell shells[RP_MOST_INNER_SHELLS];
} rp_atom_tables;

/* Knock-on electrons are followed above this multiple of the cut. Weaker ones stop within a few cut
 * ranges. */
#define RP_KNOCK_ON_OVER_CUT 2.0

typedef struct {
    double density; /* kg/m^3; 0 for a vacuum, which has no tables */
    double electron_cut, photon_cut, knock_on_cut, plasma_energy;
    double capped_energy;  /* above it, the step cap sets the rate of hard collisions */
    double most_soft_loss; /* the largest fraction of the energy that a step may lose */
    double hinge_delay;    /* see rp_choose_step */
    /* A medium may have a core: a copy with a higher knock-on threshold, for steps that start deeper than
     * `core_depth` and stay deeper than the core's `skin_depth`. Otherwise it is its own skin and core. */
    int by_depth[2]; /* the skin and the core */
    double skin_depth, core_depth;
    rp_charged_tables charged[2];
    uint16_t first_node[2 * RP_ENERGY_ROWS]; /* the first photon node in each half of a row */
    rp_photon_node photons[RP_PHOTON_NODES];
    /* Pair production's dsigma/dx over its peak, for the energy fraction x from its minimum to 1/2. */
    float sharings[RP_ENERGY_ROWS][RP_SHAPE_NODES];
    /* For Rayleigh scattering: q^2 in MeV^2, and the integral of the squared form factor up to q^2. */
    float transfers[RP_SHAPE_NODES], coherent_sums[RP_SHAPE_NODES];
    rp_atom_tables atoms;
} rp_medium;

/* Layers and voxels are boxes of cells, and hold no other volume. For a logical volume the world's
 * `hierarchy` has the solid and its placements, and a track's cell is the placement. The rp_volume is then a
 * bounding box of all copies, with one cell along z for each tally bin. */
typedef enum { RP_BOX, RP_TUBE, RP_SPHERE, RP_LAYERS, RP_VOXELS, RP_WORLD, RP_LOGICAL } rp_solid;
enum { RP_VOXEL_BITS = 10 }; /* per axis, in a track's packed cell index */

/* Volume 0 is the world, an unbounded vacuum. */
typedef struct {
    rp_solid solid;
    bool is_turned, is_watched;               /* watched: an exit score counts what leaves */
    double centre[3], axes[3][3], half[3];    /* a tube's half[0] and half[1] are its radius */
    int parent, first_child, end_of_children; /* indices into the world's `children` */
    int medium;
    int cells[3], first_cell, first_edge; /* indices into the world's `cell_media` and `edges` */
    double spacing[3];                    /* of voxels */
    int first_bin;
    rp_action mover;
    double crossing_rate;        /* boundaries per m that delta tracking would skip; 0 forbids it */
    double field[3], field_step; /* in T; the length over which a parsed field counts as uniform */
    rp_expression field_functions[3];
    int field_map; /* 1 + an index into the world's `field_maps`, or 0 to use the functions */
} rp_volume;

/* The corners of a volume, layer or placement that is an axis-aligned box without daughters; zeros for any
 * other. The padding lets it load as one row of eight doubles. */
typedef struct {
    double lo[3], hi[3], unused[2];
} rp_plain_box;

/* One component of a magnetic field, in T. It extends `margins` spacings past its first and last points. */
typedef struct {
    float *values;
    double first[3], inverse_spacing[3], margins[2][3];
    int count[3], stride[3];
} rp_field_map;

/* A score of the particles that leave a volume. */
typedef struct {
    int volume, face; /* the face is 2 axis + side, or -1 for any */
    bool primaries_only, by_angle, is_logarithmic;
    double least_energy, least_cosine; /* the cosine is taken with the volume's z axis */
    int bin_count, first_bin;          /* per particle kind; without bins the particles are stored */
    double lowest, bins_per_unit;
} rp_exit_score;

typedef struct {
    double position[3], direction[3], energy, weight;
    uint64_t id;
    int32_t primary, stream; /* stream = kind_count * score + kind */
} rp_escape;

typedef struct {
    double lo[3], hi[3], inverse_spacing[3], finest;
    int cells[3], first_bin;
} rp_dose_mesh;

RP_HD int64_t rp_cells_of(const rp_dose_mesh *mesh)
{
    return (int64_t)mesh->cells[0] * mesh->cells[1] * mesh->cells[2];
}

RP_HD double rp_diagonal_of(const rp_dose_mesh *mesh)
{
    double square = 0.0;
    RP_UNROLLED(i, 3)
        square += 1.0 / (mesh->inverse_spacing[i] * mesh->inverse_spacing[i]);
    return sqrt(square);
}

/* With a larger importance, a photon's deposits would be too small for the tallies' quantum. */
#define RP_MOST_IMPORTANCE 0x1p20

typedef struct {
    rp_expression importance; /* of length 0 if photons keep their weights */
    int splitting;            /* the splitting factor of a primary's bremsstrahlung */
    int discarded_bin;        /* 0 in a run without biasing */
} rp_biasing;

/* One event's deposits in one channel of a detector, in units of 1 / hit_quanta. */
typedef struct {
    int64_t energy, moments[3]; /* a moment is the sum of E x / RP_HIT_REACH */
    int64_t earliness;          /* of the first deposit; see rp_earliness_of */
} rp_hit_tally;

#define RP_HIT_REACH 0x1p15 /* m; beyond any volume */

/* Maps c t to a positive integer that falls as t grows, so that an atomic maximum finds the first hit. */
RP_HD int64_t rp_earliness_of(float light_path)
{
    int32_t bits = 0;
    memcpy(&bits, &light_path, sizeof bits);
    return (int64_t)INT32_MAX + 1 - bits;
}

RP_HD float rp_light_path_of(int64_t earliness)
{
    const int32_t bits = (int32_t)((int64_t)INT32_MAX + 1 - earliness);
    float light_path = 0.0F;
    memcpy(&light_path, &bits, sizeof bits);
    return light_path;
}

/* Each group's tallies start with the energy balance. The bins of the volumes and the spectra follow. */
enum { RP_BIN_WEIGHT, RP_BIN_INCIDENT, RP_BIN_ESCAPED, RP_BIN_LOOPING, RP_BALANCE_BINS };
/* Counts are tallied with a coarser quantum than energies, since one MeV may make a thousand particles. */
#define RP_COUNT_SCALE 0x1p-10

/* Where a track met a field that is not finite. The volume is 0 until one does. */
typedef struct {
    int volume;
    double place[3];
} rp_bad_field;

typedef struct {
    const rp_volume *volumes;
    const rp_medium *media;
    const rp_heavy_tables *heavy[2]; /* [medium] of protons and of muons, or NULL if the source has none */
    const int *children;
    const int16_t *cell_media;
    const double *edges;                  /* of layers, along the volume's z */
    const rp_plain_box *boxes;            /* [bin] */
    const struct rp_hierarchy *hierarchy; /* NULL unless the volumes are logical ones */
    const rp_exit_score *scores;
    const rp_dose_mesh *meshes;
    const rp_primary *companions;
    const rp_dose_mesh *fluence_meshes; /* each has bins for the fluence, and then for the kerma */
    const float *log_kermas;            /* [row] log of air's kerma per fluence in MeV m^2/kg */
    const rp_field_map *field_maps;     /* [map][component] */
    int score_count, mesh_count, fluence_count, bin_count, dose_count;
    rp_biasing biasing;
    int kind_count; /* the particle kinds that the scores tell apart */
    uint64_t seed;
    /* Tallies are integers, so that the order of the terms does not matter. */
    int64_t *bins;        /* [slot][group][bin] */
    int64_t *doses;       /* [slot][dose_count] for the meshes' bins */
    uint32_t *dose_marks; /* a bit for each block of `doses`, set once it is not empty */
    double quanta;        /* per MeV and unit of weight */
    bool is_shared;       /* whether several CPU threads add to the tallies */
    rp_bad_field *bad_field;
    const int *channel_of_bin; /* [bin] or -1 */
    int channel_count;
    rp_hit_tally *hits; /* [primary][channel], or NULL if there is no detector */
    double hit_quanta;  /* per MeV */
} rp_world;

/* Consecutive primaries that a rank follows at once. They are in host memory. */
typedef struct {
    const rp_primary *primaries;
    int count;
    int slots;        /* sample s is tallied in slot s % slots */
    int64_t first_id; /* the number of the first primary in the run */
    double typical_energy;
    int lanes, queue_room; /* 0 for the back end's choice */
    bool is_timed;
} rp_batch;

/* Statistical errors come from the scatter between samples (batches) of primaries, which depend only on the
 * primaries' numbers. The first 16 primaries are a sample each, and each doubling of the count adds 8
 * samples. So a run of any length has enough, and a longer run starts with the same ones. Meshes are tallied
 * by sample. For all other bins, each sample is divided further into groups. */
enum { RP_SAMPLES_PER_OCTAVE = 8, RP_MOST_GROUPS = 64, RP_MOST_SLOTS = 128 };
enum { RP_LONGEST_STRETCH = 64 }; /* of consecutive primaries in one group */

enum { RP_BLOCK_CELLS = 8, RP_MARKS_PER_WORD = 32 };
/* Meshes are tallied with a coarser quantum than bins, since a cell takes the energy of all groups. */
#define RP_MESH_SCALE (1.0 / RP_MOST_GROUPS)

/* log2 of the size of the primary's sample. */
RP_HD int rp_octave_of(int64_t primary)
{
    int octave = 0;
    while (primary >> octave >= (int64_t)2 * RP_SAMPLES_PER_OCTAVE)
        octave++;
    return octave;
}

RP_HD int rp_sample_of(int64_t primary)
{
    const int octave = rp_octave_of(primary);
    return RP_SAMPLES_PER_OCTAVE * octave + (int)(primary >> octave);
}

/* A sample's primaries go to the groups in consecutive stretches, which keep a thread's tallies in few cache
 * lines. Each cycle starts at a random group, so that a periodic source cannot bias one group. */
RP_HD int rp_group_of(int64_t primary)
{
    const int octave = rp_octave_of(primary);
    const uint64_t place = (uint64_t)(primary - (primary >> octave << octave));
    const uint64_t stretch = place >> rp_min(rp_max(octave - 6, 0), 6);
    static_assert(RP_MOST_GROUPS == 1 << 6 && RP_LONGEST_STRETCH == 1 << 6, "the shifts above");
    return (int)((stretch + rp_scramble(stretch / RP_MOST_GROUPS)) % RP_MOST_GROUPS);
}

/* Device memory that a back end keeps from one run of its kernels to the next. */
typedef struct {
    void *memory;
    size_t bytes;
} rp_work_buffer;

enum { RP_WORK_BUFFERS = 9 };

/* The kernels add to every member. Release `escapes` with free, and the buffers through the device. */
typedef struct {
    rp_escape *escapes;
    int64_t escape_count, escape_capacity;
    double tracks[RP_ACTION_COUNT], passes[RP_ACTION_COUNT], seconds[RP_ACTION_COUNT];
    double busy_lanes, lanes; /* summed over the rounds */
    rp_work_buffer buffers[RP_WORK_BUFFERS];
} rp_batch_results;

typedef struct rp_transport_kernels {
    /* Follows the primaries and all their secondaries to their ends. */
    void (*run)(const rp_world *world, const rp_batch *batch, rp_batch_results *results);
} rp_transport_kernels;

RP_END_C
