/* pic.h: the kernels of the plasma mode, as a table that each back end fills.
 *
 * Units are those of physics/pic/field_ops.h. `fields` is always Ex, Ey, Ez, Bx, By, Bz in the mesh's layout
 * and in device memory, with enough ghosts filled for the gather. Each back end stores particles as it likes;
 * they enter and leave it as records. */
#pragma once
#include "rapidity/device.h"
#include "rapidity/mesh.h"
#include "rapidity/particles.h"
#include "rapidity/physics/pic/bins.h"
#include "rapidity/physics/pic/current.h"
#include "rapidity/physics/pic/field_ops.h"
#include "rapidity/physics/pic/frames.h"
#include "rapidity/physics/pic/prescribed_motion.h"
#include "rapidity/physics/pic/push.h"

RP_BEGIN_C

/* In a ghost particle, the first fraction gives way to what tells its back end where the original is. */
enum { RP_ORIGIN = RP_FRACTION };

typedef struct {
    double kick;    /* times a field gives the pushers' half-step kick: (q / m) / (2 q_e / m_e) */
    double current; /* J of a particle of unit weight at the speed of light, if all of it fell on one point */
    bool gathers;   /* feels the grid's fields; it feels the applied ones in any case */
    bool deposits;
    bool pushed;   /* if not, it never changes; `kick` is then 0 and `deposits` false */
    bool massless; /* moves at c; `kick` is then 0 and `deposits` false */
    bool sparse;   /* it is known to fill few cells, so a back end need not keep it sorted */
    rp_injection_plane injection_plane;
    int charge_attribute; /* the attribute by which a particle's charge is multiplied; 0 if there is none */
    double
        radiation; /* the factor of physics/pic/radiation.h for a whole step, or 0. Only `kick` applies it. */
    /* These may change from step to step. With the first, `kick` has pushed the particles, and `advance` only
     * moves them. With the second too, it only sorts them, since `steer` has moved them. */
    bool is_kicked, has_prescribed_motion;
} rp_pic_species;

typedef struct {
    int order; /* 1 to RP_MAX_ORDER */
    rp_gather gather;
    rp_deposit deposit;
    rp_deposit_style style;
    rp_pusher pusher;
    double courant[3]; /* c dt / spacing per grid axis; if any species deposits, at most 1 but for rounding */
    double drift[3];   /* cells that the grid moves in a step; it takes direct deposition */
    bool lacks_b;      /* the grid's B is zero */
    rp_applied_fields applied; /* its functions are in host memory */
    int attribute_count;
    int species_count; /* may be 0 */
    const rp_pic_species *species;
    bool returns_escaped; /* particles that cross a wall are departures, with their bins outside the domain */
    bool plain_kernels;   /* keep no particle sorted: the baseline for tests and benchmarks */
    bool is_single;       /* momenta and fractions may be floats, and so may the arithmetic of a step */
    double rounding_gain; /* for those floats, new in each step, or 0 for the nearest; see
                             physics/pic/rounding.h */
    bool limits_radiation; /* see physics/pic/radiation.h */
} rp_pic_model;

/* A push of the momenta alone, by `steps` time steps. It leaves species that are not pushed as they are, and
 * does nothing if `steps` is 0. */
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
    double time;     /* s, at its start */
    double *current; /* three components, ghosts included, to add to; NULL if no species deposits */
    /* Cells by which the window will have moved when `settle` is called. The step gathers and deposits on the
     * grid as it is, and places particles, departures too, on the grid as it will be. */
    int shift;
    int64_t *absorbed; /* [species] in host memory; counts the particles that are dropped at a wall */
    bool skips_push;   /* the momenta have been pushed already */
    /* [species] in host memory, or NULL: adds up the rp_weighted_energy of those that are dropped. */
    struct rp_exact_sum *absorbed_energy;
} rp_pic_step;

/* Appends the initial particles of a species whose bins lie in `bins`, a box of global points inside one
 * patch. Any thread may call it, and the particles do not depend on how a patch is cut into boxes. */
typedef void rp_particle_source(void *context, int species, const rp_box *bins,
                                rp_particle_buffer *particles);

struct rp_antenna; /* physics/pic/antenna.h */
/* Of physics/pic/tunnelling.h and pairing.h. Kernels take them, and their arrays, in host memory. */
struct rp_ionisation;
struct rp_collisions;
/* Of physics/pic/selection.h. Kernels take them, and their functions, in host memory. */
struct rp_selection;
struct rp_moment;

/* A back end's particles, and what its kernels need to know of the mesh. */
typedef struct rp_pic rp_pic;

/* Of physics/pic/reductions.h, histogram.h and probe.h, and exact_sum.h. Kernels take them, and all their
 * functions and sites, in host memory. */
struct rp_cell_reduction;
struct rp_particle_reduction;
struct rp_histogram;
struct rp_probe;
struct rp_exact_sum;

/* Results that are "per patch" are host arrays over the rank's patches. Every kernel works on a rank that
 * has no patch. */
typedef struct rp_pic_kernels {
    /* Borrows all three. */
    rp_pic *(*create)(rp_device *device, const rp_mesh *mesh, const rp_pic_model *model);
    void (*destroy)(rp_pic *pic); /* accepts NULL */

    /* Runs the ops one after another. Patches are independent, so a back end may fuse them. */
    void (*apply)(rp_pic *pic, const rp_field_op *ops, int count);
    /* Sets the points and ghosts in `region` to unit * rp_sample_at. The function is in host memory. */
    void (*sample)(rp_pic *pic, rp_component component, rp_expression function, double unit, rp_box region);
    /* Per patch: the sum over owned points of the value squared times its rp_volume_share along each axis. */
    void (*sum_squares)(rp_pic *pic, rp_component component, double *sums);
    /* Per patch: the reduction's terms. */
    void (*reduce_cells)(rp_pic *pic, const struct rp_cell_reduction *reduction, double *results);
    /* Fills a host array with the six components at each of the probe's sites. */
    void (*probe)(rp_pic *pic, const struct rp_probe *probe, double *values);

    void (*load)(rp_pic *pic, rp_particle_source *source, void *context);
    void (*kick)(rp_pic *pic, int species, const rp_kick *kick);
    /* Moves the particles and leaves them in their old bins, for `advance` to sort. In between, only
     * deposit_generic may see them. */
    void (*move_as_prescribed)(rp_pic *pic, int species, const rp_prescribed_motion *motion);
    /* Sets the momentum of each particle of a species from rp_antenna_momentum. */
    void (*drive_antenna)(rp_pic *pic, int species, const struct rp_antenna *antenna);
    /* One step of all species: gather, push, move, deposit, drop those that left through a wall, and re-sort.
     * Those bound for another rank are appended to `departures`. Call `settle` before any other particle
     * kernel. */
    rp_fault (*advance)(rp_pic *pic, const rp_pic_step *step, rp_particle_buffer *departures);
    /* Ends the step, with the particles that came from other ranks, in any order. It may be called again. */
    void (*insert)(rp_pic *pic, const rp_particle_buffer *arrivals);

    /* Raises the level of the ions that tunnel, and appends copies of them in any order. */
    void (*ionise)(rp_pic *pic, int species, const rp_kick *fields, const struct rp_ionisation *ionisation,
                   rp_particle_buffer *ionised);
    /* With an even order a bin covers parts of several cells. `lend` appends guests: copies of at least those
     * particles whose cells are another rank's, with the cell in place of the bin. `collide` takes the guests
     * of this rank's cells and changes their momenta too, and `import_ghosts` those that this rank has lent.
     */
    void (*export_ghosts)(rp_pic *pic, const struct rp_collisions *collisions, rp_particle_buffer *ghosts);
    void (*collide)(rp_pic *pic, const struct rp_collisions *collisions, rp_particle_buffer *ghosts);
    void (*import_ghosts)(rp_pic *pic, const rp_particle_buffer *ghosts);

    /* The rest leave the particles as they are, and see a copy of the momenta after `kick`. */
    void (*count)(rp_pic *pic, int species, int64_t *counts); /* per patch */
    /* Per patch: the reduction's terms. */
    void (*reduce_particles)(rp_pic *pic, int species, const rp_kick *kick,
                             const struct rp_particle_reduction *reduction, double *results);
    /* Adds to a host array: the bins of one histogram after another. Their t is the kick's time. */
    void (*bin_particles)(rp_pic *pic, int species, const rp_kick *kick,
                          const struct rp_histogram *histograms, int count, struct rp_exact_sum *bins);
    /* Appends the particles of the local patches first <= p < end, patch after patch: those of the selection,
     * or all if that is NULL. It may take the room of all. */
    void (*copy_out)(rp_pic *pic, int species, const rp_kick *kick, const struct rp_selection *selection,
                     int first, int end, rp_particle_buffer *particles);
    void (*count_selected)(rp_pic *pic, int species, const rp_kick *kick,
                           const struct rp_selection *selection, int64_t *counts); /* per patch */
    /* Adds scales[species] * weight * shape to the nodes of `density`, ghosts included. If it looks `ahead`,
     * each particle counts where a step without a push will take it. */
    void (*deposit_charge)(rp_pic *pic, const double *scales, bool ahead, double *density);
    void (*deposit_generic)(rp_pic *pic, int species, const rp_kick *kick, const rp_generic_deposit *generic);
    /* Adds each particle's moment to its rp_cell_of_bin in `sums`; that may be a ghost. */
    void (*deposit_moment)(rp_pic *pic, int species, const rp_kick *kick, const struct rp_moment *moment,
                           double *sums);

    const struct rp_pic_storage *(*storage)(const rp_pic *pic); /* pic_storage.h */
} rp_pic_kernels;

RP_END_C

/* Whether `advance` moves it by its momentum. */
RP_HD bool rp_moves_freely(const rp_pic_species *species)
{
    return species->pushed && !species->has_prescribed_motion;
}

RP_HD bool rp_deposits_in_step(const rp_pic_species *species)
{
    return species->deposits && !species->has_prescribed_motion;
}
