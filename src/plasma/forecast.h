/* forecast.h: what --check says of a plasma deck. */
#pragma once
#include "memory.h"

/* See rp_mode. */
RP_MUST_CHECK rp_status rp_plasma_forecast(const void *config, rp_forecast *forecast, rp_error *error);

/* Prints a note for each species of which the survey has found no particle. */
void rp_note_empty_species(const rp_loader *loader, const rp_survey *survey, FILE *stream);

/* ---- resolution.c ---- */

/* Whether it takes part in the plasma's oscillation. */
static inline bool rp_oscillates(const rp_species_config *species)
{
    return species->pushed && species->gathers && species->deposits;
}

/* Of a Gaussian beam at its centre, as the grid sees it, in 1/m^3. */
double rp_peak_density(const rp_source *source);
/* Notes what is poorly resolved, but for the plasma period if that `is_reported` already. */
void rp_note_resolution(const rp_loader *loader, bool is_reported, rp_deck *deck);
void rp_describe_resolution(const rp_loader *loader, const rp_forecast *forecast);
