/* spacetime.h: the state of a relativity run, and what its parts call in one another. */
#pragma once
#include "boxes.h"

/* What a level keeps of a step that spans several of the driver's: the values at its start, the input of its
 * second stage, and its result less the last slope. The result itself is in `first`. */
enum { RP_KEPT_START, RP_KEPT_STAGE, RP_KEPT_SUM, RP_KEPT_ARRAYS };

typedef struct {
    rp_level level;
    double *values;         /* in device memory; between steps their ghosts within the level are filled */
    double *first, *second; /* the other arrays of a step, which are free between steps */
    double
        *kept[RP_KEPT_ARRAYS]; /* NULL until it takes a long step. During one, `values` are interpolated. */
    rp_exchange *ghosts;
    rp_coupling prolongation, restriction; /* with the next coarser level */
    rp_cell_blocks interior, boundary;
} rp_level_state;

/* What the solve for the punctures found. It is made of words, for checkpoints. */
typedef struct {
    double energy, bare_masses[RP_MAX_PUNCTURES], adm_masses[RP_MAX_PUNCTURES];
} rp_masses;

/* Where the run and its levels with long steps stand. It is made of words, for checkpoints. */
typedef struct {
    double phase;         /* the driver's steps since all levels began one together */
    double dt, subcycled; /* of the run that began them, since a restart may change its step */
    double start_times[RP_MAX_LEVELS];
    double merged_at; /* the time at which the tracks merged, or 0 */
} rp_clock;

typedef struct {
    const rp_relativity_config *config;
    rp_run *run;
    rp_level_fields fields;
    rp_level_plan plans[RP_MAX_LEVELS];
    int level_count; /* it falls when the holes merge */
    rp_level_state levels[RP_MAX_LEVELS];
    bool has_all_ghosts; /* also those that are prolonged */
    rp_clock clock;
    rp_tracks tracks;
    rp_masses masses;
    char *data_report; /* the text of initial_data.json, in a run from step 0 */
    struct rp_horizons *horizons;
    struct rp_wave_spheres *spheres;
    struct rp_spacetime_list *list;
} rp_spacetime;

/* levels.c. All are collective. */
/* Allocates the levels of `plans`, with zeros. */
rp_status rp_build_levels(rp_spacetime *self);
void rp_release_levels(rp_spacetime *self);
/* Moves the boxes to where the tracks and the number of ranks want them. */
void rp_regrid(rp_spacetime *self);
double *rp_allocate_level_array(const rp_spacetime *self, const rp_level *level); /* not collective */
void rp_exchange_all_levels(rp_spacetime *self);
void rp_complete_ghosts(rp_spacetime *self);
/* Not collective. The cells of this rank's patches within any of the regions. The device releases the items.
 */
rp_cell_blocks rp_own_cells(rp_device *device, const rp_level *level, const rp_box *regions,
                            int64_t region_count);
/* Not collective. `count` components of one of a level's arrays, where the host can read them until
 * rp_end_view. */
const double *rp_host_view(const rp_spacetime *self, const rp_level_state *state, const double *array,
                           int count);
void rp_end_view(const rp_spacetime *self, const double *view);

/* step.c */
rp_z4c_sweep rp_sweep_of(const rp_spacetime *self, int level);
rp_status rp_spacetime_step(void *simulation);
double rp_spacetime_end_time(void *simulation); /* see rp_mode */
/* The share of its long step that a level has behind it; 0 between steps, and for any other level. */
double rp_step_done(const rp_spacetime *self, int level);
/* A checkpoint holds the start of each long step that was under way. This takes those steps again. */
void rp_resume_steps(rp_spacetime *self);
rp_status rp_spacetime_check_finite(void *simulation);
/* Weights for rp_prolong that give the input of a fine stage. The fine step starts at `start` and is `ratio`
 * long, both in units of the coarse one. */
void rp_stage_mix(double start, double ratio, int stage, double mix[RP_TIME_LEVELS - 1]);

/* sampling.c */
typedef struct {
    int64_t count;
    const double (*positions)[3];
    int width; /* values per point */
    void (*evaluate)(const void *context, int64_t point, const rp_jet jets[RP_Z4C_VARIABLES], double *values);
    const void *context;
} rp_samples;

/* Collective. Evaluates each point on the finest level that holds it, and gives every rank all the values.
 * Returns false, and gives none, if a point lies outside the domain. */
bool rp_sample_points(const rp_spacetime *self, const rp_samples *samples, double *values);

/* state.c */
const rp_state *rp_spacetime_state(void *simulation);
void rp_forget_state_list(rp_spacetime *self);

/* initial/data.c. Solves for the data, and fills the levels if there are any. */
rp_status rp_set_initial_data(rp_spacetime *self);
