/* differences.c: the log's lines on where a species' sources differ from WarpX's; see docs/from-warpx.md. */
#include "keys.h"

enum { ARGUMENT_Z = 2, ARGUMENT_U = 3 };

/* Whether WarpX would inject the source elsewhere. It agrees only for a plasma that drifts along z, against a
 * window that starts at once. */
static bool drifts_otherwise(const rp_plasma_config *config, const rp_source_spec *source)
{
    const int dims = config->grid.dims;
    const rp_profile *mean = &source->profiles[RP_MEAN];
    if (!source->continuous)
        return false;
    if ((dims > 1 && !rp_profile_is_zero(&mean[0])) || (dims > 2 && !rp_profile_is_zero(&mean[1])))
        return true;
    if (config->motion.axis != dims - 1 || config->motion.first_step > 1)
        return !rp_profile_is_zero(&mean[2]) || rp_is_boosted(config);
    double u[3] = {mean[0].constant, mean[1].constant, mean[2].constant};
    rp_boost_momentum(config->boost, 1.0, u);
    return u[2] * config->motion.velocity > 0.0;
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
        const bool fills_cells = rp_fills_cells(source);
        drifts |= species->pushed && drifts_otherwise(config, source);
        mixes |= has_other_drift(source, species->sources) ||
                 (source->weight && source->listed == 1 && i + 1 < species->source_count);
        is_listed |= !fills_cells;
        reads_file |= source->path != NULL;
        for (int which = 0; which < RP_SOURCE_PROFILES; which++) {
            reads_file |= source->files[which].path != NULL;
            varies_along_z |=
                fills_cells && which >= RP_MEAN &&
                rp_reads_arguments(source->profiles[which].function, ARGUMENT_Z, ARGUMENT_Z + 1);
        }
    }
    for (int i = 0; i < species->attribute_count; i++)
        reads_u |= rp_reads_arguments(species->attributes[i].function, ARGUMENT_U, ARGUMENT_U + 3);
    const char *name = species->name;
    rp_note_difference(deck, drifts,
                       "%s is injected where its full drift has taken it, without gaps or overlaps", name);
    rp_note_difference(deck, mixes, "%s has sources that each act on their own", name);
    rp_note_difference(deck, reads_file, "%s honours its file's units, macroWeighted and position", name);
    rp_note_difference(deck, reads_u && is_listed,
                       "%s has gamma v / c for u in its attributes, and not gamma v", name);
    rp_note_difference(deck, varies_along_z && rp_is_boosted(config),
                       "%s takes its momenta at each particle's z in the lab, and not at 0", name);
}

void rp_note_source_differences(rp_config_reader *reader)
{
    for (int species = 0; species < reader->config->species_count; species++)
        note_species(reader->deck, reader->config, &reader->config->species[species]);
}
