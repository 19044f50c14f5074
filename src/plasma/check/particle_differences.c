/* particle_differences.c: the log's lines on where a run's particles and output differ from WarpX's, with
 * either set of defaults. docs/defaults.md lists the differences. */
#include "plasma/configure.h"
#include "plasma/diagnostics/reduced/config.h"

enum { ARGUMENT_Z = 2 };

static void note(rp_deck *deck, bool applies, const char *prefix, const char *difference)
{
    if (applies)
        rp_deck_note(deck, "unlike in WarpX, %s %s.", prefix, difference);
}

static void note_dump(rp_deck *deck, const rp_plasma_config *config, const rp_diagnostic_config *diagnostic,
                      const char *name)
{
    bool has_gathered_fields = false;
    for (int i = 0; i < diagnostic->species_count; i++)
        for (int c = 0; c < 6; c++)
            has_gathered_fields |= diagnostic->species[i].fields[c];
    const bool is_part = diagnostic->crops_particles || diagnostic->region.ratio[config->motion.axis] > 1;
    note(deck, diagnostic->kind == RP_DIAGNOSTIC_SNAPSHOTS && diagnostic->field_count > 0, name,
         "centres its slices where they are taken, and has rho and jz at the rear from after the window's "
         "shift");
    note(deck,
         diagnostic->kind == RP_DIAGNOSTIC_FULL && diagnostic->field_count > 0 && is_part &&
             config->motion.shifts,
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
    note(deck, probe->follows_window && config->motion.shifts, name, "moves with the window in every step");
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

    for (int output = 0; output < config->diagnostic_count; output++) {
        const rp_diagnostic_config *diagnostic = &config->diagnostics[output];
        if (diagnostic->reduced)
            note_table(deck, config, diagnostic->reduced, config->outputs[output].name);
        else
            note_dump(deck, config, diagnostic, config->outputs[output].name);
    }
}
