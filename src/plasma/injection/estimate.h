/* estimate.h: about how many particles a run will have, and where, without making them. Its time does not
 * grow with their number. */
#pragma once
#include "injection.h"

/* Over all ranks. */
typedef struct {
    double initial, injected;
    double mean, most;    /* in the domain, over the run; absorption by walls is not foreseen */
    double most_in_patch; /* at any time */
} rp_source_count;

/* A moving window that injects plasma is looked at in several places along its way. */
typedef struct {
    int place_count;
    int64_t patch_count;
    double *particles;        /* [place][patch id] */
    double *listed;           /* [patch id] those of them that come from beams and lists */
    rp_source_count *sources; /* [the loader's source] */
} rp_particle_estimate;

/* Collective. A failure is left in the run's error. */
rp_particle_estimate rp_estimate_particles(const rp_loader *loader);
void rp_release_estimate(const rp_particle_estimate *estimate);

/* The cells that the window moves in the whole run; negative if it moves down. */
double rp_window_travel(const rp_plasma_config *config);

/* Calls `visit` at a few thousand points, spread evenly over all the plasma that a source will make. */
typedef void rp_point_visitor(const rp_source *source, const double position[3], void *context);
void rp_sample_source(const rp_source *source, rp_point_visitor *visit, void *context);
