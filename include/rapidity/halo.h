/* halo.h: which points of other patches, and of their periodic and mirror images, a patch's ghosts stand for.
 *
 * A wall is a mirror. Treating it as one more source of images lets a single list of box moves fill ghosts,
 * sum deposits, and apply conducting walls, however small the patches and the domain are. */
#pragma once
#include "rapidity/device.h"
#include "rapidity/mesh.h"

enum { RP_MAX_HALO_COMPONENTS = 16 };

typedef struct {
    unsigned staggered; /* bit a: sits half a cell up along grid axis a */
    /* [axis][low, high wall] 1 if even in the wall; -1 if odd, so that it vanishes on it; 0 if the wall is no
     * mirror, so that ghosts beyond the last patch are zero. A copy needs 0 wherever there is padding. */
    int parity[3][2];
} rp_symmetry;

typedef struct {
    int component_count;
    rp_symmetry components[RP_MAX_HALO_COMPONENTS];
    int below, above; /* ghosts to be set on each side */
    /* If false, ghosts become copies of owned points, in place. If true, each owned point and ghost of the
     * result becomes the sum of all that any patch deposited there, or on an image of it. */
    bool sums;
    int reach_below, reach_above; /* for sums: ghosts that hold deposits; those further out must be zero */
    int further[3];               /* for copies: more ghosts on both sides, per grid axis */
    int leading[3];               /* for copies: yet more, above if positive and below if negative */
    unsigned idle_axes;           /* for copies: bit a leaves the ghosts along grid axis a as they are */
} rp_halo;

/* The offsets of `transfer` count from the start of each patch's storage. */
typedef struct {
    int64_t source; /* patch id */
    rp_transfer transfer;
} rp_overlap;

/* Starts zeroed; release `items` with free. */
typedef struct {
    rp_overlap *items;
    int64_t count, capacity;
} rp_overlaps;

/* Replaces the list by what one component of a patch takes from others, in an order that depends on the grid
 * alone. The patch's own values in their own place are left out. */
void rp_halo_overlaps(const rp_mesh *mesh, const rp_halo *halo, int64_t patch, int component,
                      rp_overlaps *overlaps);

/* Like rp_halo_overlaps, for a dense array of the points in `box`, which may reach anywhere. The offsets
 * count from the array's start. Points whose originals are not in `valid` get zeros. */
void rp_halo_originals(const rp_mesh *mesh, rp_symmetry symmetry, rp_box valid, rp_box box,
                       const int stride[3], rp_overlaps *overlaps);

/* Returns the term that rp_halo_overlaps leaves out of a sum: the patch's own deposits. */
rp_transfer rp_halo_own_part(const rp_mesh *mesh, const rp_halo *halo, int64_t patch);

/* Returns a flag for each patch id. It is true at least for this rank's patches and for those that overlap
 * them. Release the flags with free. */
bool *rp_halo_neighbourhood(const rp_mesh *mesh, const rp_halo *halo);
