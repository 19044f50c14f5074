/* ignored_keys.c: WarpX's keys for its own layout and log, which change no result and are accepted. */
#include "plasma/configure.h"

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

const rp_key_table rp_hint_keys = {"WarpX's layout and logging hints", .features = hints,
                                   .feature_count = RP_LENGTH(hints)};
