/* resolution.c: how well the grid and the step resolve each laser's wavelength. */
#include "antennas.h"

/* At ten cells to a wavelength, Yee's scheme slows a pulse by up to 5%. */
static const double fewest_per_wavelength = 10.0;

/* The cells are measured along the pulse's direction. */
static double cells_per_wavelength(const rp_plasma_config *config, const rp_laser_config *laser)
{
    const rp_grid *grid = &config->grid;
    double cell = 0.0;
    for (int axis = 0; axis < grid->dims; axis++)
        cell = fmax(cell, grid->spacing[axis] * fabs(laser->direction[rp_component_along(grid->dims, axis)]));
    return rp_wavelength_in_frame(config, laser) / cell;
}

void rp_describe_lasers(const rp_memory_inputs *inputs, rp_forecast *forecast)
{
    const rp_plasma_config *config = inputs->config;
    for (const rp_laser_config *laser = rp_lasers_of(config);
         laser < rp_lasers_of(config) + rp_laser_count(config); laser++) {
        const double wavelength = rp_wavelength_in_frame(config, laser);
        fprintf(forecast->facts, "%-10s %s: wavelength %.3g m, %.3g cells; period %.3g steps\n",
                laser == rp_lasers_of(config) ? "Lasers:" : "", laser->name, wavelength,
                cells_per_wavelength(config, laser), wavelength / (RP_LIGHT_SPEED * config->dt));
    }
}

void rp_note_laser_resolution(const rp_plasma_config *config, rp_deck *deck)
{
    for (const rp_laser_config *laser = rp_lasers_of(config);
         laser < rp_lasers_of(config) + rp_laser_count(config); laser++)
        if (cells_per_wavelength(config, laser) < fewest_per_wavelength - 0.005)
            rp_deck_note(
                deck,
                "the wavelength of %s is poorly resolved, so its speed and its force on particles will "
                "be wrong. Use cells of at most %.3g m along its way.",
                laser->name, rp_wavelength_in_frame(config, laser) / fewest_per_wavelength);
}
