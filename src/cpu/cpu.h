/* cpu.h: the state of the CPU back end, and what its files share. */
#pragma once
#include "particle_tile.h"

#include "rapidity/pic_storage.h"

/* A particle on its way to another tile of its patch. Its stored attributes follow this head. */
typedef struct {
    rp_particle_tile *to;
    int attributes;
    unsigned bin;
} rp_handover;

/* Where the particles that have left a tile in this step are, in bytes of a thread's handovers. */
typedef struct {
    const struct rp_worker *worker;
    int64_t first, end;
} rp_handover_range;

/* A box of bins in a patch. Along a moving window's axis, tiles stay fixed in space, so they overhang their
 * patch at both ends, and the last may be empty. A tile that falls behind the patch is used again at its
 * front. */
typedef struct {
    int patch;                   /* local */
    int64_t corner[3];           /* the global bin of its bin number 0 */
    rp_box bins;                 /* the global bins of the tile that lie in the patch */
    int64_t first;               /* where a field component keeps the corner's point */
    rp_particle_tile *particles; /* [species] */
    rp_handover_range handovers;
} rp_tile;

/* A pencil is a row of consecutive tiles, which one thread takes in order. */
typedef struct {
    int64_t first, end;
} rp_pencil;

/* Pencils of one colour are never neighbours in a patch. Threads deposit one colour after another, so each
 * point gets its terms in the same order on any number of threads, with no atomics. */
enum { RP_COLOURS = 4 };

/* Less work than this is done sooner by one thread than by a team that must start and meet. */
enum { RP_POINTS_WORTH_THREADS = 8192, RP_ARRIVALS_WORTH_THREADS = 1024 };

/* What one thread keeps from tile to tile. */
typedef struct rp_worker {
    _Alignas(64) void *scratch;                    /* rp_tile_kernels.scratch_bytes, zeroed at first */
    rp_particle_list *movers;                      /* [species] */
    rp_particle_list *spares;                      /* [species] work space for sorting an overflow list */
    rp_particle_buffer leaving_tile, leaving_rank; /* the first also collects ghosts and products */
    int64_t *absorbed;                             /* [species] */
    struct rp_exact_sum *absorbed_energy;          /* [species] */
    char *handovers;
    int64_t handover_bytes, handover_capacity;
    rp_fault fault;
    _Alignas(64) int64_t next_pencil; /* of this thread's share; idle threads take from it too */
} rp_worker;

RP_HD int64_t rp_handover_size(int attributes)
{
    return (int64_t)((sizeof(rp_handover) + attributes * sizeof(rp_scalar) + 7) / 8 * 8);
}

RP_HD char *rp_add_handovers(rp_worker *worker, int count, int attributes)
{
    const int64_t start = worker->handover_bytes;
    worker->handover_bytes += count * rp_handover_size(attributes);
    if (worker->handover_bytes > worker->handover_capacity)
        worker->handovers =
            rp_reserve(worker->handovers, &worker->handover_capacity, worker->handover_bytes, 1);
    return worker->handovers + start;
}

/* Counts a particle that is dropped at a wall, and its energy. */
void rp_cpu_absorb(const rp_pic *pic, rp_worker *worker, int species, const double *attributes);

typedef struct rp_block_view rp_block_view; /* view.h */
typedef void rp_pencil_task(const rp_pic *pic, rp_worker *worker, const rp_pencil *pencil,
                            const void *context);
typedef void rp_patch_task(const rp_pic *pic, int patch);
typedef void rp_block_visitor(const rp_block_view *block, void *context);

typedef struct {
    const rp_pic *pic;
    const rp_tile *tile;
    int species;
    const rp_kick *kick;
    bool kicks; /* the visitor sees the momenta after the kick */
    rp_block_visitor *visitor;
    void *context;
} rp_tile_visit;

/* The arguments of rp_pic_kernels.deposit_charge. */
typedef struct {
    const double *scales;
    bool ahead;
    const bool *layers;
    double *density;
} rp_charge_job;

/* The arguments of rp_pic_kernels.deposit_current. */
typedef struct {
    int species;
    const rp_kick *kick;
    double *current;
} rp_current_job;

/* The functions that depend on the precision, but not on the dimension or shape order; see storage.c. */
typedef struct {
    rp_pic_storage storage;
    /* Adds a particle to the tile's overflow list. */
    void (*add_particle)(const rp_pic *pic, rp_tile *tile, const rp_packed_particle *packed);
    /* Fills a tile with its first particles of a species. The buffer holds only that species. */
    void (*load)(const rp_pic *pic, rp_tile *tile, const rp_particle_buffer *buffer);
    /* Adds the particles that a patch's tiles have handed over to their new tiles, in the order of the old.
     */
    rp_patch_task *deliver;
    /* Removes the particles that an op has given the weight RP_REMOVED_WEIGHT. */
    void (*remove_marked)(const rp_pic *pic, rp_tile *tile, int species);
} rp_tile_storage;

extern const rp_tile_storage rp_tile_storage_double, rp_tile_storage_single;

/* The kernels of one precision, dimension and shape order; see kernels/. */
typedef struct {
    size_t scratch_bytes;
    rp_pencil_task *advance;         /* its context is an rp_pic_step */
    rp_pencil_task *deposit_charge;  /* its context is an rp_charge_job */
    rp_pencil_task *deposit_current; /* its context is an rp_current_job */
    /* Shows the tile's blocks to a visitor. It may be given a copy of a tile with fewer layers of bins along
     * the last axis. Particles beyond those are then left out, or shown with any fields. */
    void (*visit)(const rp_pic *pic, const rp_tile *tile, int species, const rp_kick *kick,
                  rp_block_visitor *visitor, void *context);
} rp_tile_kernels;

struct rp_pic {
    const rp_mesh *mesh;
    const rp_pic_model *model;
    const rp_tile_kernels *kernels;
    const rp_tile_storage *store;
    int *stored_attributes;   /* [species] the vectors of a block */
    bool feels_only_the_grid; /* every species gathers, with no applied field and no charge state */
    bool feels_b;
    struct rp_applied_functions *applied; /* [thread] NULL if there are none; see applied.h */
    int tile_side[3];
    int64_t window_offset; /* the window's offset for which the tiles are cut */
    int overhang[3];       /* bins by which each patch's first tile starts before the patch */
    rp_tile *tiles;        /* patch after patch, with axis 0 running fastest; none if there is no species */
    int64_t tile_count;
    int64_t *first_tile; /* [local patch + 1] */
    /* The pencils, in two orders. Each array has one spare, so that each pencil has a successor. */
    rp_pencil *pencils, *pencils_by_patch;
    int64_t first_pencil[RP_COLOURS + 1];
    int64_t *first_pencil_of_patch;
    struct {
        int64_t particles, in_fullest_tile;
    } * patch_loads; /* [local patch] in the last step, if there are several threads */
    bool has_loads;
    rp_worker *workers;
    int worker_count;
};

extern const rp_pic_kernels rp_cpu_pic_kernels;

/* tiles.c */
void rp_cpu_create_tiles(rp_pic *pic);
void rp_cpu_free_tiles(rp_pic *pic);
void rp_cpu_follow_window(rp_pic *pic);
int64_t rp_cpu_tile_of(const rp_pic *pic, const rp_packed_particle *packed); /* its patch must be local */
void rp_cpu_tile_strides(const rp_pic *pic, int patch, int stride[3]);
/* Runs a task on every pencil with all threads, in an order that makes deposits reproducible. `finish`,
 * unless it is NULL, runs for each patch after all its pencils. */
void rp_cpu_each_pencil(const rp_pic *pic, rp_pencil_task *task, const void *context, rp_patch_task *finish);
unsigned rp_cpu_bin_of(const rp_pic *pic, const rp_packed_particle *packed); /* in its tile */

/* singles.c: shows a block of floats to a visitor. `fields` may be NULL. */
void rp_cpu_show_singles(const rp_tile_visit *visit, float *block, const int32_t *bins, unsigned live,
                         const float *fields);

/* The global bin of a tile's bin number. */
RP_HD void rp_tile_bin(const rp_pic *pic, const rp_tile *tile, int64_t number, int64_t bin[3])
{
    RP_UNROLLED(axis, 3) {
        bin[axis] = tile->corner[axis] + (number & (pic->tile_side[axis] - 1));
        number >>= __builtin_ctz((unsigned)pic->tile_side[axis]);
    }
}

/* The entries of rp_pic_kernels: wavefront.c, */
void rp_cpu_apply(rp_pic *pic, const struct rp_field_op *ops, int count);
/* fields.c, */
void rp_cpu_sample(rp_pic *pic, rp_component component, rp_expression function, double unit, rp_box region);
/* reductions.c, */
void rp_cpu_sum_squares(rp_pic *pic, rp_component component, double *sums);
void rp_cpu_reduce_cells(rp_pic *pic, const struct rp_cell_reduction *reduction, double *results);
void rp_cpu_reduce_particles(rp_pic *pic, int species, const rp_kick *kick,
                             const struct rp_particle_reduction *reduction, double *results);
/* survey.c, */
void rp_cpu_survey(rp_pic *pic, int species, const rp_kick *kick, const struct rp_survey *survey);
/* ops.c, */
void rp_cpu_run_ops(rp_pic *pic, rp_particle_op *ops, int count);
/* cells.c and collisions.c, */
void rp_cpu_export_ghosts(rp_pic *pic, const struct rp_collisions *collisions, rp_particle_buffer *ghosts);
void rp_cpu_import_ghosts(rp_pic *pic, const rp_particle_buffer *ghosts);
void rp_cpu_collide(rp_pic *pic, const struct rp_collisions *collisions, rp_particle_buffer *ghosts);
/* arrivals.c, */
void rp_cpu_insert(rp_pic *pic, const rp_particle_buffer *arrivals);
/* and readers.c. */
void rp_cpu_kick(rp_pic *pic, int species, const rp_kick *kick);
void rp_cpu_count(rp_pic *pic, int species, int64_t *counts);
void rp_cpu_copy_out(rp_pic *pic, int species, const rp_kick *kick, const struct rp_selection *selection,
                     int first, int end, rp_particle_buffer *buffer);
void rp_cpu_count_selected(rp_pic *pic, int species, const rp_kick *kick,
                           const struct rp_selection *selection, int64_t *counts);
