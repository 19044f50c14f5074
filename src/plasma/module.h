/* module.h: what a feature of the plasma mode declares, and all of the core that it may use.
 *
 * A feature is a folder that defines `const rp_plasma_module rp_NAME_module`, and one line in modules.c. Any
 * member may be left out. The core calls each hook on all ranks, module after module in the order of that
 * list, whether or not the deck uses the feature. A hook that fails calls rp_fail on plasma->run->error. */
#pragma once
#include "plasma/boundaries/boundaries.h"
#include "plasma/check/check.h"
#include "plasma/fields/fields.h"
#include "plasma/grid/grid.h"
#include "plasma/species/species.h"
#include "plasma/state/state.h"

/* The points at which a module may read its keys, in order. Most need only RP_AFTER_SPECIES. */
typedef enum {
    RP_AFTER_GRID,      /* the grid, the kind of solver and the faces are known */
    RP_BEFORE_CHARGE,   /* for each reader->species, of which only the name is known */
    RP_AFTER_CHARGE,    /* again for each, now with its charge, mass and switches, but not its sources */
    RP_AFTER_SPECIES,   /* all species and their sources are known */
    RP_BEFORE_SCHEMES,  /* so are the grid's velocity and centring; the last chance to add a species */
    RP_AFTER_SCHEMES,   /* so are the walls, the shape order, the gather and the deposition */
    RP_AFTER_TIME_STEP, /* so is dt */
    RP_AFTER_SOLVER,    /* so are the solver's options; the last chance to widen the grid's padding */
    RP_AFTER_PATCHES,   /* the grid is cut into patches; the diagnostics are read here */
    RP_BEFORE_DURATION, /* the diagnostics are known; the last chance to set the length of the run */
    RP_AFTER_ALL,       /* for checks and notes; it is skipped if the deck has errors */
    RP_READING_STAGES
} rp_reading_stage;

struct rp_face_sample;

typedef struct {
    /* ---- The deck. None of this has a device, or other ranks. ---- */

    const rp_key_table *const *keys;         /* see RP_KEY_TABLES */
    size_t config_size, species_config_size; /* of its private configuration: one, and one per species */
    void (*configure[RP_READING_STAGES])(rp_config_reader *reader);
    /* Registers its arrays on the grid with rp_add_field. The forecast calls it too, to count them. */
    void (*add_fields)(const rp_plasma_config *config, rp_pic_level *level);

    /* ---- Its share of --check. ---- */

    /* Gives notes and hazards that take more than a glance at the deck. They are also given before a run. */
    void (*advise)(const rp_plasma_config *config, rp_deck *deck);
    /* Adds what it allocates on one rank, apart from its registered fields. */
    void (*memory)(const rp_memory_inputs *inputs, rp_memory_tally *tally);
    /* Adds its lines to forecast->facts, and the sizes of its files. */
    void (*forecast)(const rp_memory_inputs *inputs, rp_forecast *forecast);

    /* ---- Its life. A move of patches between ranks destroys the plasma, and restores it like a restart. */

    size_t state_size; /* of its private state */
    /* Changes plasma->model or plasma->species, before the back end is created with them. */
    void (*set_model)(rp_plasma *plasma);
    void (*create)(rp_plasma *plasma);     /* the level is allocated, and empty */
    void (*after_load)(rp_plasma *plasma); /* at step 0 only: the particles are loaded, the fields not set */
    void (*start)(rp_plasma *plasma);      /* at step 0 only: the fields are set too */
    void (*list_state)(rp_plasma *plasma); /* adds what a restart needs; see state/state.h */
    void (*resume)(rp_plasma *plasma);     /* in place of after_load and start: that state is restored */
    void (*destroy)(rp_plasma *plasma);    /* called if and only if `create` was */

    /* ---- The step, in order; see step.c. Hooks marked (p) are skipped in a run without particles. ---- */

    void (*begin_step)(rp_plasma *plasma);
    /* (p) For particle processes, and for setting a motion in plasma->pushes. Positions and fields are at
     * run->time, and momenta half a step earlier. */
    void (*before_push)(rp_plasma *plasma);
    /* (p) For what takes part in the push: it may set momenta, or do a part of the push. */
    void (*prepare_push)(rp_plasma *plasma);
    /* (p) Once the grid has moved: appends to level.arrivals the particles that enter through a wall. */
    void (*after_push)(rp_plasma *plasma);
    /* (p) For each particle that a wall hands to the host and absorbs. `bin` is global. Not collective. */
    void (*particle_absorbed)(rp_plasma *plasma, const rp_packed_particle *particle, const int64_t bin[3],
                              int axis, int side);
    void (*before_solve)(rp_plasma *plasma); /* the deposits are summed, but may not be filtered yet */
    /* Lists its ops for that stage of the solver, and returns their number. */
    int (*solver_ops)(const rp_plasma *plasma, rp_solver_stage stage, rp_field_op *ops);
    void (*inject)(rp_plasma *plasma);       /* (p) appends new particles to level.arrivals */
    void (*after_solve)(rp_plasma *plasma);  /* the new fields have their ghosts */
    void (*before_shift)(rp_plasma *plasma); /* these two only if the fields move by plasma->shift cells */
    void (*after_shift)(rp_plasma *plasma);
    void (*end_step)(rp_plasma *plasma); /* all is at the end of the step, but run->step and run->time */

    /* ---- The energy balance; see health/health.h. ---- */

    /* Adds to *energy the most that it can have put in within so many seconds. */
    void (*bound_energy)(const rp_plasma *plasma, double duration, double *energy);
    void (*sample_face)(const rp_plasma *plasma, const struct rp_face_sample *sample);
    /* May set the run's findings. `supplied` is the initial energy and all that has come in. */
    void (*judge_health)(const rp_plasma *plasma, double supplied);
} rp_plasma_module;

/* For a module's `keys`: the addresses of its tables, in the order in which --keys prints them. */
#define RP_KEY_TABLES(...) ((const rp_key_table *const[]){__VA_ARGS__, NULL})

extern const rp_plasma_module *const rp_plasma_modules[]; /* ends with NULL */

/* For the core: one zeroed block for each module, of the size at that offset of its descriptor. The array and
 * the blocks are one allocation. */
void **rp_allocate_for_modules(size_t size_offset);

/* A module's private configuration and state. All of it starts zeroed, and is released by the core. */
void *rp_module_config(const rp_plasma_config *config, const rp_plasma_module *module);
void *rp_module_species_config(const rp_plasma_config *config, const rp_plasma_module *module, int species);
void *rp_module_state(const rp_plasma *plasma, const rp_plasma_module *module);

/* Calls a hook of each module that has it. */
#define RP_CALL_MODULES(hook, ...)                                                                           \
    do {                                                                                                     \
        for (const rp_plasma_module *const *each = rp_plasma_modules; *each; each++)                         \
            if ((*each)->hook)                                                                               \
                (*each)->hook(__VA_ARGS__);                                                                  \
    } while (0)
