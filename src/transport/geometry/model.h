/* model.h: a geometry of logical volumes on the host: the back ends' arrays, and the names for output. */
#pragma once
#include "../tables/tables.h"
#include "shapes.h"

enum {
    RP_MOST_LOGICAL_VOLUMES = 32000, /* a track holds its volume in 16 bits */
    RP_MOST_DAUGHTERS = 1 << 20,     /* of all bodies */
    RP_MOST_PLACEMENTS = 1 << 22,
    RP_MOST_VOLUME_DEPTH = 64,
};

typedef struct {
    const char *name;
    const rp_material *material;
    int mother; /* the first volume in which this one is placed; it has a lower index */
    /* The remaining members describe all placements of the volume. */
    int copies, first_placement, bin_count;
    rp_bounds bounds;
} rp_logical_volume;

typedef struct {
    rp_frame frame;
    int body;
    const char *name;
    int copy_number;
} rp_daughter;

/* A row of the table of deposits: all copies of a volume within one placement. */
typedef struct {
    int placement, volume, bin;
} rp_model_row;

/* Volume 0 and body 0 are the vacuum around the world. The arrays are those of `hierarchy`. */
typedef struct rp_model {
    rp_hierarchy hierarchy;
    rp_logical_volume *volumes;
    rp_term *terms;
    rp_body *bodies;
    int *first_daughters; /* [body] an index into `daughters` */
    rp_daughter *daughters;
    rp_polyhedron *polyhedra;
    rp_branch *branches;
    rp_rotation *rotations;
    rp_placement *placements;
    rp_model_row *rows;
    int volume_count, term_count, body_count, daughter_count, polyhedron_count, branch_count, rotation_count,
        placement_count, row_count;
    int row_depth; /* deeper placements share their rows */
} rp_model;

/* placing.c. The caller frees the arrays that these functions add to the model. */
/* Builds the search trees, and all `placement_count` placements. */
void rp_place_bodies(rp_model *model);
/* Gives each placement its bin, resolving as many levels of the tree as fit in `most_rows`. */
void rp_choose_rows(rp_model *model, int most_rows);
rp_frame rp_frame_of(const rp_model *model, int placement);
/* A placement's path, as "/mother:copy/daughter:copy". The world is "/". Release it with free. */
char *rp_path_of(const rp_model *model, int placement);

/* survey.c */
void rp_sort_reals(double *values, int count); /* ascending */
/* The typical thickness in m of a volume's own material, without its daughters. */
double rp_measure_thickness(const rp_model *model, int volume);
/* A quick search traces the first sixteenth of the rays. If that finds nothing, the rest complete it. */
typedef enum { RP_QUICK_RAYS, RP_REMAINING_RAYS, RP_ALL_RAYS } rp_overlap_rays;
/* Fails, and lists the first few, if daughters overlap or leave their mothers by more than `tolerance` m. */
rp_status rp_find_overlaps(const rp_model *model, double tolerance, rp_overlap_rays which, rp_error *error);
