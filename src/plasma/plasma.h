/* plasma.h: the state of a plasma run, and what the files of this mode share. */
#pragma once
#include "config.h"

#include "rapidity/parallel.h"

typedef struct rp_loader rp_loader; /* loading/loading.h */

/* The SI value of 1 in the kernels' units; see physics/pic/field_ops.h. */
typedef struct {
    double field[RP_MOST_FIELDS]; /* Ex .. Bz, F, G */
    double current;
    double charge, potential;
    double cell_volume; /* m^3; a missing axis counts as 1 m */
} rp_units;

rp_units rp_units_of(const rp_plasma_config *config);

typedef struct {
    double position;    /* m; where the low face would be if it did not move by whole cells */
    int64_t last_shift; /* cells, at the end of the last step; the current stays where it was before that */
    int64_t slid;       /* doubles from the start of a sliding field's storage to the field */
} rp_window;

typedef struct rp_open_faces rp_open_faces;

typedef struct {
    rp_mesh *mesh;
    double *fields;                  /* Ex .. Bz where the grid has them, then F and G if there are any */
    double *total_fields;            /* Ex .. Bz with the background, then ones; NULL without one */
    double *nodal_fields;            /* their averages on the nodes; NULL unless the gather needs those */
    double *nci_fields;              /* what a step gathers, against the Cherenkov instability; or NULL */
    double *centring_buffer;         /* one component, for centring at a high order; or NULL */
    double *potential;               /* NULL but with the lab-frame electrostatic solver */
    double *current;                 /* NULL if no species deposits */
    double *current_buffer;          /* takes the deposits, and serves the filter */
    double *charges, *charge_buffer; /* the same for the charge before and after a move; NULL if not needed */
    rp_exchange *field_exchange, *current_exchange, *charge_exchange;
    rp_exchange *density_exchange; /* sums one charge density; NULL unless every step needs that */

    rp_pic *pic;
    rp_migration *migration;
    rp_particle_buffer departures, arrivals;
} rp_pic_level;

/* Fields are in device memory, in the mesh's layout. Between steps, E, B and the positions are at the run's
 * time; the current, and after step 0 the momenta, are half a step earlier. */
typedef struct {
    const rp_plasma_config *config;
    rp_run *run;
    const rp_pic_kernels *kernels;
    rp_units units;
    rp_pic_level level;
    rp_pic_species *species; /* the model's */
    rp_pic_model model;
    rp_loader *loader;
    struct rp_laser *lasers; /* laser/antennas.c */

    const struct rp_field_solver *solver; /* solvers/solver.h */
    void *solver_state;

    rp_window window;
    struct rp_window_front *window_front; /* NULL unless that continues the fields */
    double *split;             /* the further parts of the fields, in the patches that touch a PML; or NULL */
    rp_open_faces *open_faces; /* NULL if no face is open */

    double *mean_speeds;              /* [species] of a rigid beam along z at the start, over c */
    struct rp_tunnelling *tunnelling; /* see processes/ionisation.c; NULL if no species is ionised */
    struct rp_carrier *carrier;       /* walls/carrying.c; NULL unless absorbed charge is carried out */
    int64_t injected;                 /* particles, on this rank */
    int64_t *absorbed;                /* [the model's species] particles, on this rank */
    rp_particle_buffer **scraped;     /* [output] see walls/scraping.c; NULL until needed */
    bool has_stepped;                 /* since it was created or restored */
    struct rp_tables *tables;         /* tables/tables.h */
    struct rp_accounts *accounts;     /* health/shared.h */

    struct rp_plasma_state *list;   /* state/list.h; NULL unless the state is listed */
    struct rp_restoring *restoring; /* NULL but between create_empty and resume */
    rp_plasma_config
        *recut_config; /* `config`, if a checkpoint's patches differ from the deck's; else NULL */
} rp_plasma;

static inline double *rp_component_of(const rp_plasma *plasma, double *field, int component)
{
    return field + component * plasma->level.mesh->layout.component_stride;
}

static inline size_t rp_field_bytes(const rp_plasma *plasma, int components)
{
    return (size_t)(components * plasma->level.mesh->layout.component_stride) * sizeof(double);
}

static inline double *rp_field_allocate(const rp_plasma *plasma, int components)
{
    return plasma->run->device->allocate(plasma->run->device, rp_field_bytes(plasma, components));
}

static inline void rp_clear_components(const rp_plasma *plasma, double *field, int components)
{
    for (int c = 0; c < components; c++)
        plasma->run->device->zero(plasma->run->device, rp_component_of(plasma, field, c),
                                  rp_field_bytes(plasma, 1));
}

/* Ex .. Bz where the grid has them, with any uniform background. */
static inline double *rp_total_fields(const rp_plasma *plasma)
{
    return plasma->level.total_fields ? plasma->level.total_fields : plasma->level.fields;
}

/* The fields that particles feel, and that output shows. */
static inline double *rp_gather_fields(const rp_plasma *plasma)
{
    return plasma->level.nodal_fields ? plasma->level.nodal_fields : rp_total_fields(plasma);
}

/* ---- yee.c: where things sit on the Yee grid, and the ops that follow from it. ---- */

/* Of Ex .. Bz, F or G, with no mirrors; the current sits as E does. */
rp_symmetry rp_yee_symmetry(const rp_grid *grid, int component);
/* The same, with the parities at the domain's faces. */
rp_symmetry rp_field_symmetry(const rp_plasma_config *config, int component);
/* Of the deposits that sit as a component of E does, or as F: a conductor adds an image of the opposite
 * charge. */
rp_symmetry rp_deposit_symmetry(const rp_plasma_config *config, int component);
/* One of the fields, where the grid has it. */
rp_component rp_field_component(const rp_plasma *plasma, int component);
/* The same of rp_total_fields. */
rp_component rp_total_component(const rp_plasma *plasma, int component);
/* The axes along which a component of rp_gather_fields is staggered. */
unsigned rp_gather_staggering(const rp_plasma *plasma, int component);
/* [site][Ex .. Bz] rp_gather_fields in SI units, interpolated on the device. Release it with free. */
struct rp_probe_site;
double *rp_interpolate_fields(const rp_plasma *plasma, int order, rp_gather gather, int64_t count,
                              const struct rp_probe_site *sites);
/* An op over the owned points, with forward steps. */
rp_field_op rp_op_on(const rp_plasma *plasma, rp_field_op_kind kind, double *out, const double *in);
/* Extends an op over ghosts. */
void rp_op_grow(const rp_plasma *plasma, rp_field_op *op, int below, int above);
/* The mean over each point and its neighbours in `direction` (1 or -1) along the grid axes in `axes`. */
rp_field_op rp_op_mean(const rp_plasma *plasma, double *out, const double *in, unsigned axes, int direction);
/* Collective. The sum of a component's squares over the domain, in cell volumes. */
double rp_sum_of_squares(const rp_plasma *plasma, rp_component component);

/* ---- ghosts.c: how far patches see each other. ---- */

/* The ghosts that the fields' layout needs. */
int rp_plasma_ghosts(const rp_plasma_config *config);
/* The ghosts below a patch that the solver's first stage covers; above it, there is one. */
int rp_solver_margin(const rp_plasma_config *config);
rp_halo rp_field_halo(const rp_plasma_config *config);
/* How to sum `count` deposits, so that the filter leaves the ghosts that the solver and the output read. They
 * are the current's three components, or else charges. */
rp_halo rp_deposit_halo(const rp_plasma_config *config, int count);

/* ---- deposits.c: from what the particles leave on the grid to the sources of the fields. ---- */

enum { RP_MAX_FILTER_OPS = 9 * RP_MAX_FILTER_PASSES };
/* Lists the filter's passes over `components`, and returns their number. They go back and forth between the
 * two fields, which this swaps so that *field is the result. */
int rp_filter_ops(const rp_plasma *plasma, int components, double **field, double **spare, rp_field_op *ops);
void rp_filter(const rp_plasma *plasma, int components, double **field, double **spare);
/* Collective. From the spare field to the current, which is left to be filtered. */
void rp_sum_current(rp_plasma *plasma);
void rp_sum_charges(rp_plasma *plasma); /* and filters them */
/* With nothing to add to, and no scales. */
rp_generic_deposit rp_generic_deposit_of(const rp_plasma *plasma);
/* Of one of the model's species in the kernels' units; 0 if it deposits nothing. */
double rp_charge_scale(const rp_plasma *plasma, int species);

/* ---- felt_fields.c: from the fields on the grid to those that particles gather. ---- */

enum { RP_NCI_FILTER_REACH = 4 }; /* cells along z */
/* Allocates total_fields, if there is a background. */
void rp_create_total_fields(rp_plasma *plasma);
/* Brings total_fields and nodal_fields up to date, once the ghosts are. */
void rp_update_gather_fields(const rp_plasma *plasma);
/* The fields that the step gathers. */
const double *rp_nci_filtered_fields(const rp_plasma *plasma);

/* ---- steering.c: rigid beams, and the other particles that do not move as their momenta say. ---- */

/* Collective. The mean of v / c over a species' macroparticles, whatever their weights. */
void rp_mean_velocity(const rp_plasma *plasma, int species, double beta[3]);
/* Collective, once the particles are loaded. */
void rp_start_rigid_beams(rp_plasma *plasma);
void rp_set_injection_planes(rp_plasma *plasma); /* from the mean speeds */
/* Returns false if one of the model's species moves freely in the coming step. */
bool rp_find_prescribed_motion(const rp_plasma *plasma, int species, rp_prescribed_motion *motion);

/* ---- open_faces.c and zones.c: PML and the other boundaries that are no mirrors. ---- */

/* Collective, once the fields and the current are allocated. */
void rp_open_faces_create(rp_plasma *plasma);
void rp_open_faces_destroy(const rp_plasma *plasma);
int64_t rp_split_length(const rp_plasma *plasma); /* doubles */
/* Collective, once the initial fields have their ghosts. */
void rp_open_faces_start(const rp_plasma *plasma, bool has_initial_b);

typedef enum { RP_BEFORE_SOLVER, RP_AFTER_FIRST_B, RP_AFTER_E, RP_AFTER_SECOND_B } rp_solver_moment;
enum { RP_MAX_OPEN_FACE_OPS = 15 }; /* of all moments together */
/* Lists what the solver must do at that moment, and returns the number of ops. */
int rp_open_face_ops(const rp_plasma *plasma, rp_solver_moment moment, rp_field_op *ops);
/* Collective, around a shift of the fields and the split field. */
void rp_open_faces_before_shift(const rp_plasma *plasma);
void rp_open_faces_after_shift(const rp_plasma *plasma);

/* The points of one of Ex .. Bz that are in no PML. */
rp_box rp_undamped_points(const rp_plasma_config *config, int component);
/* exp(-sigma dt) along a grid axis, at a position in cells. */
double rp_pml_damping(const rp_plasma *plasma, int axis, double position);
/* How many of the points that the solver covers in a patch are in a PML. */
int64_t rp_layer_points(const rp_plasma_config *config, int64_t patch);

/* ---- initial_fields.c ---- */

/* Collective, once the particles are loaded. */
RP_MUST_CHECK rp_status rp_set_initial_fields(rp_plasma *plasma);
/* Collective. Sets the fields to the deck's, with B free of divergence. A failure is left in the run's error.
 */
void rp_sample_initial_fields(rp_plasma *plasma);
/* Sets the points and ghosts of one component that lie in a box of global points. */
void rp_fill(const rp_plasma *plasma, double *values, double value, rp_box region);
/* Sets a component of the fields to the deck's initial value, in a box of global points. */
void rp_sample_initial_field(const rp_plasma *plasma, int component, rp_box region);
/* The same for other values that sit as that component does. */
void rp_sample_initial_into(const rp_plasma *plasma, int component, rp_box region, double *values);

/* ---- window.c ---- */

int rp_window_largest_shift(const rp_plasma_config *config); /* cells; 0 unless fields move with a window */
void rp_window_start(rp_plasma *plasma);
/* For fields that move with the window. rp_window_shift_fields changes their pointers. */
double *rp_sliding_allocate(const rp_plasma *plasma, int64_t doubles);
void rp_sliding_release(const rp_plasma *plasma, double *field); /* accepts NULL */
/* The parts of a step, in order. rp_window_advance returns the cells by which the step will end shifted. */
bool rp_window_is_active(const rp_plasma *plasma);
int rp_window_advance(rp_plasma *plasma);
void rp_move_mesh(rp_plasma *plasma, int shift); /* a Galilean grid moves without a shift too */
void rp_window_shift_fields(rp_plasma *plasma, int shift);

/* Collective. A component of the last step's current in the present cells, with one ghost above. It may be
 * put in `room`, which is one component. */
double *rp_shown_current(const rp_plasma *plasma, int component, double *room);

/* ---- window_front.c ---- */

void rp_window_front_create(rp_plasma *plasma); /* collective */
void rp_window_front_destroy(const rp_plasma *plasma);
/* Whether a shift lets one of the fields in from the PML ahead. */
bool rp_front_passes(const rp_plasma_config *config, int component);
/* Collective, once the fields are shifted and the other new points are set. */
void rp_window_continue_front(const rp_plasma *plasma, int shift);

/* ---- loading/: making particles. ---- */

/* Collective. Sets plasma->loader, and opens the files that it will read. It needs no mesh yet. */
RP_MUST_CHECK rp_status rp_loader_create(rp_plasma *plasma, bool is_restored);
void rp_list_loader(rp_plasma *plasma);
void rp_loader_destroy(rp_loader *loader);                    /* accepts NULL */
RP_MUST_CHECK rp_status rp_load_particles(rp_plasma *plasma); /* collective */
/* For every step of a run with a window, once the mesh has moved by `shift`. Appends this rank's new
 * particles, in any order. A failure is left in the run's error. */
void rp_continue_injection(rp_plasma *plasma, int shift, rp_particle_buffer *arrivals);
/* The same for the warm plasmas that it leaves out. They bring a current, so this comes before the walls. */
void rp_inject_thermal_flux(rp_plasma *plasma, int shift, rp_particle_buffer *arrivals);

/* ---- budget.c ---- */

/* Collective. Shares out the patches, or refuses a run that does not fit in memory and returns NULL. */
rp_mesh *rp_plan_mesh(const rp_plasma_config *config, rp_loader *loader, rp_run *run);

/* The same for a run that is restored. */
rp_mesh *rp_plan_saved_mesh(const rp_plasma_config *config, const rp_loader *loader,
                            const rp_saved_layout *saved, rp_run *run);

/* ---- work.c ---- */

double rp_patch_points(const rp_grid *grid, int64_t patch);
/* Without that of a PML. */
double rp_plain_work(const rp_grid *grid, int order, int64_t patch, double particles);
/* [local patch] Release these two with free. */
double *rp_count_patch_particles(const rp_plasma *plasma, bool only_stepped);
double *rp_count_work(const rp_plasma *plasma);
double rp_patch_work(const rp_plasma_config *config, int64_t patch, double particles);
/* About how many particles a patch has whose state takes so many bytes, and whose step so much work. */
double rp_saved_particles(const rp_plasma_config *config, int64_t patch, double bytes, double work);

/* ---- step.c ---- */

RP_MUST_CHECK rp_status rp_plasma_step(rp_plasma *plasma);
/* Collective. Takes particles that have been steered between steps to their bins. */
void rp_sort_moved_particles(rp_plasma *plasma);
/* What brings a copy of the momenta to the time of the positions, if the deck wants that. */
rp_kick rp_output_kick(const rp_plasma *plasma);
