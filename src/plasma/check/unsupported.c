/* unsupported.c: WarpX's features that are not implemented, with their keys. A feature without switches is
 * chosen by a value of a declared key, which lists that value as unsupported. */
#include "plasma/module.h"

static const rp_feature features[] = {
    /* Geometry and frames. */
    {"mesh refinement", "amr.max_level=0",
     "amr.{ref_ratio|ref_ratio_vect} warpx.{fine_tag_lo|fine_tag_hi|ref_patch_function(x,y,z)|refine_plasma} "
     "warpx.{do_subcycling|regrid_int|n_current_deposition_buffer|n_field_gather_buffer|maxlevel_extEMfield_"
     "init} "
     "<species>.{do_splitting|split_type}",
     "particles.{deposit_on|gather_from}_main_grid lasers.deposit_on_main_grid"},
    {"cylindrical and spherical geometry", "geometry.coord_sys=0",
     .numbers = "warpx.{n_rz_azimuthal_modes|use_filter_compensation} boundary.verboncoeur_axis_correction "
                "<diag>.dump_rz_modes "
                "<species>.{random_theta|radial_numpercell_power} <laser>.min_particles_per_mode"},
    {"beam files with a time for each particle", .switches = "<species>.impose_t_lab_from_file=0"},
    {"embedded boundaries",
     "warpx.eb_implicit_function eb2.{geom_type=all_regular|stl_file} <species>.save_particles_at_eb=0",
     "warpx.eb_potential(x,y,z,t)", "eb2.*"},

    /* Fields. */
    {"insulating walls", .words = "insulator.*"},
    {"comoving, time-averaged and multi-step spectral solvers",
     "psatd.{use_default_v_comoving=0|v_comoving=0|do_time_averaging=0|JRhom}",
     .words = "psatd.solution_type"},
    {"magnetostatic, sliced and effective-potential solvers", "warpx.use_2d_slices_fft_solver=0",
     .numbers = "warpx.magnetostatic_solver_{required_precision|absolute_tolerance|max_iters|verbosity} "
                "warpx.effective_potential_{factor|density_floor|time_filter_param}"},
    {"implicit solvers",
     .words = "{implicit_evolve|picard|newton|gmres|jacobian|pc_petsc|pc_jacobi|pc_curl_curl_mlmg}.*"},
    {"hybrid kinetic-fluid solver", .words = "{hybrid_pic_model|external_vector_potential}.*"},
    {"macroscopic media", "algo.em_solver_medium=vacuum,default",
     "macroscopic.{sigma|epsilon|mu}{|_function(x,y,z)}",
     "algo.macroscopic_sigma_method=backwardeuler,laxwendroff"},
    {"adaptive time step", "warpx.{dt_update_interval=-1,0|max_dt}", "warpx.max_omega{p|c}_dt",
     "warpx.dt_update_diagnostic_file"},
    {"mirrors", "warpx.num_mirrors=0", .numbers = "warpx.mirror_z{|_width|_npoints}"},
    {"laser pulses from binary files", .switches = "<laser>.binary_file_name"},
    {"fields from files",
     .words = "{warpx|particles|particles.<field>}.read_fields_from_path particles.{E|B}_ext_particle_fields "
              "particles{|.<field>}.read_fields_{E|B}_dependency(t)"},
    {"plasma lenses",
     .numbers = "particles.repeated_plasma_lens_{period|starts|lengths|strengths_E|strengths_B}"},
    {"accelerator lattices", "lattice.elements", "lattice.reverse <element>.{ds|dEdx|dBdx|reverse}",
     "<element>.{type|elements}"},

    /* Particles. */
    {"trajectories cut at conducting walls", .switches = "particles.crop_on_PEC_boundary=0"},
    {"flux injection",
     .numbers = "<species>.{flux{|_function(x,y,z,t)|_direction|_tmin|_tmax}|surface_flux_pos} "
                "<species>.inject_from_embedded_boundary",
     .words = "<species>.flux_{profile|normal_axis}"},
    {"previous positions as attributes", .switches = "<species>.save_previous_position=0"},
    {"photons that are listed instead of having species_type = photon",
     .switches = "particles.photon_species"},
    {"fluid species", "fluids.species_names", "<fluid>.{E|B}{x|y|z}_external_function(x,y,z,t)",
     "<fluid>.{E|B}_ext_init_style"},
    {"particle thermalizer", "particle_thermalizer.normal",
     "particle_thermalizer.{start|end|momentum_threshold|theta}", "particle_thermalizer.species"},
    {"resampling", "<species>.do_resampling=0",
     "<species>.resampling_{min_ppc|trigger_{intervals|max_avg_ppc}}", "<species>.resampling_algorithm{|_*}"},
    {"collisions other than Coulomb's",
     .numbers =
         "{collisions|<collision>}.np_warning_threshold <collision>.{{|event_}multiplier|Z|create_photons} "
         "<collision>.{probability_{threshold|target_value}|decay_rate(x,y,z,t)|fixed_product_weight|koT1_"
         "cut} "
         "<collision>.{background_{{density|temperature}{|(x,y,z,t)}|mass|charge_state}|product{A|B}_"
         "temperature_"
         "eV}",
     .words = "<collision>.{{product|ionization|ionization_target}_species|background_type} "
              "<collision>.{scattering_processes|scattering_angle_model} "
              "<collision>.{elastic|back|charge_exchange|excitation{1|2}|ionization|two_product_reaction}_"
              "{cross_section|energy}"},
    {"quantum electrodynamics",
     "<species>.do_qed_{quantum_sync|breit_wheeler|virtual_photons}=0 "
     "warpx.{do_qed_schwinger|use_hybrid_QED}=0",
     "warpx.quantum_xi", "{qed_qs|qed_bw|qed_schwinger}.* <species>.qed_*"},

    /* Output. */
    {"temperatures along each axis", .switches = "<species>.do_temperature_deposition=0"},
    {"time-averaged output", .numbers = "<diag>.average_{period_steps|period_time|start_step}",
     .words = "<diag>.time_average_mode"},
    {"in-situ visualisation", .words = "<diag>.sensei_{config|pin_mesh} catalyst.*"},
    {"other tables", .numbers = "<reduced>.bin_{number|min|max}_{1|2}",
     .words = "<reduced>.weighting_function(x,y,z)"},
};

/* WarpX's keys for its own layout and log change no result, and are accepted. */
static const rp_feature hints[] = {
    {"boxes and tiles",
     .numbers = "amr.{blocking_factor|refine_grid_layout}{|_x|_y|_z} "
                "particles.{do_tiling|tile_size} fabarray.mfiter_tile_size warpx.do_dynamic_scheduling "
                "warpx.{roundrobin_sfc|do_similar_dm_pml} "
                "warpx.split_high_density_boxes{|_threshold|_min_box_size}"},
    {"methods of load balance",
     .numbers = "algo.load_balance_{with_sfc|knapsack_factor} "
                "algo.costs_heuristic_{particles|cells}_wt",
     .words = "algo.load_balance_costs_update=timers,heuristic"},
    {"iterations, where Rapidity solves directly",
     .numbers = "{warpx|<species>}.self_fields_{required_precision|absolute_tolerance|max_iters|verbosity} "
                "warpx.projection_div_cleaner.{rtol|atol}"},
    {"sorting and GPU kernels",
     .numbers = "warpx.sort_{intervals|particles_for_deposition|idx_type|bin_size} "
                "warpx.do_shared_mem_{charge|current}_deposition warpx.shared_{tilesize|mem_current_tpb} "
                "warpx.do_device_synchronize particles.max_grid_crossings"},
    {"communication", .numbers = "warpx.{do_single_precision_comms|safe_guard_cells|override_sync_intervals} "
                                 "warpx.serialize_initial_conditions ablastr.fillboundary_always_sync"},
    {"file layout",
     .numbers = "warpx.{field_io_nfiles|particle_io_nfiles|mffile_nstreams|usesingleread|usesinglewrite} "
                "<species>.read_density_distributed <diag>.buffer_flush_limit_btd",
     .words = "<diag>.adios2_{operator|engine}.{type|parameters.*}"},
    {"logging",
     .numbers = "warpx.{limit_verbose_step|always_warn_immediately} amr.{v|verbose} <diag>.verbose",
     .words = "warpx.abort_on_warning_threshold=low,medium,high warpx.used_inputs_file"},
    {"AMReX", .words = "amrex.* tiny_profiler.* vismf.*"},
};

static const rp_key_table hint_table = {"WarpX's layout and logging hints", .features = hints,
                                        .feature_count = RP_LENGTH(hints)};

static const rp_key_table feature_table = {"WarpX features that are not implemented", .features = features,
                                           .feature_count = RP_LENGTH(features)};

const rp_plasma_module rp_check_module = {.keys = RP_KEY_TABLES(&hint_table, &feature_table),
                                          .configure[RP_AFTER_ALL] = rp_note_solver_differences};
