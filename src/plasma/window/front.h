/* front.h: what the window's files share. */
#pragma once
#include "window.h"

/* The ops of a front that continues the fields, in the order in which they run. */
enum {
    RP_COPY_FLUX,
    RP_REPLACE_FLUX,
    RP_SPREAD_FLUX,
    RP_ADD_INITIAL = RP_SPREAD_FLUX + 2,
    RP_FRONT_OPS = RP_ADD_INITIAL + 6
};

typedef struct {
    double position;    /* m; where the low face would be if it did not move by whole cells */
    int64_t last_shift; /* cells, at the end of the last step; the current stays where it was before that */
    rp_boundary_op front[RP_FRONT_OPS];
} rp_window_state;

/* The side towards which the window moves. */
static inline int rp_front_side(const rp_plasma_config *config)
{
    return rp_window_of(config)->velocity > 0.0;
}

static inline bool rp_has_layer_ahead(const rp_plasma_config *config)
{
    return config->faces[config->motion.axis][rp_front_side(config)] == RP_FACE_PML;
}

/* ---- keys.c and front_keys.c ---- */

extern const rp_key_table rp_window_keys, rp_window_front_keys;
void rp_read_window(rp_config_reader *reader);
void rp_read_window_layers(rp_config_reader *reader);
void rp_read_window_shifts(rp_config_reader *reader);
void rp_read_window_flux(rp_deck *deck, rp_plasma_config *config);
void rp_read_dumped_current(rp_config_reader *reader);
void rp_note_window(rp_config_reader *reader);
/* Before and after the time step is read. They keep CKC away from its limit where the window needs that. */
void rp_choose_window_cfl(const rp_config_reader *reader);
void rp_check_window_cfl(const rp_config_reader *reader);

/* ---- front.c ---- */

void rp_add_front_field(const rp_plasma_config *config, rp_pic_level *level);
void rp_plan_front(const rp_plasma *plasma, rp_boundary_op *ops);
/* Collective, once the fields are shifted and the other new points are set. */
void rp_continue_front(const rp_plasma *plasma, rp_boundary_op *ops);

/* ---- field_ahead.c ---- */

void rp_report_field_ahead(const rp_plasma_config *config, rp_deck *deck);
