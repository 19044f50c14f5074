/* test_reduced_sums.c: the sums of a formula, from which a new reduced diagnostic is built. */
#include "deck_fixture.h"
#include "plasma/diagnostics/reduced/reduced.h"

#include "rapidity/mpi_comm.h"

/* 6 m by 4 m in four patches, with 5 electrons per m^3 that drift at u = (0, 0, 2). */
static const char text[] = "max_step = 1\n"
                           "geometry.dims = 2\n"
                           "amr.n_cell = 12 8\n"
                           "rapidity.patch_size = 6 4\n"
                           "geometry.prob_lo = 0 0\n"
                           "geometry.prob_hi = 6 4\n"
                           "boundary.field_lo = periodic periodic\n"
                           "boundary.field_hi = periodic periodic\n"
                           "algo.particle_shape = 2\n"
                           "warpx.E_ext_grid_init_style = constant\n"
                           "warpx.E_external_grid = 0 3 0\n"
                           "particles.species_names = electrons\n"
                           "electrons.species_type = electron\n"
                           "electrons.injection_style = NUniformPerCell\n"
                           "electrons.num_particles_per_cell_each_dim = 2 2\n"
                           "electrons.profile = constant\n"
                           "electrons.density = 5\n"
                           "electrons.momentum_distribution_type = constant\n"
                           "electrons.uz = 2\n"
                           "below.min_gamma = 2.2\n"
                           "above.min_gamma = 2.3\n";

extern const rp_reduced_type rp_fast_particles_type; /* from docs/architecture.md */

static void check_particles(rp_deck *deck, const rp_plasma *plasma, const char *formula, double expected)
{
    const rp_expression code = rp_deck_formula(deck, RP_PARTICLE_ARGUMENTS, "%s", formula);
    CU_ASSERT_DOUBLE_EQUAL(rp_sum_over_particles(plasma, 0, code), expected, 1e-13 * fabs(expected));
}

static void check_cells(rp_deck *deck, const rp_plasma *plasma, const char *formula, double expected)
{
    const rp_expression code = rp_deck_formula(deck, RP_CELL_ARGUMENTS, "%s", formula);
    CU_ASSERT_DOUBLE_EQUAL(rp_integrate_over_cells(plasma, code), expected, 1e-13 * fabs(expected));
}

static double fast_particles(rp_deck *deck, rp_plasma *plasma, const char *name)
{
    const rp_reduced_type *type = &rp_fast_particles_type;
    rp_reduced self = {.name = name, .config = plasma->config, .plasma = plasma};
    self.settings = rp_deck_keep(deck, rp_allocate(1, type->settings_size));
    type->configure(&self, &(rp_config_reader){.deck = deck});
    type->columns(&self);
    CU_ASSERT_EQUAL(self.column_count, 1);
    double value = -1.0;
    type->row(&self, &value);
    return value;
}

static void test_sums_of_formulas(void)
{
    MPI_Init(NULL, NULL);
    rp_comm comm = rp_comm_create(MPI_COMM_WORLD);
    rp_deck *deck = deck_of(text);
    rp_plan plan = {0};
    void *config = rp_plasma_mode.configure(deck, &plan), *plasma = NULL;
    CU_ASSERT_FATAL(has_errors(deck, 0));
    rp_run run = {.comm = &comm, .device = rp_cpu_open(), .log = stdout};
    CU_ASSERT_EQUAL_FATAL(rp_plasma_mode.create(config, &run, &plasma), RP_OK);

    const double area = 24.0, electrons = 5.0 * area;
    check_particles(deck, plasma, "1", 12 * 8 * 4);
    check_particles(deck, plasma, "-w * uz^3", -8.0 * electrons);
    check_particles(deck, plasma, "w * (x > 4.5) * z", 0.25 * electrons * 2.0);
    check_particles(deck, plasma, "w * q_e", electrons * RP_ELEMENTARY_CHARGE);
    check_cells(deck, plasma, "Ey^2", 9.0 * area);
    check_cells(deck, plasma, "x * Ey + Bz", 3.0 * 3.0 * area);
    CU_ASSERT_DOUBLE_EQUAL(fast_particles(deck, plasma, "below"), electrons, 1e-11); /* gamma is sqrt(5) */
    CU_ASSERT_EQUAL(fast_particles(deck, plasma, "above"), 0.0);

    rp_plasma_mode.destroy(plasma);
    run.device->destroy(run.device);
    rp_plasma_mode.free_config(config);
    rp_deck_destroy(deck);
    rp_comm_release(&comm);
    MPI_Finalize();
}

const rp_test rp_tests[] = {RP_TEST(test_sums_of_formulas), {0}};
