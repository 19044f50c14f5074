/* reflections.c: waves that reach an end of a slow moving window which cannot let them out.
 *
 * A wall that jumps by whole cells is no moving mirror: it reflects a wave as noise, which can grow. An open
 * front whose fields are cut off at each shift does the same to a share of the wave that rises with its
 * speed. */
#include "front.h"
#include "plasma/health/health.h"
#include "plasma/injection/injection.h"

#include "rapidity/boxes.h"
#include "rapidity/physics/pic/reductions.h"

/* The reflected shares of all supplied energy that get a note, and that stop the run. */
static const double noted_share = 0.02, stopping_share = 0.05;
/* Fields with less than this share of the particles' energy density count as thermal noise, not as waves. */
static const double noise_share = 0.1;

static bool has_source_of_waves(const rp_plasma_config *config)
{
    bool any = config->added_species > 0 || rp_has_applied_e(config);
    for (int c = 0; c < 6; c++)
        any = any || config->initial[c].function.length;
    RP_EACH_SPECIES(species, config)
        for (int i = 0; species->deposits && i < species->source_count; i++)
            any = any || !rp_fills_cells(&species->sources[i]);
    return any;
}

static bool is_wall(rp_face face)
{
    return face == RP_FACE_PEC || face == RP_FACE_PMC || face == RP_FACE_NONE;
}

/* The reflected energy flux, over c times the energy density in front of the end. At a wall, half of that
 * density belongs to the reflected wave. */
static double reflected_share(const rp_plasma_config *config, int side)
{
    const rp_grid_motion *motion = &config->motion;
    const rp_face face = config->faces[config->motion.axis][side];
    const bool is_in_domain = config->layers[config->motion.axis][side].in_domain;
    const double speed = fabs(motion->velocity) / RP_LIGHT_SPEED;
    const bool is_cut = side == (motion->velocity > 0.0) &&
                        !(face == RP_FACE_PML && (motion->continues_fields || is_in_domain));
    if (is_wall(face))
        return (1.0 - speed) * 0.5;
    return is_cut ? (1.0 - speed) * speed : 0.0;
}

/* Sums the squares of the tangential components, except where the deck may have put a static field. */
static rp_cell_reduction squares_of_waves(const rp_plasma *plasma, rp_box cells, rp_face face)
{
    const rp_plasma_config *config = plasma->config;
    const int normal = rp_component_along(config->grid.dims, config->motion.axis);
    rp_cell_reduction squares = {.kind = RP_CELLS_SQUARES, .cells = cells};
    for (int c = 0; c < 6; c++) {
        const bool is_shorted = face == (c < 3 ? RP_FACE_PEC : RP_FACE_PMC);
        const bool is_given = !rp_profile_is_zero(&config->initial[c]);
        squares.components[c] = rp_field_component(plasma, c);
        squares.units[c] = c % 3 != normal && (!is_given || is_shorted || !is_wall(face));
    }
    return squares;
}

void rp_sample_reflection(const rp_plasma *plasma, const rp_face_sample *sample)
{
    const int side = sample->side;
    const rp_plasma_config *config = plasma->config;
    const rp_mesh *mesh = plasma->level.mesh;
    if (sample->axis != config->motion.axis || !rp_is_electromagnetic(config) ||
        !rp_waves_can_overtake(config) || !rp_motion_is_active(plasma) ||
        reflected_share(config, side) == 0.0 || !has_source_of_waves(config))
        return;
    const double unit = 0.5 * RP_EPSILON0 * pow(plasma->units.field[0], 2.0) * plasma->units.cell_volume;
    const double noise = noise_share * sample->particle_energy;
    const double weight =
        sample->steps * plasma->model.courant[config->motion.axis] * reflected_share(config, side);
    const rp_cell_reduction squares =
        squares_of_waves(plasma, sample->layer, config->faces[config->motion.axis][side]);
    RP_SCOPED double *terms = rp_allocate(mesh->patch_count, sizeof *terms);
    plasma->kernels->reduce_cells(plasma->level.pic, &squares, terms);
    rp_exact_sum reflected = {0};
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const rp_box cells =
            rp_box_intersection(sample->layer, rp_patch_box(&mesh->grid, mesh->patches[patch]));
        if (unit * terms[patch] > noise * (double)rp_box_volume(cells))
            rp_exact_sum_add(&reflected, weight * unit * terms[patch]);
    }
    rp_tally_energy(plasma, RP_ENERGY_REFLECTED + side, reflected);
}

void rp_judge_reflections(const rp_plasma *plasma, double supplied)
{
    const rp_plasma_config *config = plasma->config;
    const double low = rp_tallied_energy(plasma, RP_ENERGY_REFLECTED);
    const double high = rp_tallied_energy(plasma, RP_ENERGY_REFLECTED + 1);
    const int side = high > low;
    const bool is_layer = config->faces[config->motion.axis][side] == RP_FACE_PML;
    rp_health *health = &plasma->run->health;
    if (!(supplied > 0.0 && low + high > noted_share * supplied))
        return;
    rp_health_find(
        low + high > stopping_share * supplied ? health->runaway : health->doubt,
        "waves have reached the %s of the slow window, which has sent about %.0f%% of the run's energy "
        "back as noise. %s.",
        side == (config->motion.velocity > 0.0) ? "front" : "rear", 100.0 * (low + high) / supplied,
        !is_layer                ? "Use pml faces along the window's axis, or a faster window"
        : rp_is_galilean(config) ? "Use a faster or a longer window"
                                 : "Set rapidity.continue_window_fields = 1, or use a faster window");
}
