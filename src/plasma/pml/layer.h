/* layer.h: what the PML's files share. */
#pragma once
#include "pml.h"

/* It is all zero in a run without a PML. */
typedef struct {
    int cells;
    double delta; /* cells; the depth at which the damping rate is 4 c / spacing */
    bool in_domain;
    bool is_emptied;       /* each shift of the grid empties the layers at its two ends */
    bool damps_shifts;     /* or the rear layer is damped as if its fields had travelled the shift */
    bool has_particles;    /* their current acts in a layer in the domain */
    double particle_speed; /* over c, for which that current is damped; 0 if it is not */
} rp_pml_config;

extern const rp_plasma_module rp_pml_module;

static inline rp_pml_config *rp_pml_of(const rp_plasma_config *config)
{
    return rp_module_config(config, &rp_pml_module);
}

double rp_pml_damping(const rp_plasma *plasma, int axis, double position); /* config->layer_damping */

extern const rp_key_table rp_pml_keys;
void rp_read_pml(rp_config_reader *reader);
void rp_read_pml_cleaning(rp_config_reader *reader);
void rp_note_pml_differences(rp_config_reader *reader);
