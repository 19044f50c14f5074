/* openpmd.h: one step of a series, as openPMD 1.1.0 with ED-PIC in parallel HDF5.
 *
 * Every function is collective. The first failure sticks: later calls do nothing, and rp_dump_close
 * reports it on every rank. The file appears under its name only once it is whole. */
#pragma once
#include "rapidity/comm.h"
#include "rapidity/mesh.h"

/* The files of a series are RP_DUMP_PREFIX STEP .h5, and one index. */
#define RP_DUMP_PREFIX "openpmd_"
#define RP_PARAVIEW_INDEX "paraview.pmd"
/* An output may keep a series for each face of the domain, in folders of its own whose names start so. */
#define RP_FACE_SERIES_PREFIX "particles_at_"

typedef struct rp_dump rp_dump;

/* Strings are ED-PIC's words; `parameters` are NULL where ED-PIC asks for none. */
typedef struct {
    const char *name, *parameters;
} rp_method;

/* The part of the grid that a mesh record shows. Each of its cells stands for `ratio` of the grid's
 * along each axis, and takes its value from the point rp_sampled_point(ratio) among those. */
typedef struct {
    rp_box cells; /* points that patches own; its sides are multiples of the ratio */
    int64_t ratio[3];
} rp_region;

static inline rp_region rp_whole_domain(const rp_grid *grid)
{
    return (rp_region){{.hi = {grid->cells[0], grid->cells[1], grid->cells[2]}}, {1, 1, 1}};
}

/* The value at that point belongs to the point's own cell centre if the ratio is 1, and else to the high
 * corner of that cell. */
static inline int64_t rp_sampled_point(int64_t ratio)
{
    return ratio > 1 ? ratio / 2 - 1 : 0;
}

typedef struct {
    const char *folder;           /* created if need be */
    int min_digits;               /* of the step in the file's name */
    const char *author, *comment; /* or NULL */
    int64_t step;
    double time, dt; /* s */
    /* For a file that is gathered slice by slice along z: its number of slices, and how many of them, at the
     * low end, the run did not reach. The file records both if any are missing. They are 0 for other
     * files. */
    int64_t slices, missing_slices;
    /* ED-PIC's attributes. Without a solver's name the file does not use that extension. */
    rp_method field_solver, current_smoothing, charge_correction;
    const char *field_boundary[3][2]; /* [grid axis][low, high] */
    const char *particle_boundary[3][2];
} rp_dump_spec;

/* A field is packed and written in rounds of at most this many cells. */
enum { RP_DUMP_ROUND_CELLS = 1 << 20 };

/* Powers of length, mass, time and current. */
typedef struct {
    double length, mass, time, current;
} rp_dimension;

/* One component of a mesh record. Those of one record have the same region. */
typedef struct {
    const char *record;
    const char *component; /* NULL for a scalar record */
    rp_dimension dimension;
    double time_offset; /* s */
    rp_method smoothing;
    const rp_region *region; /* NULL for the whole domain */
    unsigned nodal; /* bit a: along grid axis a it sits on the cells' low nodes, not at their centres */
} rp_field_spec;

/* The per-particle columns, in SI units; momentum is that of one physical particle. */
enum { RP_COLUMN_POSITION = 0, RP_COLUMN_MOMENTUM = 3, RP_COLUMN_WEIGHT = 6, RP_COLUMN_COUNT = 7 };

/* A further column. Consecutive ones with the same record are its components. */
typedef struct {
    const char *record;
    const char *component; /* NULL for a scalar record */
    rp_dimension dimension;
    bool is_integer; /* the file gets integers, though the caller passes doubles */
} rp_extra_column;

/* A run of particles in the file, and a box in (x, y, z) that holds them. */
typedef struct {
    int64_t first, count;
    double offset[3], extent[3]; /* m */
} rp_particle_patch;

/* The same on every rank. */
typedef struct {
    const char *name;
    double charge, mass; /* C and kg, of one physical particle */
    int shape;
    const char *deposition, *push, *interpolation; /* ED-PIC's words */
    bool wanted[RP_COLUMN_COUNT]; /* ids are always written, and the position along a missing axis is 0 */
    int64_t total;                /* may be 0 */
    int64_t patch_count;
    const rp_particle_patch *patches;
    int extra_count;
    const rp_extra_column *extras;
    double sampled_share; /* the share of particles that a stride or chance has kept; 0 stands for 1 */
    bool is_filtered;     /* a function has selected the particles */
} rp_species_spec;

typedef struct {
    int64_t first, count; /* the particles' indices in the file; count may be 0 */
    const double *columns[RP_COLUMN_COUNT];
    const uint64_t *ids;
    const double *extras; /* [extra column][count] */
} rp_particle_batch;

/* Borrows comm and mesh. Never NULL. */
rp_dump *rp_dump_open(const rp_comm *comm, const rp_mesh *mesh, const rp_dump_spec *spec);

/* Makes the following fields belong to another mesh, which it borrows. */
void rp_dump_mesh(rp_dump *dump, const rp_mesh *mesh);
/* `values` is one component in the mesh's layout, in host memory and SI units. */
void rp_dump_field(rp_dump *dump, const rp_field_spec *spec, const double *values);

/* Starts a species. Each rank then calls rp_dump_particles equally often, until all are written. */
void rp_dump_species(rp_dump *dump, const rp_species_spec *spec);
void rp_dump_particles(rp_dump *dump, const rp_particle_batch *batch);

/* Frees the dump. After a failure it leaves no file behind. */
RP_MUST_CHECK rp_status rp_dump_close(rp_dump *dump, rp_error *error);
/* Frees the dump, and removes its file. */
void rp_dump_discard(rp_dump *dump);
