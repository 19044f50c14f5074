/* pic.h: the kernels of the plasma mode, as a table that each back end fills.
 *
 * Units are those of physics/pic/field_ops.h. `fields` is always Ex, Ey, Ez, Bx, By, Bz in the mesh's layout
 * and in device memory, with enough ghosts filled for the gather. Each back end stores particles in its own
 * way. They enter and leave it as the packed particles of particles.h. */
#pragma once
#include "rapidity/device.h"
#include "rapidity/math/exact_sum.h"
#include "rapidity/mesh.h"
#include "rapidity/particles.h"
#include "rapidity/physics/pic/bins.h"
#include "rapidity/physics/pic/components.h"
#include "rapidity/physics/pic/current.h"
#include "rapidity/physics/pic/frames.h"
#include "rapidity/physics/pic/injection_plane.h"
#include "rapidity/physics/pic/push.h"

RP_BEGIN_C

typedef struct {
    double kick;    /* (q / m) / (2 q_e / m_e): times a field, it gives the pushers' half-step kick */
    double current; /* J of a particle of unit weight at the speed of light, if all of it fell on one point */
    bool gathers;   /* it feels the grid's fields; it feels the applied ones in any case */
    bool deposits;
    bool pushed;   /* if not, the step leaves it as it is; `kick` is then 0 and `deposits` false */
    bool massless; /* it moves at c; `kick` is then 0 and `deposits` false */
    bool sparse;   /* it is known to fill few cells, so a back end need not keep it sorted */
    rp_injection_plane injection_plane;
    /* The factor of physics/pic/radiation.h for a whole step, or 0. Only the kernel `kick` applies it. */
    double radiation;
    /* m c^2 in J, by which a particle op's changes of energy are summed; 0 leaves the species out. */
    double rest_energy_in_balance;

    /* Its own attributes, in host memory. A particle stores number i at RP_FRACTION + dims + i. */
    const rp_attribute *own_attributes;
    int own_attribute_count;
    int charge_attribute; /* where a particle stores the factor on its charge, or 0 if there is none */

    /* These two may change from step to step. */
    bool is_kicked;             /* the kernel `kick` has pushed the particles, so `advance` only moves them */
    bool has_prescribed_motion; /* an op has moved them too, so `advance` only sorts them */
} rp_pic_species;

typedef struct {
    int order; /* of the particle shape, from 1 to RP_MAX_ORDER */
    rp_gather gather;
    rp_deposit deposit;
    rp_deposit_style style;
    rp_pusher pusher;
    double courant[3]; /* c dt / spacing per grid axis; if any species deposits, at most 1 but for rounding */
    double drift[3];   /* cells that a Galilean grid moves in a step; it needs direct deposition */
    bool lacks_b;      /* the grid's B is zero */
    rp_applied_fields applied; /* their functions are in host memory */
    int attribute_count; /* of a packed particle: the most of any species, to which the rest are padded */
    int species_count;   /* may be 0 */
    const rp_pic_species *species;
    bool returns_escaped; /* particles that cross a wall are departures, with their bins outside the domain */
    bool plain_kernels;   /* no particle is kept sorted: the baseline for tests and benchmarks */
    bool is_single;       /* momenta and fractions may be floats, and so may the arithmetic of a step */
    double rounding_gain; /* of physics/pic/rounding.h, new in each step; 0 rounds to the nearest float */
    bool limits_radiation; /* see physics/pic/radiation.h */
} rp_pic_model;

/* A push of the momenta alone, by `steps` time steps. It does nothing if `steps` is 0, or to a species that
 * is not pushed. */
typedef struct {
    const double *fields;
    double time; /* s, for the applied fields */
    double steps;
    rp_push_part part;
} rp_kick;

/* The first particle whose motion was not finite. It is removed, and the run must stop. */
typedef struct {
    bool happened;
    int species;
    int64_t bin[3]; /* global */
} rp_fault;

typedef struct {
    const double *fields;
    double time;     /* s, at the start of the step */
    double *current; /* three components, ghosts included, to add to; NULL if no species deposits */
    /* Cells by which the window will have moved when `insert` is called. The step gathers and deposits on the
     * grid as it is, and places particles, departures too, on the grid as it will be. */
    int shift;
    int64_t *absorbed; /* [species] in host memory; counts the particles that are dropped at a wall */
    bool skips_push;   /* the momenta have been pushed already */
    /* [species] in host memory, or NULL; adds up the rp_weighted_energy of the particles that are dropped. */
    rp_exact_sum *absorbed_energy;
} rp_pic_step;

/* What an op of the role RP_PROCESS has done on this rank. */
typedef struct {
    int64_t emitted, removed; /* particles */
    rp_exact_sum energy;      /* J gained; see rp_pic_species.rest_energy_in_balance */
    rp_bad_attribute bad;     /* of one of the products */
} rp_op_outcome;

/* One launch of a function of physics/pic/particle_ops.h on all particles of a species. */
typedef struct {
    int kind; /* an rp_particle_op_kind */
    int species;
    const void *arguments; /* in host memory, of the type that RP_PARTICLE_OPS names */
    /* Gives the op its time, and with RP_NO_PUSH its fields. Only an op that just reads may have a push. */
    rp_kick kick;
    /* The key and the counter of the op's random numbers. Launches of one op on one species in one step draw
     * the same numbers, unless their substreams differ. */
    uint64_t seed, stream, substream;
    /* For a process in strong fields, or NULL: [charge state][RP_CHANCE_TIERS] in device memory. The launcher
     * may skip a particle unless its rp_squared_rest_field exceeds the threshold for the tier of its
     * rp_chance_variate, with this salt. */
    const double *least_squared_fields;
    uint64_t chance_salt;
    rp_exact_sum *sums; /* [sum_count] in host memory, for rp_add_to_sum to add to */
    int64_t sum_count;
    rp_op_outcome outcome; /* run_ops fills it in */
} rp_particle_op;

/* Appends the initial particles of a species whose bins lie in `bins`, a box of global points inside one
 * patch. Any thread may call it, and the particles do not depend on how a patch is cut into boxes. */
typedef void rp_particle_source(void *context, int species, const rp_box *bins,
                                rp_particle_buffer *particles);

/* These are defined in physics/pic/. Kernels take them, and all that they point to but fields, in host
 * memory. */
struct rp_cell_reduction;
struct rp_collisions;
struct rp_field_op;
struct rp_particle_reduction;
struct rp_probe;
struct rp_selection;
struct rp_survey;

/* A ghost particle has, in place of its first fraction, what tells its back end where the original is. */
enum { RP_ORIGIN = RP_FRACTION };

/* A back end's particles, and what its kernels need to know of the mesh. */
typedef struct rp_pic rp_pic;

/* Results that are "per patch" are host arrays over the rank's patches. Every kernel works on a rank that
 * has no patch. */
typedef struct rp_pic_kernels {
    /* The result borrows all three arguments. */
    rp_pic *(*create)(rp_device *device, const rp_mesh *mesh, const rp_pic_model *model);
    void (*destroy)(rp_pic *pic); /* accepts NULL */

    /* ---- Fields. ---- */

    /* Runs the ops one after another. Patches are independent, so a back end may fuse the ops. */
    void (*apply)(rp_pic *pic, const struct rp_field_op *ops, int count);
    /* Sets the points and ghosts in `region` to unit * rp_sample_at. The function is in host memory. */
    void (*sample)(rp_pic *pic, rp_component component, rp_expression function, double unit, rp_box region);
    /* Per patch: the sum over owned points of the value squared times its rp_volume_share along each axis. */
    void (*sum_squares)(rp_pic *pic, rp_component component, double *sums);
    /* Per patch: the reduction's terms. */
    void (*reduce_cells)(rp_pic *pic, const struct rp_cell_reduction *reduction, double *results);
    /* Fills a host array with the six components at each of the probe's sites. */
    void (*probe)(rp_pic *pic, const struct rp_probe *probe, double *values);

    /* ---- Kernels that change particles. ---- */

    void (*load)(rp_pic *pic, rp_particle_source *source, void *context);
    void (*kick)(rp_pic *pic, int species, const rp_kick *kick);
    /* One step of all species: gather, push, move, deposit, drop those that left through a wall, and re-sort.
     * Particles bound for another rank are appended to `departures`. The next particle kernel must be
     * `insert`. */
    rp_fault (*advance)(rp_pic *pic, const rp_pic_step *step, rp_particle_buffer *departures);
    /* Adds particles of this rank's patches, given in any order, and ends the step if one is under way. */
    void (*insert)(rp_pic *pic, const rp_particle_buffer *arrivals);
    /* Runs the ops one after another, and fills in their outcomes. Products join their species by the time it
     * returns, so no op may act on a species into which an earlier one of the same call emits. */
    void (*run_ops)(rp_pic *pic, rp_particle_op *ops, int count);

    /* Pairs are drawn within cells, but with an even shape order a bin covers parts of several cells, which
     * may belong to other ranks. `export_ghosts` appends ghost particles: copies of at least those particles
     * whose cells are another rank's, with the cell in place of the bin. `collide` runs pair ops on this
     * rank's cells, and changes the momenta of the ghosts in them too. `import_ghosts` takes back the momenta
     * of the ghosts that this rank exported. */
    void (*export_ghosts)(rp_pic *pic, const struct rp_collisions *collisions, rp_particle_buffer *ghosts);
    void (*collide)(rp_pic *pic, const struct rp_collisions *collisions, rp_particle_buffer *ghosts);
    void (*import_ghosts)(rp_pic *pic, const rp_particle_buffer *ghosts);

    /* ---- Kernels that only read particles. Those that take a kick see a copy of the momenta after it. ----
     */

    void (*count)(rp_pic *pic, int species, int64_t *counts); /* per patch */
    /* Per patch: the reduction's terms. */
    void (*reduce_particles)(rp_pic *pic, int species, const rp_kick *kick,
                             const struct rp_particle_reduction *reduction, double *results);
    /* Does in one pass what would take several of reduce_particles and run_ops. A back end may lack it. */
    void (*survey)(rp_pic *pic, int species, const rp_kick *kick, const struct rp_survey *survey);
    /* Appends the particles of the local patches first <= p < end, patch after patch: those of the selection,
     * or all if that is NULL. The buffer may grow as if all were selected. */
    void (*copy_out)(rp_pic *pic, int species, const rp_kick *kick, const struct rp_selection *selection,
                     int first, int end, rp_particle_buffer *particles);
    /* Per patch: how many copy_out would append. It runs the same machine code, so no rounding can differ. */
    void (*count_selected)(rp_pic *pic, int species, const rp_kick *kick,
                           const struct rp_selection *selection, int64_t *counts);
    /* Adds scales[species] * weight * shape to the nodes of `density`, ghosts included. If it looks `ahead`,
     * each particle counts where a step without a push will take it. `layers` is NULL, or has a flag in host
     * memory for each global point from 0 on along the last grid axis; particles in the other bins may be
     * left out. */
    void (*deposit_charge)(rp_pic *pic, const double *scales, bool ahead, const bool *layers,
                           double *density);
    /* Adds the current of the particles where they are, if the model's deposition is direct. The kick is a
     * whole push without radiation. A back end may lack this. */
    void (*deposit_current)(rp_pic *pic, int species, const rp_kick *kick, double *current);

    const struct rp_pic_storage *(*storage)(const rp_pic *pic); /* see pic_storage.h */
} rp_pic_kernels;

RP_END_C

/* All the attributes that a species stores, from the momentum to its own. */
RP_HD int rp_attributes_in(const rp_pic_species *species, int dims)
{
    return RP_FRACTION + dims + species->own_attribute_count;
}

/* Whether `advance` moves the species by its momentum. */
RP_HD bool rp_moves_freely(const rp_pic_species *species)
{
    return species->pushed && !species->has_prescribed_motion;
}

RP_HD bool rp_deposits_in_step(const rp_pic_species *species)
{
    return species->deposits && !species->has_prescribed_motion;
}
