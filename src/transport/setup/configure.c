/* configure.c: the keys of the run, and the order in which a transport deck is read. */
#include "setup.h"

enum { PRIMARIES, BATCH, SEED, LANES, QUEUE_ROOM, PROFILE, MATCH_CUTS, STRAGGLING };

static const rp_key keys[] = {
    [PRIMARIES] = {"transport.primaries", RP_KEY_INTEGER, .range = RP_BETWEEN(1, 1e15), .may_change = true,
                   .help = "How many particles a beam sends."},
    [BATCH] = {"transport.batch_size", RP_KEY_INTEGER, .range = RP_BETWEEN(1, 1 << 28), .may_change = true,
               .is_procedural = true,
               .help = "The primaries of a step, over all ranks. By default a sixteenth of all, but enough "
                       "to keep every thread or GPU busy, and at most 2^20 and 100 TeV for each thread. "
                       "Results do not depend on it."},
    [SEED] = {"transport.seed", RP_KEY_INTEGER, .default_value = "1", .range = RP_AT_LEAST(0),
              .help = "The seed of the random numbers."},
    [LANES] = {"transport.lanes", RP_KEY_INTEGER, .default_value = "0", .range = RP_BETWEEN(0, 1 << 24),
               .may_change = true, .is_procedural = true,
               .help = "The tracks that a GPU or a thread follows at once; 0 leaves it to the back end. "
                       "Results do not depend on it."},
    [QUEUE_ROOM] = {"transport.queue_room", RP_KEY_INTEGER, .default_value = "0",
                    .range = RP_BETWEEN(0, 1 << 28), .may_change = true, .is_procedural = true,
                    .help =
                        "The tracks that may wait on a GPU; 0 for eight to a lane. Others wait on the host."},
    [PROFILE] = {"transport.profile", RP_KEY_SWITCH, .default_value = "0", .may_change = true,
                 .help = "Time each action, and write `diags/profile.json`."},
    [MATCH_CUTS] =
        {"transport.match_cuts", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
         .warpx_default = "1",
         .help = "Near its boundaries, each volume takes the lowest cuts of all volumes, so that a thin one "
                 "gets the electrons from its walls. A source below 50 keV lowers the cuts further."},
    [STRAGGLING] = {"transport.resolve_straggling", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
                    .warpx_default = "1",
                    .help = "In a thin volume, draw enough collisions one by one for the energy loss to have "
                            "Landau's distribution."},
};
static const rp_key_table run_keys = RP_KEY_TABLE("Transport: the run", keys);

const rp_key_table *rp_transport_key_table(int index)
{
    static const rp_key_table *const tables[] = {
        &run_keys,         &rp_primary_keys, &rp_spectrum_keys, &rp_source_file_keys, &rp_model_keys,
        &rp_material_keys, &rp_volume_keys,  &rp_cell_keys,     &rp_score_keys,       &rp_biasing_keys};
    return index < RP_LENGTH(tables) ? tables[index] : NULL;
}

static void read_batches(rp_deck *deck, rp_transport_config *config)
{
    const rp_source_config *source = &config->source;
    config->primaries = rp_max(source->listed ? source->listed_count * rp_read_reuse(deck)
                                              : rp_deck_integer(deck, &keys[PRIMARIES], NULL),
                               1);
    if (rp_deck_has(deck, &keys[BATCH], NULL))
        config->asked_batch_size = rp_max(rp_deck_integer(deck, &keys[BATCH], NULL), 1);
}

void *rp_transport_configure(rp_deck *deck, rp_plan *plan)
{
    rp_transport_config *config = rp_allocate(1, sizeof *config);
    *plan = (rp_plan){.may_restart = plan->may_restart, .time_unit = "primaries", .stop_time = INFINITY};
    config->seed = (uint64_t)rp_deck_integer(deck, &keys[SEED], NULL);
    config->lanes = (int)rp_deck_integer(deck, &keys[LANES], NULL);
    config->queue_room = (int)rp_deck_integer(deck, &keys[QUEUE_ROOM], NULL);
    config->is_profiled = rp_deck_switch(deck, &keys[PROFILE], NULL);
    config->matches_cuts = rp_read_safe_switch(deck, &keys[MATCH_CUTS], NULL);
    config->resolves_straggling = rp_read_safe_switch(deck, &keys[STRAGGLING], NULL);
    rp_read_primaries(deck, &config->source);
    read_batches(deck, config);
    rp_read_materials(deck, config);
    rp_read_volumes(deck, config);
    rp_read_scores(deck, config, plan);
    config->atomic_models = rp_read_atomic_models(deck, config);
    if (rp_deck_error_count(deck) == 0 && !rp_choose_media(deck, config))
        rp_deck_refuse(deck, &rp_volume_keys.keys[0], NULL,
                       "need more than %d combinations of a material, cuts and a step cap", RP_MOST_MEDIA);
    rp_transport_pace(config, (rp_machine){1, 1, false}, 0, 0.0, plan);
    plan->output_count = config->output_count;
    plan->outputs = config->outputs;
    const int volumes = config->geometry.count - 1;
    snprintf(plan->summary, sizeof plan->summary, "%ss of %.6g MeV%s, %d volume%s",
             config->source.is_mixed ? "particle" : rp_particle_names[config->source.kind],
             config->source.mean_energy,
             config->source.most_energy > config->source.mean_energy ? " on average" : "", volumes,
             volumes == 1 ? "" : "s");
    return config;
}
