/* access.h: the fields and particles that a mode lets the library's caller see and change. */
#pragma once
#include "rapidity/mesh.h"

/* Where in its step a mode calls rp_run.call_client. */
typedef enum { RP_POINT_BEFORE_PUSH, RP_POINT_BEFORE_SOLVE } rp_step_point;

/* One component of a field. */
typedef struct {
    const char *name; /* NULL after the last field */
    const rp_mesh *mesh;
    double *values;          /* in device memory, in the mesh's layout */
    unsigned staggering;     /* a bit for each grid axis along which the points lie half a cell up */
    double origin[3];        /* m: where the point 0 is, apart from that staggering */
    double unit, background; /* a value stands for value * unit + background in SI units */
    bool is_writable;        /* the mode advances it, and does not work it out anew in each step */
} rp_exposed_field;

enum { RP_MAX_EXPOSED_ATTRIBUTES = 128 };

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
    /* The first sets the attributes' count and names, and the second then sets the rest. */
    void (*name_attributes)(void *simulation, int species, rp_exposed_particles *particles);
    void (*read_particles)(void *simulation, int species, rp_exposed_particles *particles);
    /* columns[i] is the attribute i of name_attributes, or NULL if the caller gives none. All values are
     * finite. If any rank's particles are refused, nothing changes, and `refusal` says why on every rank. The
     * result is the status of the run. */
    rp_status (*add_particles)(void *simulation, int species, int64_t count, const double *const *columns,
                               rp_error *refusal);
} rp_mode_access;
