/* level.h: one mesh, with the fields and the particles on it. A run has one level; all else belongs to the
 * run, in plasma.h.
 *
 * An array that lasts is registered once, by rp_add_field. That one entry has it allocated and released,
 * moved with the grid, saved in checkpoints, sent along with its patch, counted by --check, and shown to
 * the library's caller. */
#pragma once
#include "config.h"

#include "rapidity/parallel.h"

#define RP_YEE_FIELD "yee"
#define RP_CURRENT_FIELD "current"
/* The further parts into which an absorbing layer splits the fields. Only the patches that touch one have it.
 */
#define RP_SPLIT_FIELD "split"

typedef struct {
    const char *name; /* a checkpoint has it as fields/NAME */
    int components;
    const char *columns;          /* the components' names, separated by spaces; NULL for work space */
    bool is_staggered;            /* component c sits as that of Ex .. Bz does; else all are on the nodes */
    double units[RP_MOST_FIELDS]; /* the SI value of 1 in each component; all 0 unless clients may view it */
    bool moves_with_grid;
    bool is_saved;                /* it cannot be rebuilt from the rest of the state */
    int saved_below, saved_above; /* layers of ghosts that are saved too */
    /* NULL if all patches have it. Otherwise it gets a mesh, and so a layout, of those that do. */
    bool (*is_in_patch)(const rp_plasma_config *config, int64_t patch);
} rp_field_info;

typedef struct {
    rp_field_info spec;
    double **values; /* where its pointer is kept, which a shift or a filter may change at any time */
    rp_mesh *mesh;
    double *own; /* that place, unless the caller of rp_add_field has one */
} rp_field;

/* Arrays are in device memory, in the mesh's layout. Those that a run does not need are NULL. */
typedef struct {
    rp_mesh *mesh;
    rp_field *registry;
    int field_count;
    int64_t slack, slid; /* doubles: the room in which moving fields slide, and how far they have */

    double *fields;          /* Ex .. Bz where the grid has them, then F and G if there are any */
    double *total_fields;    /* Ex .. Bz plus the uniform background, then a component of ones */
    double *nodal_fields;    /* those interpolated to the nodes, for a momentum-conserving gather */
    double *centring_buffer; /* one component, for interpolating at a high order */
    double *potential;
    double *current, *current_buffer; /* the buffer takes the deposits, and then serves the filter */
    double *charges, *charge_buffer;  /* likewise, for the charge before and after the move */
    /* Where `fields`, and `current` or its buffer, may be other than zero; see fields/occupancy.c. Whoever
     * borrows the buffer between steps must leave it zeroed. */
    rp_occupancy field_occupancy, current_occupancy;
    bool *takes_deposits; /* [local patch] in this step; NULL unless the current's occupancy is kept */
    rp_exchange *field_exchange, *current_exchange, *charge_exchange;
    rp_exchange *density_exchange; /* sums one charge density; NULL unless every step needs that */

    rp_pic *pic; /* the particles */
    rp_migration *migration;
    rp_particle_buffer departures, arrivals; /* of the step under way, in host memory */
} rp_pic_level;

/* Registers the fields of the core and of all modules. It needs neither a mesh nor a device. */
void rp_register_fields(const rp_plasma_config *config, rp_pic_level *level);
/* `values` is the member of the level that is to point to the array, or NULL for a module's own field. */
void rp_add_field(rp_pic_level *level, double **values, rp_field_info spec);
/* NULL if there is none. The entry lasts as long as the level. */
const rp_field *rp_field_named(const rp_pic_level *level, const char *name);

/* Once the level has its mesh. */
void rp_allocate_fields(const rp_plasma_config *config, rp_device *device, rp_pic_level *level);
void rp_release_fields(rp_device *device, rp_pic_level *level);
/* The doubles that the fields take for one patch, with their share of the room to slide in. */
double rp_field_doubles_of_patch(const rp_plasma_config *config, const rp_pic_level *level,
                                 int64_t patch_stride, int64_t patch);
/* The words that a checkpoint has of one patch's fields. */
double rp_saved_field_words(const rp_plasma_config *config, const rp_pic_level *level, int64_t patch);
/* Moves the fields that follow the grid by `shift` cells. Their ghosts ahead must hold that many layers. */
void rp_shift_fields(const rp_plasma_config *config, rp_device *device, rp_pic_level *level, int shift);
