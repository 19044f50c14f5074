/* keys.c: the keys of Coulomb collisions. */
#include "config.h"
#include "plasma/health/health.h"
#include "plasma/injection/injection.h"

/* CORRECTS, FRACTION, EXPONENT and SORTS are each followed by the key that sets their default. */
enum {
    NAMES,
    SPLITS,
    LEVELS,
    TYPE,
    SPECIES,
    LOG,
    MODEL,
    BY_ALL,
    SUPERCYCLE,
    SUBCYCLE,
    RESCALES,
    CORRECTS,
    FRACTION = CORRECTS + 2,
    EXPONENT = FRACTION + 2,
    SORTS = EXPONENT + 2
};
static const rp_key keys[] = {
    [NAMES] = {"collisions.collision_names", RP_KEY_NAMES,
               .help = "The collisions, in the order in which they act."},
    [SPLITS] =
        {"collisions.split_momentum_push", RP_KEY_SWITCH, .default_value = "1",
         .help = "Collide between the halves of the push, and not before it, where that heats the plasma."},
    [LEVELS] = {"rapidity.collide_at_ionization_level", RP_KEY_SWITCH, .default_value = "1",
                .warpx_default = "0",
                .reason = "WarpX gives an ion of any level the charge q_e, and rates go as its square",
                .help = "An ionised particle collides with the charge of its level, and not with q_e."},
    [TYPE] = {"<collision>.type", RP_KEY_CHOICE, .default_value = "pairwisecoulomb",
              .choices = "pairwisecoulomb",
              .unsupported =
                  "nuclearfusion dsmc background_mcc background_stopping pulsed_decay bremsstrahlung "
                  "inverse_bremsstrahlung linear_breit_wheeler linear_compton",
              .help = "The kind of collision."},
    [SPECIES] = {"<collision>.species", RP_KEY_NAMES, .defines_prefix = true,
                 .help = "Two species, or one that collides with itself."},
    [LOG] = {"<collision>.CoulombLog", RP_KEY_REAL, .default_value = "0",
             .help = "A fixed Coulomb logarithm. Unless it is positive, each pair's is computed."},
    [MODEL] = {"<collision>.cumulative_scattering_angle_model", RP_KEY_CHOICE, .default_value = "bobylev",
               .choices = "bobylev nanbu", .help = "A fixed angle for each pair, or a distribution."},
    [BY_ALL] = {"<collision>.use_global_debye_length", RP_KEY_SWITCH, .default_value = "0",
                .help = "The Debye length counts all charged species, and not only the colliding ones."},
    [SUPERCYCLE] = {"<collision>.ndt_supercycle", RP_KEY_INTEGER, .default_value = "1",
                    .range = RP_BETWEEN(1, 1e9), .help = "Collide once in so many steps."},
    [SUBCYCLE] = {"<collision>.ndt_subcycle", RP_KEY_INTEGER, .default_value = "1",
                  .range = RP_BETWEEN(1, 1e6), .help = "Collide this many times in each step."},
    [RESCALES] = {"rapidity.rescale_small_cells", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
                  .reason = "a cell whose pairs cannot take the correction of the energy would not collide",
                  .help = "Where correct_energy_momentum fails, scale a cell's momenta about their mean."},
    [CORRECTS] = {"<collision>.correct_energy_momentum", RP_KEY_SWITCH,
                  .help = "Keep each cell's energy and momentum also where weights differ."},
    {"collisions.correct_energy_momentum", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
     .reason = "particles of unequal weights would otherwise keep their energy only on average",
     .help = "The default for all collisions."},
    [FRACTION] =
        {"<collision>.energy_fraction", RP_KEY_REAL, .range = RP_BETWEEN(1e-6, 1),
         .help =
             "The largest share of a pair's relative energy that correct_energy_momentum changes at once."},
    {"collisions.energy_fraction", RP_KEY_REAL, .default_value = "0.05", .range = RP_BETWEEN(1e-6, 1),
     .help = "The default for all collisions."},
    [EXPONENT] = {"<collision>.beta_weight_exponent", RP_KEY_REAL, .range = RP_BETWEEN(0, 5),
                  .help = "A particle's share of the missing momentum goes as this power of its weight."},
    {"collisions.beta_weight_exponent", RP_KEY_REAL, .default_value = "1", .range = RP_BETWEEN(0, 5),
     .help = "The default for all collisions."},
    [SORTS] = {"<collision>.energy_correction_sort_by_weight", RP_KEY_SWITCH,
               .help = "The heaviest particles take the missing energy first."},
    {"collisions.energy_correction_sort_by_weight", RP_KEY_SWITCH, .default_value = "0",
     .help = "The default for all collisions."},
};
const rp_key_table rp_collision_keys = RP_KEY_TABLE("Collisions", keys);

static bool own_or_common_switch(rp_deck *deck, int key, const char *name)
{
    return rp_deck_has(deck, &keys[key], name) ? rp_deck_switch(deck, &keys[key], name)
                                               : rp_deck_switch(deck, &keys[key + 1], NULL);
}

static double own_or_common_real(rp_deck *deck, int key, const char *name)
{
    return rp_deck_has(deck, &keys[key], name) ? rp_deck_real(deck, &keys[key], name)
                                               : rp_deck_real(deck, &keys[key + 1], NULL);
}

static void read_partners(const rp_config_reader *reader, const char *name, int species[2])
{
    rp_deck *deck = reader->deck;
    int count = 0;
    const char *const *wanted = rp_deck_names(deck, &keys[SPECIES], name, &count);
    if (!rp_deck_is_valid(deck, &keys[SPECIES], name) || !reader->species_known)
        return;
    if (count < 1 || count > 2)
        rp_deck_refuse(deck, &keys[SPECIES], name, "needs one or two species, but has %d", count);
    for (int i = 0; i < count && i < 2; i++) {
        species[1] = species[i] = rp_find_species(reader, &keys[SPECIES], name, wanted[i]);
        if (rp_deck_error_count(deck) == 0 && reader->config->species[species[i]].charge == 0.0)
            rp_deck_refuse(deck, &keys[SPECIES], name, "%s has no charge", wanted[i]);
    }
}

typedef struct {
    double least, most;
} weight_range;

static void include_weight(weight_range *range, double weight)
{
    *range = (weight_range){fmin(range->least, weight), fmax(range->most, weight)};
}

static bool has_even_weights(const rp_plasma_config *config, const rp_source_spec *source)
{
    if (source->path || source->squeezed_axes)
        return false;
    /* In a boosted frame a plasma particle's weight also follows its momentum. */
    for (int which = 0; which < (rp_is_boosted(config) ? RP_SOURCE_PROFILES : RP_MEAN); which++)
        if (source->profiles[which].function.length || source->files[which].path ||
            (which >= RP_SPREAD && source->profiles[which].constant != 0.0))
            return false;
    return true;
}

static void include_source(weight_range *range, const rp_plasma_config *config, const rp_source_spec *source)
{
    const double *spacing = config->grid.spacing;
    if (source->weight) {
        for (int64_t i = 0; i < source->listed; i++)
            include_weight(range, source->weight[i]);
    } else if (source->type->is_gaussian_beam) {
        include_weight(range, source->beam.weight);
    } else if (has_even_weights(config, source)) {
        include_weight(range, fmin(source->profiles[RP_DENSITY].constant, source->density_max) *
                                  source->stretch * spacing[0] * spacing[1] * spacing[2] /
                                  (double)rp_particles_per_cell(source));
    } else {
        *range = (weight_range){0.0, INFINITY};
    }
}

/* A particle that another species emits has the weight of its parent. */
static bool may_have_unequal_weights(const rp_plasma_config *config, const int partners[2])
{
    weight_range range = {INFINITY, 0.0};
    for (int index = 0; index < config->species_count; index++) {
        const rp_species_config *species = &config->species[index];
        const int product = species->product;
        if (index == partners[0] || index == partners[1] || product == partners[0] || product == partners[1])
            RP_EACH_SOURCE(source, species)
                include_source(&range, config, source);
    }
    return range.most > range.least * (1.0 + 1e-14);
}

/* The charge of an ion matters if it collides, or if all species screen. */
static void read_levels(rp_deck *deck, const rp_plasma_config *config)
{
    rp_collisions_config *all = rp_collisions_of(config);
    for (const rp_collision_config *each = all->items; each < all->items + all->count; each++)
        for (int index = 0; index < config->species_count; index++)
            if (config->species[index].max_charge_state &&
                (each->given.species[0] == index || each->given.species[1] == index ||
                 each->given.is_screened_by_all))
                all->ignore_levels = !rp_read_safe_switch(deck, &keys[LEVELS], NULL);
}

static void read_collision(rp_deck *deck, const rp_plasma_config *config, const char *name,
                           rp_collision_config *item)
{
    rp_collision *own = &item->given;
    own->op.kind = RP_PAIR_COULOMB;
    own->op.coulomb.coulomb_log = rp_deck_real(deck, &keys[LOG], name);
    own->op.coulomb.is_nanbu = rp_deck_choice(deck, &keys[MODEL], name);
    own->is_screened_by_all = own->op.coulomb.coulomb_log <= 0.0 && rp_deck_switch(deck, &keys[BY_ALL], name);
    item->period = (int)rp_deck_integer(deck, &keys[SUPERCYCLE], name);
    own->passes = (int)rp_deck_integer(deck, &keys[SUBCYCLE], name);
    if (item->period > 1 && own->passes > 1)
        rp_deck_refuse(deck, &keys[SUBCYCLE], name, "contradicts %s.ndt_supercycle; give only one of the two",
                       name);
    if (!rp_deck_has(deck, &keys[CORRECTS], name) && may_have_unequal_weights(config, own->species))
        rp_deck_choose_default(deck, &keys[CORRECTS + 1], NULL);
    own->corrects = own_or_common_switch(deck, CORRECTS, name);
    if (!own->corrects)
        return;
    own->rescales = rp_read_safe_switch(deck, &keys[RESCALES], NULL);
    own->energy_fraction = own_or_common_real(deck, FRACTION, name);
    own->weight_exponent = own_or_common_real(deck, EXPONENT, name);
    own->sorts_by_weight = own_or_common_switch(deck, SORTS, name);
}

void rp_read_collisions(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
    rp_collisions_config *all = rp_collisions_of(config);
    const char **names = rp_read_prefixes(deck, &keys[NAMES], "<collision>", "_-", &all->count);
    rp_collision_config *items = rp_deck_array(deck, all->count, sizeof *items);
    reader->draws_random_numbers |= all->count > 0;
    all->items = items;
    all->split_the_push = all->count > 0 && rp_deck_switch(deck, &keys[SPLITS], NULL);
    for (int i = 0; i < all->count; i++) {
        if (rp_read_choice(deck, &keys[TYPE], names[i]) < 0) {
            rp_deck_ignore_prefix(deck, names[i]);
            continue;
        }
        read_partners(reader, names[i], items[i].given.species);
        read_collision(deck, config, names[i], &items[i]);
    }
    read_levels(deck, config);
}

void rp_note_collision_differences(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
    const rp_collisions_config *all = rp_collisions_of(config);
    bool is_within_species = false, reuses_temperatures = false;
    for (const rp_collision_config *each = all->items; each < all->items + all->count; each++) {
        /* The energy that a pair exchanges is not measured, so the balance must count both or neither. */
        rp_health_config_of(config)->has_unmeasured_source |=
            rp_is_in_balance(config, each->given.species[0]) !=
            rp_is_in_balance(config, each->given.species[1]);
        is_within_species |= each->given.species[0] == each->given.species[1];
        reuses_temperatures |=
            each->given.op.coulomb.coulomb_log <= 0.0 && (each > all->items || each->given.passes > 1);
    }
    rp_note_difference(deck, is_within_species,
                       "an odd number N of like particles in a cell collides at the true rate, and not (N + "
                       "1) / N times that");
    rp_note_difference(deck, reuses_temperatures,
                       "the Coulomb logarithm takes its temperatures once in a step");
    rp_note_difference(deck, all->split_the_push && config->pusher == RP_PUSH_HIGUERA_CARY,
                       "the Higuera-Cary push is split around the collisions");
}
