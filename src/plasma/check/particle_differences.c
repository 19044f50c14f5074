/* particle_differences.c: the log's lines on where a run's particles and output differ from WarpX's, with
 * either set of defaults. docs/defaults.md lists the differences. */
#include "plasma/configure.h"
#include "plasma/diagnostics/reduced/config.h"

enum { ARGUMENT_Z = 2, ARGUMENT_U = 3 };

static void note(rp_deck *deck, bool applies, const char *prefix, const char *difference)
{
    if (applies)
        rp_deck_note(deck, "unlike in WarpX, %s %s.", prefix, difference);
}

static bool has_mean(const rp_source_spec *source, int c)
{
    return source->profiles[RP_MEAN + c].constant != 0.0 || source->profiles[RP_MEAN + c].function.length;
}

/* WarpX is right for a plasma that drifts along z against a window that starts at once. */
static bool drifts_otherwise(const rp_plasma_config *config, const rp_source_spec *source)
{
    const rp_window_config *window = &config->window;
    const int dims = config->grid.dims;
    const rp_profile *along_z = &source->profiles[RP_MEAN + 2];
    if (!source->continuous)
        return false;
    if ((dims > 1 && has_mean(source, 0)) || (dims > 2 && has_mean(source, 1)))
        return true;
    if (window->axis != dims - 1 || window->first_step > 1)
        return has_mean(source, 2) || rp_is_boosted(config);
    double u[3] = {source->profiles[RP_MEAN].constant, source->profiles[RP_MEAN + 1].constant,
                   along_z->constant};
    rp_boost_momentum(config->boost, 1.0, u);
    return u[2] * window->velocity > 0.0;
}

static bool has_other_drift(const rp_source_spec *source, const rp_source_spec *first)
{
    const rp_profile *own = &source->profiles[RP_MEAN + 2], *other = &first->profiles[RP_MEAN + 2];
    return source != first && source->continuous &&
           (own->constant != other->constant || own->function.code != other->function.code);
}

static void note_species(rp_deck *deck, const rp_plasma_config *config, const rp_species_config *species)
{
    bool drifts = false, mixes = false, reads_file = false, varies_along_z = false, is_listed = false,
         reads_u = false;
    for (int i = 0; i < species->source_count; i++) {
        const rp_source_spec *source = &species->sources[i];
        const bool fills_cells = source->loading == RP_LOAD_LATTICE || source->loading == RP_LOAD_RANDOM;
        drifts |= species->pushed && drifts_otherwise(config, source);
        mixes |= has_other_drift(source, species->sources) ||
                 (source->loading == RP_LOAD_LIST && source->listed == 1 && i + 1 < species->source_count);
        is_listed |= !fills_cells;
        reads_file |= source->loading == RP_LOAD_FILE;
        for (int which = 0; which < RP_SOURCE_PROFILES; which++) {
            reads_file |= source->files[which].path != NULL;
            varies_along_z |=
                fills_cells && which >= RP_MEAN &&
                rp_reads_arguments(source->profiles[which].function, ARGUMENT_Z, ARGUMENT_Z + 1);
        }
    }
    for (int i = 0; i < species->attribute_count; i++)
        reads_u |= rp_reads_arguments(species->attributes[i].value.function, ARGUMENT_U, ARGUMENT_U + 3);
    const char *name = species->name;
    note(deck, drifts, name, "is injected where its full drift has taken it, without gaps or overlaps");
    note(deck, mixes, name, "has sources that each act on their own");
    note(deck, reads_file, name, "honours its file's units, macroWeighted and position");
    note(deck, reads_u && is_listed, name, "has gamma v / c for u in its attributes, and not gamma v");
    note(deck, varies_along_z && rp_is_boosted(config), name,
         "takes its momenta at each particle's z in the lab, and not at 0");
}

static void note_collisions(rp_deck *deck, const rp_plasma_config *config)
{
    const rp_collisions_config *all = &config->collisions;
    bool is_within_species = false, reuses_temperatures = false;
    for (const rp_collision_config *each = all->items; each < all->items + all->count; each++) {
        is_within_species |= each->species[0] == each->species[1];
        reuses_temperatures |= each->coulomb_log <= 0.0 && (each > all->items || each->passes > 1);
    }
    note(deck, is_within_species, "an odd number N of like particles in a cell",
         "collides at the true rate, and not (N + 1) / N times that");
    note(deck, reuses_temperatures, "the Coulomb logarithm", "takes its temperatures once in a step");
    note(deck, all->split_the_push && config->pusher == RP_PUSH_HIGUERA_CARY, "the Higuera-Cary push",
         "is split around the collisions");
}

static void note_dump(rp_deck *deck, const rp_plasma_config *config, const rp_diagnostic_config *diagnostic,
                      const char *name)
{
    bool has_gathered_fields = false;
    for (int i = 0; i < diagnostic->species_count; i++)
        for (int c = 0; c < 6; c++)
            has_gathered_fields |= diagnostic->species[i].fields[c];
    const bool is_part = diagnostic->crops_particles || diagnostic->region.ratio[config->window.axis] > 1;
    note(deck, diagnostic->kind == RP_DIAGNOSTIC_SNAPSHOTS && diagnostic->field_count > 0, name,
         "centres its slices where they are taken, and has rho and jz at the rear from after the window's "
         "shift");
    note(deck,
         diagnostic->kind == RP_DIAGNOSTIC_FULL && diagnostic->field_count > 0 && is_part &&
             config->window.moves,
         name, "has the gridGlobalOffset at which its values are");
    note(deck, has_gathered_fields && config->order == 2, name,
         "has the fields that particles gather, also at the sides of WarpX's boxes");
}

static bool starts_outside(const rp_grid *grid, const rp_probe_config *probe)
{
    for (int axis = 0; axis < grid->dims; axis++) {
        const double first = probe->first[rp_component_along(grid->dims, axis)];
        if (first < grid->lo[axis] || first >= grid->hi[axis])
            return true;
    }
    return false;
}

static void note_probe(rp_deck *deck, const rp_plasma_config *config, const rp_probe_config *probe,
                       const char *name)
{
    const bool has_initial_field = rp_has_initial_field(config, 0) || rp_has_initial_field(config, 3);
    note(deck, probe->order == 0, name, "has the nearest values, and not zeros");
    note(deck, probe->follows_window && config->window.moves, name, "moves with the window in every step");
    note(deck, starts_outside(&config->grid, probe), name,
         "has rows for its points inside, though the first is outside");
    note(deck, has_initial_field && rp_has_face(config, RP_FACE_PML), name,
         "finds no initial field within a PML");
}

static void note_table(rp_deck *deck, const rp_plasma_config *config, const rp_reduced_config *table,
                       const char *name)
{
    const rp_table_type type = table->type;
    const bool reads_felt_fields =
        type <= RP_TABLE_PROBE && type != RP_TABLE_FIELD_ENERGY && type != RP_TABLE_POYNTING_FLUX;
    const bool would_be_stale =
        rp_has_initial_field(config, 0) || rp_has_initial_field(config, 3) || !config->synchronise_momenta;
    note(deck, type == RP_TABLE_BEAM, name, "has the Twiss alpha, and not c times that");
    note(deck, type == RP_TABLE_BEAM && config->species[table->species].massless, name,
         "has the photons' momenta");
    note(deck, type == RP_TABLE_POYNTING_FLUX && config->grid.dims == 2, name,
         "averages By across the z faces, as in 1D and 3D");
    note(deck,
         type == RP_TABLE_FIELD_REDUCTION && config->grid.dims == 1 &&
             rp_reads_arguments(table->function, ARGUMENT_Z, ARGUMENT_Z + 1),
         name, "has each cell's own z");
    note(deck, type == RP_TABLE_HISTOGRAM_2D && !table->histogram.value.length, name, "sums the weights");
    note(deck, reads_felt_fields && config->field_centring[0] && would_be_stale, name,
         "has the present fields, also at step 0");
    if (type == RP_TABLE_PROBE)
        note_probe(deck, config, &table->probe, name);
}

void rp_note_particle_differences(rp_deck *deck, const rp_plasma_config *config)
{
    if (rp_deck_error_count(deck) > 0)
        return;
    for (int species = 0; species < config->species_count; species++)
        note_species(deck, config, &config->species[species]);
    note_collisions(deck, config);
    note(deck, config->has_nci_filter && !config->matches_nci_filter, "the Cherenkov filter",
         "is fitted, and not tabulated; fields differ by up to 2e-4");
    for (int output = 0; output < config->diagnostic_count; output++) {
        const rp_diagnostic_config *diagnostic = &config->diagnostics[output];
        if (diagnostic->reduced)
            note_table(deck, config, diagnostic->reduced, config->outputs[output].name);
        else
            note_dump(deck, config, diagnostic, config->outputs[output].name);
    }
}
