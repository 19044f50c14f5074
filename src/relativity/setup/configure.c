/* configure.c: the keys of the evolution, and the order in which a relativity deck is read. */
#include "../merger.h"
#include "setup.h"

enum {
    MAX_STEP,
    STOP_TIME,
    CFL,
    LONG_STEPS,
    ORDER,
    GAUGE,
    SLOW_START,
    ETA,
    KAPPA1,
    KAPPA2,
    DISSIPATION,
    FLOOR
};

static const rp_key keys[] = {
    [MAX_STEP] = {"max_step", RP_KEY_INTEGER, .range = RP_AT_LEAST(0), .may_change = true,
                  .is_procedural = true,
                  .help =
                      "The number of steps. With 0 and no grid, only the punctures' data are solved for."},
    [STOP_TIME] = {"stop_time", RP_KEY_REAL, "M", .range = RP_AT_LEAST(0), .may_change = true,
                   .is_procedural = true,
                   .help =
                       "The run ends with the first step that comes within 0.001 dt of this time. Without it "
                       "and max_step, a binary runs until its ringdown has passed the last sphere."},
    [CFL] = {"relativity.cfl", RP_KEY_REAL, .default_value = "0.25", .safe_default = "0.4",
             .warpx_default = "0.4", .range = RP_BETWEEN(1e-6, 0.5), .may_be_retuned = true,
             .help = "A level's time step over its spacing. With amr.n_cell the default is 0.25."},
    [LONG_STEPS] = {"relativity.long_steps", RP_KEY_SWITCH, .safe_default = "1", .warpx_default = "1",
                    .help = "0 makes the coarse levels around punctures share a step of at most the lighter "
                            "mass, which takes more time and less memory."},
    [ORDER] = {"relativity.order", RP_KEY_CHOICE, .default_value = "4", .safe_default = "6",
               .warpx_default = "6", .choices = "4 6",
               .help = "The order of the differences in space. For the test problems the default is 4."},
    [GAUGE] = {"relativity.gauge", RP_KEY_CHOICE, .choices = "moving_puncture harmonic",
               .help = "1+log slicing with a Gamma-driver, the default for punctures; or harmonic slicing "
                       "without a shift."},
    [SLOW_START] = {"relativity.slow_start", RP_KEY_REAL, "M", .range = RP_AT_LEAST(0),
                    .help = "The time over which the punctures' lapse is held back; by default 20 times the "
                            "total mass, and 0 for not at all."},
    [ETA] = {"relativity.eta", RP_KEY_REAL, "1/M", .range = RP_AT_LEAST(0),
             .help = "The damping of the shift; by default 2 over the total mass."},
    [KAPPA1] = {"relativity.kappa1", RP_KEY_REAL, "1/M", .range = RP_AT_LEAST(0),
                .help = "The damping of the constraints; by default 0.02 over the total mass."},
    [KAPPA2] = {"relativity.kappa2", RP_KEY_REAL, .default_value = "0", .range = RP_BETWEEN(-1, 10),
                .help = "Z4c's second parameter of damping."},
    [DISSIPATION] =
        {"relativity.dissipation", RP_KEY_REAL, .default_value = "0.3", .range = RP_BETWEEN(0, 1),
         .may_be_retuned = true,
         .help = "Kreiss and Oliger's sigma: the shortest wave along an axis decays at sigma / spacing."},
    [FLOOR] = {"relativity.floor", RP_KEY_REAL, .default_value = "1e-4", .range = RP_BETWEEN(1e-12, 0.1),
               .help = "The least chi and lapse."},
};
static const rp_key_table evolution_keys = RP_KEY_TABLE("Relativity: evolution", keys);

const rp_key_table *rp_relativity_key_table(int index)
{
    static const rp_key_table *const tables[] = {&rp_initial_data_keys, &rp_relativity_grid_keys,
                                                 &evolution_keys, &rp_analysis_keys, &rp_wave_keys};
    return index < RP_LENGTH(tables) ? tables[index] : NULL;
}

static void read_duration(rp_deck *deck, rp_plan *plan)
{
    const bool timed = rp_deck_has(deck, &keys[STOP_TIME], NULL),
               counted = rp_deck_has(deck, &keys[MAX_STEP], NULL);
    plan->stop_time = timed ? rp_deck_real(deck, &keys[STOP_TIME], NULL) : INFINITY;
    plan->max_step = counted ? rp_deck_integer(deck, &keys[MAX_STEP], NULL) : INT64_MAX;
    plan->ends_by_itself = !timed && !counted;
}

static void estimate_end(rp_deck *deck, rp_relativity_config *config, rp_plan *plan)
{
    config->ends_by_itself = true;
    plan->stop_time =
        rp_ringdown_end(&config->data, rp_merger_time(&config->data), rp_last_radius(&config->waves));
    if (!isfinite(plan->stop_time))
        rp_deck_refuse(deck, &keys[STOP_TIME], NULL,
                       "set this or max_step, since only two holes on a bound orbit end by themselves");
}

/* The base step is the step of the coarsest level whose step is at most the lighter hole's mass. Boxes move
 * and output is taken after each base step. */
static void read_step(rp_deck *deck, rp_relativity_config *config, bool grid_known)
{
    rp_mesh_config *mesh = &config->mesh;
    if (mesh->is_automatic)
        rp_deck_choose_default(deck, &keys[CFL], NULL);
    const double cfl = rp_deck_real(deck, &keys[CFL], NULL);
    mesh->has_long_steps =
        config->data.kind == RP_DATA_PUNCTURES && rp_read_chosen_switch(deck, &keys[LONG_STEPS]);
    if (!grid_known)
        return;
    const double longest = config->data.puncture_count ? rp_least_mass(&config->data) : INFINITY;
    config->dt = cfl * rp_level_spacing(mesh, mesh->level_count - 1);
    for (; mesh->subcycled < mesh->level_count - 1 && 2.0 * config->dt <= longest; mesh->subcycled++)
        config->dt *= 2.0;
}

/* Reads a damping rate. A given rate above the stability limit `most` is refused; a default is capped. */
static double read_rate(rp_deck *deck, const rp_key *key, double otherwise, double most)
{
    const double rate = rp_read_real_or(deck, key, NULL, fmin(otherwise, most));
    if (rate > most)
        rp_deck_refuse(deck, key, NULL, "is unstable with this time step; use at most %.6g", most);
    return rate;
}

static void read_model(rp_deck *deck, rp_relativity_config *config, bool grid_known)
{
    const double mass = rp_total_mass(&config->data), most = grid_known ? 2.0 / config->dt : INFINITY;
    rp_z4c_model *model = &config->model;
    if (config->data.kind == RP_DATA_PUNCTURES)
        rp_deck_choose_default(deck, &keys[ORDER], NULL);
    model->order = 4 + 2 * rp_deck_choice(deck, &keys[ORDER], NULL);
    model->is_harmonic = rp_deck_has(deck, &keys[GAUGE], NULL) ? rp_deck_choice(deck, &keys[GAUGE], NULL)
                                                               : config->data.kind != RP_DATA_PUNCTURES;
    if (!model->is_harmonic)
        model->eta = read_rate(deck, &keys[ETA], 2.0 / mass, most);
    if (!model->is_harmonic && config->data.puncture_count)
        config->slow_start = rp_read_real_or(deck, &keys[SLOW_START], NULL, 20.0 * mass);
    model->eta_falloff = config->data.puncture_count ? 1.0 / (200.0 * mass * mass) : 0.0;
    model->kappa2 = rp_deck_real(deck, &keys[KAPPA2], NULL);
    model->kappa1 = read_rate(deck, &keys[KAPPA1], 0.02 / mass, most / (2.0 + fabs(model->kappa2)));
    if (model->kappa1 == 0.0 && model->kappa2 != 0.0)
        rp_deck_refuse(deck, &keys[KAPPA2], NULL, "has no effect, since relativity.kappa1 is 0");
    model->dissipation = rp_deck_real(deck, &keys[DISSIPATION], NULL);
    model->floor = rp_deck_real(deck, &keys[FLOOR], NULL);
}

static void summarise(const rp_relativity_config *config, rp_plan *plan)
{
    static const char *const problems[] = {"two punctures", "a gauge wave", "a linear wave", "noise"};
    const char *data = config->data.puncture_count == 1 ? "one puncture" : problems[config->data.kind];
    const rp_mesh_config *mesh = &config->mesh;
    if (mesh->level_count == 0) {
        snprintf(plan->summary, sizeof plan->summary, "initial data for %s", data);
        return;
    }
    RP_SCOPED char *symmetries = rp_symmetry_names(&mesh->space);
    snprintf(plan->summary, sizeof plan->summary, "Z4c of order %d, %s, finest spacing %g M, symmetry: %s",
             config->model.order, data, rp_level_spacing(mesh, mesh->level_count - 1), symmetries);
}

static void refuse_unread(rp_deck *deck, const rp_key_table *table, const char *prefix, const char *reason)
{
    for (const rp_key *key = table->keys; key < table->keys + table->count; key++)
        if ((key->name[0] == '<') == (prefix != NULL) && rp_deck_is_unread(deck, key, prefix))
            rp_deck_refuse(deck, key, prefix, "would have no effect %s. Remove it", reason);
}

/* Refuses keys that would have no effect. As in the other modes, output keys are exempt, and so are the
 * evolution's keys in a run that only solves for initial data. */
static void refuse_idle_keys(rp_deck *deck, const rp_relativity_config *config)
{
    const rp_data_config *data = &config->data;
    const rp_mesh_config *mesh = &config->mesh;
    refuse_unread(deck, &rp_initial_data_keys, NULL, "with this kind of initial data");
    for (int i = 0; i < data->puncture_count; i++)
        refuse_unread(deck, &rp_initial_data_keys, data->punctures[i].name,
                      "beside binary.separation, which sets both holes");
    if (mesh->level_count == 0)
        return;
    refuse_unread(deck, &rp_relativity_grid_keys, NULL,
                  !mesh->is_automatic          ? "on this grid of amr.n_cell"
                  : config->waves.sphere_count ? "without amr.n_cell"
                                               : "without amr.n_cell or waves.radii");
    refuse_unread(deck, &evolution_keys, NULL, "with these data and this gauge");
}

void *rp_relativity_configure(rp_deck *deck, rp_plan *plan)
{
    rp_relativity_config *config = rp_allocate(1, sizeof *config);
    *plan = (rp_plan){.may_restart = plan->may_restart, .time_unit = "M"};
    config->dt = 1.0;
    read_duration(deck, plan);
    const bool data_known = rp_read_initial_data(deck, &config->data);
    if (rp_missing_solver && rp_needs_solve(&config->data) && !plan->may_restart)
        rp_deck_refuse(deck, &(rp_key){.name = "relativity.initial_data"}, NULL, "%s", rp_missing_solver);
    bool grid_known = false;
    if (plan->max_step > 0 || config->data.kind != RP_DATA_PUNCTURES || rp_deck_has_grid(deck)) {
        rp_read_spheres(deck, &config->waves);
        grid_known = rp_read_relativity_grid(deck, config, data_known);
        rp_read_wave_vector(deck, config);
        read_step(deck, config, grid_known);
        read_model(deck, config, grid_known);
    }
    rp_read_analysis(deck, config, plan, grid_known);
    if (plan->ends_by_itself && data_known)
        estimate_end(deck, config, plan);
    if (rp_deck_error_count(deck) == 0)
        refuse_idle_keys(deck, config);
    plan->dt = config->dt;
    plan->output_count = config->output_count;
    plan->outputs = rp_deck_keep(deck, config->outputs);
    rp_deck_keep(deck, config->details);
    summarise(config, plan);
    return config;
}
