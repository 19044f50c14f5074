/* surface.h: finds one marginally trapped surface r = h(theta, phi), expanded in real harmonics. */
#pragma once
#include "analysis.h"

/* The jet of h: its value and its covariant derivatives on the unit sphere, in the orthonormal frame. */
enum { RP_H, RP_H_THETA, RP_H_PHI, RP_H_THETA_THETA, RP_H_THETA_PHI, RP_H_PHI_PHI, RP_SHAPE_JET };

typedef struct {
    int degree, mode_count, node_count;
    rp_sphere_node *nodes;
    double *basis; /* [node][entry of the jet][mode] */
} rp_surface_grid;

typedef struct {
    double centre[3];
    double *shape; /* [mode] the guess, and then the result */
    /* Punctures that must lie inside the surface, and one that must lie outside; NULL for none. */
    const double *inside[RP_MAX_PUNCTURES], *outside;
} rp_surface_search;

typedef struct {
    double centroid[3], least_radius, largest_radius, mean_radius, area, spin[3];
} rp_horizon;

double rp_irreducible_mass(const rp_horizon *horizon);
double rp_christodoulou_mass(const rp_horizon *horizon);

rp_surface_grid rp_surface_grid_create(rp_pool *pool, int degree);
void rp_set_sphere(const rp_surface_grid *grid, double radius, double *shape);
/* Collective. Returns false if there is no marginally trapped surface near the guess. */
bool rp_find_surface(const rp_spacetime *self, const rp_surface_grid *grid, const rp_surface_search *search,
                     rp_horizon *found);

/* health.c. Checks a horizon against its largest irreducible mass so far, which is updated, and against its
 * hole's initial spin. `hole` is NULL for the common horizon. */
void rp_check_horizon(const rp_spacetime *self, const rp_puncture *hole, const rp_horizon *found,
                      double *largest_mass);
