/* mode.h: what the library needs of a mode. The library owns the clock, the schedule of output and the
 * log. */
#pragma once
#include "rapidity/comm.h"
#include "rapidity/deck.h"
#include "rapidity/device.h"
#include "rapidity/forecast.h"
#include "rapidity/health.h"
#include "rapidity/spool.h"
#include "rapidity/state.h"
#include "rapidity/timers.h"

/* One diagnostic. */
typedef struct {
    const char *name;
    const char *path; /* a table's file, or the folder of an openPMD series */
    bool is_table;
    rp_intervals intervals;
    bool at_end;       /* it is also due at the run's last step */
    bool is_companion; /* it is a further file of the output before it, and the log does not name it */
    bool is_rewritten; /* a table that each write replaces whole */
    /* A series may gather each of its files over many steps. Its files are then numbered from 0, and
     * finishing_steps[n] is the step that completes file n. */
    int64_t gathered_count;
    const int64_t *finishing_steps;
    bool buffers_rows;       /* a table whose rows wait in run->row_buffer */
    bool is_defined_by_path; /* a table whose rows keep their meaning at a restart, whatever its keys say */
    bool is_derived;         /* a table that the mode's `postprocess` makes from the others */
} rp_output;

/* A diagnostic whose format is checkpoint. The library writes it. */
typedef struct {
    const char *name;
    const char *prefix; /* a checkpoint's path is this and the step */
    int min_digits;
    rp_intervals intervals;
    bool at_end;
} rp_checkpoint_series;

/* What a deck asks for. The mode's configuration owns what it points to. */
typedef struct {
    /* The library sets this before `configure`. If it is true, input files that only step 0 reads may be
     * missing. */
    bool may_restart;
    const char *time_unit; /* of all times; NULL for s */
    double dt;
    int64_t max_step;    /* INT64_MAX if only stop_time ends the run */
    double stop_time;    /* or INFINITY; the run ends once time >= stop_time - 0.001 dt */
    bool ends_by_itself; /* stop_time is then an estimate, which the mode's `end_time` keeps up to date */
    int output_count;
    /* The mode's own array. The library moves each path into the run's folder, so keep no copy of a path. */
    rp_output *outputs;
    char summary[256]; /* for the log: grid, solver and shapes */
    int checkpoint_count;
    rp_checkpoint_series *checkpoints;
    /* The library sets this to time - step * dt. It is 0 unless a restart has changed dt. */
    double time_offset;
    /* The library sets these after `configure`: the run's folder with a final slash, or "", and the paths of
     * diags, diags/status.json and diags/chk in it. */
    struct {
        const char *folder, *diags, *status;
        rp_checkpoint_series checkpoints;
    } own;
} rp_plan;

static inline const char *rp_time_unit(const rp_plan *plan)
{
    return plan->time_unit ? plan->time_unit : "s";
}

/* The hardware that a run works on. */
typedef struct {
    int ranks, threads; /* threads of each rank, on average */
    bool has_gpus;
} rp_machine;

/* Shared by the library and the mode for the length of a run. */
typedef struct {
    const rp_comm *comm;
    FILE *log; /* Rank 0 prints to this stream, and nothing prints to stdout. */
    rp_device *device;
    rp_memory_check memory_check;
    bool is_short_of_memory; /* the log has noted that the estimate exceeds the memory */
    rp_timers timers;
    int64_t step; /* steps done */
    double time;  /* s; the library adds dt after each step */
    rp_error error;
    rp_health health;
    rp_spool *spool; /* The mode may create this. It outlasts a load balance, and the library destroys it. */
    /* Collective. A step that can end early asks this whether a signal or the wall-time limit wants it to. */
    bool (*is_interrupted)(void *client);
    /* Collective. Calls the client's callbacks for an rp_step_point of access.h. */
    void (*call_client)(void *client, int point);
    void *client;
    /* The mode may add rows to this. The library flushes it now and then, and before a checkpoint, a derived
     * output and the end of the run. */
    struct rp_row_buffer *row_buffer;
} rp_run;

/* The size of a run over all ranks, for the log and for costs per unit. */
typedef struct {
    int64_t cells, patches, particles;
    int64_t injected, absorbed; /* particles, since step 0 */
    int levels;                 /* of a refined mesh, or 0 */
    int64_t substep_cells;      /* the further updates of cells in one step, if fine levels take substeps */
} rp_census;

/* Functions that take a run or a simulation are collective. When they fail, every rank gets the same
 * status, and run->error says why. */
typedef struct {
    const char *name;
    const rp_key_table *(*key_table)(int index); /* returns NULL for the index after the last */
    /* Reads and checks the deck, which collects the errors. Allocates nothing that grows with the grid. */
    void *(*configure)(rp_deck *deck, rp_plan *plan);
    void (*free_config)(void *config);
    /* NULL unless steps are only batches of work, of any size, and `time` counts that work. It sets the
     * plan's `max_step` and `dt` for a run that has reached `step` and `time`, and sets `max_step` below
     * `step` if that is past the end. The `step` of such a mode sets run->time itself. */
    void (*pace)(void *config, rp_machine machine, int64_t step, double time, rp_plan *plan);
    /* Works out what the run will take, for --check. It is quick whatever the size of the run, and needs
     * neither MPI nor a device. */
    rp_status (*forecast)(const void *config, rp_forecast *forecast, rp_error *error);
    /* May be NULL. Adds to the deck those notes and hazards that need more work than reading it, both for a
     * run and for --check. One rank calls it, perhaps without MPI or a device. */
    void (*advise)(const void *config, const rp_plan *plan, rp_deck *deck);
    /* Builds the state at step 0 and writes no file. RP_BAD_INPUT is for what shows only now: a grid too
     * large for memory, or a function that is not finite. Destroy *simulation even after a failure. */
    rp_status (*create)(const void *config, rp_run *run, void **simulation);
    void (*destroy)(void *simulation); /* accepts NULL */
    rp_census (*census)(void *simulation);
    /* Advances the state from run->step to the next. */
    rp_status (*step)(void *simulation);
    /* May be NULL. The library calls it before the first step and after each, and it updates run->health as
     * often as it sees fit. It changes nothing that a step or an output reads. */
    void (*check_health)(void *simulation, const rp_census *census, bool is_last);
    /* NULL unless a plan may end by itself. Returns the time of that end, as estimated from the present
     * state. */
    double (*end_time)(void *simulation);
    /* Writes plan->outputs[output] for run->step, without changing the state. */
    rp_status (*write)(void *simulation, int output);
    /* Both are NULL, or neither. One rank calls them, without MPI or a device. `postprocess` writes the
     * derived outputs from the files of an earlier run, and `check_postprocessing` only says whether it
     * can. */
    rp_status (*check_postprocessing)(const void *config, rp_error *error);
    rp_status (*postprocess)(const void *config, FILE *log, rp_error *error);

    /* Lists the state between two steps, without changing it. */
    const rp_state *(*state)(void *simulation);
    /* Lists only the mesh and the work, which costs little. NULL if patches should never change rank. */
    const rp_state *(*work)(void *simulation);
    /* A restart calls this in place of `create`, with run->step and run->time set. It then restores the items
     * that `state` lists, the shared ones first, and calls `resume`, which rebuilds all that follows from
     * them. */
    rp_status (*create_empty)(const void *config, rp_run *run, const rp_saved_layout *saved,
                              void **simulation);
    rp_status (*resume)(void *simulation);
    /* NULL unless the layout of patches follows from the restored shared items. Until it has been called,
     * `state` lists only the shared items. */
    rp_status (*lay_out)(void *simulation);
    /* Names in run->error a value of the state that is infinite or not a number, if there is one. */
    rp_status (*check_finite)(void *simulation);
    /* Of access.h. NULL if a client of the library can see neither fields nor particles. */
    const struct rp_mode_access *access;
} rp_mode;

extern const rp_mode rp_plasma_mode, rp_relativity_mode, rp_transport_mode;

/* Collective. Returns the sum of `value` over the ranks that use this rank's GPU. */
double rp_sum_on_gpu(const rp_run *run, double value);

/* Collective. `least` is the number of bytes that the rank is certain to hold on its device. Fails, and names
 * `key`, if those do not fit. Prints a note if only the estimated `need` does not fit. `units` names what the
 * user should ask for fewer of, such as "cells". */
rp_status rp_check_memory(rp_run *run, rp_memory_need need, double least, const char *key, const char *units);

/* The stage of all output, which is no part of a step's cost. */
#define RP_STAGE_OUTPUT "output"

/* Books the time from now on to `name`, in the log's table and in the GPU profiler; NULL stops the clock. */
static inline void rp_run_stage(rp_run *run, const char *name)
{
    run->device->mark_stage(run->device, &run->timers, name);
}
