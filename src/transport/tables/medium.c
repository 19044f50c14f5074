/* medium.c: the tables that the kernels read. */
#include "tables.h"

/* Scattering keeps nearly all electrons from getting further than this share of their range. */
static const double reach_over_range = 0.7;

/* Returns the loss per length of a track that emits photons and nothing else. */
static double tabulate_losses(const rp_material *material, const rp_oscillators *model, bool is_positron,
                              int row, rp_medium *medium)
{
    rp_charged_tables *tables = &medium->charged[is_positron];
    const double energy = rp_row_energy(row);
    const rp_losses collisions = rp_collision_losses(model, is_positron, energy, medium->knock_on_cut);
    const rp_losses photons = rp_radiation_losses(material, model->plasma_energy, is_positron, energy,
                                                  medium->photon_cut, tables->spectra[row]);
    float *rates = tables->rates[row];
    rates[RP_SOFT_LOSS] = (float)(collisions.soft_loss + photons.soft_loss);
    rates[RP_STRAGGLING] = (float)(collisions.soft_variance + photons.soft_variance);
    rates[RP_KNOCK_ON_RATE] = (float)collisions.hard_rate;
    rates[RP_PHOTON_RATE] = (float)photons.hard_rate;
    rates[RP_ANNIHILATION_RATE] = is_positron ? (float)rp_annihilation_rate(model, energy) : 0.0F;
    return collisions.soft_loss + collisions.hard_loss + photons.soft_loss;
}

static void tabulate_charged(const rp_medium_spec *spec, const rp_oscillators *model, bool is_positron,
                             rp_medium *medium)
{
    rp_charged_tables *tables = &medium->charged[is_positron];
    double range = 0.0, emissions = 0.0, last_energy = 0.0, last_path = 0.0, last_yield = 0.0;
    for (int row = 0; row < RP_ENERGY_ROWS; row++) {
        float *rates = tables->rates[row];
        const double energy = rp_row_energy(row),
                     path = 1.0 / tabulate_losses(spec->material, model, is_positron, row, medium);
        const double yield = path * (rates[RP_PHOTON_RATE] + rates[RP_ANNIHILATION_RATE]);
        range += 0.5 * (path + last_path) * (energy - last_energy);
        emissions += 0.5 * (yield + last_yield) * fmax(energy - fmax(last_energy, medium->electron_cut), 0.0);
        rates[RP_RANGE] = (float)range;
        rates[RP_EMISSIONS] = (float)emissions;
        if (rp_tabulate_elastic(spec, is_positron ? RP_POSITRON : RP_ELECTRON, row, tables))
            medium->capped_energy = fmin(medium->capped_energy, energy);
        last_energy = energy;
        last_path = path;
        last_yield = yield;
    }
}

void rp_tabulate_medium(const rp_medium_spec *spec, rp_medium *medium)
{
    medium->density = spec->material->density;
    medium->electron_cut = spec->electron_cut;
    medium->photon_cut = spec->photon_cut;
    medium->knock_on_cut = spec->knock_on_cut;
    medium->capped_energy = RP_FAR;
    medium->skin_depth = -RP_FAR;
    medium->hinge_delay = spec->delays_hinge ? 1.0 / 12.0 : 0.0;
    medium->most_soft_loss = spec->has_short_steps ? 0.08 : 0.2;
    if (medium->density == 0.0) {
        medium->photons[1].energy = (float)RP_FAR;
        return;
    }
    rp_oscillators model;
    rp_fit_oscillators(spec->material, &model);
    medium->plasma_energy = model.plasma_energy;
    rp_tabulate_photons(spec->material, medium);
    tabulate_charged(spec, &model, false, medium);
    tabulate_charged(spec, &model, true, medium);
    /* The skin is as deep as the reach of the knock-on electrons that the core leaves out. */
    if (spec->is_core) {
        const int row = (int)ceil(RP_ROWS_PER_OCTAVE * (log2(spec->knock_on_cut) - RP_LEAST_EXPONENT));
        medium->skin_depth = reach_over_range * medium->charged[0].rates[row][RP_RANGE];
    }
}

/* Linear interpolation overestimates the convex stopping power, which would shorten a proton's range by 0.1%.
 * So each row is lowered by the mean excess on its two sides. */
static void centre_chords(rp_charged_tables *tables)
{
    double before = tables->rates[0][RP_SOFT_LOSS];
    for (int row = 1; row + 1 < RP_ENERGY_ROWS; row++) {
        const double below = rp_row_energy(row) - rp_row_energy(row - 1),
                     above = rp_row_energy(row + 1) - rp_row_energy(row);
        const double own = tables->rates[row][RP_SOFT_LOSS],
                     bend = (tables->rates[row + 1][RP_SOFT_LOSS] - own) / above - (own - before) / below;
        tables->rates[row][RP_SOFT_LOSS] =
            (float)(own - bend * (below * below + above * above) / (12.0 * (below + above)));
        before = own;
    }
}

void rp_tabulate_heavy(const rp_medium_spec *spec, rp_particle_kind kind, rp_heavy_tables *tables)
{
    const rp_material *material = spec->material;
    if (material->density == 0.0)
        return;
    rp_oscillators model;
    rp_fit_oscillators(material, &model);
    double range = 0.0, last_energy = 0.0, last_path = 0.0;
    for (int row = 0; row < RP_ENERGY_ROWS; row++) {
        float *rates = tables->common.rates[row];
        const double energy = rp_row_energy(row);
        const rp_losses collisions =
            rp_heavy_collision_losses(material, &model, kind, energy, spec->knock_on_cut);
        const rp_losses radiation =
            kind == RP_PROTON
                ? (rp_losses){0}
                : rp_muon_radiation(material, energy, tables->common.spectra[row], tables->pairs[row]);
        const double path = 1.0 / (collisions.soft_loss + collisions.hard_loss);
        range += 0.5 * (path + last_path) * (energy - last_energy);
        rates[RP_SOFT_LOSS] = (float)(collisions.soft_loss + radiation.soft_loss);
        rates[RP_STRAGGLING] = (float)collisions.soft_variance;
        rates[RP_KNOCK_ON_RATE] = (float)collisions.hard_rate;
        rates[RP_PHOTON_RATE] = (float)radiation.hard_rate;
        rates[RP_RANGE] = (float)range;
        rp_tabulate_elastic(spec, kind, row, &tables->common);
        last_energy = energy;
        last_path = path;
    }
    centre_chords(&tables->common);
    (kind == RP_PROTON ? rp_tabulate_nuclei : rp_tabulate_muon_capture)(material, tables);
}

/* The core starts where its steps, which must stay out of the skin, are about as long as the skin's. */
void rp_join_media(const rp_medium_spec *specs, int count, rp_medium *media)
{
    for (int i = 0; i < count; i++) {
        const int skin = specs[i].core ? specs[i].skin : i, core = specs[i].core ? specs[i].core : i;
        media[i].by_depth[0] = skin;
        media[i].by_depth[1] = core;
        if (skin != core)
            media[i].core_depth =
                media[core].skin_depth +
                0.5 * media[skin].knock_on_cut / rp_landau_scale(rp_electron_density(specs[i].material));
    }
    rp_tabulate_majorants(specs, count, media);
}
