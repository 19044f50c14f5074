/* fields.c: the module that gives a level its sources, the fields for the gather, and its solver. */
#include "plasma/module.h"

static bool has_current(const rp_plasma_config *config)
{
    for (int species = 0; species < rp_model_species_count(config); species++)
        if (config->species[species].deposits && config->species[species].pushed)
            return rp_is_electromagnetic(config);
    return false;
}

static void add_gather_fields(const rp_plasma_config *config, rp_pic_level *level)
{
    const int *orders = config->field_centring;
    if (rp_has_background(config))
        rp_add_field(level, &level->total_fields, (rp_field_info){"total", .components = 7});
    if (orders[0])
        rp_add_field(level, &level->nodal_fields, (rp_field_info){"nodal", .components = 6});
    if (orders[0] > 2 || orders[1] > 2 || orders[2] > 2)
        rp_add_field(level, &level->centring_buffer, (rp_field_info){"centring_buffer", .components = 1});
}

/* The current's ghosts are saved: they were summed in another order than their originals, and output reads
 * them. */
static void add_fields(const rp_plasma_config *config, rp_pic_level *level)
{
    const rp_units units = rp_units_of(config);
    add_gather_fields(config, level);
    if (has_current(config)) {
        rp_add_field(level, &level->current,
                     (rp_field_info){RP_CURRENT_FIELD, 3, "jx jy jz", .is_staggered = true,
                                     .units = {units.current, units.current, units.current}, .is_saved = true,
                                     .saved_below = config->solver->margin - 1, .saved_above = 1});
        rp_add_field(level, &level->current_buffer, (rp_field_info){"current_buffer", .components = 3});
    }
    if (rp_steps_need_charge(config)) {
        rp_add_field(level, &level->charges, (rp_field_info){"charges", .components = 2});
        rp_add_field(level, &level->charge_buffer, (rp_field_info){"charge_buffer", .components = 2});
    }
    if (config->solver->has_potential)
        rp_add_field(level, &level->potential,
                     (rp_field_info){"potential", 1, "phi", .units = {units.potential}});
}

static void create(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    rp_pic_level *level = &plasma->level;
    level->field_exchange = rp_exchange_of(plasma, rp_field_halo(config));
    if (level->current)
        level->current_exchange = rp_exchange_of(plasma, rp_deposit_halo(config, 3));
    if (level->charges)
        level->charge_exchange = rp_exchange_of(plasma, rp_deposit_halo(config, 2));
    if (plasma->model.species_count && (config->solver->is_electrostatic || config->sums_density_each_step))
        level->density_exchange = rp_exchange_of(plasma, rp_deposit_halo(config, 1));
    rp_start_total_fields(plasma);
    config->solver->create(plasma);
}

static void destroy(rp_plasma *plasma)
{
    plasma->config->solver->destroy(plasma);
    rp_exchange_destroy(plasma->level.field_exchange);
    rp_exchange_destroy(plasma->level.current_exchange);
    rp_exchange_destroy(plasma->level.charge_exchange);
    rp_exchange_destroy(plasma->level.density_exchange);
}

static void list_state(rp_plasma *plasma)
{
    rp_grid *grid = &plasma->level.mesh->grid;
    if (rp_is_galilean(plasma->config)) {
        rp_add_shared(plasma, (rp_shared_item){rp_format("grid/lo"), grid->lo, .count = 3});
        rp_add_shared(plasma, (rp_shared_item){rp_format("grid/hi"), grid->hi, .count = 3});
    }
    rp_list_fields(plasma);
}

/* The solver's own arrays and the exchanges last. The initial fields' work space is soon released. */
static void memory(const rp_memory_inputs *run, rp_memory_tally *tally)
{
    const rp_plasma_config *config = run->config;
    const double points = run->component / sizeof(double);
    const double solver = config->solver->doubles ? config->solver->doubles(config, run->ranks, points) : 0.0;
    rp_add_lasting(tally, rp_on_device(solver * sizeof(double)));
    if (solver > 0.0) /* cuFFT's work space is about one component */
        rp_add_lasting(tally, (rp_memory_need){.on_gpu = run->component});
    if (config->solver->is_spectral)
        rp_add_lasting(tally, (rp_memory_need){.on_cpu = run->threads * rp_spectral_buffer_bytes(config)});
    if (rp_lacks_b(config)) /* the CPU never touches the pages of a B that is zero */
        rp_add_lasting(
            tally, (rp_memory_need){.on_cpu = -3.0 * run->component * (config->field_centring[0] ? 2 : 1)});
    rp_add_lasting(tally, rp_exchange_need(run, rp_field_halo(config)));
    rp_add_lasting(
        tally, rp_exchange_need(run, rp_estimated_deposit_halo(run, rp_is_electromagnetic(config) ? 3 : 1)));
    const double in_patch = run->component / fmax(run->share->patches, 1.0) * rp_field_count(config);
    if (config->saves) /* a checkpoint's rows of one patch, or its least batch */
        rp_add_passing(tally, rp_on_host(fmax(in_patch, 4.0 * RP_MIB)));
    if (config->projects_b)
        rp_add_passing(tally, rp_on_device(2.0 * run->component));
    if (rp_starts_with_self_fields(config) || rp_starts_with_fitted_fields(config)) {
        rp_memory_need need =
            rp_on_device(rp_self_field_doubles(config, run->ranks, points) * sizeof(double));
        if (has_current(config)) /* the CPU has not yet touched the pages of the current and its buffer */
            need.on_cpu = fmax(need.on_cpu - 6.0 * run->component, 0.0);
        rp_add_passing(tally, need);
    }
}

const rp_plasma_module rp_fields_module = {
    .keys = RP_KEY_TABLES(&rp_solver_keys, &rp_spectral_keys, &rp_poisson_keys),
    .add_fields = add_fields,
    .memory = memory,
    .create = create,
    .list_state = list_state,
    .destroy = destroy};
