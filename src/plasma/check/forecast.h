/* forecast.h: what --check says of a plasma deck. */
#pragma once
#include "memory.h"

/* See rp_mode. */
RP_MUST_CHECK rp_status rp_plasma_forecast(const void *config, rp_forecast *forecast, rp_error *error);

/* Prints a note for each species of which the estimate has found no particle. */
void rp_note_empty_species(const rp_loader *loader, const rp_particle_estimate *estimate, FILE *stream);

/* ---- coasting.c ---- */

/* Of the source's particles in the domain, the mean share that passes a dump's filter function and region. */
double rp_guess_dumped_share(const rp_source *source, int output, const rp_plotted_species *plotted);

/* What one face saves in the whole run. Starts zeroed. */
typedef struct {
    double particles;
    double first_time, last_time; /* s */
} rp_scraped_guess;

/* Adds those of the source's `particles`, injected ones included, that a face saves and the filter passes.
 * Returns their number. */
double rp_guess_scraped(const rp_source *source, const rp_plotted_species *plotted, double particles,
                        rp_scraped_guess faces[6]);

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
