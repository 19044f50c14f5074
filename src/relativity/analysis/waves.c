/* waves.c: extracts the multipoles of Psi4 on spheres about the domain's centre, with a file for each. */
#include "analysis.h"
#include "rapidity/table.h"

/* Extra rings keep the Cartesian grid's pattern and the m = 2 modes from aliasing into high multipoles. */
enum { EXTRA_RINGS = 8 };

struct rp_wave_spheres *rp_wave_spheres_create(rp_pool *pool, const rp_relativity_config *config)
{
    const rp_wave_config *waves = &config->waves;
    const int rings = waves->degree + EXTRA_RINGS, count = 2 * rings * rings;
    struct rp_wave_spheres *spheres = rp_allocate_in(pool, 1, sizeof *spheres);
    *spheres = (struct rp_wave_spheres){
        count, rp_sphere_nodes(pool, rings),
        rp_allocate_in(pool, (int64_t)count * rp_multipole_count(waves->degree), sizeof(double complex)),
        .positions = rp_allocate_in(pool, (int64_t)count * waves->sphere_count, sizeof *spheres->positions)};
    double complex *next = spheres->harmonics;
    for (int l = 2; l <= waves->degree; l++)
        for (int m = -l; m <= l; m++)
            for (const rp_sphere_node *ring = spheres->nodes; ring < spheres->nodes + count;
                 ring += INT64_C(2) * rings) {
                const double amplitude = rp_harmonic(-2, l, m, ring->theta);
                for (int step = 0; step < 2 * rings; step++)
                    *next++ = amplitude * cexp(I * m * ring[step].phi);
            }
    for (int point = 0; point < count * waves->sphere_count; point++)
        RP_EACH(axis)
            spheres->positions[point][axis] =
                config->mesh.space.centre[axis] +
                waves->radii[point / count] * spheres->nodes[point % count].frame[0][axis];
    return spheres;
}

static void weighted_psi4(const void *context, int64_t point, const rp_jet jets[RP_Z4C_VARIABLES],
                          double *parts)
{
    const struct rp_wave_spheres *spheres = context;
    const rp_sphere_node *node = &spheres->nodes[point % spheres->node_count];
    const rp_adm adm = rp_adm_of(jets);
    const double complex term = node->weight * rp_psi4(&adm, node->frame);
    parts[0] = creal(term);
    parts[1] = cimag(term);
}

static void buffer_multipoles(const rp_spacetime *self, const rp_output *outputs, const double complex *psi4)
{
    const struct rp_wave_spheres *spheres = self->spheres;
    const int64_t multipoles = rp_multipole_count(self->config->waves.degree), nodes = spheres->node_count;
    rp_table table = {.separator = " ",
                      .precision = 16,
                      .column_count = 3,
                      .own_header = RP_OWN_HEADER
                      ": the time, and the real and imaginary part of a multipole of Psi4\n"};
    for (int64_t file = 0; file < multipoles * self->config->waves.sphere_count; file++) {
        double complex sum = 0.0;
        for (int64_t node = 0; node < nodes; node++)
            sum += psi4[file / multipoles * nodes + node] *
                   conj(spheres->harmonics[file % multipoles * nodes + node]);
        table.path = outputs[file].path;
        rp_row_buffer_add(&self->run->row_buffer, (int)file, &table,
                          (const double[]){self->run->time, creal(sum), cimag(sum)});
    }
}

rp_status rp_write_psi4(rp_spacetime *self, const rp_output *outputs)
{
    const struct rp_wave_spheres *spheres = self->spheres;
    const rp_samples samples = {(int64_t)spheres->node_count * self->config->waves.sphere_count,
                                (const double(*)[3])spheres->positions, 2, weighted_psi4, spheres};
    RP_SCOPED double complex *psi4 = rp_allocate(samples.count, sizeof *psi4);
    rp_complete_ghosts(self);
    if (rp_sample_points(self, &samples, (double *)psi4) && self->run->comm->rank == 0)
        buffer_multipoles(self, outputs, psi4);
    return rp_comm_agree(self->run->comm, &self->run->error);
}
