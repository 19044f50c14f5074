/* advice.c: the notes and the hazards of a plasma deck, for a run and for --check alike. */
#include "advice.h"

#include "plasma/check/forecast.h"

static void note_waiting_particles(const rp_plasma_config *config, rp_deck *deck)
{
    for (int output = 0; output < config->diagnostic_count; output++)
        if (config->diagnostics[output].kind == RP_DIAGNOSTIC_SCRAPING)
            rp_deck_note(deck,
                         "absorbed particles wait in host memory until %s is written. The estimate of memory "
                         "counts only those that a window leaves behind.",
                         config->outputs[output].name);
}

static void note_ionisation(const rp_plasma_config *config, rp_deck *deck)
{
    for (const rp_species_config *ions = config->species; ions < config->species + config->species_count;
         ions++)
        if (ions->ionisation.element > ions->ionisation.initial_level)
            rp_deck_note(deck,
                         "each particle of %s can add %d to %s. The estimate of memory does not count them.",
                         ions->name, ions->ionisation.element - ions->ionisation.initial_level,
                         config->species[ions->ionisation.product].name);
}

/* A file that cannot be read is left for the loading to report; a restart may not need it. */
void rp_plasma_advise(const void *config, const rp_plan *plan, rp_deck *deck)
{
    (void)plan;
    const rp_comm alone = {.size = 1, .node_size = 1, .threads = 1};
    rp_run run = {.comm = &alone};
    rp_plasma plasma = {.config = config, .run = &run, .units = rp_units_of(config)};
    if (rp_loader_create(&plasma, false) == RP_OK)
        rp_note_resolution(plasma.loader, rp_foresee_instability(plasma.loader, deck), deck);
    rp_loader_destroy(plasma.loader);
    rp_foresee_overruns(config, deck);
    rp_foresee_field_ahead(config, deck);
    note_waiting_particles(config, deck);
    note_ionisation(config, deck);
}
