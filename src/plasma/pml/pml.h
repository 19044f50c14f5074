/* pml.h: the perfectly matched layer, as the spectral solver and the moving window see it. */
#pragma once
#include "plasma/module.h"

/* The further parts of the fields. Only the patches that touch a layer have it. */
#define RP_SPLIT_FIELD "split"

/* It is all zero in a run without a PML. */
typedef struct {
    int cells;
    double delta; /* cells; the depth at which the damping rate is 4 c / spacing */
    bool in_domain;
    bool cleans;           /* it has F and G, and a third part of each field */
    bool is_emptied;       /* each shift of a window empties the layers at the window's two ends */
    bool damps_shifts;     /* or the rear layer is damped as if its fields had travelled the shift */
    bool has_particles;    /* their current acts in a layer in the domain */
    double particle_speed; /* over c, for which that current is damped; 0 if it is not */
} rp_pml_config;

extern const rp_plasma_module rp_pml_module;

static inline const rp_pml_config *rp_pml_of(const rp_plasma_config *config)
{
    return rp_module_config(config, &rp_pml_module);
}

/* The components of the split field. */
static inline int rp_split_count(const rp_plasma_config *config)
{
    return rp_pml_of(config)->cleans ? 2 * RP_MOST_FIELDS : 6;
}

/* exp(-sigma dt) along a grid axis, at a position in cells. */
double rp_pml_damping(const rp_plasma *plasma, int axis, double position);
/* Whether the layer behind a slow window can take a shift without being emptied. */
bool rp_can_damp_shifts(const rp_plasma_config *config);
/* Reads how that layer takes a shift, once it is known whether the window's front continues the fields. */
void rp_read_rear_layer(rp_deck *deck, const rp_plasma_config *config);
