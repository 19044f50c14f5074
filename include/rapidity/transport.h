/* transport.h: tracks, the world through which they move, and the kernels that a back end has for them.
 *
 * Lengths are in m and energies in MeV. Energies are kinetic. Pointers in a world lead to device memory. */
#pragma once
#include "rapidity/device.h"
#include "rapidity/math/expression.h"
#include "rapidity/random.h"

#include <assert.h>
#include <string.h>

RP_BEGIN_C

#define RP_REST_ENERGY 0.51099895069 /* of the electron */
#define RP_LEAST_ENERGY 1e-3         /* that is followed */
#define RP_FAR 1e30

#define RP_PROTON_REST_ENERGY 938.27208943
#define RP_MUON_REST_ENERGY 105.6583755
#define RP_MUON_DECAY_LENGTH 658.638 /* c times its lifetime */

/* The heavy kinds come only from a source, and only such a run has tables and scores for them. */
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

/* What a proton or a muon gives an electron in a head-on collision. */
RP_HD double rp_largest_knock_on(int kind, double energy)
{
    const double mass = rp_rest_energy_MeV(kind), sum = mass + RP_REST_ENERGY;
    return 2.0 * RP_REST_ENERGY * energy * (energy + 2.0 * mass) /
           (sum * sum + 2.0 * RP_REST_ENERGY * energy);
}

/* What annihilation or decay will set free. A muon leaves an electron behind, and an antimuon takes one. */
RP_HD double rp_latent_energy(int kind)
{
    return kind == RP_POSITRON || kind >= RP_MUON
               ? rp_rest_energy_MeV(kind) + rp_charge_of(kind) * RP_REST_ENERGY
               : 0.0;
}

/* What happens to a track next, and its function in physics/transport/actions.h. A lane without a track waits
 * for START. */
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
    uint64_t id;    /* keys its random numbers; a secondary's comes from its parent's */
    uint32_t draws; /* of blocks of them so far */
    int32_t primary, cell;
    int16_t volume, medium, left; /* the last is the volume that it has just left */
    union {
        uint16_t idle_moves;  /* that its losses have not paid for */
        uint8_t vacancies[2]; /* of an ionised atom: places in its medium's shells */
    };
    uint8_t kind, group;
    bool is_primary : 1;
    unsigned batch : 7; /* its sample's slot in the tallies */
    uint8_t after;      /* a charged step is a leg, a hinge, a second leg, and then this action */
    float safety;       /* no boundary is nearer */
    float light_path;   /* c times the time since its primary set out; kept up only if there are detectors */
    float legs[2], turn, azimuth; /* (1 - cos) / 2, and a share of the circle */
    float loss;                   /* per length */
    union {
        float loss_growth;  /* its change per length */
        float photons_left; /* of a split bremsstrahlung */
    };
} rp_track;

enum { RP_MOST_COMPANIONS = (1 << 28) - 1 };

/* The particles of an event form a chain. All have the weight of the first, and count as one primary. */
typedef struct {
    double position[3], direction[3], energy, weight;
    float light_path;
    uint32_t kind : 4,
        companion : 28; /* the next is the world's `companions[companion - 1]`, unless this is 0 */
} rp_primary;

/* Tables of a medium have 8 rows for each doubling of the energy from 2^-10 MeV on, and are linear between
 * them. */
enum {
    RP_ROWS_PER_OCTAVE = 8,
    RP_LEAST_EXPONENT = -10,
    RP_ENERGY_ROWS = 27 * RP_ROWS_PER_OCTAVE + 1,
    RP_SHAPE_NODES = 64,
    RP_PHOTON_NODES = 1024
};

/* Of a charged particle, per m. Hard events are those above the medium's thresholds. The columns are in such
 * an order that each stage of a step finds its own among eight neighbours. */
enum {
    RP_STRAGGLING, /* the variance of the soft loss */
    RP_SOFT_LOSS,
    RP_ELASTIC_RATE,
    RP_KNOCK_ON_RATE,
    RP_PHOTON_RATE,
    RP_IMPACT_RATE, /* of the ionisations of inner shells that are followed */
    RP_ANNIHILATION_RATE,
    RP_RANGE,                             /* m, without radiation */
    RP_TRANSPORT,                         /* two: the inverse transport paths */
    RP_SOFT_TRANSPORT = RP_TRANSPORT + 2, /* the same without the hard collisions */
    RP_EMISSIONS =
        RP_SOFT_TRANSPORT + 2, /* the photons, impacts and annihilations to be expected over the range */
    RP_SCREENING,              /* Moliere's A */
    RP_RATE_COLUMNS = 16,
};

typedef struct {
    float rates[RP_ENERGY_ROWS][RP_RATE_COLUMNS];
    /* 1 / (turn + A) of a hard collision, at the node n beyond which a share (n / 63)^2 of them lies. */
    float turns[RP_ENERGY_ROWS][RP_SHAPE_NODES];
    /* k dsigma/dk, over its peak, where sqrt(1 - k / E) = n / 63. */
    float spectra[RP_ENERGY_ROWS][RP_SHAPE_NODES];
} rp_charged_tables;

#define RP_LEAST_MUON_RADIATION                                                                              \
    (4.0 * RP_REST_ENERGY) /* the threshold of pairs; weaker photons are negligible */

/* Of protons or of muons. The rate of photons is that of all inelastic events but knock-ons: nuclear
 * reactions, or photons and pairs. The rate of annihilation is that of a proton's nuclear elastic scattering.
 */
typedef struct {
    /* A muon's spectra are the rates of photons above the energy at node n, which lies at n / 63 of the way
     * from the least to the muon's own, in the logarithm. */
    rp_charged_tables common;
    float pairs[RP_ENERGY_ROWS][RP_SHAPE_NODES]; /* the same for pairs */
    float hydrogen_rates[RP_ENERGY_ROWS];        /* the part of the nuclear elastic rate that is on protons */
    float nucleons;                              /* of a typical other nucleus */
    float decay_share, lifetime;                 /* of a negative muon at rest; the second times c */
} rp_heavy_tables;

/* An edge has two nodes. */
typedef struct {
    float energy, rates[4]; /* per m, from RP_RAYLEIGH on */
    float binding;          /* what a photoelectron loses */
    float inverse_width;    /* of the interval up to the next node */
    float majorant; /* on it: no less than the whole rate of any medium that shares in delta tracking */
} rp_photon_node;

enum { RP_SHELL_ROWS = 63, RP_TRANSITIONS = 20, RP_NO_VACANCY = 255 };
enum { RP_MOST_INNER_SHELLS = 96, RP_MOST_ORBITALS = 192 };
#define RP_FIXED_SHARES_ENERGY 0.2 /* above it the shells keep their shares of the absorption */

/* A way to fill a vacancy. Those with an X-ray come first. */
typedef struct {
    float sum, energy; /* of the probabilities up to this one; of what it emits */
    uint16_t kind;
    uint8_t vacancies[2]; /* that it leaves in inner shells */
} rp_transition;

/* A K or L shell whose vacancies emit something above the medium's cuts. */
typedef struct {
    float binding, yield;            /* the second of fluorescence */
    float reach;                     /* m; nothing that it emits gets further */
    float impact_scale;              /* per m; 0 if ionisation by charged particles is not followed */
    bool is_k, is_radiative_only;    /* the second if that is followed only where it gives an X-ray */
    float absorption[RP_SHELL_ROWS]; /* the rate per m times the energy cubed, continued below the edge */
    rp_transition transitions[RP_TRANSITIONS];
} rp_inner_shell;

/* Electrons with about the same binding energy. The peak is that of their Compton profile, over 1 / (m c). */
typedef struct {
    float electrons, binding, peak;
} rp_orbital;

/* A model that is turned off has no shells, no orbitals, or an energy of RP_FAR. */
typedef struct {
    int shell_count, orbital_count;
    float outer_binding;             /* the largest of the shells that are not listed */
    float lpm_energy, lpm_logarithm; /* E_LPM, and Migdal's -log(s_1) */
    float reaches[RP_SHELL_ROWS];    /* the longest of the shells whose edges lie in a row or below it */
    rp_orbital orbitals[RP_MOST_ORBITALS]; /* with running sums of their shares of the electrons */
    rp_inner_shell shells[RP_MOST_INNER_SHELLS];
} rp_atom_tables;

/* A knock-on electron is followed from this multiple of the cut on. A weaker one stops within a few of the
 * cut's ranges. */
#define RP_KNOCK_ON_OVER_CUT 2.0

typedef struct {
    double density; /* kg/m^3; 0 for a vacuum, which has no tables */
    double electron_cut, photon_cut, knock_on_cut, plasma_energy;
    double capped_energy;  /* above it the hard collisions are as frequent as the volume's thinness demands */
    double most_soft_loss; /* in a step, over the energy */
    double hinge_delay;    /* see rp_place_hinge */
    /* A wall has a second medium, with fewer knock-ons, for steps that start deeper than `core_depth` and
     * stay deeper than that medium's `skin_depth`. Any other medium is its own skin and core. */
    int by_depth[2]; /* the skin and the core */
    double skin_depth, core_depth;
    rp_charged_tables charged[2];
    uint16_t first_node[2 * RP_ENERGY_ROWS]; /* of each half of a row */
    rp_photon_node photons[RP_PHOTON_NODES];
    /* dsigma of a pair over its peak, from the least share of the energy to a half. */
    float sharings[RP_ENERGY_ROWS][RP_SHAPE_NODES];
    /* The squared momentum transfer in MeV^2, and the integral of the squared form factor up to it. */
    float transfers[RP_SHAPE_NODES], coherent_sums[RP_SHAPE_NODES];
    rp_atom_tables atoms;
} rp_medium;

/* Layers and voxels are boxes of cells, and hold no other volume. A logical volume has its solid and places
 * in the world's `hierarchy`, and a track's cell is then its placement. Here it is a box around all its
 * copies, with as many cells along z as it has bins. */
typedef enum { RP_BOX, RP_TUBE, RP_SPHERE, RP_LAYERS, RP_VOXELS, RP_WORLD, RP_LOGICAL } rp_solid;
enum { RP_VOXEL_BITS = 10 }; /* of each index in a track's cell */

/* Volume 0 is the world: a vacuum without an end. */
typedef struct {
    rp_solid solid;
    bool is_turned, is_watched;               /* the second by an exit score */
    double centre[3], axes[3][3], half[3];    /* the first two halves of a tube are its radius */
    int parent, first_child, end_of_children; /* places in the world's `children` */
    int medium;
    int cells[3], first_cell, first_edge; /* places in the world's `cell_media` and `edges` */
    double spacing[3];                    /* of voxels */
    int first_bin;
    rp_action mover;
    double crossing_rate; /* per m, of the boundaries that delta tracking would pass over; 0 forbids it */
    double field[3], field_step; /* T; and how far a parsed field is taken as uniform */
    rp_expression field_functions[3];
    int field_map; /* in place of the functions: counts from 1 in the world's `field_maps`, or is 0 */
} rp_volume;

/* A volume, layer or placement that is a box along the world's axes and holds no other; else all is 0. It
 * fills a row of eight. */
typedef struct {
    double lo[3], hi[3], unused[2];
} rp_plain_box;

/* One component of a field, in T. It reaches `margins` spacings past its first and last points. */
typedef struct {
    float *values;
    double first[3], inverse_spacing[3], margins[2][3];
    int count[3], stride[3];
} rp_field_map;

/* What is done with the particles that leave a volume. */
typedef struct {
    int volume, face; /* 2 axis + side, or -1 for any */
    bool primaries_only, by_angle, is_logarithmic;
    double least_energy, least_cosine; /* to the volume's z axis */
    int bin_count, first_bin;          /* of each kind. Without bins the particles are kept. */
    double lowest, bins_per_unit;
} rp_exit_score;

typedef struct {
    double position[3], direction[3], energy, weight;
    uint64_t id;
    int32_t primary, stream; /* the world's kind_count * the score + the kind */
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

/* Beyond it, the tallies' quantum would show in what a photon leaves. */
#define RP_MOST_IMPORTANCE 0x1p20

typedef struct {
    rp_expression importance; /* of length 0 if photons keep their weights */
    int splitting;            /* of a primary's bremsstrahlung */
    int discarded_bin;        /* 0 without either */
} rp_biasing;

/* What an event has left in one channel of a detector, in quanta of its own. */
typedef struct {
    int64_t energy, moments[3]; /* the second is the energy times the position over RP_HIT_REACH */
    int64_t earliness;          /* of the first deposit */
} rp_hit_tally;

#define RP_HIT_REACH 0x1p15 /* m; beyond any volume */

/* An integer that is above 0, and the larger the shorter the path is. */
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

/* The first bins of each group. Then come those of the volumes, and the spectra. */
enum { RP_BIN_WEIGHT, RP_BIN_INCIDENT, RP_BIN_ESCAPED, RP_BIN_LOOPING, RP_BALANCE_BINS };
/* A count's quantum over an energy's, since a MeV may make a thousand particles. */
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
    const float *log_kermas;            /* [row] of air's, per fluence, in MeV m^2/kg */
    const rp_field_map *field_maps;     /* [map][component] */
    int score_count, mesh_count, fluence_count, bin_count, dose_count;
    rp_biasing biasing;
    int kind_count; /* that the scores tell apart */
    uint64_t seed;
    /* Tallies are integers, so that the order of the terms does not matter. */
    int64_t *bins;        /* [slot][group][bin] */
    int64_t *doses;       /* [slot][dose_count] for the meshes' bins */
    uint32_t *dose_marks; /* a bit for each block of `doses`, set where it has been added to */
    double quanta;        /* per MeV and unit of weight */
    bool is_shared;       /* by several threads of a CPU */
    rp_bad_field *bad_field;
    /* Of the detectors. */
    const int *channel_of_bin; /* [bin] or -1 */
    int channel_count;
    rp_hit_tally *hits; /* [primary][channel], or NULL if there is no detector */
    double hit_quanta;  /* per MeV */
} rp_world;

/* Consecutive primaries that a rank follows at once. They are in host memory. */
typedef struct {
    const rp_primary *primaries;
    int count;
    int slots;        /* of the tallies: sample s has slot s % slots */
    int64_t first_id; /* the number of the first primary in the run */
    double typical_energy;
    int lanes, queue_room; /* 0 for the back end's choice */
    bool is_timed;
} rp_batch;

/* Errors come from the scatter between samples of primaries, which follow from the primaries' numbers alone.
 * The first 16 primaries are a sample each, and every doubling of the number is cut into 8 more. So a run of
 * any length has enough of them, and a longer run starts with the same. Meshes are tallied by sample, and
 * all other bins by the groups into which a sample is dealt. */
enum { RP_SAMPLES_PER_OCTAVE = 8, RP_MOST_GROUPS = 64, RP_MOST_SLOTS = 128 };
enum { RP_LONGEST_STRETCH = 64 }; /* of consecutive primaries in one group */

enum { RP_BLOCK_CELLS = 8, RP_MARKS_PER_WORD = 32 };
/* A bin's quantum over a mesh's, whose cells take the energy of all groups. */
#define RP_MESH_SCALE (1.0 / RP_MOST_GROUPS)

/* The primary's sample has 2 to the power of this many. */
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

/* A sample is dealt out in stretches, which keep a thread's tallies in few cache lines. Each round of the
 * deal starts at a random group, or a source that repeats might give one group the same particles every time.
 */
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

/* Kernels add to all of it. Release `escapes` with free, and the buffers through the device. */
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
