/* boxes.h: where the refinement boxes lie, and what they cost. Nothing here needs MPI or a device. */
#pragma once
#include "config.h"

/* The punctures' positions and velocities. All members are doubles, for the checkpoint. */
typedef struct {
    double positions[RP_MAX_PUNCTURES][3], velocities[RP_MAX_PUNCTURES][3];
    double have_merged; /* 1 once the punctures are so close that the grid treats them as one hole */
} rp_tracks;

rp_tracks rp_initial_tracks(const rp_data_config *data);
void rp_centre_of_mass(const rp_data_config *data, const rp_tracks *tracks, double centre[3]);
/* Returns the distance from a point to the nearest cell of the outer boundary's layers. */
double rp_boundary_distance(const rp_space *space, const double position[3]);
/* Returns the half-width in cells of a hole's boxes, given the radius and spacing of its finest box. */
int64_t rp_box_half_cells(double radius, double spacing);

/* Plans the boxes for the step that begins with these tracks. Levels that are not needed get no box. */
void rp_plan_levels(const rp_relativity_config *config, const rp_tracks *tracks, int ranks,
                    rp_level_plan plans[RP_MAX_LEVELS]);
/* Updates `plans` during a run, `phase` base steps after all levels were last synchronised. A level keeps its
 * boxes while the next coarser level is in mid-step, or if the new boxes would not be properly nested. */
void rp_replan_levels(const rp_relativity_config *config, const rp_tracks *tracks, int ranks, int64_t phase,
                      rp_level_plan plans[RP_MAX_LEVELS]);
/* Returns the spacing of the finest level around a hole. */
double rp_spacing_at_hole(const rp_relativity_config *config, const rp_puncture *hole);
/* Returns the fraction of the ringdown's amplitude that Kreiss-Oliger dissipation removes along an axis out
 * to `radius`. It is 0 for a grid given by amr.n_cell, which has no wave zone. */
double rp_ringdown_loss(const rp_relativity_config *config, double radius);
/* Returns the peak memory of the rank that needs the most. */
rp_memory_need rp_relativity_memory(const rp_relativity_config *config,
                                    const rp_level_plan plans[RP_MAX_LEVELS], int ranks, int threads);
/* Returns the bytes of the variables' arrays alone, summed over all ranks. */
double rp_relativity_least_memory(const rp_relativity_config *config,
                                  const rp_level_plan plans[RP_MAX_LEVELS]);
rp_census rp_count_cells(const rp_relativity_config *config, const rp_level_plan plans[RP_MAX_LEVELS]);
/* Writes a note if ranks would idle for long on levels that have fewer patches than there are ranks. */
void rp_note_idle_ranks(const rp_relativity_config *config, const rp_level_plan plans[RP_MAX_LEVELS],
                        int ranks, FILE *stream);
void rp_relativity_advise(const void *configuration, const rp_plan *plan, rp_deck *deck);
rp_status rp_relativity_forecast(const void *config, rp_forecast *forecast, rp_error *error);
