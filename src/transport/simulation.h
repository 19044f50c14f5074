/* simulation.h: a transport run. A step is a batch of primaries, which the ranks share. */
#pragma once
#include "config.h"
#include "rapidity/device_copies.h"
#include "rapidity/openpmd.h"

/* Sums over samples of primaries, for the error of the ratio estimator tally / weight (Cochran, Sampling
 * Techniques, 1977, chapter 6). They are the same on every rank. */
typedef struct {
    double samples, weight, squared_weight;
    struct rp_moments {
        double sum, squares, products; /* of tally, tally^2 and tally * weight */
    } at[];
} rp_sums;

/* A mean per unit of weight, and its standard error, which is NaN until there are two samples. */
typedef struct {
    double mean, error;
} rp_estimate;

/* A sum of tallies, 2^32 high + low. The sums of several ranks can be added word by word. */
typedef struct {
    int64_t high, low;
} rp_wide_tally;

static inline void rp_add_to_wide(rp_wide_tally *sum, int64_t tally)
{
    const int64_t low = sum->low + (tally & UINT32_MAX);
    sum->high += (tally >> 32) + (low >> 32);
    sum->low = low & UINT32_MAX;
}

/* The result does not depend on how the sum is split between the two words. */
static inline double rp_value_of_wide(rp_wide_tally sum)
{
    return 0x1p32 * (double)(sum.high + (sum.low >> 32)) + (double)(sum.low & UINT32_MAX);
}

static inline void rp_add_to_moments(struct rp_moments *moments, double value, double weight)
{
    moments->sum += value;
    moments->squares += value * value;
    moments->products += value * weight;
}

static inline void rp_count_sample(rp_sums *sums, double weight)
{
    sums->samples++;
    sums->weight += weight;
    sums->squared_weight += weight * weight;
}

typedef struct rp_escapes rp_escapes;
typedef struct rp_mesh_sums rp_mesh_sums;

/* The sample of the next primary is called open, and the finished samples are called whole. */
typedef struct {
    const rp_transport_config *config;
    rp_run *run;
    rp_pool pool; /* of the arrays below whose size is fixed */
    rp_world world;
    rp_device_copies copies; /* all of the world's arrays but its bins, doses and hits */
    int slots;
    struct {
        int64_t done;
        int64_t old_batch_size; /* 0 except while a checkpoint of version 0.1.0 is restored */
    } count;
    int64_t pass_size;   /* the primaries, over all ranks, between two looks at the clock */
    int64_t uncollected; /* a bound on the primaries in any rank's mesh tallies */
    /* The sums over groups of each bin, followed by those of the totals below. */
    rp_sums *whole_groups, *groups; /* `groups` includes the open sample */
    rp_wide_tally *open_bins;       /* [group][bin] this rank's terms */
    double open_weight;             /* over all ranks, at the last update of `groups` */
    int total_count;
    int *first_total;       /* [volume] its total, which in a stack precedes one for each material */
    rp_sums *whole_samples; /* only the counts and weights; `mesh_sums` has the moments */
    rp_mesh_sums *mesh_sums;
    rp_escapes *escapes;
    int64_t *pulses;      /* [slot][group][bin] pulse heights, which the host tallies; or NULL */
    int64_t hit_capacity; /* of the world's tallies of hits */
    rp_batch_results results;
    /* For checkpoints. */
    int64_t restored_patches; /* until a restart has filled them */
    bool is_laid_out;
    rp_sums *old_batches;
    rp_state state;
    rp_mesh *patches;
    double *work;
    rp_shared_item shared[6];
    rp_patch_item items[2];
} rp_transport;

/* world.c */
void rp_build_world(rp_transport *self);
/* Among these first primaries a group is a single stretch, so its tallies can have a finer quantum. */
enum { RP_FINE_PRIMARIES = 2 * RP_SAMPLES_PER_OCTAVE * RP_MOST_GROUPS * RP_LONGEST_STRETCH };
/* The tallies' quanta per MeV while that primary is followed. */
double rp_quanta_at(const rp_transport_config *config, int64_t primary);
/* Collective. Fails if a track has met a field that is not finite. */
rp_status rp_check_field(const rp_transport *self);
void rp_release_world(rp_transport *self);
/* The geometry in host memory, without tables or tallies. */
rp_world rp_host_world(const rp_geometry *geometry);

/* geometry/masses.c */
/* The masses in kg of those cells that are wanted, and 0 for the others. Release them with free. */
double *rp_weigh_cells(const rp_geometry *geometry, const rp_dose_mesh *mesh, const bool *is_wanted);

/* beam.c */
rp_primary rp_make_primary(const rp_transport_config *config, int64_t number);

/* sums.c */
void rp_create_sums(rp_transport *self);
/* Moves this rank's tallies of the bins into the open sample. */
void rp_take_bins(rp_transport *self, int sample);
/* Collective. Adds the open sample's groups to the whole ones, and returns their weight. */
double rp_close_groups(rp_transport *self, int sample);
/* Collective. Brings `groups` up to date. */
void rp_update_groups(rp_transport *self);
rp_estimate rp_estimate_from(const rp_sums *sums, const struct rp_moments *own);
rp_estimate rp_estimate_of(const rp_transport *self, int bin); /* of a bin or a total */
int64_t rp_words_of_sums(int64_t count);
/* The physical particles that the primaries so far stand for. */
double rp_shot_weight(const rp_transport *self);

/* The total of all deposits follows the bins. */
static inline rp_estimate rp_all_deposits(const rp_transport *self)
{
    return rp_estimate_of(self, self->config->bin_count);
}

/* mesh_sums.c */
/* An iterator over this rank's non-zero bins of one mesh. The members after `mesh` start zeroed. */
typedef struct {
    const rp_transport *transport;
    int first_bin;
    const rp_dose_mesh *mesh;
    int64_t cursor;
    int64_t cell; /* this and the tally describe the present bin */
    rp_estimate tally;
} rp_bin_walk;

rp_mesh_sums *rp_mesh_sums_create(const rp_transport_config *config, const rp_comm *comm);
void rp_mesh_sums_destroy(rp_mesh_sums *self); /* accepts NULL */
/* Collective. Moves all ranks' tallies of the meshes into the open sample. */
void rp_collect_meshes(rp_transport *self, int sample);
/* Adds the open sample to the whole ones, after rp_collect_meshes. */
void rp_close_meshes(rp_transport *self, double weight);
/* Moves to the next bin. Returns false if there is none. */
bool rp_next_scored_bin(rp_bin_walk *walk);
/* The most bytes that a rank's share takes. */
double rp_bytes_of_mesh_sums(const rp_transport_config *config, int ranks);
/* For a checkpoint. The item fills so many of this rank's patches. */
rp_patch_item rp_mesh_sums_item(rp_mesh_sums *self, int64_t *patches);
/* Collective. Sends the restored sums to the ranks that hold them now. */
void rp_mesh_sums_resume(rp_mesh_sums *self);
/* Takes this rank's share of the moments of all bins. */
void rp_mesh_sums_adopt(rp_mesh_sums *self, const struct rp_moments *moments, int64_t count);

/* pace.c */
/* The most primaries that a rank's tallies can hold. Like their quantum, it depends only on the source. */
int64_t rp_tally_capacity(const rp_transport_config *config);
/* The most primaries that a rank gives its back end at once. */
int64_t rp_primaries_at_once(const rp_transport_config *config, rp_machine machine);
int64_t rp_batch_size(const rp_transport_config *config, rp_machine machine);
/* A slot holds the tallies of one sample. */
int rp_slot_count(const rp_transport_config *config, bool has_gpus);
double rp_bytes_of_slot(const rp_transport_config *config);

/* step.c */
rp_status rp_transport_step(void *simulation);

/* saving.c: the mode's functions of these names. */
const rp_state *rp_transport_state(void *simulation);
rp_status rp_transport_lay_out(void *simulation);
rp_status rp_transport_resume(void *simulation);

/* output/events.c: before and after a run of the kernels. */
void rp_start_events(rp_transport *self, const rp_batch *batch);
void rp_take_events(rp_transport *self, const rp_batch *batch);

/* output/escapes.c, which also keeps the hits. */
typedef struct {
    double position[3];
    double values[3]; /* a particle's momentum, or a hit's energy, time and channel; in SI units */
    double weight, primary;
} rp_kept_row;

/* The streams of escaping particles come first, by score and kind, and those of the hits follow. */
static inline int rp_stream_of_hits(const rp_transport_config *config, int detector)
{
    return rp_kind_count(config) * config->score_count + detector;
}

rp_escapes *rp_escapes_create(const rp_transport_config *config, rp_run *run);
void rp_escapes_destroy(rp_escapes *self);
/* Where the rows wait until they are written, or NULL if no output keeps any. */
const char *rp_spool_folder(const rp_transport_config *config);
/* The next two functions add the rows from this rank's share of a pass. */
void rp_escapes_add(rp_escapes *self, rp_escape *escapes, int64_t count, int64_t first_id);
void rp_escapes_keep(rp_escapes *self, int stream, rp_kept_row row);
/* Collective. */
void rp_escapes_end_pass(rp_escapes *self);
/* For a checkpoint. The item fills so many of this rank's patches. */
rp_patch_item rp_escapes_item(rp_escapes *self, int64_t *patches);
rp_shared_item rp_escapes_totals(rp_escapes *self);
/* Collective. Sends the restored rows to the ranks that hold them now. */
void rp_escapes_resume(rp_escapes *self);
rp_status rp_write_escapes(const rp_transport *self, int output);
rp_status rp_write_hits(const rp_transport *self, int output);

/* The next three functions are collective. `mesh` is NULL for a file of particles. */
rp_dump *rp_open_score_dump(const rp_transport *self, int output, const rp_mesh *mesh);
/* Starts a species of `total` rows, which all lie in a volume's bounding box, or anywhere if that is NULL. */
void rp_dump_score_species(rp_dump *dump, rp_species_spec species, int64_t total, const rp_volume *volume);
/* `columns` holds x, y, z, the weight and the species' extra columns, each of `count` values. The three after
 * the first extra one also serve as the momentum, and the species says which are written. */
void rp_dump_score_rows(rp_dump *dump, int64_t first, int64_t count, const double *columns);

/* output/paths.c */
rp_status rp_write_paths(const rp_transport *self, int output);

/* output/doses.c, output/tables.c, output/reports.c */
rp_status rp_write_doses(const rp_transport *self, int output);
rp_status rp_write_geometry(const rp_transport *self, int output);
rp_status rp_write_fluences(const rp_transport *self, int output);
rp_status rp_write_layers(const rp_transport *self, int output);
rp_status rp_write_placements(const rp_transport *self, int output);
rp_status rp_write_spectrum(const rp_transport *self, int output);
rp_status rp_write_pulses(const rp_transport *self, int output);
rp_status rp_write_properties(const rp_transport *self, int output);
rp_status rp_write_report(const rp_transport *self, int output);
rp_status rp_write_profile(const rp_transport *self, int output);
/* Prints a note if even a score's largest value is too uncertain to be used. */
void rp_note_few_events(const rp_transport *self, int output, rp_estimate largest);
/* The fraction of the incident energy that is unaccounted for. */
double rp_imbalance(const rp_transport *self);

/* forecast.c */
rp_memory_need rp_transport_memory(const rp_transport_config *config, int ranks, int threads);
rp_status rp_transport_forecast(const void *config, rp_forecast *forecast, rp_error *error);
void rp_transport_advise(const void *config, const rp_plan *plan, rp_deck *deck);
