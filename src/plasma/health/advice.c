/* advice.c: the notes and the hazards of a plasma deck, for a run and for --check alike. */
#include "advice.h"

static void note_waiting_particles(const rp_plasma_config *config, rp_deck *deck)
{
    for (int output = 0; output < config->diagnostic_count; output++)
        if (config->diagnostics[output].kind == RP_DIAGNOSTIC_SCRAPING)
            rp_deck_note(deck,
                         "absorbed particles wait in host memory until %s is written. The estimate of memory "
                         "counts only those that a window leaves behind.",
                         config->outputs[output].name);
}

/* A file that cannot be read is left for the loading to report; a restart may not need it. */
void rp_plasma_advise(const void *config, const rp_plan *plan, rp_deck *deck)
{
    (void)plan;
    const rp_comm alone = {.size = 1, .node_size = 1, .threads = 1};
    rp_error error = {0};
    rp_loader *loader = rp_loader_create(config, &alone, &error, false);
    if (error.status == RP_OK)
        rp_note_resolution(loader, rp_foresee_instability(loader, deck), deck);
    rp_loader_destroy(loader);
    rp_foresee_overruns(config, deck);
    rp_foresee_field_ahead(config, deck);
    note_waiting_particles(config, deck);
    RP_CALL_MODULES(advise, config, deck);
}
