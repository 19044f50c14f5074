/* fields.h: the field solvers, their sources, and the fields that particles gather. */
#pragma once
#include "plasma/grid/grid.h"

/* A solver of Maxwell's equations has `sum_deposits` and `advance`, and any other has `solve`. The functions
 * are collective, and leave the fields' ghosts to be exchanged. */
typedef struct rp_field_solver {
    const char *name; /* for the log */
    bool is_finite_difference, is_spectral, is_electrostatic;
    bool has_wide_stencil; /* Faraday's law is averaged across each derivative, as in CKC */
    bool has_potential;    /* all charge shares level.potential */
    bool is_relativistic;  /* each species has an electrostatic field in its own frame, and so a B */
    int margin;            /* the ghosts below a patch that its first stage covers; above it, there is one */

    /* These two handle plasma->solver_state, which holds nothing that a restart needs. */
    void (*create)(rp_plasma *plasma);
    void (*destroy)(rp_plasma *plasma);
    /* Sums the level's buffers over the patches, into its current and its charges. */
    void (*sum_deposits)(rp_plasma *plasma);
    void (*advance)(rp_plasma *plasma);
    /* Finds the fields of the particles as they are, at a time in s. */
    void (*solve)(rp_plasma *plasma, double time);
    /* Sets the nodes and a ghost above them, per c dt. NULL if second-order differences give it. */
    void (*divergence_of_e)(const rp_plasma *plasma, double *out);
    /* May be NULL. The doubles that it keeps on the fullest rank, if a component has `points` there. */
    double (*doubles)(const rp_plasma_config *config, int ranks, double points);
} rp_field_solver;

extern const rp_field_solver rp_yee_solver, rp_ckc_solver, rp_psatd_solver;
extern const rp_field_solver rp_no_solver, rp_lab_frame_solver, rp_relativistic_solver;

static inline bool rp_is_electromagnetic(const rp_plasma_config *config)
{
    return config->solver->advance != NULL;
}

static inline bool rp_has_solver(const rp_plasma_config *config)
{
    return rp_is_electromagnetic(config) || config->solver->is_electrostatic;
}

static inline bool rp_is_yee(const rp_plasma_config *config)
{
    return config->solver->is_finite_difference && !config->solver->has_wide_stencil;
}

/* Whether B is zero everywhere on the grid, at all times. */
static inline bool rp_lacks_b(const rp_plasma_config *config)
{
    return !rp_is_electromagnetic(config) && !config->solver->is_relativistic &&
           !rp_has_initial_field(config, 3);
}

/* ---- The keys. ---- */

extern const rp_key_table rp_solver_keys, rp_spectral_keys, rp_poisson_keys;
/* Returns false if the deck asks for a solver whose stability limit is not known. */
bool rp_read_solver(rp_deck *deck, rp_plasma_config *config);
const char *rp_solver_name(const rp_plasma_config *config);
void rp_read_current_centring(rp_deck *deck, rp_plasma_config *config);
void rp_check_cleaning(rp_deck *deck, const rp_plasma_config *config);
void rp_read_initial_fields(rp_deck *deck, rp_plasma_config *config);
void rp_read_applied_fields(rp_deck *deck, rp_plasma_config *config);
bool rp_has_fields(const rp_plasma_config *config); /* on the grid, or applied to the particles */
void rp_read_grid_velocity(rp_deck *deck, rp_plasma_config *config);
void rp_read_spectral_solver(rp_deck *deck, rp_plasma_config *config, bool grid_known);
void rp_widen_layer_guards(rp_plasma_config *config);
void rp_read_poisson(rp_deck *deck, rp_plasma_config *config, bool faces_known);

/* ---- deposits.c: from what the particles leave on the grid to the sources of the fields. ---- */

enum { RP_MAX_FILTER_OPS = 9 * RP_MAX_FILTER_PASSES };
/* Lists the binomial filter's passes over `components`, and returns their number. They go back and forth
 * between the two arrays, which this swaps so that *field is the result. */
int rp_filter_ops(const rp_plasma *plasma, int components, double **field, double **spare, rp_field_op *ops);
void rp_filter(const rp_plasma *plasma, int components, double **field, double **spare);
void rp_sum_current(rp_plasma *plasma); /* collective; leaves the sum to be filtered */
void rp_sum_charges(rp_plasma *plasma); /* collective; also filters the sums */
/* A deposit with the run's schemes. The caller sets its arrays and its scales. */
struct rp_generic_deposit rp_generic_deposit_of(const rp_plasma *plasma);
/* The charge of one of the model's species in the kernels' units; 0 if it deposits nothing. */
double rp_charge_scale(const rp_plasma *plasma, int species);

/* One component each, in device memory. A function that fills the result may swap the two. */
typedef struct {
    double *result, *spare;
} rp_work_space;
enum { RP_WORK_SPACE_ARRAYS = sizeof(rp_work_space) / sizeof(double *) };

rp_work_space rp_work_space_create(const rp_plasma *plasma);
void rp_work_space_destroy(const rp_plasma *plasma, const rp_work_space *space);
/* Collective. The filtered charge density in C/m^3, on the owned nodes and one ghost above them: of one
 * species, or if that is -1 of all that deposit. */
void rp_charge_density(const rp_plasma *plasma, int only_species, rp_work_space *space);
/* The same, but right only where no particles reach but those of `layers`; see rp_pic_kernels.deposit_charge.
 */
void rp_charge_density_from(const rp_plasma *plasma, int only_species, const bool *layers,
                            rp_work_space *space);

/* ---- occupancy.c: where the fields and the current are known to be zero. ---- */

void rp_create_occupancy(rp_plasma *plasma);
void rp_destroy_occupancy(rp_plasma *plasma);
/* Clears the current's buffer, before the particles move. */
void rp_clear_current(const rp_plasma *plasma);
/* Once the buffer has all deposits. */
void rp_find_occupied_current(const rp_plasma *plasma);
/* Flags the planes to which a stencil of that reach will spread the summed current. */
void rp_widen_occupied_current(const rp_plasma *plasma, int planes);
/* Once the current is summed. */
void rp_occupy_driven_fields(const rp_plasma *plasma);
/* After anything but a step has changed the fields. */
void rp_find_occupied_fields(const rp_plasma *plasma);
/* After the fields have slid by so many doubles. */
void rp_keep_empty_fields(const rp_pic_level *level, int64_t slid);

/* ---- gather.c and nci_filter.c: from the solver's fields to those that particles gather. ---- */

/* Ex .. Bz where the grid has them, with any uniform background. */
static inline double *rp_total_fields(const rp_plasma *plasma)
{
    return plasma->level.total_fields ? plasma->level.total_fields : plasma->level.fields;
}

/* The fields that particles gather and that output shows: WarpX's auxiliary fields. */
static inline double *rp_gather_fields(const rp_plasma *plasma)
{
    return plasma->level.nodal_fields ? plasma->level.nodal_fields : rp_total_fields(plasma);
}

rp_component rp_total_component(const rp_plasma *plasma, int component);
/* The grid axes along which a component of rp_gather_fields is staggered. */
unsigned rp_gather_staggering(const rp_plasma *plasma, int component);
/* The ghosts that a gather of that order reads. */
rp_margin rp_gather_margin(const rp_plasma *plasma, int order);
/* Prepares a newly allocated level.total_fields, if there is one. */
void rp_start_total_fields(const rp_plasma *plasma);
/* Brings rp_gather_fields up to date, once level.fields has its ghosts. */
void rp_update_gather_fields(const rp_plasma *plasma);
struct rp_probe_site;
/* [site][Ex .. Bz] rp_gather_fields in SI units, interpolated on the device. Release the result with free. */
double *rp_interpolate_fields(const rp_plasma *plasma, int order, rp_gather gather, int64_t count,
                              const struct rp_probe_site *sites);

enum { RP_NCI_FILTER_REACH = 4 }; /* cells along z */
/* What the push gathers: rp_gather_fields, passed through the NCI filter if the run has one. */
const double *rp_nci_filtered_fields(const rp_plasma *plasma);

/* ---- initial.c ---- */

/* Collective, once the particles are loaded. */
RP_MUST_CHECK rp_status rp_set_initial_fields(rp_plasma *plasma);
/* Collective. Sets the fields to the deck's, with B free of divergence. It may set the run's error. */
void rp_sample_initial_fields(rp_plasma *plasma);
/* Sets `values`, which sit as a component of the fields does, to the deck's in a box of global points. */
void rp_sample_initial_into(const rp_plasma *plasma, int component, rp_box region, double *values);

/* ---- The solvers' folders. ---- */

/* Half a step of B and a whole step of E by finite differences, over the owned points. */
rp_field_op rp_faraday_op(const rp_plasma *plasma);
rp_field_op rp_ampere_op(const rp_plasma *plasma);
/* The bytes in which one thread of the CPU updates the spectral solver's modes. */
double rp_spectral_buffer_bytes(const rp_plasma_config *config);
/* The largest number of cells that divides the sides of all the spectral solver's boxes along an axis. */
int64_t rp_common_box_side(const rp_plasma_config *config, int axis);
/* The space-charge fields at step 0: WarpX's solution, with the walls' potentials, and the one that is fitted
 * to any faces and solver. The second also sets the ghosts. */
bool rp_starts_with_self_fields(const rp_plasma_config *config);
void rp_add_self_fields(rp_plasma *plasma);
bool rp_starts_with_fitted_fields(const rp_plasma_config *config);
void rp_add_fitted_fields(const rp_plasma *plasma);
double rp_self_field_doubles(const rp_plasma_config *config, int ranks, double points); /* of either */
/* Removes the divergence of B, whose ghosts are set. */
void rp_project_b(rp_plasma *plasma);
