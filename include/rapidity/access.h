/* access.h: the fields and particles that a mode lets the library's caller see and change. */
#pragma once
#include "rapidity/mesh.h"

/* Where in its step a mode calls rp_run.call_client. */
typedef enum { RP_POINT_BEFORE_PUSH, RP_POINT_AFTER_FIELDS } rp_step_point;

/* One component of a field. */
typedef struct {
    const char *name; /* a literal; NULL after the last field */
    const rp_mesh *mesh;
    double *values;      /* in device memory, in the mesh's layout */
    unsigned staggering; /* a bit for each grid axis along which the points lie half a cell up */
    double unit;         /* a value times this is in SI units */
    const char *unit_name;
    bool is_writable; /* the mode advances it, and does not work it out anew in each step */
} rp_exposed_field;

enum { RP_MAX_EXPOSED_ATTRIBUTES = 1024 }; /* more than a deck can name */

/* The particles of one species in host memory, in SI units. */
typedef struct {
    int64_t count;
    int attribute_count;
    const char *names[RP_MAX_EXPOSED_ATTRIBUTES]; /* the mode's, which last as long as its configuration */
    double *columns[RP_MAX_EXPOSED_ATTRIBUTES];   /* release each, and the ids, with free */
    uint64_t *ids;
} rp_exposed_particles;

/* `simulation` is the mode's own. Only the functions that change it are collective, and they are called only
 * between two steps. */
typedef struct rp_mode_access {
    rp_exposed_field (*field)(void *simulation, int index);
    /* Renews all that follows from the writable fields, such as their ghosts. */
    void (*fields_changed)(void *simulation);
    const char *(*species_name)(void *simulation, int index); /* NULL after the last species */
    /* Sets the names of the attributes, and if `copies`, the rest too. */
    void (*read_particles)(void *simulation, int species, bool copies, rp_exposed_particles *particles);
    /* columns[i] is the attribute i of read_particles, or NULL if the caller gives none. All values are
     * finite. If any rank's particles are refused, nothing changes, and every rank gets the reason. */
    rp_status (*add_particles)(void *simulation, int species, int64_t count, const double *const *columns,
                               rp_error *refusal);
} rp_mode_access;
