/* rapidity.h: the C interface of Rapidity. docs/library.md introduces it.
 *
 * A function that is marked collective must be called by all ranks of the simulation, in the same order and
 * with the same names, and returns the same result on all. Call the library from one thread at a time, which
 * may call MPI, and outside OpenMP's parallel regions. Strings are copied unless a comment says otherwise.
 *
 * The library never starts or ends MPI, catches no signal, and changes neither the environment nor the
 * working directory. It computes with the program's floating-point mode, and gives each thread its own mode
 * back before it returns or calls a callback. */
#ifndef RAPIDITY_H
#define RAPIDITY_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The values are the program's exit codes. rp_simulation_error says what went wrong. */
typedef enum {
    RP_SUCCESS = 0,
    RP_RUN_FAILED = 1, /* the simulation cannot go on */
    RP_REFUSED = 2,    /* the deck or an argument is wrong, and the call has changed nothing */
} rp_result;

typedef struct rp_simulation rp_simulation;

/* Members that are left zero have their defaults. One of `deck_text` and `deck_path` must be given. */
typedef struct {
    const char *deck_text;
    const char
        *deck_path; /* the file to read; beside `deck_text`, only the name that messages give the deck */
    int override_count;
    const char *const *overrides; /* "key=value", as on the command line */
    /* Where relative paths of output and of amr.restart start; by default, in the working directory. It is
     * created if need be. The deck's input files are still looked for from the working directory. */
    const char *folder;
    bool resumes; /* go on from the newest good checkpoint, as --resume does */
    /* Rank 0 prints the log and the errors to these borrowed streams. NULL prints nothing. */
    FILE *log, *errors;
    /* The communicator should hold all tasks that mpirun or srun has started. Refuse it if it does not. */
    bool uses_all_tasks;
    /* Polled between steps. Returns the signals that have arrived since its last call, with bit n set for the
     * signal n. Those of rp_simulation_signals give a checkpoint or a stop, on all ranks at one step. */
    uint64_t (*take_signals)(void);
} rp_options;

/* ---- The life of a simulation ---- */

/* Collective. Builds the initial state, or restores a checkpoint, on a duplicate of `comm`, and moves earlier
 * results aside. The simulation keeps the number of OpenMP threads that the caller has now. *simulation is
 * set even on failure, for the error's text, and must be destroyed. */
rp_result rp_simulation_create(MPI_Comm comm, const rp_options *options, rp_simulation **simulation);

/* Collective. Takes `count` steps, or fewer if the run ends or is stopped, and writes the output and the
 * checkpoints that are due. The first call also writes the output of step 0. */
rp_result rp_simulation_step(rp_simulation *self, int64_t count);
#define RP_TO_THE_END INT64_MAX

/* Collective. Writes a checkpoint now, unless this step has one. */
rp_result rp_simulation_checkpoint(rp_simulation *self);

/* Collective. Writes the last rows of tables, the final status.json and the table of times, and unlocks the
 * folder. A run that has not reached its end counts as stopped. After a failure it reports that failure. */
rp_result rp_simulation_finish(rp_simulation *self);

/* Collective, and before MPI_Finalize. Finishes the simulation if need be, and frees it. Accepts NULL. */
void rp_simulation_destroy(rp_simulation *self);

/* The cause of the latest result other than RP_SUCCESS, in one or more lines; or "". It lasts until the next
 * call with this simulation. */
const char *rp_simulation_error(const rp_simulation *self);

typedef struct {
    int64_t step, last_step; /* the steps done, and those of the whole run as far as they are known */
    double time, dt;
    const char *time_unit; /* "s" for a plasma, "M" in relativity and "primaries" in transport */
    bool is_over;          /* no further step will be taken: the run has ended, stopped or failed */
    bool is_verbose;       /* the deck's warpx.verbose asks for progress to be shown */
} rp_progress;

rp_progress rp_simulation_progress(const rp_simulation *self);

/* ---- Callbacks ---- */

/* In the order in which they come in a step. */
typedef enum {
    RP_BEFORE_STEP,  /* the patches have been balanced between the ranks */
    RP_BEFORE_PUSH,  /* only in a plasma with species: no particle has moved yet */
    RP_BEFORE_SOLVE, /* only in a plasma: the particles have moved and deposited, and cannot be read */
    RP_AFTER_STEP,   /* the step and the time have been counted up */
    RP_AFTER_OUTPUT, /* the output that is due has been written */
    RP_HOOK_COUNT
} rp_hook;

/* Returns 0, or any other value on any rank to make the run fail on all ranks. It may look at fields and
 * particles, but change them only at RP_BEFORE_STEP and RP_AFTER_STEP. It must not step, checkpoint, finish
 * or destroy its simulation. */
typedef int rp_callback(rp_simulation *simulation, void *context);

/* All ranks must add callbacks at the same hooks. Those of one hook are called in the order of adding.
 * `context` is borrowed. */
rp_result rp_simulation_add_callback(rp_simulation *self, rp_hook hook, rp_callback *callback, void *context);

/* ---- Fields and particles, in the plasma mode ---- */

/* The name of field or species number `index`, from 0; NULL after the last. It lasts until the next step. */
const char *rp_simulation_field_name(rp_simulation *self, int index);
const char *rp_simulation_species_name(rp_simulation *self, int index);

/* The points lo <= (i, j, k) < hi of the global grid that lie in one patch. The point (i, j, k) is
 * values[(i - lo[0]) * stride[0] + (j - lo[1]) * stride[1] + (k - lo[2]) * stride[2]]. */
typedef struct {
    int64_t lo[3], hi[3];
    double *values;
} rp_patch_view;

/* One component of a field. Arrays of three run over the grid's axes: (x, y, z) in 3D, (x, z) in 2D and (z)
 * in 1D. An axis past `dims` has the one point 0. */
typedef struct {
    int dims;
    int64_t lo[3], hi[3]; /* the points of all ranks; those of a PML outside the domain are among them */
    /* Along an axis, the point i lies at origin + (i + staggering) * spacing, in m. Staggering is 0 or 0.5.
     */
    double origin[3], spacing[3], staggering[3];
    /* A stored value stands for value * unit + background in V/m, T, A/m^2 or V. The background is a uniform
     * field of the deck's that the solver does not store. */
    double unit, background;
    int64_t stride[3]; /* in doubles */
    int patch_count;   /* on this rank; may be 0 */
    const rp_patch_view *patches;
} rp_field_view;

/* Gives this rank's part of a field, such as "Ex". On the CPU the view points into the simulation's own
 * memory, and with a GPU into a copy on the host. It lasts until the next step begins, or until its callback
 * returns. */
rp_result rp_simulation_view_field(rp_simulation *self, const char *name, rp_field_view *out);

/* Collective. Makes what has been written through the views of this field take effect: it copies the values
 * to the GPU, and renews the ghost cells. Until then, results are undefined. */
rp_result rp_simulation_commit_field(rp_simulation *self, const char *name);

/* Particles as columns, in SI units. The attributes are x, y, z in m; ux, uy, uz = gamma v in m/s; the weight
 * w; and those that the deck gives the species. */
typedef struct {
    int64_t count;
    int attribute_count;
    const char *const *names;     /* [attribute] */
    const double *const *columns; /* [attribute][particle] */
    const uint64_t *ids;          /* [particle] */
} rp_particle_columns;

/* Copies this rank's particles of a species, with momenta that are pushed to the time of the positions. The
 * copy lasts as long as a view does, or until this species is read again. */
rp_result rp_simulation_read_particles(rp_simulation *self, const char *species, rp_particle_columns *out);

/* The column of that name, or NULL. */
const double *rp_particle_column(const rp_particle_columns *particles, const char *name);

/* Collective. Adds the particles that each rank gives, wherever in the domain they lie. They need w and a
 * position along each axis of the grid. Momenta that are not given are 0, and the species' own attributes
 * start as the deck says. The library chooses the ids. After step 0, the pusher takes the momenta to be half
 * a step older than the positions. */
rp_result rp_simulation_add_particles(rp_simulation *self, const char *species,
                                      const rp_particle_columns *given);

/* ---- For a client that owns its process, as the program does ---- */

/* The two halves of rp_simulation_create. The first needs no MPI. It reads the deck, but leaves any error for
 * the function that follows it, and never returns NULL. */
rp_simulation *rp_simulation_open(const rp_options *options);
rp_result rp_simulation_start(rp_simulation *self, MPI_Comm comm);

/* The signals that the deck wants caught, with bit n set for the signal n. */
uint64_t rp_simulation_signals(const rp_simulation *self);

/* Makes this rank's GPU the current one, if the deck allows a GPU. Call it before a GPU-aware MPI starts. */
void rp_simulation_select_gpu(const rp_simulation *self);

/* In place of rp_simulation_start, on one rank and without MPI: what --check and --postprocess do. The check
 * forecasts a run on so many ranks, with so many threads each. */
rp_result rp_simulation_check(rp_simulation *self, int ranks, int threads);
rp_result rp_simulation_postprocess(rp_simulation *self);

/* A few faults strike one rank alone, which cannot tell the others: no memory is left, a GPU is lost, or a
 * collective write fails. The library then prints the message to stderr and exits with 1. If the process has
 * a handler, the library calls that first, from any thread. A handler should end all ranks, as MPI_Abort
 * does. */
void rp_set_fatal_handler(void (*handler)(const char *message));

/* For that handler, on one rank: prints the message, and records the failure in status.json. */
void rp_simulation_report_fatal(rp_simulation *self, const char *message);

void rp_print_keys(FILE *stream); /* the reference of all keys, as Markdown */
const char *rp_version(void);     /* such as "0.1.0" */

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
