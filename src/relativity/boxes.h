/* boxes.h: where the levels of refinement lie, and what they take. It needs no MPI and no device. */
#pragma once
#include "config.h"

/* It is made of words, for checkpoints. */
typedef struct {
    double positions[RP_MAX_PUNCTURES][3], velocities[RP_MAX_PUNCTURES][3];
    double have_merged; /* 1 once they have come so close that the grid treats them as one hole */
} rp_tracks;

rp_tracks rp_initial_tracks(const rp_data_config *data);
void rp_centre_of_mass(const rp_data_config *data, const rp_tracks *tracks, double centre[3]);
/* The distance from a point to the nearest cell of the outer boundary's layers. */
double rp_room_around(const rp_space *space, const double position[3]);
/* Half the side, in cells, of the boxes around a hole whose finest one has that spacing. */
int64_t rp_box_half_cells(const rp_mesh_config *mesh, double weight, double spacing);

/* For the step that begins with these tracks. Levels past the last one that is needed get no box. */
void rp_plan_levels(const rp_relativity_config *config, const rp_tracks *tracks, int ranks,
                    rp_level_plan plans[RP_MAX_LEVELS]);
/* At the peak, on the fullest rank. */
rp_memory_need rp_relativity_memory(const rp_relativity_config *config,
                                    const rp_level_plan plans[RP_MAX_LEVELS], int ranks, int threads);
/* The bytes of the variables' arrays alone, on all ranks together. */
double rp_relativity_least_memory(const rp_relativity_config *config,
                                  const rp_level_plan plans[RP_MAX_LEVELS]);
rp_census rp_count_cells(const rp_relativity_config *config, const rp_level_plan plans[RP_MAX_LEVELS]);
void rp_relativity_advise(const void *configuration, const rp_plan *plan, rp_deck *deck);
rp_status rp_relativity_forecast(const void *config, rp_forecast *forecast, rp_error *error);
