/* front.h: what the window's files share. */
#pragma once
#include "plasma/module.h"

/* The rest of a window's configuration is config->motion. */
typedef struct {
    bool continues_flux; /* the normal E at the front follows from Gauss's law; see front.c */
} rp_window_config;

extern const rp_plasma_module rp_window_module;

static inline rp_window_config *rp_window_of(const rp_plasma_config *config)
{
    return rp_module_config(config, &rp_window_module);
}

/* The ops of a front that continues the fields, in the order in which they run. */
enum {
    RP_COPY_FLUX,
    RP_REPLACE_FLUX,
    RP_SPREAD_FLUX,
    RP_ADD_INITIAL = RP_SPREAD_FLUX + 2,
    RP_FRONT_OPS = RP_ADD_INITIAL + 6
};

typedef struct {
    double position; /* m; where the low face would be if it did not move by whole cells */
    rp_boundary_op front[RP_FRONT_OPS];
} rp_window_state;

/* The side towards which the window moves. */
static inline int rp_front_side(const rp_plasma_config *config)
{
    return config->motion.velocity > 0.0;
}

static inline bool rp_has_layer_ahead(const rp_plasma_config *config)
{
    return config->faces[config->motion.axis][rp_front_side(config)] == RP_FACE_PML;
}

/* ---- keys.c and slow_keys.c ---- */

extern const rp_key_table rp_window_keys, rp_window_front_keys;
void rp_read_window(rp_config_reader *reader);
void rp_read_window_layers(rp_config_reader *reader);
void rp_read_window_shifts(rp_config_reader *reader);
void rp_read_slow_window(rp_config_reader *reader); /* once the time step is known */
void rp_read_dumped_current(rp_config_reader *reader);
void rp_note_window(rp_config_reader *reader);

/* ---- front.c ---- */

void rp_add_front_field(const rp_plasma_config *config, rp_pic_level *level);
void rp_plan_front(const rp_plasma *plasma, rp_boundary_op *ops);
/* Collective, once the fields are shifted and the other new points are set. */
void rp_continue_front(const rp_plasma *plasma, rp_boundary_op *ops);

/* ---- field_ahead.c and reflections.c ---- */

void rp_report_field_ahead(const rp_plasma_config *config, rp_deck *deck);
void rp_sample_reflection(const rp_plasma *plasma, const struct rp_face_sample *sample);
void rp_judge_reflections(const rp_plasma *plasma, double supplied);
