/* mode.h: what the driver needs of a mode. The driver owns the clock, the schedule and the log. */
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
    bool at_end;       /* also due at the run's last step */
    bool is_companion; /* one of many files of the output before it, which alone is shown to the user */
    bool is_rewritten; /* a table that each write replaces whole */
    /* For a series whose files are gathered over many steps, and numbered from 0: the step that finishes
     * each. */
    int64_t gathered_count;
    const int64_t *finishing_steps;
    bool holds_rows;         /* a table whose rows wait in run->held_rows */
    bool is_defined_by_path; /* a table whose rows keep their meaning at a restart, whatever its keys say */
    bool is_derived;         /* a table that the mode's `postprocess` makes from the others */
} rp_output;

/* A diagnostic whose format is checkpoint. The driver writes it. */
typedef struct {
    const char *name;
    const char *prefix; /* a checkpoint's path is this and the step */
    int min_digits;
    rp_intervals intervals;
    bool at_end;
} rp_checkpoint_series;

/* What a deck asks for. The mode's configuration owns what it points to. */
typedef struct {
    bool may_restart; /* the driver's, set before `configure`: files that only step 0 reads may be gone */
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
    double time_offset; /* the driver's: the time less step * dt, once a restart has changed dt */
    const char *folder; /* the library's: the run's folder with a final slash, or "" */
    rp_checkpoint_series default_checkpoints; /* the library's: diags/chk in that folder */
} rp_plan;

static inline const char *rp_time_unit(const rp_plan *plan)
{
    return plan->time_unit ? plan->time_unit : "s";
}

/* What a run works on. */
typedef struct {
    int ranks, threads; /* the second of a rank, on average */
    bool has_gpus;
} rp_machine;

/* Shared by the driver and the mode for the length of a run. */
typedef struct {
    const rp_comm *comm;
    FILE *log; /* never NULL in a run. Rank 0 alone prints to it, and nothing prints to stdout */
    rp_device *device;
    rp_memory_check memory_check;
    bool is_short_of_memory; /* by the estimate, which the log has noted */
    rp_timers timers;
    int64_t step; /* steps done */
    double time;  /* s; the driver adds dt after each step */
    rp_error error;
    rp_health health;
    rp_spool
        *spool; /* for the mode to create; it outlasts a move of the patches, and the driver destroys it */
    /* Collective, for a step that can end early: whether a signal or the wall-time limit asks for that. */
    bool (*is_interrupted)(void *driver);
    /* Collective. Calls the client's callbacks for an rp_step_point of access.h. */
    void (*call_client)(void *driver, int point);
    void *driver;
    /* For the mode to add to. The driver writes them now and then, and before a checkpoint, a derived output
     * and the end of the run. */
    struct rp_held_rows *held_rows;
} rp_run;

/* The size of a run over all ranks, for the log and for costs per unit. */
typedef struct {
    int64_t cells, patches, particles;
    int64_t injected, absorbed; /* particles, since step 0 */
    int levels;                 /* of a refined mesh, or 0 */
    int64_t substep_cells;      /* updates of cells in a step beyond the first of each */
} rp_census;

/* Functions that take a run or a simulation are collective. When they fail, every rank gets the same
 * status, and run->error says why. */
typedef struct {
    const char *name;
    const rp_key_table *const *keys; /* ends with NULL */
    /* Reads and checks the deck, which collects the errors. Allocates nothing that grows with the grid. */
    void *(*configure)(rp_deck *deck, rp_plan *plan);
    void (*free_config)(void *config);
    /* NULL unless the steps merely share out work that `time` counts, and may have any length. Sets the
     * plan's `max_step` and `dt` for a run that has got so far; `max_step` is below `step` if that is past
     * the end. Such a mode's `step` sets run->time itself. */
    void (*pace)(void *config, rp_machine machine, int64_t step, double time, rp_plan *plan);
    /* For --check, in a moment whatever the size of the run. It needs no MPI and no device. */
    rp_status (*forecast)(const void *config, rp_forecast *forecast, rp_error *error);
    /* May be NULL. Gives the deck the notes and the hazards that take more than reading it, for a run and for
     * --check alike. One rank calls it, and it too needs no MPI and no device. */
    void (*advise)(const void *config, const rp_plan *plan, rp_deck *deck);
    /* Builds the state at step 0 and writes no file. RP_BAD_INPUT is for what shows only now: a grid too
     * large for memory, or a function that is not finite. Destroy *simulation even after a failure. */
    rp_status (*create)(const void *config, rp_run *run, void **simulation);
    void (*destroy)(void *simulation); /* accepts NULL */
    rp_census (*census)(void *simulation);
    /* Advances the state from run->step to the next. */
    rp_status (*step)(void *simulation);
    /* May be NULL. Called before the first step and after each, it brings run->health up to date as often as
     * it sees fit. It changes nothing that a step or an output reads. */
    void (*watch)(void *simulation, const rp_census *census, bool is_last);
    /* NULL unless a plan may end by itself. The time at which it will, as far as the present state tells. */
    double (*end_time)(void *simulation);
    /* Writes plan->outputs[output] for run->step, without changing the state. */
    rp_status (*write)(void *simulation, int output);
    /* Both NULL, or neither. For one rank, without MPI or a device. The second writes the derived outputs
     * from the files of an earlier run; the first only says whether it can. */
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
    /* NULL unless the patches follow from the shared items. Until it is called, `state` lists only those. */
    rp_status (*lay_out)(void *simulation);
    /* Names in run->error a value of the state that is infinite or not a number, if there is one. */
    rp_status (*check_finite)(void *simulation);
    /* Of access.h. NULL if a client of the library can see neither fields nor particles. */
    const struct rp_mode_access *access;
} rp_mode;

extern const rp_mode rp_plasma_mode, rp_relativity_mode, rp_transport_mode;

/* Collective. The sum over the ranks that use this rank's GPU. */
double rp_sum_on_gpu(const rp_run *run, double value);

/* Collective. `least` are the bytes that the rank is certain to hold on its device. Refuses the key if those
 * do not fit, and notes if only the estimated `need` does not. `units` are what there should be fewer of. */
rp_status rp_check_memory(rp_run *run, rp_memory_need need, double least, const char *key, const char *units);

/* The stage of all output, which is no part of a step's cost. */
#define RP_STAGE_OUTPUT "output"

/* Books the time from now on to `name`, in the log's table and in the GPU profiler; NULL stops the clock. */
static inline void rp_run_stage(rp_run *run, const char *name)
{
    run->device->mark_stage(run->device, &run->timers, name);
}
