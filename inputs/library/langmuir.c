/* langmuir.c: a client of the library. It runs a Langmuir wave, watches the field at one point after each
 * step, and measures the plasma frequency from the times at which that field changes sign. */
#include <rapidity.h>

static const char deck[] = "my_constants.wp = 1e13\n"
                           "my_constants.side = 1e-4\n"
                           "stop_time = 3.25*2*pi/wp\n"
                           "geometry.dims = 1\n"
                           "amr.n_cell = 128\n"
                           "geometry.prob_lo = 0\n"
                           "geometry.prob_hi = side\n"
                           "boundary.field_lo = periodic\n"
                           "boundary.field_hi = periodic\n"
                           "algo.particle_shape = 1\n"
                           "particles.species_names = electrons\n"
                           "electrons.species_type = electron\n"
                           "electrons.injection_style = NUniformPerCell\n"
                           "electrons.num_particles_per_cell_each_dim = 4\n"
                           "electrons.profile = constant\n"
                           "electrons.density = wp^2*epsilon0*m_e/q_e^2\n"
                           "electrons.momentum_distribution_type = parse_momentum_function\n"
                           "electrons.momentum_function_ux(x,y,z) = 0\n"
                           "electrons.momentum_function_uy(x,y,z) = 0\n"
                           "electrons.momentum_function_uz(x,y,z) = 0.001*cos(2*pi*z/side)\n";

typedef struct {
    double field;     /* V/m, after the last step */
    double last_zero; /* s */
    int zeros;
} probe;

/* Only the rank that holds the point 0 counts any zeros. */
static int watch_field(rp_simulation *simulation, void *context)
{
    probe *seen = context;
    rp_field_view ez;
    if (rp_simulation_view_field(simulation, "Ez", &ez) != RP_SUCCESS)
        return 1;
    for (const rp_patch_view *patch = ez.patches; patch < ez.patches + ez.patch_count; patch++) {
        if (patch->lo[0] != 0)
            continue;
        const rp_progress now = rp_simulation_progress(simulation);
        const double field = patch->values[0] * ez.unit;
        if (field * seen->field < 0.0) {
            seen->last_zero = now.time - now.dt * field / (field - seen->field);
            seen->zeros++;
        }
        seen->field = field;
    }
    return 0;
}

int main(int argc, char **argv)
{
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);

    /* The program's arguments override the deck. */
    const rp_options options = {.deck_text = deck,
                                .override_count = argc - 1,
                                .overrides = (const char *const *)argv + 1,
                                .folder = "langmuir_run",
                                .errors = stderr};
    rp_simulation *simulation = NULL;
    probe seen = {0};
    if (rp_simulation_create(MPI_COMM_WORLD, &options, &simulation) == RP_SUCCESS &&
        rp_simulation_add_callback(simulation, RP_AFTER_STEP, watch_field, &seen) == RP_SUCCESS)
        rp_simulation_step(simulation, RP_TO_THE_END);
    const rp_result result = rp_simulation_finish(simulation); /* it reports any earlier failure */
    rp_simulation_destroy(simulation);

    if (seen.zeros > 0)
        printf("The plasma frequency is %.4g rad/s.\n", 3.141592653589793 * seen.zeros / seen.last_zero);
    MPI_Finalize();
    return (int)result;
}
