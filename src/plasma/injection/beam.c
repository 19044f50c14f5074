/* beam.c: the particles of a Gaussian beam. */
#include "sources.h"

static void clear_missing_axes(int dims, double position[3])
{
    for (int axis = dims; axis < 3; axis++)
        position[rp_component_along(dims, axis)] = 0.0;
}

/* Focuses the beam: moves a particle back along its path, so that it crosses the focal plane at the position
 * that was drawn. */
static void focus(const rp_source *source, rp_listed *particle)
{
    const rp_beam_config *beam = &source->config->beam;
    double normal[3], to_centre[3];
    rp_mean_momentum(source, particle->position, normal);
    const double size = sqrt(rp_dot3(normal, normal));
    for (int c = 0; c < 3; c++) {
        normal[c] /= size;
        to_centre[c] = beam->centre[c] - particle->position[c];
    }
    const double distance = beam->focal_distance + rp_dot3(to_centre, normal);
    const double forward = rp_dot3(particle->u, normal);
    if (!isfinite(distance / forward))
        rp_refuse_value(source, beam->focus_key, distance / forward, particle->position);
    for (int c = 0; c < 3; c++)
        particle->position[c] -= (particle->u[c] - forward * normal[c]) * (distance / forward);
}

/* Rotates a vector about the line through `centre`, by Rodrigues' formula. */
static void rotate(const rp_beam_config *beam, const double centre[3], double vector[3])
{
    const double *axis = beam->axis, cosine = cos(beam->angle), sine = sin(beam->angle);
    const double arm[3] = {vector[0] - centre[0], vector[1] - centre[1], vector[2] - centre[2]};
    for (int c = 0; c < 3; c++) {
        const int next = (c + 1) % 3, last = (c + 2) % 3;
        vector[c] = centre[c] + cosine * arm[c] + sine * (axis[next] * arm[last] - axis[last] * arm[next]) +
                    (1.0 - cosine) * rp_dot3(axis, arm) * axis[c];
    }
}

/* The bits of `image` say whether to mirror x, to mirror y, and to swap them. */
static void mirror(int64_t image, double vector[3])
{
    const double x = image & 1 ? -vector[0] : vector[0], y = image & 2 ? -vector[1] : vector[1];
    vector[0] = image & 4 ? y : x;
    vector[1] = image & 4 ? x : y;
}

/* `normal` has three standard normal numbers. */
static rp_listed place_particle(const rp_source *source, const double normal[3])
{
    const rp_beam_config *beam = &source->config->beam;
    rp_listed particle = {.weight = beam->weight};
    for (int c = 0; c < 3; c++)
        particle.position[c] = beam->centre[c] + beam->rms[c] * normal[c];
    clear_missing_axes(source->run_config->grid.dims, particle.position);
    particle.exists = rp_is_within_bounds(source->config, particle.position);
    for (int c = 0; c < 3; c++)
        if (fabs(particle.position[c] - beam->centre[c]) > beam->cut[c] * beam->rms[c])
            particle.exists = false;
    return particle;
}

static void orient(const rp_source *source, int64_t image, rp_listed *particle)
{
    const rp_beam_config *beam = &source->config->beam;
    if (beam->focuses)
        focus(source, particle);
    clear_missing_axes(source->run_config->grid.dims, particle->position);
    if (beam->rotates)
        rotate(beam, beam->centre, particle->position);
    if (beam->rotates_momenta)
        rotate(beam, (double[]){0.0, 0.0, 0.0}, particle->u);
    mirror(image, particle->position);
    mirror(image, particle->u);
}

void rp_make_beam_particles(const rp_source *source, int64_t first, int count, rp_listed *particles)
{
    const int images = source->config->beam.images;
    rp_source_batch batch = {0};
    for (int n = 0; n < count; n++)
        batch.subjects[n] = (rp_subject){{(first + n) / images}, 0};
    rp_batch_column normal[4], u[3];
    rp_draw_normal(source, batch.subjects, count, RP_DRAW_POSITION, normal);
    for (int n = 0; n < count; n++) {
        particles[n] = place_particle(source, (double[]){normal[0][n], normal[1][n], normal[2][n]});
        if (particles[n].exists)
            rp_add_to_batch(&batch, batch.subjects[n], particles[n].position);
    }
    rp_draw_momenta(source, &batch, u);
    for (int n = 0, drawn = 0; n < count; n++) {
        if (!particles[n].exists)
            continue;
        for (int c = 0; c < 3; c++)
            particles[n].u[c] = u[c][drawn];
        drawn++;
        orient(source, (first + n) % images, &particles[n]);
    }
}
