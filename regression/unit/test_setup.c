/* test_setup.c: from a plasma deck to its configuration, and the verdicts on its keys. */
#include "deck_fixture.h"
#include "plasma/diagnostics/full/full.h"
#include "plasma/diagnostics/reduced/reduced.h"
#include "plasma/injection/injection.h"
#include "rapidity/series_keys.h"

/* 20 lines, with cells of 3 m by 4 m. */
static const char base[] = "max_step = 10\n"
                           "geometry.dims = 2\n"
                           "amr.n_cell = 10 21\n"
                           "geometry.prob_lo = 0 -4\n"
                           "geometry.prob_hi = 30 80\n"
                           "boundary.field_lo = periodic pec\n"
                           "boundary.field_hi = periodic pec\n"
                           "algo.particle_shape = 3\n"
                           "particles.species_names = electrons\n"
                           "electrons.species_type = electron\n"
                           "electrons.injection_style = NUniformPerCell\n"
                           "electrons.num_particles_per_cell_each_dim = 2 3\n"
                           "electrons.profile = constant\n"
                           "electrons.density = 1e20\n"
                           "electrons.momentum_distribution_type = at_rest\n"
                           "diagnostics.diags_names = diag\n"
                           "diag.diag_type = Full\n"
                           "diag.intervals = 5\n"
                           "warpx.reduced_diags_names = energy\n"
                           "energy.type = FieldEnergy\n";

typedef struct {
    rp_deck *deck;
    rp_plasma_config *config;
    rp_plan plan;
} setup;

static setup read_text(const char *start, const char *more)
{
    char *text = rp_format("%s%s", start, more);
    setup s = {.deck = deck_of(text)};
    s.config = rp_plasma_configure(s.deck, &s.plan);
    const rp_key_table *tables[64] = {&rp_series_keys};
    for (int i = 0; rp_plasma_mode.key_table(i); i++)
        tables[i + 1] = rp_plasma_mode.key_table(i);
    rp_deck_check_unread(s.deck, tables);
    free(text);
    return s;
}

static setup accepted(const char *more)
{
    const setup s = read_text(base, more);
    CU_ASSERT(has_errors(s.deck, 0));
    return s;
}

static void release(setup s)
{
    rp_plasma_config_destroy(s.config);
    rp_deck_destroy(s.deck);
}

static void check_refusal(const char *more, const char *wanted)
{
    const setup s = read_text(base, more);
    CU_ASSERT(has_only_error(s.deck, wanted));
    release(s);
}

static void check_note(const char *more, const char *wanted)
{
    const setup s = accepted(more);
    CU_ASSERT(prints(s.deck, rp_deck_print_notes, wanted));
    release(s);
}

static void test_defaults(void)
{
    const setup s = accepted("");
    const rp_plasma_config *c = s.config;
    CU_ASSERT(c->grid.dims == 2 && c->grid.cells[1] == 21 && c->grid.cells[2] == 1);
    CU_ASSERT(c->grid.spacing[0] == 3.0 && c->grid.spacing[1] == 4.0 && c->grid.spacing[2] == 1.0);
    CU_ASSERT(c->grid.periodic[0] && !c->grid.periodic[1] && c->grid.periodic[2]);
    CU_ASSERT_DOUBLE_EQUAL(s.plan.dt * RP_LIGHT_SPEED, 0.999 * 2.4, 1e-15);
    CU_ASSERT(s.plan.max_step == 10 && isinf(s.plan.stop_time));
    CU_ASSERT(c->filter_passes[0] == 1 && c->filter_passes[1] == 1 && c->filter_passes[2] == 0);
    CU_ASSERT(c->order == 3 && c->pusher == RP_PUSH_BORIS && c->deposit == RP_DEPOSIT_ESIRKEPOV);
    CU_ASSERT(c->seed == 1 && !c->plain_kernels);
    CU_ASSERT(rp_diagnostics_of(c)->synchronises_momenta && !rp_diagnostics_of(c)->author);

    const rp_source_spec *source = c->species[0].sources;
    CU_ASSERT(c->species[0].charge == -RP_ELEMENTARY_CHARGE && c->species[0].mass == RP_ELECTRON_MASS);
    CU_ASSERT(rp_fills_cells(source) && !source->type->is_random && source->per_cell[1] == 3 &&
              source->per_cell[2] == 1);
    CU_ASSERT(source->profiles[RP_DENSITY].constant == 1e20 && source->density_min == 0x1p-52);
    CU_ASSERT(strstr(source->profiles[RP_DENSITY].key, ":14: electrons.density") != NULL);

    CU_ASSERT_EQUAL_FATAL(s.plan.output_count, 2);
    CU_ASSERT_STRING_EQUAL(s.plan.outputs[0].path, "diags/diag");
    CU_ASSERT_STRING_EQUAL(s.plan.outputs[1].path, "diags/reducedfiles/energy.txt");
    CU_ASSERT(s.plan.outputs[0].at_end && !s.plan.outputs[1].at_end && s.plan.outputs[1].is_table);
    const rp_series *series = rp_next_diagnostic(c, &rp_full_kind, NULL);
    const rp_reduced *table = rp_next_diagnostic(c, &rp_reduced_kind, NULL);
    CU_ASSERT(series->field_count == 9 && series->species[0].wanted[6]);
    CU_ASSERT(table->precision == 14 && strcmp(table->separator, " ") == 0);
    release(s);
}

static void test_time_step_and_patches(void)
{
    setup s = accepted("algo.maxwell_solver = CKC warpx.cfl = 1 rapidity.patch_size = 8 4");
    CU_ASSERT_EQUAL(s.plan.dt, 3.0 / RP_LIGHT_SPEED);
    CU_ASSERT(s.config->grid.patches[0] == 2 && s.config->grid.patches[1] == 6);
    release(s);
    s = accepted("warpx.const_dt = 2.4/clight stop_time = 1e-6 rapidity.patch_size = 1e15\nUNSET = max_step");
    CU_ASSERT(s.plan.dt == 2.4 / RP_LIGHT_SPEED && s.plan.stop_time == 1e-6 && s.plan.max_step == INT64_MAX);
    CU_ASSERT_EQUAL(rp_patch_count(&s.config->grid), 1);
    release(s);

    check_refusal("warpx.cfl = 1.001", ":21: warpx.cfl: the time step");
    check_refusal("warpx.const_dt = 2.41/clight", "Yee solver's stability limit");
    check_refusal("amr.n_cell = 4e9 4e9", "amr.n_cell: a grid of 1.6e+19 cells");
    check_refusal("amr.n_cell = 0 8 warpx.const_dt = 1", "amr.n_cell: must be at least 1");
    check_refusal("amr.n_cell = 2e4 2e4 rapidity.patch_size = 2e4", "use smaller patches");
    check_refusal("geometry.prob_hi = 30 -4", "along z");
    check_refusal("geometry.prob_hi = 1e-200 1", "beyond double precision");
    check_refusal("geometry.dims = RZ", "RZ is a WarpX feature that is not implemented");
}

static void check_default_patch(const char *cells, const int wanted[3])
{
    const setup s = read_text("max_step = 1\ngeometry.dims = 3\n"
                              "geometry.prob_lo = 0 0 0\ngeometry.prob_hi = 1 1 1\n"
                              "boundary.field_lo = pml pml pml\nboundary.field_hi = pml pml pml\n",
                              cells);
    CU_ASSERT_FATAL(has_errors(s.deck, 0));
    for (int axis = 0; axis < 3; axis++)
        CU_ASSERT_EQUAL(s.config->grid.patch_size[axis], wanted[axis]);
    release(s);
}

/* The layers add 20 cells to each axis. */
static void test_small_3d_grids_keep_whole_rows(void)
{
    check_default_patch("amr.n_cell = 48 48 96", (int[]){68, 40, 32});
    check_default_patch("amr.n_cell = 40 40 40", (int[]){60, 32, 16});
    check_default_patch("amr.n_cell = 32 32 144", (int[]){52, 52, 24});
}

static void test_boundaries(void)
{
    release(accepted("boundary.particle_lo = periodic absorbing boundary.particle_hi = Periodic Absorbing"));
    check_refusal("UNSET = boundary.field_lo", "is not set, which means pml; but along x");
    check_refusal("boundary.field_hi = pec pec", "must both be periodic, or neither");
    check_refusal("boundary.particle_lo = periodic absorbing", "particle_hi: must be periodic along x");
}

static void check_gather(const char *more, rp_gather expected)
{
    const setup s = accepted(more);
    CU_ASSERT_EQUAL(s.config->gather, expected);
    release(s);
}

static void test_gather(void)
{
    check_gather("", RP_GATHER_GALERKIN);
    check_gather("interpolation.galerkin_scheme = 0", RP_GATHER_STAGGERED);
    check_gather("algo.current_deposition = direct", RP_GATHER_STAGGERED);
    check_gather("algo.current_deposition = direct interpolation.galerkin_scheme = 1", RP_GATHER_GALERKIN);
    check_gather("algo.field_gathering = momentum-conserving", RP_GATHER_NODAL);
    check_refusal("algo.field_gathering = momentum-conserving interpolation.galerkin_scheme = 1",
                  "not implemented together");
}

static void test_species(void)
{
    setup s = accepted("[electrons]\nspecies_type = alpha charge = q_e do_not_push = 1 zmax = 9\n"
                       "injection_style = NRandomPerCell num_particles_per_cell = 5\n"
                       "profile = parse_density_function density_function(x, y, z) = 2*z\n"
                       "momentum_distribution_type = gaussian uz_m = 3 uy_th = 0.1\n"
                       "[warpx]\nrandom_seed = 2^40");
    const rp_species_config *species = s.config->species;
    const rp_source_spec *source = species->sources;
    CU_ASSERT_DOUBLE_EQUAL(species->mass / 6.6446573e-27, 1.0, 1e-7);
    CU_ASSERT(species->charge == RP_ELEMENTARY_CHARGE && !species->pushed && species->gathers);
    CU_ASSERT(rp_fills_cells(source) && source->type->is_random && source->per_cell[0] == 5 &&
              source->per_cell[1] == 1);
    CU_ASSERT(source->hi[2] == 9.0 && isinf(source->hi[1]) && s.config->seed == 1ULL << 40);
    CU_ASSERT(source->profiles[RP_MEAN + 2].constant == 3.0 && source->distribution == RP_GAUSSIAN);
    CU_ASSERT(source->profiles[RP_SPREAD + 1].constant == 0.1 &&
              source->profiles[RP_SPREAD + 2].constant == 0.0);
    CU_ASSERT_EQUAL(rp_evaluate(source->profiles[RP_DENSITY].function, (double[]){0, 0, 4}), 8.0);
    release(s);

    s = accepted("[electrons]\ninjection_style = SingleParticle single_particle_pos = -1 5 2\n"
                 "single_particle_u = 4 5 6 single_particle_weight = 7");
    source = s.config->species->sources;
    CU_ASSERT(source->position[0][0] == -1.0 && source->position[1][0] == 5.0 &&
              source->position[2][0] == 2.0);
    CU_ASSERT(source->listed == 1 && source->u[2][0] == 6.0 && source->weight[0] == 7.0);
    release(s);

    check_note("electrons.ymin = 1", "electrons has no particles: its bounds along y");
    check_refusal("electrons.species_type = photon\nelectrons.charge = q_e", "must be 0 for photons");
    check_refusal("electrons.mass = 0", "species_type = photon");
    check_refusal("electrons.num_particles_per_cell_each_dim = 2 2 2", "2 in all, but has 3");
    check_refusal("particles.species_names = electrons electrons", "names electrons twice");
    check_refusal("particles.species_names = electrons a/b", "'a/b' cannot name an output");
    check_refusal("electrons.injection_style = NRandomPerCell electrons.num_particles_per_cell = 1\n"
                  "warpx.random_seed = random",
                  "warpx.random_seed: random is not implemented");
    check_refusal(
        "[electrons]\ninjection_style = MultipleParticles multiple_particles_weight = 1\n"
        "multiple_particles_pos_x = 1 2 multiple_particles_pos_y = 1 2 multiple_particles_pos_z = 1 2\n"
        "multiple_particles_ux = 1 2 multiple_particles_uy = 1 2 multiple_particles_uz = 1 2",
        "multiple_particles_weight: has 1 values");
}

static void test_external_fields(void)
{
    const setup s = accepted("[warpx]\nE_ext_grid_init_style = constant E_external_grid = 1 2 3\n"
                             "B_ext_grid_init_style = parse_B_ext_grid_function\n"
                             "Bx_external_grid_function(x,y,z) = z+t By_external_grid_function(x,y,z) = 5\n"
                             "Bz_external_grid_function(x,y,z) = 0\n"
                             "[particles]\nB_external_particle = 0 0 9 E_external_particle = 1 1 0\n"
                             "E_ext_particle_init_style = parse_E_ext_particle_function\n"
                             "Ex_external_particle_function(x,y,z,t) = t\n"
                             "Ey_external_particle_function(x,y,z,t) = 2\n"
                             "Ez_external_particle_function(x,y,z,t) = 0");
    const rp_plasma_config *c = s.config;
    const double point[4] = {1, 2, 3, 4};
    CU_ASSERT(c->initial[2].constant == 3.0 && c->initial[4].constant == 5.0 && c->projects_b);
    CU_ASSERT_EQUAL(rp_evaluate(c->initial[3].function, point), 3.0);
    CU_ASSERT_EQUAL(rp_evaluate(c->applied[0].function, point), 5.0);
    CU_ASSERT(c->applied[1].constant == 3.0 && c->applied[5].constant == 9.0);
    release(s);
}

static void test_diagnostics(void)
{
    const setup s =
        accepted("diag.fields_to_plot = By rho_electrons By divB diag.electrons.variables = z w\n"
                 "reduced_diags.path = out/ reduced_diags.separator = \",\" energy.extension = csv\n"
                 "reduced_diags.precision = 3 energy.precision = 5 reduced_diags.intervals = 4");
    const rp_series *series = rp_next_diagnostic(s.config, &rp_full_kind, NULL);
    const rp_reduced *table = rp_next_diagnostic(s.config, &rp_reduced_kind, NULL);
    CU_ASSERT_EQUAL_FATAL(series->field_count, 3);
    CU_ASSERT(strcmp(series->fields[0].record, "B") == 0 && strcmp(series->fields[0].component, "y") == 0);
    CU_ASSERT(strcmp(series->fields[1].record, "rho_electrons") == 0 && series->fields[1].species == 0);
    CU_ASSERT(strcmp(series->fields[2].record, "divB") == 0 && !series->fields[2].component);
    CU_ASSERT(series->species[0].wanted[2] && series->species[0].wanted[6] && !series->species[0].wanted[3]);
    CU_ASSERT(strcmp(s.plan.outputs[1].path, "out/energy.csv") == 0 && table->separator[0] == ',' &&
              table->precision == 5);
    CU_ASSERT_EQUAL(s.plan.outputs[1].intervals.slices[0].period, 4);
    release(s);

    check_note("", "output is openPMD in HDF5");
    check_refusal("diag.format = ascent", "ascent is a WarpX feature");
    check_refusal("diag.fields_to_plot = Ex dive", "did you mean divE?");
    check_refusal("diag.fields_to_plot = rho_electron", "did you mean electrons?");
    check_refusal("diag.fields_to_plot = Ax", "Ax is a WarpX field that is not implemented");
    check_refusal("diag.file_prefix = diags/x/.././reducedfiles//energy.txt/y",
                  "clashes with the path of diag");
    check_refusal("diagnostics.diags_names = diag more more.diag_type = Full more.intervals = 1\n"
                  "more.file_prefix = ./diags/diag/",
                  ":22: more.file_prefix: './diags/diag/' clashes");
}

static void test_idle_keys(void)
{
    check_note("amr.max_level = 0 warpx.num_mirrors = 0. warpx.use_hybrid_QED = false amrex.v = 1",
               "no effect: amr.max_level warpx.num_mirrors warpx.use_hybrid_QED amrex.v\n");
    check_note("electrons.ux_th = a my_constants.a = 1 my_constants.b = 2",
               "no effect: electrons.ux_th my_constants.b\n");
    check_note("ions.injection_style = gaussian_beam ions.do_field_ionization = 1 laser.profile = Gaussian",
               "no effect: ions.injection_style ions.do_field_ionization laser.profile\n");
    check_note("electrons2.mass = m_e electrons2.density = 1",
               "no effect: electrons2.mass electrons2.density\n");
    check_note("particles.species_names = \"\"", "algo.particle_shape");
    check_note("diagnostics.enable = 0 diag.coarsening_ratio = 2 2", "diag.coarsening_ratio");
    check_note("amr.n_cell = 10 21 4", ":21: amr.n_cell has 3 values, of which only the first 2 count");
    check_refusal("electrons.ux_th = 1 +", "electrons.ux_th: expected");
    check_refusal("amr.max_grid_size = big", "unknown name big");
    check_refusal("warpx.boost_direction = w", "unknown value 'w'");
    check_refusal("my_constants.unused = 1/0", "is infinite");
}

static void test_lacking_features_are_named(void)
{
    check_refusal("warpx.num_mirrors = 1 warpx.mirror_z = 0", "not implemented: mirrors");
    check_refusal("lattice.elements = l l.ds = 1 l.anything = 2", "not implemented: accelerator");
    check_refusal("collisions.collision_names = c c.type = dsmc c.species = electrons",
                  "dsmc is a WarpX feature");
    check_refusal("electrons.do_temperature_deposition = 1", "temperatures along each axis");
    check_refusal("algo.maxwell_solver = ect warpx.const_dt = 1", "ect is a WarpX feature");
    check_refusal("energy.type = DifferentialLuminosity energy.bin_number = 9",
                  "DifferentialLuminosity is a WarpX");
}

static void test_misspellings_get_one_hint(void)
{
    check_refusal("warpx.clf = 1", ":21: warpx.clf: unknown key; did you mean warpx.cfl?");
    check_refusal("bogus.key = 1", "unknown key; rapidity --keys lists");
    check_refusal("electrons.key = 1", "unknown key; rapidity --keys lists");
    check_refusal("warpx.foo = 1", "unknown key; rapidity --keys lists");
    check_refusal("cfl = 1", "did you mean warpx.cfl?");
    check_refusal("warpx.density = 1", "unknown key");
    check_refusal("electrons.intervals = 1", "unknown key");
    check_refusal("my_constant.a = 1", "did you mean my_constants.a?");
    check_refusal("electrons.density_function = 1", "did you mean electrons.density_function(x,y,z)?");
    check_refusal("electron.ux_th = 1", "did you mean electrons.ux_th?");
    check_refusal("diag.electron.variables = x", "did you mean diag.electrons.variables?");
    check_refusal("particles.species_names = electorns", "did you mean electorns.species_type?");
}

static void test_a_slip_in_any_key_is_caught_on_its_line(void)
{
    int line = 1;
    for (const char *end = strstr(base, " ="); end; end = strstr(end + 1, " ="), line++) {
        char *text = rp_format("%.*sq%s", (int)(end - base), base, end);
        char *place = rp_format(":%d: ", line);
        const setup s = read_text(text, "");
        CU_ASSERT(has_only_error(s.deck, "unknown key; did you mean"));
        CU_ASSERT(prints(s.deck, rp_deck_print_errors, place));
        release(s);
        free(place);
        free(text);
    }
    CU_ASSERT_EQUAL(line, 21);
}

const rp_test rp_tests[] = {
    RP_TEST(test_defaults),
    RP_TEST(test_time_step_and_patches),
    RP_TEST(test_small_3d_grids_keep_whole_rows),
    RP_TEST(test_boundaries),
    RP_TEST(test_gather),
    RP_TEST(test_species),
    RP_TEST(test_external_fields),
    RP_TEST(test_diagnostics),
    RP_TEST(test_idle_keys),
    RP_TEST(test_lacking_features_are_named),
    RP_TEST(test_misspellings_get_one_hint),
    RP_TEST(test_a_slip_in_any_key_is_caught_on_its_line),
    {0},
};
