/* plasma.h: the state of a plasma run. */
#pragma once
#include "level.h"

#include "rapidity/device_copies.h"
#include "rapidity/physics/pic/field_ops.h"
#include "rapidity/physics/pic/motion_op.h"

/* The SI value of 1 in the kernels' units; see physics/pic/field_ops.h. */
typedef struct {
    double field[RP_MOST_FIELDS]; /* Ex .. Bz, F, G */
    double current;
    double charge, potential;
    double cell_volume; /* m^3; a missing axis counts as 1 m */
} rp_units;

rp_units rp_units_of(const rp_plasma_config *config);

/* How a species is advanced in this step. By default one fused kernel gathers, pushes, moves and deposits. */
typedef struct {
    bool is_separate;  /* a kernel of its own pushes the momenta first */
    rp_push_part part; /* of the push, that is left for that kernel */
    bool has_motion;   /* the particles move as `motion` says, and not with their velocity */
    rp_prescribed_motion motion;
} rp_species_push;

/* Between steps, E, B and the positions are at the run's time. The current, and after step 0 the momenta, are
 * half a step earlier. A `const rp_plasma *` protects this struct, but not the arrays behind it. */
struct rp_plasma {
    const rp_plasma_config *config;
    rp_run *run;
    const rp_pic_kernels *kernels;
    rp_units units;
    rp_pic_model model;
    rp_pic_species *species; /* the model's */
    rp_pic_level level;
    struct rp_loader *loader; /* injection/injection.h */
    /* Memory that lasts as long as this struct needs no `destroy` hook, if it is kept in one of these. */
    rp_pool pool;
    rp_device_copies *on_device;
    void *solver_state;
    void **module_states; /* see rp_module_state; NULL until the modules are created */

    /* Of the step under way. */
    int shift;               /* cells along config->motion.axis, by which the grid moves in this step */
    rp_kick kick;            /* the fields, the time and the length of the push */
    rp_species_push *pushes; /* [the model's species] */

    int64_t last_shift; /* cells, of the last step, whose current stays where it was before that shift */
    int64_t injected;   /* particles since step 0, on this rank */
    int64_t *absorbed;  /* [the model's species] likewise */
    struct rp_exact_sum *absorbed_energies; /* for a module to provide; see rp_pic_step */
    bool has_stepped;                       /* since it was created or restored */

    struct rp_plasma_state *list;        /* state/list.h; NULL unless the state is listed */
    struct rp_restored_patch *restoring; /* [local patch]; NULL except between create_empty and resume */
    rp_plasma_config *recut_config;      /* `config`, if a checkpoint's patches differ from the deck's */
};

/* Collective. Advances the state from run->step to the next. */
RP_MUST_CHECK rp_status rp_plasma_step(void *simulation);

static inline double *rp_component_of(const rp_plasma *plasma, double *field, int component)
{
    return field + component * plasma->level.mesh->layout.component_stride;
}

static inline size_t rp_field_bytes(const rp_plasma *plasma, int components)
{
    return (size_t)(components * plasma->level.mesh->layout.component_stride) * sizeof(double);
}

/* A zeroed array for passing use, which the caller releases through the device. */
static inline double *rp_field_allocate(const rp_plasma *plasma, int components)
{
    return plasma->run->device->allocate(plasma->run->device, rp_field_bytes(plasma, components));
}

static inline void rp_clear_components(const rp_plasma *plasma, double *field, int components)
{
    for (int c = 0; c < components; c++)
        plasma->run->device->zero(plasma->run->device, rp_component_of(plasma, field, c),
                                  rp_field_bytes(plasma, 1));
}
