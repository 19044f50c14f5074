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

typedef struct rp_dump rp_dump;

/* Strings are ED-PIC's words; `parameters` are NULL where ED-PIC asks for none. */
typedef struct {
    const char *name, *parameters;
} rp_method;

typedef struct {
    const char *folder; /* created if need be */
    int min_digits;     /* of the step in the file's name */
    const char *author; /* or NULL */
    int64_t step;
    double time, dt; /* s */
    rp_method field_solver, current_smoothing;
    const char *field_boundary[3][2]; /* [grid axis][low, high] */
    const char *particle_boundary[3][2];
} rp_dump_spec;

/* Powers of length, mass, time and current. */
typedef struct {
    double length, mass, time, current;
} rp_dimension;

/* One component of a mesh record, at cell centres. */
typedef struct {
    const char *record;
    const char *component; /* NULL for a scalar record */
    rp_dimension dimension;
    double time_offset; /* s */
    rp_method smoothing;
} rp_field_spec;

/* The per-particle columns, in SI units; momentum is that of one physical particle. */
enum { RP_COLUMN_POSITION = 0, RP_COLUMN_MOMENTUM = 3, RP_COLUMN_WEIGHT = 6, RP_COLUMN_COUNT = 7 };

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
} rp_species_spec;

typedef struct {
    int64_t first, count; /* the place in the file; count may be 0 */
    const double *columns[RP_COLUMN_COUNT];
    const uint64_t *ids;
} rp_particle_batch;

/* Borrows comm and mesh. Never NULL. */
rp_dump *rp_dump_open(const rp_comm *comm, const rp_mesh *mesh, const rp_dump_spec *spec);

/* `values` is one component in the mesh's layout, in host memory and SI units. Cells are written; ghosts
 * and the extra point on a high wall are not. */
void rp_dump_field(rp_dump *dump, const rp_field_spec *spec, const double *values);

/* Starts a species. Each rank then calls rp_dump_particles equally often, until all are written. */
void rp_dump_species(rp_dump *dump, const rp_species_spec *spec);
void rp_dump_particles(rp_dump *dump, const rp_particle_batch *batch);

/* Frees the dump. After a failure it leaves no file behind. */
RP_MUST_CHECK rp_status rp_dump_close(rp_dump *dump, rp_error *error);
