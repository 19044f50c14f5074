/* coasting.h: guesses of which particles an output will hold, and the memory of output. */
#pragma once
#include "plasma/injection/injection.h"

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

/* Adds what an output keeps to `lasting`, and returns what it needs while it is written. */
rp_memory_need rp_output_need(const rp_memory_inputs *run, int output, rp_memory_need *lasting);
