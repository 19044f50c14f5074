/* spacetime.h: the state of a relativity run, and what its parts call in one another. */
#pragma once
#include "boxes.h"

/* For dense output, a level keeps three arrays of a long step (see rp_period): the initial values, the input
 * of the second stage, and the result less its k4 term. The result itself is in `first`. */
enum { RP_KEPT_START, RP_KEPT_STAGE, RP_KEPT_SUM, RP_KEPT_ARRAYS };

typedef struct {
    rp_level level;
    double *values;               /* in device memory; same-level ghosts are valid between steps */
    double *first, *second;       /* RK4's work arrays, which are free between steps */
    double *kept[RP_KEPT_ARRAYS]; /* NULL until a long step, during which `values` is dense output */
    rp_exchange *ghosts;
    rp_coupling prolongation, restriction; /* from and to the next coarser level */
    rp_cell_blocks interior, boundary;
} rp_level_state;

/* The masses from the solve for the initial data. All members are doubles, for the checkpoint. */
typedef struct {
    double energy, bare_masses[RP_MAX_PUNCTURES], adm_masses[RP_MAX_PUNCTURES];
} rp_masses;

/* The progress of the long steps, and the time of merger. All members are doubles, for the checkpoint. */
typedef struct {
    double phase;         /* base steps since all levels were last synchronised */
    double dt, subcycled; /* as they were when the long steps began; a restart may change them */
    double start_times[RP_MAX_LEVELS];
    double merged_at; /* the time at which the tracks merged, or 0 */
} rp_clock;

typedef struct {
    const rp_relativity_config *config;
    rp_run *run;
    rp_pool pool; /* of what lasts the whole run */
    rp_level_fields fields;
    rp_level_plan plans[RP_MAX_LEVELS];
    int level_count; /* may fall when the holes merge */
    rp_level_state levels[RP_MAX_LEVELS];
    bool has_all_ghosts; /* the ghosts at refinement boundaries are valid too */
    rp_clock clock;
    rp_tracks tracks;
    rp_masses masses;
    char *data_report; /* the text of initial_data.json, in a run from step 0 */
    struct rp_horizons *horizons;
    struct rp_wave_spheres *spheres;
    rp_pool list; /* of the latest list of state */
    rp_mesh *listed_mesh;
} rp_spacetime;

/* levels.c. These functions are collective unless marked otherwise. */
/* Allocates the levels of `plans`, filled with zeros. */
rp_status rp_build_levels(rp_spacetime *self);
void rp_release_levels(rp_spacetime *self);
/* Moves the boxes to follow the punctures, and cuts them for the present number of ranks. */
void rp_regrid(rp_spacetime *self);
double *rp_allocate_level_array(const rp_spacetime *self, const rp_level *level); /* not collective */
void rp_exchange_all_levels(rp_spacetime *self);
void rp_complete_ghosts(rp_spacetime *self); /* prolongs the ghosts at refinement boundaries */
/* Not collective. Lists this rank's cells within the regions. Release the items through the device. */
rp_cell_blocks rp_own_cells(rp_device *device, const rp_level *level, const rp_box *regions,
                            int64_t region_count);
/* Not collective. Makes `count` components of a level's array readable on the host until rp_end_view. */
const double *rp_host_view(const rp_spacetime *self, const rp_level_state *state, const double *array,
                           int count);
void rp_end_view(const rp_spacetime *self, const double *view);

/* step.c */
rp_z4c_sweep rp_sweep_of(const rp_spacetime *self, int level);
rp_status rp_spacetime_step(void *simulation);
double rp_spacetime_end_time(void *simulation); /* see rp_mode */
/* Returns the completed fraction of a level's long step. It is 0 between steps and for other levels. */
double rp_step_fraction(const rp_spacetime *self, int level);
/* Repeats the long steps that were under way at a checkpoint, which holds only their initial values. */
void rp_resume_steps(rp_spacetime *self);
rp_status rp_spacetime_check_finite(void *simulation);
/* Finds the weights with which rp_prolong gives the input of a fine RK4 stage. The fine step starts at
 * `start` and has the length `ratio`, both in units of the coarse step. */
void rp_stage_mix(double start, double ratio, int stage, double mix[RP_TIME_LEVELS - 1]);

/* sampling.c */
typedef struct {
    int64_t count;
    const double (*positions)[3];
    int width; /* values per point */
    void (*evaluate)(const void *context, int64_t point, const rp_jet jets[RP_Z4C_VARIABLES], double *values);
    const void *context;
} rp_samples;

/* Collective. Evaluates each point on the finest level that covers it, and gives all values to every rank.
 * Returns false, with no values, if a point lies outside the domain. */
bool rp_sample_points(const rp_spacetime *self, const rp_samples *samples, double *values);

/* state.c */
const rp_state *rp_spacetime_state(void *simulation);

/* initial/data.c. Solves for the data, and fills the levels if there are any. */
rp_status rp_set_initial_data(rp_spacetime *self);
